/* The starts and ends of MPI and StarPU-MPI, and the collective calls. */
#include "core/base/guard.h"
#include "probe/mpi/backend.h"
#include "probe/mpi/group.h"
#include "probe/mpi/messages.h"
#include "probe/mpi/peers.h"

#include <pthread.h>
#include <starprof/mpi.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool has_progress_thread; /* StarPU-MPI's, which makes MPI calls at any time */

/* A call that needs MPI to itself. */
struct exclusive_call {
    int (*function)(MPI_Comm comm, FILE *stream);
    MPI_Comm comm;
    FILE *stream;
    int status;
};
static struct exclusive_call *_Atomic pending_call;

static int make_call(struct exclusive_call *call)
{
    SP_GUARD_BLOCK;
    call->status = call->function(call->comm, call->stream);
    return call->status;
}

static void make_pending_call(void)
{
    struct exclusive_call *call = atomic_exchange(&pending_call, NULL);
    if (call)
        make_call(call);
}

SP_CHECK_PROTOTYPE(int, MPI_Barrier, MPI_Comm);
SP_STAND_IN_UNCHECKED(int, MPI_Barrier, sp_comm_word comm)
{
    if (pending_call && sp_comm_of(comm) == MPI_COMM_SELF)
        make_pending_call();
    return SP_NEXT(MPI_Barrier)(comm);
}

/*
 * Below MPI_THREAD_MULTIPLE, MPI is the progress thread's. A barrier of StarPU-MPI's is a call that this
 * thread makes for us, and ours runs inside it. No message moves meanwhile, so none may be left that another
 * rank needs to get this far.
 */
static int call_on_progress_thread(struct exclusive_call *call)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (sp_mpi.starpu_worker_get_id() >= 0) {
        sp_warn_once(
            "below MPI_THREAD_MULTIPLE a task cannot make starprof's collective calls, which wait for it");
        return -EDEADLK;
    }
    pthread_mutex_lock(&lock);
    sp_mpi.starpu_mpi_wait_for_all(MPI_COMM_SELF);
    while (sp_backend_has_messages_left())
        usleep(200);
    pending_call = call;
    sp_mpi.starpu_mpi_barrier(MPI_COMM_SELF);
    make_pending_call(); /* if the barrier was not MPI's, the thread is at least idle */
    pthread_mutex_unlock(&lock);
    return call->status;
}

static int call_exclusively(int (*function)(MPI_Comm, FILE *), MPI_Comm comm, FILE *stream)
{
    SP_GUARD_BLOCK;
    struct exclusive_call call = {function, comm, stream, 0};
    int level = MPI_THREAD_SINGLE;
    sp_mpi.Query_thread(&level);
    bool is_shared = has_progress_thread && level < MPI_THREAD_MULTIPLE && sp_mpi_has_starpu();
    return is_shared ? call_on_progress_thread(&call) : make_call(&call);
}

static int join(MPI_Comm comm, FILE *unused)
{
    (void)unused;
    return sp_group_join(comm);
}

int starprof_mpi_start(MPI_Comm comm)
{
    int status = sp_mpi_is_running() ? call_exclusively(join, comm, NULL) : 0;
    return status ? status : starprof_start();
}

int starprof_mpi_report(MPI_Comm comm, FILE *stream)
{
    if (sp_mpi_is_running())
        return call_exclusively(sp_group_report, comm, stream);
    return sp_group_exists() ? sp_group_report_again(stream) : starprof_report(stream);
}

/* The start and the end of MPI are not the program's own code. */
static void pause_own_time(bool pauses)
{
    sp_mpi_fits();
    if (sp_mpi.core)
        sp_mpi.core->pause_own_time(pauses);
}

/* A tool that stands in for MPI_Init calls PMPI_Init, and so comes here twice. */
static _Thread_local int mpi_starts_under_way;

static void before_mpi_starts(void)
{
    SP_GUARD_BLOCK;
    if (mpi_starts_under_way++)
        return;
    pause_own_time(true);
    sp_messages_watch();
    if (!sp_mpi_fits() || !sp_mpi.core->is_wanted())
        return;
    struct sp_launch launch = sp_launch_from_environment();
    sp_roll_call_answer(&launch);
}

static int after_mpi_starts(int status)
{
    SP_GUARD_BLOCK;
    if (--mpi_starts_under_way)
        return status;
    int rank = -1;
    int size = 0;
    if (!status && sp_mpi_is_running()) {
        sp_mpi.Comm_rank(MPI_COMM_WORLD, &rank);
        sp_mpi.Comm_size(MPI_COMM_WORLD, &size);
    }
    struct sp_present_ranks present = sp_roll_call_close(rank, size);
    if (present.count > 1)
        sp_group_found(&present);
    pause_own_time(false);
    return status;
}

#define STARTS_MPI(init, init_thread)                                                                        \
    SP_STAND_IN(int, init, int *argc, char ***argv)                                                          \
    {                                                                                                        \
        before_mpi_starts();                                                                                 \
        return after_mpi_starts(SP_NEXT(init)(argc, argv));                                                  \
    }                                                                                                        \
    SP_STAND_IN(int, init_thread, int *argc, char ***argv, int required, int *provided)                      \
    {                                                                                                        \
        before_mpi_starts();                                                                                 \
        return after_mpi_starts(SP_NEXT(init_thread)(argc, argv, required, provided));                       \
    }

STARTS_MPI(MPI_Init, MPI_Init_thread)
STARTS_MPI(PMPI_Init, PMPI_Init_thread) /* which MPI's Fortran interfaces call */

#define ENDS_MPI(finalize)                                                                                   \
    SP_STAND_IN(int, finalize, void)                                                                         \
    {                                                                                                        \
        pause_own_time(true);                                                                                \
        int status = SP_NEXT(finalize)();                                                                    \
        pause_own_time(false);                                                                               \
        return status;                                                                                       \
    }

ENDS_MPI(MPI_Finalize)
ENDS_MPI(PMPI_Finalize)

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
    SP_GUARD_BLOCK;
    if (--starts_under_way || status || !sp_mpi_is_running())
        return status;
    has_progress_thread = true;
    MPI_Comm comm = given ? sp_comm_of(*given) : MPI_COMM_WORLD;
    if (sp_mpi.core->measures_starpu() && !sp_peers_are_known(comm))
        call_exclusively(learn_peers, comm, NULL);
    if (comm == MPI_COMM_WORLD && sp_mpi_has_starpu()) {
        int rank = 0;
        int size = 1;
        sp_mpi.starpu_mpi_comm_rank(comm, &rank);
        sp_mpi.starpu_mpi_comm_size(comm, &size);
        sp_mpi.core->number_fxt_files(rank, size);
    }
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
