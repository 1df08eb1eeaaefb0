/* Tasks: the labels that one takes at its submission, and the figures that it adds to at its end. */
#ifndef SP_PROBE_COLLECT_TASKS_H
#define SP_PROBE_COLLECT_TASKS_H

#include "probe/collect/thread.h"
#include "probe/cores/system.h"

/* Numbers in the registry, or SP_NONE. */
struct sp_labels {
    uint32_t region, iteration;
};

struct sp_measured_task {
    uint32_t kernel, name; /* the name is its own, or SP_NONE */
    struct sp_labels labels;
    int worker;
    bool is_untimed;    /* nobody saw when it ended */
    bool is_watched;    /* by a meter */
    int64_t start, end; /* sp_clock_ns's */
    double flops;
    uint64_t bytes;
};

/* What is open on this thread. Inside a task with nothing of its own open, that task's labels. */
struct sp_labels sp_labels_now(struct sp_thread *thread);

/* Counts a task that has just ended. Call it inside the gate, while a window is open. */
void sp_task_count(struct sp_thread *thread, const struct sp_measured_task *task);

/* After that, for the few tasks of which a meter has found something. */
void sp_task_count_inside(struct sp_thread *thread, const struct sp_measured_task *task,
                          const struct sp_inside *found);

/* And for a task that has called BLAS or LAPACK. */
void sp_task_count_blas(struct sp_thread *thread, const struct sp_measured_task *task);

#endif
