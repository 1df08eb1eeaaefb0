/* Workers wait for data: since it does not fit, for a fault of transfers, or since messages repeat it. */
#include "core/base/clock.h"
#include "tool/analysis/diagnosis/faults.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Of the makespan. With a link so busy, fetching sooner can gain little. */
#define SATURATED 0.75

/* The same, at the pace of its quickest transfers. Below this, late notice may be all that keeps it busy. */
#define PLAUSIBLY_SATURATED 0.5

#define MEBIBYTE 1048576.0

static bool begins(const char *text, const char *start)
{
    return text && strncmp(text, start, strlen(start)) == 0;
}

static const struct sp_memory_node *node_at(const struct sp_evidence *evidence, uint32_t index)
{
    return &evidence->profile->memory_nodes.items[index];
}

/* An import has no limits. A node there that had to fetch data again was full at its peak. */
static double room_of(const struct sp_memory_node *node)
{
    return (double)(node->limit <= 0 && node->refetched > 0 && node->needed > node->peak ? node->peak
                                                                                         : node->limit);
}

/* An import calls a node that has no workers by its number. */
static bool is_storage(const struct sp_memory_node *node)
{
    return begins(node->name, "Disk") || begins(node->name, "node ");
}

/* What moved only for want of room on one node. */
struct spill {
    uint32_t node;
    double refetched, spilled; /* the second left for a disk */
    double bytes;              /* those, and the changed data that had to leave a device to make room */
};

static struct spill spill_of(const struct sp_evidence *evidence, uint32_t index)
{
    const struct sp_memory_node *node = node_at(evidence, index);
    struct spill spill = {.node = index};
    double sent = 0, largest = 0;
    SP_EACH (link, evidence->analysis->movement.links) {
        if (link->destination == index)
            spill.refetched += link->refetched;
        else if (link->source != index)
            continue;
        else if (is_storage(node_at(evidence, link->destination)))
            spill.spilled += link->bytes;
        else
            sent += link->bytes;
        largest = fmax(largest, link->largest);
    }
    if ((double)node->peak + largest > SP_FULL_NODE * room_of(node))
        spill.bytes = spill.refetched + spill.spilled + fmin(sent, spill.refetched);
    return spill;
}

/* The node with the most, and in `share` how much of all the transfers such nodes cause. */
static struct spill worst_spill(const struct sp_evidence *evidence, double *share)
{
    struct spill worst = {0};
    double all = 0;
    SP_EACH (node, evidence->profile->memory_nodes) {
        /* No buffer is larger than the peak, so such a node cannot be full. */
        if (room_of(node) <= 0 || 2 * (double)node->peak < SP_FULL_NODE * room_of(node))
            continue;
        struct spill spill = spill_of(evidence, (uint32_t)(node - evidence->profile->memory_nodes.items));
        all += spill.bytes;
        worst = spill.bytes > worst.bytes ? spill : worst;
    }
    *share = all > 0 ? fmin(1, all / evidence->analysis->movement.bytes) : 0;
    return worst;
}

static void remove_waits(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    (void)evidence;
    remedy->scenario.no_fetch = true;
}

/* StarPU's limits are set in this unit. */
static struct sp_shown mebibytes(double bytes)
{
    struct sp_shown shown;
    snprintf(shown.text, sizeof shown.text, bytes < 10 * MEBIBYTE ? "%.3g MiB" : "%.0f MiB",
             bytes / MEBIBYTE);
    return shown;
}

/* The variable of the run that limits the node, or NULL. */
static const char *limit_variable(const struct sp_profile *profile, const struct sp_memory_node *node)
{
    char start[64] = "STARPU_LIMIT_CPU_";
    if (node->name && !begins(node->name, "NUMA") && !begins(node->name, "RAM"))
        snprintf(start, sizeof start, "STARPU_LIMIT_%.*s_", (int)strcspn(node->name, " "), node->name);
    const struct sp_rank *rank = sp_profile_find_rank(profile, node->rank);
    if (rank)
        SP_EACH (setting, rank->settings)
            if (strncasecmp(setting->name, start, strlen(start)) == 0 && strstr(setting->name, "_MEM") &&
                fabs(strtod(setting->value, NULL) * MEBIBYTE - (double)node->limit) < MEBIBYTE)
                return setting->name;
    return NULL;
}

/* A sentence with a space before it, or "". NULL without memory. */
static char *count_refetches(const struct sp_evidence *evidence)
{
    const struct sp_movement_analysis *movement = &evidence->analysis->movement;
    if (!(movement->most_refetched.refetched > 0))
        return sp_text_format("%s", "");
    return sp_text_format(" %zu of %zu transfers repeat unchanged data, most of all %s (%s).",
                          movement->refetches, movement->transfers, movement->most_refetched.label.text,
                          mebibytes(movement->most_refetched.refetched).text);
}

