/* Cuts a run into bursts wherever no task is in flight, and joins neighbours until a few stages are left. */
#include "tool/analysis/stages.h"

#include "tool/analysis/cover.h"

#include <math.h>

/* Shares of the time from the first submission to the last kernel's end. */
#define BRIEF 0.02
#define LONG 0.15

enum {
    LEAST_SHAPED = 8,    /* tasks, for their number and times to make a shape */
    MOST_ROUNDS = 8,     /* of joining, each of which finds the loops one level further out */
    CLOSELY_RANKED = 64, /* more parts than about this many are first joined in one sweep */
};

struct parts {
    sp_bursts list;
    int64_t length;
    struct sp_map turns; /* how often one set of kernels follows another */
};

static int64_t length_of(const struct sp_burst *part)
{
    return part->end - part->begin;
}

static double share_of(const struct parts *parts, const struct sp_burst *part)
{
    return (double)length_of(part) / (double)parts->length;
}

/* A task that a task submitted was in the making from that one's start. */
static int64_t in_flight_from(const struct sp_trace *trace, const struct sp_task *task)
{
    return task->submitter == SP_NONE ? task->submit
                                      : sp_earlier(task->submit, trace->tasks.items[task->submitter].start);
}

static void mark_deliberate(struct parts *parts, struct sp_cover *flight, const struct sp_trace *trace)
{
    struct sp_burst *bursts = parts->list.items;
    for (size_t i = 1; i < parts->list.count; i++)
        bursts[i].deliberate = !trace->details_known ||
                               (double)(bursts[i].begin - bursts[i - 1].end) > BRIEF * (double)parts->length;
    SP_EACH (wait, trace->waits) {
        size_t next = sp_cover_seek(flight, wait->end - 1);
        if (!sp_wait_is_throttle(wait) && next && next < parts->list.count &&
            wait->end >= bursts[next - 1].end)
            bursts[next].deliberate = true;
    }
}

static int find_bursts(struct parts *parts, const struct sp_trace *trace)
{
    /* A task is in flight until just before its end, so that one submitted at that instant starts a burst. */
    struct sp_cover flight = {0};
    SP_EACH (task, trace->tasks)
        if (task->kind == SP_TASK_EXECUTED)
            sp_cover_add(&flight, in_flight_from(trace, task), sp_later(task->end - 1, task->submit + 1));
    int status = sp_cover_close(&flight);
    status = status ? status : sp_array_extend(&parts->list, flight.pieces.count);
    if (status || !parts->list.count)
        goto done;

    for (size_t i = 0; i < parts->list.count; i++)
        parts->list.items[i] = (struct sp_burst){
            .begin = sp_cover_begin(&flight, i), .end = sp_cover_begin(&flight, i), .bursts = 1};
    SP_EACH (task, trace->tasks) {
        if (task->kind != SP_TASK_EXECUTED)
            continue;
        struct sp_burst *burst = &parts->list.items[sp_cover_seek(&flight, task->submit) - 1];
        burst->end = sp_later(burst->end, task->end);
        burst->work += task->end - task->start;
        burst->off_core += task->off_core;
        burst->longest_burst = length_of(burst);
        burst->tasks++;
        burst->kernels |= UINT64_C(1) << task->kernel % 64;
    }
    parts->length = sp_later(1, parts->list.items[parts->list.count - 1].end - parts->list.items[0].begin);
    mark_deliberate(parts, &flight, trace);
done:
    sp_cover_free(&flight);
    return status;
}

/* `joined` is all that has been joined so far, and ends with `last`. */
typedef bool join_rule(const struct parts *parts, const struct sp_burst *joined, const struct sp_burst *last,
                       const struct sp_burst *next);

static void join_where(struct parts *parts, join_rule *belongs)
{
    struct sp_burst *items = parts->list.items, last = items[0];
    size_t kept = 1;
    for (size_t i = 1; i < parts->list.count; i++) {
        struct sp_burst next = items[i];
        if (belongs(parts, &items[kept - 1], &last, &next))
            sp_burst_join(&items[kept - 1], &next);
        else
            items[kept++] = next;
        last = next;
    }
    parts->list.count = kept;
}

static bool differ(double a, double b, double factor)
{
    return a > factor * b || b > factor * a;
}

static double time_of_a_task(const struct sp_burst *part)
{
    return (double)(part->work - part->off_core) / (double)part->tasks;
}

