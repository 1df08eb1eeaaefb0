/* The program's StarPU, found at run time: see core/base/stand_in.h. */
#ifndef SP_PROBE_STARPU_REAL_H
#define SP_PROBE_STARPU_REAL_H

#include "core/base/machine.h"
#include "core/base/stand_in.h"
#include "probe/starpu/version.h"

// clang-format off
#if SP_STARPU_1_4
#define SP_REAL_FUNCTIONS_OF_SERIES(X) X(is_paused) X(memory_get_used)
#else
#define SP_REAL_FUNCTIONS_OF_SERIES(X) X(memory_get_available)
#endif

#define SP_REAL_FUNCTIONS(X) \
    X(initialize) X(is_initialized) X(get_version) X(task_init) X(codelet_init) X(task_build) X(task_destroy) \
    X(task_get_current) X(task_get_task_succs) X(task_nsubmitted) X(task_wait_for_no_ready) \
    X(data_get_interface_ops) X(data_get_sequential_consistency_flag) X(data_get_nb_children) \
    X(data_get_child) X(iteration_push) X(iteration_pop) X(sched_get_predefined_policies) \
    X(sched_ctx_get_context) X(sched_ctx_get_sched_policy) X(sched_ctx_get_workers_list_raw) \
    X(worker_get_count) X(worker_get_id) X(worker_get_name) X(worker_get_type) X(worker_get_type_as_string) \
    X(worker_get_memory_node) X(worker_get_hwloc_cpuset) X(get_hwloc_topology) X(combined_worker_get_id) \
    X(combined_worker_get_rank) X(combined_worker_get_description) X(memory_nodes_get_count) \
    X(memory_node_get_name) X(bus_get_count) X(bus_get_src) X(bus_get_dst) X(bus_get_profiling_info) \
    X(memory_get_total) X(node_get_kind) X(data_get_interface_on_node) X(data_query_status) \
    X(data_get_coordinates_array) X(task_get_job_id) X(task_get_name) \
    X(profiling_worker_get_info) X(fxt_autostart_profiling) X(fxt_start_profiling) X(fxt_stop_profiling) \
    X(fxt_trace_user_event_string) SP_REAL_FUNCTIONS_OF_SERIES(X)
// clang-format on

/* sp_real.task_init is StarPU's starpu_task_init, and so on. Written only while StarPU starts or ends. */
struct sp_real {
    alignas(SP_CACHE_LINE) atomic_bool measured; /* starprof is on, and has hooked this StarPU */
    bool binds_itself;                           /* its calls of its own functions pass the stand-ins by */
#define SP_REAL_MEMBER(name) __typeof__(starpu_##name) *name; // NOLINT(bugprone-macro-parentheses)
    SP_REAL_FUNCTIONS(SP_REAL_MEMBER)
    atomic_bool found;
    bool fits; /* it has every function above, and the structs and prototypes that starprof was built for */
    bool is_known;    /* its version is one that starprof has been tested on */
    const char *path; /* of its library */
    char version[32];
    char *_Atomic why_unmeasured; /* for the stored run, or NULL */
};
extern struct sp_real sp_real;

/* Fills sp_real, once. */
void sp_real_find(void);

static inline bool sp_starpu_is_measured(void)
{
    return atomic_load_explicit(&sp_real.measured, memory_order_acquire);
}

/* Says once that tasks cannot be measured, and keeps the cause. Neither text has a full stop. */
void sp_real_give_up(const char *cause, const char *cure);

/* Says why a StarPU that does not fit cannot be measured, and what to do. */
void sp_real_explain_misfit(void);

#endif
