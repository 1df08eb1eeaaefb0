#include "runs.h"

#include "bench.h"

#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_ROUNDS 101

struct usage shell(const char *format, ...)
{
    char command[2048], line[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    snprintf(line, sizeof line,
             "{ %s; } >output 2>errors || { status=$?; grep -q regression errors && exit $status; "
             "cat errors >&2; exit 2; }",
             command);

    pid_t child;
    int status;
    struct rusage used;
    double start = bench_now();
    if (posix_spawnp(&child, "sh", NULL, NULL, (char *[]){"sh", "-c", line, NULL}, environ) ||
        wait4(child, &status, 0, &used) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) > 1) {
        fprintf(stderr, "This failed: %s\n", command);
        exit(1);
    }
    return (struct usage){.status = WEXITSTATUS(status),
                          .seconds = (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                                     (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6,
                          .elapsed = bench_now() - start,
                          .bytes = 1024.0 * (double)used.ru_maxrss};
}

json_t *answer(void)
{
    static json_t *last;
    json_error_t error;
    json_decref(last);
    if (!(last = json_load_file("output", JSON_DECODE_ANY, &error))) {
        fprintf(stderr, "The output is not JSON: %s\n", error.text);
        exit(1);
    }
    return last;
}

static double seconds_of(const char *prefix, const char *command)
{
    shell("%s %s", prefix, command);
    return json_number_value(json_object_get(answer(), "seconds"));
}

void bench_commands(const char *label, const char *prefix, const char *baseline, const char *command,
                    int usual_rounds, double target)
{
    double measured[MOST_ROUNDS], plain[MOST_ROUNDS];
    int rounds = bench_rounds(usual_rounds) < MOST_ROUNDS ? bench_rounds(usual_rounds) : MOST_ROUNDS;
    for (int round = 0; round < rounds; round++) {
        if (round % 2)
            plain[round] = seconds_of(baseline, command);
        measured[round] = seconds_of(prefix, command);
        if (round % 2 == 0)
            plain[round] = seconds_of(baseline, command);
    }
    bench_ratio(label, measured, plain, (size_t)rounds, BENCH_AT_MOST, target);
}
