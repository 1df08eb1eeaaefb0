/* Ranks the faults of one stage by what its replay gains without each, and names the first few. */
#include "core/base/clock.h"
#include "tool/analysis/diagnosis/faults.h"
#include "tool/analysis/diagnosis/steps.h"
#include "tool/analysis/diagnosis/verdict.h"

#include <stdio.h>

/* Two faults that gain about the same are usually one, seen twice. The cause stands before its symptoms. */
static const struct sp_fault *const faults[] = {
    &sp_shared_cores,     &sp_throttle,     &sp_warm_up,        &sp_outliers,
    &sp_slow_worker,      &sp_small_tasks,  &sp_slow_callbacks, &sp_memory,
    &sp_transfers,        &sp_late_rank,    &sp_loaded_rank,    &sp_waits,
    &sp_slow_submitter,   &sp_late_release, &sp_messages,       &sp_idle_off_core,
    &sp_idle_beside_work, &sp_placement,    &sp_priorities,     &sp_longest_last,
    &sp_late_spawning,    &sp_chain,        &sp_tail,
};
#define FAULTS SP_LENGTH(faults)

/* The places of two rows that are named on easier terms. */
enum {
    LOST_CORES,
    THROTTLE
};

/* The share of the best gain at which an earlier row is named first. */
#define ABOUT_THE_SAME 0.9

/*
 * The replay of a last resort is ideal: no real split is free. So another remedy for idle time comes first at
 * this share of its gain, or at the second if it is of the same kind, which leaves the last resort unsaid.
 */
#define BEFORE_LAST_RESORT 0.5
#define INSTEAD_OF_LAST_RESORT 0.75

/* An ideal split or order gains a little on every graph: below this share of the makespan, a busy run is
 * sound. */
#define WORTH_RESHAPING 0.15

/* Each of these costs a replay. */
#define MOST_SECOND_LOOKS 2

struct trial {
    struct sp_evidence evidence;
    struct sp_plan plan;
    struct sp_remedy remedy;
    const char *whole;
    unsigned grounds; /* that the trace has */
    double replayed;  /* seconds, with no change */
    char doubt[128];  /* why no gain is claimed, or empty */
    struct sp_loss losses[FAULTS];
    double weights[FAULTS];                  /* 0 once a fault is named or passed over */
    bool is_guess[FAULTS];                   /* the weight is the worker time lost, and awaits a replay */
    double makespans[FAULTS], works[FAULTS]; /* of the replay without the fault */
};

static bool reshapes(const struct sp_fault *fault)
{
    return fault->kind == SP_FINDING_CHAIN || fault->kind == SP_FINDING_TAIL;
}

/* Ranks that send nothing have nothing to match. An import cannot tell whether they do. */
static bool lacks_messages(const struct sp_profile *profile, const struct sp_trace *trace)
{
    SP_EACH (rank, profile->ranks)
        if (rank->missed_messages > 0 || rank->misses_all_messages)
            return true;
    if (profile->ranks.count < 2 || trace->ranks_linked)
        return false;
    SP_EACH (task, trace->tasks)
        if (task->kind == SP_TASK_SEND || task->kind == SP_TASK_RECEIVE)
            return true;
    return !trace->details_known || profile->traffic.count;
}

static unsigned grounds_of(const struct sp_profile *profile, const struct sp_trace *trace)
{
    return (trace->complete && !trace->workers_changed ? SP_ON_TASKS : 0) |
           (trace->edges_known ? SP_ON_EDGES : 0) |
           (trace->waits_missed && trace->details_known ? 0 : SP_ON_WAITS) |
           (lacks_messages(profile, trace) ? 0 : SP_ON_MESSAGES);
}

/* Replays without one fault, or two. Either may be NULL. */
static int replay(struct trial *trial, const struct sp_fault *first, const struct sp_fault *second,
                  double *makespan, double *work)
{
    trial->remedy.scenario = (struct sp_scenario){0};
    if (first)
        first->remove(&trial->evidence, &trial->remedy);
    if (second)
        second->remove(&trial->evidence, &trial->remedy);
    int64_t nanoseconds = 0;
    int status = sp_replay_work(&trial->plan, &trial->remedy.scenario, &nanoseconds, work);
    *makespan = sp_seconds(nanoseconds);
    return status;
}

