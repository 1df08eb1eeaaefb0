/*
 * Factors a matrix with tiled Cholesky inside a measuring window, and checks the result.
 *
 *   cc cholesky.c $(pkg-config --cflags --libs starprof-kernels openblas lapacke) -o cholesky
 *   STARPU_PROFILING=1 ./cholesky
 */
#include <starprof.h>
#include <starprof/kernels.h>

#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <starpu.h>

enum {
    TILES = 8,
    TILE_SIZE = 384,
    N = TILES * TILE_SIZE
};

/* The lower triangle of a symmetric matrix whose diagonal dominates, so that it is positive definite. */
static void generate(double *a)
{
    for (int j = 0; j < N; j++)
        for (int i = j; i < N; i++)
            a[i + j * N] = i == j ? N : 1.0 / (1 + (i * 7 + j * 13) % 29);
}

/* Overwrites A with its factor L. */
static int factor(double *a)
{
    struct starprof_grid *grid = NULL;
    struct starprof_matrix *matrix = NULL;
    int result = starprof_grid_create(&grid, 1, 1);
    if (!result)
        result = starprof_matrix_create(&matrix, grid, 'd', N, N, TILE_SIZE);
    if (!result)
        result = starprof_matrix_from_lapack(matrix, a, N);
    if (!result) {
        starprof_start();
        starprof_potrf('L', matrix);
        result = starprof_grid_wait(grid);
        starprof_stop();
    }
    if (!result)
        result = starprof_matrix_to_lapack(matrix, a, N);
    starprof_matrix_destroy(matrix);
    starprof_grid_destroy(grid);
    return result;
}

/* |A - L L^T| / (|A| epsilon), which is of the order of 1 for a right factor. It overwrites A. */
static double scaled_residual(double *a, const double *l)
{
    double norm = LAPACKE_dlansy(LAPACK_COL_MAJOR, 'F', 'L', N, a, N);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, N, N, -1, l, N, 1, a, N);
    double error = LAPACKE_dlansy_work(LAPACK_COL_MAJOR, 'F', 'L', N, a, N, NULL);
    return error / (norm * DBL_EPSILON);
}

int main(void)
{
    int result = STARPROF_KERNELS_NO_MEMORY, status = EXIT_FAILURE;
    double *a = calloc((size_t)N * N, sizeof *a), *l = calloc((size_t)N * N, sizeof *l);
    if (a && l) {
        generate(a);
        generate(l);
        result = STARPROF_KERNELS_NO_WORKER;
        if (starpu_init(NULL) == 0) {
            result = factor(l);
            starpu_shutdown();
        }
    }
    if (result) {
        fprintf(stderr, "cholesky: %s\n", starprof_kernels_message(result));
    } else {
        double residual = scaled_residual(a, l);
        status = residual < 30 ? EXIT_SUCCESS : EXIT_FAILURE;
        printf("\nCholesky of order %d on %d x %d tiles: scaled residual %.2g, %s\n", N, TILES, TILES,
               residual, status == EXIT_SUCCESS ? "correct" : "WRONG");
    }
    free(a);
    free(l);
    return status;
}
