/* How near a kernel comes to the peak of the cores that ran it. */
#ifndef SP_CORE_MODEL_SPEED_H
#define SP_CORE_MODEL_SPEED_H

#include "core/model/profile.h"

/*
 * From 0 to 1, or NAN. It covers the tasks with flops in those of a kernel's parts that ran on a CPU worker
 * of a rank whose peak is known. Single precision counts against twice the peak.
 */
double sp_peak_share(const struct sp_profile *profile, const struct sp_kernel_part *parts, size_t count);

#endif
