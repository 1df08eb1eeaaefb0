/*
 * A worker's round: it looks for a task, takes one, starts it, ends it, and runs its callbacks. These are the
 * steps of that state machine, which the thread that drives the worker takes. It knows a task only by its
 * address.
 *
 * StarPU calls no hook at the end of an OpenMP task's piece, nor of a task that waits for a dependency on its
 * end. A worker that looks for the next task, or starts one, has ended those too.
 */
#ifndef SP_PROBE_WORKERS_ROUND_H
#define SP_PROBE_WORKERS_ROUND_H

#include "probe/workers/idle.h"
#include "probe/workers/pipeline.h"
#include "probe/workers/task_state.h"

struct sp_round {
    struct sp_task_state
        state; /* a copy of its latest task's, which may be freed at any time after its kernel */
    struct sp_worker_clock *clock;
    struct sp_core_meter *meter; /* or NULL */
    const void *task;            /* its latest, or NULL if it was only in that one's team */
    const void *given;           /* to the hooks: each member of a team gets a copy of the task */
    int id;
    bool is_introduced, has_own_thread;
    bool has_queued;      /* it took a task while one was running */
    bool is_split;        /* the running task submits others in place of its kernel */
    bool pipelines;       /* the device runs the next task while its thread is still busy with the last */
    unsigned taken_ahead; /* tasks that it has taken, and not started */
    int64_t busy_since, taken; /* for the next task; 0 if not known */
    int64_t stamped_before;    /* the end that StarPU had given the running task at an earlier run, or 0 */
    int64_t submitted_before;  /* by its thread, when the running task started */
    const int *sleepers;       /* the workers whose cores the running task has too */
    int sleeper_count;
    struct sp_map teams; /* a hash of their members, to their numbers in the trace */
    struct sp_pipeline pipeline;
};

/* Under the session's lock. `name` fills in a clock's name, kind and place, and tells whether the worker has
 * a thread of its own. Gives 0 or -ENOMEM. */
int sp_rounds_begin(int count, bool (*name)(struct sp_worker_clock *clock, int id));

/* The round of the worker that this thread is driving, or NULL for -1. */
struct sp_round *sp_round_of(int id);

static inline bool sp_round_is_in_kernel(const struct sp_round *round)
{
    return round->clock->state == SP_WORKER_EXECUTING;
}

static inline bool sp_round_is_after_kernel(const struct sp_round *round)
{
    return round->clock->state == SP_WORKER_OTHER || round->clock->state == SP_WORKER_CALLBACK;
}

/* Around the scheduler's search for a task. With one memory node, there is no data to wait for. */
void sp_round_looks(struct sp_round *round);
void sp_round_finds_nothing(struct sp_round *round);
void sp_round_takes(struct sp_round *round, enum sp_able able, bool waits_for_data);

/* The worker comes straight from another kernel: its task is pinned, was queued on a device, or even runs
 * there. */
void sp_round_comes_straight(struct sp_round *round, bool is_running, bool waits_for_data);

/* The team's number in the trace, or 0 without memory. */
uint32_t sp_round_team(struct sp_round *round, const int *members, int size);

/* What the round cannot know of a task that starts. */
struct sp_start {
    enum sp_able able;
    bool was_pushed; /* and so counted as ready: a team's other members may get a copy that was not */
    bool had_prologue, fetched_data;
};

/*
 * The round has its `task`, `state` and `sleepers`. Unless the worker is only in the task's team, its clock
 * has what the task itself tells: in `task`, and with a trace in `record`.
 */
void sp_round_starts(struct sp_round *round, struct sp_start start);

/* `seen` is when the kernel is known to have ended. `duration` is by StarPU's own stamps, or -1. */
void sp_round_ends_kernel(struct sp_round *round, int64_t seen, int64_t duration, bool has_callback);

/* After its kernel, the worker makes a successor ready. `now` is 0 if the clock was not read. */
void sp_round_pushes(struct sp_round *round, int64_t now);

/* After its kernel, the worker runs the callback of something that the task has released. */
void sp_round_calls_back(struct sp_round *round);

/* The workers go on after starpu_pause. */
void sp_rounds_resume(void);

/* What a kernel or a callback has left open would take in every later task of its thread. */
void sp_end_labels_of(const void *task);

#endif
