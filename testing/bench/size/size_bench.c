/*
 * Reading large runs through the command: its elapsed time and its memory. The runs are simulated, since
 * StarPU takes an hour to run that many tasks.
 */
#include "bench.h"
#include "core/account/verdict.h"
#include "runs.h"
#include "simulated_job.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define MEGABYTE 1e6
#define USUAL_TASKS 20000000

/* In a process of its own: a command inherits the peak of its parent's memory. */
static int simulate(char **words)
{
    struct simulated_job job = {.shape = (enum job_shape)atoi(words[0]),
                                .ranks = atoi(words[1]),
                                .workers = 8,
                                .tasks = strtoull(words[2], NULL, 10),
                                .task_time = 20000};
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    mkdir("job", 0777);
    printf("%llu\n", (unsigned long long)simulate_job("job", &job).tasks);
    return 0;
}

/* Gives the tasks of all ranks. */
static double store(enum job_shape shape, int ranks, double tasks)
{
    shell("rm -rf job && size_bench %d %d %.0f", shape, ranks, tasks);
    tasks = json_number_value(answer());
    printf(" %s, %.0f million tasks on %d rank%s\n", job_shape_names[shape], tasks / 1e6, ranks,
           SP_PLURAL(ranks));
    return tasks;
}

static void show(const char *label, double time, const char *unit, double most_time, struct usage used,
                 double most_megabytes)
{
    bench_figure(label, time, unit, most_time ? BENCH_AT_MOST : BENCH_NO_TARGET, most_time);
    bench_figure("  its memory", used.bytes / MEGABYTE, "MB", BENCH_AT_MOST, most_megabytes);
}

static struct usage report(double tasks)
{
    struct usage used = shell("starprof report job --format json");
    json_t *stages = json_object_get(json_object_get(answer(), "analysis"), "stages");
    for (size_t i = 0; i < json_array_size(stages); i++)
        tasks -= json_number_value(json_object_get(json_array_get(stages, i), "tasks"));
    if (tasks) {
        fprintf(stderr, "The report lacks %.0f tasks.\n", tasks);
        exit(1);
    }
    return used;
}

static void read_every_way(enum job_shape shape, int ranks, double tasks_of_rank)
{
    double tasks = store(shape, ranks, tasks_of_rank);
    struct usage used = report(tasks);
    show("the report", used.elapsed * 1e6 / tasks, "us a task", 0.6, used, 512);
    used = report(tasks);
    show("a second report", used.elapsed, "s", 1, used, 512);
    used = shell("starprof report job --from 1s --to 1.05s");
    show("50 ms of it", used.elapsed, "s", 0.3, used, 100);
    used = shell("starprof export job --to csv | wc -l");
    show("export --to csv", used.elapsed * 1e6 / tasks, "us a task", 1, used, 512);
    if (json_number_value(answer()) != tasks + 1) {
        fputs("The table lacks tasks.\n", stderr);
        exit(1);
    }
    used = shell("starprof predict job --workers 16");
    show("predict", used.elapsed, "s", 0, used, 512);
    used = shell("starprof diff job job");
    show("diff", used.elapsed, "s", 0, used, 512);
    used = shell("starprof report job -o page.html");
    show("the page", used.elapsed, "s", 0, used, 512);
}

static void read_summaries(int ranks, double tasks_of_rank)
{
    double tasks = store(JOB_HALO, ranks, tasks_of_rank);
    /* This leaves the summary that each rank's own `starprof run` would. */
    struct usage used =
        shell("seq 0 %d | xargs -P 2 -n 1 starprof diff job job --ranks >/dev/null", ranks - 1);
    show("a rank's own summary", used.seconds / ranks, "s", 0, used, 512);
    used = report(tasks);
    show("the report from those", used.elapsed, "s", 10, used, 1000);
}

int main(int argc, char **argv)
{
    if (argc == 4)
        return simulate(argv + 1);
    read_every_way(JOB_CHAIN, 1, USUAL_TASKS);
    read_every_way(JOB_JOIN, 1, USUAL_TASKS);
    read_every_way(JOB_CHOLESKY, 1, USUAL_TASKS);
    read_every_way(JOB_HALO, 16, USUAL_TASKS / 16.0);
    read_every_way(JOB_CHOLESKY, 1, 10.0 * USUAL_TASKS);
    read_summaries(1024, 100000);
    return 0;
}
