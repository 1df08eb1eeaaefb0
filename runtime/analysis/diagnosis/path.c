/* The critical path and the longest chain. A trace is in topological order, so one pass finds each. */
#include "analysis/diagnosis/steps.h"
#include "analysis/heaviest_path.h"
#include "base/clock.h"

static size_t longest_chain(const struct sp_trace *trace, int64_t *lengths)
{
    int64_t longest = 0;
    for (size_t i = 0; i < trace->tasks.count; i++) {
        uint32_t before = sp_heaviest_predecessor(trace, i, lengths);
        lengths[i] =
            (before == SP_NONE ? 0 : lengths[before]) + (trace->tasks.items[i].kind == SP_TASK_EXECUTED);
        longest = sp_later(longest, lengths[i]);
    }
    return (size_t)longest;
}

int sp_find_critical_path(struct sp_analysis *analysis, const struct sp_trace *trace)
{
    int64_t *lengths = calloc(trace->tasks.count, sizeof *lengths);
    if (!lengths)
        return -ENOMEM;
    analysis->longest_chain = longest_chain(trace, lengths);
    free(lengths);

    struct sp_path path;
    int status = sp_find_heaviest_path(&path, trace, NULL);
    if (!status)
        status = sp_array_reserve(&analysis->critical_tasks, path.tasks.count);
    analysis->critical_path = sp_seconds(path.weight);
    for (size_t i = 0; !status && i < path.tasks.count; i++) {
        const struct sp_task *task = &trace->tasks.items[path.tasks.items[i]];
        analysis->critical_tasks.items[analysis->critical_tasks.count++] = path.tasks.items[i];
        analysis->kernels.items[task->kernel].critical_tasks++;
        analysis->kernels.items[task->kernel].critical_time += sp_seconds(task->end - task->start);
    }
    sp_array_free(&path.tasks);
    return status;
}
