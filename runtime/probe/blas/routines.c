/* The counts are those of LAPACK Working Note 41, where a complex product is 6 flops and a complex sum 2. */
#include "probe/blas/routines.h"

#include "core/base/array.h"

#include <string.h>

// clang-format off
enum formula {
    SCALE, AXPY, ROTATE, REAL_SCALE, COMPLEX_NORM, /* level 1 */
    GEMV, SYMV, TRMV, SYR, SYR2,                         /* level 2 */
    GEMM, SYMM, SYRK, SYR2K, TRMM,                       /* level 3 */
    POTRF, POTRS, POSV, POTRI, TRTRI, TRTRS, SYTRF, GETRF, GETRS, GESV, GETRI,
    GEQRF, GELQF, ORGQR, ORGLQ, ORMQR, TPQRT, TPMQRT
};

/*
 * `precisions` are the letters that may stand before the name. `arguments` are Fortran's, as far as they matter:
 * m, n, k and l are the formula's dimensions, s is the side, w the length of the workspace and i the status.
 */
static const struct row {
    char name[8];
    char precisions[5];
    char arguments[18];
    uint8_t formula;
} rows[] = {
    {"scal", "sdcz", "n", SCALE},               {"axpy", "sdcz", "n", AXPY},
    {"dot", "sd", "n", AXPY},                   {"rot", "sd", "n", ROTATE},
    {"dotu", "cz", "n", AXPY},                  {"dotc", "cz", "n", AXPY},
    {"nrm2", "sd", "n", AXPY},
    {"cnrm2", "s", "n", COMPLEX_NORM},          {"znrm2", "d", "n", COMPLEX_NORM},
    {"sscal", "c", "n", REAL_SCALE},            {"dscal", "z", "n", REAL_SCALE},

    {"gemv", "sdcz", "-mn", GEMV},              {"ger", "sd", "mn", GEMV},
    {"geru", "cz", "mn", GEMV},                 {"gerc", "cz", "mn", GEMV},
    {"symv", "sd", "-n", SYMV},                 {"hemv", "cz", "-n", SYMV},
    {"trmv", "sdcz", "---n", TRMV},             {"trsv", "sdcz", "---n", TRMV},
    {"syr", "sd", "-n", SYR},                   {"her", "cz", "-n", SYR},
    {"syr2", "sd", "-n", SYR2},                 {"her2", "cz", "-n", SYR2},

    {"gemm", "sdcz", "--mnk", GEMM},            {"gemm3m", "cz", "--mnk", GEMM},
    {"symm", "sdcz", "s-mn", SYMM},             {"hemm", "cz", "s-mn", SYMM},
    {"syrk", "sdcz", "--nk", SYRK},             {"herk", "cz", "--nk", SYRK},
    {"syr2k", "sdcz", "--nk", SYR2K},           {"her2k", "cz", "--nk", SYR2K},
    {"trmm", "sdcz", "s---mn", TRMM},           {"trsm", "sdcz", "s---mn", TRMM},
    {"gemmt", "sdcz", "---nk", SYRK},

    {"potrf", "sdcz", "-n--i", POTRF},          {"potf2", "sdcz", "-n--i", POTRF},
    {"potrs", "sdcz", "-nk----i", POTRS},       {"posv", "sdcz", "-nk----i", POSV},
    {"potri", "sdcz", "-n--i", POTRI},          {"lauum", "sdcz", "-n--i", POTRF},
    {"trtri", "sdcz", "--n--i", TRTRI},         {"trtrs", "sdcz", "---mn----i", TRTRS},
    {"sytrf", "sdcz", "-n----wi", SYTRF},       {"hetrf", "cz", "-n----wi", SYTRF},
    {"sytrs", "sdcz", "-nk-----i", POTRS},      {"hetrs", "cz", "-nk-----i", POTRS},
    {"getrf", "sdcz", "mn---i", GETRF},         {"getf2", "sdcz", "mn---i", GETRF},
    {"getrs", "sdcz", "-nk-----i", GETRS},      {"gesv", "sdcz", "nk-----i", GESV},
    {"getri", "sdcz", "n----wi", GETRI},

    {"geqrf", "sdcz", "mn----wi", GEQRF},       {"gelqf", "sdcz", "mn----wi", GELQF},
    {"geqr2", "sdcz", "mn----i", GEQRF},        {"gelq2", "sdcz", "mn----i", GELQF},
    {"geqrt", "sdcz", "mn------i", GEQRF},      {"gelqt", "sdcz", "mn------i", GELQF},
    {"orgqr", "sd", "mnk----wi", ORGQR},        {"ungqr", "cz", "mnk----wi", ORGQR},
    {"orglq", "sd", "mnk----wi", ORGLQ},        {"unglq", "cz", "mnk----wi", ORGLQ},
    {"ormqr", "sd", "s-mnk------wi", ORMQR},    {"unmqr", "cz", "s-mnk------wi", ORMQR},
    {"ormlq", "sd", "s-mnk------wi", ORMQR},    {"unmlq", "cz", "s-mnk------wi", ORMQR},
    {"gemqrt", "sdcz", "s-mnk--------i", ORMQR}, {"gemlqt", "sdcz", "s-mnk--------i", ORMQR},
    {"larfb", "sdcz", "s---mnk", ORMQR},
    {"tpqrt", "sdcz", "mnl--------i", TPQRT},   {"tplqt", "sdcz", "nml--------i", TPQRT},
    {"tpmqrt", "sdcz", "s-mnkl----------i", TPMQRT}, {"tpmlqt", "sdcz", "s-mnkl----------i", TPMQRT},
};
// clang-format on

