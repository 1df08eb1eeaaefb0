/* Runs with several kinds of worker, and with the streams of a GPU: bounds, findings, predictions and tables.
 */
#include "core/model/devices.h"
#include "synthetic.h"
#include "tool/analysis/heaviest_path.h"
#include "tool/analysis/replay/prediction.h"
#include "tool/graph/rebuild.h"
#include "tool/report/report.h"
#include "tool/report/sections/diagnosis.h"
#include "unit.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define NEAR(seconds, milliseconds) CU_ASSERT_DOUBLE_EQUAL(1e3 * (seconds), (milliseconds), 1e-3)

/* The first `streams` workers become those of one GPU, as StarPU numbers and names them. */
static void begin_with_gpu(struct synthetic *run, int streams, int cores)
{
    synthetic_begin(run, 1, streams + cores);
    for (int i = 0; i < streams; i++) {
        char name[64];
        snprintf(name, sizeof name, "CUDA 0.%d (Big GPU 80.0 GiB 00:06.0)", i);
        run->profile.workers.items[i].name = sp_profile_text(&run->profile, name);
        run->profile.workers.items[i].kind = "CUDA";
    }
}

static void add_on(struct synthetic *run, int worker, int count, const char *kernel, double milliseconds)
{
    while (count--)
        ADD_TASK(run, .kernel = kernel, .pinned = true, .worker = worker,
                 .time = llround(1e6 * milliseconds));
}

static void restrict_tasks(struct synthetic *run, uint8_t runs_on)
{
    SP_EACH (task, run->trace.tasks)
        task->runs_on = runs_on;
}

static const struct sp_finding *first_finding(struct synthetic *run, enum sp_finding_kind kind,
                                              const char *words)
{
    const struct sp_analysis *analysis = synthetic_analyse(run);
    REQUIRE(analysis->findings.count);
    const struct sp_finding *first = analysis->findings.items;
    if (first->kind != kind || !strstr(first->sentence, words))
        printf("\n%s: %s\n", sp_finding_name(first->kind), first->sentence);
    CU_ASSERT(first->kind == kind && strstr(first->sentence, words));
    return first;
}

/* After the run's analysis. */
static struct sp_prediction predict(struct synthetic *run, struct sp_scenario scenario)
{
    struct sp_plan plan;
    struct sp_prediction prediction;
    REQUIRE(!sp_plan_build(&plan, &run->analysis.schedule, &run->profile, &run->trace));
    REQUIRE(!sp_predict(&prediction, &plan, &scenario));
    sp_plan_free(&plan);
    return prediction;
}

/* The lines of the report that hold the words. */
static int count_lines(struct synthetic *run, unsigned sections, const char *words)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(stream &&
            !sp_report_print(stream, &(struct sp_report){.profile = &run->profile, .sections = sections}));
    fclose(stream);
    int count = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        count += strstr(line, words) != NULL;
    free(text);
    return count;
}

static void an_even_split_beside_a_fast_device_is_misplaced(void)
{
    struct synthetic run;
    begin_with_gpu(&run, 1, 4);
    for (int worker = 0; worker <= 4; worker++)
        add_on(&run, worker, 20, "mm", worker ? 50 : 1);
    const struct sp_finding *finding =
        first_finding(&run, SP_FINDING_PLACEMENT, "80 tasks of mm took 50.0 ms each");
    CU_ASSERT(finding->cost >= 0.9 && run.analysis.findings.count == 1);
    NEAR(run.analysis.area_bound, 100 / (1 + 4.0 / 50));
    NEAR(run.analysis.critical_path, 1);
    NEAR(predict(&run, (struct sp_scenario){.workers = 8}).makespan, 500);
    NEAR(predict(&run, (struct sp_scenario){.sets_devices = true}).makespan, 1250);
    NEAR(predict(&run, (struct sp_scenario){.devices = 2, .sets_devices = true, .moves = true}).makespan, 50);
    synthetic_free(&run);
}

