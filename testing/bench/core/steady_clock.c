/*
 * Preloaded under Valgrind, which slows a program fifty times. This clock advances by a fixed step at each
 * reading, so that what starprof does every so often weighs as it does at full speed.
 */
#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

#define STEP_NS 500

/* Far ahead of the system's clock, so that no timed wait ends. */
static _Atomic int64_t now = INT64_C(1000000000) * 1000000000;

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    (void)clock_id;
    int64_t reading = atomic_fetch_add(&now, STEP_NS);
    *tp = (struct timespec){reading / 1000000000, reading % 1000000000};
    return 0;
}
