/* A report, a comparison or a sweep as one HTML file that needs no other. See docs/html.md. */
#ifndef SP_TOOL_REPORT_HTML_HTML_H
#define SP_TOOL_REPORT_HTML_HTML_H

#include "tool/model/trace.h"
#include "tool/report/comparison.h"
#include "tool/report/report.h"
#include "tool/report/sweep.h"

/* Each gives 0 or a negative errno. */

/* `trace` is what the report's analysis was made from, or NULL without one. */
int sp_report_html(FILE *stream, const struct sp_report *report, const struct sp_trace *trace);

/* The same for an analysis that is a sum of slices. The timeline and the flames show one part, measured. */
int sp_report_html_of_large(FILE *stream, const struct sp_report *report, const struct sp_trace *part,
                            const struct sp_analysis *analysis_of_part);

/* `paths` are those of the two sides, as the user gave them. */
int sp_comparison_html(FILE *stream, const struct sp_comparison *comparison, char *const paths[SP_SIDES]);

/* `folder` is where the sweep is stored. */
int sp_sweep_html(FILE *stream, const struct sp_sweep *sweep, const char *folder);

#endif
