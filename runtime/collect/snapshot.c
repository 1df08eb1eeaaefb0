#include "collect/snapshot.h"

#include "collect/groups.h"
#include "collect/losses.h"
#include "collect/output.h"
#include "collect/pruning.h"
#include "collect/runtime.h"
#include "collect/settings.h"
#include "collect/ticks.h"
#include "collect/traffic.h"
#include "collect/window.h"

#include <math.h>

static bool is_open(const struct sp_thread *thread, const struct sp_thread_timer *timer)
{
    const struct sp_thread_timer *open = thread->region;
    while (open && open != timer)
        open = open->outer;
    return open || timer == thread->phase;
}

static void add_timers(struct sp_profile *profile, const struct sp_thread *thread, enum sp_timer_kind kind,
                       double tick)
{
    SP_EACH (place, (kind == SP_REGION ? &thread->regions : &thread->phases)->list) {
        const struct sp_thread_timer *timer = *place;
        struct sp_timer_ticks sums = timer->sums;
        double time = fmax(tick * (double)(sums.earlier_calls + sums.call), 0);
        if (!sums.calls && time == 0)
            continue;
        /* A call that is under way may be the longest already, but is not known to be the shortest. */
        int64_t shortest = sums.shortest;
        sp_timer_close_call(&sums);
        if (shortest && is_open(thread, timer))
            sums.shortest = shortest;

        struct sp_timer_part part = {.figures = {.calls = sums.calls,
                                                 .self = fmax(time - tick * (double)sums.inner, 0),
                                                 .shortest = tick * (double)sums.shortest,
                                                 .longest = tick * (double)sums.longest,
                                                 .work = sums.work}};
        sp_moments_add(&part.figures.threads, time);
        sp_profile_add_timer_part(profile, kind, sp_registry_export_timer(profile, kind, timer->number),
                                  &part, timer->unit);
    }
}

void sp_snapshot_thread(struct sp_profile *profile, const struct sp_thread *thread)
{
    double tick = sp_seconds_per_tick();
    add_timers(profile, thread, SP_REGION, tick);
    add_timers(profile, thread, SP_PHASE, tick);
    SP_EACH (cell, thread->cells)
        if (cell->figures.time.count)
            sp_profile_add_kernel_part(
                profile, sp_registry_export_kernel(profile, cell->kernel),
                &(struct sp_kernel_part){.worker = cell->worker, .figures = cell->figures});
    for (uint32_t i = 0; i < thread->region_tasks.count; i++)
        if (thread->region_tasks.items[i].count)
            sp_profile_add_timer_part(profile, SP_REGION, sp_registry_export_timer(profile, SP_REGION, i),
                                      &(struct sp_timer_part){.tasks = thread->region_tasks.items[i]}, NULL);
    for (uint32_t i = 0; i < thread->iteration_tasks.count; i++)
        if (thread->iteration_tasks.items[i].count)
            sp_profile_add_iteration_tasks(profile, sp_registry_export_iteration(profile, i),
                                           &thread->iteration_tasks.items[i]);
}

/* Threads may exit before the process knows its rank, so their rows get it only here. */
static void add_threads(struct sp_profile *profile, int rank, const struct sp_thread *threads)
{
    struct sp_profile figures = {0};
    sp_registry_export_timers(&figures);
    sp_profile_merge(&figures, sp_threads_exited());
    for (const struct sp_thread *thread = threads; thread; thread = thread->next)
        sp_snapshot_thread(&figures, thread);

    SP_EACH (kernel, figures.kernels)
        SP_EACH (part, kernel->parts)
            part->rank = rank;
    for (int kind = 0; kind < SP_TIMER_KINDS; kind++)
        SP_EACH (timer, figures.timers[kind])
            SP_EACH (part, timer->parts)
                part->rank = rank;
    sp_profile_merge(profile, &figures);
    sp_profile_free(&figures);
}

int sp_snapshot(struct sp_profile *profile, bool forget)
{
    int rank = sp_output_rank();
    sp_output_describe(profile);
    sp_runtime_describe(profile, rank, forget);
    struct sp_pruning pruning = sp_pruning_read(forget);
    sp_traffic_describe(profile, rank, forget);

    struct sp_thread *threads = sp_threads_freeze();
    double wall = sp_window_catch_up(threads);
    add_threads(profile, rank, threads);
    sp_losses_describe(profile);
    if (forget)
        sp_window_forget_frozen(threads);
    sp_threads_thaw();

    sp_groups_describe(profile, rank);
    struct sp_rank *row = sp_profile_rank(profile, rank);
    if (row) {
        row->wall = wall;
        row->pruning = pruning;
        row->traced = sp_settings.mode == SP_MODE_TRACE;
    }
    /* Workers' counters are read a moment outside each window. */
    SP_EACH (worker, profile->workers)
        sp_worker_limit(worker, wall);
    return profile->failed ? -ENOMEM : 0;
}
