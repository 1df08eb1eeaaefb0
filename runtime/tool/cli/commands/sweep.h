#ifndef SP_TOOL_CLI_COMMANDS_SWEEP_H
#define SP_TOOL_CLI_COMMANDS_SWEEP_H

#include "tool/cli/cli.h"
#include "tool/report/sweep.h"

/* Whether the path stands for a sweep: it holds one, and no run. */
bool sp_cli_is_sweep(const char *path);

/* Writes the table of a stored sweep, as sp_cli_write does. Gives an exit status. */
int sp_cli_report_sweep(const char *path, enum sp_sweep_format format, const char *output);

#endif
