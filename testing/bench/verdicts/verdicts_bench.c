/*
 * verdicts_bench [NAME...]: whether findings and predictions hold when real runs follow them. Each NAME picks
 * the cases whose names contain it; a pair's name ends in .trace or .stats. The runs stay in the current
 * folder.
 */
#include "bench.h"
#include "cases.h"
#include "runs.h"

#include <glob.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

enum {
    MOST_ROUNDS = 50,
    USUAL_MERGE = 100 /* where the advice to merge tasks has no number */
};

#define GAIN_TARGET 0.15
#define PREDICTION_TARGET 0.10

static size_t rounds;
static char examples[256], reference[256];

struct verdict {
    double makespan, wall, gain, executing;
    long merge;
    bool at_most, or_more; /* as the sentence qualifies its gain */
    char kind[32];         /* of the first finding */
    char settings[256];    /* that it says to try, as NAME=VALUE words */
};

struct score {
    int pairs, named, faster, gains, kept, sound;
};

static void find_folder(char *folder, size_t size, const char *pattern)
{
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) == 0)
        snprintf(folder, size, "%s", found.gl_pathv[0]);
    globfree(&found);
}

static const char *lack_of(unsigned traits)
{
    struct utsname machine;
    const struct {
        enum trait trait;
        bool is_there;
        const char *lack;
    } parts[] = {
        {BLAS, HAVE_BLAS, "this build has no BLAS"},
        {REFERENCE_BLAS, *reference, "libblas3 is not installed"},
        {X86, uname(&machine) == 0 && strcmp(machine.machine, "x86_64") == 0, "it needs x86-64"},
        {MPI, HAVE_MPI, "this build has no MPI"},
        {OPENCL, HAVE_OPENCL, "this StarPU has no OpenCL"},
        {EXAMPLES, *examples, "starpu-examples is not installed"},
        {EXAMPLES, strcmp(PREFIX_OF_STARPU, "/usr") == 0, "it needs ./build.sh --system-starpu"},
        {CHAMELEON, getenv("BENCH_CHAMELEON"), "BENCH_CHAMELEON does not name a chameleon_dtesting"}};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (traits & parts[i].trait && !parts[i].is_there)
            return parts[i].lack;
    return NULL;
}

static bool is_to_run(const char *name, unsigned traits, char **picks)
{
    bool picked = !*picks;
    for (; *picks; picks++)
        picked |= strstr(name, *picks) != NULL;
    if (picked && lack_of(traits))
        printf("  %-31s skipped: %s\n", name, lack_of(traits));
    return picked && !lack_of(traits);
}

static const char *kind_of(const json_t *finding)
{
    const char *kind = json_string_value(json_object_get(finding, "kind"));
    return kind ? kind : "none";
}

static void read_finding(struct verdict *verdict, const json_t *findings, unsigned traits)
{
    json_t *finding = json_array_get(findings, 0);
    bool is_passed_over = (traits & SLEEPS && strcmp(kind_of(finding), "blocked") == 0) ||
                          (traits & SETS_UP && strcmp(kind_of(finding), "serial") == 0);
    finding = json_array_get(findings, is_passed_over);
    snprintf(verdict->kind, sizeof verdict->kind, "%s",
             is_passed_over && !finding ? "healthy" : kind_of(finding));
    verdict->gain = json_number_value(json_object_get(finding, "cost_s"));
    static const char advice[] = "Merge about ";
    const char *text = json_string_value(json_object_get(finding, "text"));
    const char *number = text ? strstr(text, advice) : NULL;
    verdict->merge = number ? strtol(number + strlen(advice), NULL, 10) : USUAL_MERGE;
    verdict->at_most = text && strstr(text, "gain: up to ");
    verdict->or_more = text && strstr(text, ", or more if ");
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(finding, "try"), name, value)
    {
        size_t used = strlen(verdict->settings);
        snprintf(verdict->settings + used, sizeof verdict->settings - used, " %s=%s", name,
                 json_string_value(value));
    }
}

