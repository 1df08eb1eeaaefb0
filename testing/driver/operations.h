/* What the driver can run: each operation's parameters, matrices, calls, flop count and check. */
#ifndef SP_DRIVER_OPERATIONS_H
#define SP_DRIVER_OPERATIONS_H

#include "operands.h"
#include "options.h"
#include "task/flops.h"

/* The matrices of an operation, named as in its call. Q stands in C's place. */
enum {
    A,
    B,
    C,
    OPERANDS
};

/* One combination of the parameters. */
struct problem {
    const struct operation *operation;
    char precision;
    char side, uplo, trans, trans_b, diag, placement;
    int tile_size, inner_block, m, n, k, right_hand_sides;
    double complex alpha, beta;
    struct operand operands[OPERANDS];
    int *pivots;
};

/* The matrices of a run, on rank 0. A check may overwrite them. */
struct evidence {
    struct dense before[OPERANDS], after[OPERANDS];
};

enum trait {
    PIVOTS = 1,       /* which holds it to one rank */
    HERMITIAN = 2,    /* on complex matrices it conjugates what it transposes */
    NEEDS_TALL = 4,   /* m >= n */
    HAS_TWO_FORMS = 8 /* it takes NoTrans and one of the others, whichever is asked for */
};

struct operation {
    const char *name, *real_name; /* the second if real precisions know it by another */
    unsigned parameters, traits;
    struct sp_operations (*describe)(struct problem *); /* sets the operands' shapes */
    int (*prepare)(const struct problem *);             /* untimed, or NULL */
    int (*submit)(const struct problem *);
    double (*check)(const struct problem *, struct evidence *); /* see checks.h */
};

/* Ends with a NULL name. */
extern const struct operation operations[];

static inline bool operation_takes(const struct operation *operation, enum option_id id)
{
    return operation->parameters >> id & 1;
}

/* Gives 0 and a number that stands for the operation and its precision, or -EINVAL. */
int operation_find(const char *text, int *number, struct sp_error *error);
const struct operation *operation_numbered(int number);

/* `values` holds that number and the parameters, by option. It completes the sizes, and gives the flops. */
double problem_describe(struct problem *problem, int *values);
void problem_name(const struct problem *problem, char *out, size_t size);

#endif
