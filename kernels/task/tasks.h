/* One function for each kernel: it submits the task that does to these tiles what its namesake does. */
#ifndef SP_KERNELS_TASK_TASKS_H
#define SP_KERNELS_TASK_TASKS_H

#include "task/submit.h"

/* In place of the factors of a product that only scales C. */
#define SP_NO_TILE ((struct sp_tile){0})

void sp_task_gemm(const struct sp_stage *stage, int priority, char trans_a, char trans_b,
                  starprof_scalar alpha, struct sp_tile a, struct sp_tile b, starprof_scalar beta,
                  struct sp_tile c, enum starprof_placement placement);

/* syrk if `adjoint` is 'T', herk if it is 'C'. */
void sp_task_rank_k(const struct sp_stage *stage, int priority, char adjoint, char uplo, char trans,
                    starprof_scalar alpha, struct sp_tile a, starprof_scalar beta, struct sp_tile c);

void sp_task_trsm(const struct sp_stage *stage, int priority, char side, char uplo, char trans, char diag,
                  starprof_scalar alpha, struct sp_tile a, struct sp_tile b);

void sp_task_potrf(const struct sp_stage *stage, int priority, char uplo, struct sp_tile a);
void sp_task_getrf_nopiv(const struct sp_stage *stage, int priority, struct sp_tile a);

/* These two work on the tiles from `top` down. The pivots are ready when the tile `after` is. */
void sp_task_getrf(const struct sp_stage *stage, int priority, struct sp_tile top, int *pivots);
void sp_task_laswp(const struct sp_stage *stage, int priority, struct sp_tile top, const int *pivots,
                   int count, bool reverse, struct sp_tile after);

/* `a`, `b` of tpqrt and `v` are tiles of the matrix that is factored, which has their reflectors. */
void sp_task_geqrt(const struct sp_stage *stage, int priority, struct sp_tile a, bool refuses_zero_diagonal);
void sp_task_tpqrt(const struct sp_stage *stage, int priority, struct sp_tile a, struct sp_tile b,
                   bool refuses_zero_diagonal);
void sp_task_unmqr(const struct sp_stage *stage, int priority, char side, char trans, struct sp_tile v,
                   struct sp_tile c);
void sp_task_tpmqrt(const struct sp_stage *stage, int priority, char side, char trans, struct sp_tile v,
                    struct sp_tile a, struct sp_tile b);

#endif
