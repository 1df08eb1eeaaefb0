#include "core/model/figures.h"

#include <math.h>
#include <stdbool.h>

double sp_kernel_gflops(const struct sp_kernel_figures *figures)
{
    if (figures->untimed > 0)
        return sp_moments_mean(&figures->gflops);
    /* The first release did not store flops_time. */
    bool all_have_flops = figures->gflops.count == figures->time.count;
    return sp_ratio(figures->flops / 1e9,
                    all_have_flops ? sp_moments_sum(&figures->time) : figures->flops_time);
}

void sp_kernel_figures_merge(struct sp_kernel_figures *into, const struct sp_kernel_figures *from)
{
    sp_moments_merge(&into->time, &from->time);
    sp_moments_merge(&into->gflops, &from->gflops);
    sp_figures_merge(sp_kernel_figure_list, into, from);
}

void sp_timer_figures_merge(struct sp_timer_figures *into, const struct sp_timer_figures *from)
{
    if (from->longest > 0) {
        into->shortest = into->longest > 0 ? fmin(into->shortest, from->shortest) : from->shortest;
        into->longest = fmax(into->longest, from->longest);
    }
    into->calls += from->calls;
    sp_moments_merge(&into->threads, &from->threads);
    into->self += from->self;
    into->work += from->work;
}
