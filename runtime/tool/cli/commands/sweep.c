#include "tool/cli/commands/sweep.h"

#include "core/base/clock.h"
#include "core/model/totals.h"
#include "tool/analysis/diagnosis/analysis.h"
#include "tool/cli/answer.h"
#include "tool/cli/grid.h"
#include "tool/cli/process.h"
#include "tool/cli/repeat.h"
#include "tool/report/html/html.h"
#include "tool/store/sweep_folder.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define DEFAULT_OUTPUT "starprof-sweeps"

enum {
    DEFAULT_REPEATS = 5
};

struct sweeping {
    struct sp_sweep sweep;
    char *folder;
    enum sp_sweep_format format;
    struct sp_measuring measuring; /* what all runs share */
    struct sp_job series;          /* one key serves every configuration, as each has its own folder */
    int64_t begun;
    int refusal; /* the exit status for a program that cannot be started */
};

static int write_sweep(FILE *stream, const void *what)
{
    const struct sweeping *sweeping = what;
    if (sweeping->format == SP_SWEEP_HTML)
        return sp_sweep_html(stream, &sweeping->sweep, sweeping->folder);
    return sp_sweep_print(stream, &sweeping->sweep, sweeping->folder, sweeping->format);
}

bool sp_cli_is_sweep(const char *path)
{
    size_t count;
    struct sp_run run = {0};
    struct sp_error unused;
    char *folder = sp_sweep_find(path, &count);
    bool has_run = folder && !sp_run_find(&run, path, &unused), is_sweep = folder && !has_run;
    if (has_run)
        sp_message("%s holds runs and sweeps; for the newest sweep, give %s", path, folder);
    sp_run_free(&run);
    free(folder);
    return is_sweep;
}

int sp_cli_report_sweep(const char *path, enum sp_sweep_format format, const char *output)
{
    size_t count;
    struct sp_error error;
    struct sweeping stored = {.folder = sp_sweep_find(path, &count), .format = format};
    if (!stored.folder)
        return sp_cli_fail("%s holds no sweep", path);
    if (count > 1)
        sp_message("%s holds %zu sweeps; this is the newest, %s", path, count, stored.folder);
    int status = sp_sweep_read(&stored.sweep, stored.folder, &error)
                     ? sp_cli_fail("%s", error.text)
                     : sp_cli_write(output, write_sweep, &stored);
    sp_sweep_free(&stored.sweep);
    free(stored.folder);
    return status;
}

/* StarPU falls back to its default for a name that it does not know, and a program may bring its own policy.
 */
static bool ignores_scheduler(const struct sp_profile *profile)
{
    const char *asked = sp_run_setting(profile, "STARPU_SCHED"), *used = sp_run_scheduler(profile);
    if (!asked || !*used || sp_run_setting(profile, "STARPU_SCHED_LIB"))
        return false;
    return strcmp(used, strncmp(asked, "heft", strlen("heft")) == 0 ? "dmda" : asked) != 0;
}

/* Fills in the trial's figures, and gives why there are none, or NULL. */
static const char *read_figures(struct sp_trial *trial, const struct sp_sweep *sweep, const char *folder)
{
    struct sp_run run;
    struct sp_totals totals = {0};
    struct sp_analysis analysis = {0};
    struct sp_error error;
    const char *failure = NULL;
    if (sp_run_load(&run, folder, SP_TRACE_IF_STORED, &error) || !sp_run_is_complete(&run))
        failure = "incomplete run";
    else if (sp_totals_build(&totals, &run.profile, SP_ALL_RANKS) ||
             (run.traced && sp_analyse(&analysis, &run.profile, &run.trace)))
        failure = "too large to analyse";
    else if (!totals.tasks.time.count)
        failure = "no task ran";
    else if (sp_names_find(&sweep->settings, "STARPU_SCHED") != SP_NONE && ignores_scheduler(&run.profile))
        failure = "StarPU ran another scheduler";
    if (!failure) {
        trial->wall = totals.wall;
        trial->makespan = analysis.task_count ? analysis.makespan : NAN;
    }
    if (!failure && analysis.findings.count) {
        trial->loss = sp_finding_name(analysis.findings.items->kind);
        trial->loss_cost = analysis.findings.items->cost;
    }
    sp_analysis_free(&analysis);
    sp_totals_free(&totals);
    sp_run_free(&run);
    return failure;
}

