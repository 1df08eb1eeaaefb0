#include "probe/cores/meter.h"

#include "core/base/clock.h"
#include "core/base/threads.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WATCH_EVERY_NS = 4000000,  /* of one kernel's short tasks, on average */
    LEAST_ROUND_NS = 2000,     /* that a worker takes for any task */
    LONGEST_LOOK_NS = 50000,   /* on its core */
    MOST_NS_AN_EVENT = 10000,  /* in the system, for a page fault or a sleep */
    LEAST_NS_FOR_TICKS = 25000 /* in a shorter task, a tick may well have fallen in the look itself */
};

/* A meter is never freed: the next StarPU session's worker of that number takes it over. */
static struct sp_core_meter *_Atomic meters[SP_MAX_METERS];
static atomic_int meter_count;

static struct sp_core_meter *new_meter(int worker)
{
    struct sp_core_meter *meter = sp_lines_allocate(sizeof *meter);
    if (!meter)
        return NULL;
    meters[worker] = memset(meter, 0, sizeof *meter);
    for (int count = meter_count; count <= worker;)
        atomic_compare_exchange_weak(&meter_count, &count, worker + 1);
    return meter;
}

struct sp_core_meter *sp_meter_start(int worker, bool runs_kernels)
{
    int saved_errno = errno;
    pid_t thread = sp_thread_id();
    struct sp_thread_account account = {0};
    struct sp_core_meter *meter = NULL;
    if (worker >= 0 && worker < SP_MAX_METERS && sp_thread_account_update(&account, thread, INT64_MAX) == 0)
        meter = meters[worker] ? meters[worker] : new_meter(worker);
    if (meter) {
        sp_meter_begin_stretch(meter, account.timed, false);
        meter->account = account;
        meter->seen = account.totals;
        meter->unclaimed = (struct sp_inside){0};
        meter->looked = account.timed;
        meter->random = (uint32_t)account.timed;
        memset(meter->draws, 0, sizeof meter->draws);
        meter->runs_kernels = runs_kernels;
        meter->off_cpu = account.totals.off_cpu;
        meter->thread = thread;
    }
    errno = saved_errno;
    return meter;
}

const struct sp_core_meter *sp_meter_of(int worker)
{
    return meters[worker];
}

int sp_meter_count(void)
{
    return meter_count;
}

