#include "analysis/diagnosis/naming.h"

#include "base/text.h"

#include <stdio.h>

#define SHARE(part, whole) sp_shown(SP_UNIT_SHARE, (part) / (whole)).text

/* Samples that cover less of some time say nothing worth a sentence about it. */
#define LEAST_COVERED 0.2

/* A share of the measured time. */
#define LONG_SET_UP 0.1

/* Which samples speak of some time, and how long that is. */
struct question {
    enum sp_owner owner;
    uint32_t kernel;  /* or SP_NONE for any */
    unsigned periods; /* a bit for each */
    bool by_starved;  /* the time is that of workers with no task, so a sample counts once for each */
    double time;
};

struct answer {
    const char *function; /* NULL with too few samples */
    size_t samples;
    double time, covered; /* of that function, and of all */
};

static int ask(const struct sp_samples *samples, const struct question *question, struct answer *answer)
{
    double *times = calloc(samples->functions.count + 1, sizeof *times);
    if (!times)
        return -ENOMEM;
    *answer = (struct answer){0};
    SP_EACH (sample, samples->list) {
        if (sample->counter != SP_COUNTER_TIME || sample->owner != question->owner ||
            !(question->periods >> sample->period & 1) ||
            (question->kernel != SP_NONE && sample->kernel != question->kernel) ||
            (question->by_starved && !sample->starved))
            continue;
        uint32_t function = samples->stacks.items[sample->stack].function;
        double time = (double)sample->weight * (question->by_starved ? sample->starved : 1);
        answer->samples++;
        answer->covered += time;
        times[function] += time;
        if (times[function] > answer->time) {
            answer->time = times[function];
            answer->function = samples->functions.items[function].name;
        }
    }
    free(times);
    if (answer->samples < SP_ENOUGH_SAMPLES || answer->covered < LEAST_COVERED * question->time)
        answer->function = NULL;
    return 0;
}

/* Appends a sentence on `subject`, if there is one to say, to a text that may be NULL. Gives 0 or -ENOMEM. */
static int append(char **text, const struct sp_samples *samples, const struct question *question,
                  const char *subject, const char *name)
{
    struct answer answer;
    if (ask(samples, question, &answer))
        return -ENOMEM;
    if (!answer.function)
        return 0;
    /* What is not sampled may be the larger part, so "mostly" then holds for the samples only. */
    bool is_most = answer.time > answer.covered / 2;
    bool is_partial =
        answer.covered < SP_WELL_COVERED * question->time || (is_most && answer.time <= question->time / 2);
    char *opening = is_partial ? sp_text_format("Samples cover %s of the time %s%s, and fall",
                                                SHARE(answer.covered, question->time), subject, name)
                               : sp_text_format("The time %s%s is", subject, name);
    char *longer =
        opening ? sp_text_format("%s%s%s %s %s (%s of %zu samples).", *text ? *text : "", *text ? " " : "",
                                 opening, is_most ? "mostly in" : "in several functions, led by",
                                 answer.function, SHARE(answer.time, answer.covered), answer.samples)
                : NULL;
    free(opening);
    if (!longer)
        return -ENOMEM;
    free(*text);
    *text = longer;
    return 0;
}

static int name_in_kernel(char **text, const struct sp_analysis *analysis, const struct sp_profile *profile,
                          const struct sp_samples *samples, size_t kernel)
{
    const struct sp_kernel_analysis *row = &analysis->kernels.items[kernel];
    return append(
        text, samples,
        &(struct question){SP_OWNER_KERNEL, (uint32_t)kernel, ~0U, false, row->time - row->off_core}, "of ",
        profile->kernels.items[kernel].name);
}

static int name_in_program(struct sp_finding *finding, const struct sp_analysis *analysis,
                           const struct sp_samples *samples)
{
    double starved = 0;
    SP_EACH (rank, analysis->ranks)
        starved += rank->starved;
    /* Messages or a task that submits late may be what the finding is about. */
    if (starved < finding->weight / 2)
        return 0;
    return append(&finding->sentence, samples,
                  &(struct question){SP_OWNER_PROGRAM, SP_NONE, ~0U, true, starved},
                  "that the program keeps workers waiting", "");
}

static int name_between_stages(struct sp_finding *finding, const struct sp_analysis *analysis,
                               const struct sp_samples *samples)
{
    size_t longest = 1;
    for (size_t i = 2; i < analysis->stages.count; i++)
        longest = analysis->gaps[i] > analysis->gaps[longest] ? i : longest;
    unsigned period = 2 * analysis->stages.items[longest].number - 2;
    struct question question = {SP_OWNER_PROGRAM, SP_NONE, 1U << period, false,
                                analysis->gaps[longest] * (double)analysis->ranks.count};
    return append(&finding->sentence, samples, &question, "",
                  sp_period_label(period, samples->stage_count).text);
}

static int name_in_finding(struct sp_finding *finding, const struct sp_analysis *analysis,
                           const struct sp_profile *profile, const struct sp_samples *samples)
{
    /* A run of several stages has taken its other findings from them, with their sentences. */
    if (analysis->parts && finding->kind != SP_FINDING_HEALTHY)
        return finding->kind == SP_FINDING_SUBMITTER && !finding->stage
                   ? name_between_stages(finding, analysis, samples)
                   : 0;
    switch (finding->kind) {
    case SP_FINDING_HEALTHY:
        return name_in_kernel(&finding->sentence, analysis, profile, samples,
                              SP_HEAVIEST_KERNEL(analysis, time));
    case SP_FINDING_CHAIN:
        return name_in_kernel(&finding->sentence, analysis, profile, samples,
                              SP_HEAVIEST_KERNEL(analysis, critical_time));
    case SP_FINDING_SUBMITTER:
    case SP_FINDING_RANKS:
        return name_in_program(finding, analysis, samples);
    case SP_FINDING_GRANULARITY:
        return append(
            &finding->sentence, samples,
            &(struct question){SP_OWNER_RUNTIME, SP_NONE, ~0U, false, analysis->split.time[SP_RUNTIME]},
            "around tasks", "");
    default:
        return 0;
    }
}

int sp_name_functions(struct sp_analysis *analysis, const struct sp_profile *profile,
                      const struct sp_trace *trace)
{
    int status = 0;
    SP_EACH (finding, analysis->findings)
        if (!status && trace->samples.counters)
            status = name_in_finding(finding, analysis, profile, &trace->samples);
    return status;
}

int sp_name_set_up(struct sp_analysis *analysis, const struct sp_trace *trace)
{
    const struct sp_samples *samples = &trace->samples;
    const struct {
        unsigned period;
        double time;
    } ends[] = {{0, analysis->before}, {2 * samples->stage_count, analysis->after}};
    for (size_t i = 0; samples->counters && trace->complete && i < SP_LENGTH(ends); i++) {
        if (ends[i].time < LONG_SET_UP * (analysis->before + analysis->makespan + analysis->after))
            continue;
        char *sentence = NULL, subject[96];
        snprintf(subject, sizeof subject, "%s (%s)", i ? "after the last kernel" : "before the first kernel",
                 sp_shown(SP_UNIT_SECONDS, ends[i].time).text);
        struct question question = {SP_OWNER_PROGRAM, SP_NONE, 1U << ends[i].period, false,
                                    ends[i].time * (double)analysis->ranks.count};
        if (sp_array_reserve(&analysis->caveats, analysis->caveats.count + 1) ||
            append(&sentence, samples, &question, subject, ""))
            return -ENOMEM;
        if (sentence)
            analysis->caveats.items[analysis->caveats.count++] = sentence;
    }
    return 0;
}
