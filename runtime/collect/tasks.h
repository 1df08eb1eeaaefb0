/* Tasks: the labels that one takes at its submission, and the figures that it adds to at its end. */
#ifndef SP_COLLECT_TASKS_H
#define SP_COLLECT_TASKS_H

#include "collect/thread.h"

/* Numbers in the registry, or SP_NONE. */
struct sp_labels {
    uint32_t region, iteration;
};

struct sp_finished_task {
    uint32_t kernel;
    struct sp_labels labels;
    int worker;
    int64_t start, end; /* sp_clock_ns's */
    double flops;
    uint64_t bytes;
};

/* What is open on this thread. Inside a task with nothing of its own open, that task's labels. */
struct sp_labels sp_labels_now(struct sp_thread *thread);

/* Counts the task if it ended inside a window. Call it inside the gate. */
void sp_task_count(struct sp_thread *thread, const struct sp_finished_task *task);

#endif
