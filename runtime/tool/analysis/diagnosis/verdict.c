#include "tool/analysis/diagnosis/verdict.h"

#include "tool/analysis/diagnosis/faults.h"

#include <stdio.h>

const char *sp_finding_name(enum sp_finding_kind kind)
{
    static const char *const names[SP_FINDING_KINDS] = {
        [SP_FINDING_CHAIN] = "dependencies",
        [SP_FINDING_SUBMITTER] = "submission",
        [SP_FINDING_WAITS] = "waits",
        [SP_FINDING_TAIL] = "tail",
        [SP_FINDING_SCHEDULING] = "scheduling",
        [SP_FINDING_GRANULARITY] = "runtime",
        [SP_FINDING_TRANSFERS] = "transfers",
        [SP_FINDING_RANKS] = "communication",
        [SP_FINDING_OUTLIERS] = "outliers",
        [SP_FINDING_WARM_UP] = "warm_up",
        [SP_FINDING_SLOW_WORKER] = "slow_worker",
        [SP_FINDING_SHARED_CORES] = "shared_cores",
        [SP_FINDING_THROTTLE] = "throttle",
        [SP_FINDING_MEMORY] = "memory",
        [SP_FINDING_PLACEMENT] = "placement",
        [SP_FINDING_HEALTHY] = "healthy",
    };
    return names[kind];
}

int sp_add_finding(struct sp_analysis *analysis, struct sp_finding finding)
{
    struct sp_finding *added = finding.sentence ? sp_array_push(&analysis->findings) : NULL;
    if (!added) {
        free(finding.sentence);
        return -ENOMEM;
    }
    *added = finding;
    return 0;
}

void sp_sort_findings(struct sp_analysis *analysis)
{
    struct sp_finding *findings = analysis->findings.items;
    for (size_t i = 1; i < analysis->findings.count; i++) {
        struct sp_finding moved = findings[i];
        size_t place = i;
        for (; place && findings[place - 1].weight < moved.weight; place--)
            findings[place] = findings[place - 1];
        findings[place] = moved;
    }
}

static unsigned only_stage(const struct sp_analysis *analysis)
{
    return analysis->stages.count == 1 ? analysis->stages.items[0].number : 0;
}

int sp_call_healthy(struct sp_analysis *analysis, const struct sp_profile *profile,
                    const struct sp_split *split, const char *whole, bool cores_known, double gain)
{
    size_t kernel = SP_HEAVIEST_KERNEL(analysis, time);
    double kernels = 0;
    SP_EACH (row, analysis->kernels)
        kernels += row->time;
    bool has_cores = false;
    SP_EACH (worker, profile->workers)
        has_cores |= !sp_worker_is_device(worker);
    char more[160] = "";
    if (gain >= SP_WORTH_MORE_WORKERS * analysis->makespan)
        snprintf(more, sizeof more, ", or add %s would gain up to %s",
                 has_cores ? "workers: twice as many, on cores of their own," : "devices: twice as many",
                 SECONDS(gain));
    char *sentence = sp_text_format(
        "The %s is healthy%s: workers ran kernels %s of the time; to go faster, speed up %s (%s of the "
        "kernels' "
        "time)%s.",
        whole, cores_known ? "" : ", if its workers had their cores to themselves, which it does not record",
        SHARE(split->time[SP_EXECUTING], sp_split_total(split)), profile->kernels.items[kernel].name,
        SHARE(analysis->kernels.items[kernel].time, kernels), more);
    return sp_add_finding(
        analysis,
        (struct sp_finding){.kind = SP_FINDING_HEALTHY, .stage = only_stage(analysis), .sentence = sentence});
}

int sp_admit_idleness(struct sp_analysis *analysis)
{
    static const enum sp_finding_kind kinds[SP_CAUSES] = {
        [SP_RUNTIME] = SP_FINDING_GRANULARITY,   [SP_TRANSFERS] = SP_FINDING_TRANSFERS,
        [SP_SCHEDULING] = SP_FINDING_SCHEDULING, [SP_DEPENDENCIES] = SP_FINDING_CHAIN,
        [SP_COMMUNICATION] = SP_FINDING_RANKS,   [SP_SUBMISSION] = SP_FINDING_SUBMITTER};
    const double *time = analysis->split.time, total = sp_split_total(&analysis->split);
    int cause = SP_RUNTIME;
    for (int other = cause + 1; other < SP_CAUSES; other++)
        cause = time[other] > time[cause] ? other : cause;
    char *sentence =
        sp_text_format("Workers ran kernels only %s of the time, and %s went to %s (%s). No single "
                       "remedy that starprof knows would gain much, so none is advised.",
                       SHARE(time[SP_EXECUTING], total), SHARE(time[cause], total), sp_cause_names[cause],
                       sp_cause_meanings[cause]);
    return sp_add_finding(analysis, (struct sp_finding){.kind = kinds[cause],
                                                        .stage = only_stage(analysis),
                                                        .cost = NAN,
                                                        .weight = SP_WORTH_NAMING * analysis->makespan,
                                                        .sentence = sentence});
}
