/* Programs whose tasks are hard to see, or that a profiler could harm. */
#include "../core/support.h"

#include <dlfcn.h>
#include <signal.h>
#include <starpu.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static starpu_data_handle_t handle;
static atomic_int calls;
static atomic_bool is_held;

static void napping_kernel(void **buffers, void *milliseconds)
{
    (void)buffers;
    nap(1e-3 * (double)(intptr_t)milliseconds);
}

static void holding_kernel(void **buffers, void *argument)
{
    empty_kernel(buffers, argument);
    while (is_held)
        nap(1e-3);
}

/* Each task's name is its kernel. */
static struct starpu_codelet any = {.cpu_funcs = {napping_kernel}, .nbuffers = STARPU_VARIABLE_NBUFFERS};
static struct starpu_codelet holding = {.cpu_funcs = {holding_kernel}, .nbuffers = STARPU_VARIABLE_NBUFFERS};

static struct starpu_task *named(const char *name, long milliseconds)
{
    struct starpu_task *task = task_of(&any, milliseconds);
    task->name = name;
    return task;
}

static struct starpu_task *writing(const char *name)
{
    struct starpu_task *task = named(name, 0);
    task->nbuffers = 1;
    task->handles[0] = handle;
    task->modes[0] = STARPU_RW;
    return task;
}

static void start(void)
{
    static int value;
    start_starpu();
    starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)&value, sizeof value);
}

static void stop(void)
{
    starpu_data_unregister(handle);
    stop_starpu();
}

static void release(void *unused)
{
    (void)unused;
    starpu_data_release(handle);
}

/* A chain of A to H, submitted in each way, with each kind of acquisition between them. */
static void every_way(void)
{
    start();
    CHECK(starpu_task_insert(&any, STARPU_RW, handle, STARPU_NAME, "A", 0) == 0);
    CHECK(starpu_data_acquire_cb(handle, STARPU_R, release, NULL) == 0);
    CHECK(starpu_task_submit(writing("B")) == 0);
    CHECK(starpu_data_acquire_on_node_cb(handle, STARPU_MAIN_RAM, STARPU_R, release, NULL) == 0);
    CHECK(starpu_task_submit_to_ctx(writing("C"), 0) == 0);
    CHECK(starpu_data_acquire_cb_sequential_consistency(handle, STARPU_R, release, NULL, 1) == 0);
    CHECK(starpu_task_insert(&any, STARPU_RW, handle, STARPU_NAME, "D", STARPU_TASK_SYNCHRONOUS, 1, 0) == 0);
    CHECK(starpu_data_acquire(handle, STARPU_R) == 0);
    starpu_data_release(handle);
    CHECK(starpu_task_insert(&any, STARPU_RW, handle, STARPU_NAME, "E", STARPU_EXECUTE_ON_WORKER, 1, 0) == 0);
    CHECK(starpu_data_acquire_on_node(handle, STARPU_MAIN_RAM, STARPU_R) == 0);
    starpu_data_release_on_node(handle, STARPU_MAIN_RAM);

    struct starpu_task *first = writing("F");
    first->cl = &holding;
    first->destroy = 0;
    is_held = true;
    CHECK(starpu_task_submit(first) == 0);
    CHECK(starpu_task_insert(&any, STARPU_NAME, "G", STARPU_TAG, (starpu_tag_t)1, STARPU_TASK_DEPS_ARRAY, 1,
                             &first, 0) == 0);
    starpu_create_sync_task(2, 1, &(starpu_tag_t){1}, NULL, NULL);
    starpu_tag_declare_deps(3, 1, (starpu_tag_t)2);
    CHECK(starpu_task_insert(&any, STARPU_NAME, "H", STARPU_TAG, (starpu_tag_t)3, 0) == 0);
    is_held = false;
    CHECK(starpu_tag_wait(3) == 0);
    starpu_data_unregister(handle);
    CHECK(starpu_task_wait_for_all() == 0);
    starpu_task_destroy(first);
    starpu_shutdown();
}

