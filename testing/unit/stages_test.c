/* Made-up runs whose stages are known, and the narrowing of a run to a part. */
#include "synthetic.h"
#include "tool/analysis/narrow.h"
#include "tool/graph/rebuild.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

#define NEAR(seconds, ms) CU_ASSERT_DOUBLE_EQUAL((seconds)*1e3, (ms), 1e-6)

/* Tasks of a millisecond, and a wait for them. */
static void burst(struct synthetic *run, const char *kernel, int count, bool chained)
{
    for (uint32_t last = SP_NONE; count--;)
        last = ADD_TASK(run, .kernel = kernel, .time = MILLISECOND, NEEDS(chained ? last : SP_NONE));
    synthetic_wait(run, 0, SP_NONE);
}

/* `wanted` has each stage's number of tasks. */
static void check_stages(struct synthetic *run, const char *wanted)
{
    const struct sp_stages *stages = &synthetic_analyse(run)->stages;
    char found[128] = "";
    for (size_t i = 0, used = 0; i < stages->count; i++)
        used += (size_t)snprintf(found + used, sizeof found - used, "%s%zu", i ? " " : "",
                                 stages->items[i].tasks);
    if (strcmp(found, wanted) != 0)
        fprintf(stderr, "stages of %s tasks, not %s\n", found, wanted);
    CU_ASSERT_STRING_EQUAL(found, wanted);
}

static void time_steps_stay_together(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    burst(&run, "fill", 100, false);
    for (int step = 0; step < 200; step++) {
        burst(&run, "flux", 4, false);
        burst(&run, "update", 2, false);
        if (step == 120)
            burst(&run, "checkpoint", 1, false);
    }
    burst(&run, "check", 50, false);
    check_stages(&run, "100 1201 50");
    synthetic_free(&run);
}

static void markers_between_stages_do_not_join_them(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    const char *const kernels[] = {"fill", "factor", "solve"};
    for (int i = 0; i < 3; i++) {
        burst(&run, "marker", 1, false);
        burst(&run, kernels[i], 100 + i, false);
    }
    check_stages(&run, "1 100 1 101 1 102");
    synthetic_free(&run);
}

static void one_kernel_can_do_two_jobs(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 4);
    burst(&run, "work", 200, false);
    burst(&run, "work", 60, true);
    check_stages(&run, "200 60");
    synthetic_free(&run);
}

/* Three like steps of tiny tasks, in the second of which one task takes 10 ms. */
static void a_task_that_lost_its_core_makes_no_stage(void)
{
    for (int lost_it = 0; lost_it <= 1; lost_it++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 1);
        for (int i = 1; i <= 3000; i++) {
            int64_t delay = i == 1500 ? 10 * MILLISECOND : 0;
            uint32_t task = ADD_TASK(&run, .time = MICROSECOND + delay, .after = 50 * MICROSECOND);
            run.trace.tasks.items[task].off_core = lost_it * delay;
            if (i % 1000 == 0)
                synthetic_wait(&run, 0, SP_NONE);
        }
        CU_ASSERT_EQUAL(synthetic_analyse(&run)->stages.count, lost_it ? 1 : 3);
        synthetic_free(&run);
    }
}

static void workers_that_catch_up_make_no_stage(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    uint64_t seed = 1;
    const char *const kernels[] = {"panel", "solve", "update"};
    for (int i = 0; i < 900; i++, run.clock[0] += (int64_t)unit_random(&seed, 3) * MILLISECOND)
        ADD_TASK(&run, .kernel = kernels[unit_random(&seed, 3)], .time = MILLISECOND);
    check_stages(&run, "900");
    synthetic_free(&run);
}

