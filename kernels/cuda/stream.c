#include "cuda/stream.h"

/* StarPU's own handles belong to the program, which starts and ends them when it likes. */
int sp_stream_open(struct sp_stream *stream, cudaStream_t of_worker)
{
    *stream = (struct sp_stream){.stream = of_worker};
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    if (cublasCreate(&blas) != CUBLAS_STATUS_SUCCESS)
        return STARPROF_KERNELS_GPU_FAILED;
    stream->blas = blas;
    if (cusolverDnCreate(&solver) != CUSOLVER_STATUS_SUCCESS)
        return STARPROF_KERNELS_GPU_FAILED;
    stream->solver = solver;
    bool failed = cublasSetStream(blas, of_worker) || cusolverDnSetStream(solver, of_worker) ||
                  cudaStreamSynchronize(of_worker);
    return failed ? STARPROF_KERNELS_GPU_FAILED : 0;
}

static void release_scratch(struct sp_stream *stream)
{
    if (stream->on_device.memory)
        cudaFree(stream->on_device.memory);
    if (stream->pinned.memory)
        cudaFreeHost(stream->pinned.memory);
    stream->on_device = stream->pinned = (struct sp_scratch){0};
}

void sp_stream_close(struct sp_stream *stream)
{
    release_scratch(stream);
    if (stream->solver)
        cusolverDnDestroy(stream->solver);
    if (stream->blas)
        cublasDestroy(stream->blas);
    *stream = (struct sp_stream){0};
}

int sp_stream_reserve(struct sp_stream *stream, size_t on_device, size_t pinned)
{
    if (on_device <= stream->on_device.size && pinned <= stream->pinned.size)
        return 0;
    on_device = SP_MAX(on_device, stream->on_device.size);
    pinned = SP_MAX(pinned, stream->pinned.size);
    /* The task before this one may still be using the smaller memory. */
    if (cudaStreamSynchronize(stream->stream))
        return STARPROF_KERNELS_GPU_FAILED;
    release_scratch(stream);
    void *memory;
    if (!cudaMalloc(&memory, on_device))
        stream->on_device = (struct sp_scratch){memory, on_device};
    if (!cudaHostAlloc(&memory, pinned, cudaHostAllocPortable))
        stream->pinned = (struct sp_scratch){memory, pinned};
    if (stream->on_device.memory && stream->pinned.memory)
        return 0;
    cudaGetLastError(); /* the program's next kernel must not take the error for its own */
    return STARPROF_KERNELS_NO_MEMORY;
}