/* At best the GPU runs all 86 gemm and 17 panels, and the cores 102 panels: 260 ms. */
static void busy_workers_with_each_others_kernels_are_not_healthy(void)
{
    struct synthetic run;
    begin_with_gpu(&run, 1, 4);
    add_on(&run, 0, 99, "panel", 10);
    add_on(&run, 0, 10, "gemm", 1);
    for (int worker = 1; worker <= 4; worker++) {
        add_on(&run, worker, 19, "gemm", 50);
        add_on(&run, worker, 5, "panel", 10);
    }
    const struct sp_finding *finding = first_finding(&run, SP_FINDING_PLACEMENT, "76 tasks of gemm");
    CU_ASSERT(strstr(finding->sentence, "busy mostly with panel") != NULL);
    NEAR(finding->cost, 1000 - 260);
    NEAR(run.analysis.area_bound, (86 + 1190) / 5.0);
    synthetic_free(&run);
}

static void a_chain_on_the_cores_moves_to_the_idle_device(void)
{
    struct synthetic run;
    begin_with_gpu(&run, 1, 2);
    for (uint32_t i = 0, last = SP_NONE; i < 20; i++)
        last =
            ADD_TASK(&run, .pinned = true, .worker = i > 0, .time = (i ? 10 : 2) * MILLISECOND, NEEDS(last));
    NEAR(first_finding(&run, SP_FINDING_PLACEMENT, "19 tasks of work")->cost, 19 * 8);
    NEAR(run.analysis.critical_path, 20 * 2);
    synthetic_free(&run);
}

static void a_busy_gpu_is_the_limit_of_what_only_it_can_run(void)
{
    static const struct {
        uint8_t runs_on;
        const char *words;
    } cases[] = {{SP_RUNS_ON_CUDA, "has no version for them"},
                 {0, "does not tell whether they can"},
                 {SP_RUNS_ON_CUDA | SP_RUNS_ON_CPU, "may run that kernel, but never did"}};
    for (size_t i = 0; i < SP_LENGTH(cases); i++) {
        struct synthetic run;
        begin_with_gpu(&run, 1, 15);
        for (int task = 0; task < 100; task++)
            ADD_TASK(&run, .pinned = true, .time = MILLISECOND, .after = 10000);
        restrict_tasks(&run, cases[i].runs_on);
        const char *sentence =
            first_finding(&run, SP_FINDING_HEALTHY, "The GPU (CUDA) is the limit")->sentence;
        CU_ASSERT(strstr(sentence, cases[i].words) && !strstr(sentence, "twice as many"));
        NEAR(run.analysis.split.time[SP_SCHEDULING], cases[i].runs_on & SP_RUNS_ON_CPU ? 15 * 99 * 1.01 : 0);
        NEAR(run.analysis.area_bound, 100);
        NEAR(predict(&run, (struct sp_scenario){.workers = 64}).makespan, 1e3 * run.analysis.makespan);
        synthetic_free(&run);
    }
}

static void a_gpu_that_waits_for_launches_is_not_the_limit(void)
{
    static const struct {
        int streams, cores;
        int64_t device;
        double launch;
    } cases[] = {{1, 15, 100000, 0.09},
                 {1, 0, 100000, 0.09},
                 {1, 15, 950000, 0.005},
                 {4, 15, 250000, 0.075},
                 {1, 15, 100000, NAN}};
    for (size_t i = 0; i < SP_LENGTH(cases); i++) {
        struct synthetic run;
        begin_with_gpu(&run, cases[i].streams, cases[i].cores);
        for (int stream = 0; stream < cases[i].streams; stream++) {
            add_on(&run, stream, 100, "mm", 1);
            run.profile.workers.items[stream].device = 100e-9 * (double)cases[i].device;
            run.profile.workers.items[stream].launch = cases[i].launch;
        }
        restrict_tasks(&run, SP_RUNS_ON_CUDA);
        SP_EACH (task, run.trace.tasks)
            task->device = cases[i].device;
        if (i < 2)
            first_finding(&run, SP_FINDING_GRANULARITY, "on the device for only 10.0% of it");
        else
            first_finding(&run, SP_FINDING_HEALTHY, "The GPU (CUDA) is the limit");
        double runtime = sp_efficiency_of(&run.analysis.account).factors[SP_FACTOR_RUNTIME];
        CU_ASSERT(i > 2 || fabs(runtime - (double)cases[i].device / 1e6) < 1e-9);
        synthetic_free(&run);
    }
}

