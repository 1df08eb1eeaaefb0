/* An analysis as tables and as JSON. */
#ifndef SP_TOOL_REPORT_SECTIONS_DIAGNOSIS_H
#define SP_TOOL_REPORT_SECTIONS_DIAGNOSIS_H

#include "core/report/sections.h"
#include "tool/analysis/diagnosis/analysis.h"

#include <jansson.h>

/* Appends nothing if the report has no analysis. The findings are the remarks of the first table. */
sp_section_builder sp_section_diagnosis;

sp_section_builder sp_section_functions, sp_section_links;
sp_trace_worker_time sp_traced_worker_time;

/* The parts of the diagnosis, for an analysis that has a task. */
void sp_task_time_tables(struct sp_tables *tables, const struct sp_report *report,
                         const struct sp_totals *totals);
void sp_cause_tables(struct sp_tables *tables, const struct sp_report *report,
                     const struct sp_totals *totals);

/* A reader gets at most so many rows of a long table; CSV gets them all. */
static inline size_t sp_shown_rows(const struct sp_report *report, size_t count, size_t most)
{
    return report->every_row || count < most ? count : most;
}

/* The value of the key "analysis", or NULL without memory. A run with no trace has no `analysis`. */
json_t *sp_diagnosis_json(const struct sp_analysis *analysis, const struct sp_profile *profile);

/* The values of "findings" and "efficiency", or NULL without memory. Findings on several runs have no
 * profile. */
json_t *sp_findings_json(const struct sp_findings *findings, const struct sp_profile *profile);
json_t *sp_factors_json(struct sp_efficiency efficiency);

/* The value of "repeated_messages", or NULL without memory. */
json_t *sp_repeats_json(const struct sp_repeats *repeats);

/* The seconds of one cause, or NAN if the trace cannot tell. */
double sp_known_time(const struct sp_analysis *analysis, const struct sp_split *split, int cause);

/* The causes in the order of the account's factors. */
extern const int sp_shown_causes[SP_CAUSES];

/* The two causes that the account calls a lack of parallelism. */
static inline double sp_parallelism_time(const struct sp_split *split)
{
    return split->time[SP_DEPENDENCIES] + split->time[SP_SUBMISSION];
}

#endif
