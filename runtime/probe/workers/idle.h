/*
 * Why a worker is idle, with no trace. An idle worker has time to look: after each few tens of microseconds
 * of its own idle time it reads the backlog, and charges that time to what it sees. Spells shorter than that
 * are thus sampled fairly. A worker that sleeps, or has lost its core, is charged by those that look
 * meanwhile.
 *
 * Nothing here waits, or computes with floating point. Instants are sp_clock_ns's.
 */
#ifndef SP_PROBE_WORKERS_IDLE_H
#define SP_PROBE_WORKERS_IDLE_H

#include "probe/workers/backlog.h"
#include "probe/workers/quick_clock.h"

/* On the worker's thread: it finds no task, is about to look for one again, and has one. */
void sp_idle_begins(int worker, int64_t now);
void sp_idle_goes_on(int worker, int64_t now);
void sp_idle_ends(int worker, int64_t now);

/* The worker turns out to have been stopped, between two tasks, from `begin` until now. */
void sp_idle_was_stopped(int worker, int64_t begin, int64_t now);

/* Any thread reads these for each task, and they change at most once for each look. */
struct sp_idle_signals {
    alignas(SP_CACHE_LINE) _Atomic int64_t
        first_start;            /* of a kernel in the open window; 0 if none; -1 if closed */
    atomic_bool awaits_push;    /* the last look saw no ready task */
    _Atomic int64_t first_push; /* since that look, or 0 */
};
extern struct sp_idle_signals sp_idle_signals;

void sp_idle_first_kernel_starts(int64_t now);
void sp_idle_first_push(void);
void sp_idle_look_for_the_absent(void);

/* Unless somebody looks now, workers that sleep or have lost their cores go on taking the task for ready. */
static inline void sp_idle_task_is_taken(void)
{
    if (__builtin_expect(atomic_load_explicit(&sp_idle_signals.first_push, memory_order_relaxed), 0))
        sp_idle_look_for_the_absent();
}

static inline void sp_idle_kernel_starts(int64_t now)
{
    if (__builtin_expect(!atomic_load_explicit(&sp_idle_signals.first_start, memory_order_relaxed), 0))
        sp_idle_first_kernel_starts(now);
}

static inline void sp_idle_task_is_ready(enum sp_able able)
{
    sp_backlog_add(SP_COUNT_READY + able - 1, 1);
    if (__builtin_expect(atomic_load_explicit(&sp_idle_signals.awaits_push, memory_order_relaxed), 0))
        sp_idle_first_push();
}

/* A task is ready that only one worker may take, beside which the others may stay idle. */
void sp_idle_task_is_pinned(void);

/* Around a blocking call of the program. `kind` is SP_COUNT_WAITS or SP_COUNT_THROTTLES. */
void sp_idle_wait_begins(enum sp_count kind);
void sp_idle_wait_ends(enum sp_count kind);

/* When this thread's last wait ended, until it submits again; else 0. */
extern SP_THREAD_LOCAL int64_t sp_idle_woke_at;
void sp_idle_pause_ends(void);

static inline void sp_idle_task_is_submitted(void)
{
    sp_backlog_add(SP_COUNT_SUBMITTED, 1);
    if (__builtin_expect(sp_idle_woke_at != 0, 0))
        sp_idle_pause_ends();
}

#endif
