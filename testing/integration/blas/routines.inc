/*
 * A plugin for blas_host that calls every routine in four precisions. The counts of products and sums are
 * written as LAPACK Working Note 41 has them. Compile it with -DINTEGER=int or long, and -DSUFFIX= or 64_.
 */
#ifndef P
#include <string.h>

#define PASTE(a, b, c, d) a##b##c##d
#define JOIN(a, b, c, d) PASTE(a, b, c, d)
#define TEXT_OF(word) #word
#define TEXT(word) TEXT_OF(word)
#define CALL(label, function, products, sums, ...) \
    if (!index--) { \
        extern void function(); \
        *flops = COMPLEX ? 6 * (products) + 2 * (sums) : (products) + (sums); \
        if (runs) \
            function(__VA_ARGS__); \
        return TEXT(function) label; \
    }
#define FORTRAN(label, name, ...) CALL(label, JOIN(P, name, _, SUFFIX), __VA_ARGS__, 1L, 1L, 1L, 1L)
#define CBLAS(label, name, ...) CALL(label, JOIN(cblas_, P, name, SUFFIX), __VA_ARGS__)
#define LAPACKE(label, name, ...) CALL(label, JOIN(LAPACKE_, P, name, SUFFIX), __VA_ARGS__)

enum { ORDER = 48, ROWS = 101, COLUMNS, NO = 111, UPPER = 121, NON_UNIT = 131, LEFT = 141, RIGHT };
static INTEGER M = 13, N = 9, K = 5, L = 3, LD = ORDER, ONE = 1, LWORK = ORDER * ORDER, QUERY = -1, ZERO, info;
static INTEGER pivots[ORDER];
static const double m = 13, n = 9, k = 5;
static double matrices[4][2 * ORDER * ORDER], work[2 * ORDER * ORDER];
#define A (void *)matrices[0], &LD
#define B (void *)matrices[1], &LD
#define C (void *)matrices[2], &LD
#define T (void *)matrices[3], &LD
#define X (void *)matrices[1], &ONE
#define Y (void *)matrices[2], &ONE
#define TAU (void *)matrices[3]

#define POTRF n * n * n / 6 + n * n / 2 + n / 3, n * n * n / 6 - n / 6
#define GETRF m * n * n / 2 - n * n * n / 6 + m * n / 2 - n * n / 2 + 2 * n / 3, m * n * n / 2 - n * n * n / 6 - m * n / 2 + n / 6
#define GEQRF m * n * n - n * n * n / 3 + m * n + n * n / 2 + 23 * n / 6, m * n * n - n * n * n / 3 + n * n / 2 + 5 * n / 6
#define GEQRF_WIDE m * n * n - n * n * n / 3 + 2 * m * n - n * n / 2 + 23 * n / 6, m * n * n - n * n * n / 3 + m * n - n * n / 2 + 5 * n / 6
#define GELQF m * n * n - n * n * n / 3 + m * n + n * n / 2 + 29 * n / 6, m * n * n - n * n * n / 3 + m * n - n * n / 2 + 5 * n / 6
#define GELQF_WIDE m * n * n - n * n * n / 3 + 2 * m * n - n * n / 2 + 29 * n / 6, m * n * n - n * n * n / 3 + n * n / 2 + 5 * n / 6
#define ORG (2 * m * n * k - (m + n) * k * k + 2 * k * k * k / 3)
#define ORM_LEFT 2 * n * m * k - n * k * k + 2 * n * k, 2 * n * m * k - n * k * k + n * k
#define ORM_RIGHT 2 * n * m * k - m * k * k + m * k + n * k - k * k / 2 + k / 2, 2 * n * m * k - m * k * k + m * k
#define TRSM(m, n) n * m * (m + 1) / 2, n * m * (m - 1) / 2
/* The Note lacks the tile kernels. Summed over the reflectors: 13 rows under a triangle, the last 3 a trapezoid. */
#define TPQRT 1271.0, 1085.0
#define TPMQRT(vectors) (2 * 67.0 + k) * vectors, 2 * 67.0 * vectors

#define P s
#define REAL float
#define COMPLEX 0
#include __FILE__
#define P d
#define REAL double
#define COMPLEX 0
#include __FILE__
#define P c
#define REAL float
#define COMPLEX 1
#include __FILE__
#define P z
#define REAL double
#define COMPLEX 1
#include __FILE__

const char *run_case(int index, double *flops, unsigned long *digest)
{
    const char *(*const cases[])(int, double *, int) = {cases_s, cases_d, cases_c, cases_z};
    const char *name = cases[index % 4](index / 4, flops, digest != NULL);
    for (size_t i = 0; digest && i < sizeof matrices; i++)
        *digest = (i ? *digest : 0) * 31 + ((unsigned char *)matrices)[i];
    return name;
}

#else

