/* Nsight, through NVTX: windows, regions and iterations are its ranges. */
#include "probe/bridges/tool.h"

#include <nvtx3/nvToolsExt.h>
#include <stdatomic.h>
#include <stdio.h>

/* Ranges of one domain must nest, and an iteration may begin in one region and end in another. */
static nvtxDomainHandle_t regions, iterations;

/* Nsight's --nvtx-capture sees only names that are registered, and registering one takes a lock. */
static nvtxStringHandle_t window_name;
static _Atomic nvtxStringHandle_t names[4096];

/* Any number, 0 too, may be a tool's for a range. */
static nvtxRangeId_t window;
static bool window_is_open;

static int open_nvtx(struct sp_error *error)
{
    /* The first call loads the tool that NVTX_INJECTION64_PATH names. Without one, every call gives 0. */
    regions = nvtxDomainCreateA("starprof");
    if (!regions)
        return sp_fail(error, -ENOENT,
                       "no tool listens: run the program under 'nsys profile --trace=nvtx,cuda'");
    iterations = nvtxDomainCreateA("starprof iterations");
    window_name = nvtxDomainRegisterStringA(regions, "window");
    return 0;
}

static nvtxEventAttributes_t named(nvtxStringHandle_t registered, const char *text)
{
    nvtxEventAttributes_t range = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    range.messageType = registered ? NVTX_MESSAGE_TYPE_REGISTERED : NVTX_MESSAGE_TYPE_ASCII;
    if (registered)
        range.message.registered = registered;
    else
        range.message.ascii = text;
    return range;
}

/* A window may close on another thread than opened it, so it is not on a thread's stack of ranges. */
static void start(void)
{
    nvtxEventAttributes_t range = named(window_name, "window");
    window = nvtxDomainRangeStartEx(regions, &range);
    window_is_open = true;
}

static void stop(void)
{
    if (window_is_open)
        nvtxDomainRangeEnd(regions, window);
    window_is_open = false;
}

static void begin(int handle, const char *name)
{
    bool kept = (size_t)handle < SP_LENGTH(names);
    if (kept && !names[handle])
        names[handle] = nvtxDomainRegisterStringA(regions, name);
    nvtxEventAttributes_t range = named(kept ? names[handle] : NULL, name);
    nvtxDomainRangePushEx(regions, &range);
}

static void end(int handle, const char *name)
{
    (void)handle;
    (void)name;
    nvtxDomainRangePop(regions);
}

static void begin_iteration(unsigned long number)
{
    char name[32];
    snprintf(name, sizeof name, "iteration %lu", number);
    nvtxEventAttributes_t range = named(NULL, name);
    nvtxDomainRangePushEx(iterations, &range);
}

static void end_iteration(void)
{
    nvtxDomainRangePop(iterations);
}

const struct sp_bridge sp_bridge_nvtx = {.open = open_nvtx,
                                         .start = start,
                                         .stop = stop,
                                         .begin = begin,
                                         .end = end,
                                         .begin_iteration = begin_iteration,
                                         .end_iteration = end_iteration};
