#ifndef SP_TOOL_CLI_COMMANDS_EXPORT_H
#define SP_TOOL_CLI_COMMANDS_EXPORT_H

#include "tool/cli/cli.h"

/* Writes the run's trace as Paje. Gives an exit status. */
int sp_cli_export_paje(const char *run_path, const char *output);

#endif
