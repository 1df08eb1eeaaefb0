/*
 * StarPU's counters of transfers, shared with the program.
 *
 * Reading a counter resets it, and so does switching StarPU's profiling on. So every read, ours or the
 * program's, is added to two ledgers: the windows', and one that shows the program what it would have read
 * without us.
 */
#ifndef SP_PROBE_STARPU_DATA_BUSES_H
#define SP_PROBE_STARPU_DATA_BUSES_H

#include "core/model/profile.h"

/* Each is the part of its namesake in probe/starpu/data.h or probe/collect/runtime.h that concerns the buses.
 */
void sp_buses_attach(void);
void sp_buses_stop(void);
void sp_buses_detach(void);
void sp_buses_count(bool in_window);
void sp_buses_forget(void);
void sp_buses_describe(struct sp_profile *profile, int rank, bool forget);

#endif
