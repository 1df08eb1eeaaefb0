/*
 * Filling and reading a matrix. It happens on the calling thread, so that a profile holds only the
 * algorithms' tasks. Between algorithms no rank has a copy of another's tile.
 */
#include "matrix/matrix.h"
#include "matrix/ranks.h"

#include <string.h>

/* The tile's elements, until starpu_data_release. */
static char *acquire(struct sp_tile tile, enum starpu_data_access_mode mode)
{
    starpu_data_handle_t handle = sp_tile_handle(tile);
    starpu_data_acquire(handle, mode);
    return starpu_data_get_local_ptr(handle);
}

int starprof_matrix_fill(struct starprof_matrix *matrix, starprof_fill_function *fill, void *argument)
{
    if (!matrix || !fill)
        return !matrix ? -1 : -2;
    matrix->holds_q = false;
    for (int j = 0; j < matrix->tile_columns; j++) {
        for (int i = 0; i < matrix->tile_rows; i++) {
            struct sp_tile tile = sp_tile(matrix, i, j);
            if (!sp_tile_is_local(tile))
                continue;
            fill(acquire(tile, STARPU_W), i * matrix->tile_size, j * matrix->tile_size, tile.rows,
                 tile.columns, argument);
            starpu_data_release(sp_tile_handle(tile));
        }
    }
    return 0;
}

/* Rank 0's array: one of the two pointers is set. */
struct array {
    const char *source;
    char *destination;
    int ld;
};

static void copy_tile(struct sp_tile tile, struct array array)
{
    size_t size = sp_element_size(tile.matrix), tile_size = (size_t)tile.matrix->tile_size;
    size_t length = (size_t)tile.rows * size, stride = (size_t)array.ld * size;
    size_t start = (size_t)tile.i * tile_size * size + (size_t)tile.j * tile_size * stride;
    char *elements = acquire(tile, array.source ? STARPU_W : STARPU_R);
    for (size_t j = 0; j < (size_t)tile.columns; j++) {
        if (array.source)
            memcpy(elements + j * length, array.source + start + j * stride, length);
        else if (array.destination)
            memcpy(array.destination + start + j * stride, elements + j * length, length);
    }
    starpu_data_release(sp_tile_handle(tile));
}

/* This rank's part in moving a column of tiles from their owners to rank 0, or back. */
static void move_column(struct starprof_matrix *matrix, int j, bool to_owners)
{
    if (!sp_grid_is_distributed(matrix->grid))
        return;
    for (int i = 0; i < matrix->tile_rows; i++) {
        struct sp_tile tile = sp_tile(matrix, i, j);
        int owner = sp_tile_owner(tile), from = to_owners ? 0 : owner, to = to_owners ? owner : 0;
        if (owner != 0 && matrix->grid->rank == from)
            sp_ranks_send(sp_tile_handle(tile), to);
        else if (owner != 0 && matrix->grid->rank == to)
            sp_ranks_receive(sp_tile_handle(tile), from);
    }
}

/* A column of tiles at a time, which is all that rank 0 holds of the others' tiles. */
static int convert(struct starprof_matrix *matrix, struct array array, bool importing)
{
    if (!matrix)
        return -1;
    bool is_root = matrix->grid->rank == 0, is_empty = !matrix->rows || !matrix->columns;
    int result = !array.source && !array.destination && !is_empty ? -2
                 : array.ld < SP_MAX(1, matrix->rows)             ? -3
                                                                  : 0;
    result = sp_grid_agree(matrix->grid, is_root ? result : 0);
    if (result)
        return result;
    if (importing)
        matrix->holds_q = false;
    for (int j = 0; j < matrix->tile_columns; j++) {
        if (!importing)
            move_column(matrix, j, false);
        for (int i = 0; is_root && i < matrix->tile_rows; i++)
            copy_tile(sp_tile(matrix, i, j), array);
        if (importing)
            move_column(matrix, j, true);
        for (int i = 0; is_root && i < matrix->tile_rows; i++)
            if (!sp_tile_is_local(sp_tile(matrix, i, j)))
                starpu_data_invalidate(sp_tile_handle(sp_tile(matrix, i, j)));
    }
    if (importing && SP_WAIT_STALLS_RECEIVES && sp_grid_is_distributed(matrix->grid))
        sp_matrix_send_home(matrix);
    return 0;
}

int starprof_matrix_from_lapack(struct starprof_matrix *matrix, const void *array, int ld)
{
    return convert(matrix, (struct array){.source = array, .ld = ld}, true);
}

int starprof_matrix_to_lapack(struct starprof_matrix *matrix, void *array, int ld)
{
    return convert(matrix, (struct array){.destination = array, .ld = ld}, false);
}
