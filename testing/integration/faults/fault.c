/*
 * StarPU programs that have one fault each: fault NAME [NUMBER]. They know nothing of starprof.
 *
 * Kernels sleep instead of computing, so that their times hold on a loaded machine. Each program prints the
 * seconds from its first kernel's start to its last one's end, as it measured them itself.
 */
#include "naps.h"

#include <string.h>
#include <time.h>

enum {
    TASK_US = 10000,
    HANDLES = 16
};

static int values[HANDLES];
static starpu_data_handle_t handles[HANDLES];

static void submit(const char *kernel, long microseconds)
{
    check(starpu_task_submit(nap_task(kernel, microseconds)));
}

static void healthy(long tasks)
{
    for (long i = 0; i < tasks; i++)
        submit("work", TASK_US);
}

static void chain(long tasks)
{
    for (long i = 0; i < tasks; i++)
        check(starpu_task_submit(using(nap_task("link", TASK_US), handles[0], STARPU_RW)));
}

static void submitter(long tasks)
{
    for (long i = 0; i < tasks; i++) {
        submit("work", TASK_US / 5);
        sleep_for(5L * TASK_US);
    }
}

static void pinned(long tasks)
{
    for (long i = 0; i < tasks; i++) {
        struct starpu_task *task = nap_task("work", TASK_US);
        task->execute_on_a_specific_worker = 1;
        task->workerid = 1;
        check(starpu_task_submit(task));
    }
}

/* Each reads one handle and writes another, as a stencil does. */
static void tiny(long tasks)
{
    for (long i = 0; i < tasks; i++) {
        struct starpu_task *task = using(nap_task("tiny", 0), handles[i % HANDLES], STARPU_RW);
        check(starpu_task_submit(using(task, handles[(i + HANDLES / 2) % HANDLES], STARPU_R)));
        if (i % 10000 == 9999)
            check(starpu_task_wait_for_all());
    }
}

static void spikes(long tasks)
{
    for (long i = 0; i < tasks; i++)
        submit("work", i == tasks / 4 || i == tasks / 3 || i == tasks / 2 ? 30L * TASK_US : TASK_US / 2);
}

static void warm_up(long tasks)
{
    for (long i = 0; i < tasks; i++)
        submit("work", i ? TASK_US / 2 : 60L * TASK_US);
}

static void waits(long tasks)
{
    for (long i = 0; i < tasks; i++) {
        submit("work", 5L * TASK_US);
        check(starpu_task_wait_for_all());
    }
}

/* Steps of eight tasks, with a barrier and a pause of the program between them. */
static void steps(long count)
{
    for (long step = 0; step < count; step++) {
        for (int i = 0; i < 8; i++)
            submit("work", 2L * TASK_US);
        check(starpu_task_wait_for_all());
        sleep_for(TASK_US);
    }
}

/* Two kernels; "solve" takes `percent` of its usual time. */
static void mix(long percent)
{
    for (int i = 0; i < 20; i++) {
        submit("solve", percent * TASK_US / 100);
        submit("copy", TASK_US);
    }
}

/* Eight chains, submitted one after the other: a limit on submitted tasks leaves one worker idle. */
static void chains(long length)
{
    for (long i = 0; i < 8 * length; i++)
        check(starpu_task_submit(using(nap_task("link", TASK_US), handles[i / length], STARPU_RW)));
}

/* A wide stage, a pause of the program, steps that repeat, and a chain. */
static void stages(long count)
{
    healthy(20);
    check(starpu_task_wait_for_all());
    sleep_for(2L * TASK_US);
    for (long step = 0; step < 2 * count; step++) {
        for (int i = 0; i < 2; i++)
            submit(step % 2 ? "update" : "flux", TASK_US / 2);
        check(starpu_task_wait_for_all());
    }
    chain(60);
}

static void spin(void **buffers, void *argument)
{
    (void)buffers, (void)argument;
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 < TASK_US);
}

/* The one program whose kernels need their cores. */
static void computing(long tasks)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {spin}, .name = "spin"};
    for (long i = 0; i < tasks; i++)
        check(starpu_task_insert(&codelet, 0));
}

/* Random accesses and times. */
static void graph(long seed)
{
    static const enum starpu_data_access_mode modes[] = {STARPU_R, STARPU_R, STARPU_W, STARPU_RW};
    unsigned state = (unsigned)seed;
    for (int i = 0; i < 120; i++) {
        struct starpu_task *task = nap_task(i % 2 ? "solve" : "copy", 500 + rand_r(&state) % 3000);
        for (int count = 1 + rand_r(&state) % 3, handle = rand_r(&state); count--; handle++)
            using(task, handles[handle % HANDLES], modes[rand_r(&state) % 4]);
        check(starpu_task_submit(task));
    }
}

static const struct program {
    const char *name;
    void (*run)(long);
    long usual;
} programs[] = {{"healthy", healthy, 100}, {"chain", chain, 40},         {"submitter", submitter, 20},
                {"pinned", pinned, 40},    {"tiny", tiny, 30000},        {"spikes", spikes, 60},
                {"warm_up", warm_up, 40},  {"waits", waits, 20},         {"steps", steps, 4},
                {"mix", mix, 100},         {"graph", graph, 1},          {"chains", chains, 10},
                {"stages", stages, 10},    {"computing", computing, 20}, {NULL, NULL, 0}};

int main(int count, char **arguments)
{
    const struct program *program = programs;
    while (program->name && (count < 2 || strcmp(program->name, arguments[1]) != 0))
        program++;
    if (!program->name) {
        fputs("Usage: fault NAME [NUMBER]\n", stderr);
        return 2;
    }
    check(starpu_init(NULL));
    for (int i = 0; i < HANDLES; i++)
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)&values[i], sizeof values[i]);
    program->run(count > 2 ? strtol(arguments[2], NULL, 10) : program->usual);
    check(starpu_task_wait_for_all());
    for (int i = 0; i < HANDLES; i++)
        starpu_data_unregister(handles[i]);
    starpu_shutdown();
    printf("%.6f\n", napping_span());
    return 0;
}
