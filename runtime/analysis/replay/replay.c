/* Replays a plan, event by event. A free worker takes the ready task that started first in the run. */
#include "analysis/replay/prediction.h"
#include "base/clock.h"

/* Of the events at one instant, tasks become ready before a worker chooses. */
enum event_kind {
    NODE_DUE,
    KERNEL_ENDED, /* on a rank */
    WORKER_FREE   /* in a pool */
};

struct heap {
    SP_ARRAY(struct sp_pair) pairs;
};

struct pool {
    struct heap ready;
    size_t idle;
};

struct rank {
    uint32_t ended;
    const struct sp_plan_quota *quota, *quotas_end;
};

struct node {
    int64_t unblocked;
    uint32_t needs;
};

struct replay {
    const struct sp_plan *plan;
    const struct sp_task *tasks;
    const double *speedups;
    struct heap events;
    struct node *nodes;
    struct pool *pools;
    struct rank *ranks;
    int64_t now, makespan, work;
    bool failed;
};

static bool precedes(struct sp_pair a, struct sp_pair b)
{
    return a.key != b.key ? a.key < b.key : a.value < b.value;
}

static void push(struct replay *replay, struct heap *heap, struct sp_pair pair)
{
    if (sp_array_reserve(&heap->pairs, heap->pairs.count + 1)) {
        replay->failed = true;
        return;
    }
    struct sp_pair *pairs = heap->pairs.items;
    size_t at = heap->pairs.count++;
    for (; at && precedes(pair, pairs[(at - 1) / 2]); at = (at - 1) / 2)
        pairs[at] = pairs[(at - 1) / 2];
    pairs[at] = pair;
}

static struct sp_pair pop(struct heap *heap)
{
    size_t count = --heap->pairs.count, at = 0;
    struct sp_pair *pairs = heap->pairs.items, first = pairs[0], last = pairs[count];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && precedes(pairs[child + 1], pairs[child]);
        if (!precedes(pairs[child], last))
            break;
        pairs[at] = pairs[child];
    }
    pairs[at] = last;
    return first;
}

static void schedule(struct replay *replay, int64_t time, enum event_kind kind, uint32_t subject)
{
    push(replay, &replay->events, (struct sp_pair){time, (int64_t)sp_map_pair(kind, subject)});
}

/* One of the node's needs is met at `time`, which may lie ahead. */
static void meet_need(struct replay *replay, uint32_t index, int64_t time)
{
    struct node *node = &replay->nodes[index];
    if (!node->needs)
        return;
    node->unblocked = sp_later(node->unblocked, time);
    if (!--node->needs)
        schedule(replay, sp_later(replay->now, node->unblocked + replay->plan->nodes.items[index].lag),
                 NODE_DUE, index);
}

/* The thread goes on at its recorded pace, `shift` later than it did, up to its next wait. */
static void run_thread(struct replay *replay, uint32_t from, int64_t shift)
{
    const struct sp_plan_node *nodes = replay->plan->nodes.items;
    for (uint32_t at = from; at != SP_NONE; at = nodes[at].next) {
        meet_need(replay, at, nodes[at].submit + shift);
        if (at >= replay->plan->trace->tasks.count)
            return;
    }
}

/* What a task submitted while it ran moves with its speed, and what its callback did with its end. */
static void run_task(struct replay *replay, uint32_t index, int64_t start, int64_t end)
{
    const struct sp_plan *plan = replay->plan;
    int64_t recorded = replay->tasks[index].end - replay->tasks[index].start;
    for (uint32_t at = plan->nodes.items[index].first_child; at != SP_NONE; at = plan->nodes.items[at].next) {
        int64_t offset = plan->nodes.items[at].submit;
        meet_need(replay, at,
                  offset >= recorded
                      ? end + offset - recorded
                      : start + (int64_t)((double)offset / (double)recorded * (double)(end - start)));
    }
    for (size_t i = plan->first_successor.items[index]; i < plan->first_successor.items[index + 1]; i++)
        meet_need(replay, plan->successors.items[i], end);
}

static void dispatch(struct replay *replay, uint32_t pool_index)
{
    struct pool *pool = &replay->pools[pool_index];
    if (!pool->idle || !pool->ready.pairs.count)
        return;
    pool->idle--;
    uint32_t index = (uint32_t)pop(&pool->ready).value, rank = replay->plan->pools.items[pool_index].rank;
    int64_t start = replay->now + replay->plan->nodes.items[index].hold;
    int64_t end = start + sp_kernel_ns(&replay->tasks[index], replay->speedups);
    run_task(replay, index, start, end);
    if (replay->ranks[rank].quota != replay->ranks[rank].quotas_end)
        schedule(replay, end, KERNEL_ENDED, rank);
    schedule(replay, end + replay->tasks[index].after, WORKER_FREE, pool_index);
    replay->makespan = sp_later(replay->makespan, end);
    replay->work += end - start;
}

