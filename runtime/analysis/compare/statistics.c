#include "analysis/compare/statistics.h"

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

static double variance_of_mean(const struct sp_moments *samples)
{
    return fmax(samples->squares, 0) / degrees_of(samples) / (double)samples->count;
}

double sp_mean_margin(const struct sp_moments *samples)
{
    return samples->count < 2
               ? NAN
               : sp_student_limit(SP_RISK, degrees_of(samples)) * sqrt(variance_of_mean(samples));
}

double sp_difference_margin(const struct sp_moments *first, const struct sp_moments *second,
                            size_t comparisons)
{
    const struct sp_moments *more = first->count >= second->count ? first : second;
    const struct sp_moments *fewer = more == first ? second : first;
    if (more->count < 2 || !fewer->count)
        return NAN;
    double one = variance_of_mean(more);
    double other = fewer->count > 1 ? variance_of_mean(fewer) : one * (double)more->count;
    if (one + other == 0)
        return 0;
    double share = one / (one + other), degrees = degrees_of(more);
    if (fewer->count > 1)
        degrees = 1 / (share * share / degrees + (1 - share) * (1 - share) / degrees_of(fewer));
    return sp_student_limit(SP_RISK / (double)comparisons, degrees) * sqrt(one + other);
}
