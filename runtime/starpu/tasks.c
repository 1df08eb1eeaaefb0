/* The hook that sees every task: its submission, and a callback at its end. */
#include "collect/regions.h"
#include "collect/runtime.h"
#include "collect/window.h"
#include "starpu/counters.h"
#include "starpu/kernel_name.h"
#include "starpu/task_state.h"

#include <math.h>
#include <sched.h>

/* 1.4's epilogue runs before anyone can learn that the task has ended. 1.3 has only the late callback. */
#if SP_STARPU_1_4
#define HOOKED_FIELD epilogue_callback_func
#else
#define HOOKED_FIELD callback_func
#endif

static void task_ended(void *argument);

/* A copy of a task in flight, as StarPU makes to retry one, has our hook in place of its original's callback.
 */
static void unhook_copy(struct starpu_task *task)
{
    const struct starpu_task *current = sp_real.task_get_current();
    const struct sp_task_state *original = current ? sp_task_state_of(current) : NULL;
    task->HOOKED_FIELD = original ? original->replaced : NULL;
}

static struct sp_task_state *hook(struct starpu_task *task)
{
    struct sp_task_state *state = sp_task_state_of(task);
    if (state)
        return state;
    if (!task->profiling_info && task->HOOKED_FIELD == task_ended)
        unhook_copy(task);
    return sp_task_state_add(task);
}

struct sp_traced_task *sp_traced_task_of(struct starpu_task *task, bool create)
{
    const struct sp_task_state *state = create ? hook(task) : sp_task_state_of(task);
    return state ? state->traced : NULL;
}

const void *sp_runtime_current_task(struct sp_labels *labels)
{
    const struct starpu_task *task = sp_starpu_is_measured() ? sp_real.task_get_current() : NULL;
    const struct sp_task_state *state = task ? sp_task_state_of(task) : NULL;
    if (state)
        *labels = state->labels;
    return task;
}

static void lock(struct sp_task_state *state)
{
    while (!SP_STARPU_1_4 && atomic_flag_test_and_set_explicit(&state->lock, memory_order_acquire))
        sched_yield();
}

static void unlock(struct sp_task_state *state)
{
    if (!SP_STARPU_1_4)
        atomic_flag_clear_explicit(&state->lock, memory_order_release);
}

/*
 * A task that StarPU completes on no worker, such as a STARPU_NOWHERE one, has no new end time, and only the
 * trace keeps it. True if the task was executed and is in the trace.
 */
static bool count(struct starpu_task *task, struct sp_task_state *state)
{
    const struct starpu_profiling_task_info *info = task->profiling_info;
    int64_t end = sp_timespec_ns(info->end_time);
    bool executed = end != state->counted_end;
    if ((!executed && !state->traced) || !sp_starpu_is_measured())
        return false;
    state->counted_end = end;
    struct sp_finished_task finished = {.kernel = state->kernel,
                                        .labels = state->labels,
                                        .worker = executed ? info->workerid : -1,
                                        .start = sp_starpu_instant(info->start_time),
                                        .end = executed ? sp_starpu_instant(info->end_time) : sp_clock_ns(),
                                        .flops = task->flops > 0 && isfinite(task->flops) ? task->flops : 0,
                                        .bytes = state->bytes};
    struct sp_thread *thread = sp_thread();
    if (!thread)
        return false;
    sp_gate_enter(thread);
    if (executed) {
        sp_task_count(thread, &finished);
        sp_counters_see_task(&finished);
    }
    bool recorded = state->traced && sp_windows_hold(finished.end);
    if (state->traced)
        sp_trace_task_ended(state->traced, task, recorded ? &finished : NULL);
    sp_gate_leave(thread);
    return executed && recorded;
}

/* Under the task's lock. */
static void arm(struct starpu_task *task, struct sp_task_state *state)
{
    if (task->HOOKED_FIELD != task_ended)
        state->replaced = task->HOOKED_FIELD;
    state->callback =
        SP_STARPU_1_4 || state->replaced || !task->cl ? state->replaced : task->cl->callback_func;
    task->HOOKED_FIELD = task_ended;
    state->awaited_callbacks = state->late_callbacks + 1;
}

static void disarm(struct starpu_task *task, struct sp_task_state *state)
{
    if (!--state->awaited_callbacks && task->HOOKED_FIELD == task_ended)
        task->HOOKED_FIELD = state->replaced;
}

/* What a kernel or a callback has left open would take in every later task of its thread. */
static void end_labels_of(const struct starpu_task *task)
{
    struct sp_thread *thread = sp_this_thread;
    if (thread && thread->region && thread->outermost_task == task)
        sp_regions_end_all(thread, "its task ends");
    if (thread && thread->iterating_task == task)
        thread->iteration_depth = 0;
}

