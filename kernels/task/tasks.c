#include "task/tasks.h"

static int first_row(struct sp_tile tile)
{
    return tile.i * tile.matrix->tile_size;
}

static struct sp_tile reflectors_of(struct sp_tile tile)
{
    return sp_tile(tile.matrix->reflectors, tile.i, tile.j);
}

void sp_task_gemm(const struct sp_stage *stage, int priority, char trans_a, char trans_b,
                  starprof_scalar alpha, struct sp_tile a, struct sp_tile b, starprof_scalar beta,
                  struct sp_tile c, enum starprof_placement placement)
{
    int k = trans_a == 'N' ? a.columns : a.rows;
    struct sp_task task = {
        .kernel = SP_KERNEL_gemm,
        .priority = priority,
        .operations = sp_count_gemm(c.rows, c.columns, k),
        .arguments = {.trans = trans_a,
                      .trans_b = trans_b,
                      .m = c.rows,
                      .n = c.columns,
                      .k = k,
                      .alpha = alpha,
                      .beta = beta},
        .uses = {{.mode = STARPU_RW, .tile = c},
                 {.mode = STARPU_R, .tile = a},
                 {.mode = STARPU_R, .tile = b}},
        .placed_with = placement == STARPROF_PLACE_AT_A && k ? &a : NULL,
    };
    sp_submit(stage, &task);
}

void sp_task_rank_k(const struct sp_stage *stage, int priority, char adjoint, char uplo, char trans,
                    starprof_scalar alpha, struct sp_tile a, starprof_scalar beta, struct sp_tile c)
{
    int k = trans == 'N' ? a.columns : a.rows;
    struct sp_task task = {
        .kernel = adjoint == 'C' && sp_is_complex(c.matrix) ? SP_KERNEL_herk : SP_KERNEL_syrk,
        .priority = priority,
        .operations = sp_count_syrk(c.rows, k),
        .arguments = {.uplo = uplo, .trans = trans, .n = c.rows, .k = k, .alpha = alpha, .beta = beta},
        .uses = {{.mode = STARPU_RW, .tile = c}, {.mode = STARPU_R, .tile = a}},
    };
    sp_submit(stage, &task);
}

void sp_task_trsm(const struct sp_stage *stage, int priority, char side, char uplo, char trans, char diag,
                  starprof_scalar alpha, struct sp_tile a, struct sp_tile b)
{
    struct sp_task task = {
        .kernel = SP_KERNEL_trsm,
        .priority = priority,
        .operations = sp_count_trsm(side, b.rows, b.columns),
        .arguments = {.side = side,
                      .uplo = uplo,
                      .trans = trans,
                      .diag = diag,
                      .m = b.rows,
                      .n = b.columns,
                      .alpha = alpha},
        .uses = {{.mode = STARPU_RW, .tile = b}, {.mode = STARPU_R, .tile = a}},
    };
    sp_submit(stage, &task);
}

void sp_task_potrf(const struct sp_stage *stage, int priority, char uplo, struct sp_tile a)
{
    struct sp_task task = {
        .kernel = SP_KERNEL_potrf,
        .priority = priority,
        .operations = sp_count_potrf(a.rows),
        .arguments = {.uplo = uplo, .offset = first_row(a)},
        .uses = {{.mode = STARPU_RW, .tile = a}},
    };
    sp_submit(stage, &task);
}

void sp_task_getrf_nopiv(const struct sp_stage *stage, int priority, struct sp_tile a)
{
    struct sp_task task = {
        .kernel = SP_KERNEL_getrf_nopiv,
        .priority = priority,
        .operations = sp_count_getrf(a.rows, a.columns),
        .arguments = {.offset = first_row(a)},
        .uses = {{.mode = STARPU_RW, .tile = a}},
    };
    sp_submit(stage, &task);
}

