/* The starts and ends of MPI and StarPU-MPI, and the collective calls. */
#include "probe/mpi/group.h"
#include "probe/mpi/messages.h"
#include "probe/mpi/peers.h"
#include "probe/mpi/roll.h"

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

SP_CHECK_PROTOTYPE(int, MPI_Barrier, MPI_Comm);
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
    sp_messages_watch();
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

SP_STAND_IN(int, MPI_Init, int *argc, char ***argv)
{
    before_mpi_starts();
    return after_mpi_starts(SP_NEXT(MPI_Init)(argc, argv));
}

SP_STAND_IN(int, MPI_Init_thread, int *argc, char ***argv, int required, int *provided)
{
    before_mpi_starts();
    return after_mpi_starts(SP_NEXT(MPI_Init_thread)(argc, argv, required, provided));
}

static int learn_peers(MPI_Comm comm, FILE *unused)
{
    (void)unused;
    sp_peers_learn(comm);
    return 0;
}

/* One way to start StarPU-MPI calls another, which may or may not come to its stand-in. */
static _Thread_local int starts_under_way;

static void before_starpu_mpi_starts(void)
{
    if (!starts_under_way++)
        sp_messages_watch();
}

/* `given` points to the communicator, unless that is the world. */
static int after_starpu_mpi_starts(int status, const sp_comm_word *given)
{
    if (--starts_under_way || status || !sp_mpi_is_running())
        return status;
    has_progress_thread = true;
    MPI_Comm comm = given ? sp_comm_of(*given) : MPI_COMM_WORLD;
    if (sp_mpi.core->measures_starpu() && !sp_peers_are_known(comm))
        run(learn_peers, comm, NULL);
    /* With no roll call, the ranks of one StarPU-MPI are taken to be one program, which links us on all. */
    if (roll == SP_ROLL_UNKNOWN && sp_mpi_is_linked())
        run(join, comm, NULL);
    sp_mpi.core->skip_start_up();
    sp_messages_check();
    return status;
}

#define START(name, comm, ...)                                                                               \
    (before_starpu_mpi_starts(), after_starpu_mpi_starts(SP_NEXT(name)(__VA_ARGS__), comm))

SP_STAND_IN(int, starpu_mpi_init, int *argc, char ***argv, int initialize_mpi)
{
    return START(starpu_mpi_init, NULL, argc, argv, initialize_mpi);
}

SP_CHECK_PROTOTYPE(int, starpu_mpi_init_comm, int *, char ***, int, MPI_Comm);
SP_STAND_IN_UNCHECKED(int, starpu_mpi_init_comm, int *argc, char ***argv, int initialize_mpi,
                      sp_comm_word comm)
{
    return START(starpu_mpi_init_comm, &comm, argc, argv, initialize_mpi, comm);
}

SP_CHECK_PROTOTYPE(int, starpu_mpi_init_conf, int *, char ***, int, MPI_Comm, struct starpu_conf *);
SP_STAND_IN_UNCHECKED(int, starpu_mpi_init_conf, int *argc, char ***argv, int initialize_mpi,
                      sp_comm_word comm, struct starpu_conf *conf)
{
    return START(starpu_mpi_init_conf, &comm, argc, argv, initialize_mpi, comm, conf);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
SP_STAND_IN(int, starpu_mpi_initialize, void)
{
    return START(starpu_mpi_initialize, NULL, );
}

SP_STAND_IN(int, starpu_mpi_initialize_extended, int *rank, int *world_size)
{
    return START(starpu_mpi_initialize_extended, NULL, rank, world_size);
}
#pragma GCC diagnostic pop

/* Fortran's start takes its arguments from this call. */
static struct {
    bool has_comm;
    MPI_Fint comm;
} from_fortran;

SP_STAND_IN_UNCHECKED(void *, fstarpu_mpi_argcv_alloc, int argc, int initialize_mpi, int has_comm,
                      MPI_Fint comm)
{
    from_fortran.has_comm = has_comm;
    from_fortran.comm = comm;
    return SP_NEXT(fstarpu_mpi_argcv_alloc)(argc, initialize_mpi, has_comm, comm);
}

SP_STAND_IN_UNCHECKED(int, fstarpu_mpi_init_c, void *arguments)
{
    bool has_comm = from_fortran.has_comm && sp_mpi_is_running();
    sp_comm_word comm = has_comm ? (sp_comm_word)sp_comm_from_fortran(from_fortran.comm) : 0;
    return START(fstarpu_mpi_init_c, has_comm ? &comm : NULL, arguments);
}

SP_STAND_IN(int, starpu_mpi_shutdown, void)
{
    has_progress_thread = false;
    return SP_NEXT(starpu_mpi_shutdown)();
}

#if !SP_STARPU_MPI_1_3
SP_CHECK_PROTOTYPE(int, starpu_mpi_shutdown_comm, MPI_Comm);
SP_STAND_IN_UNCHECKED(int, starpu_mpi_shutdown_comm, sp_comm_word comm)
{
    has_progress_thread = false;
    return SP_NEXT(starpu_mpi_shutdown_comm)(comm);
}
#endif
