/* The clock of regions and phases: the cycle counter where it is invariant, else nanoseconds. */
#ifndef SP_PROBE_COLLECT_TICKS_H
#define SP_PROBE_COLLECT_TICKS_H

#include "core/base/clock.h"

#include <stdbool.h>

extern bool sp_ticks_are_cycles;

/* Whether the cycle counter runs at one rate, whatever the core does. */
bool sp_has_invariant_counter(void);

/* Once, before any tick is read. With `in_nanoseconds`, ticks are sp_clock_ns's. */
void sp_ticks_open(bool in_nanoseconds);

static inline int64_t sp_ticks(void)
{
#ifdef __x86_64__
    if (__builtin_expect(sp_ticks_are_cycles, 1))
        return (int64_t)__builtin_ia32_rdtsc();
#endif
    return sp_clock_ns();
}

/* The length of a tick, measured against the clock since sp_ticks_open. */
double sp_seconds_per_tick(void);

#endif
