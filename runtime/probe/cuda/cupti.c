/* All calls of CUPTI. libstarprof does not link it, since it is preloaded into programs that have no CUDA. */
#include "probe/cuda/activity.h"

#include "config.h"

#if SP_HAVE_CUPTI
#include "core/base/clock.h"
#include "probe/bridges/tool.h"

#include <cupti.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define BUFFER_SIZE (1U << 20)

// clang-format off
#define FUNCTIONS(X) \
    X(Subscribe) X(Unsubscribe) X(GetCallbackName) X(EnableCallback) X(GetResultString) \
    X(ActivityRegisterTimestampCallback) X(ActivityRegisterCallbacks) X(ActivityEnable) X(ActivityDisable) \
    X(ActivityGetNextRecord) X(ActivityGetNumDroppedRecords) X(ActivityFlushAll)
// clang-format on

#define MEMBER(name) __typeof__(cupti##name) *name; // NOLINT(bugprone-macro-parentheses)
static struct {
    FUNCTIONS(MEMBER)
} cupti;

/* Tracing the calls themselves as activity would make small tasks far slower. MEMCPY2 is between devices. */
static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                           CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};

static const struct sp_activity_listener *listener;
static CUpti_SubscriberHandle subscriber;
static atomic_bool has_failed; /* CUPTI has ended itself, and any call would start it again */

static uint64_t read_clock(void)
{
    return (uint64_t)sp_clock_ns();
}

static void hear_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)unused, (void)id;
#if SP_CUPTI_TELLS_FAILURES
    if (domain == CUPTI_CB_DOMAIN_STATE && id == CUPTI_CBID_STATE_FATAL_ERROR) {
        const char *message = ((const CUpti_StateData *)data)->notification.message;
        has_failed = true;
        listener->failure(message ? message : "it gave no cause");
    }
#endif
    const CUpti_CallbackData *call = data;
    bool is_call = domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API;
    if (is_call && call->callbackSite == CUPTI_API_ENTER)
        listener->call(call->correlationId);
}

#define ACTIVITY_OF(record, ...)                                                                             \
    (&(struct sp_activity){.correlation = (record)->correlationId,                                           \
                           .start = (int64_t)(record)->start,                                                \
                           .end = (int64_t)(record)->end,                                                    \
                           __VA_ARGS__})

static void read_copy(const CUpti_ActivityMemcpy3 *copy)
{
    int device = (int)copy->deviceId, kind = copy->copyKind;
    if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD || kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA)
        listener->activity(ACTIVITY_OF(copy, .source = SP_HOST, .device = device, .bytes = copy->bytes));
    else if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH || kind == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH)
        listener->activity(ACTIVITY_OF(copy, .source = device, .device = SP_HOST, .bytes = copy->bytes));
    else if (kind != CUPTI_ACTIVITY_MEMCPY_KIND_HTOH && kind != CUPTI_ACTIVITY_MEMCPY_KIND_PTOP)
        listener->activity(ACTIVITY_OF(copy, .function = "(copy on the device)", .device = device));
}

/* CUPTI's records grow at their ends only, so these old forms read those of every later version. */
static void read_record(const CUpti_Activity *record)
{
    const CUpti_ActivityKernel4 *kernel = (const void *)record;
    const CUpti_ActivityMemcpyPtoP *peers = (const void *)record;
    const CUpti_ActivityMemset *fill = (const void *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        listener->activity(ACTIVITY_OF(kernel, .function = kernel->name ? kernel->name : "(unnamed)",
                                       .device = (int)kernel->deviceId));
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        read_copy((const void *)record);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        listener->activity(ACTIVITY_OF(peers, .source = (int)peers->srcDeviceId,
                                       .device = (int)peers->dstDeviceId, .bytes = peers->bytes));
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
        listener->activity(ACTIVITY_OF(fill, .function = "(memset)", .device = (int)fill->deviceId));
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = calloc(1, BUFFER_SIZE);
    *size = *buffer ? BUFFER_SIZE : 0;
    *most_records = 0;
}

static void count_dropped(void)
{
    size_t dropped = 0;
    if (!has_failed && cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS && dropped)
        listener->loss(dropped);
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)context, (void)stream, (void)size;
    CUpti_Activity *record = NULL;
    CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
    while (used && (result = cupti.ActivityGetNextRecord(buffer, used, &record)) == CUPTI_SUCCESS)
        read_record(record);
    /* A record that is incomplete hides those behind it, of which the longest kind gives the least count. */
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) {
        size_t unread = used - (record ? (size_t)((uint8_t *)record - buffer) : 0);
        listener->loss(unread > 512 ? unread / 256 - 1 : 1);
    }
    free(buffer);
    count_dropped();
}

