/* A trace with one transfer for two tasks, more than a tiled Cholesky on a GPU has: its cost and its size. */
#include "bench.h"
#include "runs.h"

#include <stdio.h>
#include <sys/stat.h>

#define MOST_ROUNDS 101
#define TASKS 1000000
#define RUN "rm -rf p; STARPROF_REPORT=none starprof run -o p"

static void compare(const char *label, const char *prefix, const char *arguments, double target)
{
    double seconds[2][MOST_ROUNDS];
    size_t rounds = (size_t)(bench_rounds(21) < MOST_ROUNDS ? bench_rounds(21) : MOST_ROUNDS);
    for (size_t turn = 0; turn < 2 * rounds; turn++) {
        size_t round = turn / 2, is_measured = (turn + round) % 2;
        shell("%s transfer_workload %s", is_measured ? prefix : "", arguments);
        seconds[is_measured][round] = json_number_value(json_object_get(answer(), "seconds"));
    }
    bench_ratio(label, seconds[1], seconds[0], rounds, target ? BENCH_AT_MOST : BENCH_NO_TARGET, target);
}

int main(void)
{
    compare("10 us tasks, no transfers: trace / no profiling", RUN " --trace --", "30000 10 0", 1.06);
    compare("10 us tasks, transfers: trace / no profiling", RUN " --trace --", "30000 10 1", 1.06);
    compare("10 us tasks, transfers: stats / no profiling", RUN " --", "30000 10 1", 0);

    shell(RUN " --trace -- transfer_workload %d 0 1", TASKS);
    struct stat file;
    if (stat("p/run-1/rank-0.trace", &file))
        return 1;
    bench_figure("a million tasks and half as many transfers on disk", (double)file.st_size / TASKS,
                 "B a task", BENCH_AT_MOST, 48);
    bench_figure("the memory of their report", shell("starprof report p").bytes / 1e6, "MB", BENCH_AT_MOST,
                 512);
    return 0;
}
