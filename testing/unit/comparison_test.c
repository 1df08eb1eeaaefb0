/* Pairs of made-up runs that differ in one known way, compared with and without their traces. */
#include "analysis/compare/comparison.h"
#include "synthetic.h"
#include "unit.h"

#include <math.h>
#include <string.h>

struct variant {
    double large, small; /* added shares of the kernel "solve"'s time, at its two data sizes */
    double jitter;
    int64_t spike;
    double stretched; /* the share of the tasks that take three times as long */
    int64_t panel;    /* the time of a kernel that every hundredth task, and all later ones, wait for */
    int extra_workers;
    bool pinned, chained;
};

struct pair {
    struct synthetic runs[SP_SIDES];
    struct sp_comparison comparison;
};

static void make_run(struct synthetic *run, const struct variant *variant, uint64_t *seed)
{
    synthetic_begin(run, 1, 4 + variant->extra_workers);
    uint32_t last = SP_NONE, panel = SP_NONE;
    for (int i = 0; i < 300; i++) {
        const char *kernel = i % 3 ? "solve" : "copy";
        double time = i % 3 == 0 ? 2e6 : i % 3 == 1 ? 8e6 * (1 + variant->large) : 1e6 * (1 + variant->small);
        time *= 1 + variant->jitter * (2 * unit_uniform(seed) - 1);
        time *= unit_uniform(seed) < variant->stretched ? 3 : 1;
        if (variant->panel && i % 100 == 0)
            panel = ADD_TASK(run, .kernel = "panel", .time = variant->panel, NEEDS(last));
        run->region = sp_profile_timer(&run->profile, SP_REGION, SP_NONE, kernel);
        last = ADD_TASK(run, .kernel = kernel, .time = (int64_t)time + (i == 150 ? variant->spike : 0),
                        .bytes = i % 3 == 1 ? 8000 : 1000, .pinned = variant->pinned,
                        NEEDS(variant->chained ? last : panel));
    }
    synthetic_analyse(run);
}

static const struct sp_comparison *compare(struct pair *pair, struct variant before, struct variant after,
                                           bool traced, uint64_t seed)
{
    struct sp_compared_run runs[SP_SIDES];
    for (int which = 0; which < SP_SIDES; which++) {
        struct synthetic *run = &pair->runs[which];
        make_run(run, which == SP_BEFORE ? &before : &after, &seed);
        runs[which] = (struct sp_compared_run){&run->profile, traced ? &run->analysis : NULL};
    }
    REQUIRE(sp_compare(&pair->comparison, runs) == 0);
    const double *factors = pair->comparison.factors;
    CU_ASSERT_DOUBLE_EQUAL(factors[0] + factors[1] + factors[2], sp_change_delta(&pair->comparison.run),
                           1e-12);
    return &pair->comparison;
}

static void free_pair(struct pair *pair)
{
    sp_comparison_free(&pair->comparison);
    synthetic_free(&pair->runs[SP_BEFORE]);
    synthetic_free(&pair->runs[SP_AFTER]);
}

static void a_slower_kernel_comes_first_with_its_size_and_region(void)
{
    for (int traced = 0; traced <= 1; traced++) {
        struct pair pair;
        const struct sp_comparison *found =
            compare(&pair, (struct variant){0}, (struct variant){.large = 0.3}, traced, 1);
        const struct sp_change *kernels = found->changes[SP_BY_KERNEL].items;
        CU_ASSERT_STRING_EQUAL(kernels[0].name, "solve");
        CU_ASSERT_DOUBLE_EQUAL(sp_change_delta(&kernels[0]), 100 * 0.008 * 0.3, 1e-6);
        CU_ASSERT(kernels[0].significant && !kernels[1].significant);
        CU_ASSERT_EQUAL(found->main_factor, SP_FACTOR_KERNELS);
        CU_ASSERT(sp_comparison_regressed(found, 0.10) && !sp_comparison_regressed(found, 0.30));
        REQUIRE(found->changes[SP_BY_SIZE].count == (traced ? 3 : 0));
        SP_EACH (size, found->changes[SP_BY_SIZE])
            CU_ASSERT_EQUAL(size->significant, size->bytes == 8000);
        SP_EACH (region, found->changes[SP_BY_REGION])
            CU_ASSERT_EQUAL(region->significant, strcmp(region->name, "solve") == 0);
        free_pair(&pair);
    }
}

/* Three of four workers idle for longer, and yet the schedule is the same. */
static void a_slower_kernel_in_a_chain_is_still_the_kernel(void)
{
    struct pair pair;
    const struct sp_comparison *found = compare(&pair, (struct variant){.chained = true},
                                                (struct variant){.chained = true, .large = 0.3}, true, 1);
    CU_ASSERT_DOUBLE_EQUAL(found->factors[SP_FACTOR_KERNELS], 0.24, 1e-6);
    free_pair(&pair);
}

