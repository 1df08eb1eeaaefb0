/* StarPU programs with no call of starprof's. */
#include "../forked_child.h"
#include "support.h"

#include <math.h>
#include <starpu.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static struct starpu_codelet work = CODELET("work", spinning_kernel);

static void few(void)
{
    start_starpu();
    submit(&work, 10, 100);
    stop_starpu();
}

static double durations[60];
static int workers[60];

static void timed_kernel(void **buffers, void *argument)
{
    (void)buffers;
    intptr_t index = (intptr_t)argument;
    workers[index] = starpu_worker_get_id();
    durations[index] = spin(index % 2 ? 3e-3 : 1e-3);
}

/* Prints as JSON what the kernel measured of itself. */
static void known_times(void)
{
    static struct starpu_codelet timed = CODELET("timed", timed_kernel);
    static struct starpu_codelet copy = {
        .name = "copy", .cpu_funcs = {spinning_kernel}, .nbuffers = 2, .modes = {STARPU_R, STARPU_W}};
    static struct starpu_codelet instant = CODELET("instant", empty_kernel);
    static double vectors[2][1000];
    start_starpu();
    starpu_data_handle_t handles[2];
    for (int i = 0; i < 2; i++)
        starpu_vector_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)vectors[i], 1000,
                                    sizeof(double));
    for (int i = 0; i < 60; i++) {
        struct starpu_task *task = task_of(&timed, i);
        task->flops = 6e6;
        CHECK(starpu_task_submit(task) == 0);
    }
    for (int i = 0; i < 20; i++) {
        struct starpu_task *task = task_of(&copy, 500);
        task->handles[0] = handles[0];
        task->handles[1] = handles[1];
        CHECK(starpu_task_submit(task) == 0);
    }
    submit(&instant, 7, 0);
    for (int i = 0; i < 2; i++)
        starpu_data_unregister(handles[i]);
    stop_starpu();
    for (int i = 0; i < 60; i++)
        printf("{\"worker\": %d, \"time\": %.9f}\n", workers[i], durations[i]);
}

static void first_unnamed(void **buffers, void *argument)
{
    spinning_kernel(buffers, argument);
    CHECK(argument);
}

static void second_unnamed(void **buffers, void *argument)
{
    CHECK(!argument);
    spinning_kernel(buffers, argument);
}

static void names(void)
{
    static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "by_model"};
    static struct starpu_codelet codelets[] = {
        {.name = "by_codelet", .model = &model, .cpu_funcs = {empty_kernel}},
        {.model = &model, .cpu_funcs = {empty_kernel}},
        {.cpu_funcs = {empty_kernel}},
        {.cpu_funcs = {first_unnamed}},
        {.cpu_funcs = {second_unnamed}},
    };
    start_starpu();
    for (int i = 0; i < 5; i++)
        for (int count = 0; count <= i; count++) {
            struct starpu_task *task = task_of(&codelets[i], i == 3);
            task->name = i < 3 ? "by_task" : NULL;
            CHECK(starpu_task_submit(task) == 0);
        }
    stop_starpu();
}

static atomic_int calls;
static int token;

static void count_call(void *argument)
{
    CHECK(argument == &token && starpu_task_get_current()->callback_arg == &token);
    calls++;
}

static void count_by_value(void *argument)
{
    calls += *(int *)argument;
}

static void expect_calls(int count)
{
    CHECK(starpu_task_wait_for_all() == 0);
    CHECK(atomic_exchange(&calls, 0) == count);
}

