/*
 * Replays a plan, event by event. A kernel's end is known as soon as a worker takes it, and a thread's calls
 * are known up to its next wait, so most needs are met ahead of time and take no event.
 */
#include "tool/analysis/replay/state.h"
#include "tool/model/accesses.h"

/* A thread that runs ahead stops once it has added this many events, so that their heap stays small. */
#define MOST_EVENTS_AHEAD 8

/* One of the node's needs is met at `time`, which may lie ahead. */
static inline void meet_need(struct sp_replay *replay, uint32_t index, int64_t time)
{
    struct sp_node_state *state = &replay->states[index];
    if (!state->needs)
        return;
    state->unblocked = sp_later(state->unblocked, time);
    if (--state->needs)
        return;
    /* A task that commutes has its delay once it has the handles. */
    int64_t delay =
        replay->nodes[index].commutes ? 0 : sp_cost_of_delay(replay->plan, &replay->scenario, index);
    sp_replay_schedule(replay, state->unblocked + delay, SP_NODE_DUE, index);
}

static bool is_skipped(const struct sp_scenario *scenario, const struct sp_plan_node *node)
{
    return (node->kind == SP_NODE_WAIT && scenario->no_waits) ||
           (node->kind == SP_NODE_THROTTLE && scenario->no_throttle);
}

/* The rank's counts, if it has a limit on submission that no recorded wait stands for. */
static struct sp_replay_rank *limited(const struct sp_replay *replay, uint32_t rank)
{
    bool applies =
        rank != SP_NONE && replay->plan->limits.items[rank].is_set && !replay->scenario.no_throttle;
    return applies ? &replay->ranks.items[rank] : NULL;
}

static int64_t in_flight(const struct sp_replay_rank *rank)
{
    return (int64_t)rank->submitted - rank->ended;
}

/* The thread makes its calls at their recorded pace, up to its next wait. The one at `at` is due at `time`.
 */
static void run_thread(struct sp_replay *replay, uint32_t index, int64_t time)
{
    const struct sp_plan *plan = replay->plan;
    struct sp_replay_thread *thread = &replay->threads.items[index];
    uint32_t rank = plan->threads.items[index].rank;
    struct sp_replay_rank *counts = limited(replay, rank);
    bool no_pauses = sp_has_no_pauses(&replay->scenario, rank);
    for (size_t most = replay->events.count + MOST_EVENTS_AHEAD;;) {
        const struct sp_plan_node *node = &replay->nodes[thread->at];
        bool is_full =
            counts && node->kind == SP_NODE_KERNEL && in_flight(counts) > plan->limits.items[rank].most;
        if (time > replay->now && (is_full || replay->events.count >= most)) {
            sp_replay_schedule(replay, time, SP_THREAD_GOES_ON, index);
            return;
        }
        if (is_full) {
            thread->next_blocked = counts->first_blocked;
            counts->first_blocked = index;
            return;
        }
        if (counts)
            counts->submitted += node->kind == SP_NODE_KERNEL;
        if (!is_skipped(&replay->scenario, node)) {
            meet_need(replay, thread->at, time);
            if (node->kind >= SP_NODE_WAIT)
                return;
        }
        if ((thread->at = node->next) == SP_NONE)
            return;
        time += sp_cost_of_call(&replay->scenario, &replay->nodes[thread->at], no_pauses);
    }
}

static void resume_thread(struct sp_replay *replay, uint32_t thread, uint32_t at)
{
    replay->threads.items[thread].at = at;
    bool no_pauses = sp_has_no_pauses(&replay->scenario, replay->plan->threads.items[thread].rank);
    if (at != SP_NONE)
        run_thread(replay, thread,
                   replay->now + sp_cost_of_call(&replay->scenario, &replay->nodes[at], no_pauses));
}

static struct sp_replay_rank *rank_of(const struct sp_replay *replay, uint32_t task)
{
    return &replay->ranks.items[replay->plan->pools.items[replay->nodes[task].pool].rank];
}

