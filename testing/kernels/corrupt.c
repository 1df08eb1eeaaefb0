/* Linked into a copy of the driver: it reads every double matrix back with one diagonal element spoilt. */
#include <starprof/kernels.h>
#include <stdlib.h>

int __real_starprof_matrix_to_lapack(struct starprof_matrix *matrix, void *array, int ld);
int __wrap_starprof_matrix_to_lapack(struct starprof_matrix *matrix, void *array, int ld);

/* CORRUPTION is what is added to it, such as 1e-9 or nan. */
int __wrap_starprof_matrix_to_lapack(struct starprof_matrix *matrix, void *array, int ld)
{
    int result = __real_starprof_matrix_to_lapack(matrix, array, ld);
    const char *corruption = getenv("CORRUPTION");
    if (corruption && ld > 1)
        ((double *)array)[ld + 1] += strtod(corruption, NULL);
    return result;
}
