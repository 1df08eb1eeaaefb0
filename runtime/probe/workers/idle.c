#include "probe/workers/idle.h"

#include "core/model/devices.h"
#include "probe/collect/idleness.h"
#include "probe/collect/traffic.h"
#include "probe/collect/workers.h"

#include <sched.h>
#include <string.h>

/* A look costs each busy thread a cache miss, so with more workers there are fewer looks for each. */
#define LOOK_PERIOD_NS 40000
#define LOOK_PERIOD_NS_A_WORKER 2000

/* A worker that spins asks for a task every few microseconds. One that has not for so long is absent. */
#define ABSENCE_NS 100000

/* In the order of SP_WORKER_IDLE_FIGURES. Those from FIRST_OF_PROGRAM on are a tail if no submission follows.
 */
enum cause {
    SCHEDULING,
    COMMUNICATION,
    DEPENDENCIES,
    TAIL,
    THROTTLE,
    WAITS,
    SUBMISSION,
    CAUSES,
    FIRST_OF_PROGRAM = THROTTLE
};

static struct watch {
    alignas(SP_CACHE_LINE) _Atomic int64_t seen; /* idle, and accounted for until then; 0 if it has a task */
    int64_t owed;                                /* idle time since its last look */
    _Atomic int64_t charged[CAUSES];
    _Atomic int64_t unsettled[CAUSES]; /* the program's causes, since its last submission */
} * watches;
static int watch_count;

struct sp_idle_signals sp_idle_signals = {.first_start = -1};

/* What the last look saw. */
static struct {
    alignas(SP_CACHE_LINE) atomic_flag is_under_way;
    _Atomic int64_t instant;
    atomic_uint ready_for;
    _Atomic enum cause cause; /* for a worker that can run no ready task */
    int64_t submitted;
} view = {.cause = SUBMISSION};

/* Of the windows that are closed. */
static int64_t before_tasks, after_tasks;
/* Of the time before first kernels, that in which a message was awaited. */
static _Atomic int64_t awaiting_before_tasks;
static alignas(SP_CACHE_LINE) _Atomic int64_t pinned_tasks;

/* The program's own code between its waits and its next submissions. */
static _Atomic int64_t paused;
SP_THREAD_LOCAL int64_t sp_idle_woke_at;
static SP_THREAD_LOCAL int64_t paused_between_waits;

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static enum cause cause_for(int worker)
{
    unsigned able = sp_worker_clocks[worker].is_cpu ? SP_ABLE_CORES : SP_ABLE_DEVICES;
    return atomic_load_explicit(&view.ready_for, memory_order_relaxed) & able
               ? SCHEDULING
               : atomic_load_explicit(&view.cause, memory_order_relaxed);
}

static void charge(int worker, enum cause cause, int64_t time)
{
    struct watch *watch = &watches[worker];
    if (time > 0)
        atomic_fetch_add_explicit(&(cause >= FIRST_OF_PROGRAM ? watch->unsettled : watch->charged)[cause],
                                  time, memory_order_relaxed);
}

/* Time before a window's first kernel is no worker's fault. */
static int64_t counted_from(int64_t begin, int64_t now)
{
    int64_t first_start = atomic_load_explicit(&sp_idle_signals.first_start, memory_order_relaxed);
    return first_start > 0 ? later(begin, first_start) : now;
}

/* What the last look saw held until the first push after it. A push after `latest_push` may have been taken
 * at once. */
static void charge_absence(int worker, int64_t begin, int64_t now, int64_t latest_push)
{
    begin = counted_from(begin, now);
    int64_t push = atomic_load_explicit(&sp_idle_signals.first_push, memory_order_relaxed);
    int64_t turn = push && push < latest_push ? later(push, begin) : now;
    charge(worker, cause_for(worker), turn - begin);
    charge(worker, SCHEDULING, now - turn);
}

