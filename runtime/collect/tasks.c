#include "collect/tasks.h"

#include "collect/dropped.h"
#include "collect/iterations.h"
#include "collect/regions.h"
#include "collect/runtime.h"
#include "collect/window.h"

struct sp_labels sp_labels_now(struct sp_thread *thread)
{
    struct sp_labels labels = {SP_NONE, SP_NONE};
    if ((!thread->region || !thread->iteration_depth) && !sp_runtime_current_task(&labels) && !thread->region)
        labels.region = sp_region_around_openmp_team();
    if (thread->region)
        labels.region = thread->region->number;
    if (thread->iteration_depth)
        labels.iteration = sp_iteration_innermost(thread);
    return labels;
}

static struct sp_kernel_cell *cell_of(struct sp_thread *thread, uint32_t kernel, int worker)
{
    uint64_t key = sp_map_pair((uint32_t)worker, kernel);
    uint32_t place = sp_map_get(&thread->cell_index, key);
    if (place != SP_NONE)
        return &thread->cells.items[place];
    if (sp_array_reserve(&thread->cells, thread->cells.count + 1) ||
        sp_map_put(&thread->cell_index, key, (uint32_t)thread->cells.count))
        return NULL;
    struct sp_kernel_cell *cell = &thread->cells.items[thread->cells.count++];
    *cell = (struct sp_kernel_cell){.kernel = kernel, .worker = worker};
    return cell;
}

void sp_task_count(struct sp_thread *thread, const struct sp_finished_task *task)
{
    if (!sp_windows_hold(task->end))
        return;
    uint32_t region = task->labels.region, iteration = task->labels.iteration;
    struct sp_kernel_cell *cell = cell_of(thread, task->kernel, task->worker);
    if (!cell || (region != SP_NONE && sp_array_extend(&thread->region_tasks, (size_t)region + 1)) ||
        (iteration != SP_NONE && sp_array_extend(&thread->iteration_tasks, (size_t)iteration + 1))) {
        sp_dropped_add(SP_DROPPED_TASK, 1);
        return;
    }
    if (task->kernel == SP_NONE)
        sp_dropped_add(SP_DROPPED_KERNEL_NAME, 1);

    double time = sp_seconds(task->end - task->start);
    sp_kernel_figures_add(&cell->figures, time, task->flops, (double)task->bytes);
    struct sp_task_figures figures =
        sp_task_figures_of(sp_seconds(task->start - sp_windows.first), time, task->flops);
    if (region != SP_NONE)
        sp_task_figures_merge(&thread->region_tasks.items[region], &figures);
    if (iteration != SP_NONE)
        sp_task_figures_merge(&thread->iteration_tasks.items[iteration], &figures);
}
