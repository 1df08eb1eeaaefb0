#include "tool/analysis/compare/scaling.h"

#include "core/model/hosts.h"
#include "tool/analysis/compare/statistics.h"

#include <stdio.h>

/* Counts of tasks, flops or bytes within this share are the same work. */
#define SAME_WORK 0.02
/* The factor is known if like work has this share of the kernels' time. */
#define MOST_WORK 0.8
/* A kernel with less of that time is not worth naming, nor a share of the risk of a false alarm. */
#define LEAST_KERNEL 0.02
/* Sound kernels may lose this share of their time too: a core's clock drops when its neighbours work. */
#define USUAL_LOSS 0.2
/* Nothing shows how single runs vary, so a kernel must be slower by that and then by more than drift. */
#define LEAST_SINGLE_SLOWNESS ((1 + 2 * SP_DRIFT) / (1 - USUAL_LOSS))
/* More workers that speed a run up by less than this gain nothing. */
#define LEAST_SPEED_UP 1.05

enum {
    MOST_NAMED = 3
};

static int add_kernel(struct sp_scaling_point *point, const char *name, const struct sp_kernel_sums *sums,
                      double usual_off_core)
{
    const struct sp_kernel_figures *whole = &sums->whole;
    double off_core = whole->watched > 0 ? whole->off_cpu / whole->watched : usual_off_core;
    double time = sums->core_time * (1 - off_core);
    if (!(time > 0))
        return 0;
    uint32_t number = sp_names_intern(&point->names, name);
    if (number == SP_NONE || sp_array_extend(&point->kernels, (size_t)number + 1))
        return -ENOMEM;
    struct sp_scaled_kernel *kernel = &point->kernels.items[number];
    kernel->tasks += (double)whole->time.count;
    kernel->flops += fmax(whole->flops, 0);
    kernel->bytes += fmax(whole->bytes, 0);
    kernel->time += time;
    kernel->asleep += sums->asleep;
    kernel->system += sums->system;
    sp_moments_add(&kernel->logarithms, log(time / (double)whole->time.count));
    return 0;
}

int sp_scaling_point_add(struct sp_scaling_point *point, const struct sp_profile *profile)
{
    struct sp_sums sums;
    struct sp_hosts hosts = {0};
    double serial;
    int status = sp_sums_of_profile(&sums, &serial, profile);
    status = status ? status : sp_hosts_find(&hosts, profile);
    if (!status && !sums.is_partial && !sums.was_stopped && !sp_missed_tasks(profile)) {
        const struct sp_worker_sums *cores = &sums.all[SP_CORES];
        struct sp_account account = sp_account_of(&sums);
        sp_account_add_serial(&account, serial);
        sp_account_merge(&point->account, &account);
        point->runs++;
        point->workers = (size_t)cores->workers;
        point->ranks = profile->ranks.count;
        point->hosts = hosts.list.count;
        point->usable_cores = sums.usable_cores;
        SP_EACH (worker, profile->workers)
            point->knows_off_core |= worker->off_cpu_executing >= 0;
        double off_core = fmax(sp_ratio(cores->off_core, cores->time[SP_USE_EXECUTING]), 0);
        for (size_t i = 0; !status && i < profile->kernels.count; i++)
            status = add_kernel(point, profile->kernels.items[i].name, &sums.kernels[i], off_core);
    }
    sp_hosts_free(&hosts);
    sp_sums_free(&sums);
    return status;
}

void sp_scaling_point_free(struct sp_scaling_point *point)
{
    sp_names_free(&point->names);
    sp_array_free(&point->kernels);
}

const struct sp_scaled_kernel *sp_scaled_kernel(const struct sp_scaling_point *point, const char *name)
{
    uint32_t number = sp_names_find(&point->names, name);
    return number < point->kernels.count ? &point->kernels.items[number] : NULL;
}

static const char *name_of(const struct sp_scaling_point *point, const struct sp_scaled_kernel *kernel)
{
    return point->names.texts.items[kernel - point->kernels.items];
}

static bool is_same(double a, double b)
{
    return fabs(a - b) <= SAME_WORK * fmax(a, b);
}

/* A program may cut its work by the number of workers. Only flops can show that more tasks are like ones. */
static bool is_like_work(const struct sp_scaled_kernel *a, const struct sp_scaled_kernel *b)
{
    bool has_as_many =
        is_same(a->tasks / (double)a->logarithms.count, b->tasks / (double)b->logarithms.count);
    return (has_as_many || a->flops > 0) && is_same(a->flops / a->tasks, b->flops / b->tasks) &&
           is_same(a->bytes / a->tasks, b->bytes / b->tasks);
}

