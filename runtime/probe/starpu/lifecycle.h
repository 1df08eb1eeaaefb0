/* StarPU's start and end. Calls may nest: only the first start and the last end count. */
#ifndef SP_PROBE_STARPU_LIFECYCLE_H
#define SP_PROBE_STARPU_LIFECYCLE_H

#include <stdbool.h>

/*
 * Around a call that starts StarPU, and around one that ends it. What the first of a pair gives goes to the
 * second. A call within another such call counts for nothing.
 */
bool sp_starpu_starts(void);
int sp_starpu_started(bool counts, int status);
bool sp_starpu_ends(void);
void sp_starpu_ended(bool is_last);

/* StarPU is starting by a call that reached no stand-in. */
void sp_starpu_starts_unseen(void);

/* A stand-in that StarPU calls at our bidding says that it was reached. */
void sp_starpu_reaches_stand_ins(void);

#endif
