#include "probe/workers/quick_clock.h"

#include "probe/collect/ticks.h"

#define VALID_NS 100000

/* Readings that were this close to the counter's, this far apart, give its rate to a part in 10,000. */
#define MOST_CYCLES_A_READING 300
#define LEAST_BASE_NS 1000000

/* The rate follows the system's clock, which is slewed. */
#define MOST_BASE_NS 1000000000
#define STEADY_TO_ONE_IN 1024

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

/* False if the rate has jumped: the machine was suspended, or the thread moved to a core with another count.
 */
static bool take_rate(struct sp_quick_clock *clock, int64_t span)
{
    uint64_t before = clock->rate;
    clock->rate = ((uint64_t)span << SP_RATE_BITS) / (clock->cycles - base.cycles);
    uint64_t change = clock->rate > before ? clock->rate - before : before - clock->rate;
    return change < before / STEADY_TO_ONE_IN;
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
    if (span < LEAST_BASE_NS)
        return now;
    if (span <= MOST_BASE_NS && clock->cycles > base.cycles && take_rate(clock, span)) {
        clock->valid_for = ((uint64_t)VALID_NS << SP_RATE_BITS) / clock->rate;
    } else {
        base.cycles = clock->cycles;
        base.instant = now;
    }
    return now;
}
#else
void sp_quick_clock_open(void)
{
}
#endif
