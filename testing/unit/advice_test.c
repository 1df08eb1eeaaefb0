/* What a finding may say: advice that fits the run, and nothing that rests on what the trace lacks. */
#include "synthetic.h"
#include "tool/analysis/diagnosis/faults.h"
#include "unit.h"

#include <math.h>
#include <string.h>

#define NEAR(seconds, ms) CU_ASSERT_DOUBLE_EQUAL((seconds)*1e3, (ms), (ms) / 100.0)

static const struct sp_finding *first_finding(struct synthetic *run, enum sp_finding_kind kind)
{
    REQUIRE(synthetic_analyse(run)->findings.count > 0);
    CU_ASSERT_STRING_EQUAL(sp_finding_name(run->analysis.findings.items->kind), sp_finding_name(kind));
    return run->analysis.findings.items;
}

static bool says(const struct synthetic *run, const char *words)
{
    bool found = false;
    SP_EACH (finding, run->analysis.findings)
        found |= strstr(finding->sentence, words) != NULL;
    SP_EACH (caveat, run->analysis.caveats)
        found |= strstr(*caveat, words) != NULL;
    return found;
}

static void add_chain(struct synthetic *run, const char *kernel, int count)
{
    for (uint32_t last = SP_NONE; count--;)
        last = ADD_TASK(run, .kernel = kernel, .time = MILLISECOND, NEEDS(last));
}

/* Busy workers, which ran for `share` of each kernel's time; NAN if the run does not record it. */
static void add_work(struct synthetic *run, double share)
{
    synthetic_begin(run, 1, 2);
    for (int i = 0; i < 100; i++) {
        uint32_t task = ADD_TASK(run, .time = 4 * MILLISECOND);
        run->trace.tasks.items[task].off_core = isnan(share) ? 0 : llround((1 - share) * 4e6);
    }
    SP_EACH (worker, run->profile.workers) {
        worker->off_cpu = worker->off_cpu_executing = (1 - share) * 0.2;
        worker->on_cpu = share * 0.2;
        worker->cpus = sp_profile_text(&run->profile, worker->id ? "1" : "0");
    }
}

static void busy_workers_on_shared_cores_are_not_healthy(void)
{
    struct synthetic run;
    add_work(&run, 0.25);
    NEAR(first_finding(&run, SP_FINDING_SHARED_CORES)->cost, 150);
    CU_ASSERT(says(&run, "other processes") && !says(&run, "add workers"));
    synthetic_free(&run);
}

/* Every other task of 1 ms is taken 4 ms late: 200 of the 300 ms. */
static void a_worker_that_is_late_for_want_of_its_core_is_no_fault_of_the_scheduler(void)
{
    for (int lost_it = 0; lost_it <= 1; lost_it++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 1);
        for (int i = 0; i <= 100; i++) {
            int64_t delay = i % 2 * (4 * MILLISECOND);
            uint32_t task = ADD_TASK(&run, .time = MILLISECOND, .neglect = delay);
            int64_t start = run.trace.tasks.items[task].start;
            struct sp_off_core *reading = lost_it && delay ? sp_array_push(&run.trace.off_core) : NULL;
            if (reading)
                *reading = (struct sp_off_core){.begin = start - delay, .end = start, .time = delay};
        }
        NEAR(first_finding(&run, lost_it ? SP_FINDING_SHARED_CORES : SP_FINDING_SCHEDULING)->cost, 200);
        CU_ASSERT_EQUAL(says(&run, "STARPU_SCHED"), !lost_it);
        synthetic_free(&run);
    }
}

/* All tasks are submitted at once, and the program lets the second half go 300 ms after the first has ended.
 */
static void a_program_that_holds_submitted_tasks_back_is_told_so(void)
{
    for (int holds_data = 0; holds_data <= 1; holds_data++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 2);
        for (int i = 0; i < 20; i++)
            ADD_TASK(&run, .time = 10 * MILLISECOND);
        run.clock[0] = holds_data ? 0 : 400 * MILLISECOND;
        uint32_t gate = ADD_TASK(&run, .kind = holds_data ? SP_TASK_ACQUIRE : SP_TASK_CONTROL,
                                 .time = holds_data * (400 * MILLISECOND));
        for (int i = 1; i <= 20; i++) {
            run.clock[0] = i * MICROSECOND;
            ADD_TASK(&run, .time = 10 * MILLISECOND, NEEDS(gate));
        }
        NEAR(first_finding(&run, SP_FINDING_SUBMITTER)->cost, 300);
        CU_ASSERT(says(&run, holds_data ? "kept data acquired for 400 ms" : "waited for a tag"));
        synthetic_free(&run);
    }
}

