/* Runs with one fault each, whose costs follow from how they are made. */
#include "synthetic.h"
#include "tool/report/report.h"
#include "tool/report/sections/diagnosis.h"
#include "unit.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define NEAR(seconds, ms) CU_ASSERT_DOUBLE_EQUAL((seconds)*1e3, (ms), 1e-6)

/* Checks the first finding and, unless `ms` is NAN, its cost. */
static void check_first(struct synthetic *run, enum sp_finding_kind kind, double ms, const char *words)
{
    const struct sp_analysis *analysis = synthetic_analyse(run);
    REQUIRE(analysis->findings.count >= 1 && analysis->findings.count <= 3);
    const struct sp_finding *first = analysis->findings.items;
    if (first->kind != kind)
        printf("\n%s\n", first->sentence);
    CU_ASSERT_STRING_EQUAL(sp_finding_name(first->kind), sp_finding_name(kind));
    CU_ASSERT(strstr(first->sentence, words) != NULL);
    if (!isnan(ms))
        NEAR(first->cost, ms);
}

static void add_many(struct synthetic *run, int count, struct synthetic_task task)
{
    while (count--)
        synthetic_add(run, &task);
}

static void a_chain_idles_all_other_workers(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 4);
    for (uint32_t i = 0, last = SP_NONE; i < 40; i++)
        last = ADD_TASK(&run, .kernel = "link", .time = MILLISECOND, NEEDS(last));
    check_first(&run, SP_FINDING_CHAIN, 30, "40.0 ms in 40 tasks, 100.0% of it in link");
    CU_ASSERT_EQUAL(run.analysis.findings.count, 1);
    CU_ASSERT_DOUBLE_EQUAL(run.analysis.parallelism, 1, 1e-9);
    synthetic_free(&run);
}

/* As on a loaded machine. */
static void a_chain_with_interrupted_tasks_is_still_a_chain(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    for (uint32_t i = 0, last = SP_NONE; i < 40; i++)
        last = ADD_TASK(&run, .time = (i % 8 == 4 ? 7 : 1) * MILLISECOND, NEEDS(last));
    SP_EACH (task, run.trace.tasks)
        task->flops = 1e6;
    check_first(&run, SP_FINDING_CHAIN, 35, "serial chain");
    REQUIRE(run.analysis.findings.count == 2);
    NEAR(run.analysis.findings.items[1].cost, 5 * 6);
    synthetic_free(&run);
}

static void a_slow_submitter_is_found_in_its_region(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    uint32_t outer = sp_profile_timer(&run.profile, SP_REGION, SP_NONE, "step");
    uint32_t inner = sp_profile_timer(&run.profile, SP_REGION, outer, "read");
    REQUIRE(sp_array_extend(&run.trace.spans, 2) == 0);
    run.trace.spans.items[0] = (struct sp_span){0, 200 * MILLISECOND, 0, SP_REGION, outer};
    run.trace.spans.items[1] = (struct sp_span){0, 80 * MILLISECOND, 0, SP_REGION, inner};
    for (int i = 0; i < 21; i++, run.clock[0] += 5 * MILLISECOND)
        ADD_TASK(&run, .time = MILLISECOND);
    check_first(&run, SP_FINDING_SUBMITTER, 90, "mostly in region step/read");
    synthetic_free(&run);
}

static void waits_are_not_blamed_on_the_submitter(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 4);
    for (int i = 0; i < 20; i++) {
        add_many(&run, 5, (struct synthetic_task){.time = MILLISECOND});
        synthetic_wait(&run, 0, SP_NONE);
    }
    check_first(&run, SP_FINDING_WAITS, 20 * 0.75, "19 times in starpu_task_wait_for_all");
    synthetic_free(&run);
}

/* As on a loaded machine, where an idle worker is not running when its task comes. */
static void late_workers_are_no_fault_where_work_is_short(void)
{
    for (int waits = 0; waits <= 1; waits++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 4);
        for (int i = 0; i < 40; i++) {
            ADD_TASK(&run, .time = MILLISECOND, .neglect = 3 * MILLISECOND);
            if (waits)
                synthetic_wait(&run, 0, SP_NONE);
            else
                run.clock[0] += 2 * MILLISECOND;
        }
        check_first(&run, waits ? SP_FINDING_WAITS : SP_FINDING_SUBMITTER, NAN, "Expected gain");
        CU_ASSERT(run.analysis.split.time[SP_SCHEDULING] > 2 * run.analysis.split.time[SP_SUBMISSION]);
        synthetic_free(&run);
    }
}