static char *say_memory(const struct sp_evidence *evidence, struct spill spill)
{
    evidence->finding->kind = SP_FINDING_MEMORY;
    const struct sp_memory_node *node = node_at(evidence, spill.node);
    struct sp_node_label name = sp_node_label(evidence->profile, spill.node);
    double limit = room_of(node), needed = (double)node->needed;
    char *fact =
        needed > limit
            ? sp_text_format("%s %s %s, and at least %s were needed there at once, %s too much", name.text,
                             node->limit > 0 ? "holds" : "never held more than", mebibytes(limit).text,
                             mebibytes(needed).text, mebibytes(needed - limit).text)
            : sp_text_format("%s was full at %s", name.text, mebibytes(limit).text);
    const char *variable = limit_variable(evidence->profile, node);
    char advice[128] = "spread the data over more memory";
    if (variable) {
        double wanted = ceil((needed > limit ? needed : 2 * limit) / MEBIBYTE);
        snprintf(advice, sizeof advice, "raise %.64s to %.0f or more", variable, wanted);
        sp_try(evidence->finding, evidence->profile, variable, "%.0f", wanted);
    }
    char *refetches = count_refetches(evidence);
    char *sentence =
        fact && refetches
            ? sp_text_format("The data does not fit in memory: %s, so %s %s; %s, or order the tasks to "
                             "finish with one part of the data before they begin the next.%s",
                             fact, mebibytes(spill.refetched > 0 ? spill.refetched : spill.spilled).text,
                             spill.refetched > 0 ? "were fetched again unchanged" : "were moved out of it",
                             advice, refetches)
            : NULL;
    free(refetches);
    free(fact);
    return sentence;
}

/* Whether every node that fetched data again stayed far below a known limit. */
static bool had_room(const struct sp_evidence *evidence)
{
    SP_EACH (link, evidence->analysis->movement.links) {
        const struct sp_memory_node *node = node_at(evidence, link->destination);
        if (link->refetched > 0 &&
            !(node->peak >= 0 && 2 * ((double)node->peak + link->largest) < (double)node->limit))
            return false;
    }
    return true;
}

static char *say_dropped_copies(const struct sp_evidence *evidence)
{
    char *refetches = count_refetches(evidence);
    char *sentence = refetches
                         ? sp_text_format("Copies are dropped and fetched again, although StarPU used less "
                                          "than half of its memory.%s Look for "
                                          "starpu_data_evict_from_node, a high STARPU_MINIMUM_AVAILABLE_MEM, "
                                          "or memory that is taken outside StarPU.",
                                          refetches)
                         : NULL;
    free(refetches);
    return sentence;
}

/* Whether the scheduler weighs transfers, and asks for a task's data as soon as it has chosen a worker. */
static bool minds_data(const char *scheduler)
{
    return strstr(scheduler, "dmda") || strstr(scheduler, "heft") || strstr(scheduler, "darts") ||
           strstr(scheduler, "prefetching") || strstr(scheduler, "heteroprio");
}

/* Of a run with a device, and a scheduler that is known. */
static bool lacks_data_scheduler(const struct sp_profile *profile)
{
    bool has_device = false;
    SP_EACH (worker, profile->workers)
        has_device |= sp_worker_is_device(worker);
    return has_device && *sp_run_scheduler(profile) && !minds_data(sp_run_scheduler(profile));
}

/* A setting that would let transfers overlap kernels, as advice; or NULL. */
static const char *advise_setting(const struct sp_evidence *evidence, bool scheduler_may_help)
{
    const struct sp_profile *profile = evidence->profile;
    const char *advice = sp_advise_overlap(profile, evidence->finding);
    if (advice || !scheduler_may_help || !lacks_data_scheduler(profile))
        return advice;
    sp_try(evidence->finding, profile, "STARPU_SCHED", "dmdas");
    return "try a scheduler that keeps tasks near their data and fetches it early (STARPU_SCHED=dmdas)";
}

/* Under any scheduler, StarPU prefetches for a ready task that can run in only one memory. */
static bool has_one_memory(const struct sp_evidence *evidence, size_t kernel)
{
    unsigned kinds = 0;
    SP_EACH (task, evidence->trace->tasks)
        if (task->kind == SP_TASK_EXECUTED && task->kernel == kernel)
            kinds |= task->runs_on ? task->runs_on : ~0U;
    int node = -1;
    SP_EACH (worker, evidence->profile->workers) {
        if (sp_kind_bit(sp_worker_kind(worker)) != kinds)
            continue;
        if (node >= 0 && node != worker->memory_node)
            return false;
        node = worker->memory_node;
    }
    return node >= 0;
}

