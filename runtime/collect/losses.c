#include "collect/losses.h"

#include "collect/registry.h"

#include <inttypes.h>
#include <stdatomic.h>

#define DIGITS_OF(number) #number
#define DIGITS(limit) DIGITS_OF(limit)

static _Atomic uint64_t counts[SP_LOSS_KINDS];

void sp_losses_add(enum sp_loss loss, uint64_t count)
{
    atomic_fetch_add_explicit(&counts[loss], count, memory_order_relaxed);
}

void sp_losses_forget(void)
{
    for (int loss = 0; loss < SP_LOSS_KINDS; loss++)
        atomic_store(&counts[loss], 0);
}

void sp_losses_describe(struct sp_profile *profile)
{
    static const struct {
        const char *what, *why;
    } texts[SP_LOSS_KINDS] = {
        [SP_LOST_TASK] = {"Tasks dropped", "there was no memory to count them"},
        [SP_LOST_KERNEL_NAME] = {"Tasks listed under (other kernels)",
                                 "past the limit of " DIGITS(SP_MAX_NAMES) " names, or out of memory"},
        [SP_LOST_REGION] =
            {"Calls of regions dropped",
             "past the limit of " DIGITS(SP_MAX_REGION_DEPTH) " levels, " DIGITS(
                 SP_MAX_NAMES) " names or " DIGITS(SP_MAX_REGIONS) " regions, or out of memory. Their time "
                                                                   "and "
                                                                   "tasks count in the region around them"},
        [SP_LOST_PHASE] = {"Changes of phase dropped",
                           "past the limit of " DIGITS(SP_MAX_NAMES) " names, or out of memory"},
        [SP_LOST_ITERATION] = {"Iterations dropped",
                               "past the limit of " DIGITS(SP_MAX_ITERATION_DEPTH) " levels or " DIGITS(
                                   SP_MAX_ITERATIONS) " iterations, or out of memory. Their tasks count in "
                                                      "the iteration around them, and in every other table"},
    };
    for (int loss = 0; loss < SP_LOSS_KINDS; loss++) {
        uint64_t count = atomic_load(&counts[loss]);
        if (count)
            sp_profile_add_note(profile, "%s: %" PRIu64 " (%s).", texts[loss].what, count, texts[loss].why);
    }
}