/* Three chains of 20 ms, each waited for. Two workers take 30 ms in turns, and 40 ms in the order of the run.
 */
static void without_the_waits_tasks_run_in_the_schedulers_order(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    run.trace.priorities_known = true;
    for (int chain = 0; chain < 3; chain++) {
        add_chain(&run, "link", 20);
        synthetic_wait(&run, 0, SP_NONE);
    }
    NEAR(first_finding(&run, SP_FINDING_WAITS)->cost, 30);
    synthetic_free(&run);
}

static void a_wait_for_the_core_after_a_kernel_is_no_slow_callback(void)
{
    for (int lost_it = 0; lost_it <= 1; lost_it++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 1);
        for (int i = 0; i <= 100; i++) {
            uint32_t task = ADD_TASK(&run, .time = MILLISECOND, .after = i < 100 ? 2 * MILLISECOND : 0);
            int64_t end = run.trace.tasks.items[task].end;
            struct sp_off_core *reading = lost_it && i < 100 ? sp_array_push(&run.trace.off_core) : NULL;
            if (reading)
                *reading =
                    (struct sp_off_core){.begin = end, .end = end + 2 * MILLISECOND, .time = 2 * MILLISECOND};
        }
        NEAR(first_finding(&run, lost_it ? SP_FINDING_SHARED_CORES : SP_FINDING_GRANULARITY)->cost, 200);
        CU_ASSERT_EQUAL(says(&run, "slow callbacks"), !lost_it);
        synthetic_free(&run);
    }
}

static void one_long_pause_is_no_cost_of_each_task(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    for (int i = 0; i < 80; i++) {
        run.clock[0] += i == 40 ? 500 * MILLISECOND : 50 * MICROSECOND;
        ADD_TASK(&run, .time = 10 * MILLISECOND);
    }
    first_finding(&run, SP_FINDING_SUBMITTER);
    CU_ASSERT(says(&run, "It paused for 500 ms in all"));
    synthetic_free(&run);
}

/* As `predict --merge` does for a run of one kernel. */
static double predict_merged(const struct synthetic *run, double count)
{
    struct sp_scenario scenario = {.overheads = &count};
    struct sp_merging merging;
    struct sp_plan plan;
    struct sp_prediction prediction;
    REQUIRE(!sp_foresee_merging(&merging, &scenario, &run->profile, &run->trace) &&
            !sp_plan_build(&plan, &run->analysis.schedule, &run->profile, &run->trace) &&
            !sp_predict(&prediction, &plan, &scenario));
    sp_plan_free(&plan);
    free(merging.lost);
    free(merging.times);
    return prediction.makespan;
}

/*
 * 50 steps of 500 tiny tasks. After each the submitting thread is gone for 8 ms, 392 ms between them all.
 * Merging tasks gives that back only if it was waiting for a core.
 */
static void merging_tasks_does_not_shorten_the_programs_own_code(void)
{
    static const struct {
        double off_core;
        bool waits, is_own_code;
    } cases[] = {{0.45, true, true}, {NAN, true, true}, {0.2, false, true}, {0.45, false, false}};
    for (size_t i = 0; i < SP_LENGTH(cases); i++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 2);
        for (int task = 1; task <= 50 * 500; task++) {
            run.clock[0] += 3 * MICROSECOND;
            ADD_TASK(&run, .time = 8 * MICROSECOND, .after = 4 * MICROSECOND);
            if (task % 500 == 0 && cases[i].waits)
                synthetic_wait(&run, 0, SP_NONE);
            run.clock[0] += task % 500 || task == 50 * 500 ? 0 : 8 * MILLISECOND;
        }
        SP_EACH (worker, run.profile.workers) {
            worker->off_cpu = worker->off_cpu_executing = isnan(cases[i].off_core) ? NAN : 0;
            worker->on_cpu = 0.5;
            worker->cpus = sp_profile_text(&run.profile, worker->id ? "1" : "0");
        }
        if (!isnan(cases[i].off_core)) {
            REQUIRE(sp_array_push(&run.profile.threads));
            *run.profile.threads.items = (__typeof__(*run.profile.threads.items)){
                .role = SP_ROLE_SUBMITTING, .cpus = "0-1", .on_cpu = 0.1, .off_cpu = cases[i].off_core};
        }
        first_finding(&run, cases[i].is_own_code ? SP_FINDING_SUBMITTER : SP_FINDING_GRANULARITY);
        CU_ASSERT_EQUAL(says(&run, "It paused for 392 ms in all"), cases[i].is_own_code);
        SP_EACH (finding, run.analysis.findings)
            CU_ASSERT(finding->kind != SP_FINDING_GRANULARITY ||
                      (finding->cost < 0.1) == cases[i].is_own_code);
        /* The kernels take each worker 100 ms, and a hundredth of the 50 ms around them is left. */
        if (cases[i].waits || !cases[i].is_own_code)
            NEAR(predict_merged(&run, 100), 100.5 + (cases[i].is_own_code ? 392 : 0));
        synthetic_free(&run);
    }
}

