#include "base/text.h"
#include "report/sections/sections.h"

#include <math.h>

enum {
    LISTED_KERNELS = 200,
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
    {"GB/s", "gbytes_per_s", SP_UNIT_NUMBER}, \
    SP_KERNEL_FIGURES(SP_FIGURE_COLUMN)
// clang-format on

static const struct sp_column kernel_columns[] = {{"kernel", "name", SP_UNIT_TEXT}, FIGURE_COLUMNS};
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
                        const struct sp_kernel_figures *figures)
{
    double time = sp_moments_sum(&figures->time);
    add_count_and_time(tables, input, figures->time.count, time);
    sp_cell_number(tables, figures->time.mean);
    sp_cell_number(tables, sp_moments_deviation(&figures->time));
    sp_cell_number(tables, figures->time.min);
    sp_cell_number(tables, figures->time.max);
    sp_cell_number(tables, sp_kernel_gflops(figures));
    sp_cell_number(tables, sp_moments_mean(&figures->gflops));
    sp_cell_number(tables, sp_moments_deviation(&figures->gflops));
    sp_cell_number(tables, figures->bytes > 0 ? sp_ratio(figures->bytes / 1e9, time) : NAN);
    for (const struct sp_figure *figure = sp_kernel_figure_list; figure->key; figure++) {
        double value = sp_figure_value(figure, figures);
        sp_cell_figure(tables, value > 0 ? value : NAN);
    }
}

/* Quotes tell a task's name from a worker's. */
static void add_name_rows(struct sp_tables *tables, const struct sp_section_input *input,
                          const struct sp_kernel_total *total)
{
    size_t listed = total->named.count < LISTED_NAMES ? total->named.count : LISTED_NAMES;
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
        add_figures(tables, input, &part->figures);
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
        sp_cell_indented(tables, 1, worker && worker->name ? worker->name : number);
        add_figures(tables, input, &part->figures);
    }
}

static void add_rank_rows(struct sp_tables *tables, const struct sp_section_input *input,
                          const struct sp_kernel_total *total)
{
    struct sp_kernel_figures sum = {0};
    SP_EACH (part, total->parts) {
        sp_kernel_figures_merge(&sum, &part->figures);
        if (part + 1 < total->parts.items + total->parts.count && part[1].rank == part->rank)
            continue;
        char name[32];
        snprintf(name, sizeof name, "rank %d", part->rank);
        sp_cell_indented(tables, 1, name);
        add_figures(tables, input, &sum);
        sum = (struct sp_kernel_figures){0};
    }
}

static void add_kernels(struct sp_tables *tables, const struct sp_section_input *input, size_t listed)
{
    const struct sp_report *report = input->report;
    bool one_rank = input->profile->ranks.count == 1;
    struct sp_kernel_figures rest = {0};
    SP_BEGIN_TABLE(tables, "kernels", "Kernels", kernel_columns);
    SP_EACH (total, input->totals->kernels) {
        if (total >= input->totals->kernels.items + listed) {
            sp_kernel_figures_merge(&rest, &total->figures);
            continue;
        }
        sp_cell_text(tables, total->kernel->name);
        add_figures(tables, input, &total->figures);
        if (!report->every_row)
            add_name_rows(tables, input, total);
        if (!report->every_row && one_rank && input->totals->workers.count > 1)
            add_worker_rows(tables, input, total);
        else if (!report->every_row && !one_rank && report->per_rank)
            add_rank_rows(tables, input, total);
    }
    if (rest.time.count) {
        sp_cell_format(tables, "(%zu more)", input->totals->kernels.count - listed);
        add_figures(tables, input, &rest);
        sp_tables_remark(tables, "The JSON and CSV reports of a stored profile list every kernel.");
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
            add_figures(tables, input, &part->figures);
        }
    SP_BEGIN_TABLE(tables, "kernel_names", "Kernels by task name", named_columns);
    SP_EACH (total, input->totals->kernels)
        SP_EACH (part, total->named) {
            sp_cell_text(tables, total->kernel->name);
            sp_cell_text(tables, part->name);
            add_figures(tables, input, &part->figures);
        }
}

void sp_section_kernels(struct sp_tables *tables, const struct sp_section_input *input)
{
    size_t listed = input->totals->kernels.count;
    if (!input->report->every_row && listed > LISTED_KERNELS)
        listed = LISTED_KERNELS;
    add_kernels(tables, input, listed);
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
