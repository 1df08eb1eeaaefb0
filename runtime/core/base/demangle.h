/* The names of C++ and Fortran functions as their source has them. */
#ifndef SP_CORE_BASE_DEMANGLE_H
#define SP_CORE_BASE_DEMANGLE_H

#include <stddef.h>

#define SP_LONGEST_FUNCTION 400

/*
 * "solver::assemble<double>" for a symbol of C++, without its parameters; "mesh::refine" for a procedure of a
 * Fortran module; any other symbol as it is. A compiler's suffix for a copy, as in "f.constprop.0", is left
 * out. In new memory, or NULL without memory. Any thread may call it.
 */
char *sp_demangle(const char *symbol);

/* The first C++ symbol may load a module of ours. This does so now, for a caller that will hold a lock by
 * then. */
void sp_demangle_prepare(void);

/*
 * Shortens a name in place to at most `length` bytes, as far as writing "<...>" for the arguments of its
 * templates can: the innermost go first.
 */
void sp_abridge(char *name, size_t length);

/* A name for a sentence or a table's row. Use as `.text`. */
struct sp_brief_name {
    char text[SP_LONGEST_FUNCTION + 1];
};
struct sp_brief_name sp_brief_name(const char *name);

#endif
