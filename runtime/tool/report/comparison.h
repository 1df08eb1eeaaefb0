/* A comparison as tables and as JSON. */
#ifndef SP_TOOL_REPORT_COMPARISON_H
#define SP_TOOL_REPORT_COMPARISON_H

#include "core/render/table.h"
#include "tool/analysis/compare/comparison.h"
#include "tool/report/scaling.h"

#include <jansson.h>

/* What a run's time is called. */
static inline const char *sp_measure_name(bool traced)
{
    return traced ? "makespan" : "wall time";
}

/* The tables point into `scaling`, which it fills in. */
void sp_comparison_tables(struct sp_tables *tables, const struct sp_comparison *comparison,
                          struct sp_shown_scaling *scaling);

/* Whether the main factor can be told: a missed task's time would pass for the schedule's. */
bool sp_comparison_names_factor(const struct sp_comparison *comparison);

/* In comparison_json.c. NULL without memory. */
json_t *sp_comparison_json(const struct sp_comparison *comparison);

#endif
