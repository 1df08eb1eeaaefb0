#include "core/model/hosts.h"
#include "unit.h"

#include <stdio.h>

static struct sp_profile run;

static void add_rank(const char *host, const char *cores, double quota, int64_t quota_group)
{
    struct sp_rank *rank = sp_profile_rank(&run, (int)run.ranks.count);
    REQUIRE(rank);
    rank->host = sp_profile_text(&run, host);
    rank->cores = sp_profile_text(&run, cores);
    rank->usable_cores = cores ? 1 : NAN;
    rank->reserved_cores = 1;
    rank->cpu_quota = quota;
    rank->quota_group = quota_group;
}

/* Ends the run, and gives its first rank's host. */
static struct sp_host first_host(size_t host_count)
{
    struct sp_hosts hosts;
    REQUIRE(sp_hosts_find(&hosts, &run) == 0 && hosts.list.count == host_count);
    struct sp_host host = hosts.list.items[hosts.of_rank[0]];
    sp_hosts_free(&hosts);
    sp_profile_free(&run);
    return host;
}

static void a_core_counts_once_on_its_host(void)
{
    add_rank("b", "0-3", NAN, -1);
    add_rank("a", "0-63", NAN, -1);
    add_rank("b", "2-5", NAN, -1);
    struct sp_host host = first_host(2);
    CU_ASSERT(host.ranks == 2 && host.usable_cores == 6 && host.reserved_cores == 2);

    for (int i = 0; i < 4; i++)
        add_rank("a", "0-1", NAN, -1);
    host = first_host(1);
    CU_ASSERT(host.usable_cores == 2 && host.reserved_cores == 2);
}

static void a_quota_counts_once_for_its_group(void)
{
    add_rank("a", "0-7", 2.5, 11);
    add_rank("a", "0-7", 3, 12);
    add_rank("a", "0-7", 2.5, 11);
    CU_ASSERT(first_host(1).usable_cores == 5.5);

    add_rank("a", "0-3", 3, 11);
    add_rank("a", "0-3", 3, 12);
    CU_ASSERT(first_host(1).usable_cores == 4);
}

static void half_the_facts_give_no_number(void)
{
    add_rank("a", "0-3", NAN, -1);
    add_rank("a", NULL, NAN, -1);
    CU_ASSERT(isnan(first_host(1).usable_cores));

    add_rank("a", "0-3", NAN, -1);
    run.world_size = 2;
    CU_ASSERT(isnan(first_host(1).usable_cores));
}

static void any_masks_give_their_union(void)
{
    for (uint64_t round = 1; round <= 200; round++) {
        uint64_t seed = round;
        uint64_t taken = 0;
        for (uint64_t ranks = 1 + unit_random(&seed, 6); ranks--;) {
            unsigned first = (unsigned)unit_random(&seed, 40);
            unsigned count = 1 + (unsigned)unit_random(&seed, 20);
            char text[24];
            snprintf(text, sizeof text, "%u-%u", first, first + count - 1);
            add_rank("a", text, NAN, -1);
            taken |= ((UINT64_C(1) << count) - 1) << first;
        }
        CU_ASSERT(first_host(1).usable_cores == __builtin_popcountll(taken));
    }
}

UNIT_MAIN(UNIT(a_core_counts_once_on_its_host), UNIT(a_quota_counts_once_for_its_group),
          UNIT(half_the_facts_give_no_number), UNIT(any_masks_give_their_union))
