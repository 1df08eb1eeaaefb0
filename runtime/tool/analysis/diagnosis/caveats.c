/* The notes under the findings: what the figures leave out, and what they cannot tell. */
#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "tool/analysis/diagnosis/faults.h"
#include "tool/analysis/diagnosis/steps.h"

#include <stdio.h>

/* Seconds that any program may take to register its data and to shut down. */
#define USUAL_SET_UP 0.1

/* Shares of the measured time, and of the kernels' time. */
#define LONG_SET_UP 0.25
#define NOTABLE_KERNEL 0.05

int64_t sp_missed_tasks(const struct sp_profile *profile)
{
    int64_t missed = 0;
    SP_EACH (rank, profile->ranks)
        missed += sp_later(0, sp_earlier(rank->missed_tasks, INT32_MAX));
    return missed;
}

/* Takes over the sentence, which is NULL without memory. */
static int add(struct sp_analysis *analysis, char *sentence)
{
    char **caveat = sentence ? sp_array_push(&analysis->caveats) : NULL;
    if (!caveat) {
        free(sentence);
        return -ENOMEM;
    }
    *caveat = sentence;
    return 0;
}

static int add_missing_data(struct sp_analysis *analysis, const struct sp_profile *profile,
                            const struct sp_trace *trace)
{
    bool unlinked = profile->ranks.count > 1 && !trace->ranks_linked, any = analysis->task_count;
    const struct {
        bool applies;
        const char *sentence;
    } caveats[] = {
        {!any && trace->complete, "The trace holds no task: none ended inside a measuring window."},
        {!any && !trace->complete, "The trace holds no task: it ends before the first was saved."},
        {any && sp_missed_tasks(profile), "There is no verdict, as StarPU ran tasks that starprof did not "
                                          "see. Their time counts as idle below."},
        {any && !trace->complete,
         "The trace is partial: every figure covers only the tasks that it holds, and the time of the others "
         "counts as idle. No verdict rests on idle time."},
        {any && trace->workers_changed,
         "StarPU was started more than once, with different workers, and a worker counts as idle while it "
         "was "
         "absent. No verdict rests on idle time: measure each start in a run of its own."},
        {any && !trace->edges_known,
         "Some dependencies are not in the trace: the critical path and the longest chain may be longer, and "
         "the parallelism lower. No verdict rests on them."},
        {any && unlinked,
         "Sends are not matched with receives: the critical path, the longest chain and the "
         "parallelism rest on the longest path within one rank. No verdict rests on messages."},
        {any && trace->waits_missed && trace->details_known,
         "Some of the program's waits are not in the trace, and count as its own code. No verdict rests on "
         "them."},
        {any && !trace->details_known && analysis->fetches_known,
         "The trace is imported, and has no ready times, runtime costs or waits of the program: a task "
         "counts "
         "as ready when its last dependency ends, and runtime counts as scheduling."},
        {any && !analysis->fetches_known,
         "The trace is imported, and has no ready times, runtime costs or waits: a task counts as ready when "
         "its last dependency ends, and runtime and transfers count as scheduling."},
        {any && trace->part.cuts_tasks,
         "Tasks were in flight at an end of this interval, and only those that ended inside it count: near "
         "its ends the workers look more idle than they were."},
    };
    int status = 0;
    for (size_t i = 0; !status && i < SP_LENGTH(caveats); i++)
        if (caveats[i].applies)
            status = add(analysis, sp_text_format("%s", caveats[i].sentence));
    return status;
}

