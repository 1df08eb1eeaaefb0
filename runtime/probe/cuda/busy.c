#include "probe/cuda/busy.h"

#include <string.h>

static int by_start(const void *a, const void *b)
{
    return SP_COMPARE(((const struct sp_busy_interval *)a)->start,
                      ((const struct sp_busy_interval *)b)->start);
}

/* Leaves the intervals in order and apart. */
static void merge(struct sp_busy *busy)
{
    sp_array_sort(&busy->recent, by_start);
    struct sp_busy_interval *kept = busy->recent.items;
    size_t count = 0;
    SP_EACH (interval, busy->recent) {
        if (!count || interval->start > kept[count - 1].end)
            kept[count++] = *interval;
        else if (interval->end > kept[count - 1].end)
            kept[count - 1].end = interval->end;
    }
    busy->recent.count = count;
}

static int64_t length_of_first(const struct sp_busy *busy, size_t count)
{
    int64_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += busy->recent.items[i].end - busy->recent.items[i].start;
    return length;
}

static void retire_oldest(struct sp_busy *busy)
{
    merge(busy);
    if (busy->recent.count <= SP_BUSY_INTERVALS / 2)
        return;
    size_t retired = busy->recent.count - SP_BUSY_INTERVALS / 2;
    busy->earlier += length_of_first(busy, retired);
    busy->recent.count -= retired;
    memmove(busy->recent.items, busy->recent.items + retired,
            busy->recent.count * sizeof *busy->recent.items);
}

int sp_busy_add(struct sp_busy *busy, int64_t start, int64_t end)
{
    if (busy->recent.count == SP_BUSY_INTERVALS)
        retire_oldest(busy);
    struct sp_busy_interval *interval = sp_array_push(&busy->recent);
    if (!interval)
        return -ENOMEM;
    *interval = (struct sp_busy_interval){start, end};
    return 0;
}

int64_t sp_busy_time(struct sp_busy *busy)
{
    merge(busy);
    return busy->earlier + length_of_first(busy, busy->recent.count);
}
