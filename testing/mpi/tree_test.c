#include "core/store/profile_json.h"
#include "simulated.h"
#include "unit.h"

#include <string.h>

/* A seeded mix of ranks that are off, that have nothing, and that have some of the regions in some order. */
static void fill_at_random(struct sp_share *share, int rank, const struct simulation *simulation)
{
    static const char *const names[] = {"a", "b\"", "=1+1", "%s", "\xc3\xa9\n"};
    uint64_t seed = simulation->seed * 1000U + (unsigned)rank;
    if (!unit_random(&seed, 4))
        return;
    share->wishes = (struct sp_wishes){.measures = true, .sections = (unsigned)rank + 1};
    struct sp_profile *profile = &share->profile;
    sp_profile_rank(profile, rank)->wall = unit_uniform(&seed);
    uint32_t parent = SP_NONE;
    for (uint64_t left = unit_random(&seed, 60); left; left--) {
        parent = sp_profile_timer(profile, SP_REGION, unit_random(&seed, 3) ? parent : SP_NONE,
                                  names[unit_random(&seed, SP_LENGTH(names))]);
        struct sp_timer_part part = {.rank = rank,
                                     .figures = {.calls = unit_random(&seed, UINT64_C(1) << 40) + 1}};
        sp_moments_add(&part.figures.threads, unit_uniform(&seed));
        sp_profile_add_timer_part(profile, SP_REGION, parent, &part, NULL);
    }
    sp_profile_add_traffic(profile, &(struct sp_traffic){rank, 0, 1, (int64_t)unit_random(&seed, 1000)});
}

static void the_tree_gives_what_merging_in_a_row_does(void)
{
    for (int size = 1; size <= 40; size++) {
        struct simulation simulation = {.size = size, .fill = fill_at_random, .seed = (unsigned)size};
        simulate(&simulation);
        struct sp_share row = {0};
        for (int rank = 0; rank < size; rank++) {
            struct sp_share one = {0};
            fill_at_random(&one, rank, &simulation);
            if (!row.wishes.measures)
                row.wishes = one.wishes;
            sp_profile_merge(&row.profile, &one.profile);
            sp_profile_free(&one.profile);
        }
        size_t length;
        char *found = sp_profile_to_text(&simulation.merged.profile, &length);
        char *wanted = sp_profile_to_text(&row.profile, &length);
        CU_ASSERT(found && wanted && strcmp(found, wanted) == 0);
        CU_ASSERT_EQUAL(simulation.merged.wishes.sections, row.wishes.sections);
        CU_ASSERT(!simulation.unread && !simulation.merged.wishes.lacked_memory);
        free(found);
        free(wanted);
        sp_profile_free(&row.profile);
        sp_profile_free(&simulation.merged.profile);
    }
}

/* Rank `seed` runs out of memory while it takes its snapshot. */
static void fill_plainly(struct sp_share *share, int rank, const struct simulation *simulation)
{
    share->wishes.measures = true;
    struct sp_timer_part part = {.rank = rank, .figures.calls = UINT32_MAX};
    sp_moments_add(&part.figures.threads, 1);
    sp_profile_rank(&share->profile, rank);
    sp_profile_add_timer_part(&share->profile, SP_REGION,
                              sp_profile_timer(&share->profile, SP_REGION, SP_NONE, "a"), &part, NULL);
    share->profile.failed = (unsigned)rank == simulation->seed;
}

static void no_rank_hears_from_more_than_the_logarithm(void)
{
    struct simulation simulation = {.size = 1024, .fill = fill_plainly, .seed = 1024};
    simulate(&simulation);
    CU_ASSERT_EQUAL(simulation.most_senders, 10);
    REQUIRE(simulation.merged.profile.timers[SP_REGION].count == 1);
    uint64_t calls = 0;
    SP_EACH (part, simulation.merged.profile.timers[SP_REGION].items->parts)
        calls += part->figures.calls;
    CU_ASSERT_EQUAL(calls, UINT64_C(1024) * UINT32_MAX);
    sp_profile_free(&simulation.merged.profile);
}

static void a_rank_whose_snapshot_failed_still_passes_the_others_on(void)
{
    for (unsigned failed = 0; failed < 11; failed++) {
        struct simulation simulation = {.size = 11, .fill = fill_plainly, .seed = failed};
        simulate(&simulation);
        CU_ASSERT(simulation.merged.wishes.lacked_memory && !simulation.unread);
        CU_ASSERT_EQUAL(simulation.merged.profile.ranks.count, 10);
        CU_ASSERT_PTR_NULL(sp_profile_find_rank(&simulation.merged.profile, (int)failed));
        sp_profile_free(&simulation.merged.profile);
    }
}

static void the_largest_worlds_do_not_overflow(void)
{
    struct sp_link link = {.rank = 0, .size = INT32_MAX};
    int children = 0;
    for (int child = 0; (child = sp_tree_next_child(&link, child)) >= 0; children++)
        CU_ASSERT_EQUAL(sp_tree_parent(child), 0);
    CU_ASSERT_EQUAL(children, 31);
}

UNIT_MAIN(UNIT(the_tree_gives_what_merging_in_a_row_does), UNIT(no_rank_hears_from_more_than_the_logarithm),
          UNIT(a_rank_whose_snapshot_failed_still_passes_the_others_on),
          UNIT(the_largest_worlds_do_not_overflow))
