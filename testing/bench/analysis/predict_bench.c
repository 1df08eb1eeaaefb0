/* Predictions against the real runs that they predict, and the diagnosis of a healthy Cholesky. */
#include "bench.h"
#include "runs.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum {
    MOST_ROUNDS = 50
};

static double makespan(json_t *object)
{
    return json_number_value(json_object_get(object, "makespan_s"));
}

/* Gives the number of real runs that were found healthy. */
static size_t validate(const char *label, const char *recorded, const char *options, const char *real,
                       size_t rounds)
{
    double ratios[MOST_ROUNDS], predicted[MOST_ROUNDS], measured[MOST_ROUNDS];
    size_t healthy = 0;
    for (size_t round = 0; round < rounds; round++) {
        shell("rm -rf recorded real && starprof run --trace -o recorded -- %s", recorded);
        shell("starprof run --trace -o real -- %s", real);
        shell("starprof predict recorded --format json %s", options);
        predicted[round] = makespan(answer());
        shell("starprof report real --format json");
        json_t *analysis = json_object_get(answer(), "analysis");
        json_t *finding = json_array_get(json_object_get(analysis, "findings"), 0);
        measured[round] = makespan(analysis);
        ratios[round] = predicted[round] / measured[round];
        healthy += finding && strcmp(json_string_value(json_object_get(finding, "kind")), "healthy") == 0;
    }
    char line[128];
    snprintf(line, sizeof line, "%s: predicted / real", label);
    bench_ratio(line, predicted, measured, rounds, BENCH_NO_TARGET, 0);
    bench_figure("  error of the median", 100 * fabs(bench_median(ratios, rounds) - 1), "%", BENCH_AT_MOST,
                 10);
    return healthy;
}

static bool sweep_finds_contention(const char *program)
{
    shell("rm -rf swept && starprof sweep -o swept --repeat 3 --set STARPU_NCPU=1,2 --format json -- %s",
          program);
    return json_array_size(json_object_get(answer(), "findings")) > 0;
}

/* One run cannot show kernels that slow each other, and a sweep can. Both are held against a fresh run. */
static void validate_contention(size_t rounds)
{
    double from_run[MOST_ROUNDS];
    double from_sweep[MOST_ROUNDS];
    double measured[MOST_ROUNDS];
    int found = 0;
    int alarms = 0;
    for (size_t round = 0; round < rounds; round++) {
        alarms += sweep_finds_contention("counting_load apart");
        found += sweep_finds_contention("counting_load near");
        shell("starprof predict swept/sweep-1/configuration-1 --workers 2 --format json");
        from_run[round] = makespan(answer());
        shell("starprof predict swept --workers 2 --format json");
        from_sweep[round] = makespan(answer());
        shell("rm -rf real && starprof run --trace -o real -- counting_load near");
        shell("starprof report real --format json");
        measured[round] = makespan(json_object_get(answer(), "analysis"));
    }
    bench_ratio("false sharing, from a run on 1 worker: predicted / real", from_run, measured, rounds,
                BENCH_NO_TARGET, 0);
    bench_ratio("false sharing, from a sweep: predicted / real", from_sweep, measured, rounds,
                BENCH_NO_TARGET, 0);
    bench_figure("  sweeps that find contention", 100.0 * found / (double)rounds, "%", BENCH_AT_LEAST, 90);
    bench_figure("  the same with the counters apart", 100.0 * alarms / (double)rounds, "%", BENCH_AT_MOST,
                 5);
}

int main(void)
{
    static const char *const operations[] = {"dpotrf -n 3840", "dgetrf -n 3072", "dgeqrf -n 2304"};
    size_t rounds = bench_rounds(15) < MOST_ROUNDS ? (size_t)bench_rounds(15) : MOST_ROUNDS;
    validate_contention(rounds);
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        char label[64], one[128], two[128];
        snprintf(label, sizeof label, "%s, 1 worker to 2", operations[i]);
        snprintf(one, sizeof one, "env STARPU_NCPU=1 starprof-testing -o %s -b 256 -w --profile",
                 operations[i]);
        snprintf(two, sizeof two, "env STARPU_NCPU=2 starprof-testing -o %s -b 256 -w --profile",
                 operations[i]);
        size_t healthy = validate(label, one, "--workers 2", two, rounds);
        bench_figure("  runs on 2 workers found healthy", 100.0 * (double)healthy / (double)rounds, "%",
                     BENCH_NO_TARGET, 0);
    }
    validate("gemm twice as fast", "tiled_load gemm 200", "--speedup gemm=2", "tiled_load gemm 100", rounds);
    return 0;
}
