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

/* Blocks: B, which becomes V; the R above it; B's reflectors. */
int TILE(tpqrt)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                struct sp_scratch *scratch)
{
    struct sp_block b = blocks[0], r = blocks[1], t = blocks[2];
    int inner = SP_MIN(arguments->inner_block, b.columns);
    element *work = get_work(scratch, inner, b.columns);
    if (!work)
        return STARPROF_KERNELS_NO_MEMORY;
    LAPACK(tpqrt)
    (LAPACK_COL_MAJOR, b.rows, b.columns, 0, inner, r.data, r.rows, b.data, b.rows, t.data, t.rows, work);
    return check_diagonal(arguments, r);
}

/* Blocks: B, the A above it or to its left, V, V's reflectors. */
int TILE(tpmqrt)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                 struct sp_scratch *scratch)
{
    struct sp_block b = blocks[0], a = blocks[1], v = blocks[2], t = blocks[3];
    int inner = SP_MIN(arguments->inner_block, v.columns);
    element *work = get_work(scratch, inner, SP_MAX(b.rows, b.columns));
    if (!work)
        return STARPROF_KERNELS_NO_MEMORY;
    LAPACK(tpmqrt)
    (LAPACK_COL_MAJOR, arguments->side, lapack_trans(arguments->trans), b.rows, b.columns, v.columns, 0,
     inner, v.data, v.rows, t.data, t.rows, a.data, a.rows, b.data, b.rows, work);
    return 0;
}
