/* The routines of BLAS and LAPACK whose flops are known, and what one call of them asks for. */
#ifndef SP_PROBE_BLAS_ROUTINES_H
#define SP_PROBE_BLAS_ROUTINES_H

#include <stdbool.h>
#include <stdint.h>

/* No routine has more arguments, with the lengths that Fortran adds for its texts. */
#define SP_MOST_ARGUMENTS 20

enum sp_interface {
    SP_FORTRAN,
    SP_CBLAS,
    SP_LAPACKE,
    SP_LAPACKE_WORK
};

/* What a symbol's name tells. */
struct sp_routine {
    uint8_t row;
    uint8_t interface;
    bool is_single;
    bool is_complex;
    bool has_long_integers;
};

struct sp_routine_call {
    uint64_t flops;
    uint64_t size;       /* the least dimension of a matrix product; 0 for any other routine */
    const int32_t *info; /* where a Fortran routine will say that it failed, or NULL */
};

/* False for a name like "dgemm", which a program may well use for a function with other arguments. */
bool sp_routine_find(const char *symbol, struct sp_routine *routine);

/* `arguments` are those that travel as integers or pointers, in their order. Uses no floating point. */
struct sp_routine_call sp_routine_read(struct sp_routine routine, const uint64_t *arguments);

#endif
