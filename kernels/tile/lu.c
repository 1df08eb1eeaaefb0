/* The kernels of LU. A panel is the blocks of one column of tiles, from some row down. */
#include "tile/precision.h"

/* A strip of a panel this wide stays in the cache while LAPACK factors it. */
#define STRIP 24

struct panel {
    const struct sp_block *blocks;
    int rows;
    int offset; /* the matrix row at which it starts, which its pivots include */
    struct sp_scratch *scratch;
};

/* Where a row is in the panel's first column, and how far it is to the next. */
struct row {
    element *place;
    size_t stride;
};

struct swap {
    struct row upper, lower;
};

static struct row find_row(const struct panel *panel, int row)
{
    const struct sp_block *block = &panel->blocks[row / panel->blocks->rows];
    return (struct row){(element *)block->data + row % panel->blocks->rows, (size_t)block->rows};
}

struct span {
    int first, count;
};

/* A column at a time: a row has a cache line for each element, which its neighbours share. */
static int swap_rows(const struct panel *panel, const int *pivots, struct span rows, bool reverse,
                     struct span columns)
{
    struct swap *swaps = sp_scratch_get(panel->scratch, (size_t)rows.count * sizeof *swaps), *end = swaps;
    if (!swaps)
        return STARPROF_KERNELS_NO_MEMORY;
    for (int i = 0; i < rows.count; i++) {
        int row = rows.first + (reverse ? rows.count - 1 - i : i);
        int other = pivots[panel->offset + row] - 1 - panel->offset;
        if (other != row)
            *end++ = (struct swap){find_row(panel, row), find_row(panel, other)};
    }
    for (int j = columns.first; j < columns.first + columns.count; j++) {
        for (const struct swap *swap = swaps; swap < end; swap++) {
            element *upper = swap->upper.place + (size_t)j * swap->upper.stride;
            element *lower = swap->lower.place + (size_t)j * swap->lower.stride;
            __builtin_prefetch(lower + swap->lower.stride, 1);
            element kept = *upper;
            *upper = *lower;
            *lower = kept;
        }
    }
    return 0;
}

/* Blocks: a panel of m rows and n columns. Applies the pivots of its first k rows. */
int TILE(laswp)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                struct sp_scratch *scratch)
{
    int offset = arguments->offset;
    for (int i = offset; i < offset + arguments->k; i++)
        if (arguments->pivots[i] <= offset || arguments->pivots[i] > offset + arguments->m)
            return -3; /* only getrs takes pivots from outside */
    return swap_rows(&(struct panel){blocks, arguments->m, offset, scratch}, arguments->pivots,
                     (struct span){0, arguments->k}, arguments->reverse, (struct span){0, arguments->n});
}

/* Between the columns from their diagonal down and a contiguous copy. */
static void move_strip(const struct panel *panel, struct span columns, element *strip, int ld, bool out)
{
    const struct sp_block *block = panel->blocks;
    for (int row = columns.first, skipped = row; row < panel->rows;
         row += block++->rows - skipped, skipped = 0) {
        element *here = at(block->data, block->rows, skipped, columns.first),
                *there = strip + row - columns.first;
        if (out)
            copy(block->rows - skipped, columns.count, here, block->rows, there, ld);
        else
            copy(block->rows - skipped, columns.count, there, ld, here, block->rows);
    }
}

static int factor_strip(const struct panel *panel, int *pivots, struct span columns)
{
    int m = panel->rows - columns.first, offset = panel->offset + columns.first;
    /* An odd number of cache lines: with a power of two, a row would fall into a single cache set. */
    int line = 64 / (int)sizeof(element), ld = ((m / line + 1) | 1) * line;
    element *strip = sp_scratch_get(panel->scratch, (size_t)ld * (size_t)columns.count * sizeof *strip);
    if (!strip)
        return STARPROF_KERNELS_NO_MEMORY;
    move_strip(panel, columns, strip, ld, true);
    int info = LAPACK(getrf)(LAPACK_COL_MAJOR, m, columns.count, strip, ld, pivots + offset);
    move_strip(panel, columns, strip, ld, false);
    for (int i = offset; i < offset + columns.count; i++)
        pivots[i] += offset;
    return info ? offset + info : 0;
}

/* Carries the elimination of the columns `done` over to the `next`. */
static int update(const struct panel *panel, const int *pivots, struct span done, struct span next)
{
    if (swap_rows(panel, pivots, done, false, next))
        return STARPROF_KERNELS_NO_MEMORY;
    const struct sp_block *block = panel->blocks;
    int ld = block->rows;
    element *u = at(block->data, ld, done.first, next.first);
    trsm_recursive('L', 'L', 'N', 'U', done.count, next.count, 1, at(block->data, ld, done.first, done.first),
                   ld, u, ld);
    for (int row = next.first, skipped = row; row < panel->rows; row += block++->rows - skipped, skipped = 0)
        gemm('N', 'N', block->rows - skipped, next.count, done.count, -1,
             at(block->data, block->rows, skipped, done.first), block->rows, u, ld, 1,
             at(block->data, block->rows, skipped, next.first), block->rows);
    return 0;
}

/* An error, else the first zero pivot. */
static int earlier(int first, int second)
{
    return first && second >= 0 ? first : second;
}

static int factor(const struct panel *panel, int *pivots, struct span columns)
{
    if (columns.count <= STRIP)
        return factor_strip(panel, pivots, columns);
    struct span left = {columns.first, half(columns.count)};
    struct span right = {left.first + left.count, columns.count - left.count};
    int info = factor(panel, pivots, left);
    if (info >= 0)
        info = earlier(info, update(panel, pivots, left, right));
    if (info >= 0)
        info = earlier(info, factor(panel, pivots, right));
    return info < 0 ? info : earlier(info, swap_rows(panel, pivots, right, false, left));
}

/* Blocks: a panel of m rows and n columns. It is halved down to strips, so that most of the work is gemm's.
 */
int TILE(getrf)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                struct sp_scratch *scratch)
{
    struct panel panel = {blocks, arguments->m, arguments->offset, scratch};
    struct span square = {0, SP_MIN(arguments->m, arguments->n)},
                rest = {square.count, arguments->n - square.count};
    int info = factor(&panel, arguments->new_pivots, square);
    return info < 0 || !rest.count ? info
                                   : earlier(info, update(&panel, arguments->new_pivots, square, rest));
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