static void show_progress(const struct sweeping *sweeping, const struct sp_trial *trial)
{
    const struct sp_sweep *sweep = &sweeping->sweep;
    size_t done = sweep->trials.count, planned = sp_sweep_configurations(sweep) * sweep->repeats;
    double left = sp_seconds(sp_clock_ns() - sweeping->begun) / (double)done * (double)(planned - done);
    char *label = sp_sweep_label(sweep, trial->configuration), outlook[48] = "";
    if (left >= 1)
        snprintf(outlook, sizeof outlook, "; about %.0f %s to go", left < 120 ? left : left / 60,
                 left < 120 ? "s" : "min");
    struct sp_shown time = sp_shown(SP_UNIT_SECONDS, isnan(trial->makespan) ? trial->wall : trial->makespan);
    sp_progress_end();
    sp_message("run %zu of %zu, %s: %s%s%s", done, planned, label ? label : "",
               trial->failure ? "failed, " : "", trial->failure ? trial->failure : time.text, outlook);
    free(label);
}

/* `member` is the folder of the run that the program stored, or NULL. */
static int record(struct sweeping *sweeping, size_t configuration, const struct sp_measured *outcome,
                  const char *member, struct sp_error *error)
{
    struct sp_shown ending = sp_shown_ending(outcome->wait_status);
    struct sp_trial trial = {.configuration = configuration, .wall = NAN, .makespan = NAN, .loss_cost = NAN};
    sp_progress_begin("Analysing the run");
    trial.failure = !outcome->started         ? "cannot be started"
                    : outcome->wait_status    ? ending.text
                    : outcome->without_starpu ? "no StarPU ran"
                    : !member                 ? "no run was stored"
                                              : read_figures(&trial, &sweeping->sweep, member);
    if (sp_sweep_add_trial(&sweeping->sweep, &trial))
        return sp_fail(error, -ENOMEM, "there is not enough memory");
    show_progress(sweeping, &trial);
    return sp_sweep_append(sweeping->folder, &trial, error);
}

static int measure(struct sweeping *sweeping, size_t configuration, const struct sp_measuring *measuring,
                   struct sp_error *error)
{
    struct sp_measured outcome;
    char *member;
    sp_progress_begin("Running the program");
    int status = sp_measure_repetition(&outcome, &member, measuring, &sweeping->series, error);
    sp_progress_end();
    /* If the program's name is swept, others may start. */
    if (status && !outcome.started && strcmp(measuring->program[0], sweeping->measuring.program[0]) != 0) {
        sp_message("%s", error->text);
        status = 0;
    }
    if (status && !outcome.started)
        sweeping->refusal = WEXITSTATUS(outcome.wait_status);
    /* A run that the user cut short says nothing of its configuration. */
    if (!status && !sp_process_stop_request())
        status = record(sweeping, configuration, &outcome, member, error);
    free(member);
    sp_measured_free(&outcome);
    return status;
}

static int try_configuration(struct sweeping *sweeping, size_t configuration, size_t round,
                             struct sp_error *error)
{
    struct sp_grid_point point;
    char *directory = sp_sweep_runs_folder(sweeping->folder, configuration);
    char *log = sp_sweep_log(sweeping->folder, configuration, round);
    int status = sp_grid_point_build(&point, &sweeping->sweep, configuration, sweeping->measuring.program);
    if (!status)
        status = directory && log ? sp_folder_create(directory) : -ENOMEM;
    if (status) {
        sp_error_set(error, "cannot prepare a run in %s: %s", sweeping->folder, strerror(-status));
    } else {
        struct sp_measuring measuring = sweeping->measuring;
        measuring.program = point.words.items;
        measuring.variables = point.variables;
        measuring.variable_count = point.variable_count;
        measuring.directory = directory;
        measuring.log = log;
        status = measure(sweeping, configuration, &measuring, error);
    }
    sp_grid_point_free(&point);
    free(log);
    free(directory);
    return status;
}

/* Round by round, so that a machine whose speed drifts meets every configuration alike. */
static int run_rounds(struct sweeping *sweeping, struct sp_error *error)
{
    size_t count = sp_sweep_configurations(&sweeping->sweep), repeats = sweeping->sweep.repeats;
    sp_message("sweeping %zu configuration%s %zu time%s, into %s", count, count == 1 ? "" : "s", repeats,
               repeats == 1 ? "" : "s", sweeping->folder);
    sweeping->begun = sp_clock_ns();
    int status = 0;
    for (size_t run = 0; !status && run < count * repeats && !sp_process_stop_request(); run++)
        status = try_configuration(sweeping, run % count, run / count, error);
    return status;
}

