/* The workers' side of a plan: their pools, their time around each kernel, and whether tasks may move. */
#include "tool/analysis/replay/builder.h"

/* The shares of a pool's work that waited beside an idle worker, for `placed` and for `pinned`. */
#define PLACED_SHARE 0.1
#define PINNED_SHARE 0.5

static void choose_kinds(struct sp_plan *plan)
{
    const struct sp_kinds *kinds = &plan->schedule->kinds;
    size_t tasks[SP_MOST_KINDS] = {0};
    SP_EACH (pool, plan->pools)
        tasks[pool->kind] += pool->tasks;
    plan->worker_kind = plan->device_kind = SP_NONE;
    for (uint32_t kind = 0; kind < kinds->count; kind++) {
        if (kinds->items[kind].bit == SP_RUNS_ON_CPU)
            plan->worker_kind = kind;
        else if (plan->device_kind == SP_NONE || tasks[kind] > tasks[plan->device_kind])
            plan->device_kind = kind;
    }
    if (plan->worker_kind == SP_NONE)
        plan->worker_kind = plan->device_kind;
    SP_EACH (pool, plan->pools) {
        if (pool->kind == plan->worker_kind && pool->workers > plan->workers)
            plan->workers = pool->workers;
        if (pool->kind == plan->device_kind && pool->workers > plan->devices)
            plan->devices = pool->workers;
    }
}

/* The streams of a device share its place in its pool. */
static int make_pools(struct sp_plan *plan)
{
    const struct sp_schedule *schedule = plan->schedule;
    uint32_t firsts[SP_MOST_KINDS] = {0}; /* each kind's first pool, plus one */
    if (sp_array_extend(&plan->pool_members, schedule->workers.count) ||
        sp_array_extend(&plan->pool_index, plan->rank_count * schedule->kinds.count))
        return -ENOMEM;
    for (size_t i = 0; i < plan->pool_members.count; i++) {
        const struct sp_worker_schedule *worker = &schedule->workers.items[i];
        plan->pool_members.items[i].pool = SP_NONE;
        if (worker->rank == SP_NONE)
            continue;
        uint32_t *index = &plan->pool_index.items[worker->rank * schedule->kinds.count + worker->kind];
        if (!*index) {
            if (sp_array_extend(&plan->pools, plan->pools.count + 1))
                return -ENOMEM;
            *index = (uint32_t)plan->pools.count;
            firsts[worker->kind] = firsts[worker->kind] ? firsts[worker->kind] : *index;
            plan->pools.items[*index - 1] = (struct sp_plan_pool){
                .rank = worker->rank, .kind = worker->kind, .first_alike = firsts[worker->kind] - 1};
        }
        struct sp_plan_pool *pool = &plan->pools.items[*index - 1];
        pool->tasks += worker->tasks;
        if (worker->device == i)
            plan->pool_members.items[i] = (struct sp_plan_worker){*index - 1, (uint32_t)pool->workers++};
    }
    for (size_t i = 0; i < plan->pool_members.count; i++)
        plan->pool_members.items[i] = plan->pool_members.items[schedule->workers.items[i].device];
    choose_kinds(plan);
    return 0;
}

/* How far the walk through the run has come. Instants are places on the axis. */
struct worker {
    int64_t ended, free_from;
    double work;
    struct sp_plan_node *latest;
    struct worker *next; /* of its pool */
};

struct pool {
    struct worker *first, *idlest; /* the latter had been free for longest when they were last compared */
    int64_t idlest_from;
    double work, stuck;
};

/* Was one of the pool's workers free since before that instant? */
static bool has_idle_worker(struct pool *pool, int64_t since)
{
    if (pool->idlest_from >= since)
        return false;
    if (pool->idlest->free_from != pool->idlest_from) {
        for (struct worker *worker = pool->first; worker; worker = worker->next)
            if (worker->free_from < pool->idlest->free_from)
                pool->idlest = worker;
        pool->idlest_from = pool->idlest->free_from;
    }
    return pool->idlest_from < since;
}

/* A device begins a task while it finishes the last one, which then holds it only until that start. */
static int64_t free_for(struct worker *worker, int64_t start)
{
    if (worker->free_from > start && worker->latest)
        worker->latest->after = (float)sp_later(0, start - worker->ended);
    return sp_earlier(worker->free_from, start);
}

