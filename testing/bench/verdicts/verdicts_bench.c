/*
 * verdicts_bench [NAME...]: whether findings and predictions hold when real runs follow them. Each NAME picks
 * the cases whose names contain it. The runs stay in the current folder.
 */
#include "bench.h"
#include "cases.h"
#include "runs.h"

#include <glob.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum {
    MOST_ROUNDS = 50
};

#define GAIN_TARGET 0.15
#define PREDICTION_TARGET 0.10

static size_t rounds;
static const char *examples = "";

struct verdict {
    double makespan, gain, executing;
    long merge;
    bool at_most, or_more; /* as the sentence qualifies its gain */
    char kind[32];         /* of the first finding */
};

struct score {
    int pairs, named, gains, kept, sound, forecasts, predicted;
};

static const char *lack_of(enum part part)
{
    if (part == BLAS && !HAVE_BLAS)
        return "this build has no BLAS";
    if (part == MPI && !HAVE_MPI)
        return "this build has no MPI";
    if (part == EXAMPLES && !*examples)
        return "starpu-examples is not installed";
    return part == EXAMPLES && strcmp(PREFIX_OF_STARPU, "/usr") != 0 ? "it needs ./build.sh --system-starpu"
                                                                     : NULL;
}

static bool is_to_run(const char *name, enum part part, char **picks)
{
    bool picked = !*picks;
    for (; *picks; picks++)
        picked |= strstr(name, *picks) != NULL;
    if (picked && lack_of(part))
        printf("  %-25s skipped: %s\n", name, lack_of(part));
    return picked && !lack_of(part);
}

/*
 * The pairs compare makespans, which leave out a program's set-up. And kernels that sleep in place of work,
 * so that four workers fit on two cores, are rightly called blocked.
 */
static json_t *first_finding(json_t *findings)
{
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const char *kind = json_string_value(json_object_get(json_array_get(findings, i), "kind"));
        if (kind && strcmp(kind, "blocked") != 0 && strcmp(kind, "serial") != 0)
            return json_array_get(findings, i);
    }
    return NULL;
}

static struct verdict judge_run(const char *name, const char *side, const char *command, long merge)
{
    shell("merge=%ld folder=%s/%s examples='%s' mpirun='" MPIRUN "' mpi_kind='" MPI_KIND "'; . '" COMMANDS
          "'; %s",
          merge, name, side, examples, command);
    shell("starprof report %s/%s --format json", name, side);
    json_t *analysis = json_object_get(answer(), "analysis");
    json_t *finding = first_finding(json_object_get(analysis, "findings"));
    const char *kind = json_string_value(json_object_get(finding, "kind"));
    struct verdict verdict = {.makespan = json_number_value(json_object_get(analysis, "makespan_s")),
                              .gain = json_number_value(json_object_get(finding, "cost_s"))};
    verdict.executing = json_number_value(json_object_get(json_object_get(analysis, "time_s"), "executing"));
    static const char advice[] = "Merge about ";
    const char *text = json_string_value(json_object_get(finding, "text"));
    const char *number = text ? strstr(text, advice) : NULL;
    verdict.merge = number ? strtol(number + strlen(advice), NULL, 10) : 1;
    verdict.at_most = text && strstr(text, "gain: up to ");
    verdict.or_more = text && strstr(text, ", or more if ");
    const char *otherwise = json_array_size(json_object_get(analysis, "findings")) ? "healthy" : "none";
    snprintf(verdict.kind, sizeof verdict.kind, "%s", kind ? kind : otherwise);
    return verdict;
}

