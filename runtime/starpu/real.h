/*
 * The program's StarPU, found at run time.
 *
 * libstarprof does not link StarPU. Preloaded, it would otherwise bring its own StarPU into every process,
 * and could bind a program that was built for another one to it.
 */
#ifndef SP_STARPU_REAL_H
#define SP_STARPU_REAL_H

#include <starpu.h>
#include <starpu_scheduler.h>
#include <stdatomic.h>
#include <stdbool.h>

/* With FxT, macros that note the caller's line. */
#undef starpu_task_submit
#undef starpu_profiling_status_get

#define SP_STARPU_1_4 (STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION >= 4)

// clang-format off
#if SP_STARPU_1_4
#define SP_REAL_FUNCTIONS_OF_SERIES(X) X(task_submit_nodeps) X(is_paused) X(data_release_to_on_node)
#else
#define SP_REAL_FUNCTIONS_OF_SERIES(X) X(data_release_on_node)
#endif

#define SP_REAL_FUNCTIONS_FOR_TRACES(X) \
    X(task_wait) X(task_wait_for_all) X(task_wait_for_all_in_ctx) X(task_wait_for_n_submitted) \
    X(task_wait_for_n_submitted_in_ctx) X(task_declare_deps_array) X(task_end_dep_add) \
    X(tag_declare_deps_array) X(tag_notify_from_apps) X(tag_notify_restart_from_apps) X(tag_remove) \
    X(tag_wait_array) X(data_register) X(data_unregister) X(data_unregister_no_coherency) \
    X(data_partition) X(data_partition_plan) X(data_get_nb_children) X(data_get_child) \
    X(data_acquire_on_node) X(data_acquire_on_node_try) X(data_get_sequential_consistency_flag) \
    X(data_acquire_on_node_cb_sequential_consistency_sync_jobids) X(memory_nodes_get_count)
// clang-format on

// clang-format off
#define SP_REAL_FUNCTIONS(X) \
    X(init) X(initialize) X(shutdown) X(get_version) X(timing_now) X(task_init) X(codelet_init) \
    X(task_submit) X(task_get_current) X(task_nsubmitted) X(task_wait_for_no_ready) \
    X(data_get_interface_ops) X(iteration_push) X(iteration_pop) X(sched_ctx_get_context) \
    X(sched_ctx_get_sched_policy) X(worker_get_count) X(worker_get_id) X(worker_get_name) \
    X(worker_get_type) X(worker_get_type_as_string) X(worker_get_memory_node) X(worker_get_hwloc_cpuset) \
    X(get_hwloc_topology) X(combined_worker_get_id) X(combined_worker_get_size) \
    X(combined_worker_get_description) X(memory_node_get_name) X(bus_get_count) X(bus_get_src) \
    X(bus_get_dst) X(bus_get_profiling_info) X(profiling_init) X(profiling_status_get) \
    X(profiling_status_set) X(profiling_worker_get_info) X(fxt_autostart_profiling) X(fxt_start_profiling) \
    X(fxt_stop_profiling) X(fxt_trace_user_event_string) \
    SP_REAL_FUNCTIONS_OF_SERIES(X) SP_REAL_FUNCTIONS_FOR_TRACES(X)
// clang-format on

/* sp_real.task_submit is StarPU's starpu_task_submit, and so on. */
struct sp_real {
#define SP_REAL_MEMBER(name) __typeof__(starpu_##name) *name; // NOLINT(bugprone-macro-parentheses)
    SP_REAL_FUNCTIONS(SP_REAL_MEMBER)
    unsigned (*count_ready_task)(unsigned, double, struct starpu_task *); /* internal to 1.3, or NULL */
    atomic_bool found;
    bool fits;        /* it has every function above, and the structs that starprof was built for */
    const char *path; /* of its library */
    char version[32];
};
extern struct sp_real sp_real;

void sp_real_search(void);

/* Every function that we interpose starts with this. */
static inline void sp_real_find(void)
{
    if (__builtin_expect(!atomic_load_explicit(&sp_real.found, memory_order_acquire), 0))
        sp_real_search();
}

/* A symbol of StarPU's or of a library that it links, or NULL. */
void *sp_real_symbol(const char *name);

/* Says why a StarPU that does not fit cannot be measured, and what to do. */
void sp_real_explain_misfit(void);

#endif
