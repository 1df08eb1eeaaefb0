/* Running starprof's commands, and reading their answers. A command that fails ends the benchmark. */
#ifndef SP_BENCH_RUNS_H
#define SP_BENCH_RUNS_H

#include <jansson.h>

struct usage {
    int status;     /* 0 or 1 */
    double seconds; /* of processor time */
    double elapsed; /* seconds */
    double bytes;   /* the peak of its memory */
};

/* Runs a shell command, with its output in the file "output". */
struct usage shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The last command's output. It lasts until the next call. */
json_t *answer(void);

/* Prints the ratio of a command's "seconds" behind `prefix` to those behind `baseline`, which is to be at
 * most `target`. */
void bench_commands(const char *label, const char *prefix, const char *baseline, const char *command,
                    int usual_rounds, double target);

/* Such a command: a tiled Cholesky of about a fifth of a second. */
#define BENCH_CHOLESKY                                                                                       \
    "starprof-testing -o dpotrf -n 3072 -b 256 -w | awk -F ';' 'END { print \"{\\\"seconds\\\": \" "         \
    "$(NF - 1) \"}\" }'"

#endif
