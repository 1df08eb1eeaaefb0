#include "probe/workers/pipeline.h"

/*
 * A driver spins until its kernel is done. If, after long callbacks, it spins for no longer than one round of
 * its loop may take, the kernel had ended during them. Processor time tells that also on a shared core.
 */
#define LONG_CALLBACKS_NS 60000
#define FIRST_POLL_NS 500000
#define CALLBACKS_PER_POLL 8

void sp_pipeline_was_queued(struct sp_pipeline *pipeline, const struct sp_worker_clock *clock)
{
    pipeline->queued_until = clock->task.end;
    pipeline->callback_time = clock->time[SP_WORKER_CALLBACK] - pipeline->callback_time;
    pipeline->other_time = clock->time[SP_WORKER_OTHER] - pipeline->other_time;
}

void sp_pipeline_kernel_starts(struct sp_pipeline *pipeline, int64_t now)
{
    if (pipeline->queued_until && now - pipeline->queued_until > LONG_CALLBACKS_NS)
        pipeline->spun_before = sp_thread_clock_ns(pthread_self());
}

/* Takes as much of `wanted` from the time as it has. */
static int64_t take_from(int64_t *time, int64_t wanted)
{
    int64_t taken = wanted < *time ? wanted : *time;
    if (taken <= 0)
        return 0;
    *time -= taken;
    return taken;
}

static bool has_ended_unseen(const struct sp_pipeline *pipeline, int64_t late)
{
    if (late <= LONG_CALLBACKS_NS)
        return false;
    int64_t spun = sp_thread_clock_ns(pthread_self()) - pipeline->spun_before;
    return spun < FIRST_POLL_NS && late > CALLBACKS_PER_POLL * spun;
}

void sp_pipeline_kernel_ends(struct sp_pipeline *pipeline, struct sp_worker_clock *clock)
{
    int64_t late = pipeline->queued_until ? clock->task.start - pipeline->queued_until : 0;
    clock->task.is_untimed = has_ended_unseen(pipeline, late);
    if (late > 0 && !clock->task.is_untimed) {
        clock->task.start -= late;
        clock->record.task.before = clock->record.task.fetch = 0;
        int64_t callback = take_from(&late, pipeline->callback_time);
        int64_t other = take_from(&late, pipeline->other_time);
        clock->time[SP_WORKER_EXECUTING] += take_from(&clock->time[SP_WORKER_CALLBACK], callback) +
                                            take_from(&clock->time[SP_WORKER_OTHER], other);
    }
    *pipeline = (struct sp_pipeline){.callback_time = clock->time[SP_WORKER_CALLBACK],
                                     .other_time = clock->time[SP_WORKER_OTHER]};
}
