/* Passes a token twice round the ranks: one chain, with two tasks on each rank. */
#include <starpu_mpi.h>

static void increment(void *buffers[], void *unused)
{
    (void)unused;
    int *counters[] = {(int *)STARPU_VARIABLE_GET_PTR(buffers[0]),  // NOLINT(performance-no-int-to-ptr)
                       (int *)STARPU_VARIABLE_GET_PTR(buffers[1])}; // NOLINT(performance-no-int-to-ptr)
    *counters[1] = *counters[0] + 1;
}

int main(int count, char **words)
{
    enum {
        MOST_RANKS = 8
    };
    if (starpu_mpi_init_conf(&count, &words, 1, MPI_COMM_WORLD, NULL))
        return 99;
    int rank = starpu_mpi_world_rank(), size = starpu_mpi_world_size(), tokens[MOST_RANKS] = {0};
    if (size < 2 || size > MOST_RANKS)
        return 99;
    struct starpu_codelet codelet = {
        .cpu_funcs = {increment}, .nbuffers = 2, .modes = {STARPU_R, STARPU_RW}, .name = "pass"};
    starpu_data_handle_t handles[MOST_RANKS];
    for (int owner = 0; owner < size; owner++) {
        starpu_variable_data_register(&handles[owner], STARPU_MAIN_RAM, (uintptr_t)&tokens[owner],
                                      sizeof(int));
        starpu_mpi_data_register(handles[owner], owner, owner);
    }
    for (int step = 0; step < 2 * size; step++)
        starpu_mpi_task_insert(MPI_COMM_WORLD, &codelet, STARPU_R, handles[step % size], STARPU_RW,
                               handles[(step + 1) % size], 0);
    starpu_mpi_wait_for_all(MPI_COMM_WORLD);
    for (int owner = 0; owner < size; owner++)
        starpu_data_unregister(handles[owner]);
    starpu_mpi_shutdown();
    return rank == 0 && tokens[0] != 2 * size;
}
