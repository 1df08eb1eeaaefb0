#include "core/model/hosts.h"

#include "core/model/cpus.h"

#include <string.h>

int sp_hosts_compare(const struct sp_rank *a, const struct sp_rank *b)
{
    if (a->host && b->host)
        return strcmp(a->host, b->host);
    return a->host || b->host ? SP_COMPARE(!a->host, !b->host) : SP_COMPARE(a->rank, b->rank);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct sp_rank *a = *(const struct sp_rank *const *)left;
    const struct sp_rank *b = *(const struct sp_rank *const *)right;
    int order = sp_hosts_compare(a, b);
    return order ? order : SP_COMPARE(a->quota_group, b->quota_group);
}

/* The ranks are one host's, by quota. Each quota allows its ranks no more than their cores, nor than itself.
 */
static double usable_cores(const struct sp_rank *const *ranks, size_t count)
{
    struct sp_cpus of_host = {0};
    struct sp_cpus of_group = {0};
    double allowed = 0;
    for (size_t i = 0; i < count; i++) {
        struct sp_cpus cores;
        if (isnan(ranks[i]->usable_cores) || sp_cpus_parse(&cores, ranks[i]->cores))
            return NAN;
        sp_cpus_join(&of_host, &cores);
        sp_cpus_join(&of_group, &cores);
        if (i + 1 < count && ranks[i + 1]->quota_group == ranks[i]->quota_group)
            continue;
        allowed += fmin(of_group.count, ranks[i]->cpu_quota);
        of_group = (struct sp_cpus){0};
    }
    return fmin(allowed, of_host.count);
}

static struct sp_host host_of(const struct sp_rank *const *ranks, size_t count, bool is_whole)
{
    double usable = is_whole ? usable_cores(ranks, count) : NAN;
    double reserved = 0;
    for (size_t i = 0; i < count; i++)
        reserved += ranks[i]->reserved_cores;
    if (isnan(usable) || reserved > usable)
        reserved = usable;
    return (struct sp_host){ranks[0]->host, (int)count, usable, reserved};
}

int sp_hosts_find(struct sp_hosts *hosts, const struct sp_profile *profile)
{
    size_t count = profile->ranks.count;
    *hosts = (struct sp_hosts){.of_rank = calloc(count + 1, sizeof *hosts->of_rank)};
    const struct sp_rank **ranks = calloc(count + 1, sizeof(const struct sp_rank *));
    if (!ranks || !hosts->of_rank || sp_array_reserve(&hosts->list, count)) {
        free(ranks);
        return -ENOMEM;
    }
    for (size_t i = 0; i < count; i++)
        ranks[i] = &profile->ranks.items[i];
    qsort(ranks, count, sizeof(const struct sp_rank *), compare_ranks);

    bool is_whole = count >= (size_t)profile->world_size;
    for (size_t next = 0; next < count;) {
        size_t first = next;
        for (; next < count && sp_hosts_compare(ranks[first], ranks[next]) == 0; next++)
            hosts->of_rank[ranks[next] - profile->ranks.items] = (uint32_t)hosts->list.count;
        hosts->list.items[hosts->list.count++] = host_of(ranks + first, next - first, is_whole);
    }
    free(ranks);
    return 0;
}

void sp_hosts_free(struct sp_hosts *hosts)
{
    sp_array_free(&hosts->list);
    free(hosts->of_rank);
    hosts->of_rank = NULL;
}
