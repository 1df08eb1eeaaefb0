/* The faults that idle workers although the tasks have been submitted: their placing, order and shape. */
#include "core/base/clock.h"
#include "tool/analysis/diagnosis/faults.h"

#include <stdio.h>
#include <string.h>

/* A path of no more tasks than this is a tail, and no chain. */
#define LONGEST_TAIL 2

/* The kernels that hold this share of the critical path are those to split. */
#define PATH_SHARE 0.1

static void add_workers(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    const struct sp_sums *sums = &evidence->sums;
    remedy->scenario.workers = (size_t)((sums->all[SP_CORES].workers + ceil(sums->spare_cores)) /
                                        (double)sums->profile->ranks.count);
}

const struct sp_fault sp_few_workers = {
    .remove = add_workers, .at_most = true, .condition = ", if the kernels do not slow each other"};

static void remove_idle_beside_work(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    (void)evidence;
    remedy->scenario.unpinned = true;
}

static bool are_peers(const struct sp_evidence *evidence, size_t a, size_t b)
{
    const struct sp_worker_schedule *workers = evidence->analysis->schedule.workers.items;
    return workers[a].rank == workers[b].rank && workers[a].kind == workers[b].kind;
}

/* The seconds in which no worker had a task, although one had long been ready. */
static double standstill(const struct sp_evidence *evidence)
{
    int64_t time = 0, busy_until = evidence->analysis->schedule.axis.begin;
    SP_EACH (task, evidence->trace->tasks) {
        if (task->kind != SP_TASK_EXECUTED)
            continue;
        int64_t still = task->start - task->before - sp_later(busy_until, task->ready);
        time += still > SP_LONG_PAUSE_NS / 2 ? still : 0;
        busy_until = sp_later(busy_until, task->end + task->after);
    }
    return (double)time / 1e9;
}

static char *advise_on_placing(const struct sp_evidence *evidence)
{
    double pinned = 0;
    uint32_t kernel = SP_NONE;
    int64_t longest = -1;
    SP_EACH (task, evidence->trace->tasks) {
        if (task->kind != SP_TASK_EXECUTED || !task->pinned)
            continue;
        pinned += (double)(task->end - task->start) / 1e9;
        if (task->start - task->ready > longest) {
            longest = task->start - task->ready;
            kernel = task->kernel;
        }
    }
    if (pinned > evidence->analysis->split.time[SP_EXECUTING] / 10)
        return sp_text_format(
            "tasks of %s are pinned (execute_on_a_specific_worker): let the scheduler place them",
            sp_kernel_name(evidence, kernel));
    double still = evidence->trace->details_known ? standstill(evidence) : 0;
    if (still * evidence->workers > evidence->ranks.split.time[SP_SCHEDULING] / 2)
        return sp_text_format(
            "for %s none of them took a task: look for starpu_pause, or workers that had no core",
            SP_SECONDS(still));
    sp_try(evidence->finding, evidence->profile, "STARPU_SCHED", "%s", sp_other_scheduler(evidence->profile));
    return sp_text_format(
        "try STARPU_SCHED=%s, and check what keeps tasks from workers (%scan_execute, contexts, "
        "starpu_pause)",
        sp_other_scheduler(evidence->profile),
        evidence->trace->marks_known ? "" : "execute_on_a_specific_worker, ");
}

static char *say_idle_beside_work(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    const struct sp_worker_analysis *workers = analysis->workers.items;
    uint32_t neglected = 0;
    for (uint32_t i = 0; i < analysis->workers.count; i++)
        if (workers[i].split.time[SP_SCHEDULING] > workers[neglected].split.time[SP_SCHEDULING])
            neglected = i;
    uint32_t busiest = neglected;
    for (uint32_t i = 0; i < analysis->workers.count; i++)
        if (are_peers(evidence, i, neglected) &&
            workers[i].split.time[SP_EXECUTING] > workers[busiest].split.time[SP_EXECUTING])
            busiest = i;

    char *advice = advise_on_placing(evidence), *sentence = NULL;
    if (advice && workers[neglected].split.time[SP_EXECUTING] < workers[busiest].split.time[SP_EXECUTING] / 2)
        sentence = sp_text_format("Uneven scheduling: %s ran %zu tasks and %s ran %zu (%s of kernels against "
                                  "%s); the second was idle while tasks were ready; %s.",
                                  sp_worker_label(evidence->profile, busiest).text,
                                  analysis->schedule.workers.items[busiest].tasks,
                                  sp_worker_label(evidence->profile, neglected).text,
                                  analysis->schedule.workers.items[neglected].tasks,
                                  SP_SECONDS(workers[busiest].split.time[SP_EXECUTING]),
                                  SP_SECONDS(workers[neglected].split.time[SP_EXECUTING]), advice);
    else if (advice && !analysis->fetches_known && !evidence->profile->memory_nodes.count)
        sentence =
            sp_text_format("Tasks were ready while workers ran none. That is scheduling, or waits for data: "
                           "import paje.trace too, to tell them apart. If no data moves, %s.",
                           advice);
    else if (advice)
        sentence = sp_text_format("Scheduling: tasks were ready while workers stayed idle; %s.", advice);
    free(advice);
    return sentence;
}

