/*
 * Reading a run of any size. A large one has only its outline in memory, and is read in slices of time. A
 * small one is its own only slice. docs/trace.md says what differs.
 *
 * Each function gives 0, or a negative errno with the error set.
 */
#ifndef SP_TOOL_ANALYSIS_SLICES_SLICES_H
#define SP_TOOL_ANALYSIS_SLICES_SLICES_H

#include "tool/analysis/diagnosis/analysis.h"
#include "tool/analysis/narrow.h"
#include "tool/run/load.h"

/* Follows sp_run_load: adds the samples, and the figures of a large run's ranks that stored none. */
int sp_run_complete(struct sp_run *run, struct sp_error *error);

/* Those of the whole run, although it may be narrowed. Gives 0 or -ENOMEM. */
int sp_run_stages(struct sp_stages *stages, const struct sp_run *run);

/* Narrows the trace and the profile's figures. If that part is small enough, so is the run from then on. */
int sp_run_narrow(struct sp_run *run, struct sp_interval interval, struct sp_error *error);

/* Leaves the figures as they are, and so reads no slice of a part that stays large. */
int sp_run_narrow_trace(struct sp_run *run, struct sp_interval interval, struct sp_error *error);

/*
 * For a run that was cut short, as by its time limit: narrows the trace to the time that every rank's covers,
 * where it is whole, and adds a note. The profile's figures stay. Any other run stays as it is.
 */
int sp_run_keep_covered(struct sp_run *run, struct sp_error *error);

/*
 * Loads the tasks of a large run that ended in the interval, on all ranks, as sp_narrow_trace would give
 * them. The profile is the run's, or a copy. Free the slice in either case.
 */
int sp_run_load_slice(struct sp_trace *slice, struct sp_profile *profile, const struct sp_run *run,
                      struct sp_interval interval, bool with_samples, struct sp_error *error);

/* An interval of `within` around the instant that has about that many of a large run's records. */
struct sp_interval sp_run_around(const struct sp_run *run, struct sp_interval within, int64_t instant,
                                 uint64_t records);

/* The same around the end of a task near the middle of its longest stage. */
int sp_run_typical_part(struct sp_interval *interval, const struct sp_run *run, uint64_t records,
                        struct sp_error *error);

/*
 * Calls `visit` with one slice after the other, in order of time, until that fails. Each task and each span
 * of a region is in one slice.
 */
typedef int sp_slice_visitor(void *context, const struct sp_trace *slice, struct sp_error *error);
int sp_run_each_slice(struct sp_run *run, sp_slice_visitor *visit, void *context, struct sp_error *error);

/* As sp_measure and sp_analyse_with_samples. Free the analysis in either case. */
int sp_run_measure(struct sp_analysis *analysis, struct sp_run *run, struct sp_error *error);
int sp_run_analyse(struct sp_analysis *analysis, struct sp_run *run, struct sp_error *error);

/* If the rank's trace is part of a large one, stores its index and its summary beside it. */
void sp_summarise_rank(const char *folder, int rank);

#endif
