/* The calls that start, pause and end StarPU, and that add scheduling contexts to it. */
#include "probe/starpu/lifecycle.h"
#include "probe/starpu/policy.h"
#include "probe/starpu/tasks.h"
#include "probe/starpu/topology.h"

#include <dlfcn.h>
#include <hwloc.h>
#include <stdarg.h>
#include <string.h>

SP_STAND_IN(int, starpu_initialize, struct starpu_conf *conf, int *argc, char ***argv)
{
    bool counts = sp_starpu_starts();
    sp_topology_expect(conf);
    return sp_starpu_started(counts, SP_NEXT(starpu_initialize)(conf, argc, argv));
}

SP_STAND_IN(int, starpu_init, struct starpu_conf *conf)
{
    bool counts = sp_starpu_starts();
    sp_topology_expect(conf);
    return sp_starpu_started(counts, SP_NEXT(starpu_init)(conf));
}

/*
 * A binding that looks starpu_init up with dlsym passes its stand-in by, and so does StarPU's OpenMP layer
 * where StarPU binds its own calls. This call, early in every start, goes to another library and so always
 * arrives.
 */
SP_STAND_IN(int, hwloc_topology_init, hwloc_topology_t *topology)
{
    Dl_info caller;
    if (dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libstarpu-"))
        sp_starpu_starts_unseen();
    return SP_NEXT(hwloc_topology_init)(topology);
}

SP_STAND_IN(void, starpu_shutdown, void)
{
    bool is_last = sp_starpu_ends();
    SP_NEXT(starpu_shutdown)();
    sp_starpu_ended(is_last);
}

SP_STAND_IN(void, starpu_resume, void)
{
    if (sp_starpu_is_measured())
        sp_rounds_resume();
    SP_NEXT(starpu_resume)();
}

static unsigned chained(unsigned context)
{
    if (sp_starpu_is_measured() && context < STARPU_NMAX_SCHED_CTXS)
        sp_policy_chain(context, NULL);
    return context;
}

#define EIGHT(words, first)                                                                                  \
    (words)[first], (words)[(first) + 1], (words)[(first) + 2], (words)[(first) + 3], (words)[(first) + 4],  \
        (words)[(first) + 5], (words)[(first) + 6], (words)[(first) + 7]

enum {
    MOST_OPTION_WORDS = 32
};

/* Past the last option this copies words of the caller's frame, which StarPU never looks at. */
__attribute__((no_sanitize_address)) static void copy_options(uintptr_t *words, va_list arguments)
{
    for (size_t i = 0; i < MOST_OPTION_WORDS; i++)
        words[i] = va_arg(arguments, uintptr_t);
}

/* A list of arguments cannot be passed on. These are integers and pointers, and all options together take
 * fewer words. */
SP_STAND_IN(unsigned, starpu_sched_ctx_create, int *workers, int count, const char *name, ...)
{
    uintptr_t words[MOST_OPTION_WORDS];
    va_list arguments;
    va_start(arguments, name);
    copy_options(words, arguments);
    va_end(arguments);
    return chained(SP_NEXT(starpu_sched_ctx_create)(workers, count, name, EIGHT(words, 0), EIGHT(words, 8),
                                                    EIGHT(words, 16), EIGHT(words, 24)));
}

SP_STAND_IN(unsigned, starpu_sched_ctx_create_inside_interval, const char *policy, const char *name,
            int fewest_cpus, int most_cpus, int fewest_gpus, int most_gpus, unsigned may_overlap)
{
    return chained(SP_NEXT(starpu_sched_ctx_create_inside_interval)(policy, name, fewest_cpus, most_cpus,
                                                                    fewest_gpus, most_gpus, may_overlap));
}

SP_STAND_IN_UNCHECKED(unsigned, fstarpu_sched_ctx_create, int *workers, int count, const char *name,
                      void **options)
{
    return chained(SP_NEXT(fstarpu_sched_ctx_create)(workers, count, name, options));
}
