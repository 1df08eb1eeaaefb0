#include "tool/analysis/diagnosis/faults.h"

#include "core/base/clock.h"

#include <string.h>

int64_t *sp_remedy_times(struct sp_remedy *remedy, const struct sp_evidence *evidence)
{
    for (size_t i = 0; !remedy->scenario.times && i < evidence->trace->tasks.count; i++)
        remedy->times[i] = sp_task_time(&evidence->analysis->schedule.kinds, evidence->trace, i);
    remedy->scenario.times = remedy->times;
    return remedy->times;
}

static double *divisors(double *room, const double **used, size_t count)
{
    for (size_t i = 0; !*used && i < count; i++)
        room[i] = 1;
    *used = room;
    return room;
}

double *sp_remedy_speedups(struct sp_remedy *remedy, const struct sp_evidence *evidence)
{
    return divisors(remedy->speedups, &remedy->scenario.speedups, evidence->analysis->kernels.count);
}

double *sp_remedy_overheads(struct sp_remedy *remedy, const struct sp_evidence *evidence)
{
    return divisors(remedy->overheads, &remedy->scenario.overheads, evidence->analysis->kernels.count);
}

size_t sp_heaviest_kernel(const struct sp_analysis *analysis, size_t offset)
{
    size_t heaviest = 0;
    double most = -1;
    for (size_t i = 0; i < analysis->kernels.count; i++) {
        double value;
        memcpy(&value, (const char *)&analysis->kernels.items[i] + offset, sizeof value);
        if (analysis->kernels.items[i].tasks && value > most) {
            most = value;
            heaviest = i;
        }
    }
    return heaviest;
}

bool sp_only_submits(const struct sp_evidence *evidence)
{
    const struct sp_submission *submission = &evidence->analysis->submission;
    if (!(submission->least_task > 0))
        return false;
    /* A thread that kept its core spent its longer gaps in the program's own code. */
    double off_core = SP_SUM_THREADS(evidence->profile, SP_ROLE_SUBMITTING, off_cpu);
    return !evidence->sharing.known ||
           (off_core >= submission->cost * (double)evidence->analysis->task_count / 10);
}

/* What a worker lost between two kernels delayed the second, as far as that was ready, and then the first. */
static void share_lost_time(struct sp_evidence *evidence, uint32_t previous, uint32_t next, int64_t time)
{
    const struct sp_task *tasks = evidence->trace->tasks.items;
    int64_t free_from = previous == SP_NONE ? INT64_MIN : tasks[previous].end + tasks[previous].after;
    int64_t before =
        sp_earlier(time, sp_later(0, tasks[next].start - sp_later(free_from, tasks[next].ready)));
    evidence->lost[next].before = (float)before;
    evidence->lost_before += sp_seconds(before);
    if (previous == SP_NONE)
        return;
    int64_t after = sp_earlier(time - before, tasks[previous].after);
    evidence->lost[previous].after = (float)after;
    evidence->lost_after += sp_seconds(after);
}

int sp_find_lost_time(struct sp_evidence *evidence)
{
    const struct sp_trace *trace = evidence->trace;
    const struct sp_schedule *schedule = &evidence->analysis->schedule;
    uint32_t worker = SP_NONE;
    size_t at = 0;
    SP_EACH (reading, trace->off_core) {
        const struct sp_worker_schedule *own = &schedule->workers.items[reading->worker];
        if (!own->tasks)
            continue;
        const uint32_t *order = schedule->order.items + own->first;
        at = reading->worker == worker ? at : 0;
        worker = reading->worker;
        while (at < own->tasks && trace->tasks.items[order[at]].end <= reading->begin)
            at++;
        if (at == own->tasks || trace->tasks.items[order[at]].start != reading->end)
            continue;
        if (!evidence->lost && !(evidence->lost = calloc(trace->tasks.count, sizeof *evidence->lost)))
            return -ENOMEM;
        share_lost_time(evidence, at ? order[at - 1] : SP_NONE, order[at], reading->time);
    }
    return 0;
}

static void sum_ranks(struct sp_rank_analysis *sum, const struct sp_analysis *analysis)
{
    sum->split = analysis->split;
    SP_EACH (rank, analysis->ranks) {
        sum->starved += rank->starved;
        sum->spawning += rank->spawning;
        sum->draining += rank->draining;
        sum->idle_in_waits += rank->idle_in_waits;
        sum->queued += rank->queued;
    }
}

int sp_gather_evidence(struct sp_evidence *evidence, const struct sp_analysis *analysis,
                       const struct sp_profile *profile, const struct sp_trace *trace)
{
    *evidence = (struct sp_evidence){.analysis = analysis,
                                     .profile = profile,
                                     .trace = trace,
                                     .workers = (double)analysis->worker_count,
                                     .lost_before = analysis->lost_before,
                                     .lost_after = analysis->lost_after};
    sum_ranks(&evidence->ranks, analysis);
    int status = sp_sharing_find(&evidence->sharing, profile);
    status = status ? status : sp_find_lost_time(evidence);
    if (!status)
        status = sp_explain_chain(&evidence->chain, &analysis->schedule, trace,
                                  analysis->critical_tasks.items, analysis->critical_tasks.count);
    return status ? status : sp_sum_stage(evidence);
}

void sp_evidence_free(struct sp_evidence *evidence)
{
    free(evidence->lost);
    sp_chain_free(&evidence->chain);
    sp_sums_free(&evidence->sums);
}

/* The other workers may be idle meanwhile too, for want of the tasks in the absent one's queue. */
bool sp_idle_for_want_of_cores(const struct sp_evidence *evidence)
{
    return evidence->lost_before >
           fmin(evidence->ranks.split.time[SP_SCHEDULING], evidence->ranks.queued) / 4;
}

/* From StarPU's source: these take tasks in the order in which they became ready. */
bool sp_ignores_priorities(const char *scheduler)
{
    static const char *const names[] = {"eager", "peager", "random", "dm", "dmda", "dmdar", "modular-eager"};
    for (size_t i = 0; i < SP_LENGTH(names); i++)
        if (strcmp(scheduler, names[i]) == 0)
            return true;
    return false;
}