/* For tasks that had been ready for long enough. */
static const char *prefetching_advice(const struct sp_evidence *evidence, size_t kernel)
{
    const struct sp_profile *profile = evidence->profile;
    const char *setting = advise_setting(evidence, !has_one_memory(evidence, kernel));
    if (setting)
        return setting;
    if (!*sp_run_scheduler(profile))
        return "see whether the scheduler fetches it early, as dmdas does";
    if (minds_data(sp_run_scheduler(profile)) || has_one_memory(evidence, kernel))
        return "StarPU already asks for the data of such a task early, but moves it on only between "
               "synchronous kernels and where there is room, so check for both, or do more work on each "
               "piece of data";
    return "fetch it sooner with starpu_data_prefetch_on_node";
}

/* Only CUDA's and HIP's copies are known to block for want of pinning. */
static bool lacks_pinning(const struct sp_evidence *evidence)
{
    double blocking = 0;
    SP_EACH (link, evidence->analysis->movement.links) {
        const char *from = node_at(evidence, link->source)->name,
                   *to = node_at(evidence, link->destination)->name;
        if (begins(from, "CUDA") != begins(to, "CUDA") || begins(from, "HIP") != begins(to, "HIP"))
            blocking += link->blocking;
    }
    return 2 * blocking > evidence->analysis->movement.bytes;
}

static const char pinning[] =
    "most copies blocked the thread that queued them, so pin the data (starpu_malloc "
    "or starpu_memory_pin)";

static char *say_bouncing(const struct sp_evidence *evidence)
{
    const struct sp_movement_analysis *movement = &evidence->analysis->movement;
    return sp_text_format(
        "Data bounces between memory nodes: %s of the bytes moved were written on both sides in turn, "
        "most of all %s, with %" PRId64 " round trips; write it on one side only, as by running its "
        "kernels on one kind of worker%s.",
        SP_SHARE(movement->bounced, movement->bytes), movement->bounciest.label.text,
        movement->bounciest.round_trips,
        lacks_data_scheduler(evidence->profile) ? " (if they can run on either, try STARPU_SCHED=dmdas)"
                                                : "");
}

static const char more_work[] = "move fewer bytes, or do more work on each piece of data while it is there";

/* The share of the makespan for which the link, or the one back, would be busy at their quickest pace. */
static double least_share(const struct sp_evidence *evidence, const struct sp_link_analysis *link)
{
    double least = 0, busy = 0;
    SP_EACH (way, evidence->analysis->movement.links) {
        if (way == link || (way->source == link->destination && way->destination == link->source)) {
            least += way->least;
            busy += way->busy;
        }
    }
    return link->both_ways * sp_ratio(least, busy);
}

/* A link that was busy while no kernel ran was truly so: StarPU's threads were then free to notice an end. */
static char *say_busy_link(const struct sp_evidence *evidence, const struct sp_link_analysis *link,
                           const char *kernel)
{
    struct sp_node_label from = sp_node_label(evidence->profile, link->source),
                         to = sp_node_label(evidence->profile, link->destination);
    const char *advice = lacks_pinning(evidence) ? pinning : more_work;
    double least = least_share(evidence, link);
    if (least < PLAUSIBLY_SATURATED && link->both_ways * (1 - link->hidden) < PLAUSIBLY_SATURATED)
        return sp_text_format(
            "Data transfers: workers waited for data, most of all for %s. Transfers between %s and %s "
            "were pending %s of the time, but would take %s at the pace of the quickest, so the "
            "link may not be the limit: StarPU moves them on only between synchronous kernels; %s.",
            kernel, from.text, to.text, SP_SHARE(link->both_ways, 1), SP_SHARE(least, 1), advice);
    bool one_way = link->share >= SATURATED;
    return sp_text_format(
        "A saturated link: transfers %s %s %s %s were under way %s of the time, at %s/s, and "
        "workers waited for them; %s.",
        one_way ? "from" : "between", from.text, one_way ? "to" : "and", to.text,
        SP_SHARE(one_way ? link->share : link->both_ways, 1), sp_shown(SP_UNIT_BYTES, link->rate).text,
        advice);
}

/* The share of the waits for data that a fetch would have spared had it begun when the task was ready. */
static double avoidable_share(const struct sp_trace *trace)
{
    double waited = 0, avoidable = 0;
    SP_EACH (task, trace->tasks) {
        waited += sp_seconds(task->fetch);
        avoidable +=
            sp_seconds(sp_earlier(task->fetch, sp_later(0, task->start - task->fetch - task->ready)));
    }
    return sp_ratio(avoidable, waited);
}

