#include "probe/cores/meter.h"

#include "core/base/clock.h"
#include "probe/cores/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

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
    pid_t thread = (pid_t)syscall(SYS_gettid);
    long switches = sp_system_switches();
    struct sp_thread_times times;
    struct sp_core_meter *meter = NULL;
    if (worker >= 0 && worker < SP_MAX_METERS && sp_system_times(thread, &times) == 0)
        meter = meters[worker] ? meters[worker] : new_meter(worker);
    if (meter) {
        meter->stretch_began = meter->looked = sp_clock_ns();
        meter->switches = switches;
        meter->in_kernel = false;
        meter->runs_kernels = runs_kernels;
        meter->outside = times.off_cpu - meter->inside;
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
    return meter->in_kernel ? off_cpu - meter->outside : meter->inside;
}

/* The time off the core that no look has counted yet. */
static int64_t uncounted(struct sp_core_meter *meter)
{
    long switches = sp_system_switches();
    if (switches == meter->switches)
        return 0;
    int saved_errno = errno;
    struct sp_thread_times times;
    int status = sp_system_times(meter->thread, &times);
    errno = saved_errno;
    meter->switches = switches;
    return status ? 0 : times.off_cpu - meter->inside - meter->outside;
}

int64_t sp_meter_look(struct sp_core_meter *meter, int64_t now)
{
    int64_t time = uncounted(meter), stretch = now - meter->stretch_began;
    /* What cannot have come before `now` came during this look, and is left to the next. */
    if (time > now - meter->looked) {
        time = now - meter->looked;
        meter->switches = -1;
    }
    meter->looked = now;
    if (time <= 0)
        return 0;
    /* A look that time brings on falls in a kernel as often as the worker is in one, so the sums are fair. */
    *(meter->in_kernel ? &meter->inside : &meter->outside) += time;
    return stretch < SP_LONG_STRETCH_NS ? 0 : time < stretch ? time : stretch;
}
