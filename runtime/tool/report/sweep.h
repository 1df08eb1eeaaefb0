/* A sweep's ranking as text, CSV and JSON. */
#ifndef SP_TOOL_REPORT_SWEEP_H
#define SP_TOOL_REPORT_SWEEP_H

#include "core/render/table.h"
#include "tool/analysis/compare/ranking.h"

#include <stdio.h>

enum sp_sweep_format {
    SP_SWEEP_TEXT,
    SP_SWEEP_CSV,
    SP_SWEEP_JSON,
    SP_SWEEP_HTML /* for sp_sweep_html, not sp_sweep_print */
};

#define SP_COLUMNS_BESIDE_SETTINGS 11

struct sp_ranked_sweep {
    const struct sp_sweep *sweep;
    const char *folder; /* where the sweep is stored */
    struct sp_ranking ranking;
    struct sp_column columns[SP_MAX_SWEPT_SETTINGS + SP_COLUMNS_BESIDE_SETTINGS];
};

/* Appends the one table, whose columns it keeps in `shown`. */
void sp_sweep_tables(struct sp_tables *tables, struct sp_ranked_sweep *shown);

/* `folder` is where the sweep is stored. Gives 0 or a negative errno. */
int sp_sweep_print(FILE *stream, const struct sp_sweep *sweep, const char *folder,
                   enum sp_sweep_format format);

#endif
