#include "analysis/diagnosis/backlog.h"

#include "analysis/diagnosis/steps.h"
#include "base/clock.h"

static bool is_message(const struct sp_task *task)
{
    return task->kind == SP_TASK_SEND || task->kind == SP_TASK_RECEIVE;
}

/* From when the task lacked nothing but messages; its ready time if it never lacked one. */
static int64_t locally_ready(const struct sp_trace *trace, size_t index, const int64_t *local_ends)
{
    const struct sp_task *task = &trace->tasks.items[index];
    size_t count;
    const uint32_t *predecessors = sp_trace_predecessors(trace, index, &count);
    int64_t local = task->submit, all = task->submit;
    for (size_t i = 0; i < count; i++) {
        const struct sp_task *before = &trace->tasks.items[predecessors[i]];
        if (task->kind == SP_TASK_RECEIVE && before->kind == SP_TASK_SEND)
            continue;
        local = sp_later(local, local_ends[predecessors[i]]);
        all = sp_later(all, before->end);
    }
    return local < all || is_message(task) ? sp_earlier(local, task->ready) : task->ready;
}

/* When the task would have ended as far as its own rank goes. Lateness passes through control tasks. */
static int64_t local_end(const struct sp_task *task, int64_t local_ready)
{
    bool passes = is_message(task) || (task->kind == SP_TASK_CONTROL && local_ready < task->ready);
    return passes ? local_ready : task->end;
}

static int extend_era(struct sp_backlog *backlog, int64_t end, uint32_t iteration, uint32_t region)
{
    struct sp_era *era = backlog->eras.count ? &backlog->eras.items[backlog->eras.count - 1] : NULL;
    if (era && end <= era->end)
        return 0;
    if (!era || era->iteration != iteration || era->region != region)
        era = sp_array_push(&backlog->eras);
    if (!era)
        return -ENOMEM;
    *era = (struct sp_era){end, iteration, region};
    return 0;
}

static int add_executed(struct sp_backlog *backlog, struct sp_axis *axis, const struct sp_trace *trace,
                        const struct sp_task *task, int64_t local_ready)
{
    int64_t submit = sp_axis_place(axis, task->submit), ready = sp_axis_place(axis, task->ready);
    int64_t taken = sp_later(ready, sp_axis_place(axis, task->start - task->before));
    int64_t end = sp_axis_place(axis, task->end), stretch = sp_axis_stretch_place(axis, task->end);
    sp_cover_add(&backlog->levels[SP_BACKLOG_READY], ready, taken);
    sp_cover_add(&backlog->levels[SP_BACKLOG_REMOTE], sp_axis_place(axis, local_ready), ready);
    sp_cover_add(&backlog->levels[SP_BACKLOG_SUBMITTED], submit, taken);
    sp_cover_add(&backlog->circumstances[SP_SUBMITTING], stretch, submit);
    sp_cover_add(&backlog->circumstances[SP_WORKING], stretch, end);
    backlog->last_submit = sp_later(backlog->last_submit, submit);
    if (task->submitter == SP_NONE)
        backlog->last_own_submit = sp_later(backlog->last_own_submit, submit);
    else
        sp_cover_add(&backlog->circumstances[SP_SPAWNING],
                     sp_axis_place(axis, trace->tasks.items[task->submitter].start), submit);
    backlog->queued += sp_seconds(taken - ready);
    return extend_era(backlog, end, task->iteration, task->region);
}

/* `local_ends` is NULL for a trace with no message. */
static int add_tasks(struct sp_backlog *backlogs, struct sp_analysis *analysis,
                     const struct sp_profile *profile, const struct sp_trace *trace, int64_t *local_ends)
{
    for (size_t i = 0; i < trace->tasks.count; i++) {
        const struct sp_task *task = &trace->tasks.items[i];
        int64_t local_ready = task->ready;
        if (local_ends) {
            local_ready = locally_ready(trace, i, local_ends);
            local_ends[i] = local_end(task, local_ready);
        }
        if (task->kind == SP_TASK_EXECUTED) {
            uint32_t rank = analysis->schedule.workers.items[task->worker].rank;
            if (rank != SP_NONE &&
                add_executed(&backlogs[rank], &analysis->schedule.axis, trace, task, local_ready))
                return -ENOMEM;
        } else if (is_message(task)) {
            uint32_t rank = sp_rank_place(profile, trace->threads.items[task->thread].rank);
            if (rank != SP_NONE)
                sp_cover_add(&backlogs[rank].levels[SP_BACKLOG_MESSAGE],
                             sp_axis_place(&analysis->schedule.axis, local_ready),
                             sp_axis_place(&analysis->schedule.axis, task->end));
        }
    }
    return 0;
}

