#include "probe/session/marks.h"

#include "probe/bridges/bridge.h"
#include "probe/collect/runtime.h"
#include "probe/collect/window.h"
#include "probe/collect/workers.h"
#include "probe/session/own_time.h"
#include "probe/session/reports.h"
#include "probe/session/session.h"
#include "probe/session/settings.h"

#include <starprof.h>

static enum {
    UNMARKED,
    BY_RUNTIME_CALLS,
    BY_STARPROF_CALLS
} marked;
static bool has_started[SP_RUNTIME_PROFILERS];
static double time_before; /* the program's own, before the automatic window */

/* Other tools start first and stop last, so that their own time stays outside the window. */
static void open_window(void)
{
    if (sp_windows.is_open)
        return;
    sp_bridges_start();
    sp_window_open();
}

static void close_window(void)
{
    if (!sp_windows.is_open)
        return;
    sp_window_close();
    sp_bridges_stop();
}

static void discard_automatic_window(void)
{
    sp_window_forget();
    if (sp_bridges_are_open())
        sp_warn_once(
            "the bridges have measured the automatic window, and cannot forget it: set STARPROF_AUTOSTART=0");
}

bool sp_marks_are_set(void)
{
    return marked != UNMARKED || !sp_settings.autostart;
}

bool sp_marks_want_fxt(void)
{
    return marked == BY_STARPROF_CALLS ? sp_windows.is_open : sp_settings.autostart;
}

bool sp_marks_before_switch(void)
{
    bool opens_window = marked == UNMARKED ? sp_settings.autostart : sp_windows.is_open;
    time_before = sp_settings.mode == SP_MODE_OFF ? 0 : sp_own_time_seconds();
    if (sp_windows.is_open)
        sp_window_close();
    return opens_window;
}

void sp_marks_after_switch(bool opens_window)
{
    if (opens_window)
        open_window();
}

int starprof_start(void)
{
    if (!sp_session_enter())
        return 0;
    bool discards = marked != BY_STARPROF_CALLS && sp_settings.autostart;
    marked = BY_STARPROF_CALLS;
    sp_runtime_switch_fxt(true);
    open_window();
    if (discards)
        discard_automatic_window();
    sp_session_unlock();
    return 0;
}

int starprof_stop(void)
{
    if (!sp_session_enter())
        return 0;
    marked = BY_STARPROF_CALLS;
    close_window();
    sp_runtime_switch_fxt(false);
    sp_session_unlock();
    return 0;
}

int starprof_reset(void)
{
    if (!sp_session_enter())
        return 0;
    sp_window_forget();
    time_before = 0;
    sp_session_unlock();
    return 0;
}

/*
 * A start that comes before any task may be that of a program which only wants StarPU's counters on. Its
 * set-up then still counts, as time before the window, unless a stop follows.
 */
static void take_first_start(void)
{
    if (!sp_windows.is_open) {
        marked = BY_RUNTIME_CALLS;
    } else if (sp_workers_started_tasks()) {
        marked = BY_RUNTIME_CALLS;
        discard_automatic_window();
    } else if (sp_reports_would_be_empty()) {
        time_before += sp_seconds(sp_clock_ns() - sp_windows.opened);
        sp_window_forget();
    }
}

static void follow(enum sp_runtime_profiler profiler, bool on)
{
    if (on) {
        if (marked == UNMARKED && !has_started[profiler])
            take_first_start();
        has_started[profiler] = true;
        open_window();
    } else if (has_started[profiler]) {
        /* Chameleon always stops FxT after starpu_init, and starts it only under its option --trace. */
        has_started[profiler] = false;
        marked = BY_RUNTIME_CALLS;
        close_window();
    }
}

void sp_marks_follow(enum sp_runtime_profiler profiler, bool on)
{
    /* StarPU itself makes such a call only while it starts. */
    if (!sp_runtime_is_running || sp_switch.state != SP_SWITCH_ON || !sp_session_lock())
        return;
    if (marked != BY_STARPROF_CALLS && sp_settings.follows_runtime_calls)
        follow(profiler, on);
    sp_session_unlock();
}

void sp_marks_describe(struct sp_profile *profile, struct sp_rank *rank, bool forget)
{
    rank->before_runtime = sp_marks_are_set() ? 0 : time_before;
    rank->after_runtime = 0;
    if (forget)
        time_before = 0;
    if (marked == BY_RUNTIME_CALLS)
        sp_profile_add_note(profile, "Only the part for which the program switched StarPU's profiling on is "
                                     "measured. For the whole run, set STARPROF_AUTOSTART=1.");
}
