/* The pruning decision: whether a task that every rank walks concerns this one. */
#include "probe/mpi/decide.h"

#include <errno.h>
#include <starprof/mpi.h>

#if SP_STARPU_MPI_1_3
#define REDUCTIONS STARPU_REDUX
#else
/* In master, STARPU_MPI_REDUX has the bits of two other modes beside its own. */
#define REDUCTIONS (STARPU_REDUX | (STARPU_MPI_REDUX & ~(STARPU_RW | STARPU_COMMUTE)))
#endif

static bool is_local(starpu_data_handle_t handle, int me)
{
    if (!handle)
        return false;
    int owner = sp_mpi.starpu_mpi_data_get_rank(handle);
    return owner == me || owner == STARPU_MPI_PER_NODE;
}

/* A write elsewhere makes a cached copy stale, and StarPU drops the copy only if it sees the task. */
static bool concerns(const struct starpu_data_descr *access, int me)
{
    if (access->mode & STARPU_SCRATCH || !(access->mode & (STARPU_RW | REDUCTIONS)))
        return false;
    if (access->mode & REDUCTIONS || is_local(access->handle, me))
        return true;
    return access->mode & STARPU_W && access->handle && sp_mpi.starpu_mpi_cached_receive(access->handle);
}

bool sp_task_concerns(const struct starpu_data_descr *accesses, int count, int me)
{
    for (int i = 0; i < count; i++)
        if (concerns(&accesses[i], me))
            return true;
    return false;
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
    if (sp_task_concerns(accesses, count, me))
        return STARPROF_DECISION_COMM;
    return placed ? STARPROF_DECISION_CHANGED : STARPROF_DECISION_PRUNED;
}

int starprof_mpi_decide(MPI_Comm comm, const struct starpu_data_descr *accesses, int count, int rank)
{
    int me, ranks;
    if (!sp_mpi_has_starpu())
        return -ENOSYS;
    if (comm == MPI_COMM_NULL || count < 0 || (count && !accesses))
        return -EINVAL;
    sp_mpi.starpu_mpi_comm_rank(comm, &me);
    sp_mpi.starpu_mpi_comm_size(comm, &ranks);
    if (rank < STARPROF_MPI_NOT_PLACED || rank >= ranks)
        return -EINVAL;
    int decision = classify(accesses, count, rank, me);
    if (decision >= 0)
        starprof_count_decision((enum starprof_decision)decision);
    return decision;
}
