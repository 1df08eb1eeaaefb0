/* The replay's scheduler: a free worker takes the ready task that started first in the run. */
#include "tool/analysis/replay/state.h"

/* The keys of parallel tasks are below this, in the order of their arrival: no two can wait for each other.
 */
#define FIRST_PLAIN_KEY (UINT64_C(1) << 62)

static void list_idle(struct sp_replay *replay, uint32_t index)
{
    struct sp_replay_worker *worker = &replay->workers.items[index];
    struct sp_replay_pool *pool = &replay->pools.items[worker->pool];
    worker->idle = true;
    if (worker->listed)
        return;
    worker->listed = true;
    worker->next_idle = pool->first_idle;
    pool->first_idle = index;
}

/* SP_NONE if all are busy. */
static uint32_t take_idle(struct sp_replay *replay, struct sp_replay_pool *pool)
{
    while (pool->first_idle != SP_NONE) {
        uint32_t index = pool->first_idle;
        struct sp_replay_worker *worker = &replay->workers.items[index];
        pool->first_idle = worker->next_idle;
        worker->listed = false;
        if (worker->idle)
            return index;
    }
    return SP_NONE;
}

static void note_busy(struct sp_replay *replay, struct sp_replay_worker *worker, int64_t until)
{
    struct sp_replay_pool *pool = &replay->pools.items[worker->pool];
    pool->busy += (uint32_t)((until != 0) - (worker->busy_until != 0));
    pool->busy_until += (double)(until - worker->busy_until);
    worker->busy_until = until;
}

/* Until its team is whole, a parallel task counts the workers that it lacks in `needs`, and links the others.
 */
static void take(struct sp_replay *replay, uint32_t index, uint32_t task)
{
    const struct sp_plan_node *node = &replay->nodes[task];
    struct sp_replay_worker *workers = replay->workers.items;
    workers[index].idle = false;
    workers[index].teammate = SP_NONE;
    if (node->has_team) {
        struct sp_node_state *state = &replay->states[task];
        workers[index].teammate = state->link;
        state->link = index;
        if (--state->needs)
            return;
    }
    if (replay->queues.count)
        node = sp_replay_node_on(replay, task, workers[index].pool);
    int64_t start = replay->now + sp_cost_before(&replay->scenario, node, task);
    int64_t end = start + sp_replay_kernel_time(replay, node, task);
    int64_t free_from = end + sp_cost_after(&replay->scenario, node, task);
    workers[index].task = task;
    for (uint32_t at = index; at != SP_NONE; at = workers[at].teammate) {
        sp_replay_schedule(replay, free_from, SP_WORKER_FREE, at);
        if (replay->queues.count)
            note_busy(replay, &workers[at], free_from);
        replay->work += (double)(end - start);
    }
    replay->makespan = sp_later(replay->makespan, end);
    sp_replay_run(replay, task, start, end);
}

static void offer_to_worker(struct sp_replay *replay, uint32_t index, sp_entry entry)
{
    struct sp_replay_worker *worker = &replay->workers.items[index];
    if (worker->idle)
        take(replay, index, (uint32_t)entry);
    else
        replay->failed |= sp_queue_push(&worker->own, entry) != 0;
}

static void offer_to_pool(struct sp_replay *replay, struct sp_replay_pool *pool, sp_entry entry)
{
    uint32_t worker = take_idle(replay, pool);
    if (worker != SP_NONE) {
        take(replay, worker, (uint32_t)entry);
        return;
    }
    replay->failed |= sp_queue_push(&pool->ready, entry) != 0;
    if (replay->queues.count)
        sp_replay_enqueued(replay, pool, (uint32_t)entry);
}

/* With fewer workers than the run had, several of the run's share one. */
static uint32_t worker_for(const struct sp_replay *replay, uint32_t recorded)
{
    struct sp_plan_worker member = replay->plan->pool_members.items[recorded];
    const struct sp_replay_pool *pool = &replay->pools.items[member.pool];
    return pool->first_worker + (member.place < pool->workers ? member.place : member.place % pool->workers);
}

