#include "tool/analysis/samples/owners.h"

#include "core/model/devices.h"

#include <math.h>
#include <string.h>

/* A profile's time of storing and its running tasks are read a moment apart. */
#define STORING_NS 2000000

static void add(struct sp_owners *owners, enum sp_lane_kind kind, size_t lane, int64_t key, size_t value)
{
    sp_lanes *lanes = &owners->lanes[kind];
    if (lane == SP_NONE)
        return;
    struct sp_pair *pair = sp_array_extend(lanes, lane + 1) ? NULL : sp_array_push(&lanes->items[lane]);
    if (pair)
        *pair = (struct sp_pair){key, (int64_t)value};
    owners->failed |= !pair;
}

static sp_lane lane_of(const struct sp_owners *owners, enum sp_lane_kind kind, size_t lane)
{
    static struct sp_pair none; /* never read; the static analyser cannot see that */
    return lane < owners->lanes[kind].count ? owners->lanes[kind].items[lane] : (sp_lane){.items = &none};
}

/* How many of the lane's keys are no later than the instant. */
static size_t begun(sp_lane lane, int64_t instant)
{
    size_t low = 0;
    for (size_t high = lane.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (lane.items[middle].key <= instant)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The value of the last of them, or SP_NONE. */
static uint32_t latest(const struct sp_owners *owners, enum sp_lane_kind kind, size_t index, int64_t instant)
{
    sp_lane lane = lane_of(owners, kind, index);
    size_t count = begun(lane, instant);
    return count ? (uint32_t)lane.items[count - 1].value : SP_NONE;
}

static uint32_t place_of_rank(const struct sp_profile *profile, int rank)
{
    const struct sp_rank *row = sp_profile_find_rank(profile, rank);
    return row ? (uint32_t)(row - profile->ranks.items) : SP_NONE;
}

static void add_tasks(struct sp_owners *owners)
{
    const struct sp_trace *trace = owners->trace;
    SP_EACH (task, trace->tasks) {
        if (task->kind != SP_TASK_EXECUTED)
            continue;
        size_t size;
        const uint32_t *team = sp_trace_team(trace, task, &size);
        uint32_t rank = place_of_rank(owners->profile, owners->profile->workers.items[task->worker].rank);
        for (size_t i = 0; i < size; i++) {
            add(owners, SP_LANE_TASKS, team[i], task->start, (size_t)(task - trace->tasks.items));
            add(owners, SP_LANE_SUBMITS, rank, task->submit, 0);
            add(owners, SP_LANE_STARTS, rank, task->start, 0);
            add(owners, SP_LANE_ENDS, rank, task->end, 0);
        }
        /* StarPU-MPI's thread submits too, from callbacks and for reductions. */
        owners->is_program.items[task->thread] |= !task->added && task->submitter == SP_NONE;
    }
}

static void add_the_rest(struct sp_owners *owners)
{
    const struct sp_trace *trace = owners->trace;
    SP_EACH (wait, trace->waits)
        add(owners, SP_LANE_WAITS, wait->thread, wait->begin, (size_t)(wait - trace->waits.items));
    /* Backwards, since of two that begin together the inner one is recorded first. */
    for (size_t i = trace->spans.count; i--;) {
        const struct sp_span *span = &trace->spans.items[i];
        owners->is_program.items[span->thread] = true;
        if (span->kind == SP_REGION)
            add(owners, SP_LANE_REGIONS, span->thread, span->begin, i);
    }
    SP_EACH (window, trace->windows)
        add(owners, SP_LANE_WINDOWS, place_of_rank(owners->profile, window->rank), window->begin,
            (size_t)(window - trace->windows.items));
    SP_EACH (worker, owners->profile->workers)
        add(owners, SP_LANE_WORKERS, place_of_rank(owners->profile, worker->rank), 0,
            (size_t)(worker - owners->profile->workers.items));
}

/* The innermost span around the instant, from the last one that began before it. */
static uint32_t span_around(const struct sp_owners *owners, uint32_t span, int64_t instant)
{
    for (int depth = 0; span != SP_NONE && depth < SP_MAX_REGION_DEPTH;
         depth++, span = owners->outer_spans.items[span])
        if (owners->trace->spans.items[span].end > instant)
            return span;
    return SP_NONE;
}

static void nest_regions(struct sp_owners *owners)
{
    SP_EACH (lane, owners->lanes[SP_LANE_REGIONS])
        for (size_t i = 0; i < lane->count; i++)
            owners->outer_spans.items[lane->items[i].value] =
                i ? span_around(owners, (uint32_t)lane->items[i - 1].value, lane->items[i].key) : SP_NONE;
}

static void index_threads(struct sp_owners *owners)
{
    const struct sp_trace *trace = owners->trace;
    struct sp_map by_number = {0};
    SP_EACH (thread, trace->threads)
        owners->failed |= sp_map_put(&by_number, sp_map_pair((uint32_t)thread->rank, thread->number),
                                     (uint32_t)(thread - trace->threads.items)) != 0;
    SP_EACH (known, trace->system_threads) {
        uint32_t thread = sp_map_get(&by_number, sp_map_pair((uint32_t)known->rank, known->number));
        if (thread != SP_NONE)
            owners->failed |=
                sp_map_put(&owners->threads, sp_map_pair((uint32_t)known->rank, known->id), thread) != 0;
    }
    sp_map_free(&by_number);
    SP_EACH (clock, trace->clocks)
        owners->failed |=
            sp_map_put(&owners->clocks, (uint32_t)clock->rank, (uint32_t)(clock - trace->clocks.items)) != 0;
}

/* A task is traced only at its end, and the kernel that never ends is the one that a user wants to look into.
 */
static void add_unfinished(struct sp_owners *owners)
{
    struct sp_profile *profile = owners->profile;
    SP_EACH (task, owners->unfinished)
        task->kernel = SP_NONE;
    SP_EACH (task, profile->running) {
        const struct sp_worker *worker = sp_profile_find_worker(profile, task->rank, task->worker);
        const struct sp_rank *rank = sp_profile_find_rank(profile, task->rank);
        const struct sp_rank_clock *clock = sp_owners_clock(owners, task->rank);
        double stored = rank && clock ? rank->stored_at * 1e9 - (double)clock->wall : NAN;
        if (!worker || !task->kernel ||
            !(stored > 0 && stored < 0x1p58 && task->time >= 0 && task->time < 1e8))
            continue;
        int64_t end = sp_rank_instant(clock, clock->origin + (int64_t)stored);
        owners->unfinished.items[worker - profile->workers.items] =
            (struct sp_unfinished){{end - (int64_t)(task->time * 1e9) + STORING_NS, end - STORING_NS},
                                   sp_profile_kernel(profile, task->kernel, 0)};
    }
}

int sp_owners_build(struct sp_owners *owners, struct sp_profile *profile, const struct sp_trace *trace)
{
    *owners = (struct sp_owners){.profile = profile, .trace = trace};
    if (sp_find_stages(&owners->stages, trace) || sp_array_extend(&owners->outer_spans, trace->spans.count) ||
        sp_array_extend(&owners->is_program, trace->threads.count) ||
        sp_array_extend(&owners->unfinished, profile->workers.count))
        return -ENOMEM;
    add_tasks(owners);
    add_the_rest(owners);
    for (int kind = 0; kind < SP_LANE_KINDS; kind++)
        SP_EACH (lane, owners->lanes[kind])
            owners->failed |= lane->count && sp_sort_pairs(lane->items, lane->count);
    nest_regions(owners);
    index_threads(owners);
    add_unfinished(owners);
    return owners->failed || profile->failed ? -ENOMEM : 0;
}

void sp_owners_free(struct sp_owners *owners)
{
    for (int kind = 0; kind < SP_LANE_KINDS; kind++) {
        SP_EACH (lane, owners->lanes[kind])
            sp_array_free(lane);
        sp_array_free(&owners->lanes[kind]);
    }
    sp_array_free(&owners->outer_spans);
    sp_array_free(&owners->is_program);
    sp_array_free(&owners->unfinished);
    sp_map_free(&owners->threads);
    sp_map_free(&owners->clocks);
}

const struct sp_rank_clock *sp_owners_clock(const struct sp_owners *owners, int rank)
{
    uint32_t place = sp_map_get(&owners->clocks, (uint32_t)rank);
    return place == SP_NONE ? NULL : &owners->trace->clocks.items[place];
}

int64_t sp_owners_end(const struct sp_owners *owners, int rank)
{
    uint32_t window = latest(owners, SP_LANE_WINDOWS, place_of_rank(owners->profile, rank), INT64_MAX);
    return window == SP_NONE ? INT64_MIN : owners->trace->windows.items[window].end;
}

/* The task whose kernel the worker was in, or SP_NONE. */
static uint32_t task_at(const struct sp_owners *owners, size_t worker, int64_t instant)
{
    uint32_t task = latest(owners, SP_LANE_TASKS, worker, instant);
    return task != SP_NONE && instant <= owners->trace->tasks.items[task].end ? task : SP_NONE;
}

static uint32_t worker_of(const struct sp_owners *owners, const struct sp_sampled_thread *thread)
{
    return thread->thread == SP_NONE ? SP_NONE : owners->trace->threads.items[thread->thread].worker;
}

struct sp_sampled_thread sp_owners_thread(const struct sp_owners *owners, int rank, uint32_t id,
                                          const struct sp_sampled_thread *parent, int64_t instant)
{
    struct sp_sampled_thread thread = {.thread =
                                           sp_map_get(&owners->threads, sp_map_pair((uint32_t)rank, id)),
                                       .worker = parent ? parent->worker : SP_NONE,
                                       .task = parent ? parent->task : SP_NONE};
    uint32_t worker = parent ? worker_of(owners, parent) : SP_NONE;
    if (worker != SP_NONE && !sp_worker_is_device(&owners->profile->workers.items[worker])) {
        thread.worker = worker;
        thread.task = task_at(owners, worker, instant);
    }
    return thread;
}

static void give_to_task(const struct sp_owners *owners, uint32_t index, enum sp_owner owner,
                         struct sp_sample *sample)
{
    const struct sp_task *task = &owners->trace->tasks.items[index];
    sample->owner = (uint8_t)owner;
    sample->task = index;
    sample->kernel = task->kernel;
    sample->region = task->region;
    sample->period = (uint8_t)(2 * sp_stage_of(&owners->stages, task) + 1);
}

static void attribute_to_worker(const struct sp_owners *owners, uint32_t worker, bool has_all_tasks,
                                struct sp_sample *sample)
{
    const struct sp_task *tasks = owners->trace->tasks.items;
    const struct sp_unfinished *unfinished = &owners->unfinished.items[worker];
    sp_lane lane = lane_of(owners, SP_LANE_TASKS, worker);
    int64_t now = sample->instant;
    size_t count = begun(lane, now);
    uint32_t last = count ? (uint32_t)lane.items[count - 1].value : SP_NONE;
    uint32_t next = count < lane.count ? (uint32_t)lane.items[count].value : SP_NONE;
    if (sp_worker_is_device(&owners->profile->workers.items[worker])) {
        sample->owner = SP_OWNER_DEVICE;
    } else if (last != SP_NONE && now <= tasks[last].end + tasks[last].after) {
        give_to_task(owners, last, now <= tasks[last].end ? SP_OWNER_KERNEL : SP_OWNER_RUNTIME, sample);
    } else if (next != SP_NONE && now >= tasks[next].start - tasks[next].before) {
        give_to_task(owners, next, SP_OWNER_RUNTIME, sample);
    } else if (unfinished->kernel != SP_NONE && unfinished->interval.from <= now &&
               now <= unfinished->interval.to) {
        sample->owner = SP_OWNER_KERNEL;
        sample->kernel = unfinished->kernel;
    } else {
        sample->owner = has_all_tasks ? SP_OWNER_IDLE : SP_OWNER_UNKNOWN;
    }
}

/*
 * The task that a thread works for, of the worker that it descends from. A thread that outlives the task that
 * started it may belong to a pool that all workers use, unless it is OpenMP's, whose teams stay with their
 * leader.
 */
static uint32_t task_helped(const struct sp_owners *owners, uint32_t rank,
                            const struct sp_sampled_thread *thread, int64_t instant)
{
    const struct sp_task *tasks = owners->trace->tasks.items;
    uint32_t task = task_at(owners, thread->worker, instant);
    if (task == SP_NONE || task == thread->task || thread->is_openmp)
        return task;
    if (thread->task == SP_NONE)
        return SP_NONE;
    sp_lane workers = lane_of(owners, SP_LANE_WORKERS, rank);
    SP_EACH (worker, workers) {
        uint32_t other = task_at(owners, (size_t)worker->value, instant);
        if (other != SP_NONE && tasks[other].kernel != tasks[thread->task].kernel)
            return SP_NONE;
    }
    return task;
}

static void attribute_to_program(const struct sp_owners *owners, uint32_t rank, uint32_t thread,
                                 struct sp_sample *sample)
{
    int64_t now = sample->instant;
    uint32_t wait = latest(owners, SP_LANE_WAITS, thread, now);
    uint32_t span = span_around(owners, latest(owners, SP_LANE_REGIONS, thread, now), now);
    sample->region = span == SP_NONE ? SP_NONE : owners->trace->spans.items[span].timer;
    sample->owner =
        wait != SP_NONE && now <= owners->trace->waits.items[wait].end ? SP_OWNER_WAITS : SP_OWNER_PROGRAM;
    size_t started = begun(lane_of(owners, SP_LANE_STARTS, rank), now);
    size_t running = started - begun(lane_of(owners, SP_LANE_ENDS, rank), now);
    size_t workers = lane_of(owners, SP_LANE_WORKERS, rank).count;
    if (sample->owner == SP_OWNER_PROGRAM && running < workers &&
        begun(lane_of(owners, SP_LANE_SUBMITS, rank), now) == started)
        sample->starved = (uint16_t)(workers - running);
}

static unsigned period_at(const struct sp_stages *stages, int64_t instant)
{
    unsigned place = 0;
    while (place < stages->count && instant > stages->items[place].end)
        place++;
    return 2 * place + (place < stages->count && instant >= sp_stage_interval(stages, place).from);
}

void sp_date_samples(struct sp_trace *trace, const struct sp_stages *stages)
{
    trace->samples.stage_count = (unsigned)stages->count;
    SP_EACH (sample, trace->samples.list)
        sample->period = (uint8_t)(sample->task == SP_NONE
                                       ? period_at(stages, sample->instant)
                                       : 2 * sp_stage_of(stages, &trace->tasks.items[sample->task]) + 1);
}

static bool is_measured(const struct sp_owners *owners, uint32_t rank, bool stays_open, int64_t instant)
{
    sp_lane windows = lane_of(owners, SP_LANE_WINDOWS, rank);
    size_t count = begun(windows, instant);
    /* A window in which nothing has ended yet is not in the trace. */
    if (stays_open && count == windows.count)
        return true;
    return count && instant <= owners->trace->windows.items[windows.items[count - 1].value].end;
}

bool sp_owners_attribute(const struct sp_owners *owners, const struct sp_rank_clock *clock,
                         const struct sp_sampled_thread *thread, struct sp_sample *sample)
{
    uint32_t rank = place_of_rank(owners->profile, clock->rank), worker = worker_of(owners, thread), task;
    bool is_complete = rank != SP_NONE && owners->profile->ranks.items[rank].complete;
    if (!is_measured(owners, rank, clock->left_open && !is_complete, sample->instant))
        return false;
    sample->kernel = sample->task = sample->region = SP_NONE;
    sample->period = (uint8_t)period_at(&owners->stages, sample->instant);
    if (worker != SP_NONE)
        attribute_to_worker(owners, worker,
                            is_complete && owners->profile->ranks.items[rank].missed_tasks <= 0, sample);
    else if ((task = task_helped(owners, rank, thread, sample->instant)) != SP_NONE)
        give_to_task(owners, task, SP_OWNER_KERNEL, sample);
    else if (thread->is_main || (thread->worker == SP_NONE && thread->thread != SP_NONE &&
                                 owners->is_program.items[thread->thread]))
        attribute_to_program(owners, rank, thread->thread, sample);
    else
        sample->owner = SP_OWNER_OTHER;
    return true;
}