/* With TRACE among the traits, the run is traced. `advice` is an earlier run's verdict, or NULL. */
static struct verdict judge_run(const char *name, const char *side, const char *command, unsigned traits,
                                const struct verdict *advice)
{
    shell("merge=%ld try='%s' trace=%s folder=%s/%s examples='%s' reference='%s'"
          " mpirun='" MPIRUN "' mpi_kind='" MPI_KIND "'; . '" COMMANDS "'; %s",
          advice ? advice->merge : 1, advice ? advice->settings : "", traits & TRACE ? "--trace" : "", name,
          side, examples, reference, command);
    shell("starprof report %s/%s --format json", name, side);
    json_t *report = answer();
    json_t *analysis = json_object_get(report, "analysis");
    struct verdict verdict = {
        .makespan = json_number_value(json_object_get(analysis, "makespan_s")),
        .wall = json_number_value(json_object_get(report, "wall_s")),
        .executing = json_number_value(json_object_get(json_object_get(analysis, "time_s"), "executing"))};
    read_finding(&verdict, json_object_get(analysis, "findings"), traits);
    return verdict;
}

static void try_pair(const struct pair *pair, const char *name, unsigned traits, struct score *score)
{
    double stated[MOST_ROUNDS], measured[MOST_ROUNDS], before[MOST_ROUNDS], paces[MOST_ROUNDS];
    size_t named = 0, healthy = 0;
    bool at_most = true, or_more = true;
    char instead[48] = "", blamed[48] = "";
    bool by_wall =
        !(traits & TRACE) || strcmp(pair->kind, "serial") == 0 || strcmp(pair->kind, "starprof") == 0;
    struct verdict faulty = {0};
    for (size_t round = 0; round < rounds; round++) {
        faulty = judge_run(name, "faulty", pair->faulty, traits, NULL);
        const char *command = *faulty.settings ? pair->faulty : pair->cured;
        struct verdict cured = judge_run(name, "cured", command, traits, &faulty);
        before[round] = by_wall ? faulty.wall : faulty.makespan;
        measured[round] = before[round] - (by_wall ? cured.wall : cured.makespan);
        paces[round] = cured.executing / faulty.executing;
        stated[round] = faulty.gain;
        at_most &= faulty.at_most;
        or_more &= faulty.or_more;
        if (strcmp(faulty.kind, pair->kind) == 0)
            named++;
        else
            snprintf(instead, sizeof instead, " named:%s", faulty.kind);
        if (strcmp(cured.kind, "healthy") == 0)
            healthy++;
        else
            snprintf(blamed, sizeof blamed, " cured:%s", cured.kind);
    }
    double said = bench_median(stated, rounds), gained = bench_median(measured, rounds);
    bool holds = fabs(gained - said) <= GAIN_TARGET * said;
    bool is_gain_met = traits & TRACE ? holds : gained > 0;
    printf("  %-31s %-14s %3zu/%zu %6.0f %7.0f %7.0f %+6.0f%% %+7.0f%% %4zu/%zu  %s%s%s%s%s\n", name,
           pair->kind, named, rounds, 1e3 * bench_median(before, rounds), said > 0 ? 1e3 * said : NAN,
           1e3 * gained, said > 0 ? 100 * (gained / said - 1) : NAN, 100 * (bench_median(paces, rounds) - 1),
           healthy, rounds, is_gain_met && !*instead && !*blamed ? "met" : "MISSED", instead,
           is_gain_met ? "" : " gain", blamed, faulty.settings);
    score->pairs++;
    score->named += named == rounds;
    score->faster += gained > 0;
    score->gains += holds;
    score->kept += holds || (gained > 0 && (gained < said ? at_most : or_more));
    score->sound += healthy == rounds;
}