/* A team keeps its size as far as there are workers, and its members only if they are all still there. */
static void offer_to_team(struct sp_replay *replay, uint32_t task, struct sp_replay_pool *pool, bool stays)
{
    const struct sp_plan *plan = replay->plan;
    size_t size;
    const uint32_t *team = sp_trace_team(plan->trace, &plan->trace->tasks.items[task], &size);
    for (size_t i = 0; i < size; i++) {
        struct sp_plan_worker member = plan->pool_members.items[team[i]];
        stays &= member.pool == pool - replay->pools.items && member.place < pool->workers;
    }
    size = size < pool->workers ? size : pool->workers;
    replay->states[task] = (struct sp_node_state){.needs = (uint32_t)size, .link = SP_NONE};
    sp_entry entry = sp_entry_of(replay->teams_begun++, task);
    for (size_t i = 0; i < size; i++) {
        if (stays)
            offer_to_worker(replay, worker_for(replay, team[i]), entry);
        else
            offer_to_pool(replay, &replay->pools.items[pool->serving], entry);
    }
}

/* A kind first runs what only it is good at, and so leaves the rest for others to take. */
static void offer_to_kind(struct sp_replay *replay, sp_entry entry)
{
    uint32_t task = (uint32_t)entry;
    struct sp_replay_pool *home = sp_replay_home_of(replay, task);
    bool yields = sp_replay_suits_others(replay, task, home);
    offer_to_pool(replay, home, entry + sp_entry_of(yields ? SP_NONE : 0, 0));
}

/* The ready task with the least goes first. */
static uint64_t turn_of(struct sp_replay *replay, uint32_t task)
{
    const int64_t highest = (1 << 29) - 1;
    if (replay->paths.count)
        return FIRST_PLAIN_KEY - (uint64_t)replay->paths.items[task];
    if (!replay->scenario.by_readiness)
        return replay->nodes[task].order;
    int64_t priority = replay->scenario.by_priority ? replay->plan->trace->tasks.items[task].priority : 0;
    return (uint64_t)(highest - sp_later(-highest, sp_earlier(priority, highest))) << 32 | replay->offered++;
}

void sp_replay_offer(struct sp_replay *replay, uint32_t task)
{
    const struct sp_plan_node *node = &replay->nodes[task];
    struct sp_replay_pool *pool = sp_replay_pool_of(replay, task);
    bool stays = node->pinned ? pool->keeps_pinned : pool->keeps_all && node->kind == SP_NODE_KERNEL;
    sp_entry entry = sp_entry_of(FIRST_PLAIN_KEY + turn_of(replay, task), task);
    if (node->has_team)
        offer_to_team(replay, task, pool, stays);
    else if (sp_replay_may_move(replay, task) &&
             (!(stays && node->pinned) || replay->scenario.prices || !pool->workers))
        offer_to_kind(replay, entry);
    else if (stays)
        offer_to_worker(replay, worker_for(replay, node->worker), entry);
    else
        offer_to_pool(replay, &replay->pools.items[pool->serving], entry);
}

/* The first entry of the pool's queue whose task no other kind has taken. */
static sp_entry first_ready(const struct sp_replay *replay, struct sp_queue *shared)
{
    sp_entry first = sp_queue_first(shared);
    while (first != SP_NO_ENTRY && sp_replay_may_move(replay, (uint32_t)first) &&
           !replay->queues.items[(uint32_t)first]) {
        sp_queue_drop(shared, first);
        first = sp_queue_first(shared);
    }
    return first;
}

void sp_replay_steal_for_idle(struct sp_replay *replay, uint32_t index)
{
    struct sp_replay_pool *pool = &replay->pools.items[index];
    pool->will_steal = false;
    for (uint32_t worker; (worker = take_idle(replay, pool)) != SP_NONE;) {
        uint32_t task = sp_replay_steal(replay, pool);
        if (task == SP_NONE) {
            list_idle(replay, worker);
            return;
        }
        take(replay, worker, task);
    }
}

