/* Made-up runs on several numbers of workers, whose kernels slow down in one known way. */
#include "synthetic.h"
#include "tool/analysis/compare/scaling.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

/* 120 tasks of "tally" and 120 of "copy", which take 3 ms and 1 ms on one worker. */
struct variant {
    int workers, ranks;
    double slowness;         /* added to tally's time as a share of it, like the next two */
    double asleep, off_core; /* while it does not compute */
    double cores;            /* 0 for as many as workers */
    double flops;            /* of a task of tally */
    int more_tasks;
    uint64_t bytes;
    double jitter; /* the most by which a whole run is faster or slower */
};

static void describe_cores(struct synthetic *run, const struct variant *variant)
{
    struct sp_profile *profile = &run->profile;
    double whole = 1 + variant->slowness + variant->asleep + variant->off_core;
    SP_EACH (rank, profile->ranks) {
        rank->usable_cores = variant->cores ? variant->cores : variant->workers;
        char cores[32];
        snprintf(cores, sizeof cores, "0-%.0f", rank->usable_cores - 1);
        rank->cores = sp_profile_text(profile, cores);
        rank->before_tasks = rank->after_tasks = 0;
        rank->peak_gflops = 1;
    }
    SP_EACH (worker, profile->workers)
        worker->off_cpu = worker->off_cpu_executing = 0;
    SP_EACH (kernel, profile->kernels) {
        SP_EACH (part, kernel->parts) {
            struct sp_kernel_figures *figures = &part->figures;
            figures->watched = sp_moments_sum(&figures->time);
            if (strcmp(kernel->name, "tally") != 0)
                continue;
            figures->asleep = figures->watched * variant->asleep / whole;
            figures->off_cpu = figures->watched * variant->off_core / whole;
            figures->flops = variant->flops * (double)figures->time.count;
            figures->flops_time = variant->flops ? figures->watched : 0;
            struct sp_worker *worker = sp_profile_worker(profile, part->rank, part->worker);
            worker->off_cpu = worker->off_cpu_executing = figures->off_cpu;
        }
    }
    SP_EACH (worker, profile->workers) {
#define CLEAR(member, ...) worker->member = 0;
        SP_WORKER_IDLE_FIGURES(CLEAR)
    }
}

static void add_run(struct sp_scaling_point *point, const struct variant *variant, uint64_t *seed)
{
    struct synthetic run;
    int ranks = variant->ranks ? variant->ranks : 1;
    synthetic_begin(&run, ranks, variant->workers);
    double speed = 1 + variant->jitter * (2 * unit_uniform(seed) - 1);
    double time = 3e6 * speed * (1 + variant->slowness + variant->asleep + variant->off_core);
    for (int i = 0; i < 120 + variant->more_tasks; i++)
        ADD_TASK(&run, .kernel = "tally", .rank = i % ranks, .time = (int64_t)time, .bytes = variant->bytes);
    for (int i = 0; i < 120; i++)
        ADD_TASK(&run, .kernel = "copy", .rank = i % ranks, .time = (int64_t)(1e6 * speed));
    synthetic_end(&run);
    describe_cores(&run, variant);
    REQUIRE(sp_scaling_point_add(point, &run.profile) == 0);
    point->time += (run.profile.ranks.items->wall - point->time) / (double)point->runs;
    synthetic_free(&run);
}

struct outcome {
    char sentence[512]; /* empty without a finding */
    double cost;
    struct sp_efficiency efficiency, unscaled; /* of the last point */
};

static struct outcome scale(const struct variant *variants, size_t count, int runs, uint64_t seed)
{
    struct sp_scaling_point points[4] = {0};
    struct sp_scaling_point *members[] = {points, points + 1, points + 2, points + 3};
    struct sp_scaling_line line = {members, count, true};
    for (size_t i = 0; i < count * (size_t)runs; i++)
        add_run(&points[i % count], &variants[i % count], &seed);
    struct sp_findings findings = {0};
    sp_scale_points(&line);
    REQUIRE(sp_find_contention(&findings, &line, "") == 0);
    struct outcome outcome = {.cost = findings.items->cost,
                              .efficiency = sp_scaled_efficiency(&points[count - 1]),
                              .unscaled = sp_efficiency_of(&points[count - 1].account)};
    snprintf(outcome.sentence, sizeof outcome.sentence, "%s", findings.count ? findings.items->sentence : "");
    sp_findings_free(&findings);
    for (size_t i = 0; i < count; i++)
        sp_scaling_point_free(&points[i]);
    return outcome;
}

#define SCALE(runs, seed, ...)                                                                               \
    scale((struct variant[]){__VA_ARGS__}, SP_LENGTH(((struct variant[]){__VA_ARGS__})), (runs), (seed))