/* Leaves a doubt if the replay cannot be trusted. */
static int prepare_replay(struct trial *trial)
{
    const struct sp_evidence *evidence = &trial->evidence;
    const struct sp_analysis *analysis = evidence->analysis;
    if (trial->grounds != SP_ON_ALL) {
        snprintf(trial->doubt, sizeof trial->doubt, "the trace lacks some of what a replay needs");
        return 0;
    }
    if (sp_trace_waits_for_contexts(evidence->trace)) {
        snprintf(trial->doubt, sizeof trial->doubt, "the replay does not know scheduling contexts");
        return 0;
    }
    struct sp_remedy *remedy = &trial->remedy;
    remedy->times = malloc(evidence->trace->tasks.count * sizeof *remedy->times);
    remedy->speedups = malloc(analysis->kernels.count * sizeof *remedy->speedups);
    remedy->overheads = malloc(analysis->kernels.count * sizeof *remedy->overheads);
    double work;
    if (!remedy->times || !remedy->speedups || !remedy->overheads ||
        sp_plan_build(&trial->plan, &analysis->schedule, evidence->profile, evidence->trace) ||
        replay(trial, NULL, NULL, &trial->replayed, &work))
        return -ENOMEM;
    double miss = fabs(trial->replayed - analysis->makespan);
    if (miss > SP_POOR_FIT * analysis->makespan)
        snprintf(trial->doubt, sizeof trial->doubt, "the replay misses the recorded time by %s",
                 SHARE(miss, analysis->makespan));
    return 0;
}

/* A gain in the replay, in the run's own time. */
static double gain_of(const struct trial *trial, double from, double to)
{
    return fdim(from, to) * trial->evidence.analysis->makespan / trial->replayed;
}

static int replay_alone(struct trial *trial, size_t which)
{
    int status = replay(trial, faults[which], NULL, &trial->makespans[which], &trial->works[which]);
    trial->weights[which] =
        fmin(gain_of(trial, trial->replayed, trial->makespans[which]), trial->losses[which].most);
    trial->is_guess[which] = false;
    return status;
}

/* The fault that is still to be replayed and shows most, among those that could gain `least`; or FAULTS. */
static size_t next_suspect(const struct trial *trial, double least)
{
    size_t next = FAULTS;
    for (size_t i = 0; i < FAULTS; i++)
        if (trial->is_guess[i] && trial->losses[i].most >= least &&
            (next == FAULTS || trial->weights[i] > trial->weights[next]))
            next = i;
    return next;
}

/* Replays are most of a diagnosis's cost, so a fault that cannot come first keeps a guess for now. */
static int weigh_faults(struct trial *trial)
{
    for (size_t i = 0; i < FAULTS; i++) {
        if (faults[i]->rests_on & ~trial->grounds)
            continue;
        trial->losses[i] = faults[i]->weigh(&trial->evidence);
        trial->weights[i] = trial->losses[i].time / trial->evidence.workers;
        trial->is_guess[i] = !*trial->doubt;
    }
    double least = SP_WORTH_NAMING * trial->evidence.analysis->makespan;
    for (size_t next; (next = next_suspect(trial, least)) < FAULTS;) {
        if (replay_alone(trial, next))
            return -ENOMEM;
        /* A fault that may yet be passed over on a busy run rules out no other. */
        if (!reshapes(faults[next]))
            least = fmax(least, trial->weights[next] *
                                    (faults[next]->spreads ? BEFORE_LAST_RESORT : ABOUT_THE_SAME));
    }
    for (size_t i = 0; i < FAULTS; i++)
        if (trial->is_guess[i])
            trial->weights[i] = fmin(trial->weights[i], trial->losses[i].most);
    return 0;
}

static size_t place_of(const struct sp_fault *fault)
{
    size_t place = 0;
    while (faults[place] != fault)
        place++;
    return place;
}

/*
 * Without its waits a program would run ahead, and hide its own code behind tasks. But that code is usually
 * what the wait is for, such as a checkpoint. So it comes first if it is where the workers are idle.
 */
