/* libdwfl is not used: its search for a symbol is linear, and it may ask a server for debugging data. */
#include "tool/symbols/binary.h"

#include "core/base/array.h"
#include "core/base/origin.h"
#include "core/base/text.h"
#include "tool/model/sites.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"

enum {
    MOST_UNPACKED_BYTES = 16 << 20, /* libdw unpacks compressed debugging data whole */
    MOST_INLINED = 32,
    DEEPEST_SCOPE = 100,
    LARGEST_FRAME = 1 << 30
};

/* As DWARF numbers the registers. */
static const struct machine {
    GElf_Half type;
    int stack_pointer, frame_pointer;
} machines[] = {{EM_X86_64, 7, 6}, {EM_AARCH64, 31, 29}, {EM_PPC64, 1, 31}};

struct symbol {
    uint64_t start, size;
    const char *name;
};

struct file {
    int descriptor;
    Elf *elf;
};

struct sp_binary {
    struct file code, debug;
    const struct machine *machine; /* or NULL */
    SP_ARRAY(GElf_Phdr) segments;
    SP_ARRAY(struct symbol) symbols; /* by their start */
    Dwarf_CFI *frames;
    int lines_descriptor; /* of the file that has them, or -1 */
    Dwarf *lines;
    Dwarf_Die unit; /* of the last line that was found */
};

static void close_file(struct file *file)
{
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    *file = (struct file){-1, NULL};
}

static struct file open_file(int descriptor)
{
    struct file file = {descriptor, descriptor < 0 ? NULL : elf_begin(descriptor, ELF_C_READ_MMAP, NULL)};
    if (elf_kind(file.elf) != ELF_K_ELF)
        close_file(&file);
    return file;
}

static bool has_affordable_lines(Elf *elf)
{
    size_t names, unpacked = 0;
    bool has_lines = false;
    if (!elf || elf_getshdrstrndx(elf, &names))
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Chdr packing;
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        has_lines |= name && strcmp(name, ".debug_line") == 0;
        if (name && header.sh_flags & SHF_COMPRESSED && gelf_getchdr(section, &packing))
            unpacked += packing.ch_size;
    }
    return has_lines && unpacked <= MOST_UNPACKED_BYTES;
}

/* The places in which gdb looks. Only a file with the same build ID is taken. */
static void find_debug_file(struct sp_binary *binary, const char *path)
{
    const void *id, *other;
    ssize_t size = dwelf_elf_gnu_build_id(binary->code.elf, &id);
    char digits[129];
    if (size < 2 || (size_t)size > sizeof digits / 2)
        return;
    for (ssize_t i = 0; i < size; i++)
        snprintf(digits + 2 * i, 3, "%02x", ((const unsigned char *)id)[i]);
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(binary->code.elf, &checksum);
    int folder = (int)(strrchr(path, '/') - path);
    char *candidates[] = {sp_text_format(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", digits, digits + 2),
                          link ? sp_text_format("%.*s/%s", folder, path, link) : NULL,
                          link ? sp_text_format("%.*s/.debug/%s", folder, path, link) : NULL,
                          link ? sp_text_format(DEBUG_FOLDER "%.*s/%s", folder, path, link) : NULL};
    for (size_t i = 0; i < SP_LENGTH(candidates); i++) {
        if (candidates[i] && !binary->debug.elf) {
            binary->debug = open_file(open(candidates[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK));
            if (binary->debug.elf && (dwelf_elf_gnu_build_id(binary->debug.elf, &other) != size ||
                                      memcmp(id, other, (size_t)size) != 0))
                close_file(&binary->debug);
        }
        free(candidates[i]);
    }
}

static void add_symbols(struct sp_binary *binary, Elf *elf)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *table = elf_getdata(section, NULL);
        GElf_Sym entry;
        for (int i = 0; table && gelf_getsym(table, i, &entry); i++) {
            /* A symbol with no size may be followed by nameless code, which is not its own. */
            if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF || !entry.st_size)
                continue;
            const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
            struct symbol *symbol = name && *name ? sp_array_push(&binary->symbols) : NULL;
            if (symbol)
                *symbol = (struct symbol){entry.st_value, entry.st_size, name};
        }
    }
}

