/*
 * Why a traced run took its time. docs/diagnosis.md defines each figure.
 *
 * Times are seconds; what is not known is NAN. Tasks are indexes into the trace. Kernels, workers, ranks,
 * iterations and regions are indexes into the profile, and so are the places in the lists named after them.
 */
#ifndef SP_TOOL_ANALYSIS_DIAGNOSIS_ANALYSIS_H
#define SP_TOOL_ANALYSIS_DIAGNOSIS_ANALYSIS_H

#include "core/account/verdict.h"
#include "tool/analysis/bounds.h"
#include "tool/analysis/movement.h"
#include "tool/analysis/stages.h"
#include "tool/model/accesses.h"

#include <stddef.h>

/* What a worker's time goes to. From SP_SCHEDULING on, the worker is idle. */
enum sp_cause {
    SP_EXECUTING,
    SP_RUNTIME,
    SP_TRANSFERS,
    SP_SCHEDULING,
    SP_DEPENDENCIES,
    SP_COMMUNICATION,
    SP_SUBMISSION,
    SP_CAUSES
};

/* "executing", and "running kernels". */
extern const char *const sp_cause_names[SP_CAUSES];
extern const char *const sp_cause_meanings[SP_CAUSES];

struct sp_split {
    double time[SP_CAUSES];
};

double sp_split_total(const struct sp_split *split);
void sp_split_add(struct sp_split *into, const struct sp_split *from);

/* A worker with this `slowness` is slow. */
#define SP_SLOW_WORKER 1.25

struct sp_worker_analysis {
    struct sp_split split;
    double slowness; /* its median times over its peers'; NAN with too few tasks to tell */
    double excess;   /* what that costs; 0 unless the worker is slow */
    /* Of its own tasks' time: off its core; with its device running nothing; beyond their like. */
    double off_core, launch, warm_up, outliers;
    bool by_flops; /* equal flops show that it did not just get the larger tasks */
};

struct sp_rank_analysis {
    size_t workers;
    struct sp_split split;
    /* The split's SP_SUBMISSION, by what the program was doing. */
    double starved;  /* running code of its own */
    double blocked;  /* inside one of StarPU's waits */
    double spawning; /* either, while a running task or its callback had yet to submit one */
    double draining; /* it had submitted the last task of the window */
    double finished; /* the rank's last task of the window had ended */
    /* Idle time of any cause, while the program had tasks left to submit. */
    double idle_in_waits, idle_outside_waits;
    double queued; /* how long its tasks were ready before a worker took them, summed */
};

struct sp_kernel_analysis {
    size_t tasks, outliers, warm_ups;
    double time, median, p99, longest;
    double overhead;             /* the workers' time around its tasks, less their waits for data */
    double fetch;                /* those waits */
    double off_core;             /* of `time` */
    double flops, flops_time;    /* of its tasks on cores that have flops */
    struct sp_moments offloaded; /* the times of its tasks on devices */
    uint32_t kinds;              /* of worker that ran it: bits by their places in the schedule */
    bool has_flops;
    bool small;  /* handling its tasks costs much beside running them, and larger ones would shrink that */
    bool varies; /* its tasks of one size differ, and nothing tells which are larger: none is an outlier */
    size_t critical_tasks;
    double critical_time;
    size_t steps; /* its tasks on the critical path, of which a plain chain counts as one */
};

static inline bool sp_is_mostly_offloaded(const struct sp_kernel_analysis *kernel)
{
    return kernel->offloaded.count > kernel->tasks / 2;
}

/* The mean time where most of its tasks ran: a few on the cores would hide how short they are on a device. */
static inline double sp_usual_mean(const struct sp_kernel_analysis *kernel)
{
    return sp_is_mostly_offloaded(kernel) ? kernel->offloaded.mean
                                          : sp_ratio(kernel->time, (double)kernel->tasks);
}

/* The tasks that should take the same time: of one stage, kernel, name, size and kind of worker. */
struct sp_task_class {
    uint32_t kernel;
    const char *kind;
    uint64_t bytes; /* these two are the largest of the class */
    double flops;
    struct sp_moments time;
    double median;
    double limit; /* a longer task is an outlier; infinite if the class has too few tasks to tell */
};

struct sp_outlier {
    uint32_t task, kernel, worker;
    uint32_t number; /* the task's, for users */
    bool warm_up;    /* the first call of its kernel on its worker */
    bool disturbed;  /* its worker was kept off its core for most of the excess */
    double start;    /* from the start of the run, as in every export */
    double time, usual, off_core;
    struct sp_task_data data;
};

