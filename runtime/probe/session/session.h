/* The life of starprof in one process: switching on, its lock, fork and exit. */
#ifndef SP_PROBE_SESSION_SESSION_H
#define SP_PROBE_SESSION_SESSION_H

#include "probe/collect/switch.h"

/*
 * Serialises windows, snapshots and StarPU's starts and ends, inside a guard (core/base/guard.h). False, with
 * no lock taken, in a forked child. sp_session_enter also reads the variables if nothing has yet.
 */
bool sp_session_enter(void);
bool sp_session_lock(void);
bool sp_session_try_lock(void);
void sp_session_unlock(void);

/* Under the lock, around StarPU's first starpu_init. The first says whether FxT should record from the start.
 */
bool sp_session_before_runtime(void);
void sp_session_runtime_started(void);

/* Under the lock, around its last starpu_shutdown. */
void sp_session_runtime_ending(void);
void sp_session_runtime_ended(void);

/* The rest is for libstarprof_mpi, and takes the lock itself. */

/* Reserves this process's place in a stored run, without starting to measure. Gives the folder, or NULL. */
const char *sp_session_open_output(void);

/* Starts the automatic window afresh, if it opened with StarPU and holds nothing yet. */
void sp_session_skip_start_up(void);

/* Around the start and the end of MPI, which are not the program's own code. */
void sp_session_pause_own_time(bool pauses);

#endif
