#include "collect/session.h"

#include "bridges/bridge.h"
#include "collect/output.h"
#include "collect/recorder_session.h"
#include "collect/regions.h"
#include "collect/runtime.h"
#include "collect/settings.h"
#include "collect/snapshot.h"
#include "collect/ticks.h"
#include "collect/window.h"
#include "report/report.h"

#include <pthread.h>
#include <starprof.h>
#include <string.h>

struct sp_session sp_session;

/* It fails instead of hanging when exit() comes from a signal handler that interrupted its holder. */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

static bool program_marks_windows; /* it has called starprof_start or starprof_stop */
static bool has_bridges;
static bool began_with_runtime;
static bool program_has_reported, report_is_owed;
static enum {
    MERGE_NONE,
    MERGE_AHEAD,
    MERGE_DONE
} merge; /* of the ranks' reports, when MPI ends */
static struct sp_profile at_shutdown;
static uint64_t stored_activity;

int sp_refuse_null_name(const char *of_what)
{
    sp_warn_once("a name for %s is NULL; the call is ignored", of_what);
    return -EINVAL;
}

bool sp_session_lock(void)
{
    return sp_session.state != SP_SESSION_FORKED && pthread_mutex_lock(&lock) == 0;
}

void sp_session_unlock(void)
{
    sp_session.regions_are_announced = sp_windows.is_open && (has_bridges || sp_runtime_fxt_is_on);
    pthread_mutex_unlock(&lock);
}

static void detach_child(void)
{
    sp_session.state = SP_SESSION_FORKED;
    sp_this_thread = NULL;
    sp_runtime_detach();
}

static void end_thread(struct sp_thread *thread)
{
    sp_regions_end_all(thread, "its thread exits");
    sp_phase_end(thread);
}

/* Other tools start first and stop last, so that their own time stays outside the window. */
static void open_window(void)
{
    sp_runtime_switch_fxt(true);
    if (sp_windows.is_open)
        return;
    if (has_bridges)
        sp_bridges_start();
    sp_window_open();
}

static void close_window(void)
{
    if (sp_windows.is_open) {
        sp_window_close();
        if (has_bridges)
            sp_bridges_stop();
    }
    sp_runtime_switch_fxt(false);
}

/* Windows also exist while starprof is off, since they drive FxT. */
static void read_settings(void)
{
    bool wants_window = sp_windows.is_open;
    sp_settings_read();
    if (!program_marks_windows)
        wants_window = sp_settings.autostart;
    if (sp_windows.is_open)
        sp_window_close();

    bool on = sp_settings.mode != SP_MODE_OFF;
    int status = on ? sp_threads_open(end_thread) : 0;
    if (status) {
        sp_message("cannot measure this run: %s", strerror(-status));
        on = false;
    }
    if (sp_session.state == SP_SESSION_UNREAD)
        pthread_atfork(NULL, NULL, detach_child);
    if (on) {
        sp_ticks_open(sp_settings.mode == SP_MODE_TRACE);
        sp_windows.origin = sp_clock_ns();
        sp_output_open(sp_settings.mode == SP_MODE_TRACE);
        if (sp_settings.mode == SP_MODE_TRACE)
            sp_trace_session_open();
        has_bridges = sp_bridges_open();
        report_is_owed = true;
        sp_window_forget();
    }
    if (wants_window) {
        if (has_bridges)
            sp_bridges_start();
        sp_window_open();
    }
    sp_session.state = on ? SP_SESSION_ON : SP_SESSION_OFF;
}

/* Locks, with the variables read. */
static bool enter(void)
{
    if (!sp_session_lock())
        return false;
    if (sp_session.state == SP_SESSION_UNREAD)
        read_settings();
    return true;
}

bool sp_session_begin(void)
{
    int saved_errno = errno;
    if (enter())
        sp_session_unlock();
    errno = saved_errno;
    return sp_session.state == SP_SESSION_ON;
}

/* Grows with all that is measured, and not with time alone. */
static uint64_t activity_of(const struct sp_profile *profile)
{
    uint64_t activity = 1;
    SP_EACH (kernel, profile->kernels)
        SP_EACH (part, kernel->parts)
            activity += part->figures.time.count;
    for (int kind = 0; kind < SP_TIMER_KINDS; kind++)
        SP_EACH (timer, profile->timers[kind])
            SP_EACH (part, timer->parts)
                activity += part->figures.calls + (part->figures.work != 0);
    return activity;
}

