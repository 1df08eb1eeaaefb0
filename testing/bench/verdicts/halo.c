/*
 * halo [OPTION...]: a stencil on a ring of blocks that two ranks share. Without options it has no fault.
 *
 *   first  the blocks that rank 0 owns, of 16
 *   late   the microseconds that rank 1 spends before it submits anything
 */
#include "load.h"

#include <starpu_mpi.h>

enum {
    BLOCKS = 16,
    STEPS = 8
};

int main(int count, char **arguments)
{
    static struct starpu_codelet relax = KERNEL("relax");
    read_options(arguments + 1);
    int rank;
    check(starpu_mpi_init_conf(&count, &arguments, 1, MPI_COMM_WORLD, NULL));
    make_idle_workers_yield();
    starpu_mpi_comm_rank(MPI_COMM_WORLD, &rank);
    starpu_data_handle_t grids[2][BLOCKS];
    for (int i = 0; i < 2 * BLOCKS; i++) {
        grids[i / BLOCKS][i % BLOCKS] = new_handle();
        starpu_mpi_data_register(grids[i / BLOCKS][i % BLOCKS], i, i % BLOCKS >= option("first", BLOCKS / 2));
    }
    check(starpu_mpi_barrier(MPI_COMM_WORLD));

    spend(rank == 1 ? option("late", 0) : 0);
    long time = option("unit", 4000);
    for (int step = 0; step < STEPS; step++) {
        starpu_data_handle_t *from = grids[step % 2], *to = grids[!(step % 2)];
        for (int block = 0; block < BLOCKS; block++)
            check(starpu_mpi_task_insert(MPI_COMM_WORLD, &relax, STARPU_VALUE, &time, sizeof time, STARPU_W,
                                         to[block], STARPU_R, from[(block + BLOCKS - 1) % BLOCKS], STARPU_R,
                                         from[block], STARPU_R, from[(block + 1) % BLOCKS], 0));
    }
    check(starpu_mpi_wait_for_all(MPI_COMM_WORLD));
    release_handles();
    check(starpu_mpi_shutdown());
    return 0;
}