static void own_callbacks(void)
{
    static struct starpu_codelet plain = CODELET("with_callback", empty_kernel);
    static struct starpu_codelet calling = {
        .name = "with_callback", .cpu_funcs = {empty_kernel}, .callback_func = count_call};
    struct starpu_task *task = task_of(&plain, 0);
    task->callback_func = count_call;
    task->callback_arg = &token;
    task->detach = task->destroy = 0;
    CHECK(starpu_task_submit(task) == 0 && starpu_task_wait(task) == 0);
    CHECK(task->callback_func == count_call && task->callback_arg == &token);
    starpu_task_destroy(task);
    expect_calls(1);

    task = task_of(&calling, 0);
    task->callback_arg = &token;
    task->synchronous = 1;
    task->destroy = 0;
    CHECK(starpu_task_submit(task) == 0 && !task->callback_func);
    starpu_task_destroy(task);
    expect_calls(1);

    /* The task's callback takes the place of its codelet's. */
    task = task_of(&calling, 0);
    task->callback_func = count_by_value;
    CHECK((task->callback_arg = malloc(sizeof(int))));
    *(int *)task->callback_arg = 100;
    task->callback_arg_free = 1;
    CHECK(starpu_task_submit(task) == 0);
    expect_calls(100);

    task = task_of(&plain, 0);
    task->callback_func = task->prologue_callback_func = count_call;
    task->callback_arg = task->prologue_callback_arg = &token;
#if STARPU_MINOR_VERSION >= 4
    task->epilogue_callback_func = count_call;
    task->epilogue_callback_arg = &token;
#else
    calls++;
#endif
    CHECK(starpu_task_submit(task) == 0);
    expect_calls(3);
}

static void tasks_that_do_not_run(void)
{
    static struct starpu_codelet nowhere = {.name = "nowhere", .where = STARPU_NOWHERE};
    static struct starpu_codelet refused = {.name = "refused", .where = STARPU_CUDA};
    struct starpu_codelet *codelets[] = {NULL, &nowhere, &refused};
    for (int i = 0; i < 3; i++) {
        struct starpu_task *task = task_of(codelets[i], 0);
        task->callback_func = count_call;
        task->callback_arg = &token;
        CHECK(starpu_task_submit(task) == (i == 2 ? -ENODEV : 0));
        if (i == 2) {
            CHECK(task->callback_func == count_call);
            task->destroy = 0;
            starpu_task_destroy(task);
        }
    }
    expect_calls(2);
}

static void stop_regenerating(void *argument)
{
    if (++calls == 50)
        ((struct starpu_task *)argument)->regenerate = 0;
}

static void submit_again(void *argument)
{
    if (++calls < 50)
        CHECK(starpu_task_submit(argument) == 0);
}

static void repeated_tasks(void)
{
    static struct starpu_codelet codelets[] = {CODELET("regenerated", empty_kernel),
                                               CODELET("resubmitted", empty_kernel),
                                               CODELET("restarted", empty_kernel)};
    struct starpu_task task;
    for (int i = 0; i < 2; i++) {
        starpu_task_init(&task);
        task.cl = &codelets[i];
        task.regenerate = i == 0;
        task.callback_func = i == 0 ? stop_regenerating : submit_again;
        task.callback_arg = &task;
        /* On one worker, since StarPU itself cannot end a task twice at once. */
        task.execute_on_a_specific_worker = 1;
        CHECK(starpu_task_submit(&task) == 0);
        expect_calls(50);
        starpu_task_clean(&task);
    }

    /* A tag is released before the callback runs, so this submits the task while that is still to come. */
    starpu_task_init(&task);
    task.cl = &codelets[2];
    task.use_tag = task.execute_on_a_specific_worker = 1;
    task.tag_id = 7;
    task.callback_func = count_call;
    task.callback_arg = &token;
    for (int i = 0; i < 300; i++)
        CHECK(starpu_task_submit(&task) == 0 && starpu_tag_wait(7) == 0);
    expect_calls(300);
    starpu_task_clean(&task);
}

/* The codelet and its name are gone as soon as the data is. */
static void freed_codelets(void)
{
    for (int i = 0; i < 100; i++) {
        struct starpu_codelet *codelet = malloc(sizeof *codelet);
        char *name = strdup(i % 2 ? "odd" : "even");
        CHECK(codelet && name);
        *codelet = (struct starpu_codelet){
            .name = name, .cpu_funcs = {empty_kernel}, .nbuffers = 1, .modes = {STARPU_RW}};
        starpu_data_handle_t handle;
        starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)&token, sizeof token);
        CHECK(starpu_task_insert(codelet, STARPU_RW, handle, 0) == 0);
        starpu_data_unregister(handle);
        free(name);
        free(codelet);
    }
}

static void callbacks(void)
{
    start_starpu();
    own_callbacks();
    tasks_that_do_not_run();
    repeated_tasks();
    freed_codelets();
    stop_starpu();
}

