#include "report/sections/diagnosis.h"

#include <math.h>

/* A reader gets this many rows of a long table; CSV gets them all. */
enum {
    MOST_SPLITS = 12,
    MOST_KERNELS = 20,
    MOST_OUTLIERS = 5
};

double sp_known_time(const struct sp_analysis *analysis, const struct sp_split *split, int cause)
{
    return analysis->details_known || (cause != SP_RUNTIME && cause != SP_TRANSFERS) ? split->time[cause]
                                                                                     : NAN;
}

static void add_findings(struct sp_tables *tables, const struct sp_report *report)
{
    static const struct sp_column columns[] = {
        {NULL, "kind", SP_UNIT_TEXT}, {NULL, "cost_s", SP_UNIT_SECONDS}, {NULL, "text", SP_UNIT_TEXT}};
    sp_tables_begin(tables, "diagnosis", "Diagnosis", columns, SP_LENGTH(columns));
    SP_EACH (finding, report->analysis->findings) {
        sp_tables_remark(tables, "%s", finding->sentence);
        if (report->every_row) {
            sp_cell_text(tables, sp_finding_name(finding->kind));
            sp_cell_number(tables, finding->cost);
            sp_cell_text(tables, finding->sentence);
        }
    }
    SP_EACH (caveat, report->analysis->caveats)
        sp_tables_remark(tables, "Note: %s", *caveat);
}

static void add_causes(struct sp_tables *tables, const struct sp_report *report)
{
    static const struct sp_column columns[] = {{"cause", "cause", SP_UNIT_TEXT},
                                               {"time", "time_s", SP_UNIT_SECONDS},
                                               {"share", "share", SP_UNIT_SHARE},
                                               {"meaning", NULL, SP_UNIT_TEXT}};
    const struct sp_analysis *analysis = report->analysis;
    double total = sp_split_total(&analysis->split);
    sp_tables_begin(tables, "causes", "Worker time by cause", columns, SP_LENGTH(columns));
    for (int cause = 0; cause < SP_CAUSES; cause++) {
        double time = sp_known_time(analysis, &analysis->split, cause);
        sp_cell_text(tables, sp_cause_names[cause]);
        sp_cell_number(tables, time);
        sp_cell_number(tables, sp_ratio(time, total));
        sp_cell_text(tables, sp_cause_meanings[cause]);
    }
    if (report->every_row)
        return;
    sp_cell_text(tables, "total");
    sp_cell_number(tables, total);
    sp_cell_number(tables, sp_ratio(total, total));
    sp_cell_format(tables, "%zu worker%s x the makespan", analysis->worker_count,
                   analysis->worker_count == 1 ? "" : "s");
}

static void add_bounds(struct sp_tables *tables, const struct sp_analysis *analysis)
{
    static const struct sp_column columns[] = {{"makespan", "makespan_s", SP_UNIT_SECONDS},
                                               {"critical path", "critical_path_s", SP_UNIT_SECONDS},
                                               {"area bound", "area_bound_s", SP_UNIT_SECONDS},
                                               {"above the larger", "above_bound", SP_UNIT_SHARE},
                                               {"parallelism", "parallelism", SP_UNIT_NUMBER},
                                               {"longest chain", "longest_chain", SP_UNIT_COUNT},
                                               {"tasks", "tasks", SP_UNIT_COUNT}};
    sp_tables_begin(tables, "bounds", "Lower bounds on the makespan", columns, SP_LENGTH(columns));
    sp_cell_number(tables, analysis->makespan);
    sp_cell_number(tables, analysis->critical_path);
    sp_cell_number(tables, analysis->area_bound);
    sp_cell_number(tables, sp_analysis_above_bound(analysis));
    sp_cell_number(tables, analysis->parallelism);
    sp_cell_count(tables, analysis->longest_chain);
    sp_cell_count(tables, analysis->task_count);
    if (analysis->path_partial)
        sp_tables_remark(tables, "The critical path, the parallelism and the longest chain rest on a part of "
                                 "the dependencies.");
}

