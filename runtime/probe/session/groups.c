#include "probe/session/groups.h"

#include "core/model/totals.h"
#include "probe/collect/switch.h"

#include <pthread.h>
#include <starprof.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sp_names groups, regions;
static struct sp_map members; /* has the key (group, region) of each member */

int starprof_group(const char *region, const char *group)
{
    if (!sp_is_on())
        return 0;
    if (!region || !group)
        return sp_refuse_null_name("starprof_group");
    pthread_mutex_lock(&lock);
    uint32_t group_number = sp_names_intern(&groups, group),
             region_number = sp_names_intern(&regions, region);
    int status = group_number == SP_NONE || region_number == SP_NONE
                     ? -ENOMEM
                     : sp_map_put(&members, sp_map_pair(group_number, region_number), 0);
    pthread_mutex_unlock(&lock);
    return status;
}

/* Sums the members that have no member above them, so that nested ones count once. */
static void describe_group(struct sp_profile *profile, int rank, const struct sp_totals *totals,
                           uint32_t group)
{
    struct sp_timer_part part = {.rank = rank};
    double time = 0;
    unsigned member_depth = SP_MAX_REGION_DEPTH;
    bool any = false;
    SP_EACH (total, totals->timers[SP_REGION]) {
        if (total->depth > member_depth)
            continue;
        member_depth = SP_MAX_REGION_DEPTH;
        if (sp_map_get(&members, sp_map_pair(group, sp_names_find(&regions, total->timer->name))) == SP_NONE)
            continue;
        member_depth = total->depth;
        any = true;
        time += total->time;
        part.figures.calls += total->figures.calls;
        sp_task_figures_merge(&part.tasks, &total->tasks);
    }
    if (!any)
        return;
    sp_moments_add(&part.figures.threads, time);
    part.figures.self = time;
    uint32_t index = sp_profile_timer(profile, SP_GROUP, SP_NONE, groups.texts.items[group]);
    sp_profile_add_timer_part(profile, SP_GROUP, index, &part, NULL);
}

void sp_groups_describe(struct sp_profile *profile, int rank)
{
    struct sp_totals totals = {0};
    pthread_mutex_lock(&lock);
    profile->failed |= groups.texts.count && sp_totals_build(&totals, profile, rank);
    for (uint32_t group = 0; group < groups.texts.count && !profile->failed; group++)
        describe_group(profile, rank, &totals, group);
    pthread_mutex_unlock(&lock);
    sp_totals_free(&totals);
}
