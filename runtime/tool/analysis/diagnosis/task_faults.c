/* The faults that make tasks, or the work around them, take longer than they need to. */
#include "core/base/clock.h"
#include "tool/analysis/diagnosis/faults.h"

#include <stdio.h>
#include <string.h>

/* Seconds that a merged task should take. */
#define GOOD_TASK 1e-3

/* Time that tasks lose. All of it may lie on the critical path. */
static struct sp_loss task_loss(double time)
{
    return (struct sp_loss){time, time};
}

static double off_core_in_kernels(const struct sp_evidence *evidence)
{
    double time = 0;
    SP_EACH (kernel, evidence->analysis->kernels)
        time += kernel->off_core;
    return time;
}

static struct sp_loss weigh_shared_cores(const struct sp_evidence *evidence)
{
    return task_loss(evidence->sharing.harms
                         ? off_core_in_kernels(evidence) + evidence->lost_before + evidence->lost_after
                         : 0);
}

/* Where the program pins no task, only the scheduler's delays tied them to their workers. */
static void remove_delays(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    bool pinned = false;
    SP_EACH (task, evidence->trace->tasks)
        pinned |= task->pinned;
    remedy->scenario.unpinned |= !pinned;
}

static void remove_idle_off_core(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    remedy->scenario.regained = evidence->lost;
    if (sp_idle_for_want_of_cores(evidence))
        remove_delays(evidence, remedy);
}

static void remove_shared_cores(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    int64_t *times = sp_remedy_times(remedy, evidence);
    for (size_t i = 0; i < evidence->trace->tasks.count; i++) {
        const struct sp_task *task = &evidence->trace->tasks.items[i];
        times[i] = sp_earlier(times[i], sp_later(0, task->end - task->start - task->off_core));
    }
    remove_idle_off_core(evidence, remedy);
}

static char *say_shared_cores(const struct sp_evidence *evidence)
{
    struct sp_sharing_words words;
    sp_sharing_say(&evidence->sharing, &words);
    return sp_text_format("The cores are shared with %s: workers were kept off them for %s of their kernels' "
                          "time. %s",
                          words.whom,
                          SHARE(off_core_in_kernels(evidence), evidence->analysis->split.time[SP_EXECUTING]),
                          words.cure);
}

const struct sp_fault sp_shared_cores = {.kind = SP_FINDING_SHARED_CORES,
                                         .weigh = weigh_shared_cores,
                                         .remove = remove_shared_cores,
                                         .say = say_shared_cores};

/* Kernels that sleep, or are brief, lose little themselves on a shared core. */
static struct sp_loss weigh_idle_off_core(const struct sp_evidence *evidence)
{
    bool applies =
        !evidence->sharing.harms && (sp_idle_for_want_of_cores(evidence) ||
                                     evidence->lost_after > evidence->ranks.split.time[SP_RUNTIME] / 2);
    return task_loss(applies ? evidence->lost_before + evidence->lost_after : 0);
}

static char *say_idle_off_core(const struct sp_evidence *evidence)
{
    return sp_text_format(
        "The cores are shared: between their kernels, workers with work to do were kept off "
        "them for %s in all. Run on cores that nothing else uses, and leave one to the "
        "submitting thread if it is busy.",
        SECONDS(evidence->lost_before + evidence->lost_after));
}

const struct sp_fault sp_idle_off_core = {.kind = SP_FINDING_SHARED_CORES,
                                          .rests_on = SP_ON_TASKS,
                                          .weigh = weigh_idle_off_core,
                                          .remove = remove_idle_off_core,
                                          .say = say_idle_off_core};

/* The slow tasks of one sort. Those that lost their core are not among them: their cause is known. */
struct slow_tasks {
    size_t count;
    double excess;
    const struct sp_outlier *worst;
};

static struct slow_tasks find_slow_tasks(const struct sp_evidence *evidence, bool warm_ups)
{
    struct slow_tasks slow = {0};
    SP_EACH (outlier, evidence->analysis->outliers) {
        if (outlier->warm_up != warm_ups || outlier->disturbed)
            continue;
        slow.worst = slow.count++ ? slow.worst : outlier;
        slow.excess += outlier->time - outlier->usual;
    }
    return slow;
}

static void remove_slow_tasks(const struct sp_evidence *evidence, struct sp_remedy *remedy, bool warm_ups)
{
    int64_t *times = sp_remedy_times(remedy, evidence);
    SP_EACH (outlier, evidence->analysis->outliers)
        if (outlier->warm_up == warm_ups && !outlier->disturbed)
            times[outlier->task] = sp_earlier(times[outlier->task], llround(outlier->usual * 1e9));
}

