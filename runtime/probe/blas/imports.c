#include "probe/blas/imports.h"

#include "core/base/machine.h"
#include "probe/blas/thunks.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers

alignas(SP_CACHE_LINE) _Atomic uintptr_t sp_blas_known_functions[SP_BLAS_KNOWN_FUNCTIONS];
alignas(SP_CACHE_LINE) atomic_bool sp_blas_program_waited;

static atomic_bool was_refused;
static _Atomic unsigned long long redirected_loads; /* the loader's count of objects, when all were done */

/* Addresses from `start` to below `end`. */
struct range {
    uintptr_t start, end;
};

/* Read-only pages, which are writable from the first write until the object is done. */
struct guarded {
    struct range pages;
    int protection;
    bool is_open;
};

struct object {
    const struct dl_phdr_info *loaded;
    struct range whole;
    const Elf64_Sym *symbols;
    const char *names;
    struct range calls;  /* the relocations of its PLT */
    struct range others; /* the other relocations that name a symbol */
    struct guarded relro, call_pages;
};

static bool contains(struct range range, uintptr_t address)
{
    return address >= range.start && address < range.end;
}

static struct range range_of(const struct object *object, const ElfW(Phdr) * segment)
{
    uintptr_t start = object->loaded->dlpi_addr + segment->p_vaddr;
    return (struct range){start, start + segment->p_memsz};
}

static uintptr_t page_of(uintptr_t address)
{
    return address & ~((uintptr_t)getpagesize() - 1);
}

static void read_dynamic_section(struct object *object, const ElfW(Dyn) * entry)
{
    uintptr_t values[DT_JMPREL + 1] = {0};
    uintptr_t relative = 0;
    for (; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag > 0 && entry->d_tag <= DT_JMPREL)
            values[entry->d_tag] = entry->d_un.d_val;
        else if (entry->d_tag == DT_RELACOUNT)
            relative = entry->d_un.d_val;
    }
    /* The loader adds the object's address to these, unless the section is read-only. */
    uintptr_t base = contains(object->whole, values[DT_SYMTAB]) ? 0 : object->loaded->dlpi_addr;
    object->symbols = (const Elf64_Sym *)(base + values[DT_SYMTAB]);
    object->names = (const char *)(base + values[DT_STRTAB]);
    uintptr_t calls = base + values[DT_JMPREL];
    uintptr_t others = base + values[DT_RELA];
    if (sizeof(void *) == sizeof(Elf64_Addr) && values[DT_PLTREL] == DT_RELA)
        object->calls = (struct range){calls, calls + values[DT_PLTRELSZ]};
    object->others = (struct range){others + relative * sizeof(Elf64_Rela), others + values[DT_RELASZ]};
}

static void read_object(struct object *object)
{
    const ElfW(Phdr) *first = object->loaded->dlpi_phdr;
    const ElfW(Phdr) *end = first + object->loaded->dlpi_phnum;
    const ElfW(Dyn) *dynamic = NULL;
    for (const ElfW(Phdr) *segment = first; segment < end; segment++) {
        struct range range = range_of(object, segment);
        if (segment->p_type == PT_LOAD)
            object->whole = (struct range){object->whole.end ? object->whole.start : range.start, range.end};
        else if (segment->p_type == PT_GNU_RELRO)
            object->relro = (struct guarded){{page_of(range.start), page_of(range.end)}, PROT_READ, false};
        else if (segment->p_type == PT_DYNAMIC)
            dynamic = (const ElfW(Dyn) *)range.start;
    }
    if (dynamic)
        read_dynamic_section(object, dynamic);
    for (const ElfW(Phdr) *segment = first; segment < end; segment++)
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
            contains(range_of(object, segment), object->calls.start))
            object->call_pages = (struct guarded){{page_of(object->calls.start), object->calls.end},
                                                  PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0),
                                                  false};
}

static bool protect(const struct guarded *guarded, int protection)
{
    return !mprotect((void *)guarded->pages.start, guarded->pages.end - guarded->pages.start, protection);
}

static bool may_write(struct guarded *guarded, const void *address)
{
    if (guarded->is_open || !contains(guarded->pages, (uintptr_t)address))
        return true;
    guarded->is_open = protect(guarded, guarded->protection | PROT_WRITE);
    return guarded->is_open;
}

static void close_pages(const struct guarded *guarded)
{
    if (guarded->is_open)
        protect(guarded, guarded->protection);
}

/* The slot of a relocation that binds a routine and has no thunk yet; otherwise NULL. */
static _Atomic uintptr_t *slot_of(const struct object *object, const Elf64_Rela *relocation,
                                  struct sp_routine *routine)
{
    _Atomic uintptr_t *slot = (_Atomic uintptr_t *)(object->loaded->dlpi_addr + relocation->r_offset);
    if (!sp_routine_find(object->names + object->symbols[ELF64_R_SYM(relocation->r_info)].st_name, routine) ||
        !contains(object->whole, (uintptr_t)slot))
        return NULL;
    uintptr_t target = *slot;
    return target && !sp_is_thunk_code(target) ? slot : NULL;
}

/*
 * A slot that is bound lazily still leads to the loader, which alone knows the definition that this object
 * gets: there may be several, and a plugin has a search order of its own. So the thunk calls the loader, and
 * the relocation is changed to deliver the answer to the thunk instead of the slot.
 */
