/* The trace's part in the life of a session. Under the session's lock. */
#ifndef SP_SESSION_TRACE_H
#define SP_SESSION_TRACE_H

#include "analysis/diagnosis/analysis.h"
#include "collect/recorder.h"

#include <stdio.h>

/* Starts to record into this process's run folder, if it has one. */
void sp_trace_session_open(void);

/* Names the snapshot's workers in the trace. */
void sp_trace_session_add_workers(const struct sp_profile *profile);

/* Writes out what is recorded so far, and gives its size: past any limit if there is no whole trace. */
int64_t sp_trace_session_count_records(void);

/*
 * Analyses what is recorded so far, and adds its notes to the profile: a snapshot, or a merge with the sum of
 * its ranks' records. False if there is no trace, or if that is for `starprof report` to do: a rank is absent
 * or on another machine, or the analysis would take too much of the program's memory. Free the analysis in
 * either case.
 */
bool sp_trace_session_analyse(struct sp_analysis *analysis, struct sp_profile *profile,
                              int64_t records_of_ranks);

/* Names the command that gives the diagnosis, if there is a trace. */
void sp_trace_session_refer(FILE *stream);

#endif
