/*
 * Counts the tasks that a program inserts into StarPU-MPI, for one that counts no decisions of its own. Each
 * is read from the call's arguments, before StarPU-MPI drops the copies that it has cached.
 */
#include "probe/mpi/decide.h"
#include "probe/mpi/variadic.h"

#include <stdarg.h>

/* A version with more keywords than those read here may have one that takes two values. */
#define KEYWORDS_ARE_KNOWN (STARPU_SHIFTED_MODE_MAX <= 57 << STARPU_MODE_SHIFT)

enum {
    NO_RANK = -1
};

/* Either a list, or words: those of a variadic stand-in, or Fortran's array. */
struct arguments {
    va_list *list;
    const uintptr_t *words;
    unsigned next;
    bool are_fortrans; /* with numbers by reference, but for the keywords */
};

struct insertion {
    SP_ARRAY(struct starpu_data_descr) accesses;
    int rank, policy;
    bool is_placed, has_two_owners;
    const char *file;
    int line;
};

static uintptr_t next_word(struct arguments *arguments)
{
    if (arguments->list)
        return va_arg(*arguments->list, uintptr_t); // NOLINT(clang-analyzer-valist.Uninitialized)
    unsigned index = arguments->next++;
    return arguments->are_fortrans ? arguments->words[index] : sp_variadic_word(arguments->words, index);
}

static void *next_pointer(struct arguments *arguments)
{
    return (void *)next_word(arguments); // NOLINT(performance-no-int-to-ptr)
}

static int next_int(struct arguments *arguments)
{
    return arguments->are_fortrans ? *(int *)next_pointer(arguments) : (int)next_word(arguments);
}

/* Gives -EINVAL where StarPU-MPI does, and inserts nothing: for data to be written that this rank lacks. */
static int add_access(struct insertion *insertion, starpu_data_handle_t handle, int mode)
{
    if (!insertion->is_placed && mode & (STARPU_W | STARPU_REDUX)) {
        if (!handle)
            return -EINVAL;
        int owner = sp_mpi.starpu_mpi_data_get_rank(handle);
        insertion->has_two_owners |= insertion->rank != NO_RANK && insertion->rank != owner;
        insertion->rank = owner;
    }
    int status = sp_array_reserve(&insertion->accesses, insertion->accesses.count + 1);
    if (!status)
        insertion->accesses.items[insertion->accesses.count++] =
            (struct starpu_data_descr){.handle = handle, .mode = (enum starpu_data_access_mode)mode};
    return status;
}

static int add_array(struct insertion *insertion, struct arguments *arguments,
                     const struct starpu_codelet *codelet, bool has_modes)
{
    void *array = next_pointer(arguments);
    const struct starpu_data_descr *accesses = array;
    const starpu_data_handle_t *handles = array;
    int status = 0;
    for (int i = 0, count = next_int(arguments); !status && i < count; i++)
        status = has_modes
                     ? add_access(insertion, accesses[i].handle, (int)accesses[i].mode)
                     : add_access(insertion, handles[i],
                                  (int)(codelet->dyn_modes ? codelet->dyn_modes
                                                           : codelet->modes)[insertion->accesses.count]);
    return status;
}

static void place(struct insertion *insertion, int rank)
{
    if (rank == NO_RANK)
        return;
    insertion->rank = rank;
    insertion->is_placed = true;
    insertion->has_two_owners = false;
}

static void skip_values(struct arguments *arguments, int keyword)
{
    switch (keyword) {
    case STARPU_FLOPS:
        if (arguments->list)
            (void)va_arg(*arguments->list, double); // NOLINT(clang-analyzer-valist.Uninitialized)
        else if (arguments->are_fortrans)
            next_word(arguments);
        break;
    case STARPU_VALUE:
    case STARPU_CL_ARGS:
    case STARPU_CL_ARGS_NFREE:
    case STARPU_TASK_DEPS_ARRAY:
    case STARPU_TASK_END_DEPS_ARRAY:
    case STARPU_CALLBACK_WITH_ARG:
    case STARPU_CALLBACK_WITH_ARG_NFREE:
    case STARPU_TASK_WORKERIDS:
#ifdef STARPU_NODE_ARRAY
    case STARPU_NODE_ARRAY:
#endif
        next_word(arguments);
        __attribute__((fallthrough));
    default:
        next_word(arguments);
    }
}

