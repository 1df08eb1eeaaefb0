/*
 * tune_bench [NAME...]: whether starprof tune finds what a full sweep finds, sooner, and states its gain
 * truly. Each NAME picks the programs whose names begin with it. The searches and sweeps stay in the current
 * folder.
 */
#include "bench.h"
#include "runs.h"

#include <glob.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    SWEEP_ROUNDS = 5, /* of a sweep by default. One is run, and its time is multiplied. */
    FINALISTS = 3,    /* of that round, which fresh runs then rank */
    MOST_ROUNDS = 50,
    COMMAND_SIZE = 1024
};

#define TIME_TARGET 1.05
#define SEARCH_TARGET (1.0 / 3)
#define GAIN_TARGET 0.10
#define SOUND_TARGET 0.05

enum need {
    NOTHING,
    BLAS,
    X86_BLAS,
    REFERENCE_BLAS, /* Debian's, in $reference */
    CHAMELEON       /* $BENCH_CHAMELEON is a chameleon_dtesting, on this build's StarPU */
};

struct program {
    const char *name;
    enum need need;
    const char *variables, *command;
    const char *grid;  /* what the sweep varies beside EVERY_GRID; NULL for a sound program */
    const char *range; /* options of tune */
};

#define EVERY_GRID "--set STARPU_SCHED=lws,eager,prio --set STARPU_NCPU=1,2"
#define THREADS "--set OPENBLAS_NUM_THREADS=1,2 "
#define LIMIT "STARPU_LIMIT_MAX_SUBMITTED_TASKS=1 STARPU_LIMIT_MIN_SUBMITTED_TASKS=0"
#define LIMITS "--set STARPU_LIMIT_MAX_SUBMITTED_TASKS=1,10000 "
#define BINDING "--set STARPU_WORKERS_NOBIND=0,1 "

// clang-format off
static const struct program programs[] = {
    {"one-worker", NOTHING, "STARPU_NCPU=1", "shapes dense compute unit=150", BINDING, ""},
    {"one-core", NOTHING, "STARPU_WORKERS_CPUID='0 0'", "shapes iterative compute steps=2", BINDING, ""},
    {"threaded-blas", BLAS, "OPENBLAS_NUM_THREADS=2", "tiled_square 1280 160", THREADS BINDING, ""},
    {"reference-blas", REFERENCE_BLAS, "LD_PRELOAD=$reference/libblas.so.3", "tiled_square 768 192",
     "--set LD_PRELOAD=$reference/libblas.so.3,libopenblas.so.0 " THREADS, ""},
    {"limit+one-worker", NOTHING, LIMIT " STARPU_NCPU=1", "shapes sparse compute size=1500", LIMITS BINDING, ""},
    {"buffers+one-worker", NOTHING, "STARPU_NCPU=1", "shapes batch compute tasks=10 unit=8000 buffer=40",
     "--set GLIBC_TUNABLES=glibc.malloc.hugetlb=0,glibc.malloc.hugetlb=1 --set MALLOC_TOP_PAD_=131072,268435456", ""},
    {"core-type+one-worker", X86_BLAS, "OPENBLAS_CORETYPE=PRESCOTT STARPU_NCPU=1", "tiled_square 1152 192",
     "--set OPENBLAS_CORETYPE=PRESCOTT,Haswell " THREADS, ""},
    {"small-tiles+threaded-blas", BLAS, "OPENBLAS_NUM_THREADS=2", "tiled_square 1280 {NB}",
     "--set NB=32,80,160,320,640,1280 " THREADS, "--range NB=32:1280 --set NB=32"},
    {"small-tasks+limit", NOTHING, LIMIT, "shapes sparse compute size=1500 pieces={NB}",
     "--set NB=1,4,16,64,128 " LIMITS, "--range NB=1:128 --set NB=128"},
    {"chameleon", CHAMELEON, "OPENBLAS_NUM_THREADS=2", "$BENCH_CHAMELEON -o potrf -n 1920 -b {NB}",
     "--set NB=96,192,320,480,960 " THREADS, "--range NB=96:960 --set NB=96"},
    {"sound-dense", NOTHING, "", "shapes dense compute unit=200", NULL, ""},
    {"sound-sparse", NOTHING, "", "shapes sparse compute size=2000", NULL, ""},
    {"sound-iterative", NOTHING, "", "shapes iterative compute steps=3", NULL, ""},
    {"sound-square", BLAS, "", "tiled_square 1280 160", NULL, ""},
    {0}};
