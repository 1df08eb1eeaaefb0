/* What sampling costs the program, the command and the disk. */
#include "bench.h"
#include "runs.h"
#include "tool/run/load.h"
#include "tool/sampling/writer.h"

#include <string.h>
#include <sys/resource.h>

#define SAMPLED "rm -rf p; STARPROF_REPORT=none starprof run --sample -o p --"

enum {
    WORKERS = 64,
    PERIOD_NS = 2236001,
    HOT_PLACES = 2000
};

/* This program's own code, which has symbols, lines and unwinding tables. */
static void map_own_code(struct sp_code *code, sp_mappings *mappings)
{
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "re");
    while (maps && fgets(line, sizeof line, maps) && !strstr(line, " r-xp "))
        continue;
    char *at = line;
    struct sp_perf_mapping mapping = {.start = strtoull(at, &at, 16)};
    mapping.length = strtoull(at + 1, &at, 16) - mapping.start;
    mapping.offset = strtoull(at + strlen(" r-xp "), &at, 16);
    mapping.inode = strtoull(strchr(at + 1, ' '), &at, 10);
    mapping.path = strtok(strchr(at, '/'), "\n");
    if (!maps || fclose(maps) || sp_code_map(code, mappings, &mapping))
        exit(1);
}

/* Each worker is always on its core, anywhere among many places, and has a page fault or a switch for each
 * sample. */
static void store_an_hour(void)
{
    struct sp_code code = {0};
    sp_mappings mappings = {0};
    map_own_code(&code, &mappings);
    struct sp_sample_writer *writer =
        sp_writer_open(&(struct sp_announcement){.folder = "."}, (1 << SP_COUNTERS) - 1);
    struct sp_perf_record record = {0};
    unsigned short seed[3] = {14};
    for (int64_t flushed = 0; writer && record.instant < 3600 * INT64_C(1000000000);) {
        uint64_t random = (uint64_t)nrand48(seed);
        record.instant += (int64_t)(random % (2 * PERIOD_NS / WORKERS));
        record.thread = 1000 + (random >> 25);
        record.sample = (struct sp_perf_sample){
            .weight = PERIOD_NS,
            .address =
                mappings.items->start + (random >> 8) % HOT_PLACES * (mappings.items->length / HOT_PLACES)};
        int status = sp_writer_put(writer, &code, &mappings, &record);
        record.sample.counter = 1 + random % (SP_COUNTER_ASLEEP - 1);
        if (status || sp_writer_put(writer, &code, &mappings, &record))
            exit(1);
        if (record.instant - flushed > 500000000) {
            sp_writer_flush(writer);
            flushed = record.instant;
        }
    }
    sp_writer_close(writer, &code, true);
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    bench_figure("a simulated hour on 64 workers, on disk", (double)sp_run_size(".", "samples") / 1e6, "MB",
                 BENCH_AT_MOST, 64);
    bench_figure("the memory to name and store it", (double)used.ru_maxrss / 1024, "MiB", BENCH_AT_MOST, 40);
}

/* Processor time hardly depends on what else the machine runs, as the ratio of two runs does. */
static void measure_the_sampler(void)
{
    struct usage all = shell(
        SAMPLED " sh -c 'starprof-testing -o dpotrf -n 6144 -b 256 >&2; "
                "sampler=/proc/$(pgrep -P $PPID -x starprof-sample); "
                "cat $sampler/schedstat $sampler/status /proc/$PPID/status' | "
                "awk 'NR == 1 { ns = $1 } /^VmHWM/ { kb += $2 } END { print \"[\" ns \",\" kb \"]\" }'");
    double seconds = json_number_value(json_array_get(answer(), 0)) / 1e9;
    bench_figure("the sampler's share of the processor time", 100 * seconds / all.seconds, "%", BENCH_AT_MOST,
                 1);
    bench_figure("the command and its sampler, beside dpotrf",
                 json_number_value(json_array_get(answer(), 1)) / 1024, "MiB", BENCH_AT_MOST, 64);
}

int main(void)
{
    shell("starprof info | grep -cx 'Sampling  yes' || true");
    if (!json_integer_value(answer()) || !HAVE_BLAS) {
        puts("  skipped: the real runs need perf events and BLAS");
    } else {
        bench_commands("dpotrf, n = 3072, nb = 256: samples / no profiling", SAMPLED, "", BENCH_CHOLESKY, 101,
                       1.02);
        measure_the_sampler();
    }
    store_an_hour();
    return 0;
}
