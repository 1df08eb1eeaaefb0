/* The faults by which the program, or another rank, holds tasks back. */
#include "core/base/clock.h"
#include "core/model/totals.h"
#include "tool/analysis/diagnosis/faults.h"

#include <stdio.h>

/* A rank with this many times the mean work of a worker has too much. */
#define UNEVEN_WORK 1.1

/* ", mostly in region R", or "". NULL without memory. */
static char *in_region(const struct sp_evidence *evidence, uint32_t region)
{
    if (region == SP_NONE)
        return sp_text_format("%s", "");
    char *label = sp_region_label(evidence->profile, region);
    char *words = label ? sp_text_format(", mostly in region %s", label) : NULL;
    free(label);
    return words;
}

static double time_in_waits(const struct sp_submission *submission)
{
    double waited = 0;
    for (size_t kind = 0; kind < SP_LENGTH(submission->waited); kind++)
        waited += submission->waited[kind];
    return waited;
}

/* Waits that took `waited` of all the time in waits: they have that share of `idle`, and gain no more. */
static struct sp_loss waiting_loss(const struct sp_evidence *evidence, double waited, double idle)
{
    const struct sp_analysis *analysis = evidence->analysis;
    if (!(waited > 0 && evidence->ranks.idle_in_waits > 0))
        return (struct sp_loss){0};
    return (struct sp_loss){idle * waited / time_in_waits(&analysis->submission),
                            fmin(waited, analysis->makespan - analysis->area_bound)};
}

/* The run's order of tasks came from the waits. Without them it is the scheduler's, if the trace tells that.
 */
static void remove_effects_of_waiting(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    remedy->scenario.by_priority = !sp_ignores_priorities(sp_run_scheduler(evidence->profile));
    remedy->scenario.by_readiness = evidence->trace->priorities_known || !remedy->scenario.by_priority;
    /* Each time that the program wakes, it takes the core of a worker that its next task then waits for. */
    if (!evidence->sharing.harms)
        remedy->scenario.regained = evidence->lost;
}

static struct sp_loss weigh_throttle(const struct sp_evidence *evidence)
{
    return waiting_loss(evidence, evidence->analysis->submission.waited[SP_WAIT_THROTTLE],
                        evidence->ranks.idle_in_waits);
}

static void remove_throttle(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    remove_effects_of_waiting(evidence, remedy);
    remedy->scenario.no_throttle = true;
}

static char *say_throttle(const struct sp_evidence *evidence)
{
    const struct sp_submission *submission = &evidence->analysis->submission;
    const char *most = sp_run_setting(evidence->profile, "STARPU_LIMIT_MAX_SUBMITTED_TASKS");
    const char *least = sp_run_setting(evidence->profile, "STARPU_LIMIT_MIN_SUBMITTED_TASKS");
    size_t count = submission->waits[SP_WAIT_THROTTLE];
    if (most && least)
        return sp_text_format(
            "A limit on submitted tasks starves the workers: with "
            "STARPU_LIMIT_MAX_SUBMITTED_TASKS=%s and STARPU_LIMIT_MIN_SUBMITTED_TASKS=%s the "
            "program was stopped %zu time%s, so tasks that could have run were not yet "
            "submitted; raise both, or unset them.",
            most, least, count, PLURAL(count));
    return sp_text_format("A limit on submitted tasks starves the workers: the program waited %zu time%s in "
                          "starpu_task_wait_for_n_submitted(%u), so tasks that could have run were not yet "
                          "submitted; raise that limit.",
                          count, PLURAL(count), submission->limit);
}

const struct sp_fault sp_throttle = {.kind = SP_FINDING_THROTTLE,
                                     .rests_on = SP_ON_ALL,
                                     .weigh = weigh_throttle,
                                     .remove = remove_throttle,
                                     .say = say_throttle};

static struct sp_loss weigh_waits(const struct sp_evidence *evidence)
{
    const struct sp_submission *submission = &evidence->analysis->submission;
    return waiting_loss(evidence, time_in_waits(submission) - submission->waited[SP_WAIT_THROTTLE],
                        evidence->ranks.blocked);
}

static void remove_waits(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    remove_effects_of_waiting(evidence, remedy);
    remedy->scenario.no_waits = true;
}

