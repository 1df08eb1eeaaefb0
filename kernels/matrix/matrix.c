#include "matrix/matrix.h"
#include "matrix/ranks.h"

#include <ctype.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* About what StarPU allocates for a handle. It aborts if it cannot. */
#define HANDLE_SIZE 4096.0

/* The system grants more than it has, and kills the process that uses it. */
static _Atomic size_t bytes_in_use;

static size_t index_of(struct sp_tile tile)
{
    return (size_t)tile.i + (size_t)tile.j * (size_t)tile.matrix->tile_rows;
}

struct sp_tile sp_tile(struct starprof_matrix *matrix, int i, int j)
{
    int size = matrix->tile_size;
    struct sp_tile tile = {matrix, i, j, SP_MIN(size, matrix->rows - i * size),
                           SP_MIN(size, matrix->columns - j * size)};
    if (matrix->inner_block)
        tile.rows = i < j ? 0 : matrix->inner_block + (i == j ? tile.rows : 0);
    return tile;
}

static starpu_data_handle_t register_tile(struct sp_tile tile, void *memory)
{
    struct starprof_matrix *matrix = tile.matrix;
    starpu_data_handle_t *handle = &matrix->handles[index_of(tile)];
    starpu_matrix_data_register(handle, memory ? STARPU_MAIN_RAM : -1, (uintptr_t)memory, (uint32_t)tile.rows,
                                (uint32_t)tile.rows, (uint32_t)tile.columns, sp_element_size(matrix));
    starpu_data_set_coordinates(*handle, 2, tile.i, tile.j);
    if (sp_grid_is_distributed(matrix->grid))
        sp_ranks_register(*handle, matrix->first_tag + (int64_t)index_of(tile), sp_tile_owner(tile));
    return *handle;
}

starpu_data_handle_t sp_tile_handle_if_any(struct sp_tile tile)
{
    return tile.matrix->handles[index_of(tile)];
}

starpu_data_handle_t sp_tile_handle(struct sp_tile tile)
{
    starpu_data_handle_t handle = sp_tile_handle_if_any(tile);
    return handle ? handle : register_tile(sp_tile(tile.matrix, tile.i, tile.j), NULL);
}

void sp_tile_forget_copies(struct sp_tile tile)
{
    if (sp_grid_is_distributed(tile.matrix->grid) && sp_tile_handle_if_any(tile))
        sp_ranks_forget_copies(sp_tile_handle_if_any(tile));
}

void sp_matrix_forget_copies(struct starprof_matrix *matrix)
{
    if (!sp_grid_is_distributed(matrix->grid))
        return;
    for (int j = 0; j < matrix->tile_columns; j++)
        for (int i = 0; i < matrix->tile_rows; i++)
            sp_tile_forget_copies(sp_tile(matrix, i, j));
}

static void for_own_tiles(struct starprof_matrix *matrix, void (*visit)(starpu_data_handle_t))
{
    for (int j = 0; j < matrix->tile_columns; j++) {
        for (int i = 0; i < matrix->tile_rows; i++) {
            struct sp_tile tile = sp_tile(matrix, i, j);
            if (sp_tile_is_local(tile))
                visit(sp_tile_handle(tile));
        }
    }
}

static void unlist(struct starprof_matrix *matrix)
{
    struct starprof_matrix **link = &matrix->grid->written;
    while (*link != matrix)
        link = &(*link)->next_written;
    *link = matrix->next_written;
}

void sp_matrix_send_home(struct starprof_matrix *matrix)
{
    if (sp_grid_has_gpus(matrix->grid))
        for_own_tiles(matrix, starpu_data_wont_use);
    else if (!SP_WAIT_STALLS_RECEIVES || !sp_grid_is_distributed(matrix->grid))
        return;
    if (matrix->is_written)
        return;
    matrix->is_written = true;
    matrix->next_written = matrix->grid->written;
    matrix->grid->written = matrix;
}

static void await_home(starpu_data_handle_t handle)
{
    if (!starpu_data_acquire(handle, STARPU_R))
        starpu_data_release(handle);
}

void sp_matrices_await_home(struct starprof_grid *grid)
{
    for (; grid->written; grid->written = grid->written->next_written) {
        for_own_tiles(grid->written, await_home);
        grid->written->is_written = false;
    }
}

/* Lays this rank's tiles out on cache lines, and registers them if there is memory. Gives their bytes. */
static double lay_out(struct starprof_matrix *matrix, double *tiles)
{
    const struct starprof_grid *grid = matrix->grid;
    double bytes = 0;
    *tiles = 0;
    for (int j = grid->rank % grid->columns; j < matrix->tile_columns; j += grid->columns) {
        for (int i = grid->rank / grid->columns; i < matrix->tile_rows; i += grid->rows) {
            struct sp_tile tile = sp_tile(matrix, i, j);
            if (!tile.rows)
                continue;
            if (matrix->memory)
                register_tile(tile, (char *)matrix->memory + (size_t)bytes);
            size_t per_line = 64 / sp_element_size(matrix);
            size_t lines = ((size_t)tile.rows * (size_t)tile.columns + per_line - 1) / per_line;
            bytes += 64 * (double)lines;
            ++*tiles;
        }
    }
    return bytes;
}

