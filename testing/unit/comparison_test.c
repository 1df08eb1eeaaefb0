/* Pairs of made-up runs that differ in one known way, compared with and without their traces. */
#include "synthetic.h"
#include "tool/analysis/compare/comparison.h"
#include "unit.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

struct variant {
    double large, small; /* added shares of the kernel "solve"'s time, at its two data sizes */
    double jitter;
    int64_t spike;
    double stretched;  /* the share of the tasks that take three times as long */
    bool is_disturbed; /* other processes took the spike and the stretching */
    int64_t panel;     /* the time of a kernel that every hundredth task, and all later ones, wait for */
    int extra_workers;
    bool pinned, chained;
};

static void make_run(struct synthetic *run, const struct variant *variant, uint64_t *seed)
{
    synthetic_begin(run, 1, 4 + variant->extra_workers);
    uint32_t last = SP_NONE, panel = SP_NONE;
    double added = (double)variant->spike;
    for (int i = 0; i < 300; i++) {
        const char *kernel = i % 3 ? "solve" : "copy";
        double time = i % 3 == 0 ? 2e6 : i % 3 == 1 ? 8e6 * (1 + variant->large) : 1e6 * (1 + variant->small);
        time *= 1 + variant->jitter * (2 * unit_uniform(seed) - 1);
        double stretch = unit_uniform(seed) < variant->stretched ? 2 * time : 0;
        time += stretch;
        added += stretch;
        if (variant->panel && i % 100 == 0)
            panel = ADD_TASK(run, .kernel = "panel", .time = variant->panel, NEEDS(last));
        run->region = sp_profile_timer(&run->profile, SP_REGION, SP_NONE, kernel);
        last = ADD_TASK(run, .kernel = kernel, .time = (int64_t)time + (i == 150 ? variant->spike : 0),
                        .bytes = i % 3 == 1 ? 8000 : 1000, .pinned = variant->pinned,
                        NEEDS(variant->chained ? last : panel));
    }
    SP_EACH (worker, run->profile.workers) {
        double taken = variant->is_disturbed ? added / 1e9 / (double)run->profile.workers.count : 0;
        worker->off_cpu = worker->off_cpu_executing = taken;
        worker->cpus = sp_profile_text(&run->profile, "0-63");
    }
    synthetic_analyse(run);
}

static void add_run(struct sp_comparison *comparison, enum sp_side which, const struct variant *variant,
                    bool traced, uint64_t *seed)
{
    struct synthetic run;
    make_run(&run, variant, seed);
    REQUIRE(sp_comparison_add(comparison, which, &run.profile, traced ? &run.analysis : NULL) == 0);
    synthetic_free(&run);
}

static const struct sp_comparison *compare(struct sp_comparison *pair, struct variant before,
                                           struct variant after, bool traced, uint64_t seed)
{
    *pair = (struct sp_comparison){0};
    add_run(pair, SP_BEFORE, &before, traced, &seed);
    add_run(pair, SP_AFTER, &after, traced, &seed);
    REQUIRE(sp_comparison_judge(pair) == 0);
    const double *factors = pair->factors;
    CU_ASSERT_DOUBLE_EQUAL(factors[0] + factors[1] + factors[2], sp_change_delta(&pair->run), 1e-12);
    return pair;
}

static void a_slower_kernel_comes_first_with_its_size_and_region(void)
{
    for (int traced = 0; traced <= 1; traced++) {
        struct sp_comparison pair;
        const struct sp_comparison *found =
            compare(&pair, (struct variant){0}, (struct variant){.large = 0.3}, traced, 1);
        const struct sp_change *kernels = found->changes[SP_BY_KERNEL].items;
        CU_ASSERT_STRING_EQUAL(kernels[0].name, "solve");
        CU_ASSERT_DOUBLE_EQUAL(sp_change_delta(&kernels[0]), 100 * 0.008 * 0.3, 1e-6);
        CU_ASSERT(kernels[0].significant && !kernels[1].significant);
        CU_ASSERT_EQUAL(found->main_factor, SP_FROM_KERNELS);
        CU_ASSERT(sp_comparison_regressed(found, 0.10) && !sp_comparison_regressed(found, 0.30));
        REQUIRE(found->changes[SP_BY_SIZE].count == (traced ? 3 : 0));
        SP_EACH (size, found->changes[SP_BY_SIZE])
            CU_ASSERT_EQUAL(size->significant, size->bytes == 8000);
        SP_EACH (region, found->changes[SP_BY_REGION])
            CU_ASSERT_EQUAL(region->significant, strcmp(region->name, "solve") == 0);
        sp_comparison_free(&pair);
    }
}

