/*
 * Right-looking LU. An iteration is a panel with its update. A pivoted panel is one long task, which only
 * look-ahead can hide: a column's updates rank higher the sooner that column becomes the panel.
 */
#include "algorithm/algorithms.h"
#include "task/tasks.h"

#include <starprof.h>

/* Of the products of step k on column j. The swaps and the solve come just before them. */
static int priority_of(const struct starprof_matrix *a, int k, int j)
{
    return 3 * (2 * a->tile_columns - k - j);
}

static void factor_panel(const struct sp_stage *stage, struct starprof_matrix *a, int k, int *pivots)
{
    int priority = priority_of(a, k, k);
    if (pivots) {
        sp_task_getrf(stage, priority, sp_tile(a, k, k), pivots);
        return;
    }
    sp_task_getrf_nopiv(stage, priority + 1, sp_tile(a, k, k));
    for (int i = k + 1; i < a->tile_rows; i++)
        sp_task_trsm(stage, priority, 'R', 'U', 'N', 'N', 1, sp_tile(a, k, k), sp_tile(a, i, k));
}

static void update_column(const struct sp_stage *stage, struct starprof_matrix *a, int k, int j,
                          const int *pivots)
{
    int priority = priority_of(a, k, j);
    struct sp_tile diagonal = sp_tile(a, k, k), top = sp_tile(a, k, j);
    if (pivots)
        sp_task_laswp(stage, priority + 2, top, pivots, top.rows, false, diagonal);
    sp_task_trsm(stage, priority + 1, 'L', 'L', 'N', 'U', 1, diagonal, top);
    for (int i = k + 1; i < a->tile_rows; i++)
        sp_task_gemm(stage, priority, 'N', 'N', -1, sp_tile(a, i, k), top, 1, sp_tile(a, i, j),
                     STARPROF_PLACE_AT_C);
    sp_tile_forget_copies(top);
}

/* L gets all later panels' swaps at the end: one pass over it instead of one for each panel. */
static void swap_rows_of_l(const struct sp_stage *stage, struct starprof_matrix *a, int panels,
                           const int *pivots)
{
    for (int j = 0; j < panels - 1; j++)
        sp_task_laswp(stage, 0, sp_tile(a, j + 1, j), pivots,
                      SP_MIN(a->rows, a->columns) - (j + 1) * a->tile_size, false,
                      sp_tile(a, panels - 1, panels - 1));
}

void sp_getrf(struct starprof_matrix *a, int *pivots)
{
    struct sp_stage stage = sp_stage_begin(pivots ? "getrf" : "getrf_nopiv", a);
    int panels = SP_MIN(a->tile_rows, a->tile_columns);
    for (int k = 0; k < panels; k++) {
        starprof_iteration_push((unsigned long)k);
        factor_panel(&stage, a, k, pivots);
        for (int j = k + 1; j < a->tile_columns; j++)
            update_column(&stage, a, k, j, pivots);
        for (int i = k; i < a->tile_rows; i++)
            sp_tile_forget_copies(sp_tile(a, i, k));
        if (pivots && k == panels - 1)
            swap_rows_of_l(&stage, a, panels, pivots);
        starprof_iteration_pop();
    }
    sp_stage_end(&stage);
}

static void permute(struct starprof_matrix *a, const int *pivots, bool reverse, struct starprof_matrix *b)
{
    struct sp_stage stage = sp_stage_begin("laswp", b);
    int last = a->tile_rows - 1;
    for (int j = 0; last >= 0 && j < b->tile_columns; j++)
        sp_task_laswp(&stage, 0, sp_tile(b, 0, j), pivots, a->rows, reverse, sp_tile(a, last, last));
    sp_stage_end(&stage);
}

void sp_getrs(char trans, struct starprof_matrix *a, const int *pivots, struct starprof_matrix *b)
{
    struct sp_stage stage = sp_stage_begin(pivots ? "getrs" : "getrs_nopiv", b);
    if (trans == 'N') {
        if (pivots)
            permute(a, pivots, false, b);
        sp_trsm('L', 'L', 'N', 'U', 1, a, b);
        sp_trsm('L', 'U', 'N', 'N', 1, a, b);
    } else {
        sp_trsm('L', 'U', trans, 'N', 1, a, b);
        sp_trsm('L', 'L', trans, 'U', 1, a, b);
        if (pivots)
            permute(a, pivots, true, b);
    }
    sp_stage_end(&stage);
}
