#include "tool/analysis/samples/naming.h"

#include "core/base/demangle.h"
#include "core/base/origin.h"
#include "core/base/text.h"
#include "tool/analysis/samples/call_sites.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define SHARE(part, whole) sp_shown(SP_UNIT_SHARE, (part) / (whole)).text

/* Samples that cover less of some time say nothing worth a sentence about it. */
#define LEAST_COVERED 0.05

/* A share of the measured time. */
#define LONG_PAUSE 0.1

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
    const char *source;   /* its line with most time, or NULL */
    size_t samples;
    double time, next_time, covered; /* of that function, of the runner-up, and of all */
};

/* What the sample counts for in the answer; 0 if it is not asked about. */
static double time_of(const struct question *question, const struct sp_sample *sample)
{
    if (sample->counter != SP_COUNTER_TIME || sample->owner != question->owner ||
        !(question->periods >> sample->period & 1) ||
        (question->kernel != SP_NONE && sample->kernel != question->kernel))
        return 0;
    return (double)sample->weight * (question->by_starved ? sample->starved : 1);
}

struct candidate {
    enum sp_origin origin;
    double time;
};

/* A library's time counts for the program's function that calls it. But a kernel's routine of the BLAS is
 * what its reader wants to know. */
static uint32_t function_of(const struct sp_samples *samples, const struct sp_sample *sample,
                            const struct candidate *candidates)
{
    uint32_t running = samples->stacks.items[sample->stack].function;
    return sample->owner == SP_OWNER_KERNEL && candidates[running].origin == SP_ORIGIN_NUMERICAL
               ? running
               : sp_sample_own_function(samples, sample);
}

static int find_main_line(const struct sp_samples *samples, const struct question *question,
                          uint32_t function, struct answer *answer)
{
    double *times = calloc(samples->sources.count + 1, sizeof *times), most = 0;
    if (!times)
        return -ENOMEM;
    SP_EACH (sample, samples->list) {
        double time = time_of(question, sample);
        if (time > 0 && sample->source != SP_NONE && sp_sample_own_function(samples, sample) == function &&
            (times[sample->source] += time) > most) {
            most = times[sample->source];
            answer->source = samples->sources.items[sample->source];
        }
    }
    free(times);
    return 0;
}

static int ask(const struct sp_samples *samples, const struct question *question, struct answer *answer)
{
    struct candidate *candidates = calloc(samples->functions.count + 1, sizeof *candidates);
    if (!candidates)
        return -ENOMEM;
    for (size_t i = 0; i < samples->functions.count; i++) {
        const char *library = samples->functions.items[i].library;
        candidates[i].origin = library ? sp_origin_of(library) : SP_ORIGIN_SYSTEM;
    }
    *answer = (struct answer){0};
    SP_EACH (sample, samples->list) {
        double time = time_of(question, sample);
        if (!(time > 0))
            continue;
        answer->samples++;
        answer->covered += time;
        candidates[function_of(samples, sample, candidates)].time += time;
    }
    uint32_t leader = 0;
    for (uint32_t i = 0; i < samples->functions.count; i++) {
        answer->next_time = fmax(answer->next_time, fmin(candidates[i].time, answer->time));
        if (candidates[i].time > answer->time) {
            answer->time = candidates[i].time;
            leader = i;
        }
    }
    enum sp_origin origin = candidates[leader].origin;
    free(candidates);
    /* Nobody can act on the name of one of StarPU's own functions. */
    if (answer->samples < SP_ENOUGH_SAMPLES || answer->covered < LEAST_COVERED * question->time ||
        (question->owner == SP_OWNER_RUNTIME && origin == SP_ORIGIN_SYSTEM))
        return 0;
    answer->function = samples->functions.items[leader].name;
    return origin == SP_ORIGIN_PROGRAM ? find_main_line(samples, question, leader, answer) : 0;
}

/* Whether the function has more than `rival` by two standard deviations of the counts' difference. */
static bool leads(const struct answer *answer, double rival)
{
    return answer->time - rival >
           2 * sqrt((answer->time + rival) * answer->covered / (double)answer->samples);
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
    bool is_most = leads(&answer, answer.covered - answer.time);
    bool is_partial =
        answer.covered < SP_WELL_COVERED * question->time || (is_most && answer.time <= question->time / 2);
    const char *where = is_most                            ? "mostly in"
                        : leads(&answer, answer.next_time) ? "in several functions, led by"
                                                           : "in several functions, such as";
    char *opening = is_partial ? sp_text_format("Samples cover %s of the time %s%s, and fall",
                                                SHARE(answer.covered, question->time), subject, name)
                               : sp_text_format("The time %s%s is", subject, name);
    char line[NAME_MAX + 40] = "";
    if (answer.source)
        snprintf(line, sizeof line, " Its main line is %s.", basename(answer.source));
    char *longer = opening
                       ? sp_text_format("%s%s%s %s %s (%s of %zu samples).%s", *text ? *text : "",
                                        *text ? " " : "", opening, where, sp_brief_name(answer.function).text,
                                        SHARE(answer.time, answer.covered), answer.samples, line)
                       : NULL;
    free(opening);
    if (!longer)
        return -ENOMEM;
    free(*text);
    *text = longer;
    return 0;
}

struct naming {
    const struct sp_profile *profile;
    const struct sp_samples *samples;
};

