/* Which differences are real: those beyond the spread of repeated runs, the machine's drift and other
 * processes. */
#include "tool/analysis/compare/statistics.h"
#include "tool/analysis/compare/steps.h"

#include <math.h>

/* A part of a single run has fewer tasks to average over than the whole. */
#define SINGLE_PART_DRIFT (2 * SP_DRIFT)
/* A share of the run's time below which a change does not matter. */
#define LEAST_SHARE 0.002
/* A run has hundreds of functions, and chance must move none of them this far. */
#define SAMPLING_DEVIATIONS 4

/* What a row's noise depends on besides its own times. */
struct yardstick {
    double drift;       /* a share of the row's time */
    double least;       /* seconds */
    double workers;     /* whose times the row averages: 1 if it sums them */
    size_t comparisons; /* that share the table's risk */
};

/*
 * How much more other processes took from the slower side than from the faster. All of that may have hit this
 * one row, but it excuses no time that doubles.
 */
static double disturbance(const struct sp_comparison *comparison, const struct sp_moments samples[SP_SIDES],
                          double workers)
{
    enum sp_side slower = samples[SP_AFTER].mean > samples[SP_BEFORE].mean ? SP_AFTER : SP_BEFORE;
    double taken = fdim(comparison->sides[slower].taken.mean, comparison->sides[!slower].taken.mean);
    return fmin(taken / workers, samples[!slower].mean);
}

static double noise_of(const struct sp_comparison *comparison, const struct sp_moments samples[SP_SIDES],
                       struct yardstick yardstick)
{
    const struct sp_moments *before = &samples[SP_BEFORE];
    const struct sp_moments *after = &samples[SP_AFTER];
    if (comparison->alternated && comparison->repeated)
        return fmax(sp_difference_margin(before, after, yardstick.comparisons),
                    fmax(SP_LEAST_CHANGE * before->mean, yardstick.least));
    /* Repeats would show one delay by their spread. */
    double least = comparison->repeated ? yardstick.least : fmax(yardstick.least, SP_CHANCE_DELAY);
    double unseen =
        fmax(yardstick.drift * before->mean, least) + disturbance(comparison, samples, yardstick.workers);
    return fmax(sp_series_margin(before, after, yardstick.comparisons), unseen);
}

/* How far sampling alone can put the two means apart: a count of samples varies by its square root. */
static double sampling_noise(const struct sp_comparison *comparison, const struct sp_change *change)
{
    double variance = 0;
    for (int which = 0; which < SP_SIDES; which++)
        variance += change->variance[which] / pow((double)comparison->sides[which].runs, 2);
    return SAMPLING_DEVIATIONS * sqrt(variance);
}

static bool exceeds(const double time[SP_SIDES], double noise)
{
    return fabs(time[SP_AFTER] - time[SP_BEFORE]) > noise;
}

static double busy_workers(const struct sp_comparison *comparison)
{
    return fmax(1, sp_ratio(comparison->work.time[SP_BEFORE], comparison->run.time[SP_BEFORE]));
}

static void judge_change(const struct sp_comparison *comparison, enum sp_change_kind kind,
                         struct sp_change *change)
{
    double run = comparison->run.time[SP_BEFORE];
    double workers = fmax(1, comparison->sides[SP_BEFORE].workers);
    struct yardstick summed = {.drift = comparison->repeated ? SP_DRIFT : SINGLE_PART_DRIFT,
                               .least = LEAST_SHARE * run * workers,
                               .workers = 1,
                               .comparisons = comparison->changes[kind].count};
    struct yardstick own = summed;
    /* Idle time and a region's length hang on the whole schedule, so they vary by seconds, however short. */
    bool hangs_on_schedule = !comparison->repeated && (kind == SP_BY_CAUSE || kind == SP_BY_REGION);
    if (kind == SP_BY_REGION) {
        own.comparisons = summed.comparisons *= 2; /* it has two times */
        own.least = (hangs_on_schedule ? SP_DRIFT / 2 : LEAST_SHARE) * run;
        own.workers = busy_workers(comparison);
    } else if (hangs_on_schedule) {
        own.least = SP_DRIFT * run * workers;
    }
    change->noise = fmax(noise_of(comparison, change->samples, own), sampling_noise(comparison, change));
    change->significant = exceeds(change->time, change->noise) ||
                          exceeds(change->task_time, noise_of(comparison, change->task_samples, summed));
}

void sp_judge_noise(struct sp_comparison *comparison)
{
    struct sp_change *run = &comparison->run;
    run->noise = noise_of(
        comparison, run->samples,
        (struct yardstick){.drift = SP_DRIFT, .workers = busy_workers(comparison), .comparisons = 1});
    run->significant = exceeds(run->time, run->noise);
    for (enum sp_change_kind kind = 0; kind < SP_CHANGE_KINDS; kind++)
        SP_EACH (change, comparison->changes[kind])
            judge_change(comparison, kind, change);
}
