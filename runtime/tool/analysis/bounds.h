/* The two times that no schedule beats, wherever it puts each task among the kinds that have run its class.
 */
#ifndef SP_TOOL_ANALYSIS_BOUNDS_H
#define SP_TOOL_ANALYSIS_BOUNDS_H

#include "tool/analysis/schedule.h"

/* The workers and the kernels that a bound is for. */
struct sp_machine {
    const struct sp_schedule *schedule;
    const struct sp_trace *trace;
    size_t workers[SP_MOST_KINDS]; /* of each kind, on all ranks. Every task has a kind with some. */
    const double *speedups;        /* by kernel: a divisor of its times. May be NULL. */
    const int64_t *times;          /* by task: its nanoseconds on its own kind. NULL for the recorded ones. */
    const bool *separate; /* by datum: each task that overwrites it has a buffer of its own. May be NULL. */
};

/* That of the run itself. */
struct sp_machine sp_machine_of(const struct sp_schedule *schedule, const struct sp_trace *trace);

/* The nanoseconds of a task on its fastest kind of worker; 0 for one that runs no kernel. */
int64_t sp_least_time(const struct sp_machine *machine, size_t task);

struct sp_area {
    double bound; /* seconds */
    /* What a second of one worker is worth, by kind. A class belongs where its time has the least worth. */
    double prices[SP_MOST_KINDS];
};

/* The least time in which the workers get through the tasks, without dependencies. Gives 0 or -ENOMEM. */
int sp_find_area_bound(struct sp_area *area, const struct sp_machine *machine);

#endif
