/* What a recorded run would take if something were different. docs/predict.md gives the model. */
#ifndef SP_TOOL_ANALYSIS_REPLAY_PREDICTION_H
#define SP_TOOL_ANALYSIS_REPLAY_PREDICTION_H

#include "tool/analysis/replay/plan.h"
#include "tool/analysis/replay/slowdown.h"

#define SP_MAX_PREDICTED_WORKERS 1000000

/* An unchanged replay that is further than this from the run shows that the model misses something. */
#define SP_POOR_FIT 0.10

/* The nanoseconds around a task's kernel in which its worker was kept off its core. */
struct sp_lost_time {
    float before, after;
};

/* A zeroed one is the run as it was. The changes combine freely. */
struct sp_scenario {
    size_t workers;          /* of the plan's `worker_kind`, on each rank */
    size_t devices;          /* of its `device_kind`, if `sets_devices` */
    const double *prices;    /* as in struct sp_area: tasks go where they are cheapest, and move */
    const double *speedups;  /* by kernel: a divisor of its times */
    const int64_t *times;    /* by task: the nanoseconds of its kernel */
    const double *overheads; /* by kernel: a divisor of what submitting and running its tasks costs besides */
    const struct sp_slowdown *slowdown;  /* only sp_predict and sp_predict_scaling heed it */
    const struct sp_lost_time *regained; /* by task */
    const bool *separate;                /* by datum: each task that overwrites it has a buffer of its own */
    const bool *spared;                  /* by task: a send or a receive that takes no time */
    int64_t least_pause; /* nanoseconds: the program's shorter pauses vanish, except after a wait */
    bool sets_devices;   /* with none, every task must have another kind: see sp_stranded_task */
    bool moves;          /* an idle worker takes another kind's task, if that ends it sooner */
    bool no_fetch;       /* no worker waits for data */
    bool no_after;       /* nor for a callback, before its kernel or after */
    bool unpinned;       /* any worker of a task's kind and rank takes it, and promptly */
    bool by_readiness;   /* a worker takes the task that was ready first, whatever the order of the run */
    bool by_priority;    /* with `by_readiness`: among those of the highest priority */
    bool critical_first; /* a worker takes the task with the longest path ahead of it */
    bool no_waits;       /* the program's blocking calls return at once, but for a limit on submission */
    bool no_throttle;    /* there is no such limit */
    bool no_pauses;      /* the program spends no time of its own between its calls */
    uint32_t only_rank;  /* to which `no_pauses` applies: its place in the profile plus one, or 0 for all */
    bool free_messages;  /* they take no time */
    bool one_pool;       /* a task may run on any rank */
};

static inline size_t sp_scenario_workers(const struct sp_plan *plan, const struct sp_scenario *scenario,
                                         const struct sp_plan_pool *pool)
{
    if (scenario->sets_devices && pool->kind == plan->device_kind)
        return scenario->devices;
    return scenario->workers && pool->kind == plan->worker_kind ? scenario->workers : pool->workers;
}

/* A task that no worker could run without the plan's devices, or SP_NONE. */
uint32_t sp_stranded_task(const struct sp_plan *plan);

/* Finds the makespan in nanoseconds. A plan serves one replay at a time. Gives 0 or -ENOMEM. */
int sp_replay(const struct sp_plan *plan, const struct sp_scenario *scenario, int64_t *makespan);

/* The same, and sums the time for which kernels held workers. */
int sp_replay_work(const struct sp_plan *plan, const struct sp_scenario *scenario, int64_t *makespan,
                   double *work);

struct sp_prediction {
    size_t workers, devices, all_workers; /* the scenario's, and those of every kind and rank */
    double makespan, critical_path, area_bound;
    double work; /* for which kernels held workers */
};

/* A replay with its bounds, in seconds. Gives 0 or -ENOMEM. */
int sp_predict(struct sp_prediction *prediction, const struct sp_plan *plan,
               const struct sp_scenario *scenario);

/* A slice of a run, which stands for `weight` times as much of it. */
struct sp_planned_slice {
    struct sp_plan plan;
    double weight;
    int64_t
        submitting; /* the least nanoseconds that the program needs for its tasks, wherever it spent them */
    /* These replace the scenario's. */
    const int64_t *times;
    const struct sp_lost_time *regained;
    int64_t least_pause;
};

/* A run as its slices, one after the other. A small run is its only slice. */
struct sp_planned_run {
    SP_ARRAY(struct sp_planned_slice) slices; /* one at least; the first stands for the most time */
    double makespan;                          /* as recorded, in seconds */
    double rest;                              /* of that, what no slice stands for: no task ran in it */
    size_t most_workers;                      /* a rank, that the slices can keep busy; 0 for a whole run */
};

/* The weighted sum of its slices' predictions. Gives 0 or -ENOMEM. */
int sp_predict_run(struct sp_prediction *prediction, const struct sp_planned_run *run,
                   const struct sp_scenario *scenario);

/* What keeps more workers from helping, besides the critical path. */
enum sp_scaling_limit {
    SP_LIMIT_UNKNOWN,
    SP_LIMIT_THROTTLE,
    SP_LIMIT_PROGRAM,
    SP_LIMIT_WAITS,
    SP_LIMIT_PINNING,
    SP_LIMIT_MESSAGES,
    SP_LIMITS
};

/* Enough for the powers of two up to SP_MAX_PREDICTED_WORKERS, and the run's own number. */
struct sp_scaling {
    struct sp_prediction rows[24];
    size_t count;
    enum sp_scaling_limit limit; /* of the last row */
};

/* More workers that speed a run up by less than this have stopped helping. */
#define SP_LEAST_GAIN 1.05

/* A critical path of this share of the makespan is its limit, and so is what shortens it to this share. */
#define SP_MOST_OF_IT 0.75

/* Doubles the scenario's workers from one until more stop helping. Gives 0 or -ENOMEM. */
int sp_predict_scaling(struct sp_scaling *scaling, const struct sp_planned_run *run,
                       struct sp_scenario scenario);

#endif
