/*
 * The program's own time outside the wall time: before the automatic window opens, and after StarPU has
 * ended. All under the session's lock.
 */
#ifndef SP_PROBE_SESSION_OWN_TIME_H
#define SP_PROBE_SESSION_OWN_TIME_H

#include <stdbool.h>

/* A stopwatch. It starts when the library is loaded, and again after each end of StarPU. */
void sp_own_time_restart(void);

/* NAN if it cannot be told from the time of MPI's start or end. */
double sp_own_time_seconds(void);

/* Stops it while a library other than StarPU starts or ends, or lets it go on. Pauses nest. */
void sp_own_time_pause(bool pauses);

#endif
