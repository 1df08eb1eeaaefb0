#include "tool/sampling/code.h"

#include "core/base/demangle.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_FUNCTIONS = 40000,
    MOST_SOURCES = 200000,
    MOST_STACKS = 120000,
    MOST_PLACES = 60000,
    MOST_RESIDENT_BYTES = 32 << 20,
    LEAST_BYTES_FOR_LINES = 12 << 20, /* where buffers and symbols alone take more */
    MOST_PURGES = 64,
    OFFSET_BITS = 40
};

static bool is_file(const char *path)
{
    return path[0] == '/' && path[1] != '/';
}

int sp_code_map(struct sp_code *code, sp_mappings *mappings, const struct sp_perf_mapping *mapping)
{
    char *key = sp_text_format("%" PRIu64 " %s", mapping->inode, mapping->path);
    uint32_t file = key ? sp_names_intern(&code->file_keys, key) : SP_NONE;
    free(key);
    if (file == SP_NONE || sp_array_extend(&code->files, (size_t)file + 1) ||
        sp_array_reserve(mappings, mappings->count + 1))
        return -ENOMEM;
    code->files.items[file].path = strchr(code->file_keys.texts.items[file], ' ') + 1;
    code->files.items[file].inode = mapping->inode;
    code->files.items[file].origin =
        is_file(mapping->path) ? sp_origin_of(basename(mapping->path)) : SP_ORIGIN_SYSTEM;
    /* Linux tells of no unmapping, so this is what keeps the list short where libraries come and go. */
    size_t kept = 0;
    SP_EACH (old, *mappings)
        if (old->start < mapping->start || old->start + old->length > mapping->start + mapping->length)
            mappings->items[kept++] = *old;
    mappings->items[kept] = (struct sp_mapping){mapping->start, mapping->length, mapping->offset, file};
    mappings->count = kept + 1;
    return 0;
}

/*
 * A file that was rebuilt since it was mapped would give wrong names. A stacked file system may show another
 * inode than the mapping has, so under the process's own root a file that is older than the run is taken too.
 */