static void a_driver_without_a_core_is_not_told_to_use_larger_tasks(void)
{
    struct synthetic run;
    begin_with_gpu(&run, 1, 0);
    add_on(&run, 0, 100, "mm", 1);
    restrict_tasks(&run, SP_RUNS_ON_CUDA);
    SP_EACH (task, run.trace.tasks)
        task->device = 300000;
    struct sp_worker *gpu = run.profile.workers.items;
    gpu->device = 0.03, gpu->launch = 0.07, gpu->off_cpu = 0.05, gpu->total = 0.1;
    first_finding(&run, SP_FINDING_SHARED_CORES, "kept off its core for 50.0% of the run");
    synthetic_free(&run);
}

static void busy_cores_beside_an_idle_gpu_name_the_kernel_that_lacks_a_version(void)
{
    struct synthetic run;
    begin_with_gpu(&run, 1, 8);
    for (int worker = 1; worker <= 8; worker++)
        add_on(&run, worker, 20, "assemble", 5);
    restrict_tasks(&run, SP_RUNS_ON_CPU);
    CU_ASSERT(isnan(first_finding(&run, SP_FINDING_PLACEMENT, "assemble has no device version")->cost));
    synthetic_free(&run);
}

static void a_run_that_is_well_placed_is_healthy_and_shares_out_more_workers(void)
{
    struct synthetic run;
    begin_with_gpu(&run, 1, 2);
    for (int worker = 0; worker <= 2; worker++)
        add_on(&run, worker, worker ? 100 : 400, "mm", worker ? 4 : 1);
    first_finding(&run, SP_FINDING_HEALTHY, "healthy");
    /* 600 tasks, at 1 a millisecond on a GPU and a quarter on a core. */
    CU_ASSERT_DOUBLE_EQUAL(predict(&run, (struct sp_scenario){.workers = 8, .moves = true}).makespan, 0.2,
                           0.004);
    CU_ASSERT_DOUBLE_EQUAL(predict(&run, (struct sp_scenario){.workers = 1, .moves = true}).makespan, 0.48,
                           0.004);
    struct sp_scenario two = {.devices = 2, .sets_devices = true, .moves = true};
    CU_ASSERT_DOUBLE_EQUAL(predict(&run, two).makespan, 0.24, 0.004);
    synthetic_free(&run);
}

static void tasks_that_ended_unseen_are_in_no_quantile(void)
{
    struct synthetic run;
    begin_with_gpu(&run, 1, 0);
    for (int i = 0; i < 40; i++) {
        uint32_t task = ADD_TASK(&run, .time = i % 8 ? 0 : 2 * MILLISECOND, .after = 1000000);
        run.trace.tasks.items[task].untimed = i % 8 != 0;
    }
    const struct sp_analysis *analysis = synthetic_analyse(&run);
    CU_ASSERT_EQUAL(analysis->kernels.items->tasks, 40);
    NEAR(analysis->kernels.items->median, 2);
    CU_ASSERT_EQUAL(analysis->outliers.count, 0);
    synthetic_free(&run);
}

/* A brief first stage, as StarPU's own set-up of a GPU is, does not end the program's serial time. */
static void a_workers_serial_time_is_the_accounts(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 1);
    ADD_TASK(&run, .kernel = "set_up", .time = MILLISECOND);
    synthetic_wait(&run, 0, SP_NONE);
    run.clock[0] += 400 * MILLISECOND;
    ADD_TASK(&run, .time = 599 * MILLISECOND);
    synthetic_analyse(&run);
    REQUIRE(!sp_rebuild_figures(&run.profile, &run.trace, NULL));
    struct sp_report report = {.profile = &run.profile, .analysis = &run.analysis};
    struct sp_worker_time time = sp_worker_time_of(&report, run.profile.workers.items, sp_traced_worker_time);
    NEAR(time.of[SP_PART_SERIAL], 400);
    NEAR(time.of[SP_PART_PARALLELISM], 0);
    synthetic_free(&run);
}