static void the_headline_names_its_stage_and_pauses_are_shown(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 4);
    run.clock[0] = 30 * MILLISECOND;
    burst(&run, "sweep", 200, false);
    run.clock[0] += 20 * MILLISECOND;
    burst(&run, "link", 80, true);
    check_stages(&run, "200 80");
    const struct sp_analysis *analysis = &run.analysis;
    NEAR(analysis->before, 30);
    NEAR(analysis->gaps[1], 20);
    NEAR(sp_stage_analysis(analysis, 0)->critical_path, 1);
    NEAR(sp_stage_analysis(analysis, 1)->area_bound, 20);
    CU_ASSERT_EQUAL(sp_stage_analysis(analysis, 0)->findings.items->kind, SP_FINDING_HEALTHY);
    REQUIRE(analysis->findings.count == 2);
    const struct sp_finding *findings = analysis->findings.items;
    CU_ASSERT(findings[0].kind == SP_FINDING_CHAIN && findings[0].stage == 2);
    CU_ASSERT(strstr(findings[0].sentence, "In stage 2 (100 ms to 180 ms): A serial chain") != NULL);
    NEAR(findings[0].cost, 60);
    CU_ASSERT(strstr(findings[1].sentence, "between stages 1 and 2") != NULL);
    NEAR(findings[1].cost, 20);
    synthetic_free(&run);
}

/* Two tiny tasks start a device, long before the work. */
static void a_start_up_is_serial_time_and_no_slow_submission(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    burst(&run, "start", 1, false);
    run.clock[0] += 500 * MILLISECOND;
    burst(&run, "work", 400, false);
    check_stages(&run, "1 400");
    NEAR(run.analysis.gaps[1], 500);
    CU_ASSERT_EQUAL(sp_stage_analysis(&run.analysis, 0)->findings.count, 0);
    REQUIRE(run.analysis.findings.count == 1);
    CU_ASSERT_EQUAL(run.analysis.findings.items->kind, SP_FINDING_SERIAL);
    CU_ASSERT_EQUAL(sp_stage_analysis(&run.analysis, 1)->findings.items->kind, SP_FINDING_HEALTHY);
    synthetic_free(&run);
}

static void add_random_tasks(struct synthetic *run, uint64_t *seed)
{
    for (uint64_t bursts = 1 + unit_random(seed, 40); bursts--;
         run->clock[0] += (int64_t)unit_random(seed, 50)) {
        char kernel[16];
        snprintf(kernel, sizeof kernel, "k%d", (int)unit_random(seed, 100));
        for (uint64_t count = 1 + unit_random(seed, 6); count--;) {
            uint32_t earlier = (uint32_t)unit_random(seed, run->trace.tasks.count + 1);
            ADD_TASK(run, .kernel = kernel, .time = 1 + (int64_t)unit_random(seed, 300),
                     NEEDS(earlier < run->trace.tasks.count ? earlier : SP_NONE));
        }
        if (unit_random(seed, 3))
            synthetic_wait(run, 0, SP_NONE);
    }
}

static void check_part(const struct synthetic *run, const struct sp_trace *part, struct sp_interval interval)
{
    size_t wanted = 0;
    SP_EACH (task, run->trace.tasks)
        wanted += interval.from <= task->end && task->end <= interval.to;
    REQUIRE(part->tasks.count == wanted);
    for (size_t i = 0; i < part->tasks.count; i++) {
        size_t number = sp_task_number(part, i), count, whole_count;
        CU_ASSERT_EQUAL(part->tasks.items[i].end, run->trace.tasks.items[number].end);
        const uint32_t *own = sp_trace_predecessors(part, i, &count);
        const uint32_t *whole = sp_trace_predecessors(&run->trace, number, &whole_count);
        CU_ASSERT_EQUAL(count, whole_count && run->trace.tasks.items[*whole].end >= interval.from);
        if (count && whole_count)
            CU_ASSERT_EQUAL(sp_task_number(part, *own), *whole);
    }
}

static bool has_same_links(const struct sp_trace *a, const struct sp_trace *b)
{
    bool same = a->tasks.count == b->tasks.count && a->edges.count == b->edges.count;
    for (size_t i = 0; same && i < a->tasks.count; i++) {
        const struct sp_task *left = &a->tasks.items[i], *right = &b->tasks.items[i];
        same = left->end == right->end && left->submitter == right->submitter &&
               left->first_edge == right->first_edge;
    }
    for (size_t i = 0; same && i < a->edges.count; i++)
        same = a->edges.items[i] == b->edges.items[i];
    return same;
}

