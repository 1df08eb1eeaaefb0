/* The findings of one stage: for each loss that its account ranks, the fault behind it and a replay's gain.
 */
#include "core/base/clock.h"
#include "tool/analysis/diagnosis/faults.h"
#include "tool/analysis/diagnosis/steps.h"

#include <stdio.h>
#include <string.h>

static const struct sp_fault from_sums = {0};

/*
 * The faults that may be behind each loss, the cheapest cure first. The first whose replay wins back half of
 * the lost time is named, or else the one that gains most.
 */
static const struct sp_fault *const suspects[SP_LOSSES][11] = {
    [SP_LOSS_UNUSED_CORES] = {&sp_few_workers},
    [SP_LOSS_UNEVEN_RANKS] = {&sp_loaded_rank},
    [SP_LOSS_LATE_RANK] = {&sp_late_rank},
    [SP_LOSS_MESSAGES] = {&sp_repeated_messages, &sp_messages, &sp_chain_over_ranks},
    [SP_LOSS_SUBMISSION] = {&sp_slow_submitter, &sp_late_spawning},
    [SP_LOSS_GRAPH] = {&sp_throttle, &sp_warm_up, &sp_outliers, &sp_slow_worker, &sp_waits, &sp_late_release,
                       &sp_placement, &sp_order, &sp_reused_buffers, &sp_long_path},
    [SP_LOSS_SCHEDULING] = {&sp_idle_beside_work},
    [SP_LOSS_PLACEMENT] = {&sp_idle_device, &sp_placement},
    [SP_LOSS_TRANSFERS] = {&sp_transfers},
    [SP_LOSS_RUNTIME] = {&sp_slow_callbacks, &sp_small_tasks},
    [SP_LOSS_HELD_UP] = {&from_sums},
    [SP_LOSS_LAUNCHES] = {&from_sums},
    [SP_LOSS_OFF_CORE] = {&sp_shared_cores},
    [SP_LOSS_ASLEEP] = {&sp_blocked},
    [SP_LOSS_SYSTEM] = {&sp_in_system},
    [SP_LOSS_WARM_UP] = {&sp_warm_up},
    [SP_LOSS_OUTLIERS] = {&sp_outliers},
    [SP_LOSS_SLOW_WORKER] = {&sp_slow_worker},
    [SP_LOSS_SLOW_KERNELS] = {&sp_slow_kernels},
};

bool sp_sums_explain(enum sp_loss loss)
{
    for (const struct sp_fault *const *fault = suspects[loss]; *fault; fault++)
        if ((*fault)->say)
            return false;
    return true;
}

struct trial {
    struct sp_evidence evidence;
    struct sp_plan plan;
    struct sp_remedy remedy;
    struct sp_whole whole;
    double replayed, work; /* seconds, with no change: the makespan, and the kernels' time */
    char doubt[128];       /* why no gain is claimed, or empty */
};

/* Replays without the fault, or as it was for NULL. */
static int replay(struct trial *trial, const struct sp_fault *fault, double *makespan, double *work)
{
    trial->remedy.scenario = (struct sp_scenario){0};
    if (fault)
        fault->remove(&trial->evidence, &trial->remedy);
    int64_t nanoseconds = 0;
    int status = sp_replay_work(&trial->plan, &trial->remedy.scenario, &nanoseconds, work);
    *makespan = sp_seconds(nanoseconds);
    *work /= 1e9;
    return status;
}

