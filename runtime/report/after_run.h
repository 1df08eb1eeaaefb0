/* The report that follows a run unasked: from the library, from the ranks' merge, and from `starprof run`. */
#ifndef SP_REPORT_AFTER_RUN_H
#define SP_REPORT_AFTER_RUN_H

#include "model/trace.h"
#include "report/report.h"

/* Whether the run's traces are short enough to be analysed within the memory that starprof allows itself. */
bool sp_traces_are_short(const char *folder);

/*
 * Prints the report, with the diagnosis if it is wanted and `trace` is not NULL. Without one, it names the
 * command that gives it, if `folder` is not NULL. Gives 0 or a negative errno, and says so if memory ran out.
 */
int sp_report_after_run(FILE *stream, struct sp_report report, const struct sp_trace *trace,
                        const char *folder);

#endif
