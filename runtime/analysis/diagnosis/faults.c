/*
 * Idle causes are symptoms, and one fault shows as several: a spike idles the workers that depend on it, a
 * late rank starves its own workers too, and tiny tasks look like a slow submitter and a slow scheduler.
 */
#include "analysis/diagnosis/faults.h"

#include <math.h>

/* StarPU takes a few microseconds to submit, schedule and release a task, and several times that under load.
 */
#define TINY_TASK 20e-6
#define SMALL_TASK 100e-6
#define TASK_HANDLING 25e-6

static double move(struct sp_faults *faults, enum sp_finding_kind from, enum sp_finding_kind to, double most)
{
    double moved = fmax(0, fmin(faults->time[from], most));
    faults->time[from] -= moved;
    faults->time[to] += moved;
    return moved;
}

static void weigh_outliers(struct sp_faults *faults, const struct sp_analysis *analysis)
{
    SP_EACH (outlier, analysis->outliers) {
        size_t *count = outlier->warm_up ? &faults->warm_ups : &faults->outliers;
        if (!(*count)++)
            *(outlier->warm_up ? &faults->worst_warm_up : &faults->worst_outlier) = outlier;
        faults->time[outlier->warm_up ? SP_FINDING_WARM_UP : SP_FINDING_OUTLIERS] +=
            outlier->time - outlier->usual;
    }
    enum sp_finding_kind culprit = faults->time[SP_FINDING_WARM_UP] > faults->time[SP_FINDING_OUTLIERS]
                                       ? SP_FINDING_WARM_UP
                                       : SP_FINDING_OUTLIERS;
    double stalled[SP_FINDING_HEALTHY] = {0};
    SP_EACH (rank, analysis->ranks) {
        stalled[SP_FINDING_CHAIN] += rank->stalled_dependencies;
        stalled[SP_FINDING_WAITS] += rank->stalled_blocked;
        stalled[SP_FINDING_TAIL] += rank->stalled_draining;
    }
    /* Workers that mostly idle without an outlier too have another fault, which outliers only stretch. */
    for (enum sp_finding_kind kind = 0; kind < SP_FINDING_HEALTHY; kind++)
        if (stalled[kind] > faults->time[kind] / 2)
            move(faults, kind, culprit, stalled[kind]);
}

static void weigh_workers(struct sp_faults *faults, const struct sp_analysis *analysis)
{
    const struct sp_worker_analysis *workers = analysis->workers.items;
    uint32_t slowest = 0, neglected = 0;
    for (uint32_t i = 0; i < analysis->workers.count; i++) {
        faults->time[SP_FINDING_SLOW_WORKER] += workers[i].excess;
        faults->slow_workers += workers[i].excess > 0;
        if (workers[i].excess > workers[slowest].excess)
            slowest = i;
        if (workers[i].split.time[SP_SCHEDULING] > workers[neglected].split.time[SP_SCHEDULING])
            neglected = i;
    }
    uint32_t busiest = neglected;
    for (uint32_t i = 0; i < analysis->workers.count; i++)
        if (analysis->schedule.workers.items[i].rank == analysis->schedule.workers.items[neglected].rank &&
            workers[i].split.time[SP_EXECUTING] > workers[busiest].split.time[SP_EXECUTING])
            busiest = i;
    faults->slowest_worker = slowest;
    faults->neglected_worker = neglected;
    faults->busiest_worker = busiest;

    /* In a chain one worker runs everything too, but then the other is not idle beside ready tasks. */
    const double *idle = workers[neglected].split.time, *busy = workers[busiest].split.time;
    faults->uneven = idle[SP_EXECUTING] < busy[SP_EXECUTING] / 2 &&
                     idle[SP_SCHEDULING] - busy[SP_SCHEDULING] > busy[SP_EXECUTING] / 4;
}

static double rank_waiting(const struct sp_rank_analysis *rank)
{
    return rank->split.time[SP_COMMUNICATION] + rank->finished;
}

/* Lateness spreads from rank to rank, so its source is the rank that waits least itself. */
static void weigh_ranks(struct sp_faults *faults, const struct sp_analysis *analysis)
{
    const struct sp_rank_analysis *late = NULL;
    SP_EACH (rank, analysis->ranks)
        if (rank->workers && (!late || rank_waiting(rank) / (double)rank->workers <
                                           rank_waiting(late) / (double)late->workers))
            late = rank;
    faults->late_rank = SP_NONE;
    if (!late || late->workers == analysis->worker_count)
        return;
    double own = rank_waiting(late) / (double)late->workers;
    double others = (faults->time[SP_FINDING_RANKS] - rank_waiting(late)) /
                    (double)(analysis->worker_count - late->workers);
    if (own > others / 2 && others - own < analysis->makespan / 5)
        return;
    double lateness = (others - own) * (double)late->workers;
    faults->late_rank = (uint32_t)(late - analysis->ranks.items);
    faults->late_rank_starves =
        move(faults, SP_FINDING_SUBMITTER, SP_FINDING_RANKS, fmin(late->starved, lateness)) > lateness / 2;
}

