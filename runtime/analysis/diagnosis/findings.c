/* The largest losses as sentences: what is wrong, what it costs, and what to try. */
#include "analysis/diagnosis/faults.h"
#include "analysis/diagnosis/steps.h"
#include "base/text.h"
#include "base/units.h"
#include "model/totals.h"

#include <math.h>

/* Shares of all worker time. */
#define HEALTHY_LOSS 0.10
#define HEALTHY_LOSSES 0.20
#define WORTH_NAMING 0.04

/* Seconds. A shorter kernel gains from larger tiles; a longer time around it is not StarPU's own. */
#define SHORT_TIME 500e-6

#define SECONDS(time) sp_shown(SP_UNIT_SECONDS, (time)).text
#define SHARE(part, whole) sp_shown(SP_UNIT_SHARE, sp_ratio((part), (whole))).text
#define NUMBER(number) sp_shown(SP_UNIT_NUMBER, (number)).text

struct evidence {
    const struct sp_analysis *analysis;
    const struct sp_profile *profile;
    struct sp_faults faults;
    const char *cost; /* "1.20 s (48.0% of the run)" */
};

static const char *kernel_name(const struct evidence *evidence, size_t kernel)
{
    return evidence->profile->kernels.items[kernel].name;
}

static size_t heaviest_kernel(const struct sp_analysis *analysis, bool on_path)
{
    const struct sp_kernel_analysis *kernels = analysis->kernels.items;
    size_t heaviest = 0;
    for (size_t i = 1; i < analysis->kernels.count; i++)
        if (on_path ? kernels[i].critical_time > kernels[heaviest].critical_time
                    : kernels[i].time > kernels[heaviest].time)
            heaviest = i;
    return heaviest;
}

static char *say_chain(const struct evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    const char *kernel = kernel_name(evidence, heaviest_kernel(analysis, true));
    const char *at_least = analysis->path_partial ? "at least " : "";
    if (analysis->critical_path >= 0.7 * analysis->makespan)
        return sp_text_format("A serial chain of dependencies costs %s: the critical path takes %s%s in %zu "
                              "tasks, led by %s; split that kernel or make it faster, or drop dependencies "
                              "that are not needed.",
                              evidence->cost, at_least, SECONDS(analysis->critical_path),
                              analysis->critical_tasks.count, kernel);
    return sp_text_format("Dependencies cost %s: at times too few tasks are ready, though the critical path "
                          "takes %s%s; give its tasks, led by %s, a higher priority, or use smaller tiles.",
                          evidence->cost, analysis->path_partial ? at_least : "only ",
                          SECONDS(analysis->critical_path), kernel);
}

static char *say_submitter(const struct evidence *evidence)
{
    uint32_t index = evidence->analysis->starving_region;
    if (!evidence->analysis->details_known)
        return sp_text_format("Slow submission costs %s: workers ran out of tasks while the program was busy "
                              "or waiting; submit further ahead, or move that work into tasks.",
                              evidence->cost);
    double by_tasks = 0;
    SP_EACH (rank, evidence->analysis->ranks)
        by_tasks += rank->spawning - rank->starved;
    if (by_tasks > 0)
        return sp_text_format(
            "Slow submission costs %s: workers ran out of tasks while a task or its callback "
            "had yet to submit the next ones; submit them earlier, and let dependencies order them.",
            evidence->cost);
    char *region = index == SP_NONE ? NULL : sp_region_label(evidence->profile, index);
    char *sentence =
        sp_text_format("Slow submission costs %s: workers ran out of tasks while the program ran "
                       "its own code%s%s; submit further ahead, or move that work into tasks.",
                       evidence->cost, region ? ", mostly in region " : "", region ? region : "");
    free(region);
    return sentence;
}

static char *say_waits(const struct evidence *evidence)
{
    return sp_text_format(
        "The program's waits cost %s: it submits nothing while it waits for a few last "
        "tasks; drop calls such as starpu_task_wait_for_all and starpu_data_acquire between "
        "steps, and let dependencies order the tasks.",
        evidence->cost);
}

static char *say_tail(const struct evidence *evidence)
{
    return sp_text_format(
        "The last tasks cost %s: they ran with nothing left for the other workers; split the "
        "work into more tasks, or submit the longest first.",
        evidence->cost);
}

