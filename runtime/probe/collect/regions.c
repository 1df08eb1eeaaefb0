#include "probe/collect/regions.h"

#include "probe/bridges/bridge.h"
#include "probe/collect/dropped.h"
#include "probe/collect/recorder.h"
#include "probe/collect/runtime.h"
#include "probe/collect/switch.h"
#include "probe/collect/ticks.h"
#include "probe/collect/window.h"

#include <starprof.h>
#include <string.h>

#undef starprof_begin_handle
#undef starprof_end_handle

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* A handle is its name's number plus one. This one, which starprof.h knows too, is not measured. */
enum {
    UNMEASURED = 0
};

/* In a key of a parent and a name: the parent is where the main thread is, not yet the team's region. */
static const uint64_t team_key = UINT64_C(1) << 31;

/* NULL in a program without OpenMP. */
extern int omp_get_level(void) __attribute__((weak));

/* The main thread's innermost region that it began outside any OpenMP team. */
static struct {
    alignas(SP_CACHE_LINE) _Atomic uint32_t region;
} main_thread = {SP_NONE};

static bool in_openmp_team(void)
{
    return omp_get_level && omp_get_level() > 0;
}

uint32_t sp_region_around_openmp_team(void)
{
    return in_openmp_team() ? atomic_load_explicit(&main_thread.region, memory_order_acquire) : SP_NONE;
}

static uint64_t key_of(uint32_t parent, int handle)
{
    return sp_map_pair(parent, (uint32_t)handle);
}

/* A thread with no region open nests under the task that it runs, or else under the main thread. */
static ALWAYS_INLINE uint64_t outermost_key(struct sp_thread *thread, int handle)
{
    struct sp_labels labels = {SP_NONE, SP_NONE};
    bool running = atomic_load_explicit(&sp_runtime_is_running, memory_order_relaxed);
    thread->outermost_task = running ? sp_runtime_current_task(&labels) : NULL;
    if (thread->outermost_task || thread->is_main)
        return key_of(labels.region, handle);
    uint64_t key = key_of(atomic_load_explicit(&main_thread.region, memory_order_acquire), handle);
    return in_openmp_team() ? key : key | team_key;
}

static struct sp_thread_timer *add_region(struct sp_thread *thread, uint64_t key, int handle,
                                          const char *name)
{
    uint32_t parent = (uint32_t)(key >> 32), name_number = (uint32_t)handle - 1;
    uint32_t number = key & team_key ? sp_registry_team_region(parent, name_number)
                                     : sp_registry_region(parent, name_number);
    struct sp_thread_timer *timer =
        number == SP_NONE ? NULL : sp_thread_timer(thread, &thread->regions, number);
    if (!timer)
        return NULL;
    timer->handle = handle;
    timer->name = name;
    sp_map_put(&thread->regions_by_key, key, sp_map_get(&thread->regions.by_number, number));
    return timer;
}

/* A refused region still takes its end, and so does everything inside it. */
static int refuse(struct sp_thread *thread, const char *name)
{
    if (!thread->refused_regions++)
        sp_warn_once(
            "region \"%.200s\" is not measured: it is nested more than %d deep, past the limit of %d "
            "names, or memory ran out. Does each begin have its end?",
            name, SP_MAX_REGION_DEPTH, SP_MAX_NAMES);
    sp_dropped_add(SP_DROPPED_REGION, 1);
    return -EOVERFLOW;
}

static int refuse_handle(int handle)
{
    sp_warn_once("%d is not a region's handle: get one from starprof_handle", handle);
    return -EINVAL;
}

static const char *name_of(int handle)
{
    return handle > 0 ? sp_registry_name(SP_REGION_NAME, (uint32_t)handle - 1) : NULL;
}

/* Finds the region that is not the likeliest one, and makes it that. */
static __attribute__((noinline)) int find_region(struct sp_thread *thread, uint64_t key, int handle,
                                                 struct sp_thread_timer **likeliest)
{
    uint32_t place = thread->refused_regions ? SP_NONE : sp_map_get(&thread->regions_by_key, key);
    struct sp_thread_timer *timer = place == SP_NONE ? NULL : thread->regions.list.items[place];
    if (!timer) {
        const char *name = name_of(handle);
        if (!name)
            return refuse_handle(handle);
        timer = thread->refused_regions ? NULL : add_region(thread, key, handle, name);
        if (!timer)
            return refuse(thread, name);
    }
    *likeliest = timer;
    return 0;
}

