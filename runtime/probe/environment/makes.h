/* The makes of BLAS, LAPACK, MPI and OpenMP: how each is recognised, and what it can be asked without harm.
 */
#ifndef SP_PROBE_ENVIRONMENT_MAKES_H
#define SP_PROBE_ENVIRONMENT_MAKES_H

#include "probe/environment/objects.h"

struct sp_library_answers {
    const char *name; /* a better one than its make's, or NULL */
    char version[32], core_type[32];
    int (*count_threads)(void); /* or NULL */
};

struct sp_make {
    const char *kind;
    const char *name;   /* NULL: the file's */
    const char *file;   /* how the file's name begins, or NULL */
    const char *symbol; /* one that the file defines, or NULL */

    /* Each may be NULL. `ask` calls the library, so that must be wholly loaded, as `is_ready` may tell. */
    bool (*matches)(const struct sp_object *object);
    bool (*is_ready)(const struct sp_object *object);
    void (*ask)(const struct sp_object *object, const char *path, struct sp_library_answers *answers);

    bool is_started_by_asking; /* as by its first use, so it is asked only once tasks run */
    bool is_reference;
    bool only_forwards; /* to another library, which is loaded too */
};

/* NULL for a file that is none of these libraries. Calls nothing in it. `file` has no folder. */
const struct sp_make *sp_make_of(const struct sp_object *object, const char *file);

/* The width of the vectors in the kernels of a BLAS's core type, or -1. */
int sp_core_type_vector_bits(const char *core_type);

#endif
