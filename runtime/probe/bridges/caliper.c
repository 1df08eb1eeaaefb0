/* Caliper's regions. It has no pause, so windows only choose which regions reach it. */
#include "probe/bridges/built.h"
#include "probe/bridges/tool.h"

static void (*initialize)(void);
static void (*begin_region)(const char *name), (*end_region)(const char *name);

static int open_caliper(struct sp_error *error)
{
    static const char *const libraries[] = {"libcaliper.so.2", "libcaliper.so", SP_CALIPER_LIBRARY, NULL};
    static const struct sp_tool_function functions[] = {{"cali_init", &initialize},
                                                        {"cali_begin_region", &begin_region},
                                                        {"cali_end_region", &end_region},
                                                        {NULL, NULL}};
    if (!sp_tool_load(libraries, functions))
        return sp_fail(error, -ENOENT,
                       "libcaliper.so does not load: add its folder to LD_LIBRARY_PATH, or configure "
                       "starprof with -DCALIPER_DIR");
    initialize();
    return 0;
}

static void begin(int handle, const char *name)
{
    (void)handle;
    begin_region(name);
}

static void end(int handle, const char *name)
{
    (void)handle;
    end_region(name);
}

const struct sp_bridge sp_bridge_caliper = {.open = open_caliper, .begin = begin, .end = end};
