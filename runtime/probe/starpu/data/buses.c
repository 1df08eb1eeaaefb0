#include "probe/starpu/data/buses.h"

#include "core/base/clock.h"
#include "probe/session/marks.h"
#include "probe/session/settings.h"
#include "probe/starpu/real.h"

#include <pthread.h>

struct bus {
    struct starpu_profiling_bus_info for_program;
    uint64_t transfers, bytes; /* in windows */
    char source[64], destination[64];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool attached;
static bool running, in_window, left_to_starpu;
static SP_ARRAY(struct bus) buses;

static void add_ns(struct timespec *time, int64_t ns)
{
    ns += sp_timespec_ns(*time);
    *time = (struct timespec){.tv_sec = ns / 1000000000, .tv_nsec = ns % 1000000000};
}

/* Buses come with disks, which a program may register at any time. NULL without memory. */
static struct bus *read_bus(int id)
{
    if (sp_array_extend(&buses, (size_t)id + 1))
        return NULL;
    struct bus *bus = &buses.items[id];
    struct starpu_profiling_bus_info info, *view = &bus->for_program;
    sp_real.bus_get_profiling_info(id, &info);
    if (running && in_window) {
        bus->transfers += (unsigned)info.transfer_count;
        bus->bytes += (uint64_t)info.transferred_bytes;
        sp_real.memory_node_get_name((unsigned)sp_real.bus_get_src(id), bus->source, sizeof bus->source);
        sp_real.memory_node_get_name((unsigned)sp_real.bus_get_dst(id), bus->destination,
                                     sizeof bus->destination);
    }
    if (!sp_timespec_ns(view->total_time))
        view->start_time = info.start_time;
    add_ns(&view->total_time, sp_timespec_ns(info.total_time));
    view->transferred_bytes += info.transferred_bytes;
    view->transfer_count = (int)((unsigned)view->transfer_count + (unsigned)info.transfer_count);
    return bus;
}

static void read_all(void)
{
    for (int id = 0; running && id < sp_real.bus_get_count(); id++)
        read_bus(id);
}

static void reset_views(void)
{
    SP_EACH (bus, buses)
        bus->for_program = (struct starpu_profiling_bus_info){0};
}

void sp_buses_attach(void)
{
    pthread_mutex_lock(&lock);
    reset_views();
    /* StarPU's own summary would pass the ledgers by, and lack all that we have read. */
    left_to_starpu = sp_real.binds_itself && sp_starpu_number("STARPU_BUS_STATS", 0);
    attached = running = !left_to_starpu;
    pthread_mutex_unlock(&lock);
}

void sp_buses_stop(void)
{
    pthread_mutex_lock(&lock);
    running = false;
    pthread_mutex_unlock(&lock);
}

void sp_buses_detach(void)
{
    attached = false;
}

static void forget_figures(void)
{
    SP_EACH (bus, buses)
        bus->transfers = bus->bytes = 0;
}

void sp_buses_count(bool now_in_window)
{
    pthread_mutex_lock(&lock);
    read_all();
    in_window = now_in_window;
    pthread_mutex_unlock(&lock);
}

void sp_buses_forget(void)
{
    pthread_mutex_lock(&lock);
    read_all();
    forget_figures();
    pthread_mutex_unlock(&lock);
}

void sp_buses_describe(struct sp_profile *profile, int rank, bool forget)
{
    pthread_mutex_lock(&lock);
    read_all();
    SP_EACH (bus, buses)
        if (bus->transfers)
            sp_profile_add_bus(
                profile, &(struct sp_bus){rank, bus->source, bus->destination, bus->transfers, bus->bytes});
    if (left_to_starpu)
        sp_profile_add_note(profile, "Transfers are not counted: with STARPU_BUS_STATS set, this build of "
                                     "StarPU needs its counters for its own summary.");
    if (forget)
        forget_figures();
    pthread_mutex_unlock(&lock);
}

SP_STAND_IN(int, starpu_bus_get_profiling_info, int id, struct starpu_profiling_bus_info *info)
{
    if (!attached)
        return SP_NEXT(starpu_bus_get_profiling_info)(id, info);
    pthread_mutex_lock(&lock);
    struct bus *bus = id >= 0 && id < sp_real.bus_get_count() ? read_bus(id) : NULL;
    int status = bus ? 0 : SP_NEXT(starpu_bus_get_profiling_info)(id, info);
    if (bus && info)
        *info = bus->for_program;
    if (bus)
        bus->for_program = (struct starpu_profiling_bus_info){0};
    pthread_mutex_unlock(&lock);
    return status;
}

static void before_reset(void)
{
    if (!attached)
        return;
    pthread_mutex_lock(&lock);
    read_all();
    reset_views();
    pthread_mutex_unlock(&lock);
}

SP_STAND_IN(int, starpu_profiling_status_set, int status)
{
    sp_marks_follow(SP_RUNTIME_COUNTERS, status != STARPU_PROFILING_DISABLE);
    if (status == STARPU_PROFILING_ENABLE)
        before_reset();
    return SP_NEXT(starpu_profiling_status_set)(status);
}

SP_STAND_IN(void, starpu_profiling_init, void)
{
    before_reset();
    SP_NEXT(starpu_profiling_init)();
}