static bool skip(const char **text, const char *prefix)
{
    size_t length = strlen(prefix);
    bool is_there = **text == *prefix && strncmp(*text, prefix, length) == 0;
    if (is_there)
        *text += length;
    return is_there;
}

/* OpenBLAS ends the names of its 64-bit interface with "64_"; LAPACK, MKL and ArmPL put "_64" there. */
static bool read_ending(const char *ending, struct sp_routine *routine)
{
    if (routine->interface == SP_LAPACKE && skip(&ending, "_work"))
        routine->interface = SP_LAPACKE_WORK;
    if (routine->interface == SP_CBLAS)
        skip(&ending, "_sub");
    if (routine->interface == SP_FORTRAN && !skip(&ending, "_"))
        return false;
    routine->has_long_integers = skip(&ending, "64_") || skip(&ending, "_64");
    return !*ending;
}

bool sp_routine_find(const char *symbol, struct sp_routine *routine)
{
    *routine = (struct sp_routine){.interface = SP_FORTRAN};
    skip(&symbol, "scipy_");
    if (skip(&symbol, "cblas_"))
        routine->interface = SP_CBLAS;
    else if (skip(&symbol, "LAPACKE_"))
        routine->interface = SP_LAPACKE;
    char letter = *symbol++;
    routine->is_single = letter == 's' || letter == 'c';
    routine->is_complex = letter == 'c' || letter == 'z';
    if (!routine->is_single && !routine->is_complex && letter != 'd')
        return false;

    char name[sizeof rows->name] = {0};
    for (size_t i = 0; i + 1 < sizeof name && *symbol && *symbol != '_' && *symbol != '6'; i++)
        name[i] = *symbol++;
    if (!read_ending(symbol, routine))
        return false;
    /* Some Fortran compilers return a complex number through a first argument, which moves the others. */
    if (routine->interface == SP_FORTRAN && routine->is_complex && strncmp(name, "dot", 3) == 0)
        return false;
    for (routine->row = 0; routine->row < SP_LENGTH(rows); routine->row++)
        if (memcmp(rows[routine->row].name, name, sizeof name) == 0)
            return strchr(rows[routine->row].precisions, letter) != NULL;
    return false;
}

/* A dimension that a routine does not have is 0. For the right side, m and n have changed places. */
struct shape {
    uint64_t m, n, k, l;
    bool is_right;
};

struct operations {
    uint64_t products, sums;
};

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static struct operations both(uint64_t count)
{
    return (struct operations){count, count};
}

static struct operations plus(struct operations a, struct operations b)
{
    return (struct operations){a.products + b.products, a.sums + b.sums};
}

