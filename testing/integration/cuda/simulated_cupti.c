/*
 * Stands in for CUPTI, on the simulated GPU. As CUPTI's headers say of the real one, a record has its place
 * in a buffer from the call on, and no times until its operation has ended. With SIMULATED_FAULT=nsight
 * another tool is subscribed. With SIMULATED_FAULT=callbacks no call is announced, and with driver_callbacks
 * only those of the runtime. With wall_clock the records stay on CLOCK_REALTIME, with stray_clock the 50th
 * call's is a day late, and with fatal CUPTI ends itself at that call.
 */
#include "config.h"
#include "simulated.h"

#include <cupti.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The newest forms that the toolkit has: starprof reads them through older ones. */
#if CUDA_VERSION >= 13000
typedef CUpti_ActivityKernel10 kernel_record;
typedef CUpti_ActivityMemcpy6 copy_record;
#else
typedef CUpti_ActivityKernel9 kernel_record;
typedef CUpti_ActivityMemcpy5 copy_record;
#endif

union record {
    CUpti_Activity any;
    kernel_record kernel;
    copy_record copy;
    CUpti_ActivityMemcpyPtoP4 peers;
    CUpti_ActivityMemset4 fill;
};

/* Few, so that short tests get buffers on the device's thread too. */
#define RECORDS_A_BUFFER 16

#define FAULTY_CALL 50
#define NANOSECONDS UINT64_C(1000000000)

struct buffer {
    union record *records; /* NULL once it is handed back */
    size_t size, count, running;
    struct buffer *next;
};

struct place {
    struct buffer *buffer;
    size_t index;
};

static const struct {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    const char *name;
    enum simulated_kind kind;
} calls[] = {
    {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, "cudaLaunchKernel_v7000",
     SIMULATED_KERNEL},
    {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_v3020, "cudaMemcpyAsync_v3020",
     SIMULATED_COPY},
    {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaMemsetAsync_v3020, "cudaMemsetAsync_v3020",
     SIMULATED_MEMSET},
    {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "cuLaunchKernel", SIMULATED_KERNEL},
    {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync, "cuMemcpyAsync", SIMULATED_COPY},
    {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async, "cuMemsetD8Async",
     SIMULATED_MEMSET}};
#define CALLS (sizeof calls / sizeof *calls)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc subscriber;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static bool is_heard[CALLS], is_enabled[CUPTI_ACTIVITY_KIND_COUNT];
static bool tells_failure, has_ended;
static int clocks_registered;
static int calls_made;
static uint32_t stray;         /* the correlation of the record that is on no known clock */
static uint64_t offset;        /* of CUPTI's clock from the device's */
static struct buffer *buffers; /* the newest first */

static void hand_back(struct buffer *buffer)
{
    if (buffer->records)
        complete(NULL, 0, (uint8_t *)buffer->records, buffer->size, buffer->count * sizeof(union record));
    buffer->records = NULL;
}

static uint64_t offset_of(const struct simulated_operation *operation)
{
    return offset + (stray && operation->correlation == stray ? 86400 * NANOSECONDS : 0);
}

#define RECORD(type, of_kind, ...)                                                                           \
    (type)                                                                                                   \
    {                                                                                                        \
        .kind = CUPTI_ACTIVITY_KIND_##of_kind, .correlationId = operation->correlation,                      \
        .start = operation->end ? operation->start + offset_of(operation) : 0,                               \
        .end = operation->end ? operation->end + offset_of(operation) : 0, __VA_ARGS__                       \
    }

static union record record_of(const struct simulated_operation *operation)
{
    int from = operation->source, to = operation->device;
    if (operation->kind == SIMULATED_KERNEL)
        return (union record){
            .kernel = RECORD(kernel_record, CONCURRENT_KERNEL, .deviceId = to, .name = operation->name)};
    if (operation->kind == SIMULATED_MEMSET)
        return (union record){.fill = RECORD(CUpti_ActivityMemset4, MEMSET, .deviceId = to)};
    if (from >= 0 && to >= 0 && from != to)
        return (union record){.peers = RECORD(CUpti_ActivityMemcpyPtoP4, MEMCPY2, .srcDeviceId = from,
                                              .dstDeviceId = to, .bytes = operation->bytes)};
    return (union record){.copy = RECORD(copy_record, MEMCPY, .deviceId = from < 0 ? to : from,
                                         .bytes = operation->bytes,
                                         .copyKind = from < 0 ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD
                                                     : to < 0 ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOH
                                                              : CUPTI_ACTIVITY_MEMCPY_KIND_DTOD)};
}

static void announce(const struct simulated_operation *operation, CUpti_ApiCallbackSite site)
{
    for (size_t i = 0; i < CALLS; i++)
        if (is_heard[i] && calls[i].kind == operation->kind && !simulated_fails("callbacks") &&
            !(calls[i].domain == CUPTI_CB_DOMAIN_DRIVER_API && simulated_fails("driver_callbacks")))
            subscriber(NULL, calls[i].domain, calls[i].id,
                       &(CUpti_CallbackData){.callbackSite = site, .correlationId = operation->correlation});
}

