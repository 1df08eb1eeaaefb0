/* What a recorded run would take with other workers or faster kernels. docs/predict.md gives the model. */
#ifndef SP_ANALYSIS_REPLAY_PREDICTION_H
#define SP_ANALYSIS_REPLAY_PREDICTION_H

#include "analysis/schedule.h"

#define SP_MAX_PREDICTED_WORKERS 1000000

struct sp_scenario {
    size_t workers;         /* of the plan's kind, on each rank; 0 for those of the run */
    const double *speedups; /* a divisor of time for each of the profile's kernels, or NULL */
};

struct sp_prediction {
    size_t workers, all_workers; /* the scenario's, and those of every kind and rank */
    double makespan, critical_path, area_bound;
};

/* A task of the trace, or after those, one of its waits. Times are nanoseconds on the analysis's axis. */
struct sp_plan_node {
    int64_t submit;       /* for a task that a task submitted, from the start of that one */
    int64_t lag;          /* from when it lacks nothing until a kernel is ready, or anything else ends */
    uint32_t hold;        /* the worker's time before the kernel */
    uint32_t needs;       /* its submission, its predecessors, and for a wait its quota */
    uint32_t next;        /* the node that its thread or submitter comes to next, or SP_NONE */
    uint32_t first_child; /* that it submits, or SP_NONE */
};

/* The workers of one kind on one rank. */
struct sp_plan_pool {
    uint32_t rank;
    size_t workers;
    bool resized;
};

/* A wait that ends once so many of its rank's kernels have. */
struct sp_plan_quota {
    uint32_t rank, tasks, node;
};

/* What does not depend on the scenario. It points into the trace and the profile. */
struct sp_plan {
    const struct sp_trace *trace;
    const char *kind; /* of the workers whose number a scenario sets */
    size_t workers;   /* of that kind in the run, on the rank that has the most */
    size_t rank_count;
    SP_ARRAY(struct sp_plan_node) nodes;
    SP_ARRAY(size_t) first_successor; /* for each node, and one more */
    SP_ARRAY(uint32_t) successors;
    SP_ARRAY(uint32_t) first_of_thread;
    SP_ARRAY(int64_t) wait_ends;
    SP_ARRAY(struct sp_plan_quota) quotas; /* by rank, then tasks */
    SP_ARRAY(struct sp_plan_pool) pools;
    SP_ARRAY(uint32_t) pool_of_worker;
};

/* The schedule has at least one task. Gives 0 or -ENOMEM. Free the plan in either case. */
int sp_plan_build(struct sp_plan *plan, const struct sp_schedule *schedule, const struct sp_profile *profile,
                  const struct sp_trace *trace);
void sp_plan_free(struct sp_plan *plan);

/* Gives 0 or -ENOMEM. */
int sp_predict(struct sp_prediction *prediction, const struct sp_plan *plan,
               const struct sp_scenario *scenario);

/* Enough for the powers of two up to SP_MAX_PREDICTED_WORKERS, and the run's own number. */
struct sp_scaling {
    struct sp_prediction rows[24];
    size_t count;
};

/* More workers that speed a run up by less than this have stopped helping. */
#define SP_LEAST_GAIN 1.05

/* Doubles the workers from one until more stop helping. Gives 0 or -ENOMEM. */
int sp_predict_scaling(struct sp_scaling *scaling, const struct sp_plan *plan, const double *speedups);

#endif