static size_t waits_or_own_code(const struct trial *trial, const double *weights, double least)
{
    size_t waits = place_of(&sp_waits), code = place_of(&sp_slow_submitter);
    bool is_code = trial->losses[code].time > trial->losses[waits].time &&
                   weights[code] >= fmax(least, BEFORE_LAST_RESORT * weights[waits]);
    return is_code ? code : waits;
}

/* The next fault to name, or FAULTS if none that is left weighs `least`. */
static size_t choose(const struct trial *trial, double least, bool on_guesses)
{
    double weights[FAULTS];
    for (size_t i = 0; i < FAULTS; i++)
        weights[i] = on_guesses || !trial->is_guess[i] ? trial->weights[i] : 0;
    size_t best = 0;
    for (size_t i = 1; i < FAULTS; i++)
        best = weights[i] > weights[best] ? i : best;
    if (!(weights[best] >= least && weights[best] > 0))
        return FAULTS;
    size_t rival = best;
    for (size_t i = 0; faults[best]->spreads && !*trial->doubt && i < best; i++) {
        double share = faults[i]->kind == faults[best]->kind ? INSTEAD_OF_LAST_RESORT : BEFORE_LAST_RESORT;
        if (faults[i]->rests_on & SP_ON_TASKS && !faults[i]->spreads &&
            weights[i] >= fmax(least, share * weights[best]) &&
            (rival == best || weights[i] > weights[rival]))
            rival = i;
    }
    double enough = fmax(least, ABOUT_THE_SAME * weights[rival]);
    size_t first = 0;
    while (weights[first] < enough)
        first++;
    return faults[first] == &sp_waits ? waits_or_own_code(trial, weights, least) : first;
}

static int name_fault(struct sp_analysis *analysis, struct trial *trial, size_t which)
{
    double weight = trial->weights[which];
    enum sp_finding_kind kind =
        faults[which]->named_as ? faults[which]->named_as(&trial->evidence) : faults[which]->kind;
    for (size_t i = 0; i < FAULTS; i++)
        if (faults[i]->kind == faults[which]->kind || faults[i]->kind == kind)
            trial->weights[i] = 0;
    const struct sp_fault *fault = faults[which];
    bool at_most = fault->spreads || (fault->gains_at_most && fault->gains_at_most(&trial->evidence));
    char *words = fault->say(&trial->evidence), *sentence = NULL;
    if (words && *trial->doubt)
        sentence = sp_text_format("%s No gain is claimed: %s.", words, trial->doubt);
    else if (words)
        sentence = sp_text_format("%s Expected gain: %s%s (%s of the %s)%s.", words, at_most ? "up to " : "",
                                  SECONDS(weight), SHARE(weight, analysis->makespan), trial->whole,
                                  fault->may_gain_more ? fault->may_gain_more : "");
    free(words);
    return sp_add_finding(analysis, (struct sp_finding){.kind = kind,
                                                        .stage = analysis->stages.items[0].number,
                                                        .cost = *trial->doubt ? NAN : weight,
                                                        .weight = weight,
                                                        .sentence = sentence,
                                                        .at_most = at_most});
}

/* What a fault still gains once the first is gone. One that gains nothing then was the first, seen again. */
static int gain_after(struct trial *trial, size_t first, size_t second, double *gain)
{
    *gain = trial->weights[second];
    if (*trial->doubt)
        return 0;
    double makespan, work;
    if (replay(trial, faults[first], faults[second], &makespan, &work))
        return -ENOMEM;
    *gain = fmin(*gain, gain_of(trial, trial->makespans[first], makespan));
    if (faults[second]->spreads)
        *gain = fmin(*gain,
                     gain_of(trial, trial->makespans[first], trial->works[first] / trial->evidence.workers));
    return 0;
}

