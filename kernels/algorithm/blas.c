/* Level 3 BLAS. An iteration is one step along the inner dimension. */
#include "algorithm/algorithms.h"
#include "task/tasks.h"

#include <starprof.h>

/* C = beta C, on one triangle without its diagonal tiles, or with any other `uplo` on all of it. */
static void scale(const struct sp_stage *stage, char uplo, starprof_scalar beta, struct starprof_matrix *c)
{
    for (int j = 0; j < c->tile_columns; j++)
        for (int i = uplo == 'L' ? j + 1 : 0; i < (uplo == 'U' ? j : c->tile_rows); i++)
            sp_task_gemm(stage, 0, 'N', 'N', 0, SP_NO_TILE, SP_NO_TILE, beta, sp_tile(c, i, j),
                         STARPROF_PLACE_AT_C);
}

/* As in the BLAS, an alpha of 0 leaves the factors unread. */
static int inner_tiles(char trans, starprof_scalar alpha, const struct starprof_matrix *a)
{
    return alpha == 0 ? 0 : trans == 'N' ? a->tile_columns : a->tile_rows;
}

void sp_gemm(char trans_a, char trans_b, starprof_scalar alpha, struct starprof_matrix *a,
             struct starprof_matrix *b, starprof_scalar beta, struct starprof_matrix *c,
             enum starprof_placement placement)
{
    struct sp_stage stage = sp_stage_begin("gemm", c);
    int steps = inner_tiles(trans_a, alpha, a);
    if (!steps && beta != 1)
        scale(&stage, 'A', beta, c);
    for (int k = 0; k < steps; k++) {
        starprof_iteration_push((unsigned long)k);
        for (int j = 0; j < c->tile_columns; j++) {
            struct sp_tile right = sp_tile_of(trans_b, b, k, j);
            for (int i = 0; i < c->tile_rows; i++)
                sp_task_gemm(&stage, steps - k, trans_a, trans_b, alpha, sp_tile_of(trans_a, a, i, k), right,
                             k ? 1 : beta, sp_tile(c, i, j), placement);
            sp_tile_forget_copies(right);
        }
        for (int i = 0; i < c->tile_rows; i++)
            sp_tile_forget_copies(sp_tile_of(trans_a, a, i, k));
        starprof_iteration_pop();
    }
    sp_stage_end(&stage);
}

void sp_rank_k(char adjoint, char uplo, char trans, starprof_scalar alpha, struct starprof_matrix *a,
               starprof_scalar beta, struct starprof_matrix *c)
{
    struct sp_stage stage = sp_stage_begin(adjoint == 'C' && sp_is_complex(c) ? "herk" : "syrk", c);
    int steps = inner_tiles(trans, alpha, a), tiles = c->tile_rows;
    if (!steps && beta != 1) {
        scale(&stage, uplo, beta, c);
        for (int j = 0; j < tiles; j++)
            sp_task_rank_k(&stage, 0, adjoint, uplo, 'N', 0, SP_NO_TILE, beta, sp_tile(c, j, j));
    }
    for (int k = 0; k < steps; k++) {
        starprof_iteration_push((unsigned long)k);
        for (int j = 0; j < tiles; j++) {
            struct sp_tile right = sp_tile_of(trans, a, j, k);
            sp_task_rank_k(&stage, steps - k, adjoint, uplo, trans, alpha, right, k ? 1 : beta,
                           sp_tile(c, j, j));
            for (int i = uplo == 'L' ? j + 1 : 0; i < (uplo == 'U' ? j : tiles); i++)
                sp_task_gemm(&stage, steps - k, trans, trans == 'N' ? adjoint : 'N', alpha,
                             sp_tile_of(trans, a, i, k), right, k ? 1 : beta, sp_tile(c, i, j),
                             STARPROF_PLACE_AT_C);
        }
        for (int i = 0; i < tiles; i++)
            sp_tile_forget_copies(sp_tile_of(trans, a, i, k));
        starprof_iteration_pop();
    }
    sp_stage_end(&stage);
}

struct triangular_system {
    char side, uplo, trans, diag;
    struct starprof_matrix *a, *b;
};

/* The tile of B that belongs to row or column k of the triangle, and to the j-th right-hand sides. */
static struct sp_tile unknowns(const struct triangular_system *system, int k, int j)
{
    if (system->side == 'R')
        return sp_tile(system->b, j, k);
    struct sp_tile tile = sp_tile(system->b, k, j);
    tile.rows = sp_tile(system->a, k, k).columns;
    return tile;
}

/* The tile of op(A) through which the unknowns k enter the equations i. */
static struct sp_tile coupling(const struct triangular_system *system, int i, int k)
{
    return system->side == 'L' ? sp_tile_of(system->trans, system->a, i, k)
                               : sp_tile_of(system->trans, system->a, k, i);
}

/* Solves for the unknowns k, and takes them out of the `rest` tiles of equations that follow. */
static void substitute(const struct sp_stage *stage, const struct triangular_system *system, int k,
                       int direction, int rest, starprof_scalar alpha)
{
    bool left = system->side == 'L';
    for (int j = 0; j < (left ? system->b->tile_columns : system->b->tile_rows); j++) {
        struct sp_tile solved = unknowns(system, k, j);
        sp_task_trsm(stage, 2 * rest + 1, system->side, system->uplo, system->trans, system->diag, alpha,
                     coupling(system, k, k), solved);
        for (int distance = 1; distance <= rest; distance++) {
            int i = k + direction * distance;
            struct sp_tile factor = coupling(system, i, k);
            sp_task_gemm(stage, 2 * rest + 1 - distance, left ? system->trans : 'N',
                         left ? 'N' : system->trans, -1, left ? factor : solved, left ? solved : factor,
                         alpha, unknowns(system, i, j), STARPROF_PLACE_AT_C);
        }
        sp_tile_forget_copies(solved);
    }
    for (int distance = 0; distance <= rest; distance++)
        sp_tile_forget_copies(coupling(system, k + direction * distance, k));
}

void sp_trsm(char side, char uplo, char trans, char diag, starprof_scalar alpha, struct starprof_matrix *a,
             struct starprof_matrix *b)
{
    struct sp_stage stage = sp_stage_begin("trsm", b);
    struct triangular_system system = {side, uplo, trans, diag, a, b};
    bool forward = (side == 'L') == ((uplo == 'L') == (trans == 'N'));
    int steps = inner_tiles('N', alpha, a);
    if (alpha == 0)
        scale(&stage, 'A', 0, b);
    for (int step = 0; step < steps; step++) {
        int rest = steps - 1 - step;
        starprof_iteration_push((unsigned long)step);
        substitute(&stage, &system, forward ? step : rest, forward ? 1 : -1, rest, step ? 1 : alpha);
        starprof_iteration_pop();
    }
    sp_stage_end(&stage);
}
