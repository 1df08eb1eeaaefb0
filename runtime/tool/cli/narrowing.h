/* --ranks, --stage, --from and --to, for every command that can work on a part of a run. */
#ifndef SP_TOOL_CLI_NARROWING_H
#define SP_TOOL_CLI_NARROWING_H

#include "tool/cli/cli.h"

/* Rows for a command's table of options. A command whose --to also names a format lacks the last. */
// clang-format off
#define SP_NARROWING_OPTIONS_BUT_TO                                                                          \
    {"ranks", 0, "LIST", "Only these ranks, as in 0,4-7. The others' files are not read."},                  \
    {"stage", 0, "N", "Only the tasks of this stage of a traced run. The report numbers them from 1."},      \
    {"from", 0, "SECONDS", "Only the tasks that ended at or after this instant of a traced run."}
#define SP_NARROWING_OPTIONS                                                                                 \
    SP_NARROWING_OPTIONS_BUT_TO,                                                                             \
    {"to", 0, "SECONDS", "Only the tasks that ended at or before this instant."}
// clang-format on

/* Whether a value of --to is meant as an instant, which begins like a number, and not as a format. */
bool sp_cli_is_instant(const char *value);

/*
 * As sp_cli_load, and then narrows the trace and the profile's figures to what the options ask for, if
 * anything; a trace is then required. Where --to also names a format, only its instants count.
 */
int sp_cli_load_part(struct sp_run *run, const struct sp_arguments *arguments, const char *path,
                     enum sp_trace_need need);

/* The same where the profile's figures do not matter, which saves a pass over a large trace. */
int sp_cli_load_tasks(struct sp_run *run, const struct sp_arguments *arguments, const char *path,
                      enum sp_trace_need need);

#endif
