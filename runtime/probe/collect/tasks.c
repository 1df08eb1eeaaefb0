#include "probe/collect/tasks.h"

#include "core/base/guard.h"
#include "probe/blas/calls.h"
#include "probe/collect/dropped.h"
#include "probe/collect/iterations.h"
#include "probe/collect/regions.h"
#include "probe/collect/runtime.h"
#include "probe/collect/window.h"

struct sp_labels sp_labels_now(struct sp_thread *thread)
{
    struct sp_labels of_task = {SP_NONE, SP_NONE};
    bool in_task = (!thread->region || !thread->iteration_depth) && sp_runtime_current_task(&of_task);
    return (struct sp_labels){.region = thread->region ? thread->region->number
                                        : in_task      ? of_task.region
                                                       : sp_region_around_openmp_team(),
                              .iteration = thread->iteration_depth ? sp_iteration_innermost(thread)
                                                                   : of_task.iteration};
}

static __attribute__((noinline)) struct sp_kernel_figures *add_cell(struct sp_kernel_cells *cells,
                                                                    uint32_t kernel, uint32_t part)
{
    SP_GUARD_BLOCK;
    if (sp_array_reserve(&cells->list, cells->list.count + 1) ||
        sp_map_put(&cells->index, sp_map_pair(part, kernel), (uint32_t)cells->list.count))
        return NULL;
    struct sp_kernel_cell *cell = &cells->list.items[cells->list.count++];
    *cell = (struct sp_kernel_cell){.kernel = kernel, .part = part};
    return &cell->figures;
}

static inline struct sp_kernel_figures *figures_of(struct sp_kernel_cells *cells, uint32_t kernel,
                                                   uint32_t part)
{
    uint32_t place = sp_map_get(&cells->index, sp_map_pair(part, kernel));
    return place != SP_NONE ? &cells->list.items[place].figures : add_cell(cells, kernel, part);
}

void sp_task_count(struct sp_thread *thread, const struct sp_measured_task *task)
{
    uint32_t region = task->labels.region, iteration = task->labels.iteration;
    struct sp_kernel_figures *kernel = figures_of(&thread->by_worker, task->kernel, (uint32_t)task->worker);
    if (!kernel || (region != SP_NONE && sp_array_extend(&thread->region_tasks, (size_t)region + 1)) ||
        (iteration != SP_NONE && sp_array_extend(&thread->iteration_tasks, (size_t)iteration + 1))) {
        sp_dropped_add(SP_DROPPED_TASK, 1);
        return;
    }
    if (task->kernel == SP_NONE)
        sp_dropped_add(SP_DROPPED_KERNEL_NAME, 1);
    sp_quick_guard guard = sp_quick_guard_enter();
    double time = sp_seconds(task->end - task->start);
    sp_figures_add_task(
        (struct sp_task_accounts){
            .kernel = kernel,
            .named = task->name == SP_NONE ? NULL : figures_of(&thread->by_name, task->kernel, task->name),
            .region = region == SP_NONE ? NULL : &thread->region_tasks.items[region],
            .iteration = iteration == SP_NONE ? NULL : &thread->iteration_tasks.items[iteration]},
        &(struct sp_task_sample){.start = sp_seconds(task->start - sp_windows.origin),
                                 .time = time,
                                 .watched = task->is_watched ? time : 0,
                                 .flops = task->flops,
                                 .bytes = (double)task->bytes,
                                 .untimed = task->is_untimed});
    sp_quick_guard_leave(guard);
}

static void add_inside(struct sp_kernel_figures *figures, const struct sp_inside *found)
{
    if (!figures)
        return;
    figures->off_cpu += sp_seconds(found->off_cpu);
    figures->asleep += sp_seconds(found->asleep);
    figures->system += sp_seconds(found->system);
    figures->page_faults += (double)found->page_faults;
}

void sp_task_count_inside(struct sp_thread *thread, const struct sp_measured_task *task,
                          const struct sp_inside *found)
{
    sp_quick_guard guard = sp_quick_guard_enter();
    add_inside(figures_of(&thread->by_worker, task->kernel, (uint32_t)task->worker), found);
    if (task->name != SP_NONE)
        add_inside(figures_of(&thread->by_name, task->kernel, task->name), found);
    sp_quick_guard_leave(guard);
}

void sp_task_count_blas(struct sp_thread *thread, const struct sp_measured_task *task)
{
    sp_quick_guard guard = sp_quick_guard_enter();
    sp_blas_add_figures(figures_of(&thread->by_worker, task->kernel, (uint32_t)task->worker), task->flops);
    if (task->name != SP_NONE)
        sp_blas_add_figures(figures_of(&thread->by_name, task->kernel, task->name), task->flops);
    sp_quick_guard_leave(guard);
}
