/* Where StarPU calls no hook, a function of ours stands in for one of the task's own, and calls that. */
#include "probe/starpu/tasks.h"
#include "probe/starpu/trace.h"

void sp_task_wrap(struct starpu_task *task, struct sp_task_state *state)
{
    if (task->SP_FIRST_CALLBACK == sp_task_calls_back)
        return;
    state->replaced = task->SP_FIRST_CALLBACK;
    state->is_wrapped = true;
    task->SP_FIRST_CALLBACK = sp_task_calls_back;
}

void sp_task_passes(struct starpu_task *task, struct sp_task_state *state, unsigned flags)
{
    struct sp_thread *thread = sp_thread();
    if (!thread)
        return;
    struct sp_record record;
    sp_gate_enter(thread);
    if (sp_windows.is_open) {
        sp_trace_describe(&record, state, task, sp_quick_ns());
        record.task.flags |= SP_TASK_CONTROL | flags;
        sp_recorder_add(&record);
        sp_task_state_unblock(state, record.task.end);
    }
    sp_gate_leave(thread);
    if (sp_real.binds_itself)
        sp_trace_successors(state, task);
    state->has_ended = !(flags & SP_TASK_UNTIMED);
    struct sp_round *round = state->has_ended && sp_task_has_callback(task) ? sp_this_round() : NULL;
    if (round)
        sp_round_calls_back(round);
}

void sp_task_calls_back(void *argument)
{
    int64_t now = sp_quick_ns();
    struct starpu_task *task = sp_real.task_get_current();
    struct sp_task_state *state = sp_task_state_at(task);
    sp_callback *callback = task->SP_FIRST_CALLBACK = state->replaced;
    state->is_wrapped = false;
    if (!SP_STARPU_1_4 && !callback && task->cl)
        callback = task->cl->callback_func;

    struct sp_round *round = sp_starpu_is_measured() ? sp_this_round() : NULL;
    if (!sp_task_has_kernel(task)) {
        /* A prologue has taken its kernel away, or StarPU has split it. */
        if (atomic_exchange(&state->phase, SP_PHASE_STARTED) == SP_PHASE_SUBMITTED)
            sp_backlog_add(SP_COUNT_WITHDRAWN, 1);
        if (sp_starpu_is_traced())
            sp_task_passes(task, state, 0);
    } else if (round && round->task == task) {
        if (sp_round_is_in_kernel(round))
            sp_kernel_ends(round, callback || sp_task_has_callback(task), now);
        if (state->is_internal)
            sp_task_leave(round, task);
    }
    if (callback) {
        callback(argument);
        sp_end_labels_of(task);
    }
}

#if SP_WORKERS_SPLIT_TASKS
/* The task's own splitting function, or NULL for its codelet's. A worker runs one such task at a time. */
static SP_THREAD_LOCAL starpu_recursive_task_gen_dag_func_t replaced_split;

static void split(struct starpu_task *task, void *argument, void **buffers)
{
    sp_task_unwatch_split(task);
    struct sp_round *round = sp_this_round();
    if (round)
        round->is_split = true;
    (replaced_split ? replaced_split : task->cl->recursive_task_gen_dag_func)(task, argument, buffers);
}

void sp_task_watch_split(struct starpu_task *task)
{
    /* StarPU splits tasks on cores only. */
    if (!sp_this_round()->clock->is_cpu)
        return;
    replaced_split = task->recursive_task_gen_dag_func;
    task->recursive_task_gen_dag_func = split;
}

void sp_task_unwatch_split(struct starpu_task *task)
{
    if (task->recursive_task_gen_dag_func == split)
        task->recursive_task_gen_dag_func = replaced_split;
}
#else
void sp_task_watch_split(struct starpu_task *task)
{
    (void)task;
}

void sp_task_unwatch_split(struct starpu_task *task)
{
    (void)task;
}
#endif
