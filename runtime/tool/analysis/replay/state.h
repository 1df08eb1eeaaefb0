/* A replay under way. replay.c follows the program and its graph, dispatch.c gives tasks to workers, and
 * moves.c moves them between kinds. */
#ifndef SP_TOOL_ANALYSIS_REPLAY_STATE_H
#define SP_TOOL_ANALYSIS_REPLAY_STATE_H

#include "tool/analysis/replay/costs.h"
#include "tool/analysis/replay/queue.h"

/* Events of one instant happen in this order, so tasks become ready before a worker chooses. */
enum sp_replay_event {
    SP_THREAD_GOES_ON,
    SP_HANDLES_FREE, /* of a task that commutes */
    SP_COMBINER_ENDS,
    SP_NODE_DUE,
    SP_TASK_READY,
    SP_WORKER_FREE,
    SP_POOL_STEALS, /* tasks of other kinds, for its idle workers */
};

struct sp_replay_worker {
    struct sp_queue own; /* the tasks that no other may take */
    uint32_t pool;
    uint32_t task;      /* that ends when it is free again, or SP_NONE */
    uint32_t next_idle; /* a worker that got one of its own tasks stays in that list, and is passed over */
    uint32_t teammate;
    int64_t busy_until; /* as counted in its pool's, or 0 */
    bool idle, listed;
};

struct sp_replay_pool {
    struct sp_queue ready;
    uint32_t first_worker, workers;
    uint32_t serving; /* the pool whose queue it uses: itself, unless ranks are merged */
    uint32_t first_idle;
    bool keeps_all, keeps_pinned; /* on their workers */

    /* Only where tasks move. */
    sp_heap stealable; /* the tasks in other kinds' queues that it can run, the most suitable first */
    double queued;     /* the nanoseconds of the tasks in `ready` */
    double busy_until; /* the sum over the workers that are `busy` */
    uint32_t busy;
    bool will_steal;
};

struct sp_replay {
    const struct sp_plan *plan;
    struct sp_scenario scenario;
    const struct sp_plan_node *nodes;
    struct sp_node_state *states;
    sp_heap events;
    int64_t now, makespan;
    double work;
    bool failed;

    SP_ARRAY(struct sp_replay_worker) workers;
    SP_ARRAY(struct sp_replay_pool) pools;
    SP_ARRAY(int64_t) paths; /* by node, for `critical_first`: the longest that starts with it */
    uint64_t teams_begun;
    uint32_t offered;         /* tasks, so far */
    SP_ARRAY(uint8_t) queues; /* by task, where tasks move: the kind that it waits for plus one, or 0 */

    SP_ARRAY(struct sp_replay_thread) threads;
    SP_ARRAY(struct sp_replay_rank) ranks;
    SP_ARRAY(struct sp_replay_group) groups;
};

struct sp_replay_thread {
    uint32_t at; /* the node of its next call */
    uint32_t next_blocked;
};

struct sp_replay_rank {
    uint32_t submitted, ended;
    uint32_t first_blocked; /* thread, by the limit on submission */
    const struct sp_plan_quota *quota, *quotas_end;
};

struct sp_replay_group {
    bool taken;             /* its handle, by a task that commutes */
    uint32_t first, last;   /* of the tasks that wait for it; `first` counts from 1 */
    uint32_t copies, round; /* of a reduction: those left after this round, and its tasks under way */
};

static inline void sp_replay_schedule(struct sp_replay *replay, int64_t time, enum sp_replay_event event,
                                      uint32_t subject)
{
    sp_entry entry = sp_entry_of((uint64_t)sp_later(time, replay->now), sp_map_pair(event, subject));
    replay->failed |= sp_heap_push(&replay->events, entry) != 0;
}

static inline struct sp_replay_pool *sp_replay_pool_of(const struct sp_replay *replay, uint32_t task)
{
    return &replay->pools.items[replay->nodes[task].pool];
}

/* Makes the scenario's workers, all idle. Gives 0 or -ENOMEM. */
int sp_replay_add_workers(struct sp_replay *replay);

/* A task is ready, or a worker is free. */
void sp_replay_offer(struct sp_replay *replay, uint32_t task);
void sp_replay_find_task(struct sp_replay *replay, uint32_t index);

/* A pool's idle workers take tasks from other kinds. */
void sp_replay_steal_for_idle(struct sp_replay *replay, uint32_t index);

static inline bool sp_replay_may_move(const struct sp_replay *replay, uint32_t task)
{
    return replay->queues.count && sp_class_of(&replay->plan->schedule->kinds, task) != SP_NONE;
}

/* The node whose costs the task has in that pool, and the time of its kernel there. */
const struct sp_plan_node *sp_replay_node_on(const struct sp_replay *replay, uint32_t task, uint32_t pool);

static inline int64_t sp_replay_kernel_time(const struct sp_replay *replay, const struct sp_plan_node *node,
                                            uint32_t task)
{
    return sp_cost_of_kernel(&replay->scenario, node, node == &replay->nodes[task] ? task : SP_NONE);
}

/* The pool that a task which may move is offered to. */
struct sp_replay_pool *sp_replay_home_of(const struct sp_replay *replay, uint32_t task);

/* Whether the scenario's prices find another kind as good for the task as that pool's. */
bool sp_replay_suits_others(const struct sp_replay *replay, uint32_t task, const struct sp_replay_pool *home);

/* Where tasks move: one has entered the pool's `ready`, or leaves it. A stolen task's entry stays behind. */
void sp_replay_enqueued(struct sp_replay *replay, struct sp_replay_pool *pool, uint32_t task);
void sp_replay_dequeued(struct sp_replay *replay, struct sp_replay_pool *pool, uint32_t task);

/* The task that an idle worker of this pool takes from another kind, or SP_NONE. */
uint32_t sp_replay_steal(struct sp_replay *replay, struct sp_replay_pool *thief);

/* What follows from a kernel that will run from `start` to `end`. */
void sp_replay_run(struct sp_replay *replay, uint32_t task, int64_t start, int64_t end);

#endif
