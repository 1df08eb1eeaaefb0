/*
 * MKL, FlexiBLAS and LLVM's OpenMP are only named. Their first call loads a back end or starts the runtime,
 * which would fix choices that the program may still want to make.
 */
#include "probe/environment/makes.h"

#include "core/base/array.h"
#include "core/model/libraries.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_REFERENCE_CODE = 3 << 19, /* Netlib's BLAS has about 400 kB of code, and BLIS several MB */
    LONGEST_MPI_VERSION = 8192     /* MPICH's MPI_MAX_LIBRARY_VERSION_STRING, the largest */
};

typedef const char *text_function(void);
typedef int number_function(void);

static bool begins(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool holds_one_of(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts;
}

/* Takes the text's first number with a point in it, such as "4.1.4". */
static void take_version(struct sp_library_answers *answers, const char *text)
{
    for (; text && *text; text++) {
        size_t digits = strspn(text, "0123456789");
        if (digits && text[digits] == '.' && isdigit((unsigned char)text[digits + 1])) {
            snprintf(answers->version, sizeof answers->version, "%.*s", (int)strspn(text, "0123456789."),
                     text);
            return;
        }
    }
}

/* Builds for 64-bit integers, and NumPy's, rename every function. */
static void *openblas_function(const struct sp_object *object, const char *name)
{
    static const char *const affixes[][2] = {{"", ""}, {"", "64_"}, {"scipy_", ""}, {"scipy_", "64_"}};
    void *function = NULL;
    for (size_t i = 0; !function && i < SP_LENGTH(affixes); i++) {
        char symbol[64];
        stpcpy(stpcpy(stpcpy(symbol, affixes[i][0]), name), affixes[i][1]);
        function = sp_object_symbol(object, symbol);
    }
    return function;
}

static bool is_openblas(const struct sp_object *object)
{
    return openblas_function(object, "openblas_get_corename");
}

/* Its constructor chooses the kernels, and then the number of threads. A build may lack either choice. */
static bool is_openblas_ready(const struct sp_object *object)
{
    const volatile int *threads = sp_object_symbol(object, "blas_cpu_number");
    void *const volatile *kernels = sp_object_symbol(object, "gotoblas");
    return threads ? *threads > 0 : kernels && *kernels;
}

static void ask_openblas(const struct sp_object *object, const char *path, struct sp_library_answers *answers)
{
    (void)path;
    text_function *configuration = (text_function *)openblas_function(object, "openblas_get_config");
    text_function *core_type = (text_function *)openblas_function(object, "openblas_get_corename");
    take_version(answers, configuration ? configuration() : NULL);
    snprintf(answers->core_type, sizeof answers->core_type, "%s", core_type());
    answers->count_threads = (number_function *)openblas_function(object, "openblas_get_num_threads");
}

static void ask_blis(const struct sp_object *object, const char *path, struct sp_library_answers *answers)
{
    (void)path;
    typedef const char *naming_function(int);
    number_function *core_type = (number_function *)sp_object_symbol(object, "bli_arch_query_id");
    naming_function *name = (naming_function *)sp_object_symbol(object, "bli_arch_string");
    take_version(answers, ((text_function *)sp_object_symbol(object, "bli_info_get_version_str"))());
    answers->count_threads = (number_function *)sp_object_symbol(object, "bli_thread_get_num_threads");
    if (!answers->count_threads)
        return;
    /* This starts BLIS. Until then, asking for a core type that BLIS_ARCH_TYPE has set would abort. */
    answers->count_threads();
    if (core_type && name)
        snprintf(answers->core_type, sizeof answers->core_type, "%s", name(core_type()));
}

/* Debian's libblas.so.3 from BLIS has the BLAS's functions only, so just its folder tells. */
static void ask_other_blas(const struct sp_object *object, const char *path,
                           struct sp_library_answers *answers)
{
    (void)object;
    if (holds_one_of(path, (const char *const[]){"/blis-", "/blis64-", NULL}))
        answers->name = "BLIS";
}

/* Netlib's files end in their release: libblas.so.3.11.0. */
static void ask_file_name(const struct sp_object *object, const char *path,
                          struct sp_library_answers *answers)
{
    (void)object;
    take_version(answers, strstr(basename(path), ".so.3."));
}

/* The standard allows this call from any thread, before MPI_Init and after MPI_Finalize. */
static void ask_mpi(const struct sp_object *object, const char *path, struct sp_library_answers *answers)
{
    static const char *const names[][2] = {{"Open MPI", "Open MPI"},
                                           {"Intel(R) MPI", "Intel MPI"},
                                           {"CRAY MPICH", "Cray MPICH"},
                                           {"MVAPICH", "MVAPICH"},
                                           {"MPICH", "MPICH"}};
    typedef int version_function(char *, int *);
    (void)path;
    char *text = calloc(LONGEST_MPI_VERSION + 1, 1);
    int length;
    if (text &&
        ((version_function *)sp_object_symbol(object, "PMPI_Get_library_version"))(text, &length) == 0) {
        text[strcspn(text, "\n")] = 0;
        take_version(answers, text);
        for (size_t i = 0; !answers->name && i < SP_LENGTH(names); i++)
            answers->name = strstr(text, names[i][0]) ? names[i][1] : NULL;
    }
    free(text);
}

static void ask_gnu_openmp(const struct sp_object *object, const char *path,
                           struct sp_library_answers *answers)
{
    (void)path;
    answers->count_threads = (number_function *)sp_object_symbol(object, "omp_get_max_threads");
}

/*
 * The reference BLAS does not name itself. It is a whole BLAS, with Netlib's own helpers, that has too little
 * code for optimised kernels, and links nothing that could supply them or load them.
 */
static bool is_reference_blas(const struct sp_object *object)
{
    static const char *const plain[] = {"libc.so",     "libm.so",  "libgfortran", "libgcc_s",
                                        "libquadmath", "ld-linux", "ld64.so",     NULL};
    static const char *const defined[] = {"dgemm_", "ztrsm_", "drotmg_", "scabs1_", "xerbla_array_"};
    for (size_t i = 0; i < SP_LENGTH(defined); i++)
        if (!sp_object_symbol(object, defined[i]))
            return false;
    const char *dependency;
    for (size_t i = 0; (dependency = sp_object_dependency(object, i)); i++)
        if (!holds_one_of(dependency, plain))
            return false;
    return object->code_size < MOST_REFERENCE_CODE;
}

/* Debian's libblas.so.3 and liblapack.so.3 from OpenBLAS are thin fronts of its main library. */
static bool is_front_of_openblas(const struct sp_object *object)
{
    const char *first = sp_object_dependency(object, 0);
    return first && begins(first, "libopenblas") && !is_openblas(object);
}

/* The first row that fits a file is its make. */
static const struct sp_make makes[] = {
    {SP_LIBRARY_BLAS, "OpenBLAS", .matches = is_openblas, .is_ready = is_openblas_ready, .ask = ask_openblas},
    {SP_LIBRARY_BLAS, "BLIS", .symbol = "bli_info_get_version_str", .ask = ask_blis,
     .is_started_by_asking = true},
    {SP_LIBRARY_BLAS, "FlexiBLAS", .file = "libflexiblas.so", .only_forwards = true},
    {SP_LIBRARY_BLAS, "FlexiBLAS", .file = "libflexiblas64.so", .only_forwards = true},
    {SP_LIBRARY_BLAS, "MKL", .file = "libmkl_", .symbol = "dgemm_"},
    {SP_LIBRARY_BLAS, "ArmPL", .file = "libarmpl", .symbol = "dgemm_"},
    {SP_LIBRARY_BLAS, "NVPL", .file = "libnvpl_blas", .symbol = "dgemm_"},
    {SP_LIBRARY_BLAS, "Cray LibSci", .file = "libsci_", .symbol = "dgemm_"},
    {SP_LIBRARY_BLAS, "ESSL", .file = "libessl"},
    {SP_LIBRARY_BLAS, "ATLAS", .symbol = "ATL_buildinfo"},
    {SP_LIBRARY_BLAS, "reference BLAS", .matches = is_reference_blas, .ask = ask_file_name,
     .is_reference = true},
    {SP_LIBRARY_BLAS, NULL, .symbol = "dgemm_", .ask = ask_other_blas},
    {SP_LIBRARY_LAPACK, "libFLAME", .symbol = "FLA_Init"},
    {SP_LIBRARY_LAPACK, "LAPACK", .symbol = "dpotrf_", .ask = ask_file_name},
    {SP_LIBRARY_MPI, NULL, .symbol = "PMPI_Get_library_version", .ask = ask_mpi},
    {SP_LIBRARY_OPENMP, "GNU OpenMP", .file = "libgomp", .ask = ask_gnu_openmp,
     .symbol = "GOMP_offload_register"},
    {SP_LIBRARY_OPENMP, "Intel OpenMP", .file = "libiomp5", .symbol = "__kmpc_fork_call"},
    {SP_LIBRARY_OPENMP, "NVIDIA OpenMP", .file = "libnvomp"},
    {SP_LIBRARY_OPENMP, "LLVM OpenMP", .symbol = "_You_must_link_with_exactly_one_OpenMP_library"}};

const struct sp_make *sp_make_of(const struct sp_object *object, const char *file)
{
    if (begins(file, "libstarprof") || is_front_of_openblas(object))
        return NULL;
    for (const struct sp_make *make = makes; make < makes + SP_LENGTH(makes); make++)
        if ((!make->file || begins(file, make->file)) &&
            (!make->symbol || sp_object_symbol(object, make->symbol)) &&
            (!make->matches || make->matches(object)))
            return make;
    return NULL;
}

int sp_core_type_vector_bits(const char *core_type)
{
    /* OpenBLAS's and BLIS's, for x86-64. BLIS's "generic" is plain C. */
    static const struct {
        int bits;
        const char *names;
    } widths[] = {{128, " generic katmai prescott atom core2 penryn dunnington nehalem opteron opteron_sse3 "
                        "barcelona bobcat nano "},
                  {256, " sandybridge haswell zen zen2 zen3 "},
                  {512, " skylakex cooperlake sapphirerapids skx knl "}};
    char word[40];
    snprintf(word, sizeof word, " %s ", core_type);
    for (size_t i = 0; i < SP_LENGTH(widths); i++)
        if (strcasestr(widths[i].names, word))
            return widths[i].bits;
    return -1;
}