const struct sp_fault sp_idle_beside_work = {
    .kind = SP_FINDING_SCHEDULING, .remove = remove_idle_beside_work, .say = say_idle_beside_work};

static bool is_tail(const struct sp_evidence *evidence)
{
    return evidence->analysis->critical_tasks.count <= LONGEST_TAIL &&
           evidence->ranks.draining > evidence->ranks.split.time[SP_DEPENDENCIES];
}

/* The idle time of a worker that more parallel work would fill. */
static double shortage(const struct sp_evidence *evidence)
{
    const double *lost = evidence->analysis->account.lost;
    return lost[SP_LOSS_GRAPH] + lost[SP_LOSS_MESSAGES] + lost[SP_LOSS_UNEVEN_RANKS];
}

/* Whether the tasks of the critical path have, on average, a higher priority than the others. */
static bool favours_path(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    double path = 0, all = 0;
    SP_EACH (task, analysis->critical_tasks)
        path += evidence->trace->tasks.items[*task].priority;
    SP_EACH (task, evidence->trace->tasks)
        all += task->kind == SP_TASK_EXECUTED ? task->priority : 0;
    return path * (double)analysis->task_count > all * (double)analysis->critical_tasks.count;
}

/* No order beats either bound. */
static double gain_of_order(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    bool is_done = !sp_ignores_priorities(sp_run_scheduler(evidence->profile)) && favours_path(evidence);
    return is_done ? 0 : fmin(shortage(evidence), analysis->makespan - analysis->critical_path);
}

static void remove_order(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    (void)evidence;
    remedy->scenario.critical_first = true;
}

static char *say_order(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    size_t kernel = SP_HEAVIEST_KERNEL(analysis, critical_time);
    if (is_tail(evidence)) {
        evidence->finding->kind = SP_FINDING_TAIL;
        return sp_text_format(
            "The last tasks ran alone: the longest, of %s with %s, started late; submit the "
            "longest tasks first.",
            sp_kernel_name(evidence, kernel), SP_SECONDS(analysis->kernels.items[kernel].longest));
    }
    const char *scheduler = sp_run_scheduler(evidence->profile);
    const char *honouring = strncmp(scheduler, "dm", 2) == 0 ? "dmdas" : "prio";
    bool is_favoured = favours_path(evidence);
    const char *advice = evidence->trace->priorities_known ? "give them a higher priority"
                                                           : "see that they have a higher priority";
    char choice[160] = "";
    if (sp_ignores_priorities(scheduler))
        snprintf(choice, sizeof choice,
                 ", %s choose a scheduler that honours it, as %s does not (STARPU_SCHED=%s)",
                 is_favoured ? "so" : "and", scheduler, honouring);
    if (is_favoured)
        sp_try(evidence->finding, evidence->profile, "STARPU_SCHED", "%s", honouring);
    return sp_text_format(
        "Dependencies: the %zu tasks of the critical path, led by %s, waited behind others, "
        "and later too few were ready; %s%s.",
        analysis->critical_tasks.count, sp_kernel_name(evidence, kernel),
        is_favoured ? "they have a higher priority" : advice, choice);
}

const struct sp_fault sp_order = {
    .kind = SP_FINDING_CHAIN, .most_gain = gain_of_order, .remove = remove_order, .say = say_order};

static struct sp_data_label data_label(const struct sp_evidence *evidence, uint32_t data)
{
    return sp_data_label(&evidence->trace->movement, data);
}

static double gain_of_separate_buffers(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    if (!evidence->chain.reused || !evidence->trace->edges_known)
        return 0;
    double bound = fmax(evidence->chain.without_reuse, sp_heaviest_load(analysis));
    return fmin(shortage(evidence), fdim(analysis->makespan, bound));
}

static void remove_reuse(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    remedy->scenario.separate = evidence->chain.reused;
}

static char *say_reuse(const struct sp_evidence *evidence)
{
    const struct sp_chain *chain = &evidence->chain;
    size_t others = chain->reused_count - 1;
    char more[64] = "";
    if (others)
        snprintf(more, sizeof more, " and %zu other buffer%s", others, SP_PLURAL(others));
    return sp_text_format(
        "Reusing %s%s makes a chain: %zu task%s it (STARPU_W), each after those that used it before. The "
        "critical path takes %s, and would take %s without that; %s.",
        data_label(evidence, chain->most_reused).text, more, chain->overwrites,
        chain->overwrites == 1 ? " overwrites" : "s overwrite", SP_SECONDS(evidence->analysis->critical_path),
        SP_SECONDS(chain->without_reuse),
        chain->carries_values
            ? "register a buffer for each use, and free it with starpu_data_unregister_submit"
            : "no task reads it, so give each its own, or use STARPU_SCRATCH if it is only a workspace");
}

