/* HPCToolkit: windows start and stop its sampling, in the whole process. */
#include "probe/bridges/built.h"
#include "probe/bridges/tool.h"

static void (*sampling_start)(void), (*sampling_stop)(void);

static int open_hpctoolkit(struct sp_error *error)
{
    /* hpcrun preloads the working functions. Those of libhpctoolkit.so do nothing, so it is not loaded. */
    static const char *const libraries[] = {NULL};
    static const struct sp_tool_function functions[] = {{"hpctoolkit_sampling_start", &sampling_start},
                                                        {"hpctoolkit_sampling_stop", &sampling_stop},
                                                        {NULL, NULL}};
    if (!sp_tool_load(libraries, functions))
        return sp_fail(error, -ENOENT, "nothing is sampling: run the program under '%s --delay-sampling'",
                       SP_HPCRUN);
    return 0;
}

static void start(void)
{
    sampling_start();
}

static void stop(void)
{
    sampling_stop();
}

const struct sp_bridge sp_bridge_hpctoolkit = {.open = open_hpctoolkit, .start = start, .stop = stop};
