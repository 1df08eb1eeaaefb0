#include "operations.h"
#include "checks.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const char precisions[] = "sdcz";

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

/* The shape is that of op(operand). */
static void shape(struct problem *problem, int index, enum structure structure, char trans, int rows,
                  int columns)
{
    problem->operands[index] = (struct operand){structure,
                                                trans == 'N' ? rows : columns,
                                                trans == 'N' ? columns : rows,
                                                problem->precision,
                                                (unsigned)index,
                                                NULL};
}

static struct starprof_matrix *matrix(const struct problem *problem, int index)
{
    return problem->operands[index].matrix;
}

static bool has(const struct problem *problem, enum trait trait)
{
    return problem->operation->traits & trait;
}

static struct sp_operations describe_gemm(struct problem *p)
{
    shape(p, A, GENERAL, p->trans, p->m, p->k);
    shape(p, B, GENERAL, p->trans_b, p->k, p->n);
    shape(p, C, GENERAL, 'N', p->m, p->n);
    return sp_count_gemm(p->m, p->n, p->k);
}

static int gemm(const struct problem *p)
{
    return starprof_gemm(p->trans, p->trans_b, p->alpha, matrix(p, A), matrix(p, B), p->beta, matrix(p, C),
                         p->placement == 'A' ? STARPROF_PLACE_AT_A : STARPROF_PLACE_AT_C);
}

static struct sp_operations describe_rank_k(struct problem *p)
{
    shape(p, A, GENERAL, p->trans, p->n, p->k);
    shape(p, C, SHIFTED, 'N', p->n, p->n);
    return sp_count_syrk(p->n, p->k);
}

static int syrk(const struct problem *p)
{
    return starprof_syrk(p->uplo, p->trans, p->alpha, matrix(p, A), p->beta, matrix(p, C));
}

static int herk(const struct problem *p)
{
    return starprof_herk(p->uplo, p->trans, creal(p->alpha), matrix(p, A), creal(p->beta), matrix(p, C));
}

static struct sp_operations describe_trsm(struct problem *p)
{
    int order = p->side == 'L' ? p->m : p->n;
    shape(p, A, TRIANGULAR, 'N', order, order);
    shape(p, B, GENERAL, 'N', p->m, p->n);
    return sp_count_trsm(p->side, p->m, p->n);
}

static int trsm(const struct problem *p)
{
    return starprof_trsm(p->side, p->uplo, p->trans, p->diag, p->alpha, matrix(p, A), matrix(p, B));
}

/* Cholesky and the two kinds of LU: factoring, solving from the factors, and both. */
static struct sp_operations describe_factoring(struct problem *p)
{
    shape(p, A, has(p, PIVOTS) ? GENERAL : SHIFTED, 'N', p->m, p->n);
    return has(p, HERMITIAN) ? sp_count_potrf(p->n) : sp_count_getrf(p->m, p->n);
}

static struct sp_operations describe_solving(struct problem *p)
{
    describe_factoring(p);
    shape(p, B, GENERAL, 'N', p->n, p->right_hand_sides);
    struct sp_operations triangle = sp_count_trsm('L', p->n, p->right_hand_sides);
    return has(p, HERMITIAN) ? sp_count_sum(triangle, triangle) : sp_count_getrs(p->n, p->right_hand_sides);
}

static struct sp_operations describe_both(struct problem *p)
{
    return sp_count_sum(describe_factoring(p), describe_solving(p));
}

static int potrf(const struct problem *p)
{
    return starprof_potrf(p->uplo, matrix(p, A));
}

static int potrs(const struct problem *p)
{
    return starprof_potrs(p->uplo, matrix(p, A), matrix(p, B));
}

static int posv(const struct problem *p)
{
    return starprof_posv(p->uplo, matrix(p, A), matrix(p, B));
}

static int getrf(const struct problem *p)
{
    return p->pivots ? starprof_getrf(matrix(p, A), p->pivots) : starprof_getrf_nopiv(matrix(p, A));
}

