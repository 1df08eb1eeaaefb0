#include "starpu/task_state.h"

#include <malloc.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>

/*
 * The program's profiling_info need not be on the heap, so nothing around it may be looked at. Ours is told
 * by a stamp in the padding after `workerid`, where the ABI has any.
 */
enum {
    STAMP_OFFSET = offsetof(struct starpu_profiling_task_info, workerid) + sizeof(int),
    STAMP_SIZE = offsetof(struct starpu_profiling_task_info, used_cycles) - STAMP_OFFSET
};
_Static_assert(STAMP_SIZE <= sizeof(uint32_t), "only padding follows workerid");

/* By the task's address. Nothing says when a task is freed: the next one at that address takes its state
 * over. */
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static SP_ARRAY(struct sp_task_state *) table;
static struct sp_map table_index;

/* It depends on the address, so that a copy does not pass for ours. */
static uint32_t stamp_of(const struct starpu_profiling_task_info *info)
{
    return (uint32_t)((uint64_t)(uintptr_t)info * 0x9e3779b97f4a7c15U >> 32) | 1;
}

static bool is_ours(struct starpu_profiling_task_info *info)
{
    uint32_t stamp = stamp_of(info);
    return memcmp((char *)info + STAMP_OFFSET, &stamp, STAMP_SIZE) == 0 &&
           malloc_usable_size(info) >= sizeof(struct sp_task_state) &&
           ((struct sp_task_state *)info)->mark == info;
}

struct sp_task_state *sp_task_state_of(const struct starpu_task *task)
{
    struct starpu_profiling_task_info *info = task->profiling_info;
    if (!info || is_ours(info))
        return (struct sp_task_state *)info;
    pthread_mutex_lock(&table_lock);
    uint32_t place = sp_map_get(&table_index, (uintptr_t)task);
    struct sp_task_state *state = place == SP_NONE ? NULL : table.items[place];
    pthread_mutex_unlock(&table_lock);
    return state;
}

static bool put_in_table(const struct starpu_task *task, struct sp_task_state *state)
{
    pthread_mutex_lock(&table_lock);
    bool added = sp_map_get(&table_index, (uintptr_t)task) == SP_NONE &&
                 !sp_array_reserve(&table, table.count + 1) &&
                 !sp_map_put(&table_index, (uintptr_t)task, (uint32_t)table.count);
    if (added)
        table.items[table.count++] = state;
    pthread_mutex_unlock(&table_lock);
    return added;
}

static bool put_in_task(struct starpu_task *task, struct sp_task_state *state)
{
    uint32_t stamp = stamp_of(&state->info);
    memcpy((char *)&state->info + STAMP_OFFSET, &stamp, STAMP_SIZE);
    state->mark = state;
    /* In trace mode, another thread may be declaring a dependency on the task. */
    if (state->traced)
        return __sync_bool_compare_and_swap(&task->profiling_info, NULL, &state->info);
    task->profiling_info = &state->info;
    return true;
}

struct sp_task_state *sp_task_state_add(struct starpu_task *task)
{
    size_t traced_size = sp_recorder_is_on() ? sp_traced_task_size(task) : 0;
    struct sp_task_state *state = calloc(1, sizeof *state + traced_size);
    if (state && traced_size) {
        state->traced = (struct sp_traced_task *)(state + 1);
        sp_traced_task_prepare(state->traced, traced_size);
    }
    if (state && (task->profiling_info ? put_in_table(task, state) : put_in_task(task, state)))
        return state;
    free(state);
    if (!(state = sp_task_state_of(task)))
        sp_recorder_add_gap(SP_GAP_MEMORY);
    return state;
}
