#include "analysis/compare/comparison.h"

#include "model/totals.h"

#include <math.h>
#include <string.h>

/* Runs of one program drift by a few percent as a whole, which the spread of their tasks does not show. */
#define RUN_DRIFT 0.03
#define PART_DRIFT 0.05
/* Shares of the run's time below which a change does not matter. */
#define LEAST_KERNEL_SHARE 0.002
#define LEAST_SHARE 0.02
/* A relative spread that both runs have beyond this comes from tasks of different sizes, and repeats. */
#define LARGEST_SHARED_SPREAD 0.25

const char *const sp_factor_names[SP_FACTORS] = {"kernels", "schedule", "workers"};

struct side {
    const struct sp_profile *profile;
    const struct sp_analysis *analysis;
    struct sp_totals totals;
    double workers;
};

/* The row at that place of a list, made if need be. NULL without memory. */
static struct sp_change *row_at(struct sp_comparison *comparison, enum sp_change_kind kind, uint32_t index)
{
    if (index == SP_NONE || sp_array_extend(&comparison->changes[kind], (size_t)index + 1))
        return NULL;
    return &comparison->changes[kind].items[index];
}

static void add_tasks(struct sp_change *change, enum sp_side which, const struct sp_moments *tasks)
{
    sp_moments_merge(&change->tasks[which], tasks);
    change->time[which] += sp_moments_sum(tasks);
}

static int add_kernels(struct sp_comparison *comparison, const struct side *side, enum sp_side which)
{
    SP_EACH (total, side->totals.kernels) {
        uint32_t kernel = sp_profile_kernel(&comparison->names, total->kernel->name, 0);
        struct sp_change *change = row_at(comparison, SP_BY_KERNEL, kernel);
        if (!change)
            return -ENOMEM;
        change->name = comparison->names.kernels.items[kernel].name;
        add_tasks(change, which, &total->figures.time);
    }
    return 0;
}

static int add_sizes(struct sp_comparison *comparison, struct sp_map *index, const struct side *side,
                     enum sp_side which)
{
    SP_EACH (task_class, side->analysis->classes) {
        uint32_t kernel =
            sp_profile_kernel(&comparison->names, side->profile->kernels.items[task_class->kernel].name, 0);
        uint64_t key = sp_map_pair(kernel, sp_size_class(task_class->bytes));
        uint32_t at = sp_map_get(index, key);
        at = at == SP_NONE ? (uint32_t)comparison->changes[SP_BY_SIZE].count : at;
        struct sp_change *change = row_at(comparison, SP_BY_SIZE, at);
        if (!change || kernel == SP_NONE || sp_map_put(index, key, at))
            return -ENOMEM;
        change->name = comparison->names.kernels.items[kernel].name;
        change->bytes = task_class->bytes > change->bytes ? task_class->bytes : change->bytes;
        add_tasks(change, which, &task_class->time);
    }
    return 0;
}

static int add_regions(struct sp_comparison *comparison, const struct side *side, enum sp_side which)
{
    size_t count = side->totals.timers[SP_REGION].count;
    uint32_t *regions = calloc(count + 1, sizeof *regions);
    int status = regions ? 0 : -ENOMEM;
    for (size_t i = 0; !status && i < count; i++) {
        const struct sp_timer_total *total = &side->totals.timers[SP_REGION].items[i];
        uint32_t parent = total->parent == SP_NONE ? SP_NONE : regions[total->parent];
        regions[i] = sp_profile_timer(&comparison->names, SP_REGION, parent, total->timer->name);
        struct sp_change *change = row_at(comparison, SP_BY_REGION, regions[i]);
        if (change) {
            change->region = regions[i];
            change->name = comparison->names.timers[SP_REGION].items[regions[i]].name;
            change->time[which] = total->time;
            change->task_time[which] = total->tasks.time;
        }
        status = change ? 0 : -ENOMEM;
    }
    free(regions);
    return status;
}

/* Without a trace, the nearest thing to causes is StarPU's own account of its workers' time. */
static void add_states(struct sp_change *changes, const struct side *side, enum sp_side which)
{
    static const char *const names[SP_WORKER_STATES + 1] = {"executing", "callback",   "waiting",
                                                            "sleeping",  "scheduling", "overhead"};
    for (int state = 0; state <= SP_WORKER_STATES; state++)
        changes[state].name = names[state];
    SP_EACH (worker, side->profile->workers) {
        double rest = worker->total;
        for (int state = 0; state < SP_WORKER_STATES; state++) {
            changes[state].time[which] += worker->time[state];
            rest -= isnan(worker->time[state]) ? 0 : worker->time[state];
        }
        changes[SP_WORKER_STATES].time[which] += rest;
    }
}