static int getrs(const struct problem *p)
{
    return p->pivots ? starprof_getrs(p->trans, matrix(p, A), p->pivots, matrix(p, B))
                     : starprof_getrs_nopiv(p->trans, matrix(p, A), matrix(p, B));
}

static int gesv(const struct problem *p)
{
    return p->pivots ? starprof_gesv(matrix(p, A), p->pivots, matrix(p, B))
                     : starprof_gesv_nopiv(matrix(p, A), matrix(p, B));
}

static struct sp_operations describe_geqrf(struct problem *p)
{
    shape(p, A, GENERAL, 'N', p->m, p->n);
    shape(p, C, IDENTITY, 'N', p->m, smaller(p->m, p->n));
    return sp_count_geqrf(p->m, p->n);
}

static int geqrf(const struct problem *p)
{
    return starprof_geqrf(matrix(p, A), p->inner_block);
}

static struct sp_operations describe_unmqr(struct problem *p)
{
    int order = p->side == 'L' ? p->m : p->n;
    shape(p, A, GENERAL, 'N', order, p->k);
    shape(p, B, GENERAL, 'N', p->m, p->n);
    shape(p, C, IDENTITY, 'N', order, order);
    return sp_count_unmqr(p->side, p->m, p->n, smaller(order, p->k));
}

static int unmqr(const struct problem *p)
{
    return starprof_unmqr(p->side, p->trans, matrix(p, A), matrix(p, B));
}

static struct sp_operations describe_gels(struct problem *p)
{
    shape(p, A, GENERAL, 'N', p->m, p->n);
    shape(p, B, GENERAL, 'N', p->m, p->right_hand_sides);
    return sp_count_sum(sp_count_geqrf(p->m, p->n),
                        sp_count_sum(sp_count_unmqr('L', p->m, p->right_hand_sides, p->n),
                                     sp_count_trsm('L', p->n, p->right_hand_sides)));
}

static int gels(const struct problem *p)
{
    return starprof_gels(matrix(p, A), matrix(p, B), p->inner_block);
}

#define ALL_TAKE (1U << TILE_SIZE | 1U << N)
#define WITH(id) (1U << (id))
#define SOLVERS_TAKE (ALL_TAKE | WITH(RIGHT_HAND_SIDES))

// clang-format off
const struct operation operations[] = {
    {"gemm", NULL, ALL_TAKE | WITH(TRANS) | WITH(TRANS_B) | WITH(PLACEMENT) | WITH(M) | WITH(K), 0,
     describe_gemm, NULL, gemm, check_gemm},
    {"syrk", NULL, ALL_TAKE | WITH(UPLO) | WITH(TRANS) | WITH(K), HAS_TWO_FORMS,
     describe_rank_k, NULL, syrk, check_rank_k},
    {"herk", "syrk", ALL_TAKE | WITH(UPLO) | WITH(TRANS) | WITH(K), HAS_TWO_FORMS | HERMITIAN,
     describe_rank_k, NULL, herk, check_rank_k},
    {"trsm", NULL, ALL_TAKE | WITH(SIDE) | WITH(UPLO) | WITH(TRANS) | WITH(DIAG) | WITH(M), 0,
     describe_trsm, NULL, trsm, check_trsm},
    {"potrf", NULL, ALL_TAKE | WITH(UPLO), HERMITIAN, describe_factoring, NULL, potrf, check_potrf},
    {"potrs", NULL, SOLVERS_TAKE | WITH(UPLO), HERMITIAN, describe_solving, potrf, potrs, check_solve},
    {"posv", NULL, SOLVERS_TAKE | WITH(UPLO), HERMITIAN, describe_both, NULL, posv, check_solve},
    {"getrf", NULL, ALL_TAKE | WITH(M), PIVOTS, describe_factoring, NULL, getrf, check_getrf},
    {"getrs", NULL, SOLVERS_TAKE | WITH(TRANS), PIVOTS, describe_solving, getrf, getrs, check_solve},
    {"gesv", NULL, SOLVERS_TAKE, PIVOTS, describe_both, NULL, gesv, check_solve},
    {"getrf_nopiv", NULL, ALL_TAKE | WITH(M), 0, describe_factoring, NULL, getrf, check_getrf},
    {"getrs_nopiv", NULL, SOLVERS_TAKE | WITH(TRANS), 0, describe_solving, getrf, getrs, check_solve},
    {"gesv_nopiv", NULL, SOLVERS_TAKE, 0, describe_both, NULL, gesv, check_solve},
    {"geqrf", NULL, ALL_TAKE | WITH(INNER_BLOCK) | WITH(M), 0, describe_geqrf, NULL, geqrf, check_geqrf},
    {"unmqr", "ormqr", ALL_TAKE | WITH(INNER_BLOCK) | WITH(SIDE) | WITH(TRANS) | WITH(M) | WITH(K),
     HAS_TWO_FORMS | HERMITIAN, describe_unmqr, geqrf, unmqr, check_unmqr},
    {"gels", NULL, SOLVERS_TAKE | WITH(INNER_BLOCK) | WITH(M), NEEDS_TALL,
     describe_gels, NULL, gels, check_gels},
    {0},
};
// clang-format on