#if COMPLEX
#define EITHER(real, complex) complex
#define SCALAR alpha
#else
#define EITHER(real, complex) real
#define SCALAR alpha[0] /* promoted: the float that the library reads is other bits, and as good */
#endif

static const char *JOIN(cases_, P, , )(int index, double *flops, int runs)
{
    static REAL alpha[2] = {0.7, 0.2};
    for (int i = 0; runs && i < ORDER * ORDER; i++) {
        pivots[i % ORDER] = i % ORDER + 1;
        for (int matrix = 0; matrix < 4; matrix++) {
            REAL *entry = (REAL *)matrices[matrix] + i * (1 + COMPLEX);
            entry[COMPLEX] = 0;
            entry[0] = i % (ORDER + 1) ? (i * 7 + matrix) % 11 / 1000.0 : 1.5;
        }
    }
    FORTRAN("", scal, n, 0, &N, alpha, X)
    FORTRAN("", axpy, n, n, &N, alpha, X, Y)
    FORTRAN("", gemv, m * n, m * n, "N", &M, &N, alpha, A, X, alpha, Y)
    FORTRAN("", EITHER(ger, gerc), m * n, m * n, &M, &N, alpha, X, Y, A)
    FORTRAN("", EITHER(symv, hemv), n * n, n * n, "U", &N, alpha, A, X, alpha, Y)
    FORTRAN("", trmv, TRSM(n, 1), "U", "N", "N", &N, A, X)
    FORTRAN("", trsv, TRSM(n, 1), "U", "N", "N", &N, A, X)
    FORTRAN("", EITHER(syr, her), n * (n + 1) / 2, n * (n + 1) / 2, "U", &N, alpha, X, A)
    FORTRAN("", EITHER(syr2, her2), n * (n + 1), n * n, "U", &N, alpha, X, Y, A)
    FORTRAN("", gemm, m * n * k, m * n * k, "N", "T", &M, &N, &K, alpha, A, B, alpha, C)
    FORTRAN(" large", gemm, 48.0 * 48 * 13, 48.0 * 48 * 13, "N", "T", &LD, &LD, &M, alpha, A, B, alpha, C)
    FORTRAN(" own flops", gemm, 1000.0, 0, "N", "T", &M, &N, &K, alpha, A, B, alpha, C)
    FORTRAN(" empty", gemm, 0, 0, "N", "T", &M, &ZERO, &K, alpha, A, B, alpha, C)
    FORTRAN("", symm, m * m * n, m * m * n, "L", "U", &M, &N, alpha, A, B, alpha, C)
    FORTRAN(" right", EITHER(symm, hemm), m * n * n, m * n * n, "r", "U", &M, &N, alpha, A, B, alpha, C)
    FORTRAN("", EITHER(syrk, herk), k * n * (n + 1) / 2, k * n * (n + 1) / 2, "U", "N", &N, &K, alpha, A, alpha, C)
    FORTRAN("", EITHER(syr2k, her2k), k * n * n, k * n * n + n, "U", "N", &N, &K, alpha, A, B, alpha, C)
    FORTRAN("", trmm, TRSM(m, n), "L", "U", "N", "N", &M, &N, alpha, A, B)
    FORTRAN("", trsm, TRSM(n, m), "R", "U", "N", "N", &M, &N, alpha, A, B)

    CBLAS("", axpy, n, n, N, SCALAR, matrices[1], ONE, matrices[2], ONE)
    CBLAS("", EITHER(dot, dotc_sub), n, n, N, matrices[1], ONE, matrices[2], ONE, matrices[0])
    CBLAS("", gemv, m * n, m * n, ROWS, NO, M, N, SCALAR, matrices[0], LD, matrices[1], ONE, SCALAR, matrices[2], ONE)
    CBLAS("", gemm, m * n * k, m * n * k, ROWS, NO, NO, M, N, K, SCALAR, matrices[0], LD, matrices[1], LD, SCALAR, matrices[2], LD)
    CBLAS("", trsm, TRSM(m, n), ROWS, LEFT, UPPER, NO, NON_UNIT, M, N, SCALAR, matrices[0], LD, matrices[1], LD)
    CBLAS("", trmm, TRSM(n, m), COLUMNS, RIGHT, UPPER, NO, NON_UNIT, M, N, SCALAR, matrices[0], LD, matrices[1], LD)

    FORTRAN("", potrf, POTRF, "L", &N, A, &info)
    FORTRAN("", potf2, POTRF, "L", &N, A, &info)
    FORTRAN(" failing", potrf, 0, 0, "L", &N, memset(work, 0, sizeof work), &LD, &info)
    FORTRAN("", lauum, POTRF, "L", &N, A, &info)
    FORTRAN("", potrs, k * (n * n + n), k * (n * n - n), "L", &N, &K, A, B, &info)
    FORTRAN("", posv, 165 + k * (n * n + n), 120 + k * (n * n - n), "L", &N, &K, A, B, &info)
    FORTRAN("", potri, n * n * n / 3 + n * n + 2 * n / 3, n * n * n / 3 - n * n / 2 + n / 6, "L", &N, A, &info)
    FORTRAN("", trtri, n * n * n / 6 + n * n / 2 + n / 3, n * n * n / 6 - n * n / 2 + n / 3, "L", "N", &N, A, &info)
    FORTRAN("", trtrs, TRSM(n, k), "L", "N", "N", &N, &K, A, B, &info)
    FORTRAN("", EITHER(sytrf, hetrf), n * n * n / 6 + n * n / 2 + 10 * n / 3, n * n * n / 6 - n / 6, "L", &N, A, pivots, work, &LWORK, &info)
    FORTRAN("", EITHER(sytrs, hetrs), k * (n * n + n), k * (n * n - n), "L", &N, &K, A, pivots, B, &info)
    FORTRAN("", getrf, GETRF, &M, &N, A, pivots, &info)
    FORTRAN(" wide", getf2, GETRF, &N, &M, A, pivots, &info)
    FORTRAN("", getrs, k * n * n, k * (n * n - n), "N", &N, &K, A, pivots, B, &info)
    FORTRAN("", gesv, 249 + k * n * n, 204 + k * (n * n - n), &N, &K, A, pivots, B, &info)
    FORTRAN("", getri, 2 * n * n * n / 3 + n * n / 2 + 5 * n / 6, 2 * n * n * n / 3 - 3 * n * n / 2 + 5 * n / 6, &N, A, pivots, work, &LWORK, &info)
    FORTRAN("", geqrf, GEQRF, &M, &N, A, TAU, work, &LWORK, &info)
    FORTRAN(" query", geqrf, 0, 0, &M, &N, A, TAU, work, &QUERY, &info)
    FORTRAN("", geqr2, GEQRF_WIDE, &N, &M, A, TAU, work, &info)
    FORTRAN("", geqrt, GEQRF, &M, &N, &L, A, T, work, &info)
    FORTRAN("", gelqf, GELQF, &M, &N, A, TAU, work, &LWORK, &info)
    FORTRAN("", gelq2, GELQF_WIDE, &N, &M, A, TAU, work, &info)
    FORTRAN("", gelqt, GELQF_WIDE, &N, &M, &L, A, T, work, &info)
    FORTRAN("", EITHER(orgqr, ungqr), ORG + 2 * n * k - k * k - 5 * k / 3, ORG + n * k - m * k + k / 3, &M, &N, &K, A, TAU, work, &LWORK, &info)
    FORTRAN("", EITHER(orglq, unglq), ORG + m * k + n * k - k * k - 2 * k / 3, ORG + n * k - m * k + k / 3, &N, &M, &K, A, TAU, work, &LWORK, &info)
    FORTRAN("", EITHER(ormqr, unmqr), ORM_LEFT, "L", "N", &M, &N, &K, A, TAU, C, work, &LWORK, &info)
    FORTRAN("", EITHER(ormlq, unmlq), ORM_RIGHT, "R", "N", &M, &N, &K, A, TAU, C, work, &LWORK, &info)
    FORTRAN("", gemqrt, ORM_LEFT, "L", "N", &M, &N, &K, &L, A, T, C, work, &info)
    FORTRAN("", gemlqt, ORM_RIGHT, "R", "N", &M, &N, &K, &L, A, T, C, work, &info)
    FORTRAN("", larfb, ORM_LEFT, "L", "N", "F", "C", &M, &N, &K, A, T, C, work, &LD)
    FORTRAN("", tpqrt, TPQRT, &M, &N, &L, &K, A, B, T, work, &info)
    FORTRAN("", tplqt, TPQRT, &N, &M, &L, &K, A, B, T, work, &info)
    FORTRAN("", tpmqrt, TPMQRT(n), "L", "N", &M, &N, &K, &L, &K, A, T, B, C, work, &info)
    FORTRAN("", tpmlqt, TPMQRT(n), "R", "N", &N, &M, &K, &L, &K, A, T, B, C, work, &info)

    LAPACKE("", potrf, POTRF, ROWS, 'L', N, matrices[0], LD)
    LAPACKE(" failing", potrf_work, 0, 0, COLUMNS, 'L', N, memset(work, 0, sizeof work), LD)
    LAPACKE("", geqrf, GEQRF, ROWS, M, N, matrices[0], LD, TAU)
    LAPACKE("", EITHER(ormqr_work, unmqr_work), ORM_RIGHT, COLUMNS, 'R', 'N', M, N, K, matrices[0], LD, TAU, matrices[2], LD, work, LWORK)
    LAPACKE(" query", EITHER(ormqr_work, unmqr_work), 0, 0, COLUMNS, 'R', 'N', M, N, K, matrices[0], LD, TAU, matrices[2], LD, work, QUERY)
    return NULL;
}

#undef P
#undef REAL
#undef COMPLEX
#undef EITHER
#undef SCALAR
#endif