static size_t shown_rows(const struct sp_report *report, size_t count, size_t most)
{
    return report->every_row || count < most ? count : most;
}

static void add_kernels(struct sp_tables *tables, const struct sp_report *report,
                        const struct sp_totals *totals)
{
    static const struct sp_column columns[] = {{"kernel", "kernel", SP_UNIT_TEXT},
                                               {"tasks", "tasks", SP_UNIT_COUNT},
                                               {"median", "median_s", SP_UNIT_SECONDS},
                                               {"99th pct.", "p99_s", SP_UNIT_SECONDS},
                                               {"longest", "longest_s", SP_UNIT_SECONDS},
                                               {"outliers", "outliers", SP_UNIT_COUNT},
                                               {NULL, "warm_ups", SP_UNIT_COUNT},
                                               {"on path", "critical_tasks", SP_UNIT_COUNT},
                                               {"path time", "critical_time_s", SP_UNIT_SECONDS},
                                               {"of path", NULL, SP_UNIT_SHARE}};
    const struct sp_analysis *analysis = report->analysis;
    size_t shown = shown_rows(report, totals->kernels.count, MOST_KERNELS), hidden = 0;
    sp_tables_begin(tables, "task_times", "Task times, and the kernels of the critical path", columns,
                    SP_LENGTH(columns));
    for (size_t i = 0; i < totals->kernels.count; i++) {
        const struct sp_kernel *kernel = totals->kernels.items[i].kernel;
        const struct sp_kernel_analysis *row =
            &analysis->kernels.items[kernel - report->profile->kernels.items];
        if (i >= shown && row->critical_time <= analysis->critical_path / MOST_KERNELS) {
            hidden++;
            continue;
        }
        sp_cell_text(tables, kernel->name);
        sp_cell_count(tables, row->tasks);
        sp_cell_number(tables, row->median);
        sp_cell_number(tables, row->p99);
        sp_cell_number(tables, row->longest);
        sp_cell_count(tables, row->outliers);
        sp_cell_count(tables, row->warm_ups);
        sp_cell_count(tables, row->critical_tasks);
        sp_cell_number(tables, row->critical_time);
        sp_cell_number(tables, sp_ratio(row->critical_time, analysis->critical_path));
    }
    if (hidden)
        sp_tables_remark(tables, "%zu smaller kernels are left to JSON and CSV.", hidden);
}

static void add_outliers(struct sp_tables *tables, const struct sp_report *report)
{
    static const struct sp_column columns[] = {
        {"kernel", "kernel", SP_UNIT_TEXT},    {"worker", "worker", SP_UNIT_TEXT},
        {"start", "start_s", SP_UNIT_SECONDS}, {"time", "time_s", SP_UNIT_SECONDS},
        {"usual", "usual_s", SP_UNIT_SECONDS}, {"kind", "kind", SP_UNIT_TEXT}};
    const struct sp_analysis *analysis = report->analysis;
    size_t shown = shown_rows(report, analysis->outliers.count, MOST_OUTLIERS);
    if (!shown)
        return;
    sp_tables_begin(tables, "outliers", "Slow tasks", columns, SP_LENGTH(columns));
    for (const struct sp_outlier *row = analysis->outliers.items; row < analysis->outliers.items + shown;
         row++) {
        sp_cell_text(tables, report->profile->kernels.items[row->kernel].name);
        sp_cell_text(tables, sp_worker_label(report->profile, row->worker).text);
        sp_cell_number(tables, row->start);
        sp_cell_number(tables, row->time);
        sp_cell_number(tables, row->usual);
        sp_cell_text(tables, row->warm_up ? "warm-up" : "outlier");
    }
    if (shown < analysis->outliers.count)
        sp_tables_remark(tables, "These are the %zu furthest above their usual time, of %zu.", shown,
                         analysis->outliers.count);
}

