/* The faults that make tasks, or the work around them, take longer than they need to. */
#include "core/base/clock.h"
#include "tool/analysis/diagnosis/faults.h"

#include <float.h>
#include <stdio.h>

/* Seconds that a merged task should take. */
#define GOOD_TASK 1e-3

/* Where the program pins no task, only the scheduler's delays tied them to their workers. */
static void remove_delays(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    bool pinned = false;
    SP_EACH (task, evidence->trace->tasks)
        pinned |= task->pinned;
    remedy->scenario.unpinned |= !pinned;
}

/* Each kernel loses these parts of its time, in all of its tasks alike. */
static void shorten_kernels(const struct sp_evidence *evidence, struct sp_remedy *remedy, bool asleep,
                            bool system, bool slow)
{
    double *speedups = sp_remedy_speedups(remedy, evidence);
    for (size_t i = 0; i < evidence->analysis->kernels.count; i++) {
        const struct sp_kernel_sums *kernel = &evidence->sums.kernels[i];
        double time =
            kernel->time - (remedy->scenario.times ? evidence->analysis->kernels.items[i].off_core : 0);
        double saved = asleep * kernel->asleep + system * kernel->system + slow * kernel->slow;
        if (time > 0)
            speedups[i] = time / fmax(time - saved, time * FLT_EPSILON);
    }
}

static void remove_shared_cores(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    int64_t *times = sp_remedy_times(remedy, evidence);
    for (size_t i = 0; i < evidence->trace->tasks.count; i++) {
        const struct sp_task *task = &evidence->trace->tasks.items[i];
        times[i] = sp_earlier(times[i], sp_later(0, task->end - task->start - task->off_core));
    }
    remedy->scenario.regained = evidence->lost;
    if (sp_idle_for_want_of_cores(evidence))
        remove_delays(evidence, remedy);
    if (evidence->sums.slowness == SP_THREADED_BLAS && remedy->speedups)
        shorten_kernels(evidence, remedy, true, true, true);
}

static void remove_system_time(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    shorten_kernels(evidence, remedy, false, true, false);
}

/* The cure for too many workers is fewer of them, and gives the job no more cores. */
static void give_each_worker_a_core(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    remove_shared_cores(evidence, remedy);
    remedy->scenario.workers = (size_t)sp_fitting_workers(&evidence->sums);
}

static void remove_sleep(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    if (sp_fitting_workers(&evidence->sums) > 0)
        give_each_worker_a_core(evidence, remedy);
    shorten_kernels(evidence, remedy, true, false, false);
}

const struct sp_fault sp_shared_cores = {.remove = give_each_worker_a_core};
const struct sp_fault sp_blocked = {.remove = remove_sleep, .at_most = true};
const struct sp_fault sp_in_system = {.remove = remove_system_time, .at_most = true};

/* The slow tasks of one sort. Those that lost their core are not among them: their cause is known. */
struct slow_tasks {
    size_t count;
    const struct sp_outlier *worst;
};