static void submit_in(unsigned context, const char *name)
{
    for (int i = 0; i < 5; i++) {
        CHECK(starpu_task_insert(&any, STARPU_NAME, name, STARPU_SCHED_CTX, context, 0) == 0);
        CHECK(starpu_task_submit_to_ctx(named(name, 2), context) == 0);
    }
    CHECK(starpu_task_wait_for_all() == 0);
    starpu_sched_ctx_delete(context);
}

static void contexts(void)
{
    int both[] = {0, 1};
    start();
    submit_in(starpu_sched_ctx_create(both, 2, "eager", STARPU_SCHED_CTX_POLICY_NAME, "eager", 0), "by_name");
    submit_in(starpu_sched_ctx_create(both, 2, "copy", STARPU_SCHED_CTX_POLICY_STRUCT,
                                      starpu_sched_ctx_get_sched_policy(0), 0),
              "by_copy");
    submit_in(starpu_sched_ctx_create(both, 2, "team", 0), "no_policy");
    stop();
}

static void counting_kernel(void **buffers, void *milliseconds)
{
    calls++;
    napping_kernel(buffers, milliseconds);
}

static struct starpu_codelet counting = {.cpu_funcs = {counting_kernel}};

/* StarPU blocks the team's second worker as its kernel ends, before it can look for another task. */
static void team_of_busy_workers(void)
{
    start();
    for (unsigned worker = 0; worker < 2; worker++) {
        struct starpu_task *task = named("alone", 40);
        task->cl = &counting;
        task->execute_on_a_specific_worker = 1;
        task->workerid = worker;
        CHECK(starpu_task_submit(task) == 0);
    }
    /* A worker that is blocked before its pinned task never runs it. */
    while (calls < 2)
        nap(1e-3);
    unsigned context = starpu_sched_ctx_create((int[]){0, 1}, 2, "team", 0);
    CHECK(starpu_task_submit_to_ctx(named("together", 100), context) == 0);
    CHECK(starpu_task_wait_for_all() == 0);
    starpu_sched_ctx_delete(context);
    stop();
}

static void unseen_context(void)
{
    start();
    Dl_info starpu;
    CHECK(dladdr((void *)starpu_worker_get_count, &starpu));
    __typeof__(&starpu_sched_ctx_create) create =
        dlsym(dlopen(starpu.dli_fname, RTLD_NOW), "starpu_sched_ctx_create");
    CHECK(starpu_task_submit(named("seen", 1)) == 0 && starpu_task_wait_for_all() == 0);
    submit_in(create((int[]){0, 1}, 2, "eager", STARPU_SCHED_CTX_POLICY_NAME, "eager", 0), "unseen");
    stop();
}

static void count_call(void *unused)
{
    (void)unused;
    calls++;
}

static void callbacks(void)
{
    start();
    for (int i = 0; i < 100; i++) {
        struct starpu_task *task = writing("called");
        task->callback_func = count_call;
#if STARPU_MINOR_VERSION >= 4
        task->epilogue_callback_func = count_call;
#else
        calls++;
#endif
        CHECK(starpu_task_submit(task) == 0);
    }
    stop();
    CHECK(calls == 200);
}

#if STARPU_MINOR_VERSION >= 4
#define FIRST_CALLBACK epilogue_callback_func
#else
#define FIRST_CALLBACK callback_func
#endif

static void (*next_callback)(void *);

static void call_and_pass_on(void *argument)
{
    count_call(argument);
    next_callback(argument);
}

static void add_callback(void *keeps_kernel)
{
    struct starpu_task *task = starpu_task_get_current();
    CHECK(task->prologue_callback_func == add_callback && task->FIRST_CALLBACK == count_call);
    next_callback = task->FIRST_CALLBACK;
    task->FIRST_CALLBACK = call_and_pass_on;
    if (!keeps_kernel)
        task->where = STARPU_NOWHERE;
}