// clang-format on

static bool can_run(const struct program *program)
{
#if defined(__x86_64__)
    bool has_avx2 = __builtin_cpu_supports("avx2");
#else
    bool has_avx2 = false;
#endif
    const bool has[] = {[NOTHING] = true,
                        [BLAS] = HAVE_BLAS,
                        [X86_BLAS] = HAVE_BLAS && has_avx2,
                        [REFERENCE_BLAS] = HAVE_BLAS && getenv("reference"),
                        [CHAMELEON] = getenv("BENCH_CHAMELEON")};
    return has[program->need];
}

static double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

struct variant {
    char settings[COMMAND_SIZE / 2];
    char command[COMMAND_SIZE];
    double times[MOST_ROUNDS];
};

static void describe(struct variant *variant, const struct program *program, json_t *settings)
{
    const char *name;
    json_t *value;
    *variant->settings = '\0';
    json_object_foreach(settings, name, value)
    {
        size_t length = strlen(variant->settings);
        snprintf(variant->settings + length, sizeof variant->settings - length, " %s=%s", name,
                 json_string_value(value));
    }
    const char *number = strstr(program->command, "{NB}");
    int length = number ? (int)(number - program->command) : (int)strlen(program->command);
    snprintf(variant->command, sizeof variant->command, "export %s%s _=; %.*s%s", program->variables,
             variant->settings, length, program->command, number ? "$NB" : "");
}

/* Gives the seconds that it took, and leaves its answer. */
static double run_starprof(const struct program *program, const char *command, const char *options)
{
    double begun = bench_now();
    shell("%s starprof %s %s -o %s --format json -- %s", program->variables, command, options, program->name,
          program->command);
    return bench_now() - begun;
}

static int compare_walls(const void *left, const void *right)
{
    double a = fmin(number_at(*(json_t *const *)left, "wall_s"), INFINITY);
    double b = fmin(number_at(*(json_t *const *)right, "wall_s"), INFINITY);
    return (a > b) - (a < b);
}

/* Gives the time of one round. */
static double sweep(const struct program *program, struct variant finalists[FINALISTS])
{
    double time = run_starprof(program, "sweep --repeat 1 " EVERY_GRID, program->grid);
    const json_t *list = json_object_get(answer(), "configurations");
    json_t *rows[256];
    size_t count = 0;
    for (; count < json_array_size(list) && count < sizeof rows / sizeof *rows; count++)
        rows[count] = json_array_get(list, count);
    qsort(rows, count, sizeof *rows, compare_walls);
    for (size_t i = 0; i < FINALISTS && i < count; i++)
        describe(&finalists[i], program, json_object_get(rows[i], "settings"));
    return time;
}

/* With no profiler, as the user's job would run. */
static void run_afresh(struct variant *variants, size_t count, size_t rounds)
{
    for (size_t round = 0; round < rounds; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            struct variant *variant = &variants[round % 2 ? count - 1 - turn : turn];
            double begun = bench_now();
            shell("%s", variant->command);
            variant->times[round] = bench_now() - begun;
        }
    }
}

struct score {
    int faulty, as_fast, quick, true_gains, sound_searches, given;
};

