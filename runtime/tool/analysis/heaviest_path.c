#include "tool/analysis/heaviest_path.h"

#include "tool/model/accesses.h"

/* Tasks that commute are done no sooner than the first can begin, plus the time of them all. */
struct group {
    int64_t earliest, time;
    uint32_t opener;            /* the task that can begin first */
    uint32_t latest, last_role; /* plus one: of those met so far, and of all */
};

struct search {
    const struct sp_trace *trace;
    const struct sp_machine *machine; /* NULL to weigh each kernel as 1 */
    const bool *separate;
    int64_t *weights; /* by task: of the heaviest path that ends with it */
    struct group *groups;
    uint32_t *earlier;     /* by role: its group's role before it, plus one */
    struct sp_map closers; /* from a task to the group that gave it its weight */
};

/* SP_NONE if it has none. */
static uint32_t heaviest_predecessor(const struct sp_trace *trace, size_t task, const int64_t *weights,
                                     const bool *separate)
{
    size_t count;
    const uint32_t *predecessors = sp_trace_predecessors(trace, task, &count);
    uint32_t heaviest = SP_NONE;
    for (size_t i = 0; i < count; i++)
        if ((heaviest == SP_NONE || weights[predecessors[i]] > weights[heaviest]) &&
            !(separate && sp_only_reuses(trace, predecessors[i], task, separate)))
            heaviest = predecessors[i];
    return heaviest;
}

static int weigh_role(struct search *search, uint32_t at, int64_t release, int64_t time)
{
    const struct sp_role *role = &search->trace->roles.items[at];
    struct group *group = &search->groups[role->group];
    if (!group->latest || release < group->earliest) {
        group->earliest = release;
        group->opener = role->task;
    }
    group->time += time;
    search->earlier[at] = group->latest;
    group->latest = at + 1;
    if (group->latest != group->last_role || group->earliest + group->time <= search->weights[role->task])
        return 0;
    search->weights[role->task] = group->earliest + group->time;
    return sp_map_put(&search->closers, role->task, role->group);
}

/* A trace is in topological order, so one pass weighs every task. */
static int weigh(struct search *search, uint32_t *last)
{
    const struct sp_trace *trace = search->trace;
    SP_EACH (role, trace->roles)
        if (role->kind == SP_ROLE_COMMUTES)
            search->groups[role->group].last_role = (uint32_t)(role - trace->roles.items) + 1;
    for (uint32_t i = 0, at = 0; i < trace->tasks.count; i++) {
        uint32_t before = heaviest_predecessor(trace, i, search->weights, search->separate);
        int64_t release = before == SP_NONE ? 0 : search->weights[before];
        int64_t time = search->machine ? sp_least_time(search->machine, i)
                                       : trace->tasks.items[i].kind == SP_TASK_EXECUTED;
        search->weights[i] = release + time;
        for (; at < trace->roles.count && trace->roles.items[at].task == i; at++)
            if (trace->roles.items[at].kind == SP_ROLE_COMMUTES && weigh_role(search, at, release, time))
                return -ENOMEM;
        if (search->weights[i] >= search->weights[*last])
            *last = i;
    }
    return 0;
}

static int add_task(struct sp_path *path, const struct sp_trace *trace, uint32_t task)
{
    if (trace->tasks.items[task].kind != SP_TASK_EXECUTED)
        return 0;
    if (sp_array_reserve(&path->tasks, path->tasks.count + 1))
        return -ENOMEM;
    path->tasks.items[path->tasks.count++] = task;
    return 0;
}

static int follow(const struct search *search, struct sp_path *path, uint32_t last)
{
    const struct sp_trace *trace = search->trace;
    int status = 0;
    for (uint32_t at = last; !status && at != SP_NONE;
         at = heaviest_predecessor(trace, at, search->weights, search->separate)) {
        uint32_t closed = sp_map_get(&search->closers, at);
        if (closed == SP_NONE) {
            status = add_task(path, trace, at);
            continue;
        }
        for (uint32_t role = search->groups[closed].latest; !status && role; role = search->earlier[role - 1])
            status = add_task(path, trace, trace->roles.items[role - 1].task);
        at = search->groups[closed].opener;
    }
    for (size_t i = 0, j = path->tasks.count; i + 1 < j--; i++) {
        uint32_t task = path->tasks.items[i];
        path->tasks.items[i] = path->tasks.items[j];
        path->tasks.items[j] = task;
    }
    return status;
}

static int find_path(struct sp_path *path, const struct sp_trace *trace, const struct sp_machine *machine)
{
    *path = (struct sp_path){0};
    struct search search = {.trace = trace,
                            .machine = machine,
                            .separate = machine ? machine->separate : NULL,
                            .weights = calloc(trace->tasks.count, sizeof *search.weights),
                            .groups = calloc((size_t)trace->group_count + 1, sizeof *search.groups),
                            .earlier = calloc(trace->roles.count + 1, sizeof *search.earlier)};
    uint32_t last = 0;
    int status = search.weights && search.groups && search.earlier ? weigh(&search, &last) : -ENOMEM;
    if (!status) {
        path->weight = search.weights[last];
        status = machine ? follow(&search, path, last) : 0;
    }
    free(search.weights);
    free(search.groups);
    free(search.earlier);
    sp_map_free(&search.closers);
    return status;
}

int sp_find_heaviest_path(struct sp_path *path, const struct sp_machine *machine)
{
    return find_path(path, machine->trace, machine);
}

int sp_find_longest_chain(size_t *longest, const struct sp_trace *trace)
{
    struct sp_path path;
    int status = find_path(&path, trace, NULL);
    *longest = (size_t)path.weight;
    return status;
}
