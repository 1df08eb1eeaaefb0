/* How far the ranks' clocks are apart. */
#ifndef SP_PROBE_RANKS_CLOCK_H
#define SP_PROBE_RANKS_CLOCK_H

#include "probe/ranks/tree.h"

/* At `instant` on this rank's clock, the group's read `instant + offset`. The instant is 0 if that is
 * unknown. */
struct sp_clock_reading {
    int64_t instant, offset;
};

/*
 * What rank 0 adds to its clock to get the group's. It follows the date, so that the traces of ranks that met
 * in different groups line up as well as their hosts' dates do.
 */
int64_t sp_clock_base(void);

/* Every rank calls it. Each compares with its parent in the tree, so it takes log2(size) rounds. */
struct sp_clock_reading sp_clock_compare(const struct sp_link *link, int64_t base);

#endif