const struct sp_fault sp_reused_buffers = {.kind = SP_FINDING_CHAIN,
                                           .most_gain = gain_of_separate_buffers,
                                           .remove = remove_reuse,
                                           .say = say_reuse,
                                           .is_evident = true,
                                           .condition = ", if nothing else orders those tasks"};

static bool leads_path(const struct sp_analysis *analysis, size_t kernel)
{
    return analysis->kernels.items[kernel].critical_time >= PATH_SHARE * analysis->critical_path;
}

/*
 * The replay only shortens the path's kernels, so the gain is held to the idle time that their work can fill.
 * Each measuring window has a path of its own. Splitting takes no work off the busiest kind of worker.
 */
static double gain_of_splitting(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    if (!evidence->trace->edges_known ||
        analysis->kernels.items[SP_HEAVIEST_KERNEL(analysis, critical_time)].small)
        return 0;
    double windows = (double)analysis->schedule.axis.stretches.pieces.count;
    double room = fdim(analysis->makespan, sp_heaviest_load(analysis));
    return fmin(fmin(room, shortage(evidence)), windows * analysis->critical_path);
}

/* A kernel spreads over the workers of the kind that ran it on the path, on all ranks. */
/* The pieces of a task stay with its data, so more than its rank has workers gain nothing. */
static size_t most_pieces(const struct sp_analysis *analysis, size_t workers)
{
    size_t most = 2;
    SP_EACH (rank, analysis->ranks)
        most = rank->workers > most ? rank->workers : most;
    return workers < most ? workers : most;
}

static void remove_path(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    const struct sp_analysis *analysis = evidence->analysis;
    const struct sp_schedule *schedule = &analysis->schedule;
    double *speedups = sp_remedy_speedups(remedy, evidence);
    SP_EACH (index, analysis->critical_tasks) {
        const struct sp_task *task = &evidence->trace->tasks.items[*index];
        if (speedups[task->kernel] <= 1 && leads_path(analysis, task->kernel))
            speedups[task->kernel] = (double)most_pieces(
                analysis, schedule->kinds.items[schedule->workers.items[task->worker].kind].workers);
    }
}

static bool commutes(const struct sp_evidence *evidence, size_t kernel)
{
    SP_EACH (role, evidence->trace->roles)
        if (role->kind == SP_ROLE_COMMUTES && evidence->trace->tasks.items[role->task].kernel == kernel)
            return true;
    return false;
}

/* A task that lost its core is long for no work of its own, and the critical path prefers such tasks. */
static double off_core_on_path(const struct sp_evidence *evidence, size_t kernel)
{
    int64_t time = 0;
    SP_EACH (index, evidence->analysis->critical_tasks) {
        const struct sp_task *task = &evidence->trace->tasks.items[*index];
        time += task->kernel == kernel ? task->off_core : 0;
    }
    return sp_seconds(time);
}

static char *advise_on_chain(const struct sp_evidence *evidence, size_t kernel)
{
    const struct sp_analysis *analysis = evidence->analysis;
    const char *name = sp_kernel_name(evidence, kernel);
    uint32_t device = sp_unused_device(evidence, kernel);
    if (device != SP_NONE) {
        evidence->finding->kind = SP_FINDING_PLACEMENT;
        evidence->finding->wants_other_tiles = true;
        char *move = sp_advise_device(evidence, kernel, device);
        char *advice =
            move ? sp_text_format(
                       "%s, or use smaller tiles. Only the gain of smaller tiles can be estimated.", move)
                 : NULL;
        free(move);
        return advice;
    }
    if (commutes(evidence, kernel))
        return sp_text_format("Its tasks write the same data one at a time (STARPU_COMMUTE): give them more "
                              "handles, or make that a reduction (STARPU_REDUX).");
    const struct sp_kernel_analysis *row = &analysis->kernels.items[kernel];
    double on_path = row->critical_time / (double)row->critical_tasks;
    if (on_path - off_core_on_path(evidence, kernel) / (double)row->critical_tasks > 2 * row->median)
        return sp_text_format("Its tasks there take %s on average, against a median of %s: split the long "
                              "ones, or share the work out evenly.",
                              SP_SECONDS(on_path), SP_SECONDS(row->median));
    evidence->finding->wants_other_tiles = true;
    char *names = sp_text_format("%s", name);
    for (size_t i = 0; names && i < analysis->kernels.count; i++) {
        if (i == kernel || !leads_path(analysis, i))
            continue;
        char *longer = sp_text_format("%s, %s", names, sp_kernel_name(evidence, i));
        free(names);
        names = longer;
    }
    char *advice = names ? sp_text_format("Split each task of %s in %zu or more (smaller tiles), or drop "
                                          "dependencies that are not needed.",
                                          names, most_pieces(analysis, analysis->worker_count))
                         : NULL;
    free(names);
    return advice;
}

