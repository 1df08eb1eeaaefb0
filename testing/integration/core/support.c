#include "support.h"

#include <starpu.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long given_size;

void check_failed(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: check failed: %s\n", file, line, condition);
    _exit(1);
}

int run_scenario(int argc, char **argv, const struct scenario *scenarios)
{
    CHECK(argc > 1);
    given_size = argc > 2 ? atol(argv[2]) : 0;
    while (scenarios->name && strcmp(scenarios->name, argv[1]) != 0)
        scenarios++;
    CHECK(scenarios->run);
    scenarios->run();
    return 0;
}

long scenario_size(long usual)
{
    return given_size ? given_size : usual;
}

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double spin(double seconds)
{
    double start = now(), elapsed;
    while ((elapsed = now() - start) < seconds)
        continue;
    return elapsed;
}

double nap(double seconds)
{
    double start = now();
    usleep((useconds_t)(1e6 * seconds));
    return now() - start;
}

void run_threads(int count, void *(*work)(void *), void (*meanwhile)(void))
{
    pthread_t threads[16];
    int indexes[16];
    CHECK(count <= 16);
    for (int i = 0; i < count; i++) {
        indexes[i] = i;
        CHECK(pthread_create(&threads[i], NULL, work, &indexes[i]) == 0);
    }
    if (meanwhile)
        meanwhile();
    for (int i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

void spinning_kernel(void **buffers, void *argument)
{
    (void)buffers;
    spin(1e-6 * (double)(intptr_t)argument);
}

void empty_kernel(void **buffers, void *argument)
{
    (void)buffers;
    (void)argument;
}

struct starpu_task *task_of(struct starpu_codelet *codelet, long microseconds)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->cl_arg = (void *)microseconds; // NOLINT(performance-no-int-to-ptr)
    return task;
}

void submit(struct starpu_codelet *codelet, int count, long microseconds)
{
    for (int i = 0; i < count; i++)
        CHECK(starpu_task_submit(task_of(codelet, microseconds)) == 0);
}

void start_starpu(void)
{
    CHECK(starpu_init(NULL) == 0);
}

void stop_starpu(void)
{
    CHECK(starpu_task_wait_for_all() == 0);
    starpu_shutdown();
}
