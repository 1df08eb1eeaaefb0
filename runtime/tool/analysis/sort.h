/* Sorting and quantiles in linear time, for lists as long as a trace. */
#ifndef SP_TOOL_ANALYSIS_SORT_H
#define SP_TOOL_ANALYSIS_SORT_H

#include "core/base/array.h"

struct sp_pair {
    int64_t key, value;
};

static inline int64_t sp_earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t sp_later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Sorts by key; equal keys keep their order. Gives 0 or -ENOMEM. */
int sp_sort_pairs(struct sp_pair *pairs, size_t count);

/* The least sample that `percent` in 100 of them do not exceed. Reorders them; there is at least one. */
int64_t sp_percentile(int64_t *samples, size_t count, unsigned percent);

#endif
