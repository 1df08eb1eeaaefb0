#include "bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

double bench_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int bench_rounds(int usual)
{
    const char *value = getenv("BENCH_ROUNDS");
    return value && atoi(value) > 0 ? atoi(value) : usual;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of samples[i] / baseline[i], or of the samples themselves with no baseline. */
static double quantile(const double *samples, const double *baseline, size_t count, double share)
{
    double *sorted = count ? calloc(count, sizeof *sorted) : NULL;
    if (!sorted)
        return NAN;
    for (size_t i = 0; i < count; i++)
        sorted[i] = baseline ? samples[i] / baseline[i] : samples[i];
    qsort(sorted, count, sizeof *sorted, compare);
    double place = share * (double)(count - 1), weight = place - floor(place);
    double value = (1 - weight) * sorted[(size_t)floor(place)] + weight * sorted[(size_t)ceil(place)];
    free(sorted);
    return value;
}

double bench_median(const double *samples, size_t count)
{
    return quantile(samples, NULL, count, 0.5);
}

void bench_figure(const char *label, double figure, const char *unit, enum bench_goal goal, double target)
{
    printf("  %-52s %9.4g %-20s", label, figure, unit);
    if (goal != BENCH_NO_TARGET)
        printf(" %s %g: %s", goal == BENCH_AT_MOST ? "<=" : ">=", target,
               (goal == BENCH_AT_MOST ? figure <= target : figure >= target) ? "met" : "MISSED");
    putchar('\n');
    fflush(stdout);
}

void bench_ratio(const char *label, const double *measured, const double *baseline, size_t count,
                 enum bench_goal goal, double target)
{
    char spread[64];
    snprintf(spread, sizeof spread, "x (%.3f to %.3f)", quantile(measured, baseline, count, 0.25),
             quantile(measured, baseline, count, 0.75));
    bench_figure(label, quantile(measured, baseline, count, 0.5), spread, goal, target);
}
