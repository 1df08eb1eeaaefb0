#include "core/base/origin.h"

#include <stdio.h>
#include <string.h>

/* `beginnings` are words that each end in a space. */
static bool begins_with_one_of(const char *text, const char *beginnings)
{
    for (const char *end; (end = strchr(beginnings, ' ')); beginnings = end + 1)
        if (strncmp(text, beginnings, (size_t)(end - beginnings)) == 0)
            return true;
    return false;
}

enum sp_origin sp_origin_of(const char *file)
{
    static const char system[] =
        "c.so c-2. m.so m-2. mvec. pthread. pthread-2. dl.so rt.so gcc_s. stdc++. c++. c++abi. gfortran. "
        "quadmath. ifcore imf. svml. intlc. ffi. gomp. omp. iomp5. nvomp. asan. tsan. ubsan. jemalloc. "
        "tcmalloc mpi.so mpi_mpifh. mpi_usempi mpich. mpifort. open-pal. open-rte. pmix. ucp. ucs. uct. "
        "fabric. hwloc. numa. cuda.so cudart. OpenCL. fxt. starpu-1. starpumpi-1. starpurm-1. starpufft-1. "
        "starprof.so starprof_mpi. starprof_fortran. starprof_chameleon. ";
    static const char numerical[] =
        "blas. blas64. cblas. lapack. lapack64. lapacke. tmglib. openblas scipy_openblas "
        "blis. blis- flame. flexiblas mkl_ armpl nvpl_ sci_ essl atlas. cublas cusolver ";
    if (strncmp(file, "lib", 3) != 0)
        return begins_with_one_of(file, "ld-linux ld-2. ld64.so linux-vdso mca_ ") ? SP_ORIGIN_SYSTEM
                                                                                   : SP_ORIGIN_PROGRAM;
    if (begins_with_one_of(file + 3, system))
        return SP_ORIGIN_SYSTEM;
    return begins_with_one_of(file + 3, numerical) ? SP_ORIGIN_NUMERICAL : SP_ORIGIN_PROGRAM;
}

bool sp_is_system_header(const char *path)
{
    static const char *const folders[] = {"/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/",
                                          "/include/starpu/"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (strstr(path, folders[i]))
            return true;
    return false;
}

struct sp_file_identity sp_file_identity(const void *build_id, size_t size, const struct stat *file)
{
    struct sp_file_identity identity = {""};
    for (size_t i = 0; i < size && 2 * i + 2 < sizeof identity.text; i++)
        snprintf(identity.text + 2 * i, 3, "%02x", ((const unsigned char *)build_id)[i]);
    if (!size)
        snprintf(identity.text, sizeof identity.text, "%lld-%lld.%09ld", (long long)file->st_size,
                 (long long)file->st_mtim.tv_sec, file->st_mtim.tv_nsec);
    return identity;
}
