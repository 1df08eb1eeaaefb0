/* Whether the kernels, the schedule or the number of workers changed the run's time. */
#include "tool/analysis/compare/steps.h"

#include <math.h>

const char *const sp_change_source_names[SP_CHANGE_SOURCES] = {"kernels", "schedule", "workers"};

/*
 * How far the kernels that really changed in the direction of `sign` can move a run of that length. Each may
 * be all of its critical path, but moves it by no more than its own seconds, and its own percentage. Time
 * that only went to other kernels, or came from them, moves nothing.
 */
static double kernels_reach(const struct sp_comparison *comparison, double run, double sign)
{
    double sum = 0, steepest = 0, gross = 0, net = 0;
    SP_EACH (change, comparison->changes[SP_BY_KERNEL]) {
        double delta = change->significant ? sign * sp_change_delta(change) : 0;
        net += delta;
        if (delta <= 0)
            continue;
        double before = change->time[SP_BEFORE], scaled = before > 0 ? delta / before * run : delta;
        gross += delta;
        sum += fmin(delta, scaled);
        steepest = fmax(steepest, scaled);
    }
    return net > 0 ? sign * fmin(sum, steepest) * net / gross : 0;
}

/*
 * Slower kernels cost at least their time over the workers, and at most their share of the whole run, as in a
 * chain, or their reach. The schedule answers for what lies outside that range.
 */
void sp_find_factors(struct sp_comparison *comparison)
{
    const struct sp_compared_side *sides = comparison->sides;
    double *factors = comparison->factors, delta = sp_change_delta(&comparison->run);
    double before = comparison->work.time[SP_BEFORE], after = comparison->work.time[SP_AFTER];
    if (sides[SP_BEFORE].workers > 0 && sides[SP_AFTER].workers > 0) {
        factors[SP_FROM_WORKERS] = before / sides[SP_AFTER].workers - before / sides[SP_BEFORE].workers;
        double spread = (after - before) / sides[SP_AFTER].workers;
        double run = comparison->run.time[SP_BEFORE] + factors[SP_FROM_WORKERS];
        double chained = sp_ratio(after - before, before) * run, rest = delta - factors[SP_FROM_WORKERS];
        double reach = kernels_reach(comparison, run, rest < 0 ? -1 : 1);
        double least = fmin(spread, chained), most = fmax(spread, chained);
        factors[SP_FROM_KERNELS] =
            fmin(fmax(rest, reach < 0 ? fmin(least, reach) : least), reach > 0 ? fmax(most, reach) : most);
    }
    factors[SP_FROM_SCHEDULE] = delta - factors[SP_FROM_KERNELS] - factors[SP_FROM_WORKERS];
    for (int factor = 0; factor < SP_CHANGE_SOURCES; factor++)
        if (factors[factor] * delta > factors[comparison->main_factor] * delta)
            comparison->main_factor = (enum sp_change_source)factor;
}
