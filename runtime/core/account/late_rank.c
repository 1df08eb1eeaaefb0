/* A rank that the others wait for, and why it is late. */
#include "core/account/verdict.h"
#include "core/model/devices.h"
#include "core/model/hosts.h"

#include <stdio.h>

/* The late rank's kernels over the whole run, and the others'. */
struct side {
    double workers, tasks, time, bytes, flops, flops_time;
};

static void add_part(struct side *side, const struct sp_kernel_figures *figures)
{
    side->tasks += (double)figures->time.count;
    side->time += sp_moments_sum(&figures->time);
    side->bytes += figures->bytes;
    side->flops += figures->flops;
    side->flops_time += figures->flops_time;
}

struct comparison {
    struct side own, others;
    double at_their_pace; /* the time that the others would take for its tasks, by each kernel's mean */
    double by_size;       /* the same, by each kernel's time for a flop, where that is known */
    double worst_excess;  /* of the kernel that loses most beyond `by_size` */
    double worst_ratio;
    const char *worst;
    bool is_worst_rated; /* both sides know its flops */
};

static void compare_kernel(struct comparison *found, const struct sp_sums *sums,
                           const struct sp_kernel *kernel, int rank)
{
    struct side own = {0};
    struct side others = {0};
    SP_EACH (part, kernel->parts) {
        const struct sp_worker *worker = sp_profile_find_worker(sums->profile, part->rank, part->worker);
        if (!worker || sp_worker_is_device(worker) != (sums->hardware == SP_DEVICES))
            continue;
        add_part(part->rank == rank ? &own : &others, &part->figures);
        add_part(part->rank == rank ? &found->own : &found->others, &part->figures);
    }
    if (!(own.time > 0))
        return;
    /* A kernel that no other rank runs is work that they lack. */
    double paced = others.time > 0 ? own.tasks * others.time / others.tasks : own.time;
    const double nearly_all = 0.9;
    bool is_rated = own.flops_time > nearly_all * own.time && others.flops_time > nearly_all * others.time &&
                    others.time > 0;
    /* Work may grow faster than data, so larger tasks are taken to explain all of their time. */
    const double same_size = 1.05;
    bool has_grown = !is_rated && own.bytes / own.tasks > same_size * others.bytes / others.tasks;
    double sized = has_grown ? own.time : paced;
    if (is_rated)
        sized = own.flops * others.flops_time / others.flops;
    found->at_their_pace += paced;
    found->by_size += sized;
    if (own.time - sized > found->worst_excess) {
        found->worst_excess = own.time - sized;
        found->worst_ratio = own.time / sized;
        found->worst = kernel->name;
        found->is_worst_rated = is_rated;
    }
}

static struct comparison compare_ranks(const struct sp_sums *sums, size_t place)
{
    const struct sp_profile *profile = sums->profile;
    struct comparison found = {0};
    SP_EACH (kernel, profile->kernels)
        compare_kernel(&found, sums, kernel, profile->ranks.items[place].rank);
    found.own.workers = sums->ranks[place].of[sums->hardware].workers;
    found.others.workers = sums->all[sums->hardware].workers - found.own.workers;
    return found;
}

/*
 * Its workers' time over the others' is the product of four ratios: their number, the count of its tasks,
 * their size, and the speed. One is named if it accounts for more than half.
 */
static char *reason_for(const struct sp_sums *sums, size_t place)
{
    struct comparison found = compare_ranks(sums, place);
    const struct side *own = &found.own;
    const struct side *others = &found.others;
    double other_ranks = (double)sums->profile->ranks.count - 1;
    double half = sqrt(own->time / own->workers / (others->time / others->workers));
    static const char owned[] =
        "A task runs where the data that it writes is, so give this rank less of the data.";
    /* Kernels' figures are those of the whole run, and tell little of a short stage. */
    const double most = 0.75;
    if (sums->all[sums->hardware].time[SP_USE_EXECUTING] < most * (own->time + others->time))
        return sp_text_format("Give it less of the work.");
    if (others->tasks == 0)
        return sp_text_format("It ran all of the tasks. %s", owned);
    if (!(half > 1))
        return sp_text_format("Give it less of the work.");
    if (others->workers / other_ranks / own->workers > half)
        return sp_text_format(
            "It has %.0f worker%s, against %.3g on the others: give it as many, or less of the work.",
            own->workers, SP_PLURAL(own->workers), others->workers / other_ranks);
    bool is_slower = found.worst && own->time / found.by_size > half;
    if (is_slower && found.is_worst_rated)
        return sp_text_format(
            "Its workers are slower: %s takes %.1f times as long there for a flop. See what "
            "slows that host, or give it less of the work.",
            found.worst, found.worst_ratio);
    if (is_slower)
        return sp_text_format(
            "There %s takes %.1f times as long, on no more data: its cores are slower, or its "
            "tasks have more to do. Run the rank on other cores to tell which.",
            found.worst, found.worst_ratio);
    if (found.by_size / found.at_their_pace > half)
        return sp_text_format(
            "Its tasks have more data or more flops than the others', and take %.1f times as long "
            "for that. %s",
            found.by_size / found.at_their_pace, owned);
    if (own->tasks / (others->tasks / other_ranks) > half)
        return sp_text_format("It ran %.0f tasks, against %.0f on each of the others. %s", own->tasks,
                              others->tasks / other_ranks, owned);
    return sp_text_format("Give it less of the work.");
}

struct rank_name {
    char text[96];
};

/* The host is worth naming where ranks have different ones. */
static struct rank_name name_of(const struct sp_profile *profile, size_t place)
{
    const struct sp_rank *late = &profile->ranks.items[place];
    bool has_hosts = false;
    SP_EACH (rank, profile->ranks)
        has_hosts |= late->host && sp_hosts_compare(rank, late) != 0;
    struct rank_name name;
    snprintf(name.text, sizeof name.text, "Rank %d%s%.64s", late->rank, has_hosts ? " on " : "",
             has_hosts ? late->host : "");
    return name;
}

char *sp_explain_starved_rank(const struct sp_sums *sums, struct sp_finding *finding)
{
    (void)finding;
    double own;
    double others;
    size_t place = sp_leading_rank(sums, SP_USE_SUBMISSION, &own, &others);
    return sp_text_format("%s is late: its workers had no task for %s while its program ran its own code, "
                          "and the other ranks wait for it; see what it does before it submits its tasks.",
                          name_of(sums->profile, place).text, SP_SECONDS(own));
}

char *sp_explain_uneven_ranks(const struct sp_sums *sums, struct sp_finding *finding)
{
    (void)finding;
    double own;
    double others;
    size_t place = sp_leading_rank(sums, SP_USE_EXECUTING, &own, &others);
    char *reason = reason_for(sums, place);
    char *sentence =
        reason
            ? sp_text_format("%s is late: each of its workers ran kernels for %s, against %s on the "
                             "other ranks, which wait for it. %s",
                             name_of(sums->profile, place).text, SP_SECONDS(own), SP_SECONDS(others), reason)
            : NULL;
    free(reason);
    return sentence;
}
