/* Every fact about a version of StarPU that starprof's code depends on. docs/install.md lists what is tested.
 */
#ifndef SP_PROBE_STARPU_VERSION_H
#define SP_PROBE_STARPU_VERSION_H

#include <starpu.h>
#include <starpu_scheduler.h>
#include <stdbool.h>

/* With FxT, macros that note the caller's line. */
#undef starpu_task_submit

#define SP_STARPU_1_4 (STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION >= 4)

#define SP_STARPU_1_4_7 (SP_STARPU_1_4 && STARPU_RELEASE_VERSION >= 7)

/* Master calls itself 1.4.99. */
#define SP_MASTER_RELEASE 99
#define SP_STARPU_MASTER (SP_STARPU_1_4 && STARPU_RELEASE_VERSION == SP_MASTER_RELEASE)

static inline bool sp_version_is_known(int major, int minor, int release)
{
    return major == 1 &&
           (minor == 3 ? release <= 11 : minor == 4 && (release <= 12 || release == SP_MASTER_RELEASE));
}

/* The callback that comes first after a kernel. 1.3 has only the one that follows the release of its
 * successors. */
#if SP_STARPU_1_4
#define SP_FIRST_CALLBACK epilogue_callback_func
#else
#define SP_FIRST_CALLBACK callback_func
#endif

/* The bit of HIP in a task's `where`. 1.3 has no such workers. */
#ifdef STARPU_HIP
#define SP_STARPU_HIP STARPU_HIP
#else
#define SP_STARPU_HIP 0
#endif

/* Flags of an access mode that StarPU's implicit_data_deps.c ignores. */
#if SP_STARPU_1_4
#define SP_UNORDERING_FLAGS (STARPU_SSEND | STARPU_LOCALITY | STARPU_NOFOOTPRINT)
#else
#define SP_UNORDERING_FLAGS (STARPU_SSEND | STARPU_LOCALITY)
#endif

/* The names of StarPU's own tasks: those that only carry a dependency, and those that finish a reduction. */
#define SP_SYNCHRONISING_PREFIX "_starpu_"
#define SP_REDUCING_PREFIX "redux_task_"
#define SP_COPYING_NAME "data_cpy"

static inline bool sp_task_name_begins(const struct starpu_task *task, const char *prefix)
{
    return task->name && __builtin_strncmp(task->name, prefix, __builtin_strlen(prefix)) == 0;
}

/* StarPU's files that submit the program's tasks through FxT's macros, and so put in their own line. */
#define SP_INSERTING_FILE "starpu_mpi_task_insert"
#define SP_OPENMP_FILE "openmp_runtime_support.c"

/* Where the task was submitted, or NULL. With FxT, the macros of 1.4 note that. */
static inline const char *sp_task_file(const struct starpu_task *task, int *line)
{
#if SP_STARPU_1_4
    *line = task->line;
    return task->file;
#else
    (void)task;
    *line = 0;
    return NULL;
#endif
}

/*
 * Whether StarPU may submit other tasks in place of this one's kernel. With --enable-bubble it does so when
 * the task is ready, and with master's --enable-recursive-tasks on a worker, between the two hooks.
 */
#ifdef STARPU_RECURSIVE_TASKS
#define SP_WORKERS_SPLIT_TASKS 1
#else
#define SP_WORKERS_SPLIT_TASKS 0
#endif

static inline bool sp_task_may_split(const struct starpu_task *task)
{
#if SP_WORKERS_SPLIT_TASKS
    return task->recursive_task_gen_dag_func || (task->cl && task->cl->recursive_task_gen_dag_func);
#elif defined(STARPU_BUBBLE)
    return task->bubble_gen_dag_func || (task->cl && task->cl->bubble_gen_dag_func);
#else
    (void)task;
    return false;
#endif
}

/* Whether it is one of the empty tasks that StarPU builds sequential consistency and acquisitions from. */
static inline bool sp_task_only_synchronises(const struct starpu_task *task)
{
    return !task->cl &&
           (task->type != STARPU_TASK_TYPE_NORMAL || sp_task_name_begins(task, SP_SYNCHRONISING_PREFIX));
}

/* StarPU calls no hook at the end of its own tasks, and 1.3 does not mark all of them. */
static inline bool sp_task_is_internal(const struct starpu_task *task)
{
    if (SP_STARPU_1_4)
        return task->no_submitorder;
    return task->type != STARPU_TASK_TYPE_NORMAL || sp_task_name_begins(task, SP_REDUCING_PREFIX) ||
           sp_task_name_begins(task, SP_COPYING_NAME) || sp_task_name_begins(task, "execute_on_");
}

/* The function behind every acquisition with a callback: its parameters, and the places of those that we use.
 */
#if SP_STARPU_MASTER
#define SP_ACQUIRE_PARAMETERS                                                                                \
    starpu_data_handle_t, starpu_data_handle_t *, int, enum starpu_data_access_mode,                         \
        void (*)(void *, double), void (*)(void *, int *, enum starpu_data_access_mode), void (*)(void *),   \
        void *, int, int, long *, long *, int
enum {
    SP_ACQUIRE_MODE = 3,
    SP_ACQUIRE_SOON,
    SP_ACQUIRE_PLACEMENT,
    SP_ACQUIRE_CALLBACK
};
#elif SP_STARPU_1_4
#define SP_ACQUIRE_PARAMETERS                                                                                \
    starpu_data_handle_t, int, enum starpu_data_access_mode,                                                 \
        void (*)(void *, int *, enum starpu_data_access_mode), void (*)(void *), void *, int, int, long *,   \
        long *, int
enum {
    SP_ACQUIRE_MODE = 2,
    SP_ACQUIRE_PLACEMENT,
    SP_ACQUIRE_CALLBACK
};
#else
#define SP_ACQUIRE_PARAMETERS                                                                                \
    starpu_data_handle_t, int, enum starpu_data_access_mode, void (*)(void *), void *, int, int, long *,     \
        long *
enum {
    SP_ACQUIRE_MODE = 2,
    SP_ACQUIRE_CALLBACK
};
#endif

/* The codes of FxT's events, and its bit for those that StarPU never stops. */
enum {
    SP_FXT_START_CODELET_BODY = 0x5102,
    SP_FXT_END_CODELET_BODY = 0x5103,
    SP_FXT_TASK_NAME = 0x512b,
    SP_FXT_TASK_EXCLUDE_FROM_DAG = 0x5187,
    SP_FXT_META_EVENTS = 1 << 0
};

#endif
