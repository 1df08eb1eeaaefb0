/*
 * tiled_load KERNEL PERCENT: the task graph of a Cholesky factorisation, whose kernels do arithmetic in
 * proportion to the real ones'. KERNEL does PERCENT of its share, so it is really faster or slower.
 */
#include <starpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TILES = 10,
    STEPS_A_SHARE = 200000
};

static const char *changed;
static long percent;
static double values[TILES][TILES];
static starpu_data_handle_t tiles[TILES][TILES];

static void compute(void **buffers, void *argument)
{
    long steps;
    starpu_codelet_unpack_args(argument, &steps);
    double *value = (double *)STARPU_VARIABLE_GET_PTR(buffers[0]); // NOLINT(performance-no-int-to-ptr)
    double result = *value;
    while (steps--)
        result = result * 0.999 + 1;
    *value = result;
}

static void submit(const char *kernel, long shares, starpu_data_handle_t tile, starpu_data_handle_t left,
                   starpu_data_handle_t right)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {compute}, .nbuffers = STARPU_VARIABLE_NBUFFERS};
    long steps = shares * STEPS_A_SHARE * (strcmp(kernel, changed) == 0 ? percent : 100) / 100;
    struct starpu_data_descr data[] = {{tile, STARPU_RW}, {left, STARPU_R}, {right, STARPU_R}};
    if (starpu_task_insert(&codelet, STARPU_NAME, kernel, STARPU_VALUE, &steps, sizeof steps,
                           STARPU_DATA_MODE_ARRAY, data, 1 + !!left + !!right, 0))
        exit(1);
}

int main(int count, char **arguments)
{
    if (count != 3) {
        fputs("Usage: tiled_load KERNEL PERCENT\n", stderr);
        return 2;
    }
    changed = arguments[1];
    percent = strtol(arguments[2], NULL, 10);
    if (starpu_init(NULL))
        return 1;
    for (int m = 0; m < TILES; m++)
        for (int n = 0; n <= m; n++)
            starpu_variable_data_register(&tiles[m][n], STARPU_MAIN_RAM, (uintptr_t)&values[m][n],
                                          sizeof(double));
    for (int k = 0; k < TILES; k++) {
        submit("potrf", 1, tiles[k][k], NULL, NULL);
        for (int m = k + 1; m < TILES; m++)
            submit("trsm", 3, tiles[m][k], tiles[k][k], NULL);
        for (int n = k + 1; n < TILES; n++) {
            submit("syrk", 3, tiles[n][n], tiles[n][k], NULL);
            for (int m = n + 1; m < TILES; m++)
                submit("gemm", 6, tiles[m][n], tiles[m][k], tiles[n][k]);
        }
    }
    for (int m = 0; m < TILES; m++)
        for (int n = 0; n <= m; n++)
            starpu_data_unregister(tiles[m][n]);
    starpu_shutdown();
    return 0;
}
