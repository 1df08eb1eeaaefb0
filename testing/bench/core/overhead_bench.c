/*
 * What starprof adds to each task: overhead_bench [time | in-turn | instructions | memory]
 *
 * The machine's speed drifts by more than the cost that is sought. So each variant is a process that stays,
 * and they take turns at bursts of some tens of milliseconds, in shuffled order. Where a process's memory
 * lies also changes its speed, so all are started afresh many times, and the interval is over those
 * generations.
 *
 * In `time` the program submits while the workers run, as users' programs do. Where those threads share
 * cores, the system's scheduler adds noise. `in-turn` submits with the workers paused: it is steadier, and so
 * the one to tune by, and it hides no cost in time that a worker would have spent idle.
 */
#include "bench.h"
#include "runs.h"

#include <math.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_GENERATIONS = 200,
    BURSTS = 5 /* of each load in a generation, after one to warm up */
};

enum variant {
    ALONE,
    STARPU_PROFILING,
    OFF,
    STATS,
    TRACE,
    BOTH,
    VARIANTS
};

/* `command` is what a user would type. Valgrind follows no `starprof run`, so it gets `linked`. */
static const struct {
    const char *label, *command, *variables, *linked;
    double target; /* as a share of what STARPU_PROFILING=1 adds */
} variants[VARIANTS] = {
    [ALONE] = {"no profiling", "tasks_alone", "", "tasks_alone", 0},
    [STARPU_PROFILING] = {"STARPU_PROFILING=1 alone", "env STARPU_PROFILING=1 tasks_alone",
                          "STARPU_PROFILING=1", "tasks_alone", 0},
    [OFF] = {"linked, and off", "tasks_with_starprof", "", "tasks_with_starprof", 0},
    [STATS] = {"starprof run", "starprof run -o profile -- tasks_alone", "STARPROF_MODE=stats",
               "tasks_with_starprof", 0.2},
    [TRACE] = {"starprof run --trace",
               "env STARPROF_REPORT=none starprof run --trace -o profile -- tasks_alone",
               "STARPROF_MODE=trace", "tasks_with_starprof", 0.35},
    [BOTH] = {"linked, with STARPU_PROFILING=1", "env STARPU_PROFILING=1 tasks_with_starprof",
              "STARPU_PROFILING=1", "tasks_with_starprof", 0},
};

static const struct {
    const char *label, *request;
} loads[] = {{"10 us tasks, with a Cholesky's dependencies", "cholesky 30 10"},
             {"10 us tasks, independent", "free 5000 10"},
             {"2 us tasks, with a Cholesky's dependencies", "cholesky 38 2"},
             {"2 us tasks, independent", "free 12000 2"}};
#define LOADS (sizeof loads / sizeof *loads)

struct server {
    pid_t process;
    FILE *answers;
};

static struct server start_server(const char *command)
{
    char line[256];
    snprintf(line, sizeof line, "exec %s 2>>errors", command);
    int ends[2];
    struct server server = {0};
    posix_spawn_file_actions_t actions;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) || posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO) ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) ||
        posix_spawnp(&server.process, "sh", &actions, NULL, (char *[]){"sh", "-c", line, NULL}, environ) ||
        !(server.answers = fdopen(ends[0], "r"))) {
        perror(command);
        exit(1);
    }
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return server;
}

struct burst {
    double seconds, peak_kib;
};

static struct burst ask(const struct server *server, const char *request, const char *order)
{
    struct burst burst;
    dprintf(fileno(server->answers), "%s %s\n", request, order);
    if (fscanf(server->answers, "%lf %lf", &burst.seconds, &burst.peak_kib) != 2) {
        fprintf(stderr, "no answer to: %s\n", request);
        exit(1);
    }
    return burst;
}

static void stop_server(const struct server *server)
{
    fclose(server->answers);
    waitpid(server->process, NULL, 0);
}

static void shuffle(int order[VARIANTS])
{
    for (int i = 0; i < VARIANTS; i++) {
        int place = (int)(lrand48() % (i + 1));
        order[i] = place == i ? i : order[place];
        order[place] = i;
    }
}

/* For each load, the median of each variant's time over that of no profiling in the same round. */
static void run_generation(double ratios[LOADS][VARIANTS], const char *timing)
{
    struct server servers[VARIANTS];
    for (int variant = 0; variant < VARIANTS; variant++) {
        servers[variant] = start_server(variants[variant].command);
        ask(&servers[variant], loads[LOADS - 1].request, timing);
    }
    for (size_t load = 0; load < LOADS; load++) {
        double times[VARIANTS][BURSTS];
        for (int round = 0; round < BURSTS; round++) {
            int order[VARIANTS];
            shuffle(order);
            for (int i = 0; i < VARIANTS; i++)
                times[order[i]][round] = ask(&servers[order[i]], loads[load].request, timing).seconds;
        }
        for (int variant = VARIANTS; variant-- > 0;) {
            for (int round = 0; round < BURSTS; round++)
                times[variant][round] /= times[ALONE][round];
            ratios[load][variant] = bench_median(times[variant], BURSTS);
        }
    }
    for (int variant = 0; variant < VARIANTS; variant++)
        stop_server(&servers[variant]);
    shell("rm -rf profile");
}

