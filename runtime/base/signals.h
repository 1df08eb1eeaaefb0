/*
 * A write to a closed pipe, or past `ulimit -f`, raises a signal that would end the measured program. Between
 * these two calls such a write of this thread only fails.
 */
#ifndef SP_BASE_SIGNALS_H
#define SP_BASE_SIGNALS_H

#include <signal.h>

sigset_t sp_write_signals_hold(void);
void sp_write_signals_release(const sigset_t *previous);

#endif
