/* The critical path: the tasks that must run one after the other and take longest, on any number of workers.
 */
#ifndef SP_TOOL_ANALYSIS_HEAVIEST_PATH_H
#define SP_TOOL_ANALYSIS_HEAVIEST_PATH_H

#include "tool/analysis/bounds.h"

struct sp_path {
    int64_t weight;           /* nanoseconds of kernels */
    SP_ARRAY(uint32_t) tasks; /* the executed ones, first to last */
};

/*
 * Each task takes its time on the machine's fastest kind of worker. Tasks that commute on a
 * handle have no edges among them, but run one at a time, so a path may pass through all of a group. The
 * trace has a task. Gives 0 or -ENOMEM; free the path's tasks in either case.
 */
int sp_find_heaviest_path(struct sp_path *path, const struct sp_machine *machine);

/* Finds the most kernels on one such path. Gives 0 or -ENOMEM. */
int sp_find_longest_chain(size_t *longest, const struct sp_trace *trace);

#endif