static void node_due(struct replay *replay, uint32_t index)
{
    const struct sp_plan *plan = replay->plan;
    size_t tasks = plan->trace->tasks.count;
    if (index >= tasks) {
        run_thread(replay, plan->nodes.items[index].next, replay->now - plan->wait_ends.items[index - tasks]);
    } else if (replay->tasks[index].kind != SP_TASK_EXECUTED) {
        run_task(replay, index, replay->now, replay->now);
    } else {
        uint32_t pool = plan->pool_of_worker.items[replay->tasks[index].worker];
        push(replay, &replay->pools[pool].ready, (struct sp_pair){replay->tasks[index].start, index});
        dispatch(replay, pool);
    }
}

static void meet_quotas(struct replay *replay, struct rank *rank)
{
    for (; rank->quota != rank->quotas_end && rank->quota->tasks <= rank->ended; rank->quota++)
        meet_need(replay, rank->quota->node, replay->now);
}

static void run_events(struct replay *replay)
{
    while (replay->events.pairs.count && !replay->failed) {
        struct sp_pair event = pop(&replay->events);
        uint32_t subject = (uint32_t)event.value;
        replay->now = event.key;
        if (event.value >> 32 == NODE_DUE) {
            node_due(replay, subject);
        } else if (event.value >> 32 == KERNEL_ENDED) {
            replay->ranks[subject].ended++;
            meet_quotas(replay, &replay->ranks[subject]);
        } else {
            replay->pools[subject].idle++;
            dispatch(replay, subject);
        }
    }
}

static void run(struct replay *replay)
{
    const struct sp_plan *plan = replay->plan;
    for (size_t i = 0; i < plan->nodes.count; i++)
        replay->nodes[i].needs = plan->nodes.items[i].needs;
    SP_EACH (quota, plan->quotas) {
        struct rank *rank = &replay->ranks[quota->rank];
        rank->quota = rank->quota ? rank->quota : quota;
        rank->quotas_end = quota + 1;
    }
    for (size_t rank = 0; rank < plan->rank_count; rank++)
        meet_quotas(replay, &replay->ranks[rank]);
    SP_EACH (first, plan->first_of_thread)
        run_thread(replay, *first, 0);
    run_events(replay);

    /* Instants that contradict the edges, as skewed clocks give, can make a wait need what follows it. */
    for (size_t wait = plan->trace->tasks.count; wait < plan->nodes.count; wait++) {
        if (!replay->nodes[wait].needs)
            continue;
        replay->nodes[wait].needs = 1;
        meet_need(replay, (uint32_t)wait, replay->now);
        run_events(replay);
    }
}

int sp_predict(struct sp_prediction *prediction, const struct sp_plan *plan,
               const struct sp_scenario *scenario)
{
    *prediction = (struct sp_prediction){.workers = scenario->workers ? scenario->workers : plan->workers};
    struct replay replay = {.plan = plan,
                            .tasks = plan->trace->tasks.items,
                            .speedups = scenario->speedups,
                            .nodes = calloc(plan->nodes.count, sizeof *replay.nodes),
                            .pools = calloc(plan->pools.count, sizeof *replay.pools),
                            .ranks = calloc(plan->rank_count, sizeof *replay.ranks)};
    int64_t *weights = calloc(plan->nodes.count, sizeof *weights);
    replay.failed = !replay.nodes || !replay.pools || !replay.ranks || !weights;
    if (!replay.failed) {
        for (size_t i = 0; i < plan->pools.count; i++) {
            const struct sp_plan_pool *pool = &plan->pools.items[i];
            replay.pools[i].idle = pool->resized && scenario->workers ? scenario->workers : pool->workers;
            prediction->all_workers += replay.pools[i].idle;
        }
        run(&replay);
        prediction->makespan = sp_seconds(replay.makespan);
        prediction->area_bound = sp_seconds(replay.work) / (double)prediction->all_workers;
        prediction->critical_path =
            sp_seconds(weights[sp_weigh_paths(plan->trace, scenario->speedups, weights)]);
    }
    for (size_t i = 0; replay.pools && i < plan->pools.count; i++)
        sp_array_free(&replay.pools[i].ready.pairs);
    sp_array_free(&replay.events.pairs);
    free(weights);
    free(replay.ranks);
    free(replay.pools);
    free(replay.nodes);
    return replay.failed ? -ENOMEM : 0;
}

int sp_predict_scaling(struct sp_scaling *scaling, const struct sp_plan *plan, const double *speedups)
{
    const size_t most = plan->workers > 64 ? 4 * plan->workers : 256;
    struct sp_scenario scenario = {.workers = 1, .speedups = speedups};
    scaling->count = 0;
    for (size_t power = 1; scenario.workers <= most && scaling->count < SP_LENGTH(scaling->rows);) {
        struct sp_prediction *row = &scaling->rows[scaling->count++];
        if (sp_predict(row, plan, &scenario))
            return -ENOMEM;
        if (row > scaling->rows && row->workers >= 2 * plan->workers &&
            row[-1].makespan < SP_LEAST_GAIN * row->makespan)
            break;
        if (scenario.workers == power)
            power *= 2;
        scenario.workers = scenario.workers < plan->workers && plan->workers < power ? plan->workers : power;
    }
    return 0;
}
