/*
 * StarPU-MPI's sends, receives and waits. Its other forms of them, and those that it makes for an inserted
 * task, call the ones here.
 */
#include "base/clock.h"
#include "mpi/peers.h"

typedef void callback_function(void *);

enum {
    SENDS = 0,
    RECEIVES = 1,
    BLOCKS = 2
};

/* A blocking call is made of one that is not. */
static _Thread_local bool is_in_call;

struct call {
    bool is_measured;
    struct sp_message message;
};

/* The handle and the communicator may be gone when the call returns. */
static struct call begin(unsigned kind, starpu_data_handle_t handle, int rank, int64_t tag, sp_comm_word comm)
{
    if (is_in_call || !handle || !sp_mpi_fits() || !sp_mpi.core->measures_starpu())
        return (struct call){0};
    is_in_call = true;
    struct sp_peer peer = sp_peer_of(sp_comm_of(comm), rank);
    return (struct call){true,
                         {.begin = sp_clock_ns(),
                          .handle = handle,
                          .receives = kind & RECEIVES,
                          .blocking = kind & BLOCKS,
                          .peer = peer.rank,
                          .channel = peer.channel,
                          .tag = tag,
                          .bytes = kind & RECEIVES ? 0 : sp_mpi.core->size_of_data(handle)}};
}

static int end(const struct call *call, int status)
{
    if (!call->is_measured)
        return status;
    is_in_call = false;
    if (!status)
        sp_mpi.core->count_message(&call->message);
    return status;
}

/* The body of a hook whose parameters include `handle`, `rank`, `tag` and `comm`. */
#define MEASURE(kind, name, ...)                                                                             \
    struct call call = begin((kind), handle, rank, tag, comm);                                               \
    return end(&call, SP_NEXT(name)(__VA_ARGS__))

SP_STAND_IN_UNCHECKED(int, starpu_mpi_isend_prio, starpu_data_handle_t handle, void *request, int rank,
                      int64_t tag, int priority, sp_comm_word comm)
{
    MEASURE(SENDS, starpu_mpi_isend_prio, handle, request, rank, tag, priority, comm);
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_issend_prio, starpu_data_handle_t handle, void *request, int rank,
                      int64_t tag, int priority, sp_comm_word comm)
{
    MEASURE(SENDS, starpu_mpi_issend_prio, handle, request, rank, tag, priority, comm);
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_isend_detached_prio, starpu_data_handle_t handle, int rank, int64_t tag,
                      int priority, sp_comm_word comm, callback_function *callback, void *argument)
{
    MEASURE(SENDS, starpu_mpi_isend_detached_prio, handle, rank, tag, priority, comm, callback, argument);
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_issend_detached_prio, starpu_data_handle_t handle, int rank,
                      int64_t tag, int priority, sp_comm_word comm, callback_function *callback,
                      void *argument)
{
    MEASURE(SENDS, starpu_mpi_issend_detached_prio, handle, rank, tag, priority, comm, callback, argument);
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_send_prio, starpu_data_handle_t handle, int rank, int64_t tag,
                      int priority, sp_comm_word comm)
{
    MEASURE(SENDS | BLOCKS, starpu_mpi_send_prio, handle, rank, tag, priority, comm);
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_irecv, starpu_data_handle_t handle, void *request, int rank,
                      int64_t tag, sp_comm_word comm)
{
    MEASURE(RECEIVES, starpu_mpi_irecv, handle, request, rank, tag, comm);
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_irecv_detached, starpu_data_handle_t handle, int rank, int64_t tag,
                      sp_comm_word comm, callback_function *callback, void *argument)
{
    MEASURE(RECEIVES, starpu_mpi_irecv_detached, handle, rank, tag, comm, callback, argument);
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_irecv_detached_prio, starpu_data_handle_t handle, int rank, int64_t tag,
                      int priority, sp_comm_word comm, callback_function *callback, void *argument)
{
    MEASURE(RECEIVES, starpu_mpi_irecv_detached_prio, handle, rank, tag, priority, comm, callback, argument);
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_irecv_detached_sequential_consistency, starpu_data_handle_t handle,
                      int rank, int64_t tag, sp_comm_word comm, callback_function *callback, void *argument,
                      int ordered)
{
    MEASURE(RECEIVES, starpu_mpi_irecv_detached_sequential_consistency, handle, rank, tag, comm, callback,
            argument, ordered);
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_recv, starpu_data_handle_t handle, int rank, int64_t tag,
                      sp_comm_word comm, void *status)
{
    MEASURE(RECEIVES | BLOCKS, starpu_mpi_recv, handle, rank, tag, comm, status);
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_recv_prio, starpu_data_handle_t handle, int rank, int64_t tag,
                      int priority, sp_comm_word comm, void *status)
{
    MEASURE(RECEIVES | BLOCKS, starpu_mpi_recv_prio, handle, rank, tag, priority, comm, status);
}

static int wait_for_all(int (*function)(sp_comm_word), sp_comm_word comm)
{
    int64_t began = sp_mpi_fits() ? sp_mpi.core->begin_wait() : 0;
    int status = function(comm);
    if (began)
        sp_mpi.core->end_wait(began, SP_WAIT_ALL, 0, NULL, 0);
    return status;
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_wait_for_all, sp_comm_word comm)
{
    return wait_for_all(SP_NEXT(starpu_mpi_wait_for_all), comm);
}

/* Later versions' barrier waits for the other ranks alone. */
#if STARPU_MAJOR_VERSION == 1 && STARPU_MINOR_VERSION < 4
SP_STAND_IN_UNCHECKED(int, starpu_mpi_barrier, sp_comm_word comm)
{
    return wait_for_all(SP_NEXT(starpu_mpi_barrier), comm);
}
#endif
