/* What the replay honours and what it can take away. Each right answer is a formula. */
#include "synthetic.h"
#include "tool/analysis/heaviest_path.h"
#include "tool/analysis/replay/prediction.h"
#include "unit.h"

#include <math.h>

#define NEAR(found, wanted) CU_ASSERT_DOUBLE_EQUAL((found), (wanted), 1e-5)
#define PUSH(array, ...)                                                                                     \
    do {                                                                                                     \
        REQUIRE(!sp_array_extend(&(array), (array).count + 1));                                              \
        (array).items[(array).count - 1] = (__typeof__(*(array).items)){__VA_ARGS__};                        \
    } while (0)

static struct sp_prediction predict(struct synthetic *run, struct sp_scenario scenario)
{
    struct sp_schedule schedule;
    struct sp_plan plan;
    struct sp_prediction prediction, again;
    synthetic_end(run);
    REQUIRE(!sp_schedule_build(&schedule, &run->profile, &run->trace));
    REQUIRE(!sp_plan_build(&plan, &schedule, &run->profile, &run->trace));
    REQUIRE(!sp_predict(&prediction, &plan, &scenario) && !sp_predict(&again, &plan, &scenario));
    CU_ASSERT(again.makespan == prediction.makespan);
    sp_plan_free(&plan);
    sp_schedule_free(&schedule);
    return prediction;
}

/* In milliseconds. */
#define MAKESPAN(run, ...) (1e3 * predict((run), (struct sp_scenario){__VA_ARGS__}).makespan)

static void give_role(struct synthetic *run, uint32_t task, uint32_t group, enum sp_role_kind kind)
{
    PUSH(run->trace.roles, task, group, kind);
    run->trace.tasks.items[task].added = kind == SP_ROLE_COMBINES;
    if (group >= run->trace.group_count)
        run->trace.group_count = group + 1;
}

static void tasks_that_commute_run_one_at_a_time(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 1);
    uint32_t opening = ADD_TASK(&run, .time = 3 * MILLISECOND);
    for (uint32_t i = 0; i < 30; i++)
        give_role(&run, ADD_TASK(&run, .time = 4 * MILLISECOND, NEEDS(opening)), i % 3 == 0,
                  SP_ROLE_COMMUTES);
    NEAR(MAKESPAN(&run, 0), 3 + 30 * 4);
    NEAR(MAKESPAN(&run, .workers = 8), 3 + 20 * 4);
    struct sp_path path;
    struct sp_machine machine = sp_machine_of(&synthetic_analyse(&run)->schedule, &run.trace);
    REQUIRE(!sp_find_heaviest_path(&path, &machine));
    CU_ASSERT(path.weight == 83 * MILLISECOND && path.tasks.count == 21 && path.tasks.items[0] == opening);
    sp_array_free(&path.tasks);
    synthetic_free(&run);
}

/* On one worker StarPU adds one task a reduction, and submits it only when the contributors have ended. */
static void a_reduction_moves_with_its_contributors_and_grows_with_the_workers(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 1);
    for (uint32_t step = 0, consumer = SP_NONE; step < 5; step++) {
        uint32_t parts[8];
        for (size_t i = 0; i < SP_LENGTH(parts); i++) {
            parts[i] = ADD_TASK(&run, .time = 10 * MILLISECOND, NEEDS(consumer));
            give_role(&run, parts[i], step, SP_ROLE_CONTRIBUTES);
        }
        uint32_t sum = ADD_TASK(&run, .kernel = "sum", .time = MILLISECOND, .needs = parts, .need_count = 8);
        give_role(&run, sum, step, SP_ROLE_COMBINES);
        run.trace.tasks.items[sum].submit = run.trace.tasks.items[sum].ready;
        consumer = ADD_TASK(&run, .time = 2 * MILLISECOND, NEEDS(sum));
    }
    /* The handle and N copies take ceil(log2(N + 1)) rounds, and N tasks. */
    NEAR(MAKESPAN(&run, 0), 5 * (80 + 1 + 2));
    NEAR(MAKESPAN(&run, .workers = 2), 5 * (40 + 2 + 2));
    NEAR(MAKESPAN(&run, .workers = 4), 5 * (20 + 3 + 2));
    NEAR(MAKESPAN(&run, .workers = 64), 5 * (10 + 4 + 2));
    NEAR(1e3 * 64 * predict(&run, (struct sp_scenario){.workers = 64}).area_bound, 5 * (80 + 8 + 2));
    NEAR(MAKESPAN(&run, .speedups = (double[]){10, 10}), 5 * 8.3);
    synthetic_free(&run);
}

static void a_reduction_waits_for_the_call_that_wants_it(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 1);
    uint32_t part = ADD_TASK(&run, .time = MILLISECOND);
    give_role(&run, part, 0, SP_ROLE_CONTRIBUTES);
    run.clock[0] = 50 * MILLISECOND;
    uint32_t sum = ADD_TASK(&run, .time = 7 * MILLISECOND, NEEDS(part));
    give_role(&run, sum, 0, SP_ROLE_COMBINES);
    synthetic_wait(&run, 0, sum);
    NEAR(MAKESPAN(&run, .workers = 4), 57);
    synthetic_free(&run);
}

