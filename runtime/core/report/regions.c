/* The sections about regions, groups and phases. */
#include "core/report/sections.h"

#include <math.h>

enum {
    BRIEF_TIMERS = 10,
    LISTED_TIMERS = 1000
};

static const double compact_share = 0.01;

typedef void row_builder(struct sp_tables *tables, const struct sp_section_input *input,
                         const struct sp_timer_total *total);

static void add_name(struct sp_tables *tables, const struct sp_section_input *input,
                     const struct sp_timer_total *total)
{
    if (!input->report->every_row || total->parent == SP_NONE) {
        sp_cell_indented(tables, total->depth, total->timer->name);
        return;
    }
    char *label = sp_region_label(input->profile, total->index);
    tables->failed |= !label;
    sp_cell_text(tables, label);
    free(label);
}

static int compare_weights(const void *left, const void *right)
{
    return SP_COMPARE(*(const double *)right, *(const double *)left);
}

/* Its share of the wall time, or that of its tasks in the busy time. */
static double weight_of(const struct sp_totals *totals, const struct sp_timer_total *total)
{
    double of_tasks = sp_ratio(total->tasks.time, sp_moments_sum(&totals->tasks.time));
    return fmax(fmax(sp_ratio(total->time, totals->wall), of_tasks), 0);
}

/* The heaviest timers, in their usual order. A region weighs at least as much as any below it. */
static void add_heaviest(struct sp_tables *tables, const struct sp_section_input *input,
                         enum sp_timer_kind kind, row_builder *add_row)
{
    const struct sp_timer_total *totals = input->totals->timers[kind].items;
    size_t count = input->totals->timers[kind].count;
    double *weights = calloc(2 * count + 1, sizeof *weights);
    tables->failed |= !weights;
    if (!weights)
        return;
    double *sorted = weights + count;
    for (size_t i = count; i-- > 0;) {
        sorted[i] = weights[i] = fmax(weights[i], weight_of(input->totals, &totals[i]));
        if (totals[i].parent != SP_NONE)
            weights[totals[i].parent] = fmax(weights[totals[i].parent], weights[i]);
    }
    qsort(sorted, count, sizeof *sorted, compare_weights);
    double least = count > BRIEF_TIMERS ? sorted[BRIEF_TIMERS - 1] : 0;
    size_t ties = 0;
    for (size_t i = 0; i < count && i < BRIEF_TIMERS; i++)
        ties += sorted[i] == least;
    for (size_t i = 0; i < count; i++) {
        bool is_tie = weights[i] == least && ties > 0;
        ties -= is_tie;
        if (weights[i] > least || is_tie)
            add_row(tables, input, &totals[i]);
    }
    if (count > BRIEF_TIMERS)
        sp_tables_remark(tables, "These are the %d largest of %zu.", BRIEF_TIMERS, count);
    free(weights);
}

static void add_rows(struct sp_tables *tables, const struct sp_section_input *input, enum sp_timer_kind kind,
                     const bool *shown, row_builder *add_row)
{
    if (input->is_brief && !input->report->per_rank) {
        add_heaviest(tables, input, kind, add_row);
        return;
    }
    size_t rows = 0;
    for (size_t i = 0; i < input->totals->timers[kind].count; i++)
        if ((!shown || shown[i]) && (++rows <= LISTED_TIMERS || input->report->every_row))
            add_row(tables, input, &input->totals->timers[kind].items[i]);
    if (rows > LISTED_TIMERS && !input->report->every_row)
        sp_tables_remark(tables,
                         "%zu more are left out. The JSON and CSV reports of a stored profile have all.",
                         rows - LISTED_TIMERS);
}

/* Rows for the regions that are wanted, and for their ancestors. */
static void add_wanted_regions(struct sp_tables *tables, const struct sp_section_input *input,
                               bool (*is_wanted)(const struct sp_totals *, const struct sp_timer_total *),
                               row_builder *add_row)
{
    size_t count = input->totals->timers[SP_REGION].count;
    bool *shown = calloc(count + 1, sizeof *shown);
    tables->failed |= !shown;
    if (!shown)
        return;
    for (size_t i = count; i-- > 0;) {
        const struct sp_timer_total *total = &input->totals->timers[SP_REGION].items[i];
        shown[i] |= is_wanted(input->totals, total);
        if (total->parent != SP_NONE)
            shown[total->parent] |= shown[i];
    }
    add_rows(tables, input, SP_REGION, shown, add_row);
    free(shown);
}

/* A region inside tasks can outlast the one that submitted them: then it is no share of it. */
static double share_of_parent(const struct sp_totals *totals, const struct sp_timer_total *total)
{
    double whole =
        total->parent == SP_NONE ? totals->wall : totals->timers[SP_REGION].items[total->parent].time;
    double share = sp_ratio(total->time, whole);
    return share > 1.001 ? NAN : share > 1 ? 1 : share;
}

static void add_calls_and_time(struct sp_tables *tables, const struct sp_section_input *input,
                               const struct sp_timer_total *total)
{
    add_name(tables, input, total);
    sp_cell_count(tables, total->figures.calls);
    sp_cell_number(tables, total->time);
    sp_cell_number(tables, share_of_parent(input->totals, total));
}