static bool is_beyond_noise(const struct sp_scaled_kernel *kernel, const struct sp_scaled_kernel *base,
                            bool alternated, size_t comparisons)
{
    double margin = alternated ? sp_difference_margin(&kernel->logarithms, &base->logarithms, comparisons)
                               : sp_series_margin(&kernel->logarithms, &base->logarithms, comparisons);
    double least = isnan(margin) ? log(LEAST_SINGLE_SLOWNESS) : fmax(margin, log1p(SP_DRIFT));
    return kernel->logarithms.mean - base->logarithms.mean > least;
}

/* The seconds that a kernel takes beyond its time on the fewest workers, over all runs. */
static double excess_of(const struct sp_scaled_kernel *kernel)
{
    return kernel->is_slowed ? kernel->time * (1 - 1 / kernel->slowness) : 0;
}

/* Of the kernels that are slowed: their excess, and its parts. */
struct growth {
    double all_time; /* of every kernel */
    double excess, asleep, system;
};

static struct growth growth_of(const struct sp_scaling_point *point)
{
    struct growth growth = {0};
    SP_EACH (kernel, point->kernels) {
        growth.all_time += kernel->time;
        if (!kernel->is_slowed)
            continue;
        const struct sp_scaled_kernel *base = sp_scaled_kernel(point->fewest, name_of(point, kernel));
        growth.excess += excess_of(kernel);
        growth.asleep += kernel->asleep - base->asleep * kernel->tasks / base->tasks;
        growth.system += kernel->system - base->system * kernel->tasks / base->tasks;
    }
    return growth;
}

static double computing_time(const struct sp_scaled_kernel *kernel)
{
    return fdim(kernel->time, kernel->asleep + kernel->system);
}

static void weigh_kernels(struct sp_scaling_point *point, const struct sp_scaling_line *line)
{
    double all = 0;
    size_t tested = 0;
    SP_EACH (kernel, point->kernels)
        all += kernel->time;
    SP_EACH (kernel, point->kernels)
        tested += kernel->time >= LEAST_KERNEL * all;
    struct {
        double time, computing;
    } here = {0}, there = {0};
    SP_EACH (kernel, point->kernels) {
        const struct sp_scaled_kernel *base = sp_scaled_kernel(point->fewest, name_of(point, kernel));
        kernel->slowness = NAN;
        kernel->is_slowed = false;
        if (!base || !is_like_work(kernel, base))
            continue;
        double share = kernel->tasks / base->tasks;
        kernel->slowness = kernel->time / (share * base->time);
        kernel->is_slowed = kernel->time >= LEAST_KERNEL * all && kernel->slowness > 1 &&
                            is_beyond_noise(kernel, base, line->alternated, tested);
        here.time += kernel->time;
        here.computing += computing_time(kernel);
        there.time += share * base->time;
        there.computing += share * computing_time(base);
    }
    point->scaling = here.time >= MOST_WORK * all ? sp_ratio(there.time, here.time) : NAN;
    point->computing_part = sp_ratio(there.computing, here.computing);
}

/*
 * Workers on one core slow each other's kernels also while these run, through its units and its caches. A
 * kernel that sleeps needs no core.
 */
static void judge_point(struct sp_scaling_point *point)
{
    const struct sp_scaling_point *fewest = point->fewest;
    struct growth growth = growth_of(point);
    double fault = 1 - sp_factors[SP_FACTOR_COMPUTING].low;
    double slowed = sp_ratio(growth.excess, growth.all_time);
    double off_core = sp_ratio(point->account.lost[SP_LOSS_OFF_CORE], point->account.executing);
    bool sleeps = 2 * growth.asleep > growth.excess;
    point->lacks_cores = (double)point->workers > ceil(point->usable_cores) && !sleeps;
    point->shares_cores = point->lacks_cores || off_core > fmax(fault, slowed);
    /* Workers on other hosts share nothing with these, though they may be slower. */
    bool is_denser = point->workers * fewest->hosts > fewest->workers * point->hosts;
    point->cost = point->account.executing / (double)point->runs * slowed;
    point->is_contended = slowed > USUAL_LOSS && is_denser && !point->shares_cores;
}

bool sp_scale_points(const struct sp_scaling_line *line)
{
    bool is_contended = false;
    for (size_t i = 0; i < line->count; i++) {
        line->items[i]->fewest = line->items[0];
        weigh_kernels(line->items[i], line);
        judge_point(line->items[i]);
        is_contended |= line->items[i]->is_contended;
    }
    return is_contended;
}

