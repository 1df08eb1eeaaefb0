#include "probe/collect/window.h"

#include "probe/collect/device_clock.h"
#include "probe/collect/dropped.h"
#include "probe/collect/idleness.h"
#include "probe/collect/pruning.h"
#include "probe/collect/recorder.h"
#include "probe/collect/runtime.h"
#include "probe/collect/ticks.h"
#include "probe/collect/traffic.h"
#include "probe/collect/workers.h"
#include "probe/cores/census.h"

struct sp_windows sp_windows;

static int64_t closed_length, caught_up;

static void for_open_timers(struct sp_thread *threads, void (*visit)(struct sp_thread_timer *, int64_t),
                            int64_t now)
{
    for (struct sp_thread *thread = threads; thread; thread = thread->next) {
        for (struct sp_thread_timer *timer = thread->region; timer; timer = timer->outer)
            visit(timer, now);
        if (thread->phase)
            visit(thread->phase, now);
    }
}

static void restart(struct sp_thread_timer *timer, int64_t now)
{
    if (timer->uncounted)
        sp_timer_count_call(timer);
    timer->start = now;
}

static void catch_up(struct sp_thread_timer *timer, int64_t now)
{
    sp_timer_count_time(timer, now);
    timer->start = now;
}

static void count_anew(struct sp_thread_timer *timer, int64_t now)
{
    (void)now;
    timer->uncounted = true;
    if (sp_windows.is_open)
        sp_timer_count_call(timer);
}

static void record_open_timers(const struct sp_thread *threads, int64_t now)
{
    for (const struct sp_thread *thread = threads; thread && sp_recorder_is_on(); thread = thread->next) {
        for (const struct sp_thread_timer *timer = thread->region; timer; timer = timer->outer)
            sp_recorder_add_span(thread->number, SP_REGION, timer->number, timer->start, now);
        if (thread->phase)
            sp_recorder_add_span(thread->number, SP_PHASE, thread->phase->number, thread->phase->start, now);
    }
}

/* Windows also exist while starprof is off, since they drive FxT. */
static bool measures(void)
{
    return sp_windows.origin != 0;
}

static void record_window(int64_t begin, int64_t end)
{
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_WINDOW, .window = {begin, end, 0}});
    sp_device_clock_set_window(begin, end);
}

double sp_window_length(int64_t now)
{
    return sp_seconds(closed_length + (sp_windows.is_open ? now - sp_windows.opened : 0));
}

static void take_back(struct sp_thread_timer *timer, int64_t now)
{
    sp_timer_count_time(timer, timer->start - (now - timer->start));
}

/* Catching up would cut the spans of open regions in the trace. */
double sp_window_peek(struct sp_thread *threads, struct sp_profile *figures)
{
    int64_t ticks = sp_ticks(), now = sp_clock_ns();
    sp_workers_catch_up(now);
    if (sp_windows.is_open)
        for_open_timers(threads, sp_timer_count_time, ticks);
    if (figures)
        sp_threads_describe(figures);
    if (sp_windows.is_open)
        for_open_timers(threads, take_back, ticks);
    return sp_window_length(now);
}

double sp_window_catch_up(struct sp_thread *threads)
{
    if (sp_windows.is_open) {
        int64_t now = sp_ticks();
        record_open_timers(threads, now);
        for_open_timers(threads, catch_up, now);
    }
    caught_up = sp_clock_ns();
    sp_workers_catch_up(caught_up);
    return sp_window_length(caught_up);
}

void sp_window_open(void)
{
    sp_runtime_count(true);
    if (measures())
        sp_census_count(true);
    struct sp_thread *threads = sp_threads_freeze();
    sp_windows.opened = sp_clock_ns();
    sp_workers_catch_up(sp_windows.opened);
    sp_windows.is_open = true;
    sp_idleness_window_opens();
    for_open_timers(threads, restart, sp_ticks());
    sp_threads_thaw();
    record_window(sp_windows.opened, 0);
    sp_pruning_count(true);
    sp_traffic_count(true);
}

void sp_window_close(void)
{
    sp_pruning_count(false);
    sp_traffic_count(false);
    sp_window_catch_up(sp_threads_freeze());
    sp_idleness_window_closes(caught_up);
    closed_length += caught_up - sp_windows.opened;
    sp_windows.is_open = false;
    sp_threads_thaw();
    record_window(sp_windows.opened, caught_up);
    if (measures())
        sp_census_count(false);
    sp_runtime_count(false);
}

static void forget_timers(struct sp_thread_timers *timers)
{
    SP_EACH (timer, timers->list)
        (*timer)->sums = (struct sp_timer_ticks){0};
}

static void forget_cells(struct sp_kernel_cells *cells)
{
    SP_EACH (cell, cells->list)
        cell->figures = (struct sp_kernel_figures){0};
}

void sp_window_forget_frozen(struct sp_thread *threads)
{
    for (struct sp_thread *thread = threads; thread; thread = thread->next) {
        forget_timers(&thread->regions);
        forget_timers(&thread->phases);
        forget_cells(&thread->by_worker);
        forget_cells(&thread->by_name);
        thread->region_tasks.count = thread->iteration_tasks.count = 0;
    }
    for_open_timers(threads, count_anew, 0);
    sp_profile_free(sp_threads_exited());
    sp_dropped_forget();
    sp_recorder_forget();
    sp_workers_forget();
    closed_length = 0;
    sp_windows.opened = caught_up;
    sp_idleness_forget();
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_RESET, .instant = caught_up});
    if (sp_windows.is_open)
        record_window(caught_up, 0);
}

void sp_window_forget(void)
{
    sp_runtime_forget();
    if (measures())
        sp_census_forget();
    struct sp_thread *threads = sp_threads_freeze();
    sp_window_catch_up(threads);
    sp_window_forget_frozen(threads);
    sp_threads_thaw();
    sp_pruning_forget();
    sp_traffic_forget();
    sp_device_clock_forget();
}
