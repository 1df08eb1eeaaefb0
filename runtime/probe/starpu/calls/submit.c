/* What only the program's own submissions can do: submit a task again, skip its dependencies, or choose a
 * context with no policy. */
#include "probe/starpu/policy.h"
#include "probe/starpu/tasks.h"
#include "probe/starpu/trace.h"

struct call {
    struct sp_submission outer; /* a prologue or a callback may submit within a submission */
    int64_t wait_begin;
};

static inline __attribute__((always_inline)) bool matters(const struct starpu_task *task)
{
    if (!sp_starpu_is_measured() || !task)
        return false;
    __builtin_prefetch(sp_address_find(&sp_task_states, task));
    return sp_submission.task != task && (sp_recorder_is_on() || task->synchronous || task->regenerate ||
                                          task->omp_task || sp_policy_is_missing_somewhere());
}

static bool reaches_no_hook(unsigned context)
{
    if (context >= STARPU_NMAX_SCHED_CTXS)
        context = sp_real.sched_ctx_get_context();
    return context < STARPU_NMAX_SCHED_CTXS && !sp_real.sched_ctx_get_sched_policy(context);
}

static struct call begin(struct starpu_task *task, unsigned context, bool skips_dependencies)
{
    struct call call = {.outer = sp_submission, .wait_begin = task->synchronous ? sp_trace_wait_begin() : 0};
    sp_submission = (struct sp_submission){
        .task = task, .is_again = task->status != STARPU_TASK_INIT, .skips_dependencies = skips_dependencies};
    if (sp_policy_is_missing_somewhere() && task->cl && reaches_no_hook(context))
        sp_task_submitted(task);
    return call;
}

/* The task may be gone by now. */
static int end(const struct call *call, int status)
{
    sp_trace_wait_end(call->wait_begin, SP_WAIT_TASK, 0, &sp_submission.identity,
                      sp_submission.identity != 0);
    sp_submission = call->outer;
    return status;
}

SP_STAND_IN(int, starpu_task_submit, struct starpu_task *task)
{
    if (!matters(task))
        return SP_NEXT(starpu_task_submit)(task);
    struct call call = begin(task, task->sched_ctx, false);
    return end(&call, SP_NEXT(starpu_task_submit)(task));
}

SP_STAND_IN(int, starpu_task_submit_to_ctx, struct starpu_task *task, unsigned context)
{
    if (!matters(task))
        return SP_NEXT(starpu_task_submit_to_ctx)(task, context);
    struct call call = begin(task, context, false);
    return end(&call, SP_NEXT(starpu_task_submit_to_ctx)(task, context));
}

#if SP_STARPU_1_4
SP_STAND_IN(int, starpu_task_submit_nodeps, struct starpu_task *task)
{
    if (!matters(task))
        return SP_NEXT(starpu_task_submit_nodeps)(task);
    struct call call = begin(task, task->sched_ctx, true);
    return end(&call, SP_NEXT(starpu_task_submit_nodeps)(task));
}
#endif
