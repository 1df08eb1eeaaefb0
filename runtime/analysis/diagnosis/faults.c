#include "analysis/diagnosis/faults.h"

#include <string.h>

int64_t *sp_remedy_times(struct sp_remedy *remedy, const struct sp_evidence *evidence)
{
    for (size_t i = 0; !remedy->scenario.times && i < evidence->trace->tasks.count; i++)
        remedy->times[i] = sp_kernel_ns(&evidence->trace->tasks.items[i], NULL);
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
    double off_core = 0;
    SP_EACH (threads, evidence->profile->threads)
        off_core += strcmp(threads->role, SP_ROLE_SUBMITTING) == 0 ? threads->off_cpu : 0;
    return !evidence->sharing.known ||
           !(off_core < submission->cost * (double)evidence->analysis->task_count / 10);
}

const char *sp_run_setting(const struct sp_profile *profile, const char *name)
{
    if (profile->ranks.count)
        SP_EACH (setting, profile->ranks.items[0].settings)
            if (strcmp(setting->name, name) == 0)
                return setting->value;
    return NULL;
}