static void one_run_promises_nothing_of_more_workers(void)
{
    for (int known = 0; known <= 1; known++) {
        struct synthetic run;
        add_work(&run, known ? 1 : NAN);
        first_finding(&run, SP_FINDING_HEALTHY);
        CU_ASSERT(!says(&run, "add workers") && !says(&run, "gain"));
        CU_ASSERT_EQUAL(says(&run, "does not record"), !known);
        synthetic_free(&run);
    }
}

/* Forty loose tasks run first, and then a chain of forty alone: 60 ms, where 40 would do. */
static void priorities_are_advised_unless_they_are_in_use(void)
{
    const struct {
        const char *scheduler, *advice;
        int priority;
    } cases[] = {{"lws", "give them a higher priority.", 0},
                 {"eager", "so choose a scheduler that honours it, as eager does not (STARPU_SCHED=prio)", 5},
                 {"lws", "Split each task of link", 5}};
    for (size_t i = 0; i < SP_LENGTH(cases); i++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 2);
        run.profile.ranks.items->scheduler = cases[i].scheduler;
        run.trace.priorities_known = true;
        for (int task = 0; task < 40; task++)
            ADD_TASK(&run, .time = MILLISECOND);
        add_chain(&run, "link", 40);
        for (size_t task = 40; task < 80; task++)
            run.trace.tasks.items[task].priority = cases[i].priority;
        CU_ASSERT_DOUBLE_EQUAL(first_finding(&run, SP_FINDING_CHAIN)->cost, 0.020, 0.0011);
        CU_ASSERT(says(&run, cases[i].advice));
        CU_ASSERT_EQUAL(says(&run, "priority"), i < 2);
        synthetic_free(&run);
    }
}

static void a_chain_on_cores_beside_an_idle_device_names_the_device(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 5);
    run.profile.workers.items[4].kind = "CUDA";
    for (uint32_t i = 0, last = SP_NONE; i < 12; i++) {
        last = ADD_TASK(&run, .kernel = "potrf", .pinned = true, .time = 100 * MILLISECOND, NEEDS(last));
        last =
            ADD_TASK(&run, .kernel = "gemm", .pinned = true, .worker = 4, .time = MILLISECOND, NEEDS(last));
    }
    NEAR(first_finding(&run, SP_FINDING_PLACEMENT)->cost, 900);
    CU_ASSERT(says(&run, "run potrf on the GPU") && !says(&run, "priorit"));
    synthetic_free(&run);
}

static void the_scheduler_in_use_is_never_advised(void)
{
    for (int has_it = 0; has_it <= 1; has_it++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 1);
        run.profile.workers.items[0].kind = "CUDA";
        run.profile.ranks.items->scheduler = has_it ? "dmda" : "lws";
        for (int i = 0; i < 11; i++)
            ADD_TASK(&run, .time = MILLISECOND, .before = 2000000, .fetch = 2000000);
        first_finding(&run, SP_FINDING_TRANSFERS);
        CU_ASSERT_EQUAL(says(&run, "dmda"), !has_it);
        CU_ASSERT_FALSE(says(&run, "pinned"));
        synthetic_free(&run);
    }
}

/* Each task is ready 10 ms after the last one's end, for a reason that the trace does not hold. */
static void a_replay_that_misses_the_run_claims_no_gain(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    for (uint32_t i = 0, last = SP_NONE; i < 20; i++)
        last = ADD_TASK(&run, .time = MILLISECOND, .release = 10 * MILLISECOND, NEEDS(last));
    CU_ASSERT(isnan(first_finding(&run, SP_FINDING_CHAIN)->cost));
    CU_ASSERT(says(&run, "No gain is claimed: the replay misses the recorded time by") &&
              !says(&run, "Expected"));
    synthetic_free(&run);
}