/* What a task submitted while it ran moves with its speed, and what its callback did with its end. */
static void submit_children(struct sp_replay *replay, uint32_t index, int64_t start, int64_t end)
{
    const struct sp_task *task = &replay->plan->trace->tasks.items[index];
    int64_t recorded = task->end - task->start;
    for (uint32_t at = replay->nodes[index].first_child; at != SP_NONE; at = replay->nodes[at].next) {
        int64_t offset = replay->nodes[at].gap;
        if (replay->nodes[at].kind == SP_NODE_KERNEL)
            rank_of(replay, at)->submitted++;
        meet_need(replay, at,
                  offset >= recorded
                      ? end + sp_cost_capped(replay->scenario.no_after, offset - recorded)
                      : start + (int64_t)((double)offset / (double)recorded * (double)(end - start)));
    }
}

/* Whether the scenario's separate buffers take this edge out of the graph. */
static inline bool is_cut(const struct sp_replay *replay, uint32_t from, uint32_t to)
{
    const struct sp_trace *trace = replay->plan->trace;
    return replay->scenario.separate && to < trace->tasks.count &&
           sp_only_reuses(trace, from, to, replay->scenario.separate);
}

static inline void finish(struct sp_replay *replay, uint32_t index, int64_t start, int64_t end)
{
    const struct sp_plan_node *node = &replay->nodes[index];
    if (node->first_child != SP_NONE)
        submit_children(replay, index, start, end);
    const uint32_t *first = &replay->plan->first_successor.items[index];
    for (uint32_t at = first[0], last = first[1]; at < last; at++)
        if (!is_cut(replay, index, replay->plan->successors.items[at]))
            meet_need(replay, replay->plan->successors.items[at], end);
}

void sp_replay_run(struct sp_replay *replay, uint32_t task, int64_t start, int64_t end)
{
    if (replay->nodes[task].kind == SP_NODE_REDUCTION) {
        sp_replay_schedule(replay, end, SP_COMBINER_ENDS, task);
        return;
    }
    if (replay->nodes[task].commutes)
        sp_replay_schedule(replay, end, SP_HANDLES_FREE, task);
    finish(replay, task, start, end);
}

/*
 * As in StarPU, a task takes its handles in one order, and keeps them while it waits for the next. It goes on
 * from the role at `at`, which it keeps in `unblocked` meanwhile.
 */
static void take_handles(struct sp_replay *replay, uint32_t task, size_t at)
{
    const struct sp_trace *trace = replay->plan->trace;
    for (; at < trace->roles.count && trace->roles.items[at].task == task; at++) {
        struct sp_replay_group *group = &replay->groups.items[trace->roles.items[at].group];
        if (trace->roles.items[at].kind != SP_ROLE_COMMUTES)
            continue;
        if (group->taken) {
            replay->states[task] = (struct sp_node_state){.unblocked = (int64_t)at};
            *(group->first ? &replay->states[group->last].link : &group->first) = task + 1;
            group->last = task;
            return;
        }
        group->taken = true;
    }
    int64_t lag = sp_cost_of_lag(&replay->scenario, &replay->nodes[task]);
    sp_replay_schedule(replay, replay->now + lag, SP_TASK_READY, task);
}

static void free_handles(struct sp_replay *replay, uint32_t task)
{
    const struct sp_trace *trace = replay->plan->trace;
    size_t at = replay->plan->first_role.items[task];
    for (; at < trace->roles.count && trace->roles.items[at].task == task; at++) {
        struct sp_replay_group *group = &replay->groups.items[trace->roles.items[at].group];
        if (trace->roles.items[at].kind != SP_ROLE_COMMUTES)
            continue;
        group->taken = false;
        if (!group->first)
            continue;
        uint32_t next = group->first - 1;
        group->first = replay->states[next].link;
        take_handles(replay, next, (size_t)replay->states[next].unblocked);
    }
}

/* StarPU combines the copies in pairs, round by round. */
static void begin_round(struct sp_replay *replay, uint32_t task, int64_t time)
{
    struct sp_replay_group *group = &replay->groups.items[replay->plan->first_role.items[task]];
    group->round = group->copies / 2;
    group->copies -= group->round;
    for (uint32_t i = 0; i < group->round; i++)
        sp_replay_schedule(replay, time, SP_TASK_READY, task);
}

