/* With whom workers share their cores. Each run lasts 1 s, on a system that shares each CPU out evenly. */
#include "core/model/cpus.h"
#include "core/model/sharing.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

static struct sp_profile run;

/* It wants a core for the whole second, gets one for `on_cpu`, and is in kernels for the share `busy`. */
static struct sp_worker *add_worker(int rank, const char *cpus, double on_cpu, double busy)
{
    struct sp_rank *row = sp_profile_rank(&run, rank);
    struct sp_worker *worker = sp_profile_worker(&run, rank, (int)run.workers.count);
    REQUIRE(row && worker);
    row->wall = worker->total = 1;
    row->host = sp_profile_text(&run, "node");
    worker->cpus = sp_profile_text(&run, cpus);
    worker->on_cpu = on_cpu;
    worker->off_cpu = 1 - on_cpu;
    worker->time[SP_WORKER_EXECUTING] = busy;
    worker->off_cpu_executing = busy * worker->off_cpu;
    return worker;
}

static void add_threads(int rank, const char *role, const char *cpus, double on_cpu)
{
    sp_profile_add_threads(&run, &(struct sp_threads){rank, role, cpus, on_cpu, NAN});
}

/* Ends the run. NULL stands for a sound one. */
static void expect(const char *whom)
{
    struct sp_sharing sharing;
    struct sp_sharing_words words;
    REQUIRE(sp_sharing_find(&sharing, &run) == 0);
    sp_sharing_say(&sharing, &words);
    bool right = whom ? sharing.harms && strcmp(words.whom, whom) == 0 : !sharing.harms;
    if (!right)
        printf("\"%s\", not \"%s\"\n", sharing.harms ? words.whom : "sound", whom ? whom : "sound");
    CU_ASSERT(right);
    sp_profile_free(&run);
}

static void workers_on_one_cpu(void)
{
    add_worker(0, "0", 0.5, 1);
    add_worker(0, "0", 0.5, 0);
    expect("other workers");

    for (int i = 0; i < 4; i++)
        add_worker(0, "0-1", 0.5, 1);
    expect("other workers");

    add_worker(0, "0", 0.25, 1);
    add_worker(0, "0", 0.25, 1);
    expect("other processes and other workers");
}

static void ranks_on_one_host_and_on_two(void)
{
    for (int i = 0; i < 8; i++)
        add_worker(i / 2, i % 2 ? "1" : "0", 0.25, 1);
    expect("the workers of other ranks");

    add_worker(0, "0", 0.5, 1);
    add_worker(1, "0", 0.5, 1);
    run.ranks.items[1].host = sp_profile_text(&run, "another");
    expect("other processes");

    add_worker(3, "0", 0.5, 1);
    expect("other processes (which may be other ranks)");

    for (int rank = 0; rank < 2; rank++) {
        add_worker(rank, "0-1", 0.5, 1);
        add_threads(rank, SP_ROLE_MPI, "0-1", 0.5);
    }
    expect("StarPU-MPI's progress thread");
}

static void a_thread_with_a_spare_cpu_is_not_blamed(void)
{
    add_worker(0, "0", 0.5, 1);
    add_threads(0, SP_ROLE_SUBMITTING, "0-1", 1);
    add_threads(0, SP_ROLE_OTHER, "7", 1);
    expect("other processes");
}

static void a_part_of_a_run_has_the_rivals_of_the_whole(void)
{
    struct sp_worker *worker = add_worker(0, "0", 0.5, 1);
    add_threads(0, SP_ROLE_OTHER, "0-1", 1);
    REQUIRE(sp_sharing_keep_rivals(&run) == 0);
    run.ranks.items[0].wall = worker->time[SP_WORKER_EXECUTING] = 0.1;
    worker->off_cpu = worker->off_cpu_executing = 0.05;
    expect("other processes");
}

static void threads_inside_a_kernel_alive_or_ended(void)
{
    for (int ended = 0; ended < 2; ended++) {
        add_worker(0, "0", 0.25, 1);
        add_threads(0, SP_ROLE_OTHER, ended ? NULL : "0", 0.75);
        expect("other threads of the program (such as threads inside a kernel)");
    }
}

static void submitting_is_sound_and_spinning_is_not(void)
{
    for (uint64_t tasks = 100; tasks <= 100000; tasks *= 1000) {
        add_worker(0, "0", 0.5, 1);
        add_worker(0, "1", 1, 1);
        add_threads(0, SP_ROLE_SUBMITTING, "0-1", 0.5);
        sp_profile_add_kernel_part(&run, sp_profile_kernel(&run, "work", 0),
                                   &(struct sp_kernel_part){.figures.time.count = tasks});
        expect(tasks == 100 ? "the submitting thread" : NULL);
    }
}

static void idle_workers_lose_nothing(void)
{
    add_worker(0, "0", 1, 1);
    add_worker(0, "1", 0.2, 0);
    expect(NULL);
}

