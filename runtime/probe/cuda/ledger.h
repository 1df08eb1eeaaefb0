/*
 * Ties each activity of a device to the call that enqueued it, and so to its task, and sums them. It knows
 * neither CUPTI nor StarPU. A zeroed ledger is empty. Not thread-safe.
 */
#ifndef SP_PROBE_CUDA_LEDGER_H
#define SP_PROBE_CUDA_LEDGER_H

#include "core/model/profile.h"
#include "probe/cuda/activity.h"
#include "probe/cuda/busy.h"

/* The latest calls are all kept, as a graph's launch has many kernels. Older ones stay while they wait. */
#define SP_RECENT_CALLS 32768
#define SP_WAITING_CALLS (1U << 19)

struct sp_cuda_call {
    uint32_t correlation;
    int worker; /* the CUDA worker whose task made the call, or -1; the rest is of that task */
    uint32_t kernel;
    bool is_served; /* an activity of it has come */
    int64_t instant;
    uint64_t identity;
    int64_t submit;
};

/* The sums of what a pair of numbers stands for. */
struct sp_ledger_row {
    uint32_t first, second;
    uint64_t count, bytes;
    int64_t time;
    struct sp_busy busy;
};

struct sp_ledger_table {
    SP_ARRAY(struct sp_ledger_row) rows;
    struct sp_map index;
};

struct sp_ledger {
    SP_ARRAY(struct sp_cuda_call) calls; /* oldest first */
    struct sp_map call_index;
    size_t calls_after_pruning;
    SP_ARRAY(struct sp_busy_interval) windows;
    struct sp_names symbols;
    struct sp_ledger_table parts;     /* a kernel and a worker */
    struct sp_ledger_table functions; /* a kernel, if there is a task, and a symbol */
    struct sp_ledger_table routes;    /* a copy's source and destination; for functions, their device twice */
    uint64_t tied, untied, lost;      /* functions whose call is known, and is not; records with no time */
    uint64_t misdated;                /* records whose instants fit no clock that we know */
    char failure[200];                /* why no more records come, or empty */
};

/* Activity counts if it was enqueued inside a window. An `end` of 0 leaves the window open. */
void sp_ledger_set_window(struct sp_ledger *ledger, int64_t begin, int64_t end);

/* Forgets the sums and the windows. */
void sp_ledger_forget(struct sp_ledger *ledger);

void sp_ledger_add_call(struct sp_ledger *ledger, const struct sp_cuda_call *call);

/* The clocks when an activity arrives. */
struct sp_arrival {
    int64_t listening_since, now; /* by sp_clock_ns */
    int64_t wall_ahead;           /* CLOCK_REALTIME less that clock */
};

/*
 * An activity ran between its call and its arrival. One that did so by CLOCK_REALTIME, CUPTI's own clock, is
 * moved to ours. One that did by neither is counted, and gives false: leave it out.
 */
bool sp_ledger_date(struct sp_ledger *ledger, struct sp_activity *activity, const struct sp_arrival *arrival);

/*
 * Gives the activity's call, until the next is added. NULL if that is not known, or if the activity has no
 * time or lies outside the windows.
 */
const struct sp_cuda_call *sp_ledger_add(struct sp_ledger *ledger, const struct sp_activity *activity);

/*
 * Adds the device times to a profile that has the rank's workers and kernels already. `export_kernel` gives
 * the index there of a call's kernel.
 */
void sp_ledger_describe(struct sp_ledger *ledger, struct sp_profile *profile, int rank,
                        uint32_t (*export_kernel)(struct sp_profile *, uint32_t));

void sp_ledger_free(struct sp_ledger *ledger);

#endif