/* Each worker that contributed has a copy, beside the handle. If only some did in the run, no more will. */
static void begin_reduction(struct sp_replay *replay, uint32_t task)
{
    const struct sp_plan *plan = replay->plan;
    const struct sp_plan_reduction *reduction = &plan->reductions.items[plan->first_role.items[task]];
    const struct sp_replay_pool *pool = sp_replay_pool_of(replay, task);
    int64_t recorded = (int64_t)plan->pools.items[pool - replay->pools.items].workers;
    int64_t copies = sp_earlier(reduction->combiners, pool->workers);
    if (reduction->combiners >= recorded)
        copies = sp_earlier(sp_later(reduction->contributors, reduction->combiners),
                            reduction->combiners - recorded + pool->workers);
    replay->groups.items[plan->first_role.items[task]].copies = (uint32_t)copies + 1;
    begin_round(replay, task, replay->now);
}

static void end_combiner(struct sp_replay *replay, uint32_t task)
{
    uint32_t number = replay->plan->first_role.items[task];
    struct sp_replay_group *group = &replay->groups.items[number];
    if (--group->round)
        return;
    if (group->copies > 1)
        begin_round(replay, task, replay->now + replay->plan->reductions.items[number].lag);
    else
        finish(replay, task, replay->now, replay->now);
}

static void node_due(struct sp_replay *replay, uint32_t index)
{
    const struct sp_trace *trace = replay->plan->trace;
    const struct sp_plan_node *node = &replay->nodes[index];
    if (node->commutes)
        take_handles(replay, index, replay->plan->first_role.items[index]);
    else if (node->kind == SP_NODE_KERNEL)
        sp_replay_offer(replay, index);
    else if (node->kind == SP_NODE_REDUCTION)
        begin_reduction(replay, index);
    else if (index < trace->tasks.count)
        finish(replay, index, replay->now, replay->now);
    else
        resume_thread(replay, trace->waits.items[index - trace->tasks.count].thread, node->next);
}

static void meet_quotas(struct sp_replay *replay, struct sp_replay_rank *rank)
{
    for (; rank->quota != rank->quotas_end && rank->quota->tasks <= rank->ended; rank->quota++)
        meet_need(replay, rank->quota->node, replay->now);
}

static void unblock_threads(struct sp_replay *replay, struct sp_replay_rank *rank)
{
    for (; rank->first_blocked != SP_NONE;
         rank->first_blocked = replay->threads.items[rank->first_blocked].next_blocked)
        sp_replay_schedule(replay, replay->now, SP_THREAD_GOES_ON, rank->first_blocked);
}

static void worker_free(struct sp_replay *replay, uint32_t worker)
{
    uint32_t task = replay->workers.items[worker].task;
    replay->workers.items[worker].task = SP_NONE;
    if (task != SP_NONE && replay->nodes[task].kind == SP_NODE_KERNEL) {
        struct sp_replay_rank *rank = rank_of(replay, task);
        rank->ended++;
        meet_quotas(replay, rank);
        if (rank->first_blocked != SP_NONE &&
            in_flight(rank) <= replay->plan->limits.items[rank - replay->ranks.items].least)
            unblock_threads(replay, rank);
    }
    sp_replay_find_task(replay, worker);
}

static void run_events(struct sp_replay *replay)
{
    while (replay->events.count && !replay->failed) {
        sp_entry entry = sp_heap_pop(&replay->events);
        uint32_t subject = (uint32_t)entry;
        enum sp_replay_event event = (enum sp_replay_event)((uint64_t)entry >> 32);
        replay->now = (int64_t)sp_entry_key(entry);
        if (event == SP_WORKER_FREE)
            worker_free(replay, subject);
        else if (event == SP_NODE_DUE)
            node_due(replay, subject);
        else if (event == SP_TASK_READY)
            sp_replay_offer(replay, subject);
        else if (event == SP_THREAD_GOES_ON)
            run_thread(replay, subject, replay->now);
        else if (event == SP_POOL_STEALS)
            sp_replay_steal_for_idle(replay, subject);
        else if (event == SP_HANDLES_FREE)
            free_handles(replay, subject);
        else
            end_combiner(replay, subject);
    }
}

