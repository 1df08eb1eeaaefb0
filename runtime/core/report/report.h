/* A report: the sections that a user asks for, built as tables from a snapshot or a stored profile. */
#ifndef SP_CORE_REPORT_REPORT_H
#define SP_CORE_REPORT_REPORT_H

#include "core/render/text.h"
#include "core/report/sections.h"

#include <stdio.h>

/* Fills empty `tables` with the report's, leaving out those with nothing to show. Gives 0 or -ENOMEM. */
int sp_profile_tables(struct sp_tables *tables, const struct sp_report *report,
                      struct sp_trace_sections of_trace);

/* Prints the report as text, in one write. Gives 0 or a negative errno. */
int sp_profile_print(FILE *stream, const struct sp_report *report, struct sp_trace_sections of_trace);

/*
 * Prints the report that follows a run unasked, and says so if memory ran out. If the run has a trace in a
 * folder, it ends with the command that gives what the report lacks.
 */
int sp_report_after_run(FILE *stream, const struct sp_report *report, struct sp_trace_sections of_trace,
                        const char *traced_folder);

#endif
