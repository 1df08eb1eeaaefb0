/* Independent jobs on the machine's threads, with results that do not depend on their number. */
#ifndef SP_TOOL_MODEL_PARALLEL_H
#define SP_TOOL_MODEL_PARALLEL_H

#include <stdbool.h>
#include <stddef.h>

/* The cores that this process may use, up to the number whose slices fit in a few hundred megabytes. */
size_t sp_usable_threads(void);

struct sp_jobs {
    size_t count, threads;
    size_t state_size; /* each job has a zeroed state of this size */
    void *context;
    int (*work)(void *context, size_t job, void *state);
    /* If not NULL, follows each job's work, one job at a time and in their order. It frees the state's parts.
     */
    int (*finish)(void *context, size_t job, void *state, int status);
};

/* Begins no job after one has failed. Gives the status of the first that did, or 0. */
int sp_run_jobs(const struct sp_jobs *jobs);

/* From now on, jobs fail with -ECANCELED instead of beginning once the function says so. */
void sp_cancel_jobs_when(bool (*is_cancelled)(void));

#endif