/* A task holds its worker from when both were available, so the scheduler's own time is replayed too. */
static void time_kernel(struct sp_plan_builder *builder, uint32_t index, struct worker *workers,
                        struct pool *pools)
{
    const struct sp_task *task = &builder->trace->tasks.items[index];
    struct sp_plan_node *node = &builder->plan->nodes[index];
    int64_t ready = sp_plan_place(builder, task->ready), available = ready;
    int64_t taken = sp_plan_place(builder, task->start - task->before);
    int64_t start = sp_plan_place(builder, task->start), end = sp_plan_place(builder, task->end);
    bool is_covered = false; /* by a task of another stream, which ends later */
    size_t size;
    const uint32_t *team = sp_trace_team(builder->trace, task, &size);
    for (size_t i = 0; i < size; i++) {
        struct worker *worker = &workers[builder->schedule->workers.items[team[i]].device];
        available = sp_later(available, free_for(worker, start));
        worker->work += (double)node->time;
        is_covered |= end < worker->ended;
        if (end >= worker->ended)
            *worker = (struct worker){end, sp_later(worker->free_from, end + task->after), worker->work, node,
                                      worker->next};
    }
    taken = sp_later(taken, available);
    int64_t fetch = sp_earlier(task->fetch, start - taken), neglect = taken - available;
    node->fetch = (float)fetch;
    node->hold = (float)(start - taken - fetch);
    /* Where `ready` is derived, a long neglect is more likely a dependency that is not known. */
    node->neglect =
        (float)(builder->trace->details_known ? neglect : sp_earlier(neglect, SP_LONGEST_DELAY_NS));
    node->after = is_covered ? 0 : (float)task->after;

    node->pool = builder->plan->pool_members.items[task->worker].pool;
    struct pool *pool = &pools[node->pool];
    int64_t since = available - SP_LONGEST_DELAY_NS;
    pool->work += (double)node->time;
    if (ready < since && !task->pinned && !task->team && has_idle_worker(pool, since))
        pool->stuck += (double)node->time;
}

/* Workers that take turns off their cores also leave tasks waiting, but they end up with like shares. */
static bool is_lopsided(const struct pool *pool, size_t size)
{
    for (const struct worker *worker = pool->first; worker; worker = worker->next)
        if (worker->work < pool->work / (double)size / 2)
            return true;
    return false;
}

static int walk(struct sp_plan_builder *builder, struct worker *workers, struct pool *pools)
{
    struct sp_plan *plan = builder->plan;
    for (size_t i = 0; i < plan->pool_members.count; i++) {
        if (plan->pool_members.items[i].pool == SP_NONE || plan->schedule->workers.items[i].device != i)
            continue;
        struct pool *pool = &pools[plan->pool_members.items[i].pool];
        workers[i].next = pool->first;
        pool->first = pool->idlest = &workers[i];
    }
    size_t count = 0;
    SP_EACH (task, builder->trace->tasks)
        if (task->kind == SP_TASK_EXECUTED)
            builder->pairs[count++] = (struct sp_pair){task->start, task - builder->trace->tasks.items};
    if (sp_sort_pairs(builder->pairs, count))
        return -ENOMEM;
    for (size_t i = 0; i < count; i++) {
        plan->nodes[builder->pairs[i].value].order = (uint32_t)i;
        time_kernel(builder, (uint32_t)builder->pairs[i].value, workers, pools);
    }
    for (size_t i = 0; i < plan->pools.count; i++) {
        plan->pools.items[i].placed = pools[i].stuck > PLACED_SHARE * pools[i].work;
        plan->pools.items[i].pinned = pools[i].stuck > PINNED_SHARE * pools[i].work &&
                                      !builder->trace->marks_known &&
                                      is_lopsided(&pools[i], plan->pools.items[i].workers);
    }
    return 0;
}

/* A task that moves waits for its data as long as its like did there. A typical node counts them in `order`.
 */
static int find_typical_nodes(struct sp_plan *plan)
{
    const struct sp_kinds *kinds = &plan->schedule->kinds;
    if (sp_array_extend(&plan->typical, kinds->medians.count))
        return -ENOMEM;
    for (size_t i = 0; i < kinds->classes.count; i++) {
        if (sp_class_of(kinds, i) == SP_NONE)
            continue;
        size_t cell = sp_class_cell(plan->schedule, plan->trace, i);
        struct sp_plan_node *typical = &plan->typical.items[cell];
        typical->kernel = plan->nodes[i].kernel;
        typical->time = kinds->medians.items[cell];
        sp_plan_take_means(typical, &plan->nodes[i], ++typical->order);
    }
    return 0;
}

int sp_plan_workers(struct sp_plan_builder *builder)
{
    if (make_pools(builder->plan))
        return -ENOMEM;
    struct worker *workers = calloc(builder->plan->pool_members.count + 1, sizeof *workers);
    struct pool *pools = calloc(builder->plan->pools.count + 1, sizeof *pools);
    int status = workers && pools ? walk(builder, workers, pools) : -ENOMEM;
    free(workers);
    free(pools);
    return status ? status : find_typical_nodes(builder->plan);
}