static void no_verdict_rests_on_what_was_missed(void)
{
    for (int missed = 0; missed <= 3; missed++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 4);
        add_chain(&run, "link", 40);
        run.profile.ranks.items->missed_tasks = missed == 1 ? 10 : 0;
        run.trace.edges_known = missed != 2;
        run.trace.complete = missed != 3;
        CU_ASSERT_EQUAL(synthetic_analyse(&run)->findings.count, missed % 2 == 0);
        CU_ASSERT_EQUAL(says(&run, "Split each task"), !missed);
        CU_ASSERT_EQUAL(says(&run, "verdict"), missed > 0);
        synthetic_free(&run);
    }
}

enum sign {
    NO_SIGN,
    SAME_FLOPS,
    MORE_FLOPS,
    MORE_DATA,
    OWN_NAME,
    OFF_CORE,
    SIGNS
};

/* Every sixth task takes twenty times as long. */
static void a_larger_task_is_no_outlier(void)
{
    for (enum sign sign = NO_SIGN; sign < SIGNS; sign++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 1);
        REQUIRE(sp_array_extend(&run.trace.names, 1) == 0);
        run.trace.names.items[0] = "solve";
        for (int i = 0; i < 36; i++) {
            bool slow = i % 6 == 3;
            uint32_t index = ADD_TASK(&run, .time = (slow ? 20 : 1) * MILLISECOND);
            struct sp_task *task = &run.trace.tasks.items[index];
            task->flops = sign == MORE_FLOPS && slow                 ? 2e7
                          : sign == SAME_FLOPS || sign == MORE_FLOPS ? 1e6
                                                                     : 0;
            task->bytes = sign == MORE_DATA && slow ? 20000 : 1000;
            task->name = sign == OWN_NAME && slow;
            task->off_core = sign == OFF_CORE && slow ? 19 * MILLISECOND : 0;
        }
        const struct sp_analysis *analysis = synthetic_analyse(&run);
        CU_ASSERT_EQUAL(analysis->outliers.count, sign == SAME_FLOPS || sign == OFF_CORE ? 6 : 0);
        CU_ASSERT_EQUAL(says(&run, "Outliers: 6 tasks"), sign == SAME_FLOPS);
        CU_ASSERT_EQUAL(analysis->kernels.items->varies, sign == NO_SIGN);
        CU_ASSERT_FALSE(says(&run, "other processes"));
        synthetic_free(&run);
    }
}

static void a_parallel_task_counts_for_its_whole_team(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    REQUIRE(sp_array_extend(&run.trace.teams, 1) == 0 && sp_array_extend(&run.trace.members, 2) == 0);
    run.trace.teams.items[0].size = 2;
    run.trace.members.items[1] = 1;
    for (int i = 0; i < 20; i++) {
        uint32_t task = ADD_TASK(&run, .pinned = true, .time = MILLISECOND);
        run.trace.tasks.items[task].team = 1;
    }
    first_finding(&run, SP_FINDING_HEALTHY);
    NEAR(run.analysis.workers.items[1].split.time[SP_EXECUTING], 20);
    NEAR(run.analysis.area_bound, 20);
    synthetic_free(&run);
}

/* The program reads for 4 ms in one region, and submits a task in another. */
static void a_findings_region_is_that_of_the_causes(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 1);
    uint32_t read = sp_profile_timer(&run.profile, SP_REGION, SP_NONE, "read");
    run.region = sp_profile_timer(&run.profile, SP_REGION, SP_NONE, "submit");
    REQUIRE(sp_array_extend(&run.trace.spans, 20) == 0);
    SP_EACH (span, run.trace.spans) {
        *span = (struct sp_span){run.clock[0], run.clock[0] + 4 * MILLISECOND, 0, SP_REGION, read};
        run.clock[0] = span->end;
        ADD_TASK(&run, .time = MILLISECOND);
    }
    NEAR(first_finding(&run, SP_FINDING_SUBMITTER)->cost, 19 * 3);
    CU_ASSERT(says(&run, "mostly in region read. It took 4.00 ms a task"));
    NEAR(run.analysis.regions.items[read].time[SP_SUBMISSION], 19 * 3);
    CU_ASSERT_EQUAL(run.analysis.regions.items[run.region].time[SP_SUBMISSION], 0);
    CU_ASSERT_EQUAL(run.analysis.submission.most_in_flight, 1);
    synthetic_free(&run);
}

