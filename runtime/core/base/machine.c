#include "core/base/machine.h"

#include <stdint.h>
#include <stdlib.h>

atomic_bool sp_leaves_old_memory;

/* The byte before the memory says how far it stands from the start of its block. */
void *sp_lines_allocate(size_t size)
{
    unsigned char *block = malloc(size + SP_CACHE_LINE);
    if (!block)
        return NULL;
    size_t offset = SP_CACHE_LINE - (uintptr_t)block % SP_CACHE_LINE;
    block[offset - 1] = (unsigned char)offset;
    return block + offset;
}

void sp_lines_free(void *memory)
{
    unsigned char *bytes = memory;
    if (bytes)
        free(bytes - bytes[-1]);
}
