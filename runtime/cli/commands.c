#include "cli/cli.h"

const struct sp_command *const sp_commands[] = {
    &sp_command_report,
    NULL,
};
