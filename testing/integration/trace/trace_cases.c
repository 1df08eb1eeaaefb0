/* trace_cases CASE [NUMBER]: small programs whose traces are known. */
#include "../forked_child.h"

#include <pthread.h>
#include <starprof.h>
#include <starpu.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(call) ((call) ? (fprintf(stderr, "failed: %s\n", #call), abort()) : (void)0)

static long number;
static starpu_data_handle_t handle;
static atomic_long executed;

static void work(void *buffers[], void *argument)
{
    (void)buffers;
    (void)argument;
    executed++;
}

static struct starpu_codelet any = {.cpu_funcs = {work}, .nbuffers = STARPU_VARIABLE_NBUFFERS};

/* With a mode, it accesses the one handle. */
static struct starpu_task *task_of(const char *name, enum starpu_data_access_mode mode)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = &any;
    task->name = name;
    task->nbuffers = mode != STARPU_NONE;
    task->handles[0] = handle;
    task->modes[0] = mode;
    return task;
}

static void submit(const char *name, enum starpu_data_access_mode mode)
{
    CHECK(starpu_task_submit(task_of(name, mode)));
}

static struct starpu_task *tagged(struct starpu_task *task, starpu_tag_t tag)
{
    task->use_tag = 1;
    task->tag_id = tag;
    return task;
}

static struct starpu_task *kept(struct starpu_task *task)
{
    task->destroy = task->detach = 0;
    return task;
}

static void resubmitted(void)
{
    struct starpu_task *first = kept(task_of("A", STARPU_RW)), *second = kept(task_of("B", STARPU_NONE));
    starpu_task_declare_deps(second, 1, first);
    for (int i = 0; i < 3; i++) {
        CHECK(starpu_task_submit(second) || starpu_task_submit(first));
        CHECK(starpu_task_wait(second) || starpu_task_wait(first));
    }
    starpu_task_destroy(second);
    starpu_task_destroy(first);
}

static void stop_after_three(void *runs)
{
    if (++*(int *)runs == 3)
        starpu_task_get_current()->regenerate = 0;
}

static void regenerated(void)
{
    int runs[2] = {0};
    struct starpu_task *tasks[] = {task_of("A", STARPU_NONE), task_of("B", STARPU_NONE)};
    for (int i = 0; i < 2; i++) {
        tasks[i]->destroy = 0;
        tasks[i]->regenerate = 1;
        tasks[i]->callback_func = stop_after_three;
        tasks[i]->callback_arg = &runs[i];
    }
    starpu_task_declare_deps(tasks[1], 1, tasks[0]);
    CHECK(starpu_task_submit(tasks[1]) || starpu_task_submit(tasks[0]) || starpu_task_wait_for_all());
    starpu_task_destroy(tasks[1]);
    starpu_task_destroy(tasks[0]);
}

static void notify(void *unused)
{
    (void)unused;
    starpu_tag_notify_from_apps(9);
    /* The trace's hooks must leave the current task as it is. */
    CHECK(starpu_task_submit(tagged(starpu_task_create(), 20)) || !starpu_task_get_current());
}

static void tags(void)
{
    /* A, through two tasks with no codelet, before B; the later submitted come first. */
    starpu_tag_declare_deps(4, 2, (starpu_tag_t)3, (starpu_tag_t)9);
    starpu_tag_declare_deps(3, 1, (starpu_tag_t)2);
    starpu_tag_declare_deps(2, 1, (starpu_tag_t)1);
    CHECK(starpu_task_submit(tagged(task_of("B", STARPU_NONE), 4)));
    CHECK(starpu_task_submit(tagged(starpu_task_create(), 3)) ||
          starpu_task_submit(tagged(starpu_task_create(), 2)));
    struct starpu_task *first = tagged(task_of("A", STARPU_NONE), 1);
    first->callback_func = notify;
    CHECK(starpu_task_submit(first) || starpu_tag_wait(4) || starpu_task_wait_for_all());

    /* A removed tag has lost its dependencies, and stands for its new task. */
    starpu_tag_remove(4);
    starpu_tag_declare_deps(5, 1, (starpu_tag_t)4);
    CHECK(starpu_task_submit(tagged(task_of("D", STARPU_NONE), 5)));
    CHECK(starpu_task_submit(tagged(task_of("C", STARPU_NONE), 4)));
}