static char *say_late(const struct sp_evidence *evidence, const struct sp_link_analysis *link, size_t kernel)
{
    bool were_ready = avoidable_share(evidence->trace) >= 0.5;
    const char *advice =
        lacks_pinning(evidence) ? pinning
        : were_ready            ? prefetching_advice(evidence, kernel)
                     : "give the workers other tasks to run meanwhile, or fetch the inputs that are complete "
                       "sooner with starpu_data_prefetch_on_node";
    return sp_text_format(
        "Late prefetching: workers waited for data, most of all for %s, although the link between %s "
        "and %s was busy only %s of the time; the tasks %s; %s.",
        sp_kernel_name(evidence, kernel), sp_node_label(evidence->profile, link->source).text,
        sp_node_label(evidence->profile, link->destination).text, SP_SHARE(link->both_ways, 1),
        were_ready ? "had been ready for long enough to fetch it" : "were taken as soon as they were ready",
        advice);
}

static char *say_transfers(const struct sp_evidence *evidence)
{
    const struct sp_analysis *analysis = evidence->analysis;
    const struct sp_movement_analysis *movement = &analysis->movement;
    double spilled;
    struct spill spill = worst_spill(evidence, &spilled);
    if (2 * spilled > 1)
        return say_memory(evidence, spill);
    size_t heaviest = SP_HEAVIEST_KERNEL(analysis, fetch);
    const char *kernel = sp_kernel_name(evidence, heaviest);
    const struct sp_link_analysis *awaited = NULL; /* most. A busier one may be hidden, or another rank's. */
    bool is_timed = evidence->profile->memory_nodes.count;
    SP_EACH (link, movement->links) {
        is_timed &= !isnan(link->busy);
        awaited = !awaited || link->waited > awaited->waited ? link : awaited;
    }
    if (is_timed && movement->waited < analysis->split.time[SP_TRANSFERS] / 4)
        return sp_text_format(
            "Waits for data: workers held a task that could not start, most of all %s, and "
            "mostly no transfer was under way; look for buffers that are allocated for each task.",
            kernel);
    if (2 * movement->refetched > movement->bytes && had_room(evidence))
        return say_dropped_copies(evidence);
    if (2 * movement->bounced > movement->bytes)
        return say_bouncing(evidence);
    if (is_timed && awaited)
        return awaited->both_ways >= SATURATED ? say_busy_link(evidence, awaited, kernel)
                                               : say_late(evidence, awaited, heaviest);

    /* A trace of an earlier release has the waits, and no transfers. */
    const char *advice = "see whether the data fits in the memory that StarPU may use (STARPU_LIMIT_CPU_MEM)";
    if (!sp_run_setting(evidence->profile, "STARPU_LIMIT_CPU_MEM") &&
        !sp_run_setting(evidence->profile, "STARPU_DISK_SWAP"))
        advice = advise_setting(evidence, true);
    return sp_text_format(
        "Data transfers: workers held a task and waited for its data, most of all for %s; %s.", kernel,
        advice ? advice : more_work);
}

const struct sp_fault sp_transfers = {
    .kind = SP_FINDING_TRANSFERS, .remove = remove_waits, .say = say_transfers};

/* With fewer repeats, the other messages are the fault. */
static double gain_without_repeats(const struct sp_evidence *evidence)
{
    const struct sp_repeats *repeats = &evidence->analysis->movement.messages;
    return 3 * repeats->repeated_bytes > repeats->bytes ? INFINITY : 0;
}

static void remove_repeats(const struct sp_evidence *evidence, struct sp_remedy *remedy)
{
    remedy->scenario.spared = evidence->analysis->movement.messages.tasks.items;
}

static const char *cause_of_repeats(const struct sp_evidence *evidence)
{
    const char *cache = sp_run_setting(evidence->profile, "STARPU_MPI_CACHE");
    if (cache && !atoi(cache)) {
        sp_try(evidence->finding, evidence->profile, "STARPU_MPI_CACHE", "1");
        return "STARPU_MPI_CACHE=0 makes StarPU-MPI send it for each task that reads it: unset that";
    }
    return "StarPU-MPI's cache did not spare them: look for an early starpu_mpi_cache_flush, "
           "starpu_mpi_cache_set(0), or the program's own sends";
}

static char *say_repeats(const struct sp_evidence *evidence)
{
    const struct sp_repeats *repeats = &evidence->analysis->movement.messages;
    char which[64] = "all of them";
    if (repeats->data > 1)
        snprintf(which, sizeof which, "of %zu handles, most of all", repeats->data);
    return sp_text_format(
        "Communication: %zu of %zu messages (%s) repeat unchanged data, %s %s of rank %d. %s.",
        repeats->repeated, repeats->messages, sp_shown(SP_UNIT_BYTES, repeats->repeated_bytes).text, which,
        repeats->worst.label.text, repeats->worst.rank, cause_of_repeats(evidence));
}

const struct sp_fault sp_repeated_messages = {.kind = SP_FINDING_RANKS,
                                              .most_gain = gain_without_repeats,
                                              .remove = remove_repeats,
                                              .say = say_repeats,
                                              .is_evident = true};
