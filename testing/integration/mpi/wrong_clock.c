/* Preloaded, it sets the monotonic clock and the date CLOCK_AHEAD seconds ahead, as on another machine. */
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    static int (*_Atomic real)(clockid_t, struct timespec *);
    static _Atomic long ahead;
    if (!real) {
        const char *seconds = getenv("CLOCK_AHEAD");
        ahead = seconds ? strtol(seconds, NULL, 10) : 0;
        real = (int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, "clock_gettime");
    }
    int status = real(clock_id, tp);
    if (clock_id == CLOCK_MONOTONIC || clock_id == CLOCK_MONOTONIC_RAW || clock_id == CLOCK_REALTIME)
        tp->tv_sec += ahead;
    return status;
}