/* Two streams overlap for 40 ms, and a third goes on alone until 100. */
static void the_streams_of_a_gpu_are_one_device(void)
{
    struct synthetic run;
    begin_with_gpu(&run, 4, 0);
    add_on(&run, 0, 10, "mm", 4);
    add_on(&run, 1, 10, "mm", 4);
    run.clock[0] = 40 * MILLISECOND;
    add_on(&run, 2, 30, "mm", 2);
    const struct sp_analysis *analysis = synthetic_analyse(&run);
    CU_ASSERT_EQUAL(analysis->worker_count, 1);
    NEAR(analysis->split.time[SP_EXECUTING], 100);
    NEAR(sp_split_total(&analysis->split), 100);
    NEAR(analysis->area_bound, 100);
    NEAR(predict(&run, (struct sp_scenario){0}).makespan, 100);
    NEAR(predict(&run, (struct sp_scenario){.devices = 2, .sets_devices = true}).makespan, 40 + 30);

    REQUIRE(!sp_rebuild_figures(&run.profile, &run.trace, NULL));
    CU_ASSERT_EQUAL(count_lines(&run, SP_SECTION_WORKERS, "100 ms      100.0%"), 1);
    CU_ASSERT_EQUAL(count_lines(&run, SP_SECTION_WORKERS, "CUDA 0 stands for 4 streams"), 1);
    CU_ASSERT_EQUAL(count_lines(&run, SP_SECTION_KERNELS, "CUDA 0.2 "), 1);
    synthetic_free(&run);
}

static void many_workers_show_as_kinds_and_a_device_is_named_whole_once(void)
{
    struct synthetic run;
    begin_with_gpu(&run, 1, 20);
    add_on(&run, 0, 1, "mm", 60);
    for (int worker = 0; worker <= 20; worker++)
        add_on(&run, worker, 10, "mm", worker ? 35 : 0.5);
    synthetic_end(&run);
    CU_ASSERT_EQUAL(count_lines(&run, SP_SECTIONS_ALL, "Big GPU"), 1);
    CU_ASSERT_EQUAL(count_lines(&run, SP_SECTIONS_ALL, "CPU 7"), 0);
    CU_ASSERT_EQUAL(count_lines(&run, SP_SECTIONS_ALL, "20 x CPU"), 2);
    CU_ASSERT_EQUAL(count_lines(&run, SP_SECTION_KERNELS, " 70.0"), 1);
    CU_ASSERT_EQUAL(count_lines(&run, SP_SECTION_KERNELS, "leaves out one task of 60.0 ms"), 1);
    synthetic_free(&run);
}

static void short_tasks_on_a_gpu_are_doubted(void)
{
    for (int worker = 0; worker <= 1; worker++)
        for (int is_short = 0; is_short <= 1; is_short++) {
            struct synthetic run;
            begin_with_gpu(&run, 1, 1);
            add_on(&run, worker, 50, "mm", is_short ? 0.03 : 1);
            synthetic_end(&run);
            CU_ASSERT_EQUAL(count_lines(&run, SP_SECTIONS_ALL, "too short for the host's"),
                            !worker && is_short);
            CU_ASSERT_EQUAL(count_lines(&run, SP_SECTIONS_ALL, "--cuda-times"), !worker && is_short);
            /* CUPTI ran, but could not tie the functions to tasks. */
            sp_profile_add_device_route(&run.profile, &(struct sp_device_route){.count = 50, .busy = 1e-4});
            CU_ASSERT(!strstr(sp_doubt_device_times(&run.profile).text, "--cuda-times"));
            synthetic_free(&run);
        }
}

enum {
    ROUNDS = 300,
    KINDS = 3,
    KERNELS = 3,
    MOST_WORKERS = 6,
    MOST_TASKS = 24
};