/* A triangular matrix of order n, times or into so many vectors. */
static struct operations triangular(uint64_t n, uint64_t vectors)
{
    return (struct operations){vectors * n * (n + 1) / 2, vectors * n * (n - 1) / 2};
}

static struct operations cholesky(uint64_t n)
{
    return (struct operations){n * (n + 1) * (n + 2) / 6, n * (n + 1) * (n - 1) / 6};
}

static struct operations triangular_inverse(uint64_t n)
{
    return (struct operations){n * (n + 1) * (n + 2) / 6, n * (n - 1) * (n - 2) / 6};
}

static struct operations lu(uint64_t rows_count, uint64_t columns)
{
    uint64_t n = smaller(rows_count, columns);
    uint64_t m = rows_count + columns - n;
    return (struct operations){n * (3 * m * n - n * n + 3 * m - 3 * n + 4) / 6,
                               n * (3 * m * n - n * n - 3 * m + 1) / 6};
}

static struct operations lu_solve(uint64_t n, uint64_t vectors)
{
    return (struct operations){vectors * n * n, vectors * n * (n - 1)};
}

static struct operations qr(uint64_t m, uint64_t n)
{
    if (m > n)
        return (struct operations){n * (6 * m * n - 2 * n * n + 6 * m + 3 * n + 23) / 6,
                                   n * (6 * m * n - 2 * n * n + 3 * n + 5) / 6};
    return (struct operations){m * (6 * m * n - 2 * m * m + 12 * n - 3 * m + 23) / 6,
                               m * (6 * m * n - 2 * m * m + 6 * n - 3 * m + 5) / 6};
}

/* Forming m x n of Q from k reflectors, which are its columns. */
static struct operations form_q(uint64_t m, uint64_t n, uint64_t k)
{
    uint64_t common = 6 * m * n - 3 * (m + n) * k + 2 * k * k;
    return (struct operations){k * (common + 6 * n - 3 * k - 5) / 3, k * (common + 3 * n - 3 * m + 1) / 3};
}

/* Applying k reflectors, with so many entries in all, to n vectors. */
static struct operations reflect(uint64_t entries, uint64_t k, uint64_t n)
{
    return (struct operations){n * (2 * entries + k), n * 2 * entries};
}

/*
 * The Note is older than the tile kernels. Their reflector j has a 1, and m - l + min(j, l) entries below it;
 * it is made as in geqrf, and applied to the n - j columns that are left.
 */
static struct operations tile_qr(uint64_t m, uint64_t n, uint64_t l)
{
    struct operations sum = {0};
    for (uint64_t j = 1; j <= n; j++) {
        uint64_t entries = 1 + m - l + smaller(j, l);
        sum = plus(sum, plus(reflect(entries, 1, n - j), (struct operations){2 * entries + 3, entries}));
    }
    return sum;
}

/* Unsigned terms may wrap on the way, and end right. */
static struct operations count(enum formula formula, struct shape shape)
{
    uint64_t m = shape.m;
    uint64_t n = shape.n;
    uint64_t k = shape.k;
    uint64_t l = shape.l;
    uint64_t least = smaller(m, n);
    // clang-format off
    switch (formula) {
    case SCALE: return (struct operations){n, 0};
    case AXPY: return both(n);
    case ROTATE: return (struct operations){4 * n, 2 * n};
    case REAL_SCALE: return (struct operations){0, n}; /* two real products, as many flops as a complex sum */
    case COMPLEX_NORM: return both(2 * n);
    case GEMV: return both(m * n);
    case SYMV: return both(n * n);
    case TRMV: return triangular(n, 1);
    case SYR: return both(n * (n + 1) / 2);
    case SYR2: return (struct operations){n * (n + 1), n * n};
    case GEMM: return both(m * n * k);
    case SYMM: return both(m * m * n);
    case SYRK: return both(k * n * (n + 1) / 2);
    case SYR2K: return (struct operations){k * n * n, k * n * n + n};
    case TRMM: case TRTRS: return triangular(m, n);
    case POTRF: return cholesky(n);
    case POTRS: return triangular(n, 2 * k);
    case POSV: return plus(cholesky(n), triangular(n, 2 * k));
    case POTRI: return plus(cholesky(n), triangular_inverse(n));
    case TRTRI: return triangular_inverse(n);
    case SYTRF: return plus(cholesky(n), (struct operations){3 * n, 0});
    case GETRF: return lu(m, n);
    case GETRS: return lu_solve(n, k);
    case GESV: return plus(lu(n, n), lu_solve(n, k));
    case GETRI: return (struct operations){n * (4 * n * n + 3 * n + 5) / 6, n * (4 * n * n - 9 * n + 5) / 6};
    case GEQRF: return qr(m, n);
    case GELQF: return plus(qr(m, n), (struct operations){least, least * (m - n)});
    case ORGQR: return form_q(m, n, k);
    case ORGLQ: return plus(form_q(n, m, k), (struct operations){k * (n - m + 1), 0});
    case ORMQR: return plus(reflect(m * k - k * (k - 1) / 2, k, n),
                            (struct operations){shape.is_right ? k * (m - n) - k * (k - 1) / 2 : 0, 0});
    case TPQRT: return tile_qr(m, n, l);
    case TPMQRT: return reflect((m + 1) * k - l * (l - 1) / 2, k, n);
    }
    // clang-format on
    return both(0);
}

