/* The stretches of a run in which some task was always in flight. Its stages are made of them. */
#ifndef SP_TOOL_MODEL_BURSTS_H
#define SP_TOOL_MODEL_BURSTS_H

#include "core/base/array.h"

#include <stdbool.h>

/* One burst, or several neighbours. */
struct sp_burst {
    int64_t begin, end;
    int64_t start, last_submit; /* of its first kernel; of its last task */
    int64_t awaited;            /* the end of the program's latest wait before the next burst */
    int64_t work, off_core, longest_burst;
    size_t tasks, bursts;
    uint64_t kernels; /* a bit for each; with over 64 kernels some share one, and more bursts look alike */
    bool deliberate;  /* the program waited or paused before it; else the workers merely caught up */
};

typedef SP_ARRAY(struct sp_burst) sp_bursts;

/* `next` begins after `into` has ended. */
void sp_burst_join(struct sp_burst *into, const struct sp_burst *next);

/* Adds one task, a burst of another list, or a wait as a burst with no task at its end. Gives 0 or -ENOMEM.
 */
int sp_bursts_add(sp_bursts *bursts, const struct sp_burst *burst);

/* Sorts them, unites those that overlap, and joins brief neighbours until about a thousand are left. */
void sp_bursts_settle(sp_bursts *bursts);

#endif
