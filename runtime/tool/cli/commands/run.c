#include "config.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/store/journal.h"
#include "tool/adapt/builds.h"
#include "tool/analysis/compare/statistics.h"
#include "tool/analysis/slices/slices.h"
#include "tool/cli/commands/report.h"
#include "tool/cli/fxt.h"
#include "tool/cli/process.h"
#include "tool/cli/repeat.h"
#include "tool/model/parallel.h"
#include "tool/store/last_rank.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* Gives whether the program's StarPU has FxT. Unless it is the install's own, its tool tells, and is given.
 */
static bool find_fxt(const struct sp_measuring *plan, char **tool)
{
    struct sp_target target;
    bool is_chosen,
        is_other = sp_measuring_target(&target, plan, &is_chosen) && !sp_build_has_own_starpu(&target);
    *tool = is_other ? sp_target_command(&target, "starpu_fxt_tool") : NULL;
    return is_other ? *tool != NULL : SP_HAVE_FXT;
}

static void convert_fxt(const char *folder, const struct sp_measuring *plan)
{
    struct sp_error error;
    char *tool;
    find_fxt(plan, &tool);
    int status = sp_fxt_convert_run(tool, folder, &error);
    free(tool);
    if (status) {
        sp_message("%s", error.text);
        return;
    }
    char *word = sp_text_shell_word(folder);
    sp_message("FxT's trace is converted; open it with: starprof view %s", word ? word : folder);
    free(word);
}

static void report_run(const char *folder, const struct sp_measuring *plan, bool converts_fxt)
{
    if (sp_cli_print_report(folder))
        return;
    sp_message("the profile is stored in %s", folder);
    if (converts_fxt)
        convert_fxt(folder, plan);
}

/* A job that is being cancelled gets a moment for its diagnosis, and then the report without it. */
static bool is_out_of_time(void)
{
    static _Atomic int64_t asked_at;
    if (sp_process_stop_request() && !asked_at)
        asked_at = sp_clock_ns();
    return asked_at && sp_seconds(sp_clock_ns() - asked_at) > 1;
}

static void finish_run(const char *folder, const struct sp_measuring *plan, bool has_failed)
{
    if (!plan->launch.launched) {
        report_run(folder, plan, plan->fxt);
        return;
    }
    /* When one rank fails, the launcher asks all others to stop before it kills them. */
    sp_process_defer_stopping();
    sp_cancel_jobs_when(is_out_of_time);
    if (!has_failed && !sp_process_stop_request() && (plan->trace || plan->sample))
        sp_summarise_rank(folder, plan->launch.rank);
    enum sp_turn turn = sp_last_rank_take_turn(folder, plan->mark.key, has_failed, sp_process_stop_request());
    if (turn == SP_TURN_NONE)
        return;
    report_run(folder, plan, plan->fxt && turn == SP_TURN_LAST);
    sp_last_rank_end_turn(folder);
}

