/* What recording a trace costs the program, writing included. */
#include "bench.h"
#include "runs.h"

#include <stdlib.h>
#include <sys/stat.h>

#define TRACED "rm -rf p; STARPROF_REPORT=none starprof run --trace -o p --"

int main(void)
{
    bench_commands("10 us tasks, no data: trace / no profiling", TRACED, "",
                   "trace_workload independent 80000 10", 11, 1.06);
    bench_commands("10 us tasks of Cholesky: trace / no profiling", TRACED, "",
                   "trace_workload cholesky 70 10", 11, 1.06);
    if (!HAVE_BLAS) {
        puts("  skipped: this build has no BLAS for the real Cholesky");
        return 0;
    }
    /* A core's speed drifts by a tenth within seconds: only many short pairs resolve one percent. */
    bench_commands("dpotrf, n = 3072, nb = 256: trace / no profiling", TRACED, "", BENCH_CHOLESKY, 101, 1.01);
    shell(TRACED " starprof-testing -o dpotrf -n 3072 -b 256 -w --profile");
    struct stat file;
    if (stat("p/run-1/rank-0.trace", &file))
        return 1;
    bench_figure("its trace of 364 tasks", (double)file.st_size / 364, "B a task", BENCH_AT_MOST, 48);
    return 0;
}
