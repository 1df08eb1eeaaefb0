#include "probe/workers/task_state.h"

#include "probe/collect/recorder.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

_Static_assert(sizeof(struct sp_task_state) == SP_CACHE_LINE, "a state has outgrown its line");

/* States go from the workers back to the submitting threads in batches, so that the lock is rarely taken. */
enum {
    BATCH = 128
};

alignas(SP_CACHE_LINE) struct sp_address_map sp_task_states;
atomic_size_t sp_task_state_count;

static pthread_mutex_t batches_lock = PTHREAD_MUTEX_INITIALIZER;
static SP_ARRAY(struct sp_task_state *) batches;
static pthread_key_t exit_key;

static SP_THREAD_LOCAL struct {
    struct sp_task_state *to_take, *given_back;
    unsigned given_back_count;
    bool will_return_them;
} own;

static void put_batch(struct sp_task_state **first)
{
    pthread_mutex_lock(&batches_lock);
    struct sp_task_state **place = *first ? sp_array_push(&batches) : NULL;
    if (place) {
        *place = *first;
        *first = NULL;
    }
    pthread_mutex_unlock(&batches_lock);
}

static void return_states(void *unused)
{
    (void)unused;
    own.will_return_them = false;
    if (!sp_is_on())
        return;
    put_batch(&own.to_take);
    put_batch(&own.given_back);
}

static void create_key(void)
{
    pthread_key_create(&exit_key, return_states);
}

static void return_states_at_exit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    own.will_return_them = !pthread_setspecific(exit_key, &own);
}

static __attribute__((noinline)) struct sp_task_state *take_batch(void)
{
    if (!own.will_return_them)
        return_states_at_exit();
    pthread_mutex_lock(&batches_lock);
    struct sp_task_state *first = batches.count ? batches.items[--batches.count] : NULL;
    pthread_mutex_unlock(&batches_lock);
    if (first)
        return first;
    first = sp_lines_allocate(BATCH * sizeof *first);
    sp_task_state_count += first ? BATCH : 0;
    for (int i = 0; first && i < BATCH; i++)
        first[i].next_free = i + 1 < BATCH ? &first[i + 1] : NULL;
    return first;
}

struct sp_task_state *sp_task_state_renew(const void *task)
{
    sp_slot *slot = sp_address_add(&sp_task_states, task);
    if (!slot)
        return NULL;
    struct sp_task_state *state = atomic_load_explicit(slot, memory_order_acquire);
    bool is_new = !state;
    if (state && sp_recorder_is_on() && state->more_accesses)
        free(state->more_accesses);
    if (is_new) {
        if (!own.to_take && !(own.to_take = take_batch()))
            return NULL;
        state = own.to_take;
        own.to_take = state->next_free;
        __builtin_prefetch(own.to_take, 1);
    }
    memset(state, 0, offsetof(struct sp_task_state, accesses));
    state->labels = (struct sp_labels){SP_NONE, SP_NONE};
    if (sp_recorder_is_on())
        state->identity = sp_recorder_new_identity();
    if (is_new)
        atomic_store_explicit(slot, state, memory_order_release);
    return state;
}

void sp_task_state_drop(const void *task)
{
    sp_slot *slot = sp_address_find(&sp_task_states, task);
    struct sp_task_state *state = slot ? atomic_load_explicit(slot, memory_order_acquire) : NULL;
    if (!state)
        return;
    atomic_store_explicit(slot, NULL, memory_order_relaxed);
    if (state->more_accesses)
        free(state->more_accesses);
    state->next_free = own.given_back;
    own.given_back = state;
    if (!own.will_return_them)
        return_states_at_exit();
    if (++own.given_back_count % BATCH == 0)
        put_batch(&own.given_back);
}

static atomic_flag *lock_of(const void *task)
{
    static struct {
        alignas(SP_CACHE_LINE) atomic_flag flag;
    } locks[64];
    return &locks[(uintptr_t)task / SP_ADDRESS_GRAIN % SP_LENGTH(locks)].flag;
}

void sp_task_state_lock(const void *task)
{
    while (atomic_flag_test_and_set_explicit(lock_of(task), memory_order_acquire))
        sched_yield();
}

void sp_task_state_unlock(const void *task)
{
    atomic_flag_clear_explicit(lock_of(task), memory_order_release);
}

void sp_task_state_unblock(const struct sp_task_state *state, int64_t end)
{
    if (state->blocks_submitter)
        sp_recorder_add(&(struct sp_record){
            .type = SP_RECORD_WAIT,
            .count = 1,
            .keys = &state->identity,
            .wait = {end, end - state->submit, state->thread, SP_WAIT_TASK, 0, state->source}});
}
