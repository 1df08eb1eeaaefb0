/*
 * What an account is made from: plain sums over a slice of a run's time. A profile gives those of the whole
 * run, and the command takes those of each stage from a trace. Times are seconds.
 */
#ifndef SP_CORE_ACCOUNT_SUMS_H
#define SP_CORE_ACCOUNT_SUMS_H

#include "core/model/profile.h"

/* What a worker's time goes to, from the first kernel to the last. Each instant has one use. */
enum sp_use {
    SP_USE_EXECUTING,
    SP_USE_RUNTIME,
    SP_USE_TRANSFERS,
    SP_USE_SCHEDULING, /* from here on the worker is idle, as SP_WORKER_IDLE_FIGURES tell */
    SP_USE_COMMUNICATION,
    SP_USE_DEPENDENCIES,
    SP_USE_TAIL,
    SP_USE_THROTTLE,
    SP_USE_WAITS,
    SP_USE_SUBMISSION,
    SP_USE_UNEXPLAINED,
    SP_USES
};

/* Sets of uses, as bits. */
#define SP_USE_BIT(name) (1U << SP_USE_##name)
#define SP_USES_IDLE ((1U << SP_USES) - (1U << SP_USE_SCHEDULING))
#define SP_USES_OUTSIDE_KERNELS ((1U << SP_USES) - (1U << SP_USE_RUNTIME))

/* Seconds that StarPU needs at most to submit a task. A program that takes longer runs code of its own. */
#define SP_TASK_HANDLING 25e-6

/* Seconds. A longer time around a kernel is not StarPU's own, and fewer tasks would not shorten it. */
#define SP_SLOW_CALLBACK 100e-6

/* The order of tiles on which a BLAS is near its best. */
#define SP_GOOD_TILE 256

/* Seconds that any process may take to load, to register its data, to touch its memory and to end. */
#define SP_USUAL_START_UP 0.1

/* Of a node's limit. StarPU evicts once the next buffer does not fit, or sooner if told to keep some free. */
#define SP_FULL_NODE 0.85

/* The streams of a GPU are one worker. */
struct sp_worker_sums {
    double workers;
    double time[SP_USES];
    double off_core;         /* of the time executing */
    double off_core_between; /* of the runtime's and the scheduler's time */
    double launch;           /* of a device's time executing, in which it ran nothing */
};

enum sp_hardware {
    SP_CORES,
    SP_DEVICES,
    SP_HARDWARE_KINDS
};

struct sp_rank_sums {
    struct sp_worker_sums of[SP_HARDWARE_KINDS];
};

struct sp_kernel_sums {
    double tasks, time;
    double core_time, flops, flops_time; /* of its tasks on cores */
    struct sp_kernel_figures whole; /* those of the whole run. The slice has its share of their insides. */

    /* Parts of `core_time`, which sp_sums_close finds. */
    double asleep;
    double system;     /* as far as page faults explain it. System calls are work that the kernel asks for. */
    double slow;       /* that a faster kernel would save, where something shows that there is one */
    double below_peak; /* all that its flops take beyond their time at the core's peak */
};

/* What shows that faster kernels are to be had. */
enum sp_slowness {
    SP_NOT_SLOW,
    SP_THREADED_BLAS,
    SP_REFERENCE_BLAS,
    SP_NARROW_BLAS,
    SP_SLOW_BLAS,
    SP_SMALL_TILES,
    SP_UNOPTIMISED
};

struct sp_sums {
    const struct sp_profile *profile;
    struct sp_rank_sums *ranks;     /* as the profile's */
    struct sp_kernel_sums *kernels; /* the same */
    double span;                    /* the slice's length */
    bool is_partial;                /* some tasks are missing, so no verdict rests on idle time */
    bool was_stopped;               /* they are those of a job that was stopped at work, until then */
    unsigned unknown;               /* uses that the run does not tell apart, or that cannot be trusted */
    double submitting; /* StarPU's part of the time in which the program submitted, summed over the ranks */

    double paused; /* workers' time in which the program paused in its own code */

    /* Only a trace tells these. They are workers' time. */
    double warm_up, outliers, slow_worker; /* what tasks took beyond their like */
    double misplaced; /* what the busiest kind of worker could hand to another; else NAN */

    /* Of the whole run. */
    double usable_cores, spare_cores; /* NAN if not known. Nothing uses the second. */
    double peak;                      /* flops a second of one core, or NAN */
    double other_threads;             /* cores that threads other than StarPU's and the submitting ones use */
    double held_up; /* the share of a rank's time for which starprof stopped one of its threads */
    const struct sp_library *blas; /* or NULL */

    /* What sp_sums_close finds. */
    enum sp_hardware hardware; /* the busier one, whose workers the account is about */
    struct sp_worker_sums all[SP_HARDWARE_KINDS];
    double tasks;
    enum sp_slowness slowness;
    double level3_share, level3_size; /* of the peak; and the usual least dimension */
};

/* Those that give an int give 0 or -ENOMEM. Free the sums in either case. */

/* Makes room for a slice's sums, and fills in what holds for the whole run. */
int sp_sums_begin(struct sp_sums *sums, const struct sp_profile *profile);
void sp_sums_close(struct sp_sums *sums);
void sp_sums_free(struct sp_sums *sums);

/* The closed sums of a whole run. `serial` is its time outside them, or NAN. */
int sp_sums_of_profile(struct sp_sums *sums, double *serial, const struct sp_profile *profile);

/*
 * Given a worker's time executing, fills in its other uses from its rank's first task to its last. False if
 * the profile does not tell them. The caller knows whether an incomplete rank's figures can be trusted.
 */
bool sp_split_worker_time(double time[SP_USES], const struct sp_profile *profile, const struct sp_rank *rank,
                          const struct sp_worker *worker);

/* The time in which every rank ran its own code before StarPU started, and after it ended. */
double sp_outside_runtime(const struct sp_profile *profile);

/* The tasks that StarPU ran and starprof did not see, as far as the ranks can tell. */
int64_t sp_missed_tasks(const struct sp_profile *profile);

/* A figure of struct sp_threads, summed over those of one role. NAN if there is none. */
double sp_sum_threads(const struct sp_profile *profile, const char *role, size_t offset);
#define SP_SUM_THREADS(profile, role, member)                                                                \
    sp_sum_threads((profile), (role), offsetof(struct sp_threads, member))

/* The workers that each rank has cores for, if it has more than that; else 0. */
double sp_fitting_workers(const struct sp_sums *sums);

/* The kernel with the largest value of the double at this offset in its sums. */
size_t sp_main_kernel(const struct sp_sums *sums, size_t offset);
#define SP_MAIN_KERNEL(sums, member) sp_main_kernel((sums), offsetof(struct sp_kernel_sums, member))

static inline double sp_time_of(const struct sp_worker_sums *sums, unsigned uses)
{
    double time = 0;
    for (int use = 0; use < SP_USES; use++)
        time += uses >> use & 1 ? sums->time[use] : 0;
    return time;
}

/* The share of their time in which these workers ran kernels; NAN if there are none. */
static inline double sp_busy_share(const struct sp_worker_sums *sums)
{
    return sp_ratio(sums->time[SP_USE_EXECUTING], sp_time_of(sums, ~0U));
}

#endif
