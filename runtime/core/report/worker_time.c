#include "core/report/worker_time.h"

#include "core/account/sums.h"

struct sp_worker_time sp_worker_time_unexplained(const struct sp_worker *worker)
{
    double executing = fmax(worker->time[SP_WORKER_EXECUTING], 0);
    return (struct sp_worker_time){
        {[SP_PART_EXECUTING] = executing, [SP_PART_UNKNOWN] = fmax(worker->total - executing, 0)}};
}

struct sp_worker_time sp_worker_time_of(const struct sp_report *report, const struct sp_worker *worker,
                                        sp_trace_worker_time *of_trace)
{
    const struct sp_profile *profile = report->profile;
    const struct sp_rank *rank = sp_profile_find_rank(profile, worker->rank);
    struct sp_worker_time time = sp_worker_time_unexplained(worker);
    if (!rank || !rank->complete)
        return time;

    struct sp_worker_time losses = {0};
    if (!of_trace || !of_trace(report, (size_t)(worker - profile->workers.items), &losses)) {
        double uses[SP_USES] = {[SP_USE_EXECUTING] = time.of[SP_PART_EXECUTING]};
        if (!sp_split_worker_time(uses, profile, rank, worker))
            return time;
        losses.of[SP_PART_RUNTIME] = uses[SP_USE_RUNTIME];
        losses.of[SP_PART_TRANSFERS] = uses[SP_USE_TRANSFERS];
        losses.of[SP_PART_SCHEDULING] = uses[SP_USE_SCHEDULING];
        losses.of[SP_PART_COMMUNICATION] = uses[SP_USE_COMMUNICATION] + fmax(rank->awaiting_before_tasks, 0);
        for (int use = SP_USE_DEPENDENCIES; use <= SP_USE_SUBMISSION; use++)
            losses.of[SP_PART_PARALLELISM] += uses[use];
    }
    losses.of[SP_PART_SERIAL] = INFINITY;
    for (int part = SP_PART_RUNTIME; part >= SP_PART_SERIAL; part--) {
        time.of[part] = fmin(fmax(losses.of[part], 0), time.of[SP_PART_UNKNOWN]);
        time.of[SP_PART_UNKNOWN] -= time.of[part];
    }
    return time;
}
