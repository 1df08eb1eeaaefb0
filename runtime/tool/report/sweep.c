#include "tool/report/sweep.h"

#include "core/base/text.h"
#include "tool/analysis/compare/statistics.h"
#include "tool/report/comparison.h"
#include "tool/report/csv.h"
#include "tool/report/json.h"
#include "tool/report/sections/diagnosis.h"
#include "tool/report/tuning.h"
#include "tool/store/sweep_folder.h"

#include <math.h>
#include <string.h>

enum {
    MOST_NAMED_FAILURES = 3
};

static const char *const standing_names[] = {[SP_STANDING_FASTEST] = "fastest",
                                             [SP_STANDING_UNTESTED] = "unknown",
                                             [SP_STANDING_NOISE] = "noise",
                                             [SP_STANDING_SLOWER] = "slower"};

static const char *verdict_of(const struct sp_ranked *row)
{
    return row->time.count ? standing_names[row->standing] : row->failures ? "failed" : "not run";
}

static size_t planned_runs(const struct sp_sweep *sweep)
{
    return sp_sweep_configurations(sweep) * sweep->repeats;
}

int sp_ranked_sweep_build(struct sp_ranked_sweep *shown)
{
    int status = sp_rank_sweep(&shown->ranking, shown->sweep);
    status = status ? status : sp_swept_load(&shown->swept, shown->sweep, &shown->ranking, shown->folder);
    if (status)
        return status;
    /* A single run cannot see contention, and may call itself healthy. */
    SP_EACH (row, shown->ranking.rows) {
        const struct sp_scaling_point *point = &shown->swept.points.items[row->configuration];
        if (point->is_contended &&
            (!row->loss || strcmp(row->loss, sp_finding_name(SP_FINDING_HEALTHY)) == 0)) {
            row->loss = sp_finding_name(SP_FINDING_CONTENTION);
            row->loss_cost = point->cost;
        }
    }
    return 0;
}

void sp_ranked_sweep_free(struct sp_ranked_sweep *shown)
{
    sp_array_free(&shown->ranking.rows);
    sp_swept_free(&shown->swept);
}

static void begin_table(struct sp_tables *tables, struct sp_ranked_sweep *shown)
{
    const struct sp_column figures[SP_COLUMNS_BESIDE_SETTINGS - 1] = {
        {sp_measure_name(shown->ranking.traced), "time_s", SP_UNIT_SECONDS},
        {"+/-", "margin_s", SP_UNIT_SECONDS},
        {"behind", "behind", SP_UNIT_SHARE},
        {"verdict", "verdict", SP_UNIT_TEXT},
        {shown->ranking.shorter_wall ? "wall time" : NULL, "wall_s", SP_UNIT_SECONDS},
        {"runs", "runs", SP_UNIT_COUNT},
        {"main loss", "loss", SP_UNIT_TEXT},
        {"costs", "loss_s", SP_UNIT_SECONDS},
        {NULL, "failed_runs", SP_UNIT_COUNT},
        {"failure", "failure", SP_UNIT_TEXT}};
    size_t count = 0;
    shown->columns[count++] = (struct sp_column){"#", "configuration", SP_UNIT_COUNT};
    SP_EACH (name, shown->sweep->settings.texts)
        shown->columns[count++] = (struct sp_column){*name, *name, SP_UNIT_TEXT};
    memcpy(shown->columns + count, figures, sizeof figures);
    count += SP_LENGTH(figures);
    if (shown->has_factors) {
        shown->columns[count++] = (struct sp_column){NULL, "cpu_workers", SP_UNIT_COUNT};
        for (int factor = 0; factor < SP_FACTORS; factor++)
            shown->columns[count++] = (struct sp_column){NULL, sp_factors[factor].name, SP_UNIT_SHARE};
        shown->columns[count++] = (struct sp_column){NULL, "overall", SP_UNIT_SHARE};
    }
    sp_tables_begin(tables, "sweep", "Configurations, the fastest first", shown->columns, count);
}

static int64_t workers_of(const struct sp_scaling_point *point)
{
    return point->runs ? (int64_t)point->workers : -1;
}

static void add_factors(struct sp_tables *tables, const struct sp_scaling_point *point)
{
    struct sp_efficiency efficiency = sp_scaled_efficiency(point);
    sp_cell_index(tables, workers_of(point));
    for (int factor = 0; factor < SP_FACTORS; factor++)
        sp_cell_number(tables, efficiency.factors[factor]);
    sp_cell_number(tables, efficiency.overall);
}

