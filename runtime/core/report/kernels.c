#include "core/base/text.h"
#include "core/model/speed.h"
#include "core/report/sections.h"

#include <math.h>
#include <string.h>

enum {
    LISTED_KERNELS = 200,
    LEAST_TO_SPARE_ONE = 5, /* tasks */
    BRIEF_KINDS_KERNELS = 4,
    BRIEF_WORKERS = 4,
    BRIEF_NAMES = 3,
    LISTED_NAMES = 12 /* of one kernel */
};

// clang-format off
#define FIGURE_COLUMNS \
    {"count", "count", SP_UNIT_COUNT}, \
    {"time", "time_s", SP_UNIT_SECONDS}, \
    {"share", "share", SP_UNIT_SHARE}, \
    {"mean", "time_mean_s", SP_UNIT_SECONDS}, \
    {"dev", "time_stddev_s", SP_UNIT_SECONDS}, \
    {"min", "time_min_s", SP_UNIT_SECONDS}, \
    {"max", "time_max_s", SP_UNIT_SECONDS}, \
    {"GFlop/s", NULL, SP_UNIT_NUMBER}, \
    {NULL, "gflops_mean", SP_UNIT_NUMBER}, \
    {"rate dev", "gflops_stddev", SP_UNIT_NUMBER}, \
    {"of peak", "peak_share", SP_UNIT_SHARE}, \
    SP_KERNEL_FIGURES(SP_FIGURE_COLUMN)

static const struct sp_column kernel_columns[] = {
    {"kernel", "name", SP_UNIT_TEXT},
    FIGURE_COLUMNS
    {"workers' means", NULL, SP_UNIT_TEXT},
    {"imbalance", NULL, SP_UNIT_SHARE}};
// clang-format on
static const struct sp_column part_columns[] = {{"kernel", "name", SP_UNIT_TEXT},
                                                {"rank", "rank", SP_UNIT_COUNT},
                                                {"worker", "worker", SP_UNIT_COUNT},
                                                FIGURE_COLUMNS};
static const struct sp_column named_columns[] = {
    {"kernel", "name", SP_UNIT_TEXT}, {"task", "task_name", SP_UNIT_TEXT}, FIGURE_COLUMNS};
static const struct sp_column spread_columns[] = {{"kernel", "name", SP_UNIT_TEXT}, SP_SPREAD_COLUMNS};

static void add_count_and_time(struct sp_tables *tables, const struct sp_section_input *input, uint64_t count,
                               double time)
{
    sp_cell_count(tables, count);
    sp_cell_number(tables, time);
    sp_cell_number(tables, sp_ratio(time, sp_moments_sum(&input->totals->tasks.time)));
}

static void add_figures(struct sp_tables *tables, const struct sp_section_input *input,
                        const struct sp_kernel_figures *figures, double peak_share)
{
    double time = sp_moments_sum(&figures->time);
    add_count_and_time(tables, input, sp_kernel_count(figures), time);
    sp_cell_number(tables, sp_moments_mean(&figures->time));
    sp_cell_number(tables, sp_moments_deviation(&figures->time));
    sp_cell_number(tables, figures->time.count && !input->is_brief ? figures->time.min : NAN);
    sp_cell_number(tables, figures->time.count && !input->is_brief ? figures->time.max : NAN);
    sp_cell_number(tables, sp_kernel_gflops(figures));
    sp_cell_number(tables, sp_moments_mean(&figures->gflops));
    sp_cell_number(tables, sp_unless_brief(input, sp_moments_deviation(&figures->gflops)));
    /* A kernel that outruns the measured peak shows only that the peak reads too low. */
    sp_cell_number(tables, peak_share < 1 || input->report->every_row ? peak_share : NAN);
    for (const struct sp_figure *figure = sp_kernel_figure_list; figure->key; figure++) {
        double value = sp_figure_value(figure, figures);
        sp_cell_figure(tables, value > 0 ? value : NAN);
    }
}

