/* An allocator that keeps a block's size in front of it, and has no malloc_usable_size. */
#include <errno.h>
#include <stddef.h>
#include <string.h>

void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *memory);

enum {
    SIZE = -1,
    OFFSET = -2,
    HEADER = 64
};

void *memalign(size_t alignment, size_t size)
{
    size_t offset = alignment > HEADER ? alignment : HEADER;
    char *block = __libc_memalign(offset, offset + size);
    if (!block)
        return NULL;
    size_t *memory = (size_t *)(block + offset);
    memory[SIZE] = size;
    memory[OFFSET] = offset;
    return memory;
}

void free(void *memory)
{
    if (memory)
        __libc_free((char *)memory - ((size_t *)memory)[OFFSET]);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}

void *malloc(size_t size)
{
    return memalign(1, size);
}

void *realloc(void *old, size_t size)
{
    void *memory = memalign(1, size);
    if (memory && old) {
        memcpy(memory, old, size < ((size_t *)old)[SIZE] ? size : ((size_t *)old)[SIZE]);
        free(old);
    }
    return memory;
}

void *calloc(size_t count, size_t size)
{
    void *memory = memalign(1, count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}