/* Each task's callback submits the next, while the program is in its only wait. */
static void tasks_that_submit_tasks_are_not_the_programs_waits(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 4);
    for (uint32_t i = 0; i < 41; i++, run.clock[0] += MILLISECOND) {
        ADD_TASK(&run, .time = MILLISECOND);
        run.trace.tasks.items[i].submitter = i ? i - 1 : SP_NONE;
    }
    run.clock[0] = 0;
    synthetic_wait(&run, 0, SP_NONE);
    check_first(&run, SP_FINDING_SUBMITTER, 30, "a task or its callback");
    synthetic_free(&run);
}

static void open_windows(struct synthetic *run, int64_t count)
{
    REQUIRE(sp_array_extend(&run->trace.windows, (size_t)count) == 0);
    for (int64_t i = 0; i < count; i++)
        run->trace.windows.items[i] =
            (struct sp_window){0, 100 * i * MILLISECOND, (100 * i + 25) * MILLISECOND};
}

/* Measuring a thing five times must not change what is wrong with it. */
static void each_window_has_its_own_tail_and_late_rank(void)
{
    for (int ranks = 1; ranks <= 2; ranks++) {
        struct synthetic run;
        synthetic_begin(&run, ranks, 2 / ranks);
        open_windows(&run, 5);
        for (int64_t i = 0; i < 5; i++) {
            run.clock[0] = run.clock[1] = 100 * i * MILLISECOND;
            ADD_TASK(&run, .time = MILLISECOND);
            add_many(&run, ranks == 1 ? 1 : 21,
                     (struct synthetic_task){
                         .kernel = "more", .rank = ranks - 1, .time = (ranks == 1 ? 21 : 1) * MILLISECOND});
            for (int rank = 0; rank < ranks; rank++)
                synthetic_wait(&run, rank, SP_NONE);
        }
        check_first(&run, ranks == 1 ? SP_FINDING_TAIL : SP_FINDING_RANKS, 50, "Expected gain");
        synthetic_free(&run);
    }
}

static void slow_callbacks_are_not_small_tasks(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 1);
    add_many(&run, 11, (struct synthetic_task){.time = 300 * MICROSECOND, .after = 4000000});
    check_first(&run, SP_FINDING_GRANULARITY, NAN, "slow callbacks");
    CU_ASSERT_DOUBLE_EQUAL(run.analysis.findings.items->cost, 0.040, 0.0002);
    synthetic_free(&run);
}

static void one_long_task_is_a_tail(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    add_many(&run, 10, (struct synthetic_task){.time = MILLISECOND});
    ADD_TASK(&run, .kernel = "long", .time = 20 * MILLISECOND);
    check_first(&run, SP_FINDING_TAIL, 10, "more tasks");
    synthetic_free(&run);
}

static void pinned_tasks_name_their_worker(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    add_many(&run, 41, (struct synthetic_task){.pinned = true, .worker = 1, .time = MILLISECOND});
    check_first(&run, SP_FINDING_SCHEDULING, 20, "CPU 1 ran 41 tasks and CPU 0 ran 0");
    synthetic_free(&run);
}

static void tiny_tasks_are_not_a_slow_submitter(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 4);
    for (int i = 0; i < 5000; i++, run.clock[0] += 4 * MICROSECOND)
        ADD_TASK(&run, .time = 200, .neglect = 800, .before = 300, .after = 500);
    check_first(&run, SP_FINDING_GRANULARITY, NAN, "a kernel takes 200 ns");
    synthetic_free(&run);

    synthetic_begin(&run, 1, 4);
    for (int i = 0; i < 500; i++, run.clock[0] += MILLISECOND)
        ADD_TASK(&run, .time = 200, .neglect = 800, .before = 300, .after = 500);
    check_first(&run, SP_FINDING_SUBMITTER, NAN, "own code");
    synthetic_free(&run);
}

static void waiting_for_data_is_transfers(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 1);
    add_many(&run, 11, (struct synthetic_task){.time = MILLISECOND, .before = 2000000, .fetch = 2000000});
    check_first(&run, SP_FINDING_TRANSFERS, 20, "waited for its data");
    synthetic_free(&run);
}

/* Rank 2 starts 50 ms late; its data goes to rank 0, and from there to rank 1. */
static void lateness_is_traced_to_its_source(void)
{
    struct synthetic run;
    synthetic_begin(&run, 3, 2);
    run.clock[2] = 50 * MILLISECOND;
    uint32_t last = SP_NONE;
    for (int rank = 2, i = 0; i < 3; i++, rank = (rank + 1) % 3) {
        if (i)
            last = ADD_TASK(&run, .kind = SP_TASK_RECEIVE, .rank = rank, NEEDS(last));
        last = ADD_TASK(&run, .rank = rank, .time = MILLISECOND, NEEDS(last));
        last = ADD_TASK(&run, .kind = SP_TASK_SEND, .rank = rank, NEEDS(last));
    }
    check_first(&run, SP_FINDING_RANKS, NAN, "Rank 2 is late");
    CU_ASSERT(strstr(run.analysis.findings.items->sentence, "before it submits") != NULL);
    NEAR(run.analysis.split.time[SP_COMMUNICATION], 2 * 51 + 2 * 52);
    NEAR(run.analysis.critical_path, 3);
    synthetic_free(&run);
}

