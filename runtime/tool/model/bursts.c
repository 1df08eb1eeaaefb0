#include "tool/model/bursts.h"

#define MOST_SETTLED 1024
#define MOST_UNSETTLED 4096

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static void add_tasks(struct sp_burst *into, const struct sp_burst *from)
{
    into->begin = from->begin < into->begin ? from->begin : into->begin;
    into->start = from->start < into->start ? from->start : into->start;
    into->end = later(into->end, from->end);
    into->last_submit = later(into->last_submit, from->last_submit);
    into->awaited = later(into->awaited, from->awaited);
    into->work += from->work;
    into->off_core += from->off_core;
    into->longest_burst = later(into->longest_burst, from->longest_burst);
    into->tasks += from->tasks;
    into->kernels |= from->kernels;
}

void sp_burst_join(struct sp_burst *into, const struct sp_burst *next)
{
    add_tasks(into, next);
    into->bursts += next->bursts;
}

static void unite(struct sp_burst *into, const struct sp_burst *overlapping)
{
    add_tasks(into, overlapping);
    into->bursts = into->bursts > overlapping->bursts ? into->bursts : overlapping->bursts;
    if (into->bursts == 1)
        into->longest_burst = into->end - into->begin;
}

int sp_bursts_add(sp_bursts *bursts, const struct sp_burst *burst)
{
    struct sp_burst *last = bursts->count ? &bursts->items[bursts->count - 1] : NULL;
    if (last && last->tasks && burst->tasks && burst->begin < last->end && last->begin < burst->end) {
        unite(last, burst);
        return 0;
    }
    if (bursts->count == MOST_UNSETTLED)
        sp_bursts_settle(bursts);
    if (!(last = sp_array_push(bursts)))
        return -ENOMEM;
    *last = *burst;
    return 0;
}

static int compare_begins(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_burst *)left)->begin, ((const struct sp_burst *)right)->begin);
}

/* At most about twice `parts` are left of any one set of kernels. */
static void join_brief(sp_bursts *bursts, int64_t parts, bool only_alike)
{
    if (bursts->count <= MOST_SETTLED)
        return;
    struct sp_burst *items = bursts->items;
    int64_t longest = (items[bursts->count - 1].end - items->begin) / parts;
    size_t kept = 1;
    for (size_t i = 1; i < bursts->count; i++) {
        struct sp_burst *last = &items[kept - 1];
        if (items[i].end - last->begin <= longest && (!only_alike || last->kernels == items[i].kernels))
            sp_burst_join(last, &items[i]);
        else
            items[kept++] = items[i];
    }
    bursts->count = kept;
}

void sp_bursts_settle(sp_bursts *bursts)
{
    sp_array_sort(bursts, compare_begins);
    size_t kept = 0;
    SP_EACH (burst, *bursts) {
        struct sp_burst *last = kept ? &bursts->items[kept - 1] : NULL;
        if (last && !burst->tasks)
            last->awaited = later(last->awaited, burst->awaited);
        else if (last && burst->begin < last->end)
            unite(last, burst);
        else if (burst->tasks)
            bursts->items[kept++] = *burst;
    }
    bursts->count = kept;
    join_brief(bursts, MOST_SETTLED / 4, true);
    join_brief(bursts, MOST_SETTLED / 4, false);
}