static char *say_scheduling(const struct evidence *evidence)
{
    const struct sp_faults *faults = &evidence->faults;
    const struct sp_worker_schedule *workers = evidence->analysis->schedule.workers.items;
    if (!faults->uneven)
        return sp_text_format(
            "Scheduling costs %s: tasks were ready while workers stayed idle; try another "
            "scheduler (STARPU_SCHED=help lists them), and check that each worker has a core to "
            "itself.",
            evidence->cost);
    return sp_text_format(
        "Uneven scheduling costs %s: %s ran %zu tasks and %s ran %zu, idle while tasks were "
        "ready; check for tasks pinned to a worker (execute_on_a_specific_worker, a "
        "codelet's where or can_execute), or try another STARPU_SCHED.",
        evidence->cost, sp_worker_label(evidence->profile, faults->busiest_worker).text,
        workers[faults->busiest_worker].tasks,
        sp_worker_label(evidence->profile, faults->neglected_worker).text,
        workers[faults->neglected_worker].tasks);
}

static char *say_granularity(const struct evidence *evidence)
{
    double tasks = (double)evidence->analysis->task_count;
    double task = evidence->analysis->split.time[SP_EXECUTING] / tasks;
    double around = evidence->faults.time[SP_FINDING_GRANULARITY] / tasks;
    if (task < SHORT_TIME && evidence->analysis->split.time[SP_RUNTIME] / tasks < SHORT_TIME)
        return sp_text_format("Tasks are too small, which costs %s: a kernel takes %s on average, and the "
                              "runtime's overhead %s a task; use larger tiles or merge tasks, up to a "
                              "millisecond or so each.",
                              evidence->cost, SECONDS(task), SECONDS(around));
    return sp_text_format("Runtime overhead costs %s: workers spend %s around each task, more than StarPU "
                          "needs; look for slow callbacks, allocations of buffers, and workers that share a "
                          "core.",
                          evidence->cost, SECONDS(around));
}

static char *say_transfers(const struct evidence *evidence)
{
    return sp_text_format("Data transfers cost %s: workers held a task and waited for its data; try a "
                          "scheduler that prefetches (STARPU_SCHED=dmdas), pinned memory (starpu_malloc), or "
                          "larger tiles.",
                          evidence->cost);
}

static char *say_ranks(const struct evidence *evidence)
{
    if (evidence->faults.late_rank == SP_NONE)
        return sp_text_format("Communication costs %s: the ranks wait on one another's data; try a "
                              "distribution that sends less, or more tasks a rank to overlap the messages.",
                              evidence->cost);
    return sp_text_format(
        "Rank %d is late, which costs %s: the other ranks wait for its communication or its "
        "end; %s.",
        evidence->profile->ranks.items[evidence->faults.late_rank].rank, evidence->cost,
        evidence->faults.late_rank_starves ? "see what its program does before it submits its tasks"
                                           : "give it less of the work, or check whether its node is slower");
}

static char *say_outliers(const struct evidence *evidence)
{
    const struct sp_outlier *worst = evidence->faults.worst_outlier;
    size_t count = evidence->faults.outliers;
    return sp_text_format("Outliers cost %s: %zu task%s took far longer than usual, at worst %s with %s "
                          "instead of %s; look for other processes on the cores, page faults, or inputs that "
                          "take a slow path.",
                          evidence->cost, count, count == 1 ? "" : "s", kernel_name(evidence, worst->kernel),
                          SECONDS(worst->time), SECONDS(worst->usual));
}

static char *say_warm_up(const struct evidence *evidence)
{
    const struct sp_outlier *worst = evidence->faults.worst_warm_up;
    return sp_text_format("Warm-up costs %s: the first call of %s on a worker took %s instead of %s; run it "
                          "once before starprof_start(), or measure a longer run.",
                          evidence->cost, kernel_name(evidence, worst->kernel), SECONDS(worst->time),
                          SECONDS(worst->usual));
}

static char *say_slow_worker(const struct evidence *evidence)
{
    uint32_t worker = evidence->faults.slowest_worker;
    return sp_text_format("%s %s: %s takes %s times as long as its peers for the same kernels; check what "
                          "shares its core, and its binding, NUMA node and clock speed.",
                          evidence->faults.slow_workers > 1 ? "Slow workers cost" : "A slow worker costs",
                          evidence->cost, sp_worker_label(evidence->profile, worker).text,
                          NUMBER(evidence->analysis->workers.items[worker].slowness));
}

