/*
 * The findings of a large run. Each stage's account is exact, and says which losses get a finding. A few
 * slices are then diagnosed as any interval is, and their gain for a second of lost time is taken for the
 * stage's.
 */
#include "core/base/clock.h"
#include "tool/analysis/diagnosis/faults.h"
#include "tool/analysis/diagnosis/steps.h"
#include "tool/analysis/samples/naming.h"
#include "tool/analysis/slices/steps.h"
#include "tool/model/parallel.h"

#include <string.h>

/* The slices that are replayed in a run of one stage. Several stages share them, and have one at least. */
#define MOST_REPLAYED 6

struct replayed {
    struct sp_interval interval;
    struct sp_account account;
    struct sp_findings findings;
    struct sp_error error;
};

struct replays {
    const struct sp_run *run;
    const enum sp_loss *losses; /* the stage's, ranked */
    size_t loss_count;
    struct replayed items[MOST_REPLAYED];
    size_t count;
};

static int compare_losses(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_slice_loss *)left)->interval.from,
                      ((const struct sp_slice_loss *)right)->interval.from);
}

/* They lie at equal steps of the stage's lost time, so that each stands for as much of it. */
static void choose_intervals(struct replays *replays, const struct sp_total *total, size_t place,
                             size_t count)
{
    const struct sp_stage *stage = &total->analysis->stages.items[place];
    double all = 0, passed = 0;
    SP_EACH (loss, total->losses)
        all += loss->stage == place ? loss->weight : 0;
    size_t step = 0;
    SP_EACH (loss, total->losses) {
        double weight = loss->stage == place ? loss->weight : 0;
        for (passed += weight;
             weight > 0 && step < count && passed >= all * ((double)step + 0.5) / (double)count; step++) {
            struct sp_interval own = loss->interval;
            double share = 1 - (passed - all * ((double)step + 0.5) / (double)count) / weight;
            int64_t instant = own.from + (int64_t)(share * (double)(own.to - own.from));
            struct sp_interval chosen =
                sp_run_around(replays->run, (struct sp_interval){stage->start, stage->end}, instant,
                              sp_records_of_replay(replays->run));
            if (!replays->count || chosen.from > replays->items[replays->count - 1].interval.to)
                replays->items[replays->count++].interval = chosen;
        }
    }
}

static int replay(void *context, size_t job, void *state)
{
    (void)state;
    struct replays *replays = context;
    struct replayed *own = &replays->items[job];
    struct sp_profile profile = {0};
    struct sp_trace slice = {0};
    struct sp_analysis analysis = {0};
    int status = sp_profile_merge(&profile, &replays->run->profile);
    status =
        status ? status : sp_run_load_slice(&slice, &profile, replays->run, own->interval, true, &own->error);
    slice.part.cuts_tasks = true;
    slice.part.cut.losses = replays->losses;
    slice.part.cut.loss_count = replays->loss_count;
    status = status ? status : sp_analyse_with_samples(&analysis, &profile, &slice);
    if (!status && analysis.parts) {
        own->account = analysis.parts->account;
        own->findings = analysis.parts->findings;
        analysis.parts->findings.count = 0;
    }
    sp_analysis_free(&analysis);
    sp_trace_free(&slice);
    sp_profile_free(&profile);
    return status;
}

static int run_replays(struct replays *replays, struct sp_error *error)
{
    size_t threads = sp_most_records() / sp_records_of_replay(replays->run);
    int status = sp_run_jobs(
        &(struct sp_jobs){.count = replays->count,
                          .threads = threads < sp_usable_threads() ? threads : sp_usable_threads(),
                          .context = replays,
                          .work = replay});
    for (size_t i = 0; status && i < replays->count; i++)
        if (*replays->items[i].error.text)
            *error = replays->items[i].error;
    return status;
}

static const struct sp_finding *finding_of(const struct replayed *replayed, enum sp_loss loss)
{
    SP_EACH (finding, replayed->findings)
        if (finding->loss == loss)
            return finding;
    return NULL;
}

/* By which slices are chosen. */
static double weight_of(const struct sp_account *account)
{
    return account->wall - account->executing + SP_LEAST_LOSS * account->wall;
}

/*
 * The slices' mean gain from that kind of finding, for each second of weight. A slice whose replay is in
 * doubt tells nothing, and if most are, this is NAN.
 */
static double yield_of(const struct replays *replays, enum sp_loss loss, enum sp_finding_kind kind)
{
    double yield = 0;
    size_t telling = 0;
    for (size_t i = 0; i < replays->count; i++) {
        const struct sp_finding *finding = finding_of(&replays->items[i], loss);
        double weight = weight_of(&replays->items[i].account);
        if (!(weight > 0) || (finding && isnan(finding->cost)))
            continue;
        telling++;
        yield += finding && finding->kind == kind ? finding->cost / weight : 0;
    }
    return 2 * telling >= replays->count ? sp_ratio(yield, (double)telling) : NAN;
}

/* The slice that tells most about the loss, or NULL if none has a finding for it. */
static const struct replayed *best_slice(const struct replays *replays, enum sp_loss loss)
{
    const struct replayed *best = NULL;
    double best_yield = -1;
    for (size_t i = 0; i < replays->count; i++) {
        const struct sp_finding *own = finding_of(&replays->items[i], loss);
        double yield = own ? fmax(yield_of(replays, loss, own->kind), 0) : -1;
        if (own && (yield > best_yield ||
                    (yield == best_yield && own->cost > fmax(finding_of(best, loss)->cost, 0)))) {
            best = &replays->items[i];
            best_yield = yield;
        }
    }
    return best;
}

