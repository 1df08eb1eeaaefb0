/*
 * starprof for programs on StarPU-MPI: libstarprof_mpi, pkg-config starprof-mpi.
 *
 * The conventions are those of starprof.h.
 */
#ifndef STARPROF_MPI_H
#define STARPROF_MPI_H

#include <starprof.h>
#include <starpu_mpi.h>

/* For starprof_mpi_decide: the task runs on the rank that owns the first data that it writes. */
#define STARPROF_MPI_NOT_PLACED (-1)

#ifndef STARPROF_DISABLE

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Collective calls
 *
 * Every rank of `comm` makes them, in the same order as its other collective calls on it, whether or not
 * starprof is switched on there. If StarPU-MPI runs below MPI_THREAD_MULTIPLE, as when it initialises MPI
 * itself, they first wait for this rank's tasks and messages, like starpu_mpi_wait_for_all, and give -EDEADLK
 * inside a task. They give -EINVAL for MPI_COMM_NULL and for an inter-communicator.
 *
 * As a rule, linking is enough for the report at shutdown to be merged: it is printed once, when MPI ends.
 * Either call also brings that about where the ranks cannot find each other: see docs/mpi.md.
 */

/* starprof_start, once all ranks have come this far. */
int starprof_mpi_start(MPI_Comm comm);

/*
 * starprof_report over all ranks. Rank 0 of `comm` prints it, on stderr if its `stream` is NULL, and every
 * rank then gets the same outcome. After MPI_Finalize it prints what was merged when MPI ended.
 */
int starprof_mpi_report(MPI_Comm comm, FILE *stream);

/*
 * Pruning
 *
 * Tells what this rank has to do with a task, and counts that decision once. Call it just before
 * starpu_mpi_task_insert, on the same thread, and leave the insertion out if it gives
 * STARPROF_DECISION_PRUNED. It decides alike whether or not starprof is switched on.
 *
 * `accesses`  The task's data with their modes, as for STARPU_DATA_MODE_ARRAY. Each handle but those of mode
 *             STARPU_SCRATCH is known to starpu_mpi_data_register, or is NULL: another rank's data that this
 *             rank has not registered, and need not unless the task is submitted.
 * `rank`      What the task gives to STARPU_EXECUTE_ON_NODE, or STARPROF_MPI_NOT_PLACED. A task that is not
 *             placed and writes data of several ranks names the first of them with STARPU_EXECUTE_ON_DATA.
 *
 * Gives an enum starprof_decision. A task with a reduction is never pruned, since every rank must know of
 * it. Gives -EINVAL and counts nothing for a rank outside `comm`, and for a task that is not placed and
 * writes nothing: StarPU chooses where that one runs, so submit it. Under -DSTARPROF_DISABLE it gives
 * STARPROF_DECISION_EXEC, so that every task is submitted.
 */
int starprof_mpi_decide(MPI_Comm comm, const struct starpu_data_descr *accesses, int count, int rank);

#ifdef __cplusplus
}
#endif

#else /* STARPROF_DISABLE */

#define starprof_mpi_start(comm) STARPROF_SKIP_(comm)
#define starprof_mpi_report(comm, stream) STARPROF_SKIP_(((void)(comm), (stream)))
#define starprof_mpi_decide(comm, accesses, count, rank)                                                     \
    STARPROF_SKIP_(((void)(comm), (void)(accesses), (void)(count), (rank)))

#endif /* STARPROF_DISABLE */
#endif /* STARPROF_MPI_H */
