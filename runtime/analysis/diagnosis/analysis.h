/*
 * Why a traced run took its time. docs/diagnosis.md defines each figure.
 *
 * Times are seconds; what is not known is NAN. Tasks are indexes into the trace. Kernels, workers, ranks,
 * iterations and regions are indexes into the profile, and so are the places in the lists named after them.
 */
#ifndef SP_ANALYSIS_DIAGNOSIS_ANALYSIS_H
#define SP_ANALYSIS_DIAGNOSIS_ANALYSIS_H

#include "analysis/schedule.h"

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

struct sp_worker_analysis {
    struct sp_split split;
    double slowness; /* its median times over its peers'; NAN with too few tasks to tell */
    double excess;   /* what that costs; 0 unless the worker is slow */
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
    /* The parts of SP_DEPENDENCIES, `blocked` and `draining` during which an outlier ran over its time. */
    double stalled_dependencies, stalled_blocked, stalled_draining;
    double queued; /* how long its tasks were ready before a worker took them, summed */
    double pace;   /* the time that its program took, outside waits, to submit its last task */
};

struct sp_kernel_analysis {
    size_t tasks, outliers, warm_ups;
    double time, median, p99, longest;
    size_t critical_tasks;
    double critical_time;
};

/* The tasks that should take the same time: of one kernel, data size and kind of worker. */
struct sp_task_class {
    uint32_t kernel;
    const char *kind;
    uint64_t bytes; /* the largest of the class */
    struct sp_moments time;
    double median;
    double limit; /* a longer task is an outlier; infinite if the class has too few tasks to tell */
};

struct sp_outlier {
    uint32_t task, kernel, worker;
    bool warm_up; /* the first call of its kernel on its worker */
    double start; /* from the start of the first window */
    double time, usual;
};

enum sp_finding_kind {
    SP_FINDING_CHAIN, /* from here to SP_FINDING_TAIL, there is too little work to take */
    SP_FINDING_SUBMITTER,
    SP_FINDING_WAITS,
    SP_FINDING_TAIL,
    SP_FINDING_SCHEDULING,
    SP_FINDING_GRANULARITY,
    SP_FINDING_TRANSFERS,
    SP_FINDING_RANKS,
    SP_FINDING_OUTLIERS,
    SP_FINDING_WARM_UP,
    SP_FINDING_SLOW_WORKER,
    SP_FINDING_HEALTHY,
    SP_FINDING_KINDS
};

const char *sp_finding_name(enum sp_finding_kind kind);

#define SP_MAX_FINDINGS 3

struct sp_finding {
    enum sp_finding_kind kind;
    double cost;    /* of the makespan: the worker time lost, over the workers */
    char *sentence; /* holds users' names, unescaped */
};

struct sp_analysis {
    struct sp_schedule schedule;
    size_t task_count; /* executed ones; with none, there is only a caveat */
    size_t worker_count;
    double makespan, critical_path, area_bound, parallelism;
    size_t longest_chain;
    SP_ARRAY(uint32_t) critical_tasks; /* the executed ones, first to last */

    struct sp_split split;
    SP_ARRAY(struct sp_worker_analysis) workers;
    SP_ARRAY(struct sp_rank_analysis) ranks;
    SP_ARRAY(struct sp_split) iterations; /* of that very path */
    SP_ARRAY(struct sp_split) regions;    /* with their sub-regions */
    uint32_t starving_region;             /* where the program was for most of `starved`, or SP_NONE */

    SP_ARRAY(struct sp_kernel_analysis) kernels;
    SP_ARRAY(struct sp_task_class) classes;
    SP_ARRAY(struct sp_outlier) outliers; /* and warm-ups; the largest excess first */

    SP_ARRAY(struct sp_finding) findings; /* the largest loss first */
    SP_ARRAY(const char *) caveats;       /* sentences on the figures that rest on missing data */
    bool details_known;                   /* the trace's: without it, runtime and transfers count as idle */
    bool path_partial;                    /* the true critical path may be longer */
};

/* Gives 0 or -ENOMEM; free it in either case. It points into the profile, and outlives the trace. */
int sp_analyse(struct sp_analysis *analysis, const struct sp_profile *profile, const struct sp_trace *trace);
void sp_analysis_free(struct sp_analysis *analysis);

/* How far the makespan is above the larger of its two bounds, as a share of that bound. */
double sp_analysis_above_bound(const struct sp_analysis *analysis);

/* Equal for the data sizes that count as one: those within about 3%. */
uint32_t sp_size_class(uint64_t bytes);

/* "CPU 1", or "CPU 1 of rank 2" in a run of several. Use as `.text`. */
struct sp_worker_label {
    char text[160];
};
struct sp_worker_label sp_worker_label(const struct sp_profile *profile, uint32_t worker);

#endif
