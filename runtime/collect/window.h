/* Measuring windows. They change only under the session's lock, with all threads frozen. */
#ifndef SP_COLLECT_WINDOW_H
#define SP_COLLECT_WINDOW_H

#include "base/clock.h"
#include "collect/thread.h"

/* Read these inside a gate, or under the session's lock. Instants are sp_clock_ns's. */
struct sp_windows {
    alignas(SP_CACHE_LINE) bool is_open;
    int64_t opened; /* when the open window did */
    int64_t
        counts_since; /* the same, or earlier after a flush: tasks that it came too soon for still count */
    int64_t first;    /* when the first that is not forgotten opened */
    int64_t origin;   /* the start of the run */
};
extern struct sp_windows sp_windows;

bool sp_closed_windows_hold(int64_t instant);

/* A task is counted a little after its end, when its window may have closed. */
static inline bool sp_windows_hold(int64_t instant)
{
    return (sp_windows.is_open && instant >= sp_windows.counts_since) || sp_closed_windows_hold(instant);
}

/* The nanoseconds from `begin` to `end` that lie inside windows. */
int64_t sp_windows_overlap(int64_t begin, int64_t end);

void sp_window_open(void);
void sp_window_close(void);
void sp_window_forget(void);

/* For frozen threads: counts open regions and phases until now, and gives the windows' length in seconds. */
double sp_window_catch_up(struct sp_thread *threads);

/* For frozen threads that have just caught up: forgets all that they have counted. */
void sp_window_forget_frozen(struct sp_thread *threads);

#endif
