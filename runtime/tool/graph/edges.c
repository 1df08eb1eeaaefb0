/* Recovers the edges, by the rules of StarPU's sequential consistency, task dependencies and tags. */
#include "tool/graph/connector.h"

/* Between larger groups of accesses stands a control task, or the edges would be their product. */
#define LARGEST_DIRECT_GROUP 4
/* A task that became ready later than this after its predecessor has waited for something that is not known.
 */
#define LONGEST_RELEASE_NS INT64_C(4000000000)

/* The tasks of one wait are added one after the other. */
static void await(struct connector *connector, uint32_t index, uint32_t task)
{
    struct sp_wait *wait = &connector->trace->waits.items[index];
    if (!wait->awaited_count++)
        wait->first_awaited = (uint32_t)connector->trace->awaited.count;
    SP_LOADER_ADD(connector->loader, &connector->trace->awaited, task);
}

static void renew(struct object *object)
{
    *object = (struct object){.previous = object->end, .current = object->end, .end = object->end};
}

static void replay_event(struct connector *connector, struct sp_loaded_rank *rank,
                         const struct sp_event *event)
{
    struct object *object = &connector->objects[event->object];
    const struct anchor *anchor;
    switch (event->kind) {
    case SP_EVENT_UNREGISTER:
        for (uint32_t at = object->current; at < object->end; at++)
            await(connector, event->subject, connector->users[at]);
        renew(object);
        break;
    case SP_EVENT_RENEW:
        renew(object);
        break;
    case SP_EVENT_DATUM:
        object->datum_plus_one = event->subject + 1;
        break;
    case SP_EVENT_RESTART:
        rank->restarts++;
        break;
    case SP_EVENT_DEPEND:
        sp_anchor_declare(connector, rank, event);
        break;
    case SP_EVENT_SUBMIT:
        anchor = sp_anchor_of(connector, rank, event->object);
        if (anchor && connector->places.items[event->subject] == SP_NONE)
            connector->trace->tasks.items[event->subject].submitter = anchor->latest;
        break;
    case SP_EVENT_AWAIT:
        anchor = sp_anchor_of(connector, rank, event->object);
        if (anchor && anchor->latest != SP_NONE)
            await(connector, event->subject, anchor->latest);
        break;
    }
}

static void replay_events(struct connector *connector, struct sp_loaded_rank *rank, int64_t until)
{
    while (rank->next_event < rank->events.count && rank->events.items[rank->next_event].instant <= until)
        replay_event(connector, rank, &rank->events.items[rank->next_event++]);
}

static void add_group_edges(struct connector *connector, const struct object *object, uint32_t except)
{
    for (uint32_t at = object->previous; at < object->current; at++)
        if (connector->users[at] != except)
            sp_connector_add_edge(connector, connector->users[at]);
}

/* Puts one control task, which stands right before `index`, in the place of the handle's previous group. */
static void join(struct connector *connector, struct object *object, uint32_t index)
{
    struct sp_loader *loader = connector->loader;
    struct sp_trace *trace = connector->trace;
    struct sp_task task = trace->tasks.items[index];
    uint32_t first_edge = (uint32_t)trace->edges.count, joined = (uint32_t)trace->tasks.count;
    add_group_edges(connector, object, SP_NONE);
    int64_t end = 0, submit = trace->tasks.items[connector->users[object->current]].submit;
    for (size_t edge = first_edge; edge < trace->edges.count; edge++)
        if (trace->tasks.items[trace->edges.items[edge]].end > end)
            end = trace->tasks.items[trace->edges.items[edge]].end;
    submit = task.submit < submit ? task.submit : submit;
    SP_LOADER_ADD(loader, &trace->tasks, .submit = submit < end ? submit : end, .ready = end, .start = end,
                  .end = end, .kernel = SP_NONE, .worker = SP_NONE, .region = task.region,
                  .iteration = task.iteration, .thread = task.thread, .submitter = SP_NONE,
                  .first_edge = first_edge, .kind = SP_TASK_CONTROL);
    SP_LOADER_ADD(loader, &connector->places, connector->placed++);
    object->previous = object->current - 1;
    connector->users[object->previous] = joined;
}

