/* The faults that idle workers although the tasks have been submitted: their placing, order and shape. */
#include "tool/analysis/diagnosis/faults.h"

#include <stdio.h>
#include <string.h>

/* A path of no more tasks than this is a tail, and no chain. */
#define LONGEST_TAIL 2

/* The kernels that hold this share of the critical path are those to split. */
#define PATH_SHARE 0.1

/* Among which ready tasks could be shared out: those of one rank, and of one kind. */
static double fewest_workers(const struct sp_evidence *evidence)
{
    double fewest = evidence->workers;
    SP_EACH (rank, evidence->analysis->ranks)
        fewest = rank->workers ? fmin(fewest, (double)rank->workers) : fewest;
    const struct sp_analysis *analysis = evidence->analysis;
    for (size_t kind = 0; analysis->schedule.kinds.count > 1 && kind < analysis->schedule.kinds.count; kind++)
        if (analysis->kinds[kind].time[SP_SCHEDULING] > 0)
            fewest = fmin(fewest, fmax(1, (double)analysis->schedule.kinds.items[kind].workers /
                                              (double)analysis->schedule.rank_count));
    return fewest;
}

/* One ready task is work for one worker, however many are idle. */
static struct sp_loss weigh_idle_beside_work(const struct sp_evidence *evidence)
{
    if (sp_idle_for_want_of_cores(evidence))
        return (struct sp_loss){0};
    double time = fmin(evidence->ranks.split.time[SP_SCHEDULING], evidence->ranks.queued);
    return (struct sp_loss){time, fmin(evidence->ranks.split.time[SP_SCHEDULING] / fewest_workers(evidence),
                                       evidence->ranks.queued)};
}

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

static const char *other_scheduler(const struct sp_profile *profile)
{
    const char *scheduler = sp_run_scheduler(profile);
    return !*scheduler                     ? "another scheduler (STARPU_SCHED)"
           : strcmp(scheduler, "lws") == 0 ? "STARPU_SCHED=eager"
                                           : "STARPU_SCHED=lws";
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
            SECONDS(still));
    return sp_text_format("try %s, and check what keeps tasks from workers (%scan_execute, contexts, "
                          "starpu_pause)",
                          other_scheduler(evidence->profile),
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
                                  "%s), idle while tasks were ready; %s.",
                                  sp_worker_label(evidence->profile, busiest).text,
                                  analysis->schedule.workers.items[busiest].tasks,
                                  sp_worker_label(evidence->profile, neglected).text,
                                  analysis->schedule.workers.items[neglected].tasks,
                                  SECONDS(workers[neglected].split.time[SP_EXECUTING]),
                                  SECONDS(workers[busiest].split.time[SP_EXECUTING]), advice);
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

const struct sp_fault sp_idle_beside_work = {.kind = SP_FINDING_SCHEDULING,
                                             .rests_on = SP_ON_TASKS,
                                             .weigh = weigh_idle_beside_work,
                                             .remove = remove_idle_beside_work,
                                             .say = say_idle_beside_work};

static bool is_tail(const struct sp_evidence *evidence)
{
    return evidence->analysis->critical_tasks.count <= LONGEST_TAIL &&
           evidence->ranks.draining > evidence->ranks.split.time[SP_DEPENDENCIES];
}

