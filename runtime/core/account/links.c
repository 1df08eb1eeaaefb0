#include "core/account/links.h"

#include "core/account/verdict.h"
#include "core/model/hosts.h"

#include <stdio.h>
#include <string.h>

/* Links of one network differ by less, also where some cross more switches or share an adapter. */
#define SLOWER 5

/* Fewer may all have been unlucky. */
#define LEAST_MESSAGES 3

int sp_rank_links_of(sp_rank_links *links, const struct sp_profile *profile)
{
    *links = (sp_rank_links){0};
    struct sp_map places = {0};
    int status = sp_array_reserve(links, profile->traffic.count);
    for (uint32_t i = 0; !status && i < profile->arrivals.count; i++) {
        const struct sp_arrivals *row = &profile->arrivals.items[i];
        status = sp_map_put(&places, sp_map_pair((uint32_t)row->source, (uint32_t)row->rank), i);
    }
    const struct sp_arrivals none = {.time = NAN, .quickest = NAN, .quickest_bytes = -1};
    for (size_t i = 0; !status && i < profile->traffic.count; i++) {
        const struct sp_traffic *sent = &profile->traffic.items[i];
        uint32_t place = sp_map_get(&places, sp_map_pair((uint32_t)sent->rank, (uint32_t)sent->destination));
        links->items[links->count++] =
            (struct sp_rank_link){sent, place == SP_NONE ? none : profile->arrivals.items[place]};
    }
    sp_map_free(&places);
    return status;
}

/* Messages within a host go through its memory, and are no measure for the network's. */
struct crossing {
    const struct sp_rank *from, *to;
    double quickest, bytes;
    double certain; /* the time that its messages took, without what chance added */
};

typedef SP_ARRAY(struct crossing) crossings;

static int list_crossings(crossings *list, const struct sp_profile *profile)
{
    if (sp_array_reserve(list, profile->arrivals.count))
        return -ENOMEM;
    SP_EACH (row, profile->arrivals) {
        const struct sp_rank *from = sp_profile_find_rank(profile, row->source);
        const struct sp_rank *to = sp_profile_find_rank(profile, row->rank);
        if (from && to && from->host && to->host && sp_hosts_compare(from, to) &&
            row->messages >= LEAST_MESSAGES && row->quickest > 0 && row->quickest_bytes > 0)
            list->items[list->count++] =
                (struct crossing){from, to, row->quickest, (double)row->quickest_bytes,
                                  fmin(row->time, row->quickest * (double)row->messages)};
    }
    return 0;
}

static int compare_times(const void *left, const void *right)
{
    return SP_COMPARE(((const struct crossing *)left)->quickest, ((const struct crossing *)right)->quickest);
}

/*
 * A sound link with messages of about this size, or larger. Much smaller messages tell nothing of it, as they
 * may have come whole with their envelope. Most links may be slow where there are few hosts, so this is the
 * lower quartile. The list is in order of time.
 */
static const struct crossing *usual_crossing(const crossings *list, double bytes)
{
    size_t count = 0;
    SP_EACH (link, *list)
        count += 2 * link->bytes > bytes;
    size_t place = count / 4;
    SP_EACH (link, *list)
        if (2 * link->bytes > bytes && !place--)
            return link;
    return NULL;
}

/* A message also moves slowly while MPI's thread at one of its ends lacks a core. */
static bool is_starved(const struct sp_profile *profile, const struct sp_rank *rank)
{
    const double starving = 0.3;
    double own = 0;
    double others = 0;
    SP_EACH (threads, profile->threads)
        if (strcmp(threads->role, SP_ROLE_MPI) == 0)
            *(threads->rank == rank->rank ? &own : &others) += fmax(threads->off_cpu, 0);
    return own > starving * rank->wall && own > 2 * others / (double)(profile->ranks.count - 1);
}

/* The links that are slow, as far as they have a host in common with the slowest. */
struct slow_links {
    size_t count;
    size_t into[2], out_of[2]; /* the slowest's source, and its destination */
    size_t between;            /* those two, either way */
};