static char *say_healthy(const struct evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    size_t kernel = heaviest_kernel(analysis, false);
    double kernels = 0;
    SP_EACH (row, analysis->kernels)
        kernels += row->time;
    bool room = analysis->parallelism >= 2 * (double)analysis->worker_count;
    return sp_text_format("The run is healthy: workers ran kernels %s of the time; to go faster, speed up %s "
                          "(%s of the kernels' time)%s.",
                          SHARE(analysis->split.time[SP_EXECUTING], sp_split_total(&analysis->split)),
                          kernel_name(evidence, kernel), SHARE(analysis->kernels.items[kernel].time, kernels),
                          room ? " or add workers" : "");
}

/* Findings are ranked by their cost, and those of one cost in this order. */
static const struct {
    const char *name;
    char *(*say)(const struct evidence *evidence);
} kinds[SP_FINDING_KINDS] = {
    [SP_FINDING_CHAIN] = {"dependencies", say_chain},
    [SP_FINDING_SUBMITTER] = {"submission", say_submitter},
    [SP_FINDING_WAITS] = {"waits", say_waits},
    [SP_FINDING_TAIL] = {"tail", say_tail},
    [SP_FINDING_SCHEDULING] = {"scheduling", say_scheduling},
    [SP_FINDING_GRANULARITY] = {"runtime", say_granularity},
    [SP_FINDING_TRANSFERS] = {"transfers", say_transfers},
    [SP_FINDING_RANKS] = {"communication", say_ranks},
    [SP_FINDING_OUTLIERS] = {"outliers", say_outliers},
    [SP_FINDING_WARM_UP] = {"warm_up", say_warm_up},
    [SP_FINDING_SLOW_WORKER] = {"slow_worker", say_slow_worker},
    [SP_FINDING_HEALTHY] = {"healthy", say_healthy},
};

const char *sp_finding_name(enum sp_finding_kind kind)
{
    return kinds[kind].name;
}

static int add_finding(struct sp_analysis *analysis, struct evidence *evidence, enum sp_finding_kind kind,
                       double loss)
{
    double cost = loss / (double)analysis->worker_count;
    char *cost_text = sp_text_format("%s (%s of the run)", SECONDS(cost), SHARE(cost, analysis->makespan));
    struct sp_finding *finding = cost_text ? sp_array_push(&analysis->findings) : NULL;
    evidence->cost = cost_text;
    if (finding)
        *finding = (struct sp_finding){.kind = kind, .cost = cost, .sentence = kinds[kind].say(evidence)};
    free(cost_text);
    return finding && finding->sentence ? 0 : -ENOMEM;
}

static enum sp_finding_kind largest_loss(const struct sp_faults *faults)
{
    int largest = 0;
    for (int kind = 1; kind < SP_FINDING_HEALTHY; kind++)
        if (faults->time[kind] > faults->time[largest])
            largest = kind;
    return (enum sp_finding_kind)largest;
}

int sp_draw_findings(struct sp_analysis *analysis, const struct sp_profile *profile)
{
    double total = sp_split_total(&analysis->split), lost = 0;
    if (total <= 0)
        return 0;
    struct evidence evidence = {.analysis = analysis, .profile = profile};
    double *time = evidence.faults.time;
    sp_weigh_faults(&evidence.faults, analysis);
    for (int kind = 0; kind < SP_FINDING_HEALTHY; kind++)
        lost += time[kind];
    if (time[largest_loss(&evidence.faults)] < HEALTHY_LOSS * total && lost < HEALTHY_LOSSES * total)
        return add_finding(analysis, &evidence, SP_FINDING_HEALTHY, 0);

    while (analysis->findings.count < SP_MAX_FINDINGS) {
        enum sp_finding_kind kind = largest_loss(&evidence.faults);
        if (analysis->findings.count && time[kind] < WORTH_NAMING * total)
            break;
        if (add_finding(analysis, &evidence, kind, time[kind]))
            return -ENOMEM;
        time[kind] = 0;
    }
    return 0;
}
