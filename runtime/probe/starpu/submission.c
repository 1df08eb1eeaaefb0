/* What a task takes with it from the thread that submits it. */
#include "probe/blas/imports.h"
#include "probe/collect/regions.h"
#include "probe/collect/runtime.h"
#include "probe/cores/census.h"
#include "probe/starpu/data.h"
#include "probe/starpu/kernel_name.h"
#include "probe/starpu/policy.h"
#include "probe/starpu/tasks.h"
#include "probe/starpu/trace.h"
#include "probe/workers/call_site.h"

#include <string.h>

_Static_assert(sizeof(struct starpu_task) >= SP_ADDRESS_GRAIN, "two tasks would share a state");

SP_THREAD_LOCAL struct sp_submission sp_submission;
SP_THREAD_LOCAL const struct starpu_task *sp_last_submitted;

/* The state of the latest task of this thread's worker, or NULL. Unless `task` is NULL, only if it is that
 * one. */
static const struct sp_task_state *state_of_latest(const struct starpu_task *task)
{
    const struct sp_round *round = sp_this_round();
    return round && round->task && (!task || round->task == task) ? &round->state : NULL;
}

/* The state of a task whose kernel or callback is running. During the callback, only its worker may still
 * have it. */
static const struct sp_task_state *state_of_current(const struct starpu_task *current)
{
    const struct sp_task_state *state = current ? sp_task_state_at(current) : NULL;
    return state || !current ? state : state_of_latest(current);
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
    if (!task || !task->cl || !sp_thread() ||
        (task->status != STARPU_TASK_READY && task->status != STARPU_TASK_RUNNING))
        return (struct sp_launching_task){.worker = -1};
    const struct sp_task_state *state = sp_task_state_at(task);
    return (struct sp_launching_task){.worker = worker,
                                      .kernel = sp_kernel_at_start(sp_this_thread, task, state),
                                      .identity = state ? state->identity : 0,
                                      .submit = state ? state->submit : 0};
}

uint64_t sp_current_identity(void)
{
    if (sp_trace_acquisition)
        return sp_trace_acquisition;
    const struct sp_task_state *state = state_of_current(sp_real.task_get_current());
    return state ? state->identity : 0;
}

/* A reduction into data that held nothing ends with a copy from one of the workers' unordered replicas. */
static bool reduces(const struct starpu_task *task)
{
    return sp_task_name_begins(task, SP_REDUCING_PREFIX) ||
           (strcmp(task->name, SP_COPYING_NAME) == 0 && task->cl->nbuffers == 2 &&
            !sp_real.data_get_sequential_consistency_flag(task->handles[1]));
}

/* What a task with a codelet is called, by the texts that it has at its submission. */
struct naming {
    uint32_t kernel, name;
    bool is_internal, reduces;
};

static inline __attribute__((always_inline)) struct naming naming_of(struct sp_thread *thread,
                                                                     const struct starpu_task *task)
{
    if (!task->cl)
        return (struct naming){.name = SP_NONE};
    bool is_internal = sp_task_is_internal(task);
    return (struct naming){.kernel = sp_kernel_at_submission(thread, task),
                           .name = task->name ? sp_name_of(thread, task) : SP_NONE,
                           .is_internal = is_internal,
                           .reduces = is_internal && task->name && reduces(task)};
}

static void name(struct sp_task_state *state, const struct starpu_task *task, struct naming naming)
{
    state->codelet = task->cl;
    state->kernel = naming.kernel;
    state->name = (uint16_t)(naming.name + 1);
    state->is_internal = naming.is_internal;
    state->reduces = naming.reduces;
}

