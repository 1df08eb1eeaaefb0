/* LIKWID's markers, for regions and for the window. */
#include "core/base/text.h"
#include "core/model/profile.h"
#include "probe/bridges/built.h"
#include "probe/bridges/tool.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* LIKWID takes tags of fewer than 100 characters, with no white space. */
enum {
    TAG_SIZE = 100,
    HANDLE_SIZE = sizeof "#2147483647"
};

static void (*marker_init)(void), (*marker_close)(void);
static int (*start_region)(const char *tag), (*stop_region)(const char *tag);

/* LIKWID cannot start a tag that is running, so of a recursive region only the outermost call reaches it. */
static _Thread_local struct {
    unsigned depth;
    int handles[SP_MAX_REGION_DEPTH];
} open_regions;

static const char window_tag[] = "starprof-window";
static bool window_is_marked;
static pthread_t window_thread;

static int open_likwid(struct sp_error *error)
{
    static const char *const libraries[] = {"liblikwid.so.5", "liblikwid.so", SP_LIKWID_LIBRARY, NULL};
    static const struct sp_tool_function functions[] = {{"likwid_markerInit", &marker_init},
                                                        {"likwid_markerClose", &marker_close},
                                                        {"likwid_markerStartRegion", &start_region},
                                                        {"likwid_markerStopRegion", &stop_region},
                                                        {NULL, NULL}};
    if (!getenv("LIKWID_FILEPATH"))
        return sp_fail(error, -ENOENT, "markers are not on: run the program under 'likwid-perfctr -m'");
    if (!sp_tool_load(libraries, functions))
        return sp_fail(error, -ENOENT,
                       "liblikwid.so does not load: add its folder to LD_LIBRARY_PATH, or configure starprof "
                       "with -DLIKWID_DIR");
    marker_init();
    return 0;
}

static void start(void)
{
    if (window_is_marked)
        return;
    window_thread = pthread_self();
    window_is_marked = true;
    start_region(window_tag);
}

static void stop(void)
{
    if (!window_is_marked)
        return;
    if (!pthread_equal(window_thread, pthread_self())) {
        sp_warn_once("LIKWID's marker %s goes on: only the thread that opened a window can end it",
                     window_tag);
        return;
    }
    stop_region(window_tag);
    window_is_marked = false;
}

static void close_likwid(void)
{
    stop();
    marker_close();
}

static void mark(int (*call)(const char *tag), int handle, const char *name)
{
    for (unsigned i = 0; i < open_regions.depth && i < SP_MAX_REGION_DEPTH; i++)
        if (open_regions.handles[i] == handle)
            return;

    char tag[TAG_SIZE];
    sp_text_escape(tag, TAG_SIZE - HANDLE_SIZE, name, " \\");
    size_t length = strlen(tag);
    if (!length || length + SP_ESCAPE_GROWTH >= TAG_SIZE - HANDLE_SIZE) /* it may have been cut */
        snprintf(tag + length, HANDLE_SIZE, "#%d", handle);
    call(tag);
}

static void begin(int handle, const char *name)
{
    mark(start_region, handle, name);
    if (open_regions.depth < SP_MAX_REGION_DEPTH)
        open_regions.handles[open_regions.depth] = handle;
    open_regions.depth++;
}

static void end(int handle, const char *name)
{
    open_regions.depth--;
    mark(stop_region, handle, name);
}

const struct sp_bridge sp_bridge_likwid = {
    .open = open_likwid, .start = start, .stop = stop, .close = close_likwid, .begin = begin, .end = end};
