#include "tool/cli/measure.h"

#include "config.h"
#include "core/base/text.h"
#include "core/store/announcement.h"
#include "core/store/journal.h"
#include "core/store/profile_json.h"
#include "tool/adapt/builds.h"
#include "tool/cli/cli.h"
#include "tool/sampling/sampler.h"
#include "tool/store/ending.h"

#include <fnmatch.h>
#include <libgen.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* As a shell has them. */
enum {
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127
};

/* Takes over the value, which is NULL if there was no memory for it. */
static int set_variable(const char *name, char *value)
{
    int status = value && setenv(name, value, 1) == 0 ? 0 : -ENOMEM;
    free(value);
    return status;
}

/* A NULL value unsets the variable. */
static int set_variables(const struct sp_setting *variables, size_t count)
{
    for (const struct sp_setting *variable = variables; count--; variable++)
        if (variable->value ? setenv(variable->name, variable->value, 1) : unsetenv(variable->name))
            return -errno;
    return 0;
}

/* What the user has in the list stays first: a sanitizer's library, for one, has to. */
static int append_to_list(const char *name, const char *item, size_t length)
{
    const char *list = getenv(name);
    bool any = list && *list;
    return set_variable(name, sp_text_format("%s%s%.*s", any ? list : "", any ? ":" : "", (int)length, item));
}

static int preload(const char *path, struct sp_error *error)
{
    if (strpbrk(path, ":;"))
        return sp_fail(error, -EINVAL,
                       "the loader cannot preload %s, as its path has a colon or a semicolon; install "
                       "starprof elsewhere",
                       path);
    if (!strchr(path, ' '))
        return append_to_list("LD_PRELOAD", path, strlen(path));
    /* A space ends a name in LD_PRELOAD, but not in LD_LIBRARY_PATH. */
    const char *name = strrchr(path, '/') + 1;
    int status = append_to_list("LD_LIBRARY_PATH", path, (size_t)(name - path));
    return status ? status : append_to_list("LD_PRELOAD", name, strlen(name));
}

/* An outer `starprof run`, as around a launcher, may have preloaded a build for another StarPU. */
static int drop_our_preloads(void)
{
    const char *list = getenv("LD_PRELOAD");
    char *copy = list ? strdup(list) : NULL;
    int status = list && !copy ? -ENOMEM : unsetenv("LD_PRELOAD");
    for (char *rest = copy, *item; !status && (item = strsep(&rest, ": "));)
        if (*item && fnmatch("*libstarprof?(_mpi).so*([.0-9])", item, FNM_EXTMATCH) != 0)
            status = append_to_list("LD_PRELOAD", item, strlen(item));
    free(copy);
    return status;
}

bool sp_measuring_target(struct sp_target *target, const struct sp_measuring *measuring, bool *is_chosen)
{
    *is_chosen = !sp_target_of_command(target, measuring->program) && sp_build_chosen(target);
    if (!measuring->launch.launched)
        *target->mpi_name = '\0';
    return *target->starpu;
}

/*
 * Leaves the build empty if the install's own is to serve. It also does where no other can be had: it finds
 * out itself whether it fits, and only if not does the user hear of the failure.
 */
static int adapt(struct sp_build *build, const struct sp_measuring *measuring)
{
    struct sp_target target;
    struct sp_error error;
    bool is_chosen, has_failed = false, speaks = measuring->launch.rank == 0;
    if (sp_measuring_target(&target, measuring, &is_chosen) && !sp_build_is_own(&target)) {
        char *kit = sp_installed_file(SP_KIT_FROM_COMMAND);
        has_failed = sp_build_provide(build, &target, kit, false, &error);
        free(kit);
    }
    if (build->library && is_chosen && speaks)
        sp_warn_once("%s shows no StarPU, so it is taken to use %s, the last that starprof adapt was given",
                     measuring->program[0], target.starpu);
    if (build->library && has_failed && speaks)
        sp_warn_once("each rank reports alone, and messages are not measured. %s.", error.text);
    return set_variables(&(struct sp_setting){SP_JOURNAL_UNADAPTED_VARIABLE, has_failed ? error.text : NULL},
                         1);
}