static void add_row(struct sp_tables *tables, const struct sp_ranked_sweep *shown,
                    const struct sp_ranked *row)
{
    const struct sp_ranked *fastest = shown->ranking.rows.items;
    sp_cell_count(tables, row->configuration + 1);
    for (size_t setting = 0; setting < shown->sweep->settings.texts.count; setting++)
        sp_cell_text(tables, sp_sweep_value(shown->sweep, row->configuration, setting));
    sp_cell_number(tables, sp_moments_mean(&row->time));
    sp_cell_number(tables, sp_mean_margin(&row->time));
    sp_cell_number(tables,
                   row == fastest ? NAN : sp_ratio(sp_moments_mean(&row->time), fastest->time.mean) - 1);
    sp_cell_text(tables, verdict_of(row));
    sp_cell_number(tables, sp_moments_mean(&row->wall));
    sp_cell_count(tables, row->time.count);
    sp_cell_text(tables, row->loss);
    sp_cell_number(tables, row->loss_cost > 0 ? row->loss_cost : NAN);
    sp_cell_count(tables, row->failures);
    sp_cell_text(tables, row->failure);
    if (shown->has_factors)
        add_factors(tables, &shown->swept.points.items[row->configuration]);
}

static void remark_on_fastest(struct sp_tables *tables, const struct sp_ranked_sweep *shown)
{
    const struct sp_ranking *ranking = &shown->ranking;
    size_t others = ranking->measured - 1, unclear = 0;
    SP_EACH (row, ranking->rows)
        unclear += row->standing == SP_STANDING_NOISE;
    char *label = sp_sweep_label(shown->sweep, ranking->rows.items->configuration);
    if (!label)
        tables->failed = true;
    else if (!others)
        sp_tables_remark(tables, "Only %s was measured.", label);
    else if (ranking->slower == others)
        sp_tables_remark(tables, "%s is the fastest, and its lead over every other is real.", label);
    else if (!unclear && !ranking->slower)
        sp_tables_remark(
            tables,
            "%s took the least time, but with single runs starprof cannot know which differences "
            "are real. Use --repeat 5.",
            label);
    else if (!ranking->slower)
        sp_tables_remark(tables,
                         "No difference is beyond noise: %s may lead by chance. More repeats narrow "
                         "the noise.",
                         label);
    else
        sp_tables_remark(tables,
                         "%s took the least time. Its lead is real over the %zu marked slower, and may be "
                         "chance over the other %zu.",
                         label, ranking->slower, others - ranking->slower);
    free(label);
    if (unclear || ranking->slower)
        sp_tables_remark(tables, "Times are means, with their %g%% confidence intervals.",
                         100 * (1 - SP_RISK));
    if (ranking->shorter_wall)
        sp_tables_remark(tables,
                         "Note: By wall time, which also counts what the program does before and after its "
                         "tasks, #%zu is really faster.",
                         ranking->shorter_wall->configuration + 1);
}

static void remark_on_failures(struct sp_tables *tables, const struct sp_ranked_sweep *shown)
{
    size_t failing = 0;
    SP_EACH (row, shown->ranking.rows) {
        if (!row->failures || failing++ >= MOST_NAMED_FAILURES)
            continue;
        char *log = sp_sweep_log(shown->folder, row->configuration, row->failed_round);
        tables->failed |= !log;
        sp_tables_remark(tables, "#%zu failed in %zu of %zu runs; its output is in %s",
                         row->configuration + 1, row->failures, row->failures + (size_t)row->time.count,
                         log ? log : "");
        free(log);
    }
    if (failing > MOST_NAMED_FAILURES)
        sp_tables_remark(tables, "Runs of %zu more configurations failed.", failing - MOST_NAMED_FAILURES);
}

static void refer_to_fastest(struct sp_tables *tables, const struct sp_ranked_sweep *shown)
{
    char *folder = sp_sweep_runs_folder(shown->folder, shown->ranking.rows.items->configuration);
    char *word = folder ? sp_text_shell_word(folder) : NULL;
    char *command = word ? sp_text_format("starprof report %s", word) : NULL;
    tables->failed |= !command;
    sp_tables_remark(tables, "Each configuration's runs are stored under its number:");
    if (command)
        sp_tables_command(tables, command);
    free(command);
    free(word);
    free(folder);
}

static void add_scaling(struct sp_tables *tables, struct sp_ranked_sweep *shown)
{
    const struct sp_swept *swept = &shown->swept;
    SP_EACH (finding, swept->findings) {
        sp_tables_begin(tables, "contention", "Diagnosis", NULL, 0);
        sp_tables_remark(tables, "%s", finding->sentence);
    }
    const struct sp_scaling_line *line = &swept->lines.items[swept->main_line];
    sp_scaling_show(&shown->scaling, line);
    sp_scaling_factors_table(tables, &shown->scaling);
    char numbers[SP_MOST_SHOWN_POINTS * 24] = "";
    for (size_t i = 0, used = 0; i < shown->scaling.count; i++)
        used += (size_t)snprintf(numbers + used, sizeof numbers - used, "%s#%zu", i ? ", " : "",
                                 sp_swept_configuration(swept, shown->scaling.points[i]) + 1);
    if (shown->scaling.count < shown->ranking.measured)
        sp_tables_remark(tables, "These are %s. JSON and CSV have every configuration.", numbers);
    sp_scaling_kernels_table(tables, &shown->scaling);
}