static void try_pair(const struct pair *pair, struct score *score)
{
    double stated[MOST_ROUNDS], measured[MOST_ROUNDS], before[MOST_ROUNDS], paces[MOST_ROUNDS];
    size_t named = 0, healthy = 0;
    bool at_most = true, or_more = true;
    char instead[48] = "", blamed[48] = "";
    for (size_t round = 0; round < rounds; round++) {
        struct verdict faulty = judge_run(pair->name, "faulty", pair->faulty, 1);
        struct verdict cured = judge_run(pair->name, "cured", pair->cured, faulty.merge);
        before[round] = faulty.makespan;
        paces[round] = cured.executing / faulty.executing;
        stated[round] = faulty.gain;
        at_most &= faulty.at_most;
        or_more &= faulty.or_more;
        measured[round] = faulty.makespan - cured.makespan;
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
    printf("  %-25s %-14s %3zu/%zu %6.0f %7.0f %7.0f %+6.0f%% %+7.0f%% %4zu/%zu  %s%s%s%s\n", pair->name,
           pair->kind, named, rounds, 1e3 * bench_median(before, rounds), 1e3 * said, 1e3 * gained,
           said > 0 ? 100 * (gained / said - 1) : NAN, 100 * (bench_median(paces, rounds) - 1), healthy,
           rounds, holds && !*instead && !*blamed ? "met" : "MISSED", instead, holds ? "" : " gain", blamed);
    score->pairs++;
    score->named += named == rounds;
    score->gains += holds;
    score->kept += holds || (gained > 0 && (gained < said ? at_most : or_more));
    score->sound += healthy == rounds;
}

static void try_forecast(const struct forecast *forecast, struct score *score)
{
    double predicted[MOST_ROUNDS], real[MOST_ROUNDS], ratios[MOST_ROUNDS], paces[MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        struct verdict recorded = judge_run(forecast->name, "recorded", forecast->recorded, 1);
        struct verdict rerun = judge_run(forecast->name, "real", forecast->real, 1);
        real[round] = rerun.makespan;
        paces[round] = rerun.executing / recorded.executing;
        shell("starprof predict %s/recorded --workers %d --format json", forecast->name, forecast->workers);
        predicted[round] = json_number_value(json_object_get(answer(), "makespan_s"));
        ratios[round] = predicted[round] / real[round];
    }
    double error = bench_median(ratios, rounds) - 1;
    printf("  %-25s %7d %9.0f %7.0f %+6.0f%% %+7.0f%%  %s\n", forecast->name, forecast->workers,
           1e3 * bench_median(predicted, rounds), 1e3 * bench_median(real, rounds), 100 * error,
           100 * (bench_median(paces, rounds) - 1), fabs(error) <= PREDICTION_TARGET ? "met" : "MISSED");
    score->forecasts++;
    score->predicted += fabs(error) <= PREDICTION_TARGET;
}

int main(int count, char **arguments)
{
    (void)count;
    glob_t found = {0};
    if (glob("/usr/lib/*/starpu/examples", 0, NULL, &found) == 0)
        examples = found.gl_pathv[0];
    rounds = bench_rounds(5) < MOST_ROUNDS ? (size_t)bench_rounds(5) : MOST_ROUNDS;
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* StarPU calibrates its bus in its first run, which ranks must not do at the same time. */
    shell("shapes iterative steps=1");

    struct score score = {0};
    printf(
        "  Medians of %zu rounds, in ms. `first` counts the runs that name the fault first, and `sound` the\n"
        "  cured runs with no finding. `kernels` is how much longer they took in the second run.\n"
        "  %-25s %-14s %5s %6s %7s %7s %7s %8s %6s\n",
        rounds, "pair", "fault", "first", "run", "stated", "gained", "by", "kernels", "sound");
    for (const struct pair *pair = pairs; pair->name; pair++)
        if (is_to_run(pair->name, pair->needs, arguments + 1))
            try_pair(pair, &score);
    printf("  %-25s %7s %9s %7s %7s %8s\n", "prediction", "workers", "predicted", "real", "by", "kernels");
    for (const struct forecast *forecast = forecasts; forecast->name; forecast++)
        if (is_to_run(forecast->name, forecast->needs, arguments + 1))
            try_forecast(forecast, &score);

    bench_figure("pairs whose fault is always named first", score.named, "", BENCH_AT_LEAST, score.pairs);
    bench_figure("pairs that gain what was stated, within 15%", score.gains, "", BENCH_AT_LEAST, score.pairs);
    bench_figure("the same, or on the side that the sentence allows", score.kept, "", BENCH_AT_LEAST,
                 score.pairs);
    bench_figure("pairs whose cured runs never get a finding", score.sound, "", BENCH_AT_LEAST, score.pairs);
    bench_figure("predictions within 10%", score.predicted, "", BENCH_AT_LEAST, score.forecasts);
    globfree(&found);
    return 0;
}
