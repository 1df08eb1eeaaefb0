/*
 * Where each worker's time goes, by our own clock. A worker's clock changes inside the gate of the thread
 * that drives it.
 */
#ifndef SP_PROBE_COLLECT_WORKERS_H
#define SP_PROBE_COLLECT_WORKERS_H

#include "probe/collect/recorder.h"
#include "probe/collect/tasks.h"
#include "probe/collect/window.h"

/* StarPU's own work between two tasks, which the report shows as what is left of the total. */
#define SP_WORKER_OTHER SP_WORKER_STATES

struct sp_worker_clock {
    alignas(SP_CACHE_LINE) enum sp_worker_state state;
    int64_t since;
    int64_t time[SP_WORKER_OTHER + 1]; /* inside windows */
    _Atomic uint64_t started;          /* tasks, also outside windows */

    bool is_cpu;
    bool leads; /* it runs `task` or its callback, and is not merely in its team */
    struct sp_measured_task task;

    /* The task's record waits for the time that follows the kernel. */
    bool holds_record;
    int64_t active_until; /* the last sign that the worker is still releasing the task's successors */
    struct sp_record record;

    /* The part of `time` in which a parallel task had its core. StarPU may block it for that in any state. */
    _Atomic int64_t lent[SP_WORKER_OTHER + 1];

    /* Only for the streams of a GPU that has several, which other threads may drive. */
    int stream, streams;
    int64_t occupied;              /* inside windows: see the figure of that name */
    _Atomic int64_t running_since; /* 0 between kernels */
    _Atomic int64_t counted_until; /* in the first stream: how far `occupied` has been shared out */

    char name[128], kind[32];
    int core, package, numa_node, memory_node;
};

/* By the workers' ids. They outlive StarPU, which may start again. */
extern struct sp_worker_clock *sp_worker_clocks;

/* Under the session's lock: this many workers run from now on. Gives 0 or -ENOMEM, which 0 workers never
 * give. */
int sp_workers_run(int count);

uint64_t sp_workers_started_tasks(void);

/* Whether a running worker is of this kind, such as "CUDA". */
bool sp_workers_have_kind(const char *kind);

/* Once the running workers have their names. */
void sp_workers_find_streams(void);

/* A kernel of a stream ends, and the stream gets what no other has counted of its device's busy time. */
void sp_stream_ends(struct sp_worker_clock *clock, int64_t now);

/* Counts the time so far as the state that ends. `now` may lie before the last catching up, which it
 * corrects. */
static inline void sp_worker_enter(struct sp_worker_clock *clock, enum sp_worker_state state, int64_t now)
{
    if (sp_windows.is_open) {
        now = now > sp_windows.opened ? now : sp_windows.opened;
        clock->time[clock->state] += now - clock->since;
    }
    clock->since = now;
    clock->state = state;
}

/*
 * With no callback, StarPU needs no longer than this after it has pushed a task's last successor. A worker
 * that takes longer is paused, or has lost its core, often to the thread that it has just woken.
 */
#define SP_LONGEST_CLEAN_UP_NS 20000

/* When a worker that is past its kernel had done with its task, if it has by `now`. */
static inline int64_t sp_worker_done_at(const struct sp_worker_clock *clock, int64_t now)
{
    int64_t limit = clock->active_until + SP_LONGEST_CLEAN_UP_NS;
    return clock->state == SP_WORKER_CALLBACK || now < limit ? now : limit;
}

/* Adds the record that the worker holds to the trace. */
void sp_worker_release_record(struct sp_worker_clock *clock, int64_t until);

/* The rest is for frozen threads. */
void sp_workers_catch_up(int64_t now);
void sp_workers_release_records(bool also_in_callbacks);
void sp_workers_forget(void);
void sp_workers_describe(struct sp_profile *profile, int rank);

/* Adds the tasks whose kernel or callback is running, and gives their number. */
int sp_workers_describe_running(struct sp_profile *profile, int rank);

#endif
