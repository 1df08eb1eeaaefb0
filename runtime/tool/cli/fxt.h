/* FxT's raw traces, and StarPU's tool that converts them. */
#ifndef SP_TOOL_CLI_FXT_H
#define SP_TOOL_CLI_FXT_H

#include "core/base/array.h"
#include "core/base/message.h"

#include <stdbool.h>

/* Within a run folder: what the tool wrote. */
#define SP_FXT_FOLDER "fxt"

/* The tool of this build's StarPU, else its bare name, for PATH to settle. NULL without memory. */
char *sp_fxt_tool(void);

/*
 * Converts the raw files of one run into a new folder, with `tool` or if NULL sp_fxt_tool(). Gives 0, or a
 * negative errno with the error set and no folder left.
 */
int sp_fxt_convert(const char *tool, char *const *files, size_t count, const char *folder,
                   struct sp_error *error);

/* Converts the run folder's raw files, unless that is done. Gives -ENODATA if it has none. */
int sp_fxt_convert_run(const char *tool, const char *run_folder, struct sp_error *error);

/* Removes a folder that this command made, with the files in it. */
void sp_remove_folder(const char *folder);

#endif
