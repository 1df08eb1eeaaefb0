/* Whose code a loaded file holds, and how such a file is known again. */
#ifndef SP_CORE_BASE_ORIGIN_H
#define SP_CORE_BASE_ORIGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

enum sp_origin {
    SP_ORIGIN_PROGRAM,   /* the program, and any library that is none of the others */
    SP_ORIGIN_NUMERICAL, /* a BLAS or a LAPACK */
    SP_ORIGIN_SYSTEM, /* the languages' own libraries, OpenMP, MPI, the GPU's driver, StarPU and starprof */
};

/* By the file's name, without its folder. */
enum sp_origin sp_origin_of(const char *file);

/* Whether a source file, by its path, is a header of the system, of a compiler or of StarPU. */
bool sp_is_system_header(const char *path);

/* A file's build ID in hexadecimal, or else its size and the time of its last change. Use as `.text`. */
struct sp_file_identity {
    char text[68];
};
struct sp_file_identity sp_file_identity(const void *build_id, size_t size, const struct stat *file);

#endif
