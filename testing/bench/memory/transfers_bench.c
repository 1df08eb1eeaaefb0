/* A trace with one transfer for two tasks, more than a tiled Cholesky on a GPU has: its cost and its size. */
#include "bench.h"
#include "run/load.h"
#include "runs.h"

#include <stdio.h>
#include <sys/stat.h>

#define MOST_ROUNDS 101
#define TASKS 1000000
#define RUN "rm -rf p; STARPROF_REPORT=none starprof run -o p"

/* In a process of its own, for the peak of its memory. */
static int load(const char *folder)
{
    static struct sp_run run;
    struct sp_error error;
    if (sp_run_load(&run, folder, SP_TRACE_REQUIRED, &error))
        return fprintf(stderr, "%s\n", error.text), 2;
    return run.trace.tasks.count == TASKS && run.trace.movement.transfers.count >= TASKS / 2 ? 0 : 2;
}

int main(int argc, char **argv)
{
    if (argc == 2)
        return load(argv[1]);
    static const char *const prefixes[] = {"", RUN " --", RUN " --trace --"};
    double seconds[SP_LENGTH(prefixes)][MOST_ROUNDS];
    size_t rounds = (size_t)(bench_rounds(11) < MOST_ROUNDS ? bench_rounds(11) : MOST_ROUNDS);
    for (size_t turn = 0; turn < rounds * SP_LENGTH(prefixes); turn++) {
        size_t round = turn / SP_LENGTH(prefixes), which = (turn + round) % SP_LENGTH(prefixes);
        shell("%s transfer_workload 60000 10", prefixes[which]);
        seconds[which][round] = json_number_value(json_object_get(answer(), "seconds"));
    }
    bench_ratio("10 us tasks with transfers: stats / no profiling", seconds[1], seconds[0], rounds,
                BENCH_NO_TARGET, 0);
    bench_ratio("10 us tasks with transfers: trace / no profiling", seconds[2], seconds[0], rounds,
                BENCH_AT_MOST, 1.06);

    shell("%s transfer_workload %d 0", prefixes[2], TASKS);
    struct stat file;
    if (stat("p/run-1/rank-0.trace", &file))
        return 1;
    bench_figure("a million tasks and half as many transfers on disk", (double)file.st_size / TASKS,
                 "B a task", BENCH_AT_MOST, 48);
    bench_figure("the peak of the memory of loading them", shell("transfers_bench p").bytes / TASKS,
                 "B a task", BENCH_AT_MOST, 200);
    return 0;
}
