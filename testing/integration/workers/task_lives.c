/* Tasks whose kernel, time or data are easy to get wrong, and programs that leave workers idle for one
 * reason. */
#include "../core/support.h"

#include <math.h>
#include <starpu.h>
#include <stdatomic.h>
#include <string.h>

static starpu_data_handle_t handle;

static void start(void)
{
    static int value;
    start_starpu();
    starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)&value, sizeof value);
}

static void stop(void)
{
    starpu_task_wait_for_all();
    starpu_data_unregister(handle);
    stop_starpu();
}

static double shortest = INFINITY;

static void self_timing_kernel(void **buffers, void *argument)
{
    (void)buffers, (void)argument;
    shortest = fmin(shortest, spin(100e-6));
}

static struct starpu_codelet writer = {
    .name = "writer", .cpu_funcs = {self_timing_kernel}, .nbuffers = 1, .modes = {STARPU_RW}};
static struct starpu_codelet reader = {
    .name = "reader", .cpu_funcs = {empty_kernel}, .nbuffers = 1, .modes = {STARPU_R}};

static void slow_reading(void *unused)
{
    (void)unused;
    spin(1e-3);
    starpu_data_release(handle);
}

/* With no dependency to order them, StarPU hands the data on as it releases it, before any hook. */
static void run_with_waiters(int readers, bool acquires)
{
    start();
    starpu_data_set_sequential_consistency_flag(handle, 0);
    for (int round = 0; round < 20; round++) {
        starpu_pause();
        CHECK(starpu_task_insert(&writer, STARPU_RW, handle, 0) == 0);
        for (int i = 0; i < readers; i++)
            CHECK(starpu_task_insert(&reader, STARPU_R, handle, 0) == 0);
        if (acquires)
            CHECK(starpu_data_acquire_cb(handle, STARPU_R, slow_reading, NULL) == 0);
        starpu_resume();
        starpu_task_wait_for_all();
    }
    stop();
    printf("%.9f\n", shortest);
}

static void many_waiters(void)
{
    run_with_waiters(1000, false);
}

static void waiting_callback(void)
{
    run_with_waiters(0, true);
}

static void submitting_kernel(void **buffers, void *argument)
{
    static struct starpu_codelet child = CODELET("child", empty_kernel);
    submit(&child, 3, 0);
    CHECK(starpu_task_insert(&reader, STARPU_R, handle, 0) == 0);
    self_timing_kernel(buffers, argument);
}

/* What a kernel makes ready itself is no sign of its end. */
static void kernel_that_submits(void)
{
    writer.cpu_funcs[0] = submitting_kernel;
    run_with_waiters(1, false);
}

static atomic_bool is_writing;
static atomic_int questions_while_writing;

static void announcing_kernel(void **buffers, void *argument)
{
    (void)buffers, (void)argument;
    is_writing = true;
    spin(20e-6);
    is_writing = false;
}

static size_t watched_size(starpu_data_handle_t asked)
{
    (void)asked;
    questions_while_writing += is_writing;
    return 48;
}

/* The size of data such as a list can be read only while no kernel changes it. */
static void changing_size(void)
{
    static struct starpu_data_interface_ops interface;
    static int value;
    start_starpu();
    interface = starpu_interface_variable_ops;
    interface.get_size = watched_size;
    struct starpu_variable_interface variable = {.id = STARPU_VARIABLE_INTERFACE_ID,
                                                 .ptr = (uintptr_t)&value,
                                                 .dev_handle = (uintptr_t)&value,
                                                 .elemsize = sizeof value};
    starpu_data_register(&handle, STARPU_MAIN_RAM, &variable, &interface);
    writer.cpu_funcs[0] = announcing_kernel;
    for (int i = 0; i < 3000; i++)
        CHECK(starpu_task_insert(&writer, STARPU_RW, handle, 0) == 0);
    stop();
    printf("%d\n", questions_while_writing);
}

static struct starpu_codelet second = CODELET("second", empty_kernel);

static void take_second_codelet(void *unused)
{
    (void)unused;
    starpu_task_get_current()->cl = &second;
}

static void changed_codelets(void)
{
    static char text[16];
    static struct starpu_codelet first = CODELET("first", empty_kernel);
    static struct starpu_codelet renamed = CODELET(text, empty_kernel);
    start();
    submit(&second, 1, 0);
    starpu_pause();
    submit(&first, 2, 0);
    for (int i = 0; i < 10; i++) {
        struct starpu_task *task = task_of(&first, 0);
        *(i % 2 ? &task->prologue_callback_func : &task->prologue_callback_pop_func) = take_second_codelet;
        CHECK(starpu_task_submit(task) == 0);
    }
    for (int i = 0; i < 6; i++) {
        snprintf(text, sizeof text, "%s", i % 2 ? "odd" : "even");
        submit(&renamed, 1, 0);
    }
    snprintf(text, sizeof text, "gone");
    starpu_resume();
    stop();
}

#if defined(STARPU_BUBBLE) || defined(STARPU_RECURSIVE_TASKS)
static struct starpu_codelet part = CODELET("part", empty_kernel);

#ifdef STARPU_BUBBLE
static int splits(struct starpu_task *task, void *argument)
{
    (void)argument;
    return task->flops > 1e6;
}

