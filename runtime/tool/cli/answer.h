/* What predict and diff share: numbers in their options, and an answer as text or JSON. */
#ifndef SP_TOOL_CLI_ANSWER_H
#define SP_TOOL_CLI_ANSWER_H

#include "tool/cli/cli.h"

#include <jansson.h>

/* A finite number with a decimal point, which spaces and the unit, in either case, may follow. Else NAN. */
double sp_cli_number(const char *text, char unit);

/* These give an exit status, as those of cli.h do. */

/* Reads --format. */
int sp_cli_wants_json(const struct sp_arguments *arguments, bool *json);

/* These print on standard output, and release what they print. NULL stands for lack of memory. */
int sp_cli_print_tables(struct sp_tables *tables);
int sp_cli_print_json(json_t *value);

#endif
