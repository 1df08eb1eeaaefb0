/* What storing a large profile costs the measured program, and how importing grows with a trace. */
#include "bench.h"
#include "core/store/folder.h"
#include "tool/import/import.h"

#include <sys/resource.h>

enum {
    ROWS = 100000,
    SMALL_TRACE = 50000,
    GROWTH = 10,
    MOST_ROUNDS = 15
};

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "cannot %s\n", what);
    exit(1);
}

static double peak_mebibytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

static void measure_saving(void)
{
    struct sp_profile profile = {0};
    sp_profile_rank(&profile, 0);
    for (int i = 0; i < ROWS; i++) {
        char name[32];
        snprintf(name, sizeof name, "name %d", i);
        struct sp_kernel_part kernel = {0};
        sp_kernel_figures_add_task(
            &kernel.figures, &(struct sp_task_sample){.time = 1.0 / (i + 3), .flops = 1e6, .bytes = 4096});
        struct sp_timer_part region = {.figures = {.calls = 1, .threads = kernel.figures.time},
                                       .tasks = sp_task_figures_of(i / 7.0, 1.0 / (i + 3), 1e6)};
        sp_profile_add_kernel_part(&profile, sp_profile_kernel(&profile, name, 0), &kernel);
        sp_profile_add_iteration_tasks(&profile, sp_profile_iteration(&profile, SP_NONE, (uint64_t)i),
                                       &region.tasks);
        sp_profile_add_timer_part(&profile, SP_REGION, sp_profile_timer(&profile, SP_REGION, SP_NONE, name),
                                  &region, NULL);
    }
    double before = peak_mebibytes(), start = bench_now();
    require(sp_folder_save(".", 0, &profile) == 0, "save the profile");
    bench_figure("saving 100,000 kernels, iterations and regions each: time a row",
                 (bench_now() - start) / (3 * ROWS) * 1e6, "us", BENCH_NO_TARGET, 0);
    bench_figure("saving them: growth of the peak memory", peak_mebibytes() - before, "MiB", BENCH_AT_MOST,
                 1);
    remove("rank-0.json");
    sp_profile_free(&profile);
}

/* Records as long as a tiled solver's, each with three predecessors. */
static FILE *write_records(int count)
{
    FILE *file = tmpfile();
    require(file, "create a scratch file");
    for (int i = 0; i < count; i++)
        fprintf(
            file,
            "Name: gemm\nModel: gemm\nFile: codelet_gemm.c\nLine: 259\nJobId: %d\nSubmitOrder: %d\nPriority: "
            "9\n"
            "DependsOn: %d %d %d\nDepLabels: ghost task task\nTag: 0\nWorkerId: %d\nMemoryNode: 0\n"
            "SubmitTime: %f\nStartTime: %f\nEndTime: %f\nFootprint: e9675204\nIteration: %d\n"
            "Parameters: M384x384x7 M384x384x7 M384x384x7\nHandles: 561e10a89820 561e10aad8d0 561e10a81e20\n"
            "Modes: R R RW\nSizes: 1179648 1179648 1179648\nNumaNodes: -1 -1 -1\nMPIRank: -1\n\n",
            i, i + 1, i / 2, i / 3, i > 9 ? i - 9 : 0, i % 2, i * 0.01, i * 0.1, i * 0.1 + 0.15, i / 1000);
    return file;
}

static double time_a_task(FILE *file, int count)
{
    struct sp_import graph = {0};
    struct sp_profile profile = {0};
    struct sp_trace trace = {0};
    rewind(file);
    double start = bench_now();
    require(!sp_import_records(&graph, file, "tasks.rec", &(struct sp_error){""}) &&
                !sp_import_build(&graph, &profile, &trace),
            "import the records");
    double time = (bench_now() - start) / count;
    sp_import_free(&graph);
    sp_trace_free(&trace);
    sp_profile_free(&profile);
    return time;
}

static void measure_importing(void)
{
    FILE *small = write_records(SMALL_TRACE), *large = write_records(GROWTH * SMALL_TRACE);
    double small_times[MOST_ROUNDS], large_times[MOST_ROUNDS];
    size_t rounds = (size_t)(bench_rounds(3) < MOST_ROUNDS ? bench_rounds(3) : MOST_ROUNDS);
    for (size_t round = 0; round < rounds; round++) {
        small_times[round] = time_a_task(small, SMALL_TRACE);
        large_times[round] = time_a_task(large, GROWTH * SMALL_TRACE);
    }
    bench_figure("importing tasks.rec: time a task", bench_median(large_times, rounds) * 1e6, "us",
                 BENCH_NO_TARGET, 0);
    bench_ratio("time a task, 500,000 tasks against 50,000", large_times, small_times, rounds, BENCH_AT_MOST,
                1.5);
    fclose(small);
    fclose(large);
}

int main(void)
{
    measure_saving();
    measure_importing();
    return 0;
}
