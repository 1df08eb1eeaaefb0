/* What the trace keeps of a task from its submission to its end. */
#ifndef SP_STARPU_TRACE_TASKS_H
#define SP_STARPU_TRACE_TASKS_H

#include "collect/recorder.h"
#include "collect/tasks.h"
#include "starpu/state.h"

struct sp_traced_task {
    uint64_t identity, submitter;
    int64_t regenerated;     /* when StarPU submitted it again by itself, or 0 */
    int64_t released;        /* on 1.3, when it became ready with nothing to execute, or 0 */
    uint64_t *more_accesses; /* in place of `accesses`, if those have too little room */
    uint32_t thread, count, capacity;
    bool declared; /* it takes part in a declared dependency */
    bool follows_itself;
    uint64_t accesses[];
};

static inline bool sp_starpu_is_traced(void)
{
    return sp_recorder_is_on() && sp_starpu_is_measured();
}

/* From the task hook: the task's state, or NULL. With `create`, one not yet submitted gets its state now. */
struct sp_traced_task *sp_traced_task_of(struct starpu_task *task, bool create);

/* The bytes that the task's state takes, and their preparation once they are zeroed. */
size_t sp_traced_task_size(const struct starpu_task *task);
void sp_traced_task_prepare(struct sp_traced_task *traced, size_t size);

/* Whether a task with no codelet carries dependencies that we can see. StarPU's own such tasks do not. */
static inline bool sp_traced_task_is_link(const struct sp_traced_task *traced, const struct starpu_task *task)
{
    return traced->declared || task->use_tag;
}

/* `ordered` is false for a submission that skips dependencies. */
void sp_trace_task_submitted(struct sp_traced_task *traced, const struct starpu_task *task, bool ordered);
void sp_trace_task_regenerated(struct sp_traced_task *traced);

/* The worker is -1 for a task that was not executed. `finished` is NULL if it does not count, or was refused.
 */
void sp_trace_task_ended(struct sp_traced_task *traced, const struct starpu_task *task,
                         const struct sp_finished_task *finished);

/* Once the program's callback has returned, for a task that this thread's worker has executed. */
void sp_trace_callback_ended(void);

/* The identity of the task or acquisition whose kernel or callback this thread is running, or 0. */
uint64_t sp_trace_current_identity(void);

/* While an acquisition's callback runs on this thread, its identity. */
extern SP_THREAD_LOCAL uint64_t sp_trace_acquisition;

/* The key of an access. */
uint64_t sp_trace_access(starpu_data_handle_t handle, enum starpu_data_access_mode mode, bool ordered);

/*
 * Around a blocking call. The first gives the instant, or 0 if the call is none of the program's own waits:
 * it is within another, or on a worker. The second is true if it was.
 */
int64_t sp_trace_wait_begin(void);
bool sp_trace_wait_leave(int64_t begin);

/* Leaves the wait, and records it. */
void sp_trace_wait_end(int64_t begin, enum sp_wait_kind kind, uint32_t limit, const uint64_t *keys,
                       uint32_t count);

/* Under the session's lock, once StarPU has started. */
void sp_trace_attach(void);

#endif
