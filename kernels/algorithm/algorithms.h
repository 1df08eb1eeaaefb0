/*
 * The tiled algorithms. Their arguments have been checked, and their flags are capital letters. Every rank
 * walks all of their tasks. A task's priority is the length of the chain of tasks that waits for it.
 */
#ifndef SP_KERNELS_ALGORITHM_ALGORITHMS_H
#define SP_KERNELS_ALGORITHM_ALGORITHMS_H

#include "matrix/matrix.h"

void sp_gemm(char trans_a, char trans_b, starprof_scalar alpha, struct starprof_matrix *a,
             struct starprof_matrix *b, starprof_scalar beta, struct starprof_matrix *c,
             enum starprof_placement placement);

/* syrk if `adjoint` is 'T', herk if it is 'C'. `trans` is 'N' or that letter. */
void sp_rank_k(char adjoint, char uplo, char trans, starprof_scalar alpha, struct starprof_matrix *a,
               starprof_scalar beta, struct starprof_matrix *c);

/* A tall A stands for its upper square, and then B for as many of its rows. */
void sp_trsm(char side, char uplo, char trans, char diag, starprof_scalar alpha, struct starprof_matrix *a,
             struct starprof_matrix *b);

void sp_potrf(char uplo, struct starprof_matrix *a);
void sp_potrs(char uplo, struct starprof_matrix *a, struct starprof_matrix *b);

/* Without pivoting if `pivots` is NULL. */
void sp_getrf(struct starprof_matrix *a, int *pivots);
void sp_getrs(char trans, struct starprof_matrix *a, const int *pivots, struct starprof_matrix *b);

/* A has room for its reflectors. */
void sp_geqrf(struct starprof_matrix *a, bool needs_full_rank);
void sp_unmqr(char side, char trans, struct starprof_matrix *a, struct starprof_matrix *c);

#endif