static int add_causes(struct sp_comparison *comparison, const struct side sides[SP_SIDES])
{
    if (sp_array_extend(&comparison->changes[SP_BY_CAUSE],
                        comparison->traced ? SP_CAUSES : SP_WORKER_STATES + 1))
        return -ENOMEM;
    struct sp_change *changes = comparison->changes[SP_BY_CAUSE].items;
    for (int which = 0; which < SP_SIDES; which++) {
        if (!comparison->traced) {
            add_states(changes, &sides[which], (enum sp_side)which);
            continue;
        }
        /* An import counts runtime and transfers as scheduling, so the run beside it must too. */
        bool detailed = sides[SP_BEFORE].analysis->details_known && sides[SP_AFTER].analysis->details_known;
        for (int cause = 0; cause < SP_CAUSES; cause++) {
            int row = !detailed && (cause == SP_RUNTIME || cause == SP_TRANSFERS) ? SP_SCHEDULING : cause;
            changes[cause].name = sp_cause_names[cause];
            changes[row].time[which] += sides[which].analysis->split.time[cause];
        }
    }
    size_t kept = 0;
    SP_EACH (change, comparison->changes[SP_BY_CAUSE])
        if (change->time[SP_BEFORE] + change->time[SP_AFTER] > 0)
            changes[kept++] = *change;
    comparison->changes[SP_BY_CAUSE].count = kept;
    return 0;
}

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
    for (int which = 0; which < SP_SIDES; which++)
        variance += (double)tasks[which].count * tasks[which].mean * tasks[which].mean *
                    fdim(spread[which] * spread[which], repeated);
    return variance;
}

/* However uneven the tasks are, a time that doubles or halves has changed. */
static double capped(double noise, const double time[SP_SIDES])
{
    return fmin(noise, fmin(time[SP_BEFORE], time[SP_AFTER]));
}

static bool exceeds(const double time[SP_SIDES], double noise)
{
    return fabs(time[SP_AFTER] - time[SP_BEFORE]) > noise;
}

static void judge_run(struct sp_comparison *comparison, const struct side sides[SP_SIDES])
{
    struct sp_change *run = &comparison->run;
    for (int which = 0; which < SP_SIDES; which++)
        run->time[which] = comparison->traced ? sides[which].analysis->makespan : sides[which].totals.wall;
    double variance = 0, disturbed = 0, before = run->time[SP_BEFORE];
    enum sp_change_kind finest = comparison->traced ? SP_BY_SIZE : SP_BY_KERNEL;
    SP_EACH (change, comparison->changes[finest]) {
        variance += sum_variance(change->tasks);
        disturbed += disturbance(change->tasks, sp_change_delta(run));
    }
    double busy = sp_moments_sum(&sides[SP_BEFORE].totals.tasks.time);
    double busy_workers = fmax(1, sp_ratio(busy, before));
    run->noise =
        fmax(capped(fmax(2 * sqrt(variance), disturbed) / busy_workers, run->time), RUN_DRIFT * before);
    run->significant = exceeds(run->time, run->noise);
}

/*
 * How far the kernels that really changed in the direction of `sign` can move a run of that length. Each may
 * be all of its critical path, but moves it by no more than its own seconds, and its own percentage.
 */
static double kernels_reach(const struct sp_comparison *comparison, double run, double sign)
{
    double sum = 0, steepest = 0;
    SP_EACH (change, comparison->changes[SP_BY_KERNEL]) {
        double delta = sign * sp_change_delta(change), before = change->time[SP_BEFORE];
        if (!change->significant || delta <= 0)
            continue;
        double scaled = before > 0 ? delta / before * run : delta;
        sum += fmin(delta, scaled);
        steepest = fmax(steepest, scaled);
    }
    return sign * fmin(sum, steepest);
}

/*
 * Slower kernels cost at least their time over the workers, and at most their share of the whole run, as in a
 * chain, or their reach. The schedule answers for what lies outside that range.
 */
