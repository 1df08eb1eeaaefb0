#include "cli/answer.h"

#include "report/comparison.h"

#include <math.h>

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

/* Frees the trace once it is analysed, so that only one is in memory at a time. */
static int load(struct sp_compared_run *compared, struct sp_run *run, struct sp_analysis *analysis,
                const char *path)
{
    if (sp_cli_load(run, path, SP_TRACE_IF_STORED))
        return SP_EXIT_BAD_INPUT;
    *compared = (struct sp_compared_run){&run->profile, run->traced ? analysis : NULL};
    sp_progress_begin("Analysing the trace");
    int failed = run->traced && sp_analyse(analysis, &run->profile, &run->trace);
    sp_progress_end();
    sp_trace_free(&run->trace);
    return failed ? sp_cli_fail("there is not enough memory to analyse %s", path) : SP_EXIT_OK;
}

static int print(const struct sp_comparison *comparison, bool json)
{
    if (json)
        return sp_cli_print_json(sp_comparison_json(comparison));
    struct sp_tables tables = {0};
    sp_comparison_tables(&tables, comparison);
    return sp_cli_print_tables(&tables);
}

/* A run that was killed, or measured nothing, must not pass for a fast one. NULL if it can be judged. */
static const char *flaw_of(const struct sp_comparison *comparison, int which)
{
    if (!comparison->complete[which])
        return "the run is incomplete";
    if (!(comparison->run.time[which] > 0))
        return "it measured no time";
    if (!comparison->has_tasks[which] && comparison->has_tasks[!which])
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
    sp_message("regression: the %s grew by %s, and the limit is %g%%",
               comparison->traced ? "makespan" : "wall time",
               sp_shown(SP_UNIT_SHARE, sp_change_delta(run) / run->time[SP_BEFORE]).text, percent);
    return SP_EXIT_CHECK_FAILED;
}

static int diff(const struct sp_arguments *arguments)
{
    struct sp_run runs[SP_SIDES] = {0};
    struct sp_analysis analyses[SP_SIDES] = {0};
    struct sp_compared_run compared[SP_SIDES];
    struct sp_comparison comparison = {0};
    double percent = NAN;
    bool json;
    int status = sp_cli_wants_json(arguments, &json);
    status = status ? status : read_limit(arguments, &percent);
    for (int which = 0; !status && which < SP_SIDES; which++)
        status = load(&compared[which], &runs[which], &analyses[which], arguments->operands[which]);
    if (!status && sp_compare(&comparison, compared))
        status = sp_cli_fail("there is not enough memory");
    status = status ? status : print(&comparison, json);
    if (!status && !isnan(percent))
        status = check(&comparison, arguments->operands, percent);

    sp_comparison_free(&comparison);
    for (int which = 0; which < SP_SIDES; which++) {
        sp_analysis_free(&analyses[which]);
        sp_run_free(&runs[which]);
    }
    return status;
}

const struct sp_command sp_command_diff = {
    .name = "diff",
    .usage = "BEFORE AFTER [--fail-above PERCENT] [--format text|json]",
    .summary = "compare two runs, and rank what changed by the time lost",
    .description =
        "Says whether the kernels or the schedule got worse, ranks the changes by kernel, data size, "
        "region and idle cause, tells them from noise, and lists the settings that differ.\n"
        "BEFORE and AFTER are folders of profiles, or runs in one, as DIR/run-N. Data sizes and idle "
        "causes need a trace of both.",
    .example = "starprof diff before after\n"
               "starprof diff profile/run-1 profile/run-2 --fail-above 10",
    .options =
        (const struct sp_option[]){
            {"fail-above", 0, "PERCENT",
             "Exit with 1 if the run's time grew by more than this, and by more than noise. The time is the "
             "makespan if both runs have a trace, else the wall time."},
            {"format", 0, "FORMAT", "text or json. Default: text."},
            {0}},
    .min_operands = 2,
    .max_operands = 2,
    .run = diff,
};
