/* The jobs of an import as a trace needs them: each after its predecessors, with all four of its times. */
#ifndef SP_IMPORT_ORDER_H
#define SP_IMPORT_ORDER_H

#include "import/import.h"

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

#endif
