/* One time axis for all ranks, and the windows on it. */
#include "tool/graph/loader.h"

#include <math.h>

/* Clocks drift by some parts in a million. More than this is a faulty measurement. */
#define MOST_DRIFT 1e-3
/* Ranks whose clocks claim to be further apart than a year are simply started together. */
#define MOST_LAG (INT64_C(366) * 86400 * 1000000000)

static struct sp_rank_clock measured_alignment(const struct sp_loaded_rank *rank)
{
    const struct sp_clock_sample *first = rank->clock.items, *last = first;
    SP_EACH (sample, rank->clock) {
        first = sample->instant < first->instant ? sample : first;
        last = sample->instant > last->instant ? sample : last;
    }
    double drift =
        first == last ? 0 : (double)(last->offset - first->offset) / (double)(last->instant - first->instant);
    drift = fmax(-MOST_DRIFT, fmin(MOST_DRIFT, drift));
    int64_t offset = first->offset + (int64_t)(drift * (double)(rank->origin - first->instant));
    return (struct sp_rank_clock){.origin = rank->origin, .shift = rank->origin + offset, .drift = drift};
}

static void plan(const struct sp_loader *loader, struct sp_rank_clock *alignments)
{
    bool measured = true;
    SP_EACH (rank, loader->ranks)
        measured &= rank->clock.count > 0;
    int64_t earliest = INT64_MAX;
    for (size_t i = 0; i < loader->ranks.count; i++) {
        const struct sp_loaded_rank *rank = &loader->ranks.items[i];
        alignments[i] = measured ? measured_alignment(rank)
                                 : (struct sp_rank_clock){.origin = rank->origin, .shift = rank->wall};
        alignments[i].rank = rank->rank;
        alignments[i].wall = rank->wall;
        /* A file with no frame has no origin. */
        if (alignments[i].shift < earliest && (measured || rank->wall))
            earliest = alignments[i].shift;
    }
    for (size_t i = 0; i < loader->ranks.count; i++) {
        int64_t lag = alignments[i].shift >= earliest ? alignments[i].shift - earliest : 0;
        alignments[i].shift = lag < MOST_LAG ? lag : 0;
    }
}

static inline void align(const struct sp_rank_clock *alignment, int64_t *instant)
{
    *instant = sp_rank_instant(alignment, *instant);
}

/* An open window stands after the closed one that is the same. */
static int compare_windows(const void *a, const void *b)
{
    const struct sp_window *left = a, *right = b;
    return left->begin != right->begin ? SP_COMPARE(left->begin, right->begin)
                                       : SP_COMPARE(right->end, left->end);
}

/* A rank's file goes on while it waits for the end of MPI, which is no part of its stored wall time. */
static int64_t end_of_last_window(const struct sp_loader *loader, const struct sp_loaded_rank *rank,
                                  int64_t begin, int64_t earlier)
{
    double wall = sp_profile_find_rank(loader->profile, rank->rank)->wall;
    double left = wall * 1e9 - (double)earlier;
    return !rank->stale && left > 0 && left < (double)(rank->last - begin) ? begin + llround(left)
                                                                           : rank->last;
}

/* Closes the windows that were left open, and drops what a reset made the run forget. */
static void settle_windows(struct sp_loader *loader, struct sp_loaded_rank *rank)
{
    /* The records of the windows were lost. */
    if (!rank->windows.count && !loader->trace->complete && rank->last > rank->origin)
        SP_LOADER_ADD(loader, &rank->windows, rank->rank, rank->origin, rank->last);
    sp_array_sort(&rank->windows, compare_windows);
    size_t kept = 0;
    int64_t floor = rank->reset, previous_begin = INT64_MIN, length = 0;
    SP_EACH (window, rank->windows) {
        if (window->begin == previous_begin)
            continue;
        previous_begin = window->begin;
        int64_t begin = window->begin > floor ? window->begin : floor;
        int64_t end = window->end;
        loader->trace->clocks.items[rank - loader->ranks.items].left_open = end < window->begin;
        if (end < window->begin)
            end = window + 1 < rank->windows.items + rank->windows.count
                      ? window[1].begin
                      : end_of_last_window(loader, rank, begin, length);
        if (end <= begin)
            continue;
        rank->windows.items[kept++] = (struct sp_window){rank->rank, begin, end};
        floor = end;
        length += end - begin;
    }
    rank->windows.count = kept;
}

