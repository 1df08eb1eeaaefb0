/* StarPU programs that mark windows and iterations, count decisions, and ask for reports. */
#include "support.h"

#include <locale.h>
#include <starprof.h>
#include <starpu.h>
#include <stdatomic.h>

static struct starpu_codelet outside = CODELET("outside", spinning_kernel);
static struct starpu_codelet inside = CODELET("inside", spinning_kernel);

static void run(struct starpu_codelet *codelet, int count)
{
    submit(codelet, count, 200);
    CHECK(starpu_task_wait_for_all() == 0);
}

/* Prints the seconds from before each start to after each stop. */
static void windows(void)
{
    double length = 0;
    start_starpu();
    for (int i = 0; i < 2; i++) {
        run(&outside, 5);
        nap(0.05);
        length -= now();
        CHECK(starprof_start() == 0 && starprof_start() == 0);
        run(&inside, 10 + i);
        CHECK(starprof_stop() == 0 && starprof_stop() == 0);
        length += now();
    }
    run(&outside, 5);
    stop_starpu();
    printf("%.9f\n", length);
}

static void reset(void)
{
    start_starpu();
    starprof_iteration_push(1);
    starprof_count_decision(STARPROF_DECISION_EXEC);
    run(&outside, 5);
    starprof_iteration_pop();
    CHECK(starprof_reset() == 0);
    run(&inside, 4);
    stop_starpu();
}

static atomic_int started, released;

static void held_kernel(void **buffers, void *argument)
{
    (void)buffers;
    started++;
    while (released < (intptr_t)argument)
        nap(1e-4);
}

static void hold(struct starpu_codelet *codelet, int until)
{
    int before = started;
    submit(codelet, 1, until);
    while (started == before)
        nap(1e-4);
}

/* Each task goes on until the window's edge has passed, so an edge that waited for it would hang. */
static void edges_inside_tasks(void)
{
    static struct starpu_codelet into = CODELET("into", held_kernel), out_of = CODELET("out_of", held_kernel);
    start_starpu();
    hold(&into, 1);
    nap(0.1);
    starprof_start();
    released = 1;
    run(&inside, 6);
    hold(&out_of, 2);
    starprof_stop();
    nap(0.1);
    released = 2;
    stop_starpu();
}

/* Many short windows among empty tasks: some open between FxT's events of a task's name and of its start. */
static void flickering_windows(void)
{
    start_starpu();
    starpu_pause();
    submit(&inside, 20000, 0);
    starprof_start();
    starpu_resume();
    while (starpu_task_nsubmitted() > 19990)
        continue;
    for (int i = 0; i < 2000 && starpu_task_nsubmitted(); i++) {
        starprof_stop();
        spin(10e-6);
        starprof_start();
        spin(2e-6);
    }
    starprof_stop();
    stop_starpu();
}

/* On 1.3 the data is free before the task's callback has run. */
static void stop_at_once(void)
{
    static struct starpu_codelet writer = {
        .name = "writer", .cpu_funcs = {empty_kernel}, .nbuffers = 1, .modes = {STARPU_RW}};
    static int value;
    start_starpu();
    FILE *reports = fopen("reports", "w");
    CHECK(reports);
    for (int i = 0; i < 200; i++) {
        starpu_data_handle_t handle;
        starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)&value, sizeof value);
        starprof_start();
        CHECK(starpu_task_insert(&writer, STARPU_RW, handle, 0) == 0);
        starpu_data_unregister(handle);
        starprof_stop();
        CHECK(starprof_report(reports) == 0);
    }
    fclose(reports);
    stop_starpu();
}

static void *push_elsewhere(void *index)
{
    starprof_iteration_push(100 + *(int *)index);
    submit(&inside, 2, 10);
    starprof_iteration_pop();
    return NULL;
}

static void iterations(void)
{
    start_starpu();
    CHECK(starprof_iteration_pop() == -EINVAL && starprof_iteration_pop() == -EINVAL);
    starprof_iteration_push(7);
    starprof_iteration_push(8);
    starprof_iteration_push(9);
    submit(&inside, 3, 10);
    starprof_iteration_pop();
    submit(&inside, 2, 10);
    starprof_iteration_pop();
    submit(&inside, 1, 10);
    run_threads(2, push_elsewhere, NULL);
    CHECK(starprof_iteration_pop() == 0);
    submit(&outside, 4, 10);
    stop_starpu();
}

static void many_iterations(void)
{
    start_starpu();
    for (int i = 0; i < 1000; i++) {
        starprof_iteration_push(i);
        submit(&inside, 2, 0);
        starprof_iteration_pop();
    }
    stop_starpu();
}

static void *decide(void *index)
{
    (void)index;
    for (int i = 0; i < 100000; i++)
        CHECK(starprof_count_decision(i % 10 < 4   ? STARPROF_DECISION_EXEC
                                      : i % 10 < 7 ? STARPROF_DECISION_COMM
                                      : i % 10 < 8 ? STARPROF_DECISION_CHANGED
                                                   : STARPROF_DECISION_PRUNED) == 0);
    return NULL;
}

static void pruning(void)
{
    start_starpu();
    decide(NULL);
    starprof_start();
    run_threads(4, decide, NULL);
    CHECK(starprof_count_decision((enum starprof_decision)4) == -EINVAL);
    starprof_stop();
    decide(NULL);
    stop_starpu();
}