/* A chain of A to C. Each prologue puts a callback before its task's own, and B's takes the kernel away. */
static void prologues(void)
{
    start();
    for (const char *const *name = (const char *[]){"A", "B", "C", NULL}; *name; name++) {
        struct starpu_task *task = writing(*name);
        task->FIRST_CALLBACK = count_call;
        task->prologue_callback_func = add_callback;
        task->prologue_callback_arg = **name == 'B' ? NULL : task;
        CHECK(starpu_task_submit(task) == 0 && starpu_task_wait_for_all() == 0);
    }
    stop();
    CHECK(calls == 6);
}

/* Longer than 32 bits of nanoseconds. */
static void dawdle(void *unused)
{
    (void)unused;
    nap(4.5);
}

static void long_callbacks(void)
{
    start();
    struct starpu_task *tasks[] = {named("prologue", 0), named("callback", 0)};
    tasks[0]->prologue_callback_pop_func = tasks[1]->callback_func = dawdle;
    CHECK(starpu_task_submit(tasks[0]) == 0 && starpu_task_submit(tasks[1]) == 0);
    stop();
}

static void team(void)
{
    static struct starpu_codelet codelet = {
        .name = "team", .cpu_funcs = {napping_kernel}, .type = STARPU_SPMD, .max_parallelism = 2};
    start();
    int both = starpu_combined_worker_assign_workerid(2, (int[]){0, 1});
    for (int i = 0; i < 10; i++) {
        struct starpu_task *task = task_of(&codelet, 20);
        task->execute_on_a_specific_worker = 1;
        task->workerid = both;
        CHECK(starpu_task_submit(task) == 0);
    }
    stop();
}

static void openmp_body(void **buffers, void *argument)
{
    empty_kernel(buffers, argument);
    nap(0.1);
#ifdef STARPU_OPENMP
    starpu_omp_barrier();
#endif
    nap(0.02);
}

static void openmp(void)
{
#ifdef STARPU_OPENMP
    struct starpu_omp_parallel_region_attr region = {
        .cl = {.name = "region", .where = STARPU_CPU, .cpu_funcs = {openmp_body}}, .if_clause = 1};
    CHECK(starpu_omp_init() == 0);
    starpu_omp_parallel_region(&region);
    starpu_omp_shutdown();
#else
    (void)openmp_body;
    exit(77);
#endif
}

/* Ten contributions in each of three iterations, which are all submitted before the first has run. */
static void reductions(void)
{
    static struct starpu_codelet zero = {
        .name = "zero", .cpu_funcs = {empty_kernel}, .nbuffers = 1, .modes = {STARPU_W}};
    static struct starpu_codelet add = {
        .name = "add",
        .cpu_funcs = {empty_kernel},
        .nbuffers = 2,
        .modes = {STARPU_RW | (STARPU_MINOR_VERSION > 3 ? STARPU_COMMUTE : 0), STARPU_R}};
    start();
    starpu_data_set_reduction_methods(handle, &add, &zero);
    is_held = true;
    CHECK(starpu_task_insert(&holding, STARPU_RW, handle, STARPU_NAME, "hold", 0) == 0);
    for (int step = 0; step < 3; step++) {
        starpu_iteration_push(step);
        for (int i = 0; i < 10; i++)
            CHECK(starpu_task_insert(&any, STARPU_REDUX, handle, STARPU_NAME, "part", 0) == 0);
        CHECK(starpu_task_submit(writing("use")) == 0);
        starpu_iteration_pop();
    }
    is_held = false;
    stop();
}

static void own_names(void)
{
    static struct starpu_codelet generic = CODELET("generic", empty_kernel);
    char name[32];
    start();
    for (long i = 0; i < scenario_size(36); i++) {
        snprintf(name, sizeof name, i < 30 ? "assemble" : i < 36 ? "solve" : "tile %ld", i);
        CHECK(starpu_task_insert(&generic, STARPU_NAME, name, 0) == 0);
    }
    stop();
}

