#include "tool/cli/fxt.h"

#include "config.h"
#include "core/base/text.h"
#include "core/store/folder.h"
#include "tool/cli/cli.h"
#include "tool/cli/process.h"

#include <dirent.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TOOL "starpu_fxt_tool"

typedef SP_ARRAY(char *) words;

/* Takes over the word, which is NULL if there was no memory for it. Keeps a NULL after the last. */
static int add_word(words *list, char *word)
{
    if (!word || sp_array_reserve(list, list->count + 2)) {
        free(word);
        return -ENOMEM;
    }
    list->items[list->count++] = word;
    list->items[list->count] = NULL;
    return 0;
}

static void free_words(words *list)
{
    SP_EACH (word, *list)
        free(*word);
    sp_array_free(list);
}

char *sp_fxt_tool(void)
{
    char *installed = SP_HAVE_FXT ? sp_installed_file(TOOL) : NULL;
    return installed ? installed : strdup(access(SP_FXT_TOOL, X_OK) == 0 ? SP_FXT_TOOL : TOOL);
}

void sp_remove_folder(const char *folder)
{
    DIR *directory = opendir(folder);
    if (!directory)
        return;
    for (struct dirent *entry; (entry = readdir(directory));)
        unlinkat(dirfd(directory), entry->d_name, 0);
    closedir(directory);
    rmdir(folder);
}

/* The last line of the log that has a word in it. */
static void read_last_words(const char *log, char *out, size_t size)
{
    snprintf(out, size, "nothing");
    FILE *file = fopen(log, "re");
    if (!file)
        return;
    for (char line[400]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\r\n")] = '\0';
        /* After a failed assertion StarPU prints a backtrace, whose lines end in an address. */
        if (line[strspn(line, " \t")] && !strstr(line, "[0x"))
            snprintf(out, size, "\"%s\"", line);
    }
    fclose(file);
}

static int explain(const char *tool, const char *file, size_t count, int outcome, const char *log,
                   struct sp_error *error)
{
    if (outcome < 0)
        return sp_fail(
            error, outcome,
            "cannot run %s (%s), which converts FxT's traces; it comes with a StarPU that has FxT, "
            "such as the one that ./build.sh builds",
            tool, strerror(-outcome));
    if (WIFSIGNALED(outcome) && (WTERMSIG(outcome) == SIGINT || WTERMSIG(outcome) == SIGTERM))
        return sp_fail(error, -EINTR, "the conversion of %s was interrupted", file);
    char how[64], said[410];
    if (WIFSIGNALED(outcome))
        snprintf(how, sizeof how, "crashed (%s)", strsignal(WTERMSIG(outcome)));
    else
        snprintf(how, sizeof how, "failed (exit status %d)", WEXITSTATUS(outcome));
    read_last_words(log, said, sizeof said);
    return sp_fail(error, -EINVAL,
                   TOOL
                   " %s on %s%s, saying %s. Either that is no whole FxT trace, or it needs the tool of the "
                   "StarPU that recorded it, or FxT was switched on while a task ran",
                   how, file, count > 1 ? " and the other ranks' files" : "", said);
}

static int run_tool(char *const *command, const char *folder, const char *log)
{
    /* The tool aborts on any bad input, and its core is of use to nobody. */
    struct rlimit cores;
    getrlimit(RLIMIT_CORE, &cores);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, cores.rlim_max});
    sp_progress_begin("Converting the FxT trace");
    int outcome = sp_process_run(command, folder, log);
    sp_progress_end();
    setrlimit(RLIMIT_CORE, &cores);
    return outcome;
}

int sp_fxt_convert(const char *tool, char *const *files, size_t count, const char *folder,
                   struct sp_error *error)
{
    /* The tool writes into its current folder, so every path is made absolute. */
    words command = {0};
    char *program = !tool ? sp_fxt_tool() : strchr(tool, '/') ? realpath(tool, NULL) : strdup(tool);
    if (!program && tool)
        return sp_fail(error, -ENOENT, "cannot run %s: %s", tool, strerror(errno));
    char *log = sp_text_format("%s/" TOOL ".log", folder);
    int status = add_word(&command, program) || add_word(&command, strdup("-c")) || !log ? -ENOMEM : 0;
    for (size_t i = 0; !status && i < count; i++)
        if (add_word(&command, strdup("-i")) || add_word(&command, realpath(files[i], NULL)))
            status = errno ? -errno : -ENOMEM;
    if (!status && mkdir(folder, 0777) != 0)
        status = -errno;

    if (status) {
        sp_error_set(error, "cannot convert %s into %s: %s", files[0], folder, strerror(-status));
    } else {
        int outcome = run_tool(command.items, folder, log);
        status = outcome ? explain(command.items[0], files[0], count, outcome, log, error) : 0;
        if (status)
            sp_remove_folder(folder);
    }
    free(log);
    free_words(&command);
    return status;
}

static int list_raw_files(const char *folder, words *files)
{
    DIR *directory = opendir(folder);
    int status = 0;
    for (struct dirent *entry; directory && !status && (entry = readdir(directory));)
        if (strncmp(entry->d_name, "prof_file", strlen("prof_file")) == 0)
            status = add_word(files, sp_text_format("%s/%s", folder, entry->d_name));
    if (directory)
        closedir(directory);
    return status;
}

/* The folder appears whole, and if another command is faster, theirs stays. */
static int convert_in_one_step(const char *tool, const words *files, const char *folder,
                               struct sp_error *error)
{
    char *draft = sp_text_format("%s.%s", folder, sp_job_unique().key);
    int status = draft ? sp_fxt_convert(tool, files->items, files->count, draft, error) : -ENOMEM;
    if (!status && rename(draft, folder) != 0)
        sp_remove_folder(draft);
    free(draft);
    return status;
}

int sp_fxt_convert_run(const char *tool, const char *run_folder, struct sp_error *error)
{
    words files = {0};
    char *folder = sp_text_format("%s/" SP_FXT_FOLDER, run_folder);
    sp_error_set(error, "there is not enough memory");
    int status = folder ? list_raw_files(run_folder, &files) : -ENOMEM;
    if (!status && access(folder, F_OK) != 0)
        status = files.count ? convert_in_one_step(tool, &files, folder, error)
                             : sp_fail(error, -ENODATA, "FxT wrote no trace into %s", run_folder);
    free(folder);
    free_words(&files);
    return status;
}
