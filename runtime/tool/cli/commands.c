#include "tool/cli/cli.h"

const struct sp_command *const sp_commands[] = {
    &sp_command_run,    &sp_command_report,  &sp_command_export, &sp_command_view,
    &sp_command_import, &sp_command_predict, &sp_command_diff,   &sp_command_sweep,
    &sp_command_tune,   &sp_command_adapt,   &sp_command_info,   NULL,
};
