/* The options --set and --range, and the command line and variables that they give each configuration. */
#ifndef SP_TOOL_CLI_GRID_H
#define SP_TOOL_CLI_GRID_H

#include "tool/cli/cli.h"
#include "tool/model/sweep.h"
#include "tool/search/range.h"

/*
 * Adds the values of every --set, and holds their names against the program's words. `ranges` may be NULL for
 * a command with no --range; free it in either case. Gives 0 or a negative errno.
 */
int sp_grid_read(struct sp_sweep *sweep, sp_ranges *ranges, const struct sp_arguments *arguments,
                 struct sp_error *error);

/* Whether {NAME} stands in the words. If not, the setting is a variable. */
bool sp_grid_stands_in(const char *name, char *const *words);

/* The variables that a caller may add to a point's own. */
#define SP_MAX_ADDED_VARIABLES 3

struct sp_grid_point {
    SP_ARRAY(char *) words; /* ends with NULL */
    struct sp_setting variables[SP_MAX_SWEPT_SETTINGS + SP_MAX_ADDED_VARIABLES];
    size_t variable_count;
};

/* The variables point into the sweep. Gives 0 or -ENOMEM. Free the point in either case. */
int sp_grid_point_build(struct sp_grid_point *point, const struct sp_sweep *sweep, size_t configuration,
                        char *const *program);
void sp_grid_point_free(struct sp_grid_point *point);

#endif
