#include "core/account/verdict.h"

#include "core/account/kernels.h"

#include <stdio.h>
#include <string.h>

/* A share of the wall time. Beside a fault, a loss of this much is named although its factor is not low. */
#define LARGE_LOSS 0.1

const char *sp_finding_name(enum sp_finding_kind kind)
{
#define NAME(kind, name) name,
    static const char *const names[SP_FINDING_KINDS] = {SP_FINDING_ROWS(NAME)};
    return names[kind];
}

int sp_add_finding(struct sp_findings *findings, const struct sp_finding *finding)
{
    if (!finding->sentence)
        return -ENOMEM;
    SP_EACH (earlier, *findings) {
        if (earlier->kind == finding->kind) {
            free(finding->sentence);
            return 0;
        }
    }
    findings->items[findings->count++] = *finding;
    return 0;
}

void sp_findings_free(struct sp_findings *findings)
{
    while (findings->count)
        free(findings->items[--findings->count].sentence);
}

const char *sp_run_setting(const struct sp_profile *profile, const char *name)
{
    if (profile->ranks.count)
        SP_EACH (setting, profile->ranks.items[0].settings)
            if (strcmp(setting->name, name) == 0)
                return setting->value;
    return NULL;
}

void sp_try(struct sp_finding *finding, const struct sp_profile *profile, const char *name,
            const char *format, ...)
{
    size_t count = 0;
    while (*finding->settings[count].name)
        count++;
    if (count == SP_MAX_TRIED)
        return;
    char *value = finding->settings[count].value;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof finding->settings->value, format, arguments);
    va_end(arguments);
    const char *had = sp_run_setting(profile, name);
    if (!had || strcmp(had, value) != 0)
        snprintf(finding->settings[count].name, sizeof finding->settings->name, "%s", name);
}

static bool leads_its_factor(const struct sp_account *account, enum sp_loss loss)
{
    for (enum sp_loss other = 0; other < SP_LOSSES; other++)
        if (sp_factor_of(other) == sp_factor_of(loss) && account->cost[other] > account->cost[loss])
            return false;
    return account->cost[loss] > 0;
}

size_t sp_rank_losses(const struct sp_account *account, enum sp_loss order[SP_LOSSES])
{
    unsigned low = sp_efficiency_of(account).low;
    const double *cost = account->cost;
    size_t count = 0;
    for (enum sp_loss loss = 0; low && loss < SP_LOSSES; loss++) {
        bool makes_low = low >> sp_factor_of(loss) & 1 && leads_its_factor(account, loss);
        double usual = loss == SP_LOSS_GRAPH ? account->room : 0;
        if (!makes_low && !(cost[loss] - usual > LARGE_LOSS * account->wall))
            continue;
        size_t place = count++;
        for (; place && cost[order[place - 1]] < cost[loss]; place--)
            order[place] = order[place - 1];
        order[place] = loss;
    }
    while (count > 1 && cost[order[count - 1]] < SP_WORTH_NAMING * account->wall)
        count--;
    return count;
}

struct sp_finding sp_explain_serial(const struct sp_account *account)
{
    double time = account->lost[SP_LOSS_SERIAL];
    return (struct sp_finding){
        .kind = SP_FINDING_SERIAL,
        .loss = SP_LOSS_SERIAL,
        .cost = time,
        .at_most = true,
        .sentence = sp_text_format(
            "Serial code: the program runs its own code, before and after its tasks, while the workers have "
            "nothing to do. Shorten that code or make tasks of it" SP_SAMPLING_HINT ". "
            "Expected gain: up to %s (%s of the run).",
            SP_SECONDS(time), SP_SHARE(time, account->wall))};
}

bool sp_may_be_healthy(const struct sp_account *account)
{
    return !account->is_partial && account->lost[SP_LOSS_UNEXPLAINED] < LARGE_LOSS * account->wall;
}