static void judge_faulty(const struct program *program, struct score *score)
{
    struct variant variants[2 + FINALISTS] = {0};
    struct variant *original = &variants[0];
    struct variant *tuned = &variants[1];
    double search_time = run_starprof(program, "tune", program->range);
    const json_t *result = answer();
    double stated = 1 - number_at(result, "after_s") / number_at(result, "before_s");
    json_t *first = json_object_get(json_array_get(json_object_get(result, "trials"), 0), "settings");
    json_t *settings = json_object_get(result, "settings");
    describe(original, program, first);
    describe(tuned, program, json_object_size(settings) ? settings : first);
    double sweep_time = SWEEP_ROUNDS * sweep(program, variants + 2);

    size_t rounds = (size_t)fmin(bench_rounds(9), MOST_ROUNDS);
    run_afresh(variants, 2 + FINALISTS, rounds);
    const struct variant *best = &variants[2];
    for (const struct variant *other = best; other < variants + 2 + FINALISTS; other++)
        best = bench_median(other->times, rounds) < bench_median(best->times, rounds) ? other : best;
    double before = bench_median(original->times, rounds);
    double after = bench_median(tuned->times, rounds);
    double behind = after / bench_median(best->times, rounds);
    double error = fabs(stated / (1 - after / before) - 1);
    printf(
        "%s: %.0f ms to %.0f, a gain of %.1f%%; stated %.1f%%; searched for %.1f s\n  tune: %s\n  sweep:%s\n",
        program->name, 1e3 * before, 1e3 * after, 100 * (1 - after / before), 100 * stated, search_time,
        tuned->settings, best->settings);
    bench_figure("tuned time, over the sweep's best", behind, "x", BENCH_AT_MOST, TIME_TARGET);
    bench_figure("time of the search, over the sweep's", search_time / sweep_time, "x", BENCH_AT_MOST,
                 SEARCH_TARGET);
    bench_figure("error of the stated gain", error, "of the gain", BENCH_AT_MOST, GAIN_TARGET);
    score->faulty++;
    score->as_fast += behind <= TIME_TARGET;
    score->quick += search_time / sweep_time <= SEARCH_TARGET;
    score->true_gains += error <= GAIN_TARGET;
}

static void judge_sound(const struct program *program, struct score *score)
{
    int given = 0;
    int searches = bench_rounds(5);
    double time = 0;
    for (int search = 0; search < searches; search++) {
        time += run_starprof(program, "tune", "");
        given += json_object_size(json_object_get(answer(), "settings")) > 0;
    }
    printf("%s: %d of %d searches gave a setting; each took %.1f s\n", program->name, given, searches,
           time / searches);
    score->given += given;
    score->sound_searches += searches;
}

int main(int count, char **arguments)
{
    glob_t found = {0};
    if (glob("/usr/lib/*/blas", 0, NULL, &found) == 0)
        setenv("reference", found.gl_pathv[0], 1);
    globfree(&found);
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    /* StarPU measures its buses on its first run. */
    shell("shapes batch tasks=1");

    struct score score = {0};
    for (const struct program *program = programs; program->name; program++) {
        bool is_picked = count == 1;
        for (int i = 1; i < count; i++)
            is_picked |= strstr(program->name, arguments[i]) == program->name;
        if (is_picked && !can_run(program))
            printf("%s: skipped, as this build or machine lacks what it needs\n", program->name);
        else if (is_picked)
            (program->grid ? judge_faulty : judge_sound)(program, &score);
    }
    if (score.faulty > 1) {
        printf("Of %d programs with faults\n", score.faulty);
        bench_figure("as fast as the sweep's best", score.as_fast, "", BENCH_AT_LEAST, score.faulty);
        bench_figure("found in a third of its time", score.quick, "", BENCH_AT_LEAST, score.faulty);
        bench_figure("with the gain that was stated", score.true_gains, "", BENCH_AT_LEAST, score.faulty);
    }
    if (score.sound_searches)
        bench_figure("sound programs that are given a setting", (double)score.given / score.sound_searches,
                     "of the searches", BENCH_AT_MOST, SOUND_TARGET);
    return 0;
}
