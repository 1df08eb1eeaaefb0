/*
 * A worker's own watch on its core, which tells the time off the core inside kernels from the rest.
 *
 * The starts and ends of kernels cut the worker's time into stretches. Losing the core makes a stretch long,
 * so the worker looks at the system's account after each long stretch, and otherwise only every few
 * milliseconds. A look opens a file only if the thread has left its core since the last. Nothing here takes a
 * lock.
 */
#ifndef SP_PROBE_CORES_METER_H
#define SP_PROBE_CORES_METER_H

#include "core/base/machine.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define SP_MAX_METERS 4096
#define SP_LONG_STRETCH_NS 250000
#define SP_LOOK_EVERY_NS 4000000

/* Times are nanoseconds, and instants are sp_clock_ns's. */
struct sp_core_meter {
    /* The worker's alone. */
    alignas(SP_CACHE_LINE) int64_t stretch_began;
    int64_t looked;
    long switches;

    /* The worker writes these, and any thread reads them. */
    _Atomic pid_t thread;
    atomic_bool in_kernel, runs_kernels;
    _Atomic int64_t inside, outside; /* off the core, in kernels and not; together, the system's account */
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

int64_t sp_meter_look(struct sp_core_meter *meter, int64_t now);

/*
 * On the worker's thread, when a kernel starts (`in_kernel`) or ends. Gives the time off the core in the
 * stretch that ends here, or 0 if that is short or there is no meter. Keeps errno.
 */
static inline int64_t sp_meter_pass(struct sp_core_meter *meter, int64_t now, bool in_kernel)
{
    if (!meter)
        return 0;
    bool is_due = now - meter->stretch_began >= SP_LONG_STRETCH_NS || now - meter->looked >= SP_LOOK_EVERY_NS;
    int64_t off_core = is_due ? sp_meter_look(meter, now) : 0;
    meter->stretch_began = now;
    atomic_store_explicit(&meter->in_kernel, in_kernel, memory_order_release);
    return off_core;
}

#endif
