/* Programs that push starprof to its limits. Each checks its own result. */
#include "support.h"

#include <starprof.h>
#include <starpu.h>
#include <stdatomic.h>

static atomic_long executed;
static atomic_int submitters;

static void counting_kernel(void **buffers, void *argument)
{
    empty_kernel(buffers, argument);
    executed++;
}

static struct starpu_codelet counting = CODELET("counting", counting_kernel);

static void *submit_many(void *index)
{
    char name[16];
    snprintf(name, sizeof name, "thread %d", *(int *)index);
    for (int i = 0; i < 100; i++) {
        starprof_begin(name);
        starprof_iteration_push(i);
        submit(&counting, 25, 0);
        starprof_iteration_pop();
        starprof_end(name);
    }
    submitters--;
    return NULL;
}

static void observe(bool switching)
{
    FILE *sink = fopen("/dev/null", "w");
    CHECK(sink);
    do {
        CHECK(starprof_report(sink) == 0);
        if (switching)
            CHECK(starprof_stop() == 0 && starprof_start() == 0);
    } while (submitters || starpu_task_nsubmitted());
    fclose(sink);
}

static void report_only(void)
{
    observe(false);
}

static void switch_and_report(void)
{
    observe(true);
}

static void eight_submitters(void (*meanwhile)(void))
{
    start_starpu();
    submitters = 8;
    run_threads(8, submit_many, meanwhile);
    stop_starpu();
    CHECK(executed == 20000);
}

static void submitters_and_reports(void)
{
    eight_submitters(report_only);
}

static void submitters_and_windows(void)
{
    eight_submitters(switch_and_report);
}

static void branching_kernel(void **buffers, void *argument)
{
    counting_kernel(buffers, argument);
    if (argument)
        submit(starpu_task_get_current()->cl, 2, (intptr_t)argument - 1);
}

static void tasks_of_tasks(void)
{
    static struct starpu_codelet branching = CODELET("branching", branching_kernel);
    start_starpu();
    starprof_begin("tree");
    submit(&branching, 1, 11);
    starprof_end("tree");
    stop_starpu();
    CHECK(executed == 4095);
}

static void increment(void **buffers, void *argument)
{
    (void)argument;
    ++*(int *)STARPU_VARIABLE_GET_PTR(buffers[0]); // NOLINT(performance-no-int-to-ptr)
}

/* Four chains of 50 tasks, with a performance model for the schedulers that want one. */
static void chains(void)
{
    static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "stress_link"};
    static struct starpu_codelet link = {
        .name = "link", .model = &model, .cpu_funcs = {increment}, .nbuffers = 1, .modes = {STARPU_RW}};
    int values[4] = {0};
    starpu_data_handle_t handles[4];
    start_starpu();
    starprof_group("chains", "all");
    starprof_begin("chains");
    for (int i = 0; i < 4; i++)
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)&values[i], sizeof(int));
    for (int i = 0; i < 200; i++) {
        starprof_phase(i % 2 ? "odd" : "even");
        starprof_iteration_push(i / 100);
        CHECK(starpu_task_insert(&link, STARPU_RW, handles[i % 4], 0) == 0);
        starprof_iteration_pop();
    }
    CHECK(starpu_task_wait_for_all() == 0);
    for (int i = 0; i < 4; i++) {
        starpu_data_unregister(handles[i]);
        CHECK(values[i] == 50);
    }
    starprof_end_work("chains", 200, "links");
    stop_starpu();
}

static void many_kernels(void)
{
    static struct starpu_codelet unnamed = {.cpu_funcs = {counting_kernel}};
    long count = scenario_size(100000);
    char(*names)[24] = calloc(count, sizeof *names);
    CHECK(names);
    start_starpu();
    for (long i = 0; i < count; i++) {
        struct starpu_task *task = task_of(&unnamed, 0);
        snprintf(names[i], sizeof names[i], "k%ld", i);
        task->name = names[i];
        CHECK(starpu_task_submit(task) == 0);
    }
    stop_starpu();
    CHECK(executed == count);
    free(names);
}

static void many_regions(void)
{
    for (long i = 0; i < scenario_size(100000); i++) {
        char name[24];
        snprintf(name, sizeof name, "r%ld", i);
        starprof_begin(name);
        CHECK(starprof_end(name) == 0);
    }
}

static void million_iterations(void)
{
    start_starpu();
    for (long i = 0; i < 1000000; i++) {
        starprof_iteration_push(i);
        submit(&counting, i % 50 == 0, 0);
        CHECK(starprof_iteration_pop() == 0);
    }
    stop_starpu();
    CHECK(executed == 20000);
}

static void too_deep(void)
{
    start_starpu();
    for (int depth = 1; depth <= 1000; depth++) {
        CHECK(starprof_begin("level") == (depth <= 128 ? 0 : -EOVERFLOW));
        CHECK(starprof_iteration_push(depth) == (depth <= 16 ? 0 : -EOVERFLOW));
    }
    submit(&counting, 3, 0);
    for (int depth = 1000; depth > 0; depth--)
        CHECK(starprof_end("level") == 0 && starprof_iteration_pop() == 0);
    starprof_begin("afterwards");
    submit(&counting, 2, 0);
    starprof_end("afterwards");
    stop_starpu();
}

static void *live_briefly(void *index)
{
    (void)index;
    starprof_begin("brief");
    submit(&counting, 1, 0);
    starprof_end("brief");
    return NULL;
}

static void short_lived_threads(void)
{
    start_starpu();
    starpu_pause();
    for (int i = 0; i < 250; i++)
        run_threads(16, live_briefly, NULL);
    starpu_resume();
    stop_starpu();
    CHECK(executed == 4000);
}

/* Prints the number of tasks that have ended, until it is killed. */
static void endless(void)
{
    static struct starpu_codelet paced = CODELET("paced", spinning_kernel);
    start_starpu();
    FILE *sink = fopen("/dev/null", "w");
    CHECK(sink);
    for (long ended = 0;; ended += 100) {
        printf("%ld\n", ended);
        fflush(stdout);
        submit(&paced, 100, 100);
        CHECK(starpu_task_wait_for_all() == 0);
        if (ended % 1000 == 0)
            starprof_report(sink);
    }
}

static void restarts(void)
{
    for (long i = 0; i < scenario_size(100); i++) {
        start_starpu();
        submit(&counting, 5, 0);
        stop_starpu();
    }
    CHECK(executed == 5 * scenario_size(100));
}

SCENARIOS(SCENARIO(submitters_and_reports), SCENARIO(submitters_and_windows), SCENARIO(tasks_of_tasks),
          SCENARIO(chains), SCENARIO(many_kernels), SCENARIO(many_regions), SCENARIO(million_iterations),
          SCENARIO(too_deep), SCENARIO(short_lived_threads), SCENARIO(endless), SCENARIO(restarts))