static void weigh_granularity(struct sp_faults *faults, const struct sp_analysis *analysis)
{
    const double *time = analysis->split.time, tasks = (double)analysis->task_count;
    double overruns = 0;
    SP_EACH (outlier, analysis->outliers)
        overruns += outlier->time - outlier->usual;
    double task = (time[SP_EXECUTING] - overruns) / tasks;
    bool tiny = task < TINY_TASK;
    if (!tiny && (task >= SMALL_TASK || time[SP_RUNTIME] < time[SP_EXECUTING] / 10))
        return;
    size_t workers = 0;
    SP_EACH (rank, analysis->ranks)
        workers = rank->workers > workers ? rank->workers : workers;
    double allowance = TASK_HANDLING * tasks * (double)workers;
    /* No scheduler helps with tiny tasks, however long it is seen to take. */
    if (tiny)
        move(faults, SP_FINDING_SCHEDULING, SP_FINDING_GRANULARITY, INFINITY);
    else if (!faults->uneven)
        allowance -= move(faults, SP_FINDING_SCHEDULING, SP_FINDING_GRANULARITY, allowance);
    allowance -= move(faults, SP_FINDING_SUBMITTER, SP_FINDING_GRANULARITY, allowance);
    /* With kernels enough for all workers, it is the handling of a task that its successors wait for. */
    if (analysis->parallelism >= (double)analysis->worker_count)
        move(faults, SP_FINDING_CHAIN, SP_FINDING_GRANULARITY, allowance);
}

/* Workers that are slow to take a task lose nothing if they would have been idle anyway. */
static void weigh_scheduling(struct sp_faults *faults, const struct sp_analysis *analysis)
{
    const double *time = faults->time;
    double queued = 0, slack = 0;
    SP_EACH (rank, analysis->ranks) {
        queued += fmin(rank->split.time[SP_SCHEDULING], rank->queued);
        slack += (analysis->makespan - fmax(0, rank->pace)) * (double)rank->workers;
    }
    /* No schedule ends before the program has submitted its last task. */
    if (analysis->details_known)
        move(faults, SP_FINDING_SCHEDULING, SP_FINDING_SUBMITTER, time[SP_FINDING_SCHEDULING] - slack);

    /* One ready task is work for one worker, however many are idle. */
    enum sp_finding_kind shortage = SP_FINDING_CHAIN;
    for (enum sp_finding_kind kind = SP_FINDING_CHAIN; kind <= SP_FINDING_TAIL; kind++)
        if (time[kind] > time[shortage])
            shortage = kind;
    if (time[shortage] > 0)
        move(faults, SP_FINDING_SCHEDULING, shortage, time[SP_FINDING_SCHEDULING] - queued);
}

void sp_weigh_faults(struct sp_faults *faults, const struct sp_analysis *analysis)
{
    const double *time = analysis->split.time;
    *faults = (struct sp_faults){.time = {[SP_FINDING_CHAIN] = time[SP_DEPENDENCIES],
                                          [SP_FINDING_SCHEDULING] = time[SP_SCHEDULING],
                                          [SP_FINDING_GRANULARITY] = time[SP_RUNTIME],
                                          [SP_FINDING_TRANSFERS] = time[SP_TRANSFERS]}};
    SP_EACH (rank, analysis->ranks) {
        faults->time[SP_FINDING_SUBMITTER] += rank->starved + rank->spawning;
        faults->time[SP_FINDING_WAITS] += rank->blocked;
        faults->time[SP_FINDING_TAIL] += rank->draining;
        faults->time[SP_FINDING_RANKS] += rank_waiting(rank);
    }
    weigh_outliers(faults, analysis);
    weigh_workers(faults, analysis);
    weigh_ranks(faults, analysis);
    weigh_granularity(faults, analysis);
    if (!faults->uneven)
        weigh_scheduling(faults, analysis);
    /* The last task of a chain leaves nothing waiting, but it is still the chain that idles the others. */
    if (faults->time[SP_FINDING_CHAIN] >= faults->time[SP_FINDING_TAIL] / 2)
        move(faults, SP_FINDING_TAIL, SP_FINDING_CHAIN, INFINITY);
}
