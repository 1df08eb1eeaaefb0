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
    X(device, "device_s", SECONDS, SUM, JSON, NULL) /* for which a GPU ran its functions, by the GPU's clock */

/* What a worker has beside its total and its states. NAN is unknown. */
#define SP_WORKER_FIGURES(X) \
    X(off_cpu, "off_cpu_s", SECONDS, SUM, TABLES, "off core") /* runnable, but kept off its core */ \
    X(off_cpu_executing, "off_cpu_exec_s", SECONDS, SUM, STORE, NULL) /* the part of that inside kernels */ \
    X(occupied, "occupied_s", SECONDS, SUM, JSON, NULL) /* a stream's part of the time in which its GPU ran any task */ \
    X(on_cpu, "on_cpu_s", SECONDS, SUM, STORE, NULL) /* running, whether in a kernel or spinning */ \
    X(device, "device_s", SECONDS, SUM, TABLES, "on device") /* its tasks' functions, by the GPU's clock */ \
    X(launch, "launch_overhead_s", SECONDS, SUM, TABLES, "launch") /* the rest of its executing */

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
