/* Stands in for cuBLAS and cuSOLVER: each call is a kernel on the simulated GPU, which runs the BLAS's. */
#include "simulated.h"

#include <cblas.h>
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <lapacke.h>
#include <stdlib.h>
#include <string.h>

struct handle {
    int device;
    cudaStream_t stream;
};

/* The arguments of any call. The scalars are copied, as the caller's may be gone when the kernel runs. */
struct call {
    enum CBLAS_SIDE side;
    enum CBLAS_UPLO uplo;
    enum CBLAS_TRANSPOSE trans, trans_b;
    enum CBLAS_DIAG diag;
    int m, n, k, lda, ldb, ldc;
    const void *a, *b;
    void *c, *work;
    int *info;
    double alpha[2], beta[2];
};

static enum CBLAS_TRANSPOSE trans_of(cublasOperation_t operation)
{
    return operation == CUBLAS_OP_N ? CblasNoTrans : operation == CUBLAS_OP_T ? CblasTrans : CblasConjTrans;
}

static enum CBLAS_UPLO uplo_of(cublasFillMode_t mode)
{
    return mode == CUBLAS_FILL_MODE_LOWER ? CblasLower : CblasUpper;
}

static bool launch(void *of_library, const char *name, void (*run)(void *), struct call call,
                   const void *alpha, const void *beta, size_t scalar_size)
{
    const struct handle *handle = of_library;
    /* StarPU would take a kernel on the default stream for ended at once. */
    if (handle->device != simulated_current_device() || !handle->stream)
        abort();
    const void *operands[] = {call.a, call.b, call.c, call.work, call.info};
    for (size_t i = 0; i < sizeof operands / sizeof *operands; i++)
        if (operands[i])
            simulated_require_on_device(operands[i], 1);
    struct call *copy = simulated_fails(name) ? NULL : malloc(sizeof *copy);
    if (!copy)
        return false;
    *copy = call;
    if (alpha)
        memcpy(copy->alpha, alpha, scalar_size);
    if (beta)
        memcpy(copy->beta, beta, scalar_size);
    simulated_enqueue(
        handle->stream,
        (struct simulated_operation){
            .name = name, .run = run, .argument = copy, .owns_argument = true, .device = handle->device});
    return true;
}

static void *create(void)
{
    struct handle *handle = calloc(1, sizeof *handle);
    if (!handle)
        abort();
    handle->device = simulated_current_device();
    return handle;
}

static void destroy(void *of_library)
{
    struct handle *handle = of_library;
    if (handle->device != simulated_current_device())
        abort();
    free(handle);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses): CUDA's
// prototypes
cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    *handle = create();
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    destroy(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream)
{
    ((struct handle *)handle)->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle)
{
    if (simulated_fails(__func__))
        return CUSOLVER_STATUS_NOT_INITIALIZED;
    *handle = create();
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle)
{
    destroy(handle);
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream)
{
    ((struct handle *)handle)->stream = stream;
    return CUSOLVER_STATUS_SUCCESS;
}

/* How CBLAS takes a scalar. */
#define BY_VALUE(type, scalar) (*(const type *)(const void *)(scalar))
#define BY_ADDRESS(type, scalar) (scalar)

#define LAUNCH_BLAS(name, alpha, beta, ...)                                                                  \
    (launch(handle, #name, name, (struct call){__VA_ARGS__}, alpha, beta, sizeof *alpha)                     \
         ? CUBLAS_STATUS_SUCCESS                                                                             \
         : CUBLAS_STATUS_EXECUTION_FAILED)

#define RANK_K(p, P, name, type, scalar_type, SCALAR)                                                        \
    static void p##name(void *argument)                                                                      \
    {                                                                                                        \
        const struct call *x = argument;                                                                     \
        cblas_##p##name(CblasColMajor, x->uplo, x->trans, x->n, x->k, SCALAR(scalar_type, x->alpha), x->a,   \
                        x->lda, SCALAR(scalar_type, x->beta), x->c, x->ldc);                                 \
    }                                                                                                        \
    cublasStatus_t cublas##P##name(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans,    \
                                   int n, int k, const scalar_type *alpha, const type *a, int lda,           \
                                   const scalar_type *beta, type *c, int ldc)                                \
    {                                                                                                        \
        return LAUNCH_BLAS(p##name, alpha, beta, .uplo = uplo_of(uplo), .trans = trans_of(trans), .n = n,    \
                           .k = k, .a = a, .lda = lda, .c = c, .ldc = ldc);                                  \
    }

