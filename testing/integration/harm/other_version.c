/* Preloaded after libstarprof, it makes StarPU claim the version in the variable VERSION. */
#include <stdio.h>
#include <stdlib.h>

void starpu_get_version(int *major, int *minor, int *release)
{
    if (sscanf(getenv("VERSION"), "%d.%d.%d", major, minor, release) != 3)
        abort();
}