/* The panel is little of the work, but all other workers idle through it. */
static void a_slower_kernel_on_the_critical_path_is_still_the_kernel(void)
{
    const struct variant fast = {.extra_workers = 28, .panel = 10 * MILLISECOND};
    const struct variant slow = {.extra_workers = 28, .panel = 20 * MILLISECOND};
    for (int traced = 0; traced <= 1; traced++) {
        for (int worse = 0; worse <= 1; worse++) {
            struct pair pair;
            const struct sp_comparison *found =
                compare(&pair, worse ? fast : slow, worse ? slow : fast, traced, 1);
            CU_ASSERT_EQUAL(found->main_factor, SP_FACTOR_KERNELS);
            CU_ASSERT_DOUBLE_EQUAL(found->factors[SP_FACTOR_KERNELS], worse ? 0.03 : -0.03, 1e-6);
            free_pair(&pair);
        }
    }
}

static void a_doubled_time_is_never_noise(void)
{
    for (int traced = 0; traced <= 1; traced++) {
        struct pair pair;
        const struct sp_comparison *found =
            compare(&pair, (struct variant){0}, (struct variant){.spike = 3000 * MILLISECOND}, traced, 1);
        CU_ASSERT(sp_comparison_regressed(found, 0.10));
        CU_ASSERT(found->changes[SP_BY_KERNEL].items->significant);
        free_pair(&pair);
    }
}

static void pinning_is_the_schedule_and_fewer_workers_are_not(void)
{
    struct pair pair;
    const struct sp_comparison *found =
        compare(&pair, (struct variant){0}, (struct variant){.pinned = true}, true, 1);
    CU_ASSERT_EQUAL(found->main_factor, SP_FACTOR_SCHEDULE);
    CU_ASSERT_STRING_EQUAL(found->changes[SP_BY_CAUSE].items->name, "scheduling");
    CU_ASSERT_EQUAL(found->settings.count, 0);
    free_pair(&pair);

    found = compare(&pair, (struct variant){.extra_workers = 4}, (struct variant){0}, true, 1);
    CU_ASSERT_EQUAL(found->main_factor, SP_FACTOR_WORKERS);
    REQUIRE(found->settings.count == 1);
    CU_ASSERT_STRING_EQUAL(found->settings.items->value[SP_BEFORE], "8");
    free_pair(&pair);
}

static void jitter_is_noise_and_hides_no_change(void)
{
    for (uint64_t seed = 1; seed <= 50; seed++) {
        struct pair pair;
        struct variant noisy = {.jitter = 0.2}, slower = {.jitter = 0.2, .large = 0.3};
        const struct sp_comparison *found = compare(&pair, noisy, noisy, seed % 2, seed);
        CU_ASSERT(!sp_comparison_regressed(found, 0.05));
        SP_EACH (kernel, found->changes[SP_BY_KERNEL])
            CU_ASSERT(!kernel->significant);
        free_pair(&pair);
        CU_ASSERT(sp_comparison_regressed(compare(&pair, noisy, slower, seed % 2, seed), 0.10));
        free_pair(&pair);
    }
}

static void one_interrupted_task_is_no_regression(void)
{
    struct pair pair;
    const struct sp_comparison *found =
        compare(&pair, (struct variant){0}, (struct variant){.spike = 160 * MILLISECOND}, false, 1);
    CU_ASSERT(sp_change_delta(&found->run) > 0.1 * found->run.time[SP_BEFORE]);
    CU_ASSERT(!sp_comparison_regressed(found, 0.10));
    free_pair(&pair);
}

static void a_disturbed_machine_is_no_regression(void)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct pair pair;
        const struct sp_comparison *found =
            compare(&pair, (struct variant){0}, (struct variant){.stretched = 0.25}, true, seed);
        CU_ASSERT(sp_change_delta(&found->run) > 0.2 * found->run.time[SP_BEFORE]);
        CU_ASSERT(!sp_comparison_regressed(found, 0.10));
        free_pair(&pair);
    }
}

UNIT_MAIN(UNIT(a_doubled_time_is_never_noise), UNIT(a_slower_kernel_on_the_critical_path_is_still_the_kernel),
          UNIT(a_disturbed_machine_is_no_regression),
          UNIT(a_slower_kernel_comes_first_with_its_size_and_region),
          UNIT(a_slower_kernel_in_a_chain_is_still_the_kernel),
          UNIT(pinning_is_the_schedule_and_fewer_workers_are_not), UNIT(jitter_is_noise_and_hides_no_change),
          UNIT(one_interrupted_task_is_no_regression))
