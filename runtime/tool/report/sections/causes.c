/* The split of the workers' time by stage, rank, worker, iteration and region. */
#include "core/base/clock.h"
#include "tool/report/sections/diagnosis.h"

#include <math.h>

/* A reader gets this many rows of a long table; CSV gets them all. */
#define MOST_SPLITS 12

/* Readers get shares, in the account's words and order. CSV gets the seconds of each cause. */
// clang-format off
#define SHARE(heading) {(heading), NULL, SP_UNIT_SHARE}
#define SECONDS(key) {NULL, (key), SP_UNIT_SECONDS}
#define SPLIT_COLUMNS(heading, key) { \
    {(heading), (key), SP_UNIT_TEXT}, {"time", "total_s", SP_UNIT_SECONDS}, \
    SHARE("executing"), SHARE("communication"), SHARE("parallelism"), SHARE("(submission)"), \
    SHARE("scheduling"), SHARE("transfers"), SHARE("runtime"), \
    SECONDS("executing_s"), SECONDS("runtime_s"), SECONDS("transfers_s"), SECONDS("scheduling_s"), \
    SECONDS("dependencies_s"), SECONDS("communication_s"), SECONDS("submission_s")}
// clang-format on

const int sp_shown_causes[SP_CAUSES] = {SP_EXECUTING,  SP_COMMUNICATION, SP_DEPENDENCIES, SP_SUBMISSION,
                                        SP_SCHEDULING, SP_TRANSFERS,     SP_RUNTIME};

enum split_kind {
    BY_STAGE,
    BY_KIND,
    BY_WORKER,
    BY_RANK,
    BY_ITERATION,
    BY_REGION
};

static const struct split_table {
    const char *name, *title;
    struct sp_column columns[2 + 2 * SP_CAUSES];
} split_tables[] = {
    [BY_STAGE] = {"stage_causes", "Causes by stage", SPLIT_COLUMNS("stage", "stage")},
    [BY_KIND] = {"kind_causes", "Causes by kind of worker", SPLIT_COLUMNS("workers", "worker_kind")},
    [BY_WORKER] = {"worker_causes", "Causes by worker", SPLIT_COLUMNS("worker", "worker")},
    [BY_RANK] = {"rank_causes", "Causes by rank", SPLIT_COLUMNS("rank", "rank")},
    [BY_ITERATION] = {"iteration_causes", "Causes by iteration", SPLIT_COLUMNS("iteration", "iteration")},
    [BY_REGION] = {"region_causes", "Causes by region", SPLIT_COLUMNS("region", "region")},
};

struct split_row {
    const struct sp_split *split;
    uint32_t index; /* in the profile, a stage's number, or a place among the schedule's kinds */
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
    case BY_STAGE:
        for (size_t i = 0; analysis->stages.count > 1 && i < analysis->stages.count; i++)
            offer_row(rows, &sp_stage_analysis(analysis, i)->split, analysis->stages.items[i].number);
        break;
    case BY_KIND:
        for (size_t i = 0; analysis->schedule.kinds.count > 1 && i < analysis->schedule.kinds.count; i++)
            offer_row(rows, &analysis->kinds[i], i);
        break;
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

static void add_label(struct sp_tables *tables, const struct sp_report *report, enum split_kind kind,
                      uint32_t index)
{
    const struct sp_profile *profile = report->profile;
    if (kind == BY_KIND) {
        sp_cell_text(tables, report->analysis->schedule.kinds.items[index].name);
    } else if (kind == BY_WORKER) {
        sp_cell_text(tables, sp_worker_label(profile, index).text);
    } else if (kind == BY_STAGE) {
        sp_cell_format(tables, "%u", index);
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
    add_label(tables, report, kind, row->index);
    sp_cell_number(tables, total);
    for (const int *cause = sp_shown_causes; cause < sp_shown_causes + SP_CAUSES; cause++) {
        bool is_parallelism = *cause == SP_DEPENDENCIES;
        double time =
            is_parallelism ? sp_parallelism_time(row->split) : sp_known_time(analysis, row->split, *cause);
        double in_run = is_parallelism ? sp_parallelism_time(&analysis->split) : analysis->split.time[*cause];
        /* An unknown share drops the column of a cause that the run does not have. */
        sp_cell_number(tables, in_run > 0 ? time / total : NAN);
    }
    for (int cause = 0; cause < SP_CAUSES; cause++)
        sp_cell_number(tables, sp_known_time(analysis, row->split, cause));
}

static void add_splits(struct sp_tables *tables, const struct sp_report *report,
                       const struct sp_totals *totals, enum split_kind kind)
{
    const struct split_table *table = &split_tables[kind];
    struct split_rows rows = {0};
    list_rows(&rows, kind, report, totals);
    tables->failed |= rows.failed;
    size_t count = rows.list.count, shown = sp_shown_rows(report, count, MOST_SPLITS);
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
    sp_tables_remark(tables, "%s takes %s times as long as its peers for the same kernels%s.",
                     sp_worker_label(report->profile, (uint32_t)(slowest - workers)).text,
                     sp_shown(SP_UNIT_NUMBER, slowest->slowness).text,
                     slowest->by_flops ? "" : ", which may be larger tasks");
    if (count > 1)
        sp_tables_remark(tables, "It is the slowest of %zu slow workers; JSON gives each one's slowness.",
                         count);
}

bool sp_traced_worker_time(const struct sp_report *report, size_t worker, struct sp_worker_time *time)
{
    if (!report->analysis || !report->analysis->task_count)
        return false;
    /* The diagnosis of a run that was cut short covers less time than its figures. */
    const struct sp_rank *rank =
        sp_profile_find_rank(report->profile, report->profile->workers.items[worker].rank);
    if (rank && rank->wall > 1.01 * sp_seconds(report->analysis->schedule.axis.windows) && !rank->complete)
        return false;
    const struct sp_split *split = &report->analysis->workers.items[worker].split;
    time->of[SP_PART_COMMUNICATION] = split->time[SP_COMMUNICATION];
    /* As in the account, pauses before the main stages and after them are serial time. */
    double outer_gaps = 0;
    for (size_t i = 1; i < report->analysis->stages.count; i++)
        outer_gaps += sp_is_inner_gap(report->analysis, i) ? 0 : report->analysis->gaps[i];
    time->of[SP_PART_PARALLELISM] = fdim(sp_parallelism_time(split), outer_gaps);
    time->of[SP_PART_SCHEDULING] = split->time[SP_SCHEDULING];
    time->of[SP_PART_TRANSFERS] = split->time[SP_TRANSFERS];
    time->of[SP_PART_RUNTIME] = split->time[SP_RUNTIME];
    return true;
}

void sp_cause_tables(struct sp_tables *tables, const struct sp_report *report, const struct sp_totals *totals)
{
    add_splits(tables, report, totals, BY_STAGE);
    add_splits(tables, report, totals, BY_RANK);
    const struct sp_schedule *schedule = &report->analysis->schedule;
    bool by_kind = schedule->kinds.count > 1 && schedule->worker_count > MOST_SPLITS;
    if (by_kind || report->every_row)
        add_splits(tables, report, totals, BY_KIND);
    if (!by_kind || report->every_row)
        add_splits(tables, report, totals, BY_WORKER);
    remark_on_slow_workers(tables, report);
    add_splits(tables, report, totals, BY_ITERATION);
    add_splits(tables, report, totals, BY_REGION);
}