#define GEMM(p, P, type, SCALAR)                                                                             \
    static void p##gemm(void *argument)                                                                      \
    {                                                                                                        \
        const struct call *x = argument;                                                                     \
        cblas_##p##gemm(CblasColMajor, x->trans, x->trans_b, x->m, x->n, x->k, SCALAR(type, x->alpha), x->a, \
                        x->lda, x->b, x->ldb, SCALAR(type, x->beta), x->c, x->ldc);                          \
    }                                                                                                        \
    cublasStatus_t cublas##P##gemm(cublasHandle_t handle, cublasOperation_t trans,                           \
                                   cublasOperation_t trans_b, int m, int n, int k, const type *alpha,        \
                                   const type *a, int lda, const type *b, int ldb, const type *beta,         \
                                   type *c, int ldc)                                                         \
    {                                                                                                        \
        return LAUNCH_BLAS(p##gemm, alpha, beta, .trans = trans_of(trans), .trans_b = trans_of(trans_b),     \
                           .m = m, .n = n, .k = k, .a = a, .lda = lda, .b = b, .ldb = ldb, .c = c,           \
                           .ldc = ldc);                                                                      \
    }

#define TRSM(p, P, type, SCALAR)                                                                             \
    static void p##trsm(void *argument)                                                                      \
    {                                                                                                        \
        const struct call *x = argument;                                                                     \
        cblas_##p##trsm(CblasColMajor, x->side, x->uplo, x->trans, x->diag, x->m, x->n,                      \
                        SCALAR(type, x->alpha), x->a, x->lda, x->c, x->ldc);                                 \
    }                                                                                                        \
    cublasStatus_t cublas##P##trsm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,      \
                                   cublasOperation_t trans, cublasDiagType_t diag, int m, int n,             \
                                   const type *alpha, const type *a, int lda, type *b, int ldb)              \
    {                                                                                                        \
        return LAUNCH_BLAS(p##trsm, alpha, NULL, .side = side == CUBLAS_SIDE_LEFT ? CblasLeft : CblasRight,  \
                           .uplo = uplo_of(uplo), .trans = trans_of(trans),                                  \
                           .diag = diag == CUBLAS_DIAG_UNIT ? CblasUnit : CblasNonUnit, .m = m, .n = n,      \
                           .a = a, .lda = lda, .c = b, .ldc = ldb);                                          \
    }

/* The factorization spoils all of its workspace, after it has set the info, which must lie elsewhere. */
#define POTRF(p, P, type)                                                                                    \
    static void p##potrf_kernel(void *argument)                                                              \
    {                                                                                                        \
        const struct call *x = argument;                                                                     \
        *x->info = LAPACKE_##p##potrf_work(LAPACK_COL_MAJOR, x->uplo == CblasLower ? 'L' : 'U', x->n, x->c,  \
                                           x->ldc);                                                          \
        memset(x->work, 0xff, (size_t)x->k * sizeof(type));                                                  \
    }                                                                                                        \
    cusolverStatus_t cusolverDn##P##potrf_bufferSize(cusolverDnHandle_t handle, cublasFillMode_t uplo,       \
                                                     int n, type *a, int lda, int *elements)                 \
    {                                                                                                        \
        (void)handle, (void)uplo, (void)a, (void)lda;                                                        \
        *elements = 3 * n;                                                                                   \
        return CUSOLVER_STATUS_SUCCESS;                                                                      \
    }                                                                                                        \
    cusolverStatus_t cusolverDn##P##potrf(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, type *a,  \
                                          int lda, type *work, int elements, int *info)                      \
    {                                                                                                        \
        simulated_require_on_device(work, (size_t)elements * sizeof *work);                                  \
        struct call call = {                                                                                 \
            .uplo = uplo_of(uplo), .n = n, .k = elements, .c = a, .ldc = lda, .work = work, .info = info};   \
        return elements >= 3 * n && launch(handle, #p "potrf", p##potrf_kernel, call, NULL, NULL, 0)         \
                   ? CUSOLVER_STATUS_SUCCESS                                                                 \
                   : CUSOLVER_STATUS_INVALID_VALUE;                                                          \
    }

#define PRECISION(p, P, type, SCALAR)                                                                        \
    GEMM(p, P, type, SCALAR) RANK_K(p, P, syrk, type, type, SCALAR) TRSM(p, P, type, SCALAR) POTRF(p, P, type)

PRECISION(s, S, float, BY_VALUE)
PRECISION(d, D, double, BY_VALUE)
PRECISION(c, C, cuComplex, BY_ADDRESS)
PRECISION(z, Z, cuDoubleComplex, BY_ADDRESS)
RANK_K(c, C, herk, cuComplex, float, BY_VALUE)
RANK_K(z, Z, herk, cuDoubleComplex, double, BY_VALUE)
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
