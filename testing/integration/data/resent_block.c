/* resent_block [flush]: in each of 6 rounds, rank 0 updates a block and 20 tasks of rank 1 read it. */
#include <starpu_mpi.h>

static void nothing(void **buffers, void *argument)
{
    (void)buffers;
    (void)argument;
}

static struct starpu_codelet update = {
    .name = "update", .cpu_funcs = {nothing}, .nbuffers = 1, .modes = {STARPU_RW}};
static struct starpu_codelet add = {
    .name = "add", .cpu_funcs = {nothing}, .nbuffers = 2, .modes = {STARPU_R, STARPU_RW}};

static starpu_data_handle_t owned_by(int owner, double *values, uint32_t count, const char *name)
{
    starpu_data_handle_t handle;
    if (owner == starpu_mpi_world_rank())
        starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)values, count, sizeof *values);
    else
        starpu_vector_data_register(&handle, -1, 0, count, sizeof *values);
    starpu_data_set_name(handle, name);
    starpu_mpi_data_register(handle, owner, owner);
    return handle;
}

int main(int count, char **arguments)
{
    static double values[1000];
    int status = starpu_mpi_init_conf(&count, &arguments, 1, MPI_COMM_WORLD, NULL);
    if (status)
        return 1;
    starpu_data_handle_t block = owned_by(0, values, 1000, "block"), sum = owned_by(1, values, 1, "sum");
    for (int round = 0; round < 6; round++) {
        status |= starpu_mpi_task_insert(MPI_COMM_WORLD, &update, STARPU_RW, block, 0);
        for (int i = 0; i < 20; i++) {
            status |= starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_R, block, STARPU_RW, sum, 0);
            if (count > 1 && i == 9)
                starpu_mpi_cache_flush(MPI_COMM_WORLD, block);
        }
    }
    status |= starpu_mpi_wait_for_all(MPI_COMM_WORLD);
    starpu_data_unregister(block);
    starpu_data_unregister(sum);
    return status | starpu_mpi_shutdown();
}
