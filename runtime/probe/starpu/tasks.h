/* A task's way from its submission to its end. The policy's hooks call these, only while StarPU is measured.
 */
#ifndef SP_PROBE_STARPU_TASKS_H
#define SP_PROBE_STARPU_TASKS_H

#include "probe/starpu/real.h"
#include "probe/workers/round.h"

/* NULL on a thread that is no worker. One thread may drive several, as for the streams of a GPU. */
static inline struct sp_round *sp_this_round(void)
{
    struct sp_thread *thread = sp_this_thread;
    return thread && thread->round ? thread->round : sp_round_of(sp_real.worker_get_id());
}

static inline bool sp_task_has_kernel(const struct starpu_task *task)
{
    return task->cl && task->where != STARPU_NOWHERE;
}

static inline bool sp_task_has_callback(const struct starpu_task *task)
{
    return task->callback_func || (task->cl && task->cl->callback_func);
}

/* submission.c */

/* What a stand-in knows of the submission that it passes on, and a hook cannot see. */
struct sp_submission {
    const struct starpu_task *task;
    bool is_again; /* the task has run before */
    bool skips_dependencies;
    uint64_t identity; /* which the hook fills in, in trace mode */
};
extern SP_THREAD_LOCAL struct sp_submission sp_submission;

/* By this thread. It may be freed. */
extern SP_THREAD_LOCAL const struct starpu_task *sp_last_submitted;

void sp_task_submitted(struct starpu_task *task);

/* A state for a task that needs one, and reaches a worker without. NULL without memory. */
struct sp_task_state *sp_task_adopt(struct starpu_task *task);

/* Of the task or acquisition whose kernel or callback this thread is running, or 0. */
uint64_t sp_current_identity(void);

/* execution.c. The first gives 0 or -ENOMEM, under the session's lock. */
int sp_execution_attach(void);
void sp_task_ready(struct starpu_task *task);
void sp_task_pinned(struct starpu_task *task);
void sp_task_taken(struct sp_round *round, const struct starpu_task *task);
void sp_task_starts(struct starpu_task *given);
void sp_task_ends(struct starpu_task *given);

/* Ends the kernel of the round's task, which still exists. */
void sp_kernel_ends(struct sp_round *round, bool has_callback, int64_t now);

/* Ends the piece of the task that this thread's worker is running, if it is. */
void sp_task_stops(const struct starpu_task *task);

/* The last that a thread does with a task's state: the program may submit the task again, or StarPU free it.
 */
void sp_task_leave(const struct sp_round *round, struct starpu_task *task);

/* release.c: signs that a kernel has ended. A task is ready, or an acquisition is granted, on its thread. */
void sp_kernel_may_have_released(struct sp_round *round, const struct starpu_task *ready);
void sp_acquisition_calls_back(starpu_data_handle_t handle, enum starpu_data_access_mode mode);

/* StarPU submits a reduction as a worker releases its last contribution, unless the kernel caused that. */
void sp_reduction_begins(void);

/* callbacks.c. The only callback of ours that a task has after its kernel ends the task, and calls its own.
 */
void sp_task_calls_back(void *argument);
void sp_task_wrap(struct starpu_task *task, struct sp_task_state *state);

/* Records a task that has no kernel as ending now, or with SP_TASK_UNTIMED as ending with its last
 * predecessor. */
void sp_task_passes(struct starpu_task *task, struct sp_task_state *state, unsigned flags);

/* On a worker, around a task that may be split there: tells its round if it is. */
void sp_task_watch_split(struct starpu_task *task);
void sp_task_unwatch_split(struct starpu_task *task);

#endif
