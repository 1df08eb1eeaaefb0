/*
 * A trace as plain data: the task graph of one rank or several, on one time axis. A zeroed one is empty.
 *
 * Instants are nanoseconds from the start of the run. Kernels, workers, regions, phases and iterations are
 * indexes into the lists of the profile that the trace was loaded with.
 */
#ifndef SP_MODEL_TRACE_H
#define SP_MODEL_TRACE_H

#include "model/profile.h"

enum sp_task_kind {
    SP_TASK_EXECUTED, /* ran on a worker */
    SP_TASK_CONTROL,  /* only carries dependencies: a tag, a task with no codelet, a partition switch */
    SP_TASK_ACQUIRE,  /* the program held data, from `start` to `end` */
    SP_TASK_SEND,     /* data left for another rank */
    SP_TASK_RECEIVE,  /* data came from another rank, and was whole at `end` */
};

/* submit <= ready <= start <= end. */
struct sp_task {
    int64_t submit, ready, start, end;
    double flops;   /* 0 if not set */
    uint64_t bytes; /* the sizes of its buffers */
    /*
     * Nanoseconds that the worker spent on the task outside its kernel, at most UINT32_MAX each: just before
     * `start` it waited `fetch` for data; `before` (all it spent before `start`) includes that; `after`
     * follows `end`, and includes callbacks.
     */
    uint32_t before, fetch, after;
    uint32_t kernel, worker;    /* SP_NONE unless it was executed */
    uint32_t region, iteration; /* or SP_NONE */
    uint32_t thread;            /* that submitted it, in the trace's `threads`; it also tells the rank */
    uint32_t submitter;         /* the task whose kernel or callback submitted it, or SP_NONE */
    uint32_t first_edge;        /* its predecessors stand in `edges` from here to the next task's */
    uint8_t kind;               /* an enum sp_task_kind */
};

struct sp_trace_thread {
    int rank;
    uint32_t number; /* within its rank, in order of appearance */
    uint32_t worker; /* that it drives, or SP_NONE for a thread of the program */
};

enum sp_wait_kind {
    SP_WAIT_ALL,  /* for every task that its rank had submitted */
    SP_WAIT_TASK, /* starpu_task_wait, or a synchronous task */
    SP_WAIT_TAG,
    SP_WAIT_ACQUIRE,
    SP_WAIT_UNREGISTER,
    SP_WAIT_THROTTLE, /* until at most `limit` tasks were unfinished */
};

/* A blocking call of the program. */
struct sp_wait {
    int64_t begin, end;
    uint32_t thread;
    enum sp_wait_kind kind;
    uint32_t first_awaited, awaited_count; /* the tasks that it waited for, in `awaited` */
    uint32_t limit;
};

/* One stay of a thread in a region or a phase. */
struct sp_span {
    int64_t begin, end;
    uint32_t thread;
    enum sp_timer_kind kind;
    uint32_t timer;
};

/* A message whose send and receive are both known. */
struct sp_delivery {
    int64_t sent, received;
    int source, destination;
    uint64_t bytes;
};

struct sp_window {
    int rank;
    int64_t begin, end;
};

/* What a trace that was narrowed to a part of its run keeps of the whole. Zeroed in a whole one. */
struct sp_trace_part {
    SP_ARRAY(uint32_t) numbers;   /* each task's index in the whole trace */
    SP_ARRAY(int64_t) stage_ends; /* of the whole trace's stages */
    bool cuts_tasks;              /* some were in flight at its first or last instant */
};

struct sp_trace {
    struct sp_trace_part part;
    /*
     * The tasks that ended inside a window. A task's predecessors and its submitter stand before it. A
     * receive has its send among its predecessors when `ranks_linked` is set.
     */
    SP_ARRAY(struct sp_task) tasks;
    SP_ARRAY(uint32_t) edges;
    SP_ARRAY(struct sp_trace_thread) threads;
    SP_ARRAY(struct sp_wait) waits; /* by thread, then time */
    SP_ARRAY(uint32_t) awaited;
    SP_ARRAY(struct sp_span) spans;
    SP_ARRAY(struct sp_delivery) deliveries;
    SP_ARRAY(struct sp_window) windows;

    bool complete;      /* false if a rank was killed, is missing or has a damaged file */
    bool edges_known;   /* false if some dependencies could not be recovered; the profile's notes say which */
    bool details_known; /* false for an import: `ready` is derived; `before`, `fetch` and `after` are 0 */
    bool ranks_linked;
};

/* The number by which users know a task, in every report and export, narrowed or not. */
static inline uint32_t sp_task_number(const struct sp_trace *trace, size_t task)
{
    return trace->part.numbers.count ? trace->part.numbers.items[task] : (uint32_t)task;
}

/* The indexes of the task's predecessors. */
static inline const uint32_t *sp_trace_predecessors(const struct sp_trace *trace, size_t task, size_t *count)
{
    size_t first = trace->tasks.items[task].first_edge;
    *count = (task + 1 < trace->tasks.count ? trace->tasks.items[task + 1].first_edge : trace->edges.count) -
             first;
    return *count ? trace->edges.items + first : NULL;
}

void sp_trace_free(struct sp_trace *trace);

#endif