/* Quotes tell a task's name from a worker's. */
static void add_name_rows(struct sp_tables *tables, const struct sp_section_input *input,
                          const struct sp_kernel_total *total)
{
    size_t most = input->is_brief ? BRIEF_NAMES : LISTED_NAMES;
    size_t listed = total->named.count < most ? total->named.count : most;
    uint64_t count = 0;
    for (size_t i = 0; i < listed; i++)
        count += total->named.items[i].figures.time.count;
    /* Where each task has a name to itself, a few of them say nothing. */
    if (!listed || (count == listed && listed < total->named.count))
        return;

    double rest = sp_moments_sum(&total->figures.time);
    for (const struct sp_named_part *part = total->named.items; part < total->named.items + listed; part++) {
        char *quoted = sp_text_format("\"%s\"", part->name);
        tables->failed |= !quoted;
        sp_cell_indented(tables, 1, quoted);
        free(quoted);
        add_figures(tables, input, &part->figures, NAN);
        sp_row_end(tables);
        rest -= sp_moments_sum(&part->figures.time);
    }
    if (count >= total->figures.time.count)
        return;
    count = total->figures.time.count - count;
    sp_cell_indented(tables, 1, "(other tasks)");
    add_count_and_time(tables, input, count, fmax(rest, 0));
    sp_cell_number(tables, fmax(rest, 0) / (double)count);
    sp_row_end(tables);
}

static void add_worker_rows(struct sp_tables *tables, const struct sp_section_input *input,
                            const struct sp_kernel_total *total)
{
    SP_EACH (part, total->parts) {
        const struct sp_worker *worker = sp_profile_find_worker(input->profile, part->rank, part->worker);
        char number[32];
        snprintf(number, sizeof number, "worker %d", part->worker);
        sp_cell_indented(tables, 1, worker ? sp_worker_name(input->profile, worker).text : number);
        add_figures(tables, input, &part->figures, sp_peak_share(input->profile, part, 1));
        sp_row_end(tables);
    }
}

static void add_rank_rows(struct sp_tables *tables, const struct sp_section_input *input,
                          const struct sp_kernel_total *total)
{
    struct sp_kernel_figures sum = {0};
    const struct sp_kernel_part *first = total->parts.items;
    SP_EACH (part, total->parts) {
        sp_kernel_figures_merge(&sum, &part->figures);
        if (part + 1 < total->parts.items + total->parts.count && part[1].rank == part->rank)
            continue;
        char name[32];
        snprintf(name, sizeof name, "rank %d", part->rank);
        sp_cell_indented(tables, 1, name);
        add_figures(tables, input, &sum, sp_peak_share(input->profile, first, (size_t)(part + 1 - first)));
        sp_row_end(tables);
        first = part + 1;
        sum = (struct sp_kernel_figures){0};
    }
}

/* What the brief form says of workers and ranks that are too many for a row each. */
static void add_spread_cells(struct sp_tables *tables, const struct sp_section_input *input,
                             const struct sp_kernel_total *total)
{
    struct sp_moments means = {0};
    SP_EACH (part, total->parts)
        if (part->figures.time.count)
            sp_moments_add(&means, part->figures.time.mean);
    if (input->profile->ranks.count == 1 && means.count > 1)
        sp_cell_format(tables, "%s to %s", sp_shown(SP_UNIT_SECONDS, means.min).text,
                       sp_shown(SP_UNIT_SECONDS, means.max).text);
    else
        sp_cell_unknown(tables);
    sp_cell_number(tables, sp_imbalance(&total->time.ranks));
}

static size_t rows_so_far(const struct sp_tables *tables)
{
    return tables->failed ? 0 : sp_table_rows(&tables->list.items[tables->list.count - 1]);
}

static void add_kernels(struct sp_tables *tables, const struct sp_section_input *input, size_t listed)
{
    const struct sp_report *report = input->report;
    const struct sp_kernel_total *totals = input->totals->kernels.items;
    size_t count = input->totals->kernels.count;
    bool one_rank = input->profile->ranks.count == 1;
    size_t workers = input->totals->workers.count;
    bool lists_workers = one_rank && workers <= (input->is_brief ? BRIEF_WORKERS : SP_MANY_WORKERS);
    bool has_room = !report->every_row;
    SP_BEGIN_TABLE(tables, "kernels", "Kernels", kernel_columns);
    for (size_t i = 0; i < listed; i++) {
        const struct sp_kernel_total *total = &totals[i];
        sp_cell_text(tables, total->kernel->name);
        add_figures(tables, input, &total->figures,
                    sp_peak_share(input->profile, total->parts.items, total->parts.count));
        if (input->is_brief && !lists_workers)
            add_spread_cells(tables, input, total);
        sp_row_end(tables);

        /* On one screen every kernel keeps its row, and the largest its workers. */
        size_t names = total->named.count > BRIEF_NAMES ? BRIEF_NAMES : total->named.count;
        size_t wanted = (names ? names + 1 : 0) + (lists_workers && workers > 1 ? total->parts.count : 0);
        size_t following = listed - i - 1 + (listed < count);
        if (input->is_brief && i && rows_so_far(tables) + wanted + following > input->kernel_rows)
            has_room = false;
        if (has_room)
            add_name_rows(tables, input, total);
        if (has_room && lists_workers && workers > 1)
            add_worker_rows(tables, input, total);
        if (!report->every_row && !one_rank && report->per_rank)
            add_rank_rows(tables, input, total);
        if (total->figures.untimed > 0)
            sp_tables_remark(tables,
                             "%.0f tasks of %s ended on their device while its thread ran callbacks. Their "
                             "time is not known, and is in none of these times.",
                             total->figures.untimed, total->kernel->name);
    }
    if (listed == count)
        return;
    struct sp_kernel_figures rest = {0};
    for (size_t i = listed; i < count; i++)
        sp_kernel_figures_merge(&rest, &totals[i].figures);
    sp_cell_format(tables, "(%zu more)", count - listed);
    add_figures(tables, input, &rest, NAN);
    sp_row_end(tables);
    if (!input->is_brief)
        sp_tables_remark(tables, "The JSON and CSV reports of a stored profile list every kernel.");
}

