/* The program's blocking calls, which tell why workers are idle, and which a replay needs. Those on data are
 * in handles.c and acquisitions.c. */
#include "probe/blas/imports.h"
#include "probe/starpu/trace.h"
#include "probe/workers/call_site.h"
#include "probe/workers/idle.h"

/* What this thread's wait counts as, or SP_COUNTS while it is in none. */
static SP_THREAD_LOCAL enum sp_count waiting = SP_COUNTS;

bool sp_trace_may_wait(void)
{
    return sp_starpu_is_measured() && waiting == SP_COUNTS && sp_real.worker_get_id() < 0;
}

static int64_t begin_wait(enum sp_count kind)
{
    if (!sp_trace_may_wait())
        return 0;
    sp_idle_wait_begins(waiting = kind);
    return sp_clock_ns();
}

int64_t sp_trace_wait_begin(void)
{
    return begin_wait(SP_COUNT_WAITS);
}

bool sp_trace_wait_leave(int64_t begin)
{
    if (begin) {
        sp_blas_note_wait();
        sp_idle_wait_ends(waiting);
        waiting = SP_COUNTS;
    }
    return begin;
}

void sp_trace_wait_end(int64_t begin, enum sp_wait_kind kind, uint32_t limit, const uint64_t *keys,
                       uint32_t count)
{
    if (!sp_trace_wait_leave(begin))
        return;
    if (sp_recorder_is_on()) {
        int64_t end = sp_clock_ns();
        sp_recorder_add(&(struct sp_record){
            .type = SP_RECORD_WAIT,
            .count = count,
            .keys = keys,
            .wait = {end, end - begin, sp_recorder_thread(), kind, limit, sp_call_site()}});
    }
    if (kind == SP_WAIT_ALL && sp_starpu_is_measured())
        sp_backlog_reconcile(sp_real.task_nsubmitted);
}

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
    int64_t begin = begin_wait(SP_COUNT_THROTTLES);
    return waited_for_fewer(SP_NEXT(starpu_task_wait_for_n_submitted)(limit), begin, limit);
}

SP_STAND_IN(int, starpu_task_wait_for_n_submitted_in_ctx, unsigned context, unsigned limit)
{
    int64_t begin = begin_wait(SP_COUNT_THROTTLES);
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
    bool is_recorded = begin && sp_recorder_is_on();
    uint64_t *identities = is_recorded ? calloc((size_t)count + 1, sizeof *identities) : NULL;
    for (unsigned i = 0; identities && i < count; i++)
        identities[i] = sp_trace_identity(tasks[i]);
    if (is_recorded && !identities)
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