/* Where kernels hardly ever run, the runtime's pace and chance decide how many do. */
static double tasks_at_once(const struct sp_burst *part)
{
    return fmax((double)part->work / (double)length_of(part), 0.25);
}

/* The same kernels can do two jobs: a wide sweep and a chain, or one large step and many small ones. */
static bool differ_in_shape(const struct parts *parts, const struct sp_burst *a, const struct sp_burst *b)
{
    const struct sp_burst *longer = length_of(a) > length_of(b) ? a : b, *shorter = longer == a ? b : a;
    if (share_of(parts, longer) < LONG || longer->bursts > 1 || longer->tasks < LEAST_SHAPED)
        return false;
    double tasks[] = {(double)longer->tasks, (double)shorter->tasks / (double)shorter->bursts};
    if (share_of(parts, shorter) < LONG)
        return tasks[0] > 8 * tasks[1];
    return shorter->tasks >= LEAST_SHAPED &&
           (tasks[0] > 8 * tasks[1] || differ(time_of_a_task(a), time_of_a_task(b), 4) ||
            differ(tasks_at_once(a), tasks_at_once(b), 1.6));
}

static bool continues(const struct parts *parts, const struct sp_burst *joined, const struct sp_burst *last,
                      const struct sp_burst *next)
{
    (void)parts, (void)last;
    return !next->deliberate && joined->kernels & next->kernels;
}

static uint64_t turn_key(const struct sp_burst *from, const struct sp_burst *to)
{
    return from->kernels * 0x9e3779b97f4a7c15U ^ to->kernels;
}

static int count_turns(struct parts *parts)
{
    sp_map_free(&parts->turns);
    for (size_t i = 1; i < parts->list.count; i++) {
        uint64_t key = turn_key(&parts->list.items[i - 1], &parts->list.items[i]);
        uint32_t count = sp_map_get(&parts->turns, key);
        if (count != 2 && sp_map_put(&parts->turns, key, count == SP_NONE ? 1 : 2))
            return -ENOMEM;
    }
    return 0;
}

/* The same kernels again, or a turn from some kernels to others that the run takes more than once. */
static bool repeats(const struct parts *parts, const struct sp_burst *joined, const struct sp_burst *last,
                    const struct sp_burst *next)
{
    (void)joined;
    if (last->kernels == next->kernels)
        return !differ_in_shape(parts, last, next);
    return sp_map_get(&parts->turns, turn_key(last, next)) == 2;
}

static bool is_loop(const struct sp_burst *part)
{
    return 2 * part->longest_burst < length_of(part);
}

/* A brief stretch of its neighbour's kernels, or some more passes of that one's loop. */
static bool is_remnant_of(const struct parts *parts, const struct sp_burst *part,
                          const struct sp_burst *whole)
{
    int shared = __builtin_popcountll(part->kernels & whole->kernels);
    if (share_of(parts, part) < BRIEF)
        return shared > 0;
    return 2 * shared > __builtin_popcountll(part->kernels) && is_loop(whole) &&
           part->longest_burst <= 4 * whole->longest_burst;
}

static bool completes(const struct parts *parts, const struct sp_burst *joined, const struct sp_burst *last,
                      const struct sp_burst *next)
{
    (void)last;
    return is_remnant_of(parts, next, joined) || is_remnant_of(parts, joined, next) ||
           (double)(next->end - joined->begin) < BRIEF * (double)parts->length;
}

/* A brief interlude, such as one checkpoint, does not cut a loop in two. */
static void join_interludes(struct parts *parts)
{
    struct sp_burst *items = parts->list.items;
    size_t kept = 1;
    for (size_t i = 1; i < parts->list.count; i++) {
        if (i + 1 < parts->list.count && share_of(parts, &items[i]) < BRIEF &&
            items[kept - 1].kernels == items[i + 1].kernels &&
            !differ_in_shape(parts, &items[kept - 1], &items[i + 1])) {
            sp_burst_join(&items[kept - 1], &items[i]);
            sp_burst_join(&items[kept - 1], &items[++i]);
        } else {
            items[kept++] = items[i];
        }
    }
    parts->list.count = kept;
}

static bool is_too_short_together(const struct parts *parts, const struct sp_burst *joined,
                                  const struct sp_burst *last, const struct sp_burst *next)
{
    (void)last;
    return next->end - joined->begin <= parts->length / CLOSELY_RANKED;
}