static void add_insides(struct sp_tables *tables, const struct sp_section_input *input, size_t listed)
{
    static const struct sp_column columns[] = {{"kernel", "name", SP_UNIT_TEXT},
                                               {"computing", "computing_share", SP_UNIT_SHARE},
                                               {"off core", "off_cpu_s", SP_UNIT_SECONDS},
                                               {"asleep", "asleep_s", SP_UNIT_SECONDS},
                                               {"in the system", "system_s", SP_UNIT_SECONDS},
                                               {"page faults", "page_faults", SP_UNIT_COUNT}};
    SP_BEGIN_TABLE(tables, "kernel_insides", "Inside kernels", columns);
    for (size_t i = 0; i < listed; i++) {
        const struct sp_kernel_total *total = &input->totals->kernels.items[i];
        const struct sp_kernel_figures *inside = &total->figures;
        if (!(inside->watched > 0))
            continue;
        sp_cell_text(tables, total->kernel->name);
        sp_cell_number(tables, fdim(inside->watched, inside->off_cpu + inside->asleep + inside->system) /
                                   inside->watched);
        sp_cell_number(tables, inside->off_cpu);
        sp_cell_number(tables, inside->asleep);
        sp_cell_number(tables, inside->system);
        sp_cell_figure(tables, round(inside->page_faults));
    }
}

static void add_parts(struct sp_tables *tables, const struct sp_section_input *input)
{
    SP_BEGIN_TABLE(tables, "kernel_workers", "Kernels by worker", part_columns);
    SP_EACH (total, input->totals->kernels)
        SP_EACH (part, total->parts) {
            sp_cell_text(tables, total->kernel->name);
            sp_cell_index(tables, part->rank);
            sp_cell_index(tables, part->worker);
            add_figures(tables, input, &part->figures, sp_peak_share(input->profile, part, 1));
        }
    SP_BEGIN_TABLE(tables, "kernel_names", "Kernels by task name", named_columns);
    SP_EACH (total, input->totals->kernels)
        SP_EACH (part, total->named) {
            sp_cell_text(tables, total->kernel->name);
            sp_cell_text(tables, part->name);
            add_figures(tables, input, &part->figures, NAN);
        }
}

/* One kernel on one kind of worker. */
struct kind_row {
    const char *kind;
    struct sp_kernel_figures figures;
};

/* The cores come first. */
static int compare_kinds(const void *left, const void *right)
{
    const char *a = ((const struct kind_row *)left)->kind, *b = ((const struct kind_row *)right)->kind;
    int order = SP_COMPARE(sp_kind_bit(a), sp_kind_bit(b));
    return order ? order : strcmp(a, b);
}

/* The factor by which the longest task raises the mean, if it alone took most of the time; otherwise 1. */
static double cold_start(const struct sp_moments *time)
{
    double others = sp_moments_sum(time) - time->max;
    return time->count >= LEAST_TO_SPARE_ONE && time->max > others && others > 0
               ? time->mean / (others / (double)(time->count - 1))
               : 1;
}

/* By rates where both have them, since a scheduler gives a device the larger tasks. */
static double speedup_over(const struct sp_kernel_figures *cores, const struct sp_kernel_figures *device)
{
    double by_rate = sp_ratio(sp_kernel_gflops(device), sp_kernel_gflops(cores));
    return (by_rate > 0 ? by_rate : sp_ratio(cores->time.mean, device->time.mean)) *
           cold_start(&device->time);
}

