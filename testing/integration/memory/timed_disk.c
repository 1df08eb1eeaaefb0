#include "timed_disk.h"

#include <starpu.h>
#include <stdatomic.h>
#include <string.h>

/* In StarPU's microseconds. */
static double pace;
static _Atomic double free_at;

static void *plug(void *parameter, starpu_ssize_t size)
{
    (void)size;
    return parameter;
}

static void unplug(void *base)
{
    (void)base;
}

static int measure(unsigned node, void *base)
{
    (void)node, (void)base;
    return 1;
}

static void *allocate(void *base, size_t size)
{
    (void)base;
    return malloc(size);
}

static void release(void *base, void *object, size_t size)
{
    (void)base, (void)size;
    free(object);
}

static int read_now(void *base, void *object, void *buffer, off_t offset, size_t size)
{
    (void)base;
    memcpy(buffer, (char *)object + offset, size);
    return 0;
}

static int write_now(void *base, void *object, const void *buffer, off_t offset, size_t size)
{
    (void)base;
    memcpy((char *)object + offset, buffer, size);
    return 0;
}

/* A request is the instant at which it ends. */
static void *queue(void)
{
    double *end = malloc(sizeof *end), now = starpu_timing_now(), before = free_at;
    if (!end)
        abort();
    do
        *end = (before > now ? before : now) + pace;
    while (!atomic_compare_exchange_weak(&free_at, &before, *end));
    return end;
}

static void *read_later(void *base, void *object, void *buffer, off_t offset, size_t size)
{
    read_now(base, object, buffer, offset, size);
    return queue();
}

static void *write_later(void *base, void *object, void *buffer, off_t offset, size_t size)
{
    write_now(base, object, buffer, offset, size);
    return queue();
}

static int has_ended(void *request)
{
    return starpu_timing_now() >= *(double *)request;
}

static void await(void *request)
{
    while (!has_ended(request))
        continue;
}

unsigned timed_disk_register(double seconds)
{
    static struct starpu_disk_ops disk = {.plug = plug,
                                          .unplug = unplug,
                                          .bandwidth = measure,
                                          .alloc = allocate,
                                          .free = release,
                                          .read = read_now,
                                          .write = write_now,
                                          .async_read = read_later,
                                          .async_write = write_later,
                                          .test_request = has_ended,
                                          .wait_request = await,
                                          .free_request = free};
    pace = seconds * 1e6;
    int node = starpu_disk_register(&disk, &disk, 1 << 30);
    if (node < 0)
        abort();
    return (unsigned)node;
}
