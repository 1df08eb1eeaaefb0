#include "probe/collect/ticks.h"
#include "probe/workers/quick_clock.h"
#include "unit.h"

#include <unistd.h>

static int64_t suspended;

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names
int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    int status = __real_clock_gettime(clock, time);
    int64_t now = sp_timespec_ns(*time) - suspended;
    *time = (struct timespec){now / 1000000000, now % 1000000000};
    return status;
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

/* A thread that loses its core only widens the bounds. */
static void follows_the_system_for(int64_t time)
{
    const int64_t tolerance = 2000;
    for (int64_t until = sp_clock_ns() + time, after = 0; after < until;) {
        int64_t before = sp_clock_ns();
        int64_t quick = sp_quick_ns();
        after = sp_clock_ns();
        REQUIRE(quick > before - tolerance && quick < after + tolerance);
    }
}

static void follows_the_system_also_after_a_suspension(void)
{
    sp_quick_clock_open();
    for (int i = 0; i < 3; i++) {
        follows_the_system_for(10000000);
        int64_t began = sp_clock_ns();
        usleep(20000);
        suspended += sp_clock_ns() - began;
    }
}

static void a_tick_keeps_its_length_from_a_report_to_the_end(void)
{
    sp_ticks_open(false);
    nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
    double first = sp_seconds_per_tick();
    CU_ASSERT(first > 1e-11 && first < 1e-8);
    CU_ASSERT(sp_seconds_per_tick() == first);
}

UNIT_MAIN(UNIT(a_tick_keeps_its_length_from_a_report_to_the_end),
          UNIT(follows_the_system_also_after_a_suspension))