/* Submitting takes 20 us a task, so 64 workers cannot be fed with tasks of 600 us. */
static void tasks_are_small_beside_the_workers_to_feed(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 64);
    for (int i = 0; i < 8000; i++, run.clock[0] += 20 * MICROSECOND)
        ADD_TASK(&run, .time = 600 * MICROSECOND, .after = 2000);
    const struct sp_finding *first = first_finding(&run, SP_FINDING_GRANULARITY);
    CU_ASSERT_DOUBLE_EQUAL(first->cost, 8000 * (20e-6 - 600e-6 / 64), 0.002);
    CU_ASSERT(says(&run, "work has 100.0% of the tasks") && !says(&run, "own code"));
    synthetic_free(&run);
}

/* One worker takes 1.3 or 1.5 times as long, which loses 11.5% or 16.7% of the time. */
static void a_slightly_slower_core_is_no_finding(void)
{
    for (int tenths = 13; tenths <= 15; tenths += 2) {
        struct synthetic run;
        synthetic_begin(&run, 1, 2);
        for (int i = 0; i < 10 * (10 + tenths); i++) {
            bool slow = i < 100;
            ADD_TASK(&run, .pinned = true, .worker = slow, .time = (slow ? tenths : 10) * MILLISECOND);
        }
        first_finding(&run, tenths == 13 ? SP_FINDING_HEALTHY : SP_FINDING_SLOW_WORKER);
        CU_ASSERT_DOUBLE_EQUAL(run.analysis.workers.items[1].slowness, tenths / 10.0, 1e-9);
        synthetic_free(&run);
    }
}

/* Four blocks stay with their workers for 20 steps, and the first takes 3 ms where the others take 1. */
static void one_heavy_block_is_no_slow_worker(void)
{
    for (int has_flops = 0; has_flops <= 1; has_flops++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 4);
        for (uint32_t i = 0; i < 80; i++) {
            ADD_TASK(&run, .pinned = true, .worker = (int)i % 4, .time = (i % 4 ? 1 : 3) * MILLISECOND,
                     NEEDS(i < 4 ? SP_NONE : i - 4));
            run.trace.tasks.items[i].flops = has_flops * 1e6;
        }
        synthetic_analyse(&run);
        CU_ASSERT_EQUAL(run.analysis.kernels.items->varies, !has_flops);
        CU_ASSERT_EQUAL(run.analysis.workers.items[0].excess > 0, has_flops);
        CU_ASSERT_EQUAL(says(&run, "A slow worker: CPU 0"), has_flops);
        CU_ASSERT_EQUAL(says(&run, "take 3.00 ms on average, against a median of 1.00 ms"), !has_flops);
        synthetic_free(&run);
    }
}

/* Independent tasks of 3 ms on one worker, and of 1 ms on the other. */
static void a_worker_is_slow_without_flops_only_if_all_its_tasks_are(void)
{
    for (int fast = 0; fast <= 5; fast += 5) {
        struct synthetic run;
        synthetic_begin(&run, 1, 2);
        for (int i = 0; i < 80; i++)
            ADD_TASK(&run, .pinned = true, .worker = i >= 20,
                     .time = (i >= fast && i < 20 ? 3 : 1) * MILLISECOND);
        first_finding(&run, fast ? SP_FINDING_HEALTHY : SP_FINDING_SLOW_WORKER);
        CU_ASSERT_EQUAL(says(&run, "or uneven tasks") && says(&run, "gain: up to"), !fast);
        synthetic_free(&run);
    }
}

/* Steps of 15 ms, each with a wait. The program then takes 6 ms, and after every tenth step 200 ms. */
static void a_checkpoint_after_a_wait_is_named_before_the_wait(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    for (int step = 1; step <= 30; step++) {
        for (int i = 0; i < 6; i++)
            ADD_TASK(&run, .time = 5 * MILLISECOND);
        synthetic_wait(&run, 0, SP_NONE);
        run.clock[0] += (step % 10 ? 6 : 200) * MILLISECOND;
    }
    NEAR(first_finding(&run, SP_FINDING_SUBMITTER)->cost, 2 * 200 + 27 * 6);
    NEAR(run.analysis.submission.paused, 2 * 200 + 27 * 6);
    synthetic_free(&run);
}

/* 200 steps of 16 tasks, each of which needs two of the step before; or 16 chains that all read one factor.
 */
