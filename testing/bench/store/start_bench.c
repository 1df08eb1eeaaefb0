/* What `starprof run` adds to a program that only starts and ends StarPU. */
#include "bench.h"
#include "runs.h"

#define MOST_ROUNDS 101

static double milliseconds_of(const char *prefix, const char *program)
{
    shell("rm -rf profile");
    double began = bench_now();
    shell("%s %s", prefix, program);
    return 1e3 * (bench_now() - began);
}

static void measure(const char *label, const char *prefix, const char *program)
{
    double added[MOST_ROUNDS];
    int rounds = bench_rounds(21) < MOST_ROUNDS ? bench_rounds(21) : MOST_ROUNDS;
    for (int round = 0; round < rounds; round++) {
        double plain = round % 2 ? milliseconds_of("", program) : 0;
        double measured = milliseconds_of(prefix, program);
        added[round] = measured - (round % 2 ? plain : milliseconds_of("", program));
    }
    bench_figure(label, bench_median(added, (size_t)rounds), "ms", BENCH_AT_MOST, 20);
}

int main(void)
{
    shell("empty_solver"); /* StarPU may have to calibrate its buses */
    measure("starprof run adds to an empty program", "starprof run -o profile --", "empty_solver");
    measure("the same, if it has another thread", "starprof run -o profile --", "empty_solver threaded");
    measure("the same, with --trace", "starprof run --trace -o profile --", "empty_solver threaded");
    return 0;
}
