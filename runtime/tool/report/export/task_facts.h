/* What the table and the graph of tasks say beside a task's own fields. */
#ifndef SP_TOOL_REPORT_EXPORT_TASK_FACTS_H
#define SP_TOOL_REPORT_EXPORT_TASK_FACTS_H

#include "tool/analysis/diagnosis/analysis.h"

/* The most tasks that are looked at behind one task's tags, messages and other tasks with no kernel. */
#define SP_MAX_INDIRECT_PREDECESSORS 1000

enum sp_task_mark {
    SP_MARK_CRITICAL = 1,
    SP_MARK_OUTLIER = 2,
    SP_MARK_CUT_OFF = 4 /* it may have predecessors in other pieces that are not known */
};

/* Executed tasks of earlier pieces of a run, by their numbers. */
struct sp_task_group {
    SP_ARRAY(uint32_t) numbers;
    bool has_more;
};

struct sp_task_facts {
    const struct sp_trace *trace;
    struct sp_analysis analysis;
    uint8_t *marks; /* by task */

    /* In a piece of a large run, the groups that each task depends on: see lineage.h. */
    SP_ARRAY(const struct sp_task_group *) earlier;
    SP_ARRAY(uint32_t) first_earlier; /* by task, and one more */

    /* The last answer. */
    uint32_t *predecessors;
    size_t predecessor_count;
    SP_ARRAY(uint32_t) numbers;
    bool has_more;

    uint32_t searches;
    uint32_t *visited_in; /* by task: the last search that led to it */
};

/* Gives 0 or -ENOMEM. Free the facts in either case. */
int sp_task_facts_build(struct sp_task_facts *facts, const struct sp_profile *profile,
                        const struct sp_trace *trace);
void sp_task_facts_free(struct sp_task_facts *facts);

/*
 * Both find the executed tasks that a task depends on, directly or through tasks with no kernel, in ascending
 * order. The first gives `predecessors`. The second gives `numbers`, with those of earlier pieces, and 0 or
 * -ENOMEM.
 */
void sp_find_predecessors(struct sp_task_facts *facts, uint32_t task);
int sp_number_predecessors(struct sp_task_facts *facts, uint32_t task);

#endif
