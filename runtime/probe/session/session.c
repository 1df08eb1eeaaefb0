#include "probe/session/session.h"

#include "core/base/flagless.h"
#include "core/base/guard.h"
#include "core/base/signals.h"
#include "core/base/threads.h"
#include "probe/blas/peak.h"
#include "probe/bridges/bridge.h"
#include "probe/collect/regions.h"
#include "probe/collect/runtime.h"
#include "probe/collect/ticks.h"
#include "probe/collect/window.h"
#include "probe/session/autosave.h"
#include "probe/session/marks.h"
#include "probe/session/output.h"
#include "probe/session/own_time.h"
#include "probe/session/reports.h"
#include "probe/session/settings.h"
#include "probe/session/trace.h"

#include <pthread.h>
#include <starprof.h>
#include <string.h>
#include <unistd.h>

/* It fails instead of hanging when exit() comes from a signal handler that interrupted its holder. */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

static bool began_with_runtime; /* measuring began at starpu_init, and not at an earlier call */
static bool main_thread_has_ended;
static bool exits_from_handler;
static struct sp_guard holder_guard;
static SP_THREAD_LOCAL volatile bool holds_lock;

static bool take_lock(int (*take)(pthread_mutex_t *))
{
    if (sp_switch.state == SP_SWITCH_FORKED || take(&lock))
        return false;
    holds_lock = true;
    holder_guard = sp_guard_enter();
    return true;
}

bool sp_session_lock(void)
{
    return take_lock(pthread_mutex_lock);
}

bool sp_session_try_lock(void)
{
    return take_lock(pthread_mutex_trylock);
}

void sp_session_unlock(void)
{
    sp_switch.regions_are_announced = sp_windows.is_open && (sp_bridges_are_open() || sp_runtime_fxt_is_on);
    struct sp_guard guard = holder_guard;
    pthread_mutex_unlock(&lock);
    holds_lock = false;
    sp_guard_leave(&guard);
}

static void detach_child(void)
{
    sp_switch.state = SP_SWITCH_FORKED;
    sp_this_thread = NULL;
    sp_runtime_detach();
}

static void end_thread(struct sp_thread *thread)
{
    sp_regions_end_all(thread, "its thread exits");
    sp_phase_end(thread);
}

static void start_threads(void)
{
    sp_recorder_start_writer();
    sp_autosave_start();
}

static void stop_threads(void)
{
    sp_autosave_stop();
    sp_recorder_stop_writer();
}

/* After pthread_exit in main, the process ends with its last thread. While StarPU runs, its workers are there
 * too. */
static void end_main_thread(void *unused)
{
    (void)unused;
    if (!sp_session_lock())
        return;
    main_thread_has_ended = true;
    if (!sp_runtime_is_running)
        stop_threads();
    sp_session_unlock();
}

/* Windows also exist while starprof is off, since they drive FxT. */
static void read_settings(void)
{
    sp_settings_read();
    bool opens_window = sp_marks_before_switch();

    bool on = sp_settings.mode != SP_MODE_OFF;
    int status = on ? sp_threads_open(end_thread) : 0;
    if (status) {
        sp_message("cannot measure this run: %s", strerror(-status));
        on = false;
    }
    if (sp_switch.state == SP_SWITCH_UNREAD)
        pthread_atfork(NULL, NULL, detach_child);
    if (on) {
        sp_peak_measure();
        sp_ticks_open(sp_settings.mode == SP_MODE_TRACE);
        sp_windows.origin = sp_clock_ns();
        sp_output_open(sp_settings.mode == SP_MODE_TRACE);
        if (sp_settings.mode == SP_MODE_TRACE)
            sp_trace_session_open();
        sp_bridges_open();
        sp_window_forget();
    }
    sp_marks_after_switch(opens_window);
    sp_switch.state = on ? SP_SWITCH_ON : SP_SWITCH_OFF;
    if (on && sp_output_folder() && !main_thread_has_ended)
        start_threads();
}

bool sp_session_enter(void)
{
    if (!sp_session_lock())
        return false;
    if (sp_switch.state == SP_SWITCH_UNREAD)
        read_settings();
    return true;
}

static bool switch_on_if_asked(void)
{
    if (sp_session_enter())
        sp_session_unlock();
    return sp_switch.state == SP_SWITCH_ON;
}