static void finish_backlogs(struct sp_backlog *backlogs, struct sp_analysis *analysis,
                            const struct sp_profile *profile, const struct sp_trace *trace)
{
    struct sp_axis *axis = &analysis->schedule.axis;
    for (size_t rank = 0; rank < analysis->ranks.count; rank++) {
        analysis->ranks.items[rank].queued = backlogs[rank].queued;
        analysis->ranks.items[rank].pace = sp_seconds(backlogs[rank].last_own_submit);
    }
    SP_EACH (wait, trace->waits) {
        uint32_t rank = sp_rank_place(profile, trace->threads.items[wait->thread].rank);
        if (rank == SP_NONE)
            continue;
        int64_t begin = sp_axis_place(axis, wait->begin), end = sp_axis_place(axis, wait->end);
        sp_cover_add(&backlogs[rank].levels[SP_BACKLOG_WAIT], begin, end);
        analysis->ranks.items[rank].pace -=
            sp_seconds(sp_later(0, sp_earlier(end, backlogs[rank].last_own_submit) - begin));
    }
    SP_EACH (outlier, analysis->outliers) {
        const struct sp_task *task = &trace->tasks.items[outlier->task];
        uint32_t rank = analysis->schedule.workers.items[outlier->worker].rank;
        if (rank != SP_NONE)
            sp_cover_add(&backlogs[rank].circumstances[SP_OVERRUNNING],
                         sp_axis_place(axis, task->start + (int64_t)(outlier->usual * 1e9)),
                         sp_axis_place(axis, task->end));
    }
}

static int close_backlog(struct sp_backlog *backlog)
{
    const struct sp_cover *inner = NULL;
    for (int level = 0; level < SP_BACKLOG_LEVELS; level++) {
        struct sp_cover *cover = &backlog->levels[level];
        if (!cover->pieces.count && !cover->failed)
            continue;
        /* A task that is ready, or lacks only a message, is among the submitted ones already. */
        if (inner && level != SP_BACKLOG_SUBMITTED)
            sp_cover_include(cover, inner);
        if (sp_cover_close(cover))
            return -ENOMEM;
        inner = cover;
    }
    for (int which = 0; which < SP_CIRCUMSTANCES; which++)
        if (sp_cover_close(&backlog->circumstances[which]))
            return -ENOMEM;
    return extend_era(backlog, INT64_MAX, SP_NONE, SP_NONE);
}

static bool has_messages(const struct sp_profile *profile, const struct sp_trace *trace)
{
    if (profile->ranks.count > 1 || profile->world_size > 1)
        SP_EACH (task, trace->tasks)
            if (is_message(task))
                return true;
    return false;
}

struct sp_backlog *sp_backlogs_build(struct sp_analysis *analysis, const struct sp_profile *profile,
                                     const struct sp_trace *trace)
{
    struct sp_backlog *backlogs = calloc(analysis->ranks.count + 1, sizeof *backlogs);
    bool messages = has_messages(profile, trace);
    int64_t *local_ends = messages ? calloc(trace->tasks.count, sizeof *local_ends) : NULL;
    bool failed =
        !backlogs || (messages && !local_ends) || add_tasks(backlogs, analysis, profile, trace, local_ends);
    free(local_ends);
    if (!failed)
        finish_backlogs(backlogs, analysis, profile, trace);
    for (size_t rank = 0; !failed && rank < analysis->ranks.count; rank++)
        failed = close_backlog(&backlogs[rank]);
    if (!failed)
        return backlogs;
    sp_backlogs_free(backlogs, analysis->ranks.count);
    return NULL;
}

void sp_backlogs_free(struct sp_backlog *backlogs, size_t count)
{
    for (size_t rank = 0; backlogs && rank < count; rank++) {
        for (int level = 0; level < SP_BACKLOG_LEVELS; level++)
            sp_cover_free(&backlogs[rank].levels[level]);
        for (int which = 0; which < SP_CIRCUMSTANCES; which++)
            sp_cover_free(&backlogs[rank].circumstances[which]);
        sp_array_free(&backlogs[rank].eras);
    }
    free(backlogs);
}

void sp_backlog_share(struct sp_backlog *backlog, int64_t begin, int64_t end,
                      int64_t shares[SP_BACKLOG_LEVELS + 1])
{
    int64_t covered = 0;
    for (int level = 0; level < SP_BACKLOG_LEVELS; level++) {
        struct sp_cover *cover = &backlog->levels[level];
        shares[level] =
            cover->pieces.count && covered < end - begin ? sp_cover_between(cover, begin, end) - covered : 0;
        covered += shares[level];
    }
    shares[SP_BACKLOG_LEVELS] = end - begin - covered;
}