static void report_into(const char *path, int (*report)(FILE *))
{
    FILE *file = fopen(path, "w");
    CHECK(file && report(file) == 0 && fclose(file) == 0);
}

static void reports(void)
{
    start_starpu();
    starprof_begin("all");
    run(&inside, 10);
    starprof_stop();
    report_into("first", starprof_report);
    report_into("second", starprof_report);
    starprof_end("all");
    stop_starpu();
    report_into("after", starprof_report);
    FILE *full = fopen("/dev/full", "w");
    CHECK(full && starprof_report(full) == (starprof_enabled() ? -ENOSPC : 0));
    fclose(full);
}

static void flushes(void)
{
    start_starpu();
    run(&inside, 10);
    report_into("first", starprof_flush);
    run(&inside, 3);
    report_into("second", starprof_flush);
    run(&outside, 2);
    stop_starpu();
}

static void marks_around_a_stop(void)
{
    start_starpu();
    starprof_stop(); /* StarPU applies STARPU_FXT_EVENTS only when recording starts again */
    starprof_start();
    starprof_phase("measured");
    starprof_stop();
    starprof_phase("unmeasured");
    stop_starpu();
}

static void region_after_shutdown(void)
{
    start_starpu();
    run(&inside, 1);
    stop_starpu();
    starprof_begin("output");
    starprof_end("output");
}

static void flushes_among_tasks(void)
{
    start_starpu();
    for (int i = 0; i < 300; i++) {
        submit(&inside, 100, 0);
        CHECK(starprof_flush(stdout) == 0);
    }
    stop_starpu();
    CHECK(starprof_flush(stdout) == 0);
}

/* Each level submits the next from inside an iteration of its own. */
static void iterating_kernel(void **buffers, void *levels)
{
    static struct starpu_codelet iterating = CODELET("iterating", iterating_kernel);
    empty_kernel(buffers, levels);
    if (!levels)
        return;
    starprof_iteration_push(1);
    submit(&iterating, 1, (intptr_t)levels - 1);
    CHECK(starprof_iteration_pop() == 0);
}

static void iterations_in_tasks(void)
{
    static struct starpu_codelet iterating = CODELET("iterating", iterating_kernel);
    start_starpu();
    for (int i = 0; i < 2; i++) {
        starprof_iteration_push(i);
        submit(&iterating, 1, scenario_size(2));
        starprof_iteration_pop();
        CHECK(starpu_task_wait_for_all() == 0);
    }
    stop_starpu();
}

static double seconds_of(struct timespec time)
{
    return 1e-6 * starpu_timing_timespec_to_us(&time);
}

/* The program's reads of StarPU's counters, between windows and reports of ours that read them too. */
static void own_counters(void)
{
    FILE *sink = fopen("/dev/null", "w");
    CHECK(sink);
    start_starpu();
    CHECK(starpu_profiling_status_set(STARPU_PROFILING_DISABLE) == !!getenv("STARPU_PROFILING"));
    run(&inside, 3);
    CHECK(starpu_profiling_status_set(STARPU_PROFILING_ENABLE) == STARPU_PROFILING_DISABLE);
    for (int round = 0; round < 3; round++) {
        double start = now(), executing = 0;
        submit(&inside, 20, 2000);
        while (starpu_task_nsubmitted()) {
            starprof_report(sink);
            nap(1e-3);
        }
        double elapsed = now() - start;
        int executed = 0;
        for (int worker = 0; worker < 2; worker++) {
            struct starpu_profiling_worker_info info;
            CHECK(starpu_profiling_worker_get_info(worker, &info) == 0);
            executed += info.executed_tasks;
            executing += seconds_of(info.executing_time);
            CHECK(seconds_of(info.total_time) >= elapsed);
            CHECK(seconds_of(info.executing_time) <= seconds_of(info.total_time));
        }
        CHECK(executed == 20 && executing >= 0.039);
    }
    stop_starpu();
    fclose(sink);
}

static void switches_itself_on(void)
{
    CHECK(!starprof_enabled());
    setenv("STARPU_PROFILING", "1", 1);
    start_starpu();
    CHECK(starprof_enabled());
    run(&inside, 3);
    stop_starpu();
}

static void hostile_names(void)
{
    static char long_names[2][300];
    const char *names[] = {long_names[0], long_names[1], "größe 矩陣",  "a\"b,c;d",    "<script>", "%s%n",
                           "=1+1",        "two\nlines",  "two\\nlines", "\x1b[31mred", "\xff"};
    for (int i = 0; i < 2; i++)
        snprintf(long_names[i], sizeof long_names[i], "%0290d", i);
    CHECK(setlocale(LC_ALL, ""));
    start_starpu();
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        struct starpu_codelet codelet = CODELET(names[i], spinning_kernel);
        starprof_begin(names[i]);
        run(&codelet, 1);
        starprof_end(names[i]);
    }
    stop_starpu();
}

SCENARIOS(SCENARIO(windows), SCENARIO(reset), SCENARIO(edges_inside_tasks), SCENARIO(flickering_windows),
          SCENARIO(stop_at_once), SCENARIO(iterations), SCENARIO(many_iterations), SCENARIO(pruning),
          SCENARIO(reports), SCENARIO(flushes), SCENARIO(own_counters), SCENARIO(switches_itself_on),
          SCENARIO(hostile_names), SCENARIO(flushes_among_tasks), SCENARIO(iterations_in_tasks),
          SCENARIO(marks_around_a_stop), SCENARIO(region_after_shutdown))
