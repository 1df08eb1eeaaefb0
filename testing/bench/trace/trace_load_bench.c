/* Long traces of a tiled Cholesky: their size, the memory of recording them, and the cost of loading them. */
#include "bench.h"
#include "runs.h"
#include "store/load.h"

#include <sys/stat.h>

#define MOST_ROUNDS 21
#define MIB 1048576.0

static double tasks_of(int tiles)
{
    return tiles * (tiles + 1.0) * (tiles + 2.0) / 6;
}

/* In a process of its own, for the peak of its memory. */
static int load(const char *folder, int tiles)
{
    static struct sp_run run;
    struct sp_error error;
    if (sp_run_load(&run, folder, SP_TRACE_REQUIRED, &error)) {
        fprintf(stderr, "%s\n", error.text);
        return 2;
    }
    return (double)run.trace.tasks.count == tasks_of(tiles) && run.trace.edges.count > run.trace.tasks.count
               ? 0
               : 2;
}

static double peak_of_workload(void)
{
    return json_number_value(json_object_get(answer(), "bytes"));
}

static void record(int tiles, const char *label, double plain)
{
    shell("STARPROF_MODE=trace STARPROF_OUTPUT=%d LD_PRELOAD='" LIBRARY "' trace_workload cholesky %d 0",
          tiles, tiles);
    double traced = peak_of_workload();
    char text[128];
    snprintf(text, sizeof text, "%s: memory of recording", label);
    bench_figure(text, (traced - plain) / MIB, "MiB", BENCH_AT_MOST, 64);
    struct stat file = {0};
    snprintf(text, sizeof text, "%d/run-1/rank-0.trace", tiles);
    stat(text, &file);
    snprintf(text, sizeof text, "%s: on disk", label);
    bench_figure(text, (double)file.st_size / tasks_of(tiles), "B a task", BENCH_AT_MOST, 48);
}

int main(int argc, char **argv)
{
    if (argc == 2)
        return load(argv[1], atoi(argv[1]));
    enum {
        MILLION = 181,
        TEN_MILLION = 391
    };
    /* The longer run has more tiles, and what StarPU needs for those counts against us. */
    shell("STARPU_PROFILING=1 trace_workload cholesky %d 0", MILLION);
    double plain = peak_of_workload();
    record(MILLION, "a million tasks", plain);
    record(TEN_MILLION, "ten million tasks", plain);

    double small[MOST_ROUNDS], large[MOST_ROUNDS], bytes = 0;
    int rounds = bench_rounds(3) < MOST_ROUNDS ? bench_rounds(3) : MOST_ROUNDS;
    for (int round = 0; round < rounds; round++) {
        struct usage used = shell("trace_load_bench %d", MILLION);
        small[round] = 1e6 * used.seconds / tasks_of(MILLION);
        bytes = used.bytes / tasks_of(MILLION);
        large[round] = 1e6 * shell("trace_load_bench %d", TEN_MILLION).seconds / tasks_of(TEN_MILLION);
    }
    bench_figure("loading a million tasks", bench_median(small, (size_t)rounds), "us a task", BENCH_AT_MOST,
                 0.8);
    bench_figure("the peak of its memory", bytes, "B a task", BENCH_AT_MOST, 150);
    bench_ratio("loading ten million / a million, for each task", large, small, (size_t)rounds, BENCH_AT_MOST,
                1.2);
    return 0;
}
