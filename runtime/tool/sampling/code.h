/*
 * The code that the watched processes have mapped, and numbers for the functions, lines and stacks that their
 * samples fall in. Memory is bounded: past a limit, a sample keeps less of its detail.
 */
#ifndef SP_TOOL_SAMPLING_CODE_H
#define SP_TOOL_SAMPLING_CODE_H

#include "core/base/names.h"
#include "core/base/origin.h"
#include "tool/sampling/events.h"
#include "tool/symbols/binary.h"

struct sp_mapping {
    uint64_t start, length, offset;
    uint32_t file;
};

/* One process's executable memory. A later mapping hides an earlier one. */
typedef SP_ARRAY(struct sp_mapping) sp_mappings;

struct sp_mapped_file {
    const char *path;
    uint64_t inode;
    enum sp_origin origin;
    bool was_opened;
    struct sp_binary *binary; /* or NULL */
};

/* An instruction whose line can be looked up. */
struct sp_source_place {
    uint32_t file;
    uint64_t offset;
};

struct sp_place {
    uint32_t function, source;
    uint32_t file;
    bool has_symbol;
    struct sp_frame_rule rule;
};

struct sp_location {
    uint32_t stack;
    uint32_t source;         /* or SP_NONE */
    unsigned library_frames; /* as in struct sp_sample */
};

/* Zeroed but for `began` is empty. */
struct sp_code {
    time_t began;              /* before any watched process */
    struct sp_names functions; /* each as "library/name" */
    SP_ARRAY(struct sp_source_place) sources;
    SP_ARRAY(struct sp_stack) stacks;

    struct sp_names file_keys;
    SP_ARRAY(struct sp_mapped_file) files;
    SP_ARRAY(struct sp_place) places;
    struct sp_map place_index, stack_index;
    unsigned purges;
    size_t purged_bytes; /* the resident memory after the last one */
};

/* These give 0 or -ENOMEM. */
int sp_code_map(struct sp_code *code, sp_mappings *mappings, const struct sp_perf_mapping *mapping);

/* For a sample of time. */
int sp_code_locate(struct sp_code *code, const sp_mappings *mappings, const struct sp_perf_record *record,
                   struct sp_location *location);

/* For a sample of sleep: a stack of the call into the library that sleeps, under its caller if that is found.
 */
int sp_code_locate_sleep(struct sp_code *code, const sp_mappings *mappings,
                         const struct sp_perf_record *record, uint32_t *stack);

/* The source's "src/mesh.c:120" in new memory, or NULL. The first in a file can take a tenth of a second. */
char *sp_code_line(struct sp_code *code, uint32_t source);

/* Whether the source was compiled without optimisation, for certain. Ask after sp_code_line has found it. */
bool sp_code_is_unoptimised(struct sp_code *code, uint32_t source);

void sp_code_free(struct sp_code *code);

#endif