/* The idle time in which there was too little to run, and which more parallel work would fill. */
static double shortage(const struct sp_evidence *evidence)
{
    const struct sp_rank_analysis *ranks = &evidence->ranks;
    return ranks->split.time[SP_DEPENDENCIES] + ranks->draining + ranks->blocked + ranks->spawning +
           ranks->split.time[SP_COMMUNICATION] + ranks->finished +
           fdim(ranks->split.time[SP_SCHEDULING], ranks->queued);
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

/* No order beats either bound. No time shows an order to be wrong, so only a replay can name it. */
static struct sp_loss weigh_order(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    double most = fmin(shortage(evidence) / evidence->workers, analysis->makespan - analysis->critical_path);
    bool is_done =
        most > 0 && !sp_ignores_priorities(sp_run_scheduler(evidence->profile)) && favours_path(evidence);
    return (struct sp_loss){0, is_done ? 0 : most};
}

static void remove_order(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    (void)evidence;
    remedy->scenario.critical_first = true;
}

static struct sp_loss weigh_priorities(const struct sp_evidence *evidence)
{
    return is_tail(evidence) ? (struct sp_loss){0} : weigh_order(evidence);
}

static char *say_priorities(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    const char *scheduler = sp_run_scheduler(evidence->profile);
    char advice[256];
    int used = snprintf(advice, sizeof advice, "%s",
                        favours_path(evidence)              ? "they have a higher priority"
                        : evidence->trace->priorities_known ? "give them a higher priority"
                                                            : "see that they have a higher priority");
    if (sp_ignores_priorities(scheduler))
        snprintf(advice + used, sizeof advice - (size_t)used,
                 ", %s a scheduler that honours it, as %s does not "
                 "(STARPU_SCHED=%s)",
                 favours_path(evidence) ? "so choose" : "and choose", scheduler,
                 strncmp(scheduler, "dm", 2) == 0 ? "dmdas" : "prio");
    return sp_text_format(
        "Dependencies: the %zu tasks of the critical path, led by %s, waited behind others, "
        "and later too few were ready; %s.",
        analysis->critical_tasks.count, sp_kernel_name(evidence, SP_HEAVIEST_KERNEL(analysis, critical_time)),
        advice);
}

const struct sp_fault sp_priorities = {.kind = SP_FINDING_CHAIN,
                                       .rests_on = SP_ON_ALL,
                                       .weigh = weigh_priorities,
                                       .remove = remove_order,
                                       .say = say_priorities};

static struct sp_loss weigh_longest_last(const struct sp_evidence *evidence)
{
    return is_tail(evidence) ? weigh_order(evidence) : (struct sp_loss){0};
}

static char *say_longest_last(const struct sp_evidence *evidence)
{
    size_t kernel = SP_HEAVIEST_KERNEL(evidence->analysis, critical_time);
    return sp_text_format("The last tasks ran alone: the longest, of %s with %s, started late; submit the "
                          "longest tasks first.",
                          sp_kernel_name(evidence, kernel),
                          SECONDS(evidence->analysis->kernels.items[kernel].longest));
}

const struct sp_fault sp_longest_last = {.kind = SP_FINDING_TAIL,
                                         .rests_on = SP_ON_ALL,
                                         .weigh = weigh_longest_last,
                                         .remove = remove_order,
                                         .say = say_longest_last};

static bool leads_path(const struct sp_analysis *analysis, size_t kernel)
{
    return analysis->kernels.items[kernel].critical_time >= PATH_SHARE * analysis->critical_path;
}

/* Each measuring window has a path of its own. Splitting tasks takes no work off the busiest kind. */
static struct sp_loss weigh_path(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    double windows = (double)analysis->schedule.axis.stretches.pieces.count;
    double room = fdim(analysis->makespan, sp_heaviest_load(analysis));
    double idle = evidence->ranks.split.time[SP_DEPENDENCIES] + evidence->ranks.draining;
    return (struct sp_loss){
        fmin(idle, room * evidence->workers),
        fmin(fmin(room, shortage(evidence) / evidence->workers), windows * analysis->critical_path)};
}

/* A kernel spreads over the workers of the kind that ran it on the path, on all ranks. */
static void remove_path(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    const struct sp_analysis *analysis = evidence->analysis;
    const struct sp_schedule *schedule = &analysis->schedule;
    double *speedups = sp_remedy_speedups(remedy, evidence);
    SP_EACH (index, analysis->critical_tasks) {
        const struct sp_task *task = &evidence->trace->tasks.items[*index];
        if (speedups[task->kernel] <= 1 && leads_path(analysis, task->kernel))
            speedups[task->kernel] =
                (double)schedule->kinds.items[schedule->workers.items[task->worker].kind].workers;
    }
}

static struct sp_loss weigh_chain(const struct sp_evidence *evidence)
{
    return is_tail(evidence) ? (struct sp_loss){0} : weigh_path(evidence);
}

static bool commutes(const struct sp_evidence *evidence, size_t kernel)
{
    SP_EACH (role, evidence->trace->roles)
        if (role->kind == SP_ROLE_COMMUTES && evidence->trace->tasks.items[role->task].kernel == kernel)
            return true;
    return false;
}

static char *advise_on_chain(const struct sp_evidence *evidence, size_t kernel)
{
    const struct sp_analysis *analysis = evidence->analysis;
    const char *name = sp_kernel_name(evidence, kernel);
    uint32_t device = sp_unused_device(evidence, kernel);
    if (device != SP_NONE) {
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
    if (on_path > 2 * row->median)
        return sp_text_format("Its tasks there take %s on average, against a median of %s: split the long "
                              "ones, or share the work out evenly.",
                              SECONDS(on_path), SECONDS(row->median));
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
                                          names, analysis->worker_count)
                         : NULL;
    free(names);
    return advice;
}

static char *say_chain(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    size_t kernel = SP_HEAVIEST_KERNEL(analysis, critical_time), tasks = analysis->critical_tasks.count;
    char *advice = advise_on_chain(evidence, kernel), *sentence = NULL;
    if (advice)
        sentence =
            sp_text_format("%s: the critical path takes %s in %zu task%s, %s of it in %s. %s",
                           analysis->critical_path >= 0.7 * analysis->makespan
                               ? "A serial chain of dependencies"
                               : "Dependencies leave too few tasks ready at times",
                           SECONDS(analysis->critical_path), tasks, PLURAL(tasks),
                           SHARE(analysis->kernels.items[kernel].critical_time, analysis->critical_path),
                           sp_kernel_name(evidence, kernel), advice);
    free(advice);
    return sentence;
}

static enum sp_finding_kind name_chain(const struct sp_evidence *evidence)
{
    size_t kernel = SP_HEAVIEST_KERNEL(evidence->analysis, critical_time);
    return sp_unused_device(evidence, kernel) != SP_NONE ? SP_FINDING_PLACEMENT : SP_FINDING_CHAIN;
}

const struct sp_fault sp_chain = {.kind = SP_FINDING_CHAIN,
                                  .rests_on = SP_ON_ALL,
                                  .spreads = true,
                                  .weigh = weigh_chain,
                                  .remove = remove_path,
                                  .say = say_chain,
                                  .named_as = name_chain};

static struct sp_loss weigh_tail(const struct sp_evidence *evidence)
{
    return is_tail(evidence) ? weigh_path(evidence) : (struct sp_loss){0};
}

static char *say_tail(const struct sp_evidence *evidence)
{
    size_t kernel = SP_HEAVIEST_KERNEL(evidence->analysis, critical_time);
    return sp_text_format(
        "The last tasks ran with nothing left for the other workers: one task of %s takes up to %s; "
        "split that work into more tasks.",
        sp_kernel_name(evidence, kernel), SECONDS(evidence->analysis->kernels.items[kernel].longest));
}

const struct sp_fault sp_tail = {.kind = SP_FINDING_TAIL,
                                 .rests_on = SP_ON_ALL,
                                 .spreads = true,
                                 .weigh = weigh_tail,
                                 .remove = remove_path,
                                 .say = say_tail};