struct sp_finding sp_call_healthy(const struct sp_sums *sums, const struct sp_account *account,
                                  const char *whole)
{
    struct sp_efficiency efficiency = sp_efficiency_of(account);
    const double *factors = efficiency.factors;
    double kernels = 0;
    double rated = 0;
    double at_peak = 0;
    for (size_t i = 0; i < sums->profile->kernels.count; i++) {
        const struct sp_kernel_sums *kernel = &sums->kernels[i];
        kernels += kernel->time;
        rated += kernel->flops_time;
        at_peak += fmin(sp_time_at_peak(sums, kernel), kernel->flops_time);
    }
    size_t place = SP_MAIN_KERNEL(sums, time);
    const struct sp_kernel_sums *main = &sums->kernels[place];
    double main_share = sp_time_at_peak(sums, main) / main->time;
    /* A kernel that outruns the peak shows that the peak reads too low, or that its flops are not its own. */
    char speed[96] = "How fast its kernels could be is not known.";
    if (!isnan(factors[SP_FACTOR_KERNEL_SPEED]) && main_share <= 1)
        snprintf(speed, sizeof speed, "Its kernels%s reach %s of the core's peak.",
                 rated < 0.99 * kernels ? " with known flops" : "", SP_SHARE(at_peak, rated));
    char system[96] = "";
    if (2 * main->whole.system > main->whole.watched)
        snprintf(system, sizeof system, ", and %s of that in the operating system",
                 SP_SHARE(main->whole.system, main->whole.watched));
    bool doubts_cores = sums->hardware == SP_CORES && isnan(factors[SP_FACTOR_COMPUTING]);
    char *sentence = sp_text_format(
        "The %s is healthy%s: from the first task to the last, %s ran kernels %s of the time. %s "
        "%s %s (%s of the kernels' time%s).",
        whole, doubts_cores ? ", if its workers had their cores to themselves, which it does not record" : "",
        sums->hardware == SP_CORES ? "workers" : "its devices",
        SP_SHARE(account->executing, account->wall - account->lost[SP_LOSS_SERIAL]), speed,
        main_share >= SP_TUNED_BLAS ? "The largest is" : "To go faster, speed up",
        sums->profile->kernels.items[place].name, SP_SHARE(main->time, kernels), system);
    return (struct sp_finding){.kind = SP_FINDING_HEALTHY, .loss = SP_LOSSES, .sentence = sentence};
}

static int draw_findings(struct sp_verdict *verdict, const struct sp_sums *sums)
{
    enum sp_loss order[SP_LOSSES];
    size_t count = sp_rank_losses(&verdict->account, order);
    for (size_t i = 0; i < count && verdict->findings.count < SP_MAX_FINDINGS; i++) {
        struct sp_finding finding = order[i] == SP_LOSS_SERIAL ? sp_explain_serial(&verdict->account)
                                                               : sp_explain_loss(sums, order[i]);
        if (sp_add_finding(&verdict->findings, &finding))
            return -ENOMEM;
    }
    if (sums->was_stopped)
        verdict->caveat = "The verdict is on the part of the run before it was stopped.";
    if (!sp_may_be_healthy(&verdict->account)) {
        verdict->caveat = sums->is_partial ? "The run is incomplete, so no verdict rests on idle time."
                                           : "Workers were often idle, and this profile does not record why.";
    } else if (!count) {
        struct sp_finding finding = sp_call_healthy(sums, &verdict->account, "run");
        return sp_add_finding(&verdict->findings, &finding);
    }
    return 0;
}

int sp_judge_profile(struct sp_verdict *verdict, const struct sp_profile *profile)
{
    *verdict = (struct sp_verdict){0};
    struct sp_sums sums;
    double serial;
    int status = sp_sums_of_profile(&sums, &serial, profile);
    if (!status && sums.tasks > 0 && sp_missed_tasks(profile)) {
        verdict->caveat = "There is no verdict, as StarPU ran tasks that starprof did not see.";
    } else if (!status) {
        for (int use = 0; use < SP_USES; use++)
            verdict->workers.time[use] = sums.all[SP_CORES].time[use] + sums.all[SP_DEVICES].time[use];
        verdict->unknown = sums.unknown;
        verdict->account = sp_account_of(&sums);
        sp_account_add_serial(&verdict->account, serial);
        status = verdict->account.wall > 0 ? draw_findings(verdict, &sums) : 0;
    }
    sp_sums_free(&sums);
    return status;
}
