/* Tile QR with a flat tree: the diagonal tile absorbs those below it in turn. An iteration is a panel. */
#include "algorithm/algorithms.h"
#include "task/tasks.h"

#include <starprof.h>

static void forget_reflectors(struct starprof_matrix *a, int i, int k)
{
    sp_tile_forget_copies(sp_tile(a, i, k));
    sp_tile_forget_copies(sp_tile(a->reflectors, i, k));
}

/*
 * Applies the reflectors of the tile V to the tiles of C from column `first` on, or on side 'R'
 * from that row on. The priority falls by `slope` from each to the next.
 */
static void apply(const struct sp_stage *stage, int priority, int slope, char side, char trans,
                  struct sp_tile v, struct starprof_matrix *c, int first)
{
    char view = side == 'L' ? 'N' : 'T';
    for (int j = first; j < (side == 'L' ? c->tile_columns : c->tile_rows); j++, priority -= slope) {
        if (v.i == v.j)
            sp_task_unmqr(stage, priority, side, trans, v, sp_tile_of(view, c, v.j, j));
        else
            sp_task_tpmqrt(stage, priority, side, trans, v, sp_tile_of(view, c, v.j, j),
                           sp_tile_of(view, c, v.i, j));
    }
    forget_reflectors(v.matrix, v.i, v.j);
}

void sp_geqrf(struct starprof_matrix *a, bool needs_full_rank)
{
    struct sp_stage stage = sp_stage_begin("geqrf", a);
    for (int k = 0; k < SP_MIN(a->tile_rows, a->tile_columns); k++) {
        starprof_iteration_push((unsigned long)k);
        for (int i = k; i < a->tile_rows; i++) {
            int priority = a->tile_rows - i + 2 * (a->tile_columns - k);
            bool checks_rank = needs_full_rank && i == a->tile_rows - 1;
            if (i == k)
                sp_task_geqrt(&stage, priority, sp_tile(a, k, k), checks_rank);
            else
                sp_task_tpqrt(&stage, priority, sp_tile(a, k, k), sp_tile(a, i, k), checks_rank);
            apply(&stage, priority - 1, 1, 'L', 'C', sp_tile(a, i, k), a, k + 1);
        }
        starprof_iteration_pop();
    }
    sp_stage_end(&stage);
    a->holds_q = true;
}

void sp_unmqr(char side, char trans, struct starprof_matrix *a, struct starprof_matrix *c)
{
    struct sp_stage stage = sp_stage_begin(sp_is_complex(c) ? "unmqr" : "ormqr", c);
    bool forward = (side == 'L') == (trans != 'N');
    int panels = SP_MIN(a->tile_rows, a->tile_columns);
    for (int step = 0; step < panels; step++) {
        int k = forward ? step : panels - 1 - step;
        starprof_iteration_push((unsigned long)step);
        for (int turn = 0; turn < a->tile_rows - k; turn++) {
            int i = forward ? k + turn : a->tile_rows - 1 - turn;
            apply(&stage, panels - step + (forward ? a->tile_rows - i : i), 0, side, trans, sp_tile(a, i, k),
                  c, 0);
        }
        starprof_iteration_pop();
    }
    sp_stage_end(&stage);
}
