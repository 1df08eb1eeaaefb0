/*
 * What changed between two runs or series of runs, and whether it is more than noise. docs/diff.md defines
 * each figure. Add the runs one at a time to a zeroed comparison, and then judge it.
 */
#ifndef SP_TOOL_ANALYSIS_COMPARE_COMPARISON_H
#define SP_TOOL_ANALYSIS_COMPARE_COMPARISON_H

#include "core/report/worker_time.h"
#include "tool/analysis/compare/scaling.h"
#include "tool/analysis/diagnosis/analysis.h"

enum sp_side {
    SP_BEFORE,
    SP_AFTER,
    SP_SIDES
};

/* What a function outside all kernels is within. */
#define SP_WITHIN_PROGRAM "(program)"
#define SP_WITHIN_RUNTIME "(runtime)"

/* A time on both sides. */
struct sp_change {
    const char *name;
    uint32_t region;           /* of a region: its index in the comparison's `names` */
    const char *within;        /* of a function: its kernel, or one of the two above */
    double variance[SP_SIDES]; /* of a function's time, that sampling alone causes: summed over the runs */
    uint64_t bytes;            /* of a data size */
    double time[SP_SIDES];     /* the mean over the side's runs, as are the next two */
    struct sp_moments tasks[SP_SIDES];                           /* of a kernel or a data size */
    double task_time[SP_SIDES];                                  /* of a region */
    struct sp_moments samples[SP_SIDES], task_samples[SP_SIDES]; /* `time` and `task_time`, run by run */
    double noise;                                                /* a smaller difference is no change */
    bool significant;
};

typedef SP_ARRAY(struct sp_change) sp_changes;

static inline double sp_change_delta(const struct sp_change *change)
{
    return change->time[SP_AFTER] - change->time[SP_BEFORE];
}

enum sp_change_kind {
    SP_BY_KERNEL,
    SP_BY_SIZE,
    SP_BY_FUNCTION,
    SP_BY_REGION,
    SP_BY_CAUSE,
    SP_CHANGE_KINDS
};

/* What a change of the run's time is due to. */
enum sp_change_source {
    SP_FROM_KERNELS,
    SP_FROM_SCHEDULE,
    SP_FROM_WORKERS,
    SP_CHANGE_SOURCES
};

extern const char *const sp_change_source_names[SP_CHANGE_SOURCES];

/* A figure of core/model/declared.h over all kernels or all workers: the mean of a side's runs, or NAN. */
struct sp_compared_figure {
    const struct sp_figure *figure;
    double value[SP_SIDES];
};

struct sp_differing_setting {
    const char *name, *value[SP_SIDES]; /* NULL where it is not set */
    bool is_of_environment;             /* which older runs did not store */
};

struct sp_compared_side {
    size_t runs, left_out; /* the caller counts the second: the runs of a series that failed */
    size_t incomplete, untraced, undetailed, taskless;               /* among `runs` */
    size_t missing_tasks, sharing_cores, unsampled, lacking_samples; /* among `runs` too */
    bool knows_settings, knows_environment;
    double workers;
    struct sp_moments taken; /* the time that other processes took from each run's kernels */
    struct sp_scaling_point point;
};

static inline bool sp_side_is_complete(const struct sp_compared_side *side)
{
    return !side->incomplete && !side->left_out;
}

struct sp_comparison {
    struct sp_compared_side sides[SP_SIDES];
    bool traced;     /* every run is: the run's time is the makespan, not the wall time */
    bool repeated;   /* a side has several runs, whose spread is measured */
    bool alternated; /* the caller says that the two sides' runs took turns, as in a sweep */
    bool narrowed;   /* to a stage or an interval */
    struct sp_change run;
    struct sp_change work;             /* all kernels together */
    double factors[SP_CHANGE_SOURCES]; /* add up to the run's delta */
    enum sp_change_source main_factor;
    sp_changes changes[SP_CHANGE_KINDS]; /* the largest loss first */
    SP_ARRAY(struct sp_compared_figure) figures;
    SP_ARRAY(struct sp_differing_setting) settings;
    struct sp_scaling_point *points[SP_SIDES];
    struct sp_scaling_line line; /* of those; empty unless the sides differ in their workers */
    struct sp_findings findings;
    struct sp_profile names; /* where the kernels and regions of all runs meet; it owns the texts */

    /* Until every run is there, it is open which of them are to be compared. */
    struct sp_change wall, uses[SP_WORKER_PARTS], causes[SP_CAUSES];
    struct sp_change undetailed_scheduling;
    struct sp_map size_index, function_index;
};

/* These give 0 or -ENOMEM. Each side needs a run. Nothing of a run is kept; its analysis may be NULL. */
int sp_comparison_add(struct sp_comparison *comparison, enum sp_side which, const struct sp_profile *profile,
                      const struct sp_analysis *analysis);
int sp_comparison_judge(struct sp_comparison *comparison);
void sp_comparison_free(struct sp_comparison *comparison);

/* Whether the run's time grew by more than this share, and by more than noise. */
bool sp_comparison_regressed(const struct sp_comparison *comparison, double share);

#endif
