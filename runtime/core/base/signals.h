/* Keeping starprof and the measured program's signals apart. */
#ifndef SP_CORE_BASE_SIGNALS_H
#define SP_CORE_BASE_SIGNALS_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/*
 * A write to a closed pipe, or past `ulimit -f`, raises a signal that would end the measured program. Between
 * these two calls such a write of this thread only fails.
 */
sigset_t sp_write_signals_hold(void);
void sp_write_signals_release(const sigset_t *previous);

/* Starts a thread that takes no signal, and traps nothing. Gives 0 or a negative errno. */
int sp_start_quiet_thread(pthread_t *thread, void *(*run)(void *), const char *name);

/* Whether the caller runs within a signal handler. */
bool sp_is_in_signal_handler(void);

#define SP_TRACE_THREAD_NAME "starprof-trace"

#endif