static const void *address_in(uint64_t argument)
{
    return (const void *)(uintptr_t)argument; // NOLINT(performance-no-int-to-ptr): it was passed as a pointer
}

/* A library may have 64-bit integers under the plain names. Below 2^31, their low half is the same number. */
static int64_t integer_in(struct sp_routine routine, uint64_t argument)
{
    if (routine.interface != SP_FORTRAN)
        return routine.has_long_integers ? (int64_t)argument : (int32_t)argument;
    if (routine.has_long_integers)
        return *(const int64_t *)address_in(argument);
    return *(const int32_t *)address_in(argument);
}

static bool is_right(struct sp_routine routine, uint64_t argument)
{
    enum {
        CBLAS_RIGHT = 142
    };
    if (routine.interface == SP_CBLAS)
        return (uint32_t)argument == CBLAS_RIGHT;
    uint8_t letter =
        routine.interface == SP_FORTRAN ? *(const uint8_t *)address_in(argument) : (uint8_t)argument;
    return letter == 'R' || letter == 'r';
}

struct sp_routine_call sp_routine_read(struct sp_routine routine, const uint64_t *arguments)
{
    enum {
        LARGEST_SIZE = 8192 /* no library gains beyond it, and sums of sizes times flops stay in 64 bits */
    };
    const struct row *row = &rows[routine.row];
    const struct sp_routine_call nothing = {0};
    struct sp_routine_call call = {0};
    uint64_t k_l_m_n[4] = {0};
    uint64_t size = LARGEST_SIZE;
    struct shape shape = {0};
    /* C's interfaces have the layout of the matrices first. No number that matters follows a real scalar. */
    arguments += routine.interface != SP_FORTRAN && row->formula >= GEMV;
    for (const char *role = row->arguments; *role; role++, arguments++) {
        if (*role == 's') {
            shape.is_right = is_right(routine, *arguments);
        } else if (*role == 'i' && routine.interface == SP_FORTRAN) {
            call.info = address_in(*arguments);
        } else if (*role == 'w' && routine.interface != SP_LAPACKE) {
            if (integer_in(routine, *arguments) == -1)
                return nothing;
        } else if (*role >= 'k' && *role <= 'n') {
            int64_t dimension = integer_in(routine, *arguments);
            if (dimension < (*role == 'l' ? 0 : 1))
                return nothing;
            k_l_m_n[*role - 'k'] = (uint64_t)dimension;
            size = smaller(size, (uint64_t)dimension);
        }
    }
    shape.k = k_l_m_n[0];
    shape.l = k_l_m_n[1];
    shape.m = k_l_m_n[shape.is_right ? 3 : 2];
    shape.n = k_l_m_n[shape.is_right ? 2 : 3];
    struct operations operations = count(row->formula, shape);
    call.flops = routine.is_complex ? 6 * operations.products + 2 * operations.sums
                                    : operations.products + operations.sums;
    call.size = row->formula >= GEMM && row->formula <= TRMM ? size : 0;
    return call;
}
