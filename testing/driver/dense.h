/* Whole matrices for the checks: in double precision, real or complex, column by column with no gaps. */
#ifndef SP_DRIVER_DENSE_H
#define SP_DRIVER_DENSE_H

#include <complex.h>
#include <stdbool.h>

struct dense {
    int rows, columns;
    bool is_complex;
    double *numbers;
};

/* A zero matrix. Without memory these end the program. */
struct dense dense_create(int rows, int columns, bool is_complex);
struct dense dense_upper_left(struct dense a, int rows, int columns);
void dense_free(struct dense a);

double complex dense_get(struct dense a, int i, int j);
void dense_set(struct dense a, int i, int j, double complex value);

static inline bool is_in_triangle(char uplo, int i, int j)
{
    return uplo == 'L' ? i >= j : i <= j;
}

/* Zeroes the other triangle, and with `diag` 'U' puts ones on the diagonal. */
void dense_keep_triangle(struct dense a, char uplo, char diag);

/* Makes A Hermitian from that triangle. */
void dense_mirror(struct dense a, char uplo);

/* Swaps the rows as LAPACK's ipiv says. */
void dense_permute(struct dense a, const int *pivots, int count);

/* C = alpha op(A) op(B) + beta C */
void dense_multiply(char trans_a, char trans_b, double complex alpha, struct dense a, struct dense b,
                    double complex beta, struct dense c);

/* Frobenius norms of A and of A - B. The second overwrites A. */
double dense_norm(struct dense a);
double dense_distance(struct dense a, struct dense b);

#endif