static void a_rank_with_more_work_is_late_too(void)
{
    struct synthetic run;
    synthetic_begin(&run, 2, 1);
    add_many(&run, 10, (struct synthetic_task){.rank = 0, .time = MILLISECOND});
    add_many(&run, 30, (struct synthetic_task){.rank = 1, .time = MILLISECOND});
    check_first(&run, SP_FINDING_RANKS, 10, "It ran 30 tasks, against 10");
    synthetic_free(&run);
}

/* The seven other workers wait at the barrier for each spike, which is the spike's doing. */
static void spikes_are_charged_the_idleness_that_they_cause(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 8);
    for (int step = 0; step < 20; step++) {
        ADD_TASK(&run, .time = step % 7 == 3 ? 21 * MILLISECOND : MILLISECOND);
        add_many(&run, 7, (struct synthetic_task){.time = MILLISECOND});
        synthetic_wait(&run, 0, SP_NONE);
    }
    check_first(&run, SP_FINDING_OUTLIERS, 60, "3 tasks took far longer");
    CU_ASSERT_EQUAL(run.analysis.outliers.count, 3);
    NEAR(run.analysis.kernels.items->median, 1);
    NEAR(run.analysis.kernels.items->p99, 21);
    synthetic_free(&run);
}

static void a_slow_first_call_is_warm_up(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    add_many(&run, 2, (struct synthetic_task){.time = 31 * MILLISECOND});
    add_many(&run, 40, (struct synthetic_task){.time = MILLISECOND});
    check_first(&run, SP_FINDING_WARM_UP, 30, "took 31.0 ms instead of 1.00 ms");
    CU_ASSERT_EQUAL(run.analysis.kernels.items->warm_ups, 2);
    CU_ASSERT_EQUAL(run.analysis.kernels.items->outliers, 0);
    synthetic_free(&run);
}

static void a_slow_worker_is_not_many_outliers(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 4);
    for (int worker = 0; worker < 4; worker++)
        add_many(&run, worker == 2 ? 20 : 60,
                 (struct synthetic_task){
                     .pinned = true, .worker = worker, .time = (worker == 2 ? 3 : 1) * MILLISECOND});
    check_first(&run, SP_FINDING_SLOW_WORKER, 10, "CPU 2 takes 3.00 times as long");
    CU_ASSERT_EQUAL(run.analysis.outliers.count, 0);
    synthetic_free(&run);
}

static void other_sizes_and_kinds_of_worker_are_no_outliers(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    run.profile.workers.items[1].kind = "CUDA";
    add_many(&run, 400,
             (struct synthetic_task){.pinned = true, .worker = 1, .time = MILLISECOND, .bytes = 1000});
    add_many(&run, 30, (struct synthetic_task){.pinned = true, .time = 10 * MILLISECOND, .bytes = 1000});
    add_many(&run, 2, (struct synthetic_task){.pinned = true, .time = 50 * MILLISECOND, .bytes = 5000});
    check_first(&run, SP_FINDING_HEALTHY, 0, "healthy");
    CU_ASSERT_EQUAL(run.analysis.outliers.count, 0);
    CU_ASSERT(isnan(run.analysis.workers.items[0].slowness));
    synthetic_free(&run);
}

static void cholesky_has_a_chain_of_3t_minus_2_and_is_healthy(void)
{
    for (size_t tiles = 1; tiles <= 16; tiles++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 2);
        synthetic_cholesky(&run, tiles, MILLISECOND);
        if (tiles >= 12)
            check_first(&run, SP_FINDING_HEALTHY, 0, "speed up gemm");
        else
            synthetic_analyse(&run);
        CU_ASSERT_EQUAL(run.analysis.longest_chain, 3 * tiles - 2);
        synthetic_free(&run);
    }
}

static void time_between_windows_is_left_out(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    open_windows(&run, 3);
    for (int64_t i = 0; i < 3; i++) {
        run.clock[0] = (100 * i + 7) * MILLISECOND;
        add_many(&run, 20, (struct synthetic_task){.time = MILLISECOND});
    }
    check_first(&run, SP_FINDING_HEALTHY, 0, "100.0%");
    NEAR(run.analysis.makespan, 30);
    synthetic_free(&run);
}

