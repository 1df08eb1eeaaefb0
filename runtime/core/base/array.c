#include "core/base/array.h"

#include <string.h>

int sp_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = *capacity + *capacity / 2;
    if (grown < wanted)
        grown = wanted;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, grown, item_size);
    if (!memory)
        return -ENOMEM;
    memcpy(items, &memory, sizeof memory);
    *capacity = grown;
    return 0;
}

int sp_array_lengthen(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted > *capacity && sp_array_grow(items, capacity, wanted, item_size))
        return -ENOMEM;
    char *memory;
    memcpy(&memory, items, sizeof memory);
    memset(memory + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return 0;
}