static struct sp_loss weigh_warm_up(const struct sp_evidence *evidence)
{
    return task_loss(find_slow_tasks(evidence, true).excess);
}

static void remove_warm_up(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    remove_slow_tasks(evidence, remedy, true);
}

/* A triangular solve starts with its largest block. A device's library is known to start slowly. */
static bool first_may_be_larger(const struct sp_evidence *evidence)
{
    const struct sp_outlier *worst = find_slow_tasks(evidence, true).worst;
    return worst && evidence->analysis->kernels.items[worst->kernel].varies &&
           !sp_worker_is_device(&evidence->profile->workers.items[worst->worker]);
}

static char *say_warm_up(const struct sp_evidence *evidence)
{
    const struct sp_outlier *worst = find_slow_tasks(evidence, true).worst;
    return sp_text_format("Warm-up%s: the first call of %s on a worker took %s instead of %s; run it once on "
                          "each worker before the part that you time, or measure a longer run.",
                          first_may_be_larger(evidence) ? ", or a larger task (task->flops would tell)" : "",
                          sp_kernel_name(evidence, worst->kernel), SECONDS(worst->time),
                          SECONDS(worst->usual));
}

const struct sp_fault sp_warm_up = {.kind = SP_FINDING_WARM_UP,
                                    .weigh = weigh_warm_up,
                                    .remove = remove_warm_up,
                                    .say = say_warm_up,
                                    .gains_at_most = first_may_be_larger};

static struct sp_loss weigh_outliers(const struct sp_evidence *evidence)
{
    return task_loss(find_slow_tasks(evidence, false).excess);
}

static void remove_outliers(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    remove_slow_tasks(evidence, remedy, false);
}

static char *say_outliers(const struct sp_evidence *evidence)
{
    struct slow_tasks slow = find_slow_tasks(evidence, false);
    const struct sp_outlier *worst = slow.worst;
    if (!worst)
        return NULL;
    bool has_flops = evidence->trace->tasks.items[worst->task].flops > 0;
    const char *advice =
        !has_flops ? "That kernel's times vary, and nothing tells whether those tasks are larger or were "
                     "slowed: see what sets them apart, and set task->flops."
        : evidence->sharing.known
            ? "They kept their cores: look for page faults, denormal numbers, or inputs that take a slow "
              "path."
            : "The run does not record whether they kept their cores: see what sets them apart.";
    return sp_text_format(
        "Outliers: %zu task%s took far longer than %s, at worst task %u (%s) with %s instead "
        "of %s. %s",
        slow.count, PLURAL(slow.count), has_flops ? "others of the same flops" : "usual", worst->number,
        sp_kernel_name(evidence, worst->kernel), SECONDS(worst->time), SECONDS(worst->usual), advice);
}

static bool outliers_may_be_larger(const struct sp_evidence *evidence)
{
    const struct sp_outlier *worst = find_slow_tasks(evidence, false).worst;
    return worst && !(evidence->trace->tasks.items[worst->task].flops > 0);
}

const struct sp_fault sp_outliers = {.kind = SP_FINDING_OUTLIERS,
                                     .weigh = weigh_outliers,
                                     .remove = remove_outliers,
                                     .say = say_outliers,
                                     .gains_at_most = outliers_may_be_larger};

/* The cores of a virtual machine differ by half or more for moments, which no user can cure. */
static double lasting_excess(const struct sp_worker_analysis *worker)
{
    const double far_slower = 1.85, lasting_seconds = 0.5;
    return worker->slowness >= far_slower || worker->excess >= lasting_seconds ? worker->excess : 0;
}

static struct sp_loss weigh_slow_worker(const struct sp_evidence *evidence)
{
    double excess = 0;
    SP_EACH (worker, evidence->analysis->workers)
        excess += lasting_excess(worker);
    return task_loss(excess);
}

static void remove_slow_worker(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    int64_t *times = sp_remedy_times(remedy, evidence);
    SP_EACH (index, evidence->analysis->schedule.order) {
        const struct sp_worker_analysis *worker =
            &evidence->analysis->workers.items[evidence->trace->tasks.items[*index].worker];
        if (lasting_excess(worker) > 0)
            times[*index] = llround((double)times[*index] / worker->slowness);
    }
}

static uint32_t slowest_worker(const struct sp_evidence *evidence)
{
    const struct sp_worker_analysis *workers = evidence->analysis->workers.items;
    uint32_t slowest = 0;
    for (uint32_t i = 0; i < evidence->analysis->workers.count; i++)
        slowest = lasting_excess(&workers[i]) > lasting_excess(&workers[slowest]) ? i : slowest;
    return slowest;
}

static bool may_have_larger_tasks(const struct sp_evidence *evidence)
{
    return !evidence->analysis->workers.items[slowest_worker(evidence)].by_flops;
}

