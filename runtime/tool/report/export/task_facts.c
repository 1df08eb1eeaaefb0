#include "tool/report/export/task_facts.h"

int sp_task_facts_build(struct sp_task_facts *facts, const struct sp_profile *profile,
                        const struct sp_trace *trace)
{
    size_t count = trace->tasks.count + 1;
    *facts = (struct sp_task_facts){.trace = trace};
    if (sp_measure(&facts->analysis, profile, trace))
        return -ENOMEM;
    facts->marks = calloc(count, sizeof *facts->marks);
    facts->predecessors = calloc(count, sizeof *facts->predecessors);
    facts->visited_for = calloc(count, sizeof *facts->visited_for);
    if (!facts->marks || !facts->predecessors || !facts->visited_for)
        return -ENOMEM;
    SP_EACH (task, facts->analysis.critical_tasks)
        facts->marks[*task] |= SP_MARK_CRITICAL;
    SP_EACH (outlier, facts->analysis.outliers)
        if (!outlier->warm_up)
            facts->marks[outlier->task] |= SP_MARK_OUTLIER;
    return 0;
}

void sp_task_facts_free(struct sp_task_facts *facts)
{
    sp_analysis_free(&facts->analysis);
    free(facts->marks);
    free(facts->predecessors);
    free(facts->visited_for);
}

/* Queues the predecessors of `from` that are new to this search, while the queue is shorter than `limit`. */
static void queue_predecessors(struct sp_task_facts *facts, uint32_t task, uint32_t from, size_t limit)
{
    size_t count;
    const uint32_t *predecessors = sp_trace_predecessors(facts->trace, from, &count);
    for (size_t i = 0; i < count && !facts->has_more; i++) {
        if (facts->visited_for[predecessors[i]] == task + 1)
            continue;
        facts->visited_for[predecessors[i]] = task + 1;
        facts->has_more = facts->predecessor_count == limit;
        if (!facts->has_more)
            facts->predecessors[facts->predecessor_count++] = predecessors[i];
    }
}

static int compare_indexes(const void *left, const void *right)
{
    return SP_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void sp_find_predecessors(struct sp_task_facts *facts, uint32_t task)
{
    facts->predecessor_count = 0;
    facts->has_more = false;
    queue_predecessors(facts, task, task, SIZE_MAX);
    size_t limit = facts->predecessor_count + SP_MAX_INDIRECT_PREDECESSORS, kept = 0;
    for (size_t i = 0; i < facts->predecessor_count; i++) {
        uint32_t found = facts->predecessors[i];
        if (facts->trace->tasks.items[found].kind == SP_TASK_EXECUTED)
            facts->predecessors[kept++] = found;
        else
            queue_predecessors(facts, task, found, limit);
    }
    facts->predecessor_count = kept;
    qsort(facts->predecessors, kept, sizeof *facts->predecessors, compare_indexes);
}