static void waits(void)
{
    struct starpu_task *task = task_of("A", STARPU_RW);
    task->synchronous = 1;
    CHECK(starpu_task_submit(task));
    task = task_of("B", STARPU_RW);
    task->detach = 0;
    CHECK(starpu_task_submit(task) || starpu_task_wait(task));
    CHECK(starpu_task_submit(tagged(task_of("C", STARPU_RW), 1)) || starpu_tag_wait(1));
    submit("D", STARPU_RW);
    CHECK(starpu_data_acquire(handle, STARPU_R));
    usleep(2000);
    starpu_data_release(handle);
    submit("E", STARPU_RW);
    CHECK(starpu_task_wait_for_n_submitted(7));
    starpu_data_unregister(handle);
    starpu_void_data_register(&handle);
    submit("F", STARPU_RW);
}

static void submit_child(void *unused)
{
    (void)unused;
    submit("Child", STARPU_NONE);
    usleep(3000);
}

static void details(void)
{
    static double values[100];
    starpu_data_handle_t vector;
    starpu_vector_data_register(&vector, STARPU_MAIN_RAM, (uintptr_t)values, 100, sizeof *values);
    starprof_phase("setup");
    starprof_begin("outer");
    starprof_begin("inner");
    CHECK(starpu_task_insert(&any, STARPU_RW, vector, STARPU_NAME, "Parent", STARPU_FLOPS, 1e6,
                             STARPU_CALLBACK, submit_child, 0));
    usleep(2000);
    starprof_end("inner");
    starprof_end("outer");
    starprof_phase("left open");
    starpu_data_unregister(vector);
}

static void windows(void)
{
    const char *const names[] = {"Discarded", "Forgotten", "First", "Between", "Second", "Late"};
    int (*const then[])(void) = {starprof_start, starprof_reset, starprof_stop,
                                 starprof_start, starprof_stop,  starprof_enabled};
    for (int i = 0; i < 6; i++) {
        starprof_begin(names[i]);
        submit(names[i], STARPU_RW);
        CHECK(starpu_task_wait_for_all());
        starprof_end(names[i]);
        then[i]();
    }
}

/* More buffers than a record keeps in line, and a task that grows between its submissions. */
static void wide(void)
{
    static struct starpu_data_descr buffers[300];
    for (int i = 0; i < 300; i++) {
        starpu_void_data_register(&buffers[i].handle);
        buffers[i].mode = STARPU_RW;
    }
    struct starpu_task *grown = kept(task_of("Grown", STARPU_NONE));
    CHECK(starpu_task_submit(grown) || starpu_task_wait(grown));
    CHECK(starpu_task_insert(&any, STARPU_DATA_MODE_ARRAY, buffers, 300, STARPU_NAME, "Wide", 0));
    CHECK(starpu_task_wait_for_all());
    grown->nbuffers = 1;
    grown->handles[0] = buffers[299].handle;
    grown->modes[0] = STARPU_R;
    CHECK(starpu_task_submit(grown) || starpu_task_wait(grown));
    starpu_task_destroy(grown);
    for (int i = 0; i < 300; i++)
        starpu_data_unregister(buffers[i].handle);
}

static void late_end(void)
{
    struct starpu_task *first = task_of("A", STARPU_NONE), *second = task_of("B", STARPU_NONE);
    starpu_task_declare_end_deps(first, 1, second);
    CHECK(starpu_task_submit(first) || starpu_task_submit(second));
}

static void many(void)
{
    for (long i = 0; i < number; i++) {
        submit("Task", i % 8 ? STARPU_R : STARPU_RW);
        if (i % 1000 == 999)
            CHECK(starpu_task_wait_for_all());
    }
}

static void *submit_in_region(void *unused)
{
    starprof_begin("thread");
    submit("Task", STARPU_R);
    starprof_end("thread");
    return unused;
}

static void short_threads(void)
{
    for (long i = 0; i < number; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, submit_in_region, NULL) || pthread_join(thread, NULL));
    }
}