static void settle(struct watch *watch, bool as_tail)
{
    for (int cause = FIRST_OF_PROGRAM; cause < CAUSES; cause++)
        if (atomic_load_explicit(&watch->unsettled[cause], memory_order_relaxed))
            watch->charged[as_tail ? TAIL : cause] += atomic_exchange(&watch->unsettled[cause], 0);
}

static enum cause cause_in(const struct sp_backlog *backlog)
{
    if (sp_traffic_is_awaited())
        return COMMUNICATION;
    if (backlog->unstarted > 0)
        return DEPENDENCIES;
    if (backlog->is_throttled)
        return THROTTLE;
    return backlog->is_waiting ? WAITS : SUBMISSION;
}

/* Does nothing while another thread looks. */
static void look(int64_t now)
{
    if (atomic_flag_test_and_set_explicit(&view.is_under_way, memory_order_acquire))
        return;
    struct sp_backlog backlog = sp_backlog_read();
    for (int worker = 0; worker < watch_count; worker++) {
        int64_t seen = atomic_load_explicit(&watches[worker].seen, memory_order_relaxed);
        if (seen && now - seen > ABSENCE_NS &&
            atomic_compare_exchange_strong(&watches[worker].seen, &seen, now))
            charge_absence(worker, seen, now, now - ABSENCE_NS);
        if (backlog.submitted != view.submitted)
            settle(&watches[worker], false);
    }
    if (!atomic_load_explicit(&sp_idle_signals.first_start, memory_order_relaxed) &&
        view.cause == COMMUNICATION)
        awaiting_before_tasks += later(0, now - view.instant);
    view.submitted = backlog.submitted;
    atomic_store_explicit(&view.ready_for, backlog.ready_for, memory_order_relaxed);
    atomic_store_explicit(&view.cause, cause_in(&backlog), memory_order_relaxed);
    if (atomic_load_explicit(&sp_idle_signals.first_push, memory_order_relaxed))
        atomic_store_explicit(&sp_idle_signals.first_push, 0, memory_order_relaxed);
    atomic_store_explicit(&view.instant, now, memory_order_relaxed);
    if (!backlog.ready_for && !sp_idle_signals.awaits_push)
        sp_idle_signals.awaits_push = true;
    atomic_flag_clear_explicit(&view.is_under_way, memory_order_release);
}

static int64_t period(void)
{
    return LOOK_PERIOD_NS + (int64_t)watch_count * LOOK_PERIOD_NS_A_WORKER;
}

static void look_unless_seen_since(int64_t instant, int64_t now)
{
    if (atomic_load_explicit(&view.instant, memory_order_relaxed) < instant)
        look(now);
}

/* Accounts for the worker until now. True if it has been idle long enough for a look. */
static bool catch_up(int worker, int64_t now, bool stays_idle)
{
    struct watch *watch = &watches[worker];
    int64_t seen = atomic_exchange_explicit(&watch->seen, stays_idle ? now : 0, memory_order_relaxed);
    if (!seen)
        return false;
    if (now - seen > ABSENCE_NS) {
        charge_absence(worker, seen, now, now);
        look(now);
    } else {
        watch->owed += later(0, now - counted_from(seen, now));
    }
    return watch->owed >= period();
}

static void pay(int worker, enum cause cause)
{
    charge(worker, cause, watches[worker].owed);
    watches[worker].owed = 0;
}

void sp_idle_begins(int worker, int64_t now)
{
    /* It may now sleep, or lose its core, with no other worker to look for it. */
    look_unless_seen_since(now - ABSENCE_NS, now);
    atomic_store_explicit(&watches[worker].seen, now, memory_order_relaxed);
}

void sp_idle_goes_on(int worker, int64_t now)
{
    if (!atomic_load_explicit(&sp_idle_signals.first_start, memory_order_relaxed))
        look_unless_seen_since(now - period(), now);
    if (!catch_up(worker, now, true))
        return;
    look_unless_seen_since(now - period() / 4, now);
    pay(worker, cause_for(worker));
}