static int name_in_kernel(const struct naming *naming, char **text, const struct sp_analysis *part,
                          unsigned periods, size_t kernel)
{
    const struct sp_kernel_analysis *row = &part->kernels.items[kernel];
    struct question question = {SP_OWNER_KERNEL, (uint32_t)kernel, periods, false, row->time - row->off_core};
    return append(text, naming->samples, &question, "of ", naming->profile->kernels.items[kernel].name);
}

static int name_in_program(const struct naming *naming, struct sp_finding *finding,
                           const struct sp_analysis *part, unsigned periods)
{
    struct question question = {SP_OWNER_PROGRAM, SP_NONE, periods, true, 0};
    SP_EACH (rank, part->ranks)
        question.time += rank->starved;
    /* Messages, or a task that submits late, may be what the finding is about. */
    if (question.time < part->account.cost[finding->loss] / 2)
        return 0;
    return append(&finding->sentence, naming->samples, &question,
                  "in which the program keeps workers waiting", "");
}

/* `part` is the analysis of what the finding is about, and `periods` are its stages. */
static int name_in_finding(const struct naming *naming, struct sp_finding *finding,
                           const struct sp_analysis *part, unsigned periods)
{
    struct question around = {SP_OWNER_RUNTIME, SP_NONE, periods, false, part->split.time[SP_RUNTIME]};
    switch (finding->kind) {
    case SP_FINDING_HEALTHY:
        return name_in_kernel(naming, &finding->sentence, part, periods, SP_HEAVIEST_KERNEL(part, time));
    case SP_FINDING_CHAIN:
        return name_in_kernel(naming, &finding->sentence, part, periods,
                              SP_HEAVIEST_KERNEL(part, critical_time));
    case SP_FINDING_SUBMITTER:
    case SP_FINDING_RANKS:
        return name_in_program(naming, finding, part, periods);
    case SP_FINDING_GRANULARITY:
        return append(&finding->sentence, naming->samples, &around, "around tasks", "");
    default:
        return 0;
    }
}

static int name_in_findings(const struct naming *naming, struct sp_analysis *analysis)
{
    int status = 0;
    unsigned all = 0;
    for (size_t place = 0; place < analysis->stages.count; place++) {
        unsigned number = analysis->stages.items[place].number, period = 1U << (2 * number - 1);
        all |= period;
        SP_EACH (finding, analysis->parts[place].findings)
            status = status ? status : name_in_finding(naming, finding, &analysis->parts[place], period);
        SP_EACH (finding, analysis->findings)
            if (!status && finding->stage == number)
                status = name_in_finding(naming, finding, &analysis->parts[place], period);
    }
    SP_EACH (finding, analysis->findings)
        if (!status && !finding->stage && finding->kind == SP_FINDING_HEALTHY)
            status = name_in_finding(naming, finding, analysis, all);
    return status;
}

static char **find_serial_sentence(struct sp_analysis *analysis)
{
    SP_EACH (finding, analysis->findings)
        if (finding->kind == SP_FINDING_SERIAL && finding->sentence)
            return &finding->sentence;
    return NULL;
}

static int name_in_serial(char **sentence, const char *addition)
{
    const char *hint = strstr(*sentence, SP_SAMPLING_HINT);
    char *longer = hint ? sp_text_format("%.*s%s %s", (int)(hint - *sentence), *sentence,
                                         hint + strlen(SP_SAMPLING_HINT), addition)
                        : sp_text_format("%s %s", *sentence, addition);
    if (!longer)
        return -ENOMEM;
    free(*sentence);
    *sentence = longer;
    return 0;
}

/*
 * A note for each long pause before, between or after the stages, in which no rank has a task in flight. A
 * finding about serial code takes those of the first and the last.
 */
static int name_in_pauses(const struct naming *naming, struct sp_analysis *analysis)
{
    size_t count = analysis->stages.count;
    for (size_t place = 0; place <= count; place++) {
        double time = place == count ? analysis->after : place ? analysis->gaps[place] : analysis->before;
        if (time < LONG_PAUSE * (analysis->before + analysis->makespan + analysis->after))
            continue;
        unsigned period = place < count ? 2 * analysis->stages.items[place].number - 2
                                        : 2 * analysis->stages.items[count - 1].number;
        struct question question = {SP_OWNER_PROGRAM, SP_NONE, 1U << period, false,
                                    time * (double)analysis->ranks.count};
        char *sentence = NULL, when[96];
        snprintf(when, sizeof when, "%s (%s)", sp_period_label(period, naming->samples->stage_count).text,
                 sp_shown(SP_UNIT_SECONDS, time).text);
        if (sp_array_reserve(&analysis->caveats, analysis->caveats.count + 1) ||
            append(&sentence, naming->samples, &question, when, ""))
            return -ENOMEM;
        char **serial = place == 0 || place == count ? find_serial_sentence(analysis) : NULL;
        if (sentence && serial) {
            int status = name_in_serial(serial, sentence);
            free(sentence);
            if (status)
                return status;
        } else if (sentence) {
            analysis->caveats.items[analysis->caveats.count++] = sentence;
        }
    }
    return 0;
}

int sp_analyse_with_samples(struct sp_analysis *analysis, const struct sp_profile *profile,
                            const struct sp_trace *trace)
{
    struct naming naming = {profile, &trace->samples};
    int status = sp_analyse(analysis, profile, trace);
    status = status ? status : sp_name_call_sites(analysis, profile, trace);
    if (status || !trace->samples.counters || !analysis->task_count)
        return status;
    status = name_in_findings(&naming, analysis);
    return status || !trace->complete ? status : name_in_pauses(&naming, analysis);
}
