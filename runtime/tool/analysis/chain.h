/* The data that makes a path of tasks a chain, and whether only the reuse of a buffer does. */
#ifndef SP_TOOL_ANALYSIS_CHAIN_H
#define SP_TOOL_ANALYSIS_CHAIN_H

#include "tool/analysis/bounds.h"

/* A datum links a task of the path if it makes that task wait for the one before. Data are the movement's. */
struct sp_chain {
    size_t linked_tasks, linking_data;
    uint32_t first, last;      /* the data of the first link and of the last, if there is any */
    uint32_t main;             /* the datum that links the most time */
    size_t main_links, equals; /* its tasks; and the other data that link as much */
    double main_share;         /* of the time of the path's tasks after the first */

    /* NULL unless the path would be much shorter if each task that overwrites these data had its own. */
    bool *reused; /* by datum */
    size_t reused_count;
    uint32_t most_reused; /* on the path */
    size_t overwrites;    /* of that datum, by any task */
    bool carries_values;  /* some task reads that datum */
    double without_reuse; /* seconds: the critical path that would be left */
};

/* `path` lists the executed tasks of the critical path. Gives 0 or -ENOMEM; free the chain in either case. */
int sp_explain_chain(struct sp_chain *chain, const struct sp_schedule *schedule, const struct sp_trace *trace,
                     const uint32_t *path, size_t length);
void sp_chain_free(struct sp_chain *chain);

#endif