static __attribute__((constructor)) void at_load(void)
{
    pthread_key_t key;
    if (sp_thread_id() == getpid() && !pthread_key_create(&key, end_main_thread))
        pthread_setspecific(key, &lock);
    sp_switch.read_variables = switch_on_if_asked;
    sp_own_time_restart();
}

bool sp_session_before_runtime(void)
{
    sp_reports_before_runtime();
    /* A program may set the variables itself, after its first call. */
    began_with_runtime = sp_switch.state != SP_SWITCH_ON;
    if (began_with_runtime)
        read_settings();
    return sp_marks_want_fxt();
}

void sp_session_runtime_started(void)
{
    if (sp_switch.state != SP_SWITCH_ON)
        return;
    /* StarPU's start-up, which may calibrate the buses for seconds, is no part of the automatic window. */
    if (began_with_runtime)
        sp_window_forget();
    sp_reports_runtime_started();
    start_threads();
    /* Nor is our own first write, which may take long on a shared disk. */
    if (began_with_runtime)
        sp_window_forget();
}

void sp_session_runtime_ending(void)
{
    sp_reports_runtime_ending();
    sp_autosave_stop_storing();
}

void sp_session_runtime_ended(void)
{
    /* Only now are the cores free of spinning workers, behind which each thread would wait to end. */
    stop_threads();
    sp_reports_runtime_ended();
    sp_own_time_restart();
}

static void end_run(void)
{
    if (!sp_session_lock())
        return;
    sp_own_time_pause(true);
    sp_autosave_stop();
    if (sp_this_thread)
        sp_regions_end_all(sp_this_thread, "the program exits");
    if (!exits_from_handler)
        sp_runtime_count_missed_tasks();
    sp_reports_at_exit();
    sp_output_note_exit();
    if (sp_windows.is_open)
        sp_bridges_stop();
    sp_bridges_close();
    sp_session_unlock();
}

/*
 * The interrupted code may hold any lock: malloc's, StarPU's or one of ours. So the autosave thread ends the
 * run, and asks nothing of StarPU that takes a lock. False if it cannot.
 */
static bool end_run_from_handler(void)
{
    if (holds_lock)
        return false;
    /* The thread will never leave its gate itself. At worst, its last region lacks a call or its time. */
    if (sp_this_thread)
        sp_gate_leave(sp_this_thread);
    exits_from_handler = true;
    return sp_autosave_delegate(end_run);
}

/* A destructor runs after the program's atexit functions, one of which may call starpu_shutdown. */
static __attribute__((destructor)) void at_exit(void)
{
    static const char no_report[] = "starprof: there is no report, as the program exits from a signal "
                                    "handler: set STARPROF_OUTPUT to get one\n";
    if (sp_switch.state != SP_SWITCH_ON)
        return;
    SP_GUARD_BLOCK;
    if (!sp_is_in_signal_handler()) {
        if (!sp_this_thread || !sp_this_thread->inside_gate)
            end_run();
    } else if (!end_run_from_handler() && !sp_output_folder() && sp_reports_is_owed()) {
        sigset_t mask = sp_write_signals_hold();
        (void)!write(STDERR_FILENO, no_report, sizeof no_report - 1);
        sp_write_signals_release(&mask);
    }
}

double starprof_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return sp_flagless_seconds(now);
}

int starprof_enabled(void)
{
    return sp_is_on();
}

const char *sp_session_open_output(void)
{
    enum sp_mode mode = sp_switch.state == SP_SWITCH_ON ? sp_settings.mode : sp_settings_wanted_mode();
    if (mode == SP_MODE_OFF || !sp_session_lock())
        return NULL;
    sp_output_open(mode == SP_MODE_TRACE);
    sp_session_unlock();
    return sp_output_folder();
}

void sp_session_skip_start_up(void)
{
    if (sp_switch.state != SP_SWITCH_ON || !sp_session_lock())
        return;
    if (began_with_runtime && !sp_marks_are_set() && sp_reports_would_be_empty())
        sp_window_forget();
    sp_session_unlock();
}

void sp_session_pause_own_time(bool pauses)
{
    if (!sp_session_lock())
        return;
    sp_own_time_pause(pauses);
    sp_session_unlock();
}
