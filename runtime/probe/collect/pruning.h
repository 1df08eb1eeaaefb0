/* Pruning decisions. A solver may change the counters itself, so a window counts their difference between its
 * ends. */
#ifndef SP_PROBE_COLLECT_PRUNING_H
#define SP_PROBE_COLLECT_PRUNING_H

#include "core/model/profile.h"

/* The counters, in this order. What is left of the total was pruned. */
enum sp_pruning_counter {
    SP_PRUNING_EXEC,
    SP_PRUNING_COMM,
    SP_PRUNING_CHANGED,
    SP_PRUNING_TOTAL,
    SP_PRUNING_COUNTERS
};

void sp_pruning_count(bool in_window);
void sp_pruning_forget(void);
struct sp_pruning sp_pruning_read(bool forget);

/* What a task that was inserted into StarPU-MPI does on this rank. */
enum sp_insertion {
    SP_INSERTION_EXECUTES,
    SP_INSERTION_COMMUNICATES,
    SP_INSERTION_IDLE,
    SP_INSERTION_UNKNOWN,
    SP_INSERTION_KINDS
};

/* These stand in for the decisions of a program that counts none. */
void sp_pruning_count_insertion(enum sp_insertion insertion);

/* Makes these variables the counters, so that a solver may also increment them itself. */
void sp_pruning_adopt(unsigned long *const variables[SP_PRUNING_COUNTERS]);

/* Zeroes the counters. What windows have counted stays. */
void sp_pruning_zero(void);

#endif
