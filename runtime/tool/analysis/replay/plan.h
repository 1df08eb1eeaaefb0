/*
 * A trace as a graph that can be replayed: each recorded instant has become a delay after its cause. Times
 * are nanoseconds on the schedule's axis.
 */
#ifndef SP_TOOL_ANALYSIS_REPLAY_PLAN_H
#define SP_TOOL_ANALYSIS_REPLAY_PLAN_H

#include "tool/analysis/schedule.h"
#include "tool/model/submission_limit.h"

/* A longer delay around a task is no cost of the runtime, but a pause or a dependency that is not known. */
#define SP_LONGEST_DELAY_NS 1000000

enum sp_node_kind {
    SP_NODE_KERNEL,
    SP_NODE_REDUCTION, /* stands for all the tasks that finish one reduction, and has their mean times */
    SP_NODE_LINK,      /* only carries dependencies */
    SP_NODE_HOLD,      /* the program holds data */
    SP_NODE_MESSAGE,
    SP_NODE_WAIT,
    SP_NODE_THROTTLE,
    SP_NODE_MERGED, /* into a reduction's node: it takes no part */
};

/* A task of the trace, or after those, one of its waits. It fills one line of a cache. */
struct sp_plan_node {
    int64_t gap;  /* since its thread's last call; for a task that a task submitted, since that one's start */
    int64_t time; /* of its kernel. A node with no kernel ends this long after it lacks nothing. */
    float lag;    /* from when it lacks nothing until it is ready */
    float neglect;            /* it was ready and its worker was free, and yet it was not taken */
    float hold, fetch, after; /* the worker's time around the kernel */
    uint32_t order;           /* in which the kernels started */
    uint32_t kernel, worker, pool;
    uint32_t next;        /* the node that its thread or submitter comes to next, or SP_NONE */
    uint32_t first_child; /* that it submits, or SP_NONE */
    uint8_t kind;         /* an enum sp_node_kind */
    bool pinned, has_team;
    bool commutes : 1, follows_wait : 1;
};

/* The workers of one kind on one rank. */
struct sp_plan_pool {
    uint32_t rank, kind;
    uint32_t first_alike; /* the first pool of that kind */
    size_t workers, tasks;
    bool placed; /* tasks waited beside idle workers, so each stays on its worker while their number does */
    bool pinned; /* so many did, in a trace that marks no pinned tasks, that they stay at any number */
};

struct sp_plan_worker {
    uint32_t pool; /* or SP_NONE */
    uint32_t place;
};

/* A wait that ends once so many of its rank's tasks have. Those that StarPU adds do not count. */
struct sp_plan_quota {
    uint32_t rank, tasks, node;
};

struct sp_plan_thread {
    uint32_t rank; /* or SP_NONE */
    uint32_t first;
};

struct sp_plan_reduction {
    uint32_t node;
    uint32_t contributors, combiners;
    int64_t lag; /* between two rounds of combining; its node has that before the first */
    int64_t contributed,
        begun; /* in the run: its last contributor's end, and when a combiner was first ready */
};

/* What does not depend on the scenario. It points into the schedule, the trace and the profile. */
struct sp_plan {
    const struct sp_trace *trace;
    const struct sp_schedule *schedule;
    /* The kinds whose numbers a scenario sets: the cores if there are any, and the busiest device or SP_NONE.
     */
    uint32_t worker_kind, device_kind;
    size_t workers, devices; /* of those kinds in the run, on the rank that has the most */
    size_t rank_count;
    size_t node_count;
    struct sp_plan_node *nodes;
    SP_ARRAY(uint32_t) needs; /* by node: its submission, its predecessors, and for a wait its quota */
    SP_ARRAY(uint32_t) first_successor; /* by node, and one more */
    SP_ARRAY(uint32_t) successors;      /* a reduction may be among its own, to no effect */
    SP_ARRAY(uint32_t) first_role;      /* by task that commutes; for the node of a reduction, its group */
    SP_ARRAY(struct sp_plan_thread) threads;
    SP_ARRAY(struct sp_plan_quota) quotas;         /* by rank, then tasks */
    SP_ARRAY(struct sp_submission_limit) limits;   /* by rank: one that the run never reached, if any */
    SP_ARRAY(struct sp_plan_reduction) reductions; /* by group */
    SP_ARRAY(struct sp_plan_pool) pools;
    SP_ARRAY(uint32_t) pool_index;         /* by rank, then kind: the pool plus one, or 0 */
    SP_ARRAY(struct sp_plan_node) typical; /* by class, then kind: what a task costs that moves there */
    SP_ARRAY(struct sp_plan_worker) pool_members; /* for each of the profile's workers */
    struct sp_node_state *states;                 /* used by each replay in turn */
};

struct sp_node_state {
    int64_t unblocked;
    uint32_t needs;
    uint32_t link; /* to the next task that waits for the same handle, or the first worker of its team */
};

/* The pool of that kind on the task's rank, or SP_NONE if there is none or the task cannot move there. */
static inline uint32_t sp_plan_able_pool(const struct sp_plan *plan, uint32_t task, size_t kind)
{
    const struct sp_kinds *kinds = &plan->schedule->kinds;
    if (sp_class_time(kinds, sp_class_of(kinds, task), kind) < 0)
        return SP_NONE;
    return plan->pool_index.items[plan->pools.items[plan->nodes[task].pool].rank * kinds->count + kind] - 1;
}

/* The schedule has at least one task. Gives 0 or -ENOMEM. Free the plan in either case. */
int sp_plan_build(struct sp_plan *plan, const struct sp_schedule *schedule, const struct sp_profile *profile,
                  const struct sp_trace *trace);
void sp_plan_free(struct sp_plan *plan);

#endif