static char *say_slow_worker(const struct sp_evidence *evidence)
{
    const struct sp_worker_analysis *workers = evidence->analysis->workers.items;
    uint32_t slowest = slowest_worker(evidence), count = 0;
    SP_EACH (worker, evidence->analysis->workers)
        count += lasting_excess(worker) > 0;
    return sp_text_format(
        "%s%s: %s takes %s times as long as its peers for the same kernels; check %s.",
        count > 1 ? "Slow workers" : "A slow worker",
        may_have_larger_tasks(evidence) ? ", or uneven tasks (task->flops would tell)" : "",
        sp_worker_label(evidence->profile, slowest).text, NUMBER(workers[slowest].slowness),
        evidence->sharing.known
            ? "its NUMA node, its clock speed, and what runs on its core's other hardware thread"
            : "what shares its core, and its NUMA node and clock speed");
}

const struct sp_fault sp_slow_worker = {.kind = SP_FINDING_SLOW_WORKER,
                                        .weigh = weigh_slow_worker,
                                        .remove = remove_slow_worker,
                                        .say = say_slow_worker,
                                        .gains_at_most = may_have_larger_tasks};

/* The sum of the small kernels' rows, and the one with the most tasks. */
struct small_kernels {
    size_t count, first;
    struct sp_kernel_analysis all;
};

static struct small_kernels find_small_kernels(const struct sp_analysis *analysis)
{
    struct small_kernels small = {0};
    SP_EACH (kernel, analysis->kernels) {
        if (!kernel->small)
            continue;
        if (!small.count++ || kernel->tasks > analysis->kernels.items[small.first].tasks)
            small.first = (size_t)(kernel - analysis->kernels.items);
        small.all.tasks += kernel->tasks;
        small.all.time += kernel->time;
        small.all.overhead += kernel->overhead;
    }
    return small;
}

/* Handling small tasks also shows as a slow scheduler and a slow submitter. */
static struct sp_loss weigh_small_tasks(const struct sp_evidence *evidence)
{
    struct small_kernels small = find_small_kernels(evidence->analysis);
    const struct sp_rank_analysis *ranks = &evidence->ranks;
    double handling = SP_TASK_HANDLING * (double)small.all.tasks;
    double idle = ranks->split.time[SP_SCHEDULING] + ranks->starved + ranks->spawning;
    return (struct sp_loss){small.all.overhead + fmin(idle, handling * evidence->workers),
                            small.all.overhead + 2 * handling};
}

/*
 * How many tasks to make into one: enough for a good task, while every worker still gets several, and two in
 * each step. One digit is as much as is known of it.
 */
static double merged(const struct sp_evidence *evidence, const struct sp_kernel_analysis *kernel)
{
    const struct sp_submission *submission = &evidence->analysis->submission;
    double steps = fmax(2, (double)(kernel->steps > submission->waits[SP_WAIT_ALL]
                                        ? kernel->steps
                                        : submission->waits[SP_WAIT_ALL] + 1));
    double good = fmax(GOOD_TASK, 4 * submission->least_task);
    double count =
        fmax(2, fmin((double)kernel->tasks / (2 * steps * evidence->workers), good / sp_usual_mean(kernel)));
    double unit = pow(10, floor(log10(count)));
    return unit * floor(count / unit + 0.1);
}

/* With far fewer tasks to submit, the program and the workers stop taking the cores from each other. */
static void remove_crowding(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    double left = 0;
    for (size_t i = 0; i < evidence->analysis->kernels.count; i++)
        left += (double)evidence->analysis->kernels.items[i].tasks / remedy->scenario.overheads[i];
    if (!sp_only_submits(evidence) || 2 * left > (double)evidence->analysis->task_count)
        return;
    remove_delays(evidence, remedy);
    remedy->scenario.least_pause = evidence->analysis->submission.least_pause;
    if (evidence->sharing.rivals[SP_RIVAL_SUBMITTER] > evidence->sharing.off_cpu_executing / 2)
        remove_shared_cores(evidence, remedy);
}

static void remove_small_tasks(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    double *overheads = sp_remedy_overheads(remedy, evidence);
    for (size_t i = 0; i < evidence->analysis->kernels.count; i++)
        if (evidence->analysis->kernels.items[i].small)
            overheads[i] *= merged(evidence, &evidence->analysis->kernels.items[i]);
    remove_crowding(evidence, remedy);
}

