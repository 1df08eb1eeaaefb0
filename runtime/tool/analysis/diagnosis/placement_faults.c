/* With several kinds of worker: tasks that ran on the wrong kind, and the kind that limits a run. */
#include "core/base/clock.h"
#include "tool/analysis/diagnosis/faults.h"

#include <stdio.h>
#include <string.h>

/* Workers that ran kernels for less of their time had room for more. */
#define MOSTLY_IDLE 0.5

static const struct sp_kinds *kinds_of(const struct sp_evidence *evidence)
{
    return &evidence->analysis->schedule.kinds;
}

static uint32_t kind_of(const struct sp_evidence *evidence, const struct sp_task *task)
{
    return evidence->analysis->schedule.workers.items[task->worker].kind;
}

static double use_of(const struct sp_analysis *analysis, size_t kind)
{
    return sp_ratio(analysis->kinds[kind].time[SP_EXECUTING], sp_split_total(&analysis->kinds[kind]));
}

double sp_heaviest_load(const struct sp_analysis *analysis)
{
    double most = 0;
    for (size_t kind = 0; kind < analysis->schedule.kinds.count; kind++)
        most = fmax(most, use_of(analysis, kind) * analysis->makespan);
    return most;
}

static uint32_t idlest_kind(const struct sp_analysis *analysis)
{
    uint32_t idlest = 0;
    for (uint32_t kind = 1; kind < analysis->schedule.kinds.count; kind++)
        idlest = use_of(analysis, kind) < use_of(analysis, idlest) ? kind : idlest;
    return idlest;
}

/* The kind that was mostly busy while another was mostly idle, or SP_NONE. */
static uint32_t limiting_kind(const struct sp_analysis *analysis)
{
    uint32_t busiest = 0;
    for (uint32_t kind = 1; kind < analysis->schedule.kinds.count; kind++)
        busiest = use_of(analysis, kind) > use_of(analysis, busiest) ? kind : busiest;
    bool is_limit =
        use_of(analysis, busiest) > MOSTLY_IDLE && use_of(analysis, idlest_kind(analysis)) < MOSTLY_IDLE;
    return is_limit ? busiest : SP_NONE;
}

/* "the cores", "the GPU (CUDA)" or "the GPUs (CUDA)". An import may not know what a memory node belongs to.
 */
static struct sp_short_name label_of(const struct sp_evidence *evidence, size_t kind)
{
    const struct sp_kind *row = &kinds_of(evidence)->items[kind];
    struct sp_short_name label = {"the cores"};
    if (row->bit != SP_RUNS_ON_CPU)
        snprintf(label.text, sizeof label.text,
                 row->bit == SP_RUNS_ON_OTHER ? "the GPU%s or other device%s (%s)" : "the GPU%s%.0s (%s)",
                 SP_PLURAL(row->workers), SP_PLURAL(row->workers),
                 strlen(row->name) < 48 ? row->name : "...");
    return label;
}

/* What one kernel did on one kind of worker. */
struct work {
    size_t kernel, tasks, pinned;
    double time;
    double elsewhere; /* what those tasks would take on the kind `to` */
    uint32_t from, to;
};

static struct work *make_works(const struct sp_evidence *evidence)
{
    return calloc(evidence->analysis->kernels.count * kinds_of(evidence)->count, sizeof(struct work));
}

static struct work *count_task(struct work *works, const struct sp_evidence *evidence, size_t index)
{
    const struct sp_task *task = &evidence->trace->tasks.items[index];
    struct work *work = &works[task->kernel * kinds_of(evidence)->count + kind_of(evidence, task)];
    work->kernel = task->kernel;
    work->from = kind_of(evidence, task);
    work->tasks++;
    work->pinned += task->pinned;
    work->time += sp_seconds(sp_task_time(kinds_of(evidence), evidence->trace, index));
    return work;
}

/* The kernel that took most of the kind's time. */
static int find_main_work(struct work *heaviest, const struct sp_evidence *evidence, uint32_t kind)
{
    struct work *works = make_works(evidence);
    if (!works)
        return -ENOMEM;
    *heaviest = (struct work){0};
    SP_EACH (index, evidence->analysis->schedule.order) {
        const struct work *work = count_task(works, evidence, *index);
        if (work->from == kind && work->time >= heaviest->time)
            *heaviest = *work;
    }
    free(works);
    return 0;
}

