/* Running other programs. */
#ifndef SP_TOOL_CLI_PROCESS_H
#define SP_TOOL_CLI_PROCESS_H

#include <stdbool.h>

/*
 * Runs a program found on PATH, passes on the signals that are sent to this process alone, and waits. It runs
 * in `folder` with its output in the file `log`, unless these are NULL. Gives its status as waitpid has it,
 * or a negative errno if it could not be started.
 */
int sp_process_run(char *const *words, const char *folder, const char *log);

struct sp_process_time {
    double limit; /* seconds, or 0 for none */
    double elapsed;
    bool overran;
};

/*
 * The same in this process's folder, and timed. Under a limit, which may be infinite, a program that fails or
 * overruns it is ended with every process that it has started.
 */
int sp_process_run_timed(char *const *words, const char *log, struct sp_process_time *time);

/*
 * For a command that runs programs in a row: from now on a signal that asks this process to stop, unless it
 * is ignored, is only noted. The second function gives the last such signal, or 0.
 */
void sp_process_defer_stopping(void);
int sp_process_stop_request(void);

/* Ends this process with the signal that ended the program, or else gives the program's exit status. */
int sp_process_end_like(int wait_status);

/* The path of a file of this installation, from the folder of the command. NULL if it is not there. */
char *sp_installed_file(const char *relative_path);

/* The path of libNAME, or NULL. */
char *sp_installed_library(const char *name);

#endif
