/* The kernels of tile/blas.c on cuBLAS and cuSOLVER, with the same blocks. One body serves four precisions.
 */
#include "cuda/stream.h"
#include "tile/precision.h"

#include <math.h>

#if defined SP_PRECISION_S
#define CAPITALISED(prefix, name) prefix##S##name
#elif defined SP_PRECISION_D
#define CAPITALISED(prefix, name) prefix##D##name
#elif defined SP_PRECISION_C
typedef cuComplex device_element;
#define CAPITALISED(prefix, name) prefix##C##name
#else
typedef cuDoubleComplex device_element;
#define CAPITALISED(prefix, name) prefix##Z##name
#endif

#define CUDA_TILE(name) NAMED(sp_cuda_, name)
#define CUBLAS(name) CAPITALISED(cublas, name)
#define CUSOLVER(name) CAPITALISED(cusolverDn, name)

/* cuBLAS takes a scalar by its address on the host, and reads it before the call returns. */
#if defined SP_PRECISION_C || defined SP_PRECISION_Z
#define DEVICE_SCALAR(value) (&(device_element){(real)creal(value), (real)cimag(value)})
#define CUBLAS_HERK CUBLAS(herk)
#else
typedef real device_element;
#define DEVICE_SCALAR(value) (&(real){(real)creal(value)})
#define CUBLAS_HERK CUBLAS(syrk)
#endif

static cublasOperation_t operation(char trans)
{
    return trans == 'N' ? CUBLAS_OP_N : trans == 'C' && ADJOINT == 'C' ? CUBLAS_OP_C : CUBLAS_OP_T;
}

static cublasFillMode_t triangle(char uplo)
{
    return uplo == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

static int result_of(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_SUCCESS ? 0 : STARPROF_KERNELS_GPU_FAILED;
}

int CUDA_TILE(gemm)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                    struct sp_stream *stream, const struct sp_late_result *late)
{
    (void)late;
    struct sp_block c = blocks[0], a = blocks[1], b = blocks[2];
    return result_of(CUBLAS(gemm)(stream->blas, operation(arguments->trans), operation(arguments->trans_b),
                                  arguments->m, arguments->n, arguments->k, DEVICE_SCALAR(arguments->alpha),
                                  a.data, a.rows, b.data, b.rows, DEVICE_SCALAR(arguments->beta), c.data,
                                  c.rows));
}

int CUDA_TILE(syrk)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                    struct sp_stream *stream, const struct sp_late_result *late)
{
    (void)late;
    struct sp_block c = blocks[0], a = blocks[1];
    return result_of(CUBLAS(syrk)(stream->blas, triangle(arguments->uplo), operation(arguments->trans),
                                  arguments->n, arguments->k, DEVICE_SCALAR(arguments->alpha), a.data, a.rows,
                                  DEVICE_SCALAR(arguments->beta), c.data, c.rows));
}

int CUDA_TILE(herk)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                    struct sp_stream *stream, const struct sp_late_result *late)
{
    (void)late;
    struct sp_block c = blocks[0], a = blocks[1];
    real alpha = (real)creal(arguments->alpha), beta = (real)creal(arguments->beta);
    return result_of(CUBLAS_HERK(stream->blas, triangle(arguments->uplo), operation(arguments->trans),
                                 arguments->n, arguments->k, &alpha, a.data, a.rows, &beta, c.data, c.rows));
}

int CUDA_TILE(trsm)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                    struct sp_stream *stream, const struct sp_late_result *late)
{
    (void)late;
    struct sp_block b = blocks[0], a = blocks[1];
    return result_of(CUBLAS(trsm)(stream->blas, arguments->side == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT,
                                  triangle(arguments->uplo), operation(arguments->trans),
                                  arguments->diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT,
                                  arguments->m, arguments->n, DEVICE_SCALAR(arguments->alpha), a.data, a.rows,
                                  b.data, b.rows));
}

/* What a factorization sends back to the host, into the stream's pinned memory. */
struct evidence {
    int info;
    element diagonal[];
};

struct factorization {
    struct sp_late_result late;
    const struct evidence *evidence;
    int order, offset;
};

/* Runs in the stream's order, so before StarPU sees the task end. It must not call CUDA. */
static void judge_factorization(void *argument)
{
    struct factorization *task = argument;
    int info = task->evidence->info;
    /* LAPACK stops at a NaN, which cuSOLVER does not promise. */
    for (int i = 0; i < (info ? info - 1 : task->order); i++)
        if (isnan(creal(task->evidence->diagonal[i])))
            info = i + 1;
    if (info)
        task->late.report(task->late.grid, task->late.stage,
                          info < 0 ? STARPROF_KERNELS_GPU_FAILED : task->offset + info);
    free(task);
}

int CUDA_TILE(potrf)(const struct sp_arguments *arguments, const struct sp_block *blocks,
                     struct sp_stream *stream, const struct sp_late_result *late)
{
    struct sp_block a = blocks[0];
    cublasFillMode_t uplo = triangle(arguments->uplo);
    int elements;
    if (CUSOLVER(potrf_bufferSize)(stream->solver, uplo, a.rows, a.data, a.rows, &elements))
        return STARPROF_KERNELS_GPU_FAILED;
    size_t order = (size_t)a.rows, work_size = (size_t)elements * sizeof(element);
    int result =
        sp_stream_reserve(stream, work_size + sizeof(int), sizeof(struct evidence) + order * sizeof(element));
    struct factorization *task = result ? NULL : malloc(sizeof *task);
    if (!task)
        return result ? result : STARPROF_KERNELS_NO_MEMORY;

    device_element *work = stream->on_device.memory;
    int *info = (int *)(work + elements);
    struct evidence *evidence = stream->pinned.memory;
    *task = (struct factorization){*late, evidence, a.rows, arguments->offset};
    if (!CUSOLVER(potrf)(stream->solver, uplo, a.rows, a.data, a.rows, work, elements, info) &&
        !cudaMemcpyAsync(&evidence->info, info, sizeof *info, cudaMemcpyDeviceToHost, stream->stream) &&
        !cudaMemcpy2DAsync(evidence->diagonal, sizeof(element), a.data, (order + 1) * sizeof(element),
                           sizeof(element), order, cudaMemcpyDeviceToHost, stream->stream) &&
        !cudaLaunchHostFunc(stream->stream, judge_factorization, task))
        return 0;
    free(task);
    return STARPROF_KERNELS_GPU_FAILED;
}
