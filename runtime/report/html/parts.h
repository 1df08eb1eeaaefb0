/*
 * The parts of the JSON that the page's scripts draw. Each function gives a new value, or NULL without
 * memory. This JSON is not public: it only has to agree with the scripts in the same file.
 */
#ifndef SP_REPORT_HTML_PARTS_H
#define SP_REPORT_HTML_PARTS_H

#include "analysis/diagnosis/analysis.h"
#include "report/json.h"

/* The page before and after its data, as strings. */
extern const unsigned char sp_html_head[], sp_html_tail[];

/* A user's name on one line, and distinct from every other. */
json_t *sp_html_name(const char *name);

/* The bytes that the value takes in the page. */
size_t sp_html_size(const json_t *value);

/* Each worker's and each rank's time: by cause with an analysis, else by StarPU's states. */
json_t *sp_html_worker_bars(const struct sp_report *report, const struct sp_totals *totals);
json_t *sp_html_split(const struct sp_analysis *analysis, const struct sp_split *split);

/* These need an analysis with a task. Instants are nanoseconds from the start of the run, as in exports. */
json_t *sp_html_histograms(const struct sp_report *report, const struct sp_totals *totals,
                           const struct sp_trace *trace);
json_t *sp_html_ready_tasks(const struct sp_report *report, const struct sp_trace *trace);
json_t *sp_html_timeline(const struct sp_report *report, const struct sp_trace *trace, size_t most_bytes);

#endif
