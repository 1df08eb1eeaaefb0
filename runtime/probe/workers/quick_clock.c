#include "probe/workers/quick_clock.h"

#include "probe/collect/ticks.h"

#define VALID_NS 100000

/* Readings that were this close to the counter's, this far apart, give its rate to a part in 10,000. */
#define MOST_CYCLES_A_READING 300
#define LEAST_BASE_NS 1000000

/* The rate follows the system's clock, which is slewed, and which stops while the machine is suspended. */
#define MOST_BASE_NS 1000000000

SP_THREAD_LOCAL struct sp_quick_clock sp_quick_clock;

#ifdef __x86_64__
static bool has_counter;

/* The earlier of the two readings that give this thread's rate. */
static SP_THREAD_LOCAL struct {
    uint64_t cycles;
    int64_t instant;
} base;

void sp_quick_clock_open(void)
{
    has_counter = sp_has_invariant_counter();
}

int64_t sp_quick_clock_set(void)
{
    struct sp_quick_clock *clock = &sp_quick_clock;
    uint64_t before = __builtin_ia32_rdtsc();
    int64_t now = sp_clock_ns();
    uint64_t taken = __builtin_ia32_rdtsc() - before;
    clock->valid_for = 0;
    if (!has_counter || taken > MOST_CYCLES_A_READING)
        return now;
    clock->cycles = before + taken / 2;
    clock->instant = now;
    int64_t span = now - base.instant;
    if (span > MOST_BASE_NS || clock->cycles <= base.cycles) {
        base.cycles = clock->cycles;
        base.instant = now;
    } else if (span >= LEAST_BASE_NS) {
        clock->rate = ((uint64_t)span << SP_RATE_BITS) / (clock->cycles - base.cycles);
        clock->valid_for = clock->rate ? ((uint64_t)VALID_NS << SP_RATE_BITS) / clock->rate : 0;
    }
    return now;
}
#else
void sp_quick_clock_open(void)
{
}
#endif
