#include "tool/analysis/diagnosis/backlog.h"

#include "core/base/clock.h"
#include "tool/analysis/diagnosis/steps.h"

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

/* The kinds that the task could have run on, as bits. Where it does not say, those that ran its kernel. */
static uint32_t able_kinds(const struct sp_analysis *analysis, const struct sp_task *task)
{
    const struct sp_schedule *schedule = &analysis->schedule;
    uint32_t able = 1U << schedule->workers.items[task->worker].kind;
    if (!task->runs_on)
        return able | analysis->kernels.items[task->kernel].kinds;
    for (size_t kind = 0; kind < schedule->kinds.count; kind++)
        able |= task->runs_on & schedule->kinds.items[kind].bit ? 1U << kind : 0;
    return able;
}

static int add_executed(struct sp_backlog *backlog, struct sp_analysis *analysis,
                        const struct sp_trace *trace, const struct sp_task *task, int64_t local_ready)
{
    struct sp_axis *axis = &analysis->schedule.axis;
    size_t kinds = analysis->schedule.kinds.count;
    if (kinds > 1 && sp_array_extend(&backlog->ready_for, kinds))
        return -ENOMEM;
    int64_t submit = sp_axis_place(axis, task->submit), ready = sp_axis_place(axis, task->ready);
    int64_t taken = sp_later(ready, sp_axis_place(axis, task->start - task->before));
    int64_t end = sp_axis_place(axis, task->end), stretch = sp_axis_stretch_place(axis, task->end);
    sp_cover_add(&backlog->levels[SP_BACKLOG_READY], ready, taken);
    for (uint32_t able = kinds > 1 ? able_kinds(analysis, task) : 0; able; able &= able - 1)
        sp_cover_add(&backlog->ready_for.items[__builtin_ctz(able)], ready, taken);
    sp_cover_add(&backlog->levels[SP_BACKLOG_REMOTE], sp_axis_place(axis, local_ready), ready);
    sp_cover_add(&backlog->levels[SP_BACKLOG_SUBMITTED], submit, taken);
    sp_cover_add(&backlog->circumstances[SP_SUBMITTING], stretch, submit);
    sp_cover_add(&backlog->circumstances[SP_WORKING], stretch, end);
    if (task->submitter != SP_NONE)
        sp_cover_add(&backlog->circumstances[SP_SPAWNING],
                     sp_axis_place(axis, trace->tasks.items[task->submitter].start), submit);
    /* A task's whole wait counts in the slice in which it ends. */
    const struct sp_trace_cut *cut = &trace->part.cut;
    if (!cut->adds_up || task->end <= cut->until)
        backlog->queued += sp_seconds(cut->continues ? sp_later(0, task->start - task->before - task->ready)
                                                     : taken - ready);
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
            if (rank != SP_NONE && add_executed(&backlogs[rank], analysis, trace, task, local_ready))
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

/* With nothing running and nothing ready, the tasks that wait at the end of a slice lack a message. */
static void add_pending_receive(struct sp_backlog *backlog, struct sp_axis *axis,
                                const struct sp_trace *trace, int64_t receiving)
{
    const struct sp_trace_cut *cut = &trace->part.cut;
    int64_t from = sp_later(receiving, cut->next_submit);
    SP_EACH (task, trace->tasks)
        from = task->kind == SP_TASK_EXECUTED ? sp_later(from, task->end) : from;
    SP_EACH (task, cut->bystanders)
        if (task->kind == SP_TASK_EXECUTED && task->ready < cut->until && task->end > cut->until)
            return;
    sp_cover_add(&backlog->levels[SP_BACKLOG_REMOTE], sp_axis_place(axis, from), axis->length);
}

/* What the tasks after a slice of one rank did to its backlog. */
static int add_future(struct sp_backlog *backlog, struct sp_analysis *analysis, const struct sp_trace *trace)
{
    const struct sp_trace_cut *cut = &trace->part.cut;
    const struct sp_kinds *kinds = &analysis->schedule.kinds;
    struct sp_axis *axis = &analysis->schedule.axis;
    int64_t receiving = INT64_MAX;
    if (kinds->count > 1 && sp_array_extend(&backlog->ready_for, kinds->count))
        return -ENOMEM;
    SP_EACH (task, cut->bystanders) {
        if (task->end <= cut->until)
            continue;
        if (task->kind == SP_TASK_EXECUTED && task->submit <= cut->last_submit &&
            add_executed(backlog, analysis, trace, task, task->ready))
            return -ENOMEM;
        if (is_message(task))
            sp_cover_add(&backlog->levels[SP_BACKLOG_MESSAGE], sp_axis_place(axis, task->ready),
                         axis->length);
        if (task->kind == SP_TASK_RECEIVE)
            receiving = sp_earlier(receiving, task->ready);
    }
    if (receiving < cut->until && cut->next_submit < cut->until)
        add_pending_receive(backlog, axis, trace, receiving);
    for (size_t kind = 0; kind < kinds->count; kind++) {
        int64_t ready = sp_earlier(cut->future.ready[__builtin_ctz(kinds->items[kind].bit)], cut->until);
        sp_cover_add(&backlog->levels[SP_BACKLOG_READY], sp_axis_place(axis, ready), axis->length);
        if (kinds->count > 1)
            sp_cover_add(&backlog->ready_for.items[kind], sp_axis_place(axis, ready), axis->length);
    }
    int64_t stretch = sp_axis_stretch_place(axis, cut->until);
    sp_cover_add(&backlog->levels[SP_BACKLOG_SUBMITTED],
                 sp_axis_place(axis, sp_earlier(cut->future.submit, cut->until)), axis->length);
    sp_cover_add(&backlog->circumstances[SP_SUBMITTING], stretch, sp_axis_place(axis, cut->last_submit));
    sp_cover_add(&backlog->circumstances[SP_WORKING], stretch, sp_axis_place(axis, cut->last_end));
    return 0;
}

static void finish_backlogs(struct sp_backlog *backlogs, struct sp_analysis *analysis,
                            const struct sp_profile *profile, const struct sp_trace *trace)
{
    struct sp_axis *axis = &analysis->schedule.axis;
    for (size_t rank = 0; rank < analysis->ranks.count; rank++)
        analysis->ranks.items[rank].queued = backlogs[rank].queued;
    SP_EACH (wait, trace->waits) {
        uint32_t rank = sp_rank_place(profile, trace->threads.items[wait->thread].rank);
        if (rank == SP_NONE)
            continue;
        int64_t begin = sp_axis_place(axis, wait->begin), end = sp_axis_place(axis, wait->end);
        sp_cover_add(&backlogs[rank].levels[SP_BACKLOG_WAIT], begin, end);
        sp_cover_add(&backlogs[rank].circumstances[SP_WAITING], begin, end);
    }
}

/* For each rank, the thread of the program that submitted the most tasks, or SP_NONE. NULL without memory. */
static uint32_t *find_programs(const struct sp_profile *profile, const struct sp_trace *trace)
{
    size_t *submitted = calloc(trace->threads.count + 1, sizeof *submitted);
    uint32_t *programs = submitted ? calloc(profile->ranks.count + 1, sizeof *programs) : NULL;
    for (size_t rank = 0; programs && rank < profile->ranks.count; rank++)
        programs[rank] = SP_NONE;
    for (size_t i = 0; programs && i < trace->tasks.count; i++)
        submitted[trace->tasks.items[i].thread]++;
    for (uint32_t i = 0; programs && i < trace->threads.count; i++) {
        uint32_t rank = sp_rank_place(profile, trace->threads.items[i].rank);
        if (rank != SP_NONE && trace->threads.items[i].worker == SP_NONE &&
            (programs[rank] == SP_NONE || submitted[i] > submitted[programs[rank]]))
            programs[rank] = i;
    }
    free(submitted);
    return programs;
}

/*
 * A turn's key is twice its place, and one more where a region begins. Its value is the rank, and one more
 * than the region that the program is in from there on.
 */
static int follow_turns(struct sp_backlog *backlogs, const struct sp_pair *turns, size_t count, size_t ranks)
{
    struct sp_pair *last = calloc(ranks + 1, sizeof *last);
    int status = last ? 0 : -ENOMEM;
    for (size_t i = 0; !status && i < count; i++) {
        size_t rank = (size_t)(turns[i].value >> 32);
        int64_t region = (uint32_t)turns[i].value;
        /* At one place the innermost region begins last, and the outermost ends last. Parents stand first. */
        if (last[rank].key == turns[i].key)
            region =
                turns[i].key % 2 ? sp_later(region, last[rank].value) : sp_earlier(region, last[rank].value);
        struct sp_era *stay = sp_array_push(&backlogs[rank].stays);
        if (stay)
            *stay = (struct sp_era){turns[i].key / 2, SP_NONE, (uint32_t)last[rank].value - 1};
        last[rank] = (struct sp_pair){turns[i].key, region};
        status = stay ? 0 : -ENOMEM;
    }
    free(last);
    return status;
}

static int add_stays(struct sp_backlog *backlogs, struct sp_axis *axis, const struct sp_profile *profile,
                     const struct sp_trace *trace)
{
    if (!trace->spans.count)
        return 0;
    uint32_t *programs = find_programs(profile, trace);
    struct sp_pair *turns = calloc(2 * trace->spans.count, sizeof *turns);
    size_t count = 0;
    int status = programs && turns ? 0 : -ENOMEM;
    for (size_t i = 0; !status && i < trace->spans.count; i++) {
        const struct sp_span *span = &trace->spans.items[i];
        uint32_t rank = sp_rank_place(profile, trace->threads.items[span->thread].rank);
        int64_t begin = sp_axis_place(axis, span->begin), end = sp_axis_place(axis, span->end);
        if (span->kind != SP_REGION || rank == SP_NONE || programs[rank] != span->thread || begin >= end)
            continue;
        uint32_t parent = profile->timers[SP_REGION].items[span->timer].parent;
        turns[count++] = (struct sp_pair){2 * begin + 1, (int64_t)sp_map_pair(rank, span->timer + 1)};
        turns[count++] = (struct sp_pair){2 * end, (int64_t)sp_map_pair(rank, parent + 1)};
    }
    status = status ? status : sp_sort_pairs(turns, count);
    status = status ? status : follow_turns(backlogs, turns, count, profile->ranks.count);
    free(turns);
    free(programs);
    return status;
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
    SP_EACH (cover, backlog->ready_for)
        if (sp_cover_close(cover))
            return -ENOMEM;
    struct sp_era *stay = sp_array_push(&backlog->stays);
    if (!stay)
        return -ENOMEM;
    *stay = (struct sp_era){INT64_MAX, SP_NONE, SP_NONE};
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
    failed = failed || (trace->part.cut.adds_up && add_future(backlogs, analysis, trace));
    failed = failed || add_stays(backlogs, &analysis->schedule.axis, profile, trace);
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
        SP_EACH (cover, backlogs[rank].ready_for)
            sp_cover_free(cover);
        sp_array_free(&backlogs[rank].ready_for);
        sp_array_free(&backlogs[rank].eras);
        sp_array_free(&backlogs[rank].stays);
    }
    free(backlogs);
}

void sp_backlog_share(struct sp_backlog *backlog, uint32_t kind, int64_t begin, int64_t end,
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
    if (!backlog->ready_for.count || !shares[SP_BACKLOG_READY])
        return;
    int64_t for_others =
        shares[SP_BACKLOG_READY] - sp_cover_between(&backlog->ready_for.items[kind], begin, end);
    shares[SP_BACKLOG_READY] -= for_others;
    shares[SP_BACKLOG_SUBMITTED] += for_others;
}
