/* The program's blocking calls, which a replay of the trace needs. Those on data are in handles.c and
 * acquisitions.c. */
#include "probe/starpu/trace.h"

static bool has_several_contexts(void)
{
    for (unsigned context = 1; context < STARPU_NMAX_SCHED_CTXS; context++)
        if (sp_real.sched_ctx_get_sched_policy(context))
            return true;
    return false;
}

enum sp_wait_kind sp_wait_kind_in(const unsigned *context)
{
    unsigned awaited = context ? *context : sp_real.sched_ctx_get_context();
    if (awaited >= STARPU_NMAX_SCHED_CTXS)
        return SP_WAIT_ALL;
    return awaited > 0 || has_several_contexts() ? SP_WAIT_CONTEXT : SP_WAIT_ALL;
}

static int waited_for_all(int status, int64_t begin, const unsigned *context)
{
    if (begin)
        sp_trace_wait_end(begin, sp_wait_kind_in(context), 0, NULL, 0);
    return status;
}

/* With several contexts, StarPU holds each to the limit by itself, even if the call names none. */
static int waited_for_fewer(int status, int64_t begin, unsigned limit)
{
    if (begin)
        sp_trace_wait_end(begin, has_several_contexts() ? SP_WAIT_CONTEXT : SP_WAIT_THROTTLE, limit, NULL, 0);
    return status;
}

SP_STAND_IN(int, starpu_task_wait_for_all, void)
{
    int64_t begin = sp_trace_wait_begin();
    return waited_for_all(SP_NEXT(starpu_task_wait_for_all)(), begin, NULL);
}

SP_STAND_IN(int, starpu_task_wait_for_all_in_ctx, unsigned context)
{
    int64_t begin = sp_trace_wait_begin();
    return waited_for_all(SP_NEXT(starpu_task_wait_for_all_in_ctx)(context), begin, &context);
}

SP_STAND_IN(int, starpu_task_wait_for_no_ready, void)
{
    int64_t begin = sp_trace_wait_begin();
    int status = SP_NEXT(starpu_task_wait_for_no_ready)();
    sp_trace_wait_end(begin, SP_WAIT_NO_READY, 0, NULL, 0);
    return status;
}

SP_STAND_IN(int, starpu_task_wait_for_n_submitted, unsigned limit)
{
    int64_t begin = sp_trace_wait_begin();
    return waited_for_fewer(SP_NEXT(starpu_task_wait_for_n_submitted)(limit), begin, limit);
}

SP_STAND_IN(int, starpu_task_wait_for_n_submitted_in_ctx, unsigned context, unsigned limit)
{
    int64_t begin = sp_trace_wait_begin();
    return waited_for_fewer(SP_NEXT(starpu_task_wait_for_n_submitted_in_ctx)(context, limit), begin, limit);
}

SP_STAND_IN(int, starpu_task_wait, struct starpu_task *task)
{
    int64_t begin = sp_trace_wait_begin();
    uint64_t identity = begin && task ? sp_trace_identity(task) : 0;
    int status = SP_NEXT(starpu_task_wait)(task);
    sp_trace_wait_end(begin, SP_WAIT_TASK, 0, &identity, identity != 0);
    return status;
}

SP_STAND_IN(int, starpu_task_wait_array, struct starpu_task **tasks, unsigned count)
{
    int64_t begin = sp_trace_wait_begin();
    uint64_t *identities = begin ? calloc((size_t)count + 1, sizeof *identities) : NULL;
    for (unsigned i = 0; identities && i < count; i++)
        identities[i] = sp_trace_identity(tasks[i]);
    if (begin && !identities)
        sp_recorder_add_gap(SP_GAP_MEMORY);
    int status = SP_NEXT(starpu_task_wait_array)(tasks, count);
    sp_trace_wait_end(begin, SP_WAIT_TASK, 0, identities, identities ? count : 0);
    free(identities);
    return status;
}

SP_STAND_IN(int, starpu_tag_wait, starpu_tag_t tag)
{
    int64_t begin = sp_trace_wait_begin();
    int status = SP_NEXT(starpu_tag_wait)(tag);
    sp_trace_wait_end(begin, SP_WAIT_TAG, 0, &tag, 1);
    return status;
}

SP_STAND_IN(int, starpu_tag_wait_array, unsigned count, starpu_tag_t *tags)
{
    int64_t begin = sp_trace_wait_begin();
    int status = SP_NEXT(starpu_tag_wait_array)(count, tags);
    sp_trace_wait_end(begin, SP_WAIT_TAG, 0, tags, count);
    return status;
}
