/*
 * The hook that sees every task: its submission, and a callback at its end.
 *
 * What we keep of a task lives behind its profiling_info. StarPU uses one that is there already and frees it
 * with the task, so this takes no allocation of its own, and the callback's argument is never touched.
 */
#include "collect/regions.h"
#include "collect/runtime.h"
#include "collect/window.h"
#include "starpu/counters.h"
#include "starpu/kernel_name.h"
#include "starpu/trace_tasks.h"

#include <malloc.h>
#include <math.h>
#include <sched.h>
#include <string.h>

/* 1.4's epilogue runs before anyone can learn that the task has ended. 1.3 has only the late callback. */
#if SP_STARPU_1_4
#define HOOKED_FIELD epilogue_callback_func
#else
#define HOOKED_FIELD callback_func
#endif

typedef void callback_function(void *);

struct hooked_task {
    struct starpu_profiling_task_info info;
    const void *mark; /* tells ours from one that StarPU allocated */

    /* Taken at submission, since the codelet and the handles may be gone by the callback. */
    uint32_t kernel;
    struct sp_labels labels;
    uint64_t bytes;
    callback_function *replaced; /* the program's value of the hooked field */
    callback_function *callback; /* what StarPU would have called: that, or the codelet's */

    struct sp_traced_task *traced; /* behind this struct, or NULL */

    int64_t counted_end; /* of the last execution that was counted */

    /* On 1.3, for a task that is submitted again while the callback of its last run is still to come. */
    atomic_flag lock;
    unsigned awaited_callbacks, late_callbacks;
    callback_function *late_callback;
};

static void task_ended(void *argument);

static struct hooked_task *hooked(const struct starpu_task *task)
{
    struct hooked_task *state = (struct hooked_task *)task->profiling_info;
    return state && malloc_usable_size(state) >= sizeof *state && state->mark == state ? state : NULL;
}

/* A copy of a task in flight, as StarPU makes to retry one, has our hook in place of its original's callback.
 */
static void unhook_copy(struct starpu_task *task)
{
    const struct starpu_task *current = sp_real.task_get_current();
    const struct hooked_task *original = current ? hooked(current) : NULL;
    task->HOOKED_FIELD = original ? original->replaced : NULL;
}

static struct hooked_task *hook(struct starpu_task *task)
{
    struct starpu_profiling_task_info *info = task->profiling_info;
    struct hooked_task *state = hooked(task);
    if (state)
        return state;
    if (!info && task->HOOKED_FIELD == task_ended)
        unhook_copy(task);
    size_t traced_size = sp_recorder_is_on() ? sp_traced_task_size(task) : 0;
    if (!(state = calloc(1, sizeof *state + traced_size))) {
        sp_recorder_add_gap(SP_GAP_MEMORY);
        return NULL;
    }
    if (info)
        state->info = *info;
    state->mark = state;
    if (traced_size) {
        state->traced = (struct sp_traced_task *)(state + 1);
        sp_traced_task_prepare(state->traced, traced_size);
        /* Another thread may be declaring a dependency on the task. */
        if (!__sync_bool_compare_and_swap(&task->profiling_info, info, &state->info)) {
            free(state);
            return hooked(task);
        }
    } else {
        task->profiling_info = &state->info;
    }
    free(info);
    return state;
}

struct sp_traced_task *sp_traced_task_of(struct starpu_task *task, bool create)
{
    const struct hooked_task *state = create && !task->profiling_info ? hook(task) : hooked(task);
    return state ? state->traced : NULL;
}

const void *sp_runtime_current_task(struct sp_labels *labels)
{
    const struct starpu_task *task = sp_starpu_is_measured() ? sp_real.task_get_current() : NULL;
    const struct hooked_task *state = task ? hooked(task) : NULL;
    if (state)
        *labels = state->labels;
    return task;
}

static void lock(struct hooked_task *state)
{
    while (!SP_STARPU_1_4 && atomic_flag_test_and_set_explicit(&state->lock, memory_order_acquire))
        sched_yield();
}

static void unlock(struct hooked_task *state)
{
    if (!SP_STARPU_1_4)
        atomic_flag_clear_explicit(&state->lock, memory_order_release);
}

/*
 * A task that StarPU completes on no worker, such as a STARPU_NOWHERE one, has no new end time, and only the
 * trace keeps it. True if the task was executed and is in the trace.
 */
static bool count(struct starpu_task *task, struct hooked_task *state)
{
    int64_t end = sp_timespec_ns(state->info.end_time);
    bool executed = end != state->counted_end;
    if ((!executed && !state->traced) || !sp_starpu_is_measured())
        return false;
    state->counted_end = end;
    struct sp_finished_task finished = {.kernel = state->kernel,
                                        .labels = state->labels,
                                        .worker = executed ? state->info.workerid : -1,
                                        .start = sp_starpu_instant(state->info.start_time),
                                        .end = executed ? sp_starpu_instant(state->info.end_time)
                                                        : sp_clock_ns(),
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
static void arm(struct starpu_task *task, struct hooked_task *state)
{
    if (task->HOOKED_FIELD != task_ended)
        state->replaced = task->HOOKED_FIELD;
    state->callback =
        SP_STARPU_1_4 || state->replaced || !task->cl ? state->replaced : task->cl->callback_func;
    task->HOOKED_FIELD = task_ended;
    state->awaited_callbacks = state->late_callbacks + 1;
}

static void disarm(struct starpu_task *task, struct hooked_task *state)
{
    if (!--state->awaited_callbacks && task->HOOKED_FIELD == task_ended)
        task->HOOKED_FIELD = state->replaced;
}

static void task_ended(void *argument)
{
    struct starpu_task *task = sp_real.task_get_current();
    struct hooked_task *state = hooked(task);
    if (!state)
        return;
    struct sp_thread *thread = sp_this_thread;
    if (thread && thread->region && thread->outermost_task == task)
        sp_regions_end_all(thread, "its task ends");

    lock(state);
    callback_function *callback = state->late_callbacks ? state->late_callback : state->callback;
    bool recorded = false;
    if (state->late_callbacks)
        state->late_callbacks--;
    else
        recorded = count(task, state);
    disarm(task, state);
    unlock(state);

    if (callback)
        callback(argument);
    if (callback && recorded)
        sp_trace_callback_ended();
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
    struct hooked_task *state = hook(task);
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
    uint64_t name = traced ? traced->name : 0;
    int64_t wait_begin = traced && task->synchronous ? sp_trace_wait_begin() : 0;
    int status = real_submit(task);
    if (wait_begin)
        sp_trace_wait_end(wait_begin, SP_WAIT_TASK, 0, &name, 1);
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
