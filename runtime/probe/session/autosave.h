/*
 * The thread that keeps the stored profile of a run fresh, in case it hangs or is killed. It also ends the
 * run for a thread that calls exit from a signal handler, and so may hold any lock, malloc's too.
 */
#ifndef SP_PROBE_SESSION_AUTOSAVE_H
#define SP_PROBE_SESSION_AUTOSAVE_H

#include <stdbool.h>

/* Under the session's lock. It runs between these two, so that it never keeps a process alive. */
void sp_autosave_start(void);
void sp_autosave_stop(void);

/* Under the lock. Until its next start it only waits for a delegated call. */
void sp_autosave_stop_storing(void);

/* Has the thread call the function, and waits while that makes progress. False if there is none. Safe in
 * a signal handler. */
bool sp_autosave_delegate(void (*function)(void));

#endif