static void split(struct starpu_task *task, void *argument)
{
    (void)task, (void)argument;
    submit(&part, 4, 0);
}

#define SPLITTING .bubble_func = splits, .bubble_gen_dag_func = split
#else
static int splits(struct starpu_task *task, void *argument, void **buffers)
{
    (void)argument, (void)buffers;
    return task->flops > 1e6;
}

static void split(struct starpu_task *task, void *argument, void **buffers)
{
    (void)task, (void)argument, (void)buffers;
    submit(&part, 4, 0);
}

#define SPLITTING .recursive_task_func = splits, .recursive_task_gen_dag_func = split
#endif

/* Of three tasks in a chain, the middle one is split. */
static void split_task(void)
{
    static struct starpu_codelet whole = {
        .name = "whole", .cpu_funcs = {empty_kernel}, .nbuffers = 1, .modes = {STARPU_RW}, SPLITTING};
    start();
    for (int i = 0; i < 3; i++)
        CHECK(starpu_task_insert(&whole, STARPU_RW, handle, STARPU_FLOPS, i == 1 ? 1e9 : 1e3, 0) == 0);
    stop();
}
#else
static void split_task(void)
{
    exit(77);
}
#endif

static void napping_kernel(void **buffers, void *microseconds)
{
    (void)buffers;
    nap(1e-6 * (double)(intptr_t)microseconds);
}

static struct starpu_codelet napping = CODELET("work", napping_kernel);

/* On any worker if `worker` is negative. */
static void submit_links(struct starpu_codelet *codelet, int count, unsigned context, int worker)
{
    for (int i = 0; i < count; i++) {
        struct starpu_task *task = task_of(codelet, 10000);
        task->handles[0] = handle;
        task->execute_on_a_specific_worker = worker >= 0;
        task->workerid = worker >= 0 ? (unsigned)worker : 0;
        CHECK(starpu_task_submit_to_ctx(task, context) == 0);
    }
}

static struct starpu_codelet plain_link = {
    .name = "work", .cpu_funcs = {napping_kernel}, .nbuffers = 1, .modes = {STARPU_RW}};
static struct starpu_codelet team_link = {.name = "team",
                                          .cpu_funcs = {napping_kernel},
                                          .nbuffers = 1,
                                          .modes = {STARPU_RW},
                                          .type = STARPU_SPMD,
                                          .max_parallelism = 2};

static void chain(void)
{
    start();
    submit_links(&plain_link, 30, 0, -1);
    stop();
}

static void pinned_chain_in_a_context(void)
{
    start();
    unsigned context =
        starpu_sched_ctx_create((int[]){0, 1}, 2, "eager", STARPU_SCHED_CTX_POLICY_NAME, "eager", 0);
    submit_links(&plain_link, 30, context, 0);
    stop();
}

static void chain_after_a_pinned_team(void)
{
    start();
    submit_links(&team_link, 1, 0, starpu_combined_worker_assign_workerid(2, (int[]){0, 1}));
    submit_links(&plain_link, 30, 0, 0);
    stop();
}

static void chain_after_a_context_as_a_team(void)
{
    start();
    unsigned context = starpu_sched_ctx_create((int[]){0, 1}, 2, "team", STARPU_SCHED_CTX_AWAKE_WORKERS, 0);
    submit_links(&team_link, 1, context, -1);
    submit_links(&plain_link, 30, 0, 0);
    stop();
}

/* These three have one long spell each: on a loaded machine, every task stays ready for tens of milliseconds.
 */
static void slow_program(void)
{
    start();
    submit(&napping, 1, 2000);
    nap(0.4);
    submit(&napping, 1, 2000);
    stop();
}

static void waiting_program(void)
{
    start();
    submit(&napping, 1, 500000);
    starpu_task_wait_for_all();
    submit(&napping, 1, 2000);
    stop();
}

static void throttled_program(void)
{
    start();
    submit(&napping, 1, 500000);
    starpu_task_wait_for_n_submitted(0);
    submit(&napping, 1, 2000);
    stop();
}

static void one_worker_has_all(void)
{
    start();
    for (int i = 0; i < 30; i++) {
        struct starpu_task *task = task_of(&napping, 10000);
        task->execute_on_a_specific_worker = 1;
        CHECK(starpu_task_submit(task) == 0);
    }
    stop();
}

/* The time before and after it is no worker's. */
static void one_long_task(void)
{
    start();
    nap(0.1);
    submit(&napping, 1, 300000);
    starpu_task_wait_for_all();
    nap(0.2);
    stop();
}

SCENARIOS(SCENARIO(many_waiters), SCENARIO(waiting_callback), SCENARIO(kernel_that_submits),
          SCENARIO(changing_size), SCENARIO(changed_codelets), SCENARIO(split_task), SCENARIO(chain),
          SCENARIO(slow_program), SCENARIO(waiting_program), SCENARIO(throttled_program),
          SCENARIO(one_worker_has_all), SCENARIO(one_long_task), SCENARIO(pinned_chain_in_a_context),
          SCENARIO(chain_after_a_pinned_team), SCENARIO(chain_after_a_context_as_a_team))