static bool joins_group(const struct object *object, uint32_t access)
{
    return access == object->access && access != SP_ACCESS_EXCLUSIVE && access != SP_USE_COMBINES;
}

static void add_joins(struct connector *connector, uint32_t index, uint32_t first_use)
{
    for (uint32_t at = first_use, use = 0; at != SP_NONE && !(use & SP_USE_LAST); at++) {
        use = connector->loader->uses.items[at];
        struct object *object = &connector->objects[SP_USE_OBJECT(use)];
        if (object->current - object->previous > LARGEST_DIRECT_GROUP && joins_group(object, SP_USE_HOW(use)))
            join(connector, object, index);
    }
}

static void access_handle(struct connector *connector, uint32_t index, uint32_t use, bool is_only_use)
{
    struct object *object = &connector->objects[SP_USE_OBJECT(use)];
    uint32_t access = object->access < SP_ACCESS_REDUCE ? SP_USE_HOW(use)
                                                        : sp_group_access(connector, index, use, is_only_use);
    if (!joins_group(object, access)) {
        object->previous = object->current;
        object->current = object->end;
        object->access = access;
    } else if (connector->users[object->end - 1] == index) {
        return;
    }
    add_group_edges(connector, object, index);
    connector->users[object->end++] = index;
    if (access > SP_ACCESS_READ)
        sp_group_enter(connector, index, object);
}

