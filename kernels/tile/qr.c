/*
 * The kernels of QR, in LAPACK's compact WY form with inner blocks. A block of reflectors starts with the
 * inner_block rows of its T factors. On the diagonal a copy of V follows, so that the tasks which read V
 * do not hold up those which update R in the same tile.
 */
#include "tile/precision.h"

static element *get_work(struct sp_scratch *scratch, int rows, int columns)
{
    return sp_scratch_get(scratch, (size_t)rows * (size_t)columns * sizeof(element));
}

static char lapack_trans(char trans)
{
    return trans == 'N' ? 'N' : ADJOINT;
}

static int check_diagonal(const struct sp_arguments *arguments, struct sp_block r)
{
    for (int i = 0; arguments->refuses_zero_diagonal && i < r.columns; i++)
        if (*at(r.data, r.rows, i, i) == 0)
            return arguments->offset + i + 1;
    return 0;
}

/* Blocks: A, its reflectors. */
int TILE(geqrt)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                struct sp_scratch *scratch)
{
    struct sp_block a = blocks[0], t = blocks[1];
    int k = SP_MIN(a.rows, a.columns), inner = SP_MIN(arguments->inner_block, k);
    element *work = get_work(scratch, inner, a.columns);
    if (!work)
        return STARPROF_KERNELS_NO_MEMORY;
    LAPACK(geqrt)(LAPACK_COL_MAJOR, a.rows, a.columns, inner, a.data, a.rows, t.data, t.rows, work);
    copy(a.rows, k, a.data, a.rows, at(t.data, t.rows, arguments->inner_block, 0), t.rows);
    return check_diagonal(arguments, a);
}

/* Blocks: C, the reflectors of a diagonal tile. */
int TILE(unmqr)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                struct sp_scratch *scratch)
{
    struct sp_block c = blocks[0], t = blocks[1];
    int inner = SP_MIN(arguments->inner_block, arguments->k);
    element *work = get_work(scratch, inner, SP_MAX(c.rows, c.columns));
    if (!work)
        return STARPROF_KERNELS_NO_MEMORY;
    LAPACK(gemqrt)
    (LAPACK_COL_MAJOR, arguments->side, lapack_trans(arguments->trans), c.rows, c.columns, arguments->k,
     inner, at(t.data, t.rows, arguments->inner_block, 0), t.rows, t.data, t.rows, c.data, c.rows, work);
    return 0;
}

/* Part of a block. */
struct view {
    element *data;
    int ld;
};

static struct view view_of(struct sp_block block)
{
    return (struct view){block.data, block.rows};
}

static struct view from(struct view view, int row, int column)
{
    return (struct view){at(view.data, view.ld, row, column), view.ld};
}

static void multiply_by_t(char side, char trans, int m, int n, element alpha, struct view t, struct view w)
{
    BLAS(trmm)
    (CblasColMajor, blas_side(side), CblasUpper, blas_trans(trans), CblasNonUnit, m, n, SCALAR(alpha), t.data,
     t.ld, w.data, w.ld);
}

/*
 * Applies k reflectors [I; V] to the m x n matrix B and to k rows or columns of A. It is LAPACK's tprfb
 * without the trapezoid, and with the BLAS in place of its scalar loops.
 */
static void reflect(char side, char trans, int m, int n, int k, struct view v, struct view t, struct view a,
                    struct view b, element *work)
{
    bool left = side == 'L';
    int rows = left ? k : m, columns = left ? n : k;
    copy(rows, columns, a.data, a.ld, work, rows);
    if (left)
        gemm('C', 'N', k, n, m, 1, v.data, v.ld, b.data, b.ld, 1, work, k);
    else
        gemm('N', 'N', m, k, n, 1, b.data, b.ld, v.data, v.ld, 1, work, m);
    multiply_by_t(side, trans, rows, columns, -1, t, (struct view){work, rows});
    for (int j = 0; j < columns; j++)
        BLAS(axpy)(rows, SCALAR(1), at(work, rows, 0, j), 1, from(a, 0, j).data, 1);
    if (left)
        gemm('N', 'N', m, n, k, 1, v.data, v.ld, work, k, 1, b.data, b.ld);
    else
        gemm('N', 'C', m, n, k, 1, work, m, v.data, v.ld, 1, b.data, b.ld);
}

/* One inner block of n columns, by halves: LAPACK's own has only products of a matrix and a vector. */
static void factor_inner_block(int m, int n, struct view r, struct view b, struct view t, element *work)
{
    if (n <= 16) {
        LAPACK(tpqrt2)(LAPACK_COL_MAJOR, m, n, 0, r.data, r.ld, b.data, b.ld, t.data, t.ld);
        return;
    }
    int cut = half(n), rest = n - cut;
    struct view right = from(b, 0, cut), corner = from(t, 0, cut);
    factor_inner_block(m, cut, r, b, t, work);
    reflect('L', 'C', m, rest, cut, b, t, from(r, 0, cut), right, work);
    factor_inner_block(m, rest, from(r, cut, cut), right, from(t, cut, cut), work);
    /* T12 = -T11 V1^H V2 T22 */
    gemm('C', 'N', cut, rest, m, 1, b.data, b.ld, right.data, right.ld, 0, corner.data, corner.ld);
    multiply_by_t('L', 'N', cut, rest, -1, t, corner);
    multiply_by_t('R', 'N', cut, rest, 1, from(t, cut, cut), corner);
}

/* Blocks: B, which becomes V; the R above it; B's reflectors. */
int TILE(tpqrt)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                struct sp_scratch *scratch)
{
    struct view b = view_of(blocks[0]), r = view_of(blocks[1]), t = view_of(blocks[2]);
    int m = blocks->rows, n = blocks->columns, inner = arguments->inner_block;
    element *work = get_work(scratch, inner, n);
    if (!work)
        return STARPROF_KERNELS_NO_MEMORY;
    for (int j = 0; j < n; j += inner) {
        int width = SP_MIN(inner, n - j), next = j + width;
        factor_inner_block(m, width, from(r, j, j), from(b, 0, j), from(t, 0, j), work);
        if (next < n)
            reflect('L', 'C', m, n - next, width, from(b, 0, j), from(t, 0, j), from(r, j, next),
                    from(b, 0, next), work);
    }
    return check_diagonal(arguments, blocks[1]);
}

/* Blocks: B, the A above it or to its left, V, V's reflectors. */
int TILE(tpmqrt)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                 struct sp_scratch *scratch)
{
    struct view b = view_of(blocks[0]), a = view_of(blocks[1]), v = view_of(blocks[2]),
                t = view_of(blocks[3]);
    int m = blocks->rows, n = blocks->columns, k = blocks[2].columns, inner = arguments->inner_block;
    element *work = get_work(scratch, inner, SP_MAX(m, n));
    if (!work)
        return STARPROF_KERNELS_NO_MEMORY;
    bool left = arguments->side == 'L', forward = left == (arguments->trans != 'N');
    for (int done = 0; done < k; done += inner) {
        int j = forward ? done : (k - 1) / inner * inner - done;
        reflect(arguments->side, arguments->trans, m, n, SP_MIN(inner, k - j), from(v, 0, j), from(t, 0, j),
                left ? from(a, j, 0) : from(a, 0, j), b, work);
    }
    return 0;
}
