/* Gives every nanosecond of every worker one cause, one iteration and one region. */
#include "core/base/clock.h"
#include "tool/analysis/diagnosis/backlog.h"
#include "tool/analysis/diagnosis/steps.h"

static const enum sp_cause cause_of_level[SP_BACKLOG_LEVELS + 1] = {
    [SP_BACKLOG_READY] = SP_SCHEDULING,       [SP_BACKLOG_REMOTE] = SP_COMMUNICATION,
    [SP_BACKLOG_SUBMITTED] = SP_DEPENDENCIES, [SP_BACKLOG_MESSAGE] = SP_COMMUNICATION,
    [SP_BACKLOG_WAIT] = SP_SUBMISSION,        [SP_BACKLOG_LEVELS] = SP_SUBMISSION,
};

/* The idle time that the program caused while it was in one region. */
struct blame {
    double starved, blocked;
};

/* A walk along one worker's tasks. */
struct walk {
    struct sp_analysis *analysis;
    struct sp_worker_analysis *worker;
    struct sp_rank_analysis *rank;
    struct sp_backlog *backlog;
    const struct sp_era *era, *stay;
    struct blame *blames;       /* by region */
    const struct sp_task *last; /* that the worker ran */
    int64_t now;
    uint32_t kind;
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

/* Through the interval, the era is one, and so are the stay and each circumstance. */
static void charge_idle_piece(struct walk *walk, int64_t begin, int64_t end,
                              const bool holds[SP_CIRCUMSTANCES])
{
    int64_t shares[SP_BACKLOG_LEVELS + 1];
    sp_backlog_share(walk->backlog, walk->kind, begin, end, shares);
    /* While the program holds back tasks, the idleness belongs to the region that it is in. */
    bool held_back = holds[SP_WORKING] && holds[SP_SUBMITTING] && !holds[SP_SPAWNING];
    for (int level = 0; level <= SP_BACKLOG_LEVELS; level++) {
        enum sp_cause cause = cause_of_level[level];
        charge(walk, cause, shares[level], walk->era->iteration,
               held_back && cause == SP_SUBMISSION ? walk->stay->region : walk->era->region);
    }

    struct sp_rank_analysis *rank = walk->rank;
    double blocked = sp_seconds(shares[SP_BACKLOG_WAIT]), running = sp_seconds(shares[SP_BACKLOG_LEVELS]);
    if (held_back) {
        rank->starved += running;
        rank->blocked += blocked;
        *(holds[SP_WAITING] ? &rank->idle_in_waits : &rank->idle_outside_waits) += sp_seconds(end - begin);
        if (walk->stay->region != SP_NONE) {
            walk->blames[walk->stay->region].starved += running;
            walk->blames[walk->stay->region].blocked += blocked;
        }
    } else if (!holds[SP_WORKING]) {
        rank->finished += blocked + running;
    } else {
        *(holds[SP_SUBMITTING] ? &rank->spawning : &rank->draining) += blocked + running;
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
        while (walk->stay->end <= begin)
            walk->stay++;
        int64_t stop = sp_earlier(end, sp_earlier(walk->era->end, walk->stay->end));
        bool holds[SP_CIRCUMSTANCES];
        for (int which = 0; which < SP_CIRCUMSTANCES; which++)
            holds[which] = holds_from(&walk->backlog->circumstances[which], begin, &stop);
        charge_idle_piece(walk, begin, stop, holds);
        begin = stop;
    }
}

/* Charges the time between two kernels: what the first one's worker does after it, and then idleness. */
static void charge_gap(struct walk *walk, int64_t end)
{
    const struct sp_task *last = walk->last;
    int64_t begin = walk->now;
    if (last) {
        int64_t done =
            sp_earlier(end, sp_axis_place(&walk->analysis->schedule.axis, last->end + last->after));
        charge(walk, SP_RUNTIME, done - begin, last->iteration, last->region);
        begin = done;
    }
    charge_idle(walk, begin, end);
}

/* On a device, one task's fetch or kernel can overlap another's kernel: the earlier kernel has the time. */
static void walk_task(struct walk *walk, const struct sp_task *task)
{
    struct sp_axis *axis = &walk->analysis->schedule.axis;
    int64_t taken = sp_later(walk->now, sp_axis_place(axis, task->start - task->before));
    int64_t fetching = sp_later(taken, sp_axis_place(axis, task->start - task->fetch));
    int64_t start = sp_later(walk->now, sp_axis_place(axis, task->start));
    int64_t end = sp_axis_place(axis, task->end);
    if (end < walk->now)
        return;
    charge_gap(walk, taken);
    charge(walk, SP_RUNTIME, fetching - taken, task->iteration, task->region);
    charge(walk, SP_TRANSFERS, start - fetching, task->iteration, task->region);
    charge(walk, SP_EXECUTING, end - start, task->iteration, task->region);
    walk->now = end;
    walk->last = task;
}

/*
 * The tasks that held a worker and are not its own: parallel ones in which it helped the leader, and those of
 * its device's other streams; and a slice's bystanders. A pair is the task's start, and its place in the
 * trace's tasks and those.
 */
struct helping {
    SP_ARRAY(struct sp_pair) tasks;
};

static const struct sp_task *task_at(const struct sp_trace *trace, int64_t place)
{
    size_t own = trace->tasks.count, at = (size_t)place;
    return at < own ? &trace->tasks.items[at] : &trace->part.cut.bystanders.items[at - own];
}

static int list_helping(struct helping *helping, const struct sp_schedule *schedule,
                        const struct sp_trace *trace)
{
    size_t own = trace->tasks.count;
    size_t first = trace->teams.count || schedule->kinds.shares.count ? 0 : own;
    for (size_t i = first; i < own + trace->part.cut.bystanders.count; i++) {
        const struct sp_task *task = task_at(trace, (int64_t)i);
        size_t count = 0;
        const uint32_t *team = task->kind == SP_TASK_EXECUTED ? sp_trace_team(trace, task, &count) : NULL;
        for (size_t j = 0; j < count; j++) {
            uint32_t held = schedule->workers.items[team[j]].device;
            if (held == task->worker && i < own)
                continue;
            struct sp_pair *pair = sp_array_push(&helping[held].tasks);
            if (!pair)
                return -ENOMEM;
            *pair = (struct sp_pair){task->start, (int64_t)i};
        }
    }
    for (size_t i = 0; i < schedule->workers.count; i++)
        if (sp_sort_pairs(helping[i].tasks.items, helping[i].tasks.count))
            return -ENOMEM;
    return 0;
}

static void walk_worker(struct walk *walk, const struct sp_worker_schedule *own,
                        const struct helping *helping, const struct sp_trace *trace)
{
    const struct sp_schedule *schedule = &walk->analysis->schedule;
    size_t helped = 0;
    for (size_t at = own->first; at < own->first + own->tasks; at++) {
        sp_prefetch_task(schedule, trace, at);
        const struct sp_task *task = &trace->tasks.items[schedule->order.items[at]];
        for (; helped < helping->tasks.count && helping->tasks.items[helped].key < task->start; helped++)
            walk_task(walk, task_at(trace, helping->tasks.items[helped].value));
        walk_task(walk, task);
    }
    for (; helped < helping->tasks.count; helped++)
        walk_task(walk, task_at(trace, helping->tasks.items[helped].value));
    charge_gap(walk, schedule->axis.length);
}

void sp_split_add(struct sp_split *into, const struct sp_split *from)
{
    for (int cause = 0; cause < SP_CAUSES; cause++)
        into->time[cause] += from->time[cause];
}

/* Adds each region to its parent, and finds the innermost ones that hold most of the program's faults. */
static void sum_regions(struct sp_analysis *analysis, const struct sp_profile *profile, struct blame *blames)
{
    struct blame all = {0};
    SP_EACH (rank, analysis->ranks) {
        all.starved += rank->starved;
        all.blocked += rank->blocked;
    }
    struct sp_submission *submission = &analysis->submission;
    submission->starving_region = submission->blocking_region = SP_NONE;
    for (uint32_t region = (uint32_t)analysis->regions.count; region-- > 0;) {
        if (submission->starving_region == SP_NONE && blames[region].starved > all.starved / 2)
            submission->starving_region = region;
        if (submission->blocking_region == SP_NONE && blames[region].blocked > all.blocked / 2)
            submission->blocking_region = region;
        uint32_t parent = profile->timers[SP_REGION].items[region].parent;
        if (parent == SP_NONE)
            continue;
        sp_split_add(&analysis->regions.items[parent], &analysis->regions.items[region]);
        blames[parent].starved += blames[region].starved;
        blames[parent].blocked += blames[region].blocked;
    }
}

int sp_split_time(struct sp_analysis *analysis, const struct sp_profile *profile,
                  const struct sp_trace *trace)
{
    size_t workers = analysis->workers.count;
    struct sp_backlog *backlogs = sp_backlogs_build(analysis, profile, trace);
    struct blame *blames = calloc(analysis->regions.count + 1, sizeof *blames);
    struct helping *helping = calloc(workers + 1, sizeof *helping);
    int status = backlogs && blames && helping ? list_helping(helping, &analysis->schedule, trace) : -ENOMEM;
    for (size_t i = 0; !status && i < workers; i++) {
        const struct sp_worker_schedule *own = &analysis->schedule.workers.items[i];
        if (own->rank == SP_NONE || own->device != i)
            continue;
        struct sp_backlog *backlog = &backlogs[own->rank];
        struct walk walk = {.analysis = analysis,
                            .worker = &analysis->workers.items[i],
                            .rank = &analysis->ranks.items[own->rank],
                            .backlog = backlog,
                            .era = backlog->eras.items,
                            .stay = backlog->stays.items,
                            .blames = blames,
                            .kind = own->kind};
        walk_worker(&walk, own, &helping[i], trace);
        sp_split_add(&walk.rank->split, &walk.worker->split);
        sp_split_add(&analysis->kinds[own->kind], &walk.worker->split);
        sp_split_add(&analysis->split, &walk.worker->split);
    }
    if (!status)
        sum_regions(analysis, profile, blames);
    for (size_t i = 0; helping && i < workers; i++)
        sp_array_free(&helping[i].tasks);
    free(helping);
    free(blames);
    sp_backlogs_free(backlogs, analysis->ranks.count);
    return status;
}
