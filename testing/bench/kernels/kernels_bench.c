/*
 * The tiled algorithms in double precision on two workers, against twice the rate of one thread's dgemm on
 * tiles in its cache, and against OpenBLAS on two threads.
 *
 *   kernels_bench [gemm] [potrf] [getrf] [geqrf]
 */
#include "bench.h"
#include "task/flops.h"

#include <cblas.h>
#include <lapacke.h>
#include <starprof/kernels.h>
#include <starpu.h>

enum {
    N = 6144,
    TILE = STARPROF_DEFAULT_TILE_SIZE,
    WORKERS = 2,
    TILE_PRODUCTS = 120, /* timed as a whole, as the algorithms are, after one that warms the cache */
    MOST_ROUNDS = 99
};

enum operation {
    GEMM,
    POTRF,
    GETRF,
    GEQRF,
    OPERATIONS
};

static const char *const names[OPERATIONS] = {"gemm", "potrf", "getrf", "geqrf"};
static const double targets[OPERATIONS] = {0.95, 0.90, 0.88, 0.70};

static struct starprof_grid *grid;
static struct starprof_matrix *tiled[3];
static double *input, *whole, tau[N];
static int pivots[N];

static void require(int result, const char *what)
{
    if (!result)
        return;
    fprintf(stderr, "kernels_bench: %s gave %d\n", what, result);
    exit(EXIT_FAILURE);
}

static double gigaflops(enum operation operation)
{
    struct sp_operations counts[] = {sp_count_gemm(N, N, N), sp_count_potrf(N), sp_count_getrf(N, N),
                                     sp_count_geqrf(N, N)};
    return sp_flops(counts[operation], false) / 1e9;
}

/* Only Cholesky gets a large diagonal: LU must really swap rows. */
static void generate(enum operation operation)
{
    unsigned short seed[] = {1, 2, 3};
    for (size_t i = 0; i < (size_t)N * N; i++)
        input[i] = erand48(seed) - 0.5 + (operation == POTRF && i % (N + 1) == 0 ? N : 0);
}

/* Idle workers spin, so they are paused for both baselines. */
static double tile_rate(void)
{
    const double *a = input, *b = input + TILE * TILE;
    memset(whole, 0, sizeof *whole * TILE * TILE);
    starpu_pause();
    openblas_set_num_threads(1);
    double start = 0;
    for (int i = -1; i < TILE_PRODUCTS; i++) {
        start = i == 0 ? bench_now() : start;
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, TILE, TILE, TILE, -1, a, TILE, b, TILE, 1,
                    whole, TILE);
    }
    double seconds = bench_now() - start;
    starpu_resume();
    return 2e-9 * TILE * TILE * TILE * TILE_PRODUCTS / seconds;
}

static double threaded_rate(enum operation operation)
{
    memcpy(whole, input, sizeof *whole * N * N);
    starpu_pause();
    openblas_set_num_threads(WORKERS);
    double start = bench_now();
    if (operation == GEMM)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, N, N, N, -1, input, N, input, N, 1, whole, N);
    else
        require(operation == POTRF   ? LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', N, whole, N)
                : operation == GETRF ? LAPACKE_dgetrf(LAPACK_COL_MAJOR, N, N, whole, N, pivots)
                                     : LAPACKE_dgeqrf(LAPACK_COL_MAJOR, N, N, whole, N, tau),
                "LAPACK");
    double seconds = bench_now() - start;
    starpu_resume();
    return gigaflops(operation) / seconds;
}

static double tiled_rate(enum operation operation)
{
    for (int i = 0; i < (operation == GEMM ? 3 : 1); i++)
        require(starprof_matrix_from_lapack(tiled[i], input, N), "the conversion");
    double start = bench_now();
    require(operation == GEMM
                ? starprof_gemm('N', 'N', -1, tiled[1], tiled[2], 1, tiled[0], STARPROF_PLACE_AT_C)
            : operation == POTRF ? starprof_potrf('L', tiled[0])
            : operation == GETRF ? starprof_getrf(tiled[0], pivots)
                                 : starprof_geqrf(tiled[0], 0),
            names[operation]);
    require(starprof_grid_wait(grid), names[operation]);
    return gigaflops(operation) / (bench_now() - start);
}

static void measure(enum operation operation, size_t rounds)
{
    double ours[MOST_ROUNDS], peak[MOST_ROUNDS], threaded[MOST_ROUNDS];
    generate(operation);
    for (size_t round = 0; round < rounds; round++) {
        double before = tile_rate();
        ours[round] = tiled_rate(operation);
        peak[round] = WORKERS * (before + tile_rate()) / 2;
        threaded[round] = threaded_rate(operation);
    }
    char label[64];
    snprintf(label, sizeof label, "d%s, n = %d, tiles of %d", names[operation], N, TILE);
    bench_figure(label, bench_median(ours, rounds), "GFlop/s", BENCH_NO_TARGET, 0);
    bench_ratio("  against twice the tile dgemm", ours, peak, rounds, BENCH_AT_LEAST, targets[operation]);
    bench_ratio("  against threaded OpenBLAS", ours, threaded, rounds, BENCH_AT_LEAST, 1);
}

static enum operation find(const char *name)
{
    for (enum operation operation = 0; operation < OPERATIONS; operation++)
        if (strcmp(name, names[operation]) == 0)
            return operation;
    fprintf(stderr, "kernels_bench: '%s' is none of gemm, potrf, getrf, geqrf\n", name);
    exit(2);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        find(argv[i]);
    struct starpu_conf configuration;
    starpu_conf_init(&configuration);
    configuration.ncpus = WORKERS;
    configuration.ncuda = configuration.nopencl = 0;
    require(starpu_init(&configuration), "starpu_init");
    require(starpu_cpu_worker_get_count() != WORKERS, "asking for two workers");
    require(starprof_grid_create(&grid, 1, 1), "the grid");
    for (int i = 0; i < 3; i++)
        require(starprof_matrix_create(&tiled[i], grid, 'd', N, N, 0), "a matrix");
    input = aligned_alloc(64, sizeof *input * N * N);
    whole = aligned_alloc(64, sizeof *whole * N * N);
    require(!input || !whole, "malloc");

    int rounds = bench_rounds(5);
    for (int i = 0; i < (argc > 1 ? argc - 1 : OPERATIONS); i++)
        measure(argc > 1 ? find(argv[i + 1]) : (enum operation)i,
                rounds < MOST_ROUNDS ? rounds : MOST_ROUNDS);

    for (int i = 0; i < 3; i++)
        starprof_matrix_destroy(tiled[i]);
    starprof_grid_destroy(grid);
    starpu_shutdown();
    free(input);
    free(whole);
    return 0;
}