/* "gemv takes 1.62 times as long, dot 1.31 times and axpy 1.20 times": the largest excess first. */
static void list_slowed(FILE *text, const struct sp_scaling_point *point)
{
    const struct sp_scaled_kernel *named[MOST_NAMED + 1] = {0};
    size_t count = 0;
    SP_EACH (kernel, point->kernels) {
        if (!kernel->is_slowed)
            continue;
        size_t place = count < MOST_NAMED ? count : MOST_NAMED;
        for (; place && excess_of(named[place - 1]) < excess_of(kernel); place--)
            named[place] = named[place - 1];
        named[place] = kernel;
        count++;
    }
    for (size_t i = 0; i < count && i < MOST_NAMED; i++) {
        const char *name = name_of(point, named[i]);
        if (i)
            fprintf(text, "%s%s %s times", i + 1 < count ? ", " : " and ", name,
                    SP_NUMBER(named[i]->slowness));
        else
            fprintf(text, "%s takes %s times as long as on %zu", name, SP_NUMBER(named[i]->slowness),
                    point->fewest->workers);
    }
    if (count > MOST_NAMED)
        fprintf(text, " and %zu more kernel%s longer", count - MOST_NAMED, SP_PLURAL(count - MOST_NAMED));
}

static const char *cause_of(struct growth growth)
{
    if (2 * growth.asleep > growth.excess)
        return "Most of the added time is sleep, so they wait for each other, as for one lock or one disk: "
               "give "
               "each worker its own.";
    if (2 * growth.system > growth.excess)
        return "Most of the added time goes to page faults: reuse memory instead of freeing it.";
    return "Look for what they share: memory bandwidth, a cache, a cache line that several write, a spin "
           "lock, "
           "or the processor's power.";
}

static void say_limit(FILE *text, const struct sp_scaling_line *line)
{
    const struct sp_scaling_point *fewest = line->items[0];
    const struct sp_scaling_point *enough = NULL;
    const struct sp_scaling_point *next_best = NULL;
    double best = INFINITY;
    for (size_t i = 0; i < line->count; i++)
        best = line->items[i]->lacks_cores ? best : fmin(best, line->items[i]->time);
    for (size_t i = 0; i < line->count; i++) {
        const struct sp_scaling_point *point = line->items[i];
        if (point->lacks_cores)
            continue;
        if (!enough && point->time <= LEAST_SPEED_UP * best)
            enough = point;
        else if (enough && point->workers > enough->workers && (!next_best || point->time < next_best->time))
            next_best = point;
    }
    if (next_best)
        fprintf(text, " Past %zu worker%s, more gain nothing: %s, against %s on %zu.", enough->workers,
                SP_PLURAL(enough->workers), SP_SECONDS(enough->time), SP_SECONDS(next_best->time),
                next_best->workers);
    else if (enough && enough != fewest)
        fprintf(text, " More workers still gain as far as was measured: %zu are %s times as fast as %zu.",
                enough->workers, SP_NUMBER(fewest->time / enough->time), fewest->workers);
}

int sp_find_contention(struct sp_findings *findings, const struct sp_scaling_line *line, const char *opening)
{
    const struct sp_scaling_point *most = NULL;
    for (size_t i = 0; i < line->count; i++)
        most = line->items[i]->is_contended ? line->items[i] : most;
    if (!most)
        return 0;
    struct sp_finding finding = {
        .kind = SP_FINDING_CONTENTION, .loss = SP_LOSSES, .cost = most->cost, .at_most = true};
    size_t length;
    FILE *text = open_memstream(&finding.sentence, &length);
    if (!text)
        return -ENOMEM;
    fprintf(text, "%sKernels slow each other%s: on %zu workers, ", opening,
            most->knows_off_core ? "" : ", unless workers shared cores, which these runs do not record",
            most->workers);
    list_slowed(text, most);
    fputc('.', text);
    say_limit(text, line);
    fprintf(text, " %s", cause_of(growth_of(most)));
    if (fclose(text)) {
        free(finding.sentence);
        return -ENOMEM;
    }
    return sp_add_finding(findings, &finding);
}

/* Takes a loss out of the factor that holds it, if that is known. */
static void take_out(double *factor, double kept)
{
    if (*factor < 1)
        *factor = fmin(*factor / kept, 1);
}

struct sp_efficiency sp_scaled_efficiency(const struct sp_scaling_point *point)
{
    struct sp_efficiency efficiency = sp_efficiency_of(&point->account);
    double *factors = efficiency.factors;
    if (!point->fewest || isnan(point->scaling))
        return efficiency;
    factors[SP_FACTOR_SCALING] = point->scaling;
    if (point->scaling < 1) {
        double computing = fmax(fmin(point->computing_part, 1), point->scaling);
        take_out(&factors[SP_FACTOR_KERNEL_SPEED], computing);
        take_out(&factors[SP_FACTOR_COMPUTING], point->scaling / computing);
    }
    if (!isnan(efficiency.overall)) {
        efficiency.overall = 1;
        for (int factor = 0; factor < SP_FACTORS; factor++)
            efficiency.overall *= fmin(factors[factor], 1);
    }
    return efficiency;
}