/* Leaves a doubt if the replay cannot be trusted. */
static int prepare_replay(struct trial *trial)
{
    const struct sp_evidence *evidence = &trial->evidence;
    const struct sp_analysis *analysis = evidence->analysis;
    if (evidence->sums.unknown & SP_USES_IDLE || !evidence->trace->edges_known) {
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
    if (!remedy->times || !remedy->speedups || !remedy->overheads ||
        sp_plan_build(&trial->plan, &analysis->schedule, evidence->profile, evidence->trace) ||
        replay(trial, NULL, &trial->replayed, &trial->work))
        return -ENOMEM;
    double miss = fabs(trial->replayed - analysis->makespan);
    if (miss > SP_POOR_FIT * analysis->makespan)
        snprintf(trial->doubt, sizeof trial->doubt, "the replay misses the recorded time by %s",
                 SP_SHARE(miss, analysis->makespan));
    return 0;
}

static double most_gain(const struct trial *trial, const struct sp_fault *fault)
{
    return fault->most_gain ? fault->most_gain(&trial->evidence) : INFINITY;
}

/*
 * With no replay to go by: the last suspect that shows, and is of the kind that the sums say. Nothing but a
 * replay shows that another order would help.
 */
static const struct sp_fault *likeliest_fault(const struct trial *trial, const struct sp_finding *finding)
{
    const struct sp_fault *likeliest = &from_sums;
    for (const struct sp_fault *const *fault = suspects[finding->loss]; *fault; fault++)
        if (!likeliest->is_evident && *fault != &sp_order &&
            (!(*fault)->say || (*fault)->kind == finding->kind) && most_gain(trial, *fault) > 0)
            likeliest = *fault;
    /* The sums' sentence on a chain asks for a whole trace, and may advise smaller tiles. */
    if (likeliest == &from_sums && finding->kind == SP_FINDING_CHAIN &&
        !trial->evidence.analysis->path_partial)
        return &sp_bare_path;
    return likeliest;
}

/* Sets the finding's cost, and leaves `chosen` as it is if no cure gains much. */
static int replay_suspects(struct trial *trial, struct sp_finding *finding, const struct sp_fault **chosen)
{
    const struct sp_analysis *analysis = trial->evidence.analysis;
    double least = SP_WORTH_NAMING * analysis->makespan;
    for (const struct sp_fault *const *fault = suspects[finding->loss]; *fault; fault++) {
        double most = most_gain(trial, *fault);
        if (!(most > least))
            continue;
        if (!(*fault)->remove) {
            *chosen = *fault;
            break;
        }
        double makespan;
        double work;
        if (replay(trial, *fault, &makespan, &work))
            return -ENOMEM;
        double gain = fmin(fdim(trial->replayed, makespan) * analysis->makespan / trial->replayed, most);
        double outside_kernels = gain - fdim(trial->work, work) / trial->evidence.workers;
        /* Another order is of the same kind as a split, and would leave that unsaid: it must gain more. */
        double enough = *fault == &sp_order ? 0.75 : 0.5;
        bool is_enough = outside_kernels >= enough * analysis->account.cost[finding->loss];
        if (gain > least && (is_enough || !(gain < finding->cost))) {
            *chosen = *fault;
            finding->cost = gain;
        }
        if (*chosen && is_enough)
            break;
    }
    return 0;
}

static void say_fault(struct trial *trial, const struct sp_fault *fault, struct sp_finding *finding)
{
    finding->at_most = fault->at_most;
    if (fault->say) {
        free(finding->sentence);
        finding->kind = fault->kind;
        finding->wants_other_tiles = false;
        memset(finding->settings, 0, sizeof finding->settings);
        trial->evidence.finding = finding;
        finding->sentence = fault->say(&trial->evidence);
    }
    const char *doubt =
        *trial->doubt || !fault->remove ? trial->doubt : "in a replay, that alone gains little";
    char *words = finding->sentence;
    if (words && isnan(finding->cost))
        finding->sentence = sp_text_format("%s No gain is claimed%s%s.", words, *doubt ? ": " : "", doubt);
    else if (words)
        finding->sentence = sp_text_format("%s Expected gain: %s%s (%s of the %s)%s.", words,
                                           finding->at_most ? "up to " : "", SP_SECONDS(finding->cost),
                                           SP_SHARE(finding->cost, trial->whole.time), trial->whole.name,
                                           fault->condition ? fault->condition : "");
    free(words);
}

struct sp_finding sp_admit_loss(const struct sp_account *account, enum sp_loss loss)
{
    enum sp_factor factor = sp_factor_of(loss);
    return (struct sp_finding){
        .kind = sp_usual_kind(loss),
        .loss = loss,
        .cost = NAN,
        .sentence =
            sp_text_format("The factor %s is %s, for %s. No single remedy that starprof knows would gain "
                           "much, so none is advised.",
                           sp_factors[factor].name, SP_SHARE(sp_efficiency_of(account).factors[factor], 1),
                           sp_factors[factor].loses_to)};
}

static int name_faults(struct sp_analysis *analysis, struct trial *trial, const enum sp_loss *order,
                       size_t count)
{
    struct sp_findings *findings = &analysis->findings;
    int status = prepare_replay(trial);
    for (size_t i = 0; !status && i < count && findings->count < SP_MAX_FINDINGS; i++) {
        /* A slice is asked about its stage's losses, and need not have them. */
        if (!(analysis->account.cost[order[i]] > 0))
            continue;
        struct sp_finding finding = sp_explain_loss(&trial->evidence.sums, order[i]);
        const struct sp_fault *fault = NULL;
        status = *trial->doubt ? 0 : replay_suspects(trial, &finding, &fault);
        if (!fault && (*trial->doubt || !sp_needs_gain(order, i)))
            fault = likeliest_fault(trial, &finding);
        if (!status && fault) {
            say_fault(trial, fault, &finding);
            status = sp_add_finding(findings, &finding);
        } else {
            free(finding.sentence);
        }
    }
    if (status || findings->count || !(analysis->account.cost[order[0]] > 0))
        return status;
    struct sp_finding finding = sp_admit_loss(&analysis->account, order[0]);
    return sp_add_finding(findings, &finding);
}

static int draw_findings(struct sp_analysis *analysis, struct trial *trial)
{
    const struct sp_trace_cut *cut = &trial->evidence.trace->part.cut;
    if (cut->loss_count)
        return name_faults(analysis, trial, cut->losses, cut->loss_count);
    enum sp_loss order[SP_LOSSES];
    size_t count = sp_rank_losses(&analysis->account, order);
    if (count)
        return name_faults(analysis, trial, order, count);
    if (!sp_may_be_healthy(&analysis->account))
        return 0;
    struct sp_finding finding = sp_call_healthy(&trial->evidence.sums, &analysis->account, "stage");
    int status = sp_add_finding(&analysis->findings, &finding);
    return status ? status : sp_name_device_limit(&trial->evidence, analysis->findings.items);
}

int sp_judge_stage(struct sp_analysis *analysis, const struct sp_profile *profile,
                   const struct sp_trace *trace, struct sp_whole whole)
{
    if (!(sp_split_total(&analysis->split) > 0) || sp_missed_tasks(profile))
        return 0;
    struct trial trial = {.whole = whole};
    int status = sp_gather_evidence(&trial.evidence, analysis, profile, trace);
    if (!status) {
        analysis->account = sp_account_of(&trial.evidence.sums);
        analysis->hardware = trial.evidence.sums.hardware;
        status = whole.name ? draw_findings(analysis, &trial) : 0;
    }
    SP_EACH (finding, analysis->findings)
        finding->stage = analysis->stages.items[0].number;
    sp_plan_free(&trial.plan);
    sp_evidence_free(&trial.evidence);
    free(trial.remedy.times);
    free(trial.remedy.speedups);
    free(trial.remedy.overheads);
    return status;
}
