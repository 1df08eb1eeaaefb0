/* Why workers are idle, which probe/workers provides. Call these under the session's lock, with all threads
 * frozen. */
#ifndef SP_PROBE_COLLECT_IDLENESS_H
#define SP_PROBE_COLLECT_IDLENESS_H

#include "core/model/profile.h"

/*
 * There are so many workers from now on, and none has a task. `make_clocks` runs while nobody reads the
 * workers' clocks. Gives 0 or -ENOMEM.
 */
int sp_idleness_reset_workers(int count, int64_t now, int (*make_clocks)(int count));

/* Just after a window has opened, and just before it closes. */
void sp_idleness_window_opens(void);
void sp_idleness_window_closes(int64_t now);

void sp_idleness_forget(void);

/* Completes the rank's row, and those of its workers, which have their other times. */
void sp_idleness_describe(struct sp_profile *profile, int rank, int64_t now);

#endif
