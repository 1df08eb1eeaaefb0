/* What the table and the graph of tasks say beside a task's own fields. */
#ifndef SP_TOOL_REPORT_EXPORT_TASK_FACTS_H
#define SP_TOOL_REPORT_EXPORT_TASK_FACTS_H

#include "tool/analysis/diagnosis/analysis.h"

/* The most tasks that are looked at behind one task's tags, messages and other tasks with no kernel. */
#define SP_MAX_INDIRECT_PREDECESSORS 1000

enum sp_task_mark {
    SP_MARK_CRITICAL = 1,
    SP_MARK_OUTLIER = 2
};

struct sp_task_facts {
    const struct sp_trace *trace;
    struct sp_analysis analysis;
    uint8_t *marks; /* by task */

    /* The last answer of sp_find_predecessors. */
    uint32_t *predecessors;
    size_t predecessor_count;
    bool has_more;

    uint32_t *visited_for; /* by task: the last task, plus 1, whose predecessors led to it */
};

/* Gives 0 or -ENOMEM. Free the facts in either case. */
int sp_task_facts_build(struct sp_task_facts *facts, const struct sp_profile *profile,
                        const struct sp_trace *trace);
void sp_task_facts_free(struct sp_task_facts *facts);

/*
 * Finds the executed tasks that a task depends on, directly or through tasks with no kernel, in ascending
 * order. Ask once for each task.
 */
void sp_find_predecessors(struct sp_task_facts *facts, uint32_t task);

#endif
