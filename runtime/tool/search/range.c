#include "tool/search/range.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    FEWEST_RUNGS = 8
};

/* The distance between the rungs around the number: a power of two. */
static int64_t spacing_at(const struct sp_range *range, int64_t number)
{
    int64_t spacing = 1;
    while (2 * spacing * SP_RUNGS_A_DOUBLING <= number &&
           2 * spacing * FEWEST_RUNGS <= range->high - range->low)
        spacing *= 2;
    return spacing;
}

int64_t sp_range_step(const struct sp_range *range, int64_t from, int rungs)
{
    for (; rungs > 0 && from < range->high; rungs--)
        from += spacing_at(range, from) - from % spacing_at(range, from);
    for (; rungs < 0 && from > range->low; rungs++)
        from -= 1 + (from - 1) % spacing_at(range, from - 1);
    if (from < range->low)
        return range->low;
    return from > range->high ? range->high : from;
}

int64_t sp_range_middle(const struct sp_range *range)
{
    int rungs = 0;
    for (int64_t number = range->low; number < range->high; rungs++)
        number = sp_range_step(range, number, 1);
    return sp_range_step(range, range->low, rungs / 2);
}

struct sp_shown sp_range_text(int64_t number)
{
    struct sp_shown shown;
    snprintf(shown.text, sizeof shown.text, "%" PRId64, number);
    return shown;
}