/* Of the names of one function, the plainest stands last: "malloc" after "__libc_malloc". */
static int compare_symbols(const void *a, const void *b)
{
    const struct symbol *left = a, *right = b;
    if (left->start != right->start)
        return SP_COMPARE(left->start, right->start);
    int order = SP_COMPARE(strspn(right->name, "_"), strspn(left->name, "_"));
    order = order ? order : SP_COMPARE(strlen(right->name), strlen(left->name));
    return order ? order : strcmp(right->name, left->name);
}

struct sp_binary *sp_binary_open(int descriptor, const char *path)
{
    elf_version(EV_CURRENT);
    struct file code = open_file(descriptor);
    GElf_Ehdr header;
    struct sp_binary *binary = code.elf && gelf_getehdr(code.elf, &header) ? calloc(1, sizeof *binary) : NULL;
    if (!binary) {
        close_file(&code);
        return NULL;
    }
    *binary = (struct sp_binary){.code = code, .debug = {-1, NULL}, .frames = dwarf_getcfi_elf(code.elf)};
    for (size_t i = 0; i < SP_LENGTH(machines); i++)
        if (machines[i].type == header.e_machine)
            binary->machine = &machines[i];
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(code.elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && !sp_array_extend(&binary->segments, binary->segments.count + 1))
            binary->segments.items[binary->segments.count - 1] = segment;
    binary->lines_descriptor = descriptor;
    if (!has_affordable_lines(code.elf)) {
        find_debug_file(binary, path);
        binary->lines_descriptor = has_affordable_lines(binary->debug.elf) ? binary->debug.descriptor : -1;
    }
    add_symbols(binary, code.elf);
    add_symbols(binary, binary->debug.elf);
    sp_array_sort(&binary->symbols, compare_symbols);
    return binary;
}

struct sp_binary *sp_binary_find(const char *description)
{
    const char *space = strchr(description, ' ');
    struct stat file;
    if (!space || space[1] != '/' || stat(space + 1, &file) || !S_ISREG(file.st_mode))
        return NULL;
    struct sp_binary *binary = sp_binary_open(open(space + 1, O_RDONLY | O_CLOEXEC | O_NONBLOCK), space + 1);
    const void *id = NULL;
    ssize_t size = binary ? dwelf_elf_gnu_build_id(binary->code.elf, &id) : 0;
    struct sp_file_identity identity = sp_file_identity(id, size > 0 ? (size_t)size : 0, &file);
    size_t length = strlen(identity.text);
    if (description + length == space && strncmp(description, identity.text, length) == 0)
        return binary;
    sp_binary_close(binary);
    return NULL;
}

void sp_binary_forget_lines(struct sp_binary *binary)
{
    dwarf_end(binary->lines);
    binary->lines = NULL;
    binary->unit = (Dwarf_Die){0};
}

void sp_binary_close(struct sp_binary *binary)
{
    if (!binary)
        return;
    sp_binary_forget_lines(binary);
    dwarf_cfi_end(binary->frames);
    close_file(&binary->code);
    close_file(&binary->debug);
    sp_array_free(&binary->segments);
    sp_array_free(&binary->symbols);
    free(binary);
}

/* The address by which the file's own tables know that byte, or 0. */
static uint64_t address_of(const struct sp_binary *binary, uint64_t offset)
{
    SP_EACH (segment, binary->segments)
        if (offset - segment->p_offset < segment->p_filesz)
            return segment->p_vaddr + offset - segment->p_offset;
    return 0;
}

static const char *symbol_at(const struct sp_binary *binary, uint64_t address)
{
    size_t begun = 0;
    for (size_t after = binary->symbols.count; begun < after;) {
        size_t middle = (begun + after) / 2;
        if (binary->symbols.items[middle].start <= address)
            begun = middle + 1;
        else
            after = middle;
    }
    const struct symbol *symbol = begun ? &binary->symbols.items[begun - 1] : NULL;
    return symbol && address - symbol->start < symbol->size ? symbol->name : NULL;
}

