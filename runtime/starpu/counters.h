/*
 * StarPU's counters of workers and buses, shared with the program.
 *
 * Reading a counter resets it, and so does switching profiling on. So every read, ours or the program's, goes
 * through here and is added to two ledgers: the windows', and one that shows the program what it would have
 * read without us. StarPU's profiling itself stays on, since tasks that straddle a switch lose their times.
 */
#ifndef SP_STARPU_COUNTERS_H
#define SP_STARPU_COUNTERS_H

#include "collect/tasks.h"

/* Once StarPU has started. False without memory. */
bool sp_counters_attach(void);

/* Before it shuts down, and after: in between it still prints its own statistics from the program's ledger.
 */
void sp_counters_stop(void);
void sp_counters_detach(void);

void sp_counters_describe(struct sp_profile *profile, int rank, bool forget);

/* For each task that a worker has executed. Call it inside the gate. */
void sp_counters_see_task(const struct sp_finished_task *task);

#endif
