#include "tool/report/tuning.h"

#include "core/account/verdict.h"
#include "core/render/text.h"
#include "tool/analysis/compare/statistics.h"
#include "tool/report/json.h"
#include "tool/store/sweep_folder.h"

#include <math.h>
#include <string.h>

static bool is_unconfirmed(const struct sp_tuning *tuning)
{
    return !tuning->is_proved && tuning->leader != SP_ORIGINAL;
}

/* A command cannot run without a number for its {NAME}, even if none beat the one that the search began at.
 */
static bool has_settings(const struct sp_tuning *tuning)
{
    return tuning->is_proved || (tuning->picked_start && tuning->ending == SP_ENDING_FINISHED);
}

const char *sp_tuning_script(const struct sp_sweep *sweep)
{
    return has_settings(&sweep->tuning) || is_unconfirmed(&sweep->tuning) ? sweep->tuning.script : NULL;
}

static const char *verdict_of(const struct sp_sweep *sweep, const struct sp_ranked *row)
{
    if (row->failures)
        return "failed";
    if (row->configuration == SP_ORIGINAL)
        return "original";
    if (row->configuration == sweep->tuning.leader)
        return sweep->tuning.is_proved ? "winner" : "leader";
    return row->time.count ? "lost" : "not run";
}

static void remark_on_gain(struct sp_tables *tables, const struct sp_sweep *sweep)
{
    const struct sp_tuning *tuning = &sweep->tuning;
    bool has_windows = !isnan(tuning->whole_before);
    sp_tables_remark(tables,
                     "#%zu takes %s in place of %s%s: a gain of %s (%s to %s, with %g%% confidence), by %zu "
                     "fresh pairs of runs.",
                     tuning->leader + 1, SP_SECONDS(tuning->after), SP_SECONDS(tuning->before),
                     has_windows ? " in the windows that the program marks" : "",
                     SP_SHARE(tuning->before - tuning->after, tuning->before),
                     SP_SHARE(tuning->least_gain, 1), SP_SHARE(tuning->most_gain, 1), 100 * (1 - SP_RISK),
                     tuning->pairs);
    if (has_windows)
        sp_tables_remark(tables, "The whole command takes %s in place of %s.",
                         SP_SECONDS(tuning->whole_after), SP_SECONDS(tuning->whole_before));
}

void sp_tuning_remarks(struct sp_tables *tables, const struct sp_sweep *sweep)
{
    const struct sp_tuning *tuning = &sweep->tuning;
    if (tuning->ending == SP_ENDING_FAILED)
        sp_tables_remark(tables, "The program failed with no setting changed, so the search ended.");
    else if (tuning->ending == SP_ENDING_INTERRUPTED)
        sp_tables_remark(tables, "Note: The search is incomplete.");
    else if (tuning->ending == SP_ENDING_BUDGET)
        sp_tables_remark(tables,
                         "Note: The budget of %s cut the search short; a larger --budget may find more.",
                         SP_SECONDS(tuning->budget));
    if (tuning->is_proved)
        remark_on_gain(tables, sweep);
    else if (is_unconfirmed(tuning))
        sp_tables_remark(tables, "#%zu leads, but fresh runs have not confirmed it: its lead may be chance.",
                         tuning->leader + 1);
    else if (sweep->candidates.count > 1 && tuning->ending != SP_ENDING_FAILED)
        sp_tables_remark(tables, "Nothing that was tried proved better than the original.");
    else if (tuning->ending == SP_ENDING_FINISHED)
        sp_tables_remark(tables, "Nothing is better than the original: no setting addresses what it loses.");
    if (tuning->remains)
        sp_tables_remark(tables, "What remains: %s", tuning->remains);
    if (tuning->needs_models)
        sp_tables_remark(tables,
                         "Its scheduler was judged with calibrated performance models, and yours are as "
                         "they were. Give the first runs STARPU_CALIBRATE=1.");
}

/* The ranking's rows in the order of their numbers, to be freed. NULL without memory. */
static struct sp_ranked *rows_in_order(const struct sp_ranked_sweep *shown)
{
    struct sp_ranked *rows = calloc(shown->ranking.rows.count + 1, sizeof *rows);
    SP_EACH (row, shown->ranking.rows)
        if (rows)
            rows[row->configuration] = *row;
    return rows;
}

static size_t count_differences(const struct sp_sweep *sweep, size_t one, size_t other)
{
    size_t count = 0;
    for (size_t setting = 0; setting < sweep->settings.texts.count; setting++)
        count +=
            sweep->candidates.items[one].values[setting] != sweep->candidates.items[other].values[setting];
    return count;
}

