/* The algorithms' entry points. They check every argument before the first task is submitted. */
#include "algorithm/algorithms.h"

#include <complex.h>
#include <string.h>

/* The number of the first argument that is not good, negated as LAPACK does, or 0. */
#define CHECK(...) first_bad((const bool[]){__VA_ARGS__}, sizeof((const bool[]){__VA_ARGS__}) / sizeof(bool))

static int first_bad(const bool *good, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!good[i])
            return -(int)i - 1;
    return 0;
}

/* The flag as a capital if it is one of `letters`, else 0. */
static char flag(char value, const char *letters)
{
    char capital = value >= 'a' && value <= 'z' ? (char)(value - 'a' + 'A') : value;
    return strchr(letters, capital) ? capital : '\0';
}

static bool is_complex(const struct starprof_matrix *a)
{
    return a && sp_is_complex(a);
}

static bool suits(starprof_scalar scalar, const struct starprof_matrix *a)
{
    return !a || sp_is_complex(a) || cimag(scalar) == 0;
}

static bool is_square(const struct starprof_matrix *a)
{
    return a && a->rows == a->columns;
}

static bool are_alike(const struct starprof_matrix *a, const struct starprof_matrix *b)
{
    return a && b && a->grid == b->grid && a->precision == b->precision && a->tile_size == b->tile_size;
}

static int rows_of(char trans, const struct starprof_matrix *a)
{
    return trans == 'N' ? a->rows : a->columns;
}

static int columns_of(char trans, const struct starprof_matrix *a)
{
    return trans == 'N' ? a->columns : a->rows;
}

/* Whether B can be overwritten with its product by A, or by an inverse or a factor of A, on that side. */
static bool is_operand(char side, const struct starprof_matrix *a, const struct starprof_matrix *b)
{
    return are_alike(a, b) && a != b && a->rows == (side == 'R' ? b->columns : b->rows);
}

int starprof_gemm(char trans_a, char trans_b, starprof_scalar alpha, struct starprof_matrix *a,
                  struct starprof_matrix *b, starprof_scalar beta, struct starprof_matrix *c,
                  enum starprof_placement placement)
{
    trans_a = flag(trans_a, "NTC");
    trans_b = flag(trans_b, "NTC");
    bool b_fits = are_alike(a, b) && columns_of(trans_a, a) == rows_of(trans_b, b);
    bool c_fits = b_fits && are_alike(a, c) && c != a && c != b && c->rows == rows_of(trans_a, a) &&
                  c->columns == columns_of(trans_b, b);
    int result = CHECK(trans_a, trans_b, suits(alpha, a), a, b_fits, suits(beta, a), c_fits,
                       placement == STARPROF_PLACE_AT_C || placement == STARPROF_PLACE_AT_A);
    if (!result)
        sp_gemm(trans_a, trans_b, alpha, a, b, beta, c, placement);
    return result;
}

static int rank_k(char adjoint, char uplo, char trans, starprof_scalar alpha, struct starprof_matrix *a,
                  starprof_scalar beta, struct starprof_matrix *c)
{
    uplo = flag(uplo, "LU");
    trans = flag(trans, !is_complex(a) ? "NTC" : adjoint == 'T' ? "NT" : "NC");
    bool c_fits = are_alike(a, c) && c != a && is_square(c) && c->rows == rows_of(trans, a);
    int result = CHECK(uplo, trans, suits(alpha, a), a, suits(beta, a), c_fits);
    if (!result)
        sp_rank_k(adjoint, uplo, trans == 'N' ? 'N' : adjoint, alpha, a, beta, c);
    return result;
}

int starprof_syrk(char uplo, char trans, starprof_scalar alpha, struct starprof_matrix *a,
                  starprof_scalar beta, struct starprof_matrix *c)
{
    return rank_k('T', uplo, trans, alpha, a, beta, c);
}

int starprof_herk(char uplo, char trans, double alpha, struct starprof_matrix *a, double beta,
                  struct starprof_matrix *c)
{
    return rank_k('C', uplo, trans, alpha, a, beta, c);
}

int starprof_trsm(char side, char uplo, char trans, char diag, starprof_scalar alpha,
                  struct starprof_matrix *a, struct starprof_matrix *b)
{
    side = flag(side, "LR");
    uplo = flag(uplo, "LU");
    trans = flag(trans, "NTC");
    diag = flag(diag, "NU");
    int result = CHECK(side, uplo, trans, diag, suits(alpha, a), is_square(a), is_operand(side, a, b));
    if (!result)
        sp_trsm(side, uplo, trans, diag, alpha, a, b);
    return result;
}

