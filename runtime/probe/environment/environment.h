/* What surrounds the program: its variables, its libraries, its cores and its memory. Under the session's
 * lock. */
#ifndef SP_PROBE_ENVIRONMENT_ENVIRONMENT_H
#define SP_PROBE_ENVIRONMENT_ENVIRONMENT_H

#include "core/model/profile.h"

/* Once, when measuring begins: programs change their variables later. */
void sp_environment_read(void);

/* After the census. */
void sp_environment_describe(struct sp_profile *profile, int rank);

#endif
