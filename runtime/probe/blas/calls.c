#include "probe/blas/calls.h"

#include "core/base/clock.h"

enum {
    LEAST_TIMED_FLOPS = 32768, /* about a microsecond, beside which two readings of the clock are small */
    LEAST_TIMED_SIZE = 8       /* a thinner product is as fast as the memory, in any library */
};

SP_THREAD_LOCAL struct sp_blas_thread sp_blas_thread __attribute__((used)) = {.lowest_frame = UINTPTR_MAX};

__attribute__((used)) void sp_blas_call_begins(const struct sp_routine *routine, const uint64_t *arguments,
                                               uintptr_t frame)
{
    struct sp_blas_thread *thread = &sp_blas_thread;
    thread->lowest_frame = frame;
    thread->routine = *routine;
    thread->call = sp_routine_read(*routine, arguments);
    bool is_timed = thread->call.size >= LEAST_TIMED_SIZE && thread->call.flops >= LEAST_TIMED_FLOPS;
    thread->start = is_timed ? sp_clock_ns() : 0;
}

__attribute__((used)) void sp_blas_call_ends(int32_t result)
{
    struct sp_blas_thread *thread = &sp_blas_thread;
    const struct sp_routine_call *call = &thread->call;
    struct sp_blas_sums *sums = &thread->sums;
    thread->lowest_frame = 0;
    /* A factorization that fails may have stopped at its first column. */
    if ((thread->routine.interface >= SP_LAPACKE && result) || (call->info && *call->info))
        return;
    sums->flops += call->flops;
    if (thread->routine.is_single)
        sums->single_flops += call->flops;
    if (!thread->start)
        return;
    uint64_t peak_flops = thread->routine.is_single ? call->flops / 2 : call->flops;
    sums->level3_ns += sp_clock_ns() - thread->start;
    sums->level3_flops += peak_flops;
    sums->level3_size += peak_flops * call->size;
}

double sp_blas_flops(void)
{
    const uint64_t largest_exact = UINT64_C(1) << 53;
    uint64_t flops = sp_blas_thread.sums.flops;
    return (double)(int64_t)(flops < largest_exact ? flops : largest_exact);
}

void sp_blas_add_figures(struct sp_kernel_figures *figures, double flops)
{
    const struct sp_blas_sums *sums = &sp_blas_thread.sums;
    if (!figures)
        return;
    figures->single_flops += flops * ((double)sums->single_flops / (double)sums->flops);
    figures->level3_flops += (double)sums->level3_flops;
    figures->level3_size += (double)sums->level3_size;
    figures->level3_time += sp_seconds(sums->level3_ns);
}

void sp_blas_forget(void)
{
    sp_blas_thread.sums = (struct sp_blas_sums){0};
}