static char *say_waits(const struct sp_evidence *evidence)
{
    static const struct {
        const char *call, *advice;
    } calls[SP_WAIT_KINDS] = {
        [SP_WAIT_ALL] = {"starpu_task_wait_for_all", "drop those calls"},
        [SP_WAIT_TASK] = {"a wait for one task or message", "submit without waiting"},
        [SP_WAIT_TAG] = {"starpu_tag_wait", "declare dependencies on the tags instead"},
        [SP_WAIT_ACQUIRE] = {"starpu_data_acquire", "acquire less often or with starpu_data_acquire_cb"},
        [SP_WAIT_UNREGISTER] = {"starpu_data_unregister", "use starpu_data_unregister_submit"},
        [SP_WAIT_CONTEXT] = {"a wait for one scheduling context", "drop those calls"},
        [SP_WAIT_NO_READY] = {"starpu_task_wait_for_no_ready", "drop those calls"},
    };
    const struct sp_submission *submission = &evidence->analysis->submission;
    size_t kind = 0;
    for (size_t other = 1; other < SP_LENGTH(calls); other++)
        if (calls[other].call && submission->waited[other] > submission->waited[kind])
            kind = other;
    char *region = in_region(evidence, submission->blocking_region);
    char *sentence =
        region ? sp_text_format("The program's waits idle the workers: it blocked %zu time%s in %s%s, and "
                                "submitted nothing meanwhile; %s, and let dependencies order the tasks.",
                                submission->waits[kind], PLURAL(submission->waits[kind]), calls[kind].call,
                                region, calls[kind].advice)
               : NULL;
    free(region);
    return sentence;
}

const struct sp_fault sp_waits = {.kind = SP_FINDING_WAITS,
                                  .rests_on = SP_ON_ALL,
                                  .weigh = weigh_waits,
                                  .remove = remove_waits,
                                  .say = say_waits};

static struct sp_loss weigh_slow_submitter(const struct sp_evidence *evidence)
{
    double paused = evidence->analysis->submission.paused;
    if (sp_only_submits(evidence))
        return (struct sp_loss){fmin(evidence->ranks.starved, paused * evidence->workers), paused};
    /* The ranks may hold each other up in turn. */
    double most = 0;
    SP_EACH (rank, evidence->analysis->ranks)
        most += rank->workers ? rank->idle_outside_waits / (double)rank->workers : 0;
    return (struct sp_loss){evidence->ranks.starved, most};
}

static void remove_slow_submitter(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    (void)evidence;
    remedy->scenario.no_pauses = true;
    remedy->scenario.only_rank = 0;
}

static char *say_slow_submitter(const struct sp_evidence *evidence)
{
    const struct sp_submission *submission = &evidence->analysis->submission;
    if (!evidence->analysis->details_known)
        return sp_text_format("Slow submission: workers ran out of tasks while the program was busy or "
                              "waiting; submit further ahead, or take that work off the submitting thread.");
    char cost[160] = "", *region = in_region(evidence, submission->starving_region);
    if (sp_only_submits(evidence) ||
        2 * submission->paused > submission->cost * (double)evidence->analysis->task_count)
        snprintf(cost, sizeof cost, "paused for %s in all", SECONDS(submission->paused));
    else if (submission->cost > 0)
        snprintf(cost, sizeof cost, "took %s a task", SECONDS(submission->cost));
    char *sentence =
        region ? sp_text_format("Slow submission: workers ran out of tasks while the program ran its "
                                "own code%s. It %s%skept %s tasks in flight on average; take that "
                                "code out from between the submissions.",
                                region, cost, *cost ? ", and " : "", NUMBER(submission->in_flight))
               : NULL;
    free(region);
    return sentence;
}

const struct sp_fault sp_slow_submitter = {.kind = SP_FINDING_SUBMITTER,
                                           .rests_on = SP_ON_TASKS | SP_ON_WAITS | SP_ON_MESSAGES,
                                           .weigh = weigh_slow_submitter,
                                           .remove = remove_slow_submitter,
                                           .say = say_slow_submitter};

/* Seconds for which the program kept submitted tasks from starting. */
struct holds {
    double data; /* that it had acquired */
    double tags; /* from its last submission to its last notification */
};

static struct holds find_holds(const struct sp_evidence *evidence)
{
    const struct sp_trace *trace = evidence->trace;
    int64_t held = 0, submitted = 0, notified = 0, started = 0;
    SP_EACH (task, trace->tasks)
        started = task->kind == SP_TASK_EXECUTED ? sp_later(started, task->start) : started;
    SP_EACH (task, trace->tasks) {
        if (task->submitter != SP_NONE || trace->threads.items[task->thread].worker != SP_NONE ||
            task->end > started)
            continue;
        if (task->kind == SP_TASK_ACQUIRE)
            held += task->end - task->start;
        else if (task->kind == SP_TASK_CONTROL)
            notified = sp_later(notified, task->submit);
        else
            submitted = sp_later(submitted, task->submit);
    }
    return (struct holds){sp_seconds(held), sp_seconds(sp_later(0, notified - submitted))};
}

