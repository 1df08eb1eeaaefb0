/* The kinds of task, wait and transfer that a trace tells apart. The numbers are stored: add at the end. */
#ifndef SP_CORE_TRACE_KINDS_H
#define SP_CORE_TRACE_KINDS_H

#include <stdbool.h>

enum sp_task_kind {
    SP_TASK_EXECUTED, /* ran on a worker */
    SP_TASK_CONTROL,  /* only carries dependencies: a tag, a task with no codelet, a partition switch */
    SP_TASK_ACQUIRE,  /* the program held data, from `start` to `end` */
    SP_TASK_SEND,     /* data left for another rank */
    SP_TASK_RECEIVE,  /* data came from another rank, and was whole at `end` */
};

enum sp_wait_kind {
    SP_WAIT_ALL,  /* for every task that its rank had submitted */
    SP_WAIT_TASK, /* starpu_task_wait, or a synchronous task */
    SP_WAIT_TAG,
    SP_WAIT_ACQUIRE,
    SP_WAIT_UNREGISTER,
    SP_WAIT_THROTTLE, /* until at most `limit` tasks were unfinished */
    SP_WAIT_CONTEXT,  /* the same among the tasks of one scheduling context of several; mostly `limit` is 0 */
    SP_WAIT_NO_READY, /* until no task could run, while some may still lack what the program will give */
    SP_WAIT_PARTITION,
    SP_WAIT_UNPARTITION,
    SP_WAIT_KINDS
};

/* Whether a wait ends by the number of tasks that have, instead of naming its tasks. */
static inline bool sp_wait_counts_tasks(enum sp_wait_kind kind)
{
    return kind == SP_WAIT_ALL || kind == SP_WAIT_THROTTLE || kind == SP_WAIT_CONTEXT ||
           kind == SP_WAIT_NO_READY;
}

enum sp_transfer_flag {
    SP_TRANSFER_REFETCHED = 1,  /* the destination had held the data, which has not been written since */
    SP_TRANSFER_UNENDED = 2,    /* its end is not known: `end` is only when it was queued */
    SP_TRANSFER_BLOCKING = 4,   /* asynchronous, yet the call that queued it took most of its time */
    SP_TRANSFER_EXACT = 8,      /* timed by the device; else from its queueing until StarPU had the data */
    SP_TRANSFER_ANONYMOUS = 16, /* its datum stands for all that an import could not tell apart */
    SP_TRANSFER_FLAGS = 31
};

#define SP_MAX_MEMORY_NODES (1 << 12) /* of a rank */

#endif
