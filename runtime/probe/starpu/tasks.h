/* A task's way from its submission to its end. The policy's hooks call these, only while StarPU is measured.
 */
#ifndef SP_PROBE_STARPU_TASKS_H
#define SP_PROBE_STARPU_TASKS_H

#include "probe/starpu/task_state.h"

/* What a stand-in knows of the submission that it passes on, and a hook cannot see. */
struct sp_submission {
    const struct starpu_task *task;
    bool is_again; /* the task has run before */
    bool skips_dependencies;
    uint64_t identity; /* which the hook fills in, in trace mode */
};
extern SP_THREAD_LOCAL struct sp_submission sp_submission;

/* submission.c */
void sp_task_submitted(struct starpu_task *task);

/* The state of a task that reaches a worker without having passed the hook. NULL without memory. */
struct sp_task_state *sp_task_adopt(struct starpu_task *task);

/* Of the task or acquisition whose kernel or callback this thread is running, or 0. */
uint64_t sp_current_identity(void);

/* execution.c. The first gives 0 or -ENOMEM, under the session's lock. */
int sp_execution_attach(void);
void sp_task_ready(struct starpu_task *task);
void sp_task_pinned(struct starpu_task *task);
void sp_task_starts(struct starpu_task *given);
void sp_task_ends(struct starpu_task *given);

/* Ends the piece of the task that this thread's worker is running, if it is. */
void sp_task_stops(const struct starpu_task *task);

/* StarPU submits a reduction as a worker releases its last contribution: unless the kernel caused that, it
 * has ended. */
void sp_reduction_begins(void);

/* Around the policy's search for a task. The first gives what the second takes: NULL on a thread that is no
 * worker. */
struct sp_seat *sp_worker_looks(void);
void sp_worker_found(struct sp_seat *seat, const struct starpu_task *task);

/* If this thread's worker has just ended a task, it now runs the callback of something that this has
 * released. */
void sp_worker_calls_back(void);

/* The workers go on after starpu_pause. */
void sp_workers_resume(void);

/* The state of the latest task of this thread's worker, or NULL. Unless `task` is NULL, only if it is that
 * one. */
const struct sp_task_state *sp_latest_task(const struct starpu_task *task);

/* The only callback of ours that a task has after its kernel. It ends the task, and calls the one that it
 * stands in for.
 */
void sp_task_calls_back(void *argument);
void sp_task_wrap(struct starpu_task *task, struct sp_task_state *state);

/* Records a task that has no kernel as ending now, or with SP_TASK_UNTIMED as ending with its last
 * predecessor. */
void sp_task_passes(struct starpu_task *task, struct sp_task_state *state, unsigned flags);

#endif
