#include "core/base/array.h"

#include "core/base/machine.h"

#include <string.h>

static void *resize(void *memory, size_t count, size_t new_count, size_t item_size)
{
    if (!memory || !sp_leaves_old_memory)
        return reallocarray(memory, new_count, item_size);
    void *copy = reallocarray(NULL, new_count, item_size);
    if (copy) {
        memcpy(copy, memory, count * item_size);
        free(memory);
    }
    return copy;
}

int sp_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = *capacity + *capacity / 2;
    if (grown < wanted)
        grown = wanted;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = resize(memory, *capacity, grown, item_size);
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
