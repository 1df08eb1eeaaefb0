/* All that differs between the four compilations of the tile kernels. */
#ifndef SP_KERNELS_TILE_PRECISION_H
#define SP_KERNELS_TILE_PRECISION_H

#include "tile/kernel.h"

#include <cblas.h>
#include <complex.h>
#include <lapacke.h>
#include <string.h>

#if defined SP_PRECISION_S
typedef float real;
typedef float element;
#define NAMED(prefix, name) prefix##s##name
#elif defined SP_PRECISION_D
typedef double real;
typedef double element;
#define NAMED(prefix, name) prefix##d##name
#elif defined SP_PRECISION_C
typedef float real;
typedef float complex element;
#define NAMED(prefix, name) prefix##c##name
#else
typedef double real;
typedef double complex element;
#define NAMED(prefix, name) prefix##z##name
#endif

#define TILE(name) NAMED(sp_tile_, name)
#define BLAS(name) NAMED(cblas_, name)
#define LAPACK(name) NAMED(LAPACKE_, name##_work)

/* CBLAS takes a complex scalar by address, and LAPACK has no 'C' for real matrices. */
#if defined SP_PRECISION_C || defined SP_PRECISION_Z
#define SCALAR(value) (&(element){(element)(value)})
#define ADJOINT 'C'
#define BLAS_HERK BLAS(herk)
#else
#define SCALAR(value) ((element)creal(value))
#define ADJOINT 'T'
#define BLAS_HERK BLAS(syrk)
#endif

static inline element *at(void *data, int ld, int row, int column)
{
    return (element *)data + row + (size_t)column * (size_t)ld;
}

static inline enum CBLAS_TRANSPOSE blas_trans(char trans)
{
    return trans == 'N' ? CblasNoTrans : trans == 'T' ? CblasTrans : CblasConjTrans;
}

static inline enum CBLAS_UPLO blas_uplo(char uplo)
{
    return uplo == 'L' ? CblasLower : CblasUpper;
}

static inline enum CBLAS_SIDE blas_side(char side)
{
    return side == 'L' ? CblasLeft : CblasRight;
}

static inline void gemm(char trans_a, char trans_b, int m, int n, int k, element alpha, const element *a,
                        int lda, const element *b, int ldb, element beta, element *c, int ldc)
{
    BLAS(gemm)
    (CblasColMajor, blas_trans(trans_a), blas_trans(trans_b), m, n, k, SCALAR(alpha), a, lda, b, ldb,
     SCALAR(beta), c, ldc);
}

static inline void copy(int m, int n, element *from, int from_ld, element *to, int to_ld)
{
    for (int j = 0; j < n; j++)
        memcpy(at(to, to_ld, 0, j), at(from, from_ld, 0, j), (size_t)m * sizeof *to);
}

/* Where a recursion cuts an order above 16 in two: at a multiple of the BLAS's register blocks. */
static inline int half(int order)
{
    return (order / 2 + 7) / 8 * 8;
}

void TILE(solve)(char side, char uplo, char trans, char diag, int m, int n, element alpha, element *a,
                 int lda, element *b, int ldb);
#define trsm_recursive TILE(solve)

#endif
