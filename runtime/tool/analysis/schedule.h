/*
 * Which worker ran which task of a trace, in what order: what the replay and the diagnosis both start from.
 *
 * Tasks are indexes into the trace. Workers and ranks are indexes into the profile.
 */
#ifndef SP_TOOL_ANALYSIS_SCHEDULE_H
#define SP_TOOL_ANALYSIS_SCHEDULE_H

#include "tool/analysis/axis.h"
#include "tool/analysis/kinds.h"

struct sp_worker_schedule {
    uint32_t rank;       /* SP_NONE if its rank left no trace: the worker then counts nowhere */
    size_t first, tasks; /* its tasks in `order` */
    uint32_t kind;       /* its place among the schedule's */
    uint32_t device;     /* the worker that it counts as: itself, or the first stream of its GPU */
};

struct sp_schedule {
    struct sp_axis axis;                         /* the stretches of the run that make up the makespan */
    size_t task_count;                           /* executed ones */
    size_t worker_count, rank_count;             /* the workers that count, a GPU once; all of the ranks */
    SP_ARRAY(struct sp_worker_schedule) workers; /* one for each of the profile's */
    SP_ARRAY(uint32_t) order;                    /* the executed tasks by worker, then start */
    struct sp_kinds kinds;
};

/* Gives 0 or -ENOMEM; free it in either case. It outlives the trace. */
int sp_schedule_build(struct sp_schedule *schedule, const struct sp_profile *profile,
                      const struct sp_trace *trace);
void sp_schedule_free(struct sp_schedule *schedule);

/* For a task that can move: its place in a list by class, then kind. */
static inline size_t sp_class_cell(const struct sp_schedule *schedule, const struct sp_trace *trace,
                                   size_t task)
{
    return sp_class_of(&schedule->kinds, task) * schedule->kinds.count +
           schedule->workers.items[trace->tasks.items[task].worker].kind;
}

/* The nanoseconds that a worker spent around a kernel, less its wait for data: the cause `runtime`. */
static inline int64_t sp_task_overhead(const struct sp_task *task)
{
    return (int64_t)task->before - task->fetch + task->after;
}

/* The place of a rank in the profile, or SP_NONE. */
static inline uint32_t sp_rank_place(const struct sp_profile *profile, int rank)
{
    const struct sp_rank *row = sp_profile_find_rank(profile, rank);
    return row ? (uint32_t)(row - profile->ranks.items) : SP_NONE;
}

/* Tasks are read in the order of their workers, which a processor cannot foresee. */
static inline void sp_prefetch_task(const struct sp_schedule *schedule, const struct sp_trace *trace,
                                    size_t place)
{
    const size_t ahead = 12;
    if (place + ahead >= schedule->order.count)
        return;
    const struct sp_task *task = &trace->tasks.items[schedule->order.items[place + ahead]];
    __builtin_prefetch(&task->start);
    __builtin_prefetch(&task->iteration);
}

#endif
