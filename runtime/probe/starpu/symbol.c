#include "probe/starpu/symbol.h"

#include "core/base/demangle.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct image {
    const char *bytes;
    size_t size;
};

static bool holds(struct image image, size_t offset, size_t size)
{
    return offset <= image.size && size <= image.size - offset;
}

static void set_name(struct sp_symbol *symbol, const char *mangled)
{
    char *name = sp_demangle(mangled);
    snprintf(symbol->name, sizeof symbol->name, "%s", name ? name : mangled);
    free(name);
}

static void search_table(struct image image, const ElfW(Shdr) * table, const ElfW(Shdr) * strings,
                         uintptr_t address, struct sp_symbol *symbol)
{
    if (!holds(image, table->sh_offset, table->sh_size) ||
        !holds(image, strings->sh_offset, strings->sh_size))
        return;
    const ElfW(Sym) *entries = (const void *)(image.bytes + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *entries; i++) {
        if (entries[i].st_value != address || ELF64_ST_TYPE(entries[i].st_info) != STT_FUNC ||
            entries[i].st_name >= strings->sh_size)
            continue;
        const char *name = image.bytes + strings->sh_offset + entries[i].st_name;
        if (memchr(name, '\0', strings->sh_size - entries[i].st_name))
            set_name(symbol, name);
        return;
    }
}

static void search_image(struct image image, uintptr_t address, struct sp_symbol *symbol)
{
    const ElfW(Ehdr) *header = (const void *)image.bytes;
    if (!holds(image, 0, sizeof *header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        !holds(image, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr))))
        return;
    const ElfW(Shdr) *sections = (const void *)(image.bytes + header->e_shoff);
    for (size_t i = 0; i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < header->e_shnum)
            search_table(image, &sections[i], &sections[sections[i].sh_link], address, symbol);
}

/* dladdr knows only exported symbols, and kernels are mostly static functions of the program. */
static void search_file(const char *path, uintptr_t address, struct sp_symbol *symbol)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    struct stat status;
    void *bytes = fstat(file, &status) ? MAP_FAILED
                                       : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED)
        return;
    search_image((struct image){bytes, (size_t)status.st_size}, address, symbol);
    munmap(bytes, (size_t)status.st_size);
}

void sp_symbol_find(const void *function, struct sp_symbol *symbol)
{
    *symbol = (struct sp_symbol){0};
    Dl_info info;
    struct link_map *object;
    if (!dladdr1(function, &info, (void **)&object, RTLD_DL_LINKMAP)) {
        snprintf(symbol->place, sizeof symbol->place, "%p", function);
        return;
    }
    int saved_errno = errno;
    uintptr_t address = (uintptr_t)function - object->l_addr;
    snprintf(symbol->place, sizeof symbol->place, "%.100s+%#zx", basename(info.dli_fname), (size_t)address);
    if (info.dli_sname && info.dli_saddr == function)
        set_name(symbol, info.dli_sname);
    else
        search_file(*object->l_name ? object->l_name : "/proc/self/exe", address, symbol);
    errno = saved_errno;
}
