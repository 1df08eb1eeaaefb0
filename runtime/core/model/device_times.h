/* What the GPUs did by their own clock. A kernel's and a worker's share of it are rows in
 * core/model/declared.h.
 */
#ifndef SP_CORE_MODEL_DEVICE_TIMES_H
#define SP_CORE_MODEL_DEVICE_TIMES_H

#include "core/base/array.h"

#include <stdbool.h>

/* In place of a device's number. */
#define SP_HOST (-1)

/* Nanoseconds by which CUPTI's conversion of a device's instants may err. Another clock is off by far more.
 */
#define SP_DEVICE_CLOCK_SLACK 50000000

/* The launches of one function by the tasks of one kernel. */
struct sp_device_function {
    int rank;
    const char *kernel; /* NULL for launches outside the tasks of CUDA workers */
    const char *name;
    uint64_t launches;
    double time;
};

/* The copies from one memory to another. With the same device at both ends, all functions that it ran. */
struct sp_device_route {
    int rank;
    int source, destination; /* CUDA's numbers, as in "CUDA 0", or SP_HOST */
    uint64_t count, bytes;
    double busy; /* for which at least one of them was running */
};

static inline bool sp_route_is_of_copies(const struct sp_device_route *route)
{
    return route->source != route->destination;
}

/* The part of some tasks' time in which the device ran nothing of theirs. NAN if either time is. */
static inline double sp_launch_overhead(double executing, double device)
{
    return executing < device ? 0 : executing - device;
}

typedef SP_ARRAY(struct sp_device_function) sp_device_functions;

#endif