static void run_with_info(struct starpu_profiling_task_info *info, bool starpu_frees_it)
{
    struct starpu_task *task = task_of(&work, 200);
    task->profiling_info = info;
    task->callback_func = count_call;
    task->callback_arg = &token;
    task->destroy = 0;
    for (int i = 0; i < 2; i++) {
        CHECK(starpu_task_submit(task) == 0);
        expect_calls(1);
        CHECK(task->profiling_info == info && task->callback_func == count_call);
        CHECK(starpu_timing_timespec_delay_us(&info->start_time, &info->end_time) >= 199);
    }
    if (!starpu_frees_it)
        task->profiling_info = NULL;
    starpu_task_destroy(task);
}

/* As STARPU_TASK_PROFILING_INFO gives it. */
static void own_profiling_info(void)
{
    struct starpu_profiling_task_info on_stack[3] = {0};
    start_starpu();
    for (int i = 0; i < 3; i++) {
        struct starpu_profiling_task_info *on_heap = calloc(1, sizeof *on_heap);
        CHECK(on_heap);
        run_with_info(on_heap, true);
        run_with_info(&on_stack[i], false);
    }
    stop_starpu();
}

static void count_member(void **buffers, void *argument)
{
    spinning_kernel(buffers, argument);
    calls++;
}

static void parallel(void)
{
    static struct starpu_codelet team = {
        .name = "team", .type = STARPU_SPMD, .max_parallelism = 2, .cpu_funcs = {count_member}};
    start_starpu();
    int both = starpu_combined_worker_assign_workerid(2, (int[]){0, 1});
    for (int i = 0; i < 10; i++) {
        struct starpu_task *task = task_of(&team, 2000);
        task->execute_on_a_specific_worker = 1;
        task->workerid = both;
        CHECK(starpu_task_submit(task) == 0);
    }
    expect_calls(20);
    stop_starpu();
}

static void direct_iterations(void)
{
    start_starpu();
    for (int outer = 0; outer < 3; outer++) {
        starpu_iteration_push(outer);
        for (int inner = 0; inner < 2; inner++) {
            starpu_iteration_push(10 + inner);
            submit(&work, outer + 2, 10);
            starpu_iteration_pop();
        }
        submit(&work, 1, 10);
        starpu_iteration_pop();
    }
    submit(&work, 5, 10);
    stop_starpu();
}

static void twice(void)
{
    few();
    start_starpu();
    start_starpu();
    submit(&work, 3, 100);
    stop_starpu();
    submit(&work, 2, 100);
    stop_starpu();
}

static void no_shutdown(void)
{
    start_starpu();
    submit(&work, 10, 100);
    CHECK(starpu_task_wait_for_all() == 0);
    starpu_pause();
}

static void shutdown_at_exit(void)
{
    CHECK(atexit(stop_starpu) == 0);
    start_starpu();
    submit(&work, 10, 100);
}

static void forks(void)
{
    start_starpu();
    submit(&work, 10, 1000);
    pid_t child = fork();
    if (!child)
        exit(0);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    stop_starpu();
}

static void both_busy(void)
{
    start_starpu();
    for (int worker = 0; worker < 2; worker++) {
        struct starpu_task *task = task_of(&work, 300000);
        task->execute_on_a_specific_worker = 1;
        task->workerid = worker;
        CHECK(starpu_task_submit(task) == 0);
    }
    stop_starpu();
}

static void no_tasks(void)
{
    start_starpu();
    stop_starpu();
}

static void replace_callbacks(void **buffers, void *argument)
{
    empty_kernel(buffers, argument);
    starpu_task_get_current()->callback_func = NULL;
#if STARPU_MINOR_VERSION >= 4
    starpu_task_get_current()->epilogue_callback_func = NULL;
#endif
}

static void removed_callbacks(void)
{
    static struct starpu_codelet remover = CODELET("remover", replace_callbacks);
    start_starpu();
    submit(&remover, 3, 0);
    submit(&work, 2, 10);
    stop_starpu();
}

SCENARIOS(SCENARIO(few), SCENARIO(known_times), SCENARIO(names), SCENARIO(callbacks), SCENARIO(parallel),
          SCENARIO(direct_iterations), SCENARIO(twice), SCENARIO(no_shutdown), SCENARIO(shutdown_at_exit),
          SCENARIO(forks), SCENARIO(both_busy), SCENARIO(no_tasks), SCENARIO(removed_callbacks),
          SCENARIO(own_profiling_info))
