#include "core/base/text.h"
#include "tool/cli/commands/export.h"
#include "tool/cli/fxt.h"
#include "tool/cli/process.h"

#include <string.h>
#include <sys/wait.h>

static int open_in_vite(const char *folder)
{
    /* Absolute, so that ViTE cannot take it for an option. */
    char *absolute = realpath(folder, NULL);
    char *path = absolute ? sp_text_format("%s/paje.trace", absolute) : NULL;
    int outcome = path ? sp_process_run((char *[]){(char[]){"vite"}, path, NULL}, NULL, NULL) : -errno;
    free(path);
    free(absolute);
    if (outcome < 0)
        return sp_cli_fail("cannot run vite: %s. Install ViTE (Debian: vite), or use starprof export",
                           strerror(-outcome));
    if (outcome && !getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY"))
        return sp_cli_fail(
            "ViTE has no display to open; log in with ssh -X, or use starprof export and open the "
            "file elsewhere");
    if (WIFSIGNALED(outcome))
        return sp_cli_fail("ViTE was ended by a signal: %s", strsignal(WTERMSIG(outcome)));
    return outcome ? sp_cli_fail("ViTE failed with exit status %d", WEXITSTATUS(outcome)) : SP_EXIT_OK;
}

static int view_fxt_trace(const char *run_folder)
{
    char *folder = sp_text_format("%s/" SP_FXT_FOLDER, run_folder);
    int status = folder ? open_in_vite(folder) : sp_cli_fail("there is not enough memory");
    free(folder);
    return status;
}

/* The run folder may be somebody else's, so the Paje file goes to a scratch folder. */
static int view_own_trace(const char *run_folder)
{
    char *scratch = sp_cli_scratch_pattern();
    if (!scratch || !mkdtemp(scratch)) {
        free(scratch);
        return sp_cli_fail("cannot create a scratch folder: %s; set TMPDIR", strerror(errno));
    }
    char *path = sp_text_format("%s/paje.trace", scratch);
    int status = path ? sp_cli_export_paje(run_folder, path) : sp_cli_fail("there is not enough memory");
    if (!status)
        status = open_in_vite(scratch);
    sp_remove_folder(scratch);
    free(path);
    free(scratch);
    return status;
}

static int view_run(const char *run_folder)
{
    struct sp_error error;
    int status = sp_fxt_convert_run(NULL, run_folder, &error);
    if (!status)
        return view_fxt_trace(run_folder);
    if (status != -ENODATA)
        sp_message("%s", error.text);
    return status == -EINTR ? SP_EXIT_BAD_INPUT : view_own_trace(run_folder);
}

static int view(const struct sp_arguments *arguments)
{
    struct sp_run run;
    int status = sp_cli_find(&run, arguments->operands[0]);
    if (!status)
        status = view_run(run.folder);
    sp_run_free(&run);
    return status;
}

const struct sp_command sp_command_view = {
    .name = "view",
    .usage = "DIR",
    .summary = "open a trace in ViTE",
    .description =
        "Opens the newest run in DIR in ViTE: on FxT's trace if the run has one, converting it if need "
        "be, and else on starprof's own.",
    .example = "starprof view profile",
    .min_operands = 1,
    .max_operands = 1,
    .run = view,
};
