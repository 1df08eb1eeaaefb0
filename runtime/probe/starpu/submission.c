/* What a task takes with it from the thread that submits it. */
#include "probe/collect/runtime.h"
#include "probe/cores/census.h"
#include "probe/starpu/data.h"
#include "probe/starpu/kernel_name.h"
#include "probe/starpu/tasks.h"
#include "probe/starpu/trace.h"

#include <string.h>

SP_THREAD_LOCAL struct sp_submission sp_submission;

/* The state of a task whose kernel or callback is running. During the callback, only its worker may still
 * have it. */
static const struct sp_task_state *state_of_current(const struct starpu_task *current)
{
    const struct sp_task_state *state = current ? sp_task_state_at(current) : NULL;
    return state || !current ? state : sp_latest_task(current);
}

const void *sp_runtime_current_task(struct sp_labels *labels)
{
    const struct starpu_task *task = sp_starpu_is_measured() ? sp_real.task_get_current() : NULL;
    const struct sp_task_state *state = state_of_current(task);
    if (state)
        *labels = state->labels;
    return task;
}

/*
 * StarPU's pre_exec_hook comes when the task before has ended, long after a pipelined launch. Its current
 * task is right at the launch itself. A callback is no part of the task's kernel.
 */
struct sp_launching_task sp_runtime_launching_task(void)
{
    int worker = sp_starpu_is_measured() ? sp_real.worker_get_id() : -1;
    bool is_cuda = worker >= 0 && sp_real.worker_get_type(worker) == STARPU_CUDA_WORKER;
    const struct starpu_task *task = is_cuda ? sp_real.task_get_current() : NULL;
    const struct sp_task_state *state = task ? sp_task_state_at(task) : NULL;
    if (!state || state->has_ended ||
        (task->status != STARPU_TASK_READY && task->status != STARPU_TASK_RUNNING))
        return (struct sp_launching_task){.worker = -1};
    return (struct sp_launching_task){worker, state->kernel, state->identity, state->submit};
}

uint64_t sp_current_identity(void)
{
    if (sp_trace_acquisition)
        return sp_trace_acquisition;
    const struct sp_task_state *state = state_of_current(sp_real.task_get_current());
    return state ? state->identity : 0;
}

static uint64_t size_of_buffers(const struct starpu_task *task)
{
    uint64_t bytes = 0;
    for (unsigned i = 0, count = (unsigned)STARPU_TASK_GET_NBUFFERS(task); i < count; i++)
        bytes += sp_size_of_data(STARPU_TASK_GET_HANDLE(task, i));
    return bytes;
}

/* A reduction into data that held nothing ends with a copy from one of the workers' unordered replicas. */
static bool reduces(const struct starpu_task *task)
{
    return sp_task_name_begins(task, SP_REDUCING_PREFIX) ||
           (strcmp(task->name, SP_COPYING_NAME) == 0 && task->cl->nbuffers == 2 &&
            !sp_real.data_get_sequential_consistency_flag(task->handles[1]));
}

static void name(struct sp_thread *thread, struct sp_task_state *state, const struct starpu_task *task)
{
    state->kernel = sp_kernel_of(thread, task);
    state->name = (uint16_t)(sp_name_of(thread, task) + 1);
    sp_data_task_submitted(task);
    state->bytes = size_of_buffers(task);
    state->is_internal = sp_task_is_internal(task);
    state->reduces = state->is_internal && task->name && reduces(task);
}

/* The worker that ends the last contribution to a reduction submits its tasks, outside any task. */
static struct sp_labels labels_for(struct sp_thread *thread, const struct sp_task_state *state)
{
    const struct sp_task_state *cause = state->reduces ? sp_latest_task(NULL) : NULL;
    return cause ? cause->labels : sp_labels_now(thread);
}

static void trace_submission(struct sp_task_state *state, const struct starpu_task *task, bool goes_on)
{
    bool is_announced = sp_submission.task == task;
    /* StarPU orders the accesses of a task that goes on only at its first run. */
    sp_trace_take_accesses(state, task, !goes_on && !(is_announced && sp_submission.skips_dependencies));
    state->thread = sp_recorder_thread();
    state->submitter = goes_on ? state->identity : sp_current_identity();
    state->blocks_submitter = task->synchronous && !is_announced && sp_trace_may_wait();
    state->ready = 0;
    state->submit = sp_clock_ns();
    if (!is_announced && !goes_on && !state->is_internal)
        sp_trace_note_insertion();
    if (goes_on && !state->follows_itself)
        sp_trace_depend(SP_RECORD_TASK_DEPEND, state->identity, &state->identity, 1);
    state->follows_itself |= goes_on;
    if (task->nb_termination_call_required)
        sp_recorder_add_gap(SP_GAP_END_DEPENDENCIES);
}

/* Whether StarPU submits the task again by itself: it is regenerated, or its OpenMP layer had stopped it. */
static bool goes_on(const struct sp_task_state *state, const struct starpu_task *task)
{
    if (!(task->regenerate || task->omp_task) || !state || state->phase != SP_PHASE_STARTED)
        return false;
    return task->omp_task ? !state->has_ended : task->regenerate && sp_submission.task != task;
}

/* A copy of a task in flight, as StarPU makes to retry one, has our callback in the place of its original's.
 */
static void unwrap_copy(struct starpu_task *task)
{
    const struct sp_task_state *original = state_of_current(sp_real.task_get_current());
    task->SP_FIRST_CALLBACK = original && original->is_wrapped ? original->replaced : NULL;
}

