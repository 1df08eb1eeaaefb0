/* What could not be measured. The report says so. */
#ifndef SP_COLLECT_LOSSES_H
#define SP_COLLECT_LOSSES_H

#include "model/profile.h"

enum sp_loss {
    SP_LOST_TASK,
    SP_LOST_KERNEL_NAME,
    SP_LOST_REGION,
    SP_LOST_PHASE,
    SP_LOST_ITERATION,
    SP_LOSS_KINDS
};

void sp_losses_add(enum sp_loss loss, uint64_t count);
void sp_losses_forget(void);
void sp_losses_describe(struct sp_profile *profile);

#endif
