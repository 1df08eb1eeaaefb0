/* Storing a whole run from memory. */
#ifndef SP_TOOL_RUN_SAVE_H
#define SP_TOOL_RUN_SAVE_H

#include "tool/model/trace.h"

/*
 * Stores a profile without regions, and its trace, as a new run under DIR. `folder` gets the run folder's
 * path as soon as there is one: free it, and on failure remove it. Gives 0 or a negative errno.
 */
int sp_run_save(const char *directory, struct sp_profile *profile, const struct sp_trace *trace,
                char **folder, struct sp_error *error);

#endif
