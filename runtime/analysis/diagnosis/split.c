/* Gives every nanosecond of every worker one cause, one iteration and one region. */
#include "analysis/diagnosis/backlog.h"
#include "analysis/diagnosis/steps.h"
#include "base/clock.h"

static const enum sp_cause cause_of_level[SP_BACKLOG_LEVELS + 1] = {
    [SP_BACKLOG_READY] = SP_SCHEDULING,       [SP_BACKLOG_REMOTE] = SP_COMMUNICATION,
    [SP_BACKLOG_SUBMITTED] = SP_DEPENDENCIES, [SP_BACKLOG_MESSAGE] = SP_COMMUNICATION,
    [SP_BACKLOG_WAIT] = SP_SUBMISSION,        [SP_BACKLOG_LEVELS] = SP_SUBMISSION,
};

/* A walk along one worker's tasks. */
struct walk {
    struct sp_analysis *analysis;
    struct sp_worker_analysis *worker;
    struct sp_rank_analysis *rank;
    struct sp_backlog *backlog;
    const struct sp_era *era;
};

static void charge(struct walk *walk, enum sp_cause cause, int64_t ns, uint32_t iteration, uint32_t region)
{
    if (!ns)
        return;
    double time = sp_seconds(ns);
    walk->worker->split.time[cause] += time;
    if (iteration != SP_NONE)
        walk->analysis->iterations.items[iteration].time[cause] += time;
    if (region != SP_NONE)
        walk->analysis->regions.items[region].time[cause] += time;
}

/* Through the interval, the era is one, and so is each circumstance. */
static void charge_idle_piece(struct walk *walk, int64_t begin, int64_t end,
                              const bool holds[SP_CIRCUMSTANCES])
{
    int64_t shares[SP_BACKLOG_LEVELS + 1];
    sp_backlog_share(walk->backlog, begin, end, shares);
    for (int level = 0; level <= SP_BACKLOG_LEVELS; level++)
        charge(walk, cause_of_level[level], shares[level], walk->era->iteration, walk->era->region);

    struct sp_rank_analysis *rank = walk->rank;
    double blocked = sp_seconds(shares[SP_BACKLOG_WAIT]), running = sp_seconds(shares[SP_BACKLOG_LEVELS]);
    bool overrun = holds[SP_OVERRUNNING];
    if (overrun)
        rank->stalled_dependencies += sp_seconds(shares[SP_BACKLOG_SUBMITTED]);
    if (!holds[SP_WORKING]) {
        rank->finished += blocked + running;
    } else if (!holds[SP_SUBMITTING]) {
        rank->draining += blocked + running;
        rank->stalled_draining += overrun ? blocked + running : 0;
    } else if (holds[SP_SPAWNING]) {
        rank->spawning += blocked + running;
    } else {
        rank->starved += running;
        rank->blocked += blocked;
        rank->stalled_blocked += overrun ? blocked : 0;
    }
}

/* Whether the cover holds at `begin`. Brings `end` forward to where that changes. */
static bool holds_from(struct sp_cover *cover, int64_t begin, int64_t *end)
{
    size_t next = sp_cover_seek(cover, begin);
    bool holds = next && begin < sp_cover_end(cover, next - 1);
    if (holds)
        *end = sp_earlier(*end, sp_cover_end(cover, next - 1));
    else if (next < cover->pieces.count)
        *end = sp_earlier(*end, sp_cover_begin(cover, next));
    return holds;
}

static void charge_idle(struct walk *walk, int64_t begin, int64_t end)
{
    while (begin < end) {
        while (walk->era->end <= begin)
            walk->era++;
        int64_t stop = sp_earlier(end, walk->era->end);
        bool holds[SP_CIRCUMSTANCES];
        for (int which = 0; which < SP_CIRCUMSTANCES; which++)
            holds[which] = holds_from(&walk->backlog->circumstances[which], begin, &stop);
        charge_idle_piece(walk, begin, stop, holds);
        begin = stop;
    }
}

/* Charges the time between two kernels: the first one's aftermath, and then idleness. */
static void charge_gap(struct walk *walk, const struct sp_task *last, int64_t begin, int64_t end)
{
    if (last) {
        int64_t done =
            sp_earlier(end, sp_axis_place(&walk->analysis->schedule.axis, last->end + last->after));
        charge(walk, SP_RUNTIME, done - begin, last->iteration, last->region);
        begin = done;
    }
    charge_idle(walk, begin, end);
}