/* The stage's own sums word the finding if they can, and if no samples would add to it. */
static struct sp_finding extend_finding(const struct replays *replays, const struct sp_evidence *evidence,
                                        enum sp_loss loss, struct sp_whole whole)
{
    const struct sp_account *account = &evidence->analysis->account;
    const struct replayed *best = best_slice(replays, loss);
    const struct sp_finding *own = best ? finding_of(best, loss) : NULL;
    bool from_sums = !own || (sp_sums_explain(loss) && !sp_run_size(replays->run->folder, "samples"));
    struct sp_finding finding = from_sums ? sp_explain_loss(&evidence->sums, loss) : *own;
    char gain[160] = "";
    double yield = own ? yield_of(replays, loss, own->kind) : NAN;
    finding.cost = NAN;
    if (own && yield > 0) {
        finding.at_most = own->at_most;
        finding.cost = fmin(yield * weight_of(account), account->wall);
        snprintf(gain, sizeof gain, " Expected gain for the %s, from %zu slice%s: %s %s (%s).", whole.name,
                 replays->count, SP_PLURAL(replays->count), finding.at_most ? "up to" : "about",
                 SP_SECONDS(finding.cost), SP_SHARE(finding.cost, whole.time));
    }
    char *words = finding.sentence;
    if (!from_sums) {
        finding.sentence =
            sp_text_format("%s All that is of the slice from %.6f to %.6f s.%s", words,
                           sp_seconds(best->interval.from), sp_seconds(best->interval.to), gain);
    } else if (words) {
        finding.sentence = sp_text_format("%s%s", words, *gain ? gain : " No gain is claimed.");
        free(words);
    }
    return finding;
}

static int draw_findings(struct sp_analysis *part, const struct replays *replays, struct sp_whole whole)
{
    const enum sp_loss *order = replays->losses;
    struct sp_evidence evidence;
    int status = sp_gather_evidence(&evidence, part, &replays->run->profile, &replays->run->trace);
    for (size_t i = 0; !status && i < replays->loss_count && part->findings.count < SP_MAX_FINDINGS; i++) {
        struct sp_finding finding = extend_finding(replays, &evidence, order[i], whole);
        /* A slice keeps a finding that has no gain only where it has reason to. */
        bool counts = isnan(finding.cost) ? best_slice(replays, order[i]) != NULL
                                          : finding.cost > SP_WORTH_NAMING * part->makespan;
        if (counts || !sp_needs_gain(order, i))
            status = sp_add_finding(&part->findings, &finding);
        else
            free(finding.sentence);
    }
    if (!status && !part->findings.count) {
        struct sp_finding finding = sp_admit_loss(&part->account, order[0]);
        status = sp_add_finding(&part->findings, &finding);
    }
    SP_EACH (finding, part->findings)
        finding->stage = part->stages.items->number;
    sp_evidence_free(&evidence);
    return status;
}

static int judge_stage(const struct sp_total *total, size_t place, struct sp_whole whole,
                       struct sp_error *error)
{
    struct sp_analysis *part = &total->analysis->parts[place];
    const struct sp_run *run = total->run;
    enum sp_loss order[SP_LOSSES];
    int status = sp_judge_stage(part, &run->profile, &run->trace, (struct sp_whole){0});
    if (status || !whole.name || !(part->account.wall > 0))
        return status;
    size_t count = sp_rank_losses(&part->account, order);
    if (!count)
        return sp_judge_stage(part, &run->profile, &run->trace, whole);

    struct replays *replays = calloc(1, sizeof *replays);
    if (!replays)
        return -ENOMEM;
    replays->run = run;
    replays->losses = order;
    replays->loss_count = count;
    double share = sp_ratio(part->makespan, total->analysis->makespan);
    choose_intervals(replays, total, place,
                     (size_t)fmax(1, fmin(round(share * MOST_REPLAYED), MOST_REPLAYED)));
    status = run_replays(replays, error);
    status = status ? status : draw_findings(part, replays, whole);
    for (size_t i = 0; i < replays->count; i++)
        sp_findings_free(&replays->items[i].findings);
    free(replays);
    return status;
}

int sp_judge_total(const struct sp_total *total, struct sp_error *error)
{
    struct sp_analysis *analysis = total->analysis;
    const struct sp_run *run = total->run;
    size_t count = analysis->stages.count;
    const char *name = sp_name_of_whole(&run->trace, count);
    if (count == 1 && !(analysis->parts = calloc(1, sizeof *analysis->parts)))
        return -ENOMEM;
    sp_array_sort(&total->losses, compare_losses);
    int status = 0;
    for (size_t i = 0; !status && i < count; i++) {
        struct sp_whole whole = {sp_stage_is_brief(analysis, i) ? NULL : "stage",
                                 analysis->parts[i].makespan};
        if (count == 1)
            whole = (struct sp_whole){name, sp_share_only_stage(analysis, &run->profile, &run->trace)};
        status = judge_stage(total, i, whole, error);
    }
    return status ? status : sp_judge_run(analysis, &run->profile, &run->trace, name);
}