void sp_task_getrf(const struct sp_stage *stage, int priority, struct sp_tile top, int *pivots)
{
    int rows = top.matrix->rows - first_row(top);
    struct sp_task task = {
        .kernel = SP_KERNEL_getrf,
        .priority = priority,
        .operations = sp_count_getrf(rows, top.columns),
        .arguments = {.m = rows, .n = top.columns, .offset = first_row(top), .new_pivots = pivots},
        .uses = {{STARPU_RW, top, top.matrix->tile_rows - top.i}},
    };
    sp_submit(stage, &task);
}

void sp_task_laswp(const struct sp_stage *stage, int priority, struct sp_tile top, const int *pivots,
                   int count, bool reverse, struct sp_tile after)
{
    struct sp_task task = {
        .kernel = SP_KERNEL_laswp,
        .priority = priority,
        .arguments = {.m = top.matrix->rows - first_row(top),
                      .n = top.columns,
                      .k = count,
                      .offset = first_row(top),
                      .pivots = pivots,
                      .reverse = reverse},
        .uses = {{STARPU_RW, top, top.matrix->tile_rows - top.i}, {.mode = STARPU_R, .tile = after}},
    };
    sp_submit(stage, &task);
}

void sp_task_geqrt(const struct sp_stage *stage, int priority, struct sp_tile a, bool refuses_zero_diagonal)
{
    struct sp_tile t = reflectors_of(a);
    struct sp_task task = {
        .kernel = SP_KERNEL_geqrt,
        .priority = priority,
        .operations = sp_count_geqrf(a.rows, a.columns),
        .arguments = {.inner_block = t.matrix->inner_block,
                      .offset = first_row(a),
                      .refuses_zero_diagonal = refuses_zero_diagonal},
        .uses = {{.mode = STARPU_RW, .tile = a}, {.mode = STARPU_W, .tile = t}},
    };
    sp_submit(stage, &task);
}

void sp_task_tpqrt(const struct sp_stage *stage, int priority, struct sp_tile a, struct sp_tile b,
                   bool refuses_zero_diagonal)
{
    struct sp_tile t = reflectors_of(b);
    struct sp_task task = {
        .kernel = SP_KERNEL_tpqrt,
        .priority = priority,
        .operations = sp_count_tpqrt(b.rows, b.columns),
        .arguments = {.inner_block = t.matrix->inner_block,
                      .offset = first_row(a),
                      .refuses_zero_diagonal = refuses_zero_diagonal},
        .uses = {{.mode = STARPU_RW, .tile = b},
                 {.mode = STARPU_RW, .tile = a},
                 {.mode = STARPU_W, .tile = t}},
    };
    sp_submit(stage, &task);
}

void sp_task_unmqr(const struct sp_stage *stage, int priority, char side, char trans, struct sp_tile v,
                   struct sp_tile c)
{
    struct sp_tile t = reflectors_of(v);
    struct sp_task task = {
        .kernel = SP_KERNEL_unmqr,
        .priority = priority,
        .operations = sp_count_unmqr(side, c.rows, c.columns, t.columns),
        .arguments = {.side = side, .trans = trans, .k = t.columns, .inner_block = t.matrix->inner_block},
        .uses = {{.mode = STARPU_RW, .tile = c}, {.mode = STARPU_R, .tile = t}},
    };
    sp_submit(stage, &task);
}

void sp_task_tpmqrt(const struct sp_stage *stage, int priority, char side, char trans, struct sp_tile v,
                    struct sp_tile a, struct sp_tile b)
{
    struct sp_tile t = reflectors_of(v);
    struct sp_task task = {
        .kernel = SP_KERNEL_tpmqrt,
        .priority = priority,
        .operations = sp_count_tpmqrt(b.rows, b.columns, v.columns),
        .arguments = {.side = side, .trans = trans, .inner_block = t.matrix->inner_block},
        .uses = {{.mode = STARPU_RW, .tile = b},
                 {.mode = STARPU_RW, .tile = a},
                 {.mode = STARPU_R, .tile = v},
                 {.mode = STARPU_R, .tile = t}},
    };
    sp_submit(stage, &task);
}
