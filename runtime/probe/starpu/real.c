#include "probe/starpu/real.h"

#include "config.h"
#include "core/base/message.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>

struct sp_real sp_real;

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
    return same && clears_exactly(probe.bytes, sizeof probe.codelet);
}

/* The releases of a series that we know differ in nothing that we use. Of any other we know only its own
 * headers. */
static bool is_like_ours(int major, int minor, int release)
{
    return major == STARPU_MAJOR_VERSION && minor == STARPU_MINOR_VERSION &&
           (release == STARPU_RELEASE_VERSION ||
            (sp_real.is_known && release != SP_MASTER_RELEASE && !SP_STARPU_MASTER));
}

static void search(void)
{
    int saved_errno = errno;
    /* --as-needed drops StarPU from a program that calls only functions which we define too. */
    if (!sp_next_symbol("starpu_task_create"))
        dlopen(SP_STARPU_LIBDIR "/libstarpu-" SP_STARPU_SERIES ".so", RTLD_LAZY | RTLD_GLOBAL);
    bool whole = true;
#define FIND(name)                                                                                           \
    whole &= (sp_real.name = (__typeof__(sp_real.name))sp_next_symbol("starpu_" #name)) != NULL;
    SP_REAL_FUNCTIONS(FIND)

    int major = 0, minor = 0, release = 0;
    Dl_info object;
    if (sp_real.get_version && dladdr((void *)sp_real.task_init, &object)) {
        sp_real.get_version(&major, &minor, &release);
        sp_real.path = object.dli_fname;
    }
    snprintf(sp_real.version, sizeof sp_real.version, "%d.%d.%d", major, minor, release);
    sp_real.is_known = sp_version_is_known(major, minor, release);
    sp_real.fits = whole && is_like_ours(major, minor, release) && has_our_layout();
    sp_real.found = true;
    errno = saved_errno;
}

void sp_real_find(void)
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
