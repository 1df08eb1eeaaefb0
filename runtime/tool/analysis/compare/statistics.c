#include "tool/analysis/compare/statistics.h"

#include <math.h>

/* More degrees of freedom would underflow the series, and lower a limit by less than 2%. */
#define MOST_DEGREES 500.0

/* The regularized incomplete beta function by its hypergeometric series, which is quick up to x = 1/2. */
static double incomplete_beta(double x, double a, double b)
{
    double term = exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a + 1) - lgamma(b)), sum = 0;
    for (int n = 0; term > 1e-17 * sum; n++) {
        sum += term;
        term *= x * (a + b + n) / (a + 1 + n);
    }
    return sum;
}

static double chance_beyond(double t, double degrees)
{
    double x = degrees / (degrees + t * t);
    return x <= 0.5 ? incomplete_beta(x, degrees / 2, 0.5) : 1 - incomplete_beta(1 - x, 0.5, degrees / 2);
}

double sp_student_limit(double chance, double degrees)
{
    double low = 1e-3, high = 1e12;
    while (high > low * (1 + 1e-7)) {
        double middle = sqrt(low * high);
        *(chance_beyond(middle, fmin(degrees, MOST_DEGREES)) > chance ? &low : &high) = middle;
    }
    return high;
}

static double degrees_of(const struct sp_moments *samples)
{
    return (double)samples->count - 1;
}

static double variance_of(const struct sp_moments *samples)
{
    return fmax(samples->squares, 0) / degrees_of(samples);
}

double sp_mean_margin(const struct sp_moments *samples)
{
    return samples->count < 2 ? NAN
                              : sp_student_limit(SP_RISK, degrees_of(samples)) *
                                    sqrt(variance_of(samples) / (double)samples->count);
}

/* The variance of a mean, and the degrees of freedom with which it is known. */
struct estimate {
    double variance, degrees;
};

/* `most_degrees` is what the two estimates have together, where they share samples. */
static double welch_margin(struct estimate one, struct estimate other, double most_degrees,
                           size_t comparisons)
{
    double variance = one.variance + other.variance;
    if (variance == 0)
        return 0;
    double share = one.variance / variance;
    double degrees = 1 / (share * share / one.degrees + (1 - share) * (1 - share) / other.degrees);
    return sp_student_limit(SP_RISK / (double)comparisons, fmin(degrees, most_degrees)) * sqrt(variance);
}

static struct estimate estimate_of(const struct sp_moments *samples, const struct sp_moments *if_alone)
{
    const struct sp_moments *source = samples->count > 1 ? samples : if_alone;
    return (struct estimate){variance_of(source) / (double)samples->count, degrees_of(source)};
}

double sp_difference_margin(const struct sp_moments *first, const struct sp_moments *second,
                            size_t comparisons)
{
    double degrees = degrees_of(first) + degrees_of(second);
    return degrees < 1
               ? NAN
               : welch_margin(estimate_of(first, second), estimate_of(second, first), degrees, comparisons);
}

static struct sp_moments widened(struct sp_moments series)
{
    series.squares *= sqrt((double)series.count);
    return series;
}

double sp_series_margin(const struct sp_moments *first, const struct sp_moments *second, size_t comparisons)
{
    const struct sp_moments wide[] = {widened(*first), widened(*second)};
    return sp_difference_margin(&wide[0], &wide[1], comparisons);
}

void sp_pool_add(struct sp_pool *pool, const struct sp_moments *group)
{
    pool->squares += fmax(group->squares, 0);
    pool->degrees += fmax(degrees_of(group), 0);
}

static struct estimate pooled_estimate_of(const struct sp_moments *group, const struct sp_pool *pool)
{
    double pooled = pool->squares / pool->degrees;
    if (group->count < 2)
        return (struct estimate){pooled, pool->degrees};
    return (struct estimate){(variance_of(group) + pooled) / 2 / (double)group->count, 2 * degrees_of(group)};
}

double sp_pooled_margin(const struct sp_moments *first, const struct sp_moments *second,
                        const struct sp_pool *pool, size_t comparisons)
{
    return pool->degrees < 1 ? NAN
                             : welch_margin(pooled_estimate_of(first, pool), pooled_estimate_of(second, pool),
                                            pool->degrees, comparisons);
}
