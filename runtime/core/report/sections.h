/* The builders of a report's sections. Each appends its tables, and sets `tables->failed` if it cannot. */
#ifndef SP_CORE_REPORT_SECTIONS_H
#define SP_CORE_REPORT_SECTIONS_H

#include "core/model/devices.h"
#include "core/render/table.h"
#include "core/report/request.h"
#include "core/report/worker_time.h"

#include <math.h>
#include <stdio.h>

/* A reader is shown a list of workers or ranks whole up to this length, and its sum beyond. */
#define SP_LISTED_ROWS 64

/* With more workers than this, a reader is shown their kinds. */
#define SP_MANY_WORKERS 12

/* The same for the brief form of a section. */
#define SP_BRIEF_ROWS 8

struct sp_section_input;
typedef void sp_section_builder(struct sp_tables *tables, const struct sp_section_input *input);

/* The sections that need a trace. Only the command reads one, so only it has these. */
struct sp_trace_sections {
    sp_section_builder *diagnosis, *functions, *links;
    sp_trace_worker_time *worker_time;
};

struct sp_section_input {
    const struct sp_report *report;
    const struct sp_profile *profile;
    const struct sp_totals *totals;
    struct sp_trace_sections of_trace;
    bool several_ranks;
    bool is_brief;      /* the section is part of the default report, and was not asked for by name */
    size_t kernel_rows; /* that the screen has room for */
};

/* How many rows of a list a section shows, if its whole form shows `most` to a reader. */
static inline size_t sp_most_rows(const struct sp_section_input *input, size_t most)
{
    if (input->report->every_row)
        return SIZE_MAX;
    return input->is_brief && most > SP_BRIEF_ROWS ? SP_BRIEF_ROWS : most;
}

/* Whether a list that grows with the ranks is shown row by row. */
static inline bool sp_lists_whole(const struct sp_section_input *input, size_t rows)
{
    return input->report->per_rank || rows <= sp_most_rows(input, SP_LISTED_ROWS);
}

/* A figure that the brief form leaves out. A column with no known cell is not shown. */
static inline double sp_unless_brief(const struct sp_section_input *input, double figure)
{
    return input->is_brief ? NAN : figure;
}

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

/* The sentences on a rank that died, or on a job that was stopped. */
void sp_remark_on_endings(struct sp_tables *tables, const struct sp_section_input *input);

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
void sp_section_environment(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_notes(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_more(struct sp_tables *tables, const struct sp_section_input *input);
void sp_section_fxt(struct sp_tables *tables, const struct sp_section_input *input);

#endif
