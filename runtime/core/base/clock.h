/* The clock behind every timestamp. StarPU reads the same one, from an origin of its own. */
#ifndef SP_CORE_BASE_CLOCK_H
#define SP_CORE_BASE_CLOCK_H

#include <pthread.h>
#include <stdint.h>
#include <time.h>

static inline int64_t sp_timespec_ns(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline double sp_seconds(int64_t ns)
{
    return (double)ns / 1e9;
}

static inline int64_t sp_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return sp_timespec_ns(now);
}

/* The processor time that a thread has used, or 0. */
static inline int64_t sp_thread_clock_ns(pthread_t thread)
{
    clockid_t clock;
    struct timespec used;
    return pthread_getcpuclockid(thread, &clock) || clock_gettime(clock, &used) ? 0 : sp_timespec_ns(used);
}

#endif
