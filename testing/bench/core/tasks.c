/*
 * Runs independent tasks on one buffer each: tasks COUNT MICROSECONDS
 * Prints the seconds from the first submission to the end of starpu_shutdown, and the peak memory in KiB.
 */
#include "bench.h"

#include <starpu.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    BATCH = 1000
};

static double duration;

static void spin(void **buffers, void *argument)
{
    (void)buffers;
    (void)argument;
    for (double start = duration > 0 ? bench_now() : 0; duration > 0 && bench_now() - start < duration;)
        continue;
}

int main(int argc, char **argv)
{
    static struct starpu_codelet codelet = {
        .name = "spin", .cpu_funcs = {spin}, .nbuffers = 1, .modes = {STARPU_RW}};
    static double values[BATCH];
    static starpu_data_handle_t handles[BATCH];
    if (argc != 3 || starpu_init(NULL))
        return 1;
    long count = atol(argv[1]);
    duration = 1e-6 * atof(argv[2]);
    for (int i = 0; i < BATCH; i++)
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)&values[i], sizeof *values);

    double start = bench_now();
    for (long i = 0; i < count; i++) {
        struct starpu_task *task = starpu_task_create();
        task->cl = &codelet;
        task->handles[0] = handles[i % BATCH];
        task->flops = 1e4;
        if (starpu_task_submit(task))
            return 1;
        /* At most two batches are in flight, so StarPU's own memory does not grow. */
        if (i % BATCH == BATCH - 1)
            starpu_task_wait_for_n_submitted(BATCH);
    }
    starpu_task_wait_for_all();
    for (int i = 0; i < BATCH; i++)
        starpu_data_unregister(handles[i]);
    starpu_shutdown();

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.9f %ld\n", bench_now() - start, usage.ru_maxrss);
    return 0;
}