#define CALLS_AND_TIME_COLUMNS(heading, key)                                                                 \
    {heading, key, SP_UNIT_TEXT}, {"calls", "calls", SP_UNIT_COUNT}, {"total", "time_s", SP_UNIT_SECONDS},   \
    {                                                                                                        \
        "share", "share", SP_UNIT_SHARE                                                                      \
    }

static void add_call_times(struct sp_tables *tables, const struct sp_timer_figures *figures)
{
    sp_cell_number(tables, sp_ratio(sp_moments_sum(&figures->threads), (double)figures->calls));
    sp_cell_number(tables, figures->longest > 0 ? figures->shortest : NAN);
    sp_cell_number(tables, figures->longest > 0 ? figures->longest : NAN);
    sp_cell_count(tables, figures->threads.count);
    sp_cell_number(tables, sp_imbalance(&figures->threads));
}

#define CALL_TIME_COLUMNS                                                                                    \
    {"mean", "call_mean_s", SP_UNIT_SECONDS}, {"min", "call_min_s", SP_UNIT_SECONDS},                        \
        {"max", "call_max_s", SP_UNIT_SECONDS}, {"threads", "threads", SP_UNIT_COUNT},                       \
    {                                                                                                        \
        "imbalance", "imbalance", SP_UNIT_SHARE                                                              \
    }

static void add_tasks(struct sp_tables *tables, const struct sp_section_input *input,
                      const struct sp_task_figures *tasks)
{
    if (tasks->count || input->report->every_row) {
        sp_cell_count(tables, tasks->count);
        sp_cell_number(tables, tasks->time);
    } else {
        sp_cell_unknown(tables);
        sp_cell_unknown(tables);
    }
}

#define TASK_COLUMNS                                                                                         \
    {"tasks", "tasks", SP_UNIT_COUNT},                                                                       \
    {                                                                                                        \
        "task time", "task_time_s", SP_UNIT_SECONDS                                                          \
    }

static void add_group_row(struct sp_tables *tables, const struct sp_section_input *input,
                          const struct sp_timer_total *total)
{
    add_calls_and_time(tables, input, total);
    add_tasks(tables, input, &total->tasks);
}

void sp_section_groups(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {CALLS_AND_TIME_COLUMNS("group", "name"), TASK_COLUMNS};
    SP_BEGIN_TABLE(tables, "groups", "Groups", columns);
    add_rows(tables, input, SP_GROUP, NULL, add_group_row);
}

static void add_phase_row(struct sp_tables *tables, const struct sp_section_input *input,
                          const struct sp_timer_total *total)
{
    add_calls_and_time(tables, input, total);
    add_call_times(tables, &total->figures);
}

void sp_section_phases(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {CALLS_AND_TIME_COLUMNS("phase", "name"), CALL_TIME_COLUMNS};
    SP_BEGIN_TABLE(tables, "phases", "Phases", columns);
    add_rows(tables, input, SP_PHASE, NULL, add_phase_row);
}

static bool is_large(const struct sp_totals *totals, const struct sp_timer_total *total)
{
    return weight_of(totals, total) > compact_share;
}

static void add_compact_row(struct sp_tables *tables, const struct sp_section_input *input,
                            const struct sp_timer_total *total)
{
    add_calls_and_time(tables, input, total);
    sp_cell_number(tables, total->self);
    add_tasks(tables, input, &total->tasks);
}

void sp_section_compact(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {
        CALLS_AND_TIME_COLUMNS("region", "path"), {"self", "self_s", SP_UNIT_SECONDS}, TASK_COLUMNS};
    SP_BEGIN_TABLE(tables, "compact", "Regions above 1%", columns);
    add_wanted_regions(tables, input, is_large, add_compact_row);
}

static void add_full_row(struct sp_tables *tables, const struct sp_section_input *input,
                         const struct sp_timer_total *total)
{
    add_calls_and_time(tables, input, total);
    sp_cell_number(tables, total->self);
    add_call_times(tables, &total->figures);
}

static bool has_work(const struct sp_totals *totals, const struct sp_timer_total *total)
{
    (void)totals;
    return total->tasks.count || total->timer->unit;
}

static void add_work_row(struct sp_tables *tables, const struct sp_section_input *input,
                         const struct sp_timer_total *total)
{
    add_name(tables, input, total);
    add_tasks(tables, input, &total->tasks);
    sp_cell_number(tables, sp_tasks_gflops(&total->tasks));
    sp_cell_number(tables, total->tasks.count ? total->tasks.last_end : NAN);
    if (total->timer->unit) {
        sp_cell_number(tables, total->figures.work);
        sp_cell_number(tables, sp_ratio(total->figures.work, total->time));
        sp_cell_text(tables, total->timer->unit);
    }
    sp_row_end(tables);
}

static void add_spread_row(struct sp_tables *tables, const struct sp_section_input *input,
                           const struct sp_timer_total *total)
{
    add_name(tables, input, total);
    if (total->spread.ranks.count)
        sp_cells_spread(tables, &total->spread);
    sp_row_end(tables);
}

