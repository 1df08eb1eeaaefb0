#include "base/text.h"
#include "cli/commands/report.h"
#include "cli/fxt.h"
#include "cli/process.h"
#include "config.h"
#include "store/journal.h"
#include "store/launcher.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* As a shell has them. */
enum {
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127
};

struct plan {
    char *const *program;
    bool fxt;
    struct sp_launch launch;
    char *journal; /* NULL if none could be made: the library then prints its own report */
};

/* Takes over the value, which is NULL if there was no memory for it. */
static int set_variable(const char *name, char *value)
{
    int status = value && setenv(name, value, 1) == 0 ? SP_EXIT_OK : sp_cli_fail("cannot set %s", name);
    free(value);
    return status;
}

/* What the user has in the list stays first: a sanitizer's library, for one, has to. */
static int append_to_list(const char *name, const char *item, size_t length)
{
    const char *list = getenv(name);
    bool any = list && *list;
    return set_variable(name, sp_text_format("%s%s%.*s", any ? list : "", any ? ":" : "", (int)length, item));
}

static int preload(const char *path)
{
    if (strpbrk(path, ":;"))
        return sp_cli_fail("the loader cannot preload %s, as its path has a colon or a semicolon; install "
                           "starprof elsewhere",
                           path);
    if (!strchr(path, ' '))
        return append_to_list("LD_PRELOAD", path, strlen(path));
    /* A space ends a name in LD_PRELOAD, but not in LD_LIBRARY_PATH. */
    const char *name = strrchr(path, '/') + 1;
    int status = append_to_list("LD_LIBRARY_PATH", path, (size_t)(name - path));
    return status ? status : append_to_list("LD_PRELOAD", name, strlen(name));
}

static int preload_libraries(bool with_mpi)
{
    char *library = sp_installed_library("starprof");
    char *mpi_library = with_mpi ? sp_installed_library("starprof_mpi") : NULL;
    int status = library ? preload(library)
                         : sp_cli_fail("libstarprof.so." SP_SOVERSION " is not in " SP_BIN_TO_LIB
                                       " from this command's folder; install starprof again");
    if (!status && mpi_library)
        status = preload(mpi_library);
    free(mpi_library);
    free(library);
    /* A program built with AddressSanitizer would refuse to start after any preloaded library. */
    static const char any_order[] = "verify_asan_link_order=0";
    return status ? status : append_to_list("ASAN_OPTIONS", any_order, strlen(any_order));
}

/* Absolute, since a wrapper script may change its folder. */
static int set_output(const char *directory)
{
    if (!directory)
        directory = getenv("STARPROF_OUTPUT");
    if (!directory || !*directory)
        directory = SP_DEFAULT_OUTPUT;
    char *here = *directory == '/' ? NULL : getcwd(NULL, 0);
    char *path = here ? sp_text_format("%s/%s", here, directory) : strdup(directory);
    free(here);
    return set_variable("STARPROF_OUTPUT", path);
}

static char *create_journal(void)
{
    char *path = sp_cli_scratch_pattern();
    int file = path ? mkstemp(path) : -1;
    if (file >= 0 && close(file) == 0)
        return path;
    free(path);
    return NULL;
}

static int set_or_unset(const char *name, const char *value)
{
    return value ? set_variable(name, strdup(value)) : unsetenv(name);
}

static int prepare(const struct sp_arguments *arguments, const struct plan *plan)
{
    static const struct sp_choice modes[] = {{"off", false}, {"stats", false}, {"trace", true}, {NULL, 0}};
    bool trace =
        sp_cli_option(arguments, "trace") || sp_choice_from_variable("STARPROF_MODE", modes, false, false);
    bool failed = preload_libraries(plan->launch.launched) ||
                  set_output(sp_cli_option(arguments, "output")) ||
                  set_or_unset("STARPROF_MODE", trace ? "trace" : "stats") ||
                  set_or_unset("STARPU_PROFILING", "1") || set_or_unset(SP_JOURNAL_VARIABLE, plan->journal) ||
                  set_or_unset(SP_JOURNAL_PRINTS_VARIABLE, plan->launch.launched ? NULL : "1") ||
                  set_or_unset(SP_JOURNAL_FXT_VARIABLE, plan->fxt ? "1" : NULL);
    /* A suffix would hide the files from whoever looks for prof_file*. */
    if (!failed && plan->fxt)
        failed = set_or_unset("STARPU_FXT_TRACE", "1") || set_or_unset("STARPU_FXT_SUFFIX", NULL);
    return failed ? SP_EXIT_BAD_INPUT : SP_EXIT_OK;
}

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

static void finish_run(const char *folder, const struct plan *plan)
{
    if (!plan->launch.launched && sp_cli_print_report(folder))
        return;
    if (plan->launch.rank == 0)
        sp_message("the profile is stored in %s", folder);
    if (plan->fxt)
        convert_fxt(folder, &plan->launch);
}

/* Several processes may have run, as ranks of one run or as runs of their own. */
static void finish_runs(const struct plan *plan)
{
    struct sp_names stored = {0}, failed = {0};
    FILE *journal = fopen(plan->journal, "re");
    if (!journal)
        return;
    char *record = NULL;
    for (size_t capacity = 0; getdelim(&record, &capacity, '\0', journal) > 1;)
        sp_names_intern(*record == SP_JOURNAL_STORING ? &stored : &failed, record + 1);
    free(record);
    fclose(journal);
    unlink(plan->journal);

    if (!stored.texts.count && !failed.texts.count)
        sp_message(
            "no StarPU ran, so nothing was measured: %s did not start a shared StarPU " SP_STARPU_SERIES
            " on this host, or did so with the environment cleared",
            plan->program[0]);
    SP_EACH (folder, stored.texts)
        if (sp_names_find(&failed, *folder) == SP_NONE)
            finish_run(*folder, plan);
    sp_names_free(&stored);
    sp_names_free(&failed);
}

static int refuse_program(const char *name, int cause)
{
    bool is_here = cause == ENOENT && !strchr(name, '/') && access(name, X_OK) == 0;
    sp_message("cannot run %s: %s%s%s", name, strerror(cause), is_here ? "; try ./" : "",
               is_here ? name : "");
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

/* Gives the program's status as waitpid has it, or one that stands for why it did not run. */
static int follow(const struct sp_arguments *arguments, const struct plan *plan)
{
    if (prepare(arguments, plan))
        return W_EXITCODE(SP_EXIT_BAD_INPUT, 0);
    int outcome = sp_process_run(plan->program, NULL, NULL);
    if (outcome < 0)
        return W_EXITCODE(refuse_program(plan->program[0], -outcome), 0);

    /* Whatever becomes of the report, the exit status is the program's. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    unsetenv("LD_PRELOAD");
    if (plan->journal)
        finish_runs(plan);
    return outcome;
}

static int run(const struct sp_arguments *arguments)
{
    struct plan plan = {.program = arguments->operands,
                        .fxt = sp_cli_option(arguments, "fxt"),
                        .launch = sp_launch_from_environment()};
    if (plan.fxt && !SP_HAVE_FXT)
        return sp_cli_fail("--fxt needs a StarPU with FxT, and this build's (" SP_STARPU_VERSION
                           ") has none; use --trace, which needs no FxT, or build with ./build.sh");
    plan.journal = create_journal();
    int outcome = follow(arguments, &plan);
    if (plan.journal)
        unlink(plan.journal);
    free(plan.journal);
    return sp_process_end_like(outcome);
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
