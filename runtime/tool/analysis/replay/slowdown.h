/* What a sweep measured of each kernel's time on several numbers of workers, for a replay to use. */
#ifndef SP_TOOL_ANALYSIS_REPLAY_SLOWDOWN_H
#define SP_TOOL_ANALYSIS_REPLAY_SLOWDOWN_H

#include "core/base/array.h"

#include <stdbool.h>

struct sp_slowdown {
    size_t kernel_count;
    SP_ARRAY(size_t) workers; /* of a rank, rising; at least one */
    SP_ARRAY(double) factors; /* for each of those, by kernel: its time over that in the replayed run */
    double *speedups;         /* by kernel: room for the result below */
    bool is_contended;
};

static inline bool sp_slowdown_covers(const struct sp_slowdown *slowdown, size_t workers)
{
    return workers >= slowdown->workers.items[0] &&
           workers <= slowdown->workers.items[slowdown->workers.count - 1];
}

/*
 * The divisors of the kernels' times on that many workers: along a line between two measured numbers, and as
 * at the nearest beyond them. They include `speedups`, which may be NULL, and last until the next call.
 */
const double *sp_slowdown_at(const struct sp_slowdown *slowdown, size_t workers, const double *speedups);

void sp_slowdown_free(struct sp_slowdown *slowdown);

#endif