static uint32_t fastest_other_kind(const struct sp_kinds *kinds, uint32_t task_class, uint32_t own)
{
    uint32_t fastest = SP_NONE;
    for (uint32_t kind = 0; kind < kinds->count; kind++) {
        int64_t time = kind == own ? -1 : sp_class_time(kinds, task_class, kind);
        if (time >= 0 && (fastest == SP_NONE || time < sp_class_time(kinds, task_class, fastest)))
            fastest = kind;
    }
    return fastest;
}

/* Work leaves a kind that is the limit, even for a slower one. Otherwise it goes where it saves most. */
static double urgency(const struct work *work, uint32_t limit)
{
    const double as_a_tie_break = 1e-6;
    return fmax(as_a_tie_break * work->time, limit == SP_NONE ? work->time - work->elsewhere
                                             : limit == work->from
                                                 ? work->time * work->time / fmax(work->elsewhere, 1e-9)
                                                 : 0);
}

static int find_misplaced_work(struct work *worst, const struct sp_evidence *evidence)
{
    const struct sp_kinds *kinds = kinds_of(evidence);
    struct work *works = make_works(evidence);
    if (!works)
        return -ENOMEM;
    SP_EACH (index, evidence->analysis->schedule.order) {
        uint32_t task_class = sp_class_of(kinds, *index);
        if (task_class == SP_NONE)
            continue;
        struct work *work = count_task(works, evidence, *index);
        work->to = fastest_other_kind(kinds, task_class, work->from);
        work->elsewhere += sp_seconds(sp_class_time(kinds, task_class, work->to));
    }
    uint32_t limit = limiting_kind(evidence->analysis);
    *worst = (struct work){0};
    for (size_t i = 0; i < evidence->analysis->kernels.count * kinds->count; i++)
        if (works[i].tasks && (!worst->tasks || urgency(&works[i], limit) > urgency(worst, limit)))
            *worst = works[i];
    free(works);
    return 0;
}

static double gain_of_placing(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    double bound = fmax(analysis->area_bound, analysis->critical_path);
    return kinds_of(evidence)->class_count ? fdim(analysis->makespan, bound) : 0;
}

static void remove_placement(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    remedy->scenario.prices = evidence->analysis->prices;
}

static const char *advise_on_placement(const struct sp_evidence *evidence, const struct work *work)
{
    const char *scheduler = sp_run_scheduler(evidence->profile);
    if (work->pinned > work->tasks / 2)
        return "The program pins them (execute_on_a_specific_worker): let the scheduler place them";
    if (strncmp(scheduler, "dm", 2) != 0 && !strstr(scheduler, "heft")) {
        sp_try(evidence->finding, evidence->profile, "STARPU_SCHED", "dmdas");
        return "Placing them well takes performance models in the codelets, and a scheduler that reads them, "
               "as dmdas does (STARPU_SCHED)";
    }
    return "See that the codelets have calibrated performance models (starpu_perfmodel_display), or restrict "
           "the tasks with task->where";
}

static char *say_placement(const struct sp_evidence *evidence)
{
    struct work work, rival;
    if (find_misplaced_work(&work, evidence) || find_main_work(&rival, evidence, work.to))
        return NULL;
    double use = use_of(evidence->analysis, work.to), tasks = (double)work.tasks;
    char *meanwhile = use < MOSTLY_IDLE ? sp_text_format(", idle %s of the time", SP_SHARE(1 - use, 1))
                      : rival.kernel != work.kernel
                          ? sp_text_format(", busy mostly with %s", sp_kernel_name(evidence, rival.kernel))
                          : sp_text_format("%s", "");
    char *sentence =
        meanwhile ? sp_text_format("%s kind of worker: %zu task%s of %s took %s each on %s, "
                                   "and one takes %s on %s%s. %s.",
                                   work.elsewhere < work.time ? "Kernels ran on the wrong"
                                                              : "Too much work went to one",
                                   work.tasks, SP_PLURAL(work.tasks), sp_kernel_name(evidence, work.kernel),
                                   SP_SECONDS(work.time / tasks), label_of(evidence, work.from).text,
                                   SP_SECONDS(work.elsewhere / tasks), label_of(evidence, work.to).text,
                                   meanwhile, advise_on_placement(evidence, &work))
                  : NULL;
    free(meanwhile);
    return sentence;
}

const struct sp_fault sp_placement = {.kind = SP_FINDING_PLACEMENT,
                                      .most_gain = gain_of_placing,
                                      .remove = remove_placement,
                                      .say = say_placement};

enum ability {
    RAN_THERE,
    MAY_RUN_THERE,
    HAS_NO_VERSION,
    NOT_RECORDED
};