static void pinned_tasks_stay_on_their_worker(void)
{
    for (int marked = 0; marked <= 1; marked++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 2);
        run.trace.marks_known = marked;
        for (int i = 0; i < 12; i++) {
            uint32_t task = ADD_TASK(&run, .time = 5 * MILLISECOND, .pinned = true, .worker = 1);
            run.trace.tasks.items[task].pinned = marked;
        }
        NEAR(MAKESPAN(&run, 0), 60);
        NEAR(MAKESPAN(&run, .workers = 1), 60);
        NEAR(MAKESPAN(&run, .workers = 12), 60);
        NEAR(MAKESPAN(&run, .unpinned = true), 30);
        synthetic_free(&run);
    }
}

static void make_team(struct synthetic *run)
{
    PUSH(run->trace.teams, 0, 2);
    PUSH(run->trace.members, 0);
    PUSH(run->trace.members, 1);
}

static void a_parallel_task_holds_its_whole_team(void)
{
    for (int pinned = 0; pinned <= 1; pinned++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 2);
        make_team(&run);
        for (int i = 0; i < 12; i++) {
            uint32_t task = ADD_TASK(&run, .time = 5 * MILLISECOND, .pinned = true);
            run.trace.tasks.items[task].team = 1;
            run.trace.tasks.items[task].pinned = pinned;
        }
        NEAR(MAKESPAN(&run, 0), 60);
        NEAR(1e3 * predict(&run, (struct sp_scenario){0}).area_bound, 60);
        NEAR(MAKESPAN(&run, .workers = 1), 60);
        NEAR(MAKESPAN(&run, .workers = 7), pinned ? 60 : 20);
        synthetic_free(&run);
    }
}

/* Each task is submitted when the one but last has ended. */
static void a_recorded_limit_on_submission_holds_for_more_workers(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 1);
    for (uint32_t i = 0; i < 20; i++) {
        if (i >= 2) {
            int64_t end = run.trace.tasks.items[i - 2].end;
            PUSH(run.trace.waits, .begin = run.clock[0], .end = end, .kind = SP_WAIT_THROTTLE, .limit = 1);
            run.clock[0] = end;
        }
        ADD_TASK(&run, .time = MILLISECOND);
    }
    NEAR(MAKESPAN(&run, .workers = 20), 10);
    NEAR(MAKESPAN(&run, .workers = 20, .no_waits = true), 10);
    NEAR(MAKESPAN(&run, .workers = 20, .no_throttle = true), 1);
    synthetic_free(&run);
}

static void a_limit_that_the_run_never_reached_can_come_to_hold(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 1);
    sp_profile_add_setting(&run.profile, 0, "STARPU_LIMIT_MAX_SUBMITTED_TASKS", "3");
    sp_profile_add_setting(&run.profile, 0, "STARPU_LIMIT_MIN_SUBMITTED_TASKS", "0");
    for (int i = 0; i < 20; i++, run.clock[0] += 2 * MILLISECOND)
        ADD_TASK(&run, .time = MILLISECOND);
    const double slower[] = {0.01};
    NEAR(MAKESPAN(&run, 0), 39);
    /* Five bursts of four tasks. */
    NEAR(MAKESPAN(&run, .workers = 20, .speedups = slower), 5 * (3 * 2 + 100));
    NEAR(MAKESPAN(&run, .workers = 20, .speedups = slower, .no_throttle = true), 19 * 2 + 100);
    synthetic_free(&run);
}

static void each_cost_around_a_kernel_can_be_taken_away(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 1);
    int64_t times[11];
    ADD_TASK(&run, .time = 0);
    for (int i = 0; i < 10; i++)
        ADD_TASK(&run, .time = MILLISECOND, .before = 500000, .fetch = 300000, .after = 400000);
    for (int i = 0; i < 11; i++)
        times[i] = i * MILLISECOND;
    NEAR(MAKESPAN(&run, 0), 10 * 1.5 + 9 * 0.4);
    NEAR(MAKESPAN(&run, .no_fetch = true), 10 * 1.2 + 9 * 0.4);
    NEAR(MAKESPAN(&run, .no_after = true), 10 * 1.31 + 9 * 0.01);
    NEAR(MAKESPAN(&run, .overheads = (double[]){4}), 10 * 1.35 + 9 * 0.1);
    NEAR(MAKESPAN(&run, .times = times), 55 + 10 * 0.5 + 9 * 0.4);
    synthetic_free(&run);
}

static void the_programs_waits_and_pauses_can_be_taken_away(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 4);
    for (int i = 0; i < 4; i++, run.clock[0] += 2 * MILLISECOND)
        synthetic_wait(&run, 0, ADD_TASK(&run, .time = 10 * MILLISECOND));
    NEAR(MAKESPAN(&run, 0), 40 + 6);
    NEAR(MAKESPAN(&run, .no_waits = true), 10 + 6);
    NEAR(MAKESPAN(&run, .no_pauses = true), 40 + 0.03);
    NEAR(MAKESPAN(&run, .no_pauses = true, .only_rank = 2), 40 + 6);
    synthetic_free(&run);
}

