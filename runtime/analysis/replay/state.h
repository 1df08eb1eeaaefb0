/* A replay under way. replay.c follows the program and its graph, and dispatch.c gives tasks to workers. */
#ifndef SP_ANALYSIS_REPLAY_STATE_H
#define SP_ANALYSIS_REPLAY_STATE_H

#include "analysis/replay/costs.h"
#include "analysis/replay/queue.h"

/* Events of one instant happen in this order, so tasks become ready before a worker chooses. */
enum sp_replay_event {
    SP_THREAD_GOES_ON,
    SP_HANDLES_FREE, /* of a task that commutes */
    SP_COMBINER_ENDS,
    SP_NODE_DUE,
    SP_TASK_READY,
    SP_WORKER_FREE,
};

struct sp_replay_worker {
    struct sp_queue own; /* the tasks that no other may take */
    uint32_t pool;
    uint32_t task;      /* that ends when it is free again, or SP_NONE */
    uint32_t next_idle; /* a worker that got one of its own tasks stays in that list, and is passed over */
    uint32_t teammate;
    bool idle, listed;
};

struct sp_replay_pool {
    struct sp_queue ready;
    uint32_t first_worker, workers;
    uint32_t serving; /* the pool whose queue it uses: itself, unless ranks are merged */
    uint32_t first_idle;
    bool keeps_all, keeps_pinned; /* on their workers */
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
int sp_replay_hire(struct sp_replay *replay);

/* A task is ready, or a worker is free. */
void sp_replay_offer(struct sp_replay *replay, uint32_t task);
void sp_replay_employ(struct sp_replay *replay, uint32_t index);

/* What follows from a kernel that will run from `start` to `end`. */
void sp_replay_run(struct sp_replay *replay, uint32_t task, int64_t start, int64_t end);

#endif
