/*
 * A trace as plain data: the task graph of one rank or several, on one time axis. A zeroed one is empty.
 *
 * Instants are nanoseconds from the start of the run. Kernels, workers, regions, phases and iterations are
 * indexes into the lists of the profile that the trace was loaded with.
 */
#ifndef SP_TOOL_MODEL_TRACE_H
#define SP_TOOL_MODEL_TRACE_H

#include "core/account/account.h"
#include "tool/model/movement.h"
#include "tool/model/tallies.h"

/* submit <= ready <= start <= end. */
struct sp_task {
    int64_t submit, ready, start, end;
    double flops;   /* 0 if not set */
    uint64_t bytes; /* the sizes of its buffers */
    /*
     * Nanoseconds that the worker spent on the task outside its kernel: just before `start` it waited `fetch`
     * for data; `before` (all it spent before `start`) includes that; `after` follows `end`, and includes
     * callbacks.
     */
    int64_t before, fetch, after;
    int64_t off_core;           /* of the kernel's time, as far as it was measured */
    int64_t device;             /* for which a GPU ran its functions, by the GPU's clock; 0 if not known */
    uint32_t kernel, worker;    /* SP_NONE unless it was executed. A team's task has its leader. */
    uint32_t region, iteration; /* or SP_NONE */
    uint32_t thread;            /* that submitted it, in the trace's `threads`; it also tells the rank */
    uint32_t submitter;         /* the task whose kernel or callback submitted it, or SP_NONE */
    uint32_t first_edge;        /* its predecessors stand in `edges` from here to the next task's */
    uint32_t name, team;        /* counted from 1, or 0 for none: see sp_trace_name and sp_trace_team */
    uint32_t source;            /* the same: see sp_trace_source */
    uint32_t accesses, tag;     /* the same: see sp_trace_accesses and sp_trace_tag */
    int32_t priority;
    uint8_t kind;    /* an enum sp_task_kind */
    uint8_t runs_on; /* bits of enum sp_runs_on */
    bool pinned : 1; /* the program chose its worker */
    bool
        untimed : 1; /* it ended unseen on its device, so `start` and `end` say only when it was found done */
    bool added;      /* by StarPU, to finish a reduction */
};

/* What a task does with one of its buffers. The numbers are stored. */
enum sp_mode_of_access {
    SP_ACCESSED, /* in a way that the file does not tell */
    SP_READ,
    SP_OVERWRITTEN,
    SP_UPDATED,
    SP_WRITTEN, /* overwritten or updated: the file does not tell */
    SP_COMMUTED,
    SP_REDUCED,
    SP_SCRATCHED,
};

static inline bool sp_mode_writes(enum sp_mode_of_access mode)
{
    return mode >= SP_OVERWRITTEN && mode <= SP_REDUCED;
}

/* Whether the task may need the data's earlier value. */
static inline bool sp_mode_may_read(enum sp_mode_of_access mode)
{
    return mode != SP_OVERWRITTEN && mode < SP_REDUCED;
}

#define SP_MAX_DATA (1U << 27)

struct sp_data_access {
    uint32_t data : 27;      /* in the movement's `data`: see sp_data_label */
    uint32_t mode : 3;       /* an enum sp_mode_of_access */
    uint32_t is_ordered : 1; /* StarPU derives dependencies from it */
    uint32_t is_last : 1;    /* of its task */
};

/* The workers that run a parallel task together. They stand in `members`. */
struct sp_team {
    uint32_t first_member, size;
};

enum sp_role_kind {
    SP_ROLE_COMMUTES,    /* the group's tasks write one handle in any order, one at a time */
    SP_ROLE_CONTRIBUTES, /* to a reduction, in its worker's own copy of the handle */
    SP_ROLE_COMBINES,    /* a task that StarPU added, to combine that reduction's copies */
};

/* A task's part in a group: neighbouring accesses to one handle, which have no edges among them. */
struct sp_role {
    uint32_t task;
    uint32_t group; /* below the trace's `group_count` */
    enum sp_role_kind kind;
};

/* In a kernel, or between two, a worker was runnable, but kept off its core, for `time` nanoseconds. */
struct sp_off_core {
    int64_t begin, end, time;
    uint32_t worker;
};

struct sp_trace_thread {
    int rank;
    uint32_t number; /* within its rank, in order of appearance */
    uint32_t worker; /* that it drives, or SP_NONE for a thread of the program */
};

/* The system's number for the thread that has this `number` in its rank. */
struct sp_system_thread {
    int rank;
    uint32_t number, id;
};

/* How a rank's monotonic clock lies on the trace's axis. */
struct sp_rank_clock {
    int64_t origin; /* the rank's start, on its own clock */
    int64_t shift;  /* where that is on the axis */
    double drift;
    int64_t wall; /* the origin in nanoseconds since 1970, or 0 */
    int rank;
    bool left_open; /* the rank's last window was open where its file ends */
};

/* It never reverses the order of two instants. */
static inline int64_t sp_rank_instant(const struct sp_rank_clock *clock, int64_t own)
{
    int64_t elapsed = own > clock->origin ? own - clock->origin : 0;
    return clock->shift + elapsed + (int64_t)(clock->drift * (double)elapsed);
}

/* A blocking call of the program. */
struct sp_wait {
    int64_t begin, end;
    uint32_t thread;
    enum sp_wait_kind kind;
    uint32_t first_awaited, awaited_count; /* the tasks that it waited for, in `awaited` */
    uint32_t limit;
    uint32_t source; /* its site among the names, counted from 1; or 0 */
};

