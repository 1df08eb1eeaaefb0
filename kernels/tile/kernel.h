/* Tile kernels: the arithmetic of one task, on plain memory and one thread. They know nothing of StarPU. */
#ifndef SP_KERNELS_TILE_KERNEL_H
#define SP_KERNELS_TILE_KERNEL_H

#include <starprof/kernels.h>

#include <stdbool.h>
#include <stdlib.h>

#define SP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SP_MAX(a, b) ((a) > (b) ? (a) : (b))

/* X(kernel, its name in real precisions, in complex ones, its colour in a trace) */
#define SP_EACH_KERNEL(X)                                                                                    \
    X(gemm, "gemm", "gemm", 0x59a14f)                                                                        \
    X(syrk, "syrk", "syrk", 0x76b7b2)                                                                        \
    X(herk, "syrk", "herk", 0x76b7b2)                                                                        \
    X(trsm, "trsm", "trsm", 0x4e79a7)                                                                        \
    X(potrf, "potrf", "potrf", 0xedc948)                                                                     \
    X(getrf, "getrf", "getrf", 0xf28e2b)                                                                     \
    X(getrf_nopiv, "getrf_nopiv", "getrf_nopiv", 0xffbe7d)                                                   \
    X(laswp, "laswp", "laswp", 0xb07aa1)                                                                     \
    X(geqrt, "geqrt", "geqrt", 0xb6992d)                                                                     \
    X(unmqr, "ormqr", "unmqr", 0xa0cbe8)                                                                     \
    X(tpqrt, "tpqrt", "tpqrt", 0x9c755f)                                                                     \
    X(tpmqrt, "tpmqrt", "tpmqrt", 0x8cd17d)

#define SP_KERNEL_CONSTANT(kernel, ...) SP_KERNEL_##kernel,
enum sp_kernel {
    SP_EACH_KERNEL(SP_KERNEL_CONSTANT) SP_KERNEL_COUNT
};

/* A tile's elements, column by column with no gaps. */
struct sp_block {
    void *data;
    int rows, columns;
};

/* Each kernel reads those that its BLAS or LAPACK namesake has. Flags are capital letters. */
struct sp_arguments {
    char side, uplo, trans, trans_b, diag;
    int m, n, k, inner_block;
    starprof_scalar alpha, beta;
    int offset;                 /* the matrix row at which the first block starts */
    int *new_pivots;            /* getrf: those of the whole matrix */
    const int *pivots;          /* laswp */
    bool reverse;               /* laswp: undo the swaps */
    bool refuses_zero_diagonal; /* geqrt, tpqrt: R is final after this task, and a solve needs it */
};

/* Memory that a worker keeps from task to task. A zeroed one is empty. */
struct sp_scratch {
    void *memory;
    size_t size;
};

/* At least `size` bytes of undefined contents, or NULL without memory. */
static inline void *sp_scratch_get(struct sp_scratch *scratch, size_t size)
{
    if (size > scratch->size) {
        free(scratch->memory);
        scratch->size = (size + 63) / 64 * 64;
        scratch->memory = aligned_alloc(64, scratch->size);
        if (!scratch->memory)
            scratch->size = 0;
    }
    return scratch->memory;
}

/* Gives LAPACK's info, counted in the whole matrix, or STARPROF_KERNELS_NO_MEMORY. */
typedef int sp_tile_kernel(const struct sp_arguments *arguments, const struct sp_block *blocks,
                           struct sp_scratch *scratch);

#define SP_DECLARE_KERNEL(kernel, ...)                                                                       \
    sp_tile_kernel sp_tile_s##kernel, sp_tile_d##kernel, sp_tile_c##kernel, sp_tile_z##kernel;
SP_EACH_KERNEL(SP_DECLARE_KERNEL)

#endif
