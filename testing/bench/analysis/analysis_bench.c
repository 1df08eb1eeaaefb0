/* The time and memory of `starprof report` on real traces, from the files to the printed diagnosis. */
#include "bench.h"
#include "runs.h"
#include "tool/analysis/diagnosis/analysis.h"
#include "tool/run/load.h"

#include <stdlib.h>
#include <time.h>

enum {
    FXT_TASKS = 50000,
    MILLION = 1000000,
    MOST_ROUNDS = 20
};

/* Microseconds a task that sp_analyse takes on a stored run: its stages, replays and findings. */
static double diagnosis_cost(const char *folder)
{
    struct sp_run run;
    struct sp_error error;
    struct sp_analysis analysis = {0};
    int status = sp_run_load(&run, folder, SP_TRACE_REQUIRED, &error);
    clock_t start = clock();
    if (status || sp_analyse(&analysis, &run.profile, &run.trace) || !analysis.findings.count) {
        fprintf(stderr, "%s gets no diagnosis.\n", folder);
        exit(1);
    }
    double cost = (double)(clock() - start) * 1e6 / CLOCKS_PER_SEC / (double)analysis.task_count;
    sp_analysis_free(&analysis);
    sp_run_free(&run);
    return cost;
}

int main(void)
{
    double ours[MOST_ROUNDS], theirs[MOST_ROUNDS], large[MOST_ROUNDS], bytes = 0, large_bytes = 0;
    size_t rounds = bench_rounds(3) < MOST_ROUNDS ? (size_t)bench_rounds(3) : MOST_ROUNDS;
    /* One worker leaves the submitting thread a core, which records such tasks fastest. */
    shell("STARPU_NCPU=1 STARPROF_REPORT=none starprof run --trace -o million -- fault tiny %d", MILLION);
    shell("STARPU_NCPU=1 STARPROF_REPORT=none starprof run --trace -o large -- fault tiny %d", 10 * MILLION);
    if (HAVE_FXT)
        shell("STARPU_NCPU=1 STARPU_FXT_TRACE=1 fault tiny %d", FXT_TASKS);

    for (size_t round = 0; round < rounds; round++) {
        struct usage used = shell("starprof report million --sections default");
        ours[round] = used.seconds;
        bytes = used.bytes / MILLION;
        used = shell("starprof report large --sections default");
        large[round] = used.seconds;
        large_bytes = used.bytes / (10 * MILLION);
        if (HAVE_FXT)
            theirs[round] = shell("'%s' -i prof_file_*", FXT_TOOL).seconds * MILLION / FXT_TASKS;
    }
    shell("starprof report million --format json");
    if (json_integer_value(json_object_get(json_object_get(answer(), "analysis"), "longest_chain")) <
        MILLION / 16) {
        fputs("The trace has lost its dependencies.\n", stderr);
        return 1;
    }

    bench_figure("a million tasks, loaded and analysed", bench_median(ours, rounds), "us a task",
                 BENCH_NO_TARGET, 0);
    if (HAVE_FXT)
        bench_ratio("starpu_fxt_tool's time a task / ours", theirs, ours, rounds, BENCH_AT_LEAST, 50);
    else
        puts("  skipped: this StarPU has no starpu_fxt_tool to compare with");
    bench_ratio("ten million tasks / a million", large, ours, rounds, BENCH_AT_MOST, 12);
    bench_figure("peak memory, a million tasks", bytes, "B a task", BENCH_AT_MOST, 200);
    bench_figure("peak memory, ten million tasks", large_bytes, "B a task", BENCH_AT_MOST, 200);
    bench_figure("predict --workers 8, a million tasks",
                 shell("starprof predict million --workers 8").seconds, "us a task", BENCH_NO_TARGET, 0);
    bench_figure("the diagnosis alone, a million tasks", diagnosis_cost("million"), "us a task",
                 BENCH_AT_MOST, 2);
    bench_figure("the diagnosis alone, ten million tasks", diagnosis_cost("large"), "us a task",
                 BENCH_AT_MOST, 2);
    return 0;
}
