/* A task's kernel: its codelet's name, else its performance model's, else its own, else its function's. */
#ifndef SP_PROBE_STARPU_KERNEL_NAME_H
#define SP_PROBE_STARPU_KERNEL_NAME_H

#include "probe/starpu/real.h"
#include "probe/workers/task_state.h"

/* Its number in the registry, or SP_NONE past the limit. The task has a codelet. */
uint32_t sp_kernel_at_submission(struct sp_thread *thread, const struct starpu_task *task);

/* Whether the task's worker can tell that kernel from the codelet's address alone. */
bool sp_kernel_is_usual(const struct starpu_task *task, uint32_t kernel);

/* The kernel of the codelet that runs. `state` is NULL for a plain task. The task's own name may be gone by
 * now. */
uint32_t sp_kernel_at_start(struct sp_thread *thread, const struct starpu_task *task,
                            const struct sp_task_state *state);

/* The number of the task's own name, or SP_NONE if that says no more than its kernel's, or is past the limit.
 */
uint32_t sp_name_of(struct sp_thread *thread, const struct starpu_task *task);

/* The trace's number for the file and line that submitted the task. 0 if StarPU has none, or past the limit.
 */
uint16_t sp_source_of(struct sp_thread *thread, const struct starpu_task *task);

/* The thread is about to insert a task into StarPU-MPI from there. The file may be NULL. */
void sp_note_inserting_line(const char *file, int line);

#endif