int starprof_potrf(char uplo, struct starprof_matrix *a)
{
    uplo = flag(uplo, "LU");
    int result = CHECK(uplo, is_square(a));
    if (!result)
        sp_potrf(uplo, a);
    return result;
}

static int cholesky_solve(bool factors, char uplo, struct starprof_matrix *a, struct starprof_matrix *b)
{
    uplo = flag(uplo, "LU");
    int result = CHECK(uplo, is_square(a), is_operand('L', a, b));
    if (!result && factors)
        sp_potrf(uplo, a);
    if (!result)
        sp_potrs(uplo, a, b);
    return result;
}

int starprof_potrs(char uplo, struct starprof_matrix *a, struct starprof_matrix *b)
{
    return cholesky_solve(false, uplo, a, b);
}

int starprof_posv(char uplo, struct starprof_matrix *a, struct starprof_matrix *b)
{
    return cholesky_solve(true, uplo, a, b);
}

static bool has_pivots(const struct starprof_matrix *a, const int *pivots)
{
    return pivots || (a && (!a->rows || !a->columns));
}

static int on_one_rank(int result, const struct starprof_matrix *a)
{
    return !result && a && sp_grid_is_distributed(a->grid) ? STARPROF_KERNELS_ONE_RANK_ONLY : result;
}

int starprof_getrf(struct starprof_matrix *a, int *pivots)
{
    int result = on_one_rank(CHECK(a, has_pivots(a, pivots)), a);
    if (!result)
        sp_getrf(a, pivots);
    return result;
}

int starprof_getrs(char trans, struct starprof_matrix *a, const int *pivots, struct starprof_matrix *b)
{
    trans = flag(trans, "NTC");
    int result = on_one_rank(CHECK(trans, is_square(a), has_pivots(a, pivots), is_operand('L', a, b)), a);
    if (!result)
        sp_getrs(trans, a, pivots, b);
    return result;
}

int starprof_gesv(struct starprof_matrix *a, int *pivots, struct starprof_matrix *b)
{
    int result = on_one_rank(CHECK(is_square(a), has_pivots(a, pivots), is_operand('L', a, b)), a);
    if (result)
        return result;
    sp_getrf(a, pivots);
    sp_getrs('N', a, pivots, b);
    return 0;
}

int starprof_getrf_nopiv(struct starprof_matrix *a)
{
    if (!a)
        return -1;
    sp_getrf(a, NULL);
    return 0;
}

int starprof_getrs_nopiv(char trans, struct starprof_matrix *a, struct starprof_matrix *b)
{
    trans = flag(trans, "NTC");
    int result = CHECK(trans, is_square(a), is_operand('L', a, b));
    if (!result)
        sp_getrs(trans, a, NULL, b);
    return result;
}

int starprof_gesv_nopiv(struct starprof_matrix *a, struct starprof_matrix *b)
{
    int result = CHECK(is_square(a), is_operand('L', a, b));
    if (result)
        return result;
    sp_getrf(a, NULL);
    sp_getrs('N', a, NULL, b);
    return 0;
}

static int factor_qr(struct starprof_matrix *a, int inner_block, bool needs_full_rank)
{
    int result = sp_matrix_provide_reflectors(a, inner_block ? inner_block : STARPROF_DEFAULT_INNER_BLOCK);
    if (!result)
        sp_geqrf(a, needs_full_rank);
    return result;
}

int starprof_geqrf(struct starprof_matrix *a, int inner_block)
{
    int result = CHECK(a, inner_block >= 0);
    return result ? result : factor_qr(a, inner_block, false);
}

int starprof_unmqr(char side, char trans, struct starprof_matrix *a, struct starprof_matrix *c)
{
    side = flag(side, "LR");
    trans = flag(trans, is_complex(a) ? "NC" : "NTC");
    int result = CHECK(side, trans, a && a->holds_q, is_operand(side, a, c));
    if (!result)
        sp_unmqr(side, trans, a, c);
    return result;
}

int starprof_gels(struct starprof_matrix *a, struct starprof_matrix *b, int inner_block)
{
    int result = CHECK(a && a->rows >= a->columns, is_operand('L', a, b), inner_block >= 0);
    if (!result)
        result = factor_qr(a, inner_block, true);
    if (result)
        return result;
    sp_unmqr('L', 'C', a, b);
    sp_trsm('L', 'U', 'N', 'N', 1, a, b);
    return 0;
}