static void join_shortest(struct parts *parts)
{
    struct sp_burst *items = parts->list.items;
    size_t best = 0;
    for (size_t i = 1; i + 1 < parts->list.count; i++)
        if (items[i + 1].end - items[i].begin < items[best + 1].end - items[best].begin)
            best = i;
    sp_burst_join(&items[best], &items[best + 1]);
    parts->list.count--;
    for (size_t i = best + 1; i < parts->list.count; i++)
        items[i] = items[i + 1];
}

static int join_parts(struct parts *parts)
{
    join_where(parts, continues);
    for (size_t round = 0, before = 0; round < MOST_ROUNDS && parts->list.count != before; round++) {
        before = parts->list.count;
        if (count_turns(parts))
            return -ENOMEM;
        join_where(parts, repeats);
        join_where(parts, completes);
        join_interludes(parts);
    }
    if (parts->list.count > SP_MAX_STAGES)
        join_where(parts, is_too_short_together);
    while (parts->list.count > SP_MAX_STAGES)
        join_shortest(parts);
    return 0;
}

static int find_ends(struct sp_stages *stages, const struct sp_trace *trace)
{
    SP_EACH (end, trace->part.stage_ends)
        stages->items[stages->count++].end = *end;
    if (stages->count)
        return 0;
    struct parts parts = {0};
    int status = find_bursts(&parts, trace);
    if (!status && parts.list.count)
        status = join_parts(&parts);
    for (; !status && stages->count < parts.list.count; stages->count++)
        stages->items[stages->count].end = parts.list.items[stages->count].end;
    sp_map_free(&parts.turns);
    sp_array_free(&parts.list);
    return status;
}

/* As on the axis, a stage starts with its first kernel, or with a receive that was posted before that. */
static void measure_stages(struct sp_stages *stages, const struct sp_trace *trace)
{
    struct sp_stage measured[SP_MAX_STAGES];
    int64_t opened = INT64_MAX;
    SP_EACH (window, trace->windows)
        opened = sp_earlier(opened, window->begin);
    for (unsigned i = 0; i < SP_MAX_STAGES; i++)
        measured[i] = (struct sp_stage){i + 1, INT64_MAX, INT64_MAX, INT64_MIN, 0};
    SP_EACH (task, trace->tasks) {
        size_t place = sp_stage_of(stages, task);
        struct sp_stage *stage = &measured[place];
        if (task->kind == SP_TASK_EXECUTED) {
            stage->tasks++;
            stage->submit = sp_earlier(stage->submit, task->submit);
            stage->start = sp_earlier(stage->start, task->start);
            stage->end = sp_later(stage->end, task->end);
        } else if (task->kind == SP_TASK_RECEIVE) {
            int64_t earliest = place ? sp_later(opened, stages->items[place - 1].end) : opened;
            stage->start = sp_earlier(stage->start, sp_later(task->submit, earliest));
        }
    }
    stages->count = 0;
    for (size_t i = 0; i < SP_MAX_STAGES; i++) {
        /* Tasks that take no time can leave a stage of a whole trace empty. */
        if (!trace->part.stage_ends.count)
            measured[i].number = (unsigned)stages->count + 1;
        if (measured[i].tasks)
            stages->items[stages->count++] = measured[i];
    }
}

int sp_stages_of_bursts(struct sp_stages *stages, sp_bursts *bursts)
{
    *stages = (struct sp_stages){0};
    if (!bursts->count)
        return 0;
    struct sp_burst *items = bursts->items;
    struct parts parts = {.list = *bursts,
                          .length = sp_later(1, items[bursts->count - 1].end - items->begin)};
    for (size_t i = 1; i < bursts->count; i++)
        items[i].deliberate = items[i - 1].awaited >= items[i - 1].end ||
                              (double)(items[i].begin - items[i - 1].end) > BRIEF * (double)parts.length;
    int status = join_parts(&parts);
    for (unsigned i = 0; !status && i < parts.list.count; i++)
        stages->items[stages->count++] =
            (struct sp_stage){i + 1, items[i].begin, items[i].start, items[i].end, items[i].tasks};
    sp_map_free(&parts.turns);
    return status;
}

int sp_find_stages(struct sp_stages *stages, const struct sp_trace *trace)
{
    *stages = (struct sp_stages){0};
    int status = find_ends(stages, trace);
    if (!status)
        measure_stages(stages, trace);
    return status;
}
