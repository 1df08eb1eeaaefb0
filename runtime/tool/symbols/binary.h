/* What a program's or a library's file says about its code, read with elfutils. */
#ifndef SP_TOOL_SYMBOLS_BINARY_H
#define SP_TOOL_SYMBOLS_BINARY_H

#include "tool/symbols/unwind.h"

struct sp_binary;

/* Takes over the descriptor; `path` says where to look for a file of debugging data. NULL if it is no ELF
 * file. */
struct sp_binary *sp_binary_open(int descriptor, const char *path);

/* The same for a file's identity, a space and its path. NULL also if another file lies there now. */
struct sp_binary *sp_binary_find(const char *description);

void sp_binary_close(struct sp_binary *binary);

/*
 * The site (tool/model/sites.h) of an address as the file's own tables count it, in new memory. `place`
 * stands for a line that is not known. NULL if neither function nor line is.
 */
char *sp_binary_site(struct sp_binary *binary, uint64_t address, const char *place);

/* These take an offset in the file. The symbol is NULL if none covers it, and lasts while the file is open.
 */
const char *sp_binary_symbol(const struct sp_binary *binary, uint64_t offset);
struct sp_frame_rule sp_binary_frame_rule(const struct sp_binary *binary, uint64_t offset);

bool sp_binary_has_lines(const struct sp_binary *binary);

/* "src/mesh.c:120" in new memory, or NULL. Code inlined from a system header has the line of its call. */
char *sp_binary_source(struct sp_binary *binary, uint64_t offset);

/* Whether its debugging data say for certain that it was compiled without optimisation. After
 * sp_binary_source. */
bool sp_binary_is_unoptimised(struct sp_binary *binary, uint64_t offset);

/* Gives back the memory that looking up lines has taken. */
void sp_binary_forget_lines(struct sp_binary *binary);

#endif
