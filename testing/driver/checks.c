#include "checks.h"

#include <math.h>

/* Empty matrices give 0 / 0. */
static double scaled(double error, double scale)
{
    return error == 0 ? 0 : error / scale;
}

/* fmax would drop a NaN. */
static double worse(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

/* Of op(A) op(B) = gamma C. It overwrites C. */
static double equation_residual(char trans_a, char trans_b, struct dense a, struct dense b,
                                double complex gamma, struct dense c)
{
    dense_multiply(trans_a, trans_b, 1, a, b, -gamma, c);
    return scaled(dense_norm(c), dense_norm(a) * dense_norm(b));
}

static bool keeps_other_triangle(char uplo, struct dense before, struct dense after)
{
    for (int j = 0; j < before.columns; j++)
        for (int i = 0; i < before.rows; i++)
            if (!is_in_triangle(uplo, i, j) && dense_get(before, i, j) != dense_get(after, i, j))
                return false;
    return true;
}

double check_gemm(const struct problem *problem, struct evidence *evidence)
{
    struct dense a = evidence->before[A], b = evidence->before[B], c = evidence->before[C];
    double scale = cabs(problem->alpha) * dense_norm(a) * dense_norm(b) + cabs(problem->beta) * dense_norm(c);
    dense_multiply(problem->trans, problem->trans_b, problem->alpha, a, b, problem->beta, c);
    return scaled(dense_distance(c, evidence->after[C]), scale);
}

double check_rank_k(const struct problem *problem, struct evidence *evidence)
{
    struct dense a = evidence->before[A], c = evidence->before[C], result = evidence->after[C];
    if (!keeps_other_triangle(problem->uplo, c, result))
        return INFINITY;
    char adjoint = problem->operation->traits & HERMITIAN ? 'C' : 'T';
    double norm = dense_norm(a),
           scale = cabs(problem->alpha) * norm * norm + cabs(problem->beta) * dense_norm(c);
    dense_multiply(problem->trans, problem->trans == 'N' ? adjoint : 'N', problem->alpha, a, a, problem->beta,
                   c);
    dense_keep_triangle(c, problem->uplo, 'N');
    dense_keep_triangle(result, problem->uplo, 'N');
    return scaled(dense_distance(c, result), scale);
}

double check_trsm(const struct problem *problem, struct evidence *evidence)
{
    struct dense a = evidence->before[A], b = evidence->before[B], x = evidence->after[B];
    dense_keep_triangle(a, problem->uplo, problem->diag);
    return problem->side == 'L' ? equation_residual(problem->trans, 'N', a, x, problem->alpha, b)
                                : equation_residual('N', problem->trans, x, a, problem->alpha, b);
}

double check_potrf(const struct problem *problem, struct evidence *evidence)
{
    struct dense a = evidence->before[A], factor = evidence->after[A];
    if (!keeps_other_triangle(problem->uplo, a, factor))
        return INFINITY;
    dense_mirror(a, problem->uplo);
    dense_keep_triangle(factor, problem->uplo, 'N');
    bool lower = problem->uplo == 'L';
    return equation_residual(lower ? 'N' : 'C', lower ? 'C' : 'N', factor, factor, 1, a);
}

/* Partial pivoting keeps L within 1; LAPACK compares complex numbers by |re| + |im|. */
static bool has_pivoted(const int *pivots, struct dense l)
{
    for (int j = 0; j < l.columns; j++) {
        if (pivots[j] <= j || pivots[j] > l.rows)
            return false;
        for (int i = j + 1; i < l.rows; i++)
            if (cabs(dense_get(l, i, j)) > (l.is_complex ? M_SQRT2 : 1) * 1.00001)
                return false;
    }
    return true;
}

double check_getrf(const struct problem *problem, struct evidence *evidence)
{
    struct dense a = evidence->before[A];
    int rank = a.rows < a.columns ? a.rows : a.columns;
    struct dense l = dense_upper_left(evidence->after[A], a.rows, rank);
    struct dense u = dense_upper_left(evidence->after[A], rank, a.columns);
    dense_keep_triangle(l, 'L', 'U');
    dense_keep_triangle(u, 'U', 'N');
    double residual = INFINITY;
    if (!problem->pivots || has_pivoted(problem->pivots, l)) {
        if (problem->pivots)
            dense_permute(a, problem->pivots, rank);
        residual = equation_residual('N', 'N', l, u, 1, a);
    }
    dense_free(l);
    dense_free(u);
    return residual;
}

/* The elements of pivoted LU grow about as the root of the order, and its residual with them. */
double check_solve(const struct problem *problem, struct evidence *evidence)
{
    struct dense a = evidence->before[A];
    if (problem->operation->traits & HERMITIAN)
        dense_mirror(a, problem->uplo);
    double residual = equation_residual(problem->trans, 'N', a, evidence->after[B], 1, evidence->before[B]);
    return scaled(residual, problem->pivots ? sqrt(a.rows) : 1);
}

/* A = Q R and Q^H Q = I. */
double check_geqrf(const struct problem *problem, struct evidence *evidence)
{
    (void)problem;
    struct dense a = evidence->before[A], q = evidence->after[C];
    struct dense r = dense_upper_left(evidence->after[A], q.columns, a.columns);
    struct dense identity = dense_upper_left(evidence->before[C], q.columns, q.columns);
    dense_keep_triangle(r, 'U', 'N');
    double norm = dense_norm(a);
    dense_multiply('N', 'N', 1, q, r, -1, a);
    dense_multiply('C', 'N', 1, q, q, -1, identity);
    double residual = worse(scaled(dense_norm(a), norm), scaled(dense_norm(identity), sqrt(q.columns)));
    dense_free(r);
    dense_free(identity);
    return scaled(residual, sqrt(q.rows));
}

/* Against a product with the whole Q, which is first shown to be that of A. */
double check_unmqr(const struct problem *problem, struct evidence *evidence)
{
    struct dense q = evidence->after[C], b = evidence->before[B], product = evidence->after[B];
    bool left = problem->side == 'L';
    dense_multiply(left ? problem->trans : 'N', left ? 'N' : problem->trans, 1, left ? q : b, left ? b : q,
                   -1, product);
    return worse(check_geqrf(problem, evidence), scaled(dense_norm(product), dense_norm(b) * sqrt(q.rows)));
}

/* A^H (A X - B) = 0. */
double check_gels(const struct problem *problem, struct evidence *evidence)
{
    (void)problem;
    struct dense a = evidence->before[A], b = evidence->before[B];
    struct dense x = dense_upper_left(evidence->after[B], a.columns, b.columns);
    double norm = dense_norm(a), scale = norm * (norm * dense_norm(x) + dense_norm(b));
    dense_multiply('N', 'N', 1, a, x, -1, b);
    dense_multiply('C', 'N', 1, a, b, 0, x);
    double residual = scaled(dense_norm(x), scale);
    dense_free(x);
    return residual;
}
