/* The steps of an analysis, in their order. Each needs those before it, and gives 0 or -ENOMEM. */
#ifndef SP_ANALYSIS_STEPS_H
#define SP_ANALYSIS_STEPS_H

#include "analysis/analysis.h"

int sp_find_critical_path(struct sp_analysis *analysis, const struct sp_trace *trace);
int sp_find_outliers(struct sp_analysis *analysis, const struct sp_profile *profile,
                     const struct sp_trace *trace);
int sp_split_time(struct sp_analysis *analysis, const struct sp_profile *profile,
                  const struct sp_trace *trace);
int sp_draw_findings(struct sp_analysis *analysis, const struct sp_profile *profile);

/*
 * Gives each task the heaviest path that ends with it, in nanoseconds, with each kernel's times divided by
 * its entry in `speedups`, which may be NULL. Returns the task that ends the heaviest of all.
 */
uint32_t sp_weigh_paths(const struct sp_trace *trace, const double *speedups, int64_t *weights);

/* The nanoseconds of a task's kernel; 0 for a task that runs none. */
static inline int64_t sp_kernel_ns(const struct sp_task *task, const double *speedups)
{
    if (task->kind != SP_TASK_EXECUTED)
        return 0;
    int64_t time = task->end - task->start;
    return speedups ? (int64_t)((double)time / speedups[task->kernel]) : time;
}

/* The place of a rank in the profile, or SP_NONE. */
static inline uint32_t sp_rank_place(const struct sp_profile *profile, int rank)
{
    const struct sp_rank *row = sp_profile_find_rank(profile, rank);
    return row ? (uint32_t)(row - profile->ranks.items) : SP_NONE;
}

static inline const char *sp_worker_kind(const struct sp_worker *worker)
{
    return worker->kind ? worker->kind : "CPU";
}

/* Tasks are read in the order of their workers, which a processor cannot foresee. */
static inline void sp_prefetch_task(const struct sp_analysis *analysis, const struct sp_trace *trace,
                                    size_t place)
{
    const size_t ahead = 12;
    if (place + ahead >= analysis->order.count)
        return;
    const struct sp_task *task = &trace->tasks.items[analysis->order.items[place + ahead]];
    __builtin_prefetch(&task->start);
    __builtin_prefetch(&task->iteration);
}

#endif
