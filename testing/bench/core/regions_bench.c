/* A region's begin and end, against the two reads of the cycle counter that any timer needs. */
#include "bench.h"

#include <starprof.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAIRS = 200000,
    MAX_ROUNDS = 1000
};

static int handles[4];
static const char *const names[4] = {"compute fluxes", "update", "boundary", "excluded"};

static uint64_t read_counter(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return (uint64_t)(1e9 * bench_now());
#endif
}

static void two_reads(void)
{
    static volatile uint64_t sum;
    for (int i = 0; i < PAIRS; i++) {
        uint64_t start = read_counter();
        sum += read_counter() - start;
    }
}

static void by_handle(int handle)
{
    for (int i = 0; i < PAIRS; i++) {
        starprof_begin_handle(handle);
        starprof_end_handle(handle);
    }
}

static void by_name(const char *name)
{
    for (int i = 0; i < PAIRS; i++) {
        starprof_begin(name);
        starprof_end(name);
    }
}

static void outermost_by_handle(void)
{
    by_handle(handles[0]);
}

static void nested_by_handle(void)
{
    starprof_begin("solve");
    by_handle(handles[0]);
    starprof_end("solve");
}

static void siblings_by_handle(void)
{
    starprof_begin("solve");
    for (int i = 0; i < PAIRS; i++) {
        starprof_begin_handle(handles[i & 1]);
        starprof_end_handle(handles[i & 1]);
    }
    starprof_end("solve");
}

static void nested_by_name(void)
{
    starprof_begin("solve");
    by_name(names[0]);
    starprof_end("solve");
}

static void excluded_by_handle(void)
{
    by_handle(handles[3]);
}

static void excluded_by_name(void)
{
    by_name(names[3]);
}

static double time_of(void (*loop)(void))
{
    double start = bench_now();
    loop();
    return (bench_now() - start) / PAIRS;
}

static double compare(const char *label, void (*loop)(void), double target)
{
    static double measured[MAX_ROUNDS], baseline[MAX_ROUNDS];
    int rounds = bench_rounds(41) < MAX_ROUNDS ? bench_rounds(41) : MAX_ROUNDS;
    for (int i = 0; i < 4; i++)
        handles[i] = starprof_handle(names[i]);
    for (int round = 0; round < rounds; round++) {
        baseline[round] = time_of(two_reads);
        measured[round] = time_of(loop);
    }
    bench_ratio(label, measured, baseline, rounds, target > 0 ? BENCH_AT_MOST : BENCH_NO_TARGET, target);
    return bench_median(baseline, rounds);
}

int main(void)
{
    /* A process is on or off for good. */
    if (!fork()) {
        compare("off, by handle", nested_by_handle, 0.2);
        compare("off, by name", nested_by_name, 0);
        return 0;
    }
    wait(NULL);

    setenv("STARPROF_MODE", "stats", 1);
    setenv("STARPROF_REGIONS", "-excluded", 1);
    setenv("STARPROF_REPORT", "none", 1);
    compare("excluded, by handle", excluded_by_handle, 0.2);
    compare("excluded, by name", excluded_by_name, 0);
    compare("by handle", nested_by_handle, 1.5);
    compare("by handle, outermost", outermost_by_handle, 1.5);
    compare("by handle, two regions in turn", siblings_by_handle, 1.5);
    double reads = compare("by name", nested_by_name, 2.2);
    bench_figure("two reads of the cycle counter", 1e9 * reads, "ns", BENCH_NO_TARGET, 0);
    return 0;
}
