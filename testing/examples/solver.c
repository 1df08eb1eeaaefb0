/*
 * A StarPU solver with no starprof call: Newton's method for square roots, a task a block and a step.
 *
 *   cc solver.c $(pkg-config --cflags --libs starprof) -o solver
 *   STARPU_PROFILING=1 ./solver
 */
#include <starpu.h>

enum {
    BLOCKS = 8,
    LENGTH = 50000,
    STEPS = 20
};

static double roots[BLOCKS][LENGTH];

static void newton(void *buffers[], void *argument)
{
    (void)argument;
    double *x = (double *)STARPU_VECTOR_GET_PTR(buffers[0]); // NOLINT(performance-no-int-to-ptr)
    for (int i = 0; i < LENGTH; i++)
        x[i] = x[i] > 0 ? (x[i] + (i + 1) / x[i]) / 2 : 1;
}

static struct starpu_codelet codelet = {
    .name = "newton", .cpu_funcs = {newton}, .nbuffers = 1, .modes = {STARPU_RW}};

int main(void)
{
    if (starpu_init(NULL))
        return 1;
    starpu_data_handle_t blocks[BLOCKS];
    for (int b = 0; b < BLOCKS; b++)
        starpu_vector_data_register(&blocks[b], STARPU_MAIN_RAM, (uintptr_t)roots[b], LENGTH, sizeof(double));

    /* With the flops, the report also gives GFlop/s. */
    for (int step = 0; step < STEPS; step++)
        for (int b = 0; b < BLOCKS; b++)
            if (starpu_task_insert(&codelet, STARPU_RW, blocks[b], STARPU_FLOPS, 3.0 * LENGTH, 0))
                return 1;

    for (int b = 0; b < BLOCKS; b++)
        starpu_data_unregister(blocks[b]);
    starpu_shutdown();
    printf("sqrt(2) = %.6f\n", roots[BLOCKS - 1][1]);
    return 0;
}
