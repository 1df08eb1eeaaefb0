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
    facts->visited_in = calloc(count, sizeof *facts->visited_in);
    if (!facts->marks || !facts->predecessors || !facts->visited_in)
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
    free(facts->visited_in);
    sp_array_free(&facts->earlier);
    sp_array_free(&facts->first_earlier);
    sp_array_free(&facts->numbers);
}

/* Queues the predecessors of `from` that are new to this search, while the queue is shorter than `limit`. */
static void queue_predecessors(struct sp_task_facts *facts, uint32_t from, size_t limit)
{
    size_t count;
    const uint32_t *predecessors = sp_trace_predecessors(facts->trace, from, &count);
    for (size_t i = 0; i < count && !facts->has_more; i++) {
        if (facts->visited_in[predecessors[i]] == facts->searches)
            continue;
        facts->visited_in[predecessors[i]] = facts->searches;
        facts->has_more = facts->predecessor_count == limit;
        if (!facts->has_more)
            facts->predecessors[facts->predecessor_count++] = predecessors[i];
    }
}

/* Leaves all that it met in `predecessors`, with or without a kernel. */
static void search(struct sp_task_facts *facts, uint32_t task)
{
    facts->predecessor_count = 0;
    facts->has_more = false;
    facts->searches++;
    queue_predecessors(facts, task, SIZE_MAX);
    size_t limit = facts->predecessor_count + SP_MAX_INDIRECT_PREDECESSORS;
    for (size_t i = 0; i < facts->predecessor_count; i++)
        if (facts->trace->tasks.items[facts->predecessors[i]].kind != SP_TASK_EXECUTED)
            queue_predecessors(facts, facts->predecessors[i], limit);
}

static int compare_numbers(const void *left, const void *right)
{
    return SP_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Gives how many are left. Most tasks have two or three, for which qsort is slow. */
static size_t sort_distinct(uint32_t *numbers, size_t count)
{
    if (count > 8)
        qsort(numbers, count, sizeof *numbers, compare_numbers);
    for (size_t i = 1; i < count; i++) {
        uint32_t number = numbers[i];
        size_t at = i;
        for (; at && numbers[at - 1] > number; at--)
            numbers[at] = numbers[at - 1];
        numbers[at] = number;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept || numbers[i] != numbers[kept - 1])
            numbers[kept++] = numbers[i];
    return kept;
}

void sp_find_predecessors(struct sp_task_facts *facts, uint32_t task)
{
    search(facts, task);
    size_t kept = 0;
    for (size_t i = 0; i < facts->predecessor_count; i++)
        if (facts->trace->tasks.items[facts->predecessors[i]].kind == SP_TASK_EXECUTED)
            facts->predecessors[kept++] = facts->predecessors[i];
    facts->predecessor_count = sort_distinct(facts->predecessors, kept);
}

static int add_number(struct sp_task_facts *facts, uint32_t number)
{
    if (sp_array_reserve(&facts->numbers, facts->numbers.count + 1))
        return -ENOMEM;
    facts->numbers.items[facts->numbers.count++] = number;
    return 0;
}

static int add_earlier(struct sp_task_facts *facts, uint32_t task)
{
    const uint32_t *first = facts->first_earlier.items;
    int status = 0;
    facts->has_more |= (facts->marks[task] & SP_MARK_CUT_OFF) != 0;
    for (uint32_t at = first ? first[task] : 0; first && at < first[task + 1]; at++) {
        facts->has_more |= facts->earlier.items[at]->has_more;
        SP_EACH (number, facts->earlier.items[at]->numbers)
            status = status ? status : add_number(facts, *number);
    }
    return status;
}

int sp_number_predecessors(struct sp_task_facts *facts, uint32_t task)
{
    search(facts, task);
    facts->numbers.count = 0;
    int status = add_earlier(facts, task);
    for (size_t i = 0; !status && i < facts->predecessor_count; i++) {
        uint32_t found = facts->predecessors[i];
        status = facts->trace->tasks.items[found].kind == SP_TASK_EXECUTED
                     ? add_number(facts, sp_task_number(facts->trace, found))
                     : add_earlier(facts, found);
    }
    facts->numbers.count = sort_distinct(facts->numbers.items, facts->numbers.count);
    return status;
}
