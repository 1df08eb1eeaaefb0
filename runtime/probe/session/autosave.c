#include "probe/session/autosave.h"

#include "core/base/clock.h"
#include "core/base/signals.h"
#include "core/base/threads.h"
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
    bool stores;
    sem_t wake, done;
    void (*_Atomic delegated)(void);

    int64_t period, whole_at, whole_cost;
    uint64_t started_tasks, stored_tasks; /* at the last refresh, and at the last whole one */
} autosave;

/* The ranks of a large job share a file system. */
static int64_t period_for(int ranks)
{
    int64_t period = 500 * MILLISECOND + ranks * MILLISECOND;
    return period < 1750 * MILLISECOND ? period : 1750 * MILLISECOND;
}

static void refresh(void)
{
    int64_t began = sp_clock_ns(), age = began - autosave.whole_at;
    uint64_t started = sp_workers_started_tasks();
    bool has_gone_quiet = started == autosave.started_tasks && started != autosave.stored_tasks;
    bool is_whole = age >= autosave.whole_cost * (has_gone_quiet ? PAUSE_FACTOR_WHEN_QUIET : PAUSE_FACTOR);
    autosave.started_tasks = started;

    /* The thread's own clock, since waiting for a core or a disk costs the program nothing. */
    int64_t used = sp_thread_clock_ns(pthread_self());
    struct sp_profile profile = {0};
    sp_snapshot_running(&profile, is_whole);
    if (!is_whole && started != autosave.stored_tasks)
        sp_profile_add_note(&profile,
                            "The kernels, regions and iterations of rank %d are so many that they were last "
                            "stored %.0f s before the rest.",
                            sp_output_rank(), sp_seconds(age));
    if (!profile.failed)
        sp_output_refresh(&profile, is_whole ? SP_LIVE_WHOLE : SP_LIVE_HEAD);
    sp_profile_free(&profile);
    if (is_whole) {
        autosave.whole_at = began;
        autosave.whole_cost = sp_thread_clock_ns(pthread_self()) - used;
        autosave.stored_tasks = started;
    }
    autosave.period = period_for(sp_output_launch().world_size);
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
    while (sp_semaphore_wait_until(semaphore, instant))
        if (errno != EINTR)
            return false;
    return true;
}

static void *run(void *unused)
{
    for (int64_t due = sp_clock_ns() + autosave.period;;) {
        bool is_woken = wait_until(&autosave.wake, due);
        void (*delegated)(void) = atomic_exchange(&autosave.delegated, NULL);
        if (delegated) {
            delegated();
            sem_post(&autosave.done);
        }
        if (delegated || !autosave.runs)
            return unused;
        if (is_woken)
            continue;
        /* Whoever holds the lock may be waiting for this thread to end. */
        int64_t now = sp_clock_ns();
        due = now + 20 * MILLISECOND;
        if (sp_session_try_lock()) {
            due = sp_output_folder() ? now + autosave.period : INT64_MAX;
            if (autosave.stores && sp_output_folder())
                refresh();
            sp_session_unlock();
        }
    }
}

void sp_autosave_start(void)
{
    autosave.stores = true;
    if (autosave.runs || sem_init(&autosave.wake, 0, 0) || sem_init(&autosave.done, 0, 0))
        return;
    autosave.period = period_for(sp_output_launch().world_size);
    autosave.runs = true;
    if (sp_start_quiet_thread(&autosave.thread, run, "starprof-store"))
        autosave.runs = false;
}

void sp_autosave_stop(void)
{
    if (!atomic_exchange(&autosave.runs, false) || pthread_equal(autosave.thread, pthread_self()))
        return;
    sem_post(&autosave.wake);
    pthread_join(autosave.thread, NULL);
}

void sp_autosave_stop_storing(void)
{
    autosave.stores = false;
}

bool sp_autosave_delegate(void (*function)(void))
{
    if (!autosave.runs)
        return false;
    sp_leaves_old_memory = true;
    autosave.delegated = function;
    sem_post(&autosave.wake);
    int64_t began = sp_clock_ns();
    int64_t last_progress = began;
    int64_t used = -1;
    for (int64_t now = began; !wait_until(&autosave.done, now + BETWEEN_LOOKS * MILLISECOND);) {
        int64_t used_before = used;
        used = sp_thread_clock_ns(autosave.thread);
        now = sp_clock_ns();
        if (used != used_before)
            last_progress = now;
        if (now - last_progress > PATIENCE * MILLISECOND || now - began > LONGEST_CALL * MILLISECOND)
            break;
    }
    return true;
}