static void print_score(const struct score *score, bool is_foreign, bool is_traced)
{
    if (!score->pairs)
        return;
    printf("  %s, %s a trace:\n", is_foreign ? "Programs that others wrote" : "Our own programs",
           is_traced ? "with" : "without");
    bench_figure("pairs whose fault is always named first", score->named, "", BENCH_AT_LEAST, score->pairs);
    bench_figure("pairs that the advice makes faster", score->faster, "", BENCH_AT_LEAST, score->pairs);
    if (is_traced) {
        bench_figure("pairs that gain what was stated, within 15%", score->gains, "", BENCH_AT_LEAST,
                     score->pairs);
        bench_figure("the same, or on the side that the sentence allows", score->kept, "", BENCH_AT_LEAST,
                     score->pairs);
    }
    bench_figure("pairs whose cured runs never get a finding", score->sound, "", BENCH_AT_LEAST,
                 score->pairs);
}

static void try_pairs(char **picks)
{
    struct score scores[2][2] = {0};
    printf(
        "  Medians of %zu rounds, in ms. `first` counts the runs that name the fault first, and `sound` the\n"
        "  cured runs with no finding. `kernels` is how much longer they took in the second run.\n"
        "  %-31s %-14s %5s %6s %7s %7s %7s %8s %6s\n",
        rounds, "pair", "fault", "first", "run", "stated", "gained", "by", "kernels", "sound");
    for (int is_traced = 1; is_traced >= 0; is_traced--) {
        for (const struct pair *pair = pairs; pair->name; pair++) {
            char name[64];
            snprintf(name, sizeof name, "%s.%s", pair->name, is_traced ? "trace" : "stats");
            if ((is_traced || !(pair->traits & TRACE)) && is_to_run(name, pair->traits, picks))
                try_pair(pair, name, pair->traits | (is_traced ? TRACE : 0),
                         &scores[(pair->traits & FOREIGN) != 0][is_traced]);
        }
    }
    for (int is_foreign = 0; is_foreign < 2; is_foreign++)
        for (int is_traced = 1; is_traced >= 0; is_traced--)
            print_score(&scores[is_foreign][is_traced], is_foreign, is_traced);
}

static bool try_forecast(const struct forecast *forecast)
{
    double predicted[MOST_ROUNDS], real[MOST_ROUNDS], ratios[MOST_ROUNDS], paces[MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        struct verdict recorded = judge_run(forecast->name, "recorded", forecast->recorded, TRACE, NULL);
        struct verdict rerun = judge_run(forecast->name, "real", forecast->real, TRACE, NULL);
        real[round] = rerun.makespan;
        paces[round] = rerun.executing / recorded.executing;
        shell("starprof predict %s/recorded --workers %d --format json", forecast->name, forecast->workers);
        predicted[round] = json_number_value(json_object_get(answer(), "makespan_s"));
        ratios[round] = predicted[round] / real[round];
    }
    double error = bench_median(ratios, rounds) - 1;
    printf("  %-31s %7d %9.0f %7.0f %+6.0f%% %+7.0f%%  %s\n", forecast->name, forecast->workers,
           1e3 * bench_median(predicted, rounds), 1e3 * bench_median(real, rounds), 100 * error,
           100 * (bench_median(paces, rounds) - 1), fabs(error) <= PREDICTION_TARGET ? "met" : "MISSED");
    return fabs(error) <= PREDICTION_TARGET;
}

static void try_forecasts(char **picks)
{
    int tried = 0;
    int met = 0;
    printf("  %-31s %7s %9s %7s %7s %8s\n", "prediction", "workers", "predicted", "real", "by", "kernels");
    for (const struct forecast *forecast = forecasts; forecast->name; forecast++) {
        if (is_to_run(forecast->name, forecast->traits, picks)) {
            tried++;
            met += try_forecast(forecast);
        }
    }
    bench_figure("predictions within 10%", met, "", BENCH_AT_LEAST, tried);
}

int main(int count, char **arguments)
{
    (void)count;
    find_folder(examples, sizeof examples, "/usr/lib/*/starpu/examples");
    find_folder(reference, sizeof reference, "/usr/lib/*/blas");
    rounds = bench_rounds(5) < MOST_ROUNDS ? (size_t)bench_rounds(5) : MOST_ROUNDS;
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* StarPU calibrates its bus in its first run, which ranks must not do at the same time. */
    shell("shapes iterative steps=1");
    try_pairs(arguments + 1);
    try_forecasts(arguments + 1);
    return 0;
}
