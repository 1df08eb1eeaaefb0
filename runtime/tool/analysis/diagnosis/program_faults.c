/* The faults by which the program, or another rank, holds tasks back. */
#include "core/base/clock.h"
#include "core/model/totals.h"
#include "tool/analysis/diagnosis/faults.h"

#include <stdio.h>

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

/* Dropping waits gains no more than they took. */
static double gain_without(const struct sp_evidence *evidence, double waited)
{
    const struct sp_analysis *analysis = evidence->analysis;
    return evidence->ranks.idle_in_waits > 0 ? fmin(waited, analysis->makespan - analysis->area_bound) : 0;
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

static double gain_without_throttle(const struct sp_evidence *evidence)
{
    return gain_without(evidence, evidence->analysis->submission.waited[SP_WAIT_THROTTLE]);
}

static void remove_throttle(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    remove_effects_of_waiting(evidence, remedy);
    remedy->scenario.no_throttle = true;
}

static char *say_throttle(const struct sp_evidence *evidence)
{
    return sp_explain_throttle(evidence->profile, evidence->finding);
}

const struct sp_fault sp_throttle = {.kind = SP_FINDING_THROTTLE,
                                     .most_gain = gain_without_throttle,
                                     .remove = remove_throttle,
                                     .say = say_throttle};

static double gain_without_waits(const struct sp_evidence *evidence)
{
    double waited = 0;
    for (int kind = 0; kind < SP_WAIT_KINDS; kind++)
        waited += kind == SP_WAIT_THROTTLE ? 0 : evidence->analysis->submission.waited[kind];
    return gain_without(evidence, waited);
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
        [SP_WAIT_PARTITION] = {"starpu_data_partition", "use starpu_data_partition_plan"},
        [SP_WAIT_UNPARTITION] = {"starpu_data_unpartition", "use starpu_data_partition_plan"},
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
                                submission->waits[kind], SP_PLURAL(submission->waits[kind]), calls[kind].call,
                                region, calls[kind].advice)
               : NULL;
    free(region);
    return sentence;
}

const struct sp_fault sp_waits = {
    .kind = SP_FINDING_WAITS, .most_gain = gain_without_waits, .remove = remove_waits, .say = say_waits};

static double gain_without_own_code(const struct sp_evidence *evidence)
{
    if (sp_only_submits(evidence))
        return evidence->analysis->submission.paused;
    /* The ranks may hold each other up in turn. */
    double most = 0;
    SP_EACH (rank, evidence->analysis->ranks)
        most += rank->workers ? rank->idle_outside_waits / (double)rank->workers : 0;
    return evidence->ranks.spawning > evidence->ranks.starved ? 0 : most;
}

static void remove_slow_submitter(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    (void)evidence;
    remedy->scenario.no_pauses = true;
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
        snprintf(cost, sizeof cost, "paused for %s in all", SP_SECONDS(submission->paused));
    else if (submission->cost > 0)
        snprintf(cost, sizeof cost, "took %s a task", SP_SECONDS(sp_usual_submission(evidence->analysis)));
    char *sentence =
        region ? sp_text_format("Slow submission: workers ran out of tasks while the program ran its "
                                "own code%s. It %s%skept %s tasks in flight on average; take that "
                                "code out from between the submissions.",
                                region, cost, *cost ? ", and " : "", SP_NUMBER(submission->in_flight))
               : NULL;
    free(region);
    return sentence;
}

const struct sp_fault sp_slow_submitter = {.kind = SP_FINDING_SUBMITTER,
                                           .most_gain = gain_without_own_code,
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

static double time_held_back(const struct sp_evidence *evidence)
{
    struct holds holds = find_holds(evidence);
    return fmin(evidence->ranks.split.time[SP_DEPENDENCIES], holds.data + holds.tags);
}

static char *say_late_release(const struct sp_evidence *evidence)
{
    struct holds holds = find_holds(evidence);
    if (holds.data >= holds.tags)
        return sp_text_format(
            "The program holds tasks back: it kept data acquired for %s in all, while tasks "
            "waited; call starpu_data_release sooner, or do that work in tasks.",
            SP_SECONDS(holds.data));
    return sp_text_format(
        "The program holds tasks back: they waited for a tag, or a task with no kernel, that "
        "came %s after their submission; notify or submit that sooner.",
        SP_SECONDS(holds.tags));
}

const struct sp_fault sp_late_release = {.kind = SP_FINDING_SUBMITTER,
                                         .most_gain = time_held_back,
                                         .remove = remove_slow_submitter,
                                         .say = say_late_release};

/* Submitting earlier cannot beat the critical path. */
static double gain_of_spawning_sooner(const struct sp_evidence *evidence)
{
    return fmin(evidence->ranks.spawning / evidence->workers,
                evidence->analysis->makespan - evidence->analysis->critical_path);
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
                                          .at_most = true,
                                          .most_gain = gain_of_spawning_sooner,
                                          .remove = remove_late_spawning,
                                          .say = say_late_spawning};

static void remove_late_rank(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    double own;
    double others;
    remedy->scenario.only_rank =
        1 + (uint32_t)sp_leading_rank(&evidence->sums, SP_USE_SUBMISSION, &own, &others);
    remedy->scenario.no_pauses = true;
}

const struct sp_fault sp_late_rank = {.remove = remove_late_rank};

static double gain_of_even_work(const struct sp_evidence *evidence)
{
    return evidence->analysis->account.cost[SP_LOSS_UNEVEN_RANKS];
}

static void remove_loaded_rank(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    (void)evidence;
    /* The other ranks may wait for it in MPI itself, which looks like code of their own. */
    remedy->scenario.one_pool = remedy->scenario.no_pauses = true;
}

const struct sp_fault sp_loaded_rank = {.most_gain = gain_of_even_work, .remove = remove_loaded_rank};

static void remove_messages(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    (void)evidence;
    remedy->scenario.free_messages = true;
}

const struct sp_fault sp_messages = {.remove = remove_messages};
