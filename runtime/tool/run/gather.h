/* A run whose ranks stored in folders of their own, as on nodes that share none. */
#ifndef SP_TOOL_RUN_GATHER_H
#define SP_TOOL_RUN_GATHER_H

#include "core/base/message.h"

/*
 * Fills the empty folder with links to the files of the runs that the paths stand for, which end with NULL.
 * It then opens as one run. Gives 0 or a negative errno.
 */
int sp_run_gather(const char *folder, char *const *paths, struct sp_error *error);

#endif
