/*
 * What starprof adds to a StarPU program: overhead_bench [time | instructions | memory]
 * Each run is a process of its own, and its time includes the report and the files at shutdown.
 */
#include "bench.h"
#include "runs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ROUNDS = 200
};

enum variant {
    ALONE,
    OFF,
    STARPU_PROFILING,
    STATS,
    TRACE,
    BOTH,
    VARIANTS
};

static const struct {
    const char *variables, *program;
} variants[VARIANTS] = {
    [ALONE] = {"", "tasks_alone"},
    [OFF] = {"", "tasks_with_starprof"},
    [STARPU_PROFILING] = {"STARPU_PROFILING=1", "tasks_alone"},
    [STATS] = {"STARPROF_MODE=stats STARPROF_OUTPUT=profile", "tasks_with_starprof"},
    [TRACE] = {"STARPROF_MODE=trace STARPROF_OUTPUT=profile STARPROF_REPORT=workers,kernels",
               "tasks_with_starprof"},
    [BOTH] = {"STARPU_PROFILING=1", "tasks_with_starprof"},
};

static double run(enum variant variant, long count, int microseconds, int field)
{
    shell("rm -rf profile; %s %s %ld %d | cut -d ' ' -f %d", variants[variant].variables,
          variants[variant].program, count, microseconds, field);
    return json_number_value(answer());
}

static int rounds_of(int usual)
{
    return bench_rounds(usual) < MAX_ROUNDS ? bench_rounds(usual) : MAX_ROUNDS;
}

static void compare_times(void)
{
    static double times[VARIANTS][MAX_ROUNDS];
    int rounds = rounds_of(41);
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < VARIANTS; i++) {
            enum variant variant = round % 2 ? i : VARIANTS - 1 - i;
            times[variant][round] = run(variant, 50000, 10, 1);
        }
    puts(" 10 us tasks on two workers");
    bench_ratio("linked but off / no starprof", times[OFF], times[ALONE], rounds, BENCH_AT_MOST, 1.01);
    bench_ratio("stats / no starprof", times[STATS], times[ALONE], rounds, BENCH_AT_MOST, 1.03);
    bench_ratio("trace / no starprof", times[TRACE], times[ALONE], rounds, BENCH_AT_MOST, 1.06);
    bench_ratio("trace / STARPU_PROFILING=1 alone", times[TRACE], times[STARPU_PROFILING], rounds,
                BENCH_AT_MOST, 1);
    bench_ratio("STARPU_PROFILING=1 alone / no profiling", times[STARPU_PROFILING], times[ALONE], rounds,
                BENCH_NO_TARGET, 0);
    bench_ratio("with starprof / STARPU_PROFILING=1 alone", times[BOTH], times[STARPU_PROFILING], rounds,
                BENCH_AT_MOST, 1.03);
}

/* Idle workers spin, so only submitting and executing are counted, and start-up cancels between two sizes. */
static double instructions_a_task(enum variant variant)
{
    double totals[2];
    for (int i = 0; i < 2; i++) {
        shell("rm -rf profile; STARPU_NCPU=1 %s valgrind --tool=callgrind --fair-sched=yes "
              "--callgrind-out-file=counts --toggle-collect=main "
              "--toggle-collect='_starpu_cpu_driver_execute_task*' %s %d 0 >/dev/null && "
              "sed -n 's/^totals: //p' counts",
              variants[variant].variables, variants[variant].program, 1000 + 4000 * i);
        totals[i] = json_number_value(answer());
    }
    return (totals[1] - totals[0]) / 4000;
}

static void compare_instructions(void)
{
    double counts[VARIANTS];
    for (int i = 0; i < BOTH; i++)
        counts[i] = instructions_a_task(i);
    puts(" instructions to submit and run a task, by callgrind");
    bench_figure("StarPU alone", counts[ALONE], "", BENCH_NO_TARGET, 0);
    bench_figure("added by starprof, off", counts[OFF] - counts[ALONE], "", BENCH_NO_TARGET, 0);
    bench_figure("added by STARPU_PROFILING=1", counts[STARPU_PROFILING] - counts[ALONE], "", BENCH_NO_TARGET,
                 0);
    bench_figure("added by stats", counts[STATS] - counts[ALONE], "", BENCH_NO_TARGET, 0);
    bench_figure("added by trace", counts[TRACE] - counts[ALONE], "", BENCH_NO_TARGET, 0);
}

static void compare_memory(void)
{
    double million = run(STATS, 1000000, 0, 2), ten_million = run(STATS, 10000000, 0, 2);
    puts(" peak memory in stats mode");
    bench_figure("ten million tasks, more than one million", (ten_million - million) / 1024, "MiB",
                 BENCH_AT_MOST, 1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {{"time", compare_times}, {"instructions", compare_instructions}, {"memory", compare_memory}};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (argc < 2 || strcmp(argv[1], parts[i].name) == 0)
            parts[i].run();
    return 0;
}
