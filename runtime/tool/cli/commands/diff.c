#include "tool/cli/answer.h"

#include "tool/analysis/slices/slices.h"
#include "tool/cli/narrowing.h"
#include "tool/report/html/html.h"
#include "tool/report/json.h"
#include "tool/store/series.h"

#include <math.h>
#include <string.h>

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_HTML
};

static const struct sp_choice formats[] = {
    {"text", FORMAT_TEXT}, {"json", FORMAT_JSON}, {"html", FORMAT_HTML}, {NULL, 0}};

/* Leaves `percent` NAN without the option. */
static int read_limit(const struct sp_arguments *arguments, double *percent)
{
    const char *given = sp_cli_option(arguments, "fail-above");
    *percent = given ? sp_cli_number(given, '%') : NAN;
    if (given && !(*percent >= 0))
        return sp_cli_fail(
            "--fail-above takes a percentage that is not negative, as in 10 or 2.5, not \"%s\"", given);
    return SP_EXIT_OK;
}

static int add_run(struct sp_comparison *comparison, enum sp_side which, struct sp_run *run)
{
    struct sp_analysis analysis = {0};
    comparison->narrowed |= run->trace.part.stage_ends.count > 0;
    sp_progress_begin("Analysing the trace");
    struct sp_error error;
    int status = SP_EXIT_OK;
    if (run->traced && sp_run_measure(&analysis, run, &error))
        status = sp_cli_fail("%s", error.text);
    else if (sp_comparison_add(comparison, which, &run->profile, run->traced ? &analysis : NULL))
        status = sp_cli_fail("there is not enough memory to analyse %s", run->folder);
    sp_analysis_free(&analysis);
    return status;
}

/* Only one run is in memory at a time. */
static int add_series(struct sp_comparison *comparison, enum sp_side which, const sp_series *series,
                      const struct sp_arguments *arguments)
{
    int status = SP_EXIT_OK;
    SP_EACH (member, *series) {
        struct sp_run run = {0};
        if (!status && !member->failed)
            status = sp_cli_load_part(&run, arguments, member->folder, SP_TRACE_IF_STORED);
        if (!status && sp_run_is_complete(&run))
            status = add_run(comparison, which, &run);
        else
            comparison->sides[which].left_out++;
        sp_run_free(&run);
    }
    return status;
}

/* Gives the key of the side's series, which stays empty for a single run. */
static int add_side(struct sp_comparison *comparison, enum sp_side which,
                    const struct sp_arguments *arguments, struct sp_job *key)
{
    const char *path = arguments->operands[which];
    struct sp_compared_side *side = &comparison->sides[which];
    struct sp_run run = {0};
    sp_series series = {0};
    int status = sp_series_find(&series, path) ? sp_cli_fail("there is not enough memory")
                                               : add_series(comparison, which, &series, arguments);
    if (series.count)
        *key = series.items->series;
    /* Of a series in which every run failed, the newest still shows how far it came. */
    if (!status && !side->runs) {
        status = sp_cli_load_part(&run, arguments, path, SP_TRACE_IF_STORED);
        status = status ? status : add_run(comparison, which, &run);
        side->incomplete = side->incomplete || side->left_out;
        side->left_out -= side->left_out > 0;
    }
    sp_run_free(&run);
    sp_series_free(&series);
    return status;
}

struct answer {
    const struct sp_comparison *comparison;
    char *const *paths;
    unsigned format;
};

static int write_answer(FILE *stream, const void *what)
{
    const struct answer *answer = what;
    if (answer->format == FORMAT_HTML)
        return sp_comparison_html(stream, answer->comparison, answer->paths);
    if (answer->format == FORMAT_JSON)
        return sp_json_print(stream, sp_comparison_json(answer->comparison));
    struct sp_tables tables = {0};
    struct sp_shown_scaling scaling;
    sp_comparison_tables(&tables, answer->comparison, &scaling);
    int status = tables.failed ? -ENOMEM : sp_tables_print(stream, &tables);
    sp_tables_free(&tables);
    return status;
}