static int read_insertion(struct insertion *insertion, struct arguments *arguments,
                          const struct starpu_codelet *codelet)
{
    int status = KEYWORDS_ARE_KNOWN ? 0 : -ENOTSUP;
    for (int keyword; !status && (keyword = (int)next_word(arguments));) {
        if (keyword < 0 || keyword >= STARPU_SHIFTED_MODE_MAX) {
            status = -ENOTSUP;
        } else if (keyword < 1 << STARPU_MODE_SHIFT) {
            status = add_access(insertion, next_pointer(arguments), keyword);
        } else if (keyword == STARPU_DATA_ARRAY || keyword == STARPU_DATA_MODE_ARRAY) {
            status = add_array(insertion, arguments, codelet, keyword == STARPU_DATA_MODE_ARRAY);
        } else if (keyword == STARPU_EXECUTE_ON_NODE) {
            place(insertion, next_int(arguments));
        } else if (keyword == STARPU_EXECUTE_ON_DATA) {
            starpu_data_handle_t handle = next_pointer(arguments);
            if (!insertion->is_placed)
                place(insertion, sp_mpi.starpu_mpi_data_get_rank(handle));
        } else if (keyword == STARPU_NODE_SELECTION_POLICY) {
            insertion->policy = next_int(arguments);
#ifdef STARPU_TASK_FILE
        } else if (keyword == STARPU_TASK_FILE) {
            insertion->file = next_pointer(arguments);
        } else if (keyword == STARPU_TASK_LINE) {
            insertion->line = next_int(arguments);
#endif
        } else {
            skip_values(arguments, keyword);
        }
    }
    return status;
}

/* StarPU-MPI's built-in policy: the lowest of the ranks that would have to move the most. Gives 0 or -ENOMEM.
 */
static int choose_by_most_data(struct insertion *insertion, MPI_Comm comm)
{
    int ranks;
    sp_mpi.starpu_mpi_comm_size(comm, &ranks);
    uint64_t *bytes = calloc((size_t)ranks, sizeof *bytes);
    if (!bytes)
        return -ENOMEM;
    SP_EACH (access, insertion->accesses) {
        int owner = access->handle ? sp_mpi.starpu_mpi_data_get_rank(access->handle) : NO_RANK;
        if (owner >= 0 && owner < ranks)
            bytes[owner] += sp_mpi.core->size_of_data(access->handle) *
                            (uint64_t)__builtin_popcount(access->mode & STARPU_RW);
    }
    insertion->rank = 0;
    for (int rank = 1; rank < ranks; rank++)
        if (bytes[rank] > bytes[insertion->rank])
            insertion->rank = rank;
    free(bytes);
    return 0;
}

/* A policy of the program's own is not asked: it may keep a state. */
static int choose_rank(struct insertion *insertion, MPI_Comm comm)
{
    if (insertion->rank != NO_RANK && !insertion->has_two_owners)
        return 0;
    if (insertion->policy == STARPU_MPI_NODE_SELECTION_CURRENT_POLICY)
        insertion->policy = sp_mpi.starpu_mpi_node_selection_get_current_policy();
    return insertion->policy == STARPU_MPI_NODE_SELECTION_MOST_R_DATA ? choose_by_most_data(insertion, comm)
                                                                      : -ENOTSUP;
}

static void count(MPI_Comm comm, int rank, const struct starpu_data_descr *accesses, size_t access_count)
{
    int me;
    sp_mpi.starpu_mpi_comm_rank(comm, &me);
    sp_mpi.core->count_insertion(rank == me || rank == STARPU_MPI_PER_NODE ? SP_INSERTION_EXECUTES
                                 : sp_task_concerns(accesses, (int)access_count, me)
                                     ? SP_INSERTION_COMMUNICATES
                                     : SP_INSERTION_IDLE);
}

static void count_arguments(MPI_Comm comm, const struct starpu_codelet *codelet, struct arguments *arguments)
{
    int saved_errno = errno;
    struct insertion insertion = {.rank = NO_RANK, .policy = STARPU_MPI_NODE_SELECTION_CURRENT_POLICY};
    int status = read_insertion(&insertion, arguments, codelet);
    sp_mpi.core->note_inserting_line(insertion.file, insertion.line);
    if (!status)
        status = choose_rank(&insertion, comm);
    if (!status)
        count(comm, insertion.rank, insertion.accesses.items, insertion.accesses.count);
    else if (status != -EINVAL)
        sp_mpi.core->count_insertion(SP_INSERTION_UNKNOWN);
    sp_array_free(&insertion.accesses);
    errno = saved_errno;
}