static struct sp_loss weigh_late_release(const struct sp_evidence *evidence)
{
    double idle = evidence->ranks.split.time[SP_DEPENDENCIES];
    if (!(idle > 0))
        return (struct sp_loss){0};
    struct holds holds = find_holds(evidence);
    double held = holds.data + holds.tags;
    return (struct sp_loss){fmin(idle, held * evidence->workers), fmin(idle, held)};
}

static char *say_late_release(const struct sp_evidence *evidence)
{
    struct holds holds = find_holds(evidence);
    if (holds.data >= holds.tags)
        return sp_text_format(
            "The program holds tasks back: it kept data acquired for %s in all, while tasks "
            "waited; call starpu_data_release sooner, or do that work in tasks.",
            SECONDS(holds.data));
    return sp_text_format(
        "The program holds tasks back: they waited for a tag, or a task with no kernel, that "
        "came %s after their submission; notify or submit that sooner.",
        SECONDS(holds.tags));
}

const struct sp_fault sp_late_release = {.kind = SP_FINDING_SUBMITTER,
                                         .rests_on = SP_ON_ALL,
                                         .weigh = weigh_late_release,
                                         .remove = remove_slow_submitter,
                                         .say = say_late_release};

/* Submitting earlier cannot beat the critical path. */
static struct sp_loss weigh_late_spawning(const struct sp_evidence *evidence)
{
    double time = evidence->ranks.spawning;
    return (struct sp_loss){time, fmin(time / evidence->workers,
                                       evidence->analysis->makespan - evidence->analysis->critical_path)};
}

static void remove_late_spawning(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    double *speedups = sp_remedy_speedups(remedy, evidence);
    SP_EACH (task, evidence->trace->tasks) {
        uint32_t kernel =
            task->submitter == SP_NONE ? SP_NONE : evidence->trace->tasks.items[task->submitter].kernel;
        if (kernel != SP_NONE)
            speedups[kernel] = evidence->workers;
    }
}

static char *say_late_spawning(const struct sp_evidence *evidence)
{
    (void)evidence;
    return sp_text_format("Slow submission: workers ran out of tasks while a task or its callback had yet to "
                          "submit the next ones; submit them earlier, and let dependencies order them.");
}

const struct sp_fault sp_late_spawning = {.kind = SP_FINDING_SUBMITTER,
                                          .rests_on = SP_ON_ALL,
                                          .spreads = true,
                                          .weigh = weigh_late_spawning,
                                          .remove = remove_late_spawning,
                                          .say = say_late_spawning};

static double waiting(const struct sp_rank_analysis *rank)
{
    return rank->split.time[SP_COMMUNICATION] + rank->finished;
}

/* The rank whose own program starves its workers, if it does so twice as long as the others' on average. */
static const struct sp_rank_analysis *find_late_rank(const struct sp_evidence *evidence)
{
    const struct sp_rank_analysis *late = NULL;
    SP_EACH (rank, evidence->analysis->ranks)
        if (rank->workers &&
            (!late || rank->starved / (double)rank->workers > late->starved / (double)late->workers))
            late = rank;
    if (!late || late->workers == evidence->analysis->worker_count)
        return NULL;
    double others = (evidence->ranks.starved - late->starved) / (evidence->workers - (double)late->workers);
    return late->starved / (double)late->workers > 2 * others ? late : NULL;
}

static struct sp_loss weigh_late_rank(const struct sp_evidence *evidence)
{
    const struct sp_rank_analysis *late = find_late_rank(evidence);
    if (!late)
        return (struct sp_loss){0};
    return (struct sp_loss){late->starved + fmin(waiting(&evidence->ranks),
                                                 late->starved / (double)late->workers * evidence->workers),
                            late->idle_outside_waits};
}

static void remove_late_rank(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    if (!remedy->scenario.no_pauses)
        remedy->scenario.only_rank =
            (uint32_t)(find_late_rank(evidence) - evidence->analysis->ranks.items) + 1;
    remedy->scenario.no_pauses = true;
}

static int rank_number(const struct sp_evidence *evidence, const struct sp_rank_analysis *rank)
{
    return evidence->profile->ranks.items[rank - evidence->analysis->ranks.items].rank;
}