/* A stage's view equals its copy, takes no room for its tasks, and leaves the whole as it was. */
static void check_view(const struct synthetic *run, const struct sp_trace *copy, size_t place)
{
    const struct sp_stages *stages = &run->analysis.stages;
    struct sp_trace before;
    struct sp_stage_view view;
    REQUIRE(sp_narrow_trace(&before, &run->trace, stages, (struct sp_interval){0, INT64_MAX}) == 0);
    REQUIRE(sp_stage_view_open(&view, &run->trace, stages, place) == 0);
    CU_ASSERT(has_same_links(&view.part, copy));
    CU_ASSERT_PTR_EQUAL(view.part.tasks.items, &run->trace.tasks.items[sp_task_number(copy, 0)]);
    sp_stage_view_close(&view);
    CU_ASSERT(has_same_links(&run->trace, &before));
    sp_trace_free(&before);
}

static void stages_share_out_the_tasks_and_narrowing_keeps_them(void)
{
    size_t most = 0;
    for (uint64_t round = 1; round <= 300; round++) {
        struct synthetic run;
        uint64_t seed = round;
        synthetic_begin(&run, 1, 1 + (int)unit_random(&seed, 3));
        add_random_tasks(&run, &seed);
        const struct sp_stages *stages = &synthetic_analyse(&run)->stages;
        size_t tasks = 0;
        double time = 0;
        for (size_t i = 0; i < stages->count; i++) {
            struct sp_trace part;
            struct sp_stages own;
            REQUIRE(sp_narrow_trace(&part, &run.trace, stages, sp_stage_interval(stages, i)) == 0);
            check_part(&run, &part, sp_stage_interval(stages, i));
            CU_ASSERT_FALSE(part.part.cuts_tasks);
            REQUIRE(sp_find_stages(&own, &part) == 0);
            CU_ASSERT(own.count == 1 && own.items[0].number == i + 1 &&
                      own.items[0].tasks == stages->items[i].tasks);
            CU_ASSERT(!i || stages->items[i].submit >= stages->items[i - 1].end);
            tasks += part.tasks.count;
            time += run.analysis.gaps[i] + sp_stage_analysis(&run.analysis, i)->makespan;
            check_view(&run, &part, i);
            sp_trace_free(&part);
        }
        CU_ASSERT_EQUAL(tasks, run.analysis.task_count);
        CU_ASSERT_DOUBLE_EQUAL(time, run.analysis.makespan, 1e-12);
        most = stages->count > most ? stages->count : most;

        struct sp_trace part;
        int64_t from = (int64_t)unit_random(&seed, (uint64_t)run.last_end[0]);
        struct sp_interval interval = {from, from + (int64_t)unit_random(&seed, 5000)};
        REQUIRE(sp_narrow_trace(&part, &run.trace, stages, interval) == 0);
        check_part(&run, &part, interval);
        REQUIRE(sp_narrow_profile(&run.profile, &part) == 0);
        REQUIRE(sp_rebuild_figures(&run.profile, &part, NULL) == 0);
        size_t counted = 0;
        SP_EACH (kernel, run.profile.kernels)
            SP_EACH (row, kernel->parts)
                counted += row->figures.time.count;
        CU_ASSERT_EQUAL(counted, part.tasks.count);
        sp_trace_free(&part);
        synthetic_free(&run);
    }
    CU_ASSERT_EQUAL(most, SP_MAX_STAGES);
}

UNIT_MAIN(UNIT(a_task_that_lost_its_core_makes_no_stage), UNIT(time_steps_stay_together),
          UNIT(markers_between_stages_do_not_join_them), UNIT(one_kernel_can_do_two_jobs),
          UNIT(workers_that_catch_up_make_no_stage), UNIT(the_headline_names_its_stage_and_pauses_are_shown),
          UNIT(a_start_up_is_serial_time_and_no_slow_submission),
          UNIT(stages_share_out_the_tasks_and_narrowing_keeps_them))
