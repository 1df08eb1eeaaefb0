/*
 * The figures of kernels and workers, each declared once. A row gives the figure its member in the model, its
 * merging, its stored field and its place in every report.
 *
 *     X(member, key in JSON and CSV, unit, how two merge, who sees it, heading for a reader)
 */
#ifndef SP_CORE_MODEL_DECLARED_H
#define SP_CORE_MODEL_DECLARED_H

#include "core/base/units.h"

#include <math.h>
#include <stddef.h>

// clang-format off

/* What each task brings to its kernel, in the member of that name in struct sp_task_sample. 0 is unknown. */
#define SP_KERNEL_FIGURES(X) \
    X(flops, "flops", NUMBER, SUM, JSON, NULL) \
    X(flops_time, "flops_time_s", SECONDS, SUM, STORE, NULL) /* derived: the time of tasks with flops */ \
    X(bytes, "bytes", BYTES, SUM, JSON, NULL) /* the sizes of the buffers */ \
    X(device, "device_s", SECONDS, SUM, JSON, NULL) /* for which a GPU ran its functions, by the GPU's clock */ \
    X(untimed, "untimed_tasks", COUNT, SUM, JSON, NULL) /* ended unseen on a device, and are in none of the times */ \
    SP_KERNEL_INSIDE_FIGURES(X) \
    SP_KERNEL_BLAS_FIGURES(X)

/*
 * Where the time inside a kernel went, in its tasks on CPU workers. The three times do not overlap, and what they
 * leave of `watched` is computing. They are unknown unless `watched` is above 0: see sp_kernel_inside.
 */
#define SP_KERNEL_INSIDE_FIGURES(X) \
    X(watched, "watched_s", SECONDS, SUM, STORE, NULL) /* the time of the tasks that these four cover */ \
    X(off_cpu, "off_cpu_s", SECONDS, SUM, STORE, NULL) /* runnable, but kept off its core */ \
    X(asleep, "asleep_s", SECONDS, SUM, STORE, NULL) /* blocked: on a lock, a file or a timer */ \
    X(system, "system_s", SECONDS, SUM, STORE, NULL) /* running in the operating system */ \
    X(page_faults, "page_faults", COUNT, SUM, STORE, NULL)

/*
 * What a kernel's calls of BLAS and LAPACK tell. A flop in single precision takes half of a peak flop. Level 3 is
 * the matrix products (gemm, syrk, trsm...) that were worth timing: neither thin nor under a microsecond.
 */
#define SP_KERNEL_BLAS_FIGURES(X) \
    X(single_flops, "single_flops", NUMBER, SUM, STORE, NULL) /* those of `flops` in single precision */ \
    X(level3_flops, "level3_flops", NUMBER, SUM, STORE, NULL) /* the peak flops of those products */ \
    X(level3_time, "level3_time_s", SECONDS, SUM, STORE, NULL) /* inside those calls */ \
    X(level3_size, "level3_size", NUMBER, SUM, STORE, NULL) /* their least dimension times their peak flops */

/*
 * Which worker a row is, and its total time. These never merge, so the fourth place names the type of the stored
 * field (core/store/fields.h).
 */
#define SP_WORKER_FACTS(X) \
    X(rank, "rank", COUNT, ID, TABLES, "rank") \
    X(id, "id", COUNT, ID, TABLES, NULL) \
    X(name, "name", TEXT, TEXT, TABLES, "worker") \
    X(kind, "kind", TEXT, TEXT, JSON, NULL) \
    X(core, "core", COUNT, PLACE, TABLES, "core") \
    X(package, "package", COUNT, PLACE, TABLES, "pkg") \
    X(numa_node, "numa_node", COUNT, PLACE, TABLES, "numa") \
    X(total, "total_s", SECONDS, REAL, TABLES, "total")

/* What a worker has beside its total and its states. NAN is unknown. */
#define SP_WORKER_FIGURES(X) \
    X(off_cpu, "off_cpu_s", SECONDS, SUM, TABLES, "off core") /* runnable, but kept off its core */ \
    X(off_cpu_executing, "off_cpu_exec_s", SECONDS, SUM, STORE, NULL) /* the part of that inside kernels */ \
    X(occupied, "occupied_s", SECONDS, SUM, JSON, NULL) /* a stream's part of the time in which its GPU ran any task */ \
    X(on_cpu, "on_cpu_s", SECONDS, SUM, STORE, NULL) /* running, whether in a kernel or spinning */ \
    X(device, "device_s", SECONDS, SUM, TABLES, "on device") /* its tasks' functions, by the GPU's clock */ \
    X(launch, "launch_overhead_s", SECONDS, SUM, TABLES, "launch") /* the rest of its executing */ \
    SP_WORKER_IDLE_FIGURES(X)

