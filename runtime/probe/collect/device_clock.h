/* The devices' own clock, which cuda/ provides. Without STARPROF_CUDA_TIMES these do nothing. */
#ifndef SP_PROBE_COLLECT_DEVICE_CLOCK_H
#define SP_PROBE_COLLECT_DEVICE_CLOCK_H

#include "core/model/profile.h"

/* All under the session's lock. These two while StarPU is measured: after its start, and before its end. */
void sp_device_clock_attach(void);
void sp_device_clock_detach(void);

/* An `end` of 0 leaves the window open. */
void sp_device_clock_set_window(int64_t begin, int64_t end);
void sp_device_clock_forget(void);

/* Adds the device times so far to a profile that has the rank's workers and kernels. */
void sp_device_clock_describe(struct sp_profile *profile, int rank);

#endif
