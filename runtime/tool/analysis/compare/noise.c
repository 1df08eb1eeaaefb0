/* Which differences are real: measured from repeated runs, or else guessed from the tasks of single ones. */
#include "tool/analysis/compare/statistics.h"
#include "tool/analysis/compare/steps.h"

#include <math.h>

/* Runs of one program drift by a few percent as a whole, which the spread of their tasks does not show. */
#define RUN_DRIFT 0.03
#define PART_DRIFT 0.05
/* Shares of the run's time below which a change does not matter. */
#define LEAST_SHARE 0.002
#define LEAST_GUESSED_REGION_SHARE 0.02
/* A relative spread that both runs have beyond this comes from tasks of different sizes, and repeats. */
#define LARGEST_SHARED_SPREAD 0.25
/* A ratio of the two runs' numbers of tasks. */
#define CUT_ANEW 1.25
/* A run has hundreds of functions, and chance must move none of them this far. */
#define SAMPLING_DEVIATIONS 4

static double spread_of(const struct sp_moments *tasks)
{
    return fmax(0, sp_ratio(sp_moments_deviation(tasks), tasks->mean));
}

/*
 * A kernel that got slower keeps its relative spread, while a disturbed machine stretches some tasks and not
 * others. Stretching up to half of the tasks adds no more to their mean than to their deviation.
 */
static double disturbance(const struct sp_moments tasks[SP_SIDES], double delta)
{
    const struct sp_moments *slower = &tasks[delta > 0 ? SP_AFTER : SP_BEFORE];
    const struct sp_moments *faster = &tasks[delta > 0 ? SP_BEFORE : SP_AFTER];
    return slower->count == faster->count
               ? sp_moments_sum(slower) * fdim(spread_of(slower), spread_of(faster))
               : 0;
}

/* The variance of the difference between two sums of task times. */
static double sum_variance(const struct sp_moments tasks[SP_SIDES])
{
    double spread[SP_SIDES] = {spread_of(&tasks[SP_BEFORE]), spread_of(&tasks[SP_AFTER])}, variance = 0;
    double shared = fmin(spread[SP_BEFORE], spread[SP_AFTER]);
    double repeated = fdim(shared * shared, LARGEST_SHARED_SPREAD * LARGEST_SHARED_SPREAD);
    /* Work that was cut anew has other sizes of task, so a spread that only one side has is no disturbance.
     */
    double counts[SP_SIDES] = {(double)tasks[SP_BEFORE].count, (double)tasks[SP_AFTER].count};
    bool is_cut_anew =
        fmax(counts[SP_BEFORE], counts[SP_AFTER]) > CUT_ANEW * fmin(counts[SP_BEFORE], counts[SP_AFTER]);
    double most = is_cut_anew ? LARGEST_SHARED_SPREAD * LARGEST_SHARED_SPREAD : INFINITY;
    for (int which = 0; which < SP_SIDES; which++)
        variance += counts[which] * tasks[which].mean * tasks[which].mean *
                    fmin(most, fdim(spread[which] * spread[which], repeated));
    return variance;
}

/* However uneven the tasks are, a time that doubles or halves has changed. */
static double capped(double noise, const double time[SP_SIDES])
{
    return fmin(noise, fmin(time[SP_BEFORE], time[SP_AFTER]));
}

static double guess_for_run(const struct sp_comparison *comparison)
{
    const struct sp_change *run = &comparison->run;
    double variance = 0, disturbed = 0, before = run->time[SP_BEFORE];
    enum sp_change_kind finest = comparison->traced ? SP_BY_SIZE : SP_BY_KERNEL;
    SP_EACH (change, comparison->changes[finest]) {
        variance += sum_variance(change->tasks);
        disturbed += disturbance(change->tasks, sp_change_delta(run));
    }
    double busy_workers = fmax(1, sp_ratio(comparison->work.time[SP_BEFORE], before));
    return fmax(capped(fmax(2 * sqrt(variance), disturbed) / busy_workers, run->time), RUN_DRIFT * before);
}

static double workers_of(const struct sp_comparison *comparison)
{
    return fmax(1, comparison->sides[SP_BEFORE].workers);
}

static double guess_for_worker_time(const struct sp_comparison *comparison, double before)
{
    return fmax(PART_DRIFT * before, comparison->run.noise * workers_of(comparison));
}

static double guess_for_change(const struct sp_comparison *comparison, enum sp_change_kind kind,
                               const struct sp_change *change)
{
    double run = comparison->run.time[SP_BEFORE], before = change->time[SP_BEFORE];
    if (kind == SP_BY_CAUSE)
        return guess_for_worker_time(comparison, before);
    if (kind == SP_BY_REGION)
        return fmax(fmax(PART_DRIFT * before, LEAST_GUESSED_REGION_SHARE * run),
                    sp_ratio(comparison->run.noise, run) * before);
    double of_tasks =
        fmax(2 * sqrt(sum_variance(change->tasks)), disturbance(change->tasks, sp_change_delta(change)));
    return fmax(fmax(PART_DRIFT * before, LEAST_SHARE * run * workers_of(comparison)),
                capped(of_tasks, change->time));
}

/* For a time that is a part of `whole`, and one of that many in its table. */
static double measure(const struct sp_moments samples[SP_SIDES], double whole, size_t comparisons)
{
    return fmax(sp_difference_margin(&samples[SP_BEFORE], &samples[SP_AFTER], comparisons),
                fmax(SP_LEAST_CHANGE * samples[SP_BEFORE].mean, LEAST_SHARE * whole));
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

static void judge_change(const struct sp_comparison *comparison, enum sp_change_kind kind,
                         struct sp_change *change)
{
    double run = comparison->run.time[SP_BEFORE], worker_time = run * workers_of(comparison), task_noise;
    if (comparison->repeated) {
        /* A region has two times. */
        size_t comparisons = comparison->changes[kind].count * (kind == SP_BY_REGION ? 2 : 1);
        change->noise = measure(change->samples, kind == SP_BY_REGION ? run : worker_time, comparisons);
        task_noise = measure(change->task_samples, worker_time, comparisons);
    } else {
        change->noise = guess_for_change(comparison, kind, change);
        task_noise = guess_for_worker_time(comparison, change->task_time[SP_BEFORE]);
    }
    change->noise = fmax(change->noise, sampling_noise(comparison, change));
    change->significant = exceeds(change->time, change->noise) || exceeds(change->task_time, task_noise);
}

void sp_judge_noise(struct sp_comparison *comparison)
{
    struct sp_change *run = &comparison->run;
    run->noise = comparison->repeated ? measure(run->samples, 0, 1) : guess_for_run(comparison);
    run->significant = exceeds(run->time, run->noise);
    for (enum sp_change_kind kind = 0; kind < SP_CHANGE_KINDS; kind++)
        SP_EACH (change, comparison->changes[kind])
            judge_change(comparison, kind, change);
}