static void add_brief_row(struct sp_tables *tables, const struct sp_section_input *input,
                          const struct sp_timer_total *total)
{
    add_calls_and_time(tables, input, total);
    add_tasks(tables, input, &total->tasks);
    sp_cell_number(tables, sp_tasks_gflops(&total->tasks));
    sp_cell_number(tables, sp_imbalance(&total->spread.ranks));
    if (total->timer->unit) {
        sp_cell_number(tables, sp_ratio(total->figures.work, total->time));
        sp_cell_text(tables, total->timer->unit);
    }
    sp_row_end(tables);
}

static void add_brief_regions(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {
        CALLS_AND_TIME_COLUMNS("region", NULL), TASK_COLUMNS,
        {"GFlop/s", NULL, SP_UNIT_NUMBER},      {"imbalance", NULL, SP_UNIT_SHARE},
        {"per second", NULL, SP_UNIT_NUMBER},   {"unit", NULL, SP_UNIT_TEXT}};
    SP_BEGIN_TABLE(tables, "regions", "Regions", columns);
    add_rows(tables, input, SP_REGION, NULL, add_brief_row);
}

void sp_section_full(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column time_columns[] = {
        CALLS_AND_TIME_COLUMNS("region", "path"), {"self", "self_s", SP_UNIT_SECONDS}, CALL_TIME_COLUMNS};
    static const struct sp_column work_columns[] = {
        {"region", "path", SP_UNIT_TEXT},      TASK_COLUMNS,
        {"GFlop/s", "gflops", SP_UNIT_NUMBER}, {"last end", "last_end_s", SP_UNIT_SECONDS},
        {"work", "work", SP_UNIT_NUMBER},      {"per second", "work_per_s", SP_UNIT_NUMBER},
        {"unit", "unit", SP_UNIT_TEXT}};
    static const struct sp_column spread_columns[] = {{"region", "path", SP_UNIT_TEXT}, SP_SPREAD_COLUMNS};

    /* A row for each rank is more than the brief form has. */
    if (input->is_brief && !input->report->per_rank) {
        add_brief_regions(tables, input);
        return;
    }
    SP_BEGIN_TABLE(tables, "regions", "Regions", time_columns);
    add_rows(tables, input, SP_REGION, NULL, add_full_row);
    SP_BEGIN_TABLE(tables, "region_work", "Tasks and work of regions", work_columns);
    add_wanted_regions(tables, input, has_work, add_work_row);
    if (input->profile->ranks.count == 1)
        return;
    SP_BEGIN_TABLE(tables, "region_ranks", "Region time over ranks", spread_columns);
    add_rows(tables, input, SP_REGION, NULL, add_spread_row);
    if (input->report->per_rank && !(input->report->sections & SP_SECTION_DETAILED))
        sp_section_detailed(tables, input);
}

static int compare_parts(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_timer_part *)left)->rank,
                      ((const struct sp_timer_part *)right)->rank);
}

static void add_detailed_rows(struct sp_tables *tables, const struct sp_section_input *input,
                              const struct sp_timer_total *total)
{
    SP_ARRAY(struct sp_timer_part) parts = {0};
    tables->failed |= sp_array_reserve(&parts, total->timer->parts.count) != 0;
    SP_EACH (part, total->timer->parts)
        if (parts.items)
            parts.items[parts.count++] = *part;
    sp_array_sort(&parts, compare_parts);
    SP_EACH (part, parts) {
        const struct sp_moments *threads = &part->figures.threads;
        add_name(tables, input, total);
        sp_cell_rank(tables, input, part->rank);
        sp_cell_count(tables, part->figures.calls);
        sp_cell_count(tables, threads->count);
        sp_cell_number(tables, sp_moments_mean(threads));
        sp_cell_number(tables, sp_moments_deviation(threads));
        sp_cell_number(tables, threads->count ? threads->min : NAN);
        sp_cell_number(tables, threads->count ? threads->max : NAN);
        add_tasks(tables, input, &part->tasks);
        sp_cell_number(tables, total->timer->unit ? part->figures.work : NAN);
    }
    sp_array_free(&parts);
}

void sp_section_detailed(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {
        {"region", "path", SP_UNIT_TEXT},           {"rank", "rank", SP_UNIT_COUNT},
        {"calls", "calls", SP_UNIT_COUNT},          {"threads", "threads", SP_UNIT_COUNT},
        {"mean", "thread_mean_s", SP_UNIT_SECONDS}, {"dev", "thread_stddev_s", SP_UNIT_SECONDS},
        {"min", "thread_min_s", SP_UNIT_SECONDS},   {"max", "thread_max_s", SP_UNIT_SECONDS},
        {"own tasks", "own_tasks", SP_UNIT_COUNT},  {"task time", "own_task_time_s", SP_UNIT_SECONDS},
        {"work", "work", SP_UNIT_NUMBER},
    };
    SP_BEGIN_TABLE(tables, "detailed", "Region time over threads", columns);
    add_rows(tables, input, SP_REGION, NULL, add_detailed_rows);
}
