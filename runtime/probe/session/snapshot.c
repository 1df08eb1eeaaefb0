#include "probe/session/snapshot.h"
#include "probe/blas/imports.h"
#include "probe/blas/peak.h"

#include "probe/collect/device_clock.h"
#include "probe/collect/dropped.h"
#include "probe/collect/pruning.h"
#include "probe/collect/runtime.h"
#include "probe/collect/traffic.h"
#include "probe/collect/workers.h"
#include "probe/cores/census.h"
#include "probe/environment/environment.h"
#include "probe/environment/libraries.h"
#include "probe/session/groups.h"
#include "probe/session/marks.h"
#include "probe/session/output.h"
#include "probe/session/settings.h"
#include "probe/session/trace.h"
#include "probe/workers/backlog.h"

#include <unistd.h>

/* Threads may exit before the process knows its rank, so their rows get it only here. Frees the figures. */
static void add_figures(struct sp_profile *profile, int rank, struct sp_profile *figures)
{
    SP_EACH (kernel, figures->kernels) {
        SP_EACH (part, kernel->parts)
            part->rank = rank;
        SP_EACH (part, kernel->named)
            part->rank = rank;
    }
    for (int kind = 0; kind < SP_TIMER_KINDS; kind++)
        SP_EACH (timer, figures->timers[kind])
            SP_EACH (part, timer->parts)
                part->rank = rank;
    sp_profile_merge(profile, figures);
    sp_profile_free(figures);
    sp_groups_describe(profile, rank);
}

/* What needs no thread to stand still. Gives the rank's row, or NULL. */
static struct sp_rank *describe_process(struct sp_profile *profile, int rank, bool forget)
{
    sp_output_describe(profile);
    sp_trace_session_note_gaps(profile);
    sp_runtime_describe(profile, rank, forget);
    struct sp_pruning pruning = sp_pruning_read(forget);
    if (sp_blas_was_refused())
        sp_profile_add_note(
            profile, "Flops of BLAS calls are missing: the system does not let starprof make or change "
                     "executable memory. Set task->flops instead.");
    sp_traffic_describe(profile, rank, forget);
    struct sp_rank *row = sp_profile_rank(profile, rank);
    if (row) {
        row->pruning = pruning;
        sp_marks_describe(profile, row, forget);
        row->traced = sp_settings.mode == SP_MODE_TRACE;
        row->peak_gflops = sp_peak_gflops();
    }
    return row;
}

int sp_snapshot(struct sp_profile *profile, bool forget)
{
    int rank = sp_output_rank();
    struct sp_rank *row = describe_process(profile, rank, forget);
    struct sp_profile figures = {0};

    struct sp_thread *threads = sp_threads_freeze();
    double wall = sp_window_catch_up(threads);
    sp_workers_release_records(true);
    sp_workers_describe(profile, rank);
    sp_threads_describe(&figures);
    sp_dropped_describe(profile);
    if (forget)
        sp_window_forget_frozen(threads);
    sp_threads_thaw();

    if (row)
        row->wall = wall;
    sp_recorder_describe(profile, rank);
    sp_census_describe(profile, rank, forget);
    sp_libraries_find();
    sp_environment_describe(profile, rank);
    add_figures(profile, rank, &figures);
    sp_device_clock_describe(profile, rank);
    if (forget)
        sp_device_clock_forget();
    return profile->failed ? -ENOMEM : 0;
}

void sp_snapshot_running(struct sp_profile *profile, bool is_whole)
{
    int rank = sp_output_rank();
    struct sp_rank *row = describe_process(profile, rank, false);
    if (!row)
        return;
    struct sp_profile figures = {0};
    int unfinished = sp_runtime_unfinished_tasks();

    row->wall = sp_window_peek(sp_threads_freeze(), is_whole ? &figures : NULL);
    sp_workers_describe(profile, rank);
    sp_workers_release_records(false);
    int running = sp_workers_describe_running(profile, rank);
    int64_t waiting = sp_backlog_read().unstarted;
    sp_threads_thaw();

    /* Our count has the tasks that were cancelled, and StarPU's has those that only carry a dependency. */
    waiting = waiting < unfinished - running ? waiting : unfinished - running;
    row->waiting_tasks = waiting > 0 ? waiting : 0;
    row->complete = false;
    row->pid = getpid();
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    row->stored_at = sp_seconds(sp_timespec_ns(now));
    sp_dropped_describe(profile);
    sp_recorder_describe(profile, rank);
    sp_census_describe(profile, rank, false);
    sp_environment_describe(profile, rank);
    add_figures(profile, rank, &figures);
}
