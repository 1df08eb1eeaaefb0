/* The sums that a profile keeps about tasks and timers. Each is empty when zeroed. Times are seconds. */
#ifndef SP_CORE_MODEL_FIGURES_H
#define SP_CORE_MODEL_FIGURES_H

#include "core/model/declared.h"
#include "core/model/moments.h"

/* What was measured of one finished task. */
struct sp_task_sample {
    double start; /* from the start of the run */
    double time;
    SP_KERNEL_FIGURES(SP_FIGURE_MEMBER)
};

/* The tasks of one kernel. */
struct sp_kernel_figures {
    struct sp_moments time;
    struct sp_moments gflops; /* over the tasks that have flops and a duration */
    SP_KERNEL_FIGURES(SP_FIGURE_MEMBER)
};

/* The tasks charged to an iteration or a region. Instants count from the start of the run. */
struct sp_task_figures {
    uint64_t count;
    double time;
    double flops;
    double flops_time; /* the time of the tasks that have flops */
    double first_start, last_end;
};

/* A region, a phase or a group, over the threads that ran it. */
struct sp_timer_figures {
    uint64_t calls;
    struct sp_moments threads; /* one sample a thread: its time */
    double self;               /* the threads' time outside their own sub-regions, summed */
    double shortest, longest;  /* one call; both 0 while no call has ended */
    double work;
};

static inline __attribute__((always_inline)) void
sp_kernel_figures_add_task(struct sp_kernel_figures *figures, const struct sp_task_sample *given)
{
    struct sp_task_sample task = *given;
    task.flops_time = task.flops > 0 && task.untimed == 0 ? task.time : 0;
    if (task.untimed == 0)
        sp_moments_add(&figures->time, task.time);
    if (task.flops_time > 0)
        sp_moments_add(&figures->gflops, task.flops / (task.time * 1e9));
        /* A figure that the caller never measures costs it nothing. */
#define SP_ADD(member, key, unit, merge, ...)                                                                \
    if (!__builtin_constant_p(task.member) || task.member != 0)                                              \
        figures->member = sp_merged(SP_MERGE_##merge, figures->member, task.member);
    SP_KERNEL_FIGURES(SP_ADD)
#undef SP_ADD
}

/* How many tasks these are, timed or not. */
static inline uint64_t sp_kernel_count(const struct sp_kernel_figures *figures)
{
    return figures->time.count + (figures->untimed > 0 ? (uint64_t)figures->untimed : 0);
}

static inline void sp_task_figures_merge(struct sp_task_figures *into, const struct sp_task_figures *from)
{
    if (!from->count)
        return;
    if (!into->count || from->first_start < into->first_start)
        into->first_start = from->first_start;
    if (!into->count || from->last_end > into->last_end)
        into->last_end = from->last_end;
    into->count += from->count;
    into->time += from->time;
    into->flops += from->flops;
    into->flops_time += from->flops_time;
}

/* The figures of one task. */
static inline struct sp_task_figures sp_task_figures_of(double start, double time, double flops)
{
    return (struct sp_task_figures){.count = 1,
                                    .time = time,
                                    .flops = flops,
                                    .flops_time = flops > 0 ? time : 0,
                                    .first_start = start,
                                    .last_end = start + time};
}

/* The figures that one task adds to. Each may be NULL. */
struct sp_task_accounts {
    struct sp_kernel_figures *kernel; /* of its kernel on its worker */
    struct sp_kernel_figures *named;  /* of its kernel's tasks that have its name */
    struct sp_task_figures *region, *iteration;
};

/* The one way from a task to figures, whether it has just run, is imported or is read from a trace. */
static inline __attribute__((always_inline)) void sp_figures_add_task(struct sp_task_accounts accounts,
                                                                      const struct sp_task_sample *task)
{
    if (accounts.kernel)
        sp_kernel_figures_add_task(accounts.kernel, task);
    if (accounts.named)
        sp_kernel_figures_add_task(accounts.named, task);
    struct sp_task_figures figures =
        sp_task_figures_of(task->start, task->untimed > 0 ? 0 : task->time, task->flops);
    if (accounts.region)
        sp_task_figures_merge(accounts.region, &figures);
    if (accounts.iteration)
        sp_task_figures_merge(accounts.iteration, &figures);
}

/* The flops over the time of the tasks that have any, in GFlop/s, or NAN. */
double sp_kernel_gflops(const struct sp_kernel_figures *figures);

/* One of these figures' SP_KERNEL_INSIDE_FIGURES, or NAN if none of their tasks was watched. */
static inline double sp_kernel_inside(const struct sp_kernel_figures *figures, double figure)
{
    return figures->watched > 0 ? figure : NAN;
}

void sp_kernel_figures_merge(struct sp_kernel_figures *into, const struct sp_kernel_figures *from);
void sp_timer_figures_merge(struct sp_timer_figures *into, const struct sp_timer_figures *from);

#endif