int sp_foresee_merging(struct sp_merging *merging, struct sp_scenario *scenario,
                       const struct sp_profile *profile, const struct sp_trace *trace)
{
    struct sp_analysis analysis;
    struct sp_evidence evidence = {0};
    struct sp_remedy remedy = {.scenario = *scenario};
    int status = sp_measure(&analysis, profile, trace);
    if (!status && analysis.stages.count == 1) {
        remedy.times = malloc(trace->tasks.count * sizeof *remedy.times);
        status = remedy.times ? sp_gather_evidence(&evidence, &analysis, profile, trace) : -ENOMEM;
        if (!status)
            remove_crowding(&evidence, &remedy);
    }
    *scenario = remedy.scenario;
    *merging = (struct sp_merging){evidence.lost, remedy.times};
    sp_analysis_free(&analysis);
    return status;
}

static char *say_small_tasks(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    struct small_kernels small = find_small_kernels(analysis);
    const struct sp_kernel_analysis *kernel = &analysis->kernels.items[small.first];
    double tasks = (double)kernel->tasks;
    char overhead[96] = "", submission[96] = "", others[160] = "";
    if (analysis->details_known)
        snprintf(overhead, sizeof overhead, ", and the runtime's overhead on it %s",
                 SECONDS(kernel->overhead / tasks));
    double cost = sp_usual_submission(analysis);
    if (cost > 0 && cost < 2 * SP_TASK_HANDLING)
        snprintf(submission, sizeof submission, " The program takes %s to submit one.", SECONDS(cost));
    if (small.count > 1)
        snprintf(others, sizeof others, ", and likewise for %zu more small kernel%s", small.count - 1,
                 PLURAL(small.count - 1));
    return sp_text_format(
        "Tasks are too small: %s has %s of the tasks and %s of the work; a kernel takes %s on "
        "average%s%s.%s Merge about %.0f of its tasks into one%s.",
        sp_kernel_name(evidence, small.first), SHARE(tasks, (double)analysis->task_count),
        SHARE(kernel->time, analysis->split.time[SP_EXECUTING]), SECONDS(sp_usual_mean(kernel)),
        sp_is_mostly_offloaded(kernel) ? " on a device" : "", overhead, submission, merged(evidence, kernel),
        others);
}

const struct sp_fault sp_small_tasks = {.kind = SP_FINDING_GRANULARITY,
                                        .weigh = weigh_small_tasks,
                                        .remove = remove_small_tasks,
                                        .say = say_small_tasks,
                                        .may_gain_more =
                                            ", or more if the kernels are faster on larger blocks"};

static bool has_slow_callbacks(const struct sp_kernel_analysis *kernel)
{
    return !kernel->small && kernel->overhead > SP_TASK_HANDLING * (double)kernel->tasks;
}

static struct sp_loss weigh_slow_callbacks(const struct sp_evidence *evidence)
{
    double time = 0;
    SP_EACH (kernel, evidence->analysis->kernels)
        time += has_slow_callbacks(kernel) ? kernel->overhead : 0;
    /* A worker that waits for its core around a kernel runs no callback. */
    for (size_t i = 0; evidence->lost && time > 0 && i < evidence->trace->tasks.count; i++) {
        const struct sp_task *task = &evidence->trace->tasks.items[i];
        if (task->kind == SP_TASK_EXECUTED &&
            has_slow_callbacks(&evidence->analysis->kernels.items[task->kernel]))
            time -= sp_seconds(sp_earlier((int64_t)evidence->lost[i].before, task->before) +
                               (int64_t)evidence->lost[i].after);
    }
    return task_loss(fmax(time, 0));
}

static void remove_slow_callbacks(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    (void)evidence;
    remedy->scenario.no_after = true;
}

static char *say_slow_callbacks(const struct sp_evidence *evidence)
{
    const struct sp_kernel_analysis *kernels = evidence->analysis->kernels.items, *worst = NULL;
    SP_EACH (kernel, evidence->analysis->kernels)
        if (has_slow_callbacks(kernel) && (!worst || kernel->overhead > worst->overhead))
            worst = kernel;
    if (!worst)
        return NULL;
    double after = 0;
    SP_EACH (task, evidence->trace->tasks)
        after += task->kernel == (uint32_t)(worst - kernels) ? sp_seconds(task->after) : 0;
    bool follows = after > worst->overhead / 2;
    return sp_text_format(
        "Runtime overhead: workers spend %s on average around a task of %s, mostly %s its kernel; "
        "look for %s.",
        SECONDS(worst->overhead / (double)worst->tasks), sp_kernel_name(evidence, (size_t)(worst - kernels)),
        follows ? "after" : "before",
        follows ? "slow callbacks, or very many successors to release"
                : "slow prologue callbacks, or buffers that are allocated for each task");
}

const struct sp_fault sp_slow_callbacks = {.kind = SP_FINDING_GRANULARITY,
                                           .weigh = weigh_slow_callbacks,
                                           .remove = remove_slow_callbacks,
                                           .say = say_slow_callbacks};
