/* From live state to a profile, which is all that a report ever reads. */
#ifndef SP_PROBE_SESSION_SNAPSHOT_H
#define SP_PROBE_SESSION_SNAPSHOT_H

#include "probe/collect/thread.h"

/*
 * Fills an empty profile with all that this process has measured. With `forget`, measuring starts afresh from
 * the same instant. Call it under the session's lock. Gives 0 or -ENOMEM.
 */
int sp_snapshot(struct sp_profile *profile, bool forget);

/* The same for a run that goes on, with the tasks that run and wait. Unless `is_whole`, it has no kernels,
 * regions or iterations. */
void sp_snapshot_running(struct sp_profile *profile, bool is_whole);

#endif
