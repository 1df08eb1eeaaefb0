/* Each thread's stack of iterations. StarPU's own has two levels, is shared, and keeps popped numbers. */
#ifndef SP_PROBE_COLLECT_ITERATIONS_H
#define SP_PROBE_COLLECT_ITERATIONS_H

#include "probe/collect/thread.h"

int sp_iteration_push(unsigned long number);

/* False if this thread has pushed none. */
bool sp_iteration_pop(void);

/* Of a thread that has pushed one. */
static inline uint32_t sp_iteration_innermost(const struct sp_thread *thread)
{
    uint64_t depth = thread->iteration_depth;
    return thread->iterations[(depth < SP_MAX_ITERATION_DEPTH ? depth : SP_MAX_ITERATION_DEPTH) - 1];
}

#endif
