/* The edges that the program declares, between tasks and between tags. */
#include "tool/graph/connector.h"

/* A declared dependency is dropped once this many runs in a row have found no new run to wait for. */
#define PATIENCE 3

struct anchor *sp_anchor_of(struct connector *connector, const struct sp_loaded_rank *rank, uint32_t object)
{
    uint32_t *known = &connector->objects[object].anchor_plus_one;
    if (!*known || connector->anchors.items[*known - 1].restarts != rank->restarts) {
        SP_LOADER_ADD(connector->loader, &connector->anchors, SP_NONE, SP_NONE, SP_NONE, SP_NONE, object,
                      rank->restarts);
        if (connector->loader->failed)
            return NULL;
        *known = (uint32_t)connector->anchors.count;
    }
    return &connector->anchors.items[*known - 1];
}

void sp_anchor_declare(struct connector *connector, const struct sp_loaded_rank *rank,
                       const struct sp_event *event)
{
    if (!sp_anchor_of(connector, rank, event->object))
        return;
    struct anchor *subject = sp_anchor_of(connector, rank, event->subject);
    if (!subject)
        return;
    SP_LOADER_ADD(connector->loader, &connector->dependencies,
                  connector->objects[event->object].anchor_plus_one - 1, subject->first_dependency, SP_NONE,
                  0);
    if (!connector->loader->failed)
        subject->first_dependency = (uint32_t)connector->dependencies.count - 1;
}

/* The run that the task has waited for. A regenerated predecessor may have begun another one since. */
static uint32_t awaited_run(const struct connector *connector, const struct anchor *anchor, uint32_t index)
{
    const struct sp_task *tasks = connector->trace->tasks.items;
    if (anchor->latest != SP_NONE && anchor->latest != index &&
        tasks[anchor->latest].end <= tasks[index].ready)
        return anchor->latest;
    if (anchor->previous != SP_NONE && tasks[anchor->previous].end <= tasks[index].ready)
        return anchor->previous;
    return SP_NONE;
}

static void add_declared_edges(struct connector *connector, struct anchor *anchor, uint32_t index)
{
    for (uint32_t *link = &anchor->first_dependency; *link != SP_NONE;) {
        struct dependency *dependency = &connector->dependencies.items[*link];
        uint32_t run = awaited_run(connector, &connector->anchors.items[dependency->anchor], index);
        if (run != SP_NONE && run != index)
            sp_connector_add_edge(connector, run);
        dependency->misses = run == dependency->seen ? dependency->misses + 1 : 0;
        dependency->seen = run;
        if (dependency->misses == PATIENCE)
            *link = dependency->next;
        else
            link = &dependency->next;
    }
}

/* The first dependency from this one on whose run is still to come, or SP_NONE. */
static uint32_t first_lacking(const struct connector *connector, uint32_t at, uint32_t task)
{
    const struct sp_loader *loader = connector->loader;
    uint32_t own = task < loader->identities.count ? loader->identities.items[task] : SP_NONE;
    for (; at != SP_NONE; at = connector->dependencies.items[at].next) {
        const struct dependency *dependency = &connector->dependencies.items[at];
        const struct anchor *anchor = &connector->anchors.items[dependency->anchor];
        if (anchor->latest == dependency->seen && connector->runs_left.items[anchor->object] &&
            anchor->object != own)
            break;
    }
    return at;
}

static void hang(struct connector *connector, uint32_t index)
{
    struct parked *parked = &connector->parked.items[index];
    struct anchor *anchor =
        &connector->anchors.items[connector->dependencies.items[parked->dependency].anchor];
    parked->next = anchor->first_parked;
    anchor->first_parked = index;
}

static void wake(struct connector *connector, struct anchor *anchor)
{
    connector->runs_left.items[anchor->object]--;
    uint32_t at = anchor->first_parked;
    anchor->first_parked = SP_NONE;
    for (uint32_t next; at != SP_NONE; at = next) {
        struct parked *parked = &connector->parked.items[at];
        next = parked->next;
        parked->dependency = first_lacking(connector, parked->dependency, parked->task);
        if (parked->dependency == SP_NONE)
            SP_LOADER_ADD(connector->loader, &connector->woken, parked->task);
        else
            hang(connector, at);
    }
}

void sp_anchor_use(struct connector *connector, uint32_t index, uint32_t object, uint32_t how)
{
    uint32_t thread = connector->trace->tasks.items[index].thread;
    struct anchor *anchor = sp_anchor_of(connector, sp_loader_rank_of(connector->loader, thread), object);
    if (anchor && how == SP_USE_AWAITS) {
        add_declared_edges(connector, anchor, index);
    } else if (anchor) {
        anchor->previous = anchor->latest;
        anchor->latest = index;
        if (connector->runs_left.count)
            wake(connector, anchor);
    }
}

void sp_anchor_count_runs(struct connector *connector)
{
    struct sp_loader *loader = connector->loader;
    loader->failed |= sp_array_extend(&connector->runs_left, (size_t)loader->object_count + 1) != 0;
    for (size_t i = 0; i < loader->order.count && !loader->failed; i++) {
        uint32_t task = loader->order.items[i], at = connector->trace->tasks.items[task].first_edge;
        for (uint32_t use = 0; at != SP_NONE && !(use & SP_USE_LAST); at++) {
            use = loader->uses.items[at];
            connector->runs_left.items[SP_USE_OBJECT(use)] += SP_USE_HOW(use) == SP_USE_ENDS;
        }
        if (task < loader->identities.count && loader->identities.items[task] != SP_NONE)
            connector->runs_left.items[loader->identities.items[task]]++;
    }
}

/* Parks the task if what the object depends on lacks a run, and else moves it to the end of those runs. */
static bool lacks_run(struct connector *connector, uint32_t index, uint32_t object)
{
    struct sp_task *tasks = connector->trace->tasks.items, *task = &tasks[index];
    struct anchor *anchor =
        sp_anchor_of(connector, sp_loader_rank_of(connector->loader, task->thread), object);
    uint32_t first = anchor ? anchor->first_dependency : SP_NONE,
             lacking = first_lacking(connector, first, index);
    if (lacking != SP_NONE) {
        SP_LOADER_ADD(connector->loader, &connector->parked, index, SP_NONE, lacking);
        if (!connector->loader->failed)
            hang(connector, (uint32_t)connector->parked.count - 1);
        return true;
    }
    for (uint32_t at = first; at != SP_NONE; at = connector->dependencies.items[at].next) {
        uint32_t run = connector->anchors.items[connector->dependencies.items[at].anchor].latest;
        if (run != SP_NONE && tasks[run].end > task->end)
            task->ready = task->start = task->end = tasks[run].end;
    }
    return false;
}

bool sp_anchor_park(struct connector *connector, uint32_t task)
{
    const struct sp_loader *loader = connector->loader;
    for (uint32_t at = connector->trace->tasks.items[task].first_edge, use = 0;
         at != SP_NONE && !(use & SP_USE_LAST); at++) {
        use = loader->uses.items[at];
        if (SP_USE_HOW(use) == SP_USE_AWAITS && lacks_run(connector, task, SP_USE_OBJECT(use)))
            return true;
    }
    uint32_t identity = task < loader->identities.count ? loader->identities.items[task] : SP_NONE;
    return identity != SP_NONE && lacks_run(connector, task, identity);
}
