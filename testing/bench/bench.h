/* Paired ratios: variants alternate within one run, so that the machine's noise meets them alike. */
#ifndef SP_BENCH_H
#define SP_BENCH_H

#include <stddef.h>

enum bench_goal {
    BENCH_NO_TARGET,
    BENCH_AT_MOST,
    BENCH_AT_LEAST
};

double bench_now(void);

/* `usual`, unless BENCH_ROUNDS says otherwise. */
int bench_rounds(int usual);

double bench_median(const double *samples, size_t count);

/* Prints the median of measured[i] / baseline[i] with its quartiles, and whether it meets the target. */
void bench_ratio(const char *label, const double *measured, const double *baseline, size_t count,
                 enum bench_goal goal, double target);

/* Prints one figure, and whether it meets the target. */
void bench_figure(const char *label, double figure, const char *unit, enum bench_goal goal, double target);

#endif
