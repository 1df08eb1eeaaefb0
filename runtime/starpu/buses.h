/*
 * StarPU's counters of transfers, shared with the program.
 *
 * Reading a counter resets it, and so does switching StarPU's profiling on. So every read, ours or the
 * program's, is added to two ledgers: the windows', and one that shows the program what it would have read
 * without us.
 */
#ifndef SP_STARPU_BUSES_H
#define SP_STARPU_BUSES_H

#include "model/profile.h"

/* Once StarPU has started, before it shuts down, and after: in between it may print its own statistics. */
void sp_buses_attach(void);
void sp_buses_stop(void);
void sp_buses_detach(void);

void sp_buses_describe(struct sp_profile *profile, int rank, bool forget);

#endif
