/* Regions, beyond their public calls. */
#ifndef SP_PROBE_COLLECT_REGIONS_H
#define SP_PROBE_COLLECT_REGIONS_H

#include "probe/collect/thread.h"

/* The region that was open around the OpenMP team that this thread works in, or SP_NONE. */
uint32_t sp_region_around_openmp_team(void);

/* Ends this thread's open regions, with a warning for each. `when` is such as "its task ended". */
void sp_regions_end_all(struct sp_thread *thread, const char *when);

/* Ends this thread's phase. */
void sp_phase_end(struct sp_thread *thread);

#endif