/* Whole lists of settings would not fit a line, so this is "#4 with NB=256", by the nearest row above. */
static char *describe(const struct sp_sweep *sweep, size_t configuration)
{
    if (configuration == SP_ORIGINAL)
        return sp_sweep_label(sweep, configuration);
    size_t base = SP_ORIGINAL;
    for (size_t other = 0; other < configuration; other++)
        if (count_differences(sweep, other, configuration) < count_differences(sweep, base, configuration))
            base = other;
    char *text = sp_text_format("#%zu", base + 1);
    for (size_t setting = 0; text && setting < sweep->settings.texts.count; setting++) {
        const char *name = sweep->settings.texts.items[setting];
        const char *value = sp_sweep_value(sweep, configuration, setting);
        if (strcmp(value, sp_sweep_value(sweep, base, setting)) == 0)
            continue;
        char *start = text;
        text = *value ? sp_text_format("%s, %s=%s", start, name, value)
                      : sp_text_format("%s, without %s", start, name);
        free(start);
    }
    return text;
}

static void add_row(struct sp_tables *tables, const struct sp_sweep *sweep, const struct sp_ranked *row)
{
    char *label = describe(sweep, row->configuration);
    tables->failed |= !label;
    sp_cell_count(tables, row->configuration + 1);
    sp_cell_number(tables, sp_moments_mean(&row->time));
    sp_cell_count(tables, row->time.count);
    sp_cell_text(tables, row->failure ? row->failure : verdict_of(sweep, row));
    sp_cell_text(tables, row->configuration == SP_ORIGINAL
                             ? NULL
                             : sweep->candidates.items[row->configuration].reason);
    sp_cell_text(tables, label && *label ? label : NULL);
    free(label);
}

static int print_text(FILE *stream, const struct sp_ranked_sweep *shown, const struct sp_ranked *rows)
{
    static const struct sp_column columns[] = {
        {"#", NULL, SP_UNIT_COUNT},      {"time", NULL, SP_UNIT_SECONDS},   {"runs", NULL, SP_UNIT_COUNT},
        {"verdict", NULL, SP_UNIT_TEXT}, {"tried for", NULL, SP_UNIT_TEXT}, {"settings", NULL, SP_UNIT_TEXT}};
    const struct sp_sweep *sweep = shown->sweep;
    struct sp_tables tables = {0};
    sp_tables_begin(&tables, "trials", "Configurations, as they were tried", columns, SP_LENGTH(columns));
    for (size_t i = 0; i < sweep->candidates.count; i++)
        add_row(&tables, sweep, &rows[i]);
    if (sweep->candidates.count > 1)
        sp_tables_remark(&tables,
                         "Verdicts compare runs within a round, so they may differ from these means.");
    sp_tables_remark(&tables, "The runs, and what the program printed, are in %s", shown->folder);
    sp_tables_begin(&tables, "result", "Result", NULL, 0);
    sp_tuning_remarks(&tables, sweep);
    int status = tables.failed ? -ENOMEM : sp_tables_print(stream, &tables);
    sp_tables_free(&tables);
    const char *script = sp_tuning_script(sweep);
    if (!status && script)
        fprintf(stream, "\n# For the job script%s\n%s\n",
                is_unconfirmed(&sweep->tuning) ? ", unconfirmed" : "", script);
    return status;
}

static json_t *trial_json(const struct sp_sweep *sweep, const struct sp_ranked *row)
{
    return SP_JSON_OBJECT(
        {"configuration", sp_json_count(row->configuration + 1)},
        {"settings", sp_sweep_settings_json(sweep, row->configuration)},
        {"reason", json_string(sweep->candidates.items[row->configuration].reason)},
        {"time_s", sp_json_real(sp_moments_mean(&row->time))}, {"runs", sp_json_count(row->time.count)},
        {"verdict", json_string(verdict_of(sweep, row))}, {"failure", sp_json_text(row->failure)});
}

static json_t *tuning_json(const struct sp_sweep *sweep, const struct sp_ranked *rows)
{
    const struct sp_tuning *tuning = &sweep->tuning;
    json_t *trials = json_array();
    for (size_t i = 0; i < sweep->candidates.count; i++)
        trials = sp_json_append(trials, trial_json(sweep, &rows[i]));
#define MEMBER(member, key) {key, sp_json_real(tuning->member)},
    return SP_JSON_OBJECT(
        {"format", json_integer(SP_REPORT_FORMAT)}, {"ending", json_string(sp_ending_names[tuning->ending])},
        {"settings", has_settings(tuning) ? sp_sweep_settings_json(sweep, tuning->leader) : json_object()},
        {"script", sp_json_text(has_settings(tuning) ? tuning->script : NULL)},
        SP_TUNING_FIGURES(MEMBER){"pairs", sp_json_count(tuning->pairs)},
        {"loss", sp_json_text(tuning->loss)}, {"remains", sp_json_text(tuning->remains)}, {"trials", trials});
#undef MEMBER
}

int sp_tuning_print(FILE *stream, const struct sp_ranked_sweep *shown, bool as_json)
{
    struct sp_ranked *rows = rows_in_order(shown);
    if (!rows)
        return -ENOMEM;
    int status =
        as_json ? sp_json_print(stream, tuning_json(shown->sweep, rows)) : print_text(stream, shown, rows);
    free(rows);
    return status;
}
