/* A tiled matrix: which rank owns each tile, and the tiles' StarPU handles. */
#ifndef SP_KERNELS_MATRIX_MATRIX_H
#define SP_KERNELS_MATRIX_MATRIX_H

#include "matrix/grid.h"

#define SP_PRECISIONS "sdcz"

struct starprof_matrix {
    struct starprof_grid *grid;
    int precision; /* an index into SP_PRECISIONS */
    int rows, columns, tile_size;
    int tile_rows, tile_columns;
    int inner_block; /* above 0 in a matrix of reflectors, which has no tile above its diagonal */

    void *memory; /* this rank's tiles */
    size_t memory_size;
    bool is_pinned, is_written; /* the second: it is in its grid's list */
    struct starprof_matrix *next_written;
    starpu_data_handle_t *handles; /* column by column; NULL for a remote tile that no task here has used */
    int64_t first_tag;

    struct starprof_matrix *reflectors; /* see tile/qr.c */
    bool holds_q;
};

/* A tile, or its upper left part. */
struct sp_tile {
    struct starprof_matrix *matrix;
    int i, j;
    int rows, columns;
};

static inline bool sp_is_complex(const struct starprof_matrix *matrix)
{
    return matrix->precision >= 2;
}

static inline size_t sp_element_size(const struct starprof_matrix *matrix)
{
    static const size_t sizes[] = {4, 8, 8, 16};
    return sizes[matrix->precision];
}

static inline int sp_tiles_in(int length, int tile_size)
{
    return length / tile_size + (length % tile_size > 0);
}

static inline int sp_tile_owner(struct sp_tile tile)
{
    const struct starprof_grid *grid = tile.matrix->grid;
    return tile.i % grid->rows * grid->columns + tile.j % grid->columns;
}

static inline bool sp_tile_is_local(struct sp_tile tile)
{
    return sp_tile_owner(tile) == tile.matrix->grid->rank;
}

struct sp_tile sp_tile(struct starprof_matrix *matrix, int i, int j);

/* The tile (i, j) of op(matrix), as it is stored. */
static inline struct sp_tile sp_tile_of(char trans, struct starprof_matrix *matrix, int i, int j)
{
    return trans == 'N' ? sp_tile(matrix, i, j) : sp_tile(matrix, j, i);
}

/* The first registers a remote tile if it must; the second gives NULL then. */
starpu_data_handle_t sp_tile_handle(struct sp_tile tile);
starpu_data_handle_t sp_tile_handle_if_any(struct sp_tile tile);

/* Frees other ranks' copies once the tasks submitted so far are done with them. All ranks call it alike. */
void sp_tile_forget_copies(struct sp_tile tile);
void sp_matrix_forget_copies(struct starprof_matrix *matrix);

/*
 * With GPUs: each tile starts for the host's memory as soon as the tasks submitted so far have written it,
 * beside the kernels that are still to run. The second waits for the tiles of all matrices that were sent.
 * With SP_WAIT_STALLS_RECEIVES it also waits for the tiles that other ranks have written.
 */
void sp_matrix_send_home(struct starprof_matrix *matrix);
void sp_matrices_await_home(struct starprof_grid *grid);

/* Collective: gives the matrix room for the reflectors of its QR factorization. */
int sp_matrix_provide_reflectors(struct starprof_matrix *matrix, int inner_block);

#endif
