#include "probe/mpi/real.h"

#include "config.h"
#include "core/base/guard.h"

#include <pthread.h>

/* A symbol that only MPIs with our handles and constants have. */
#if defined(OPEN_MPI)
#define MARK_OF_OUR_MPI "ompi_mpi_comm_world"
#elif defined(MPICH)
#define MARK_OF_OUR_MPI "MPIR_Dup_fn"
#else
#define MARK_OF_OUR_MPI "PMPI_Comm_rank"
#endif

struct sp_mpi sp_mpi;

static pthread_once_t mpi_search = PTHREAD_ONCE_INIT, starpu_search = PTHREAD_ONCE_INIT;
static bool fits, has_starpu;

/* The program may hold the copy of a variable that everyone uses. */
static void *first_symbol(const char *name)
{
    void *symbol = sp_global_symbol(name);
    return symbol ? symbol : sp_next_symbol(name);
}

#define FIND(member, find, name) whole &= (sp_mpi.member = (__typeof__(sp_mpi.member))find(name)) != NULL;
#define FIND_FUNCTION(name) FIND(name, first_symbol, "PMPI_" #name)
#define FIND_NEXT(name) FIND(name, sp_next_symbol, #name)
#define FIND_VARIABLE(name) FIND(name, first_symbol, #name)

static void search_mpi(void)
{
    SP_GUARD_BLOCK;
    bool whole = first_symbol(MARK_OF_OUR_MPI);
    SP_MPI_FUNCTIONS(FIND_FUNCTION)
    SP_MPI_VARIABLES(FIND_VARIABLE)
    sp_mpi.core = starprof_private(SP_VERSION);
    fits = whole && sp_mpi.core;
    if (!whole && sp_mpi.Send && sp_mpi.core && sp_mpi.core->is_wanted())
        sp_warn_once(
            "each rank reports alone, and messages are not measured: the program runs on another MPI "
            "than starprof was built for. Run `starprof adapt PROGRAM` once, and start it with `starprof "
            "run`.");
}

bool sp_mpi_fits(void)
{
    pthread_once(&mpi_search, search_mpi);
    return fits;
}

static void search_starpu(void)
{
    bool whole = sp_mpi_fits();
    SP_STARPU_MPI_FUNCTIONS(FIND_NEXT)
    has_starpu = whole;
}

bool sp_mpi_has_starpu(void)
{
    pthread_once(&starpu_search, search_starpu);
    return has_starpu;
}

bool sp_mpi_is_running(void)
{
    SP_GUARD_BLOCK;
    int initialised = 0, finalised = 1;
    return sp_mpi_fits() && !sp_mpi.Initialized(&initialised) && initialised &&
           !sp_mpi.Finalized(&finalised) && !finalised;
}

MPI_Comm sp_comm_from_fortran(MPI_Fint comm)
{
#ifdef MPI_Comm_f2c
    return MPI_Comm_f2c(comm);
#else
    return sp_mpi.Comm_f2c(comm);
#endif
}

static int copy_nothing(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copied)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    *copied = 0;
    return MPI_SUCCESS;
}

int sp_mpi_call_when_freed(MPI_Comm comm, MPI_Comm_delete_attr_function *function, void *value)
{
    int key;
    if (sp_mpi.Comm_create_keyval(copy_nothing, function, &key, NULL))
        return -ENOMEM;
    int status = sp_mpi.Comm_set_attr(comm, key, value) ? -ENOMEM : 0;
    sp_mpi.Comm_free_keyval(&key);
    return status;
}