/* Readers get shares, and CSV gets seconds. */
#define SPLIT_COLUMNS(heading, key)                                                                          \
    {                                                                                                        \
        {(heading), (key), SP_UNIT_TEXT}, {"time", "total_s", SP_UNIT_SECONDS},                              \
            CAUSE_COLUMNS("executing", "executing_s"), CAUSE_COLUMNS("runtime", "runtime_s"),                \
            CAUSE_COLUMNS("transfers", "transfers_s"), CAUSE_COLUMNS("scheduling", "scheduling_s"),          \
            CAUSE_COLUMNS("depend.", "dependencies_s"), CAUSE_COLUMNS("comm.", "communication_s"),           \
            CAUSE_COLUMNS("submission", "submission_s")                                                      \
    }
// clang-format off
#define CAUSE_COLUMNS(heading, key) {(heading), NULL, SP_UNIT_SHARE}, {NULL, (key), SP_UNIT_SECONDS}
// clang-format on

enum split_kind {
    BY_WORKER,
    BY_RANK,
    BY_ITERATION,
    BY_REGION
};

static const struct split_table {
    const char *name, *title;
    struct sp_column columns[2 + 2 * SP_CAUSES];
} split_tables[] = {
    [BY_WORKER] = {"worker_causes", "Causes by worker", SPLIT_COLUMNS("worker", "worker")},
    [BY_RANK] = {"rank_causes", "Causes by rank", SPLIT_COLUMNS("rank", "rank")},
    [BY_ITERATION] = {"iteration_causes", "Causes by iteration", SPLIT_COLUMNS("iteration", "iteration")},
    [BY_REGION] = {"region_causes", "Causes by region", SPLIT_COLUMNS("region", "region")},
};

struct split_row {
    const struct sp_split *split;
    uint32_t index; /* in the profile */
    size_t place;   /* in the table's natural order */
};

struct split_rows {
    SP_ARRAY(struct split_row) list;
    bool failed;
};

static void offer_row(struct split_rows *rows, const struct sp_split *split, size_t index)
{
    if (sp_split_total(split) <= 0)
        return;
    struct split_row *row = sp_array_push(&rows->list);
    if (row)
        *row = (struct split_row){split, (uint32_t)index, rows->list.count};
    rows->failed |= !row;
}

static void list_rows(struct split_rows *rows, enum split_kind kind, const struct sp_report *report,
                      const struct sp_totals *totals)
{
    const struct sp_analysis *analysis = report->analysis;
    switch (kind) {
    case BY_WORKER:
        SP_EACH (worker, totals->workers) {
            size_t index = (size_t)(*worker - report->profile->workers.items);
            offer_row(rows, &analysis->workers.items[index].split, index);
        }
        break;
    case BY_RANK:
        for (size_t i = 0; analysis->ranks.count > 1 && i < analysis->ranks.count; i++)
            offer_row(rows, &analysis->ranks.items[i].split, i);
        break;
    case BY_ITERATION:
        SP_EACH (index, totals->iterations)
            offer_row(rows, &analysis->iterations.items[*index], *index);
        break;
    case BY_REGION:
        SP_EACH (total, totals->timers[SP_REGION])
            offer_row(rows, &analysis->regions.items[total->index], total->index);
    }
}

static double lost_time(const struct split_row *row)
{
    return sp_split_total(row->split) - row->split->time[SP_EXECUTING];
}

static int compare_places(const void *left, const void *right)
{
    return SP_COMPARE(((const struct split_row *)left)->place, ((const struct split_row *)right)->place);
}

static int compare_losses(const void *left, const void *right)
{
    int order = SP_COMPARE(lost_time(right), lost_time(left));
    return order ? order : compare_places(left, right);
}

