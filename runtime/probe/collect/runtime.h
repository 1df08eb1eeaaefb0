/* What collect/ asks of the task runtime, and starpu/ provides. Each is harmless while StarPU is not running.
 */
#ifndef SP_PROBE_COLLECT_RUNTIME_H
#define SP_PROBE_COLLECT_RUNTIME_H

#include "probe/collect/tasks.h"

#include <stdatomic.h>

/* Under the session's lock. */
void sp_runtime_count(bool in_window); /* transfers between memory nodes, from now on */
void sp_runtime_forget(void);
void sp_runtime_switch_fxt(bool on);

/* Adds the buses and StarPU's settings. With `forget`, the figures start again from zero. */
void sp_runtime_describe(struct sp_profile *profile, int rank, bool forget);

/* Compares the tasks that were seen with StarPU's own count, which that resets: only when the run ends. */
void sp_runtime_count_missed_tasks(void);

/* At most so many tasks are submitted and have not ended. */
int sp_runtime_unfinished_tasks(void);

/* From any thread. */
extern atomic_bool sp_runtime_is_running, sp_runtime_fxt_is_on;

/* The task whose kernel or callback this thread is running, with its labels; or NULL. */
const void *sp_runtime_current_task(struct sp_labels *labels);

/* The task for which this thread is launching work on a CUDA device. The worker is -1 if there is none. */
struct sp_launching_task {
    int worker;
    uint32_t kernel;
    uint64_t identity;
    int64_t submit;
};
struct sp_launching_task sp_runtime_launching_task(void);

/* Put iterations, and the ends of regions and phases, into FxT's trace. */
void sp_runtime_iteration_push(unsigned long iteration);
void sp_runtime_iteration_pop(void);
void sp_runtime_mark(const char *event, const char *name);

/* Whether the program's tasks cannot be seen, for the way it was linked or for its StarPU. If so, warns once
 * with the cure. */
bool sp_runtime_is_out_of_reach(void);

/* In a forked child, which has no workers. */
void sp_runtime_detach(void);

#endif
