/* Long traces of a tiled Cholesky: their size, the memory of recording them, and the cost of a replay. */
#include "bench.h"
#include "core/base/clock.h"
#include "runs.h"
#include "tool/analysis/replay/prediction.h"
#include "tool/run/load.h"

#include <sys/stat.h>

#define TRACED "STARPROF_MODE=trace STARPROF_REPORT=none LD_PRELOAD='" LIBRARY "' "
#define MIB 1048576.0

static double tasks_of(int tiles)
{
    return tiles * (tiles + 1.0) * (tiles + 2.0) / 6;
}

static double peak_of_workload(void)
{
    return json_number_value(json_object_get(answer(), "bytes"));
}

/* The tasks have no data: a StarPU with FxT itself keeps a record of every read, for ever. */
static void measure_memory(void)
{
    shell("trace_workload independent 1000000 0");
    double plain = peak_of_workload();
    shell(TRACED "STARPROF_OUTPUT=long trace_workload independent 10000000 0");
    bench_figure("memory of recording ten million tasks", (peak_of_workload() - plain) / MIB, "MiB",
                 BENCH_AT_MOST, 64);
}

static void record(int tiles, const char *label)
{
    shell(TRACED "STARPU_NCPU=1 STARPROF_OUTPUT=%d trace_workload cholesky %d 0", tiles, tiles);
    char path[64];
    snprintf(path, sizeof path, "%d/run-1/rank-0.trace", tiles);
    struct stat file;
    if (stat(path, &file))
        exit(1);
    bench_figure(label, (double)file.st_size / tasks_of(tiles), "B a task", BENCH_AT_MOST, 48);
}

static void measure_replay(int tiles)
{
    static struct sp_run run;
    struct sp_error error;
    struct sp_schedule schedule;
    struct sp_plan plan;
    char folder[16];
    snprintf(folder, sizeof folder, "%d", tiles);
    setenv("STARPROF_SLICE", "2000000", 1);
    if (sp_run_load(&run, folder, SP_TRACE_REQUIRED, &error) ||
        sp_schedule_build(&schedule, &run.profile, &run.trace))
        exit(1);
    int64_t begin = sp_clock_ns(), makespan;
    if (sp_plan_build(&plan, &schedule, &run.profile, &run.trace))
        exit(1);
    bench_figure("planning their replay", (double)(sp_clock_ns() - begin) / 1e3 / tasks_of(tiles),
                 "us a task", BENCH_NO_TARGET, 0);
    for (size_t workers = 0; workers <= 32; workers += 32) {
        double times[5];
        for (size_t round = 0; round < SP_LENGTH(times); round++) {
            begin = sp_clock_ns();
            if (sp_replay(&plan, &(struct sp_scenario){.workers = workers}, &makespan))
                exit(1);
            times[round] = (double)(sp_clock_ns() - begin) / 1e3 / tasks_of(tiles);
        }
        bench_figure(workers ? "one replay for 32 workers" : "one replay of the run as it was",
                     bench_median(times, SP_LENGTH(times)), "us a task", BENCH_AT_MOST, workers ? 0.2 : 0.1);
    }
    sp_plan_free(&plan);
    sp_schedule_free(&schedule);
    sp_run_free(&run);
}

int main(void)
{
    enum {
        MILLION = 181,
        TEN_MILLION = 391
    };
    measure_memory();
    record(MILLION, "a million tasks on disk");
    record(TEN_MILLION, "ten million tasks on disk");
    measure_replay(MILLION);
    return 0;
}
