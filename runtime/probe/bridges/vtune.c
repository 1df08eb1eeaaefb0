/* VTune, through Intel's ITT library: windows resume and pause it, and regions are its tasks. */
#include "probe/bridges/tool.h"

#include <ittnotify.h>
#include <stdatomic.h>

static __itt_domain *domain;

/* ITT finds a name by searching all of them under a lock, so its answers are kept. */
static __itt_string_handle *_Atomic strings[4096];

static int open_vtune(struct sp_error *error)
{
    /* The first call loads the collector that VTune names, or clears ITT's pointers if there is none. */
    domain = __itt_domain_create("starprof");
    if (!domain || !__itt_pause_ptr)
        return sp_fail(error, -ENOENT,
                       "no collector is loaded: run the program under "
                       "'vtune -collect hotspots -start-paused'");
    return 0;
}

static void start(void)
{
    __itt_resume();
}

static void stop(void)
{
    __itt_pause();
}

static void begin(int handle, const char *name)
{
    bool kept = (size_t)handle < SP_LENGTH(strings);
    __itt_string_handle *string = kept ? strings[handle] : NULL;
    if (!string) {
        string = __itt_string_handle_create(name);
        if (kept)
            strings[handle] = string;
    }
    __itt_task_begin(domain, __itt_null, __itt_null, string);
}

static void end(int handle, const char *name)
{
    (void)handle;
    (void)name;
    __itt_task_end(domain);
}

const struct sp_bridge sp_bridge_vtune = {
    .open = open_vtune, .start = start, .stop = stop, .begin = begin, .end = end};
