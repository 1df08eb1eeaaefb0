#include "probe/environment/usable.h"

#include "probe/cores/system.h"

#include <string.h>

static struct sp_cpus allowed_at_load;

static struct {
    char *text; /* NULL until it is known */
    int usable, of_cpu_workers, of_drivers;
    int reserved, of_main_thread;
} cores;

/* Later, StarPU, MPI or the program may have bound this thread to one core. */
static __attribute__((constructor)) void note_affinity(void)
{
    int saved_errno = errno;
    sp_system_cpus(0, &allowed_at_load);
    errno = saved_errno;
}

static bool has_any(const struct sp_cpus *cpus, hwloc_const_cpuset_t set)
{
    for (int cpu = hwloc_bitmap_first(set); cpu >= 0; cpu = hwloc_bitmap_next(set, cpu))
        if (sp_cpus_has(cpus, (unsigned)cpu))
            return true;
    return false;
}

void sp_usable_cores_find(const struct sp_placement *placement)
{
    free(cores.text);
    memset(&cores, 0, sizeof cores);
    hwloc_topology_t topology = placement->topology;
    if (!hwloc_topology_is_thissystem(topology))
        return;
    struct sp_cpus allowed;
    sp_system_cpus(0, &allowed);
    sp_cpus_join(&allowed, &allowed_at_load);

    struct sp_cpus usable = {0};
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    for (hwloc_obj_t core = NULL; (core = hwloc_get_next_obj_by_depth(topology, depth, core));) {
        bool has_cpu_worker = hwloc_bitmap_intersects(core->cpuset, placement->cpu_workers);
        bool has_driver = hwloc_bitmap_intersects(core->cpuset, placement->drivers);
        cores.of_cpu_workers += has_cpu_worker;
        cores.of_drivers += has_driver;
        /* StarPU can be told to ignore the affinity, and 1.3 does so by default. */
        bool is_usable =
            has_any(&allowed, core->cpuset) || (placement->binds_workers && (has_cpu_worker || has_driver));
        /* The complete set has the hardware threads that a cgroup hides, so all ranks name a core alike. */
        unsigned number = (unsigned)hwloc_bitmap_first(core->complete_cpuset);
        if (is_usable && number < SP_MAX_CPUS)
            sp_cpus_add(&usable, number);
    }
    cores.text = usable.count ? sp_cpus_text(&usable) : NULL;
    cores.usable = (int)usable.count;
    cores.reserved = placement->reserved;
    cores.of_main_thread = placement->binds_main_thread;
}

void sp_usable_cores_describe(struct sp_profile *profile, struct sp_rank *rank)
{
    if (!cores.text)
        return;
    /* StarPU-MPI's thread takes a free core, whether or not one was reserved for it. */
    bool has_mpi_thread = false;
    SP_EACH (threads, profile->threads)
        has_mpi_thread |= threads->rank == rank->rank && strcmp(threads->role, SP_ROLE_MPI) == 0;
    double wanted = cores.of_drivers + cores.of_main_thread + fmax(cores.reserved, has_mpi_thread);
    rank->cores = sp_profile_text(profile, cores.text);
    rank->usable_cores = fmin(cores.usable, rank->cpu_quota);
    rank->reserved_cores = fmin(wanted, fmax(rank->usable_cores - cores.of_cpu_workers, 0));
}
