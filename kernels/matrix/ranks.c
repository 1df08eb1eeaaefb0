#include "matrix/ranks.h"

#if SP_WITH_MPI

#include <starprof/mpi.h>
#include <stdatomic.h>

/* StarPU-MPI's tags have 64 bits whatever MPI's own limit is. These are far above a program's own. */
#define MINIMUM_TAG ((int64_t)1 << 48)

int sp_ranks_count(int *rank)
{
    int started, finished, count;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (!started || finished)
        return 0;
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    return count;
}

void sp_ranks_wait(void)
{
    starpu_mpi_wait_for_all(MPI_COMM_WORLD);
}

/* Unregistering waits for the message. A blocking call would stall StarPU's progress thread instead. */
static uint64_t exchange(uint64_t value, int peer, bool sends)
{
    starpu_data_handle_t handle;
    starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)&value, sizeof value);
    if (sends)
        starpu_mpi_isend_detached(handle, peer, MINIMUM_TAG, MPI_COMM_WORLD, NULL, NULL);
    else
        starpu_mpi_irecv_detached(handle, peer, MINIMUM_TAG, MPI_COMM_WORLD, NULL, NULL);
    starpu_data_unregister(handle);
    return value;
}

/* Up a binary tree and down again. Not MPI_Allreduce: MPI may allow no thread beside StarPU's. */
uint64_t sp_ranks_minimum(uint64_t value)
{
    int rank = 0, count = sp_ranks_count(&rank), first_child = 2 * rank + 1;
    for (int child = first_child; child < first_child + 2 && child < count; child++) {
        uint64_t theirs = exchange(0, child, false);
        value = theirs < value ? theirs : value;
    }
    if (rank > 0) {
        exchange(value, (rank - 1) / 2, true);
        value = exchange(0, (rank - 1) / 2, false);
    }
    for (int child = first_child; child < first_child + 2 && child < count; child++)
        exchange(value, child, true);
    return value;
}

int64_t sp_ranks_reserve_tags(int64_t count)
{
    static _Atomic int64_t next = MINIMUM_TAG + 1;
    return atomic_fetch_add(&next, count);
}

void sp_ranks_register(starpu_data_handle_t handle, int64_t tag, int owner)
{
    starpu_mpi_data_register(handle, tag, owner);
}

void sp_ranks_send(starpu_data_handle_t handle, int destination)
{
    starpu_mpi_isend_detached(handle, destination, starpu_mpi_data_get_tag(handle), MPI_COMM_WORLD, NULL,
                              NULL);
}

void sp_ranks_receive(starpu_data_handle_t handle, int source)
{
    starpu_mpi_irecv_detached(handle, source, starpu_mpi_data_get_tag(handle), MPI_COMM_WORLD, NULL, NULL);
}

void sp_ranks_forget_copies(starpu_data_handle_t handle)
{
    starpu_mpi_cache_flush(MPI_COMM_WORLD, handle);
}

bool sp_ranks_prunes(const struct starpu_data_descr *accesses, int count, int placed)
{
    return starprof_mpi_decide(MPI_COMM_WORLD, accesses, count, placed) == STARPROF_DECISION_PRUNED;
}

int sp_ranks_insert(struct starpu_codelet *codelet, int rank, struct starpu_data_descr *accesses, int count,
                    void *payload, size_t size, int priority, double flops)
{
    return starpu_mpi_task_insert(MPI_COMM_WORLD, codelet, STARPU_EXECUTE_ON_NODE, rank,
                                  STARPU_DATA_MODE_ARRAY, accesses, count, STARPU_VALUE, payload, size,
                                  STARPU_PRIORITY, priority, STARPU_FLOPS, flops, STARPU_NAME, codelet->name,
                                  0);
}

#endif
