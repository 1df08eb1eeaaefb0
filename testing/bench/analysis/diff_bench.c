/* How often `starprof diff` raises a false alarm, and how often it finds a kernel that was slowed by 30%. */
#include "bench.h"
#include "runs.h"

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

int main(void)
{
    measure("stats", "", bench_rounds(20));
    measure("trace", "--trace", bench_rounds(20));
    return 0;
}