/* `rows` has room for the kernel's parts. */
static void add_kind_rows(struct sp_tables *tables, const struct sp_section_input *input,
                          const struct sp_kernel_total *total, struct kind_row *rows)
{
    size_t count = 0;
    SP_EACH (part, total->parts) {
        const struct sp_worker *worker = sp_profile_find_worker(input->profile, part->rank, part->worker);
        if (worker)
            rows[count++] = (struct kind_row){sp_worker_kind(worker), part->figures};
    }
    qsort(rows, count, sizeof *rows, compare_kinds);
    for (struct kind_row *row = rows, *next; row < rows + count; row = next) {
        for (next = row + 1; next < rows + count && compare_kinds(row, next) == 0; next++)
            sp_kernel_figures_merge(&row->figures, &next->figures);
        sp_cell_text(tables, total->kernel->name);
        sp_cell_text(tables, row->kind);
        add_count_and_time(tables, input, sp_kernel_count(&row->figures), sp_moments_sum(&row->figures.time));
        sp_cell_number(tables, sp_moments_mean(&row->figures.time));
        sp_cell_number(tables, sp_kernel_gflops(&row->figures));
        bool has_cores = row > rows && sp_kind_bit(rows->kind) == SP_RUNS_ON_CPU;
        sp_cell_number(tables, has_cores ? speedup_over(&rows->figures, &row->figures) : NAN);
        if (has_cores && cold_start(&row->figures.time) > 1)
            sp_tables_remark(
                tables, "The speed-up of %s on %s leaves out one task of %s, as a first call can take.",
                total->kernel->name, row->kind, sp_shown(SP_UNIT_SECONDS, row->figures.time.max).text);
    }
}

static void add_kinds(struct sp_tables *tables, const struct sp_section_input *input, size_t listed)
{
    static const struct sp_column columns[] = {
        {"kernel", "name", SP_UNIT_TEXT},      {"on", "worker_kind", SP_UNIT_TEXT},
        {"tasks", "count", SP_UNIT_COUNT},     {"time", "time_s", SP_UNIT_SECONDS},
        {"share", "share", SP_UNIT_SHARE},     {"mean", "time_mean_s", SP_UNIT_SECONDS},
        {"GFlop/s", "gflops", SP_UNIT_NUMBER}, {"speed-up over a core", "speedup", SP_UNIT_NUMBER}};
    SP_BEGIN_TABLE(tables, "kernel_kinds", "Kernels by kind of worker", columns);
    for (size_t i = 0; i < listed; i++) {
        const struct sp_kernel_total *total = &input->totals->kernels.items[i];
        struct kind_row *rows = calloc(total->parts.count, sizeof *rows);
        tables->failed |= !rows;
        if (rows)
            add_kind_rows(tables, input, total, rows);
        free(rows);
    }
}

void sp_section_kernels(struct sp_tables *tables, const struct sp_section_input *input)
{
    size_t listed = input->totals->kernels.count;
    if (listed > sp_most_rows(input, LISTED_KERNELS))
        listed = sp_most_rows(input, LISTED_KERNELS);
    add_kernels(tables, input, listed);
    if (sp_has_several_kinds(input->profile))
        add_kinds(tables, input,
                  input->is_brief && listed > BRIEF_KINDS_KERNELS ? BRIEF_KINDS_KERNELS : listed);
    /* A diagnosis has this among its notes. */
    struct sp_timing_doubt doubt = sp_doubt_device_times(input->profile);
    if (*doubt.text &&
        !(input->report->analysis && sp_sections_touch(input->report->sections, SP_SECTION_DIAGNOSIS)))
        sp_tables_remark(tables, "%s", doubt.text);
    if (input->is_brief)
        return;
    add_insides(tables, input, listed);
    if (input->report->every_row)
        add_parts(tables, input);
    SP_BEGIN_TABLE(tables, "kernel_ranks", "Kernel time over ranks", spread_columns);
    for (size_t i = 0; input->profile->ranks.count > 1 && i < listed; i++) {
        sp_cell_text(tables, input->totals->kernels.items[i].kernel->name);
        sp_cells_spread(tables, &input->totals->kernels.items[i].time);
    }
    if (!input->report->every_row && listed && input->totals->busy.ranks.count > 1) {
        sp_cell_text(tables, "(all)");
        sp_cells_spread(tables, &input->totals->busy);
    }
}