static void begin_record(struct simulated_operation *operation)
{
    if (!buffers || !buffers->records || buffers->count == RECORDS_A_BUFFER) {
        struct buffer *buffer = calloc(1, sizeof *buffer);
        size_t most;
        if (!buffer)
            abort();
        request((uint8_t **)&buffer->records, &buffer->size, &most);
        buffer->next = buffers;
        buffers = buffer;
    }
    struct place *place = operation->record = malloc(sizeof *place);
    if (!place)
        abort();
    *place = (struct place){buffers, buffers->count++};
    buffers->records[place->index] = record_of(operation);
    buffers->running++;
}

static void end_itself(void)
{
#if SP_CUPTI_TELLS_FAILURES
    if (tells_failure)
        subscriber(NULL, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR,
                   &(CUpti_StateData){.notification = {CUPTI_ERROR_UNKNOWN, "a simulated fatal error"}});
#endif
    memset(is_heard, 0, sizeof is_heard);
    memset(is_enabled, 0, sizeof is_enabled);
    has_ended = true;
}

static void on_call(struct simulated_operation *operation)
{
    announce(operation, CUPTI_API_ENTER);
    pthread_mutex_lock(&lock);
    if (++calls_made == FAULTY_CALL && simulated_fails("stray_clock"))
        stray = operation->correlation;
    if (calls_made == FAULTY_CALL && simulated_fails("fatal"))
        end_itself();
    if (is_enabled[record_of(operation).any.kind])
        begin_record(operation);
    pthread_mutex_unlock(&lock);
    announce(operation, CUPTI_API_EXIT);
}

static void on_end(const struct simulated_operation *operation)
{
    struct place *place = operation->record;
    pthread_mutex_lock(&lock);
    if (place->buffer->records)
        place->buffer->records[place->index] = record_of(operation);
    if (!--place->buffer->running && place->buffer->count == RECORDS_A_BUFFER)
        hand_back(place->buffer);
    pthread_mutex_unlock(&lock);
    free(place);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,misc-unused-parameters): CUPTI's prototypes
#pragma GCC diagnostic ignored "-Wunused-parameter"

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    if (subscriber || simulated_fails("nsight"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber = callback;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    simulated_on_end = on_end;
    simulated_on_call = on_call;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
    memset(is_heard, 0, sizeof is_heard);
    subscriber = NULL;
    return CUPTI_SUCCESS;
}

static size_t find_call(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    size_t i = 0;
    while (i < CALLS && (calls[i].domain != domain || calls[i].id != id))
        i++;
    return i;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    *name = find_call(domain, id) < CALLS ? calls[find_call(domain, id)].name : "cuEventQuery";
    return CUPTI_SUCCESS;
}

/* Hearing any other call, such as StarPU's polling, would slow a real program down. */
CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id)
{
#if SP_CUPTI_TELLS_FAILURES
    if (domain == CUPTI_CB_DOMAIN_STATE) {
        tells_failure = enable && id == CUPTI_CBID_STATE_FATAL_ERROR;
        return CUPTI_SUCCESS;
    }
#endif
    if (handle != (CUpti_SubscriberHandle)&subscriber || find_call(domain, id) == CALLS)
        abort();
    is_heard[find_call(domain, id)] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    *text = "a simulated error";
    return CUPTI_SUCCESS;
}

static uint64_t read_system_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec;
}

/* The real one corrupts records after a second registration. */
CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc read_clock)
{
    if (clocks_registered++ ||
        llabs((long long)(read_clock() - read_system_clock(CLOCK_MONOTONIC))) > 100 * (long long)NANOSECONDS)
        abort();
    if (simulated_fails("wall_clock"))
        offset = read_system_clock(CLOCK_REALTIME) - read_system_clock(CLOCK_MONOTONIC);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed)
{
    if (!subscriber)
        abort();
    request = requested;
    complete = completed;
    return CUPTI_SUCCESS;
}

static CUptiResult set_enabled(CUpti_ActivityKind kind, bool enabled)
{
    pthread_mutex_lock(&lock);
    is_enabled[kind] = enabled;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    return simulated_fails(__func__) ? CUPTI_ERROR_NOT_COMPATIBLE : set_enabled(kind, true);
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    return set_enabled(kind, false);
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(union record) : buffer;
    if (next >= buffer + used)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped)
{
    *dropped = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    if (has_ended)
        abort();
    pthread_mutex_lock(&lock);
    for (struct buffer *buffer = buffers; buffer; buffer = buffer->next)
        if (!buffer->running || flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
            hand_back(buffer);
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,misc-unused-parameters)