static enum ability ability_of(const struct sp_evidence *evidence, size_t kernel, uint32_t kind)
{
    if (evidence->analysis->kernels.items[kernel].kinds >> kind & 1)
        return RAN_THERE;
    bool known = true, may = false;
    SP_EACH (task, evidence->trace->tasks) {
        if (task->kind != SP_TASK_EXECUTED || task->kernel != kernel)
            continue;
        known &= task->runs_on != 0;
        may |= (task->runs_on & kinds_of(evidence)->items[kind].bit) != 0;
    }
    return may ? MAY_RUN_THERE : known ? HAS_NO_VERSION : NOT_RECORDED;
}

uint32_t sp_unused_device(const struct sp_evidence *evidence, size_t kernel)
{
    const struct sp_kinds *kinds = kinds_of(evidence);
    uint32_t unused = SP_NONE;
    for (uint32_t kind = 0; kind < kinds->count; kind++) {
        if (kinds->items[kind].bit == SP_RUNS_ON_CPU)
            continue;
        if (ability_of(evidence, kernel, kind) == RAN_THERE)
            return SP_NONE;
        if (unused == SP_NONE && use_of(evidence->analysis, kind) < MOSTLY_IDLE)
            unused = kind;
    }
    return unused;
}

char *sp_advise_device(const struct sp_evidence *evidence, size_t kernel, uint32_t device)
{
    static const char *const facts[] = {
        [MAY_RUN_THERE] = "has a device version, yet ran only on CPU cores",
        [HAS_NO_VERSION] = "has no device version, and ran on CPU cores",
        [NOT_RECORDED] = "ran only on CPU cores",
    };
    enum ability ability = ability_of(evidence, kernel, device);
    const char *name = sp_kernel_name(evidence, kernel);
    const struct sp_kind *kind = &kinds_of(evidence)->items[device];
    return sp_text_format("%s %s, while %s %s idle %s of the time: run %s on the GPU%s", name, facts[ability],
                          label_of(evidence, device).text, kind->workers == 1 ? "was" : "were",
                          SP_SHARE(1 - use_of(evidence->analysis, device), 1), name,
                          ability == MAY_RUN_THERE ? " (task->where forces that)" : "");
}

static double time_beside_idle_device(const struct sp_evidence *evidence)
{
    return isnan(evidence->sums.misplaced) ? evidence->analysis->account.cost[SP_LOSS_PLACEMENT] : 0;
}

static char *say_idle_device(const struct sp_evidence *evidence)
{
    size_t kernel = SP_MAIN_KERNEL(&evidence->sums, core_time);
    char *advice = sp_advise_device(evidence, kernel, sp_unused_device(evidence, kernel));
    char *sentence =
        advice ? sp_text_format("The cores are the limit, busy %s of the time. Their main kernel %s.",
                                SP_SHARE(sp_busy_share(&evidence->sums.all[SP_CORES]), 1), advice)
               : NULL;
    free(advice);
    return sentence;
}

const struct sp_fault sp_idle_device = {
    .kind = SP_FINDING_PLACEMENT, .most_gain = time_beside_idle_device, .say = say_idle_device};

int sp_name_device_limit(const struct sp_evidence *evidence, struct sp_finding *healthy)
{
    static const char *const facts[] = {
        [RAN_THERE] = "they can run that kernel, but would gain little",
        [MAY_RUN_THERE] = "they may run that kernel, but never did, so what they would gain is not known",
        [HAS_NO_VERSION] = "that kernel has no version for them",
        [NOT_RECORDED] = "they never ran that kernel, and the trace does not tell whether they can",
    };
    const struct sp_analysis *analysis = evidence->analysis;
    uint32_t limit = limiting_kind(analysis);
    if (limit == SP_NONE || kinds_of(evidence)->items[limit].bit == SP_RUNS_ON_CPU)
        return 0;
    struct work work;
    if (find_main_work(&work, evidence, limit))
        return -ENOMEM;
    const char *name = sp_kernel_name(evidence, work.kernel);
    uint32_t idlest = idlest_kind(analysis);
    free(healthy->sentence);
    healthy->sentence = sp_text_format(
        "T%s %s the limit, busy %s of the time, most of all with %s. The %s workers were idle %s of the "
        "time: "
        "%s. How fast it could be is not known; to go faster, speed up %s.",
        label_of(evidence, limit).text + 1, kinds_of(evidence)->items[limit].workers == 1 ? "is" : "are",
        SP_SHARE(use_of(analysis, limit), 1), name, kinds_of(evidence)->items[idlest].name,
        SP_SHARE(1 - use_of(analysis, idlest), 1), facts[ability_of(evidence, work.kernel, idlest)], name);
    return healthy->sentence ? 0 : -ENOMEM;
}
