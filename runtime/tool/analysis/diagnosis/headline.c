/* The findings of a run of several stages: those of its stages, and the program's own time between them. */
#include "tool/analysis/diagnosis/faults.h"
#include "tool/analysis/diagnosis/steps.h"
#include "tool/analysis/diagnosis/verdict.h"

#include <stdio.h>

/* The main stages, from `first` to `last`. */
struct body {
    size_t first, last;
    double length;
    struct sp_split split; /* of those stages */
};

static struct body find_body(const struct sp_analysis *analysis)
{
    struct body body = {0};
    sp_find_main_stages(analysis, &body.first, &body.last);
    for (size_t i = body.first; i <= body.last; i++) {
        body.length += analysis->parts[i].makespan + (i > body.first ? analysis->gaps[i] : 0);
        for (int cause = 0; cause < SP_CAUSES; cause++)
            body.split.time[cause] += analysis->parts[i].split.time[cause];
    }
    return body;
}

static const struct sp_finding *find_kind(const struct sp_analysis *part, enum sp_finding_kind kind)
{
    SP_EACH (finding, part->findings)
        if (finding->kind == kind)
            return finding;
    return NULL;
}

/* One finding for a kind: the sentence of the stage where it weighs most, and the gain over all stages. */
static int gather_kind(struct sp_analysis *analysis, enum sp_finding_kind kind)
{
    const struct sp_finding *heaviest = NULL;
    const struct sp_stage *stage = NULL;
    for (size_t i = 0; i < analysis->stages.count; i++) {
        const struct sp_finding *finding = find_kind(&analysis->parts[i], kind);
        if (finding && (!heaviest || finding->weight > heaviest->weight)) {
            heaviest = finding;
            stage = &analysis->stages.items[i];
        }
    }
    if (!heaviest)
        return 0;
    struct sp_finding sum = *heaviest;
    char others[8 * SP_MAX_STAGES] = "", also[192] = "";
    int used = 0, count = 0;
    for (size_t i = 0; i < analysis->stages.count && !isnan(sum.cost); i++) {
        const struct sp_finding *finding = find_kind(&analysis->parts[i], kind);
        if (!finding || finding == heaviest || isnan(finding->cost))
            continue;
        sum.weight = sum.cost += finding->cost;
        sum.at_most |= finding->at_most;
        used += snprintf(others + used, sizeof others - (size_t)used, "%s%u", count++ ? ", " : "",
                         finding->stage);
    }
    if (count)
        snprintf(also, sizeof also, " With the like fault of stage%s %s: %s%s in all (%s of the run).",
                 PLURAL(count), others, sum.at_most ? "up to " : "", SECONDS(sum.cost),
                 SHARE(sum.cost, analysis->makespan));
    sum.sentence =
        sp_text_format("In stage %u (%s to %s): %s%s", stage->number, SECONDS((double)stage->start / 1e9),
                       SECONDS((double)stage->end / 1e9), heaviest->sentence, also);
    return sp_add_finding(analysis, sum);
}

/* Nothing is in flight between two stages, so all of that time is the gain, and needs no replay. */
static int gather_gaps(struct sp_analysis *analysis, const struct body *body)
{
    size_t longest = body->last;
    double time = 0;
    for (size_t i = body->first + 1; i <= body->last; i++) {
        time += analysis->gaps[i];
        longest = analysis->gaps[i] > analysis->gaps[longest] ? i : longest;
    }
    if (!(time > 0))
        return 0;
    const struct sp_stage *stage = &analysis->stages.items[longest];
    char *sentence = sp_text_format(
        "Slow submission between stages: no task was in flight for %s between stages %u and %u, the longest "
        "such pause; shorten what the program does there, or overlap it with tasks. Expected gain: %s (%s of "
        "the run).",
        SECONDS(analysis->gaps[longest]), stage[-1].number, stage->number, SECONDS(time),
        SHARE(time, analysis->makespan));
    return sp_add_finding(
        analysis, (struct sp_finding){
                      .kind = SP_FINDING_SUBMITTER, .cost = time, .weight = time, .sentence = sentence});
}

/* Keeps the heaviest findings that are worth naming, and lost cores rather than none. */
static void keep_heaviest(struct sp_analysis *analysis, const struct body *body)
{
    sp_sort_findings(analysis);
    struct sp_finding *findings = analysis->findings.items;
    bool busy = sp_keeps_workers_busy(&body->split);
    bool healthy = busy && (!findings || findings->weight < SP_WORTH_A_VERDICT * body->length);
    size_t kept = 0;
    SP_EACH (finding, analysis->findings) {
        bool wanted = healthy ? finding->kind == SP_FINDING_SHARED_CORES ||
                                    (finding->kind == SP_FINDING_THROTTLE &&
                                     finding->weight >= SP_WORTH_NAMING * body->length)
                              : !kept || finding->weight >= SP_WORTH_NAMING * body->length;
        if (wanted && kept < SP_MAX_FINDINGS)
            findings[kept++] = *finding;
        else
            free(finding->sentence);
    }
    analysis->findings.count = kept;
}

/* A stage that one kind of device limits is healthy, although the other workers are idle. */
static int gather_device_limit(struct sp_analysis *analysis, const struct body *body)
{
    for (size_t i = body->first; i <= body->last; i++) {
        const struct sp_finding *finding = find_kind(&analysis->parts[i], SP_FINDING_HEALTHY);
        if (!finding || analysis->parts[i].makespan < body->length / 2 ||
            sp_limiting_kind(&analysis->parts[i]) == SP_NONE)
            continue;
        struct sp_finding copy = *finding;
        copy.sentence = sp_text_format("In stage %u: %s", finding->stage, finding->sentence);
        return sp_add_finding(analysis, copy);
    }
    return 0;
}

int sp_gather_findings(struct sp_analysis *analysis, const struct sp_profile *profile,
                       const struct sp_trace *trace)
{
    if (sp_missed_tasks(profile))
        return 0;
    struct body body = find_body(analysis);
    struct sp_sharing sharing;
    int status = sp_sharing_find(&sharing, profile);
    for (enum sp_finding_kind kind = 0; !status && kind < SP_FINDING_HEALTHY; kind++)
        status = gather_kind(analysis, kind);
    if (!status && trace->complete)
        status = gather_gaps(analysis, &body);
    if (status)
        return status;
    keep_heaviest(analysis, &body);
    if (analysis->findings.count || !trace->complete || trace->workers_changed ||
        !(sp_split_total(&body.split) > 0))
        return 0;
    if (!sp_keeps_workers_busy(&body.split))
        return gather_device_limit(analysis, &body);
    return sp_call_healthy(analysis, profile, &body.split, "run", sharing.known, 0);
}
