/* The report as one HTML file that needs no other. See docs/html.md. */
#ifndef SP_REPORT_HTML_HTML_H
#define SP_REPORT_HTML_HTML_H

#include "model/trace.h"
#include "report/report.h"

/* `trace` is what the report's analysis was made from, or NULL without one. Gives 0 or a negative errno. */
int sp_report_html(FILE *stream, const struct sp_report *report, const struct sp_trace *trace);

#endif
