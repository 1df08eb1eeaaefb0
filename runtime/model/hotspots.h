/*
 * What a trace tells of the source code: the functions that samples fell in, and the lines that submitted
 * each kernel. A profile has these only once its trace is loaded; they are never stored or merged.
 */
#ifndef SP_MODEL_HOTSPOTS_H
#define SP_MODEL_HOTSPOTS_H

#include "model/samples.h"

/* With fewer samples, chance alone moves a share by more than seven points. */
#define SP_ENOUGH_SAMPLES 50

/* Samples that stand for less of some time than this tell only of a part of it. */
#define SP_WELL_COVERED 0.7

struct sp_hotspot {
    struct sp_function function;
    const char *source; /* the line with most of its time, or NULL */
    uint64_t samples;
    double time;
};

/* Some samples, summed. */
struct sp_tally {
    uint64_t samples[SP_COUNTERS];
    double amounts[SP_COUNTERS];           /* seconds or events */
    SP_ARRAY(struct sp_hotspot) functions; /* the largest time first */
};

/* The program's own code in one period of the run and one region. */
struct sp_program_tally {
    unsigned period;
    uint32_t region; /* or SP_NONE */
    struct sp_tally tally;
};

struct sp_submitting_line {
    uint32_t kernel;
    const char *source;
    uint64_t tasks;
    double time;
};

struct sp_hotspots {
    unsigned counters, stage_count; /* these four as in struct sp_samples */
    uint64_t lost;
    bool has_gaps;
    SP_ARRAY(struct sp_tally) kernels; /* as the profile's, in a sampled run */
    struct sp_tally owners[SP_OWNERS];
    SP_ARRAY(struct sp_program_tally) program; /* the largest time first */
    SP_ARRAY(struct sp_submitting_line) lines; /* by kernel, then the largest time first */
};

struct sp_profile;
struct sp_trace;

/* Replaces the profile's hotspots by those of the trace. Gives 0 or -ENOMEM. */
int sp_hotspots_find(struct sp_profile *profile, const struct sp_trace *trace);
void sp_hotspots_free(struct sp_hotspots *hotspots);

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