static int add_set_up(struct sp_analysis *analysis, const struct sp_trace *trace)
{
    if (!trace->details_known || !trace->complete || !analysis->stages.count)
        return 0;
    size_t first, last;
    sp_find_main_stages(analysis, &first, &last);
    double measured = sp_seconds(analysis->schedule.axis.windows), outside = measured - analysis->makespan;
    for (size_t i = 1; i < analysis->stages.count; i++)
        outside += i <= first || i > last ? analysis->gaps[i] : 0;
    if (!(outside > USUAL_SET_UP && outside > LONG_SET_UP * measured))
        return 0;
    char where[96] = "before the first kernel or after the last, outside the makespan and";
    if (first || last + 1 < analysis->stages.count)
        snprintf(where, sizeof where, "before stage %u or after stage %u, with no task in flight, outside",
                 analysis->stages.items[first].number, analysis->stages.items[last].number);
    return add(
        analysis,
        sp_text_format("%s of the wall time (%s) lies %s these findings: time the program's own code "
                       "with regions (starprof_begin)%s.",
                       SHARE(outside, measured), SECONDS(outside), where,
                       trace->samples.counters ? "" : ", or find its functions with starprof run --sample"));
}

/* Of the kernel's classes of like tasks, the one whose longest task is furthest above its median. */
static const struct sp_task_class *widest_class(const struct sp_analysis *analysis, size_t kernel)
{
    const struct sp_task_class *widest = NULL;
    SP_EACH (task_class, analysis->classes)
        if (task_class->kernel == kernel && task_class->time.max > 2 * task_class->median &&
            (!widest || task_class->time.max - task_class->median > widest->time.max - widest->median))
            widest = task_class;
    return widest;
}

static int add_varying(struct sp_analysis *analysis, const struct sp_profile *profile)
{
    const struct sp_kernel_analysis *kernels = analysis->kernels.items;
    const struct sp_task_class *shown = NULL;
    size_t count = 0;
    for (size_t i = 0; i < analysis->kernels.count; i++) {
        bool notable =
            kernels[i].varies && kernels[i].time > NOTABLE_KERNEL * analysis->split.time[SP_EXECUTING];
        const struct sp_task_class *widest = notable ? widest_class(analysis, i) : NULL;
        count += widest != NULL;
        if (widest && (!shown || kernels[i].time > kernels[shown->kernel].time))
            shown = widest;
    }
    if (!shown)
        return 0;
    char others[64] = "", where[192] = "";
    if (kernels[shown->kernel].longest_on)
        snprintf(where, sizeof where, ", and longest on %s",
                 sp_worker_label(profile, kernels[shown->kernel].longest_on - 1).text);
    if (count > 1)
        snprintf(others, sizeof others, ", as do those of %zu more kernel%s", count - 1,
                 count > 2 ? "s" : "");
    return add(
        analysis,
        sp_text_format("The times of %s vary (up to %s among like tasks of usually %s%s)%s. Nothing tells a "
                       "larger task from a slower one there, so nobody is blamed; set task->flops to tell "
                       "them apart.",
                       profile->kernels.items[shown->kernel].name,
                       sp_shown(SP_UNIT_SECONDS, shown->time.max).text,
                       sp_shown(SP_UNIT_SECONDS, shown->median).text, where, others));
}

/* Not of a GPU's streams, whose tasks may be waiting for each other's functions. */
static int add_launches(struct sp_analysis *analysis, const struct sp_profile *profile)
{
    double device = 0, launch = 0;
    SP_EACH (worker, profile->workers) {
        if (worker->device > 0 && !isnan(worker->launch) && !sp_shares_device(profile, worker)) {
            device += worker->device;
            launch += worker->launch;
        }
    }
    if (!(device < SP_MOSTLY_LAUNCHING * (device + launch)))
        return 0;
    return add(
        analysis,
        sp_text_format("The causes and bounds take a GPU's task for as long as it held its worker. By the "
                       "GPU's own clock, %s of that is launch overhead.",
                       SHARE(launch, device + launch)));
}

int sp_add_caveats(struct sp_analysis *analysis, const struct sp_profile *profile,
                   const struct sp_trace *trace)
{
    int status = add_missing_data(analysis, profile, trace);
    struct sp_timing_doubt doubt = sp_doubt_device_times(profile);
    if (!status && *doubt.text)
        status = add(analysis, sp_text_format("%s", doubt.text));
    status = status ? status : add_launches(analysis, profile);
    status = status ? status : add_set_up(analysis, trace);
    return status ? status : add_varying(analysis, profile);
}