static void find_factors(struct sp_comparison *comparison, const struct side sides[SP_SIDES])
{
    double *factors = comparison->factors, delta = sp_change_delta(&comparison->run);
    double before = sp_moments_sum(&sides[SP_BEFORE].totals.tasks.time);
    double after = sp_moments_sum(&sides[SP_AFTER].totals.tasks.time);
    if (sides[SP_BEFORE].workers > 0 && sides[SP_AFTER].workers > 0) {
        factors[SP_FACTOR_WORKERS] = before / sides[SP_AFTER].workers - before / sides[SP_BEFORE].workers;
        double spread = (after - before) / sides[SP_AFTER].workers;
        double run = comparison->run.time[SP_BEFORE] + factors[SP_FACTOR_WORKERS];
        double chained = sp_ratio(after - before, before) * run, rest = delta - factors[SP_FACTOR_WORKERS];
        double reach = kernels_reach(comparison, run, rest < 0 ? -1 : 1);
        double least = fmin(spread, chained), most = fmax(spread, chained);
        factors[SP_FACTOR_KERNELS] =
            fmin(fmax(rest, reach < 0 ? fmin(least, reach) : least), reach > 0 ? fmax(most, reach) : most);
    }
    factors[SP_FACTOR_SCHEDULE] = delta - factors[SP_FACTOR_KERNELS] - factors[SP_FACTOR_WORKERS];
    for (int factor = 0; factor < SP_FACTORS; factor++)
        if (factors[factor] * delta > factors[comparison->main_factor] * delta)
            comparison->main_factor = (enum sp_factor)factor;
}

static int compare_changes(const void *left, const void *right)
{
    const struct sp_change *a = left, *b = right;
    int order = SP_COMPARE(sp_change_delta(b), sp_change_delta(a));
    order = order ? order : strcmp(a->name, b->name);
    return order                  ? order
           : a->bytes != b->bytes ? SP_COMPARE(a->bytes, b->bytes)
                                  : SP_COMPARE(a->region, b->region);
}

static double kernel_noise(const struct sp_change *change)
{
    return fmax(2 * sqrt(sum_variance(change->tasks)), disturbance(change->tasks, sp_change_delta(change)));
}

static void judge_changes(struct sp_comparison *comparison, double workers)
{
    double run = comparison->run.time[SP_BEFORE], run_noise = comparison->run.noise;
    for (int kind = 0; kind < SP_CHANGE_KINDS; kind++) {
        SP_EACH (change, comparison->changes[kind]) {
            double drift = PART_DRIFT * change->time[SP_BEFORE];
            if (kind == SP_BY_REGION)
                change->noise =
                    fmax(fmax(drift, LEAST_SHARE * run), sp_ratio(run_noise, run) * change->time[SP_BEFORE]);
            else if (kind == SP_BY_CAUSE)
                change->noise = fmax(drift, run_noise * workers);
            else
                change->noise = fmax(fmax(drift, LEAST_KERNEL_SHARE * run * workers),
                                     capped(kernel_noise(change), change->time));
            change->significant = exceeds(change->time, change->noise) ||
                                  exceeds(change->task_time, fmax(PART_DRIFT * change->task_time[SP_BEFORE],
                                                                  run_noise * workers));
        }
        sp_array_sort(&comparison->changes[kind], compare_changes);
    }
}

int sp_compare(struct sp_comparison *comparison, const struct sp_compared_run runs[SP_SIDES])
{
    *comparison = (struct sp_comparison){.traced = true};
    for (int which = 0; which < SP_SIDES; which++)
        comparison->traced &= runs[which].analysis && runs[which].analysis->task_count;

    struct side sides[SP_SIDES] = {0};
    struct sp_map size_index = {0};
    bool failed = false;
    for (enum sp_side which = 0; !failed && which < SP_SIDES; which++) {
        struct side *side = &sides[which];
        side->profile = runs[which].profile;
        side->analysis = runs[which].analysis;
        side->workers = (double)side->profile->workers.count;
        failed = sp_totals_build(&side->totals, side->profile, SP_ALL_RANKS) ||
                 add_kernels(comparison, side, which) || add_regions(comparison, side, which) ||
                 (comparison->traced && add_sizes(comparison, &size_index, side, which));
        comparison->complete[which] = side->totals.complete;
        comparison->has_tasks[which] = side->totals.tasks.time.count;
    }
    failed = failed || add_causes(comparison, sides) || sp_compare_settings(comparison, runs);
    if (!failed) {
        judge_run(comparison, sides);
        judge_changes(comparison, fmax(1, sides[SP_BEFORE].workers));
        find_factors(comparison, sides);
    }
    sp_map_free(&size_index);
    for (int which = 0; which < SP_SIDES; which++)
        sp_totals_free(&sides[which].totals);
    return failed || comparison->names.failed ? -ENOMEM : 0;
}

bool sp_comparison_regressed(const struct sp_comparison *comparison, double share)
{
    return comparison->run.significant &&
           sp_change_delta(&comparison->run) > share * comparison->run.time[SP_BEFORE];
}

void sp_comparison_free(struct sp_comparison *comparison)
{
    for (int kind = 0; kind < SP_CHANGE_KINDS; kind++)
        sp_array_free(&comparison->changes[kind]);
    sp_array_free(&comparison->settings);
    sp_profile_free(&comparison->names);
}
