#include "probe/workers/backlog.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

SP_THREAD_LOCAL struct sp_counts *sp_own_counts;

/* Threads for which there is no memory share these, and may lose each other's events. */
static struct sp_counts shared = {.is_taken = true};
static struct sp_counts *_Atomic first = &shared;
static pthread_key_t exit_key;

static void leave(void *counts)
{
    sp_own_counts = NULL;
    ((struct sp_counts *)counts)->is_taken = false;
}

static void create_key(void)
{
    pthread_key_create(&exit_key, leave);
}

static struct sp_counts *take_counts(void)
{
    for (struct sp_counts *counts = first; counts; counts = counts->next)
        if (!atomic_exchange(&counts->is_taken, true))
            return counts;
    struct sp_counts *counts = sp_lines_allocate(sizeof *counts);
    if (!counts)
        return NULL;
    memset(counts, 0, sizeof *counts);
    counts->is_taken = true;
    counts->next = first;
    while (!atomic_compare_exchange_weak(&first, &counts->next, counts))
        continue;
    return counts;
}

struct sp_counts *sp_backlog_join(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, create_key);
    struct sp_counts *counts = take_counts();
    if (counts)
        pthread_setspecific(exit_key, counts);
    errno = saved_errno;
    return sp_own_counts = counts ? counts : &shared;
}

static void sum_counts(int64_t sums[SP_COUNTS])
{
    memset(sums, 0, SP_COUNTS * sizeof *sums);
    for (const struct sp_counts *counts = first; counts; counts = counts->next)
        for (int which = 0; which < SP_COUNTS; which++)
            sums[which] += atomic_load_explicit(&counts->of[which], memory_order_relaxed);
}

static int64_t unstarted_of(const int64_t sums[SP_COUNTS])
{
    return sums[SP_COUNT_SUBMITTED] - sums[SP_COUNT_STARTED] - sums[SP_COUNT_WITHDRAWN];
}

struct sp_backlog sp_backlog_read(void)
{
    int64_t sums[SP_COUNTS];
    sum_counts(sums);
    struct sp_backlog backlog = {.submitted = sums[SP_COUNT_SUBMITTED],
                                 .unstarted = unstarted_of(sums),
                                 .is_waiting = sums[SP_COUNT_WAITS] > 0,
                                 .is_throttled = sums[SP_COUNT_THROTTLES] > 0};
    for (unsigned able = 1; able <= SP_ABLE_ALL && backlog.unstarted > 0; able++)
        if (sums[SP_COUNT_READY + able - 1] > sums[SP_COUNT_TAKEN + able - 1])
            backlog.ready_for |= able;
    return backlog;
}

void sp_backlog_reconcile(int (*unfinished_tasks)(void))
{
    int64_t before[SP_COUNTS];
    int64_t after[SP_COUNTS];
    sum_counts(before);
    if (unfinished_tasks())
        return;
    sum_counts(after);
    if (memcmp(before, after, sizeof before) != 0)
        return;
    sp_backlog_add(SP_COUNT_WITHDRAWN, unstarted_of(after));
    for (unsigned i = 0; i < SP_ABLE_ALL; i++)
        sp_backlog_add(SP_COUNT_TAKEN + i, after[SP_COUNT_READY + i] - after[SP_COUNT_TAKEN + i]);
}
