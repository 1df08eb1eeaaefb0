/*
 * A trace in the formats of other tools. Each writer streams, gives the same bytes in every locale, flushes
 * the stream without closing it, and gives 0 or a negative errno. Those that take a run take one of any size,
 * and set the error as sp_run_write does.
 */
#ifndef SP_TOOL_REPORT_EXPORT_EXPORT_H
#define SP_TOOL_REPORT_EXPORT_EXPORT_H

#include "tool/analysis/slices/stream.h"

/* Paje, for ViTE. Times are milliseconds from the first slice; the top container's name says when that is. */
int sp_export_paje(FILE *stream, const struct sp_run *run, struct sp_error *error);

/* The Trace Event format, which is JSON, for Perfetto. */
int sp_export_perfetto(FILE *stream, const struct sp_run *run, struct sp_error *error);

/* One table, with a row for each task that ran on a worker. Times are seconds. */
int sp_export_task_csv(FILE *stream, const struct sp_run *run, struct sp_error *error);

/* The graph of those tasks, for Graphviz, with the critical path in red. */
int sp_export_dot(FILE *stream, const struct sp_profile *profile, const struct sp_trace *trace);

/* The samples as folded stacks, under their stage and kernel, for flame graph tools. */
int sp_export_folded(FILE *stream, const struct sp_run *run, struct sp_error *error);

#endif
