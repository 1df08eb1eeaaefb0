/*
 * The parts of a report's data. Each function gives a new value, or NULL without memory. Instants are
 * nanoseconds from the start of the run, as in exports, and tasks go by the numbers that users know.
 */
#ifndef SP_TOOL_REPORT_HTML_PARTS_H
#define SP_TOOL_REPORT_HTML_PARTS_H

#include "tool/analysis/diagnosis/analysis.h"
#include "tool/report/html/document.h"

struct sp_page {
    const struct sp_report *report;
    const struct sp_profile *profile;
    const struct sp_totals *totals;
    json_t *layouts; /* of its records */
    /* The rest is NULL unless the run has a trace with a task. A large run has only the first. */
    const struct sp_analysis *analysis;
    const struct sp_trace *trace;
    bool *linked; /* by task: a part of the page leads to it, so the timeline does not merge it */
};

/* The task's number, for a part that leads to it; null for SP_NONE. */
static inline json_t *sp_html_task_link(const struct sp_page *page, uint32_t task)
{
    if (task == SP_NONE)
        return json_null();
    page->linked[task] = true;
    return json_integer(sp_task_number(page->trace, task));
}

/* Each worker's and each rank's time: by cause in the run or a stage, or with NULL by the profile's sums. */
json_t *sp_html_worker_bars(const struct sp_page *page, const struct sp_analysis *analysis);
json_t *sp_html_split(const struct sp_analysis *analysis, const struct sp_split *split);

/* The factors of an account, or null if it has no time. */
json_t *sp_html_account(const struct sp_page *page, const struct sp_account *account);

/* The findings, causes and bounds of the report's analysis, or of one of its stages. */
json_t *sp_html_diagnosis(const struct sp_page *page, const struct sp_analysis *analysis);

/* Null if no rank sent anything. */
json_t *sp_html_traffic(const struct sp_page *page);

/* These need a trace with a task. */
json_t *sp_html_stages(const struct sp_page *page);
json_t *sp_html_iterations(const struct sp_page *page);
json_t *sp_html_regions(const struct sp_page *page);
json_t *sp_html_kernels(const struct sp_page *page);
json_t *sp_html_flames(const struct sp_page *page);
json_t *sp_html_curves(const struct sp_page *page);

/* Call it last, when all links are known. */
json_t *sp_html_timeline(const struct sp_page *page, size_t most_bytes);

#endif
