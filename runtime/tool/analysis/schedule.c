#include "tool/analysis/schedule.h"

/* The workers of a rank that left no trace are not idle: nothing is known of them. */
static int count_workers(struct sp_schedule *schedule, const struct sp_profile *profile,
                         const struct sp_trace *trace)
{
    bool *traced = calloc(profile->ranks.count + 1, sizeof *traced);
    if (!traced)
        return -ENOMEM;
    SP_EACH (window, trace->windows)
        if (sp_rank_place(profile, window->rank) != SP_NONE)
            traced[sp_rank_place(profile, window->rank)] = true;
    SP_EACH (task, trace->tasks)
        if (task->kind == SP_TASK_EXECUTED)
            schedule->workers.items[task->worker].tasks++;
    for (size_t i = 0; i < schedule->workers.count; i++) {
        struct sp_worker_schedule *worker = &schedule->workers.items[i];
        worker->rank = sp_rank_place(profile, profile->workers.items[i].rank);
        worker->first = schedule->task_count;
        schedule->task_count += worker->tasks;
        if (worker->rank != SP_NONE)
            traced[worker->rank] |= worker->tasks > 0;
    }
    SP_EACH (worker, schedule->workers)
        if (worker->rank != SP_NONE && !traced[worker->rank])
            worker->rank = SP_NONE;
    free(traced);
    return 0;
}

static int order_tasks(struct sp_schedule *schedule, const struct sp_trace *trace)
{
    struct sp_pair *starts = calloc(schedule->task_count, sizeof *starts);
    if (!starts)
        return -ENOMEM;
    SP_EACH (worker, schedule->workers)
        worker->tasks = 0;
    SP_EACH (task, trace->tasks) {
        if (task->kind != SP_TASK_EXECUTED)
            continue;
        struct sp_worker_schedule *worker = &schedule->workers.items[task->worker];
        starts[worker->first + worker->tasks++] = (struct sp_pair){task->start, task - trace->tasks.items};
    }
    int status = 0;
    SP_EACH (worker, schedule->workers)
        status = status ? status : sp_sort_pairs(starts + worker->first, worker->tasks);
    status = status ? status : sp_array_reserve(&schedule->order, schedule->task_count);
    for (size_t i = 0; !status && i < schedule->task_count; i++)
        schedule->order.items[schedule->order.count++] = (uint32_t)starts[i].value;
    free(starts);
    return status;
}

int sp_schedule_build(struct sp_schedule *schedule, const struct sp_profile *profile,
                      const struct sp_trace *trace)
{
    *schedule = (struct sp_schedule){.rank_count = profile->ranks.count};
    if (sp_array_extend(&schedule->workers, profile->workers.count) ||
        count_workers(schedule, profile, trace) || sp_axis_build(&schedule->axis, trace))
        return -ENOMEM;
    int status = schedule->task_count ? order_tasks(schedule, trace) : 0;
    return status ? status : sp_find_kinds(schedule, profile, trace);
}

void sp_schedule_free(struct sp_schedule *schedule)
{
    sp_cover_free(&schedule->axis.stretches);
    sp_array_free(&schedule->workers);
    sp_array_free(&schedule->order);
    sp_kinds_free(&schedule->kinds);
}
