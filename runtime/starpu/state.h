/* What the files of starpu/ share about the running StarPU. Written only while it starts or ends. */
#ifndef SP_STARPU_STATE_H
#define SP_STARPU_STATE_H

#include "base/clock.h"
#include "collect/thread.h"
#include "starpu/real.h"

struct sp_starpu {
    alignas(SP_CACHE_LINE) atomic_bool measured; /* starprof is on, and has hooked this StarPU */
    int64_t clock_origin;                        /* StarPU's zero, on our clock */
};
extern struct sp_starpu sp_starpu;

static inline bool sp_starpu_is_measured(void)
{
    return atomic_load_explicit(&sp_starpu.measured, memory_order_acquire);
}

static inline int64_t sp_starpu_instant(struct timespec time)
{
    return sp_starpu.clock_origin + sp_timespec_ns(time);
}

#endif