/* Each toolkit adds ways to launch, so they are found by name. CUPTI does not promise that a call of the
 * runtime is announced again as one of the driver, so both are heard. */
static CUptiResult hear_calls(CUpti_CallbackDomain domain, uint32_t count)
{
    static const char *const beginnings[] = {"cuLaunch",   "cuGraphLaunch", "cuMemcpy",
                                             "cuMemset",   "cudaLaunch",    "cudaGraphLaunch",
                                             "cudaMemcpy", "cudaMemset",    "__cudaLaunch"};
    CUptiResult result = CUPTI_ERROR_NOT_SUPPORTED;
    for (uint32_t id = 1; id < count; id++) {
        const char *name = NULL;
        if (cupti.GetCallbackName(domain, id, &name) != CUPTI_SUCCESS || !name)
            continue;
        for (size_t i = 0; i < SP_LENGTH(beginnings); i++)
            if (strncmp(name, beginnings[i], strlen(beginnings[i])) == 0 &&
                cupti.EnableCallback(1, subscriber, domain, id) == CUPTI_SUCCESS)
                result = CUPTI_SUCCESS;
    }
    return result;
}

/* Each further registration puts more of CUPTI's records on another clock. */
static CUptiResult register_clock_once(void)
{
    static bool is_registered;
    CUptiResult result = is_registered ? CUPTI_SUCCESS : cupti.ActivityRegisterTimestampCallback(read_clock);
    is_registered = result == CUPTI_SUCCESS;
    return result;
}

static CUptiResult enable(void)
{
#if SP_CUPTI_TELLS_FAILURES
    /* A library that is older than its header refuses, and works all the same. */
    cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
#endif
    CUptiResult result = register_clock_once();
    result = result ? result : cupti.ActivityRegisterCallbacks(give_buffer, take_buffer);
    result = result ? result : hear_calls(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_SIZE);
    result = result ? result : hear_calls(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_SIZE);
    for (size_t i = 0; !result && i < SP_LENGTH(kinds); i++)
        result = cupti.ActivityEnable(kinds[i]);
    return result;
}

int sp_cupti_start(const struct sp_activity_listener *given, struct sp_error *error)
{
#define ROW(name) {"cupti" #name, &cupti.name},
    static const struct sp_tool_function functions[] = {FUNCTIONS(ROW){NULL, NULL}};
    if (has_failed)
        return sp_fail(error, -EIO, "CUPTI has stopped itself earlier in this run: see the report's notes");
    char library[32];
    snprintf(library, sizeof library, "libcupti.so.%d", CUDA_VERSION / 1000);
    if (!sp_tool_load((const char *[]){library, SP_CUPTI_LIBRARY, NULL}, functions))
        return sp_fail(error, -ENOENT,
                       "CUPTI's library %s does not load: add its folder, often extras/CUPTI/lib64 in the "
                       "toolkit, to LD_LIBRARY_PATH",
                       library);
    listener = given;
    /* Subscribing comes first: it is what tells of another tool, whose settings the rest would replace. */
    CUptiResult result = cupti.Subscribe(&subscriber, hear_call, NULL);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return sp_fail(error, -EBUSY,
                       "another tool, such as Nsight, holds CUPTI: run the program without it");
    if (!result && (result = enable()))
        sp_cupti_stop();
    if (!result)
        return 0;
    const char *text = NULL;
    cupti.GetResultString(result, &text);
    return sp_fail(error, -EIO, "CUPTI does not start (%s): see that the driver is as new as CUDA %d",
                   text ? text : "an unknown error", CUDA_VERSION / 1000);
}

void sp_cupti_flush(void)
{
    if (has_failed)
        return;
    /* Unless it is forced, one copy under way holds back the thousands of records in its buffer. */
    cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    count_dropped();
}

void sp_cupti_stop(void)
{
    if (has_failed)
        return;
    for (size_t i = 0; i < SP_LENGTH(kinds); i++)
        cupti.ActivityDisable(kinds[i]);
    sp_cupti_flush();
    cupti.Unsubscribe(subscriber);
}

#else

int sp_cupti_start(const struct sp_activity_listener *given, struct sp_error *error)
{
    (void)given;
    return sp_fail(error, -ENOTSUP,
                   "this build has no CUPTI: build starprof with ./build.sh --cuda, or against a StarPU with "
                   "CUDA and a toolkit with cupti.h");
}

void sp_cupti_flush(void)
{
}

void sp_cupti_stop(void)
{
}

#endif
