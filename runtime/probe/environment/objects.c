#include "probe/environment/objects.h"

#include <string.h>

static void *pointer_to(uintptr_t address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr): the loader gives addresses as numbers
}

/* The loader adds the base to these addresses only where it may write to the table. */
static const void *table_at(const struct sp_object *object, uintptr_t address)
{
    return pointer_to(address < object->base ? object->base + address : address);
}

struct sp_object sp_object_of(const struct dl_phdr_info *loaded)
{
    struct sp_object object = {.base = loaded->dlpi_addr};
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
        if (segment->p_type == PT_DYNAMIC)
            object.dynamic = pointer_to(object.base + segment->p_vaddr);
        else if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            object.code_size += segment->p_memsz;
    }
    for (const ElfW(Dyn) *entry = object.dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_SYMTAB)
            object.symbols = table_at(&object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_STRTAB)
            object.texts = table_at(&object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_GNU_HASH)
            object.gnu_hash = table_at(&object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_HASH)
            object.old_hash = table_at(&object, entry->d_un.d_ptr);
    }
    return object;
}

static bool is_named(const struct sp_object *object, uint32_t index, const char *name)
{
    return strcmp(object->texts + object->symbols[index].st_name, name) == 0;
}

/* A header of four words, a Bloom filter, buckets, and each symbol's hash, whose last bit ends a chain. */
static uint32_t find_by_gnu_hash(const struct sp_object *object, const char *name)
{
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    uint32_t bucket_count = object->gnu_hash[0];
    uint32_t first_hashed = object->gnu_hash[1];
    const uint32_t *buckets = object->gnu_hash + 4 + object->gnu_hash[2] * (sizeof(ElfW(Addr)) / 4);
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t stored = buckets[bucket_count + index - first_hashed];
        if ((stored | 1) == (hash | 1) && is_named(object, index, name))
            return index;
        if (stored & 1)
            break;
    }
    return STN_UNDEF;
}

/* The number of buckets and of symbols, the buckets, and each symbol's successor in its chain. */
static uint32_t find_by_old_hash(const struct sp_object *object, const char *name)
{
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t bucket_count = object->old_hash[0];
    const uint32_t *buckets = object->old_hash + 2;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : STN_UNDEF;
    while (index != STN_UNDEF && !is_named(object, index, name))
        index = buckets[bucket_count + index];
    return index;
}

void *sp_object_symbol(const struct sp_object *object, const char *name)
{
    if (!object->symbols || !object->texts || (!object->gnu_hash && !object->old_hash))
        return NULL;
    uint32_t index = object->gnu_hash ? find_by_gnu_hash(object, name) : find_by_old_hash(object, name);
    const ElfW(Sym) *symbol = &object->symbols[index];
    return symbol->st_shndx == SHN_UNDEF ? NULL : pointer_to(object->base + symbol->st_value);
}

const char *sp_object_dependency(const struct sp_object *object, size_t n)
{
    for (const ElfW(Dyn) *entry = object->dynamic; object->texts && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && n-- == 0)
            return object->texts + entry->d_un.d_val;
    return NULL;
}
