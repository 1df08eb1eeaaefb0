/*
 * A trace in the formats of other tools. Each writer streams, gives the same bytes in every locale, flushes
 * the stream without closing it, and gives 0 or a negative errno.
 */
#ifndef SP_TOOL_REPORT_EXPORT_EXPORT_H
#define SP_TOOL_REPORT_EXPORT_EXPORT_H

#include "tool/model/trace.h"

#include <stdio.h>

/* Paje, for ViTE. Times are milliseconds from the first slice; the top container's name says when that is. */
int sp_export_paje(FILE *stream, const struct sp_profile *profile, const struct sp_trace *trace);

/* The Trace Event format, which is JSON, for Perfetto. */
int sp_export_perfetto(FILE *stream, const struct sp_profile *profile, const struct sp_trace *trace);

/* One table, with a row for each task that ran on a worker. Times are seconds. */
int sp_export_task_csv(FILE *stream, const struct sp_profile *profile, const struct sp_trace *trace);

/* The graph of those tasks, for Graphviz, with the critical path in red. */
int sp_export_dot(FILE *stream, const struct sp_profile *profile, const struct sp_trace *trace);

/* The samples as folded stacks, under their stage and kernel, for flame graph tools. */
int sp_export_folded(FILE *stream, const struct sp_profile *profile, const struct sp_trace *trace);

/* How each of them ends. */
static inline int sp_export_flush(FILE *stream)
{
    return fflush(stream) == 0 && !ferror(stream) ? 0 : errno ? -errno : -EIO;
}

#endif
