/* The time and memory of `starprof report` on real traces, from the files to the printed diagnosis. */
#include "bench.h"
#include "runs.h"

#include <stdio.h>

enum {
    FXT_TASKS = 50000,
    MILLION = 1000000,
    MOST_ROUNDS = 20
};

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
        bytes = used.bytes;
        used = shell("rm -f large/*/*.index large/*/*.summary && starprof report large --sections default");
        large[round] = used.seconds;
        large_bytes = used.bytes;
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
    bench_figure("peak memory, a million tasks", bytes / 1e6, "MB", BENCH_AT_MOST, 512);
    bench_figure("peak memory, ten million tasks", large_bytes / 1e6, "MB", BENCH_AT_MOST, 512);
    bench_figure("predict --workers 8, a million tasks",
                 shell("starprof predict million --workers 8").seconds, "us a task", BENCH_NO_TARGET, 0);
    return 0;
}
