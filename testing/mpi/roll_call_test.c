/* Ranks are processes here, and nothing holds them together as MPI_Init would. */
#include "probe/ranks/roll_call.h"
#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RANKS = 6
};

/* Gives the ranks that this one would wait for, as bits. */
static unsigned take_part(int rank, const char *folder, struct sp_job job, uint64_t seed)
{
    setenv("STARPROF_OUTPUT", folder, 1);
    struct sp_launch launch = {
        .launched = true, .rank = rank, .world_size = RANKS, .job = job, .is_distinct = true};
    usleep((unsigned)unit_random(&seed, 1000));
    sp_roll_call_answer(&launch);
    usleep((unsigned)unit_random(&seed, 2000));
    struct sp_present_ranks present = sp_roll_call_close(rank, RANKS);
    unsigned ranks = 0;
    for (int i = 0; i < present.range_count; i++)
        for (int member = present.ranges[i][0]; member <= present.ranges[i][1]; member++)
            ranks |= 1U << member;
    return ranks;
}

/* A rank lacks starprof, or sees one of two folders. Gives how many ranks would wait for others. */
static int launch_job(uint64_t seed, char folders[2][32], unsigned *awaited)
{
    struct sp_job job = sp_job_unique();
    for (int rank = 0; rank < RANKS; rank++) {
        uint64_t kind = unit_random(&seed, 6);
        awaited[rank] = 0;
        if (kind && fork() == 0) {
            awaited[rank] = take_part(rank, folders[kind == 1], job, seed);
            _exit(0);
        }
    }
    for (int status; wait(&status) > 0;)
        CU_ASSERT_EQUAL(status, 0);
    int meeting = 0;
    for (int rank = 0; rank < RANKS; rank++) {
        for (int other = 0; other < RANKS; other++)
            CU_ASSERT(!(awaited[rank] >> other & 1) || awaited[other] == awaited[rank]);
        meeting += __builtin_popcount(awaited[rank]) > 1;
    }
    return meeting;
}

static int remove_entry(const char *path, const struct stat *found, int kind, struct FTW *place)
{
    (void)found, (void)kind, (void)place;
    return remove(path);
}

static void no_rank_waits_for_one_that_will_not_come(void)
{
    char folders[2][32] = {"roll-call-XXXXXX", "roll-call-XXXXXX"};
    unsigned *awaited =
        mmap(NULL, RANKS * sizeof *awaited, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(awaited != MAP_FAILED && mkdtemp(folders[0]) && mkdtemp(folders[1]));
    int meeting = 0;
    for (uint64_t seed = 1; seed <= 100; seed++)
        meeting += launch_job(seed, folders, awaited);
    CU_ASSERT(meeting > 0);
    for (int i = 0; i < 2; i++)
        nftw(folders[i], remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    munmap(awaited, RANKS * sizeof *awaited);
}

UNIT_MAIN(UNIT(no_rank_waits_for_one_that_will_not_come))
