/* The workers' side of a plan: their pools, their time around each kernel, and whether tasks may move. */
#include "analysis/replay/builder.h"

#include <string.h>

/* The shares of a pool's work that waited beside an idle worker, for `placed` and for `pinned`. */
#define PLACED_SHARE 0.1
#define PINNED_SHARE 0.5

static const char *resized_kind(const struct sp_schedule *schedule, const struct sp_profile *profile)
{
    const char *kind = NULL;
    for (size_t i = 0; i < schedule->workers.count; i++) {
        const char *own = sp_worker_kind(&profile->workers.items[i]);
        if (schedule->workers.items[i].tasks && (!kind || strcmp(own, "CPU") == 0))
            kind = own;
    }
    return kind ? kind : "CPU";
}

/* The pool of that rank and kind, or SP_NONE without memory. The map has a kind's first pool under no rank.
 */
static uint32_t pool_of(struct sp_plan *plan, struct sp_map *index, uint32_t rank, uint32_t kind,
                        bool resized)
{
    uint32_t at = sp_map_get(index, sp_map_pair(rank, kind));
    if (at != SP_NONE)
        return at;
    at = (uint32_t)plan->pools.count;
    uint32_t first = sp_map_get(index, sp_map_pair(SP_NONE, kind));
    first = first == SP_NONE ? at : first;
    if (sp_array_extend(&plan->pools, plan->pools.count + 1) ||
        sp_map_put(index, sp_map_pair(rank, kind), at) ||
        sp_map_put(index, sp_map_pair(SP_NONE, kind), first))
        return SP_NONE;
    plan->pools.items[at] = (struct sp_plan_pool){.rank = rank, .first_alike = first, .resized = resized};
    return at;
}

static int make_pools(struct sp_plan_builder *builder)
{
    struct sp_plan *plan = builder->plan;
    struct sp_names kinds = {0};
    struct sp_map index = {0};
    plan->kind = resized_kind(builder->schedule, builder->profile);
    int status = sp_array_extend(&plan->seats, builder->schedule->workers.count);
    for (size_t i = 0; !status && i < plan->seats.count; i++) {
        const struct sp_worker_schedule *worker = &builder->schedule->workers.items[i];
        struct sp_plan_worker *seat = &plan->seats.items[i];
        seat->pool = SP_NONE;
        if (worker->rank == SP_NONE)
            continue;
        const char *name = sp_worker_kind(&builder->profile->workers.items[i]);
        uint32_t kind = sp_names_intern(&kinds, name);
        if (kind != SP_NONE)
            seat->pool = pool_of(plan, &index, worker->rank, kind, strcmp(name, plan->kind) == 0);
        if (seat->pool == SP_NONE) {
            status = -ENOMEM;
            break;
        }
        struct sp_plan_pool *pool = &plan->pools.items[seat->pool];
        seat->place = (uint32_t)pool->workers++;
        pool->tasks += worker->tasks;
        if (pool->workers > plan->workers && pool->resized)
            plan->workers = pool->workers;
    }
    sp_map_free(&index);
    sp_names_free(&kinds);
    return status;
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
    size_t size;
    const uint32_t *team = sp_trace_team(builder->trace, task, &size);
    for (size_t i = 0; i < size; i++) {
        struct worker *worker = &workers[team[i]];
        available = sp_later(available, free_for(worker, start));
        *worker = (struct worker){end, sp_later(worker->free_from, end + task->after),
                                  worker->work + (double)node->time, node, worker->next};
    }
    taken = sp_later(taken, available);
    int64_t fetch = sp_earlier(task->fetch, start - taken), neglect = taken - available;
    node->fetch = (float)fetch;
    node->hold = (float)(start - taken - fetch);
    /* Where `ready` is derived, a long neglect is more likely a dependency that is not known. */
    node->neglect =
        (float)(builder->trace->details_known ? neglect : sp_earlier(neglect, SP_LONGEST_DELAY_NS));
    node->after = (float)task->after;

    node->pool = builder->plan->seats.items[task->worker].pool;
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
    for (size_t i = 0; i < plan->seats.count; i++) {
        if (plan->seats.items[i].pool == SP_NONE)
            continue;
        struct pool *pool = &pools[plan->seats.items[i].pool];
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

int sp_plan_workers(struct sp_plan_builder *builder)
{
    if (make_pools(builder))
        return -ENOMEM;
    struct worker *workers = calloc(builder->plan->seats.count + 1, sizeof *workers);
    struct pool *pools = calloc(builder->plan->pools.count + 1, sizeof *pools);
    int status = workers && pools ? walk(builder, workers, pools) : -ENOMEM;
    free(workers);
    free(pools);
    return status;
}