static int preload_libraries(const struct sp_measuring *measuring, struct sp_error *error)
{
    struct sp_build build = {0};
    int status = drop_our_preloads();
    status = status ? status : adapt(&build, measuring);
    if (!build.library)
        build = (struct sp_build){sp_installed_library("starprof"),
                                  measuring->launch.launched ? sp_installed_library("starprof_mpi") : NULL};
    if (!status && !build.library)
        status = sp_fail(error, -ENOENT,
                         "libstarprof.so." SP_SOVERSION " is not in " SP_BIN_TO_LIB
                         " from this command's folder; install starprof again");
    status = status ? status : preload(build.library, error);
    if (!status && build.mpi_library)
        status = preload(build.mpi_library, error);
    sp_build_free(&build);
    /* A program built with AddressSanitizer would refuse to start after any preloaded library. */
    static const char any_order[] = "verify_asan_link_order=0";
    return status ? status : append_to_list("ASAN_OPTIONS", any_order, strlen(any_order));
}

const char *sp_output_directory(const char *given, const char *fallback)
{
    const char *directory = given ? given : getenv("STARPROF_OUTPUT");
    return directory && *directory ? directory : fallback;
}

/* Absolute, since a wrapper script may change its folder. */
static int set_output(const char *directory)
{
    char *here = *directory == '/' ? NULL : getcwd(NULL, 0);
    char *path = here ? sp_text_format("%s/%s", here, directory) : strdup(directory);
    free(here);
    return set_variable("STARPROF_OUTPUT", path);
}

static int prepare(const struct sp_measuring *measuring, const char *journal, struct sp_error *error)
{
    static const struct sp_choice modes[] = {{"off", false}, {"stats", false}, {"trace", true}, {NULL, 0}};
    /* A suffix would hide FxT's files from whoever looks for prof_file*. */
    static const struct sp_setting for_fxt[] = {{"STARPU_FXT_TRACE", "1"}, {"STARPU_FXT_SUFFIX", NULL}};
    int status = set_variables(measuring->variables, measuring->variable_count);
    bool trace = measuring->trace || measuring->sample ||
                 sp_choice_from_variable("STARPROF_MODE", modes, false, false);
    const struct sp_setting ours[] = {
        {"STARPROF_MODE", trace ? "trace" : "stats"},
        {SP_JOURNAL_VARIABLE, journal},
        {SP_JOURNAL_PRINTS_VARIABLE, "1"},
        {SP_JOURNAL_MARK_VARIABLE, measuring->launch.launched ? measuring->mark.key : NULL},
        {SP_JOURNAL_FXT_VARIABLE, measuring->fxt ? "1" : NULL}};
    if (!status && !measuring->preloads_nothing)
        status = preload_libraries(measuring, error);
    status = status ? status : set_output(measuring->directory);
    status = status ? status : set_variables(ours, SP_LENGTH(ours));
    if (!status && measuring->cuda_times)
        status = set_variables(&(struct sp_setting){"STARPROF_CUDA_TIMES", "1"}, 1);
    return status ? status : set_variables(for_fxt, measuring->fxt ? SP_LENGTH(for_fxt) : 0);
}

/* The environment's entries, which outlast any change to it, in a new list. NULL without memory. */
static char **save_environment(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **entries = calloc(count + 1, sizeof *entries);
    return entries && count ? memcpy(entries, environ, count * sizeof *entries) : entries;
}

static void restore_environment(char **entries)
{
    clearenv();
    for (; *entries; entries++)
        putenv(*entries);
}

/* NULL if none can be made. */
static char *create_scratch_file(void)
{
    char *path = sp_cli_scratch_pattern();
    int file = path ? mkstemp(path) : -1;
    if (file >= 0 && close(file) == 0)
        return path;
    free(path);
    return NULL;
}

static void remove_scratch_file(char *path)
{
    if (path)
        unlink(path);
    free(path);
}

static void mark_incomplete(const char *path)
{
    struct sp_profile profile = {0};
    struct sp_error unused;
    char *copy = strdup(path);
    FILE *file = copy ? fopen(path, "re") : NULL;
    if (file && !sp_profile_read(file, path, &profile, &unused) && profile.ranks.count == 1 &&
        profile.ranks.items->complete) {
        struct sp_rank *rank = profile.ranks.items;
        rank->complete = false;
        rank->after_runtime = NAN;
        sp_profile_add_note(&profile, "Rank %d failed or was killed after starpu_shutdown.", rank->rank);
        sp_folder_save(dirname(copy), rank->rank, &profile);
    }
    if (file)
        fclose(file);
    free(copy);
    sp_profile_free(&profile);
}

/* A process that calls _exit or exec does not say that it exits either, so the program must have failed. */
static void mark_killed_processes(int wait_status, const struct sp_names *complete,
                                  const struct sp_names *exited)
{
    SP_EACH (path, complete->texts)
        if (wait_status && sp_names_find(exited, *path) == SP_NONE)
            mark_incomplete(*path);
}