static bool is_measured(void)
{
    return sp_mpi_has_starpu() && sp_mpi.core->measures_starpu();
}

static void count_words(const uintptr_t *words)
{
    struct arguments arguments = {.words = words};
    MPI_Comm comm = sp_comm_of(next_word(&arguments));
    count_arguments(comm, next_pointer(&arguments), &arguments);
}

#define INSERTS(name)                                                                                        \
    SP_CHECK_PROTOTYPE(int, name, MPI_Comm, struct starpu_codelet *, ...);                                   \
    SP_STAND_IN_VARIADIC(name)                                                                               \
    {                                                                                                        \
        if (is_measured())                                                                                   \
            count_words(words);                                                                              \
        return (void *)SP_NEXT(name);                                                                        \
    }

/* A task that is built counts once, at the call that follows its submission. */
INSERTS(starpu_mpi_task_insert)
INSERTS(starpu_mpi_insert_task)
INSERTS(starpu_mpi_task_post_build)

static void count_from_fortran(const uintptr_t *list)
{
    struct arguments arguments = {.words = list, .are_fortrans = true};
    MPI_Comm comm = sp_comm_from_fortran(next_int(&arguments));
    count_arguments(comm, next_pointer(&arguments), &arguments);
}

#define INSERTS_FROM_FORTRAN(name)                                                                           \
    SP_STAND_IN_UNCHECKED(void, name, const uintptr_t *list)                                                 \
    {                                                                                                        \
        if (is_measured())                                                                                   \
            count_from_fortran(list);                                                                        \
        SP_NEXT(name)(list);                                                                                 \
    }

INSERTS_FROM_FORTRAN(fstarpu_mpi_task_insert)
INSERTS_FROM_FORTRAN(fstarpu_mpi_task_post_build)

#if !SP_STARPU_MPI_1_3
SP_CHECK_PROTOTYPE(int, starpu_mpi_task_post_build_v, MPI_Comm, struct starpu_codelet *, va_list);
SP_STAND_IN_UNCHECKED(int, starpu_mpi_task_post_build_v, sp_comm_word comm, struct starpu_codelet *codelet,
                      va_list list)
{
    va_list copy;
    va_copy(copy, list);
    if (is_measured())
        count_arguments(sp_comm_of(comm), codelet, &(struct arguments){.list = &copy});
    va_end(copy);
    return SP_NEXT(starpu_mpi_task_post_build_v)(comm, codelet, list);
}

typedef int exchange_function(sp_comm_word, struct starpu_task *, struct starpu_data_descr *,
                              struct starpu_mpi_task_exchange_params *, int);

/* One form calls the other, which may or may not come to its stand-in. */
static int exchange(exchange_function *function, sp_comm_word comm, struct starpu_task *task,
                    struct starpu_data_descr *accesses, struct starpu_mpi_task_exchange_params *choice,
                    int rank)
{
    static _Thread_local int depth;
    depth++;
    int status = function(comm, task, accesses, choice, rank);
    int saved_errno = errno;
    if (!--depth && !status && is_measured())
        count(sp_comm_of(comm), choice->xrank, accesses, STARPU_TASK_GET_NBUFFERS(task));
    errno = saved_errno;
    return status;
}

#define EXCHANGES(name)                                                                                      \
    SP_STAND_IN_UNCHECKED(int, name, sp_comm_word comm, struct starpu_task *task,                            \
                          struct starpu_data_descr *accesses,                                                \
                          struct starpu_mpi_task_exchange_params *choice, int rank)                          \
    {                                                                                                        \
        return exchange(SP_NEXT(name), comm, task, accesses, choice, rank);                                  \
    }

SP_CHECK_PROTOTYPE(int, starpu_mpi_task_exchange_data_before_execution, MPI_Comm, struct starpu_task *,
                   struct starpu_data_descr *, struct starpu_mpi_task_exchange_params *);
EXCHANGES(starpu_mpi_task_exchange_data_before_execution)
#if SP_STARPU_MPI_MASTER
SP_CHECK_PROTOTYPE(int, starpu_mpi_task_exchange_data_before_execution_on_node, MPI_Comm,
                   struct starpu_task *, struct starpu_data_descr *, struct starpu_mpi_task_exchange_params *,
                   int);
EXCHANGES(starpu_mpi_task_exchange_data_before_execution_on_node)
#endif
#endif
