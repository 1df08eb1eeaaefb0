/*
 * What the hook keeps of a task.
 *
 * It lives behind the task's profiling_info. StarPU uses one that is there already and frees it with the
 * task, so this takes no allocation of its own, and the callback's argument is never touched. A task that
 * comes with a profiling_info of the program's keeps it, and has its state in a table instead.
 */
#ifndef SP_STARPU_TASK_STATE_H
#define SP_STARPU_TASK_STATE_H

#include "starpu/trace_tasks.h"

typedef void sp_callback(void *);

struct sp_task_state {
    struct starpu_profiling_task_info info; /* not in use if the state is in the table */
    const void *mark;

    /* Taken at submission, since the codelet and the handles may be gone by the callback. */
    uint32_t kernel;
    struct sp_labels labels;
    uint64_t bytes;
    sp_callback *replaced; /* the program's value of the hooked field */
    sp_callback *callback; /* what StarPU would have called: that, or the codelet's */

    struct sp_traced_task *traced; /* behind this struct, or NULL */

    int64_t counted_end; /* of the last execution that was counted */
    bool recorded;       /* that one is in the trace */

    /* On 1.3, for a task that is submitted again while the callback of its last run is still to come. */
    atomic_flag lock;
    unsigned awaited_callbacks, late_callbacks;
    sp_callback *late_callback;
};

/* NULL if the task has none. */
struct sp_task_state *sp_task_state_of(const struct starpu_task *task);

/* For a task that has none. NULL without memory. */
struct sp_task_state *sp_task_state_add(struct starpu_task *task);

#endif
