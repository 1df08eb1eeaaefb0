/* fault_late_rank RANK: the ranks swap data in a ring, but this one is busy elsewhere at first. */
#include "naps.h"

#include <starpu_mpi.h>

enum {
    STEPS = 4,
    TASK_US = 10000,
    LATE_US = 1500000
};

int main(int count, char **arguments)
{
    int rank, size, own = 0, received = 0;
    starpu_data_handle_t own_handle, received_handle;
    check(starpu_mpi_init_conf(&count, &arguments, 1, MPI_COMM_WORLD, NULL));
    starpu_mpi_comm_rank(MPI_COMM_WORLD, &rank);
    starpu_mpi_comm_size(MPI_COMM_WORLD, &size);
    starpu_variable_data_register(&own_handle, STARPU_MAIN_RAM, (uintptr_t)&own, sizeof own);
    starpu_variable_data_register(&received_handle, STARPU_MAIN_RAM, (uintptr_t)&received, sizeof received);
    check(starpu_mpi_barrier(MPI_COMM_WORLD));

    if (count > 1 && rank == strtol(arguments[1], NULL, 10))
        sleep_for(LATE_US);
    for (int step = 0; step < STEPS; step++) {
        check(starpu_mpi_isend_detached(own_handle, (rank + 1) % size, step, MPI_COMM_WORLD, NULL, NULL));
        check(starpu_mpi_irecv_detached(received_handle, (rank + size - 1) % size, step, MPI_COMM_WORLD, NULL,
                                        NULL));
        struct starpu_task *task = using(nap_task("step", TASK_US), own_handle, STARPU_RW);
        check(starpu_task_submit(using(task, received_handle, STARPU_R)));
    }
    check(starpu_mpi_wait_for_all(MPI_COMM_WORLD));
    starpu_data_unregister(own_handle);
    starpu_data_unregister(received_handle);
    check(starpu_mpi_shutdown());
    return 0;
}
