/* The names of C++ and Fortran functions as their source has them. */
#ifndef SP_BASE_DEMANGLE_H
#define SP_BASE_DEMANGLE_H

/*
 * "solver::assemble<double>" for a symbol of C++, without its parameters; "mesh::refine" for a procedure of a
 * Fortran module; any other symbol as it is. A compiler's suffix for a copy, as in "f.constprop.0", is left
 * out. In new memory, or NULL without memory. Any thread may call it, and it loads no library.
 */
char *sp_demangle(const char *symbol);

#endif
