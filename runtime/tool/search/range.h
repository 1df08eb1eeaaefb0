/*
 * A whole number to search. Its range is a ladder of round numbers, four to each doubling: 64, 80, 96, 112,
 * 128, 160. The rungs of a narrow range are closer, and both ends are rungs.
 */
#ifndef SP_TOOL_SEARCH_RANGE_H
#define SP_TOOL_SEARCH_RANGE_H

#include "core/base/array.h"
#include "core/base/units.h"

#include <stdbool.h>

#define SP_RANGE_LARGEST 1e15
#define SP_RUNGS_A_DOUBLING 4

struct sp_range {
    const char *name;
    int64_t low, high;
    bool has_start; /* that the user gave with --set */
    int64_t start;  /* in the environment, or negative */
};

typedef SP_ARRAY(struct sp_range) sp_ranges;

/* The number that many rungs above `from`, or below it if they are negative; but within the range. */
int64_t sp_range_step(const struct sp_range *range, int64_t from, int rungs);

int64_t sp_range_middle(const struct sp_range *range);

/* In plain digits. Use as `.text`. */
struct sp_shown sp_range_text(int64_t number);

#endif