/* Until StarPU has shut down, the process may yet be killed with more measured. */
static void store(struct sp_profile *profile, bool complete)
{
    sp_recorder_flush();
    if (profile->failed)
        return;
    profile->ranks.items->complete = complete;
    sp_output_save(profile);
    profile->ranks.items->complete = true;
    stored_activity = complete ? activity_of(profile) : 0;
}

static void store_so_far(void)
{
    if (!sp_output_folder())
        return;
    struct sp_profile profile = {0};
    sp_snapshot(&profile, false);
    sp_trace_session_add_workers(&profile);
    store(&profile, false);
    sp_profile_free(&profile);
}

static int print(FILE *stream, struct sp_profile *profile, unsigned sections)
{
    struct sp_report report = {.profile = profile, .sections = sections, .per_rank = sp_settings.per_rank};
    if (sections != SP_SECTION_FXT_ALONE && sp_runtime_is_out_of_reach() &&
        !profile->timers[SP_REGION].count && !profile->timers[SP_PHASE].count)
        return -ENOTSUP;
    struct sp_analysis analysis = {0};
    if (sections & SP_SECTION_DIAGNOSIS && sp_trace_session_analyse(&analysis, profile))
        report.analysis = &analysis;
    int status = profile->failed ? -ENOMEM : sp_report_print(stream, &report);
    if (sections & SP_SECTION_DIAGNOSIS && !report.analysis)
        sp_trace_session_refer(stream);
    sp_analysis_free(&analysis);
    if (status == -ENOMEM)
        sp_message("there is not enough memory for the report");
    return status;
}

static void print_owed_report(struct sp_profile *profile)
{
    bool wanted = report_is_owed && !program_has_reported;
    if (!sp_output_is_reported_elsewhere())
        print(stderr, profile, (wanted ? sp_settings.sections : 0) | SP_SECTION_FXT_ALONE);
    report_is_owed = program_has_reported = false;
}

bool sp_session_before_runtime(void)
{
    if (merge == MERGE_DONE)
        merge = MERGE_NONE;
    /* A program may set the variables itself, after its first call. */
    began_with_runtime = sp_session.state != SP_SESSION_ON;
    if (began_with_runtime)
        read_settings();
    return sp_windows.is_open;
}

void sp_session_runtime_started(void)
{
    if (sp_session.state != SP_SESSION_ON)
        return;
    /* StarPU's start-up, which may calibrate the buses for seconds, is no part of the automatic window. */
    if (began_with_runtime)
        sp_window_forget();
    report_is_owed = true;
    store_so_far();
    sp_recorder_start_writer();
}

void sp_session_runtime_ending(void)
{
    sp_profile_free(&at_shutdown);
    if (sp_session.state == SP_SESSION_ON)
        sp_snapshot(&at_shutdown, false);
    else if (!sp_settings.silenced)
        sp_runtime_describe(&at_shutdown, 0, false);
    sp_recorder_flush();
    sp_recorder_stop_writer();
}

/* Unless there is any, the stored profile stays what the merged report showed. */
static void store_late_work(struct sp_profile *profile)
{
    if (profile->failed || activity_of(profile) == stored_activity)
        return;
    store(profile, true);
    sp_warn_once("what rank %d did after MPI_Finalize is not in the merged report; a stored profile has it",
                 sp_output_rank());
}

void sp_session_runtime_ended(void)
{
    if (sp_session.state == SP_SESSION_ON && merge == MERGE_DONE) {
        store_late_work(&at_shutdown);
    } else if (sp_session.state == SP_SESSION_ON) {
        store(&at_shutdown, true);
        if (merge == MERGE_AHEAD)
            return;
        print_owed_report(&at_shutdown);
    } else if (!sp_settings.silenced && merge == MERGE_NONE) {
        print(stderr, &at_shutdown, SP_SECTION_FXT_ALONE);
    }
    sp_profile_free(&at_shutdown);
}

/* A destructor runs after the program's atexit functions, one of which may call starpu_shutdown. */
static __attribute__((destructor)) void finish(void)
{
    struct sp_thread *thread = sp_this_thread;
    if (sp_session.state != SP_SESSION_ON || (thread && thread->inside_gate) || !sp_session_lock())
        return;
    if (thread)
        sp_regions_end_all(thread, "the program exits");
    if (sp_output_folder() || (report_is_owed && !program_has_reported)) {
        struct sp_profile profile = {0};
        sp_snapshot(&profile, false);
        sp_recorder_flush();
        /* If nothing has happened since the report at shutdown, the stored profile stays what that showed. */
        if (activity_of(&profile) != stored_activity)
            store(&profile, true);
        if (report_is_owed)
            print_owed_report(&profile);
        sp_profile_free(&profile);
    }
    if (has_bridges && sp_windows.is_open)
        sp_bridges_stop();
    sp_bridges_close();
    sp_session_unlock();
}