static struct slow_links count_slow_links(const crossings *list, const struct crossing *worst, double limit)
{
    struct slow_links slow = {0};
    const struct sp_rank *ends[] = {worst->from, worst->to};
    SP_EACH (link, *list) {
        if (link->quickest <= limit * fmax(link->bytes / worst->bytes, 1))
            continue;
        slow.count++;
        int shared = 0;
        for (int end = 0; end < 2; end++) {
            bool goes_in = sp_hosts_compare(link->to, ends[end]) == 0;
            bool goes_out = sp_hosts_compare(link->from, ends[end]) == 0;
            slow.into[end] += goes_in;
            slow.out_of[end] += goes_out;
            shared += goes_in || goes_out;
        }
        slow.between += shared == 2;
    }
    return slow;
}

static void name_culprit(char *text, size_t size, const struct crossing *worst, struct slow_links slow,
                         size_t links)
{
    if (slow.between == slow.count) {
        snprintf(text, size, "The link between hosts %.64s and %.64s is slow", worst->from->host,
                 worst->to->host);
        return;
    }
    for (int end = 0; end < 2; end++) {
        if (slow.into[end] + slow.out_of[end] < slow.count)
            continue;
        const char *way = slow.into[end] ? "into" : "out of";
        snprintf(text, size, "The network of host %.64s is slow, on %zu links %s it",
                 (end ? worst->to : worst->from)->host, slow.count,
                 slow.into[end] && slow.out_of[end] ? "into and out of" : way);
        return;
    }
    snprintf(text, size, "%zu of the %zu links between hosts are slow", slow.count, links);
}

static char *say_slow_link(const struct sp_sums *sums, const crossings *list, const struct crossing *worst,
                           const struct crossing *usual, double limit)
{
    char culprit[224];
    name_culprit(culprit, sizeof culprit, worst, count_slow_links(list, worst, limit), list->count);
    const struct sp_worker_sums *all = &sums->all[sums->hardware];
    return sp_text_format("%s: from rank %d on %s to rank %d on %s, even the quickest message of %s took %s, "
                          "where another link took %s for %s. Workers waited for messages for %s of the "
                          "time. Run on other hosts, or have the network checked.",
                          culprit, worst->from->rank, worst->from->host, worst->to->rank, worst->to->host,
                          sp_shown(SP_UNIT_BYTES, worst->bytes).text, SP_SECONDS(worst->quickest),
                          SP_SECONDS(usual->quickest), sp_shown(SP_UNIT_BYTES, usual->bytes).text,
                          SP_SHARE(all->time[SP_USE_COMMUNICATION], sp_time_of(all, ~0U)));
}

int sp_explain_slow_link(char **sentence, const struct sp_sums *sums)
{
    *sentence = NULL;
    crossings list = {0};
    int status = list_crossings(&list, sums->profile);
    sp_array_sort(&list, compare_times);
    const struct crossing *worst = NULL;
    SP_EACH (link, list)
        worst = !worst || link->certain > worst->certain ? link : worst;
    const struct crossing *usual = worst ? usual_crossing(&list, worst->bytes) : NULL;
    if (usual) {
        /* Of a rank's waiting, some is for tasks. A link that explains less than this is not the cause. */
        const double telling = 0.25;
        const struct sp_worker_sums *all = &sums->all[sums->hardware];
        double waiting = sp_ratio(all->time[SP_USE_COMMUNICATION], sp_time_of(all, ~0U));
        double limit = SLOWER * usual->quickest * fmax(worst->bytes / usual->bytes, 1);
        if (worst->quickest > limit && worst->certain > telling * waiting * worst->to->wall &&
            !is_starved(sums->profile, worst->from) && !is_starved(sums->profile, worst->to)) {
            *sentence = say_slow_link(sums, &list, worst, usual, limit);
            status = *sentence ? 0 : -ENOMEM;
        }
    }
    sp_array_free(&list);
    return status;
}
