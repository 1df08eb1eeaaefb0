/* The physical cores that this process may use, and those of them that StarPU keeps from its CPU workers. */
#ifndef SP_PROBE_ENVIRONMENT_USABLE_H
#define SP_PROBE_ENVIRONMENT_USABLE_H

#include "core/model/profile.h"

#include <hwloc.h>

/* Where a StarPU that has just started has put its threads. */
struct sp_placement {
    hwloc_topology_t topology;
    hwloc_const_cpuset_t cpu_workers, drivers;
    bool binds_workers; /* otherwise those sets are only where it would have put them */
    bool binds_main_thread;
    int reserved; /* the cores that it was told to leave, beside the main thread's */
};

/* These two are under the session's lock. */
void sp_usable_cores_find(const struct sp_placement *placement);

/* After the census, which knows the quota and StarPU-MPI's thread. */
void sp_usable_cores_describe(struct sp_profile *profile, struct sp_rank *rank);

#endif
