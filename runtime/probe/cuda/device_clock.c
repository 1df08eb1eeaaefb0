/* Joins CUPTI, StarPU's current task, the ledger and the trace. */
#include "probe/collect/device_clock.h"

#include "config.h"
#include "core/base/choices.h"
#include "core/base/demangle.h"
#include "core/base/signals.h"
#include "probe/collect/recorder.h"
#include "probe/collect/runtime.h"
#include "probe/collect/window.h"
#include "probe/collect/workers.h"
#include "probe/cuda/ledger.h"

#include <stdio.h>
#include <unistd.h>

/* CUPTI calls back while it holds locks of its own, so it is never called under this one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sp_ledger ledger;
static struct sp_arrival arrival;

static atomic_bool has_ledger, is_listening;
static pid_t owner; /* a forked child has neither CUDA nor CUPTI's thread */

static void hear_call(uint32_t correlation)
{
    /* A call of CUDA's runtime may come again as one of its driver. */
    static SP_THREAD_LOCAL uint32_t latest;
    if (correlation == latest || !sp_is_on())
        return;
    latest = correlation;
    int saved_errno = errno;
    int64_t now = sp_clock_ns();
    struct sp_launching_task task = sp_runtime_launching_task();
    struct sp_cuda_call call = {.correlation = correlation,
                                .worker = task.worker,
                                .kernel = task.kernel,
                                .identity = task.identity,
                                .submit = task.submit,
                                .instant = now};
    pthread_mutex_lock(&lock);
    sp_ledger_add_call(&ledger, &call);
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}

static void record(const struct sp_activity *activity, const struct sp_cuda_call *call)
{
    int64_t duration = activity->end - activity->start;
    if (!activity->function)
        sp_recorder_add(
            &(struct sp_record){.type = SP_RECORD_DEVICE_COPY,
                                .device_copy = {activity->end, duration, call->instant, activity->source,
                                                activity->device, (int64_t)activity->bytes}});
    else if (call->worker >= 0)
        sp_recorder_add(&(struct sp_record){
            .type = SP_RECORD_DEVICE_WORK,
            .device_work = {activity->end, duration, (int64_t)call->identity, call->submit}});
}

static void hear_activity(const struct sp_activity *given)
{
    struct sp_activity activity = *given;
    pthread_mutex_lock(&lock);
    arrival.now = sp_clock_ns();
    bool is_dated = sp_ledger_date(&ledger, &activity, &arrival);
    const struct sp_cuda_call *found = is_dated ? sp_ledger_add(&ledger, &activity) : NULL;
    struct sp_cuda_call call = found ? *found : (struct sp_cuda_call){0};
    pthread_mutex_unlock(&lock);
    if (found && sp_recorder_is_on())
        record(&activity, &call);
}

static void hear_loss(uint64_t records)
{
    pthread_mutex_lock(&lock);
    ledger.lost += records;
    pthread_mutex_unlock(&lock);
}

static void hear_failure(const char *cause)
{
    pthread_mutex_lock(&lock);
    if (!*ledger.failure)
        snprintf(ledger.failure, sizeof ledger.failure, "%s", cause);
    pthread_mutex_unlock(&lock);
}

/* One difference serves all records, so that they keep their order. Linux slews both clocks alike. */
static void compare_clocks(void)
{
    struct timespec wall;
    pthread_mutex_lock(&lock);
    clock_gettime(CLOCK_REALTIME, &wall);
    arrival.listening_since = sp_clock_ns();
    arrival.wall_ahead = sp_timespec_ns(wall) - arrival.listening_since;
    pthread_mutex_unlock(&lock);
}

/* The last report may come from a destructor, after CUDA and CUPTI have ended. This runs before they do. */
static void stop_at_exit(void)
{
    if (getpid() != owner)
        return;
    if (!sp_is_in_signal_handler())
        sp_device_clock_detach();
    else if (atomic_exchange(&is_listening, false))
        has_ledger = false; /* the handler may have interrupted CUPTI, which then keeps its last records */
}

void sp_device_clock_attach(void)
{
    static const struct sp_activity_listener listener = {hear_call, hear_activity, hear_loss, hear_failure};
    if (!sp_flag_from_variable("STARPROF_CUDA_TIMES", false))
        return;
    struct sp_error obstacle = {""};
    if (SP_HAVE_CUPTI && !sp_workers_have_kind("CUDA"))
        sp_error_set(&obstacle,
                     "StarPU has no CUDA worker for CUPTI to time: see nvidia-smi and STARPU_NCUDA");
    bool has_gpu = !*obstacle.text;
    compare_clocks();
    if (!has_gpu || sp_cupti_start(&listener, &obstacle)) {
        if (has_gpu && has_ledger)
            hear_failure(obstacle.text);
        sp_warn_once("--cuda-times is off, and the host's times stay: %s", obstacle.text);
        return;
    }
    sp_demangle_prepare();
    if (!owner)
        atexit(stop_at_exit);
    owner = getpid();
    has_ledger = is_listening = true;
    if (sp_windows.is_open)
        sp_device_clock_set_window(sp_windows.opened, 0);
}

void sp_device_clock_detach(void)
{
    if (atomic_exchange(&is_listening, false))
        sp_cupti_stop();
}

void sp_device_clock_set_window(int64_t begin, int64_t end)
{
    if (!has_ledger)
        return;
    pthread_mutex_lock(&lock);
    sp_ledger_set_window(&ledger, begin, end);
    pthread_mutex_unlock(&lock);
}

void sp_device_clock_forget(void)
{
    if (!has_ledger)
        return;
    pthread_mutex_lock(&lock);
    sp_ledger_forget(&ledger);
    if (sp_windows.is_open)
        sp_ledger_set_window(&ledger, sp_windows.opened, 0);
    pthread_mutex_unlock(&lock);
}

void sp_device_clock_describe(struct sp_profile *profile, int rank)
{
    if (is_listening)
        sp_cupti_flush();
    if (!has_ledger)
        return;
    pthread_mutex_lock(&lock);
    sp_ledger_describe(&ledger, profile, rank, sp_registry_export_kernel);
    pthread_mutex_unlock(&lock);
}
