/* Running statistics by Welford's method, which does not cancel on nearly equal samples. Zeroed is empty. */
#ifndef SP_CORE_MODEL_MOMENTS_H
#define SP_CORE_MODEL_MOMENTS_H

#include <stdint.h>

struct sp_moments {
    uint64_t count;
    double mean;
    double squares; /* the sum of squared distances from the mean */
    double min, max;
};

static inline void sp_moments_add(struct sp_moments *moments, double sample)
{
    if (!moments->count++)
        moments->min = moments->max = sample;
    double distance = sample - moments->mean;
    moments->mean += distance / (double)moments->count;
    moments->squares += distance * (sample - moments->mean);
    moments->min = sample < moments->min ? sample : moments->min;
    moments->max = sample > moments->max ? sample : moments->max;
}

static inline double sp_moments_sum(const struct sp_moments *moments)
{
    return moments->mean * (double)moments->count;
}

void sp_moments_merge(struct sp_moments *into, const struct sp_moments *from);

/* The mean and the population standard deviation. NAN with no sample. */
double sp_moments_mean(const struct sp_moments *moments);
double sp_moments_deviation(const struct sp_moments *moments);

/* amount / base, or NAN unless both are known and the base is positive. */
double sp_ratio(double amount, double base);

#endif
