#include "probe/session/keeper.h"

#include "core/base/clock.h"
#include "core/base/signals.h"
#include "probe/collect/workers.h"
#include "probe/session/output.h"
#include "probe/session/session.h"
#include "probe/session/snapshot.h"

#include <semaphore.h>

#define MILLISECOND INT64_C(1000000)

enum {
    /* A whole profile is followed by a pause of so many times its cost, and of the shorter one once no task
     * starts. */
    PAUSE_FACTOR = 50,
    PAUSE_FACTOR_WHEN_QUIET = 4,
    /* In milliseconds: a delegated call is given up once it has stood still, or taken, so long. */
    PATIENCE = 1000,
    BETWEEN_LOOKS = 50,
    LONGEST_CALL = 20000
};

static struct {
    pthread_t thread;
    atomic_bool runs;
    sem_t wake, done;
    void (*_Atomic delegated)(void);

    int64_t period, whole_at, whole_cost;
    uint64_t started_tasks, stored_tasks; /* at the last refresh, and at the last whole one */
} keeper;

/* The ranks of a large job share a file system. */
static int64_t period_for(int ranks)
{
    int64_t period = 500 * MILLISECOND + ranks * MILLISECOND;
    return period < 1750 * MILLISECOND ? period : 1750 * MILLISECOND;
}

static void refresh(void)
{
    int64_t began = sp_clock_ns(), age = began - keeper.whole_at;
    uint64_t started = sp_workers_started_tasks();
    bool has_gone_quiet = started == keeper.started_tasks && started != keeper.stored_tasks;
    bool is_whole = age >= keeper.whole_cost * (has_gone_quiet ? PAUSE_FACTOR_WHEN_QUIET : PAUSE_FACTOR);
    keeper.started_tasks = started;

    /* The thread's own clock, since waiting for a core or a disk costs the program nothing. */
    int64_t used = sp_thread_clock_ns(pthread_self());
    struct sp_profile profile = {0};
    sp_snapshot_running(&profile, is_whole);
    if (!is_whole && started != keeper.stored_tasks)
        sp_profile_add_note(&profile,
                            "The kernels, regions and iterations of rank %d are so many that they were last "
                            "stored %.0f s before the rest.",
                            sp_output_rank(), sp_seconds(age));
    if (!profile.failed)
        sp_output_refresh(&profile, is_whole ? SP_LIVE_WHOLE : SP_LIVE_HEAD);
    sp_profile_free(&profile);
    if (is_whole) {
        keeper.whole_at = began;
        keeper.whole_cost = sp_thread_clock_ns(pthread_self()) - used;
        keeper.stored_tasks = started;
    }
    keeper.period = period_for(sp_output_launch().world_size);
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names
void __real_free(void *memory);
void __wrap_free(void *memory);

/* Every free in this library. Memory that must be left is listed, so that no leak checker objects. */
void __wrap_free(void *memory)
{
    static struct left_block {
        void *memory;
        struct left_block *next;
    } * _Atomic left_blocks;
    if (!memory || !sp_leaves_old_memory) {
        __real_free(memory);
        return;
    }
    struct left_block *block = malloc(sizeof *block);
    if (block) {
        block->memory = memory;
        block->next = atomic_exchange(&left_blocks, block);
    }
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

static bool wait_until(sem_t *semaphore, int64_t instant)
{
    while (sem_clockwait(semaphore, CLOCK_MONOTONIC,
                         &(struct timespec){instant / 1000000000, instant % 1000000000}))
        if (errno != EINTR)
            return false;
    return true;
}

static void *run(void *unused)
{
    for (int64_t due = sp_clock_ns() + keeper.period;;) {
        bool is_woken = wait_until(&keeper.wake, due);
        void (*delegated)(void) = atomic_exchange(&keeper.delegated, NULL);
        if (delegated) {
            delegated();
            sem_post(&keeper.done);
        }
        if (delegated || !keeper.runs)
            return unused;
        if (is_woken)
            continue;
        /* Whoever holds the lock may be waiting for this thread to end. */
        int64_t now = sp_clock_ns();
        due = now + 20 * MILLISECOND;
        if (sp_session_try_lock()) {
            due = sp_output_folder() ? now + keeper.period : INT64_MAX;
            if (sp_output_folder())
                refresh();
            sp_session_unlock();
        }
    }
}

void sp_keeper_start(void)
{
    if (keeper.runs || sem_init(&keeper.wake, 0, 0) || sem_init(&keeper.done, 0, 0))
        return;
    keeper.period = period_for(sp_output_launch().world_size);
    keeper.runs = true;
    if (sp_start_quiet_thread(&keeper.thread, run, "starprof-store"))
        keeper.runs = false;
}

void sp_keeper_stop(void)
{
    if (!atomic_exchange(&keeper.runs, false) || pthread_equal(keeper.thread, pthread_self()))
        return;
    sem_post(&keeper.wake);
    pthread_join(keeper.thread, NULL);
}

bool sp_keeper_delegate(void (*function)(void))
{
    if (!keeper.runs)
        return false;
    sp_leaves_old_memory = true;
    keeper.delegated = function;
    sem_post(&keeper.wake);
    int64_t began = sp_clock_ns();
    int64_t last_progress = began;
    int64_t used = -1;
    for (int64_t now = began; !wait_until(&keeper.done, now + BETWEEN_LOOKS * MILLISECOND);) {
        int64_t used_before = used;
        used = sp_thread_clock_ns(keeper.thread);
        now = sp_clock_ns();
        if (used != used_before)
            last_progress = now;
        if (now - last_progress > PATIENCE * MILLISECOND || now - began > LONGEST_CALL * MILLISECOND)
            break;
    }
    return true;
}
