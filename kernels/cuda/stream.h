/* What the kernels of one CUDA worker share, and those kernels. They know nothing of StarPU. */
#ifndef SP_KERNELS_CUDA_STREAM_H
#define SP_KERNELS_CUDA_STREAM_H

#include "tile/kernel.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <stdint.h>

/* The tasks of a stream run in order, so each may use the same scratch memory. */
struct sp_stream {
    cudaStream_t stream;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    struct sp_scratch on_device, pinned;
};

/* On a thread whose current device is the stream's. Gives 0 or a kernels error. Close it in either case. */
int sp_stream_open(struct sp_stream *stream, cudaStream_t of_worker);
void sp_stream_close(struct sp_stream *stream);

/* Makes the two scratch memories at least so large. Gives 0 or a kernels error. */
int sp_stream_reserve(struct sp_stream *stream, size_t on_device, size_t pinned);

/* Where a result goes that only the device can tell. `report` runs on a thread of CUDA's. */
struct sp_late_result {
    void (*report)(struct starprof_grid *grid, uint32_t stage, int result);
    struct starprof_grid *grid;
    uint32_t stage;
};

/* As sp_tile_kernel, on blocks in the device's memory, but it only enqueues. Gives 0 or a kernels error. */
typedef int sp_cuda_kernel(const struct sp_arguments *arguments, const struct sp_block *blocks,
                           struct sp_stream *stream, const struct sp_late_result *late);

#define SP_EACH_CUDA_KERNEL(X) X(gemm) X(syrk) X(herk) X(trsm) X(potrf)

#define SP_DECLARE_CUDA_KERNEL(kernel)                                                                       \
    sp_cuda_kernel sp_cuda_s##kernel, sp_cuda_d##kernel, sp_cuda_c##kernel, sp_cuda_z##kernel;
SP_EACH_CUDA_KERNEL(SP_DECLARE_CUDA_KERNEL)

#endif