/* Three of four workers idle for longer, and yet the schedule is the same. */
static void a_slower_kernel_in_a_chain_is_still_the_kernel(void)
{
    struct sp_comparison pair;
    const struct sp_comparison *found = compare(&pair, (struct variant){.chained = true},
                                                (struct variant){.chained = true, .large = 0.3}, true, 1);
    CU_ASSERT_DOUBLE_EQUAL(found->factors[SP_FROM_KERNELS], 0.24, 1e-6);
    sp_comparison_free(&pair);
}

/* The panel is little of the work, but all other workers idle through it. */
static void a_slower_kernel_on_the_critical_path_is_still_the_kernel(void)
{
    const struct variant fast = {.extra_workers = 28, .panel = 10 * MILLISECOND};
    const struct variant slow = {.extra_workers = 28, .panel = 20 * MILLISECOND};
    for (int traced = 0; traced <= 1; traced++) {
        for (int worse = 0; worse <= 1; worse++) {
            struct sp_comparison pair;
            const struct sp_comparison *found =
                compare(&pair, worse ? fast : slow, worse ? slow : fast, traced, 1);
            CU_ASSERT_EQUAL(found->main_factor, SP_FROM_KERNELS);
            CU_ASSERT_DOUBLE_EQUAL(found->factors[SP_FROM_KERNELS], worse ? 0.03 : -0.03, 1e-6);
            sp_comparison_free(&pair);
        }
    }
}

static void a_doubled_time_is_never_noise(void)
{
    for (int traced = 0; traced <= 1; traced++) {
        struct sp_comparison pair;
        const struct sp_comparison *found =
            compare(&pair, (struct variant){0},
                    (struct variant){.spike = 3000 * MILLISECOND, .is_disturbed = true}, traced, 1);
        CU_ASSERT(sp_comparison_regressed(found, 0.10));
        CU_ASSERT(found->changes[SP_BY_KERNEL].items->significant);
        sp_comparison_free(&pair);
    }
}

static void pinning_is_the_schedule_and_fewer_workers_are_not(void)
{
    struct sp_comparison pair;
    const struct sp_comparison *found =
        compare(&pair, (struct variant){0}, (struct variant){.pinned = true}, true, 1);
    CU_ASSERT_EQUAL(found->main_factor, SP_FROM_SCHEDULE);
    CU_ASSERT_STRING_EQUAL(found->changes[SP_BY_CAUSE].items->name, "scheduling");
    CU_ASSERT_EQUAL(found->settings.count, 0);
    sp_comparison_free(&pair);

    found = compare(&pair, (struct variant){.extra_workers = 4}, (struct variant){0}, true, 1);
    CU_ASSERT_EQUAL(found->main_factor, SP_FROM_WORKERS);
    REQUIRE(found->settings.count == 1);
    CU_ASSERT_STRING_EQUAL(found->settings.items->value[SP_BEFORE], "8");
    sp_comparison_free(&pair);
}

static void jitter_is_noise_and_hides_no_change(void)
{
    for (uint64_t seed = 1; seed <= 50; seed++) {
        struct sp_comparison pair;
        struct variant noisy = {.jitter = 0.2}, slower = {.jitter = 0.2, .large = 0.3};
        const struct sp_comparison *found = compare(&pair, noisy, noisy, seed % 2, seed);
        CU_ASSERT(!sp_comparison_regressed(found, 0.05));
        SP_EACH (kernel, found->changes[SP_BY_KERNEL])
            CU_ASSERT(!kernel->significant);
        sp_comparison_free(&pair);
        CU_ASSERT(sp_comparison_regressed(compare(&pair, noisy, slower, seed % 2, seed), 0.10));
        sp_comparison_free(&pair);
    }
}