static int compare_indexes(const void *a, const void *b)
{
    return SP_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void drop_repeated_edges(struct sp_trace *trace, size_t first)
{
    enum {
        FEW = 16
    };
    uint32_t *edges = trace->edges.items;
    bool sorted = trace->edges.count - first > FEW;
    if (sorted)
        qsort(edges + first, trace->edges.count - first, sizeof *edges, compare_indexes);
    size_t kept = first;
    for (size_t edge = first; edge < trace->edges.count; edge++) {
        bool repeated = false;
        for (size_t other = sorted && kept > first ? kept - 1 : first; other < kept; other++)
            repeated |= edges[other] == edges[edge];
        edges[kept] = edges[edge];
        kept += !repeated;
    }
    trace->edges.count = kept;
}

/* The worker that ended the last predecessor has pushed the task, so it was still at work by then. */
static void charge_release(struct sp_trace *trace, const struct sp_task *task)
{
    struct sp_task *last = NULL;
    for (size_t edge = task->first_edge; edge < trace->edges.count; edge++) {
        struct sp_task *predecessor = &trace->tasks.items[trace->edges.items[edge]];
        last = !last || predecessor->end > last->end ? predecessor : last;
    }
    if (!last || last->kind != SP_TASK_EXECUTED || last->end < task->submit)
        return;
    int64_t after = task->ready - last->end;
    if (after > last->after && after <= LONGEST_RELEASE_NS)
        last->after = after;
}

static void end_before(const struct sp_loader *loader, const struct sp_task *task)
{
    struct sp_trace *trace = loader->trace;
    for (size_t edge = task->first_edge; edge < trace->edges.count; edge++)
        sp_connector_end_before(loader, &trace->tasks.items[trace->edges.items[edge]], task);
}

/* A handle that no record describes, as in an older file, stands for a datum with no name. */
static void name_data(struct connector *connector, struct sp_task *task)
{
    struct sp_loader *loader = connector->loader;
    struct sp_trace *trace = connector->trace;
    const struct sp_data_access *next = &loader->accesses.items[task->accesses - 1];
    task->accesses = (uint32_t)trace->accesses.count + 1;
    do {
        struct object *object = &connector->objects[next->data];
        if (!object->datum_plus_one) {
            loader->failed |= trace->movement.data.count >= SP_MAX_DATA;
            SP_LOADER_ADD(loader, &trace->movement.data, 0);
            object->datum_plus_one = (uint32_t)trace->movement.data.count;
        }
        SP_LOADER_ADD(loader, &trace->accesses, (object->datum_plus_one - 1) & (SP_MAX_DATA - 1), next->mode,
                      next->is_ordered, next->is_last);
    } while (!next++->is_last);
}

static void connect(struct connector *connector, uint32_t index)
{
    struct sp_loader *loader = connector->loader;
    struct sp_trace *trace = connector->trace;
    uint32_t first_use = trace->tasks.items[index].first_edge;
    add_joins(connector, index, first_use);

    struct sp_task *task = &trace->tasks.items[index];
    task->first_edge = (uint32_t)trace->edges.count;
    if (task->accesses)
        name_data(connector, task);
    bool waits_for_others = false;
    for (uint32_t at = first_use, use = 0; at != SP_NONE && !(use & SP_USE_LAST); at++) {
        use = loader->uses.items[at];
        waits_for_others |= SP_USE_HOW(use) > SP_ACCESS_READ;
        if (SP_USE_HOW(use) <= SP_ACCESS_REDUCE)
            access_handle(connector, index, use, at == first_use && use & SP_USE_LAST);
        else
            sp_anchor_use(connector, index, SP_USE_OBJECT(use), SP_USE_HOW(use));
    }
    if (index < loader->identities.count && loader->identities.items[index] != SP_NONE) {
        sp_anchor_use(connector, index, loader->identities.items[index], SP_USE_AWAITS);
        sp_anchor_use(connector, index, loader->identities.items[index], SP_USE_ENDS);
    }
    drop_repeated_edges(trace, task->first_edge);
    connector->places.items[index] = connector->placed++;
    if (task->kind != SP_TASK_RECEIVE)
        end_before(loader, task);

    if (task->kind == SP_TASK_EXECUTED) {
        if (!waits_for_others && trace->edges_known)
            charge_release(trace, task);
        return;
    }
    uint32_t wait = sp_map_get(&loader->blocking_holds, index);
    for (size_t edge = task->first_edge; wait != SP_NONE && edge < trace->edges.count; edge++)
        await(connector, wait, trace->edges.items[edge]);
    uint32_t send = task->kind == SP_TASK_RECEIVE ? sp_map_get(&loader->partners, index) : SP_NONE;
    if (send != SP_NONE && connector->places.items[send] != SP_NONE)
        sp_connector_add_edge(connector, send);
}

static void renumber(struct sp_trace *trace, const uint32_t *places)
{
    SP_EACH (edge, trace->edges)
        *edge = places[*edge];
    SP_EACH (role, trace->roles)
        role->task = places[role->task];
    SP_EACH (wait, trace->waits) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < wait->awaited_count; i++) {
            uint32_t place = places[trace->awaited.items[wait->first_awaited + i]];
            if (place != SP_NONE)
                trace->awaited.items[wait->first_awaited + kept++] = place;
        }
        wait->awaited_count = kept;
    }
}

#define STEPS_AHEAD 8

static uint32_t step_ahead(const struct sp_task *tasks, const uint32_t *places, uint32_t place)
{
    if (place == SP_NONE)
        return place;
    __builtin_prefetch(&tasks[place]);
    __builtin_prefetch((const char *)&tasks[place + 1] - 1);
    return places[place];
}

