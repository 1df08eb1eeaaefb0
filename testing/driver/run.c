#include "run.h"
#include "world.h"

#include <float.h>
#include <math.h>
#include <starprof.h>
#include <starpu.h>

/* About what StarPU allocates to keep track of a tile. */
#define BYTES_A_TILE 4096

static bool is_needed(const struct operand *operand, enum run_kind kind)
{
    return operand->structure == IDENTITY ? kind == RUN_CHECKED : operand->structure != UNUSED;
}

/* Idle workers spin, so they are paused while this thread fills or checks matrices. */
static int prepare(struct problem *problem, struct starprof_grid *grid, enum run_kind kind)
{
    const struct operation *operation = problem->operation;
    int result = 0;
    starpu_pause();
    for (int i = 0; !result && i < OPERANDS; i++)
        if (is_needed(&problem->operands[i], kind))
            result = operand_create(&problem->operands[i], grid, problem->tile_size);
    starpu_resume();
    if (!result && operation->traits & PIVOTS)
        problem->pivots = world_allocate((size_t)fmin(problem->m, problem->n), sizeof *problem->pivots);
    if (!result && operation->prepare)
        result = operation->prepare(problem);
    /* This also lines the ranks up. */
    int info = starprof_grid_wait(grid);
    return result ? result : info;
}

static double residual_of(const struct problem *problem, struct starprof_grid *grid)
{
    const struct operand *operands = problem->operands;
    if (operands[C].structure == IDENTITY)
        starprof_unmqr('L', 'N', operands[A].matrix, operands[C].matrix);
    starprof_grid_wait(grid);

    struct evidence evidence = {0};
    for (int i = 0; i < OPERANDS; i++)
        if (operands[i].matrix)
            evidence.after[i] = operand_gather(&operands[i]);
    double residual = 0;
    if (world.rank == 0) {
        starpu_pause();
        for (int i = 0; i < OPERANDS; i++)
            evidence.before[i] = operand_original(&operands[i]);
        residual = problem->operation->check(problem, &evidence);
        starpu_resume();
    }
    for (int i = 0; i < OPERANDS; i++) {
        dense_free(evidence.before[i]);
        dense_free(evidence.after[i]);
    }
    return residual / (is_single(problem->precision) ? FLT_EPSILON / 2 : DBL_EPSILON / 2);
}

struct outcome run_problem(struct problem *problem, struct starprof_grid *grid, enum run_kind kind)
{
    struct outcome outcome = {.result = prepare(problem, grid, kind)};
    if (!outcome.result) {
        if (kind != RUN_WARM_UP)
            world_open_window();
        double start = starprof_time();
        int refusal = problem->operation->submit(problem), info = starprof_grid_wait(grid);
        outcome.seconds = starprof_time() - start;
        outcome.result = refusal ? refusal : info;
        if (kind != RUN_WARM_UP)
            starprof_stop();
    }
    if (!outcome.result && kind == RUN_CHECKED)
        outcome.residual = residual_of(problem, grid);
    for (int i = 0; i < OPERANDS; i++) {
        starprof_matrix_destroy(problem->operands[i].matrix);
        problem->operands[i].matrix = NULL;
    }
    free(problem->pivots);
    problem->pivots = NULL;
    return outcome;
}

int run_check_size(const struct problem *problem, enum run_kind kind, struct sp_error *error)
{
    double numbers = is_complex(problem->precision) ? 2 : 1, size = problem->tile_size;
    double tiled = 0, whole = 0, most_tiles = 0;
    for (const struct operand *operand = problem->operands; operand < problem->operands + OPERANDS;
         operand++) {
        if (!is_needed(operand, kind))
            continue;
        double count = numbers * operand->rows * operand->columns;
        double tiles = ceil(operand->rows / size) * ceil(operand->columns / size);
        double bytes = count * (is_single(problem->precision) ? 4 : 8) + tiles * BYTES_A_TILE;
        /* QR's reflectors take up to as much again. */
        bool has_reflectors =
            operand == problem->operands && operation_takes(problem->operation, INNER_BLOCK);
        tiled += has_reflectors ? bytes * (1 + fmin(1, problem->inner_block / size)) : bytes;
        /* Rank 0 holds it before and after, and up to two parts of it. */
        whole += kind == RUN_CHECKED ? count * 8 * (operand == problem->operands ? 4 : 2) : 0;
        most_tiles = fmax(most_tiles, tiles);
    }
    double needed = tiled / world.size * world.neighbours + whole;
    if (needed > world.memory)
        return sp_fail(error, -ENOMEM,
                       "these sizes need %.3g GB of memory%s, and there are %.3g GB: use smaller sizes%s%s",
                       needed / 1e9, world.size > 1 ? " on a machine" : "", world.memory / 1e9,
                       size < 32 ? ", or larger tiles" : "", whole > 0 ? ", or leave out --check" : "");
    if (most_tiles > STARPROF_MAX_TILES)
        return sp_fail(error, -ENOMEM, "a matrix of %.0f tiles is past the limit of %d: use larger tiles",
                       most_tiles, STARPROF_MAX_TILES);
    return 0;
}
