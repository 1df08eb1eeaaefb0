/* What a profile's rows add up to over workers, ranks and sub-regions. Every report format reads these. */
#ifndef SP_CORE_MODEL_TOTALS_H
#define SP_CORE_MODEL_TOTALS_H

#include "core/model/profile.h"

/* A time over the ranks that have it. */
struct sp_spread {
    struct sp_moments ranks; /* one sample a rank */
    int min_rank, max_rank;
};

struct sp_kernel_total {
    const struct sp_kernel *kernel;
    struct sp_kernel_figures figures;
    struct sp_spread time;
    SP_ARRAY(struct sp_kernel_part) parts; /* by rank, then worker */
    SP_ARRAY(struct sp_named_part) named;  /* one a name, over the ranks; the largest time first */
};

struct sp_timer_total {
    const struct sp_timer *timer;
    uint32_t index;  /* in the profile */
    uint32_t parent; /* its place among the totals, or SP_NONE */
    unsigned depth;
    struct sp_timer_figures figures;
    struct sp_task_figures tasks; /* with those of its sub-regions */
    struct sp_spread spread;      /* of each rank's mean over its threads */
    double time, self;            /* elapsed: the mean over the threads and ranks that ran it */
};

struct sp_totals {
    bool complete;                                    /* every rank is here, and complete */
    double wall;                                      /* the longest of the ranks' */
    int64_t missed_tasks, waiting_tasks;              /* over the ranks that can tell; -1 if none can */
    SP_ARRAY(const struct sp_running_task *) running; /* the longest first */
    struct sp_kernel_figures tasks;
    struct sp_spread busy;                      /* the time of all tasks, over the ranks that have workers */
    SP_ARRAY(const struct sp_worker *) workers; /* by rank, then id */
    SP_ARRAY(struct sp_kernel_total) kernels;   /* those that ran, the largest time first */
    /* Those that ran or have a sub-region that did. Regions: each after its parent, in order of first use. */
    SP_ARRAY(struct sp_timer_total) timers[SP_TIMER_KINDS];
    SP_ARRAY(uint32_t) iterations; /* indexes in the profile of those with tasks, in order of their paths */
};

#define SP_ALL_RANKS (-1)

/*
 * Sums the rows of one rank, or of all; iterations are always all ranks'. The totals point into the profile.
 * Gives 0 or -ENOMEM. Free them in either case.
 */
int sp_totals_build(struct sp_totals *totals, const struct sp_profile *profile, int rank);
void sp_totals_free(struct sp_totals *totals);

/* A note that begins so says why a process could see none of its tasks. */
#define SP_UNMEASURED_NOTE "Tasks were not measured: "
bool sp_has_unmeasured_tasks(const struct sp_profile *profile);

/* How far the largest is above the mean, as a share of the mean. NAN with fewer than two samples. */
double sp_imbalance(const struct sp_moments *moments);

/* Fill in the path, outermost first, and give its length. */
size_t sp_iteration_path(const struct sp_profile *profile, uint32_t iteration,
                         uint64_t path[SP_MAX_ITERATION_DEPTH]);
size_t sp_region_path(const struct sp_profile *profile, uint32_t region,
                      const char *path[SP_MAX_REGION_DEPTH]);

/*
 * The path as one text, "3.1" or "solve/update", in new memory. NULL without memory. A slash or a backslash
 * inside a name gets a backslash before it.
 */
char *sp_iteration_label(const struct sp_profile *profile, uint32_t iteration);
char *sp_region_label(const struct sp_profile *profile, uint32_t region);

/* The device functions summed over the ranks, by kernel and then with the longest first. Gives 0 or -ENOMEM.
 */
int sp_device_functions_sum(sp_device_functions *sums, const struct sp_profile *profile);

/* Those of the sums that belong to the kernel of this name, or to none for NULL. They are neighbours. */
const struct sp_device_function *sp_device_functions_of(const sp_device_functions *sums, const char *kernel,
                                                        size_t *count);

#endif
