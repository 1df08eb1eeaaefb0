/* What could not be measured. The report says so. */
#ifndef SP_PROBE_COLLECT_DROPPED_H
#define SP_PROBE_COLLECT_DROPPED_H

#include "core/model/profile.h"

enum sp_drop {
    SP_DROPPED_TASK,
    SP_DROPPED_KERNEL_NAME,
    SP_DROPPED_REGION,
    SP_DROPPED_PHASE,
    SP_DROPPED_ITERATION,
    SP_DROP_KINDS
};

void sp_dropped_add(enum sp_drop drop, uint64_t count);
void sp_dropped_forget(void);
void sp_dropped_describe(struct sp_profile *profile);

#endif
