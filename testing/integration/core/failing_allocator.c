/*
 * Preloaded, it fails libstarprof's allocations, and those that Jansson makes for it: from the FAIL_FROM-th
 * on, FAIL_COUNT of them. At exit it writes how many there were into the file "allocations".
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static struct {
    uintptr_t begin, end;
} code[8];
static size_t code_count;
static long first, count;
static atomic_long allocations;

static int note_code(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    if (!strstr(object->dlpi_name, "libstarprof.so") && !strstr(object->dlpi_name, "libjansson.so"))
        return 0;
    for (int i = 0; i < object->dlpi_phnum && code_count < 8; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD && object->dlpi_phdr[i].p_flags & PF_X) {
            code[code_count].begin = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
            code[code_count].end = code[code_count].begin + object->dlpi_phdr[i].p_memsz;
            code_count++;
        }
    return 0;
}

static long number(const char *variable)
{
    const char *value = getenv(variable);
    return value ? atol(value) : 0;
}

static __attribute__((constructor)) void set_up(void)
{
    first = number("FAIL_FROM");
    count = number("FAIL_COUNT");
    dl_iterate_phdr(note_code, NULL);
}

static __attribute__((destructor)) void tell(void)
{
    FILE *file = fopen("allocations", "w");
    if (file) {
        fprintf(file, "%ld\n", allocations);
        fclose(file);
    }
}

static bool fails(const void *caller)
{
    for (size_t i = 0; i < code_count; i++)
        if ((uintptr_t)caller >= code[i].begin && (uintptr_t)caller < code[i].end) {
            long index = ++allocations;
            if (index < first || index >= first + count)
                return false;
            errno = ENOMEM;
            return true;
        }
    return false;
}

#define UNLESS_IT_FAILS(allocation) (fails(__builtin_return_address(0)) ? NULL : (allocation))

void *malloc(size_t size)
{
    return UNLESS_IT_FAILS(__libc_malloc(size));
}

void *calloc(size_t nmemb, size_t size)
{
    return UNLESS_IT_FAILS(__libc_calloc(nmemb, size));
}

void *realloc(void *ptr, size_t size)
{
    return UNLESS_IT_FAILS(__libc_realloc(ptr, size));
}

void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    return UNLESS_IT_FAILS(__libc_realloc(ptr, nmemb * size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return UNLESS_IT_FAILS(__libc_memalign(alignment, size));
}

char *strdup(const char *s)
{
    char *copy = UNLESS_IT_FAILS(__libc_malloc(strlen(s) + 1));
    return copy ? memcpy(copy, s, strlen(s) + 1) : NULL;
}
