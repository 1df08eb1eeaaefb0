/* The matrices of a run. Each element follows from its place alone, so any rank can make any part. */
#ifndef SP_DRIVER_OPERANDS_H
#define SP_DRIVER_OPERANDS_H

#include "dense.h"

#include <starprof/kernels.h>

/* All are random in both triangles, so that a check notices when the wrong one is read. */
enum structure {
    UNUSED,
    GENERAL,
    SHIFTED,    /* a large real diagonal: either triangle is positive definite, and LU needs no pivots */
    TRIANGULAR, /* small beside a unit diagonal */
    IDENTITY    /* becomes Q; only a check has it */
};

struct operand {
    enum structure structure;
    int rows, columns;
    char precision;
    unsigned seed;
    struct starprof_matrix *matrix;
};

static inline bool is_complex(char precision)
{
    return precision == 'c' || precision == 'z';
}

static inline bool is_single(char precision)
{
    return precision == 's' || precision == 'c';
}

/* Collective. Gives a result of the kernels. */
int operand_create(struct operand *operand, struct starprof_grid *grid, int tile_size);

/* What the matrix was at first, and what it is now. The second is collective, and empty but on rank 0. */
struct dense operand_original(const struct operand *operand);
struct dense operand_gather(const struct operand *operand);

#endif