static void redirect(struct object *object, Elf64_Rela *relocation, _Atomic uintptr_t *slot,
                     struct sp_routine routine)
{
    uintptr_t base = object->loaded->dlpi_addr;
    uintptr_t target = *slot;
    const Elf64_Sym *symbol = &object->symbols[ELF64_R_SYM(relocation->r_info)];
    bool is_own_definition = symbol->st_shndx != SHN_UNDEF && target == base + symbol->st_value;
    bool is_unbound = contains(object->calls, (uintptr_t)relocation) && contains(object->whole, target) &&
                      !is_own_definition;
    bool is_writable =
        may_write(&object->relro, slot) && (!is_unbound || may_write(&object->call_pages, relocation));
    struct sp_thunk *thunk = is_writable ? sp_thunk_create(routine, target) : NULL;
    if (!thunk) {
        was_refused = true;
        return;
    }
    if (is_unbound)
        __atomic_store_n(&relocation->r_offset, (uintptr_t)&thunk->target - base, __ATOMIC_RELEASE);
    *slot = sp_thunk_code(thunk);
}

#ifdef __x86_64__

enum use {
    CALLED = 1,
    READ = 2
};

/* Marks how the object's instructions use each slot of a range. Bytes that look like a read cost only a
 * count. */
static void find_uses(const struct object *object, struct range slots, uint8_t *uses)
{
    for (size_t i = 0; i < object->loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->loaded->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_R | PF_X)) != (PF_R | PF_X))
            continue;
        struct range code = range_of(object, segment);
        for (uintptr_t place = code.start + 2; place + 4 <= code.end; place++) {
            const uint8_t *bytes = (const uint8_t *)place;
            bool follows_relative_operand = (bytes[-1] & 0xc7) == 0x05; /* by its ModRM byte */
            if (!follows_relative_operand)
                continue;
            int32_t distance;
            memcpy(&distance, bytes, sizeof distance);
            uintptr_t offset = place + 4 + (uintptr_t)(intptr_t)distance - slots.start;
            if (offset >= slots.end - slots.start || offset % 8)
                continue;
            bool is_call_or_jump = bytes[-2] == 0xff && (bytes[-1] == 0x15 || bytes[-1] == 0x25);
            uses[offset / 8] |= is_call_or_jump ? CALLED : READ;
        }
    }
}

static _Atomic uintptr_t *address_slot_of(const struct object *object, const Elf64_Rela *relocation,
                                          struct sp_routine *routine)
{
    bool is_import = ELF64_R_TYPE(relocation->r_info) == R_X86_64_GLOB_DAT &&
                     object->symbols[ELF64_R_SYM(relocation->r_info)].st_shndx == SHN_UNDEF;
    return is_import ? slot_of(object, relocation, routine) : NULL;
}

/*
 * Code from -fno-plt calls through the slot that also gives the function's address. Such a slot gets a thunk
 * only if no instruction reads it, since the program might compare that address with another.
 */
static void redirect_calls_without_plt(struct object *object)
{
    Elf64_Rela *first = (Elf64_Rela *)object->others.start;
    Elf64_Rela *end = (Elf64_Rela *)object->others.end;
    struct sp_routine routine;
    struct range slots = {UINTPTR_MAX, 0};
    for (Elf64_Rela *relocation = first; relocation < end; relocation++) {
        uintptr_t slot = (uintptr_t)address_slot_of(object, relocation, &routine);
        if (slot && slot < slots.start)
            slots.start = slot;
        if (slot && slot >= slots.end)
            slots.end = slot + 8;
    }
    if (!slots.end)
        return;
    uint8_t *uses = calloc((slots.end - slots.start) / 8, 1);
    if (!uses) {
        was_refused = true;
        return;
    }
    find_uses(object, slots, uses);
    for (Elf64_Rela *relocation = first; relocation < end; relocation++) {
        _Atomic uintptr_t *slot = address_slot_of(object, relocation, &routine);
        if (contains(slots, (uintptr_t)slot) && uses[((uintptr_t)slot - slots.start) / 8] == CALLED)
            redirect(object, relocation, slot, routine);
    }
    free(uses);
}

#endif

/* The loader holds a lock around this, so that no object goes away and no other thread is here. */
static int redirect_object(struct dl_phdr_info *loaded, size_t size, void *whole_loads)
{
    (void)size;
    if (loaded->dlpi_adds != *(unsigned long long *)whole_loads)
        return 1;
    struct object object = {.loaded = loaded};
    read_object(&object);
    for (uintptr_t place = object.calls.start; place < object.calls.end; place += sizeof(Elf64_Rela)) {
        struct sp_routine routine;
        _Atomic uintptr_t *slot = slot_of(&object, (Elf64_Rela *)place, &routine);
        if (slot)
            redirect(&object, (Elf64_Rela *)place, slot, routine);
    }
#ifdef __x86_64__
    redirect_calls_without_plt(&object);
#endif
    close_pages(&object.relro);
    close_pages(&object.call_pages);
    return 0;
}

static int count_loads(struct dl_phdr_info *loaded, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = loaded->dlpi_adds;
    return 1;
}

void sp_blas_redirect(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* a race checker does not see the loader's */
    int saved_errno = errno;
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    while (loads != redirected_loads) {
        /* An object is listed before it is relocated. dladdr waits for any dlopen that is under way. */
        Dl_info unused;
        dladdr(&was_refused, &unused);
        pthread_mutex_lock(&lock);
        if (!dl_iterate_phdr(redirect_object, &loads))
            redirected_loads = loads;
        pthread_mutex_unlock(&lock);
        dl_iterate_phdr(count_loads, &loads);
    }
    errno = saved_errno;
}

bool sp_blas_was_refused(void)
{
    return was_refused;
}

// NOLINTEND(performance-no-int-to-ptr)