/* With a number, so many other kernels run first. */
static void stuck(void)
{
    char name[32];
    start();
    for (long i = 0; i < scenario_size(0); i++) {
        snprintf(name, sizeof name, "kernel %ld", i);
        CHECK(starpu_task_submit(named(name, 0)) == 0);
    }
    for (int i = 0; i < 20; i++)
        CHECK(starpu_task_submit(named("quick", 1)) == 0);
    is_held = true;
    CHECK(starpu_task_insert(&holding, STARPU_RW, handle, STARPU_NAME, "never_ends", 0) == 0);
    for (int i = 0; i < 30; i++)
        CHECK(starpu_task_insert(&any, STARPU_R, handle, STARPU_NAME, "behind", 0) == 0);
    stop();
}

static void leave(int signal)
{
    (void)signal;
    exit(3); // NOLINT(bugprone-signal-handler): as users' programs do
}

static void start_and_set_timer(void)
{
    start();
    for (int i = 0; i < 10; i++)
        CHECK(starpu_task_submit(named("before", 0)) == 0);
    CHECK(starpu_task_wait_for_all() == 0);
    signal(SIGALRM, leave);
    ualarm(20000, 0);
}

/* The signal comes while this thread most likely holds a lock of StarPU's. */
static void exit_while_submitting(void)
{
    start_and_set_timer();
    for (;;)
        CHECK(starpu_task_submit(named("endless", 0)) == 0);
}

/* The signal comes while this thread is, most likely, inside malloc. */
static void exit_in_handler(void)
{
    static void *blocks[1000];
    start_and_set_timer();
    for (unsigned seed = 1; scenario_size(1);) {
        void **block = &blocks[rand_r(&seed) % 1000];
        free(*block);
        *block = malloc(2000 + rand_r(&seed) % 2000);
    }
    for (;;)
        pause();
}

/* As a test of scaling does. */
static void fewer_workers(void)
{
    for (int workers = 2; workers; workers--) {
        setenv("STARPU_NCPU", workers == 2 ? "2" : "1", 1);
        start();
        for (int i = 0; i < (workers == 2 ? 2 : 30); i++)
            CHECK(starpu_task_submit(named("work", 10)) == 0);
        stop();
    }
}

static void main_thread_exits(void)
{
    start();
    CHECK(starpu_task_submit(named("before", 0)) == 0);
    stop();
    pthread_exit(NULL);
}

/* StarPU's own counters are off, and the task's fields are as the program set them. */
static void inspecting_kernel(void **buffers, void *argument)
{
    empty_kernel(buffers, argument);
    const struct starpu_task *task = starpu_task_get_current();
    CHECK(!task->profiling_info && !task->callback_func && !task->prologue_callback_pop_func);
#if STARPU_MINOR_VERSION >= 4
    CHECK(!task->epilogue_callback_func);
#endif
}

static void untouched(void)
{
    static struct starpu_codelet inspecting = CODELET("inspecting", inspecting_kernel);
    start();
    CHECK(!starpu_profiling_status_get());
    submit(&inspecting, 10, 0);
    stop();
}

SCENARIOS(SCENARIO(every_way), SCENARIO(contexts), SCENARIO(unseen_context), SCENARIO(callbacks),
          SCENARIO(fewer_workers), SCENARIO(prologues), SCENARIO(long_callbacks), SCENARIO(team),
          SCENARIO(openmp), SCENARIO(reductions), SCENARIO(own_names), SCENARIO(stuck),
          SCENARIO(exit_in_handler), SCENARIO(exit_while_submitting), SCENARIO(main_thread_exits),
          SCENARIO(untouched), SCENARIO(team_of_busy_workers))
