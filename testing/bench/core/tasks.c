/*
 * Runs a burst of small tasks for each line of its input, and answers with the seconds from the first
 * submission to the last end, and with its peak memory in KiB. Between bursts the workers are paused, so that
 * several such processes can take turns on the same cores.
 *
 * A line is: SHAPE COUNT MICROSECONDS ORDER. The shape is "free" for independent tasks, or "cholesky" for the
 * graph of a factorization of COUNT by COUNT tiles. The order is "together", or "in-turn" to submit all tasks
 * before any runs; the time of that is then divided by the workers, as if they had shared it.
 *
 * With an argument, the main thread is the only worker. Nothing spins then, so instructions can be counted.
 */
#include "bench.h"

#include <limits.h>
#include <malloc.h>
#include <starpu.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    MOST_TILES = 48,
    MOST_IN_FLIGHT = 20000
};

static double duration;
static starpu_data_handle_t tiles[MOST_TILES][MOST_TILES];
static struct starpu_driver driver = {.type = STARPU_CPU_WORKER};

/* The main thread may wake a whole slice of time after the last task, as a spinning worker has its core. */
static struct {
    _Alignas(128) double instant;
} last_ends[STARPU_NMAXWORKERS];

static void spin(void **buffers, void *argument)
{
    (void)buffers;
    (void)argument;
    double now = duration > 0 ? bench_now() : 0;
    for (double until = now + duration; now < until;)
        now = bench_now();
    last_ends[starpu_worker_get_id()].instant = now;
}

static struct starpu_codelet alone = {.name = "free", .cpu_funcs = {spin}};
static struct starpu_codelet potrf = {
    .name = "potrf", .cpu_funcs = {spin}, .nbuffers = 1, .modes = {STARPU_RW}};
static struct starpu_codelet trsm = {
    .name = "trsm", .cpu_funcs = {spin}, .nbuffers = 2, .modes = {STARPU_R, STARPU_RW}};
static struct starpu_codelet syrk = {
    .name = "syrk", .cpu_funcs = {spin}, .nbuffers = 2, .modes = {STARPU_R, STARPU_RW}};
static struct starpu_codelet gemm = {
    .name = "gemm", .cpu_funcs = {spin}, .nbuffers = 3, .modes = {STARPU_R, STARPU_R, STARPU_RW}};

static void submit_cholesky(long size)
{
    for (long k = 0; k < size; k++) {
        starpu_task_insert(&potrf, STARPU_RW, tiles[k][k], 0);
        for (long m = k + 1; m < size; m++)
            starpu_task_insert(&trsm, STARPU_R, tiles[k][k], STARPU_RW, tiles[m][k], 0);
        for (long m = k + 1; m < size; m++) {
            starpu_task_insert(&syrk, STARPU_R, tiles[m][k], STARPU_RW, tiles[m][m], 0);
            for (long n = k + 1; n < m; n++)
                starpu_task_insert(&gemm, STARPU_R, tiles[m][k], STARPU_R, tiles[n][k], STARPU_RW,
                                   tiles[m][n], 0);
        }
    }
}

static void submit_free(long count, int in_turn)
{
    for (long i = 1; i <= count; i++) {
        starpu_task_insert(&alone, 0);
        /* StarPU's own memory is not to grow with the count. */
        if (!in_turn && i % MOST_IN_FLIGHT == 0)
            starpu_task_wait_for_all();
    }
}

/* Begins and ends with the workers paused. */
static double burst(const char *shape, long count, int in_turn, int is_driven)
{
    if (!in_turn)
        starpu_resume();
    double start = bench_now();
    if (strcmp(shape, "cholesky") == 0)
        submit_cholesky(count < MOST_TILES ? count : MOST_TILES);
    else
        submit_free(count, in_turn);
    double submitted = bench_now();
    if (in_turn)
        starpu_resume();
    while (is_driven && starpu_task_nsubmitted())
        starpu_driver_run_once(&driver);
    starpu_task_wait_for_all();
    starpu_pause();
    double end = submitted;
    for (unsigned worker = 0; worker < starpu_worker_get_count(); worker++)
        end = last_ends[worker].instant > end ? last_ends[worker].instant : end;
    return end - submitted + (submitted - start) / (in_turn ? starpu_cpu_worker_get_count() : 1);
}

int main(int argc, char **argv)
{
    (void)argv;
    static double values[MOST_TILES][MOST_TILES][8];
    /* Whether the heap shrinks after a burst is chance, and faulting it in again costs more than any
     * profiler. */
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    struct starpu_conf settings;
    starpu_conf_init(&settings);
    if (argc > 1) {
        settings.not_launched_drivers = &driver;
        settings.n_not_launched_drivers = 1;
    }
    if (starpu_init(&settings) || (argc > 1 && starpu_driver_init(&driver)))
        return 1;
    for (int m = 0; m < MOST_TILES; m++)
        for (int n = 0; n <= m; n++)
            starpu_vector_data_register(&tiles[m][n], STARPU_MAIN_RAM, (uintptr_t)values[m][n], 8,
                                        sizeof(double));

    char shape[16];
    char order[16];
    long count;
    starpu_pause();
    while (scanf("%15s %ld %lf %15s", shape, &count, &duration, order) == 4) {
        duration *= 1e-6;
        double seconds = burst(shape, count, strcmp(order, "in-turn") == 0, argc > 1);
        struct rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        printf("%.9f %ld\n", seconds, usage.ru_maxrss);
        fflush(stdout);
    }
    starpu_resume();

    for (int m = 0; m < MOST_TILES; m++)
        for (int n = 0; n <= m; n++)
            starpu_data_unregister(tiles[m][n]);
    if (argc > 1)
        starpu_driver_deinit(&driver);
    starpu_shutdown();
    return 0;
}
