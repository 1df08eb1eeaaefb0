/*
 * The times of kernels on a device that runs the next one while its thread is still busy with the last.
 * StarPU announces a queued kernel after the callbacks of the one before, but the device began it as that one
 * ended. If it also ended during those callbacks, nobody saw when: its time is not known.
 */
#ifndef SP_PROBE_WORKERS_PIPELINE_H
#define SP_PROBE_WORKERS_PIPELINE_H

#include "probe/collect/workers.h"

struct sp_pipeline {
    int64_t queued_until; /* the end of the kernel that the running one was queued behind, or 0 */
    int64_t spun_before;  /* the thread's processor time when that one was announced, after long callbacks */
    /* The clock's times at the last kernel's end; once a queued one starts, what they have gained since. */
    int64_t callback_time, other_time;
};

/* All inside the gate. The kernel that is about to be announced is running already. */
void sp_pipeline_was_queued(struct sp_pipeline *pipeline, const struct sp_worker_clock *clock);

void sp_pipeline_kernel_starts(struct sp_pipeline *pipeline, int64_t now);

/* Moves the start of the clock's task back to the true one, or marks the task as untimed. */
void sp_pipeline_kernel_ends(struct sp_pipeline *pipeline, struct sp_worker_clock *clock);

#endif
