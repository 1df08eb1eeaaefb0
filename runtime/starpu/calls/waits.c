/* The program's blocking calls, which a replay of the trace needs. */
#include "starpu/trace_tasks.h"

static SP_THREAD_LOCAL bool waiting;

int64_t sp_trace_wait_begin(void)
{
    sp_real_find();
    if (!sp_starpu_is_traced() || waiting || sp_real.worker_get_id() >= 0)
        return 0;
    waiting = true;
    return sp_clock_ns();
}

bool sp_trace_wait_leave(int64_t begin)
{
    if (begin)
        waiting = false;
    return begin;
}

void sp_trace_wait_end(int64_t begin, enum sp_wait_kind kind, uint32_t limit, const uint64_t *keys,
                       uint32_t count)
{
    if (sp_trace_wait_leave(begin))
        sp_recorder_add_wait(kind, begin, limit, keys, count);
}

static int waited(int status, int64_t begin, enum sp_wait_kind kind, uint32_t limit)
{
    sp_trace_wait_end(begin, kind, limit, NULL, 0);
    return status;
}

int starpu_task_wait_for_all(void)
{
    int64_t begin = sp_trace_wait_begin();
    return waited(sp_real.task_wait_for_all(), begin, SP_WAIT_ALL, 0);
}

int starpu_task_wait_for_all_in_ctx(unsigned sched_ctx_id)
{
    int64_t begin = sp_trace_wait_begin();
    return waited(sp_real.task_wait_for_all_in_ctx(sched_ctx_id), begin, SP_WAIT_ALL, 0);
}

int starpu_task_wait_for_no_ready(void)
{
    int64_t begin = sp_trace_wait_begin();
    return waited(sp_real.task_wait_for_no_ready(), begin, SP_WAIT_ALL, 0);
}

int starpu_task_wait_for_n_submitted(unsigned n)
{
    int64_t begin = sp_trace_wait_begin();
    return waited(sp_real.task_wait_for_n_submitted(n), begin, SP_WAIT_THROTTLE, n);
}

int starpu_task_wait_for_n_submitted_in_ctx(unsigned sched_ctx_id, unsigned n)
{
    int64_t begin = sp_trace_wait_begin();
    return waited(sp_real.task_wait_for_n_submitted_in_ctx(sched_ctx_id, n), begin, SP_WAIT_THROTTLE, n);
}

int starpu_task_wait(struct starpu_task *task)
{
    int64_t begin = sp_trace_wait_begin();
    const struct sp_traced_task *traced = begin && task ? sp_traced_task_of(task, true) : NULL;
    uint64_t identity = traced ? traced->identity : 0;
    int status = sp_real.task_wait(task);
    sp_trace_wait_end(begin, SP_WAIT_TASK, 0, &identity, identity != 0);
    return status;
}

/* starpu_tag_wait comes here too. */
int starpu_tag_wait_array(unsigned ntags, starpu_tag_t *id)
{
    int64_t begin = sp_trace_wait_begin();
    int status = sp_real.tag_wait_array(ntags, id);
    sp_trace_wait_end(begin, SP_WAIT_TAG, 0, id, ntags);
    return status;
}

void starpu_data_unregister(starpu_data_handle_t handle)
{
    int64_t begin = sp_trace_wait_begin();
    sp_real.data_unregister(handle);
    sp_trace_wait_end(begin, SP_WAIT_UNREGISTER, 0, &(uint64_t){(uintptr_t)handle}, 1);
}

void starpu_data_unregister_no_coherency(starpu_data_handle_t handle)
{
    int64_t begin = sp_trace_wait_begin();
    sp_real.data_unregister_no_coherency(handle);
    sp_trace_wait_end(begin, SP_WAIT_UNREGISTER, 0, &(uint64_t){(uintptr_t)handle}, 1);
}