/* Half the width of a median's 95% interval, from the median distance to it. */
static double margin_of(const double *samples, int count)
{
    double distances[MOST_GENERATIONS];
    double median = bench_median(samples, (size_t)count);
    for (int i = 0; i < count; i++)
        distances[i] = fabs(samples[i] - median);
    return 1.96 * 1.2533 * 1.4826 * bench_median(distances, (size_t)count) / sqrt(count);
}

static void compare_times(const char *timing, bool has_targets)
{
    static double ratios[MOST_GENERATIONS][LOADS][VARIANTS];
    int generations = bench_rounds(24) < MOST_GENERATIONS ? bench_rounds(24) : MOST_GENERATIONS;
    for (int generation = 0; generation < generations; generation++)
        run_generation(ratios[generation], timing);
    for (size_t load = 0; load < LOADS; load++) {
        printf(" %s: the time over that with no profiling, with its 95%% interval\n", loads[load].label);
        double added[VARIANTS];
        for (int variant = STARPU_PROFILING; variant < VARIANTS; variant++) {
            double samples[MOST_GENERATIONS];
            for (int generation = 0; generation < generations; generation++)
                samples[generation] = ratios[generation][load][variant];
            added[variant] = bench_median(samples, (size_t)generations) - 1;
            char margin[32];
            snprintf(margin, sizeof margin, "x +/- %.3f", margin_of(samples, generations));
            bench_figure(variants[variant].label, 1 + added[variant], margin, BENCH_NO_TARGET, 0);
            if (variants[variant].target > 0)
                bench_figure("  as a share of what STARPU_PROFILING=1 adds",
                             added[variant] / added[STARPU_PROFILING], "",
                             has_targets ? BENCH_AT_MOST : BENCH_NO_TARGET, variants[variant].target);
        }
    }
}

static void compare_together(void)
{
    compare_times("together", true);
}

static void compare_in_turn(void)
{
    puts(" with the workers paused while tasks are submitted");
    compare_times("in-turn", false);
}

/* Every thread is counted, and start-up cancels between two sizes. */
static double instructions_a_task(enum variant variant)
{
    static const int sizes[2] = {20, 48};
    double totals[2];
    double tasks[2];
    for (int i = 0; i < 2; i++) {
        shell(
            "rm -rf starprof-profiles; echo cholesky %d 0 together | STARPU_NCPU=1 LD_PRELOAD='" STEADY_CLOCK
            "' %s valgrind --tool=callgrind "
            "--callgrind-out-file=counts %s driven >/dev/null && sed -n 's/^totals: //p' counts",
            sizes[i], variants[variant].variables, variants[variant].linked);
        totals[i] = json_number_value(answer());
        tasks[i] = sizes[i] * (sizes[i] + 1.0) * (sizes[i] + 2) / 6;
    }
    return (totals[1] - totals[0]) / (tasks[1] - tasks[0]);
}

static void compare_instructions(void)
{
    puts(" instructions for a task of a Cholesky, from its submission to the disk, by callgrind");
    double alone = instructions_a_task(ALONE);
    bench_figure("StarPU alone", alone, "", BENCH_NO_TARGET, 0);
    for (int variant = STARPU_PROFILING; variant < BOTH; variant++)
        bench_figure(variants[variant].label, instructions_a_task(variant) - alone, "more", BENCH_NO_TARGET,
                     0);
}

static void compare_memory(void)
{
    struct server server = start_server(variants[STATS].command);
    /* StarPU's longest queue is otherwise chance, and takes up to 20 MiB. */
    ask(&server, "free 20000 0", "in-turn");
    double million = ask(&server, "free 1000000 0", "together").peak_kib;
    double ten_million = ask(&server, "free 9000000 0", "together").peak_kib;
    stop_server(&server);
    puts(" peak memory under starprof run");
    bench_figure("ten million tasks, more than one million", (ten_million - million) / 1024, "MiB",
                 BENCH_AT_MOST, 1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {{"time", compare_together},
                 {"in-turn", compare_in_turn},
                 {"instructions", compare_instructions},
                 {"memory", compare_memory}};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (argc < 2 || strcmp(argv[1], parts[i].name) == 0)
            parts[i].run();
    return 0;
}
