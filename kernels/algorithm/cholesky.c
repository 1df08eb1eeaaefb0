/* Right-looking Cholesky. An iteration is a panel with its update. */
#include "algorithm/algorithms.h"
#include "task/tasks.h"

#include <starprof.h>

/* The loops speak of the lower triangle; the upper one is its adjoint. */
static void eliminate_panel(const struct sp_stage *stage, char uplo, struct starprof_matrix *a, int k)
{
    bool lower = uplo == 'L';
    char trans = lower ? 'N' : 'C';
    int tiles = a->tile_rows, height = 3 * tiles - 2 - k;

    sp_task_potrf(stage, height - 2 * k, uplo, sp_tile(a, k, k));
    for (int i = k + 1; i < tiles; i++)
        sp_task_trsm(stage, height - i - k, lower ? 'R' : 'L', uplo, 'C', 'N', 1, sp_tile(a, k, k),
                     sp_tile_of(trans, a, i, k));
    sp_tile_forget_copies(sp_tile(a, k, k));

    for (int j = k + 1; j < tiles; j++) {
        struct sp_tile jk = sp_tile_of(trans, a, j, k);
        sp_task_rank_k(stage, height - 2 * j, 'C', uplo, trans, -1, jk, 1, sp_tile(a, j, j));
        for (int i = j + 1; i < tiles; i++) {
            struct sp_tile ik = sp_tile_of(trans, a, i, k);
            sp_task_gemm(stage, height - i - j, trans, lower ? 'C' : 'N', -1, lower ? ik : jk,
                         lower ? jk : ik, 1, sp_tile_of(trans, a, i, j), STARPROF_PLACE_AT_C);
        }
        sp_tile_forget_copies(jk);
    }
}

void sp_potrf(char uplo, struct starprof_matrix *a)
{
    struct sp_stage stage = sp_stage_begin("potrf", a);
    for (int k = 0; k < a->tile_rows; k++) {
        starprof_iteration_push((unsigned long)k);
        eliminate_panel(&stage, uplo, a, k);
        starprof_iteration_pop();
    }
    sp_stage_end(&stage);
}

void sp_potrs(char uplo, struct starprof_matrix *a, struct starprof_matrix *b)
{
    struct sp_stage stage = sp_stage_begin("potrs", b);
    sp_trsm('L', uplo, uplo == 'L' ? 'N' : 'C', 'N', 1, a, b);
    sp_trsm('L', uplo, uplo == 'L' ? 'C' : 'N', 'N', 1, a, b);
    sp_stage_end(&stage);
}
