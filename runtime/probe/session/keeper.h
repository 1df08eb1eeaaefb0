/*
 * The thread that keeps the stored profile of a run fresh, in case it hangs or is killed. It also ends the
 * run for a thread that calls exit from a signal handler, and so may hold any lock, malloc's too.
 */
#ifndef SP_PROBE_SESSION_KEEPER_H
#define SP_PROBE_SESSION_KEEPER_H

#include <stdbool.h>

/* Under the session's lock. It runs between these two, so that it never keeps a process alive. */
void sp_keeper_start(void);
void sp_keeper_stop(void);

/* Has the keeper call the function, and waits while that makes progress. False if there is no keeper. Safe in
 * a signal handler. */
bool sp_keeper_delegate(void (*function)(void));

#endif