/* Each kernel has a usual time on each kind; `noise` is the share by which a task may exceed it. */
static void make_random_run(struct synthetic *run, uint64_t *seed, int workers, int tasks, double noise)
{
    static const char *const kinds[KINDS] = {"CPU", "CUDA", "OPENCL"}, *const kernels[KERNELS] = {"a", "b",
                                                                                                  "c"};
    int64_t usual[KERNELS][KINDS];
    for (int i = 0; i < KERNELS * KINDS; i++)
        usual[i / KINDS][i % KINDS] = 1000 << unit_random(seed, 7);
    synthetic_begin(run, 1, workers);
    uint64_t kind_of[MOST_WORKERS];
    for (int i = 0; i < workers; i++)
        run->profile.workers.items[i].kind =
            kinds[kind_of[i] = i < 2 ? (uint64_t)i : unit_random(seed, KINDS)];
    for (int i = 0; i < tasks; i++) {
        uint64_t worker = unit_random(seed, workers), kernel = unit_random(seed, KERNELS);
        uint32_t needed = i && unit_random(seed, 2) ? (uint32_t)unit_random(seed, i) : SP_NONE;
        double time = (double)usual[kernel][kind_of[worker]] * (1 + noise * unit_uniform(seed));
        ADD_TASK(run, .kernel = kernels[kernel], .pinned = true, .worker = (int)worker, .time = (int64_t)time,
                 NEEDS(needed));
    }
    synthetic_analyse(run);
}

/* By the definition: its own time on its own kind, elsewhere the median of its kernel there, or -1. */
static int64_t time_on(const struct synthetic *run, const struct sp_task *task, uint32_t worker)
{
    const struct sp_worker *workers = run->profile.workers.items;
    if (workers[task->worker].kind == workers[worker].kind)
        return task->end - task->start;
    int64_t samples[MOST_TASKS];
    size_t count = 0;
    SP_EACH (other, run->trace.tasks)
        if (other->kernel == task->kernel && workers[other->worker].kind == workers[worker].kind)
            samples[count++] = other->end - other->start;
    return count ? sp_percentile(samples, count, 50) : -1;
}

struct attempt {
    int64_t ends[MOST_TASKS], free_from[MOST_WORKERS], loads[MOST_WORKERS];
};

struct best {
    int64_t makespan, load;
};

/* Tries every worker for every task from this one on. */
static void try_all(const struct synthetic *run, size_t index, struct attempt attempt, struct best *best)
{
    if (index == run->trace.tasks.count) {
        struct best found = {0};
        for (int worker = 0; worker < run->workers; worker++)
            found = (struct best){sp_later(found.makespan, attempt.free_from[worker]),
                                  sp_later(found.load, attempt.loads[worker])};
        *best = (struct best){sp_earlier(best->makespan, found.makespan), sp_earlier(best->load, found.load)};
        return;
    }
    size_t count;
    const uint32_t *needed = sp_trace_predecessors(&run->trace, index, &count);
    for (uint32_t worker = 0; worker < (uint32_t)run->workers; worker++) {
        int64_t time = time_on(run, &run->trace.tasks.items[index], worker);
        if (time < 0)
            continue;
        struct attempt next = attempt;
        next.ends[index] = next.free_from[worker] =
            sp_later(attempt.free_from[worker], count ? attempt.ends[*needed] : 0) + time;
        next.loads[worker] += time;
        try_all(run, index + 1, next, best);
    }
}

static void no_placing_of_the_tasks_beats_a_bound(void)
{
    int moved = 0;
    for (uint64_t round = 1, seed = 1; round <= ROUNDS; round++) {
        struct synthetic run;
        make_random_run(&run, &seed, 2 + (int)(round % 3), 7, round % 2 ? 3 : 0);
        struct best best = {INT64_MAX, INT64_MAX};
        try_all(&run, 0, (struct attempt){0}, &best);
        CU_ASSERT(1e9 * run.analysis.area_bound <= (double)best.load + 1e-3);
        CU_ASSERT(1e9 * run.analysis.critical_path <= (double)best.makespan + 1e-3);
        moved += (double)best.makespan < 0.9e9 * run.analysis.makespan;
        synthetic_free(&run);
    }
    CU_ASSERT(moved > ROUNDS / 4);
}

