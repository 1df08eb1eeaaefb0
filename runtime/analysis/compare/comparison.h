/* What changed between two runs, and whether it is more than noise. docs/diff.md defines each figure. */
#ifndef SP_ANALYSIS_COMPARE_COMPARISON_H
#define SP_ANALYSIS_COMPARE_COMPARISON_H

#include "analysis/diagnosis/analysis.h"

enum sp_side {
    SP_BEFORE,
    SP_AFTER,
    SP_SIDES
};

struct sp_compared_run {
    const struct sp_profile *profile;
    const struct sp_analysis *analysis; /* or NULL */
};

struct sp_change {
    const char *name;
    uint32_t region; /* of a region: its index in the comparison's `names` */
    uint64_t bytes;  /* of a data size */
    double time[SP_SIDES];
    struct sp_moments tasks[SP_SIDES]; /* of a kernel or a data size */
    double task_time[SP_SIDES];        /* of a region */
    double noise;                      /* a smaller difference in time is no change */
    bool significant;
};

static inline double sp_change_delta(const struct sp_change *change)
{
    return change->time[SP_AFTER] - change->time[SP_BEFORE];
}

enum sp_change_kind {
    SP_BY_KERNEL,
    SP_BY_SIZE,
    SP_BY_REGION,
    SP_BY_CAUSE,
    SP_CHANGE_KINDS
};

/* What a change of the run's time is due to. */
enum sp_factor {
    SP_FACTOR_KERNELS,
    SP_FACTOR_SCHEDULE,
    SP_FACTOR_WORKERS,
    SP_FACTORS
};

extern const char *const sp_factor_names[SP_FACTORS];

struct sp_differing_setting {
    const char *name, *value[SP_SIDES]; /* NULL where it is not set */
};

struct sp_comparison {
    bool traced; /* both runs are: the run's time is the makespan, not the wall time */
    bool complete[SP_SIDES], has_tasks[SP_SIDES];
    struct sp_change run;
    double factors[SP_FACTORS]; /* add up to the run's delta */
    enum sp_factor main_factor;
    SP_ARRAY(struct sp_change) changes[SP_CHANGE_KINDS]; /* the largest loss first */
    SP_ARRAY(struct sp_differing_setting) settings;
    struct sp_profile names; /* where the kernels and regions of both runs meet; it owns the texts */
};

/* Gives 0 or -ENOMEM. Free the comparison in either case. */
int sp_compare(struct sp_comparison *comparison, const struct sp_compared_run runs[SP_SIDES]);
void sp_comparison_free(struct sp_comparison *comparison);

/* Whether the run's time grew by more than this share, and by more than noise. */
bool sp_comparison_regressed(const struct sp_comparison *comparison, double share);

/* For sp_compare. */
int sp_compare_settings(struct sp_comparison *comparison, const struct sp_compared_run runs[SP_SIDES]);

#endif
