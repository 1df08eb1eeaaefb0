#include "probe/starpu/topology.h"

#include "probe/environment/usable.h"
#include "probe/session/settings.h"
#include "probe/starpu/real.h"

#include <hwloc.h>
#include <string.h>

static char text[256];

static atomic_int reserved_by_program;

void sp_topology_expect(const struct starpu_conf *configuration)
{
    /* The configuration of a StarPU that does not fit has another layout. */
    reserved_by_program = configuration && sp_real.fits ? configuration->reserve_ncpus : 0;
}

static void find_usable_cores(hwloc_topology_t topology)
{
    hwloc_cpuset_t cpu_workers = hwloc_bitmap_alloc();
    hwloc_cpuset_t drivers = hwloc_bitmap_alloc();
    bool failed = !cpu_workers || !drivers;
    for (int id = 0; !failed && id < (int)sp_real.worker_get_count(); id++) {
        hwloc_cpuset_t into = sp_real.worker_get_type(id) == STARPU_CPU_WORKER ? cpu_workers : drivers;
        hwloc_cpuset_t set = sp_real.worker_get_hwloc_cpuset(id);
        failed = !set || hwloc_bitmap_or(into, into, set);
        hwloc_bitmap_free(set);
    }
    if (!failed)
        sp_usable_cores_find(
            &(struct sp_placement){.topology = topology,
                                   .cpu_workers = cpu_workers,
                                   .drivers = drivers,
                                   .binds_workers = sp_starpu_number("STARPU_WORKERS_NOBIND", 0) <= 0,
                                   .binds_main_thread = sp_starpu_number("STARPU_MAIN_THREAD_BIND", 0) != 0,
                                   .reserved = sp_starpu_number("STARPU_RESERVE_NCPU", reserved_by_program)});
    hwloc_bitmap_free(cpu_workers);
    hwloc_bitmap_free(drivers);
}

void sp_topology_read(void)
{
    static const hwloc_obj_type_t levels[] = {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_NUMANODE, HWLOC_OBJ_L3CACHE,
                                              HWLOC_OBJ_CORE, HWLOC_OBJ_PU};
    hwloc_topology_t topology = sp_real.get_hwloc_topology();
    find_usable_cores(topology);
    size_t used = 0;
    for (size_t i = 0; i < SP_LENGTH(levels); i++)
        used +=
            (size_t)snprintf(text + used, sizeof text - used, "%s%s:%d", i ? " " : "",
                             hwloc_obj_type_string(levels[i]), hwloc_get_nbobjs_by_type(topology, levels[i]));

    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    if (model)
        snprintf(text + used, sizeof text - used, " (%s)", model);
}

const char *sp_topology_text(void)
{
    return *text ? text : NULL;
}

/* The logical index of the first object of that type that holds all of the set, or -1. */
static int index_around(hwloc_topology_t topology, hwloc_const_cpuset_t set, hwloc_obj_type_t type)
{
    for (hwloc_obj_t object = NULL; (object = hwloc_get_next_obj_by_type(topology, type, object));)
        if (object->cpuset && hwloc_bitmap_isincluded(set, object->cpuset))
            return (int)object->logical_index;
    return -1;
}

void sp_topology_place(struct sp_worker_clock *worker, int id)
{
    worker->memory_node = (int)sp_real.worker_get_memory_node((unsigned)id);
    worker->core = worker->package = worker->numa_node = -1;
    if (sp_starpu_number("STARPU_WORKERS_NOBIND", 0) > 0)
        return;
    hwloc_topology_t topology = sp_real.get_hwloc_topology();
    hwloc_cpuset_t set = sp_real.worker_get_hwloc_cpuset(id);
    if (set && !hwloc_bitmap_iszero(set)) {
        worker->core = index_around(topology, set, HWLOC_OBJ_CORE);
        worker->package = index_around(topology, set, HWLOC_OBJ_PACKAGE);
        worker->numa_node = index_around(topology, set, HWLOC_OBJ_NUMANODE);
    }
    hwloc_bitmap_free(set);
}
