/*
 * dozing_solver SET_UP SOLVE [marked]: sleeps for so many milliseconds before StarPU starts, and after a few
 * empty tasks that have a performance model. With `marked` it switches StarPU's profiling on around the
 * solve.
 */
#include <starpu.h>
#include <stdlib.h>
#include <time.h>

static void doze(const char *milliseconds)
{
    long time = strtol(milliseconds, NULL, 10);
    nanosleep(&(struct timespec){time / 1000, time % 1000 * 1000000}, NULL);
}

static void do_nothing(void **buffers, void *argument)
{
    (void)buffers;
    (void)argument;
}

int main(int count, char **arguments)
{
    static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "dozing"};
    static struct starpu_codelet codelet = {.cpu_funcs = {do_nothing}, .name = "step", .model = &model};
    if (count < 3)
        return 2;
    doze(arguments[1]);
    if (starpu_init(NULL))
        return 1;
    if (count > 3)
        starpu_profiling_status_set(STARPU_PROFILING_ENABLE);
    int status = 0;
    for (int task = 0; task < 8; task++)
        status |= starpu_task_insert(&codelet, 0);
    status |= starpu_task_wait_for_all();
    doze(arguments[2]);
    if (count > 3)
        starpu_profiling_status_set(STARPU_PROFILING_DISABLE);
    starpu_shutdown();
    return status != 0;
}