static void finish_runs(const struct sp_measured *outcome, const struct sp_measuring *plan)
{
    /* Whatever becomes of the report, the exit status is the program's. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (outcome->without_starpu)
        sp_message("no StarPU ran, so nothing was measured: %s did not start a shared StarPU"
                   " on this host, or did so with the environment cleared",
                   plan->program[0]);
    SP_EACH (folder, outcome->folders)
        finish_run(*folder, plan, outcome->wait_status != 0);
}

/* This and run_series give a status as waitpid has it. */
static int run_once(const struct sp_measuring *plan)
{
    struct sp_measured outcome;
    struct sp_error error;
    if (sp_measure_program(&outcome, plan, &error))
        sp_message("%s", error.text);
    finish_runs(&outcome, plan);
    sp_measured_free(&outcome);
    return outcome.wait_status;
}

/* NAN unless the run is whole. */
static double wall_time_of(const char *folder)
{
    struct sp_run run;
    struct sp_error unused;
    double wall = NAN;
    if (!sp_run_load(&run, folder, SP_TRACE_IF_INCOMPLETE, &unused) && sp_run_is_complete(&run))
        SP_EACH (rank, run.profile.ranks)
            wall = fmax(wall, rank->wall);
    sp_run_free(&run);
    return wall;
}

/* Why the series cannot go on after a repetition that took that long, or NULL. */
static const char *obstacle_after(const struct sp_measured *outcome, const char *member, double wall)
{
    if (sp_process_stop_request())
        return "it was interrupted";
    if (outcome->wait_status)
        return "the program failed";
    return !member ? "no run was stored there" : isnan(wall) ? "that run is incomplete" : NULL;
}

/* Only the last repetition's report is printed. */
static int run_series(const struct sp_measuring *plan, size_t repeats)
{
    struct sp_job series = sp_job_unique();
    struct sp_moments walls = {0};
    const char *obstacle = NULL;
    int ending = 0;
    for (size_t number = 1; !obstacle && number <= repeats; number++) {
        struct sp_measured outcome;
        struct sp_error error;
        char *member;
        int status = sp_measure_repetition(&outcome, &member, plan, &series, &error);
        double wall = member ? wall_time_of(member) : NAN;
        obstacle = status ? error.text : obstacle_after(&outcome, member, wall);
        ending = outcome.wait_status;
        if (!obstacle) {
            sp_moments_add(&walls, wall);
            sp_message("run %zu of %zu: %s of wall time", number, repeats,
                       sp_shown(SP_UNIT_SECONDS, wall).text);
        }
        if (obstacle || number == repeats)
            finish_runs(&outcome, plan);
        if (obstacle)
            sp_message("the series in %s stops at run %zu of %zu: %s", plan->directory, number, repeats,
                       obstacle);
        free(member);
        sp_measured_free(&outcome);
    }
    if (!obstacle)
        sp_message("a series of %zu runs is stored in %s; their mean wall time is %s +/- %s", repeats,
                   plan->directory, sp_shown(SP_UNIT_SECONDS, walls.mean).text,
                   sp_shown(SP_UNIT_SECONDS, sp_mean_margin(&walls)).text);
    return ending ? ending : W_EXITCODE(0, sp_process_stop_request());
}

static int run(const struct sp_arguments *arguments)
{
    struct sp_measuring plan = {
        .program = arguments->operands,
        .directory = sp_output_directory(sp_cli_option(arguments, "output"), SP_DEFAULT_OUTPUT),
        .trace = sp_cli_option(arguments, "trace"),
        .sample = sp_cli_option(arguments, "sample"),
        .fxt = sp_cli_option(arguments, "fxt"),
        .cuda_times = sp_cli_option(arguments, "cuda-times"),
        .launch = sp_launch_from_environment(),
        .mark = sp_job_unique()};
    char *tool = NULL;
    bool lacks_fxt = plan.fxt && !find_fxt(&plan, &tool);
    free(tool);
    if (lacks_fxt)
        return sp_cli_fail(
            "--fxt needs a StarPU with FxT, and this one has none; use --trace, which needs no "
            "FxT, or build one with ./build.sh");
    size_t repeats = 1;
    struct sp_error error;
    if (sp_read_repeats(sp_cli_option(arguments, "repeat"), &repeats, &error) ||
        (repeats > 1 && sp_repeating_begin(&plan.launch, "run --repeat N -o DIR", &error)))
        return sp_cli_fail("%s", error.text);
    return sp_process_end_like(repeats > 1 ? run_series(&plan, repeats) : run_once(&plan));
}

const struct sp_command sp_command_run = {
    .name = "run",
    .usage = "[-o DIR] [--trace] [--sample] [--fxt] [--cuda-times] [--repeat N] -- PROGRAM ARGS...",
    .summary = "profile a StarPU program, with no rebuild",
    .description =
        "Runs the program with libstarprof preloaded, stores its profile as a new run in DIR, and prints the "
        "report on standard error, also after a crash. Arguments, input, output, signals and the exit status "
        "are "
        "the program's own; it is 127 if the program is not found.\n"
        "The program may be a script that starts StarPU programs: each gets a run of its own. With MPI, put "
        "starprof after the launcher, and give a DIR that all nodes share.",
    .example = "starprof run -- ./solver -n 4000\n"
               "starprof run --sample -- ./solver\n"
               "starprof run --repeat 5 -o before -- ./solver\n"
               "mpirun -np 4 starprof run --trace -o profile -- ./solver",
    .options =
        (const struct sp_option[]){
            {"output", 'o', "DIR",
             "Store the run there. Default: STARPROF_OUTPUT, else ./" SP_DEFAULT_OUTPUT "."},
            {"trace", 0, NULL, "Also record every task, for the diagnosis, export, view and predict."},
            {"sample", 0, NULL,
             "Also sample the program, to see which functions each kernel spends its time in. Includes "
             "--trace."},
            {"fxt", 0, NULL,
             "Also collect FxT's trace into the run, and convert it. Needs a StarPU with FxT."},
            {"cuda-times", 0, NULL,
             "Also time each kernel and copy on a GPU by the GPU's own clock, through CUPTI."},
            {"repeat", 0, "N",
             "Run it N times, and store a series from which diff measures the noise. Stops at the first "
             "failure. "
             "With MPI, the program is: mpirun -np 4 starprof run -- ./solver"},
            {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .takes_program = true,
    .run = run,
};