static int open_mapped(const struct sp_code *code, const struct sp_mapped_file *file, uint32_t process)
{
    char *own = sp_text_format("/proc/%" PRIu32 "/root%s", process, file->path);
    int descriptor = own ? open(own, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    free(own);
    bool is_own = descriptor >= 0;
    descriptor = is_own ? descriptor : open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat found;
    if (descriptor < 0 || (!fstat(descriptor, &found) &&
                           (found.st_ino == file->inode || (is_own && found.st_ctime < code->began))))
        return descriptor;
    close(descriptor);
    return -1;
}

/* The code that Linux itself lends a process, as for reading the clock, is the same in this one. */
static int open_vdso(uint64_t length)
{
    int descriptor = memfd_create("vdso", MFD_CLOEXEC);
    const void *own = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
    if (descriptor < 0 || (own && write(descriptor, own, length) > 0))
        return descriptor;
    close(descriptor);
    return -1;
}

/* glibc has a version of many functions for each processor: "__memset_avx2_unaligned_erms" is "memset". */
static void drop_version(char *name)
{
    static const char *const versions[] = {"_sse",  "_ssse3", "_avx", "_evex",
                                           "_erms", "_fma",   "_sve", "_power"};
    if (strncmp(name, "__", 2) != 0)
        return;
    for (size_t i = 0; i < SP_LENGTH(versions); i++) {
        char *version = strstr(name + 2, versions[i]);
        if (version) {
            *version = 0;
            memmove(name, name + 2, strlen(name + 2) + 1);
            return;
        }
    }
}

/* Linux calls memory with no file "//anon", or "[vdso]" and the like. */
static uint32_t function_of(struct sp_code *code, const char *path, const char *symbol)
{
    const char *library = is_file(path) ? strrchr(path, '/') + 1 : "";
    char *name = symbol ? sp_demangle(symbol) : NULL;
    if (name && (strcmp(library, "libc.so.6") == 0 || strcmp(library, "libm.so.6") == 0))
        drop_version(name);
    if (name)
        sp_abridge(name, SP_LONGEST_FUNCTION);
    char *text = name ? sp_text_format("%s/%.*s", library, SP_LONGEST_FUNCTION, name) : NULL;
    if (!text ||
        (code->functions.texts.count >= MOST_FUNCTIONS && sp_names_find(&code->functions, text) == SP_NONE)) {
        free(text);
        text = *library ? sp_text_format("%s/[%s]", library, library)
                        : sp_text_format("/%s", *path == '[' ? path : "[generated code]");
    }
    uint32_t function = text ? sp_names_intern(&code->functions, text) : SP_NONE;
    free(text);
    free(name);
    return function;
}

static size_t resident_bytes(void)
{
    char line[128] = "";
    FILE *sizes = fopen("/proc/self/statm", "re");
    const char *second = sizes && fgets(line, sizeof line, sizes) ? strchr(line, ' ') : NULL;
    if (sizes)
        fclose(sizes);
    return second ? strtoul(second, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE) : 0;
}

/* libdw keeps each table of lines that it has read. Where they never fit, lines are given up. */
char *sp_code_line(struct sp_code *code, uint32_t source)
{
    if (code->purges >= MOST_PURGES)
        return NULL;
    size_t resident = resident_bytes();
    if (resident > MOST_RESIDENT_BYTES && resident > code->purged_bytes + LEAST_BYTES_FOR_LINES) {
        SP_EACH (file, code->files)
            if (file->binary)
                sp_binary_forget_lines(file->binary);
        malloc_trim(0);
        code->purges++;
        code->purged_bytes = resident_bytes();
    }
    const struct sp_source_place *place = &code->sources.items[source];
    return sp_binary_source(code->files.items[place->file].binary, place->offset);
}

bool sp_code_is_unoptimised(struct sp_code *code, uint32_t source)
{
    const struct sp_source_place *place = &code->sources.items[source];
    return sp_binary_is_unoptimised(code->files.items[place->file].binary, place->offset);
}

static uint32_t add_source(struct sp_code *code, const struct sp_mapped_file *file, uint64_t offset)
{
    if (file->origin == SP_ORIGIN_SYSTEM || !sp_binary_has_lines(file->binary) ||
        code->sources.count >= MOST_SOURCES || sp_array_reserve(&code->sources, code->sources.count + 1))
        return SP_NONE;
    code->sources.items[code->sources.count] =
        (struct sp_source_place){(uint32_t)(file - code->files.items), offset};
    return (uint32_t)code->sources.count++;
}

static struct sp_place describe(struct sp_code *code, const struct sp_mapped_file *file, uint64_t offset,
                                bool wants_source)
{
    struct sp_binary *binary = file->binary;
    const char *symbol = binary ? sp_binary_symbol(binary, offset) : NULL;
    return (struct sp_place){function_of(code, file->path, symbol),
                             symbol && wants_source ? add_source(code, file, offset) : SP_NONE,
                             (uint32_t)(file - code->files.items), symbol != NULL,
                             binary ? sp_binary_frame_rule(binary, offset) : (struct sp_frame_rule){0}};
}

/* Its function is SP_NONE if no code is mapped there. Only one frame of a sample needs its line. */
static struct sp_place place_at(struct sp_code *code, const sp_mappings *mappings, uint32_t process,
                                uint64_t address, bool wants_source)
{
    size_t after = mappings->count;
    while (after && address - mappings->items[after - 1].start >= mappings->items[after - 1].length)
        after--;
    if (!after)
        return (struct sp_place){.function = SP_NONE, .source = SP_NONE};
    const struct sp_mapping *mapping = &mappings->items[after - 1];
    struct sp_mapped_file *file = &code->files.items[mapping->file];
    if (!file->was_opened && is_file(file->path))
        file->binary = sp_binary_open(open_mapped(code, file, process), file->path);
    else if (!file->was_opened && strcmp(file->path, "[vdso]") == 0)
        file->binary = sp_binary_open(open_vdso(mapping->length), "/");
    file->was_opened = true;
    uint64_t offset = file->binary ? address - mapping->start + mapping->offset : 0;
    uint64_t key = ((uint64_t)mapping->file << OFFSET_BITS ^ offset) << 1 | wants_source;
    uint32_t known = sp_map_get(&code->place_index, key);
    if (known != SP_NONE)
        return code->places.items[known];
    if (code->places.count == MOST_PLACES) {
        sp_map_free(&code->place_index);
        code->places.count = 0;
    }
    struct sp_place place = describe(code, file, offset, wants_source);
    if (!sp_array_reserve(&code->places, code->places.count + 1) &&
        !sp_map_put(&code->place_index, key, (uint32_t)code->places.count))
        code->places.items[code->places.count++] = place;
    return place;
}

static bool is_programs(const struct sp_code *code, const struct sp_place *place)
{
    return code->files.items[place->file].origin == SP_ORIGIN_PROGRAM;
}

/* SP_NONE without memory, or for a new stack with callers past the limit. */
static uint32_t stack_of(struct sp_code *code, uint32_t caller, uint32_t function)
{
    uint32_t stack = sp_map_get(&code->stack_index, sp_map_pair(caller, function));
    if (stack != SP_NONE || (caller != SP_NONE && code->stacks.count >= MOST_STACKS))
        return stack;
    stack = (uint32_t)code->stacks.count;
    if (sp_array_reserve(&code->stacks, code->stacks.count + 1) ||
        sp_map_put(&code->stack_index, sp_map_pair(caller, function), stack))
        return SP_NONE;
    code->stacks.items[code->stacks.count++] = (struct sp_stack){caller, function};
    return stack;
}

int sp_code_locate(struct sp_code *code, const sp_mappings *mappings, const struct sp_perf_record *record,
                   struct sp_location *location)
{
    struct sp_place place = place_at(code, mappings, record->process, record->sample.address, true);
    bool is_known = place.function != SP_NONE, seeks_program = is_known && !is_programs(code, &place);
    if (!is_known && (place.function = function_of(code, "[unknown]", NULL)) == SP_NONE)
        return -ENOMEM;
    const struct sp_location alone = {SP_NONE, place.source, 0};
    *location = alone;

    struct sp_unwinding unwinding = sp_unwinding_of(&record->sample.stack);
    uint32_t functions[SP_MAX_STACK_DEPTH] = {place.function};
    unsigned depth = 1, own_depth = is_known && !seeks_program;
    for (; depth < SP_MAX_STACK_DEPTH; depth++) {
        uint64_t call = sp_unwind(&unwinding, &place.rule);
        place = place_at(code, mappings, record->process, call, seeks_program);
        if (place.function == SP_NONE)
            break;
        functions[depth] = place.function;
        if (!is_programs(code, &place))
            continue;
        if (seeks_program)
            *location = (struct sp_location){SP_NONE, place.source, depth};
        seeks_program = false;
        own_depth = depth + 1;
    }
    /* One frame tells who has started the program's code: a worker, or OpenMP. */
    if (own_depth && own_depth < depth)
        depth = own_depth + 1;
    while (depth && (location->stack = stack_of(code, location->stack, functions[depth - 1])) != SP_NONE)
        depth--;
    if (location->stack == SP_NONE) {
        *location = alone;
        location->stack = stack_of(code, SP_NONE, functions[0]);
    }
    return location->stack == SP_NONE ? -ENOMEM : 0;
}

/*
 * Gives the first place in another file, whose function is SP_NONE if the walk ended before; `call` is its
 * callee. Of a sleeping thread's registers, only the stack pointer is known.
 */
static struct sp_place leave_library(struct sp_code *code, const sp_mappings *mappings,
                                     const struct sp_perf_record *record, struct sp_place *call)
{
    struct sp_unwinding unwinding = sp_unwinding_of(&record->sample.stack);
    for (unsigned depth = 1; depth < SP_MAX_STACK_DEPTH; depth++) {
        struct sp_place caller =
            place_at(code, mappings, record->process, sp_unwind(&unwinding, &call->rule), false);
        if (caller.function == SP_NONE || caller.file != call->file)
            return caller;
        *call = caller;
    }
    return (struct sp_place){.function = SP_NONE};
}

int sp_code_locate_sleep(struct sp_code *code, const sp_mappings *mappings,
                         const struct sp_perf_record *record, uint32_t *stack)
{
    struct sp_place call = place_at(code, mappings, record->process, record->sample.address, false);
    if (call.function == SP_NONE)
        return 0;
    struct sp_place caller = leave_library(code, mappings, record, &call);
    bool is_nameless =
        !call.has_symbol || strcmp(strchr(code->functions.texts.items[call.function], '/'), "/syscall") == 0;
    if (record->sample.system_call && (is_nameless || caller.function == SP_NONE))
        call.function = function_of(code, code->files.items[call.file].path, record->sample.system_call);
    uint32_t outer = caller.function == SP_NONE ? SP_NONE : stack_of(code, SP_NONE, caller.function);
    *stack = call.function == SP_NONE ? SP_NONE : stack_of(code, outer, call.function);
    return call.function == SP_NONE ? -ENOMEM : 0;
}

void sp_code_free(struct sp_code *code)
{
    SP_EACH (file, code->files)
        sp_binary_close(file->binary);
    sp_names_free(&code->functions);
    sp_array_free(&code->sources);
    sp_names_free(&code->file_keys);
    sp_array_free(&code->stacks);
    sp_array_free(&code->files);
    sp_array_free(&code->places);
    sp_map_free(&code->place_index);
    sp_map_free(&code->stack_index);
}
