/* Stands in for the part of CUDA's runtime that StarPU, the kernels and cuda_solver call. */
#include "simulated.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MEMORY_SIZE ((size_t)1 << 30)
#define PINNED (-1)
#define PAGEABLE (-2)

/* Both are done when the device has run so many operations. */
struct CUstream_st {
    int device;
    _Atomic uint64_t last;
};
struct CUevent_st {
    uint64_t last;
};

void (*_Atomic simulated_on_call)(struct simulated_operation *);
void (*_Atomic simulated_on_end)(const struct simulated_operation *);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct simulated_operation *first, **last = &first;
static _Atomic uint64_t enqueued, done;
static _Thread_local int current;

static struct range {
    const char *begin, *end;
    int place; /* a device, or PINNED */
    struct range *next;
} * ranges;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "simulated GPU: %s\n", what);
    abort();
}

static void *allocate(size_t size)
{
    void *memory = calloc(1, size);
    require(memory, "out of memory");
    return memory;
}

bool simulated_fails(const char *function)
{
    const char *fault = getenv("SIMULATED_FAULT");
    return fault && strcmp(fault, function) == 0;
}

void *dlopen(const char *file, int mode)
{
    void *(*next)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
    return file && strstr(file, "cupti") && simulated_fails("dlopen") ? NULL : next(file, mode);
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void execute(struct simulated_operation *operation, FILE *log)
{
    static const char *const kinds[] = {"kernel", "copy", "memset", "host"};
    operation->start = now();
    operation->run(operation->argument);
    operation->end = now();
    fprintf(log, "%s %s %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", kinds[operation->kind], operation->name,
            operation->start, operation->end, operation->bytes);
    if (operation->record)
        simulated_on_end(operation);
    if (operation->owns_argument)
        free(operation->argument);
    free(operation);
}

static void *run_device(void *log)
{
    for (pthread_mutex_lock(&lock);;) {
        while (!first)
            pthread_cond_wait(&changed, &lock);
        struct simulated_operation *operation = first;
        if (!(first = operation->next))
            last = &first;
        pthread_mutex_unlock(&lock);
        execute(operation, log);
        pthread_mutex_lock(&lock);
        done++;
        pthread_cond_broadcast(&changed);
    }
    return NULL;
}

/* As the library is loaded, before StarPU binds a thread to a core that this one would inherit. */
static __attribute__((constructor)) void start_device(void)
{
    pthread_t thread;
    FILE *log = fopen("device.log", "ae");
    require(log && !setvbuf(log, NULL, _IOLBF, 0) && !pthread_create(&thread, NULL, run_device, log),
            "cannot start");
}

void simulated_enqueue(cudaStream_t stream, struct simulated_operation given)
{
    static atomic_uint correlations;
    require(given.kind != SIMULATED_KERNEL || !stream || stream->device == current,
            "a kernel is on another device's stream");
    struct simulated_operation *operation = allocate(sizeof *operation);
    *operation = given;
    operation->correlation = atomic_fetch_add(&correlations, 3) + 3;
    if (simulated_on_call && given.kind != SIMULATED_HOST_FUNCTION)
        simulated_on_call(operation);
    pthread_mutex_lock(&lock);
    *last = operation;
    last = &operation->next;
    enqueued++;
    if (stream)
        stream->last = enqueued;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

static cudaError_t await(uint64_t count)
{
    pthread_mutex_lock(&lock);
    while (done < count)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

/* StarPU's driver polls, and the device needs a core too. */
static cudaError_t query(uint64_t count)
{
    if (done >= count)
        return cudaSuccess;
    sched_yield();
    return cudaErrorNotReady;
}

static int place_of(const void *memory, size_t size)
{
    pthread_mutex_lock(&lock);
    const struct range *range = ranges;
    while (range && ((const char *)memory < range->begin || (const char *)memory >= range->end))
        range = range->next;
    require(!range || size <= (size_t)(range->end - (const char *)memory), "an access passes its allocation");
    int place = range ? range->place : PAGEABLE;
    pthread_mutex_unlock(&lock);
    return place;
}

static cudaError_t add_range(const void *memory, size_t size, int place)
{
    struct range *range = allocate(sizeof *range);
    pthread_mutex_lock(&lock);
    *range = (struct range){memory, (const char *)memory + size, place, ranges};
    ranges = range;
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

static cudaError_t remove_range(const void *memory)
{
    pthread_mutex_lock(&lock);
    struct range **link = &ranges;
    while (*link && (*link)->begin != memory)
        link = &(*link)->next;
    struct range *range = *link;
    require(range, "memory is released that was not taken");
    *link = range->next;
    free(range);
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

int simulated_current_device(void)
{
    return current;
}

void simulated_require_on_device(const void *memory, size_t size)
{
    require(place_of(memory, size) == current, "a kernel is given memory that is not on its device");
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,misc-unused-parameters): CUDA's prototypes
#pragma GCC diagnostic ignored "-Wunused-parameter"

cudaError_t cudaGetDeviceCount(int *count)
{
    const char *text = getenv("SIMULATED_GPUS");
    *count = text ? atoi(text) : 1;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    *properties = (struct cudaDeviceProp){.name = "simulated",
                                          .totalGlobalMem = MEMORY_SIZE,
                                          .concurrentKernels = 1,
                                          .unifiedAddressing = 1,
                                          .asyncEngineCount = 2,
                                          .pciBusID = 250 + device};
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    current = device;
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    *available = *total = MEMORY_SIZE;
    return cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer)
{
    *can = 1;
    return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags)
{
    return cudaSuccess;
}

cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void)
{
    return await(enqueued);
}

cudaError_t cudaDeviceReset(void)
{
    return await(enqueued);
}

/* StarPU takes memory in blocks of 32 MB, so it is left untouched. */
cudaError_t cudaMalloc(void **memory, size_t size)
{
    return add_range(*memory = allocate(size), size, current);
}

cudaError_t cudaHostAlloc(void **memory, size_t size, unsigned flags)
{
    return add_range(*memory = allocate(size), size, PINNED);
}

cudaError_t cudaFree(void *memory)
{
    if (memory && !await(enqueued))
        remove_range(memory);
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory)
{
    return cudaFree(memory);
}

cudaError_t cudaHostRegister(void *memory, size_t size, unsigned flags)
{
    return simulated_fails(__func__) ? cudaErrorMemoryAllocation : add_range(memory, size, PINNED);
}

cudaError_t cudaHostUnregister(void *memory)
{
    return remove_range(memory);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *memory)
{
    int place = place_of(memory, 0);
    *attributes = (struct cudaPointerAttributes){.type = place >= 0        ? cudaMemoryTypeDevice
                                                         : place == PINNED ? cudaMemoryTypeHost
                                                                           : cudaMemoryTypeUnregistered};
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    *stream = allocate(sizeof **stream);
    (*stream)->device = current;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    free(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return query(stream ? stream->last : enqueued);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return await(stream ? stream->last : enqueued);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    *event = allocate(sizeof **event);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    free(event);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    event->last = stream ? stream->last : enqueued;
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return query(event->last);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return await(event->last);
}

struct copy {
    char *to;
    const char *from;
    size_t to_pitch, from_pitch, width, height;
};

static void run_copy(void *argument)
{
    const struct copy *copy = argument;
    for (size_t row = 0; row < copy->height; row++)
        memcpy(copy->to + row * copy->to_pitch, copy->from + row * copy->from_pitch, copy->width);
}

/* As in CUDA, a copy of pageable memory is not asynchronous. */
cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                              size_t height, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    int source = place_of(from, (height - 1) * from_pitch + width),
        destination = place_of(to, (height - 1) * to_pitch + width);
    require(width <= to_pitch && width <= from_pitch, "a copy's rows overlap");
    require(kind == cudaMemcpyDefault || (int)kind == 2 * (source >= 0) + (destination >= 0),
            "a copy has the wrong direction");
    bool is_pageable = source == PAGEABLE || destination == PAGEABLE;
    struct copy *copy = allocate(sizeof *copy);
    *copy = (struct copy){to, from, to_pitch, from_pitch, width, height};
    simulated_enqueue(stream, (struct simulated_operation){.kind = SIMULATED_COPY,
                                                           .name = is_pageable ? "pageable" : "pinned",
                                                           .run = run_copy,
                                                           .argument = copy,
                                                           .owns_argument = true,
                                                           .source = source < 0 ? -1 : source,
                                                           .device = destination < 0 ? -1 : destination,
                                                           .bytes = width * height});
    return is_pageable ? await(enqueued) : cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return cudaMemcpy2DAsync(to, size, from, size, size, 1, kind, stream);
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device, size_t size,
                                cudaStream_t stream)
{
    return cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, stream);
}

/* StarPU times the bus with gigabytes of these, which a blocking copy of tiles never reaches. */
cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    cudaMemcpyAsync(to, from, size < (16 << 20) ? size : 1 << 20, kind, NULL);
    return await(enqueued);
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size)
{
    return cudaMemcpy(to, from, size, cudaMemcpyDeviceToDevice);
}

static void run_nothing(void *unused)
{
}

/* Memory is zero from the start, and nothing here sets it to anything else. */
cudaError_t cudaMemsetAsync(void *memory, int value, size_t size, cudaStream_t stream)
{
    simulated_enqueue(stream,
                      (struct simulated_operation){
                          .kind = SIMULATED_MEMSET, .name = "memset", .run = run_nothing, .device = current});
    return cudaSuccess;
}

cudaError_t cudaMemset(void *memory, int value, size_t size)
{
    return cudaMemsetAsync(memory, value, size, NULL);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *argument)
{
    simulated_enqueue(stream, (struct simulated_operation){.kind = SIMULATED_HOST_FUNCTION,
                                                           .name = "function",
                                                           .run = function,
                                                           .argument = argument});
    return cudaSuccess;
}

static void run_nap(void *time)
{
    if (((struct timespec *)time)->tv_nsec)
        nanosleep(time, NULL);
}

/* The "function" is the kernel's name, and it takes as many microseconds as the grid is wide. */
cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments, size_t shared,
                             cudaStream_t stream)
{
    struct timespec *time = allocate(sizeof *time);
    time->tv_nsec = 1000L * grid.x;
    simulated_enqueue(
        stream,
        (struct simulated_operation){
            .name = function, .run = run_nap, .argument = time, .owns_argument = true, .device = current});
    return cudaSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,misc-unused-parameters)
