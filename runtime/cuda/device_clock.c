/* Joins CUPTI, StarPU's current task, the ledger and the trace. */
#include "collect/device_clock.h"

#include "base/choices.h"
#include "base/signals.h"
#include "collect/recorder.h"
#include "collect/window.h"
#include "config.h"
#include "cuda/ledger.h"
#include "starpu/task_state.h"

#include <unistd.h>

/* CUPTI calls back while it holds locks of its own, so it is never called under this one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sp_ledger ledger;

static atomic_bool has_ledger, is_listening;
static pid_t owner; /* a forked child has neither CUDA nor CUPTI's thread */

/*
 * StarPU's pre_exec_hook comes when the task before has ended, long after a pipelined launch. Its current
 * task is right at the launch itself. A callback is no part of the task's kernel.
 */
static void find_task(struct sp_cuda_call *call)
{
    int worker = sp_starpu_is_measured() ? sp_real.worker_get_id() : -1;
    if (worker < 0 || sp_real.worker_get_type(worker) != STARPU_CUDA_WORKER)
        return;
    const struct starpu_task *task = sp_real.task_get_current();
    const struct sp_task_state *state = task ? sp_task_state_at(task) : NULL;
    if (!state || state->has_ended ||
        (task->status != STARPU_TASK_READY && task->status != STARPU_TASK_RUNNING))
        return;
    call->worker = worker;
    call->kernel = state->kernel;
    call->identity = state->identity;
    call->submit = state->submit;
}

static void hear_call(uint32_t correlation)
{
    /* A call of CUDA's runtime may come again as one of its driver. */
    static SP_THREAD_LOCAL uint32_t latest;
    if (correlation == latest || !sp_is_on())
        return;
    latest = correlation;
    int saved_errno = errno;
    struct sp_cuda_call call = {.correlation = correlation, .worker = -1, .instant = sp_clock_ns()};
    find_task(&call);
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

static void hear_activity(const struct sp_activity *activity)
{
    pthread_mutex_lock(&lock);
    const struct sp_cuda_call *found = sp_ledger_add(&ledger, activity);
    struct sp_cuda_call call = found ? *found : (struct sp_cuda_call){0};
    pthread_mutex_unlock(&lock);
    if (found && sp_recorder_is_on())
        record(activity, &call);
}

static void hear_loss(uint64_t records)
{
    pthread_mutex_lock(&lock);
    ledger.lost += records;
    pthread_mutex_unlock(&lock);
}

static bool has_cuda_worker(void)
{
    for (int id = 0; id < (int)sp_real.worker_get_count(); id++)
        if (sp_real.worker_get_type(id) == STARPU_CUDA_WORKER)
            return true;
    return false;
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
    static const struct sp_activity_listener listener = {hear_call, hear_activity, hear_loss};
    if (!sp_flag_from_variable("STARPROF_CUDA_TIMES", false))
        return;
    struct sp_error obstacle = {""};
    if (SP_HAVE_CUPTI && !has_cuda_worker())
        sp_error_set(&obstacle,
                     "StarPU has no CUDA worker for CUPTI to time: see nvidia-smi and STARPU_NCUDA");
    if (*obstacle.text || sp_cupti_start(&listener, &obstacle)) {
        sp_warn_once("--cuda-times is off, and the host's times stay: %s", obstacle.text);
        return;
    }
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