static struct slow_tasks find_slow_tasks(const struct sp_evidence *evidence, bool warm_ups)
{
    struct slow_tasks slow = {0};
    SP_EACH (outlier, evidence->analysis->outliers) {
        if (outlier->warm_up != warm_ups || outlier->disturbed)
            continue;
        slow.worst = slow.count++ ? slow.worst : outlier;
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

static double excess_of_warm_up(const struct sp_evidence *evidence)
{
    return evidence->sums.warm_up;
}

static void remove_warm_up(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    remove_slow_tasks(evidence, remedy, true);
}

static char *say_warm_up(const struct sp_evidence *evidence)
{
    const struct sp_outlier *worst = find_slow_tasks(evidence, true).worst;
    if (!worst)
        return NULL;
    /* A triangular solve starts with its largest block. A device's library is known to start slowly. */
    evidence->finding->at_most = evidence->analysis->kernels.items[worst->kernel].varies &&
                                 !sp_worker_is_device(&evidence->profile->workers.items[worst->worker]);
    return sp_text_format("Warm-up%s: the first call of %s on a worker took %s instead of %s; run it once on "
                          "each worker before the part that you time, or measure a longer run.",
                          evidence->finding->at_most ? ", or a larger task (task->flops would tell)" : "",
                          sp_kernel_name(evidence, worst->kernel), SP_SECONDS(worst->time),
                          SP_SECONDS(worst->usual));
}

const struct sp_fault sp_warm_up = {
    .kind = SP_FINDING_WARM_UP, .most_gain = excess_of_warm_up, .remove = remove_warm_up, .say = say_warm_up};

static double excess_of_outliers(const struct sp_evidence *evidence)
{
    return evidence->sums.outliers;
}

static void remove_outliers(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    remove_slow_tasks(evidence, remedy, false);
}

/* Whether each worker of the rank lost about as much as this task, at the same instants. */
static bool stalls_all_workers(const struct sp_evidence *evidence, const struct sp_outlier *task)
{
    const struct sp_analysis *analysis = evidence->analysis;
    uint32_t rank = analysis->schedule.workers.items[task->worker].rank;
    double excess = task->time - task->usual;
    size_t stalled = 0;
    SP_EACH (other, analysis->outliers) {
        double shared =
            fmin(task->start + task->time, other->start + other->time) - fmax(task->start, other->start);
        stalled +=
            analysis->schedule.workers.items[other->worker].rank == rank && 2 * shared > excess &&
            fabs(other->time - other->usual - excess) < fmax(task->usual, other->usual) / 2 + excess / 10;
    }
    return stalled > 1 && stalled >= analysis->ranks.items[rank].workers;
}

static char *say_outliers(const struct sp_evidence *evidence)
{
    struct slow_tasks slow = find_slow_tasks(evidence, false);
    const struct sp_outlier *worst = slow.worst;
    if (!worst)
        return NULL;
    const struct sp_kernel_sums *kernel = &evidence->sums.kernels[worst->kernel];
    bool has_flops = evidence->trace->tasks.items[worst->task].flops > 0;
    double excess = worst->time - worst->usual;
    evidence->finding->at_most = !has_flops;
    const char *advice = "The run does not record whether they kept their cores: see what sets them apart.";
    if (2 * kernel->system < excess && stalls_all_workers(evidence, worst))
        advice = "All workers lost as much at the same instants, so the machine stalled, as a virtual or a "
                 "stopped one does: run again, or elsewhere.";
    else if (!has_flops)
        advice = "That kernel's times vary, and nothing tells whether those tasks are larger or were "
                 "slowed: see what sets them apart, and set task->flops.";
    else if (2 * (kernel->asleep + kernel->system) > excess)
        advice = "That kernel sleeps or is in the system at times: look for locks, files and page faults.";
    else if (evidence->sharing.known)
        advice = "They kept their cores: look for denormal numbers, or inputs that take a slow path.";
    struct sp_task_data_text data = sp_word_task_data(&worst->data);
    return sp_text_format(
        "Outliers: %zu task%s took far longer than %s, at worst task %u (%s%s%s) with %s instead of %s. %s",
        slow.count, SP_PLURAL(slow.count), has_flops ? "others of the same flops" : "usual", worst->number,
        sp_kernel_name(evidence, worst->kernel), *data.text ? ": " : "", data.text, SP_SECONDS(worst->time),
        SP_SECONDS(worst->usual), advice);
}

const struct sp_fault sp_outliers = {.kind = SP_FINDING_OUTLIERS,
                                     .most_gain = excess_of_outliers,
                                     .remove = remove_outliers,
                                     .say = say_outliers};

static double excess_of_slow_worker(const struct sp_evidence *evidence)
{
    return evidence->sums.slow_worker;
}

static void remove_slow_worker(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    int64_t *times = sp_remedy_times(remedy, evidence);
    SP_EACH (index, evidence->analysis->schedule.order) {
        const struct sp_worker_analysis *worker =
            &evidence->analysis->workers.items[evidence->trace->tasks.items[*index].worker];
        if (worker->excess > 0)
            times[*index] = llround((double)times[*index] / worker->slowness);
    }
}

static char *say_slow_worker(const struct sp_evidence *evidence)
{
    const struct sp_worker_analysis *workers = evidence->analysis->workers.items;
    uint32_t slowest = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < evidence->analysis->workers.count; i++) {
        count += workers[i].excess > 0;
        slowest = workers[i].excess > workers[slowest].excess ? i : slowest;
    }
    evidence->finding->at_most = !workers[slowest].by_flops;
    return sp_text_format(
        "%s%s: %s takes %s times as long as its peers for the same kernels; check %s.",
        count > 1 ? "Slow workers" : "A slow worker",
        evidence->finding->at_most ? ", or uneven tasks (task->flops would tell)" : "",
        sp_worker_label(evidence->profile, slowest).text, SP_NUMBER(workers[slowest].slowness),
        evidence->sharing.known ? "its NUMA node, its clock speed, its core's other hardware thread, and "
                                  "memory that the workers all write"
                                : "what shares its core, and its NUMA node and clock speed");
}

const struct sp_fault sp_slow_worker = {.kind = SP_FINDING_SLOW_WORKER,
                                        .most_gain = excess_of_slow_worker,
                                        .remove = remove_slow_worker,
                                        .say = say_slow_worker};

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
        small.all.overhead += kernel->overhead;
    }
    return small;
}