static void one_interrupted_task_is_no_regression(void)
{
    struct sp_comparison pair;
    const struct sp_comparison *found =
        compare(&pair, (struct variant){0},
                (struct variant){.spike = 160 * MILLISECOND, .is_disturbed = true}, false, 1);
    CU_ASSERT(sp_change_delta(&found->run) > 0.1 * found->run.time[SP_BEFORE]);
    CU_ASSERT(!sp_comparison_regressed(found, 0.10));
    sp_comparison_free(&pair);
}

static void a_disturbed_machine_is_no_regression(void)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct sp_comparison pair;
        const struct sp_comparison *found =
            compare(&pair, (struct variant){0}, (struct variant){.stretched = 0.25, .is_disturbed = true},
                    true, seed);
        CU_ASSERT(sp_change_delta(&found->run) > 0.2 * found->run.time[SP_BEFORE]);
        CU_ASSERT(!sp_comparison_regressed(found, 0.10));
        sp_comparison_free(&pair);
        /* The same tasks, if they had their cores. */
        found = compare(&pair, (struct variant){0}, (struct variant){.stretched = 0.25}, true, seed);
        CU_ASSERT(sp_comparison_regressed(found, 0.10));
        sp_comparison_free(&pair);
    }
}

/* Each run has a speed of its own, which its tasks do not show. */
static void add_series(struct sp_comparison *comparison, enum sp_side which, double slowness, uint64_t *seed)
{
    for (int run = 0; run < 5; run++) {
        double drift = slowness + 0.2 * unit_uniform(seed);
        add_run(comparison, which, &(struct variant){.large = drift, .small = drift}, false, seed);
    }
}

static void repeats_tell_drift_from_change(void)
{
    int alarms = 0, kernel_alarms = 0, found = 0;
    for (uint64_t seed = 1; seed <= 200; seed++) {
        for (int slower = 0; slower <= 1; slower++) {
            uint64_t state = 1000 * seed;
            struct sp_comparison series = {.alternated = true};
            add_series(&series, SP_BEFORE, 0, &state);
            add_series(&series, SP_AFTER, 0.25 * slower, &state);
            REQUIRE(sp_comparison_judge(&series) == 0);
            *(slower ? &found : &alarms) += series.run.significant;
            SP_EACH (kernel, series.changes[SP_BY_KERNEL])
                kernel_alarms += !slower && kernel->significant;
            sp_comparison_free(&series);
        }
    }
    CU_ASSERT(alarms <= 16 && kernel_alarms <= 10);
    CU_ASSERT(found >= 195);
}

/* A machine whose slowness keeps two thirds of itself from run to run, with a deviation of 3%. */
static double next_slowness(double slowness, uint64_t *seed)
{
    const double kept = 2.0 / 3;
    double normal = sqrt(-2 * log(1 - unit_uniform(seed))) * cos(2 * M_PI * unit_uniform(seed));
    return kept * slowness + 0.03 * sqrt(1 - kept * kept) * normal;
}

/* Whether two series of five runs, one after the other, are said to differ. gemm has 70% of the time. */
static bool series_differ(double gemm, bool alternated, uint64_t seed)
{
    struct sp_comparison series = {.alternated = alternated};
    double slowness = 0;
    for (int i = -10; i < 10; i++) {
        slowness = next_slowness(slowness, &seed);
        if (i < 0)
            continue;
        struct synthetic run;
        synthetic_begin(&run, 1, 1);
        ADD_TASK(&run, .kernel = "gemm", .time = (int64_t)(70e6 * (1 + slowness) * (i < 5 ? 1 : gemm)));
        ADD_TASK(&run, .kernel = "trsm", .time = (int64_t)(30e6 * (1 + slowness)));
        synthetic_end(&run);
        REQUIRE(sp_comparison_add(&series, i < 5 ? SP_BEFORE : SP_AFTER, &run.profile, NULL) == 0);
        synthetic_free(&run);
    }
    REQUIRE(sp_comparison_judge(&series) == 0);
    bool differ = series.run.significant;
    sp_comparison_free(&series);
    return differ;
}

