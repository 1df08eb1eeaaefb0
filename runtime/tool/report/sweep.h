/* A sweep's ranking as text, CSV and JSON. */
#ifndef SP_TOOL_REPORT_SWEEP_H
#define SP_TOOL_REPORT_SWEEP_H

#include "core/render/table.h"
#include "tool/analysis/compare/swept.h"
#include "tool/report/scaling.h"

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
    struct sp_swept swept;
    bool has_factors; /* as columns of the ranking, which only CSV has room for */
    struct sp_column columns[SP_MAX_SWEPT_SETTINGS + SP_COLUMNS_BESIDE_SETTINGS + SP_FACTORS + 2];
    struct sp_shown_scaling scaling;
};

/* Fills in the ranking and the accounts, given the sweep and its folder. 0 or -ENOMEM; free it in either
 * case. */
int sp_ranked_sweep_build(struct sp_ranked_sweep *shown);
void sp_ranked_sweep_free(struct sp_ranked_sweep *shown);

/* Appends the ranking, and the scaling if the workers vary. It keeps their columns in `shown`. */
void sp_sweep_tables(struct sp_tables *tables, struct sp_ranked_sweep *shown);

/* `folder` is where the sweep is stored. Gives 0 or a negative errno. */
int sp_sweep_print(FILE *stream, const struct sp_sweep *sweep, const char *folder,
                   enum sp_sweep_format format);

#endif
