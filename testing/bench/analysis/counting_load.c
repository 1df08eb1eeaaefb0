/*
 * counting_load near|apart: independent tasks that each add to their worker's own counter. Counters that lie
 * near each other share a cache line, so the kernels slow each other.
 */
#include <starpu.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum {
    TASKS = 100,
    ADDITIONS = 500000,
    FAR_APART = 64
};

static _Alignas(256) atomic_int counters[STARPU_NMAXWORKERS * FAR_APART];
static size_t distance;

static void count(void **buffers, void *argument)
{
    (void)buffers;
    (void)argument;
    atomic_int *own = &counters[distance * (size_t)starpu_worker_get_id()];
    for (int i = 0; i < ADDITIONS; i++)
        atomic_fetch_add(own, 1);
}

int main(int argument_count, char **arguments)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {count}, .name = "count"};
    if (argument_count != 2) {
        fputs("Usage: counting_load near|apart\n", stderr);
        return 2;
    }
    distance = strcmp(arguments[1], "near") == 0 ? 1 : FAR_APART;
    if (starpu_init(NULL))
        return 1;
    int status = 0;
    for (int i = 0; !status && i < TASKS; i++)
        status = starpu_task_insert(&codelet, 0);
    starpu_task_wait_for_all();
    starpu_shutdown();
    return status != 0;
}
