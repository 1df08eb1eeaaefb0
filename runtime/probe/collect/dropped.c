#include "probe/collect/dropped.h"

#include "probe/collect/registry.h"

#include <inttypes.h>
#include <stdatomic.h>

#define DIGITS_OF(number) #number
#define DIGITS(limit) DIGITS_OF(limit)

static _Atomic uint64_t counts[SP_DROP_KINDS];

void sp_dropped_add(enum sp_drop drop, uint64_t count)
{
    atomic_fetch_add_explicit(&counts[drop], count, memory_order_relaxed);
}

void sp_dropped_forget(void)
{
    for (int drop = 0; drop < SP_DROP_KINDS; drop++)
        atomic_store(&counts[drop], 0);
}

void sp_dropped_describe(struct sp_profile *profile)
{
    static const struct {
        const char *what, *why;
    } texts[SP_DROP_KINDS] = {
        [SP_DROPPED_TASK] = {"Tasks dropped", "there was no memory to count them"},
        [SP_DROPPED_KERNEL_NAME] = {"Tasks listed under (other kernels)",
                                    "past the limit of " DIGITS(SP_MAX_NAMES) " names, or out of memory"},
        [SP_DROPPED_REGION] =
            {"Calls of regions dropped",
             "past the limit of " DIGITS(SP_MAX_REGION_DEPTH) " levels, " DIGITS(
                 SP_MAX_NAMES) " names or " DIGITS(SP_MAX_REGIONS) " regions, or out of memory. Their time "
                                                                   "and "
                                                                   "tasks count in the region around them"},
        [SP_DROPPED_PHASE] = {"Changes of phase dropped",
                              "past the limit of " DIGITS(SP_MAX_NAMES) " names, or out of memory"},
        [SP_DROPPED_ITERATION] =
            {"Iterations dropped",
             "past the limit of " DIGITS(SP_MAX_ITERATION_DEPTH) " levels or " DIGITS(
                 SP_MAX_ITERATIONS) " iterations, or out of memory. Their tasks count in "
                                    "the iteration around them, and in every other table"},
    };
    for (int drop = 0; drop < SP_DROP_KINDS; drop++) {
        uint64_t count = atomic_load(&counts[drop]);
        if (count)
            sp_profile_add_note(profile, "%s: %" PRIu64 " (%s).", texts[drop].what, count, texts[drop].why);
    }
}
