/* What recording a trace costs the program, writing included. */
#include "bench.h"
#include "runs.h"

#include <stdlib.h>
#include <sys/stat.h>

#define MOST_ROUNDS 101
#define TRACED "rm -rf p; STARPROF_REPORT=none starprof run --trace -o p --"

static double seconds_of(const char *prefix, const char *command)
{
    shell("%s %s", prefix, command);
    return json_number_value(json_object_get(answer(), "seconds"));
}

static void compare(const char *label, const char *baseline, const char *command, int usual_rounds,
                    double target)
{
    double traced[MOST_ROUNDS], plain[MOST_ROUNDS];
    int rounds = bench_rounds(usual_rounds) < MOST_ROUNDS ? bench_rounds(usual_rounds) : MOST_ROUNDS;
    for (int round = 0; round < rounds; round++) {
        if (round % 2)
            plain[round] = seconds_of(baseline, command);
        traced[round] = seconds_of(TRACED, command);
        if (round % 2 == 0)
            plain[round] = seconds_of(baseline, command);
    }
    bench_ratio(label, traced, plain, (size_t)rounds, BENCH_AT_MOST, target);
}

int main(void)
{
    compare("10 us tasks, no data: trace / no profiling", "", "trace_workload independent 80000 10", 11,
            1.06);
    compare("10 us tasks of Cholesky: trace / no profiling", "", "trace_workload cholesky 70 10", 11, 1.06);
    if (!HAVE_BLAS) {
        puts("  skipped: this build has no BLAS for the real Cholesky");
        return 0;
    }
    /* A core's speed drifts by a tenth within seconds: only many short pairs resolve one percent. */
    compare("dpotrf, n = 3072, nb = 256: trace / no profiling", "",
            "starprof-testing -o dpotrf -n 3072 -b 256 -w | awk -F ';' 'END { print \"{\\\"seconds\\\": \" "
            "$(NF - 1) \"}\" }'",
            101, 1.01);
    shell(TRACED " starprof-testing -o dpotrf -n 3072 -b 256 -w --profile");
    struct stat file;
    if (stat("p/run-1/rank-0.trace", &file))
        return 1;
    bench_figure("its trace of 364 tasks", (double)file.st_size / 364, "B a task", BENCH_AT_MOST, 48);
    return 0;
}
