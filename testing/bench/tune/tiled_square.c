/* tiled_square ORDER TILE: squares a matrix, with a task for each tile of the result. It marks no window. */
#include <cblas.h>
#include <starpu.h>
#include <stdlib.h>

static int order, tile;
static double *matrix, *square;

static void multiply(void **buffers, void *argument)
{
    int row;
    int column;
    (void)buffers;
    starpu_codelet_unpack_args(argument, &row, &column);
    size_t offset = (size_t)column * (size_t)order;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, STARPU_MIN(tile, order - row),
                STARPU_MIN(tile, order - column), order, 1, matrix + row, order, matrix + offset, order, 0,
                square + offset + row, order);
}

int main(int count, char **arguments)
{
    static struct starpu_codelet gemm = {.cpu_funcs = {multiply}, .name = "gemm"};
    order = count == 3 ? atoi(arguments[1]) : 0;
    tile = count == 3 ? atoi(arguments[2]) : 0;
    if (order < 1 || tile < 1)
        return 2;
    size_t size = (size_t)order * (size_t)order;
    matrix = malloc(size * sizeof *matrix);
    square = calloc(size, sizeof *square);
    if (!matrix || !square || starpu_init(NULL))
        return 1;
    for (size_t i = 0; i < size; i++)
        matrix[i] = 1;
    int status = 0;
    for (int column = 0; column < order; column += tile)
        for (int row = 0; row < order; row += tile)
            status |= starpu_task_insert(&gemm, STARPU_VALUE, &row, sizeof row, STARPU_VALUE, &column,
                                         sizeof column, 0);
    status |= starpu_task_wait_for_all();
    starpu_shutdown();
    return status || square[size - 1] != order;
}
