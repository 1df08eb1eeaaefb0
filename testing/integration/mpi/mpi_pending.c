/* Rank 0 comes to a report with a send that moves only once rank 1, which is late, has asked for it. */
#include "words.h"

#include <starprof/mpi.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    words = arguments;
    int rank;
    EXPECT(starpu_mpi_init_conf(&count, &arguments, 1, MPI_COMM_WORLD, NULL) == 0);
    starpu_mpi_comm_rank(MPI_COMM_WORLD, &rank);
    int value = rank ? 0 : 7;
    starpu_data_handle_t handle;
    starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)&value, sizeof value);
    if (rank == 0) {
        starpu_mpi_issend_detached(handle, 1, 0, MPI_COMM_WORLD, NULL, NULL);
        usleep(50000);
    } else {
        usleep(200000);
        starpu_mpi_recv(handle, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    EXPECT(starprof_mpi_report(MPI_COMM_WORLD, stdout) == 0);
    starpu_data_unregister(handle);
    EXPECT(value == 7);
    starpu_mpi_shutdown();
    return 0;
}
