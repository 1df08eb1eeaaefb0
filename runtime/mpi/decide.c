/* The pruning decision: whether a task that every rank walks concerns this one. */
#include <starprof/mpi.h>

#include <errno.h>
#include <stdbool.h>

#if STARPU_MAJOR_VERSION == 1 && STARPU_MINOR_VERSION < 4
#define REDUCTIONS STARPU_REDUX
#else
#define REDUCTIONS (STARPU_REDUX | STARPU_MPI_REDUX)
#endif

static bool is_local(starpu_data_handle_t handle, int me)
{
    if (!handle)
        return false;
    int owner = starpu_mpi_data_get_rank(handle);
    return owner == me || owner == STARPU_MPI_PER_NODE;
}

/* A write elsewhere makes a cached copy stale, and StarPU drops the copy only if it sees the task. */
static bool concerns(const struct starpu_data_descr *access, int me)
{
    if (access->mode & STARPU_SCRATCH)
        return false;
    if (access->mode & REDUCTIONS || is_local(access->handle, me))
        return true;
    return access->mode & STARPU_W && access->handle && starpu_mpi_cached_receive(access->handle);
}

static const struct starpu_data_descr *first_written(const struct starpu_data_descr *accesses, int count)
{
    for (int i = 0; i < count; i++)
        if (accesses[i].mode & (STARPU_W | STARPU_REDUX))
            return &accesses[i];
    return NULL;
}

static int classify(const struct starpu_data_descr *accesses, int count, int rank, int me)
{
    bool placed = rank != STARPROF_MPI_NOT_PLACED;
    const struct starpu_data_descr *written = first_written(accesses, count);
    if (!placed && !written)
        return -EINVAL;
    if (placed ? rank == me : is_local(written->handle, me))
        return STARPROF_DECISION_EXEC;
    for (int i = 0; i < count; i++)
        if (concerns(&accesses[i], me))
            return STARPROF_DECISION_COMM;
    return placed ? STARPROF_DECISION_CHANGED : STARPROF_DECISION_PRUNED;
}

int starprof_mpi_decide(MPI_Comm comm, const struct starpu_data_descr *accesses, int count, int rank)
{
    int me, ranks;
    if (comm == MPI_COMM_NULL || count < 0 || (count && !accesses))
        return -EINVAL;
    starpu_mpi_comm_rank(comm, &me);
    starpu_mpi_comm_size(comm, &ranks);
    if (rank < STARPROF_MPI_NOT_PLACED || rank >= ranks)
        return -EINVAL;
    int decision = classify(accesses, count, rank, me);
    if (decision >= 0)
        starprof_count_decision((enum starprof_decision)decision);
    return decision;
}
