/*
 * What each thread measures, kept apart from every other thread's.
 *
 * A thread changes its figures inside its gate, which costs it two plain stores and a load: no lock, and no
 * cache line that another thread writes. Whoever needs all threads' figures pays instead. sp_threads_freeze
 * raises each thread's flag, has the kernel put a memory barrier on every core, and waits for the gates to
 * empty. Until sp_threads_thaw it may then read and write all that the gates guard.
 */
#ifndef SP_PROBE_COLLECT_THREAD_H
#define SP_PROBE_COLLECT_THREAD_H

#include "probe/collect/registry.h"
#include "probe/collect/switch.h"
#include "probe/collect/timer.h"

#include <stdatomic.h>

struct sp_kernel_cell {
    uint32_t kernel, part; /* the part is a worker's id, or the number of a task's name */
    struct sp_kernel_figures figures;
};

struct sp_kernel_cells {
    SP_ARRAY(struct sp_kernel_cell) list;
    struct sp_map index;
};

struct sp_thread_timers {
    SP_ARRAY(struct sp_thread_timer *) list;
    struct sp_map by_number;
};

/* The stacks that a thread has unwound (probe/workers/call_site.c), as a tree whose root is step 0. */
struct sp_known_stacks {
    SP_ARRAY(struct sp_stack_step {
        const uintptr_t *slot; /* of the next return address; NULL where the stack is known */
        uintptr_t last_word;   /* these two spare most searches of `next` */
        uint32_t last_next;
    })
    steps;
    struct sp_map next;  /* a step and the word in its slot, to a step */
    struct sp_map sites; /* a last step, a kernel and a line, to their name in the trace */
    uint64_t calls, unwindings;
};

static inline void sp_known_stacks_forget(struct sp_known_stacks *known)
{
    sp_array_free(&known->steps);
    sp_map_free(&known->next);
    sp_map_free(&known->sites);
}

struct sp_thread {
    alignas(SP_CACHE_LINE) atomic_bool inside_gate;
    atomic_uchar detours; /* reasons to take the slow way into the gate */
    bool is_main;
    uint32_t number; /* in the trace */

    /* Guarded by the gate. */
    struct sp_thread_timer *region; /* the innermost that is open */
    struct sp_thread_timer *phase;
    struct sp_thread_timers regions, phases;
    struct sp_kernel_cells by_worker, by_name;
    SP_ARRAY(struct sp_task_figures) region_tasks, iteration_tasks; /* by their number in the registry */

    /* Cleared, with all threads frozen, when StarPU starts. */
    struct sp_round *round; /* of the only worker that the thread can drive, or NULL */
    bool drives_workers;

    /* The owner's alone. */
    uint64_t refused_regions; /* begun, not measured, and not yet ended */
    struct sp_thread_timer *last_outermost;
    uint64_t last_outermost_key;
    const void *outermost_task;   /* the task in which the outermost open region was begun */
    struct sp_map regions_by_key; /* a parent and a name, to a place in `regions` */
    struct sp_map kernels_by_function;
    struct sp_map sources; /* a file and a line, to their number in the trace */
    uint16_t inserted_at;  /* that of its last insertion into StarPU-MPI */
    struct sp_known_stacks stacks;
    uint32_t iterations[SP_MAX_ITERATION_DEPTH];
    uint64_t iteration_depth;
    uint32_t bridged_iterations;  /* a bit for each level whose beginning the bridges have heard of */
    const void *iterating_task;   /* the task in which the outermost of them was pushed */
    uint32_t inherited_iteration; /* that task's own, or SP_NONE */
    struct sp_name_cache names[SP_NAME_KINDS];

    struct sp_thread *next, **link; /* under the lock of the list of threads */
};

/* NULL until the thread's first measurement, and while starprof is off. */
extern SP_THREAD_LOCAL struct sp_thread *sp_this_thread;

/* Once, when measuring begins. `at_exit` runs on a thread that exits, before its figures are put away. */
int sp_threads_open(void (*at_exit)(struct sp_thread *thread));

struct sp_thread *sp_thread_create(void);

/* This thread's. NULL while starprof is off, or without memory. */
static inline struct sp_thread *sp_thread(void)
{
    struct sp_thread *thread = sp_this_thread;
    return __builtin_expect(thread != NULL, 1) ? thread : sp_thread_create();
}

void sp_gate_wait(struct sp_thread *thread);

/* Gates do not nest. */
static inline void sp_gate_enter(struct sp_thread *thread)
{
    atomic_store_explicit(&thread->inside_gate, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (__builtin_expect(atomic_load_explicit(&thread->detours, memory_order_acquire), 0))
        sp_gate_wait(thread);
}

static inline void sp_gate_leave(struct sp_thread *thread)
{
    atomic_store_explicit(&thread->inside_gate, false, memory_order_release);
}

/* Gives the first thread; `next` leads to the others. Call it outside the gate. */
struct sp_thread *sp_threads_freeze(void);
void sp_threads_thaw(void);

/* Adds the figures of all threads, also of those that have exited, as rank 0's. Only while frozen. */
void sp_threads_describe(struct sp_profile *profile);

/* The figures of the threads that have exited. Only while frozen. */
struct sp_profile *sp_threads_exited(void);

/* The thread's timer of that number, after adding it if need be. NULL without memory. */
struct sp_thread_timer *sp_thread_timer(struct sp_thread *thread, struct sp_thread_timers *timers,
                                        uint32_t number);

#endif
