#include "probe/collect/pruning.h"

#include "probe/collect/switch.h"

#include <pthread.h>
#include <starprof.h>
#include <string.h>

static unsigned long own[SP_PRUNING_COUNTERS];
static unsigned long *counters[SP_PRUNING_COUNTERS] = {&own[0], &own[1], &own[2], &own[3]};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool counting;
static unsigned long last_read[SP_PRUNING_COUNTERS];
static int64_t counted[SP_PRUNING_COUNTERS], inserted[SP_INSERTION_KINDS];

int starprof_count_decision(enum starprof_decision decision)
{
    if ((unsigned)decision > STARPROF_DECISION_PRUNED)
        return -EINVAL;
    (void)sp_is_on(); /* the first call opens the automatic window */
    if (!counting)
        return 0;
    __atomic_fetch_add(counters[SP_PRUNING_TOTAL], 1, __ATOMIC_RELAXED);
    if (decision != STARPROF_DECISION_PRUNED)
        __atomic_fetch_add(counters[decision], 1, __ATOMIC_RELAXED);
    return 0;
}

void sp_pruning_count_insertion(enum sp_insertion insertion)
{
    pthread_mutex_lock(&lock);
    inserted[insertion] += counting;
    pthread_mutex_unlock(&lock);
}

static struct sp_pruning from_insertions(void)
{
    struct sp_pruning pruning = {0, inserted[SP_INSERTION_EXECUTES], inserted[SP_INSERTION_COMMUNICATES], -1,
                                 -1};
    for (int i = 0; i < SP_INSERTION_KINDS; i++)
        pruning.total += inserted[i];
    if (inserted[SP_INSERTION_UNKNOWN])
        pruning.exec = pruning.comm = -1;
    return pruning;
}

/* Locks, and counts what has been added since the last time. */
static void catch_up(void)
{
    pthread_mutex_lock(&lock);
    for (int i = 0; i < SP_PRUNING_COUNTERS; i++) {
        unsigned long now = __atomic_load_n(counters[i], __ATOMIC_RELAXED);
        /* A counter that went back was zeroed by the solver. */
        if (counting)
            counted[i] += (int64_t)(now >= last_read[i] ? now - last_read[i] : now);
        last_read[i] = now;
    }
}

void sp_pruning_count(bool in_window)
{
    catch_up();
    counting = in_window;
    pthread_mutex_unlock(&lock);
}

struct sp_pruning sp_pruning_read(bool forget)
{
    catch_up();
    struct sp_pruning pruning = {.exec = counted[SP_PRUNING_EXEC],
                                 .comm = counted[SP_PRUNING_COMM],
                                 .changed = counted[SP_PRUNING_CHANGED]};
    int64_t submitted = pruning.exec + pruning.comm + pruning.changed;
    pruning.total = counted[SP_PRUNING_TOTAL] > submitted ? counted[SP_PRUNING_TOTAL] : submitted;
    pruning.pruned = pruning.total - submitted;
    if (!pruning.total && from_insertions().total)
        pruning = from_insertions();
    if (forget) {
        memset(counted, 0, sizeof counted);
        memset(inserted, 0, sizeof inserted);
    }
    pthread_mutex_unlock(&lock);
    return pruning;
}

void sp_pruning_forget(void)
{
    sp_pruning_read(true);
}

void sp_pruning_adopt(unsigned long *const variables[SP_PRUNING_COUNTERS])
{
    catch_up();
    for (int i = 0; i < SP_PRUNING_COUNTERS; i++) {
        counters[i] = variables[i];
        last_read[i] = *variables[i];
    }
    pthread_mutex_unlock(&lock);
}

void sp_pruning_zero(void)
{
    catch_up();
    for (int i = 0; i < SP_PRUNING_COUNTERS; i++) {
        __atomic_fetch_sub(counters[i], last_read[i], __ATOMIC_RELAXED);
        last_read[i] = 0;
    }
    pthread_mutex_unlock(&lock);
}
