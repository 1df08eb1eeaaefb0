/* The builders of a report's sections. Each appends its tables, and sets `tables->failed` if it cannot. */
#ifndef SP_CORE_REPORT_SECTIONS_H
#define SP_CORE_REPORT_SECTIONS_H

#include "core/model/devices.h"
#include "core/render/table.h"
#include "core/report/request.h"

#include <stdio.h>

/* A reader is shown a list of workers or ranks whole up to this length, and its sum beyond. */
#define SP_LISTED_ROWS 64

/* With more workers than this, a reader is shown their kinds. */
#define SP_MANY_WORKERS 12

struct sp_section_input;
typedef void sp_section_builder(struct sp_tables *tables, const struct sp_section_input *input);

/* The sections that need a trace. Only the command reads one, so only it has these. */
struct sp_trace_sections {
    sp_section_builder *diagnosis, *functions, *links;
};

struct sp_section_input {
    const struct sp_report *report;
    const struct sp_profile *profile;
    const struct sp_totals *totals;
    bool several_ranks;
};

#define SP_BEGIN_TABLE(tables, name, title, columns)                                                         \
    sp_tables_begin((tables), (name), (title), (columns), SP_LENGTH(columns))

/* What a rank column shows: a reader of a single rank's report is spared it. */
static inline int sp_shown_rank(const struct sp_section_input *input, int rank)
{
    return input->several_ranks || input->report->every_row ? rank : -1;
}

static inline void sp_cell_rank(struct sp_tables *tables, const struct sp_section_input *input, int rank)
{
    sp_cell_index(tables, sp_shown_rank(input, rank));
}

static inline double sp_tasks_gflops(const struct sp_task_figures *tasks)
{
    return sp_ratio(tasks->flops / 1e9, tasks->flops_time);
}

/* The columns of a struct sp_spread, and their cells. */
#define SP_SPREAD_COLUMNS                                                                                    \
    {"ranks", "ranks", SP_UNIT_COUNT}, {"mean", "mean_s", SP_UNIT_SECONDS},                                  \
        {"min", "min_s", SP_UNIT_SECONDS}, {"on rank", "min_rank", SP_UNIT_COUNT},                           \
        {"max", "max_s", SP_UNIT_SECONDS}, {"on rank", "max_rank", SP_UNIT_COUNT},                           \
    {                                                                                                        \
        "imbalance", "imbalance", SP_UNIT_SHARE                                                              \
    }
void sp_cells_spread(struct sp_tables *tables, const struct sp_spread *spread);

/* The column of a row of core/model/declared.h, which nobody sees unless the figure is for tables. */
#define SP_FIGURE_COLUMN(member, key, unit, merge, audience, heading)                                        \
    {SP_FOR_##audience == SP_FOR_TABLES ? (heading) : NULL,                                                  \
     SP_FOR_##audience == SP_FOR_TABLES ? (key) : NULL, SP_UNIT_##unit},

/* The sentence that opens the report of a run that has not ended. */
void sp_remark_on_running(struct sp_tables *tables, const struct sp_section_input *input);

void sp_section_summary(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_running(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_workers(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_kernels(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_device_times(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_iterations(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_groups(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_compact(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_full(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_detailed(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_phases(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_transfers(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_traffic(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_pruning(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_notes(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_fxt(struct sp_tables *tables, const struct sp_section_input *input);

#endif
