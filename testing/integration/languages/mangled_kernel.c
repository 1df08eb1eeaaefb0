/* A kernel with a symbol of C++ and no name, in a program that has no C++ library. */
#include "support.h"

#include <starpu.h>

void assemble(void **buffers, void *argument) __asm__("_ZN6solver8assembleEPPvS0_");
void assemble(void **buffers, void *argument)
{
    empty_kernel(buffers, argument);
}

int main(void)
{
    static struct starpu_codelet codelet = CODELET(NULL, assemble);
    start_starpu();
    submit(&codelet, 3, 0);
    stop_starpu();
    return 0;
}
