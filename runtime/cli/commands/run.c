#include "base/text.h"
#include "cli/commands/report.h"
#include "cli/fxt.h"
#include "cli/measure.h"
#include "cli/process.h"
#include "config.h"
#include "store/journal.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Under a launcher each rank has a command of its own. Each leaves a mark, and the last one clears them. */
static bool is_last_rank_to_end(const char *folder, const struct sp_launch *launch)
{
    char *mark = sp_folder_file(folder, launch->rank, "ended");
    int file = mark ? open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (file >= 0)
        close(file);
    free(mark);
    sp_numbers ranks = {0};
    bool is_last =
        !sp_folder_list_ranks(folder, "ended", &ranks) && ranks.count >= (size_t)launch->world_size;
    for (size_t i = 0; is_last && i < ranks.count; i++) {
        mark = sp_folder_file(folder, ranks.items[i], "ended");
        /* Two ranks may both see every mark, but only one removes the first. */
        is_last = mark && unlink(mark) == 0;
        free(mark);
    }
    sp_array_free(&ranks);
    return is_last;
}

static void convert_fxt(const char *folder, const struct sp_launch *launch)
{
    struct sp_error error;
    if (launch->launched && !is_last_rank_to_end(folder, launch))
        return;
    if (sp_fxt_convert_run(folder, &error)) {
        sp_message("%s", error.text);
        return;
    }
    char *word = sp_text_shell_word(folder);
    sp_message("FxT's trace is converted; open it with: starprof view %s", word ? word : folder);
    free(word);
}

static void finish_run(const char *folder, const struct sp_measuring *plan)
{
    if (!plan->launch.launched && sp_cli_print_report(folder))
        return;
    if (plan->launch.rank == 0)
        sp_message("the profile is stored in %s", folder);
    if (plan->fxt)
        convert_fxt(folder, &plan->launch);
}

static int run(const struct sp_arguments *arguments)
{
    struct sp_measuring plan = {
        .program = arguments->operands,
        .directory = sp_output_directory(sp_cli_option(arguments, "output"), SP_DEFAULT_OUTPUT),
        .trace = sp_cli_option(arguments, "trace"),
        .fxt = sp_cli_option(arguments, "fxt"),
        .launch = sp_launch_from_environment()};
    if (plan.fxt && !SP_HAVE_FXT)
        return sp_cli_fail("--fxt needs a StarPU with FxT, and this build's (" SP_STARPU_VERSION
                           ") has none; use --trace, which needs no FxT, or build with ./build.sh");
    struct sp_measured outcome;
    struct sp_error error;
    if (sp_measure(&outcome, &plan, &error))
        sp_message("%s", error.text);

    /* Whatever becomes of the report, the exit status is the program's. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (outcome.without_starpu)
        sp_message(
            "no StarPU ran, so nothing was measured: %s did not start a shared StarPU " SP_STARPU_SERIES
            " on this host, or did so with the environment cleared",
            plan.program[0]);
    SP_EACH (folder, outcome.folders)
        finish_run(*folder, &plan);
    sp_measured_free(&outcome);
    return sp_process_end_like(outcome.wait_status);
}

const struct sp_command sp_command_run = {
    .name = "run",
    .usage = "[-o DIR] [--trace] [--fxt] -- PROGRAM ARGS...",
    .summary = "profile a StarPU program, with no rebuild",
    .description =
        "Runs the program with libstarprof preloaded, stores its profile as a new run in DIR, and prints the "
        "report on standard error, also after a crash. Arguments, input, output, signals and the exit status "
        "are "
        "the program's own; it is 127 if the program is not found.\n"
        "The program may be a script that starts StarPU programs: each gets a run of its own. With MPI, put "
        "starprof after the launcher, and give a DIR that all nodes share.",
    .example = "starprof run -- ./solver -n 4000\n"
               "mpirun -np 4 starprof run --trace -o profile -- ./solver",
    .options =
        (const struct sp_option[]){
            {"output", 'o', "DIR",
             "Store the run there. Default: STARPROF_OUTPUT, else ./" SP_DEFAULT_OUTPUT "."},
            {"trace", 0, NULL, "Also record every task, for the diagnosis, export, view and predict."},
            {"fxt", 0, NULL,
             "Also collect FxT's trace into the run, and convert it. Needs a StarPU with FxT."},
            {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .takes_program = true,
    .run = run,
};
