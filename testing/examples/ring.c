/*
 * A solver on StarPU-MPI. Each rank owns a block, and in every step averages it with the block before
 * its own. Ranks leave out the tasks that do not concern them, and print one report together.
 */
#include <starprof/mpi.h>
#include <stdlib.h>

enum {
    LENGTH = 100000,
    STEPS = 10
};

static double values[LENGTH];

static void average(void *buffers[], void *argument)
{
    (void)argument;
    // NOLINTBEGIN(performance-no-int-to-ptr)
    double *own = (double *)STARPU_VECTOR_GET_PTR(buffers[0]);
    const double *neighbour = (const double *)STARPU_VECTOR_GET_PTR(buffers[1]);
    // NOLINTEND(performance-no-int-to-ptr)
    for (int i = 0; i < LENGTH; i++)
        own[i] = (own[i] + neighbour[i]) / 2;
}

static int submit(starpu_data_handle_t own, starpu_data_handle_t neighbour)
{
    static struct starpu_codelet codelet = {
        .name = "average", .cpu_funcs = {average}, .nbuffers = 2, .modes = {STARPU_RW, STARPU_R}};
    struct starpu_data_descr accesses[] = {{own, STARPU_RW}, {neighbour, STARPU_R}};
    if (starprof_mpi_decide(MPI_COMM_WORLD, accesses, 2, STARPROF_MPI_NOT_PLACED) == STARPROF_DECISION_PRUNED)
        return 0;
    return starpu_mpi_task_insert(MPI_COMM_WORLD, &codelet, STARPU_DATA_MODE_ARRAY, accesses, 2, STARPU_FLOPS,
                                  2.0 * LENGTH, 0);
}

int main(int argc, char **argv)
{
    if (starpu_mpi_init_conf(&argc, &argv, 1, MPI_COMM_WORLD, NULL))
        return 1;
    int rank = starpu_mpi_world_rank(), size = starpu_mpi_world_size(), failed = 0;
    starpu_data_handle_t *blocks = calloc((size_t)size, sizeof *blocks);
    if (!blocks)
        return 1;
    values[0] = rank;
    for (int owner = 0; owner < size; owner++) {
        starpu_vector_data_register(&blocks[owner], owner == rank ? STARPU_MAIN_RAM : -1,
                                    owner == rank ? (uintptr_t)values : 0, LENGTH, sizeof(double));
        starpu_mpi_data_register(blocks[owner], owner, owner);
    }

    starprof_mpi_start(MPI_COMM_WORLD);
    starprof_begin("solve");
    for (int step = 0; step < STEPS; step++)
        for (int owner = 0; owner < size; owner++)
            failed |= submit(blocks[owner], blocks[(owner + size - 1) % size]);
    starpu_mpi_wait_for_all(MPI_COMM_WORLD);
    starprof_end_work("solve", STEPS * LENGTH, "cells");
    starprof_stop();
    starprof_mpi_report(MPI_COMM_WORLD, stdout);

    for (int owner = 0; owner < size; owner++)
        starpu_data_unregister(blocks[owner]);
    free(blocks);
    starpu_mpi_shutdown();
    return failed != 0;
}
