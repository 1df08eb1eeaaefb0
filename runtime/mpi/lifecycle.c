/* The starts and ends of MPI and StarPU-MPI, and the collective calls. */
#include "mpi/group.h"
#include "mpi/roll.h"

#include <pthread.h>
#include <starprof/mpi.h>
#include <stdatomic.h>

static enum sp_roll roll;
static atomic_bool has_progress_thread; /* StarPU-MPI's, which makes MPI calls at any time */

/* A call that needs MPI to itself. */
struct errand {
    int (*function)(MPI_Comm comm, FILE *stream);
    MPI_Comm comm;
    FILE *stream;
    int status;
};
static struct errand *_Atomic waiting_errand;

static void run_waiting_errand(void)
{
    struct errand *errand = atomic_exchange(&waiting_errand, NULL);
    if (errand)
        errand->status = errand->function(errand->comm, errand->stream);
}

SP_STAND_IN_UNCHECKED(int, MPI_Barrier, sp_comm_word comm)
{
    if (waiting_errand && sp_comm_of(comm) == MPI_COMM_SELF)
        run_waiting_errand();
    return SP_NEXT(MPI_Barrier)(comm);
}

/*
 * Below MPI_THREAD_MULTIPLE, MPI is the progress thread's. A barrier of StarPU-MPI's is a call that this
 * thread makes for us, and the errand runs inside it. No message moves meanwhile, so none may be left that
 * another rank needs to get this far.
 */
static int run_on_progress_thread(struct errand *errand)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (sp_mpi.starpu_worker_get_id() >= 0) {
        sp_warn_once(
            "below MPI_THREAD_MULTIPLE a task cannot make starprof's collective calls, which wait for it");
        return -EDEADLK;
    }
    pthread_mutex_lock(&lock);
    sp_mpi.starpu_mpi_wait_for_all(MPI_COMM_SELF);
    waiting_errand = errand;
    sp_mpi.starpu_mpi_barrier(MPI_COMM_SELF);
    run_waiting_errand(); /* if the barrier was not MPI's, the thread is at least idle */
    pthread_mutex_unlock(&lock);
    return errand->status;
}

static int run(int (*function)(MPI_Comm, FILE *), MPI_Comm comm, FILE *stream)
{
    int saved_errno = errno, level = MPI_THREAD_SINGLE;
    sp_mpi.Query_thread(&level);
    int status = has_progress_thread && level < MPI_THREAD_MULTIPLE && sp_mpi_has_starpu()
                     ? run_on_progress_thread(&(struct errand){function, comm, stream, 0})
                     : function(comm, stream);
    errno = saved_errno;
    return status;
}

static int join(MPI_Comm comm, FILE *unused)
{
    (void)unused;
    return sp_group_join(comm);
}

int starprof_mpi_start(MPI_Comm comm)
{
    int status = sp_mpi_is_running() ? run(join, comm, NULL) : 0;
    return status ? status : starprof_start();
}

int starprof_mpi_report(MPI_Comm comm, FILE *stream)
{
    if (sp_mpi_is_running())
        return run(sp_group_report, comm, stream);
    return sp_group_exists() ? sp_group_report_again(stream) : starprof_report(stream);
}

static void before_mpi_starts(void)
{
    int saved_errno = errno;
    if (sp_mpi_fits())
        sp_roll_answer();
    errno = saved_errno;
}

static int after_mpi_starts(int status)
{
    if (status || !sp_mpi_is_running())
        return status;
    int saved_errno = errno, rank = 0, size = 1;
    sp_mpi.Comm_rank(MPI_COMM_WORLD, &rank);
    sp_mpi.Comm_size(MPI_COMM_WORLD, &size);
    roll = sp_roll_result(size);
    if (roll == SP_ROLL_ALL && !sp_group_join(MPI_COMM_WORLD) && !rank)
        sp_roll_clear();
    errno = saved_errno;
    return status;
}

SP_STAND_IN_UNCHECKED(int, MPI_Init, int *argc, char ***argv)
{
    before_mpi_starts();
    return after_mpi_starts(SP_NEXT(MPI_Init)(argc, argv));
}

SP_STAND_IN_UNCHECKED(int, MPI_Init_thread, int *argc, char ***argv, int required, int *provided)
{
    before_mpi_starts();
    return after_mpi_starts(SP_NEXT(MPI_Init_thread)(argc, argv, required, provided));
}

/* With no roll call, the ranks of one StarPU-MPI are taken to be one program, which links us on all of them.
 */
static int after_starpu_mpi_starts(int status, sp_comm_word comm, bool on_world)
{
    if (status || !sp_mpi_is_running())
        return status;
    has_progress_thread = true;
    if (roll == SP_ROLL_UNKNOWN && sp_mpi_is_linked())
        run(join, on_world ? MPI_COMM_WORLD : sp_comm_of(comm), NULL);
    sp_mpi.core->skip_start_up();
    return status;
}

/* starpu_mpi_init and starpu_mpi_init_conf come here too. */
SP_STAND_IN_UNCHECKED(int, starpu_mpi_init_comm, int *argc, char ***argv, int initialize_mpi,
                      sp_comm_word comm)
{
    return after_starpu_mpi_starts(SP_NEXT(starpu_mpi_init_comm)(argc, argv, initialize_mpi, comm), comm,
                                   false);
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_initialize, void)
{
    return after_starpu_mpi_starts(SP_NEXT(starpu_mpi_initialize)(), 0, true);
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_initialize_extended, int *rank, int *world_size)
{
    return after_starpu_mpi_starts(SP_NEXT(starpu_mpi_initialize_extended)(rank, world_size), 0, true);
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_shutdown, void)
{
    has_progress_thread = false;
    return SP_NEXT(starpu_mpi_shutdown)();
}

SP_STAND_IN_UNCHECKED(int, starpu_mpi_shutdown_comm, sp_comm_word comm)
{
    has_progress_thread = false;
    return SP_NEXT(starpu_mpi_shutdown_comm)(comm);
}