/* Its workers are idle, and it never ends by itself. */
static void stalled(void)
{
    starprof_iteration_push(7);
    starprof_begin("solve");
    many();
    starprof_end("solve");
    CHECK(starpu_task_wait_for_all());
    starpu_pause();
    for (;;)
        pause();
}

static void endless(void)
{
    for (;;)
        many();
}

static void forked(void)
{
    many();
    pid_t child = fork();
    if (!child) {
        for (int i = 0; i < 100000; i++) {
            starprof_begin("child");
            starprof_end("child");
        }
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) != child || status);
    many();
}

static void unfinished(void)
{
    many();
    CHECK(starpu_task_wait_for_all());
    starpu_pause();
    exit(0);
}

static void restarted(void)
{
    starpu_tag_declare_deps(2, 1, (starpu_tag_t)1);
    CHECK(starpu_task_submit(tagged(task_of("A", STARPU_RW), 1)) ||
          starpu_task_submit(tagged(task_of("B", STARPU_NONE), 2)));
    CHECK(starpu_task_wait_for_all());
    starpu_data_unregister(handle);
    starpu_shutdown();
    CHECK(starpu_init(NULL));
    starpu_void_data_register(&handle);
    CHECK(starpu_task_submit(tagged(task_of("C", STARPU_RW), 2)));
}

static void nap(void *buffers[], void *argument)
{
    work(buffers, argument);
    usleep(20000);
}

static struct starpu_codelet slow = {
    .cpu_funcs = {nap}, .nbuffers = STARPU_VARIABLE_NBUFFERS, .name = "slow"};

/* Three steps, in each of which eight tasks contribute to a sum that the next step needs. */
static void reduces(void)
{
    static struct starpu_codelet zero = {
        .cpu_funcs = {work}, .nbuffers = 1, .modes = {STARPU_W}, .name = "zero"};
    static struct starpu_codelet add = {
        .cpu_funcs = {work},
        .nbuffers = 2,
        .modes = {STARPU_RW | (STARPU_MINOR_VERSION > 3 ? STARPU_COMMUTE : 0), STARPU_R},
        .name = "add"};
    double value = 0;
    starpu_data_handle_t sum;
    starpu_variable_data_register(&sum, STARPU_MAIN_RAM, (uintptr_t)&value, sizeof value);
    starpu_data_set_reduction_methods(sum, &add, &zero);
    for (int step = 0; step < 3; step++) {
        for (int i = 0; i < 8; i++)
            CHECK(starpu_task_insert(&slow, STARPU_REDUX, sum, 0));
        CHECK(starpu_task_insert(&any, STARPU_R, sum, 0));
    }
    starpu_data_unregister(sum);
}

static void commutes(void)
{
    for (int i = 0; i < 10; i++)
        CHECK(starpu_task_insert(&slow, STARPU_RW | STARPU_COMMUTE, handle, 0));
}

static void independent(void)
{
    for (int i = 0; i < 12; i++)
        CHECK(starpu_task_insert(&slow, 0));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"resubmitted", resubmitted},
        {"regenerated", regenerated},
        {"tags", tags},
        {"waits", waits},
        {"details", details},
        {"windows", windows},
        {"wide", wide},
        {"late_end", late_end},
        {"many", many},
        {"short_threads", short_threads},
        {"stalled", stalled},
        {"endless", endless},
        {"forked", forked},
        {"unfinished", unfinished},
        {"restarted", restarted},
        {"reduces", reduces},
        {"commutes", commutes},
        {"independent", independent},
    };
    size_t chosen = 0;
    CHECK(argc < 2);
    while (strcmp(cases[chosen].name, argv[1]) != 0)
        CHECK(++chosen == sizeof cases / sizeof *cases);
    number = argc > 2 ? atol(argv[2]) : 0;

    CHECK(starpu_init(NULL));
    starpu_void_data_register(&handle);
    cases[chosen].run();
    CHECK(starpu_task_wait_for_all());
    starpu_data_unregister(handle);
    starpu_shutdown();
    printf("executed %ld\n", executed);
    return 0;
}