/* Whether the wait only keeps the number of unfinished tasks down. */
static inline bool sp_wait_is_throttle(const struct sp_wait *wait)
{
    return wait->kind == SP_WAIT_THROTTLE || (wait->kind == SP_WAIT_CONTEXT && wait->limit > 0);
}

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

#define SP_HARDWARE_BITS 5 /* of enum sp_runs_on */

/* Of some tasks that are not loaded, the earliest instants. INT64_MAX if there is no such task. */
struct sp_future {
    int64_t submit;
    int64_t ready[SP_HARDWARE_BITS]; /* of those that can run on each kind of worker */
};

/*
 * What a slice of a large trace keeps of the time around it. It has the tasks that ended after `after` and by
 * `until`.
 */
struct sp_trace_cut {
    bool is_slice;
    int64_t after, until;
    int64_t next_submit; /* it has every task that was submitted between `after` and this */

    /* In a slice that stands for its stage: the stage's losses, as sp_rank_losses gives them. */
    const enum sp_loss *losses;
    size_t loss_count;

    /* In a slice of one rank whose sums are to add up with those of its neighbours. */
    bool adds_up;
    bool continues;                      /* its stage has had tasks before it */
    int64_t last_submit, last_end;       /* in the whole of its stage */
    SP_ARRAY(struct sp_task) bystanders; /* that ended outside it, and near it. They have no edges. */
    struct sp_future future;             /* of the tasks after those */
};

/* What a trace that was narrowed to a part of its run keeps of the whole. Zeroed in a whole one. */
struct sp_trace_part {
    SP_ARRAY(uint32_t) numbers;   /* each task's index in the whole trace */
    SP_ARRAY(int64_t) stage_ends; /* of the whole trace's stages */
    struct sp_trace_cut cut;
    bool cuts_tasks; /* some were in flight at its first or last instant */
};

struct sp_trace {
    struct sp_trace_part part;
    /*
     * The tasks that ended inside a window. A task's predecessors and its submitter stand before it. A
     * receive has its send among its predecessors when `ranks_linked` is set.
     */
    SP_ARRAY(struct sp_task) tasks;
    SP_ARRAY(uint32_t) edges;
    SP_ARRAY(struct sp_data_access) accesses; /* a narrowed trace may have some that no task refers to */
    SP_ARRAY(uint64_t) tags;
    SP_ARRAY(struct sp_trace_thread) threads;
    SP_ARRAY(struct sp_wait) waits; /* by thread, then time */
    SP_ARRAY(uint32_t) awaited;
    SP_ARRAY(struct sp_span) spans;
    SP_ARRAY(struct sp_delivery) deliveries;
    SP_ARRAY(struct sp_window) windows;
    SP_ARRAY(const char *) names; /* the profile owns the texts */
    SP_ARRAY(struct sp_team) teams;
    SP_ARRAY(uint32_t) members;
    SP_ARRAY(struct sp_role) roles; /* by task, then group */
    uint32_t group_count;
    SP_ARRAY(struct sp_off_core) off_core; /* by worker, then time. Only where some was measured. */
    struct sp_samples samples;
    /* These two serve to join the samples. An import and a narrowed trace have none. */
    SP_ARRAY(struct sp_system_thread) system_threads;
    SP_ARRAY(struct sp_rank_clock) clocks;
    struct sp_movement movement;

    bool complete;      /* false if a rank was killed, is missing or has a damaged file */
    bool has_holes;     /* it lacks more than the end of some files */
    bool edges_known;   /* false if some dependencies could not be recovered; the profile's notes say which */
    bool details_known; /* false for an import: `ready` is derived; `before`, `fetch` and `after` are 0 */
    bool ranks_linked;
    bool priorities_known; /* false for a file of version 1: every `priority` is 0 */
    bool marks_known;      /* false for version 1 and imports: no task is known to be pinned or a team's */
    bool workers_changed;  /* StarPU was started again with other workers, so some were absent at times */
    bool waits_missed;     /* some blocking calls of the program are not in `waits` */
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

/* The program's own text for the task, or NULL. */
static inline const char *sp_trace_name(const struct sp_trace *trace, const struct sp_task *task)
{
    return task->name ? trace->names.items[task->name - 1] : NULL;
}

/* The site (sites.h) that submitted the task, or NULL. */
static inline const char *sp_trace_source(const struct sp_trace *trace, const struct sp_task *task)
{
    return task->source ? trace->names.items[task->source - 1] : NULL;
}

/* The task's buffers, in its codelet's order. accesses.h words them, and ties them to transfers. */
static inline const struct sp_data_access *sp_trace_accesses(const struct sp_trace *trace,
                                                             const struct sp_task *task, size_t *count)
{
    const struct sp_data_access *first = task->accesses ? &trace->accesses.items[task->accesses - 1] : NULL;
    for (*count = 0; first && !first[(*count)++].is_last;)
        continue;
    return first;
}

/* NULL if the task has none. */
static inline const uint64_t *sp_trace_tag(const struct sp_trace *trace, const struct sp_task *task)
{
    return task->tag ? &trace->tags.items[task->tag - 1] : NULL;
}

/* The workers that an executed task held: its team, or its one worker. */
static inline const uint32_t *sp_trace_team(const struct sp_trace *trace, const struct sp_task *task,
                                            size_t *count)
{
    *count = task->team ? trace->teams.items[task->team - 1].size : 1;
    return task->team ? trace->members.items + trace->teams.items[task->team - 1].first_member
                      : &task->worker;
}

/* A trace does not say which context a task is in, so a replay cannot tell when such a wait would end. */
bool sp_trace_waits_for_contexts(const struct sp_trace *trace);

void sp_trace_free(struct sp_trace *trace);

#endif
