#include "matrix/grid.h"
#include "cuda/workers.h"
#include "matrix/matrix.h"
#include "matrix/ranks.h"

#include <cblas.h>
#include <pthread.h>

static struct {
    pthread_mutex_t lock;
    int busy_grids, program_threads;
} blas = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Threaded BLAS inside workers would oversubscribe the cores. */
static void set_busy(struct starprof_grid *grid, bool busy)
{
    if (grid->busy == busy)
        return;
    grid->busy = busy;
    pthread_mutex_lock(&blas.lock);
    if (busy && blas.busy_grids++ == 0) {
        blas.program_threads = openblas_get_num_threads();
        openblas_set_num_threads(1);
    } else if (!busy && --blas.busy_grids == 0) {
        openblas_set_num_threads(blas.program_threads);
    }
    pthread_mutex_unlock(&blas.lock);
}

uint32_t sp_grid_next_stage(struct starprof_grid *grid)
{
    set_busy(grid, true);
    return ++grid->stages;
}

/* A key orders as (stage, goes on, result) does. */
#define SIGN 0x80000000U

static uint64_t failure_key(uint32_t stage, bool stops, int result)
{
    return result ? (uint64_t)stage << 33 | (uint64_t)!stops << 32 | ((uint32_t)result ^ SIGN)
                  : SP_NO_FAILURE;
}

static int result_of_key(uint64_t key)
{
    return key == SP_NO_FAILURE ? 0 : (int)((uint32_t)key ^ SIGN);
}

void sp_grid_fail(struct starprof_grid *grid, uint32_t stage, int result, bool stops)
{
    uint64_t key = failure_key(stage, stops, result), known = grid->failure;
    while (key < known && !atomic_compare_exchange_weak(&grid->failure, &known, key))
        continue;
}

bool sp_grid_skips(struct starprof_grid *grid, uint32_t stage)
{
    return grid->failure >> 32 <= (uint64_t)stage << 1;
}

int sp_grid_agree(const struct starprof_grid *grid, int result)
{
    if (!sp_grid_is_distributed(grid))
        return result;
    return result_of_key(sp_ranks_minimum(failure_key(0, true, result)));
}

static int start(struct starprof_grid *grid)
{
    if (!starpu_cpu_worker_get_count())
        return STARPROF_KERNELS_NO_WORKER;
    grid->lowest_priority = starpu_sched_get_min_priority();
    grid->highest_priority = starpu_sched_get_max_priority();
    return SP_WITH_CUDA && starpu_cuda_worker_get_count() ? sp_gpus_start(grid) : 0;
}

static void release(struct starprof_grid *grid)
{
    if (grid && sp_grid_has_gpus(grid))
        sp_gpus_stop(grid);
    free(grid);
}

int starprof_grid_create(struct starprof_grid **grid, int rows, int columns)
{
    if (!grid)
        return -1;
    *grid = NULL;
    if (rows < 1 || columns < 1)
        return rows < 1 ? -2 : -3;
    if (!starpu_is_initialized())
        return STARPROF_KERNELS_NO_WORKER;
    struct starprof_grid shape = {.rows = rows, .columns = columns, .failure = SP_NO_FAILURE};
    if (rows > 1 || columns > 1) {
        int ranks = SP_WITH_MPI ? sp_ranks_count(&shape.rank) : 0;
        if (!ranks)
            return STARPROF_KERNELS_NO_MPI;
        if (ranks % rows || ranks / rows != columns)
            return ranks % rows ? -2 : -3;
    }

    struct starprof_grid *created = malloc(sizeof *created);
    if (created)
        *created = shape;
    int result = sp_grid_agree(&shape, created ? start(created) : STARPROF_KERNELS_NO_MEMORY);
    if (result)
        release(created);
    else
        *grid = created;
    return result;
}

int starprof_grid_wait(struct starprof_grid *grid)
{
    if (!grid)
        return -1;
    if (sp_grid_is_distributed(grid) && !SP_WAIT_STALLS_RECEIVES)
        sp_ranks_wait();
    else
        starpu_task_wait_for_all();
    sp_matrices_await_home(grid);
    if (sp_grid_is_distributed(grid) && SP_WAIT_STALLS_RECEIVES)
        sp_ranks_wait();
    set_busy(grid, false);
    grid->stages = 0;
    for (struct sp_workspace *space = grid->workspaces; space < grid->workspaces + STARPU_NMAXWORKERS;
         space++) {
        free(space->blocks.memory);
        free(space->kernel.memory);
        *space = (struct sp_workspace){0};
    }
    uint64_t key = atomic_exchange(&grid->failure, SP_NO_FAILURE);
    return result_of_key(sp_grid_is_distributed(grid) ? sp_ranks_minimum(key) : key);
}

void starprof_grid_destroy(struct starprof_grid *grid)
{
    starprof_grid_wait(grid);
    release(grid);
}

const char *starprof_kernels_message(int result)
{
    switch (result) {
    case 0:
        return "success";
    case STARPROF_KERNELS_NO_MEMORY:
        return "there is not enough memory: use smaller matrices, or more machines";
    case STARPROF_KERNELS_NO_WORKER:
        return "StarPU is not started, or has no CPU worker";
    case STARPROF_KERNELS_NO_MPI:
        return "a grid of several ranks needs a starprof built with MPI, and starpu_mpi_init_conf";
    case STARPROF_KERNELS_ONE_RANK_ONLY:
        return "pivoted LU runs on one rank only: use LU without pivoting, or QR";
    case STARPROF_KERNELS_GPU_FAILED:
        return "CUDA, cuBLAS or cuSOLVER refused a call: see that the driver suits the toolkit and that the "
               "GPU has free memory, or set STARPU_NCUDA=0";
    default:
        return result < 0 ? "an argument is bad: the result -i stands for argument i"
                          : "the matrix is singular, or not positive definite";
    }
}