static void add_label(struct sp_tables *tables, const struct sp_profile *profile, enum split_kind kind,
                      uint32_t index)
{
    if (kind == BY_WORKER) {
        sp_cell_text(tables, sp_worker_label(profile, index).text);
    } else if (kind == BY_RANK) {
        sp_cell_format(tables, "%d", profile->ranks.items[index].rank);
    } else {
        char *label =
            kind == BY_REGION ? sp_region_label(profile, index) : sp_iteration_label(profile, index);
        tables->failed |= !label;
        sp_cell_text(tables, label);
        free(label);
    }
}

static void add_split_row(struct sp_tables *tables, const struct sp_report *report, enum split_kind kind,
                          const struct split_row *row)
{
    const struct sp_analysis *analysis = report->analysis;
    double total = sp_split_total(row->split);
    add_label(tables, report->profile, kind, row->index);
    sp_cell_number(tables, total);
    for (int cause = 0; cause < SP_CAUSES; cause++) {
        double time = sp_known_time(analysis, row->split, cause);
        /* An unknown share drops the column of a cause that the run does not have. */
        sp_cell_number(tables, analysis->split.time[cause] > 0 ? time / total : NAN);
        sp_cell_number(tables, time);
    }
}

static void add_splits(struct sp_tables *tables, const struct sp_report *report,
                       const struct sp_totals *totals, enum split_kind kind)
{
    const struct split_table *table = &split_tables[kind];
    struct split_rows rows = {0};
    list_rows(&rows, kind, report, totals);
    tables->failed |= rows.failed;
    size_t count = rows.list.count, shown = shown_rows(report, count, MOST_SPLITS);
    if (shown < count) {
        sp_array_sort(&rows.list, compare_losses);
        rows.list.count = shown;
        sp_array_sort(&rows.list, compare_places);
    }
    if (count)
        sp_tables_begin(tables, table->name, table->title, table->columns, SP_LENGTH(table->columns));
    SP_EACH (row, rows.list)
        add_split_row(tables, report, kind, row);
    if (shown < count)
        sp_tables_remark(tables, "These are the %zu that lose the most time, of %zu; JSON and CSV have all.",
                         shown, count);
    sp_array_free(&rows.list);
}

/* Stands under the table of workers. */
static void remark_on_slow_workers(struct sp_tables *tables, const struct sp_report *report)
{
    const struct sp_worker_analysis *workers = report->analysis->workers.items, *slowest = NULL;
    size_t count = 0;
    SP_EACH (worker, report->analysis->workers) {
        count += worker->excess > 0;
        if (worker->excess > 0 && (!slowest || worker->slowness > slowest->slowness))
            slowest = worker;
    }
    if (!slowest)
        return;
    sp_tables_remark(tables, "%s takes %s times as long as its peers for the same kernels.",
                     sp_worker_label(report->profile, (uint32_t)(slowest - workers)).text,
                     sp_shown(SP_UNIT_NUMBER, slowest->slowness).text);
    if (count > 1)
        sp_tables_remark(tables, "It is the slowest of %zu slow workers; JSON gives each one's slowness.",
                         count);
}

void sp_diagnosis_tables(struct sp_tables *tables, const struct sp_report *report)
{
    if (!report->analysis)
        return;
    add_findings(tables, report);
    if (!report->analysis->task_count)
        return;
    add_causes(tables, report);
    add_bounds(tables, report->analysis);

    struct sp_totals totals;
    if (sp_totals_build(&totals, report->profile, SP_ALL_RANKS)) {
        tables->failed = true;
    } else {
        add_kernels(tables, report, &totals);
        add_outliers(tables, report);
        add_splits(tables, report, &totals, BY_RANK);
        add_splits(tables, report, &totals, BY_WORKER);
        remark_on_slow_workers(tables, report);
        add_splits(tables, report, &totals, BY_ITERATION);
        add_splits(tables, report, &totals, BY_REGION);
    }
    sp_totals_free(&totals);
}
