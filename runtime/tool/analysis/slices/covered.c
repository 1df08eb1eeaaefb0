/* The part of a run that was cut short in which no task is missing. */
#include "core/base/clock.h"
#include "tool/analysis/slices/steps.h"
#include "tool/analysis/sort.h"

#include <math.h>

/* The probe writes what all threads have recorded within this time, and full frames sooner. */
#define WRITING_PERIOD_NS 500000000

/* INT64_MIN if the rank has no trace. A task that never ended is in none, so its worker would look idle. */
static int64_t covered_by(const struct sp_run *run, const struct sp_rank *rank)
{
    struct sp_extent time = SP_NO_EXTENT;
    SP_EACH (window, run->trace.windows)
        if (window->rank == rank->rank)
            sp_extent_widen(&time, window->begin, window->end);
    if (time.least > time.most)
        return INT64_MIN;
    int64_t covered = rank->complete ? INT64_MAX : time.most - WRITING_PERIOD_NS;
    SP_EACH (task, run->profile.running)
        if (task->rank == rank->rank)
            covered =
                sp_earlier(covered, time.least + llround(1e9 * fmin(fdim(rank->wall, task->time), 1e8)));
    return covered;
}

int sp_run_keep_covered(struct sp_run *run, struct sp_error *error)
{
    struct sp_trace *trace = &run->trace;
    if (trace->complete || trace->has_holes || trace->part.stage_ends.count || sp_lacks_ranks(&run->profile))
        return 0;
    int64_t covered = INT64_MAX;
    SP_EACH (rank, run->profile.ranks)
        covered = sp_earlier(covered, covered_by(run, rank));
    struct sp_stages stages;
    if (sp_run_stages(&stages, run))
        return sp_explain_memory(-ENOMEM, run, error);
    /* A brief beginning says little of the run, and leaves out most of what the timeline could show. */
    if (!stages.count || covered == INT64_MAX || covered < stages.items->start + WRITING_PERIOD_NS)
        return 0;
    struct sp_trace part;
    int status = sp_narrow_trace(&part, trace, &stages, (struct sp_interval){INT64_MIN, covered});
    sp_trace_free(trace);
    *trace = part;
    trace->complete = trace->part.cuts_tasks = true;
    /* What follows the last task that ended is no serial code: the tasks that never did are missing. */
    int64_t last_end =
        sp_run_is_large(run) ? sp_earlier(covered, stages.items[stages.count - 1].end) : INT64_MIN;
    SP_EACH (task, trace->tasks)
        last_end = task->kind == SP_TASK_EXECUTED ? sp_later(last_end, task->end) : last_end;
    SP_EACH (window, trace->windows)
        window->end = sp_clamp(last_end, window->begin, window->end);
    sp_profile_add_note(
        &run->profile,
        "The run was cut short. Its diagnosis covers the first %s, for which the trace lacks no task.",
        SP_SECONDS(sp_seconds(sp_later(last_end, 0))));
    return sp_explain_memory(status, run, error);
}
