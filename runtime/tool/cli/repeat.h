/* What `run --repeat` and `sweep` share: running a program again and again, as members of a series. */
#ifndef SP_TOOL_CLI_REPEAT_H
#define SP_TOOL_CLI_REPEAT_H

#include "tool/cli/measure.h"
#include "tool/store/series.h"

/* Reads --repeat, and leaves `repeats` without it. */
int sp_read_repeats(const char *given, size_t *repeats, struct sp_error *error);

/*
 * Call before the first repetition. Refuses under an MPI launcher; `command` is then the start of the right
 * command line. From here on a signal to stop is only noted: see sp_process_stop_request.
 */
int sp_repeating_begin(const struct sp_launch *launch, const char *command, struct sp_error *error);

/*
 * As sp_measure_program, and makes the newest run that the program stored a member of the series. Gives its
 * folder in `member`, to be freed, or NULL if none was stored. Standard input is rewound if it is a file.
 */
int sp_measure_repetition(struct sp_measured *outcome, char **member, const struct sp_measuring *measuring,
                          const struct sp_job *series, struct sp_error *error);

/* A waitpid status as "exit status 3" or "Aborted". Use as `.text`. */
struct sp_shown sp_shown_ending(int wait_status);

#endif
