/* Preloaded after starprof, it makes StarPU-MPI look like a version with another request, or another table.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define NAME "_starpu_mpi_mpi_backend_request_fill"

typedef void fill_function(char *, uintptr_t, uintptr_t);

static fill_function *real_fill;

fill_function fill __asm__(NAME);

void fill(char *request, uintptr_t second, uintptr_t third)
{
    real_fill(request, second, third);
    /* A request ends with two numbers that are -1 at first, and that only FxT reads. */
    const int64_t unset[] = {-1, -1};
    char *numbers = request + 176;
    while (memcmp(numbers, unset, sizeof unset) != 0)
        numbers += sizeof *unset;
    memset(numbers, 0, sizeof unset);
}

static __attribute__((constructor)) void change(void)
{
    fill_function **table = dlsym(RTLD_NEXT, "_mpi_backend");
    if (!table)
        return;
    real_fill = (fill_function *)dlsym(RTLD_NEXT, NAME);
    table[4] = getenv("CHANGED_TABLE") ? real_fill : fill;
}
