#include "naps.h"

#include <math.h>
#include <pthread.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static double first_start = INFINITY, last_end;

void check(int status)
{
    if (status) {
        fprintf(stderr, "a StarPU call failed with %d\n", status);
        exit(1);
    }
}

void sleep_for(long microseconds)
{
    struct timespec rest = {microseconds / 1000000, microseconds % 1000000 * 1000};
    while (nanosleep(&rest, &rest))
        ;
}

static void nap(void **buffers, void *argument)
{
    (void)buffers;
    if (!argument)
        return;
    double start = starpu_timing_now();
    sleep_for((long)argument);
    double end = starpu_timing_now();
    pthread_mutex_lock(&lock);
    first_start = start < first_start ? start : first_start;
    last_end = end > last_end ? end : last_end;
    pthread_mutex_unlock(&lock);
}

struct starpu_task *nap_task(const char *kernel, long microseconds)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {nap}, .nbuffers = STARPU_VARIABLE_NBUFFERS};
    struct starpu_task *task = starpu_task_create();
    task->cl = &codelet;
    task->name = kernel;
    task->cl_arg = (void *)microseconds; // NOLINT(performance-no-int-to-ptr): it is never read through
    return task;
}

struct starpu_task *using(struct starpu_task *task, starpu_data_handle_t handle,
                          enum starpu_data_access_mode mode)
{
    task->handles[task->nbuffers] = handle;
    task->modes[task->nbuffers++] = mode;
    return task;
}

double napping_span(void)
{
    return last_end > first_start ? (last_end - first_start) / 1e6 : 0;
}