static __attribute__((noinline)) void announce_begin(struct sp_thread_timer *timer)
{
    timer->bridged = true;
    sp_runtime_mark("begin", timer->name);
    sp_bridges_begin(timer->handle, timer->name);
}

static __attribute__((noinline)) void announce_end(struct sp_thread_timer *timer)
{
    timer->bridged = false;
    sp_bridges_end(timer->handle, timer->name);
    sp_runtime_mark("end", timer->name);
}

static void end_unended(struct sp_thread *thread, const char *when);

static ALWAYS_INLINE int begin(struct sp_thread *thread, int handle, bool resumed)
{
    /* A loop whose end has a mistyped name would otherwise nest the region in itself, ever deeper. */
    if (RARELY(thread->region && thread->region->warned_of) && thread->region->handle == handle &&
        !thread->refused_regions)
        end_unended(thread, "it begins again");

    struct sp_thread_timer *outer = thread->region, *timer;
    int status;
    if (outer) {
        if (RARELY(!outer->last_inner || outer->last_inner->handle != handle || thread->refused_regions) &&
            (status = find_region(thread, key_of(outer->number, handle), handle, &outer->last_inner)))
            return status;
        timer = outer->last_inner;
    } else {
        uint64_t key = outermost_key(thread, handle);
        if (RARELY(key != thread->last_outermost_key || thread->refused_regions)) {
            if ((status = find_region(thread, key, handle, &thread->last_outermost)))
                return status;
            thread->last_outermost_key = key;
        }
        timer = thread->last_outermost;
    }

    timer->warned_of = false;
    timer->shared = thread->is_main && !in_openmp_team();
    if (timer->shared)
        atomic_store_explicit(&main_thread.region, timer->number, memory_order_release);
    if (RARELY(atomic_load_explicit(&sp_switch.regions_are_announced, memory_order_relaxed)))
        announce_begin(timer);

    sp_gate_enter(thread);
    timer->outer = outer;
    thread->region = timer;
    timer->uncounted = !resumed;
    if (sp_windows.is_open) {
        if (!resumed)
            sp_timer_count_call(timer);
        timer->start = sp_ticks();
    }
    sp_gate_leave(thread);
    return 0;
}

static ALWAYS_INLINE void end_innermost(struct sp_thread *thread, double work)
{
    struct sp_thread_timer *timer = thread->region, *outer = timer->outer;
    sp_gate_enter(thread);
    if (sp_windows.is_open) {
        int64_t now = sp_ticks();
        sp_timer_count_time(timer, now);
        sp_flagless_add(&timer->sums.work, work);
        if (sp_recorder_is_on())
            sp_recorder_add_span(thread->number, SP_REGION, timer->number, timer->start, now);
    }
    thread->region = outer;
    sp_gate_leave(thread);

    if (timer->shared)
        atomic_store_explicit(&main_thread.region, outer ? outer->number : SP_NONE, memory_order_release);
    if (RARELY(timer->bridged))
        announce_end(timer);
}

static void end_unended(struct sp_thread *thread, const char *when)
{
    if (!thread->region->warned_of)
        sp_warn_once("region \"%.200s\" has no end; it is ended where %s", thread->region->name, when);
    end_innermost(thread, 0);
}

void sp_regions_end_all(struct sp_thread *thread, const char *when)
{
    while (thread->region)
        end_unended(thread, when);
    thread->refused_regions = 0;
}

static __attribute__((noinline)) int end_unmatched(struct sp_thread *thread, int handle, double work)
{
    const char *name = name_of(handle);
    if (!name)
        return refuse_handle(handle);
    struct sp_thread_timer *match = thread->region;
    while (match && match->handle != handle)
        match = match->outer;

    if (match) {
        char when[256];
        snprintf(when, sizeof when, "\"%.200s\" around it ends", name);
        while (thread->region != match)
            end_unended(thread, when);
        end_innermost(thread, work);
    } else if (thread->region) {
        thread->region->warned_of = true;
        sp_warn_once(
            "the end of region \"%.200s\" is ignored: it has no begin, and the open region is \"%.200s\"",
            name, thread->region->name);
    } else {
        sp_warn_once("the end of region \"%.200s\" is ignored: it has no begin on this thread", name);
    }
    return -EINVAL;
}

static ALWAYS_INLINE int end(struct sp_thread *thread, int handle, double work)
{
    if (RARELY(thread->refused_regions)) {
        thread->refused_regions--;
        return 0;
    }
    if (RARELY(!thread->region || thread->region->handle != handle))
        return end_unmatched(thread, handle, work);
    end_innermost(thread, work);
    return 0;
}

