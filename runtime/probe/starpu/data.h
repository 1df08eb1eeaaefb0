/* What the hooks tell starpu/data/, which measures the memory nodes and the copies between them. */
#ifndef SP_PROBE_STARPU_DATA_H
#define SP_PROBE_STARPU_DATA_H

#include "core/model/profile.h"
#include "probe/starpu/real.h"

/* Once StarPU has started, before it shuts down, and after: in between it may print its own statistics. */
void sp_data_attach(void);
void sp_data_stop(void);
void sp_data_detach(void);

/* Adds the buses and the memory nodes. */
void sp_data_describe(struct sp_profile *profile, int rank, bool forget);

/* Whether there are several memory nodes. A program may add a disk at any time. */
extern atomic_bool sp_several_nodes;

static inline bool sp_data_may_move(void)
{
    return atomic_load_explicit(&sp_several_nodes, memory_order_relaxed);
}

/* For a task that has a codelet, where data may move. */
void sp_data_task_submitted(const struct starpu_task *task);

/* Gives the bytes of the task's buffers. It holds them now, so no kernel is changing what their sizes come
 * from. */
uint64_t sp_data_task_starts(const struct starpu_task *task);

/* The bytes of the data, or 0 if its interface does not tell. Only while a task or an acquisition holds it.
 */
uint64_t sp_interface_size(starpu_data_handle_t handle);

/* Whether that size comes from StarPU's own code, which reads only the data's dimensions. */
bool sp_interface_is_builtin(starpu_data_handle_t handle);

/* The program's call has just made the handle: by registering it, or as that part of `whole`. */
void sp_datum_is_made(const starpu_data_handle_t *handle, starpu_data_handle_t whole, unsigned part);

/* Tells the trace which datum the handle stands for from this instant on, and gives its number. */
uint64_t sp_datum_record(starpu_data_handle_t handle, int64_t instant);

/* The program, or StarPU-MPI, has got hold of the data in this mode. */
void sp_data_acquired(starpu_data_handle_t handle, enum starpu_data_access_mode mode);

/* The asynchronous copies whose end is awaited. None without a trace. */
extern atomic_uint sp_pending_copies;

void sp_data_poll_slowly(bool is_idle);

/* Records the copies that have ended. Idle workers call this in a tight loop, and most of them are turned
 * away. */
static inline void sp_data_poll(bool is_idle)
{
    if (atomic_load_explicit(&sp_pending_copies, memory_order_relaxed))
        sp_data_poll_slowly(is_idle);
}

#endif
