#include "tool/cli/commands/sweep.h"

#include "core/base/clock.h"
#include "tool/cli/answer.h"
#include "tool/cli/grid.h"
#include "tool/cli/process.h"
#include "tool/cli/repeat.h"
#include "tool/cli/trials/trials.h"
#include "tool/report/html/html.h"
#include "tool/store/sweep_folder.h"

#include <math.h>
#include <signal.h>
#include <sys/wait.h>

enum {
    DEFAULT_REPEATS = 5
};

struct sweeping {
    struct sp_trials trials;
    enum sp_sweep_format format;
    bool traces;
    int64_t begun;
};

static int write_sweep(FILE *stream, const void *what)
{
    const struct sweeping *sweeping = what;
    if (sweeping->format == SP_SWEEP_HTML)
        return sp_sweep_html(stream, &sweeping->trials.sweep, sweeping->trials.folder);
    return sp_sweep_print(stream, &sweeping->trials.sweep, sweeping->trials.folder, sweeping->format);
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
    struct sweeping stored = {.trials.folder = sp_sweep_find(path, &count), .format = format};
    if (!stored.trials.folder)
        return sp_cli_fail("%s holds no sweep", path);
    if (count > 1)
        sp_message("%s holds %zu sweeps; this is the newest, %s", path, count, stored.trials.folder);
    int status = sp_sweep_read(&stored.trials.sweep, stored.trials.folder, &error)
                     ? sp_cli_fail("%s", error.text)
                     : sp_cli_write(output, write_sweep, &stored);
    sp_trials_free(&stored.trials);
    return status;
}

static void show_progress(const struct sweeping *sweeping, const struct sp_trial *trial)
{
    const struct sp_sweep *sweep = &sweeping->trials.sweep;
    size_t done = sweep->trials.count, planned = sp_sweep_configurations(sweep) * sweep->repeats;
    double left = sp_seconds(sp_clock_ns() - sweeping->begun) / (double)done * (double)(planned - done);
    char *label = sp_sweep_label(sweep, trial->configuration), outlook[48] = "";
    if (left >= 1)
        snprintf(outlook, sizeof outlook, "; about %.0f %s to go", left < 120 ? left : left / 60,
                 left < 120 ? "s" : "min");
    struct sp_shown time = sp_shown(SP_UNIT_SECONDS, isnan(trial->makespan) ? trial->wall : trial->makespan);
    sp_message("run %zu of %zu, %s: %s%s%s", done, planned, label ? label : "",
               trial->failure ? "failed, " : "", trial->failure ? trial->failure : time.text, outlook);
    free(label);
}

static int try_configuration(struct sweeping *sweeping, size_t configuration, size_t round,
                             struct sp_error *error)
{
    struct sp_attempt attempt = {.configuration = configuration, .round = round, .trace = sweeping->traces};
    int status = sp_attempt_run(&attempt, &sweeping->trials, error);
    /* A run that the user cut short says nothing of its configuration. */
    if (!status && !sp_process_stop_request()) {
        status = sp_trials_record(&sweeping->trials, &attempt.trial, error);
        show_progress(sweeping, &attempt.trial);
    }
    sp_attempt_free(&attempt);
    return status;
}

/*
 * Round by round, so that a machine whose speed drifts meets every configuration alike. Every other round
 * goes backwards, since a run's speed may also depend on its place among the runs.
 */
static int run_rounds(struct sweeping *sweeping, struct sp_error *error)
{
    size_t count = sp_sweep_configurations(&sweeping->trials.sweep), repeats = sweeping->trials.sweep.repeats;
    sp_message("sweeping %zu configuration%s %zu time%s, into %s", count, count == 1 ? "" : "s", repeats,
               repeats == 1 ? "" : "s", sweeping->trials.folder);
    sweeping->begun = sp_clock_ns();
    int status = 0;
    for (size_t run = 0; !status && run < count * repeats && !sp_process_stop_request(); run++) {
        size_t round = run / count;
        status = try_configuration(sweeping, round % 2 ? count - 1 - run % count : run % count, round, error);
    }
    return status;
}

static int prepare(struct sweeping *sweeping, const struct sp_arguments *arguments, struct sp_error *error)
{
    sweeping->trials.sweep.repeats = DEFAULT_REPEATS;
    int status = sp_read_repeats(sp_cli_option(arguments, "repeat"), &sweeping->trials.sweep.repeats, error);
    status = status ? status : sp_grid_read(&sweeping->trials.sweep, NULL, arguments, error);
    sweeping->traces =
        sp_names_find(&sweeping->trials.sweep.settings, "STARPROF_MODE") == SP_NONE && sp_may_trace();
    return status ? status : sp_trials_begin(&sweeping->trials, arguments, "sweep --set NAME=A,B", error);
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
    struct sweeping sweeping = {.format = json ? SP_SWEEP_JSON : SP_SWEEP_TEXT};
    struct sp_error error;
    int status = SP_EXIT_OK;
    if (prepare(&sweeping, arguments, &error) || run_rounds(&sweeping, &error)) {
        sp_message("%s", error.text);
        status = sweeping.trials.refusal ? sweeping.trials.refusal : SP_EXIT_BAD_INPUT;
    }
    signal(SIGXFSZ, SIG_IGN);
    if ((!status || sweeping.trials.sweep.trials.count) && sp_cli_write(NULL, write_sweep, &sweeping))
        status = SP_EXIT_BAD_INPUT;
    if (!status && !has_success(&sweeping.trials.sweep))
        status = SP_EXIT_CHECK_FAILED;
    sp_trials_free(&sweeping.trials);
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
        (const struct sp_option[]){
            {"set", 0, "NAME=A,B,...",
             "A setting and its values; write \\, for a comma inside a value. Give it "
             "once for each of up to 16 "
             "settings, with up to 10,000 combinations."},
            {"repeat", 0, "N", "The runs of each combination. Default: 5."},
            {"output", 'o', "DIR",
             "Store the sweep there. Default: STARPROF_OUTPUT, else ./" SP_DEFAULT_SWEEPS "."},
            {"format", 0, "FORMAT", "text or json. Default: text."},
            {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .takes_program = true,
    .run = sweep,
};
