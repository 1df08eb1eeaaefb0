/*
 * The hook that sees every task, however StarPU was compiled and linked: each scheduling context has its own
 * copy of its policy's function pointers, and ours go in front of them.
 */
#ifndef SP_PROBE_STARPU_POLICY_H
#define SP_PROBE_STARPU_POLICY_H

#include "probe/starpu/real.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Does nothing for a context that has no policy, or has our hooks. `at_end` may be NULL. */
void sp_policy_chain(unsigned context, void (*at_end)(void));

/* Whether the program has created a context with no policy, whose tasks reach no hook at their submission. */
extern atomic_bool sp_policy_is_missing;

static inline bool sp_policy_is_missing_somewhere(void)
{
    return atomic_load_explicit(&sp_policy_is_missing, memory_order_relaxed);
}

static inline bool sp_task_has_no_policy(const struct starpu_task *task)
{
    return task->sched_ctx && !sp_real.sched_ctx_get_sched_policy(task->sched_ctx);
}

#endif