/* On a device, one task's fetch or kernel can overlap another's kernel: the earlier kernel has the time. */
static void walk_worker(struct walk *walk, const struct sp_worker_schedule *own, const struct sp_trace *trace)
{
    struct sp_analysis *analysis = walk->analysis;
    struct sp_axis *axis = &analysis->schedule.axis;
    const struct sp_task *last = NULL;
    int64_t now = 0;
    for (size_t at = own->first; at < own->first + own->tasks; at++) {
        sp_prefetch_task(&analysis->schedule, trace, at);
        const struct sp_task *task = &trace->tasks.items[analysis->schedule.order.items[at]];
        int64_t taken = sp_later(now, sp_axis_place(axis, task->start - task->before));
        int64_t fetching = sp_later(taken, sp_axis_place(axis, task->start - task->fetch));
        int64_t start = sp_later(now, sp_axis_place(axis, task->start));
        int64_t end = sp_axis_place(axis, task->end);
        if (end < now)
            continue;
        charge_gap(walk, last, now, taken);
        charge(walk, SP_RUNTIME, fetching - taken, task->iteration, task->region);
        charge(walk, SP_TRANSFERS, start - fetching, task->iteration, task->region);
        charge(walk, SP_EXECUTING, end - start, task->iteration, task->region);
        now = end;
        last = task;
    }
    charge_gap(walk, last, now, axis->length);
}

static void add_split(struct sp_split *into, const struct sp_split *from)
{
    for (int cause = 0; cause < SP_CAUSES; cause++)
        into->time[cause] += from->time[cause];
}

/* The innermost region that the program was in for most of the time in which it left nothing to run. */
static int find_starving_region(struct sp_analysis *analysis, const struct sp_profile *profile,
                                const struct sp_trace *trace, struct sp_backlog *backlogs)
{
    double *starved = calloc(analysis->regions.count + 1, sizeof *starved), total = 0;
    if (!starved)
        return -ENOMEM;
    SP_EACH (span, trace->spans) {
        const struct sp_trace_thread *thread = &trace->threads.items[span->thread];
        uint32_t rank = sp_rank_place(profile, thread->rank);
        if (span->kind != SP_REGION || thread->worker != SP_NONE || rank == SP_NONE)
            continue;
        int64_t begin = sp_axis_place(&analysis->schedule.axis, span->begin), shares[SP_BACKLOG_LEVELS + 1];
        int64_t end =
            sp_earlier(sp_axis_place(&analysis->schedule.axis, span->end), backlogs[rank].last_submit);
        sp_backlog_share(&backlogs[rank], begin, sp_later(begin, end), shares);
        starved[span->timer] +=
            sp_seconds(shares[SP_BACKLOG_LEVELS]) * (double)analysis->ranks.items[rank].workers;
    }
    for (size_t rank = 0; rank < analysis->ranks.count; rank++) {
        int64_t shares[SP_BACKLOG_LEVELS + 1];
        sp_backlog_share(&backlogs[rank], 0, backlogs[rank].last_submit, shares);
        total += sp_seconds(shares[SP_BACKLOG_LEVELS]) * (double)analysis->ranks.items[rank].workers;
    }
    for (uint32_t region = 0; region < analysis->regions.count; region++)
        if (starved[region] > total / 2)
            analysis->starving_region = region;
    free(starved);
    return 0;
}

int sp_split_time(struct sp_analysis *analysis, const struct sp_profile *profile,
                  const struct sp_trace *trace)
{
    struct sp_backlog *backlogs = sp_backlogs_build(analysis, profile, trace);
    if (!backlogs)
        return -ENOMEM;
    SP_EACH (worker, analysis->workers) {
        const struct sp_worker_schedule *own =
            &analysis->schedule.workers.items[worker - analysis->workers.items];
        if (own->rank == SP_NONE)
            continue;
        struct sp_backlog *backlog = &backlogs[own->rank];
        struct walk walk = {analysis, worker, &analysis->ranks.items[own->rank], backlog,
                            backlog->eras.items};
        walk_worker(&walk, own, trace);
        add_split(&walk.rank->split, &worker->split);
        add_split(&analysis->split, &worker->split);
    }
    for (size_t region = analysis->regions.count; region-- > 0;) {
        uint32_t parent = profile->timers[SP_REGION].items[region].parent;
        if (parent != SP_NONE)
            add_split(&analysis->regions.items[parent], &analysis->regions.items[region]);
    }
    int status = find_starving_region(analysis, profile, trace, backlogs);
    sp_backlogs_free(backlogs, analysis->ranks.count);
    return status;
}