static int index_of(const char *name)
{
    for (int i = 0; operations[i].name; i++)
        if (!strcasecmp(name, operations[i].name) ||
            (operations[i].real_name && !strcasecmp(name, operations[i].real_name)))
            return i;
    return -1;
}

int operation_find(const char *text, int *number, struct sp_error *error)
{
    /* The whole word first: syrk starts with a precision's letter. */
    int index = index_of(text);
    const char *precision = strchr(precisions, index >= 0 ? 'd' : tolower((unsigned char)text[0]));
    if (index < 0 && precision && *precision)
        index = index_of(text + 1);
    if (index >= 0) {
        *number = 4 * index + (int)(precision - precisions);
        return 0;
    }
    char names[256] = "";
    for (const struct operation *operation = operations; operation->name; operation++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", *names ? ", " : "",
                 operation->name);
    return sp_fail(error, -EINVAL,
                   "'%s' is an unknown operation: give s, d, c, z or nothing before one of %s", text, names);
}

const struct operation *operation_numbered(int number)
{
    return &operations[number / 4];
}

double problem_describe(struct problem *problem, int *values)
{
    const struct operation *operation = operation_numbered(values[OPERATION]);
    char precision = precisions[values[OPERATION] % 4];
    bool is_hermitian = is_complex(precision) && operation->traits & HERMITIAN;
    bool has_real_scalars = !is_complex(precision) || is_hermitian;
    if (values[M] == LIKE_N || !operation_takes(operation, M))
        values[M] = values[N];
    if (values[K] == LIKE_N)
        values[K] = values[N];
    if (!operation_takes(operation, TRANS))
        values[TRANS] = 'N';
    if (operation->traits & HAS_TWO_FORMS && values[TRANS] != 'N')
        values[TRANS] = is_hermitian ? 'C' : 'T';
    *problem = (struct problem){
        .operation = operation,
        .precision = precision,
        .side = (char)values[SIDE],
        .uplo = (char)values[UPLO],
        .trans = (char)values[TRANS],
        .trans_b = (char)values[TRANS_B],
        .diag = (char)values[DIAG],
        .placement = (char)values[PLACEMENT],
        .tile_size = values[TILE_SIZE],
        .inner_block = values[INNER_BLOCK],
        .m = values[M],
        .n = values[N],
        .k = values[K],
        .right_hand_sides = values[RIGHT_HAND_SIDES],
        .alpha = has_real_scalars ? 0.75 : 0.75 - 0.5 * I,
        .beta = has_real_scalars ? -1.25 : -1.25 + 0.25 * I,
    };
    return sp_flops(operation->describe(problem), is_complex(precision));
}

void problem_name(const struct problem *problem, char *out, size_t size)
{
    const struct operation *operation = problem->operation;
    bool renamed = operation->real_name && !is_complex(problem->precision);
    snprintf(out, size, "%c%s", problem->precision, renamed ? operation->real_name : operation->name);
}
