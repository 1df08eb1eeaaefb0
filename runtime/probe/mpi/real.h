/*
 * The program's MPI and StarPU-MPI, found at run time.
 *
 * libstarprof_mpi links neither. Preloaded, it would otherwise bring them into every wrapper script, and
 * could bind a program that was built for others to them.
 */
#ifndef SP_PROBE_MPI_REAL_H
#define SP_PROBE_MPI_REAL_H

#include "core/base/stand_in.h"
#include "probe/session/private.h"

#include <starpu_mpi.h>
#include <stdbool.h>

#define SP_STARPU_MPI_1_3 (STARPU_MAJOR_VERSION == 1 && STARPU_MINOR_VERSION < 4)
#define SP_STARPU_MPI_MASTER                                                                                 \
    (!SP_STARPU_MPI_1_3 && (STARPU_MINOR_VERSION != 4 || STARPU_RELEASE_VERSION == 99))

// clang-format off
/* Open MPI's constants are the addresses of its variables, which a plain reference would link. */
#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)sp_mpi.global)
#define SP_MPI_VARIABLES(X)                                                                                  \
    X(ompi_mpi_comm_world) X(ompi_mpi_comm_self) X(ompi_mpi_comm_null) X(ompi_mpi_byte) X(ompi_mpi_int)      \
    X(ompi_mpi_op_max) X(ompi_mpi_errors_return)
#else
#define SP_MPI_VARIABLES(X)
#endif

/* MPICH's handles are Fortran's too. */
#ifdef MPI_Comm_f2c
#define SP_MPI_CONVERSIONS(X)
#else
#define SP_MPI_CONVERSIONS(X) X(Comm_f2c)
#endif

#define SP_MPI_FUNCTIONS(X)                                                                                  \
    X(Initialized) X(Finalized) X(Query_thread) X(Send) X(Recv) X(Bcast) X(Allreduce) X(Barrier)             \
    X(Comm_rank) X(Comm_size) X(Comm_dup) X(Comm_free) X(Comm_test_inter) X(Comm_set_errhandler)             \
    X(Comm_create_keyval) X(Comm_free_keyval) X(Comm_set_attr) X(Comm_group) X(Group_translate_ranks)        \
    X(Group_free) X(Comm_remote_size) X(Comm_remote_group) X(Group_range_incl) X(Comm_create_group)          \
    X(Comm_split) X(Iprobe) SP_MPI_CONVERSIONS(X)
#define SP_STARPU_MPI_FUNCTIONS(X)                                                                           \
    X(starpu_mpi_comm_rank) X(starpu_mpi_comm_size) X(starpu_mpi_data_get_rank) X(starpu_mpi_cached_receive) \
    X(starpu_mpi_wait_for_all) X(starpu_mpi_barrier) X(starpu_worker_get_id)                              \
    X(starpu_mpi_node_selection_get_current_policy)
// clang-format on

/* sp_mpi.Send is PMPI_Send, and so on: other tools do not take our messages for the program's. */
struct sp_mpi {
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SP_MPI_FUNCTION(name) __typeof__(PMPI_##name) *name;
#define SP_STARPU_MPI_FUNCTION(name) __typeof__(name) *name;
#define SP_MPI_VARIABLE(name) void *name;
    // NOLINTEND(bugprone-macro-parentheses)
    SP_MPI_FUNCTIONS(SP_MPI_FUNCTION)
    SP_STARPU_MPI_FUNCTIONS(SP_STARPU_MPI_FUNCTION)
    SP_MPI_VARIABLES(SP_MPI_VARIABLE)
    const struct sp_private *core; /* libstarprof */
};
extern struct sp_mpi sp_mpi;

/* Whether the process has the kind of MPI that starprof was built for. Ask before using sp_mpi or any of
 * MPI's constants. */
bool sp_mpi_fits(void);

/* Whether it also has a StarPU-MPI. */
bool sp_mpi_has_starpu(void);

/* Whether MPI fits, has been initialised, and is not finalised. */
bool sp_mpi_is_running(void);

/* Has MPI call the function with `value` when the communicator is freed. Gives 0 or -ENOMEM. */
int sp_mpi_call_when_freed(MPI_Comm comm, MPI_Comm_delete_attr_function *function, void *value);

MPI_Comm sp_comm_from_fortran(MPI_Fint comm);

/* A communicator is a pointer in one MPI and an int in another, so stand-ins pass it on as a word that holds
 * either. */
typedef uintptr_t sp_comm_word;

static inline MPI_Comm sp_comm_of(sp_comm_word word)
{
    return (MPI_Comm)word; // NOLINT(performance-no-int-to-ptr)
}

#endif
