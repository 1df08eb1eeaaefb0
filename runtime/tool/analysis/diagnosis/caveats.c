/* The notes under the findings: what the figures leave out, and what they cannot tell. */
#include "tool/analysis/diagnosis/steps.h"

#include "core/model/totals.h"

int sp_add_caveat(struct sp_analysis *analysis, char *sentence)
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
    bool unmeasured = sp_has_unmeasured_tasks(profile);
    const struct {
        bool applies;
        const char *sentence;
    } caveats[] = {
        {unmeasured, "Tasks could not be measured: see the notes."},
        {!any && !unmeasured && trace->complete,
         "The trace holds no task: none ended inside a measuring window."},
        {!any && !unmeasured && !trace->complete,
         "The trace holds no task: it ends before the first was saved."},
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
         "the parallelism lower. No verdict names a chain."},
        {any && unlinked && !analysis->is_summed,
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
        {any && trace->part.cuts_tasks && !analysis->is_summed,
         "Tasks were in flight at an end of this interval, and only those that ended inside it count: near "
         "its ends the workers look more idle than they were."},
    };
    int status = 0;
    for (size_t i = 0; !status && i < SP_LENGTH(caveats); i++)
        if (caveats[i].applies)
            status = sp_add_caveat(analysis, sp_text_format("%s", caveats[i].sentence));
    return status;
}

int sp_add_caveats(struct sp_analysis *analysis, const struct sp_profile *profile,
                   const struct sp_trace *trace)
{
    int status = add_missing_data(analysis, profile, trace);
    struct sp_timing_doubt doubt = sp_doubt_device_times(profile);
    if (!status && *doubt.text)
        status = sp_add_caveat(analysis, sp_text_format("%s", doubt.text));
    return status;
}