static void merged_tasks_leave_each_worker_two_in_a_step(void)
{
    for (int is_stencil = 0; is_stencil <= 1; is_stencil++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 2);
        uint32_t factor = ADD_TASK(&run, .kernel = "factor", .time = MILLISECOND);
        for (uint32_t i = 0; i < 3200; i++)
            ADD_TASK(&run, .time = 10 * MICROSECOND, .after = 10000,
                     NEEDS(i < 16 ? SP_NONE : i - 15, i < 16 || !is_stencil ? factor : 1 + ((i - 16) ^ 1)));
        first_finding(&run, SP_FINDING_GRANULARITY);
        CU_ASSERT(says(&run, is_stencil ? "Merge about 4 of" : "Merge about 100 of"));
        synthetic_free(&run);
    }
}

/* A tree from its root down: 64 ms, two of 16, four of 4 and eight of 1. */
static void the_root_of_a_tree_is_not_surely_a_warm_up(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 4);
    for (uint32_t node = 1; node < 16; node++)
        ADD_TASK(&run,
                 .time = (node < 2   ? 64
                          : node < 4 ? 16
                          : node < 8 ? 4
                                     : 1) *
                         MILLISECOND,
                 NEEDS(node / 2 - 1));
    CU_ASSERT(synthetic_analyse(&run)->findings.items->at_most);
    CU_ASSERT(!says(&run, "Warm-up:"));
    synthetic_free(&run);
}

/* Before each of its later steps of 10 ms, both workers stand still for 20 ms beside ready tasks. */
static void workers_that_all_stand_still_need_no_other_scheduler(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    for (int i = 0; i < 100; i++)
        ADD_TASK(&run, .time = MILLISECOND, .neglect = i >= 20 && i % 20 < 2 ? 20 * MILLISECOND : 0);
    first_finding(&run, SP_FINDING_SCHEDULING);
    CU_ASSERT(says(&run, "for 80.0 ms none of them") && !says(&run, "STARPU_SCHED"));
    synthetic_free(&run);
}

/* Ten steps over 41 blocks. The last block takes 20 ms in each, or another one does every time. */
static void a_block_that_is_long_in_every_step_is_no_outlier(void)
{
    for (uint32_t moves = 0; moves <= 1; moves++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 4);
        for (uint32_t step = 0; step < 10; step++) {
            for (uint32_t block = 0; block < 41; block++)
                ADD_TASK(&run, .time = (block == 40 - moves * step ? 20 : 1) * MILLISECOND,
                         NEEDS(step ? 41 * (step - 1) + block : SP_NONE));
            synthetic_wait(&run, 0, SP_NONE);
        }
        CU_ASSERT_EQUAL(synthetic_analyse(&run)->outliers.count, moves ? 10 : 0);
        synthetic_free(&run);
    }
}

UNIT_MAIN(UNIT(a_block_that_is_long_in_every_step_is_no_outlier),
          UNIT(the_root_of_a_tree_is_not_surely_a_warm_up),
          UNIT(workers_that_all_stand_still_need_no_other_scheduler), UNIT(one_heavy_block_is_no_slow_worker),
          UNIT(a_worker_is_slow_without_flops_only_if_all_its_tasks_are),
          UNIT(a_checkpoint_after_a_wait_is_named_before_the_wait),
          UNIT(merged_tasks_leave_each_worker_two_in_a_step),
          UNIT(a_wait_for_the_core_after_a_kernel_is_no_slow_callback),
          UNIT(one_long_pause_is_no_cost_of_each_task),
          UNIT(without_the_waits_tasks_run_in_the_schedulers_order),
          UNIT(a_worker_that_is_late_for_want_of_its_core_is_no_fault_of_the_scheduler),
          UNIT(a_program_that_holds_submitted_tasks_back_is_told_so),
          UNIT(a_slightly_slower_core_is_no_finding), UNIT(busy_workers_on_shared_cores_are_not_healthy),
          UNIT(one_run_promises_nothing_of_more_workers), UNIT(priorities_are_advised_unless_they_are_in_use),
          UNIT(a_chain_on_cores_beside_an_idle_device_names_the_device),
          UNIT(the_scheduler_in_use_is_never_advised), UNIT(a_replay_that_misses_the_run_claims_no_gain),
          UNIT(no_verdict_rests_on_what_was_missed), UNIT(a_larger_task_is_no_outlier),
          UNIT(a_parallel_task_counts_for_its_whole_team), UNIT(a_findings_region_is_that_of_the_causes),
          UNIT(tasks_are_small_beside_the_workers_to_feed),
          UNIT(merging_tasks_does_not_shorten_the_programs_own_code))
