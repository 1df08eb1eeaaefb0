/* On two ranks: the count of awaited messages, which idle workers read, follows rank 1's receives. */
#include "config.h"
#include "probe/session/private.h"
#include "words.h"

#include <starpu_mpi.h>

enum {
    GO_AHEAD = 9
};

static int awaited(void)
{
    return starprof_private(SP_VERSION)->change_awaited(0);
}

/* Rank 1 asks for the second message first, so StarPU-MPI has to take the first one by itself. */
static void send_all(starpu_data_handle_t *handles)
{
    starpu_mpi_recv(handles[0], 1, GO_AHEAD, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    starpu_mpi_send(handles[0], 1, 0, MPI_COMM_WORLD);
    starpu_mpi_send(handles[1], 1, 1, MPI_COMM_WORLD);
    starpu_mpi_isend_detached(handles[1], 1, 2, MPI_COMM_WORLD, NULL, NULL);
    EXPECT(awaited() == 0);
}

static void receive_all(starpu_data_handle_t *handles)
{
    starpu_mpi_req request;
    starpu_mpi_irecv(handles[1], &request, 0, 1, MPI_COMM_WORLD);
    EXPECT(awaited() == 1);
    starpu_mpi_send(handles[0], 0, GO_AHEAD, MPI_COMM_WORLD);
    starpu_mpi_wait(&request, MPI_STATUS_IGNORE);
    EXPECT(awaited() == 0);
    starpu_mpi_irecv_detached(handles[0], 0, 0, MPI_COMM_WORLD, NULL, NULL);
    starpu_mpi_irecv_detached(handles[1], 0, 2, MPI_COMM_WORLD, NULL, NULL);
}

int main(int count, char **arguments)
{
    words = arguments;
    int rank;
    int values[2] = {0};
    starpu_data_handle_t handles[2];
    EXPECT(starpu_mpi_init_conf(&count, &arguments, 1, MPI_COMM_WORLD, NULL) == 0);
    starpu_mpi_comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 2; i++)
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)&values[i], sizeof *values);
    (rank ? receive_all : send_all)(handles);
    starpu_mpi_wait_for_all(MPI_COMM_WORLD);
    for (int i = 0; i < 2; i++)
        starpu_data_unregister(handles[i]);
    starpu_mpi_shutdown();
    EXPECT(awaited() == 0);
    return 0;
}
