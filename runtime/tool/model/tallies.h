/* Sums a trace's samples and submitting lines into its profile's hotspots, and reads those. */
#ifndef SP_TOOL_MODEL_TALLIES_H
#define SP_TOOL_MODEL_TALLIES_H

#include "tool/model/samples.h"

/* With fewer samples, chance alone moves a share by more than seven points. */
#define SP_ENOUGH_SAMPLES 50

/* Samples that stand for less of some time than this tell only of a part of it. */
#define SP_WELL_COVERED 0.7

struct sp_profile;
struct sp_trace;

/* Replaces the profile's hotspots by those of the trace. Gives 0 or -ENOMEM. */
int sp_hotspots_find(struct sp_profile *profile, const struct sp_trace *trace);

/* The kernel's samples, or NULL in a run that was not sampled. */
static inline const struct sp_tally *sp_kernel_tally(const struct sp_hotspots *hotspots, size_t kernel)
{
    return kernel < hotspots->kernels.count ? &hotspots->kernels.items[kernel] : NULL;
}

/* The time of the kernel's tasks on CPU workers, which is what its samples can cover. */
double sp_kernel_time_on_cores(const struct sp_profile *profile, size_t kernel);

/* The lines that submitted the kernel's tasks. */
const struct sp_submitting_line *sp_kernel_lines(const struct sp_hotspots *hotspots, size_t kernel,
                                                 size_t *count);

static inline bool sp_tally_is_enough(const struct sp_tally *tally)
{
    return tally->samples[SP_COUNTER_TIME] >= SP_ENOUGH_SAMPLES;
}

/* These two are NAN if the run lacks the counter, and the second also with too few samples. */
double sp_tally_amount(const struct sp_hotspots *hotspots, const struct sp_tally *tally,
                       enum sp_counter counter);
double sp_tally_instructions_per_cycle(const struct sp_hotspots *hotspots, const struct sp_tally *tally);

#endif
