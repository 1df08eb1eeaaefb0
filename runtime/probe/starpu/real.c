#include "probe/starpu/real.h"

#include "config.h"
#include "core/base/message.h"
#include "core/store/journal.h"
#include "core/store/launcher.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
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

void sp_real_give_up(const char *cause, const char *cure)
{
    /* The ranks of a job fail to adapt alike. */
    if (!getenv(SP_JOURNAL_UNADAPTED_VARIABLE) || !sp_launch_from_environment().rank)
        sp_warn_once("tasks cannot be measured: %s. %s.", cause, cure);
    char *none = NULL, *copy = strdup(cause);
    if (!atomic_compare_exchange_strong(&sp_real.why_unmeasured, &none, copy))
        free(copy);
}

void sp_real_explain_misfit(void)
{
    const char *failure = getenv(SP_JOURNAL_UNADAPTED_VARIABLE), *stop = NULL;
    for (const char *next = failure; next && (next = strstr(next, ". ")); next++)
        stop = next;
    char cause[1536], cure[1024];
    snprintf(cause, sizeof cause,
             "the program runs on StarPU %s (%s), and this libstarprof is built for another version or "
             "configuration, %s in %s%s%.*s",
             sp_real.version, sp_real.path, SP_STARPU_VERSION, SP_STARPU_LIBDIR, stop ? ". " : "",
             stop ? (int)(stop - failure) : 0, stop ? failure : "");
    snprintf(cure, sizeof cure, "Run `starprof adapt %s` once, and start the program with `starprof run`",
             sp_real.path);
    sp_real_give_up(cause, stop ? stop + 2 : cure);
}