void sp_idle_ends(int worker, int64_t now)
{
    if (catch_up(worker, now, false))
        pay(worker, SCHEDULING);
}

void sp_idle_was_stopped(int worker, int64_t begin, int64_t now)
{
    if (atomic_load_explicit(&view.instant, memory_order_relaxed) < begin - ABSENCE_NS)
        look(now);
    charge_absence(worker, begin, now, now);
}

void sp_idle_first_kernel_starts(int64_t now)
{
    int64_t none = 0;
    atomic_compare_exchange_strong(&sp_idle_signals.first_start, &none, now);
}

void sp_idle_first_push(void)
{
    if (atomic_exchange(&sp_idle_signals.awaits_push, false))
        atomic_store_explicit(&sp_idle_signals.first_push, sp_quick_ns(), memory_order_relaxed);
}

void sp_idle_look_for_the_absent(void)
{
    int64_t now = sp_quick_ns();
    look_unless_seen_since(now - ABSENCE_NS, now);
}

/* A thread that has just woken has its core, so a long gap is the program's. One before all kernels is
 * serial. */
static int64_t pause_so_far(void)
{
    int64_t first_start = atomic_load_explicit(&sp_idle_signals.first_start, memory_order_relaxed);
    if (first_start <= 0 || sp_idle_woke_at < first_start)
        return 0;
    int64_t gap = sp_quick_ns() - sp_idle_woke_at;
    return paused_between_waits + (gap > SP_SHORT_PAUSE_NS ? gap : 0);
}

void sp_idle_pause_ends(void)
{
    int64_t pause = pause_so_far();
    if (pause)
        atomic_fetch_add_explicit(&paused, pause, memory_order_relaxed);
    sp_idle_woke_at = paused_between_waits = 0;
}

void sp_idle_wait_begins(enum sp_count kind)
{
    paused_between_waits = pause_so_far();
    sp_backlog_add(kind, 1);
}

void sp_idle_wait_ends(enum sp_count kind)
{
    sp_backlog_add(kind, -1);
    sp_idle_woke_at = kind == SP_COUNT_WAITS ? sp_quick_ns() : 0;
    /* Workers that sleep would go on taking the program for blocked. */
    enum cause cause = atomic_load_explicit(&view.cause, memory_order_relaxed);
    if (cause == WAITS || cause == THROTTLE)
        look(sp_quick_ns());
}

int sp_idleness_reset_workers(int count, int64_t now, int (*make_clocks)(int count))
{
    look(now);
    /* A thread of the program may be looking, as it leaves a wait. */
    while (atomic_flag_test_and_set(&view.is_under_way))
        sched_yield();
    struct watch *more =
        count > watch_count && !make_clocks(count) ? sp_lines_allocate((size_t)count * sizeof *more) : NULL;
    if (more) {
        memset(more, 0, (size_t)count * sizeof *more);
        if (watches)
            memcpy(more, watches, (size_t)watch_count * sizeof *more);
        sp_lines_free(watches);
        watches = more;
        watch_count = count;
    }
    for (int worker = 0; worker < watch_count; worker++)
        watches[worker].seen = now;
    atomic_flag_clear(&view.is_under_way);
    return count > watch_count ? -ENOMEM : 0;
}

/* When the last kernel of the open window ended, or `now` while one runs. 0 if there was none. */
static int64_t last_end(int64_t now)
{
    int64_t last = 0;
    for (int worker = 0; worker < watch_count; worker++) {
        const struct sp_worker_clock *clock = &sp_worker_clocks[worker];
        last = later(last, clock->state == SP_WORKER_EXECUTING ? now : clock->task.end);
    }
    return last > sp_windows.opened ? last : 0;
}

