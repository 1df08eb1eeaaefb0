#include "core/report/worker_time.h"

#include <math.h>

struct sp_worker_time sp_worker_time_unexplained(const struct sp_worker *worker)
{
    double executing = fmax(worker->time[SP_WORKER_EXECUTING], 0);
    return (struct sp_worker_time){
        {[SP_PART_EXECUTING] = executing, [SP_PART_UNKNOWN] = fmax(worker->total - executing, 0)}};
}

/* Moves time that is not explained yet to a part. */
static void explain(struct sp_worker_time *time, enum sp_worker_part part, double wanted)
{
    time->of[part] = fmin(fmax(wanted, 0), time->of[SP_PART_UNKNOWN]);
    time->of[SP_PART_UNKNOWN] -= time->of[part];
}

struct sp_worker_time sp_worker_time_of(const struct sp_report *report, const struct sp_worker *worker,
                                        sp_trace_worker_time *of_trace)
{
    const struct sp_profile *profile = report->profile;
    const struct sp_rank *rank = sp_profile_find_rank(profile, worker->rank);
    struct sp_worker_time time = sp_worker_time_unexplained(worker);
    if (!rank || !rank->complete)
        return time;

    struct sp_worker_time traced = {0};
    if (of_trace && of_trace(report, (size_t)(worker - profile->workers.items), &traced)) {
        for (int part = SP_PART_RUNTIME; part > SP_PART_SERIAL; part--)
            explain(&time, part, traced.of[part]);
        explain(&time, SP_PART_SERIAL, INFINITY);
        return time;
    }

    double serial = rank->before_tasks + rank->after_tasks;
    double parallelism = worker->idle_dependencies + worker->idle_tail + worker->idle_throttle +
                         worker->idle_waits + worker->idle_submission;
    if (isnan(serial + parallelism))
        return time;
    explain(&time, SP_PART_SERIAL, serial);
    explain(&time, SP_PART_COMMUNICATION, worker->idle_communication);
    explain(&time, SP_PART_PARALLELISM, parallelism);
    explain(&time, SP_PART_SCHEDULING, worker->idle_scheduling);
    /* With one memory nothing moves, and what StarPU calls waiting is its own work. */
    if (profile->memory_nodes.count > profile->ranks.count)
        explain(&time, SP_PART_TRANSFERS, worker->time[SP_WORKER_WAITING]);
    explain(&time, SP_PART_RUNTIME, INFINITY);
    return time;
}
