/*
 * A worker's own watch on its thread: what its kernels spend off the core, asleep and in the system, and
 * their page faults.
 *
 * The starts and ends of kernels cut the worker's time into stretches. A look at the system's accounts costs
 * microseconds, so the worker looks after each long stretch, and around some of each kernel's short tasks.
 * These are drawn by chance, about one for every few milliseconds of that kernel, and stand for those between
 * them. Nothing here takes a lock, changes errno or computes in floating point.
 */
#ifndef SP_PROBE_CORES_METER_H
#define SP_PROBE_CORES_METER_H

#include "core/base/machine.h"
#include "probe/cores/system.h"

#include <stdatomic.h>
#include <stdbool.h>

#define SP_MAX_METERS 4096
#define SP_LONG_STRETCH_NS 250000

/* Which of a kernel's tasks is watched next. Kernels that share one are still drawn fairly. */
struct sp_draw {
    int32_t countdown; /* the task that brings it to 0 is watched */
    int32_t stands_for, spacing;
};

/* Instants are sp_clock_ns's. */
struct sp_core_meter {
    /* The worker's alone. */
    alignas(SP_CACHE_LINE) int64_t look_from; /* a stretch that ends at this instant or later gets a look */
    int64_t stretch_began;
    struct sp_draw *draw; /* of the latest kernel */

    /* The worker writes these, and any thread reads them. */
    atomic_bool in_kernel, runs_kernels;
    _Atomic pid_t thread;
    _Atomic int64_t inside;  /* off the core in kernels that have ended */
    _Atomic int64_t off_cpu; /* the system's account, as far as looks have taken it */

    /* The worker's alone, and only for looks. */
    struct sp_inside found; /* what the latest task stands for, if sp_meter_kernel_ends has said so */
    int64_t off_core;       /* in the stretch that the latest look ended; 0 if that was short */
    struct sp_thread_account account;
    struct sp_inside seen;      /* of the account's totals, those that looks have dealt with */
    struct sp_inside unclaimed; /* of those, what no stretch has got: no estimate may exceed it */
    int64_t looked;
    uint32_t random;
    struct sp_draw draws[256];
};

/*
 * Call it on the worker's thread, as early as can be. Set `runs_kernels` if that thread computes, and does
 * not merely drive a device. NULL without memory, past SP_MAX_METERS, or where the system keeps no account.
 */
struct sp_core_meter *sp_meter_start(int worker, bool runs_kernels);

/* For any thread: the meter of a worker, or NULL; and a bound on the workers that have one. */
const struct sp_core_meter *sp_meter_of(int worker);
int sp_meter_count(void);

/* The worker's time off its core inside kernels so far, given the system's account of its whole time off. */
int64_t sp_meter_inside(const struct sp_core_meter *meter, int64_t off_cpu);

void sp_meter_look_after(struct sp_core_meter *meter, int64_t now);

static inline void sp_meter_begin_stretch(struct sp_core_meter *meter, int64_t now, bool in_kernel)
{
    meter->stretch_began = now;
    meter->look_from = now + SP_LONG_STRETCH_NS;
    atomic_store_explicit(&meter->in_kernel, in_kernel, memory_order_release);
}

/* On the worker's thread. If it gives false, a look is due: call sp_meter_look_before next. */
static inline bool sp_meter_kernel_starts(struct sp_core_meter *meter, uint32_t kernel, int64_t now)
{
    meter->draw = &meter->draws[kernel % (sizeof meter->draws / sizeof *meter->draws)];
    if (__builtin_expect(--meter->draw->countdown <= 0 || now >= meter->look_from, 0))
        return false;
    sp_meter_begin_stretch(meter, now, true);
    return true;
}

/* Gives the kernel's start, which is after the look, and sets `off_core` for the time since the last kernel.
 */
int64_t sp_meter_look_before(struct sp_core_meter *meter, int64_t now);

/* Tells whether it has looked: then `found` and `off_core` are this task's. Otherwise the task adds nothing.
 */
static inline bool sp_meter_kernel_ends(struct sp_core_meter *meter, int64_t now)
{
    bool looks = now >= meter->look_from;
    if (__builtin_expect(looks, 0))
        sp_meter_look_after(meter, now);
    sp_meter_begin_stretch(meter, now, false);
    return looks;
}

#endif