/* The worker that ends the last contribution to a reduction submits its tasks, outside any task. */
static struct sp_labels labels_for(struct sp_thread *thread, struct naming naming)
{
    /* Only a task with a state has labels to pass on. */
    if (!thread->region && !thread->iteration_depth &&
        !atomic_load_explicit(&sp_task_state_count, memory_order_relaxed))
        return (struct sp_labels){sp_region_around_openmp_team(), SP_NONE};
    const struct sp_task_state *cause = naming.reduces ? state_of_latest(NULL) : NULL;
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
    /* The reader orders it against the handles and dependencies that this thread recorded an instant ago. */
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

/* If StarPU splits such a task, it takes the kernel away, and the task reaches no hook. */
static bool is_split_when_ready(const struct starpu_task *task)
{
    return !SP_WORKERS_SPLIT_TASKS && sp_task_may_split(task);
}

/* A prologue may take the kernel away, as a fault-tolerant task's does. It may also put a callback of its own
 * before the task's, and must not find ours there. */
static void run_prologue(void *argument)
{
    struct starpu_task *task = sp_real.task_get_current();
    struct sp_task_state *state = sp_task_state_at(task);
    task->prologue_callback_func = state->replaced;
    task->prologue_callback_func(argument);
    if (!sp_task_has_kernel(task) || is_split_when_ready(task))
        sp_task_wrap(task, state);
}

/* With no kernel a task reaches no hook again, so only a callback can tell when it passes. */
static void watch_for_passing(struct starpu_task *task, struct sp_task_state *state)
{
    if (task->prologue_callback_func && !state->is_wrapped) {
        state->replaced = task->prologue_callback_func;
        task->prologue_callback_func = run_prologue;
    } else if (!sp_task_has_kernel(task) || is_split_when_ready(task)) {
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

/* Whether the task goes straight from its submission to its kernel and its end, as it is now. */
static bool has_plain_life(const struct starpu_task *task)
{
    bool has_prologue = task->prologue_callback_func || task->prologue_callback_pop_func;
    bool has_epilogue =
        SP_STARPU_1_4 ? task->SP_FIRST_CALLBACK != NULL : task->SP_FIRST_CALLBACK == sp_task_calls_back;
    return sp_task_has_kernel(task) && !has_prologue && !has_epilogue && !task->regenerate &&
           !task->omp_task && !sp_task_may_split(task) && !sp_policy_is_missing_somewhere();
}

static bool is_plain(const struct starpu_task *task, struct naming naming, struct sp_labels labels)
{
    return labels.region == SP_NONE && labels.iteration == SP_NONE && naming.name == SP_NONE &&
           !naming.is_internal && has_plain_life(task) && sp_kernel_is_usual(task, naming.kernel);
}

static __attribute__((noinline)) void give_state(struct sp_thread *thread, struct starpu_task *task,
                                                 struct naming naming, struct sp_labels labels)
{
    bool traced = sp_recorder_is_on();
    if (task->prologue_callback_func == run_prologue)
        restore_prologue(task);
    bool continues;
    struct sp_task_state *state = state_for(task, traced, &continues);
    if (task->SP_FIRST_CALLBACK == sp_task_calls_back && !(state && state->is_wrapped))
        unwrap_copy(task);
    if (!state) {
        sp_recorder_add_gap(SP_GAP_MEMORY);
        return;
    }
    name(state, task, naming);
    if (!continues)
        state->labels = labels;
    if (traced && task->cl && !state->is_internal && !continues)
        state->source = sp_submitting_site(thread, naming.kernel, sp_source_of(thread, task));
    if (traced)
        trace_submission(state, task, continues);
    /* Before the call returns, a callback may submit another task at this address. */
    if (sp_submission.task == task)
        sp_submission = (struct sp_submission){.identity = state->identity};
    bool runs = sp_task_has_kernel(task);
    if (SP_STARPU_1_4 && (traced || is_split_when_ready(task)))
        watch_for_passing(task, state);
    else if (traced && !runs && state->is_ordered && sp_real.binds_itself)
        sp_recorder_add_gap(SP_GAP_DEPENDENCIES);
    else if (traced && !runs && !state->is_ordered)
        sp_task_passes(task, state, SP_TASK_UNTIMED);
    atomic_store_explicit(&state->phase, runs ? SP_PHASE_SUBMITTED : SP_PHASE_STARTED, memory_order_release);
}

void sp_task_submitted(struct starpu_task *task)
{
    if (task->omp_task)
        sp_task_stops(task);
    struct sp_thread *thread = sp_task_only_synchronises(task) ? NULL : sp_thread();
    if (!thread) {
        if (!sp_task_only_synchronises(task))
            sp_recorder_add_gap(SP_GAP_MEMORY);
        sp_task_state_drop(task);
        return;
    }
    sp_census_note_submitter();
    if (task->cl)
        sp_blas_before_submission((uintptr_t)task->cl->cpu_funcs[0]);
    sp_last_submitted = task;
    struct naming naming = naming_of(thread, task);
    if (naming.reduces)
        sp_reduction_begins();
    if (task->cl && sp_data_may_move())
        sp_data_task_submitted(task);
    if (sp_task_has_kernel(task))
        sp_idle_task_is_submitted();

    struct sp_labels labels = labels_for(thread, naming);
    if (sp_recorder_is_on() || !is_plain(task, naming, labels)) {
        give_state(thread, task, naming, labels);
        return;
    }
    if (sp_task_state_at(task))
        sp_task_state_drop(task);
    if (sp_submission.task == task)
        sp_submission = (struct sp_submission){0};
}

struct sp_task_state *sp_task_adopt(struct starpu_task *task)
{
    struct sp_thread *thread = sp_thread();
    struct sp_task_state *state = sp_task_state_at(task);
    if (thread && task->SP_FIRST_CALLBACK != sp_task_calls_back)
        state = sp_task_state_renew(task);
    if (!state || !thread)
        return NULL;
    /* Any other may be a plain task that has gained a callback, and the text of its name may be gone. */
    if (sp_recorder_is_on() || sp_task_has_no_policy(task))
        name(state, task, naming_of(thread, task));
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
    if (state && (state->is_ordered || state->phase == SP_PHASE_SUBMITTED))
        sp_task_passes(task, state, 0);
    return SP_NEXT(_starpu_increment_nready_tasks_of_sched_ctx)(context, flops, task);
}
#endif
