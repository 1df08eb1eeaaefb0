/* A comparison as tables and as JSON. */
#ifndef SP_TOOL_REPORT_COMPARISON_H
#define SP_TOOL_REPORT_COMPARISON_H

#include "core/render/table.h"
#include "tool/analysis/compare/comparison.h"

#include <jansson.h>

/* What a run's time is called. */
static inline const char *sp_measure_name(bool traced)
{
    return traced ? "makespan" : "wall time";
}

void sp_comparison_tables(struct sp_tables *tables, const struct sp_comparison *comparison);

/* NULL without memory. */
json_t *sp_comparison_json(const struct sp_comparison *comparison);

#endif
