#ifndef SP_TOOL_CLI_HELP_H
#define SP_TOOL_CLI_HELP_H

#include "tool/cli/cli.h"

/* Writers for sp_cli_print_help: the list of commands, and one command's page. */
int sp_help_overview(FILE *stream, const void *unused);
int sp_help_command(FILE *stream, const void *command);

#endif
