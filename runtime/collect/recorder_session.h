/* The trace's part in the life of a session. Under the session's lock. */
#ifndef SP_COLLECT_RECORDER_SESSION_H
#define SP_COLLECT_RECORDER_SESSION_H

#include "analysis/analysis.h"
#include "collect/recorder.h"

#include <stdio.h>

/* Starts to record into this process's run folder, if it has one. */
void sp_trace_session_open(void);

/* Names the snapshot's workers in the trace. */
void sp_trace_session_add_workers(const struct sp_profile *profile);

/*
 * Analyses what is recorded so far, and adds its notes to the snapshot. False if there is no trace, or if
 * that is for `starprof report` to do: the run has other ranks, or the analysis would take too much of the
 * program's memory. Free the analysis in either case.
 */
bool sp_trace_session_analyse(struct sp_analysis *analysis, struct sp_profile *profile);

/* Names the command that gives the diagnosis, if there is a trace. */
void sp_trace_session_refer(FILE *stream);

#endif
