#ifndef SP_TOOL_CLI_COMMANDS_REPORT_H
#define SP_TOOL_CLI_COMMANDS_REPORT_H

#include "tool/cli/cli.h"

/*
 * Prints on stderr what `starprof report` prints for the run; for a long trace, with the command that gives
 * the diagnosis in its place. Gives SP_EXIT_OK if the run could be read.
 */
int sp_cli_print_report(const char *folder);

#endif
