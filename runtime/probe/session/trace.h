/* The trace's part in the life of a session. Under the session's lock. */
#ifndef SP_PROBE_SESSION_TRACE_H
#define SP_PROBE_SESSION_TRACE_H

#include "probe/collect/recorder.h"

/* Starts to record into this process's run folder, if it has one. */
void sp_trace_session_open(void);

/* Names the snapshot's workers in the trace. */
void sp_trace_session_add_workers(const struct sp_profile *profile);

/* Says in the profile what the trace is known to lack. */
void sp_trace_session_note_gaps(struct sp_profile *profile);

#endif