static bool has_kernel(const struct starpu_task *task)
{
    return task->cl && task->where != STARPU_NOWHERE;
}

/* A prologue may take the kernel away, as a fault-tolerant task's does. It may also put a callback of its own
 * before the task's, and must not find ours there. */
static void run_prologue(void *argument)
{
    struct starpu_task *task = sp_real.task_get_current();
    struct sp_task_state *state = sp_task_state_at(task);
    task->prologue_callback_func = state->replaced;
    task->prologue_callback_func(argument);
    if (!has_kernel(task))
        sp_task_wrap(task, state);
}

/* With no kernel a task reaches no hook again, so only a callback can tell when it passes. */
static void watch_for_passing(struct starpu_task *task, struct sp_task_state *state)
{
    if (task->prologue_callback_func && !state->is_wrapped) {
        state->replaced = task->prologue_callback_func;
        task->prologue_callback_func = run_prologue;
    } else if (!has_kernel(task)) {
        sp_task_wrap(task, state);
    }
}

/* StarPU refused the task's last submission, so its prologue has not run. */
static void restore_prologue(struct starpu_task *task)
{
    const struct sp_task_state *state = sp_task_state_at(task);
    task->prologue_callback_func = state ? state->replaced : NULL;
}

/* Keeps the state that the address has if it is this very task's. */
static struct sp_task_state *state_for(struct starpu_task *task, bool traced, bool *continues)
{
    if (traced)
        sp_task_state_lock(task);
    struct sp_task_state *state = sp_task_state_at(task);
    *continues = goes_on(state, task);
    bool is_again = state && sp_submission.task == task && sp_submission.is_again;
    if (*continues || is_again) {
        state->has_run = true;
        state->has_ended = false;
    } else if (!state || !traced || state->phase != SP_PHASE_DECLARED) {
        state = sp_task_state_renew(task);
    }
    if (traced)
        sp_task_state_unlock(task);
    return state;
}

void sp_task_submitted(struct starpu_task *task)
{
    bool traced = sp_recorder_is_on();
    if (task->omp_task)
        sp_task_stops(task);
    if (sp_task_only_synchronises(task)) {
        sp_task_state_drop(task);
        return;
    }
    struct sp_thread *thread = sp_thread();
    sp_census_note_submitter();
    if (task->prologue_callback_func == run_prologue)
        restore_prologue(task);
    bool continues;
    struct sp_task_state *state = state_for(task, traced, &continues);
    if (task->SP_FIRST_CALLBACK == sp_task_calls_back && !(state && state->is_wrapped))
        unwrap_copy(task);
    if (!state || !thread) {
        sp_recorder_add_gap(SP_GAP_MEMORY);
        return;
    }
    if (task->cl)
        name(thread, state, task);
    if (state->reduces)
        sp_reduction_begins();
    if (!continues)
        state->labels = labels_for(thread, state);
    if (traced && task->cl && !state->is_internal)
        state->source = sp_source_of(thread, task);
    if (traced)
        trace_submission(state, task, continues);
    /* Before the call returns, a callback may submit another task at this address. */
    if (sp_submission.task == task)
        sp_submission = (struct sp_submission){.identity = state->identity};
    bool runs = has_kernel(task);
    if (runs)
        atomic_store_explicit(&thread->submitted, thread->submitted + 1, memory_order_relaxed);
    if (traced && SP_STARPU_1_4)
        watch_for_passing(task, state);
    else if (traced && !runs && state->access_count && sp_real.binds_itself)
        sp_recorder_add_gap(SP_GAP_DEPENDENCIES);
    else if (traced && !runs && !state->access_count)
        sp_task_passes(task, state, SP_TASK_UNTIMED);
    atomic_store_explicit(&state->phase, runs ? SP_PHASE_SUBMITTED : SP_PHASE_STARTED, memory_order_release);
}

struct sp_task_state *sp_task_adopt(struct starpu_task *task)
{
    struct sp_thread *thread = sp_thread();
    struct sp_task_state *state = sp_task_state_at(task);
    if (thread && task->SP_FIRST_CALLBACK != sp_task_calls_back)
        state = sp_task_state_renew(task);
    if (!state || !thread)
        return NULL;
    name(thread, state, task);
    if (sp_recorder_is_on()) {
        state->thread = sp_recorder_thread();
        state->submit = sp_clock_ns();
        sp_recorder_add_gap(SP_GAP_DEPENDENCIES);
    }
    return state;
}

#if !SP_STARPU_1_4
/*
 * A task with accesses and no kernel, as between two partitions, needs its true instant. 1.3 calls its
 * callback after its successors may have started, and a prologue would clear starpu_task_get_current() for
 * whoever released it. This internal function comes at the right point, unless StarPU binds its own calls.
 */
SP_STAND_IN_UNCHECKED(unsigned, _starpu_increment_nready_tasks_of_sched_ctx, unsigned context, double flops,
                      struct starpu_task *task)
{
    struct sp_task_state *state = sp_starpu_is_traced() && task && task->cl && task->where == STARPU_NOWHERE
                                      ? sp_task_state_at(task)
                                      : NULL;
    if (state && (state->access_count || state->phase == SP_PHASE_SUBMITTED))
        sp_task_passes(task, state, 0);
    return SP_NEXT(_starpu_increment_nready_tasks_of_sched_ctx)(context, flops, task);
}
#endif