/*
 * Why a worker was idle, from its rank's first task to its last. An instant counts under the first that holds.
 * Its total is these, the rank's `before_tasks` and `after_tasks`, its executing, its waiting for data, and the
 * runtime's time.
 */
#define SP_WORKER_IDLE_FIGURES(X) \
    X(idle_scheduling, "idle_scheduling_s", SECONDS, SUM, STORE, NULL) /* a task was ready that it could run */ \
    X(idle_communication, "idle_communication_s", SECONDS, SUM, STORE, NULL) /* a message was awaited */ \
    X(idle_dependencies, "idle_dependencies_s", SECONDS, SUM, STORE, NULL) /* submitted tasks were not ready */ \
    X(idle_tail, "idle_tail_s", SECONDS, SUM, STORE, NULL) /* the program had submitted its last task */ \
    X(idle_throttle, "idle_throttle_s", SECONDS, SUM, STORE, NULL) /* it was held by a limit on submitted tasks */ \
    X(idle_waits, "idle_waits_s", SECONDS, SUM, STORE, NULL) /* it was in another of StarPU's waits */ \
    X(idle_submission, "idle_submission_s", SECONDS, SUM, STORE, NULL) /* it ran its own code, or submitted */

/* What a rank has beside its wall time: X(member, stored key). NAN is unknown. */
#define SP_RANK_FIGURES(X) \
    X(cpu_quota, "cpu_quota") /* the cores' worth of time that its cgroup allows */ \
    X(throttled, "throttled_s") /* for which that quota stopped the cgroup, summed over the cores */ \
    X(usable_cores, "usable_cores") /* physical, within any quota. Ranks may share them: see hosts.h */ \
    X(reserved_cores, "reserved_cores") /* those of them that StarPU keeps to drive devices and MPI */ \
    X(peak_resident, "peak_resident_bytes") /* the most memory that the process has had in RAM */ \
    X(peak_gflops, "peak_gflops") /* of one core, in double precision */ \
    X(before_runtime, "before_runtime_s") /* the program's own code before StarPU started: not in the wall time */ \
    X(after_runtime, "after_runtime_s") /* and after it ended. Both are 0 if the program marks windows. */ \
    X(held_up, "held_up_s") /* for which starprof itself stopped any of its threads, to wait for the disk */ \
    X(pinned_tasks, "pinned_tasks") /* whose worker the program chose */ \
    X(paused, "paused_s") /* in its own code, between a wait and the next submission */ \
    X(before_tasks, "before_tasks_s") /* of the wall time, before the first kernel of each window */ \
    X(awaiting_before_tasks, "awaiting_before_tasks_s") /* of that, with a message awaited */ \
    X(after_tasks, "after_tasks_s") /* of the wall time, after the last kernel of each window */

/* A busy core is taken from a thread for a few milliseconds at a time: between these two. */
#define SP_SHORT_PAUSE_NS 1000000
#define SP_LONG_PAUSE_NS 20000000

/* The states that split a worker's total: X(state, key in JSON, heading of its share, key of its share) */
#define SP_WORKER_STATE_ROWS(X) \
    X(EXECUTING, "exec_s", "efficiency", "efficiency") \
    X(CALLBACK, "callback_s", "callback", "callback_share") \
    X(WAITING, "waiting_s", "wait", "waiting_share") \
    X(SLEEPING, "sleeping_s", "sleep", "sleeping_share") \
    X(SCHEDULING, "scheduling_s", "sched", "scheduling_share")

// clang-format on

enum sp_merge {
    SP_MERGE_SUM,
    SP_MERGE_MAX
};

/* Each includes those before it. */
enum sp_audience {
    SP_FOR_STORE,
    SP_FOR_JSON,
    SP_FOR_TABLES /* text, CSV, HTML and diff */
};

struct sp_figure {
    const char *key, *heading;
    enum sp_unit unit;
    enum sp_merge merge;
    enum sp_audience audience;
    size_t offset;
};

/* The rows above, over struct sp_kernel_figures and struct sp_worker. Each list ends with a NULL key. */
extern const struct sp_figure sp_kernel_figure_list[], sp_worker_figure_list[];

/* NAN if it is not known. */
static inline double sp_figure_value(const struct sp_figure *figure, const void *row)
{
    return *(const double *)((const char *)row + figure->offset);
}

/* What is merged with an unknown figure is unknown. */
static inline double sp_merged(enum sp_merge merge, double a, double b)
{
    return merge == SP_MERGE_SUM ? a + b : a > b || isnan(a) ? a : b;
}

void sp_figures_merge(const struct sp_figure *list, void *into, const void *from);

#define SP_FIGURE_MEMBER(member, ...) double member;

#endif
