/* What repeated runs say about a mean, by Student's t. */
#ifndef SP_TOOL_ANALYSIS_COMPARE_STATISTICS_H
#define SP_TOOL_ANALYSIS_COMPARE_STATISTICS_H

#include "core/model/moments.h"

#include <stddef.h>

/* The chance of a false alarm that a table of comparisons runs, all its rows together. */
#define SP_RISK 0.05

/* However steady the runs are, a time that moves by less than this share has not changed. */
#define SP_LEAST_CHANGE 0.01

/* The share by which a machine's speed drifts within a minute or so, unseen by runs that follow each other.
 */
#define SP_DRIFT 0.05

/* Seconds. The system may make a thread wait for its next tick, which is this far off at 100 Hz. */
#define SP_CHANCE_DELAY 0.010

/* The t that Student's distribution exceeds, on either side, with that chance. `degrees` is at least 1. */
double sp_student_limit(double chance, double degrees);

/* Half the width of the mean's confidence interval, at 1 - SP_RISK. NAN with fewer than two samples. */
double sp_mean_margin(const struct sp_moments *samples);

/*
 * How far apart chance can put the two means, if this is one of that many comparisons: Welch's test with
 * Bonferroni's correction. A lone sample is taken to vary as the other side does. NAN if both are alone.
 */
double sp_difference_margin(const struct sp_moments *first, const struct sp_moments *second,
                            size_t comparisons);

/*
 * The same for two series that ran one after the other. Neighbouring runs meet the same state of the machine,
 * so N runs count as the square root of N independent ones.
 */
double sp_series_margin(const struct sp_moments *first, const struct sp_moments *second, size_t comparisons);

/* The spread within groups of samples that should vary alike. Zeroed is empty. */
struct sp_pool {
    double squares, degrees;
};

void sp_pool_add(struct sp_pool *pool, const struct sp_moments *group);

/*
 * The same for two groups of a pool. A few samples tell a variance poorly, so each group's is taken halfway
 * to the pool's, and with twice its degrees of freedom. NAN if no group of the pool has two samples.
 */
double sp_pooled_margin(const struct sp_moments *first, const struct sp_moments *second,
                        const struct sp_pool *pool, size_t comparisons);

#endif
