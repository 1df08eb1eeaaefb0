/* How often diff and sweep raise a false alarm, and how often diff finds a kernel that was slowed by 30%. */
#include "bench.h"
#include "runs.h"

#include <stdbool.h>
#include <string.h>

static void measure(const char *mode, const char *option, int pairs)
{
    static const char *const kernels[] = {"gemm", "trsm"};
    int alarms = 0, first = 0;
    for (int pair = 0; pair < pairs; pair++) {
        const char *kernel = kernels[pair % 2];
        shell("rm -rf before same slowed && starprof run %s -o before -- tiled_load %s 100", option, kernel);
        shell("starprof run %s -o same -- tiled_load %s 100", option, kernel);
        shell("starprof run %s -o slowed -- tiled_load %s 130", option, kernel);
        alarms += shell("starprof diff before same --fail-above 10").status;
        shell("starprof diff before slowed --format json");
        json_t *top = json_array_get(json_object_get(answer(), "kernels"), 0);
        first += top && strcmp(json_string_value(json_object_get(top, "name")), kernel) == 0;
    }
    char label[128];
    snprintf(label, sizeof label, "%s: false alarms at 10%% in %d identical pairs", mode, pairs);
    bench_figure(label, alarms, "", BENCH_AT_MOST, pairs / 20.0);
    snprintf(label, sizeof label, "%s: a kernel slowed by 30%% comes first, of %d", mode, pairs);
    bench_figure(label, first, "", BENCH_AT_LEAST, pairs);
}

static bool finds_change(const char *before, const char *after)
{
    shell("starprof diff %s %s --format json", before, after);
    return json_is_true(json_object_get(json_object_get(answer(), "run"), "significant"));
}

/* Each series follows the last, as a user's do, so the machine's drift comes between them. */
static void measure_series(int pairs)
{
    int alarms = 0, single_alarms = 0, swept_alarms = 0, found = 0;
    for (int pair = 0; pair < pairs; pair++) {
        shell("rm -rf before same slowed && starprof run --repeat 5 -o before -- tiled_load gemm 100");
        shell("starprof run --repeat 5 -o same -- tiled_load gemm 100");
        shell("starprof run --repeat 5 -o slowed -- tiled_load gemm 130");
        alarms += finds_change("before", "same");
        single_alarms += finds_change("before/run-5", "same/run-5");
        found += finds_change("same", "slowed");
        shell(
            "rm -rf swept && starprof sweep -o swept --set UNUSED=a,b --format json -- tiled_load gemm 100");
        json_t *second = json_array_get(json_object_get(answer(), "configurations"), 1);
        swept_alarms += strcmp(json_string_value(json_object_get(second, "verdict")), "slower") == 0;
    }
    printf("  Of %d pairs, those that are said to differ:\n", pairs);
    bench_figure("identical series of 5", alarms, "", BENCH_AT_MOST, pairs / 20.0);
    bench_figure("their last runs alone", single_alarms, "", BENCH_NO_TARGET, 0);
    bench_figure("identical configurations of a sweep", swept_alarms, "", BENCH_AT_MOST, pairs / 20.0);
    bench_figure("series of 5, with a kernel slowed by 30%", found, "", BENCH_AT_LEAST, 0.9 * pairs);
}

int main(void)
{
    measure("stats", "", bench_rounds(20));
    measure("trace", "--trace", bench_rounds(20));
    measure_series(bench_rounds(20));
    return 0;
}
