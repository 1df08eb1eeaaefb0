/* Predictions whose right answer is a formula, or the same program made again with other workers. */
#include "synthetic.h"
#include "tool/analysis/replay/prediction.h"
#include "unit.h"

#define NEAR(found, wanted) CU_ASSERT_DOUBLE_EQUAL((found), (wanted), 1e-6)

/* In milliseconds. The speed-up is the first kernel's. */
static double predict(struct synthetic *run, size_t workers, double speedup)
{
    struct sp_plan plan;
    struct sp_prediction prediction;
    const double speedups[] = {speedup, 1, 1, 1};
    sp_analysis_free(&run->analysis);
    REQUIRE(sp_plan_build(&plan, &synthetic_analyse(run)->schedule, &run->profile, &run->trace) == 0);
    REQUIRE(sp_predict(&prediction, &plan, &(struct sp_scenario){.workers = workers, .speedups = speedups}) ==
            0);
    sp_plan_free(&plan);
    return 1e3 * prediction.makespan;
}

static void independent_tasks_divide_with_their_runtime_cost(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 1);
    for (int i = 0; i < 60; i++)
        ADD_TASK(&run, .time = MILLISECOND, .after = 250000);
    NEAR(predict(&run, 0, 1), 60 * 1.25 - 0.25);
    NEAR(predict(&run, 4, 1), 15 * 1.25 - 0.25);
    NEAR(predict(&run, 4, 2), 15 * 0.75 - 0.25);
    NEAR(predict(&run, 1000, 1), 1);
    synthetic_free(&run);
}

static void a_chain_gains_from_its_kernel_and_not_from_workers(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    for (uint32_t i = 0, last = SP_NONE; i < 20; i++)
        last = ADD_TASK(&run, .kernel = i % 2 ? "second" : "first", .time = 2 * MILLISECOND, NEEDS(last));
    NEAR(predict(&run, 16, 1), 40);
    NEAR(predict(&run, 2, 4), 25);
    synthetic_free(&run);
}

static void the_submitter_keeps_its_pace(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 1);
    for (int i = 0; i < 20; i++, run.clock[0] += MILLISECOND)
        ADD_TASK(&run, .time = 4 * MILLISECOND);
    NEAR(predict(&run, 1, 1), 80);
    NEAR(predict(&run, 64, 1), 19 + 4);
    synthetic_free(&run);
}

static void work_after_a_wait_moves_with_it(void)
{
    for (int by_task = 0; by_task <= 1; by_task++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 2);
        for (int step = 0; step < 5; step++, run.clock[0] += 3 * MILLISECOND) {
            uint32_t last = SP_NONE;
            for (int i = 0; i < 8; i++)
                last = ADD_TASK(&run, .time = MILLISECOND);
            synthetic_wait(&run, 0, by_task ? last : SP_NONE);
        }
        NEAR(predict(&run, 1, 1), 5 * 8 + 4 * 3);
        NEAR(predict(&run, 2, 1), 5 * 4 + 4 * 3);
        NEAR(predict(&run, 8, 1), 5 * 1 + 4 * 3);
        NEAR(predict(&run, 8, 2), 5 * 0.5 + 4 * 3);
        synthetic_free(&run);
    }
}

static void a_wait_that_did_not_block_can_come_to(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    uint32_t first = ADD_TASK(&run, .kernel = "first", .time = MILLISECOND);
    run.clock[0] += 2 * MILLISECOND;
    synthetic_wait(&run, 0, first);
    ADD_TASK(&run, .kernel = "second", .time = MILLISECOND);
    NEAR(predict(&run, 2, 10), 3);
    NEAR(predict(&run, 2, 0.1), 11);
    synthetic_free(&run);
}

static void a_task_that_submits_moves_its_tasks(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    uint32_t parent = ADD_TASK(&run, .kernel = "parent", .time = 10 * MILLISECOND);
    run.clock[0] = 8 * MILLISECOND;
    uint32_t child = ADD_TASK(&run, .kernel = "child", .time = 5 * MILLISECOND);
    run.trace.tasks.items[child].submitter = parent;
    NEAR(predict(&run, 2, 2), 4 + 5);
    NEAR(predict(&run, 1, 2), 5 + 5);
    synthetic_free(&run);
}

static void tasks_stay_on_their_rank_and_kind_of_worker(void)
{
    struct synthetic run;
    synthetic_begin(&run, 2, 2);
    run.profile.workers.items[3].kind = "CUDA";
    uint32_t last = SP_NONE;
    for (int i = 0; i < 8; i++)
        last = ADD_TASK(&run, .time = MILLISECOND);
    last = ADD_TASK(&run, .kind = SP_TASK_SEND, NEEDS(last));
    last = ADD_TASK(&run, .kind = SP_TASK_RECEIVE, .rank = 1, .time = 2 * MILLISECOND, NEEDS(last));
    for (int i = 0; i < 6; i++)
        ADD_TASK(&run, .rank = 1, .pinned = true, .worker = 1, .time = MILLISECOND, NEEDS(last));
    NEAR(predict(&run, 0, 1), 4 + 2 + 6);
    NEAR(predict(&run, 8, 1), 1 + 2 + 6);
    synthetic_free(&run);
}

static void cholesky_on_one_worker_predicts_more(void)
{
    struct synthetic one, more;
    synthetic_begin(&one, 1, 1);
    synthetic_cholesky(&one, 24, MILLISECOND);
    for (int workers = 1; workers <= 4; workers++) {
        synthetic_begin(&more, 1, workers);
        synthetic_cholesky(&more, 24, MILLISECOND);
        CU_ASSERT_DOUBLE_EQUAL(predict(&one, workers, 1) / 1e3 / synthetic_analyse(&more)->makespan, 1, 0.03);
        synthetic_free(&more);
    }
    synthetic_free(&one);
}

static void scaling_has_the_run_and_ends_where_workers_stop_helping(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 3);
    for (int i = 0; i < 16; i++)
        ADD_TASK(&run, .time = MILLISECOND);
    struct sp_planned_slice all = {.weight = 1};
    struct sp_scaling scaling;
    REQUIRE(sp_plan_build(&all.plan, &synthetic_analyse(&run)->schedule, &run.profile, &run.trace) == 0);
    REQUIRE(sp_predict_scaling(&scaling, &(struct sp_planned_run){.slices = {&all, 1, 1}},
                               (struct sp_scenario){0}) == 0);
    const size_t workers[] = {1, 2, 3, 4, 8, 16, 32};
    REQUIRE(scaling.count == SP_LENGTH(workers));
    for (size_t i = 0; i < scaling.count; i++) {
        size_t rounds = (16 + workers[i] - 1) / workers[i];
        CU_ASSERT_EQUAL(scaling.rows[i].workers, workers[i]);
        NEAR(1e3 * scaling.rows[i].makespan, (double)rounds);
    }
    sp_plan_free(&all.plan);
    synthetic_free(&run);
}

UNIT_MAIN(UNIT(independent_tasks_divide_with_their_runtime_cost),
          UNIT(a_chain_gains_from_its_kernel_and_not_from_workers), UNIT(the_submitter_keeps_its_pace),
          UNIT(work_after_a_wait_moves_with_it), UNIT(a_wait_that_did_not_block_can_come_to),
          UNIT(a_task_that_submits_moves_its_tasks), UNIT(tasks_stay_on_their_rank_and_kind_of_worker),
          UNIT(cholesky_on_one_worker_predicts_more),
          UNIT(scaling_has_the_run_and_ends_where_workers_stop_helping))
