/*
 * dgemm and dpotrf on one GPU and all cores, from the host's memory and back into it: against cuBLAS's rate
 * on one tile in the GPU's memory, and dpotrf also against cuSOLVER's own with its two copies.
 *
 *   gpu_bench [ORDER [TILE_SIZE]]
 */
#include "bench.h"
#include "task/flops.h"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <starprof/kernels.h>
#include <starpu.h>

enum {
    TILE_PRODUCTS = 200,
    WARM_UPS = 2, /* the first teaches StarPU's models, and runs a share of the tasks on the cores for that */
    MOST_ROUNDS = 99
};

static int order = 32768, tile_size = 2048;
static struct starprof_grid *grid;
static cudaStream_t stream;

static void require(int result, const char *what)
{
    if (!result)
        return;
    fprintf(stderr, "gpu_bench: %s gave %d. If memory is short, name a smaller order: gpu_bench 16384\n",
            what, result);
    exit(EXIT_FAILURE);
}

#define REQUIRE(call) require((int)(call), #call)

/* Diagonally dominant, and with no zeros, on which a GPU would draw less power and run faster. */
static void generate(void *elements, int row, int column, int rows, int columns, void *unused)
{
    (void)unused;
    double *next = elements;
    for (long j = column; j < column + columns; j++)
        for (long i = row; i < row + rows; i++)
            *next++ = i == j ? order : (double)((i * 7919 + j * 104729) % 1009) / 1009 - 0.499;
}

/* The driver's thread spins, and the baselines are to have the GPU alone. */
static double tile_rate(void)
{
    size_t count = (size_t)tile_size * (size_t)tile_size;
    double *tiles, *host = malloc(count * sizeof *host), one = 1, start = 0;
    cublasHandle_t blas;
    require(!host, "malloc");
    generate(host, 0, order, tile_size, tile_size, NULL);
    starpu_pause();
    REQUIRE(cudaMalloc((void **)&tiles, 3 * count * sizeof *tiles));
    for (size_t i = 0; i < 3; i++)
        REQUIRE(cudaMemcpy(tiles + i * count, host, count * sizeof *host, cudaMemcpyHostToDevice));
    REQUIRE(cudaDeviceSynchronize());
    REQUIRE(cublasCreate(&blas));
    REQUIRE(cublasSetStream(blas, stream));
    for (int i = -TILE_PRODUCTS / 10; i < TILE_PRODUCTS; i++) {
        if (i == 0) {
            REQUIRE(cudaStreamSynchronize(stream));
            start = bench_now();
        }
        REQUIRE(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, tile_size, tile_size, tile_size, &one, tiles,
                            tile_size, tiles + count, tile_size, &one, tiles + 2 * count, tile_size));
    }
    REQUIRE(cudaStreamSynchronize(stream));
    double seconds = bench_now() - start;
    cublasDestroy(blas);
    cudaFree(tiles);
    free(host);
    starpu_resume();
    return sp_flops(sp_count_gemm(tile_size, tile_size, tile_size), false) * TILE_PRODUCTS / seconds / 1e9;
}

/* `host` is pinned, and has room for the whole matrix. */
static double cusolver_rate(double *host)
{
    size_t size = (size_t)order * (size_t)order * sizeof *host;
    double *matrix, *work;
    int elements, *info, found;
    cusolverDnHandle_t solver;
    generate(host, 0, 0, order, order, NULL);
    starpu_pause();
    REQUIRE(cusolverDnCreate(&solver));
    REQUIRE(cusolverDnSetStream(solver, stream));
    REQUIRE(cudaMalloc((void **)&matrix, size));
    REQUIRE(cusolverDnDpotrf_bufferSize(solver, CUBLAS_FILL_MODE_LOWER, order, matrix, order, &elements));
    REQUIRE(cudaMalloc((void **)&work, ((size_t)elements + 1) * sizeof *work));
    info = (int *)(work + elements);

    double start = bench_now();
    REQUIRE(cudaMemcpyAsync(matrix, host, size, cudaMemcpyHostToDevice, stream));
    REQUIRE(cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_LOWER, order, matrix, order, work, elements, info));
    REQUIRE(cudaMemcpyAsync(host, matrix, size, cudaMemcpyDeviceToHost, stream));
    REQUIRE(cudaStreamSynchronize(stream));
    double seconds = bench_now() - start;

    REQUIRE(cudaMemcpy(&found, info, sizeof found, cudaMemcpyDeviceToHost));
    require(found, "cuSOLVER's dpotrf");
    cudaFree(work);
    cudaFree(matrix);
    cusolverDnDestroy(solver);
    starpu_resume();
    return sp_flops(sp_count_potrf(order), false) / seconds / 1e9;
}

