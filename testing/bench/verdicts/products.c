/* Independent matrix products, in a program that leaves the number of its BLAS' threads to the user. */
#include "load.h"

#include <cblas.h>

enum {
    ORDER = 256,
    TASKS = 240
};

static double factor[ORDER * ORDER];

static void multiply(void **buffers, void *argument)
{
    static _Thread_local double product[ORDER * ORDER];
    (void)buffers;
    (void)argument;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, ORDER, ORDER, ORDER, 1, factor, ORDER, factor,
                ORDER, 0, product, ORDER);
}

int main(void)
{
    static struct starpu_codelet gemm = {.cpu_funcs = {multiply}, .name = "gemm"};
    check(starpu_init(NULL));
    for (int i = 0; i < TASKS; i++)
        check(starpu_task_insert(&gemm, 0));
    check(starpu_task_wait_for_all());
    starpu_shutdown();
    return 0;
}
