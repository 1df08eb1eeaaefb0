#include "tool/cli/answer.h"
#include "tool/cli/trials/models.h"
#include "tool/cli/trials/tuner.h"
#include "tool/report/sweep.h"
#include "tool/store/sweep_folder.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

struct request {
    struct sp_sweep values; /* of --set, and the start of each range */
    sp_ranges ranges;
    struct sp_advice moves;
    struct sp_trials trials;
    bool json;
};

static int read_budget(const char *given, double *budget, struct sp_error *error)
{
    *budget = given ? sp_cli_number(given, 's') : NAN;
    return given && !(*budget > 0)
               ? sp_fail(error, -EINVAL, "--budget takes a positive number of seconds, as in 600, not \"%s\"",
                         given)
               : 0;
}

static const struct sp_range *range_named(const struct request *request, const char *name)
{
    SP_EACH (range, request->ranges)
        if (strcmp(range->name, name) == 0)
            return range;
    return NULL;
}

/* The original leaves every variable as the user has it, but needs a value for each {NAME}. */
static int plan(struct request *request, char *const *program, struct sp_error *error)
{
    struct sp_sweep *sweep = &request->trials.sweep;
    struct sp_setting original[SP_MAX_GIVEN_SETTINGS];
    size_t count = 0;
    for (size_t setting = 0; setting < request->values.settings.texts.count; setting++) {
        const char *name = request->values.settings.texts.items[setting];
        const struct sp_names *values = &request->values.values[setting];
        const struct sp_range *range = range_named(request, name);
        bool is_variable = !sp_grid_stands_in(name, program);
        if (is_variable && (strcmp(name, "STARPROF_MODE") == 0 || strcmp(name, SP_MODELS_VARIABLE) == 0))
            return sp_fail(error, -EINVAL, "tune sets %s itself; give it one value, in the environment",
                           name);
        if (!is_variable || (range && range->has_start))
            original[count++] = (struct sp_setting){name, values->texts.items[0]};
        sweep->tuning.picked_start |= !is_variable && range && !range->has_start;
        const char *own = is_variable ? getenv(name) : NULL;
        for (size_t i = 0; !range && i < values->texts.count; i++) {
            /* An empty value undoes a move, and still marks the name as the user's. */
            bool is_own = own && strcmp(own, values->texts.items[i]) == 0;
            sp_advice_begin(&request->moves, SP_TIER_GIVEN, "given");
            sp_advice_set(&request->moves, name, "%s", is_own ? "" : values->texts.items[i]);
        }
    }
    size_t configuration;
    return request->moves.failed || sp_sweep_add_candidate(sweep, original, count, "original", &configuration)
               ? sp_fail(error, -ENOMEM, "there is not enough memory")
               : 0;
}

static int search(struct request *request, const struct sp_arguments *arguments, struct sp_error *error)
{
    struct sp_trials *trials = &request->trials;
    trials->sweep = (struct sp_sweep){.is_search = true, .repeats = 1, .tuning = sp_tuning_unknown()};
    int status = read_budget(sp_cli_option(arguments, "budget"), &trials->sweep.tuning.budget, error);
    status = status ? status : sp_grid_read(&request->values, &request->ranges, arguments, error);
    status = status ? status : plan(request, arguments->operands, error);
    status = status ? status : sp_trials_begin(trials, arguments, "tune", error);
    if (status)
        return status;
    sp_message("searching for settings, into %s", trials->folder);
    return sp_tune(trials, &request->moves, &request->ranges, error);
}

static int write_result(FILE *stream, const void *what)
{
    const struct request *request = what;
    return sp_sweep_print(stream, &request->trials.sweep, request->trials.folder,
                          request->json ? SP_SWEEP_JSON : SP_SWEEP_TEXT);
}

/* Says why a search had nothing to compare with, and gives the exit status. */
static int explain_ending(const struct sp_trials *trials)
{
    const struct sp_tuning *tuning = &trials->sweep.tuning;
    if (tuning->ending == SP_ENDING_BUDGET && isnan(tuning->before)) {
        sp_message(
            "the budget ended before the original had run; a search needs the time of 15 runs or more");
        return SP_EXIT_CHECK_FAILED;
    }
    size_t round = 0;
    SP_EACH (trial, trials->sweep.trials) {
        if (trial->configuration == SP_ORIGINAL && trial->failure) {
            char *log = sp_sweep_log(trials->folder, SP_ORIGINAL, round);
            sp_message("the original failed (%s); its output is in %s", trial->failure, log ? log : "");
            free(log);
            return SP_EXIT_CHECK_FAILED;
        }
        round += trial->configuration == SP_ORIGINAL;
    }
    return SP_EXIT_OK;
}

static int tune(const struct sp_arguments *arguments)
{
    struct request request = {0};
    if (sp_cli_wants_json(arguments, &request.json))
        return SP_EXIT_BAD_INPUT;
    struct sp_error error;
    int status = SP_EXIT_OK;
    if (search(&request, arguments, &error)) {
        sp_message("%s", error.text);
        status = request.trials.refusal ? request.trials.refusal : SP_EXIT_BAD_INPUT;
    }
    signal(SIGXFSZ, SIG_IGN);
    if ((!status || request.trials.sweep.trials.count) && sp_cli_write(NULL, write_result, &request))
        status = SP_EXIT_BAD_INPUT;
    status = status ? status : explain_ending(&request.trials);
    sp_trials_free(&request.trials);
    sp_advice_free(&request.moves);
    sp_array_free(&request.ranges);
    sp_sweep_free(&request.values);
    return sp_process_stop_request() ? sp_process_end_like(W_EXITCODE(0, sp_process_stop_request())) : status;
}

const struct sp_command sp_command_tune = {
    .name = "tune",
    .usage = "[OPTION]... -- PROGRAM ARGS...",
    .summary = "find settings that make a program faster, and prove it",
    .description =
        "Runs the program, and tries the settings that its findings carry, then the others that could matter "
        "for its largest losses. Candidates race, and the winner is confirmed against the original on fresh "
        "runs. It ends with the lines for a job script, the gain with its confidence interval, and the loss "
        "that remains.\n"
        "The time that counts is the whole command's, or that of the windows which the program marks. The "
        "program runs dozens of times, with its output in files in DIR. A candidate that fails or runs far "
        "too "
        "long has lost. An interrupted search keeps what it has, and starprof report DIR prints it again. "
        "The "
        "exit status is 1 if the original fails, or outlasts the budget.",
    .example = "starprof tune -- ./solver\n"
               "starprof tune --budget 300 --range NB=64:2048 -- ./solver -b {NB}\n"
               "starprof tune -- mpirun -np 4 starprof run -- ./solver",
    .options =
        (const struct sp_option[]){
            {"range", 0, "NAME=LOW:HIGH",
             "Search a whole number, which replaces {NAME} in the arguments, or else is a variable. Add "
             "--set "
             "NAME=N to start from N, and to have the gain over that."},
            {"set", 0, "NAME=A,B,...",
             "Also try these values, as in sweep. For a {NAME}, the first is the original's."},
            {"budget", 0, "SECONDS",
             "The longest time to search. Default: 600, or that of 50 runs if it is more."},
            {"output", 'o', "DIR",
             "Store the search there. Default: STARPROF_OUTPUT, else ./" SP_DEFAULT_SWEEPS "."},
            {"format", 0, "FORMAT", "text or json. Default: text."},
            {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .takes_program = true,
    .run = tune,
};
