#include "tool/cli/repeat.h"

#include "tool/cli/answer.h"
#include "tool/cli/process.h"

#include <math.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static off_t input_start = -1; /* stays so for a pipe or a terminal */

int sp_read_repeats(const char *given, size_t *repeats, struct sp_error *error)
{
    if (!given)
        return 0;
    double number = sp_cli_number(given, 'x');
    if (!(number >= 1 && number <= SP_MAX_REPEATS && number == floor(number)))
        return sp_fail(error, -EINVAL, "--repeat takes a whole number from 1 to %d, not \"%s\"",
                       SP_MAX_REPEATS, given);
    *repeats = (size_t)number;
    return 0;
}

int sp_repeating_begin(const struct sp_launch *launch, const char *command, struct sp_error *error)
{
    if (launch->launched)
        return sp_fail(error, -EINVAL,
                       "MPI cannot start twice in one launch, so each repetition needs a launch of its own; "
                       "put the launcher inside: starprof %s -- mpirun -np %d starprof run -- PROGRAM",
                       command, launch->world_size);
    input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    sp_process_defer_stopping();
    return 0;
}

/* 0 if the folder has no run, or does not exist yet. */
static int newest_number(const char *directory)
{
    sp_numbers runs = {0};
    int number = !sp_folder_list_runs(directory, &runs) && runs.count ? runs.items[runs.count - 1] : 0;
    sp_array_free(&runs);
    return number;
}

int sp_measure_repetition(struct sp_measured *outcome, char **member, const struct sp_measuring *measuring,
                          const struct sp_job *series, struct sp_error *error)
{
    *member = NULL;
    if (input_start >= 0)
        lseek(STDIN_FILENO, input_start, SEEK_SET);
    int before = newest_number(measuring->directory);
    int status = sp_measure_program(outcome, measuring, error);
    if (status)
        return status;
    /* Ranks that have a `starprof run` of their own report to that one, so only the folder shows their run.
     */
    int after = newest_number(measuring->directory);
    if (!outcome->folders.count && after <= before)
        return 0;
    if (outcome->folders.count > 1)
        sp_warn_once(
            "the command stored %zu runs, and only its last one counts in each repetition; to measure "
            "another, repeat that program alone",
            outcome->folders.count);
    outcome->without_starpu = false;
    *member = outcome->folders.count ? strdup(outcome->folders.items[outcome->folders.count - 1])
                                     : sp_folder_of_run(measuring->directory, after);
    /* A program that catches the signal to stop may leave its work undone, and yet exit with 0. */
    status = *member ? sp_series_mark(*member, series, outcome->wait_status || sp_process_stop_request())
                     : -ENOMEM;
    return status ? sp_fail(error, status,
                            "cannot store the series in %s: %s; give -o a writable folder with free space",
                            measuring->directory, strerror(-status))
                  : 0;
}

struct sp_shown sp_shown_ending(int wait_status)
{
    struct sp_shown shown;
    if (WIFSIGNALED(wait_status))
        snprintf(shown.text, sizeof shown.text, "%s", strsignal(WTERMSIG(wait_status)));
    else
        snprintf(shown.text, sizeof shown.text, "exit status %d", WEXITSTATUS(wait_status));
    return shown;
}