double starprof_time(void)
{
    return sp_seconds(sp_clock_ns());
}

int starprof_enabled(void)
{
    return sp_session_is_on();
}

int starprof_start(void)
{
    if (!enter())
        return 0;
    bool discards = sp_windows.is_open && !program_marks_windows;
    program_marks_windows = true;
    open_window();
    if (discards)
        sp_window_forget();
    if (discards && has_bridges)
        sp_warn_once(
            "the bridges have measured the automatic window, and cannot forget it: set STARPROF_AUTOSTART=0");
    sp_session_unlock();
    return 0;
}

int starprof_stop(void)
{
    if (!enter())
        return 0;
    program_marks_windows = true;
    close_window();
    sp_session_unlock();
    return 0;
}

int starprof_reset(void)
{
    if (!enter())
        return 0;
    sp_window_forget();
    sp_session_unlock();
    return 0;
}

static int report(FILE *stream, bool forget)
{
    if (!sp_session_is_on() || !sp_session_lock())
        return 0;
    struct sp_profile profile = {0};
    sp_snapshot(&profile, forget);
    program_has_reported = true;
    store(&profile, false);
    int status = print(stream ? stream : stderr, &profile, sp_settings.sections);
    sp_session_unlock();
    sp_profile_free(&profile);
    return status;
}

int starprof_report(FILE *stream)
{
    return report(stream, false);
}

int starprof_flush(FILE *stream)
{
    return report(stream, true);
}

int sp_session_snapshot(struct sp_profile *profile)
{
    if (!sp_session_is_on() || !sp_session_lock())
        return 0;
    program_has_reported = true;
    int status = sp_snapshot(profile, false);
    sp_session_unlock();
    return status;
}

const char *sp_session_open_output(void)
{
    enum sp_mode mode = sp_session.state == SP_SESSION_ON ? sp_settings.mode : sp_settings_wanted_mode();
    if (mode == SP_MODE_OFF || !sp_session_lock())
        return NULL;
    sp_output_open(mode == SP_MODE_TRACE);
    sp_session_unlock();
    return sp_output_folder();
}

void sp_session_join_ranks(const struct sp_launch *launch)
{
    if (!sp_session_lock())
        return;
    sp_output_correct(launch);
    merge = MERGE_AHEAD;
    if (sp_session.state == SP_SESSION_ON)
        store_so_far();
    sp_session_unlock();
}

void sp_session_skip_start_up(void)
{
    if (sp_session.state != SP_SESSION_ON || !sp_session_lock())
        return;
    struct sp_profile profile = {0};
    if (began_with_runtime && !program_marks_windows && !sp_snapshot(&profile, false) &&
        activity_of(&profile) == activity_of(&(struct sp_profile){0}))
        sp_window_forget();
    sp_profile_free(&profile);
    sp_session_unlock();
}

/* If nothing has happened since StarPU shut down, the wait for the end of MPI is no part of the run. */
static void share_profile(struct sp_profile *profile, bool is_last)
{
    sp_snapshot(profile, false);
    if (is_last && at_shutdown.ranks.count && !at_shutdown.failed && !sp_runtime_is_running &&
        activity_of(profile) == activity_of(&at_shutdown)) {
        sp_profile_free(profile);
        *profile = at_shutdown;
        at_shutdown = (struct sp_profile){0};
    }
    store(profile, is_last);
    sp_runtime_is_out_of_reach();
}

/* While starprof is off, one command is still to convert the files of all ranks. */
static void share_fxt_trace(struct sp_profile *profile)
{
    sp_runtime_describe(profile, sp_output_rank(), false);
    if (!profile->ranks.count || !profile->ranks.items->fxt_trace)
        sp_profile_free(profile);
}

void sp_session_share(struct sp_share *share, bool is_last)
{
    if (!enter())
        return;
    if (sp_session.state == SP_SESSION_ON) {
        share_profile(&share->profile, is_last);
        share->wishes = (struct sp_wishes){.measures = true,
                                           .owes_report = report_is_owed && !program_has_reported,
                                           .per_rank = sp_settings.per_rank,
                                           .sections = sp_settings.sections};
        program_has_reported = true;
    } else if (is_last && !sp_settings.silenced) {
        share_fxt_trace(&share->profile);
    }
    if (is_last) {
        merge = MERGE_DONE;
        report_is_owed = program_has_reported = false;
    }
    sp_session_unlock();
}