static void series_on_a_drifting_machine_differ_at_most_once_in_20(void)
{
    int alarms = 0;
    int plain_alarms = 0;
    int found = 0;
    for (uint64_t seed = 1; seed <= 1000; seed++) {
        alarms += series_differ(1, false, 7919 * seed);
        plain_alarms += series_differ(1, true, 7919 * seed);
        found += series_differ(1.3, false, 7919 * seed);
    }
    printf("\nOf 1000: %d false alarms, %d by a plain t-test; %d found\n", alarms, plain_alarms, found);
    CU_ASSERT(alarms <= 50 && found >= 950);
    CU_ASSERT(plain_alarms > 200);
}

static void a_kernel_that_some_runs_lack_took_no_time_in_them(void)
{
    uint64_t seed = 1;
    struct sp_comparison series = {0};
    for (int run = 0; run < 4; run++) {
        add_run(&series, SP_BEFORE, &(struct variant){0}, true, &seed);
        add_run(&series, SP_AFTER, &(struct variant){.panel = run == 2 ? 40 * MILLISECOND : 0}, true, &seed);
    }
    REQUIRE(sp_comparison_judge(&series) == 0);
    const struct sp_change *panel = series.changes[SP_BY_KERNEL].items;
    CU_ASSERT_STRING_EQUAL(panel->name, "panel");
    CU_ASSERT_DOUBLE_EQUAL(panel->time[SP_AFTER], 3 * 0.040 / 4, 1e-9);
    CU_ASSERT(panel->samples[SP_BEFORE].count == 4 && !panel->significant);
    sp_comparison_free(&series);
}

static void a_declared_figure_is_summed_over_workers_and_averaged_over_runs(void)
{
    struct sp_comparison pair = {0};
    for (int i = 0; i < 3; i++) {
        struct sp_profile profile = {0};
        for (int id = 0; id < 2; id++)
            sp_profile_worker(&profile, 0, id)->off_cpu = i ? i : NAN;
        REQUIRE(sp_comparison_add(&pair, i ? SP_AFTER : SP_BEFORE, &profile, NULL) == 0);
        sp_profile_free(&profile);
    }
    int found = 0;
    SP_EACH (row, pair.figures)
        found += strcmp(row->figure->key, "off_cpu_s") == 0 && isnan(row->value[SP_BEFORE]) &&
                 row->value[SP_AFTER] == 3;
    CU_ASSERT_EQUAL(found, 1);
    sp_comparison_free(&pair);
}

/* One task of 60 ms ends a run of 40 tasks of 2 ms, or is cut into 30 more of those. */
static void splitting_a_long_task_is_no_noise(void)
{
    struct sp_comparison pair = {0};
    for (enum sp_side which = 0; which < SP_SIDES; which++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 2);
        for (int i = 0; i < (which ? 70 : 41); i++)
            ADD_TASK(&run, .time = (!which && i == 40 ? 60 : 2) * MILLISECOND);
        REQUIRE(sp_comparison_add(&pair, which, &run.profile, synthetic_analyse(&run)) == 0);
        synthetic_free(&run);
    }
    REQUIRE(sp_comparison_judge(&pair) == 0);
    CU_ASSERT_DOUBLE_EQUAL(sp_change_delta(&pair.run), -0.030, 1e-9);
    CU_ASSERT(pair.run.significant && pair.main_factor == SP_FROM_SCHEDULE);
    sp_comparison_free(&pair);
}

UNIT_MAIN(UNIT(series_on_a_drifting_machine_differ_at_most_once_in_20),
          UNIT(splitting_a_long_task_is_no_noise),
          UNIT(a_declared_figure_is_summed_over_workers_and_averaged_over_runs),
          UNIT(repeats_tell_drift_from_change), UNIT(a_kernel_that_some_runs_lack_took_no_time_in_them),
          UNIT(a_doubled_time_is_never_noise), UNIT(a_slower_kernel_on_the_critical_path_is_still_the_kernel),
          UNIT(a_disturbed_machine_is_no_regression),
          UNIT(a_slower_kernel_comes_first_with_its_size_and_region),
          UNIT(a_slower_kernel_in_a_chain_is_still_the_kernel),
          UNIT(pinning_is_the_schedule_and_fewer_workers_are_not), UNIT(jitter_is_noise_and_hides_no_change),
          UNIT(one_interrupted_task_is_no_regression))