static void align_all(struct sp_loader *loader, const struct sp_rank_clock *alignments)
{
    struct sp_trace *trace = loader->trace;
    const uint32_t *ranks = loader->thread_ranks.items;
    SP_EACH (task, trace->tasks) {
        const struct sp_rank_clock *alignment = &alignments[ranks[task->thread]];
        align(alignment, &task->submit);
        align(alignment, &task->ready);
        align(alignment, &task->start);
        align(alignment, &task->end);
    }
    SP_EACH (wait, trace->waits) {
        align(&alignments[ranks[wait->thread]], &wait->begin);
        align(&alignments[ranks[wait->thread]], &wait->end);
    }
    SP_EACH (span, trace->spans) {
        align(&alignments[ranks[span->thread]], &span->begin);
        align(&alignments[ranks[span->thread]], &span->end);
    }
    SP_EACH (rank, loader->ranks) {
        const struct sp_rank_clock *alignment = &alignments[rank - loader->ranks.items];
        SP_EACH (event, rank->events)
            align(alignment, &event->instant);
        for (size_t i = rank->first_off_core; i < rank->off_core_end; i++) {
            align(alignment, &trace->off_core.items[i].begin);
            align(alignment, &trace->off_core.items[i].end);
        }
        for (size_t i = rank->first_transfer; i < rank->transfer_end; i++) {
            align(alignment, &trace->movement.transfers.items[i].start);
            align(alignment, &trace->movement.transfers.items[i].end);
        }
        for (size_t i = rank->first_use; i < rank->use_end; i++)
            align(alignment, &trace->movement.uses.items[i].instant);
        SP_EACH (copy, rank->device_copies) {
            align(alignment, &copy->called);
            align(alignment, &copy->end);
        }
        settle_windows(loader, rank);
        SP_EACH (window, rank->windows) {
            align(alignment, &window->begin);
            align(alignment, &window->end);
            SP_LOADER_ADD(loader, &trace->windows, window->rank, window->begin, window->end);
        }
    }
}

void sp_loader_align(struct sp_loader *loader)
{
    bool are_given = loader->trace->clocks.count;
    loader->failed |= sp_array_extend(&loader->trace->clocks, loader->ranks.count) != 0;
    if (loader->failed)
        return;
    if (!are_given)
        plan(loader, loader->trace->clocks.items);
    align_all(loader, loader->trace->clocks.items);
}

/* How many of the rank's windows end before the instant, or else begin no later than it. */
static size_t windows_before(const struct sp_loaded_rank *rank, int64_t instant, bool by_end)
{
    size_t low = 0, high = rank->windows.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct sp_window *window = &rank->windows.items[middle];
        if (by_end ? window->end < instant : window->begin <= instant)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool sp_loader_in_windows(const struct sp_loaded_rank *rank, int64_t *begin, int64_t *end)
{
    size_t first = windows_before(rank, *begin, true), after = windows_before(rank, *end, false);
    if (first >= after)
        return false;
    if (*begin < rank->windows.items[first].begin)
        *begin = rank->windows.items[first].begin;
    if (*end > rank->windows.items[after - 1].end)
        *end = rank->windows.items[after - 1].end;
    return true;
}

static int compare_waits(const void *a, const void *b)
{
    const struct sp_wait *left = a, *right = b;
    if (left->thread != right->thread)
        return SP_COMPARE(left->thread, right->thread);
    return left->begin != right->begin ? SP_COMPARE(left->begin, right->begin)
                                       : SP_COMPARE(left->end, right->end);
}

void sp_loader_sort_waits(struct sp_loader *loader)
{
    sp_array_sort(&loader->trace->waits, compare_waits);
}

static int compare_off_core(const void *a, const void *b)
{
    const struct sp_off_core *left = a, *right = b;
    return left->worker != right->worker ? SP_COMPARE(left->worker, right->worker)
                                         : SP_COMPARE(left->begin, right->begin);
}

/* An interval that is cut keeps its share of the time. */
static void clip_off_core(struct sp_loader *loader)
{
    struct sp_trace *trace = loader->trace;
    size_t kept = 0;
    SP_EACH (rank, loader->ranks) {
        for (size_t i = rank->first_off_core; i < rank->off_core_end; i++) {
            struct sp_off_core off = trace->off_core.items[i];
            int64_t length = off.end - off.begin;
            if (!length || !sp_loader_in_windows(rank, &off.begin, &off.end))
                continue;
            off.time = (int64_t)((double)off.time * ((double)(off.end - off.begin) / (double)length));
            trace->off_core.items[kept++] = off;
        }
    }
    trace->off_core.count = kept;
    sp_array_sort(&trace->off_core, compare_off_core);
}

void sp_loader_clip(struct sp_loader *loader)
{
    struct sp_trace *trace = loader->trace;
    size_t kept = 0;
    SP_EACH (wait, trace->waits)
        if (sp_loader_in_windows(sp_loader_rank_of(loader, wait->thread), &wait->begin, &wait->end))
            trace->waits.items[kept++] = *wait;
    trace->waits.count = kept;
    sp_loader_sort_waits(loader);

    kept = 0;
    SP_EACH (span, trace->spans)
        if (sp_loader_in_windows(sp_loader_rank_of(loader, span->thread), &span->begin, &span->end))
            trace->spans.items[kept++] = *span;
    trace->spans.count = kept;
    clip_off_core(loader);
}
