/* What the trace learns of tasks, handles and waits. Only while sp_starpu_is_traced(). */
#ifndef SP_PROBE_STARPU_TRACE_H
#define SP_PROBE_STARPU_TRACE_H

#include "core/base/clock.h"
#include "probe/collect/recorder.h"
#include "probe/starpu/real.h"
#include "probe/workers/task_state.h"

static inline bool sp_starpu_is_traced(void)
{
    return sp_recorder_is_on() && sp_starpu_is_measured();
}

/* Too many buffers are for StarPU to refuse. */
static inline unsigned sp_buffer_count(const struct starpu_task *task)
{
    unsigned count = task->cl ? (unsigned)STARPU_TASK_GET_NBUFFERS(task) : 0;
    return count <= (task->dyn_handles ? SP_RECORD_MAX_KEYS : STARPU_NMAXBUFS) ? count : 0;
}

static inline enum starpu_data_access_mode sp_buffer_mode(const struct starpu_task *task, unsigned buffer)
{
    const struct starpu_codelet *codelet = task->cl;
    bool on_task = codelet->nbuffers == STARPU_VARIABLE_NBUFFERS || task->dyn_modes;
    const enum starpu_data_access_mode *many = on_task ? task->dyn_modes : codelet->dyn_modes;
    if (many)
        return many[buffer];
    return buffer >= STARPU_NMAXBUFS ? STARPU_RW : on_task ? task->modes[buffer] : codelet->modes[buffer];
}

/* Under the session's lock, once StarPU has started. */
void sp_trace_attach(void);

/* While an acquisition's callback runs on this thread, its identity. */
extern SP_THREAD_LOCAL uint64_t sp_trace_acquisition;

/* The key of an access. The first to an address after sp_trace_handle_ends begins a new handle. */
uint64_t sp_trace_access(starpu_data_handle_t handle, enum starpu_data_access_mode mode, bool ordered);
void sp_trace_handle_ends(starpu_data_handle_t handle);

/* Also while nothing is traced: the next handle at this address stands for another datum. */
void sp_trace_handle_is_freed(starpu_data_handle_t handle);

/* As a task's record has it. */
static inline unsigned sp_key_mode(enum starpu_data_access_mode mode)
{
    _Static_assert((int)STARPU_R == SP_KEY_READS && (int)STARPU_W == SP_KEY_WRITES &&
                       (int)STARPU_SCRATCH == SP_KEY_IS_SCRATCH,
                   "the record's bits are StarPU's");
    return mode & (STARPU_RW | STARPU_SCRATCH);
}

/* Takes the task's accesses into its state. `ordered` is false for a submission that skips dependencies. */
void sp_trace_take_accesses(struct sp_task_state *state, const struct starpu_task *task, bool ordered);

/* Fills the record of a task that ends at `end`, as if it had no kernel. It points into the state. */
void sp_trace_describe(struct sp_record *record, const struct sp_task_state *state,
                       const struct starpu_task *task, int64_t end);

/* The identity of a task that the program names, also before its submission. 0 without memory. */
uint64_t sp_trace_identity(const struct starpu_task *task);

void sp_trace_depend(enum sp_record_type type, uint64_t subject, const uint64_t *keys, unsigned count);

/*
 * Records the dependencies on this task that StarPU has declared by itself: for STARPU_TASK_DEPS_ARRAY,
 * within a reduction, in its OpenMP layer. Needed where it binds its own calls. Call it before the task
 * releases them.
 */
void sp_trace_successors(const struct sp_task_state *state, struct starpu_task *task);

/* A task is submitted from within StarPU, as by starpu_task_insert. */
void sp_trace_note_insertion(void);

/*
 * Around a blocking call, also while nothing is traced. The first gives the instant, or 0 if the call is none
 * of the program's own waits: it is within another, or on a worker. The second is true if it was one.
 */
int64_t sp_trace_wait_begin(void);
bool sp_trace_wait_leave(int64_t begin);

/* Leaves the wait, and records it. */
void sp_trace_wait_end(int64_t begin, enum sp_wait_kind kind, uint32_t limit, const uint64_t *keys,
                       uint32_t count);

/* The kind of a wait for all the tasks of that scheduling context, or for NULL of this thread's current one.
 */
enum sp_wait_kind sp_wait_kind_in(const unsigned *context);

/* Whether a blocking call of this thread would be one of the program's own waits. */
bool sp_trace_may_wait(void);

#endif