/* Instants that contradict the edges, as skewed clocks give, can make a wait need what follows it. */
static bool release_stuck_threads(struct sp_replay *replay)
{
    SP_EACH (rank, replay->ranks) {
        if (rank->first_blocked != SP_NONE)
            rank->submitted = rank->ended;
        unblock_threads(replay, rank);
    }
    if (replay->events.count)
        return true;
    const struct sp_trace *trace = replay->plan->trace;
    const struct sp_wait *first = NULL;
    SP_EACH (thread, replay->threads) {
        if (thread->at == SP_NONE || thread->at < trace->tasks.count)
            continue;
        const struct sp_wait *wait = &trace->waits.items[thread->at - trace->tasks.count];
        first = !first || wait->end < first->end ? wait : first;
    }
    if (!first)
        return false;
    uint32_t node = replay->threads.items[first->thread].at;
    replay->states[node].needs = 1;
    meet_need(replay, node, replay->now);
    return true;
}

static void run(struct sp_replay *replay)
{
    const struct sp_plan *plan = replay->plan;
    for (size_t i = 0; i < plan->node_count; i++)
        replay->states[i] = (struct sp_node_state){.needs = plan->needs.items[i]};
    for (uint32_t i = 0; replay->scenario.separate && i < plan->trace->tasks.count; i++)
        for (uint32_t at = plan->first_successor.items[i]; at < plan->first_successor.items[i + 1]; at++)
            replay->states[plan->successors.items[at]].needs -= is_cut(replay, i, plan->successors.items[at]);
    SP_EACH (quota, plan->quotas) {
        struct sp_replay_rank *rank = &replay->ranks.items[quota->rank];
        rank->quota = rank->quota ? rank->quota : quota;
        rank->quotas_end = quota + 1;
    }
    SP_EACH (rank, replay->ranks) {
        rank->first_blocked = SP_NONE;
        meet_quotas(replay, rank);
    }
    /* In a part of a run, both the contributors and the cause of a reduction may lie outside. */
    SP_EACH (reduction, plan->reductions)
        if (reduction->combiners && !plan->needs.items[reduction->node])
            sp_replay_schedule(replay, 0, SP_NODE_DUE, reduction->node);
    for (uint32_t i = 0; i < plan->threads.count; i++)
        resume_thread(replay, i, plan->threads.items[i].first);
    do
        run_events(replay);
    while (!replay->failed && release_stuck_threads(replay));
}

int sp_replay_work(const struct sp_plan *plan, const struct sp_scenario *scenario, int64_t *makespan,
                   double *work)
{
    struct sp_replay replay = {
        .plan = plan, .scenario = *scenario, .nodes = plan->nodes, .states = plan->states};
    replay.failed = sp_replay_add_workers(&replay) || sp_array_extend(&replay.threads, plan->threads.count) ||
                    sp_array_extend(&replay.ranks, plan->rank_count) ||
                    sp_array_extend(&replay.groups, plan->trace->group_count);
    if (!replay.failed)
        run(&replay);
    *makespan = replay.makespan;
    *work = replay.work;
    SP_EACH (worker, replay.workers)
        sp_queue_free(&worker->own);
    SP_EACH (pool, replay.pools) {
        sp_queue_free(&pool->ready);
        sp_array_free(&pool->stealable);
    }
    sp_array_free(&replay.queues);
    sp_array_free(&replay.workers);
    sp_array_free(&replay.pools);
    sp_array_free(&replay.paths);
    sp_array_free(&replay.threads);
    sp_array_free(&replay.ranks);
    sp_array_free(&replay.groups);
    sp_array_free(&replay.events);
    return replay.failed ? -ENOMEM : 0;
}

int sp_replay(const struct sp_plan *plan, const struct sp_scenario *scenario, int64_t *makespan)
{
    double work;
    return sp_replay_work(plan, scenario, makespan, &work);
}
