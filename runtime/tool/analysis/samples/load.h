/* Reading the samples of a run, and joining them to its trace. */
#ifndef SP_TOOL_ANALYSIS_SAMPLES_LOAD_H
#define SP_TOOL_ANALYSIS_SAMPLES_LOAD_H

#include "tool/graph/trace_file.h"
#include "tool/run/load.h"

/*
 * Fills in the samples of a whole trace, and the profile's hotspots. A file that is damaged, newer or from
 * another run gives what can be trusted of it, and a note. Gives 0, or -ENOMEM and no samples.
 */
int sp_samples_load(struct sp_trace *trace, struct sp_profile *profile, const struct sp_trace_file *files,
                    size_t count);

/* The same for the files in the run's folder, if it has any. Any failure is a note. */
void sp_add_samples(struct sp_trace *trace, struct sp_profile *profile, const char *folder);

#endif
