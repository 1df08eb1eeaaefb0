/* The life of starprof in one process: switching on, its lock, the calls for windows, fork and exit. */
#ifndef SP_COLLECT_SESSION_H
#define SP_COLLECT_SESSION_H

#include "collect/thread.h"

enum sp_session_state {
    SP_SESSION_UNREAD, /* the variables have not been read yet */
    SP_SESSION_OFF,
    SP_SESSION_ON,
    SP_SESSION_FORKED /* a child, which must touch none of its parent's locks and files */
};

struct sp_session {
    alignas(SP_CACHE_LINE) _Atomic enum sp_session_state state;
    atomic_bool regions_are_announced; /* a window is open, and FxT or a bridge listens */
};
extern struct sp_session sp_session;

bool sp_session_begin(void);

/* The first call reads the variables. */
static inline bool sp_session_is_on(void)
{
    enum sp_session_state state = atomic_load_explicit(&sp_session.state, memory_order_acquire);
    return state == SP_SESSION_ON || (state == SP_SESSION_UNREAD && sp_session_begin());
}

/* What a public call gives when sp_thread() is NULL. */
static inline int sp_session_status_without_thread(void)
{
    return atomic_load_explicit(&sp_session.state, memory_order_relaxed) == SP_SESSION_ON ? -ENOMEM : 0;
}

/* Warns, and gives -EINVAL. */
int sp_refuse_null_name(const char *of_what);

/*
 * Serialises windows, snapshots and StarPU's starts and ends, and keeps errno. False, with no lock taken, in
 * a forked child. sp_session_enter also reads the variables if nothing has yet.
 */
bool sp_session_enter(void);
bool sp_session_lock(void);
void sp_session_unlock(void);

/* Under the lock, around StarPU's first starpu_init. The first says whether FxT should record from the start.
 */
bool sp_session_before_runtime(void);
void sp_session_runtime_started(void);

/* The rest is for libstarprof_mpi, and takes the lock itself. */

/* Reserves this process's place in a stored run, without starting to measure. Gives the folder, or NULL. */
const char *sp_session_open_output(void);

/* Starts the automatic window afresh, if it opened with StarPU and holds nothing yet. */
void sp_session_skip_start_up(void);

#endif
