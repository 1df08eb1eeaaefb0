#include "collect/window.h"

#include "collect/dropped.h"
#include "collect/pruning.h"
#include "collect/recorder.h"
#include "collect/runtime.h"
#include "collect/ticks.h"
#include "collect/traffic.h"

/* Only the latest windows are remembered, so that memory does not grow with their number. */
enum {
    REMEMBERED = 256
};

struct sp_windows sp_windows;

static struct interval {
    int64_t begin, end, counts_since;
} closed[REMEMBERED];
static uint64_t closed_count;
static int64_t closed_length, caught_up;

/* The closed windows from the latest back, then NULL. */
static const struct interval *closed_window(uint64_t age)
{
    return age < closed_count && age < REMEMBERED ? &closed[(closed_count - 1 - age) % REMEMBERED] : NULL;
}

bool sp_closed_windows_hold(int64_t instant)
{
    const struct interval *window;
    for (uint64_t age = 0; (window = closed_window(age)) && instant <= window->end; age++)
        if (instant >= window->counts_since)
            return true;
    return false;
}

static int64_t overlap(struct interval window, int64_t begin, int64_t end)
{
    int64_t length = (end < window.end ? end : window.end) - (begin > window.begin ? begin : window.begin);
    return length > 0 ? length : 0;
}

int64_t sp_windows_overlap(int64_t begin, int64_t end)
{
    struct interval open = {.begin = sp_windows.opened, .end = end};
    int64_t length = sp_windows.is_open ? overlap(open, begin, end) : 0;
    const struct interval *window;
    for (uint64_t age = 0; (window = closed_window(age)) && begin < window->end; age++)
        length += overlap(*window, begin, end);
    return length;
}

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

static void record_window(int64_t begin, int64_t end)
{
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_WINDOW, .window = {begin, end, 0}});
}

double sp_window_catch_up(struct sp_thread *threads)
{
    if (sp_windows.is_open) {
        int64_t now = sp_ticks();
        record_open_timers(threads, now);
        for_open_timers(threads, catch_up, now);
    }
    caught_up = sp_clock_ns();
    return sp_seconds(closed_length + (sp_windows.is_open ? caught_up - sp_windows.opened : 0));
}

/* StarPU's counters are read just outside the window, since a read may have to wait for a worker's lock. */
void sp_window_open(void)
{
    sp_runtime_count(true);
    struct sp_thread *threads = sp_threads_freeze();
    sp_windows.is_open = true;
    sp_windows.counts_since = sp_windows.opened = sp_clock_ns();
    if (!closed_count)
        sp_windows.first = sp_windows.opened;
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
    closed[closed_count++ % REMEMBERED] =
        (struct interval){sp_windows.opened, caught_up, sp_windows.counts_since};
    closed_length += caught_up - sp_windows.opened;
    sp_windows.is_open = false;
    sp_threads_thaw();
    record_window(sp_windows.opened, caught_up);
    sp_runtime_count(false);
}

static void forget_timers(struct sp_thread_timers *timers)
{
    SP_EACH (timer, timers->list)
        (*timer)->sums = (struct sp_timer_ticks){0};
}

void sp_window_forget_frozen(struct sp_thread *threads)
{
    for (struct sp_thread *thread = threads; thread; thread = thread->next) {
        forget_timers(&thread->regions);
        forget_timers(&thread->phases);
        SP_EACH (cell, thread->cells)
            cell->figures = (struct sp_kernel_figures){0};
        thread->region_tasks.count = thread->iteration_tasks.count = 0;
    }
    for_open_timers(threads, count_anew, 0);
    sp_profile_free(sp_threads_exited());
    sp_dropped_forget();
    closed_count = 0;
    closed_length = 0;
    sp_windows.first = sp_windows.opened = caught_up;
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_RESET, .instant = caught_up});
    if (sp_windows.is_open)
        record_window(caught_up, 0);
}

void sp_window_forget(void)
{
    sp_runtime_forget();
    struct sp_thread *threads = sp_threads_freeze();
    sp_window_catch_up(threads);
    sp_window_forget_frozen(threads);
    sp_windows.counts_since = caught_up;
    sp_threads_thaw();
    sp_pruning_forget();
    sp_traffic_forget();
}