#if SP_STARPU_1_4
static void call_back(void *argument)
{
    struct starpu_task *task = sp_real.task_get_current();
    const struct sp_task_state *state = sp_task_state_of(task);
    bool recorded = state->recorded;
    task->callback_func = state->replaced;
    state->callback(argument);
    end_labels_of(task);
    if (recorded)
        sp_trace_callback_ended();
}

/*
 * On 1.4 the program's callback comes after the hook. It is wrapped only for a task that StarPU destroys: any
 * other may be changed and submitted again by another thread before the callback has begun.
 */
static void wrap_callback(struct starpu_task *task, struct sp_task_state *state, bool recorded)
{
    if (!task->destroy || task->regenerate || !task->cl)
        return;
    state->recorded = recorded;
    state->replaced = task->callback_func;
    state->callback = task->callback_func ? task->callback_func : task->cl->callback_func;
    if (state->callback)
        task->callback_func = call_back;
}
#endif

static void task_ended(void *argument)
{
    struct starpu_task *task = sp_real.task_get_current();
    struct sp_task_state *state = sp_task_state_of(task);
    if (!state)
        return;
    end_labels_of(task);

    lock(state);
    sp_callback *callback = state->late_callbacks ? state->late_callback : state->callback;
    bool recorded = false;
    if (state->late_callbacks)
        state->late_callbacks--;
    else
        recorded = count(task, state);
    disarm(task, state);
    unlock(state);

    if (callback) {
        callback(argument);
        end_labels_of(task);
    }
    if (callback && recorded)
        sp_trace_callback_ended();
#if SP_STARPU_1_4
    wrap_callback(task, state, recorded);
#endif
    /* StarPU resubmits a regenerated task by a path of its own. */
    if (task->regenerate) {
        lock(state);
        arm(task, state);
        if (state->traced)
            sp_trace_task_regenerated(state->traced);
        unlock(state);
    }
}

static uint64_t size_of_buffers(const struct starpu_task *task)
{
    uint64_t bytes = 0;
    for (unsigned i = 0, count = (unsigned)STARPU_TASK_GET_NBUFFERS(task); i < count; i++) {
        /* Too many buffers are for StarPU to refuse. */
        starpu_data_handle_t handle =
            task->dyn_handles || i < STARPU_NMAXBUFS ? STARPU_TASK_GET_HANDLE(task, i) : NULL;
        const struct starpu_data_interface_ops *interface =
            handle ? sp_real.data_get_interface_ops(handle) : NULL;
        if (interface && interface->get_size)
            bytes += interface->get_size(handle);
    }
    return bytes;
}

static int submit(struct starpu_task *task, int (*real_submit)(struct starpu_task *))
{
    struct sp_thread *thread = sp_thread();
    struct sp_task_state *state = hook(task);
    if (!state || !thread)
        return real_submit(task);
    struct sp_labels labels = sp_labels_now(thread);

    lock(state);
    if (!SP_STARPU_1_4 && state->awaited_callbacks > state->late_callbacks &&
        task->status == STARPU_TASK_FINISHED) {
        count(task, state);
        state->late_callbacks++;
        state->late_callback = state->callback;
    }
    state->counted_end = sp_timespec_ns(task->profiling_info->end_time);
    state->labels = labels;
    bool has_codelet = task->cl;
    if (has_codelet) {
        state->kernel = sp_kernel_of(thread, task);
        state->bytes = size_of_buffers(task);
    }
    struct sp_traced_task *traced = state->traced;
    if (has_codelet || (traced && sp_traced_task_is_link(traced, task)))
        arm(task, state);
    if (traced)
        sp_trace_task_submitted(traced, task, real_submit == sp_real.task_submit);
    unlock(state);

    /* Once StarPU has accepted it, the task may be gone at any moment. */
    uint64_t identity = traced ? traced->identity : 0;
    int64_t wait_begin = traced && task->synchronous ? sp_trace_wait_begin() : 0;
    int status = real_submit(task);
    if (wait_begin)
        sp_trace_wait_end(wait_begin, SP_WAIT_TASK, 0, &identity, 1);
    if (status == -ENODEV && has_codelet) {
        lock(state);
        if (traced)
            sp_trace_task_ended(traced, task, NULL);
        disarm(task, state);
        unlock(state);
    }
    return status;
}

int starpu_task_submit(struct starpu_task *task)
{
    sp_real_find();
    return sp_starpu_is_measured() && task ? submit(task, sp_real.task_submit) : sp_real.task_submit(task);
}

#if SP_STARPU_1_4
int starpu_task_submit_nodeps(struct starpu_task *task)
{
    sp_real_find();
    return sp_starpu_is_measured() && task ? submit(task, sp_real.task_submit_nodeps)
                                           : sp_real.task_submit_nodeps(task);
}
#endif
