#include "session/snapshot.h"

#include "collect/dropped.h"
#include "collect/groups.h"
#include "collect/pruning.h"
#include "collect/runtime.h"
#include "collect/traffic.h"
#include "collect/window.h"
#include "session/output.h"
#include "session/settings.h"

/* Threads may exit before the process knows its rank, so their rows get it only here. */
static void add_threads(struct sp_profile *profile, int rank, const struct sp_thread *threads)
{
    struct sp_profile figures = {0};
    sp_registry_export_timers(&figures);
    sp_profile_merge(&figures, sp_threads_exited());
    for (const struct sp_thread *thread = threads; thread; thread = thread->next)
        sp_thread_describe(&figures, thread);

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
    sp_dropped_describe(profile);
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