void sp_replay_find_task(struct sp_replay *replay, uint32_t index)
{
    struct sp_replay_worker *worker = &replay->workers.items[index];
    struct sp_replay_pool *pool = &replay->pools.items[worker->pool];
    struct sp_queue *shared = &pool->ready;
    if (replay->queues.count)
        note_busy(replay, worker, 0);
    sp_entry own = sp_queue_first(&worker->own), any = first_ready(replay, shared);
    sp_entry first = own < any ? own : any;
    if (first == SP_NO_ENTRY) {
        list_idle(replay, index);
        if (pool->stealable.count)
            sp_replay_schedule(replay, replay->now, SP_POOL_STEALS, worker->pool);
        return;
    }
    sp_queue_drop(own < any ? &worker->own : shared, first);
    if (replay->queues.count && own >= any)
        sp_replay_dequeued(replay, pool, (uint32_t)first);
    sp_entry next = sp_queue_first(shared);
    if (next != SP_NO_ENTRY) {
        __builtin_prefetch(&replay->nodes[(uint32_t)next]);
        __builtin_prefetch(&replay->plan->first_successor.items[(uint32_t)next]);
    }
    take(replay, index, (uint32_t)first);
}

/* A node's successors stand after it, but for the waits, which have no weight. */
static int measure_paths(struct sp_replay *replay)
{
    const struct sp_plan *plan = replay->plan;
    if (sp_array_extend(&replay->paths, plan->node_count))
        return -ENOMEM;
    int64_t *paths = replay->paths.items;
    for (size_t i = plan->trace->tasks.count; i-- > 0;) {
        const struct sp_plan_node *node = &plan->nodes[i];
        for (uint32_t at = plan->first_successor.items[i]; at < plan->first_successor.items[i + 1]; at++)
            paths[i] = sp_later(paths[i], paths[plan->successors.items[at]]);
        if (node->kind <= SP_NODE_REDUCTION)
            paths[i] += sp_cost_of_kernel(&replay->scenario, node, (uint32_t)i);
    }
    return 0;
}

/* Workers beyond what the pool's tasks could ever hold at once would only take memory. */
static size_t workers_of(const struct sp_replay *replay, const struct sp_plan_pool *pool)
{
    const struct sp_trace *trace = replay->plan->trace;
    size_t wanted = sp_scenario_workers(replay->plan, &replay->scenario, pool);
    size_t tasks = replay->scenario.one_pool || replay->queues.count ? trace->tasks.count : pool->tasks;
    size_t most = pool->workers + tasks * (trace->teams.count ? pool->workers : 1);
    return wanted < most ? wanted : most;
}

int sp_replay_add_workers(struct sp_replay *replay)
{
    const struct sp_plan *plan = replay->plan;
    const struct sp_scenario *scenario = &replay->scenario;
    bool moves = (scenario->moves || scenario->prices || (scenario->sets_devices && !scenario->devices)) &&
                 plan->typical.count && !scenario->one_pool;
    if (sp_array_extend(&replay->pools, plan->pools.count) ||
        (moves && sp_array_extend(&replay->queues, plan->trace->tasks.count)) ||
        (scenario->critical_first && measure_paths(replay)))
        return -ENOMEM;
    for (uint32_t i = 0; i < plan->pools.count; i++) {
        const struct sp_plan_pool *recorded = &plan->pools.items[i];
        size_t first = replay->workers.count, count = workers_of(replay, recorded);
        if (first + count >= SP_NONE || sp_array_extend(&replay->workers, first + count))
            return -ENOMEM;
        bool keeps_all = recorded->pinned || (recorded->placed && count == recorded->workers);
        replay->pools.items[i] =
            (struct sp_replay_pool){.first_worker = (uint32_t)first,
                                    .workers = (uint32_t)count,
                                    .serving = scenario->one_pool ? recorded->first_alike : i,
                                    .first_idle = SP_NONE,
                                    .keeps_all = keeps_all && !scenario->unpinned && !scenario->one_pool,
                                    .keeps_pinned = !scenario->unpinned};
        for (size_t worker = first; worker < first + count; worker++) {
            replay->workers.items[worker].pool = replay->pools.items[i].serving;
            replay->workers.items[worker].task = SP_NONE;
            list_idle(replay, (uint32_t)worker);
        }
    }
    return 0;
}
