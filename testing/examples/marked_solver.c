/*
 * A solver that chooses what is measured: a window leaves out the warm-up, iterations label the steps, and
 * each of two stages has a region, which is charged with its tasks though nothing waits in between.
 */
#include <starprof.h>
#include <starpu.h>

enum {
    LENGTH = 100000,
    STEPS = 10
};

static double values[LENGTH];

static void affine(void *buffers[], void *argument)
{
    double factor, offset;
    starpu_codelet_unpack_args(argument, &factor, &offset);
    double *x = (double *)STARPU_VECTOR_GET_PTR(buffers[0]); // NOLINT(performance-no-int-to-ptr)
    for (int i = 0; i < LENGTH; i++)
        x[i] = factor * x[i] + offset;
}

static int submit(starpu_data_handle_t vector, double factor, double offset)
{
    static struct starpu_codelet codelet = {
        .name = "affine", .cpu_funcs = {affine}, .nbuffers = 1, .modes = {STARPU_RW}};
    return starpu_task_insert(&codelet, STARPU_RW, vector, STARPU_VALUE, &factor, sizeof factor, STARPU_VALUE,
                              &offset, sizeof offset, STARPU_FLOPS, 2.0 * LENGTH, 0);
}

int main(void)
{
    if (starpu_init(NULL))
        return 1;
    starpu_data_handle_t vector;
    starpu_vector_data_register(&vector, STARPU_MAIN_RAM, (uintptr_t)values, LENGTH, sizeof(double));
    int failed = submit(vector, 0, 0);
    starpu_task_wait_for_all();

    starprof_start();
    starprof_begin("solve");
    for (unsigned long step = 0; step < STEPS; step++) {
        starprof_iteration_push(step);
        starprof_begin("grow");
        failed |= submit(vector, 2, 0);
        starprof_end("grow");
        starprof_begin("feed");
        failed |= submit(vector, 1, 1);
        starprof_end("feed");
        starprof_iteration_pop();
    }
    starpu_task_wait_for_all();
    starprof_end_work("solve", STEPS * LENGTH, "cells");
    starprof_stop();

    starpu_data_unregister(vector);
    starpu_shutdown();
    printf("x = %g\n", values[0]);
    return failed != 0;
}