/* Several processes may have run, as ranks of one run or as runs of their own. */
static void read_journal(struct sp_measured *outcome, const char *path)
{
    struct sp_names stored = {0};
    struct sp_names failed = {0};
    struct sp_names complete = {0};
    struct sp_names exited = {0};
    FILE *journal = fopen(path, "re");
    if (!journal)
        return;
    char *record = NULL;
    for (size_t capacity = 0; getdelim(&record, &capacity, '\0', journal) > 1;) {
        if (*record == SP_JOURNAL_COMPLETE || *record == SP_JOURNAL_EXITING)
            sp_names_intern(*record == SP_JOURNAL_COMPLETE ? &complete : &exited, record + 1);
        else
            sp_names_intern(*record == SP_JOURNAL_STORING ? &stored : &failed, record + 1);
    }
    free(record);
    fclose(journal);

    mark_killed_processes(outcome->wait_status, &complete, &exited);
    outcome->without_starpu = !stored.texts.count && !failed.texts.count;
    SP_EACH (folder, stored.texts) {
        char *copy = sp_names_find(&failed, *folder) == SP_NONE ? strdup(*folder) : NULL;
        if (copy && !sp_array_reserve(&outcome->folders, outcome->folders.count + 1))
            outcome->folders.items[outcome->folders.count++] = copy;
        else
            free(copy);
    }
    sp_names_free(&stored);
    sp_names_free(&failed);
    sp_names_free(&complete);
    sp_names_free(&exited);
}

static int run_program(struct sp_measured *outcome, const struct sp_measuring *measuring,
                       struct sp_error *error)
{
    const char *name = measuring->program[0];
    /* The request may have come while starprof was adapted, when there was no program to pass it to. */
    if (sp_process_stop_request()) {
        outcome->started = true;
        outcome->wait_status = W_EXITCODE(0, sp_process_stop_request());
        return 0;
    }
    outcome->time.limit = measuring->time_limit;
    int status = sp_process_run_timed(measuring->program, measuring->log, &outcome->time);
    outcome->started = status >= 0;
    if (outcome->started) {
        outcome->wait_status = status;
        return 0;
    }
    outcome->wait_status = W_EXITCODE(status == -ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE, 0);
    bool is_here = status == -ENOENT && !strchr(name, '/') && access(name, X_OK) == 0;
    return sp_fail(error, status, "cannot run %s: %s%s%s", name, strerror(-status), is_here ? "; try ./" : "",
                   is_here ? name : "");
}

/* A refusal is said once for a series, and once for all ranks. */
static void start_sampling(struct sp_sampler *sampler, const char *announcements,
                           const struct sp_launch *launch)
{
    struct sp_error error = {"no file can be made in TMPDIR; set it to a writable folder"};
    if (announcements && !sp_sampler_start(sampler, announcements, &error))
        setenv(SP_ANNOUNCEMENTS_VARIABLE, announcements, 1);
    else if (launch->rank == 0)
        sp_warn_once("the run goes on without samples: %s", error.text);
}

int sp_measure_program(struct sp_measured *outcome, const struct sp_measuring *measuring,
                       struct sp_error *error)
{
    *outcome = (struct sp_measured){.wait_status = W_EXITCODE(SP_EXIT_BAD_INPUT, 0)};
    sp_error_set(error, "there is not enough memory for the program's environment");
    char **environment = save_environment();
    if (!environment)
        return -ENOMEM;
    /* Without a journal, the library prints its own report. */
    char *journal = create_scratch_file(), *announcements = measuring->sample ? create_scratch_file() : NULL;
    struct sp_sampler sampler = {0};
    int status = prepare(measuring, journal, error);
    if (!status && measuring->sample)
        start_sampling(&sampler, announcements, &measuring->launch);
    int board = sp_ending_watch();
    status = status ? status : run_program(outcome, measuring, error);
    sp_sampler_stop(&sampler);
    restore_environment(environment);
    if (!status && journal)
        read_journal(outcome, journal);
    sp_ending_record(board, outcome->wait_status, measuring->launch.launched);
    remove_scratch_file(announcements);
    remove_scratch_file(journal);
    free(environment);
    return status;
}

void sp_measured_free(struct sp_measured *outcome)
{
    SP_EACH (folder, outcome->folders)
        free(*folder);
    sp_array_free(&outcome->folders);
}