/* Gives the work that counts. */
static double accept_work(struct sp_thread *thread, int handle, double amount, const char *unit, int *status)
{
    struct sp_thread_timer *timer = thread->region;
    if (thread->refused_regions || !timer || timer->handle != handle)
        return 0;
    unit = unit ? unit : "";
    if (!timer->unit) {
        const char *kept = sp_registry_unit(timer->number, unit);
        sp_gate_enter(thread);
        timer->unit = kept;
        sp_gate_leave(thread);
    }
    if (timer->unit && strcmp(timer->unit, unit) == 0 && sp_flagless_is_finite(amount))
        return amount;

    *status = timer->unit ? -EINVAL : -ENOMEM;
    if (!sp_flagless_is_finite(amount))
        sp_warn_once("region \"%.200s\" was given work that is not a finite number; it is not counted",
                     timer->name);
    else if (timer->unit)
        sp_warn_once("region \"%.200s\" counts work in \"%.80s\", so its work in \"%.80s\" is not counted",
                     timer->name, timer->unit, unit);
    return 0;
}

static int end_work(struct sp_thread *thread, int handle, double amount, const char *unit)
{
    int work_status = 0;
    int status = end(thread, handle, accept_work(thread, handle, amount, unit, &work_status));
    return status ? status : work_status;
}

/* -ENOMEM also past the limit of names. */
static ALWAYS_INLINE int handle_of(struct sp_thread *thread, const char *name)
{
    const struct sp_name *entry = sp_name_look_up(&thread->names[SP_REGION_NAME], SP_REGION_NAME, name, 0);
    return !entry ? -ENOMEM : entry->excluded ? UNMEASURED : (int)entry->number + 1;
}

static ALWAYS_INLINE int begin_by_name(const char *name, bool resumed)
{
    struct sp_thread *thread = sp_thread();
    if (RARELY(!thread))
        return sp_status_without_thread();
    if (RARELY(!name))
        return sp_refuse_null_name("a region");
    int handle = handle_of(thread, name);
    return handle > 0 ? begin(thread, handle, resumed) : handle == UNMEASURED ? 0 : refuse(thread, name);
}

/* The handle that an end by name means: nearly always the open region's. */
static ALWAYS_INLINE int handle_to_end(struct sp_thread *thread, const char *name)
{
    return thread->region && strcmp(thread->region->name, name) == 0 ? thread->region->handle
                                                                     : handle_of(thread, name);
}

int starprof_begin(const char *name)
{
    return begin_by_name(name, false);
}

int starprof_resume(const char *name)
{
    return begin_by_name(name, true);
}

int starprof_end(const char *name)
{
    struct sp_thread *thread = sp_thread();
    if (RARELY(!thread))
        return sp_status_without_thread();
    if (RARELY(!name))
        return sp_refuse_null_name("a region");
    int handle = handle_to_end(thread, name);
    return handle == UNMEASURED ? 0 : end(thread, handle, 0);
}

int starprof_end_work(const char *name, double amount, const char *unit)
{
    struct sp_thread *thread = sp_thread();
    if (!thread)
        return sp_status_without_thread();
    if (!name)
        return sp_refuse_null_name("a region");
    int handle = handle_to_end(thread, name);
    return handle == UNMEASURED ? 0 : end_work(thread, handle, amount, unit);
}

int starprof_handle(const char *name)
{
    struct sp_thread *thread = sp_thread();
    if (!thread)
        return sp_status_without_thread();
    return name ? handle_of(thread, name) : sp_refuse_null_name("a region");
}

int starprof_begin_handle(int handle)
{
    if (handle == UNMEASURED)
        return 0;
    struct sp_thread *thread = sp_thread();
    return RARELY(!thread) ? sp_status_without_thread() : begin(thread, handle, false);
}

int starprof_resume_handle(int handle)
{
    if (handle == UNMEASURED)
        return 0;
    struct sp_thread *thread = sp_thread();
    return RARELY(!thread) ? sp_status_without_thread() : begin(thread, handle, true);
}

int starprof_end_handle(int handle)
{
    if (handle == UNMEASURED)
        return 0;
    struct sp_thread *thread = sp_thread();
    return RARELY(!thread) ? sp_status_without_thread() : end(thread, handle, 0);
}

int starprof_end_work_handle(int handle, double amount, const char *unit)
{
    if (handle == UNMEASURED)
        return 0;
    struct sp_thread *thread = sp_thread();
    return thread ? end_work(thread, handle, amount, unit) : sp_status_without_thread();
}
