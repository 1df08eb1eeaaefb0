/*
 * What starprof keeps of a task, found by the task's address. Nothing is stored in the task itself.
 *
 * A plain task has no state, so nothing of ours passes from the thread that submits it to its worker: its
 * codelet tells all. Only a trace, a label, a name of its own or an unusual life gives it one.
 *
 * StarPU does not say when it frees a task, so a state stays until the next task at that address takes it
 * over. Once there are many, a worker gives back the state of a task that StarPU is about to destroy.
 */
#ifndef SP_PROBE_WORKERS_TASK_STATE_H
#define SP_PROBE_WORKERS_TASK_STATE_H

#include "core/base/address_map.h"
#include "probe/collect/tasks.h"

typedef void sp_callback(void *);

enum sp_task_phase {
    SP_PHASE_DECLARED, /* a dependency names it, and it is not submitted yet */
    SP_PHASE_SUBMITTED,
    SP_PHASE_STARTED
};

#define SP_INLINE_ACCESSES 5

struct sp_task_state {
    /* Taken at the submission: a program may reuse the text of a name once that has returned. */
    alignas(SP_CACHE_LINE) uint32_t kernel;
    uint16_t name, source; /* as a trace numbers them, or 0 */
    struct sp_labels labels;
    const void *codelet; /* that `kernel` and `name` go with: a prologue may put in another */
    union {
        sp_callback *replaced; /* the program's prologue or callback, while ours stands in its place */
        struct sp_task_state *next_free;
    };
    _Atomic uint8_t phase;
    bool is_wrapped;
    atomic_bool has_ended;
    bool is_internal; /* StarPU's own, at whose end it calls no hook */
    bool reduces;

    /* For the trace. */
    bool has_run : 1, follows_itself : 1;
    bool is_ordered : 1;       /* by one of its accesses */
    bool blocks_submitter : 1; /* it is synchronous, and no stand-in will see its submission return */
    bool is_named;             /* in a call of the program, as against found among successors */
    uint32_t thread, access_count;
    uint64_t identity, submitter;
    int64_t submit, ready;
    uint64_t *more_accesses; /* on the heap, in place of `accesses` */
    uint64_t accesses[SP_INLINE_ACCESSES];
};

extern struct sp_address_map sp_task_states;

/* NULL if the address has none. It may be that of an earlier task, unless this one has been submitted. */
static inline struct sp_task_state *sp_task_state_at(const void *task)
{
    sp_slot *slot = sp_address_find(&sp_task_states, task);
    return slot ? atomic_load_explicit(slot, memory_order_acquire) : NULL;
}

/* Gives the task an empty state, in place of any that its address has. NULL without memory. */
struct sp_task_state *sp_task_state_renew(const void *task);

/* Hides the wait for a state that another core wrote last. */
static inline void sp_task_state_prefetch(const void *task)
{
    const char *state = (const char *)sp_task_state_at(task);
    if (state) {
        __builtin_prefetch(state, 1);
        __builtin_prefetch(state + sizeof(struct sp_task_state) / 2, 1);
    }
}

/* Up to this many states stay with their addresses, whose slots then never change and are in every core's
 * cache. */
#define SP_RESIDENT_STATES 16384
extern atomic_size_t sp_task_state_count;

void sp_task_state_drop(const void *task);

/* In trace mode, around the choice between keeping and renewing a state: any thread may declare a dependency.
 */
void sp_task_state_lock(const void *task);
void sp_task_state_unlock(const void *task);

/* Records the wait of the thread that submitted a synchronous task, unless a stand-in does. */
void sp_task_state_unblock(const struct sp_task_state *state, int64_t end);

static inline const uint64_t *sp_task_accesses(const struct sp_task_state *state)
{
    return state->more_accesses ? state->more_accesses : state->accesses;
}

#endif
