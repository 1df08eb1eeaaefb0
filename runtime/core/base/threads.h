/* What glibc has for threads only since 2.30. starprof runs on 2.28. */
#ifndef SP_CORE_BASE_THREADS_H
#define SP_CORE_BASE_THREADS_H

#include "core/base/clock.h"

#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline pid_t sp_thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

/* As sem_timedwait, until an instant of sp_clock_ns. */
static inline int sp_semaphore_wait_until(sem_t *semaphore, int64_t instant)
{
#if __GLIBC_PREREQ(2, 30)
    return sem_clockwait(semaphore, CLOCK_MONOTONIC,
                         &(struct timespec){instant / 1000000000, instant % 1000000000});
#else
    struct timespec date;
    clock_gettime(CLOCK_REALTIME, &date);
    instant += sp_timespec_ns(date) - sp_clock_ns();
    return sem_timedwait(semaphore, &(struct timespec){instant / 1000000000, instant % 1000000000});
#endif
}

#endif
