#include "tool/cli/trials/trials.h"
#include "tool/analysis/slices/slices.h"

#include "core/model/totals.h"
#include "tool/cli/repeat.h"
#include "tool/store/sweep_folder.h"

#include <math.h>
#include <string.h>
#include <sys/wait.h>

int sp_trials_begin(struct sp_trials *trials, const struct sp_arguments *arguments, const char *command,
                    struct sp_error *error)
{
    trials->series = sp_job_unique();
    trials->measuring =
        (struct sp_measuring){.program = arguments->operands, .launch = sp_launch_from_environment()};
    int status = sp_repeating_begin(&trials->measuring.launch, command, error);
    const char *directory = sp_output_directory(sp_cli_option(arguments, "output"), SP_DEFAULT_SWEEPS);
    return status ? status : sp_sweep_create(&trials->folder, directory, &trials->sweep, error);
}

int sp_trials_record(struct sp_trials *trials, const struct sp_trial *trial, struct sp_error *error)
{
    if (sp_sweep_add_trial(&trials->sweep, trial))
        return sp_fail(error, -ENOMEM, "there is not enough memory");
    return sp_sweep_append(trials->folder, trial, error);
}

void sp_trials_free(struct sp_trials *trials)
{
    sp_sweep_free(&trials->sweep);
    free(trials->folder);
}

bool sp_may_trace(void)
{
    static const struct sp_choice modes[] = {{"off", true}, {"stats", false}, {"trace", true}, {NULL, 0}};
    return sp_choice_from_variable("STARPROF_MODE", modes, false, true);
}

/* StarPU falls back to its default for a name that it does not know, and a program may bring its own policy.
 */
static bool ignores_scheduler(const struct sp_attempt *attempt, const struct sp_sweep *sweep)
{
    const struct sp_profile *profile = &attempt->run.profile;
    uint32_t setting = sp_names_find(&sweep->settings, "STARPU_SCHED");
    if (setting == SP_NONE || !*sp_sweep_value(sweep, attempt->configuration, setting))
        return false;
    const char *asked = sp_run_setting(profile, "STARPU_SCHED");
    const char *used = sp_run_scheduler(profile);
    if (!asked || !*used || sp_run_setting(profile, "STARPU_SCHED_LIB"))
        return false;
    return strcmp(used, strncmp(asked, "heft", strlen("heft")) == 0 ? "dmda" : asked) != 0;
}

/* Fills in the trial's figures, and gives why there are none, or NULL. */
static const char *read_figures(struct sp_attempt *attempt, const struct sp_sweep *sweep, const char *folder)
{
    struct sp_trial *trial = &attempt->trial;
    struct sp_run *run = &attempt->run;
    struct sp_analysis *analysis = &attempt->analysis;
    struct sp_totals totals = {0};
    struct sp_error error;
    const char *failure = NULL;
    if (sp_run_load(run, folder, SP_TRACE_IF_STORED, &error) || !sp_run_is_complete(run))
        failure = "incomplete run";
    else if (sp_totals_build(&totals, &run->profile, SP_ALL_RANKS) ||
             (run->traced && sp_run_analyse(analysis, run, &error)))
        failure = "too large to analyse";
    else if (!totals.tasks.time.count)
        failure = "no task ran";
    else if (ignores_scheduler(attempt, sweep))
        failure = "StarPU ran another scheduler";
    if (!failure) {
        trial->wall = totals.wall;
        trial->makespan = analysis->task_count ? analysis->makespan : NAN;
    }
    if (!failure && analysis->findings.count) {
        trial->loss = sp_finding_name(analysis->findings.items->kind);
        trial->loss_cost = analysis->findings.items->cost;
    }
    sp_totals_free(&totals);
    return failure;
}

/* `member` is the folder of the run that the program stored, or NULL. Gives the failure, or NULL. */
static const char *judge(struct sp_attempt *attempt, const struct sp_sweep *sweep,
                         const struct sp_measured *outcome, const char *member)
{
    attempt->ending = sp_shown_ending(outcome->wait_status);
    if (!outcome->started)
        return "cannot be started";
    if (outcome->time.overran)
        return "ran too long";
    if (outcome->wait_status)
        return attempt->ending.text;
    if (attempt->is_bare)
        return NULL;
    if (outcome->without_starpu)
        return "no StarPU ran";
    return member ? read_figures(attempt, sweep, member) : "no run was stored";
}

static int measure(struct sp_attempt *attempt, struct sp_trials *trials, const struct sp_measuring *measuring,
                   struct sp_error *error)
{
    struct sp_measured outcome;
    char *member;
    struct sp_job series = attempt->aside ? sp_job_unique() : trials->series;
    sp_progress_begin("Running the program");
    int status = sp_measure_repetition(&outcome, &member, measuring, &series, error);
    sp_progress_end();
    /* If the program's name is swept, others may start. */
    if (status && !outcome.started && strcmp(measuring->program[0], trials->measuring.program[0]) != 0) {
        sp_message("%s", error->text);
        status = 0;
    }
    if (status && !outcome.started)
        trials->refusal = WEXITSTATUS(outcome.wait_status);
    attempt->time = outcome.time;
    if (!status && !sp_process_stop_request()) {
        sp_progress_begin("Analysing the run");
        attempt->trial.failure = judge(attempt, &trials->sweep, &outcome, member);
        sp_progress_end();
    }
    free(member);
    sp_measured_free(&outcome);
    return status;
}

/* NULL without memory. */
static char *folder_of(const struct sp_attempt *attempt, const struct sp_trials *trials)
{
    char *folder = sp_sweep_runs_folder(trials->folder, attempt->configuration);
    if (!folder || !attempt->aside)
        return folder;
    char *inner = sp_text_format("%s/%s", folder, attempt->aside);
    free(folder);
    return inner;
}

int sp_attempt_run(struct sp_attempt *attempt, struct sp_trials *trials, struct sp_error *error)
{
    attempt->trial = (struct sp_trial){
        .configuration = attempt->configuration, .wall = NAN, .makespan = NAN, .loss_cost = NAN};
    struct sp_grid_point point;
    char *directory = folder_of(attempt, trials);
    char *log = sp_sweep_log(trials->folder, attempt->configuration, attempt->round);
    int status =
        sp_grid_point_build(&point, &trials->sweep, attempt->configuration, trials->measuring.program);
    if (!status)
        status = directory && log ? sp_folder_create(directory) : -ENOMEM;
    if (status) {
        sp_error_set(error, "cannot prepare a run in %s: %s", trials->folder, strerror(-status));
    } else {
        for (size_t i = 0; i < SP_LENGTH(attempt->variables); i++)
            if (attempt->variables[i].name)
                point.variables[point.variable_count++] = attempt->variables[i];
        struct sp_measuring measuring = trials->measuring;
        measuring.program = point.words.items;
        measuring.variables = point.variables;
        measuring.variable_count = point.variable_count;
        measuring.directory = directory;
        measuring.log = log;
        measuring.trace = attempt->trace;
        measuring.preloads_nothing = attempt->is_bare;
        measuring.time_limit = attempt->time_limit;
        status = measure(attempt, trials, &measuring, error);
    }
    sp_grid_point_free(&point);
    free(log);
    free(directory);
    return status;
}

void sp_attempt_free(struct sp_attempt *attempt)
{
    sp_analysis_free(&attempt->analysis);
    sp_run_free(&attempt->run);
}