static bool says(const struct synthetic *run, const char *words)
{
    struct sp_tables tables = {0};
    sp_report_tables(&tables, &(struct sp_report){.profile = &run->profile,
                                                  .analysis = &run->analysis,
                                                  .sections = SP_SECTION_DIAGNOSIS});
    bool found = false;
    SP_EACH (table, tables.list)
        SP_EACH (remark, table->remarks)
            found |= strstr(*remark, words) != NULL;
    sp_tables_free(&tables);
    return found;
}

static void missing_data_is_named(void)
{
    const char *const words[] = {"trace is partial", "not in the trace", "within one rank", "is imported"};
    for (size_t missing = 0; missing < SP_LENGTH(words); missing++) {
        struct synthetic run;
        synthetic_begin(&run, 2, 1);
        ADD_TASK(&run, .time = MILLISECOND);
        bool *flags[] = {&run.trace.complete, &run.trace.edges_known, &run.trace.ranks_linked,
                         &run.trace.details_known};
        *flags[missing] = false;
        synthetic_analyse(&run);
        for (size_t i = 0; i < SP_LENGTH(words); i++)
            CU_ASSERT_EQUAL(says(&run, words[i]), i == missing);
        synthetic_free(&run);
    }
}

static void a_long_set_up_is_not_passed_over(void)
{
    for (int64_t seconds = 0; seconds <= 1; seconds++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 2);
        run.clock[0] = (1000 * seconds + 20) * MILLISECOND;
        add_many(&run, 20, (struct synthetic_task){.time = MILLISECOND});
        synthetic_analyse(&run);
        CU_ASSERT_EQUAL(says(&run, "Expected gain: up to 1.02 s (99.0% of the run)"), seconds);
        CU_ASSERT_EQUAL(run.analysis.findings.items->kind, seconds ? SP_FINDING_SERIAL : SP_FINDING_HEALTHY);
        synthetic_free(&run);
    }
}

/* As in Chameleon, which runs a tiny task on each worker when it starts. */
static void a_brief_first_stage_does_not_hide_a_long_set_up(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    add_many(&run, 2, (struct synthetic_task){.kernel = "greet", .time = MILLISECOND});
    synthetic_wait(&run, 0, SP_NONE);
    run.clock[0] += 1000 * MILLISECOND;
    add_many(&run, 200, (struct synthetic_task){.time = 10 * MILLISECOND});
    check_first(&run, SP_FINDING_SERIAL, 1000 + 1e-6 / 2, "Serial code");
    synthetic_free(&run);
}

static void no_task_and_no_time_give_null_and_never_nan(void)
{
    for (int tasks = 0; tasks <= 1; tasks++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 2);
        add_many(&run, tasks, (struct synthetic_task){.time = 0});
        json_t *json = sp_diagnosis_json(synthetic_analyse(&run), &run.profile);
        REQUIRE(json);
        CU_ASSERT_EQUAL(says(&run, "holds no task"), !tasks);
        CU_ASSERT_EQUAL(json_is_null(json_object_get(json, "makespan_s")), !tasks);
        CU_ASSERT(json_is_null(json_object_get(json, "parallelism")));
        json_decref(json);
        synthetic_free(&run);
    }
}

UNIT_MAIN(UNIT(a_chain_idles_all_other_workers), UNIT(a_chain_with_interrupted_tasks_is_still_a_chain),
          UNIT(a_slow_submitter_is_found_in_its_region), UNIT(waits_are_not_blamed_on_the_submitter),
          UNIT(late_workers_are_no_fault_where_work_is_short), UNIT(one_long_task_is_a_tail),
          UNIT(pinned_tasks_name_their_worker), UNIT(tiny_tasks_are_not_a_slow_submitter),
          UNIT(waiting_for_data_is_transfers), UNIT(lateness_is_traced_to_its_source),
          UNIT(a_rank_with_more_work_is_late_too), UNIT(spikes_are_charged_the_idleness_that_they_cause),
          UNIT(a_slow_first_call_is_warm_up), UNIT(a_slow_worker_is_not_many_outliers),
          UNIT(other_sizes_and_kinds_of_worker_are_no_outliers),
          UNIT(cholesky_has_a_chain_of_3t_minus_2_and_is_healthy), UNIT(time_between_windows_is_left_out),
          UNIT(missing_data_is_named), UNIT(tasks_that_submit_tasks_are_not_the_programs_waits),
          UNIT(each_window_has_its_own_tail_and_late_rank), UNIT(slow_callbacks_are_not_small_tasks),
          UNIT(a_long_set_up_is_not_passed_over), UNIT(a_brief_first_stage_does_not_hide_a_long_set_up),
          UNIT(no_task_and_no_time_give_null_and_never_nan))
