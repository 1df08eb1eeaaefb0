/* Copies of StarPU's performance models, so that a search leaves the user's own as they were. */
#ifndef SP_TOOL_CLI_TRIALS_MODELS_H
#define SP_TOOL_CLI_TRIALS_MODELS_H

#include "core/base/message.h"

#define SP_MODELS_VARIABLE "STARPU_PERF_MODEL_DIR"

/*
 * Makes FOLDER/models, and copies into it the models in `source`, or if that is NULL those that StarPU would
 * find. Gives its absolute path, to be freed in either case, and 0 or a negative errno.
 */
int sp_models_copy(char **copy, const char *folder, const char *source, struct sp_error *error);

#endif