/* A task costs its overhead, its submission, and a worker's wait for that. */
static double gain_of_merging(const struct sp_evidence *evidence)
{
    struct small_kernels small = find_small_kernels(evidence->analysis);
    return small.all.overhead + 2 * SP_TASK_HANDLING * (double)small.all.tasks;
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

static void remove_slowness(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    const struct sp_sums *sums = &evidence->sums;
    if (sums->slowness == SP_SMALL_TILES) {
        double *overheads = sp_remedy_overheads(remedy, evidence);
        for (size_t i = 0; i < evidence->analysis->kernels.count; i++)
            if (sums->kernels[i].whole.level3_flops > 0)
                overheads[i] = pow(SP_GOOD_TILE / sums->level3_size, 3);
        remove_crowding(evidence, remedy);
    }
    shorten_kernels(evidence, remedy, false, false, true);
}

const struct sp_fault sp_slow_kernels = {.remove = remove_slowness, .at_most = true};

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
    sp_sums_free(&evidence.sums);
    sp_analysis_free(&analysis);
    return status;
}

size_t sp_first_small_kernel(const struct sp_analysis *analysis)
{
    return find_small_kernels(analysis).first;
}

static char *say_small_tasks(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    struct small_kernels small = find_small_kernels(analysis);
    const struct sp_kernel_analysis *kernel = &analysis->kernels.items[small.first];
    evidence->finding->wants_other_tiles = true;
    double tasks = (double)kernel->tasks;
    char overhead[96] = "", submission[96] = "", others[160] = "";
    if (analysis->details_known)
        snprintf(overhead, sizeof overhead, ", and the runtime's overhead on it %s",
                 SP_SECONDS(kernel->overhead / tasks));
    double cost = sp_usual_submission(analysis);
    if (cost > 0 && cost < 2 * SP_TASK_HANDLING)
        snprintf(submission, sizeof submission, " The program takes %s to submit one.", SP_SECONDS(cost));
    if (small.count > 1)
        snprintf(others, sizeof others, ", and likewise for %zu more small kernel%s", small.count - 1,
                 SP_PLURAL(small.count - 1));
    return sp_text_format(
        "Tasks are too small: %s has %s of the tasks and %s of the work; a kernel takes %s on "
        "average%s%s.%s Merge about %.0f of its tasks into one%s.",
        sp_kernel_name(evidence, small.first), SP_SHARE(tasks, (double)analysis->task_count),
        SP_SHARE(kernel->time, analysis->split.time[SP_EXECUTING]), SP_SECONDS(sp_usual_mean(kernel)),
        sp_is_mostly_offloaded(kernel) ? " on a device" : "", overhead, submission, merged(evidence, kernel),
        others);
}

const struct sp_fault sp_small_tasks = {.kind = SP_FINDING_GRANULARITY,
                                        .most_gain = gain_of_merging,
                                        .remove = remove_small_tasks,
                                        .say = say_small_tasks,
                                        .condition = ", or more if the kernels are faster on larger blocks"};

static bool has_slow_callbacks(const struct sp_kernel_analysis *kernel)
{
    return !kernel->small && kernel->overhead > SP_TASK_HANDLING * (double)kernel->tasks;
}

static double time_in_callbacks(const struct sp_evidence *evidence)
{
    double time = 0;
    SP_EACH (kernel, evidence->analysis->kernels)
        time += has_slow_callbacks(kernel) ? kernel->overhead : 0;
    return time;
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
        "look for %s%s.",
        SP_SECONDS(worst->overhead / (double)worst->tasks),
        sp_kernel_name(evidence, (size_t)(worst - kernels)), follows ? "after" : "before",
        follows ? "slow callbacks, large data that is freed, or very many successors"
                : "slow prologue callbacks, or buffers that are allocated for each task",
        evidence->trace->deliveries.count && follows
            ? ", or an MPI thread that is slow to take their messages"
            : "");
}

const struct sp_fault sp_slow_callbacks = {.kind = SP_FINDING_GRANULARITY,
                                           .most_gain = time_in_callbacks,
                                           .remove = remove_slow_callbacks,
                                           .say = say_slow_callbacks};