static void one_starved_worker_among_many(void)
{
    for (char cpu[] = "0"; *cpu <= '9'; ++*cpu)
        add_worker(0, cpu, *cpu == '4' ? 0.5 : 1, 1);
    expect("other processes");
}

static void a_quota(void)
{
    add_worker(0, "0", 0.25, 1);
    add_worker(0, "1", 0.25, 1);
    run.ranks.items[0].cpu_quota = 0.5;
    run.ranks.items[0].throttled = 1.5;
    expect("the rest of the machine, by a CPU quota of 0.50 cores");
}

static void unknown_facts_name_nobody(void)
{
    add_worker(0, "no list", 0.5, 1);
    expect("other threads or processes");
    add_worker(0, "0", NAN, 1);
    expect(NULL);
}

static struct sp_cpus any_cpus(uint64_t *seed, bool members[SP_MAX_CPUS])
{
    struct sp_cpus cpus = {0};
    memset(members, 0, SP_MAX_CPUS);
    unsigned first = unit_random(seed, 2) ? 0 : SP_MAX_CPUS - 150;
    for (uint64_t count = 1 + unit_random(seed, 200); count > 0; count--) {
        unsigned cpu = first + (unsigned)unit_random(seed, 150);
        sp_cpus_add(&cpus, cpu);
        members[cpu] = true;
    }
    return cpus;
}

static void sets_of_cpus_agree_with_plain_arrays(void)
{
    uint64_t seed = 2;
    for (int round = 0; round < 300; round++) {
        bool in_a[SP_MAX_CPUS], in_b[SP_MAX_CPUS];
        struct sp_cpus a = any_cpus(&seed, in_a), b = any_cpus(&seed, in_b), read;
        unsigned both = 0, either = 0;
        for (size_t cpu = 0; cpu < SP_MAX_CPUS; cpu++) {
            both += in_a[cpu] && in_b[cpu];
            either += in_a[cpu] || in_b[cpu];
        }
        char *text = sp_cpus_text(&a);
        REQUIRE(sp_cpus_parse(&read, text) == 0 && read.count == a.count &&
                sp_cpus_common(&read, &a) == a.count);
        free(text);
        CU_ASSERT_EQUAL(sp_cpus_common(&a, &b), both);
        sp_cpus_join(&a, &b);
        CU_ASSERT_EQUAL(a.count, either);
    }
    static const char *const wrong[] = {
        NULL, "", "1,", "3-2", "2,1", "-1", "0-8192", "1 ", "99999999999999999999"};
    for (size_t i = 0; i < SP_LENGTH(wrong); i++) {
        struct sp_cpus cpus;
        CU_ASSERT(sp_cpus_parse(&cpus, wrong[i]) == -EINVAL && !cpus.count);
    }
}

static void rivals_add_up_to_the_time_off_the_core(void)
{
    static const char *const affinities[] = {"0", "1", "0-1", "1-2", "0-3"};
    static const char *const roles[] = {SP_ROLE_SUBMITTING, SP_ROLE_MPI, SP_ROLE_OTHER};
    uint64_t seed = 9;
    for (int round = 0; round < 500; round++) {
        double off_cpu = 0, claimed = 0;
        for (uint64_t count = 1 + unit_random(&seed, 9); count > 0; count--) {
            int rank = (int)unit_random(&seed, 3);
            const char *cpus = affinities[unit_random(&seed, 5)], *role = roles[unit_random(&seed, 3)];
            off_cpu += add_worker(rank, cpus, unit_uniform(&seed) / 2, 1)->off_cpu;
            cpus = affinities[unit_random(&seed, 5)];
            add_threads(rank, role, cpus, unit_uniform(&seed));
        }
        struct sp_sharing sharing;
        REQUIRE(sp_sharing_find(&sharing, &run) == 0);
        for (int rival = 0; rival < SP_RIVALS; rival++) {
            REQUIRE(sharing.rivals[rival] >= 0);
            claimed += sharing.rivals[rival];
        }
        CU_ASSERT(fabs(claimed - off_cpu) < 1e-9);
        sp_profile_free(&run);
    }
}

UNIT_MAIN(UNIT(workers_on_one_cpu), UNIT(ranks_on_one_host_and_on_two),
          UNIT(a_thread_with_a_spare_cpu_is_not_blamed), UNIT(threads_inside_a_kernel_alive_or_ended),
          UNIT(submitting_is_sound_and_spinning_is_not), UNIT(idle_workers_lose_nothing),
          UNIT(one_starved_worker_among_many), UNIT(a_quota),
          UNIT(a_part_of_a_run_has_the_rivals_of_the_whole), UNIT(unknown_facts_name_nobody),
          UNIT(sets_of_cpus_agree_with_plain_arrays), UNIT(rivals_add_up_to_the_time_off_the_core))
