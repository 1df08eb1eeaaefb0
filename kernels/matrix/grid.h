/* A grid: its ranks, and the state that the algorithms submitted to it share. */
#ifndef SP_KERNELS_MATRIX_GRID_H
#define SP_KERNELS_MATRIX_GRID_H

#include "tile/kernel.h"

#include <starpu.h>
#include <stdatomic.h>
#include <stdint.h>

struct sp_workspace {
    struct sp_scratch blocks, kernel;
};

struct starprof_grid {
    int rows, columns, rank;
    int lowest_priority, highest_priority; /* that the scheduler takes */
    bool busy;                             /* tasks were submitted since the last wait */
    unsigned submissions;
    uint32_t stages;          /* algorithms since the last wait */
    _Atomic uint64_t failure; /* the least key of sp_grid_fail, or SP_NO_FAILURE */
    struct sp_workspace workspaces[STARPU_NMAXWORKERS];
    struct sp_stream *streams;       /* by worker; NULL without a CUDA worker */
    struct starprof_matrix *written; /* since the last wait, and so perhaps on a GPU: a list */
};

#define SP_NO_FAILURE UINT64_MAX

/* A macro, so that without MPI no compiler keeps a call into ranks.h. */
#define sp_grid_is_distributed(grid) (SP_WITH_MPI && ((grid)->rows > 1 || (grid)->columns > 1))

/* The same for cuda/workers.h. */
#define sp_grid_has_gpus(grid) (SP_WITH_CUDA && (grid)->streams)

/* Numbers the next algorithm, from 1. Until the next wait BLAS runs on one thread. */
uint32_t sp_grid_next_stage(struct starprof_grid *grid);

/*
 * Records a result that is not 0. The earliest stage wins, and within it the least result: later ones may
 * only be its echo. Later stages then skip their work, and so does this one if it `stops`.
 */
void sp_grid_fail(struct starprof_grid *grid, uint32_t stage, int result, bool stops);
bool sp_grid_skips(struct starprof_grid *grid, uint32_t stage);

/* Collective: 0 if every rank passes 0, else the result of one that does not, the same everywhere. */
int sp_grid_agree(const struct starprof_grid *grid, int result);

#endif
