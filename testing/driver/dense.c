#include "dense.h"
#include "world.h"

#include <cblas.h>
#include <lapacke.h>

static int ld(struct dense a)
{
    return a.rows > 1 ? a.rows : 1;
}

static double *place(struct dense a, int i, int j)
{
    return a.numbers + ((size_t)i + (size_t)j * (size_t)a.rows) * (a.is_complex ? 2 : 1);
}

struct dense dense_create(int rows, int columns, bool is_complex)
{
    size_t size = (is_complex ? 2 : 1) * sizeof(double);
    return (struct dense){rows, columns, is_complex, world_allocate((size_t)rows * (size_t)columns, size)};
}

struct dense dense_upper_left(struct dense a, int rows, int columns)
{
    struct dense part = dense_create(rows, columns, a.is_complex);
    for (int j = 0; j < columns; j++)
        for (int i = 0; i < rows; i++)
            dense_set(part, i, j, dense_get(a, i, j));
    return part;
}

void dense_free(struct dense a)
{
    free(a.numbers);
}

double complex dense_get(struct dense a, int i, int j)
{
    const double *number = place(a, i, j);
    return a.is_complex ? number[0] + I * number[1] : number[0];
}

void dense_set(struct dense a, int i, int j, double complex value)
{
    double *number = place(a, i, j);
    number[0] = creal(value);
    if (a.is_complex)
        number[1] = cimag(value);
}

void dense_keep_triangle(struct dense a, char uplo, char diag)
{
    for (int j = 0; j < a.columns; j++)
        for (int i = 0; i < a.rows; i++)
            if (i == j ? diag == 'U' : !is_in_triangle(uplo, i, j))
                dense_set(a, i, j, i == j);
}

void dense_mirror(struct dense a, char uplo)
{
    for (int j = 0; j < a.columns; j++)
        for (int i = 0; i < a.rows; i++)
            if (!is_in_triangle(uplo, i, j))
                dense_set(a, i, j, conj(dense_get(a, j, i)));
}

void dense_permute(struct dense a, const int *pivots, int count)
{
    if (a.is_complex)
        LAPACKE_zlaswp_work(LAPACK_COL_MAJOR, a.columns, (void *)a.numbers, ld(a), 1, count, pivots, 1);
    else
        LAPACKE_dlaswp_work(LAPACK_COL_MAJOR, a.columns, a.numbers, ld(a), 1, count, pivots, 1);
}

static enum CBLAS_TRANSPOSE form(char trans)
{
    return trans == 'N' ? CblasNoTrans : trans == 'T' ? CblasTrans : CblasConjTrans;
}

void dense_multiply(char trans_a, char trans_b, double complex alpha, struct dense a, struct dense b,
                    double complex beta, struct dense c)
{
    int k = trans_a == 'N' ? a.columns : a.rows;
    if (c.is_complex)
        cblas_zgemm(CblasColMajor, form(trans_a), form(trans_b), c.rows, c.columns, k, &alpha, a.numbers,
                    ld(a), b.numbers, ld(b), &beta, c.numbers, ld(c));
    else
        cblas_dgemm(CblasColMajor, form(trans_a), form(trans_b), c.rows, c.columns, k, creal(alpha),
                    a.numbers, ld(a), b.numbers, ld(b), creal(beta), c.numbers, ld(c));
}

double dense_norm(struct dense a)
{
    if (a.is_complex)
        return LAPACKE_zlange_work(LAPACK_COL_MAJOR, 'F', a.rows, a.columns, (void *)a.numbers, ld(a), NULL);
    return LAPACKE_dlange_work(LAPACK_COL_MAJOR, 'F', a.rows, a.columns, a.numbers, ld(a), NULL);
}

double dense_distance(struct dense a, struct dense b)
{
    for (int j = 0; j < a.columns; j++)
        for (int i = 0; i < a.rows; i++)
            dense_set(a, i, j, dense_get(a, i, j) - dense_get(b, i, j));
    return dense_norm(a);
}