static int name_faults(struct sp_analysis *analysis, struct trial *trial, size_t first)
{
    int status = trial->is_guess[first] ? replay_alone(trial, first) : 0;
    double least = SP_WORTH_NAMING * analysis->makespan, first_weight = trial->weights[first];
    status = status ? status : name_fault(analysis, trial, first);
    for (int look = 0; !status && look < MOST_SECOND_LOOKS && analysis->findings.count < SP_MAX_FINDINGS;
         look++) {
        size_t next = choose(trial, least, true);
        double gain;
        if (next == FAULTS || (status = gain_after(trial, first, next, &gain)))
            break;
        if (gain >= least && trial->is_guess[next] && (status = replay_alone(trial, next)))
            break;
        /* A fault that was passed over is worth only what the first remedy leaves. */
        if ((faults[next]->spreads && trial->weights[next] > first_weight) ||
            (faults[next] == &sp_waits && faults[first] == &sp_slow_submitter))
            trial->weights[next] = fmin(gain, first_weight);
        /* Lost cores stretch the times that any other remedy would shorten. */
        if (first == LOST_CORES)
            trial->weights[next] = fmin(gain, trial->weights[next]);
        if (gain >= least && trial->weights[next] >= least)
            status = name_fault(analysis, trial, next);
        trial->weights[next] = 0;
    }
    sp_sort_findings(analysis);
    return status;
}

/* What more workers would gain, if that can be said at all. */
static int gain_of_more(struct trial *trial, const struct sp_scenario *scenario, double *gain)
{
    *gain = 0;
    if (*trial->doubt)
        return 0;
    int64_t makespan = 0;
    int status = sp_replay(&trial->plan, scenario, &makespan);
    *gain = gain_of(trial, trial->replayed, sp_seconds(makespan));
    return status;
}

static int judge(struct sp_analysis *analysis, struct trial *trial)
{
    uint32_t limit = sp_limiting_kind(analysis);
    bool busy = sp_keeps_workers_busy(&analysis->split) || limit != SP_NONE;
    for (size_t i = 0; busy && i < FAULTS; i++)
        if (reshapes(faults[i]) && trial->weights[i] < WORTH_RESHAPING * analysis->makespan)
            trial->weights[i] = 0;
    size_t first = choose(trial, (busy ? SP_WORTH_A_VERDICT : SP_WORTH_NAMING) * analysis->makespan, false);
    /* A run that lost its cores is never healthy, whatever that costs it. */
    if (first == FAULTS &&
        trial->losses[LOST_CORES].time > SP_WORTH_NAMING * analysis->split.time[SP_EXECUTING])
        first = LOST_CORES;
    /* Raising a limit takes no work, so a smaller gain is worth saying. */
    if (first == FAULTS && !trial->is_guess[THROTTLE] &&
        trial->weights[THROTTLE] >= SP_WORTH_NAMING * analysis->makespan)
        first = THROTTLE;
    if (first < FAULTS)
        return name_faults(analysis, trial, first);
    if (!(trial->grounds & SP_ON_TASKS))
        return 0;
    double gain = 0;
    const struct sp_scenario devices = {.devices = 2 * trial->plan.devices, .sets_devices = true};
    int status = sp_name_launch_overhead(analysis, &trial->evidence);
    if (status || analysis->findings.count)
        return status;
    status = limit == trial->plan.device_kind && limit != SP_NONE ? gain_of_more(trial, &devices, &gain) : 0;
    if (!status && limit != SP_NONE)
        status = sp_name_limiting_kind(analysis, &trial->evidence, gain);
    if (status || analysis->findings.count)
        return status;
    if (!sp_keeps_workers_busy(&analysis->split))
        return trial->grounds == SP_ON_ALL ? sp_admit_idleness(analysis) : 0;
    if (trial->evidence.sharing.known)
        status = gain_of_more(trial, &(struct sp_scenario){.workers = 2 * trial->plan.workers}, &gain);
    return status ? status
                  : sp_call_healthy(analysis, trial->evidence.profile, &analysis->split, trial->whole,
                                    trial->evidence.sharing.known, gain);
}

int sp_draw_findings(struct sp_analysis *analysis, const struct sp_profile *profile,
                     const struct sp_trace *trace, const char *whole)
{
    if (!(sp_split_total(&analysis->split) > 0) || sp_missed_tasks(profile))
        return 0;
    struct trial trial = {.whole = whole, .grounds = grounds_of(profile, trace)};
    int status = sp_gather_evidence(&trial.evidence, analysis, profile, trace);
    status = status ? status : prepare_replay(&trial);
    status = status ? status : weigh_faults(&trial);
    status = status ? status : judge(analysis, &trial);
    sp_plan_free(&trial.plan);
    free(trial.evidence.lost);
    free(trial.remedy.times);
    free(trial.remedy.speedups);
    free(trial.remedy.overheads);
    return status;
}
