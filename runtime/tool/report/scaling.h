/* Scaling as tables and as JSON, for a sweep and for a comparison. */
#ifndef SP_TOOL_REPORT_SCALING_H
#define SP_TOOL_REPORT_SCALING_H

#include "core/render/table.h"
#include "tool/analysis/compare/scaling.h"

#include <jansson.h>

/* As many points as fit side by side on a terminal. */
#define SP_MOST_SHOWN_POINTS 6

/* A line's tables point into this, so it must outlive them. */
struct sp_shown_scaling {
    const struct sp_scaling_point *points[SP_MOST_SHOWN_POINTS];
    size_t count;
    char headings[SP_MOST_SHOWN_POINTS][48];
    struct sp_column factors[1 + SP_MOST_SHOWN_POINTS], kernels[1 + SP_MOST_SHOWN_POINTS];
};

/* Picks the points, evenly from the first to the last, and heads each with its number of workers. */
void sp_scaling_show(struct sp_shown_scaling *shown, const struct sp_scaling_line *line);

/* These append a table with a column for each point: of the account's factors, and of each kernel's slowness.
 */
void sp_scaling_factors_table(struct sp_tables *tables, struct sp_shown_scaling *shown);
void sp_scaling_kernels_table(struct sp_tables *tables, struct sp_shown_scaling *shown);

/* The values of "efficiency" and "slowness", or NULL without memory. */
json_t *sp_scaled_efficiency_json(const struct sp_scaling_point *point);
json_t *sp_slowness_json(const struct sp_scaling_point *point);

#endif
