/* Groups of regions. They cost nothing while measuring: a snapshot sums them from its tree of regions. */
#ifndef SP_PROBE_SESSION_GROUPS_H
#define SP_PROBE_SESSION_GROUPS_H

#include "core/model/profile.h"

void sp_groups_describe(struct sp_profile *profile, int rank);

#endif
