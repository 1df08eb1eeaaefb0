/* The sums of one stage of a trace, from which core/account makes its account. */
#include "core/base/clock.h"
#include "tool/analysis/diagnosis/faults.h"

/* Ranks that send nothing have nothing to match. An import cannot tell whether they do. */
static bool lacks_messages(const struct sp_profile *profile, const struct sp_trace *trace)
{
    SP_EACH (rank, profile->ranks)
        if (rank->missed_messages > 0 || rank->misses_all_messages)
            return true;
    if (profile->ranks.count < 2 || profile->ranks_left_out || trace->ranks_linked)
        return false;
    SP_EACH (task, trace->tasks)
        if (task->kind == SP_TASK_SEND || task->kind == SP_TASK_RECEIVE)
            return true;
    return !trace->details_known || profile->traffic.count;
}

static unsigned unknown_uses(const struct sp_evidence *evidence)
{
    const struct sp_trace *trace = evidence->trace;
    unsigned unknown = evidence->sums.is_partial ? SP_USES_IDLE : 0;
    /* Where ready times are not measured, a task that waits for a missing message looks ready. */
    if (lacks_messages(evidence->profile, trace))
        unknown |= SP_USES_IDLE & ~(trace->details_known ? SP_USE_BIT(SCHEDULING) : 0);
    if (trace->waits_missed && trace->details_known)
        unknown |= SP_USE_BIT(WAITS) | SP_USE_BIT(SUBMISSION);
    return unknown | (trace->details_known ? 0 : SP_USE_BIT(RUNTIME)) |
           (evidence->analysis->fetches_known ? 0 : SP_USE_BIT(TRANSFERS));
}

/* One ready task is work for one worker. The others that were idle beside it lacked tasks. */
static void add_split(double time[SP_USES], const struct sp_split *split, const struct sp_rank_analysis *rank,
                      enum sp_use waiting)
{
    const double *all = rank->split.time;
    double neglected = split->time[SP_SCHEDULING] * fmin(sp_ratio(rank->queued, all[SP_SCHEDULING]), 1);
    double lacking = split->time[SP_SCHEDULING] - neglected;
    double idle = all[SP_SCHEDULING] + all[SP_DEPENDENCIES] + all[SP_COMMUNICATION] + all[SP_SUBMISSION];
    double unfed = lacking * fmax(sp_ratio(rank->idle_outside_waits, idle), 0);
    double share = fmax(sp_ratio(split->time[SP_SUBMISSION], all[SP_SUBMISSION]), 0);
    time[SP_USE_EXECUTING] += split->time[SP_EXECUTING];
    time[SP_USE_RUNTIME] += split->time[SP_RUNTIME];
    time[SP_USE_TRANSFERS] += split->time[SP_TRANSFERS];
    time[SP_USE_SCHEDULING] += neglected;
    time[SP_USE_COMMUNICATION] += split->time[SP_COMMUNICATION] + share * rank->finished;
    time[SP_USE_DEPENDENCIES] += split->time[SP_DEPENDENCIES] + lacking - unfed;
    time[SP_USE_TAIL] += share * rank->draining;
    time[waiting] += share * rank->blocked;
    time[SP_USE_SUBMISSION] += share * (rank->starved + rank->spawning) + unfed;
}

/* NULL for a worker that counts nowhere. */
static struct sp_worker_sums *sums_of(const struct sp_evidence *evidence, size_t worker)
{
    const struct sp_schedule *schedule = &evidence->analysis->schedule;
    const struct sp_worker_schedule *own = &schedule->workers.items[worker];
    enum sp_hardware hardware =
        schedule->kinds.items[own->kind].bit == SP_RUNS_ON_CPU ? SP_CORES : SP_DEVICES;
    return own->rank == SP_NONE ? NULL : &evidence->sums.ranks[own->rank].of[hardware];
}

static void sum_workers(struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    const double *waited = analysis->submission.waited;
    enum sp_use waiting = waited[SP_WAIT_THROTTLE] > waited[SP_WAIT_ALL] ? SP_USE_THROTTLE : SP_USE_WAITS;
    for (size_t i = 0; i < analysis->workers.count; i++) {
        const struct sp_worker_schedule *own = &analysis->schedule.workers.items[i];
        const struct sp_worker_analysis *worker = &analysis->workers.items[i];
        struct sp_worker_sums *sums = sums_of(evidence, i);
        if (!sums)
            continue;
        sums->off_core += worker->off_core;
        sums->launch += worker->launch;
        evidence->sums.warm_up += worker->warm_up;
        evidence->sums.outliers += worker->outliers;
        if (own->device != i)
            continue;
        sums->workers++;
        add_split(sums->time, &worker->split, &analysis->ranks.items[own->rank], waiting);
        evidence->sums.slow_worker += worker->excess;
    }
}

static void sum_kernels(struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    struct sp_sums *sums = &evidence->sums;
    for (size_t i = 0; i < analysis->kernels.count; i++) {
        const struct sp_kernel_analysis *kernel = &analysis->kernels.items[i];
        sums->kernels[i] =
            (struct sp_kernel_sums){.tasks = (double)kernel->tasks,
                                    .time = kernel->time,
                                    .core_time = fdim(kernel->time, sp_moments_sum(&kernel->offloaded)),
                                    .flops = kernel->flops,
                                    .flops_time = kernel->flops_time,
                                    .whole = sums->kernels[i].whole};
    }
}

/* Where the trace does not tell what submitting took, only that of small tasks is taken to matter. */
static double time_submitting(const struct sp_analysis *analysis)
{
    double cost = sp_usual_submission(analysis);
    double time = 0;
    SP_EACH (kernel, analysis->kernels)
        time += kernel->small || !isnan(cost) ? fmin(cost, SP_TASK_HANDLING) * (double)kernel->tasks : 0;
    return fmax(time, 0);
}

int sp_sum_stage(struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    struct sp_sums *sums = &evidence->sums;
    if (sp_sums_begin(sums, evidence->profile))
        return -ENOMEM;
    sums->span = analysis->makespan;
    sums->is_partial = !evidence->trace->complete || evidence->trace->workers_changed;
    sums->unknown = unknown_uses(evidence);
    sum_workers(evidence);
    sum_kernels(evidence);
    sp_sums_close(sums);

    struct sp_worker_sums *all = &sums->all[sums->hardware];
    sums->submitting = time_submitting(analysis);
    sums->paused = analysis->submission.paused * all->workers / (double)analysis->ranks.count;
    double held_back = sp_idle_for_want_of_cores(evidence) ? all->time[SP_USE_SCHEDULING] : 0;
    all->off_core_between = fmax(evidence->lost_before, held_back) + evidence->lost_after;
    /* Only a kernel that has run on both kinds of worker tells what it would gain by moving. */
    double bound = fmax(analysis->area_bound, analysis->critical_path);
    if (sums->hardware == SP_DEVICES ||
        sp_unused_device(evidence, SP_MAIN_KERNEL(sums, core_time)) == SP_NONE)
        sums->misplaced =
            analysis->schedule.kinds.class_count ? fdim(sp_heaviest_load(analysis), bound) * all->workers : 0;
    return 0;
}
