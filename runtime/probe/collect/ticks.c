#include "probe/collect/ticks.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

bool sp_ticks_are_cycles;

struct reading {
    int64_t ticks, ns;
};

static struct reading first;

/* The rate is kept until the run is this many times as long, so that an ended region has one time in a report
 * and in the files stored soon after. */
enum {
    KEPT_FOR = 16
};
static _Atomic double rate;
static _Atomic int64_t measured_over;

/* The tightest of a few tries, since the thread may be preempted between the two clocks. */
static struct reading read_both(void)
{
    struct reading best = {0};
    int64_t best_gap = INT64_MAX;
    for (int i = 0; i < 5; i++) {
        int64_t before = sp_ticks(), ns = sp_clock_ns(), gap = sp_ticks() - before;
        if (gap < best_gap) {
            best = (struct reading){before + gap / 2, ns};
            best_gap = gap;
        }
    }
    return best;
}

bool sp_has_invariant_counter(void)
{
#ifdef __x86_64__
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && edx & 1U << 8;
#else
    return false;
#endif
}

void sp_ticks_open(bool in_nanoseconds)
{
    sp_ticks_are_cycles = !in_nanoseconds && sp_has_invariant_counter();
    first = read_both();
    measured_over = 0;
}

double sp_seconds_per_tick(void)
{
    if (!sp_ticks_are_cycles)
        return 1e-9;
    struct reading now = read_both();
    if ((now.ns - first.ns) / KEPT_FOR >= measured_over) {
        rate = sp_seconds(now.ns - first.ns) / (double)(now.ticks - first.ticks);
        measured_over = now.ns - first.ns;
    }
    return rate;
}