/* The runs take 480, 240, 210 and 240 ms. */
static void slower_kernels_are_named_with_the_last_workers_that_gain(void)
{
    struct outcome found = SCALE(2, 1, {.workers = 1}, {.workers = 2}, {.workers = 4, .slowness = 1},
                                 {.workers = 8, .slowness = 4});
    CU_ASSERT(strstr(found.sentence, "on 8 workers, tally takes 5.00 times as long as on 1.") != NULL);
    CU_ASSERT(strstr(found.sentence, "Past 4 workers, more gain nothing: 210 ms, against 240 ms on 8") !=
              NULL);
    CU_ASSERT(!strstr(found.sentence, "copy") && !strstr(found.sentence, "sleep"));
    CU_ASSERT_DOUBLE_EQUAL(found.efficiency.factors[SP_FACTOR_SCALING], 4.0 / 16, 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(found.efficiency.overall, 4.0 / 16, 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(found.cost, 0.240 - 0.480 / 8, 1e-9);

    found = SCALE(1, 1, {.workers = 1}, {.workers = 2, .slowness = 0.8});
    CU_ASSERT(strstr(found.sentence, "still gain as far as was measured: 2 are 1.25 times as fast as 1") !=
              NULL);
}

static void no_loss_counts_twice(void)
{
    struct outcome lock = SCALE(2, 1, {.workers = 1}, {.workers = 4, .asleep = 3, .cores = 2});
    CU_ASSERT(strstr(lock.sentence, "added time is sleep") != NULL);
    CU_ASSERT_DOUBLE_EQUAL(lock.unscaled.factors[SP_FACTOR_COMPUTING], 4.0 / 13, 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(lock.efficiency.factors[SP_FACTOR_COMPUTING], 1, 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(lock.efficiency.overall, lock.unscaled.overall, 1e-9);

    /* On one worker, tally runs at half of the peak: 1.5 ms of every 4 are lost. */
    struct outcome rated =
        SCALE(2, 1, {.workers = 1, .flops = 1.5e6}, {.workers = 2, .flops = 1.5e6, .slowness = 1});
    CU_ASSERT_DOUBLE_EQUAL(rated.efficiency.factors[SP_FACTOR_KERNEL_SPEED], 2.5 / 4, 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(rated.efficiency.overall, rated.unscaled.overall, 1e-9);
}

static void what_the_account_explains_is_no_contention(void)
{
    struct outcome crowded = SCALE(2, 1, {.workers = 1}, {.workers = 2, .off_core = 1});
    CU_ASSERT_STRING_EQUAL(crowded.sentence, "");
    CU_ASSERT_DOUBLE_EQUAL(crowded.efficiency.factors[SP_FACTOR_SCALING], 1, 1e-9);
    /* Two hardware threads of one core, a kernel that waits for a timer, and a slower host. */
    CU_ASSERT_STRING_EQUAL(SCALE(2, 1, {.workers = 2}, {.workers = 4, .cores = 2, .slowness = 1}).sentence,
                           "");
    CU_ASSERT_STRING_EQUAL(SCALE(2, 1, {.workers = 1, .asleep = 3}, {.workers = 4, .asleep = 3}).sentence,
                           "");
    CU_ASSERT_STRING_EQUAL(SCALE(2, 1, {.workers = 2}, {.workers = 2, .ranks = 2, .slowness = 1}).sentence,
                           "");
}

static void only_like_work_is_compared(void)
{
    const struct variant others[] = {{.workers = 2, .slowness = 1, .bytes = 200},
                                     {.workers = 2, .slowness = 1, .bytes = 100, .flops = 5},
                                     {.workers = 2, .slowness = 1, .bytes = 100, .more_tasks = -60}};
    for (size_t i = 0; i < SP_LENGTH(others); i++) {
        struct outcome found = SCALE(2, 1, {.workers = 1, .bytes = 100}, others[i]);
        CU_ASSERT(!*found.sentence && isnan(found.efficiency.factors[SP_FACTOR_SCALING]));
    }
    struct outcome weak =
        SCALE(2, 1, {.workers = 1, .flops = 5}, {.workers = 2, .flops = 5, .more_tasks = 120, .slowness = 1});
    CU_ASSERT(strstr(weak.sentence, "tally takes 2.00 times") != NULL);
}

static void noise_is_no_contention_and_hides_none(void)
{
    int alarms = 0;
    int found = 0;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        alarms += *SCALE(3, seed, {.workers = 1, .jitter = 0.4}, {.workers = 2, .jitter = 0.4}).sentence != 0;
        found +=
            *SCALE(5, seed, {.workers = 1, .jitter = 0.15}, {.workers = 2, .jitter = 0.15, .slowness = 0.8})
                 .sentence != 0;
    }
    CU_ASSERT(alarms <= 5 && found >= 95);
}

UNIT_MAIN(UNIT(slower_kernels_are_named_with_the_last_workers_that_gain), UNIT(no_loss_counts_twice),
          UNIT(what_the_account_explains_is_no_contention), UNIT(only_like_work_is_compared),
          UNIT(noise_is_no_contention_and_hides_none))
