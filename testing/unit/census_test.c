/*
 * Real threads on one CPU. A thread that spins is off its core for at least the time that its neighbour runs,
 * and at most for its wall time less its own CPU time; both hold however busy the machine is.
 */
#include "core/base/clock.h"
#include "probe/cores/census.h"
#include "probe/cores/meter.h"
#include "unit.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

static const double burnt = 0.06;

static double cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return sp_seconds(sp_timespec_ns(time));
}

static void *burn(void *done)
{
    while (cpu_time() < burnt)
        ;
    *(atomic_bool *)done = true;
    return NULL;
}

/* Spins until a thread that it starts, and that inherits its one CPU, has had its time. */
static void lose_the_core(void)
{
    atomic_bool done = false;
    pthread_t rival;
    REQUIRE(pthread_create(&rival, NULL, burn, &done) == 0);
    while (!done)
        ;
    pthread_join(rival, NULL);
}

static int free_descriptor(void)
{
    int file = open("/dev/null", O_RDONLY);
    close(file);
    return file;
}

static struct sp_core_meter *begin(void)
{
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    struct sp_core_meter *meter = sp_meter_start(0, true);
    if (!meter) {
        puts("skipped: this kernel keeps no schedstat");
        exit(77);
    }
    sp_census_start();
    sp_census_forget();
    return meter;
}

static int64_t start_kernel(struct sp_core_meter *meter)
{
    int64_t now = sp_clock_ns();
    return sp_meter_kernel_starts(meter, 0, now) ? now : sp_meter_look_before(meter, now);
}

static int64_t end_kernel(struct sp_core_meter *meter)
{
    int64_t now = sp_clock_ns();
    sp_meter_kernel_ends(meter, now);
    return now;
}

static const struct sp_worker *describe(struct sp_profile *profile, bool forget)
{
    const struct sp_worker *worker = sp_profile_worker(profile, 0, 0);
    REQUIRE(worker);
    sp_census_describe(profile, 0, forget);
    return worker;
}

static void time_off_the_core_is_told_inside_kernels_and_windows(void)
{
    int descriptor = free_descriptor();
    struct sp_core_meter *meter = begin();
    lose_the_core();
    int64_t opened = sp_clock_ns();
    double cpu_before = cpu_time();
    sp_census_count(true);
    start_kernel(meter);
    end_kernel(meter);
    lose_the_core();
    errno = EDOM;
    int64_t start = start_kernel(meter);
    int64_t before = meter->off_core;
    CU_ASSERT_EQUAL(errno, EDOM);
    lose_the_core();
    int64_t end = end_kernel(meter);
    int64_t inside = meter->off_core;
    CU_ASSERT_EQUAL(meter->found.off_cpu, inside);
    sp_census_count(false);
    double most = sp_seconds(sp_clock_ns() - opened) - (cpu_time() - cpu_before);
    lose_the_core();

    CU_ASSERT(sp_seconds(before) > 0.8 * burnt && sp_seconds(inside) > 0.8 * burnt && inside <= end - start);
    struct sp_profile profile = {0};
    const struct sp_worker *worker = describe(&profile, false);
    CU_ASSERT(worker->off_cpu > 1.6 * burnt && worker->off_cpu < most + 0.2 * burnt);
    CU_ASSERT(worker->off_cpu_executing >= 0.99 * sp_seconds(inside));
    CU_ASSERT(worker->off_cpu - worker->off_cpu_executing > 0.8 * burnt);
    CU_ASSERT(worker->cpus && strtol(worker->cpus, NULL, 10) == sched_getcpu());
    double others = 0;
    SP_EACH (threads, profile.threads)
        others += threads->on_cpu;
    CU_ASSERT(others > 1.5 * burnt && others < 2.5 * burnt);
    CU_ASSERT_EQUAL(free_descriptor(), descriptor);
    sp_profile_free(&profile);
}

static void a_kernel_that_still_runs_counts_once(void)
{
    struct sp_core_meter *meter = begin();
    sp_census_count(true);
    start_kernel(meter);
    lose_the_core();
    struct sp_profile first = {0}, second = {0};
    CU_ASSERT(describe(&first, true)->off_cpu_executing > 0.8 * burnt);
    int64_t forgotten = end_kernel(meter);
    const struct sp_worker *worker = describe(&second, false);
    CU_ASSERT(worker->off_cpu_executing <
              sp_seconds(sp_clock_ns() - forgotten) + 0.5 * first.workers.items->off_cpu);
    sp_census_count(false);
    sp_profile_free(&first);
    sp_profile_free(&second);
}

UNIT_MAIN(UNIT(time_off_the_core_is_told_inside_kernels_and_windows),
          UNIT(a_kernel_that_still_runs_counts_once))
