/* The driver's command line. One table describes each option, its help and its column. */
#ifndef SP_DRIVER_OPTIONS_H
#define SP_DRIVER_OPTIONS_H

#include "core/base/array.h"
#include "core/base/message.h"

#include <stdbool.h>
#include <stdio.h>

/* Those from TILE_SIZE to RIGHT_HAND_SIDES are the operations' parameters, in the order of their columns. */
enum option_id {
    OPERATION,
    TILE_SIZE,
    INNER_BLOCK,
    SIDE,
    UPLO,
    TRANS,
    TRANS_B,
    DIAG,
    PLACEMENT,
    M,
    N,
    K,
    RIGHT_HAND_SIDES,
    WORKERS,
    GPUS,
    GRID_ROWS,
    REPEATS,
    NO_WARM_UP,
    CHECK,
    TRACE,
    PROFILE,
    HUMAN,
    HELP,
    OPTION_COUNT
};

#define FIRST_PARAMETER TILE_SIZE
#define LAST_PARAMETER RIGHT_HAND_SIDES

/* A size that is not given, and follows -n. */
#define LIKE_N (-1)

/* `last` is one of its values. */
struct range {
    int first, last, step;
};

/* A choice's value is its LAPACK letter, an operation's is what operation_find gives, and a flag's is 0 or 1.
 */
struct options {
    SP_ARRAY(struct range) values[OPTION_COUNT];
};

/* Gives 0, and at least one value for each option, or a negative errno. */
int options_parse(struct options *options, int argc, char **argv, struct sp_error *error);
void options_free(struct options *options);
void options_print_help(FILE *stream);

int options_smallest(const struct options *options, enum option_id id);
int options_largest(const struct options *options, enum option_id id);

static inline bool options_has(const struct options *options, enum option_id flag)
{
    return options_largest(options, flag);
}

/* A place in an option's values. options_next gives false when it has come round to the first again. */
struct cursor {
    size_t range;
    int value;
};

struct cursor options_first(const struct options *options, enum option_id id);
bool options_next(const struct options *options, enum option_id id, struct cursor *cursor);

/* The title of the option's column, and a value as it stands there. */
const char *option_column(enum option_id id);
void option_format(enum option_id id, int value, bool human, char *out, size_t size);

#endif