/* How the program submitted its tasks, over all ranks. */
struct sp_submission {
    double cost;           /* the program's time outside waits, from one submission to the next, on average */
    double in_flight;      /* the tasks that were submitted and had not ended, on average over the makespan */
    size_t most_in_flight; /* 0 if it is not known */
    double time, steps;    /* of which `cost` is the ratio */
    double least_task; /* with shorter tasks, that cost alone starves the workers; 0 if it is not StarPU's */
    double paused;     /* in the program's own code: pauses that StarPU and lost cores do not explain */
    int64_t least_pause; /* nanoseconds: a shorter pause counts in `paused` only if it follows a wait */
    size_t waits[SP_WAIT_KINDS]; /* of each kind, with a task submitted after them */
    double waited[SP_WAIT_KINDS];
    /* The innermost regions that hold most of the ranks' `starved` and `blocked`, or SP_NONE. */
    uint32_t starving_region, blocking_region;
};

struct sp_analysis {
    struct sp_schedule schedule;
    size_t task_count; /* executed ones; with none, there is only a caveat */
    size_t worker_count;
    double makespan, critical_path, area_bound, parallelism;
    double prices[SP_MOST_KINDS]; /* of the area bound */
    size_t longest_chain;
    SP_ARRAY(uint32_t) critical_tasks; /* the executed ones, first to last */

    struct sp_split split;
    struct sp_split kinds[SP_MOST_KINDS];        /* the schedule's */
    SP_ARRAY(struct sp_worker_analysis) workers; /* a GPU's first stream has the split of them all */
    SP_ARRAY(struct sp_rank_analysis) ranks;
    SP_ARRAY(struct sp_split) iterations; /* of that very path */
    SP_ARRAY(struct sp_split) regions;    /* with their sub-regions */
    struct sp_submission submission;
    struct sp_movement_analysis movement;

    SP_ARRAY(struct sp_kernel_analysis) kernels;
    SP_ARRAY(struct sp_task_class) classes;
    SP_ARRAY(struct sp_outlier) outliers; /* and warm-ups; the largest excess first */

    struct sp_stages stages;
    double before, after;       /* measured time before the makespan's start, and after its end */
    double gaps[SP_MAX_STAGES]; /* of the makespan, between each stage and the one before it */
    struct sp_analysis *parts;  /* see sp_stage_analysis */

    /* Added up from slices: no task is listed as critical, and there is no `movement`. */
    bool is_summed;
    double lost_before, lost_after; /* as in their evidence */

    struct sp_account account;
    enum sp_hardware hardware;   /* whose workers a stage's account is about */
    struct sp_findings findings; /* in the account's order */
    SP_ARRAY(char *) caveats;    /* sentences on what the figures leave out */
    bool lacks_messages; /* an import of several ranks has none: their waits count under other causes */
    bool details_known;  /* the trace's: without it, the runtime's time counts as idle */
    bool fetches_known;  /* the waits for data; without it, they count as idle too */
    bool path_partial;   /* the true critical path may be longer */
};

/*
 * These give 0 or -ENOMEM; free the analysis in either case. It points into the profile, and outlives the
 * trace. The first only measures. The second also analyses each stage, and replays it to draw findings. No
 * other thread may read the trace meanwhile.
 */
int sp_measure(struct sp_analysis *analysis, const struct sp_profile *profile, const struct sp_trace *trace);
int sp_analyse(struct sp_analysis *analysis, const struct sp_profile *profile, const struct sp_trace *trace);
void sp_analysis_free(struct sp_analysis *analysis);

/*
 * After sp_analyse: the bounds, the split, the account and the findings of the stage at this place in
 * `stages`. Its critical tasks and outliers are indexes into the whole trace.
 */
static inline const struct sp_analysis *sp_stage_analysis(const struct sp_analysis *analysis, size_t place)
{
    return analysis->parts ? &analysis->parts[place] : analysis;
}

/* Seconds that it takes to submit a task, without the program's pauses; or NAN. */
static inline double sp_usual_submission(const struct sp_analysis *analysis)
{
    return analysis->submission.cost - analysis->submission.paused / (double)analysis->task_count;
}

/* Whether the stage at this place is too short a part of all the stages to be worth a finding. */
bool sp_stage_is_brief(const struct sp_analysis *analysis, size_t place);

/* Whether stages that are not brief stand on both sides of the gap before this one. */
bool sp_is_inner_gap(const struct sp_analysis *analysis, size_t place);

/* The kernel with the largest value of the double at this offset in its row. */
size_t sp_heaviest_kernel(const struct sp_analysis *analysis, size_t offset);
#define SP_HEAVIEST_KERNEL(analysis, member)                                                                 \
    sp_heaviest_kernel((analysis), offsetof(struct sp_kernel_analysis, member))

/* The kernel that the finding about small tasks names. */
size_t sp_first_small_kernel(const struct sp_analysis *analysis);

/* How far the makespan is above the larger of its two bounds, as a share of that bound. */
double sp_analysis_above_bound(const struct sp_analysis *analysis);

/* "CPU 1", "CUDA 0", or "CPU 1 of rank 2" in a run of several. Use as `.text`. */
struct sp_worker_label {
    char text[160];
};
struct sp_worker_label sp_worker_label(const struct sp_profile *profile, uint32_t worker);

#endif