void sp_idleness_window_opens(void)
{
    view.instant = later(view.instant, sp_windows.opened);
    sp_idle_signals.first_start = last_end(INT64_MAX) == INT64_MAX ? sp_windows.opened : 0;
}

struct margins {
    int64_t before, after;
};

static struct margins margins_of_open_window(int64_t now)
{
    if (!sp_windows.is_open)
        return (struct margins){0};
    int64_t first = sp_idle_signals.first_start;
    int64_t last = last_end(now);
    if (first <= 0 || !last)
        return (struct margins){.before = now - sp_windows.opened};
    return (struct margins){later(0, first - sp_windows.opened), later(0, now - last)};
}

/* What followed the last submission, less what followed the last kernel. */
static int64_t unsettled_tail(const struct watch *watch, int64_t after)
{
    return later(0,
                 watch->unsettled[THROTTLE] + watch->unsettled[WAITS] + watch->unsettled[SUBMISSION] - after);
}

void sp_idleness_window_closes(int64_t now)
{
    look(now);
    struct margins margins = margins_of_open_window(now);
    sp_idle_signals.first_start = -1;
    before_tasks += margins.before;
    after_tasks += margins.after;
    for (struct watch *watch = watches; watch < watches + watch_count; watch++) {
        watch->charged[TAIL] += unsettled_tail(watch, margins.after);
        for (int cause = 0; cause < CAUSES; cause++)
            watch->unsettled[cause] = 0;
    }
}

void sp_idle_task_is_pinned(void)
{
    if (atomic_load_explicit(&sp_idle_signals.first_start, memory_order_relaxed) >= 0)
        atomic_fetch_add_explicit(&pinned_tasks, 1, memory_order_relaxed);
}

void sp_idleness_forget(void)
{
    pinned_tasks = 0;
    before_tasks = after_tasks = 0;
    awaiting_before_tasks = paused = 0;
    for (struct watch *watch = watches; watch < watches + watch_count; watch++)
        for (int cause = 0; cause < CAUSES; cause++)
            watch->charged[cause] = watch->unsettled[cause] = 0;
    if (sp_windows.is_open)
        sp_idleness_window_opens();
}

/* The looks give the shares, and the worker's own clock the time to share out. */
static void describe_worker(struct sp_worker *row, int worker, double span, int64_t after)
{
    int64_t weights[CAUSES];
    int64_t sum = 0;
    for (int cause = 0; cause < CAUSES; cause++) {
        weights[cause] =
            watches[worker].charged[cause] + (cause == TAIL ? unsettled_tail(&watches[worker], after) : 0);
        sum += weights[cause];
    }
    /* It was never idle long enough for a look. */
    if (!sum)
        sum = weights[TAIL] = 1;
    double idle = fmax(0, span - (row->total - row->time[SP_WORKER_SLEEPING]));
    const int64_t *weight = weights;
#define SHARE_OUT(member, ...) row->member = idle * (double)*weight++ / (double)sum;
    SP_WORKER_IDLE_FIGURES(SHARE_OUT)
}

void sp_idleness_describe(struct sp_profile *profile, int rank, int64_t now)
{
    look(now);
    struct margins margins = margins_of_open_window(now);
    struct sp_rank *own = watch_count ? sp_profile_rank(profile, rank) : NULL;
    if (!own)
        return;
    own->pinned_tasks = (double)pinned_tasks;
    own->paused = sp_seconds(paused);
    own->before_tasks = sp_seconds(before_tasks + margins.before);
    own->awaiting_before_tasks = fmin(sp_seconds(awaiting_before_tasks), own->before_tasks);
    own->after_tasks = sp_seconds(after_tasks + margins.after);
    double span = sp_window_length(now) - own->before_tasks - own->after_tasks;
    for (int worker = 0; worker < watch_count; worker++) {
        struct sp_worker *row = sp_profile_worker(profile, rank, worker);
        if (row)
            describe_worker(row, worker, span, margins.after);
    }
}
