/* Measuring windows. They change only under the session's lock, with all threads frozen. */
#ifndef SP_PROBE_COLLECT_WINDOW_H
#define SP_PROBE_COLLECT_WINDOW_H

#include "core/base/clock.h"
#include "probe/collect/thread.h"

/* Read these inside a gate, or under the session's lock. Instants are sp_clock_ns's. */
struct sp_windows {
    alignas(SP_CACHE_LINE) bool is_open;
    int64_t opened; /* when the open window did */
    int64_t origin; /* the start of the run */
};
extern struct sp_windows sp_windows;

void sp_window_open(void);
void sp_window_close(void);
void sp_window_forget(void);

/* For frozen threads: the length of the windows up to that instant, in seconds. */
double sp_window_length(int64_t now);

/* For frozen threads: counts open regions and phases until now, and gives the windows' length in seconds. */
double sp_window_catch_up(struct sp_thread *threads);

/* The same, but it leaves the timers as they are, and adds the threads' figures as of now unless `figures` is
 * NULL. */
double sp_window_peek(struct sp_thread *threads, struct sp_profile *figures);

/* For frozen threads that have just caught up: forgets all that they have counted. */
void sp_window_forget_frozen(struct sp_thread *threads);

#endif