const char *sp_binary_symbol(const struct sp_binary *binary, uint64_t offset)
{
    return symbol_at(binary, address_of(binary, offset));
}

static bool is_within_a_frame(Dwarf_Word offset)
{
    return (int64_t)offset > -LARGEST_FRAME && (int64_t)offset < LARGEST_FRAME;
}

static struct sp_saved_register find_register(Dwarf_Frame *frame, int number)
{
    Dwarf_Op room[3], *steps;
    size_t count;
    if (number < 0 || dwarf_frame_register(frame, number, room, &steps, &count))
        return (struct sp_saved_register){0};
    if (!count)
        return (struct sp_saved_register){steps ? SP_REGISTER_LOST : SP_REGISTER_UNCHANGED, 0};
    Dwarf_Word offset = count == 2 ? steps[1].number : 0;
    if (steps->atom == DW_OP_call_frame_cfa && is_within_a_frame(offset) &&
        (count == 1 || (count == 2 && steps[1].atom == DW_OP_plus_uconst)))
        return (struct sp_saved_register){SP_REGISTER_ON_STACK, (int32_t)offset};
    return (struct sp_saved_register){0};
}

/* A frame that takes an expression to find, as that of a signal does, ends the stack. */
struct sp_frame_rule sp_binary_frame_rule(const struct sp_binary *binary, uint64_t offset)
{
    const struct machine *machine = binary->machine;
    struct sp_frame_rule rule = {0};
    Dwarf_Frame *frame = NULL;
    Dwarf_Op *base;
    size_t count;
    if (machine && binary->frames &&
        !dwarf_cfi_addrframe(binary->frames, address_of(binary, offset), &frame) &&
        !dwarf_frame_cfa(frame, &base, &count) && count == 1 && base->atom == DW_OP_bregx &&
        is_within_a_frame(base->number2)) {
        bool uses_frame_pointer = base->number == (Dwarf_Word)machine->frame_pointer;
        if (uses_frame_pointer || base->number == (Dwarf_Word)machine->stack_pointer)
            rule = (struct sp_frame_rule){uses_frame_pointer, (int32_t)base->number2,
                                          find_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL)),
                                          find_register(frame, machine->frame_pointer)};
    }
    free(frame);
    return rule;
}

bool sp_binary_has_lines(const struct sp_binary *binary)
{
    return binary->lines_descriptor >= 0;
}

/* clang leaves out the index of units that dwarf_addrdie needs. */
static bool find_unit(struct sp_binary *binary, uint64_t address)
{
    if ((binary->unit.addr && dwarf_haspc(&binary->unit, address) > 0) ||
        dwarf_addrdie(binary->lines, address, &binary->unit))
        return true;
    for (Dwarf_CU *unit = NULL;
         !dwarf_get_units(binary->lines, unit, &unit, NULL, NULL, &binary->unit, NULL);)
        if (dwarf_haspc(&binary->unit, address) > 0)
            return true;
    binary->unit = (Dwarf_Die){0};
    return false;
}

static char *source_at(struct sp_binary *binary, uint64_t address)
{
    if (!binary->lines && binary->lines_descriptor >= 0 &&
        !(binary->lines = dwarf_begin(binary->lines_descriptor, DWARF_C_READ)))
        binary->lines_descriptor = -1;
    Dwarf_Line *line =
        binary->lines && find_unit(binary, address) ? dwarf_getsrc_die(&binary->unit, address) : NULL;
    const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number;
    return file && !dwarf_lineno(line, &number) && number > 0 ? sp_text_format("%s:%d", file, number) : NULL;
}

/* Where an inlined function was called, in new memory; or NULL. */
static char *call_of(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) ||
        dwarf_getsrcfiles(unit, &files, NULL))
        return NULL;
    const char *name = dwarf_filesrc(files, file, NULL, NULL);
    return name ? sp_text_format("%s:%d", name, (int)line) : NULL;
}