static void the_critical_path_can_go_first(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    for (int i = 0; i < 10; i++)
        ADD_TASK(&run, .time = MILLISECOND);
    for (uint32_t i = 0, last = SP_NONE; i < 10; i++)
        last = ADD_TASK(&run, .time = MILLISECOND, NEEDS(last));
    NEAR(MAKESPAN(&run, 0), 15);
    /* Both workers are at work before the chain is submitted. */
    NEAR(MAKESPAN(&run, .critical_first = true), 1 + 10);
    synthetic_free(&run);
}

static void messages_and_the_borders_of_ranks_can_be_taken_away(void)
{
    struct synthetic run;
    synthetic_begin(&run, 2, 1);
    uint32_t last = ADD_TASK(&run, .time = MILLISECOND);
    last = ADD_TASK(&run, .kind = SP_TASK_SEND, NEEDS(last));
    last = ADD_TASK(&run, .kind = SP_TASK_RECEIVE, .rank = 1, .time = 5 * MILLISECOND, NEEDS(last));
    for (int i = 0; i < 8; i++)
        ADD_TASK(&run, .rank = 1, .time = MILLISECOND, NEEDS(last));
    NEAR(MAKESPAN(&run, 0), 1 + 5 + 8);
    NEAR(MAKESPAN(&run, .free_messages = true), 1 + 8);
    NEAR(MAKESPAN(&run, .one_pool = true), 1 + 5 + 4);
    synthetic_free(&run);
}

/* Gives the milliseconds of its kernels, which are also its makespan if they run one at a time. */
static double make_random_run(struct synthetic *run, uint64_t *seed, double *teams_time)
{
    synthetic_begin(run, 1, 2);
    make_team(run);
    double time = *teams_time = 0;
    for (uint32_t i = 0; i < 80; i++) {
        int64_t length = (1 + (int64_t)unit_random(seed, 50)) * 100 * MICROSECOND;
        uint32_t task =
            ADD_TASK(run, .time = length, .pinned = true, NEEDS((uint32_t)unit_random(seed, i + 1) - 1));
        run->trace.tasks.items[task].pinned = !unit_random(seed, 4);
        run->trace.tasks.items[task].team = !unit_random(seed, 5);
        for (uint32_t group = 0; group < 4; group++)
            if (!unit_random(seed, 4))
                give_role(run, task, group, SP_ROLE_COMMUTES);
        if (!unit_random(seed, 20))
            synthetic_wait(run, 0, unit_random(seed, 2) ? task : SP_NONE);
        time += (double)length / 1e6;
        *teams_time += run->trace.tasks.items[task].team ? (double)length / 1e6 : 0;
    }
    return time;
}

static void every_task_runs_once_whatever_it_waits_for(void)
{
    for (uint64_t round = 1; round <= 300; round++) {
        uint64_t seed = round;
        struct synthetic run;
        double teams_time, time = make_random_run(&run, &seed, &teams_time), groups[4] = {0};
        struct sp_scenario scenario = {.workers = 1 + unit_random(&seed, 6),
                                       .unpinned = unit_random(&seed, 2),
                                       .critical_first = unit_random(&seed, 2),
                                       .no_waits = unit_random(&seed, 2)};
        struct sp_prediction found = predict(&run, scenario);
        NEAR(1e3 * found.area_bound * (double)scenario.workers, time + (scenario.workers > 1) * teams_time);
        CU_ASSERT(found.area_bound <= found.makespan + 1e-9 && 1e3 * found.makespan <= time + 1e-6);
        SP_EACH (role, run.trace.roles) {
            groups[role->group] += (double)sp_task_time(&(struct sp_kinds){0}, &run.trace, role->task) / 1e9;
            CU_ASSERT(groups[role->group] <= fmin(found.makespan, found.critical_path) + 1e-9);
        }
        synthetic_free(&run);
    }
}

UNIT_MAIN(UNIT(tasks_that_commute_run_one_at_a_time),
          UNIT(a_reduction_moves_with_its_contributors_and_grows_with_the_workers),
          UNIT(a_reduction_waits_for_the_call_that_wants_it), UNIT(pinned_tasks_stay_on_their_worker),
          UNIT(a_parallel_task_holds_its_whole_team),
          UNIT(a_recorded_limit_on_submission_holds_for_more_workers),
          UNIT(a_limit_that_the_run_never_reached_can_come_to_hold),
          UNIT(each_cost_around_a_kernel_can_be_taken_away),
          UNIT(the_programs_waits_and_pauses_can_be_taken_away), UNIT(the_critical_path_can_go_first),
          UNIT(messages_and_the_borders_of_ranks_can_be_taken_away),
          UNIT(every_task_runs_once_whatever_it_waits_for))
