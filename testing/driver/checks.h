/*
 * Each check gives a residual, computed in double precision by LAPACK and the BLAS on whole matrices, and
 * scaled so that a right result is a small multiple of the operation's unit roundoff. It may be NaN.
 */
#ifndef SP_DRIVER_CHECKS_H
#define SP_DRIVER_CHECKS_H

#include "operations.h"

/* That multiple, as in LAPACK's own tests. */
#define CHECK_THRESHOLD 30

typedef double check_function(const struct problem *problem, struct evidence *evidence);

check_function check_gemm, check_rank_k, check_trsm, check_potrf, check_getrf, check_solve, check_geqrf,
    check_unmqr, check_gels;

#endif