/* A sentence with a space before it, or "". NULL without memory. */
static char *name_links(const struct sp_evidence *evidence)
{
    const struct sp_chain *chain = &evidence->chain;
    size_t steps = evidence->analysis->critical_tasks.count - 1;
    if (chain->main_share >= 0.5) {
        char equals[64] = "";
        if (chain->equals)
            snprintf(equals, sizeof equals, ", and for %zu other handle%s", chain->equals,
                     SP_PLURAL(chain->equals));
        return sp_text_format(" On the path, %zu task%s for %s%s.", chain->main_links,
                              chain->main_links == 1 ? " waits" : "s wait",
                              data_label(evidence, chain->main).text, equals);
    }
    if (chain->first == chain->last || 2 * chain->linked_tasks < steps ||
        !sp_datum_is_known(&evidence->trace->movement.data.items[chain->first]))
        return sp_text_format("%s", "");
    struct sp_datum first = sp_datum_at(&evidence->trace->movement, chain->first);
    if (first.origin == evidence->trace->movement.data.items[chain->last].origin)
        first.origin = NULL;
    return sp_text_format(" The path runs through %zu handles, first %s and last %s.", chain->linking_data,
                          sp_datum_label(first).text, data_label(evidence, chain->last).text);
}

static char *say_chain(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    size_t kernel = SP_HEAVIEST_KERNEL(analysis, critical_time), tasks = analysis->critical_tasks.count;
    if (is_tail(evidence)) {
        evidence->finding->kind = SP_FINDING_TAIL;
        return sp_text_format(
            "The last tasks ran with nothing left for the other workers: one task of %s takes "
            "up to %s; split that work into more tasks.",
            sp_kernel_name(evidence, kernel), SP_SECONDS(analysis->kernels.items[kernel].longest));
    }
    char *advice = advise_on_chain(evidence, kernel), *links = name_links(evidence), *sentence = NULL;
    if (advice && links)
        sentence =
            sp_text_format("%s: the critical path takes %s in %zu task%s, %s of it in %s.%s %s",
                           analysis->critical_path >= 0.7 * analysis->makespan
                               ? "A serial chain of dependencies"
                               : "Dependencies leave too few tasks ready at times",
                           SP_SECONDS(analysis->critical_path), tasks, SP_PLURAL(tasks),
                           SP_SHARE(analysis->kernels.items[kernel].critical_time, analysis->critical_path),
                           sp_kernel_name(evidence, kernel), links, advice);
    free(advice);
    free(links);
    return sentence;
}

const struct sp_fault sp_long_path = {.kind = SP_FINDING_CHAIN,
                                      .most_gain = gain_of_splitting,
                                      .remove = remove_path,
                                      .say = say_chain,
                                      .at_most = true};

static char *say_path(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    size_t tasks = analysis->critical_tasks.count;
    char *links = name_links(evidence), *sentence = NULL;
    if (links)
        sentence = sp_text_format(
            "Dependencies leave too few tasks ready at times: the critical path has %zu task%s, "
            "whose kernels take %s of a makespan of %s.%s",
            tasks, SP_PLURAL(tasks), SP_SECONDS(analysis->critical_path), SP_SECONDS(analysis->makespan),
            links);
    free(links);
    return sentence;
}

const struct sp_fault sp_bare_path = {.kind = SP_FINDING_CHAIN, .say = say_path};

/* Ranks also wait for messages whose data is not computed yet. */
static double gain_over_ranks(const struct sp_evidence *evidence)
{
    return 2 * evidence->analysis->critical_path > evidence->analysis->makespan ? gain_of_splitting(evidence)
                                                                                : 0;
}

static char *say_chain_over_ranks(const struct sp_evidence *evidence)
{
    char *chain = say_chain(evidence);
    char *sentence = chain ? sp_text_format("Ranks wait for each other's tasks. %s", chain) : NULL;
    free(chain);
    evidence->finding->kind = SP_FINDING_RANKS;
    return sentence;
}

const struct sp_fault sp_chain_over_ranks = {.kind = SP_FINDING_RANKS,
                                             .most_gain = gain_over_ranks,
                                             .remove = remove_path,
                                             .say = say_chain_over_ranks,
                                             .at_most = true};
