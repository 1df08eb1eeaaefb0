/* Trace files: loading those of a run, and storing a trace that is already in memory. See docs/trace.md. */
#ifndef SP_TOOL_GRAPH_TRACE_FILE_H
#define SP_TOOL_GRAPH_TRACE_FILE_H

#include "tool/model/trace.h"

struct sp_trace_file {
    int rank;
    const char *path;
};

/*
 * Loads the files of one run into an empty trace, and ties it to the profile, which holds the ranks' stored
 * figures and gains the rows that it lacks.
 *
 * Of a file that is cut short or damaged, what can be saved is loaded: the trace and that rank become
 * incomplete, and a note in the profile names the file and the cause. A rank that the profile lacks or
 * already calls incomplete gets its kernel, worker, iteration and region figures from the trace.
 *
 * Gives 0, or a negative errno with the error set: no file opens as a trace, reading fails, one is of a newer
 * version (-ENOTSUP) or names another run (-EXDEV), or memory ran out. The trace is then empty again.
 */
int sp_trace_load(struct sp_trace *trace, struct sp_profile *profile, const struct sp_trace_file *files,
                  size_t count, struct sp_error *error);

/*
 * Stores the trace with its edges, all ranks in one new file. Loading that file alone, under any rank, gives
 * the same trace back, but for its list of times off the core, which no import has. Gives 0, or a negative
 * errno with the error set and no file left.
 */
int sp_trace_write(const struct sp_trace *trace, const struct sp_profile *profile, const char *path,
                   struct sp_error *error);

#endif
