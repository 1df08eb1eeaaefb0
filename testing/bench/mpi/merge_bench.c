/* Merges simulated ranks through the real tree and its text, and prints their report: 4,096 against 512. */
#include "bench.h"
#include "simulated.h"
#include "tool/report/report.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FEW = 512,
    MANY = 4096,
    WORKERS = 4,
    KERNELS = 4,
    REGIONS = 12,
    NEIGHBOURS = 4,
    MOST_ROUNDS = 32
};

static void fill(struct sp_share *share, int rank, const struct simulation *simulation)
{
    struct sp_profile *profile = &share->profile;
    char name[32];
    double time = 1 + rank * 1e-4;
    share->wishes.measures = true;
    sp_profile_rank(profile, rank)->wall = 10;
    snprintf(name, sizeof name, "node%d", rank);
    const char *host = sp_profile_text(profile, name);
    sp_profile_rank(profile, rank)->host = host;
    for (int id = 0; id < WORKERS; id++) {
        *sp_profile_worker(profile, rank, id) = (struct sp_worker){
            .rank = rank, .id = id, .name = "CPU", .kind = "CPU", .total = 10, .time = {KERNELS * time}};
        for (int kernel = 0; kernel < KERNELS; kernel++) {
            struct sp_kernel_part part = {.rank = rank, .worker = id};
            sp_kernel_figures_add_task(&part.figures,
                                       &(struct sp_task_sample){.time = time, .flops = 1e9, .bytes = 1e6});
            snprintf(name, sizeof name, "kernel %d", (rank + kernel) % (2 * KERNELS));
            sp_profile_add_kernel_part(profile, sp_profile_kernel(profile, name, 0), &part);
        }
    }
    for (int region = 0; region < REGIONS; region++) {
        struct sp_timer_part part = {
            .rank = rank,
            .figures = {.calls = 1, .self = time / 3, .shortest = time / 3, .longest = time / 3}};
        sp_moments_add(&part.figures.threads, time / 3);
        snprintf(name, sizeof name, "region %d", (rank + region) % (2 * REGIONS));
        sp_profile_add_timer_part(profile, SP_REGION, sp_profile_timer(profile, SP_REGION, SP_NONE, name),
                                  &part, NULL);
    }
    for (int i = 1; i <= NEIGHBOURS; i++)
        sp_profile_add_traffic(profile,
                               &(struct sp_traffic){rank, (rank + i) % simulation->size, 100, 1000000});
}

struct cost {
    double seconds, bytes, senders;
};

static double peak_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return 1024.0 * (double)usage.ru_maxrss;
}

static bool merge_and_print(int size, struct cost *cost)
{
    double before = peak_bytes();
    struct simulation simulation = {.size = size, .fill = fill};
    simulate(&simulation);
    FILE *nowhere = fopen("/dev/null", "w");
    double start = bench_now();
    struct sp_report report = {.profile = &simulation.merged.profile, .sections = SP_SECTIONS_DEFAULT};
    bool printed = nowhere && !sp_report_print(nowhere, &report);
    *cost = (struct cost){simulation.seconds + bench_now() - start, peak_bytes() - before,
                          simulation.most_senders};
    return printed && simulation.merged.profile.ranks.count == (size_t)size;
}

/* In a process of its own, whose peak memory is this merge's. */
static struct cost measure(int size)
{
    struct cost cost;
    int ends[2];
    if (pipe(ends))
        exit(1);
    pid_t child = fork();
    if (!child)
        _exit(!merge_and_print(size, &cost) || write(ends[1], &cost, sizeof cost) < 0);
    close(ends[1]);
    if (read(ends[0], &cost, sizeof cost) != sizeof cost) {
        fprintf(stderr, "the merge of %d ranks failed\n", size);
        exit(1);
    }
    close(ends[0]);
    waitpid(child, NULL, 0);
    return cost;
}

int main(void)
{
    double seconds[2][MOST_ROUNDS], bytes[2][MOST_ROUNDS], senders = 0;
    size_t rounds = (size_t)bench_rounds(3);
    rounds = rounds < MOST_ROUNDS ? rounds : MOST_ROUNDS;
    for (size_t round = 0; round < rounds; round++)
        for (int many = 0; many < 2; many++) {
            int size = many ? MANY : FEW;
            struct cost cost = measure(size);
            seconds[many][round] = cost.seconds / size;
            bytes[many][round] = cost.bytes / size;
            senders = cost.senders;
        }
    /* Linear is 1, with room for the caches, which hold the smaller merge; n log n would be 1.33. */
    bench_ratio("time for a rank, 4,096 ranks / 512", seconds[1], seconds[0], rounds, BENCH_AT_MOST, 1.2);
    bench_ratio("memory for a rank, 4,096 ranks / 512", bytes[1], bytes[0], rounds, BENCH_AT_MOST, 1.2);
    bench_figure("4,096 ranks, until the report is printed", MANY * bench_median(seconds[1], rounds), "s",
                 BENCH_NO_TARGET, 0);
    bench_figure("4,096 ranks, peak memory", MANY * bench_median(bytes[1], rounds) / 1e6, "MB",
                 BENCH_NO_TARGET, 0);
    bench_figure("most ranks that one hears from", senders, "ranks", BENCH_AT_MOST, 12);
    return 0;
}