void sp_sweep_tables(struct sp_tables *tables, struct sp_ranked_sweep *shown)
{
    const struct sp_sweep *sweep = shown->sweep;
    begin_table(tables, shown);
    SP_EACH (row, shown->ranking.rows)
        add_row(tables, shown, row);
    if (sweep->is_search) {
        sp_tuning_remarks(tables, sweep);
        remark_on_failures(tables, shown);
        return;
    }
    if (sweep->trials.count < planned_runs(sweep))
        sp_tables_remark(tables, "Note: The sweep is incomplete: it has %zu of its %zu runs.",
                         sweep->trials.count, planned_runs(sweep));
    if (shown->ranking.measured)
        remark_on_fastest(tables, shown);
    remark_on_failures(tables, shown);
    if (shown->ranking.measured)
        refer_to_fastest(tables, shown);
    if (shown->swept.lines.count)
        add_scaling(tables, shown);
}

static int print_table(FILE *stream, struct sp_ranked_sweep *shown, bool as_csv)
{
    struct sp_tables tables = {0};
    shown->has_factors = as_csv;
    sp_sweep_tables(&tables, shown);
    int status = tables.failed ? -ENOMEM
                 : as_csv      ? sp_csv_table(stream, tables.list.items)
                               : sp_tables_print(stream, &tables);
    sp_tables_free(&tables);
    return status;
}

static json_t *configuration_json(const struct sp_ranked_sweep *shown, const struct sp_ranked *row)
{
    const struct sp_sweep *sweep = shown->sweep;
    const struct sp_scaling_point *point = &shown->swept.points.items[row->configuration];
    struct sp_json_member settings[SP_MAX_SWEPT_SETTINGS + 1] = {{0}};
    for (size_t i = 0; i < sweep->settings.texts.count; i++)
        settings[i] = (struct sp_json_member){sweep->settings.texts.items[i],
                                              json_string(sp_sweep_value(sweep, row->configuration, i))};
    return SP_JSON_OBJECT(
        {"configuration", sp_json_count(row->configuration + 1)}, {"settings", sp_json_object(settings)},
        {"time_s", sp_json_real(sp_moments_mean(&row->time))},
        {"margin_s", sp_json_real(sp_mean_margin(&row->time))}, {"verdict", json_string(verdict_of(row))},
        {"wall_s", sp_json_real(sp_moments_mean(&row->wall))}, {"runs", sp_json_count(row->time.count)},
        {"loss", sp_json_text(row->loss)}, {"loss_s", sp_json_real(row->loss_cost)},
        {"failed_runs", sp_json_count(row->failures)}, {"failure", sp_json_text(row->failure)},
        {"cpu_workers", sp_json_tally(workers_of(point))}, {"efficiency", sp_scaled_efficiency_json(point)},
        {"slowness", sp_slowness_json(point)});
}

static json_t *sweep_json(const struct sp_ranked_sweep *shown)
{
    json_t *configurations = json_array();
    SP_EACH (row, shown->ranking.rows)
        configurations = sp_json_append(configurations, configuration_json(shown, row));
    return SP_JSON_OBJECT(
        {"format", json_integer(SP_REPORT_FORMAT)},
        {"complete", json_boolean(shown->sweep->trials.count >= planned_runs(shown->sweep))},
        {"measure", json_string(shown->ranking.traced ? "makespan" : "wall")},
        {"configurations", configurations}, {"findings", sp_findings_json(&shown->swept.findings, NULL)});
}

int sp_sweep_print(FILE *stream, const struct sp_sweep *sweep, const char *folder,
                   enum sp_sweep_format format)
{
    struct sp_ranked_sweep shown = {.sweep = sweep, .folder = folder};
    int status = sp_ranked_sweep_build(&shown);
    if (!status && sweep->is_search && format != SP_SWEEP_CSV)
        status = sp_tuning_print(stream, &shown, format == SP_SWEEP_JSON);
    else if (!status)
        status = format == SP_SWEEP_JSON ? sp_json_print(stream, sweep_json(&shown))
                                         : print_table(stream, &shown, format == SP_SWEEP_CSV);
    sp_ranked_sweep_free(&shown);
    return status;
}
