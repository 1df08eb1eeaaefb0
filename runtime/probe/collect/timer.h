/* One thread's figures for one region or phase, in ticks. They change only inside that thread's gate. */
#ifndef SP_PROBE_COLLECT_TIMER_H
#define SP_PROBE_COLLECT_TIMER_H

#include "core/base/flagless.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sp_thread_timer {
    struct sp_thread_timer *outer;      /* while it is open: the region around it on this thread */
    struct sp_thread_timer *last_inner; /* the likeliest to be begun inside it */
    int64_t start;                      /* while it is open, inside a window */
    struct sp_timer_ticks {
        int64_t call; /* the latest call, which a resume may yet lengthen */
        int64_t earlier_calls, shortest, longest;
        int64_t inner; /* in its sub-regions on this thread */
        uint64_t calls;
        struct sp_flagless_sum work;
    } sums;
    int handle;
    uint32_t number; /* in the registry */
    bool uncounted;  /* its call began outside a window, and counts once one opens */
    bool shared;     /* the main thread has shown it to the others */
    bool bridged, warned_of;
    const char *name, *unit;
};

static inline void sp_timer_close_call(struct sp_timer_ticks *sums)
{
    int64_t call = sums->call;
    if (call <= 0)
        return;
    sums->earlier_calls += call;
    sums->shortest = sums->shortest && sums->shortest < call ? sums->shortest : call;
    sums->longest = sums->longest > call ? sums->longest : call;
    sums->call = 0;
}

static inline void sp_timer_count_call(struct sp_thread_timer *timer)
{
    sp_timer_close_call(&timer->sums);
    timer->sums.calls++;
    timer->uncounted = false;
}

/* Counts the time from the timer's start until now. */
static inline void sp_timer_count_time(struct sp_thread_timer *timer, int64_t now)
{
    int64_t elapsed = now - timer->start;
    timer->sums.call += elapsed;
    if (timer->outer)
        timer->outer->sums.inner += elapsed;
}

#endif
