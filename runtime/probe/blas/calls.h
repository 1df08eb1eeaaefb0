/* Sums the flops that a kernel asks of BLAS and LAPACK on its own thread. Only the outermost call counts. */
#ifndef SP_PROBE_BLAS_CALLS_H
#define SP_PROBE_BLAS_CALLS_H

#include "core/base/machine.h"
#include "core/model/figures.h"
#include "probe/blas/routines.h"

/* The figures of SP_KERNEL_BLAS_FIGURES, in integers: a thunk must raise no floating-point flag. */
struct sp_blas_sums {
    uint64_t flops;
    uint64_t single_flops;
    uint64_t level3_flops;
    uint64_t level3_size;
    int64_t level3_ns;
};

struct sp_blas_thread {
    /*
     * A call counts unless its stack pointer is below this: all do in a kernel, none outside, and inside a
     * call none that it makes. Unlike a depth, this stays right if an exception leaves that call. The thunks
     * know that it comes first.
     */
    uintptr_t lowest_frame;
    struct sp_blas_sums sums;

    /* The call in progress. */
    struct sp_routine routine;
    struct sp_routine_call call;
    int64_t start; /* 0 if it is not timed */
};
extern SP_THREAD_LOCAL struct sp_blas_thread sp_blas_thread;

static inline void sp_blas_kernel_starts(void)
{
    sp_blas_thread.lowest_frame = 0;
}

/* If this gives true, call sp_blas_forget before the thread's next kernel. */
static inline bool sp_blas_kernel_ends(void)
{
    sp_blas_thread.lowest_frame = UINTPTR_MAX;
    return sp_blas_thread.sums.flops != 0;
}

/* The flops of the kernel that has ended. Raises no floating-point flag. */
double sp_blas_flops(void);

/* Adds its other sums, for a task that counts with so many flops. Call it inside a guard. */
void sp_blas_add_figures(struct sp_kernel_figures *figures, double flops);

void sp_blas_forget(void);

/* The thunks call these around a routine, whose stack pointer will be below `frame`. */
void sp_blas_call_begins(const struct sp_routine *routine, const uint64_t *arguments, uintptr_t frame);
void sp_blas_call_ends(int32_t result);

#endif
