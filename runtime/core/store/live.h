/*
 * What a rank that is still running keeps beside its profile, a moment old. The file is rewritten in place,
 * which asks nothing of the folder that thousands of ranks share. A reader may find it torn, and then does
 * without.
 */
#ifndef SP_CORE_STORE_LIVE_H
#define SP_CORE_STORE_LIVE_H

#include "core/model/profile.h"

enum sp_live_part {
    SP_LIVE_WHOLE, /* rank-N.live takes the place of the profile */
    SP_LIVE_HEAD, /* rank-N.head has all but the kernels, regions and iterations, where those are very many */
    SP_LIVE_PARTS
};

/* Gives 0 or a negative errno. */
int sp_live_save(const char *folder, int rank, enum sp_live_part part, const struct sp_profile *profile);
void sp_live_remove(const char *folder, int rank, enum sp_live_part part);

/* Brings the stored profile of one rank up to date, if that rank had not ended. Gives 0 or -ENOMEM. */
int sp_live_update(const char *folder, struct sp_profile *profile);

#endif