/* Moves each task to its place, without a second copy of them all. Those with no place are dropped. */
static void rearrange(struct sp_trace *trace, uint32_t *places, uint32_t placed)
{
    struct sp_task *tasks = trace->tasks.items;
    for (size_t i = 0; i < trace->tasks.count; i++)
        if (tasks[i].submitter != SP_NONE)
            tasks[i].submitter = places[tasks[i].submitter];
    for (size_t first = 0; first < trace->tasks.count; first++) {
        uint32_t place = places[first];
        if (place == SP_NONE || place == first)
            continue;
        struct sp_task carried = tasks[first];
        places[first] = SP_NONE;
        /* A processor cannot foresee the cycle's course. */
        uint32_t ahead = place;
        for (int steps = 0; steps < STEPS_AHEAD; steps++)
            ahead = step_ahead(tasks, places, ahead);
        while (place != SP_NONE) {
            ahead = step_ahead(tasks, places, ahead);
            struct sp_task displaced = tasks[place];
            uint32_t next = places[place];
            tasks[place] = carried;
            places[place] = place;
            carried = displaced;
            place = next;
        }
    }
    trace->tasks.count = placed;
}

static void keep_numbers(struct connector *connector)
{
    struct sp_loader *loader = connector->loader;
    __typeof__(connector->trace->part.numbers) *numbers = &connector->trace->part.numbers;
    loader->failed |= sp_array_extend(numbers, connector->placed) != 0;
    for (size_t i = 0; !loader->failed && i < connector->places.count; i++)
        if (connector->places.items[i] != SP_NONE)
            numbers->items[connector->places.items[i]] =
                i < loader->numbers.count ? loader->numbers.items[i] : SP_NONE;
}

static void share_out_users(struct connector *connector)
{
    SP_EACH (use, connector->loader->uses)
        connector->objects[SP_USE_OBJECT(*use)].end++;
    for (uint32_t i = 0, first = 0; i < connector->loader->object_count; i++) {
        struct object *object = &connector->objects[i];
        uint32_t count = object->end;
        object->end = first;
        renew(object);
        first += count;
    }
}

static void connect_when_due(struct connector *connector, uint32_t index)
{
    for (;; index = connector->woken.items[--connector->woken.count]) {
        if (sp_map_get(&connector->loader->untimed, index) == SP_NONE || !sp_anchor_park(connector, index))
            connect(connector, index);
        if (!connector->woken.count || connector->loader->failed)
            return;
    }
}

static void connect_all(struct connector *connector)
{
    struct sp_loader *loader = connector->loader;
    share_out_users(connector);
    SP_EACH (place, connector->places)
        *place = SP_NONE;
    if (loader->untimed.count)
        sp_anchor_count_runs(connector);
    for (size_t i = 0; i < loader->order.count && !loader->failed; i++) {
        const struct sp_task *task = &connector->trace->tasks.items[loader->order.items[i]];
        replay_events(connector, sp_loader_rank_of(loader, task->thread), sp_loader_instant(task));
        connect_when_due(connector, loader->order.items[i]);
    }
    /* The run that such a task waited for went to a new tag of the same number. */
    SP_EACH (parked, connector->parked)
        if (!loader->failed && connector->places.items[parked->task] == SP_NONE)
            connect(connector, parked->task);
    SP_EACH (rank, loader->ranks)
        if (!loader->failed)
            replay_events(connector, rank, INT64_MAX);
    if (loader->is_part && !loader->failed)
        keep_numbers(connector);
    if (loader->failed)
        return;
    renumber(connector->trace, connector->places.items);
    rearrange(connector->trace, connector->places.items, connector->placed);
    sp_group_settle(loader);
}

void sp_loader_connect(struct sp_loader *loader)
{
    struct connector connector = {.loader = loader,
                                  .trace = loader->trace,
                                  .objects =
                                      calloc((size_t)loader->object_count + 1, sizeof *connector.objects),
                                  .users = calloc(loader->uses.count + 1, sizeof *connector.users)};
    if (connector.objects && connector.users &&
        !sp_array_extend(&connector.places, loader->trace->tasks.count))
        connect_all(&connector);
    else
        loader->failed = true;
    free(connector.objects);
    free(connector.users);
    sp_array_free(&connector.anchors);
    sp_array_free(&connector.dependencies);
    sp_array_free(&connector.runs_left);
    sp_array_free(&connector.parked);
    sp_array_free(&connector.woken);
    sp_array_free(&connector.groups);
    sp_array_free(&connector.places);
}
