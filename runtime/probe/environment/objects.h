/*
 * What the dynamic tables of one loaded file say. dlsym is no use here: it also searches a file's
 * dependencies, waits for any dlopen to end, and discards an error that the program has yet to read with
 * dlerror.
 */
#ifndef SP_PROBE_ENVIRONMENT_OBJECTS_H
#define SP_PROBE_ENVIRONMENT_OBJECTS_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* It lasts only during the call from dl_iterate_phdr, which keeps the file from being unloaded. */
struct sp_object {
    uintptr_t base;
    size_t code_size;
    const ElfW(Dyn) * dynamic;
    const ElfW(Sym) * symbols;
    const char *texts;
    const uint32_t *gnu_hash, *old_hash; /* either may be NULL */
};

struct sp_object sp_object_of(const struct dl_phdr_info *loaded);

/* The address of a function or variable that this very file defines, or NULL. */
void *sp_object_symbol(const struct sp_object *object, const char *name);

/* The name of the n-th library that it links, from 0, or NULL past the last. */
const char *sp_object_dependency(const struct sp_object *object, size_t n);

#endif
