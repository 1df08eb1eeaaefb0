/* The kernels of LU. A panel is the blocks of one column of tiles, from some row down. */
#include "tile/precision.h"

/* Blocks: a panel of m rows. LAPACK factors a contiguous copy of it, recursively and mostly in gemm. */
int TILE(getrf)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                struct sp_scratch *scratch)
{
    int m = arguments->m, n = arguments->n;
    /* An odd number of cache lines: with a power of two, a row would fall into a single cache set. */
    int line = 64 / (int)sizeof(element), ld = m > 64 * line ? ((m / line + 1) | 1) * line : m;
    element *panel = sp_scratch_get(scratch, (size_t)ld * (size_t)n * sizeof *panel);
    if (!panel)
        return STARPROF_KERNELS_NO_MEMORY;

    const struct sp_block *block = blocks;
    for (int row = 0; row < m; row += block++->rows)
        copy(block->rows, n, block->data, block->rows, panel + row, ld);
    int *pivots = arguments->new_pivots + arguments->offset;
    int info = LAPACK(getrf)(LAPACK_COL_MAJOR, m, n, panel, ld, pivots);
    block = blocks;
    for (int row = 0; row < m; row += block++->rows)
        copy(block->rows, n, panel + row, ld, block->data, block->rows);

    for (int i = 0; i < SP_MIN(m, n); i++)
        pivots[i] += arguments->offset;
    return info ? arguments->offset + info : 0;
}

static int eliminate_unblocked(int m, int n, element *a, int ld)
{
    for (int k = 0; k < SP_MIN(m, n); k++) {
        element *pivot_column = at(a, ld, 0, k), pivot = pivot_column[k];
        if (pivot == 0)
            return k + 1;
        for (int i = k + 1; i < m; i++)
            pivot_column[i] /= pivot;
        if (k + 1 < m && k + 1 < n)
            gemm('N', 'N', m - k - 1, n - k - 1, 1, -1, pivot_column + k + 1, ld, at(a, ld, k, k + 1), ld, 1,
                 at(a, ld, k + 1, k + 1), ld);
    }
    return 0;
}

static int eliminate(int m, int n, element *a, int ld)
{
    if (SP_MIN(m, n) <= 16)
        return eliminate_unblocked(m, n, a, ld);
    int cut = half(SP_MIN(m, n)), info = eliminate(m, cut, a, ld);
    if (info)
        return info;
    element *right = at(a, ld, 0, cut), *rest = at(a, ld, cut, cut);
    trsm_recursive('L', 'L', 'N', 'U', cut, n - cut, 1, a, ld, right, ld);
    gemm('N', 'N', m - cut, n - cut, cut, -1, a + cut, ld, right, ld, 1, rest, ld);
    info = eliminate(m - cut, n - cut, rest, ld);
    return info ? cut + info : 0;
}

/* Blocks: A. */
int TILE(getrf_nopiv)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                      struct sp_scratch *scratch)
{
    (void)scratch;
    int info = eliminate(blocks->rows, blocks->columns, blocks->data, blocks->rows);
    return info ? arguments->offset + info : 0;
}

/* Where a row of a panel is in the current column, and how far it is to the next. */
struct cursor {
    element *place;
    size_t stride;
};

struct swap {
    struct cursor upper, lower;
};

static struct cursor find_row(const struct sp_block *blocks, int row)
{
    const struct sp_block *block = &blocks[row / blocks->rows];
    return (struct cursor){(element *)block->data + row % blocks->rows, (size_t)block->rows};
}

/*
 * Blocks: a panel of m rows. Applies the pivots of its first k rows, a column at a time: a row of a tile has
 * a cache line for each element, so row by row it would fetch every line up to eight times.
 */
int TILE(laswp)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                struct sp_scratch *scratch)
{
    struct swap *swaps = sp_scratch_get(scratch, (size_t)arguments->k * sizeof *swaps), *end = swaps;
    if (!swaps)
        return STARPROF_KERNELS_NO_MEMORY;
    for (int i = 0; i < arguments->k; i++) {
        int row = arguments->reverse ? arguments->k - 1 - i : i;
        int pivot = arguments->pivots[arguments->offset + row];
        if (pivot <= arguments->offset || pivot > arguments->offset + arguments->m)
            return -3; /* only getrs takes pivots from outside */
        if (pivot - 1 != arguments->offset + row)
            *end++ = (struct swap){find_row(blocks, row), find_row(blocks, pivot - 1 - arguments->offset)};
    }
    for (size_t column = 0; column < (size_t)arguments->n; column++) {
        for (const struct swap *swap = swaps; swap < end; swap++) {
            element *upper = swap->upper.place + column * swap->upper.stride;
            element *lower = swap->lower.place + column * swap->lower.stride;
            __builtin_prefetch(lower + swap->lower.stride, 1);
            element kept = *upper;
            *upper = *lower;
            *lower = kept;
        }
    }
    return 0;
}
