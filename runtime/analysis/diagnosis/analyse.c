#include "analysis/diagnosis/steps.h"
#include "base/clock.h"

#include <math.h>
#include <stdio.h>

const char *const sp_cause_names[SP_CAUSES] = {
    "executing", "runtime", "transfers", "scheduling", "dependencies", "communication", "submission",
};

const char *const sp_cause_meanings[SP_CAUSES] = {
    [SP_EXECUTING] = "running kernels",
    [SP_RUNTIME] = "StarPU's work around a task, and callbacks",
    [SP_TRANSFERS] = "waiting for a task's data",
    [SP_SCHEDULING] = "idle: a task was ready, and this worker did not get it",
    [SP_DEPENDENCIES] = "idle: tasks were waiting, and none was ready",
    [SP_COMMUNICATION] = "idle: waiting on another rank",
    [SP_SUBMISSION] = "idle: no submitted task was waiting",
};

double sp_split_total(const struct sp_split *split)
{
    double total = 0;
    for (int cause = 0; cause < SP_CAUSES; cause++)
        total += split->time[cause];
    return total;
}

double sp_analysis_above_bound(const struct sp_analysis *analysis)
{
    double bound = fmax(analysis->critical_path, analysis->area_bound);
    return sp_ratio(fdim(analysis->makespan, bound), bound);
}

struct sp_worker_label sp_worker_label(const struct sp_profile *profile, uint32_t worker)
{
    const struct sp_worker *row = &profile->workers.items[worker];
    struct sp_worker_label label;
    char rank[32] = "";
    if (profile->ranks.count > 1)
        snprintf(rank, sizeof rank, " of rank %d", row->rank);
    /* A name that does not fit is replaced, since cutting it could split a character. */
    if (!row->name ||
        (size_t)snprintf(label.text, sizeof label.text, "%s%s", row->name, rank) >= sizeof label)
        snprintf(label.text, sizeof label.text, "worker %d%s", row->id, rank);
    return label;
}

static int make_rows(struct sp_analysis *analysis, const struct sp_profile *profile)
{
    if (sp_array_extend(&analysis->workers, profile->workers.count) ||
        sp_array_extend(&analysis->ranks, profile->ranks.count) ||
        sp_array_extend(&analysis->kernels, profile->kernels.count) ||
        sp_array_extend(&analysis->iterations, profile->iterations.count) ||
        sp_array_extend(&analysis->regions, profile->timers[SP_REGION].count))
        return -ENOMEM;
    SP_EACH (kernel, analysis->kernels)
        kernel->median = kernel->p99 = kernel->longest = NAN;
    SP_EACH (worker, analysis->workers)
        worker->slowness = NAN;
    SP_EACH (own, analysis->schedule.workers)
        if (own->rank != SP_NONE)
            analysis->ranks.items[own->rank].workers++;
    analysis->task_count = analysis->schedule.task_count;
    analysis->worker_count = analysis->schedule.worker_count;
    return 0;
}

/* Nanoseconds that any program may take to register its data and to shut down. */
#define USUAL_SET_UP_NS 100000000

static int add_caveats(struct sp_analysis *analysis, const struct sp_profile *profile,
                       const struct sp_trace *trace)
{
    bool unlinked = profile->ranks.count > 1 && !trace->ranks_linked, any = analysis->task_count;
    int64_t outside = analysis->schedule.axis.windows - analysis->schedule.axis.length;
    const struct {
        bool applies;
        const char *sentence;
    } caveats[] = {
        {!any && trace->complete, "The trace holds no task: none ended inside a measuring window."},
        {!any && !trace->complete, "The trace holds no task: it ends before the first was saved."},
        {any && !trace->complete,
         "The trace is partial: every figure covers only the tasks that it holds, and the "
         "time of the others counts as idle."},
        {any && !trace->edges_known,
         "Some dependencies are not in the trace: the critical path and the longest chain may be longer, and "
         "the parallelism lower."},
        {any && unlinked, "Sends are not matched with receives: the critical path, the longest chain and the "
                          "parallelism rest on the longest path within one rank."},
        {any && !trace->details_known,
         "The trace is imported, and has no ready times, runtime costs or waits: a task counts as ready when "
         "its last dependency ends, and runtime and transfers count as scheduling."},
        {any && trace->details_known && outside > sp_later(analysis->schedule.axis.length, USUAL_SET_UP_NS),
         "Most of the wall time lies before the first kernel or after the last, outside the makespan and "
         "this diagnosis: time the program's own code with regions (starprof_begin)."},
    };
    if (sp_array_reserve(&analysis->caveats, SP_LENGTH(caveats)))
        return -ENOMEM;
    for (size_t i = 0; i < SP_LENGTH(caveats); i++)
        if (caveats[i].applies)
            analysis->caveats.items[analysis->caveats.count++] = caveats[i].sentence;
    analysis->details_known = trace->details_known;
    analysis->path_partial = !trace->complete || !trace->edges_known || unlinked;
    return 0;
}

int sp_analyse(struct sp_analysis *analysis, const struct sp_profile *profile, const struct sp_trace *trace)
{
    *analysis = (struct sp_analysis){.makespan = NAN,
                                     .critical_path = NAN,
                                     .area_bound = NAN,
                                     .parallelism = NAN,
                                     .starving_region = SP_NONE};
    if (sp_schedule_build(&analysis->schedule, profile, trace) || make_rows(analysis, profile) ||
        add_caveats(analysis, profile, trace))
        return -ENOMEM;
    if (!analysis->task_count)
        return 0;
    if (sp_find_critical_path(analysis, trace) || sp_find_outliers(analysis, profile, trace) ||
        sp_split_time(analysis, profile, trace))
        return -ENOMEM;

    double executing = analysis->split.time[SP_EXECUTING];
    analysis->makespan = sp_seconds(analysis->schedule.axis.length);
    analysis->area_bound = sp_ratio(executing, (double)analysis->worker_count);
    analysis->parallelism = sp_ratio(executing, analysis->critical_path);
    return sp_draw_findings(analysis, profile);
}

void sp_analysis_free(struct sp_analysis *analysis)
{
    sp_schedule_free(&analysis->schedule);
    sp_array_free(&analysis->critical_tasks);
    sp_array_free(&analysis->workers);
    sp_array_free(&analysis->ranks);
    sp_array_free(&analysis->iterations);
    sp_array_free(&analysis->regions);
    sp_array_free(&analysis->kernels);
    sp_array_free(&analysis->classes);
    sp_array_free(&analysis->outliers);
    SP_EACH (finding, analysis->findings)
        free(finding->sentence);
    sp_array_free(&analysis->findings);
    sp_array_free(&analysis->caveats);
}
