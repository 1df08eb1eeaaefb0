/*
 * The waits that StarPU's limit on submitted tasks causes. StarPU makes them inside a submission, where no
 * hook sees them, so they are found from the number of tasks in flight.
 */
#include "tool/graph/loader.h"
#include "tool/model/submission_limit.h"

/* A thread goes on within this time of being woken, or within a quarter of what it had waited. */
#define LONGEST_WAKING_NS 1000000

struct moment {
    int64_t instant;
    uint32_t thread, rank;
};

typedef SP_ARRAY(struct moment) moments;

struct caller {
    int64_t latest; /* submission */
    int64_t in_flight;
    size_t wait; /* its first recorded one that ends after that */
};

static int compare_moments(const void *a, const void *b)
{
    const struct moment *left = a, *right = b;
    return left->rank != right->rank ? SP_COMPARE(left->rank, right->rank)
                                     : SP_COMPARE(left->instant, right->instant);
}

static bool waited_since(const struct sp_trace *trace, size_t recorded, struct caller *caller,
                         const struct moment *call)
{
    bool waited = false;
    for (; caller->wait < recorded; caller->wait++) {
        const struct sp_wait *wait = &trace->waits.items[caller->wait];
        if (wait->thread != call->thread || wait->end > call->instant)
            break;
        waited = true;
    }
    return waited;
}

/* StarPU also counts tasks of its own that the trace lacks, so it may block somewhat below the limit. */
static void find_waits(struct sp_loader *loader, struct sp_submission_limit limit, const struct moment *calls,
                       const struct moment *ends, size_t count, struct caller *callers, size_t recorded)
{
    for (size_t submitted = 0, ended = 0; submitted < count; submitted++) {
        const struct moment *call = &calls[submitted];
        struct caller *caller = &callers[call->thread];
        while (ended < count && ends[ended].instant <= call->instant)
            ended++;
        bool was_full = caller->in_flight > ((int64_t)limit.most + limit.least) / 2;
        if (!waited_since(loader->trace, recorded, caller, call) && was_full && submitted > limit.least) {
            int64_t woken = ends[submitted - limit.least - 1].instant, waking = call->instant - woken;
            if (woken > caller->latest && waking >= 0 &&
                (waking < LONGEST_WAKING_NS || waking < (woken - caller->latest) / 4))
                SP_LOADER_ADD(loader, &loader->trace->waits, .begin = caller->latest, .end = call->instant,
                              .thread = call->thread, .kind = SP_WAIT_THROTTLE, .limit = limit.least);
        }
        caller->latest = call->instant;
        caller->in_flight = (int64_t)submitted + 1 - (int64_t)ended;
    }
}

static void search(struct sp_loader *loader, const struct sp_submission_limit *limits, struct caller *callers)
{
    struct sp_trace *trace = loader->trace;
    moments calls = {0}, ends = {0};
    SP_EACH (task, trace->tasks) {
        uint32_t rank = loader->thread_ranks.items[task->thread];
        if (task->kind != SP_TASK_EXECUTED || task->added || !limits[rank].is_set)
            continue;
        SP_LOADER_ADD(loader, &calls, task->submit, task->thread, rank);
        SP_LOADER_ADD(loader, &ends, task->end, task->thread, rank);
    }
    sp_array_sort(&calls, compare_moments);
    sp_array_sort(&ends, compare_moments);
    size_t recorded = trace->waits.count;
    for (size_t i = recorded; i-- > 0;)
        callers[trace->waits.items[i].thread].wait = i;
    for (size_t first = 0, end = 0; first < calls.count && !loader->failed; first = end) {
        while (end < calls.count && calls.items[end].rank == calls.items[first].rank)
            end++;
        find_waits(loader, limits[calls.items[first].rank], calls.items + first, ends.items + first,
                   end - first, callers, recorded);
    }
    sp_loader_sort_waits(loader);
    sp_array_free(&calls);
    sp_array_free(&ends);
}

void sp_loader_find_throttling(struct sp_loader *loader)
{
    struct sp_submission_limit *limits = calloc(loader->ranks.count + 1, sizeof *limits);
    struct caller *callers = calloc(loader->trace->threads.count + 1, sizeof *callers);
    loader->failed |= !limits || !callers;
    bool any = false;
    for (size_t i = 0; limits && i < loader->ranks.count; i++) {
        limits[i] =
            sp_submission_limit_of(sp_profile_find_rank(loader->profile, loader->ranks.items[i].rank));
        any |= limits[i].is_set;
    }
    if (any && callers)
        search(loader, limits, callers);
    free(limits);
    free(callers);
}
