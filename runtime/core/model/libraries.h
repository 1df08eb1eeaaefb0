/* The numerical and parallel libraries that a rank had loaded. */
#ifndef SP_CORE_MODEL_LIBRARIES_H
#define SP_CORE_MODEL_LIBRARIES_H

#include <stdbool.h>

#define SP_LIBRARY_BLAS "blas"     /* with or without LAPACK */
#define SP_LIBRARY_LAPACK "lapack" /* on top of some BLAS */
#define SP_LIBRARY_MPI "mpi"
#define SP_LIBRARY_OPENMP "openmp"

/* What is not known is NULL, -1 or false. */
struct sp_library {
    const char *kind;
    const char
        *name; /* "OpenBLAS", "reference BLAS", "Open MPI"; or the file's, if it is none that we know */
    const char *path; /* with links resolved */
    const char *version;
    const char *core_type; /* the processor whose kernels a BLAS has chosen, in its own words: "Prescott" */
    int threads;           /* that one call of a BLAS would use, while tasks ran */
    int vector_bits;       /* of that core type's kernels; compare the rank's */
    bool is_reference; /* for certain Netlib's unoptimised BLAS, and the one that the program's calls reach */
};

/* Whether a BLAS uses narrower vectors than a processor with vectors of that many bits has. */
static inline bool sp_library_is_narrow(const struct sp_library *library, int processor_bits)
{
    return library->vector_bits > 0 && library->vector_bits < processor_bits;
}

struct sp_library_detail {
    char text[200];
};

/* Its version, core type and threads: "0.3.21, Zen, 1 thread". Empty if none is known. */
struct sp_library_detail sp_library_detail(const struct sp_library *library);

#endif
