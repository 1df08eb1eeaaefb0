/* Cholesky of a zero matrix of 8 x 8 tiles: the first task fails, and all others skip their work. */
#include <starprof/kernels.h>
#include <starpu.h>

int main(void)
{
    struct starprof_grid *grid;
    struct starprof_matrix *a;
    if (starpu_init(NULL) || starprof_grid_create(&grid, 1, 1) ||
        starprof_matrix_create(&a, grid, 'd', 80, 80, 10) || starprof_potrf('L', a))
        return EXIT_FAILURE;
    int info = starprof_grid_wait(grid);
    starprof_matrix_destroy(a);
    starprof_grid_destroy(grid);
    starpu_shutdown();
    return info == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