/* Filling a matrix leaves no copy of it on the GPU. */
static double tiled_rate(struct starprof_matrix **matrices, bool is_gemm)
{
    for (int i = 0; i < (is_gemm ? 3 : 1); i++)
        REQUIRE(starprof_matrix_fill(matrices[i], generate, NULL));
    double start = bench_now();
    REQUIRE(is_gemm
                ? starprof_gemm('N', 'N', 1, matrices[1], matrices[2], 1, matrices[0], STARPROF_PLACE_AT_C)
                : starprof_potrf('L', matrices[0]));
    REQUIRE(starprof_grid_wait(grid));
    double seconds = bench_now() - start;
    return sp_flops(is_gemm ? sp_count_gemm(order, order, order) : sp_count_potrf(order), false) / seconds /
           1e9;
}

static void measure(bool is_gemm, int rounds)
{
    double ours[MOST_ROUNDS], peak[MOST_ROUNDS], theirs[MOST_ROUNDS], *whole = NULL;
    struct starprof_matrix *matrices[3] = {NULL};
    for (int i = 0; i < (is_gemm ? 3 : 1); i++)
        REQUIRE(starprof_matrix_create(&matrices[i], grid, 'd', order, order, tile_size));
    if (!is_gemm)
        REQUIRE(cudaHostAlloc((void **)&whole, (size_t)order * (size_t)order * sizeof *whole, 0));
    for (int round = -WARM_UPS; round < rounds; round++) {
        int place = round < 0 ? 0 : round;
        ours[place] = tiled_rate(matrices, is_gemm);
        peak[place] = tile_rate();
        theirs[place] = is_gemm ? 0 : cusolver_rate(whole);
    }
    char label[64];
    snprintf(label, sizeof label, "%s, n = %d, tiles of %d", is_gemm ? "dgemm" : "dpotrf", order, tile_size);
    bench_figure(label, bench_median(ours, (size_t)rounds), "GFlop/s", BENCH_NO_TARGET, 0);
    bench_ratio("  against cuBLAS's dgemm on one tile", ours, peak, (size_t)rounds, BENCH_AT_LEAST,
                is_gemm ? 0.80 : 0.55);
    if (!is_gemm) {
        bench_ratio("  against cuSOLVER's dpotrf and its copies", ours, theirs, (size_t)rounds,
                    BENCH_NO_TARGET, 0);
        cudaFreeHost(whole);
    }
    for (int i = 0; i < 3; i++)
        starprof_matrix_destroy(matrices[i]);
}

int main(int argc, char **argv)
{
    order = argc > 1 ? atoi(argv[1]) : order;
    tile_size = argc > 2 ? atoi(argv[2]) : tile_size;
    if (argc > 3 || order < 1 || tile_size < 1) {
        fputs("usage: gpu_bench [ORDER [TILE_SIZE]]\n", stderr);
        return 2;
    }
    int gpus;
    if (cudaGetDeviceCount(&gpus) || !gpus) {
        puts("  skipped: this machine has no GPU");
        return 0;
    }
    struct starpu_conf configuration;
    /* The other benchmarks have two cores and no GPU. */
    unsetenv("STARPU_NCPU");
    unsetenv("STARPU_NCUDA");
    starpu_conf_init(&configuration);
    configuration.ncuda = 1;
    configuration.nopencl = 0;
    configuration.sched_policy_name = "dmdas";
    REQUIRE(starpu_init(&configuration));
    REQUIRE(starpu_cuda_worker_get_count() == 0);
    REQUIRE(starprof_grid_create(&grid, 1, 1));
    REQUIRE(cudaSetDevice(starpu_worker_get_devid(starpu_worker_get_by_type(STARPU_CUDA_WORKER, 0))));
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

    int rounds = bench_rounds(5);
    /* Cholesky comes first, since StarPU keeps the GPU's memory that it has once used. */
    measure(false, rounds < MOST_ROUNDS ? rounds : MOST_ROUNDS);
    measure(true, rounds < MOST_ROUNDS ? rounds : MOST_ROUNDS);

    cudaStreamDestroy(stream);
    starprof_grid_destroy(grid);
    starpu_shutdown();
    return 0;
}
