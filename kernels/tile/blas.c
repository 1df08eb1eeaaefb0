/* The kernels of level 3 BLAS and Cholesky. The block that is written comes first. */
#include "tile/precision.h"

#include <math.h>

/* OpenBLAS's trsm is far slower than its gemm, so it only gets triangles of this order. */
#define SMALL_TRIANGLE 48

void trsm_recursive(char side, char uplo, char trans, char diag, int m, int n, element alpha, element *a,
                    int lda, element *b, int ldb)
{
    bool left = side == 'L';
    int order = left ? m : n;
    if (order <= SMALL_TRIANGLE) {
        BLAS(trsm)
        (CblasColMajor, blas_side(side), blas_uplo(uplo), blas_trans(trans),
         diag == 'U' ? CblasUnit : CblasNonUnit, m, n, SCALAR(alpha), a, lda, b, ldb);
        return;
    }
    int cut = half(order);
    element *corner = uplo == 'L' ? at(a, lda, cut, 0) : at(a, lda, 0, cut);
    element *triangles[] = {a, at(a, lda, cut, cut)};
    element *parts[] = {b, left ? at(b, ldb, cut, 0) : at(b, ldb, 0, cut)};
    int rows[] = {left ? cut : m, left ? m - cut : m}, columns[] = {left ? n : cut, left ? n : n - cut};
    int first = left == ((uplo == 'L') == (trans == 'N')) ? 0 : 1, second = 1 - first;

    trsm_recursive(side, uplo, trans, diag, rows[first], columns[first], alpha, triangles[first], lda,
                   parts[first], ldb);
    if (left)
        gemm(trans, 'N', rows[second], n, rows[first], -1, corner, lda, parts[first], ldb, alpha,
             parts[second], ldb);
    else
        gemm('N', trans, m, columns[second], columns[first], -1, parts[first], ldb, corner, lda, alpha,
             parts[second], ldb);
    trsm_recursive(side, uplo, trans, diag, rows[second], columns[second], 1, triangles[second], lda,
                   parts[second], ldb);
}

/* A product over k = 0 only scales C and has no factors, though the BLAS still checks their strides. */
static struct sp_block factor(const struct sp_arguments *arguments, const struct sp_block *blocks, int index)
{
    return arguments->k ? blocks[index] : (struct sp_block){NULL, SP_MAX(arguments->m, arguments->n), 0};
}

/* Blocks: C, A, B. */
int TILE(gemm)(const struct sp_arguments *arguments, const struct sp_block *blocks,
               struct sp_scratch *scratch)
{
    (void)scratch;
    struct sp_block c = blocks[0], a = factor(arguments, blocks, 1), b = factor(arguments, blocks, 2);
    gemm(arguments->trans, arguments->trans_b, arguments->m, arguments->n, arguments->k,
         (element)arguments->alpha, a.data, a.rows, b.data, b.rows, (element)arguments->beta, c.data, c.rows);
    return 0;
}

/* Blocks: C, A. */
int TILE(syrk)(const struct sp_arguments *arguments, const struct sp_block *blocks,
               struct sp_scratch *scratch)
{
    (void)scratch;
    struct sp_block c = blocks[0], a = factor(arguments, blocks, 1);
    BLAS(syrk)
    (CblasColMajor, blas_uplo(arguments->uplo), blas_trans(arguments->trans), arguments->n, arguments->k,
     SCALAR(arguments->alpha), a.data, a.rows, SCALAR(arguments->beta), c.data, c.rows);
    return 0;
}

int TILE(herk)(const struct sp_arguments *arguments, const struct sp_block *blocks,
               struct sp_scratch *scratch)
{
    (void)scratch;
    struct sp_block c = blocks[0], a = factor(arguments, blocks, 1);
    BLAS_HERK(CblasColMajor, blas_uplo(arguments->uplo), blas_trans(arguments->trans), arguments->n,
              arguments->k, (real)creal(arguments->alpha), a.data, a.rows, (real)creal(arguments->beta),
              c.data, c.rows);
    return 0;
}

/* Blocks: B, A. */
int TILE(trsm)(const struct sp_arguments *arguments, const struct sp_block *blocks,
               struct sp_scratch *scratch)
{
    (void)scratch;
    struct sp_block b = blocks[0], a = blocks[1];
    trsm_recursive(arguments->side, arguments->uplo, arguments->trans, arguments->diag, arguments->m,
                   arguments->n, (element)arguments->alpha, a.data, a.rows, b.data, b.rows);
    return 0;
}

/* Blocks: A. */
int TILE(potrf)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                struct sp_scratch *scratch)
{
    (void)scratch;
    struct sp_block a = blocks[0];
    int info = LAPACK(potrf)(LAPACK_COL_MAJOR, arguments->uplo, a.rows, a.data, a.rows);
    /* LAPACK stops at a NaN, while OpenBLAS's own potrf carries on. */
    for (int i = 0; i < (info ? info - 1 : a.rows); i++)
        if (isnan(creal(*at(a.data, a.rows, i, i))))
            return arguments->offset + i + 1;
    return info ? arguments->offset + info : 0;
}
