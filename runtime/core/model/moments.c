#include "core/model/moments.h"

#include <math.h>

void sp_moments_merge(struct sp_moments *into, const struct sp_moments *from)
{
    if (!from->count)
        return;
    if (!into->count) {
        *into = *from;
        return;
    }
    double distance = from->mean - into->mean;
    double weight = (double)from->count / ((double)into->count + (double)from->count);
    into->squares += from->squares + distance * distance * (double)into->count * weight;
    into->mean += distance * weight;
    into->count += from->count;
    into->min = fmin(into->min, from->min);
    into->max = fmax(into->max, from->max);
}

double sp_moments_mean(const struct sp_moments *moments)
{
    return moments->count ? moments->mean : NAN;
}

double sp_moments_deviation(const struct sp_moments *moments)
{
    return moments->count ? sqrt(fmax(moments->squares, 0) / (double)moments->count) : NAN;
}

double sp_ratio(double amount, double base)
{
    double ratio = base > 0 ? amount / base : NAN;
    return isfinite(ratio) ? ratio : NAN;
}
