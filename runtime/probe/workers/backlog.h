/*
 * How many tasks wait, and what the program waits for. Each thread counts its own events in a line of its
 * own, so a task costs no shared write. An idle worker sums them, with no lock: StarPU's own counts are
 * behind locks that a scheduler's hook may not take.
 */
#ifndef SP_PROBE_WORKERS_BACKLOG_H
#define SP_PROBE_WORKERS_BACKLOG_H

#include "core/base/machine.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The workers that can run a task, as bits. */
enum sp_able {
    SP_ABLE_CORES = 1,
    SP_ABLE_DEVICES = 2,
    SP_ABLE_ALL = 3
};

enum sp_count {
    SP_COUNT_SUBMITTED,
    SP_COUNT_STARTED,
    SP_COUNT_WITHDRAWN, /* submitted for a worker, and will reach none */
    SP_COUNT_READY,     /* these two: plus the task's enum sp_able, less 1 */
    SP_COUNT_TAKEN = SP_COUNT_READY + SP_ABLE_ALL,
    SP_COUNT_WAITS = SP_COUNT_TAKEN + SP_ABLE_ALL, /* under way */
    SP_COUNT_THROTTLES,
    SP_COUNTS
};

/* Never freed: a new thread takes over those of one that has ended. */
struct sp_counts {
    alignas(SP_CACHE_LINE) _Atomic int64_t of[SP_COUNTS];
    atomic_bool is_taken;
    struct sp_counts *next;
};

extern SP_THREAD_LOCAL struct sp_counts *sp_own_counts;
struct sp_counts *sp_backlog_join(void);

static inline struct sp_counts *sp_counts(void)
{
    return __builtin_expect(sp_own_counts != NULL, 1) ? sp_own_counts : sp_backlog_join();
}

static inline int64_t sp_backlog_own(enum sp_count which)
{
    return atomic_load_explicit(&sp_counts()->of[which], memory_order_relaxed);
}

static inline void sp_backlog_add(enum sp_count which, int64_t amount)
{
    atomic_store_explicit(&sp_counts()->of[which], sp_backlog_own(which) + amount, memory_order_relaxed);
}

/* Threads go on while they are summed, so each figure may be off by the tasks of that microsecond. */
struct sp_backlog {
    int64_t submitted; /* so far */
    int64_t unstarted;
    unsigned ready_for; /* an enum sp_able, or 0: a task is ready, and no worker has taken it */
    bool is_waiting, is_throttled;
};
struct sp_backlog sp_backlog_read(void);

/*
 * StarPU may drop a task, or push one twice, with no word to the hooks. Once it has no task left, as told by
 * `unfinished_tasks`, this sets the counts right again.
 */
void sp_backlog_reconcile(int (*unfinished_tasks)(void));

#endif
