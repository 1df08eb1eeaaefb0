/* The trace's part in the life of a session. Under the session's lock. */
#ifndef SP_SESSION_TRACE_H
#define SP_SESSION_TRACE_H

#include "collect/recorder.h"

/* Starts to record into this process's run folder, if it has one. */
void sp_trace_session_open(void);

/* Names the snapshot's workers in the trace. */
void sp_trace_session_add_workers(const struct sp_profile *profile);

/*
 * Loads what is recorded so far, and adds its notes to the profile: a snapshot, or a merge of ranks. False if
 * there is no trace, or if it is for `starprof report` to analyse: a rank is absent or on another machine, or
 * it would take too much of the program's memory. Free the trace in either case.
 */
bool sp_trace_session_load(struct sp_trace *trace, struct sp_profile *profile);

#endif