static int prepare(struct sweeping *sweeping, const struct sp_arguments *arguments, struct sp_error *error)
{
    static const struct sp_choice modes[] = {{"off", true}, {"stats", false}, {"trace", true}, {NULL, 0}};
    sweeping->series = sp_job_unique();
    sweeping->sweep.repeats = DEFAULT_REPEATS;
    int status = sp_read_repeats(sp_cli_option(arguments, "repeat"), &sweeping->sweep.repeats, error);
    status = status ? status : sp_grid_read(&sweeping->sweep, arguments, error);
    bool sweeps_mode = sp_names_find(&sweeping->sweep.settings, "STARPROF_MODE") != SP_NONE;
    sweeping->measuring = (struct sp_measuring){
        .program = arguments->operands,
        .trace = !sweeps_mode && sp_choice_from_variable("STARPROF_MODE", modes, false, true),
        .launch = sp_launch_from_environment()};
    status = status ? status : sp_repeating_begin(&sweeping->measuring.launch, "sweep --set NAME=A,B", error);
    const char *directory = sp_output_directory(sp_cli_option(arguments, "output"), DEFAULT_OUTPUT);
    return status ? status : sp_sweep_create(&sweeping->folder, directory, &sweeping->sweep, error);
}

static bool has_success(const struct sp_sweep *sweep)
{
    SP_EACH (trial, sweep->trials)
        if (!trial->failure)
            return true;
    return false;
}

static int sweep(const struct sp_arguments *arguments)
{
    bool json;
    if (!sp_cli_option(arguments, "set"))
        return sp_cli_misuse(arguments, "sweep needs a --set, as in --set STARPU_SCHED=lws,dmda");
    if (sp_cli_wants_json(arguments, &json))
        return SP_EXIT_BAD_INPUT;
    struct sweeping sweeping = {.format = json ? SP_SWEEP_JSON : SP_SWEEP_TEXT, .refusal = SP_EXIT_BAD_INPUT};
    struct sp_error error;
    int status = SP_EXIT_OK;
    if (prepare(&sweeping, arguments, &error) || run_rounds(&sweeping, &error)) {
        sp_message("%s", error.text);
        status = sweeping.refusal;
    }
    signal(SIGXFSZ, SIG_IGN);
    if ((!status || sweeping.sweep.trials.count) && sp_cli_write(NULL, write_sweep, &sweeping))
        status = SP_EXIT_BAD_INPUT;
    if (!status && !has_success(&sweeping.sweep))
        status = SP_EXIT_CHECK_FAILED;
    sp_sweep_free(&sweeping.sweep);
    free(sweeping.folder);
    return sp_process_stop_request() ? sp_process_end_like(W_EXITCODE(0, sp_process_stop_request())) : status;
}

const struct sp_command sp_command_sweep = {
    .name = "sweep",
    .usage = "[OPTION]... --set NAME=A,B,... -- PROGRAM ARGS...",
    .summary = "try every combination of settings, and rank them",
    .description =
        "Runs and traces the program with every combination of the values, in rounds, and prints one table: "
        "the "
        "fastest first, with a confidence interval, the main loss, and whether each is really slower than "
        "the "
        "first. NAME replaces {NAME} in the arguments if it stands there, and is an environment variable "
        "otherwise.\n"
        "A run that fails is a row. A sweep that is interrupted keeps what it has, and starprof report DIR "
        "prints the table again. The program's output goes to files in DIR. The exit status is 1 if every "
        "run "
        "failed.",
    .example = "starprof sweep --set NB=128,256 --set STARPU_SCHED=lws,dmda -- ./solver -b {NB}\n"
               "starprof sweep --set P=2,4 -- mpirun -np {P} starprof run -- ./solver",
    .options =
        (const struct sp_option[]){{"set", 0, "NAME=A,B,...",
                                    "A setting and its values; write \\, for a comma inside a value. Give it "
                                    "once for each of up to 16 "
                                    "settings, with up to 10,000 combinations."},
                                   {"repeat", 0, "N", "The runs of each combination. Default: 5."},
                                   {"output", 'o', "DIR",
                                    "Store the sweep there. Default: STARPROF_OUTPUT, else ./" DEFAULT_OUTPUT
                                    "."},
                                   {"format", 0, "FORMAT", "text or json. Default: text."},
                                   {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .takes_program = true,
    .run = sweep,
};