/* The bound that these weights of the three kinds prove, as the dual of the linear program has it. */
static double weighted_load(const struct synthetic *run, const double weights[KINDS])
{
    const struct sp_schedule *schedule = &run->analysis.schedule;
    double sum = 0;
    SP_EACH (task, run->trace.tasks) {
        double least = INFINITY;
        for (uint32_t worker = 0; worker < (uint32_t)run->workers; worker++) {
            uint32_t kind = schedule->workers.items[worker].kind;
            int64_t time = time_on(run, task, worker);
            if (time >= 0)
                least =
                    fmin(least, weights[kind] * (double)time / (double)schedule->kinds.items[kind].workers);
        }
        sum += least;
    }
    return sum / 1e9;
}

static void no_weights_on_a_grid_give_a_tighter_area_bound(void)
{
    const int steps = 24;
    for (uint64_t round = 1, seed = 2; round <= ROUNDS / 10; round++) {
        struct synthetic run;
        make_random_run(&run, &seed, MOST_WORKERS, MOST_TASKS, 0);
        double best = 0;
        for (int a = 0; a <= steps; a++)
            for (int b = 0; a + b <= steps; b++)
                best = fmax(best, weighted_load(&run, (double[]){a, b, steps - a - b}) / steps);
        CU_ASSERT(run.analysis.area_bound >= best * (1 - 1e-6));
        synthetic_free(&run);
    }
}

static void no_replay_beats_its_bounds_or_loses_a_task(void)
{
    for (uint64_t round = 1, seed = 3; round <= ROUNDS; round++) {
        struct synthetic run;
        make_random_run(&run, &seed, 2 + (int)(round % 5), MOST_TASKS, 1);
        struct sp_plan plan;
        REQUIRE(!sp_plan_build(&plan, &run.analysis.schedule, &run.profile, &run.trace));
        const double speedups[KERNELS] = {1, 0.5 + 3 * unit_uniform(&seed), 1};
        struct sp_scenario scenario = {.workers = unit_random(&seed, 6),
                                       .devices =
                                           unit_random(&seed, 3) + (sp_stranded_task(&plan) != SP_NONE),
                                       .sets_devices = true,
                                       .moves = true,
                                       .prices = round % 2 ? run.analysis.prices : NULL,
                                       .speedups = speedups};
        sp_plan_free(&plan);
        struct sp_prediction found = predict(&run, scenario);
        CU_ASSERT(fmax(found.area_bound, found.critical_path) <= found.makespan + 1e-12);
        struct sp_machine machine = sp_machine_of(&run.analysis.schedule, &run.trace);
        machine.speedups = speedups;
        int64_t least = 0;
        for (size_t i = 0; i < run.trace.tasks.count; i++)
            least += sp_least_time(&machine, i);
        CU_ASSERT(1e9 * found.work >= (double)least - 1e-3);
        CU_ASSERT(fmax(run.analysis.area_bound, run.analysis.critical_path) <= run.analysis.makespan + 1e-12);
        synthetic_free(&run);
    }
}

UNIT_MAIN(UNIT(an_even_split_beside_a_fast_device_is_misplaced),
          UNIT(busy_workers_with_each_others_kernels_are_not_healthy),
          UNIT(a_chain_on_the_cores_moves_to_the_idle_device),
          UNIT(a_busy_gpu_is_the_limit_of_what_only_it_can_run),
          UNIT(a_gpu_that_waits_for_launches_is_not_the_limit),
          UNIT(a_driver_without_a_core_is_not_told_to_use_larger_tasks),
          UNIT(busy_cores_beside_an_idle_gpu_name_the_kernel_that_lacks_a_version),
          UNIT(a_run_that_is_well_placed_is_healthy_and_shares_out_more_workers),
          UNIT(tasks_that_ended_unseen_are_in_no_quantile), UNIT(a_workers_serial_time_is_the_accounts),
          UNIT(the_streams_of_a_gpu_are_one_device),
          UNIT(many_workers_show_as_kinds_and_a_device_is_named_whole_once),
          UNIT(short_tasks_on_a_gpu_are_doubted), UNIT(no_placing_of_the_tasks_beats_a_bound),
          UNIT(no_weights_on_a_grid_give_a_tighter_area_bound),
          UNIT(no_replay_beats_its_bounds_or_loses_a_task))