/* Collects the inlined calls that hold the address, the outermost first. Gives whether `scope` has a child
 * that holds it. A function may stand in a module or a namespace, or in another function whose code lies
 * elsewhere. */
static bool find_inlined(Dwarf_Die *scope, uint64_t address, unsigned depth, Dwarf_Die found[MOST_INLINED],
                         size_t *count)
{
    Dwarf_Die child;
    for (int end = depth < DEEPEST_SCOPE ? dwarf_child(scope, &child) : 1; !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool holds = dwarf_haspc(&child, address) > 0;
        if (holds && tag == DW_TAG_inlined_subroutine && *count < MOST_INLINED)
            found[(*count)++] = child;
        bool may_hold = holds || tag == DW_TAG_module || tag == DW_TAG_namespace ||
                        tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                        tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
        if ((may_hold && find_inlined(&child, address, depth + 1, found, count)) || holds)
            return true;
    }
    return false;
}

char *sp_binary_source(struct sp_binary *binary, uint64_t offset)
{
    uint64_t address = address_of(binary, offset);
    char *source = source_at(binary, address);
    Dwarf_Die inlined[MOST_INLINED];
    size_t count = 0;
    if (source && sp_is_system_header(source))
        find_inlined(&binary->unit, address, 0, inlined, &count);
    while (count-- && source && sp_is_system_header(source)) {
        free(source);
        source = call_of(&binary->unit, &inlined[count]);
    }
    return source;
}

static const char *name_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return name ? name : dwarf_diename(function);
}

/* Takes over the site and the source, which may be NULL. */
static char *with_frame(char *site, const char *symbol, char *source, const char *place)
{
    char *name = symbol ? sp_demangle(symbol) : NULL;
    if (name)
        sp_abridge(name, SP_LONGEST_FUNCTION);
    char *longer =
        sp_text_format("%s%s%.*s%s%s", site ? site : "", site ? SP_SITE_FROM : "", SP_LONGEST_FUNCTION,
                       name ? name : "", name ? SP_SITE_AT : "", source ? source : place);
    free(name);
    free(source);
    free(site);
    return longer;
}

char *sp_binary_site(struct sp_binary *binary, uint64_t address, const char *place)
{
    char *source = source_at(binary, address), *site = NULL;
    const char *symbol = symbol_at(binary, address);
    if (!source && !symbol)
        return NULL;
    Dwarf_Die inlined[MOST_INLINED];
    size_t count = 0;
    if (source)
        find_inlined(&binary->unit, address, 0, inlined, &count);
    while (count--) {
        site = with_frame(site, name_of(&inlined[count]), source, place);
        source = call_of(&binary->unit, &inlined[count]);
    }
    return with_frame(site, symbol, source, place);
}

/*
 * GCC lists its switches by default, and the last -O counts; with none it does not optimise. Other compilers
 * list them only when asked to, and some optimise by default. At link time each function has switches of its
 * own.
 */
static bool says_unoptimised(const char *producer)
{
    if (!producer || strstr(producer, "GIMPLE") || strstr(producer, " -flto"))
        return false;
    const char *level = NULL;
    for (const char *at = producer; (at = strstr(at, " -O")); at++)
        level = at + strlen(" -O");
    if (level)
        return level[0] == '0';
    bool is_gcc = strncmp(producer, "GNU C", 5) == 0 || strncmp(producer, "GNU Fortran", 11) == 0;
    return is_gcc && strstr(producer, " -g");
}

/* A pragma can optimise one function of such a unit. On x86-64 that alone then drops its frame pointer. */
bool sp_binary_is_unoptimised(struct sp_binary *binary, uint64_t offset)
{
    Dwarf_Attribute producer;
    return binary->lines && find_unit(binary, address_of(binary, offset)) &&
           says_unoptimised(dwarf_formstring(dwarf_attr(&binary->unit, DW_AT_producer, &producer))) &&
           (!binary->machine || binary->machine->type != EM_X86_64 ||
            sp_binary_frame_rule(binary, offset).uses_frame_pointer);
}