static char *say_late_rank(const struct sp_evidence *evidence)
{
    const struct sp_rank_analysis *late = find_late_rank(evidence);
    char *region = late ? in_region(evidence, evidence->analysis->submission.starving_region) : NULL;
    char *sentence = region
                         ? sp_text_format("Rank %d is late: its workers had no task for %s while its program "
                                          "ran its own code%s, and the other ranks wait for it; see what "
                                          "it does before it submits its tasks.",
                                          rank_number(evidence, late),
                                          SECONDS(late->starved / (double)late->workers), region)
                         : NULL;
    free(region);
    return sentence;
}

const struct sp_fault sp_late_rank = {.kind = SP_FINDING_RANKS,
                                      .rests_on = SP_ON_TASKS | SP_ON_WAITS | SP_ON_MESSAGES,
                                      .weigh = weigh_late_rank,
                                      .remove = remove_late_rank,
                                      .say = say_late_rank};

static double work_of_a_worker(const struct sp_rank_analysis *rank)
{
    return rank->workers ? rank->split.time[SP_EXECUTING] / (double)rank->workers : 0;
}

static const struct sp_rank_analysis *find_loaded_rank(const struct sp_evidence *evidence)
{
    const struct sp_rank_analysis *loaded = evidence->analysis->ranks.items;
    SP_EACH (rank, evidence->analysis->ranks)
        loaded = work_of_a_worker(rank) > work_of_a_worker(loaded) ? rank : loaded;
    return loaded;
}

static double mean_work(const struct sp_evidence *evidence)
{
    return evidence->analysis->split.time[SP_EXECUTING] / evidence->workers;
}

static struct sp_loss weigh_loaded_rank(const struct sp_evidence *evidence)
{
    double work = work_of_a_worker(find_loaded_rank(evidence)), mean = mean_work(evidence);
    if (!(work > UNEVEN_WORK * mean))
        return (struct sp_loss){0};
    return (struct sp_loss){(work - mean) * evidence->workers, work - mean};
}

static void remove_loaded_rank(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    (void)evidence;
    /* The other ranks may wait for it in MPI itself, which looks like code of their own. */
    remedy->scenario.one_pool = remedy->scenario.no_pauses = true;
    remedy->scenario.only_rank = 0;
}

static char *say_loaded_rank(const struct sp_evidence *evidence)
{
    const struct sp_rank_analysis *loaded = find_loaded_rank(evidence);
    return sp_text_format(
        "Rank %d is late: each of its workers ran kernels for %s, against %s on average, and "
        "the other ranks wait for it; give it less of the work.",
        rank_number(evidence, loaded), SECONDS(work_of_a_worker(loaded)), SECONDS(mean_work(evidence)));
}

const struct sp_fault sp_loaded_rank = {.kind = SP_FINDING_RANKS,
                                        .rests_on = SP_ON_TASKS,
                                        .weigh = weigh_loaded_rank,
                                        .remove = remove_loaded_rank,
                                        .say = say_loaded_rank};

/* Lateness shows on the other ranks only, so the rank that waits least shows what messages cost. */
static struct sp_loss weigh_messages(const struct sp_evidence *evidence)
{
    double least = INFINITY, most = 0;
    SP_EACH (rank, evidence->analysis->ranks) {
        if (!rank->workers)
            continue;
        least = fmin(least, rank->split.time[SP_COMMUNICATION] / (double)rank->workers);
        most = fmax(most, waiting(rank) / (double)rank->workers);
    }
    if (!(evidence->ranks.split.time[SP_COMMUNICATION] > 0))
        return (struct sp_loss){0};
    return (struct sp_loss){least * evidence->workers, most};
}

static void remove_messages(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    (void)evidence;
    remedy->scenario.free_messages = true;
}

static char *say_messages(const struct sp_evidence *evidence)
{
    double bytes = 0;
    size_t count = evidence->trace->deliveries.count;
    SP_EACH (delivery, evidence->trace->deliveries)
        bytes += (double)delivery->bytes;
    return sp_text_format(
        "Communication: workers wait for messages that are under way, %zu of them with %s in "
        "all; try a distribution that sends less or less often, or more tasks a rank to "
        "overlap the messages.",
        count, sp_shown(SP_UNIT_BYTES, bytes).text);
}

const struct sp_fault sp_messages = {.kind = SP_FINDING_RANKS,
                                     .rests_on = SP_ON_TASKS | SP_ON_EDGES | SP_ON_MESSAGES,
                                     .weigh = weigh_messages,
                                     .remove = remove_messages,
                                     .say = say_messages};