/* A run that was killed, or measured nothing, must not pass for a fast one. NULL if it can be judged. */
static const char *flaw_of(const struct sp_comparison *comparison, int which)
{
    const struct sp_compared_side *sides = comparison->sides;
    if (sides[which].incomplete)
        return "the run is incomplete";
    if (sides[which].left_out)
        return "a run of the series failed, or is incomplete";
    if (!(comparison->run.time[which] > 0))
        return "it measured no time";
    if (sides[which].taskless && !sides[!which].taskless)
        return "it measured no task, unlike the other run";
    return NULL;
}

static int check(const struct sp_comparison *comparison, char *const *paths, double percent)
{
    const struct sp_change *run = &comparison->run;
    for (int which = 0; which < SP_SIDES; which++)
        if (flaw_of(comparison, which))
            return sp_cli_fail("--fail-above cannot judge %s: %s; run the program again", paths[which],
                               flaw_of(comparison, which));
    if (!sp_comparison_regressed(comparison, percent / 100))
        return SP_EXIT_OK;
    sp_message("regression: the %s grew by %s, and the limit is %g%%", sp_measure_name(comparison->traced),
               sp_shown(SP_UNIT_SHARE, sp_change_delta(run) / run->time[SP_BEFORE]).text, percent);
    return SP_EXIT_CHECK_FAILED;
}

static int diff(const struct sp_arguments *arguments)
{
    struct sp_comparison comparison = {0};
    double percent = NAN;
    struct sp_job keys[SP_SIDES] = {0};
    const char *output = sp_cli_option(arguments, "output");
    struct answer answer = {&comparison, arguments->operands, sp_cli_format_of(output, formats, FORMAT_TEXT)};
    int status = sp_cli_choice(arguments, "format", formats, false, &answer.format);
    status = status ? status : read_limit(arguments, &percent);
    for (enum sp_side which = 0; !status && which < SP_SIDES; which++)
        status = add_side(&comparison, which, arguments, &keys[which]);
    comparison.alternated = *keys[SP_BEFORE].key && strcmp(keys[SP_BEFORE].key, keys[SP_AFTER].key) == 0;
    if (!status && sp_comparison_judge(&comparison))
        status = sp_cli_fail("there is not enough memory");
    status = status ? status : sp_cli_write(output, write_answer, &answer);
    if (!status && !isnan(percent))
        status = check(&comparison, arguments->operands, percent);

    sp_comparison_free(&comparison);
    return status;
}

const struct sp_command sp_command_diff = {
    .name = "diff",
    .usage = "BEFORE AFTER [--fail-above PERCENT] [OPTION]...",
    .summary = "compare two runs or series, and rank what changed by the time lost",
    .description =
        "Says whether the kernels or the schedule got worse, ranks the changes by kernel, data size, "
        "region and idle cause, tells them from noise, and lists the settings that differ.\n"
        "BEFORE and AFTER are folders of profiles, or runs in one, as DIR/run-N. A folder whose newest run "
        "is from run --repeat stands for that whole series, whose spread counts in the noise. "
        "Where the numbers of workers differ, it says whether kernels slow each other. Data sizes and idle "
        "causes need a trace of every run.",
    .example = "starprof diff before after\n"
               "starprof diff before after -o diff.html\n"
               "starprof diff profile/run-1 profile/run-2 --fail-above 10",
    .options =
        (const struct sp_option[]){
            {"fail-above", 0, "PERCENT",
             "Exit with 1 if the run's time grew by more than this, and by more than noise. The time is the "
             "makespan if both runs have a trace, else the wall time."},
            {"format", 0, "FORMAT", "text, json or html. Default: as FILE's name ends, else text."},
            {"output", 'o', "FILE", "Write there instead of to standard output."},
            SP_NARROWING_OPTIONS,
            {0}},
    .min_operands = 2,
    .max_operands = 2,
    .run = diff,
};
