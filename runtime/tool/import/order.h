/* The jobs of an import as a trace needs them: each after its predecessors, with all four of its times. */
#ifndef SP_TOOL_IMPORT_ORDER_H
#define SP_TOOL_IMPORT_ORDER_H

#include "tool/import/import.h"

struct sp_import_order {
    SP_ARRAY(uint32_t) jobs; /* the job behind each task of the trace */
    size_t cycles;           /* dependencies that were dropped, as they closed one */
    size_t undescribed;      /* jobs that others depend on, but that no record describes */
};

/*
 * Fills in the trace's tasks, with their kinds and their times on the files' axis, and its edges. Leaves out
 * jobs that nothing ties to a time. Gives 0 or -ENOMEM; free `order->jobs` in either case.
 */
int sp_import_order(const struct sp_import *graph, struct sp_trace *trace, struct sp_import_order *order);

/* In labels.c, for tasks that are in that order: their own names and lines, and which commute. Each gives 0
 * or -ENOMEM.
 */
int sp_import_name_tasks(const struct sp_import *graph, const struct sp_import_order *order,
                         struct sp_profile *profile, struct sp_trace *trace);
int sp_import_find_groups(const struct sp_import *graph, const struct sp_import_order *order,
                          struct sp_trace *trace);

/* In data.c: the trace's data, and each task's accesses and tag. Gives 0 or -ENOMEM. */
int sp_import_data(struct sp_import *graph, const struct sp_import_order *order, struct sp_profile *profile,
                   struct sp_trace *trace);

/*
 * In movement.c. The first gives the profile its memory nodes in order, before their figures are merged. The
 * second fills a movement that has only its data with what lies between two instants of the files, and gives
 * 0 or -ENOMEM.
 */
void sp_import_order_nodes(const struct sp_import *graph, struct sp_profile *profile);
int sp_import_movement(struct sp_import *graph, const struct sp_import_order *order,
                       struct sp_profile *profile, struct sp_movement *movement, int64_t origin, int64_t end);

#endif
