#ifndef SP_CLI_REPORT_H
#define SP_CLI_REPORT_H

#include "cli/cli.h"

/* Prints on stderr what `starprof report` prints for the run. Gives an exit status. */
int sp_cli_print_report(const struct sp_run *run);

#endif
