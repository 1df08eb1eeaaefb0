/* The whole report: the profile's sections, with those that need a trace. */
#ifndef SP_TOOL_REPORT_REPORT_H
#define SP_TOOL_REPORT_REPORT_H

#include "core/report/report.h"

extern const struct sp_trace_sections sp_trace_sections;

/* As sp_profile_tables and sp_profile_print. */
int sp_report_tables(struct sp_tables *tables, const struct sp_report *report);
int sp_report_print(FILE *stream, const struct sp_report *report);

#endif
