/* How far the ranks' clocks are apart. */
#ifndef SP_PROBE_MPI_CLOCK_H
#define SP_PROBE_MPI_CLOCK_H

#include "probe/mpi/tree.h"

/* At `instant` on this rank's clock, rank 0's read `instant + offset`. The instant is 0 if that is unknown.
 */
struct sp_clock_reading {
    int64_t instant, offset;
};

/* Every rank calls it. Each compares with its parent in the tree, so it takes log2(size) rounds. */
struct sp_clock_reading sp_clock_compare(const struct sp_link *link);

#endif
