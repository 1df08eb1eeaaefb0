#include "tool/cli/cli.h"

#include "core/base/text.h"
#include "tool/analysis/slices/slices.h"
#include "tool/cli/terminal.h"

#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void sp_cli_complain(const struct sp_command *command, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sp_progress_end();
    sp_message("%s", text);
    if (command)
        fprintf(stderr, "Usage: starprof %s %s\nFor more: starprof %s --help\n", command->name,
                command->usage, command->name);
}

const char *sp_cli_option(const struct sp_arguments *arguments, const char *name)
{
    const char *value = NULL;
    SP_EACH (given, arguments->options)
        if (strcmp(given->name, name) == 0)
            value = given->value;
    return value;
}

int sp_cli_choice(const struct sp_arguments *arguments, const char *name, const struct sp_choice *choices,
                  bool several, unsigned *value)
{
    const char *given = sp_cli_option(arguments, name);
    if (!given)
        return SP_EXIT_OK;
    char *copy = strdup(given), valid[512];
    if (!copy)
        return sp_cli_fail("there is not enough memory");
    sp_choice_names(choices, valid, sizeof valid);
    int status = SP_EXIT_OK, count = 0;
    *value = 0;
    for (char *rest = copy, *item; !status && (item = sp_list_next(&rest)); count++) {
        const struct sp_choice *choice = sp_choice_find(choices, item);
        if (choice)
            *value |= choice->value;
        else
            status = sp_cli_fail("--%s: \"%s\" is unknown; the valid values are %s", name, item, valid);
    }
    free(copy);
    if (!status && (!count || (count > 1 && !several)))
        return sp_cli_fail("--%s takes %s of %s", name, several ? "some" : "one", valid);
    return status;
}

static int tell_outcome(const struct sp_run *run, const char *path, int status, const struct sp_error *error)
{
    sp_progress_end();
    if (run->run_count > 1)
        sp_message("%s holds %zu runs; this is the newest, %s", path, run->run_count, run->folder);
    return status ? sp_cli_fail("%s", error->text) : SP_EXIT_OK;
}

int sp_cli_open(struct sp_run *run, const char *path, enum sp_trace_need need, const sp_rank_choice *ranks)
{
    struct sp_error error;
    sp_progress_begin("Reading the run");
    return tell_outcome(run, path, sp_run_load_ranks(run, path, need, ranks, &error), &error);
}

int sp_cli_complete(struct sp_run *run)
{
    struct sp_error error;
    sp_progress_begin("Reading the run");
    int status = sp_run_complete(run, &error);
    sp_progress_end();
    return status ? sp_cli_fail("%s", error.text) : SP_EXIT_OK;
}

int sp_cli_load(struct sp_run *run, const char *path, enum sp_trace_need need)
{
    int status = sp_cli_open(run, path, need, &(sp_rank_choice){0});
    return status ? status : sp_cli_complete(run);
}

int sp_cli_find(struct sp_run *run, const char *path)
{
    struct sp_error error;
    return tell_outcome(run, path, sp_run_find(run, path, &error), &error);
}

char *sp_cli_scratch_pattern(void)
{
    const char *folder = getenv("TMPDIR");
    return sp_text_format("%s/starprof-XXXXXX", folder && *folder == '/' ? folder : "/tmp");
}

static int write_file(const char *path, const char *mode, sp_cli_writer *write, const void *what)
{
    FILE *file = fopen(path, mode);
    if (!file)
        return -errno;
    int status = sp_write_as_text(file, write, what);
    if (fclose(file) != 0 && !status)
        status = -errno;
    return status;
}

static int replace_file(const char *path, sp_cli_writer *write, const void *what)
{
    char *draft = sp_text_format("%s.%d.part", path, getpid());
    if (!draft)
        return -ENOMEM;
    sp_progress_begin("Writing");
    int status = write_file(draft, "wxe", write, what);
    sp_progress_end();
    if (!status && rename(draft, path) != 0)
        status = -errno;
    if (status && status != -EEXIST)
        unlink(draft);
    free(draft);
    return status;
}

int sp_cli_write(const char *path, sp_cli_writer *write, const void *what)
{
    struct stat found;
    int status;
    sp_progress_end();
    if (!path || strcmp(path, "-") == 0) {
        path = "the output";
        status = sp_write_as_text(stdout, write, what);
        if (!status && fflush(stdout) != 0)
            status = -errno;
    } else if (lstat(path, &found) == 0 && !S_ISREG(found.st_mode)) {
        /* A device, a pipe or a link has to stay what it is. */
        status = write_file(path, "we", write, what);
    } else {
        status = replace_file(path, write, what);
    }
    return status ? sp_cli_fail("cannot write %s: %s", path, strerror(-status)) : SP_EXIT_OK;
}

int sp_cli_print_help(sp_cli_writer *write, const void *what)
{
    int status = write(stdout, what);
    if (!status && fflush(stdout) != 0)
        status = -errno;
    return status ? sp_cli_fail("cannot write the output: %s", strerror(-status)) : SP_EXIT_OK;
}

unsigned sp_cli_format_of(const char *path, const struct sp_choice *formats, unsigned otherwise)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    for (const struct sp_choice *format = formats; dot && format->name; format++)
        if (strcasecmp(dot + 1, format->name) == 0)
            return format->value;
    return otherwise;
}