static int allocate(struct starprof_matrix *matrix)
{
    if (!matrix->tile_rows || !matrix->tile_columns)
        return 0;
    double tiles, bytes = lay_out(matrix, &tiles);
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if ((double)bytes_in_use + bytes + tiles * HANDLE_SIZE > physical)
        return STARPROF_KERNELS_NO_MEMORY;
    matrix->handles =
        calloc((size_t)matrix->tile_rows * (size_t)matrix->tile_columns, sizeof *matrix->handles);
    if (!matrix->handles)
        return STARPROF_KERNELS_NO_MEMORY;
    if (bytes == 0)
        return 0;
    void *memory = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return STARPROF_KERNELS_NO_MEMORY;
    /* A tile spans hundreds of small pages, and a product of three would overflow the TLB. */
    madvise(memory, (size_t)bytes, MADV_HUGEPAGE);
    matrix->memory = memory;
    matrix->memory_size = (size_t)bytes;
    /* Only copies of pinned memory overlap with kernels. Memory that cannot be pinned still works. */
    matrix->is_pinned = sp_grid_has_gpus(matrix->grid) && !starpu_memory_pin(memory, matrix->memory_size);
    bytes_in_use += matrix->memory_size;
    lay_out(matrix, &tiles);
    return 0;
}

/* Collective, so that it fails on all ranks or on none. */
static int create(struct starprof_matrix **matrix, struct starprof_matrix shape)
{
    shape.tile_rows = sp_tiles_in(shape.rows, shape.tile_size);
    shape.tile_columns = sp_tiles_in(shape.columns, shape.tile_size);
    if (sp_grid_is_distributed(shape.grid))
        shape.first_tag = sp_ranks_reserve_tags((int64_t)shape.tile_rows * shape.tile_columns);
    struct starprof_matrix *created = malloc(sizeof *created);
    if (created)
        *created = shape;
    int result = sp_grid_agree(shape.grid, created ? allocate(created) : STARPROF_KERNELS_NO_MEMORY);
    if (result)
        starprof_matrix_destroy(created);
    *matrix = result ? NULL : created;
    return result;
}

int starprof_matrix_create(struct starprof_matrix **matrix, struct starprof_grid *grid, char precision,
                           int rows, int columns, int tile_size)
{
    if (!matrix)
        return -1;
    *matrix = NULL;
    static const char letters[] = SP_PRECISIONS;
    const char *letter = precision ? strchr(letters, tolower((unsigned char)precision)) : NULL;
    if (!grid || !letter)
        return !grid ? -2 : -3;
    if (rows < 0 || columns < 0)
        return rows < 0 ? -4 : -5;
    if (!tile_size)
        tile_size = STARPROF_DEFAULT_TILE_SIZE;
    if (tile_size < 0 ||
        (int64_t)sp_tiles_in(rows, tile_size) * sp_tiles_in(columns, tile_size) > STARPROF_MAX_TILES)
        return -6;
    return create(matrix, (struct starprof_matrix){.grid = grid,
                                                   .precision = (int)(letter - letters),
                                                   .rows = rows,
                                                   .columns = columns,
                                                   .tile_size = tile_size});
}

int sp_matrix_provide_reflectors(struct starprof_matrix *matrix, int inner_block)
{
    int width = SP_MIN(matrix->rows, matrix->columns);
    inner_block = SP_MAX(1, SP_MIN(inner_block, SP_MIN(width, matrix->tile_size)));
    if (matrix->reflectors && matrix->reflectors->inner_block == inner_block)
        return 0;
    struct starprof_matrix *reflectors;
    int result = create(&reflectors, (struct starprof_matrix){.grid = matrix->grid,
                                                              .precision = matrix->precision,
                                                              .rows = matrix->rows,
                                                              .columns = width,
                                                              .tile_size = matrix->tile_size,
                                                              .inner_block = inner_block});
    if (result)
        return result;
    starprof_matrix_destroy(matrix->reflectors);
    matrix->reflectors = reflectors;
    return 0;
}

void starprof_matrix_destroy(struct starprof_matrix *matrix)
{
    if (!matrix)
        return;
    starprof_matrix_destroy(matrix->reflectors);
    if (matrix->is_written)
        unlist(matrix);
    size_t count = matrix->handles ? (size_t)matrix->tile_rows * (size_t)matrix->tile_columns : 0;
    for (size_t i = 0; i < count; i++)
        if (matrix->handles[i])
            starpu_data_unregister_no_coherency(matrix->handles[i]);
    if (matrix->is_pinned)
        starpu_memory_unpin(matrix->memory, matrix->memory_size);
    if (matrix->memory)
        munmap(matrix->memory, matrix->memory_size);
    bytes_in_use -= matrix->memory_size;
    free(matrix->handles);
    free(matrix);
}
