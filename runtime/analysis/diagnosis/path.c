/* The critical path and the longest chain. A trace is in topological order, so one pass finds each. */
#include "analysis/diagnosis/steps.h"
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

/* The list has room for the longest chain, which no path exceeds. */
static void follow_path(struct sp_analysis *analysis, const struct sp_trace *trace, const int64_t *weights,
                        uint32_t last)
{
    uint32_t *path = analysis->critical_tasks.items;
    size_t count = 0;
    for (uint32_t at = last; at != SP_NONE; at = sp_heaviest_predecessor(trace, at, weights)) {
        const struct sp_task *task = &trace->tasks.items[at];
        if (task->kind != SP_TASK_EXECUTED)
            continue;
        path[count++] = at;
        analysis->kernels.items[task->kernel].critical_tasks++;
        analysis->kernels.items[task->kernel].critical_time += sp_seconds(task->end - task->start);
    }
    for (size_t i = 0; i < count / 2; i++) {
        uint32_t task = path[i];
        path[i] = path[count - 1 - i];
        path[count - 1 - i] = task;
    }
    analysis->critical_tasks.count = count;
}

int sp_find_critical_path(struct sp_analysis *analysis, const struct sp_trace *trace)
{
    int64_t *weights = calloc(trace->tasks.count, sizeof *weights);
    if (!weights)
        return -ENOMEM;
    analysis->longest_chain = longest_chain(trace, weights);
    int status = sp_array_reserve(&analysis->critical_tasks, analysis->longest_chain);
    if (!status) {
        uint32_t last = sp_weigh_paths(trace, NULL, weights);
        analysis->critical_path = sp_seconds(weights[last]);
        follow_path(analysis, trace, weights, last);
    }
    free(weights);
    return status;
}
