/*
 * A kernel's time runs from its call to its return. StarPU's hook comes later, once it has released the
 * task's data and handed it to all that waited for it, which can take longer than the kernel. So the kernel
 * ends at the first thing that the worker does which it could not have done while the task held its data.
 */
#include "probe/starpu/tasks.h"
#include "probe/starpu/trace.h"

/* Beyond so many pairs of buffers, comparing would cost more than the release. */
#define MOST_PAIRS 4096

/* The task whose kernel this worker is running, or whose data it is releasing. Any other may be freed. */
static const struct starpu_task *held_task(const struct sp_round *round)
{
    return round && sp_round_is_in_kernel(round) && round->task == sp_real.task_get_current() ? round->task
                                                                                              : NULL;
}

static bool locks(enum starpu_data_access_mode mode)
{
    return mode & STARPU_RW && !(mode & (STARPU_SCRATCH | STARPU_REDUX));
}

static bool excludes(const struct starpu_task *task, starpu_data_handle_t handle,
                     enum starpu_data_access_mode mode)
{
    for (unsigned i = 0, count = locks(mode) ? sp_buffer_count(task) : 0; i < count; i++)
        if (STARPU_TASK_GET_HANDLE(task, i) == handle && locks(sp_buffer_mode(task, i)) &&
            (mode | sp_buffer_mode(task, i)) & STARPU_W)
            return true;
    return false;
}

static void end_kernel(struct sp_round *round, int64_t now)
{
    sp_kernel_ends(round, sp_task_has_callback(round->task), now);
}

void sp_kernel_may_have_released(struct sp_round *round, const struct starpu_task *ready)
{
    int64_t now = sp_quick_ns();
    const struct starpu_task *task = held_task(round);
    /* A kernel may submit a task that skips its dependencies. */
    if (!task || ready == sp_last_submitted ||
        sp_buffer_count(task) * (uint64_t)sp_buffer_count(ready) > MOST_PAIRS)
        return;
    for (unsigned i = 0, count = sp_buffer_count(ready); i < count; i++)
        if (excludes(task, STARPU_TASK_GET_HANDLE(ready, i), sp_buffer_mode(ready, i))) {
            end_kernel(round, now);
            return;
        }
}

void sp_acquisition_calls_back(starpu_data_handle_t handle, enum starpu_data_access_mode mode)
{
    struct sp_round *round = sp_this_round();
    const struct starpu_task *task = held_task(round);
    if (task && excludes(task, handle, mode))
        end_kernel(round, sp_quick_ns());
    if (round)
        sp_round_calls_back(round);
}

void sp_reduction_begins(void)
{
    struct sp_round *round = sp_this_round();
    if (held_task(round) && round->clock->is_cpu &&
        round->submitted_before == sp_backlog_own(SP_COUNT_SUBMITTED))
        end_kernel(round, sp_quick_ns());
}
