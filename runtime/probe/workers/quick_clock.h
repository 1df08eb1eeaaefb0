/*
 * sp_clock_ns at a third of its cost, for a task's way through the hooks. A thread reads the system's clock
 * about every 100 microseconds, and goes by the cycle counter in between. Its instants never go back, and are
 * within a few tens of nanoseconds of the system's, so those of different threads and clocks can be compared.
 */
#ifndef SP_PROBE_WORKERS_QUICK_CLOCK_H
#define SP_PROBE_WORKERS_QUICK_CLOCK_H

#include "core/base/clock.h"
#include "core/base/machine.h"

#define SP_RATE_BITS 24

struct sp_quick_clock {
    uint64_t cycles;
    uint64_t valid_for; /* cycles after those; 0 if the system's clock must be read */
    int64_t instant;
    uint64_t rate; /* nanoseconds a cycle, with SP_RATE_BITS after the point */
    int64_t latest;
};
extern SP_THREAD_LOCAL struct sp_quick_clock sp_quick_clock;

/* Under the session's lock, before the first reading. */
void sp_quick_clock_open(void);

int64_t sp_quick_clock_set(void);

static inline int64_t sp_quick_ns(void)
{
#ifdef __x86_64__
    struct sp_quick_clock *clock = &sp_quick_clock;
    uint64_t cycles = __builtin_ia32_rdtsc() - clock->cycles;
    int64_t now = cycles < clock->valid_for ? clock->instant + (int64_t)(cycles * clock->rate >> SP_RATE_BITS)
                                            : sp_quick_clock_set();
    return clock->latest = now > clock->latest ? now : clock->latest;
#else
    return sp_clock_ns();
#endif
}

#endif
