#include "starpu/real.h"

#include "base/message.h"
#include "config.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

struct sp_real sp_real;

static void *library;

static int find_library(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;
    const char *file = strrchr(object->dlpi_name, '/');
    if (strncmp(file ? file + 1 : object->dlpi_name, "libstarpu-", strlen("libstarpu-")) != 0)
        return 0;
    *(const char **)path = object->dlpi_name;
    return 1;
}

/* A library that was opened with dlopen, as by Python, is not behind us in the search order. */
static void *open_library(void)
{
    const char *path = NULL;
    dl_iterate_phdr(find_library, &path);
    if (path)
        return dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    /* --as-needed drops StarPU from a program that calls only functions which we define too. */
    return dlsym(RTLD_NEXT, "starpu_task_create")
               ? NULL
               : dlopen(SP_STARPU_LIBDIR "/libstarpu-" SP_STARPU_SERIES ".so", RTLD_LAZY | RTLD_GLOBAL);
}

void *sp_real_symbol(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    return symbol || !library ? symbol : dlsym(library, name);
}

/* StarPU's initialisers clear their struct, which shows the size that it was built with. */
static bool clears_exactly(const unsigned char *memory, size_t size)
{
    return memory[size - 1] == 0 && memory[size] != 0;
}

/* Options such as --enable-maxbuffers change the structs within one version. */
static bool has_our_layout(void)
{
    static union {
        struct starpu_task task;
        struct starpu_codelet codelet;
        unsigned char bytes[1 << 18];
    } probe;
    size_t probed = sizeof(struct starpu_task) + sizeof(struct starpu_codelet);
    memset(probe.bytes, 0xff, probed);
    sp_real.task_init(&probe.task);
    bool same = clears_exactly(probe.bytes, sizeof probe.task) && probe.task.where == -1;
    memset(probe.bytes, 0xff, probed);
    sp_real.codelet_init(&probe.codelet);
    same &= clears_exactly(probe.bytes, sizeof probe.codelet);
#if SP_STARPU_1_4 && !defined(STARPU_PAPI)
    same &= !(library && dlsym(library, "PAPI_library_init")); /* it lengthens starpu_profiling_task_info */
#endif
    return same;
}

static void search(void)
{
    int saved_errno = errno;
    library = open_library();
    bool whole = true;
#define FIND(name)                                                                                           \
    whole &= (sp_real.name = (__typeof__(sp_real.name))sp_real_symbol("starpu_" #name)) != NULL;
    SP_REAL_FUNCTIONS(FIND)
    sp_real.count_ready_task =
        (__typeof__(sp_real.count_ready_task))sp_real_symbol("_starpu_increment_nready_tasks_of_sched_ctx");

    int major = 0, minor = 0, release = 0;
    Dl_info object;
    if (sp_real.get_version && dladdr((void *)sp_real.get_version, &object)) {
        sp_real.get_version(&major, &minor, &release);
        sp_real.path = object.dli_fname;
    }
    snprintf(sp_real.version, sizeof sp_real.version, "%d.%d.%d", major, minor, release);
    sp_real.fits =
        whole && major == STARPU_MAJOR_VERSION && minor == STARPU_MINOR_VERSION && has_our_layout();
    sp_real.found = true;
    errno = saved_errno;
}

void sp_real_search(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, search);
}

void sp_real_explain_misfit(void)
{
    sp_warn_once(
        "tasks cannot be measured: the program runs on StarPU %s (%s), and starprof was built for "
        "another version or configuration, %s in %s. Rebuild starprof with the program's StarPU first "
        "on PKG_CONFIG_PATH.",
        sp_real.version, sp_real.path, SP_STARPU_VERSION, SP_STARPU_LIBDIR);
}