int64_t sp_meter_inside(const struct sp_core_meter *meter, int64_t off_cpu)
{
    return meter->inside + (meter->in_kernel ? off_cpu - meter->off_cpu : 0);
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* What the thread has done since the last look. */
struct gain {
    struct sp_inside inside;
    int64_t sleeps, time;
};

/* A look may itself lose the core. With `leaves_own_wait`, that is left to the next one. */
static struct gain look(struct sp_core_meter *meter, int64_t now, bool leaves_own_wait)
{
    long sleeps = meter->account.sleeps;
    sp_thread_account_update(&meter->account, meter->thread, now);
    const struct sp_inside *totals = &meter->account.totals;
    struct sp_inside inside = {totals->off_cpu - meter->seen.off_cpu, totals->asleep - meter->seen.asleep,
                               totals->system - meter->seen.system,
                               totals->page_faults - meter->seen.page_faults};
    int64_t late = meter->account.timed - now;
    int64_t own_wait = leaves_own_wait && late > LONGEST_LOOK_NS ? least(late, inside.off_cpu) : 0;
    inside.off_cpu -= own_wait;
    meter->seen = *totals;
    meter->seen.off_cpu -= own_wait;
    meter->off_cpu = meter->seen.off_cpu;

    meter->unclaimed.off_cpu += inside.off_cpu;
    meter->unclaimed.asleep += inside.asleep;
    meter->unclaimed.system += inside.system;
    meter->unclaimed.page_faults += inside.page_faults;
    struct gain gain = {inside, meter->account.sleeps - sleeps, now - meter->looked};
    meter->looked = now;
    return gain;
}

static int64_t claim_one(int64_t *unclaimed, int64_t wanted)
{
    int64_t claimed = least(wanted, *unclaimed);
    *unclaimed -= claimed;
    return claimed;
}

static struct sp_inside claim(struct sp_core_meter *meter, struct sp_inside wanted, int64_t times)
{
    struct sp_inside *unclaimed = &meter->unclaimed;
    return (struct sp_inside){claim_one(&unclaimed->off_cpu, times * wanted.off_cpu),
                              claim_one(&unclaimed->asleep, times * wanted.asleep),
                              claim_one(&unclaimed->system, times * wanted.system),
                              claim_one(&unclaimed->page_faults, times * wanted.page_faults)};
}

/* Holds the gain's waits to the stretch, and gives the time for which the stretch ran. */
static int64_t fit_waits(struct sp_inside *inside, int64_t stretch)
{
    inside->off_cpu = least(inside->off_cpu, stretch);
    inside->asleep = least(inside->asleep, stretch - inside->off_cpu);
    return stretch - inside->off_cpu - inside->asleep;
}

/*
 * Waiting makes a stretch long, so a long one gets the waits. If short ones came between the last look and
 * it, it shares the rest with them by running time.
 */
static struct sp_inside claim_for_long(struct sp_core_meter *meter, struct gain gain, int64_t stretch)
{
    struct sp_inside wanted = gain.inside;
    int64_t running = fit_waits(&wanted, stretch);
    int64_t before = gain.time - stretch;
    if (before >= LONGEST_LOOK_NS) {
        int64_t in_1024 = 1024 - 1024 * before / (before + running);
        wanted.system = wanted.system * in_1024 / 1024;
        wanted.page_faults = (wanted.page_faults * in_1024 + 512) / 1024;
    }
    meter->off_core = wanted.off_cpu;
    return claim(meter, wanted, 1);
}

/*
 * Linux counts system time by ticks, and too few fall in the short tasks that are watched. So the thread's
 * system time also goes to the tasks that show a reason for it.
 */
static struct sp_inside claim_for_short(struct sp_core_meter *meter, struct gain gain, int64_t stretch)
{
    struct sp_inside wanted = gain.inside;
    int64_t running = fit_waits(&wanted, stretch);
    int64_t explained = least((wanted.page_faults + gain.sleeps) * MOST_NS_AN_EVENT, running);
    if (running < LEAST_NS_FOR_TICKS || wanted.system < explained)
        wanted.system = explained;
    meter->off_core = 0;
    return claim(meter, wanted, meter->draw->stands_for > 0 ? meter->draw->stands_for : 1);
}

/* The spacing grows slowly, so that a kernel's last tasks, which no watched one follows, are few among its
 * all. */
static void draw_next(struct sp_core_meter *meter, int64_t stretch)
{
    struct sp_draw *draw = meter->draw;
    draw->spacing =
        (int32_t)least(draw->spacing + draw->spacing / 8 + 1, WATCH_EVERY_NS / (stretch + LEAST_ROUND_NS));
    meter->random = meter->random * 1664525 + 1013904223;
    draw->countdown = draw->stands_for =
        1 + (int32_t)((meter->random >> 8) % (uint32_t)(2 * draw->spacing - 1));
}

/* Where long tasks follow each other, the look after one will do for the start of the next. */
static bool has_just_looked(const struct sp_core_meter *meter, int64_t now)
{
    return meter->looked == meter->stretch_began && now - meter->looked < LONGEST_LOOK_NS &&
           meter->draw->stands_for <= 1;
}

int64_t sp_meter_look_before(struct sp_core_meter *meter, int64_t now)
{
    meter->off_core = 0;
    int64_t start = sp_clock_ns();
    if (!has_just_looked(meter, start)) {
        struct gain gain = look(meter, now, false);
        start = sp_clock_ns();
        gain.time += start - now;
        if (start >= meter->look_from)
            claim_for_long(meter, gain, start - meter->stretch_began);
        meter->looked = start;
    }
    sp_meter_begin_stretch(meter, start, true);
    if (meter->draw->countdown <= 0)
        meter->look_from = start;
    return start;
}

void sp_meter_look_after(struct sp_core_meter *meter, int64_t now)
{
    struct gain gain = look(meter, now, true);
    int64_t stretch = now > meter->stretch_began ? now - meter->stretch_began : 0;
    if (stretch >= SP_LONG_STRETCH_NS) {
        meter->found = claim_for_long(meter, gain, stretch);
        /* The kernel's next task may be long too. It is watched, and stands for the short ones before this.
         */
        meter->draw->stands_for -= meter->draw->countdown > 0 ? meter->draw->countdown : 0;
        meter->draw->countdown = 1;
    } else {
        meter->found = claim_for_short(meter, gain, stretch);
        draw_next(meter, stretch);
    }
    meter->inside += meter->found.off_cpu;
}
