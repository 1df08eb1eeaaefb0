/* The account and the findings of a run: those of its stages, and the program's own time around them. */
#include "core/base/clock.h"
#include "tool/analysis/diagnosis/steps.h"

#include <stdio.h>
#include <string.h>

bool sp_is_inner_gap(const struct sp_analysis *analysis, size_t place)
{
    bool has_main[2] = {false, false};
    for (size_t i = 0; i < analysis->stages.count; i++)
        has_main[i >= place] |= !sp_stage_is_brief(analysis, i);
    return has_main[0] && has_main[1];
}

double sp_serial_time(const struct sp_analysis *analysis, const struct sp_profile *profile,
                      const struct sp_trace *trace)
{
    double time = fdim(sp_seconds(analysis->schedule.axis.windows), analysis->makespan);
    for (size_t i = 1; i < analysis->stages.count; i++)
        time += sp_is_inner_gap(analysis, i) ? 0 : analysis->gaps[i];
    bool is_whole_run = !trace->part.stage_ends.count;
    return trace->complete ? time + (is_whole_run ? sp_outside_runtime(profile) : 0) : NAN;
}

/* Nothing is in flight between two stages, so all of that time is the gain, and needs no replay. */
static struct sp_finding explain_gaps(const struct sp_analysis *analysis, double time)
{
    size_t longest = 0;
    for (size_t i = 1; i < analysis->stages.count; i++)
        longest = sp_is_inner_gap(analysis, i) && analysis->gaps[i] > analysis->gaps[longest] ? i : longest;
    const struct sp_stage *stage = &analysis->stages.items[longest];
    char *sentence = sp_text_format(
        "Slow submission between stages: no task was in flight for %s between stages %u and %u, the longest "
        "such pause; shorten what the program does there, or overlap it with tasks. Expected gain: %s (%s of "
        "the run).",
        SP_SECONDS(analysis->gaps[longest]), stage[-1].number, stage->number, SP_SECONDS(time),
        SP_SHARE(time, analysis->account.wall));
    return (struct sp_finding){
        .kind = SP_FINDING_SUBMITTER, .loss = SP_LOSS_SUBMISSION, .cost = time, .sentence = sentence};
}

static const struct sp_finding *find_loss(const struct sp_analysis *part, enum sp_loss loss)
{
    SP_EACH (finding, part->findings)
        if (finding->loss == loss)
            return finding;
    return NULL;
}

/* The place of the stage that has a finding for the loss and loses most to it, or SP_NONE. */
static uint32_t worst_stage(const struct sp_analysis *analysis, enum sp_loss loss)
{
    uint32_t worst = SP_NONE;
    for (uint32_t i = 0; i < analysis->stages.count; i++)
        if (find_loss(&analysis->parts[i], loss) &&
            (worst == SP_NONE ||
             analysis->parts[i].account.cost[loss] > analysis->parts[worst].account.cost[loss]))
            worst = i;
    return worst;
}

/* The finding of one stage, with the gain of the like fault in all stages. */
static struct sp_finding gather_loss(const struct sp_analysis *analysis, enum sp_loss loss, size_t place)
{
    struct sp_finding sum = *find_loss(&analysis->parts[place], loss);
    char others[8 * SP_MAX_STAGES] = "";
    int used = 0;
    int count = 0;
    for (size_t i = 0; i < analysis->stages.count && !isnan(sum.cost); i++) {
        const struct sp_finding *finding = find_loss(&analysis->parts[i], loss);
        if (!finding || i == place || finding->kind != sum.kind || !(finding->cost > 0))
            continue;
        sum.cost += finding->cost;
        sum.at_most |= finding->at_most;
        used += snprintf(others + used, sizeof others - (size_t)used, "%s%u", count++ ? ", " : "",
                         finding->stage);
    }
    char where[96] = "";
    char also[192] = "";
    const struct sp_stage *stage = &analysis->stages.items[place];
    if (analysis->stages.count > 1)
        snprintf(where, sizeof where, "In stage %u (%s to %s): ", stage->number,
                 SP_SECONDS(sp_seconds(stage->start)), SP_SECONDS(sp_seconds(stage->end)));
    if (count)
        snprintf(also, sizeof also, " With the like fault of stage%s %s: %s%s in all (%s of the run).",
                 SP_PLURAL(count), others, sum.at_most ? "up to " : "", SP_SECONDS(sum.cost),
                 SP_SHARE(sum.cost, analysis->account.wall));
    sum.sentence = sp_text_format("%s%s%s", where, sum.sentence, also);
    return sum;
}

static int gather_findings(struct sp_analysis *analysis, const enum sp_loss *order, size_t count, double gaps)
{
    struct sp_findings *findings = &analysis->findings;
    for (size_t i = 0; i < count && findings->count < SP_MAX_FINDINGS; i++) {
        uint32_t place = worst_stage(analysis, order[i]);
        struct sp_finding finding;
        if (order[i] == SP_LOSS_SERIAL)
            finding = sp_explain_serial(&analysis->account);
        else if (order[i] == SP_LOSS_SUBMISSION && 2 * gaps > analysis->account.cost[order[i]])
            finding = explain_gaps(analysis, gaps);
        else if (place != SP_NONE)
            finding = gather_loss(analysis, order[i], place);
        else
            continue;
        if (sp_add_finding(findings, &finding))
            return -ENOMEM;
    }
    if (findings->count)
        return 0;
    struct sp_finding finding = sp_admit_loss(&analysis->account, order[0]);
    return sp_add_finding(findings, &finding);
}

static int call_healthy(struct sp_analysis *analysis, const struct sp_profile *profile, size_t longest,
                        const char *whole)
{
    struct sp_sums sums;
    int status = sp_sums_begin(&sums, profile);
    struct sp_finding finding = {0};
    sums.hardware = analysis->parts[longest].hardware;
    if (sums.hardware == SP_DEVICES && find_loss(&analysis->parts[longest], SP_LOSSES)) {
        finding = gather_loss(analysis, SP_LOSSES, longest);
    } else if (!status) {
        finding = sp_call_healthy(&sums, &analysis->account, whole);
        finding.stage = analysis->stages.count == 1 ? analysis->stages.items->number : 0;
    }
    sp_sums_free(&sums);
    return sp_add_finding(&analysis->findings, &finding);
}

int sp_judge_run(struct sp_analysis *analysis, const struct sp_profile *profile, const struct sp_trace *trace,
                 const char *whole)
{
    struct sp_account *account = &analysis->account;
    size_t longest = 0;
    double gaps = 0;
    for (size_t i = 0; i < analysis->stages.count; i++) {
        sp_account_merge(account, &analysis->parts[i].account);
        longest = analysis->parts[i].makespan > analysis->parts[longest].makespan ? i : longest;
        gaps += sp_is_inner_gap(analysis, i) ? analysis->gaps[i] : 0;
    }
    sp_account_add_pause(account, trace->complete ? SP_LOSS_SUBMISSION : SP_LOSS_UNEXPLAINED, gaps);
    sp_account_add_serial(account, sp_serial_time(analysis, profile, trace));

    enum sp_loss order[SP_LOSSES];
    size_t count = sp_rank_losses(account, order);
    /* A run is not called healthy above a stage that has most of its time and is not. */
    if (!count && 2 * analysis->parts[longest].makespan > account->wall)
        count = sp_rank_losses(&analysis->parts[longest].account, order);
    if (count)
        return gather_findings(analysis, order, count, gaps);
    return sp_may_be_healthy(account) ? call_healthy(analysis, profile, longest, whole) : 0;
}
