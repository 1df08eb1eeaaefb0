/* The account and the verdict of made-up profiles, whose factors follow from how they are made. */
#include "core/account/verdict.h"
#include "core/model/speed.h"
#include "synthetic.h"
#include "tool/graph/rebuild.h"
#include "unit.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#define PEAK 50e9

static struct sp_profile profile;
static struct sp_verdict verdict;

/* Ranks on hosts of their own, whose workers run kernels for all of one second and lose nothing. */
static void begin(int ranks, int workers, int cores)
{
    sp_findings_free(&verdict.findings);
    sp_profile_free(&profile);
    profile = (struct sp_profile){.world_size = ranks};
    char list[16];
    snprintf(list, sizeof list, "0-%d", cores - 1);
    for (int number = 0; number < ranks; number++) {
        struct sp_rank *rank = sp_profile_rank(&profile, number);
        REQUIRE(rank);
        rank->complete = true;
        rank->wall = 1;
        rank->before_tasks = rank->after_tasks = rank->reserved_cores = 0;
        rank->usable_cores = cores;
        rank->cores = sp_profile_text(&profile, list);
        rank->peak_gflops = PEAK / 1e9;
        rank->vector_bits = 256;
        for (int id = 0; id < workers; id++) {
            struct sp_worker *worker = sp_profile_worker(&profile, number, id);
            REQUIRE(worker);
            worker->kind = "CPU";
            worker->total = worker->time[SP_WORKER_EXECUTING] = 1;
            worker->off_cpu = worker->off_cpu_executing = 0;
#define ZERO(member, ...) worker->member = 0;
            SP_WORKER_IDLE_FIGURES(ZERO)
        }
    }
}

/* Gives each worker 100 tasks that fill its time executing. The sample's figures are for one second of them.
 */
static const struct sp_finding *judge(struct sp_task_sample each_second)
{
    uint32_t kernel = sp_profile_kernel(&profile, "work", 0);
    SP_EACH (worker, profile.workers) {
        struct sp_kernel_part part = {.rank = worker->rank, .worker = worker->id};
        struct sp_task_sample task = each_second;
        task.watched = 1;
        task.time = worker->time[SP_WORKER_EXECUTING] / 100;
#define SCALE(member, ...) task.member *= task.time;
        SP_KERNEL_FIGURES(SCALE)
        for (int i = 0; i < 100; i++)
            sp_kernel_figures_add_task(&part.figures, &task);
        sp_profile_add_kernel_part(&profile, kernel, &part);
    }
    REQUIRE(!profile.failed && !sp_judge_profile(&verdict, &profile));
    return verdict.findings.items;
}
#define JUDGE(...) judge((struct sp_task_sample){.start = 0, __VA_ARGS__})

static bool is(const struct sp_finding *finding, const char *kind, const char *words)
{
    bool holds = finding->sentence && strcmp(sp_finding_name(finding->kind), kind) == 0 &&
                 strstr(finding->sentence, words);
    if (!holds)
        printf("\n%s: %s\n", sp_finding_name(finding->kind), finding->sentence ? finding->sentence : "none");
    return holds;
}

/* "" if the finding does not try that variable. */
static const char *tried(const struct sp_finding *finding, const char *name)
{
    for (size_t i = 0; *finding->settings[i].name; i++)
        if (strcmp(finding->settings[i].name, name) == 0)
            return finding->settings[i].value;
    return "";
}

#define FACTOR(name) sp_efficiency_of(&verdict.account).factors[SP_FACTOR_##name]
#define NEAR(value, wanted) CU_ASSERT(fabs((value) - (wanted)) < 1e-3)

static void a_healthy_run_says_what_it_knows_of_its_kernels_and_promises_nothing(void)
{
    begin(1, 2, 2);
    CU_ASSERT(is(JUDGE(), "healthy", "could be is not known"));
    CU_ASSERT(isnan(FACTOR(KERNEL_SPEED)) && isnan(FACTOR(SCALING)));
    CU_ASSERT(!strstr(verdict.findings.items->sentence, "gain"));

    begin(1, 2, 2);
    CU_ASSERT(is(JUDGE(.flops = 0.04 * PEAK), "healthy", "reach 4.0% of the core's peak"));
    begin(1, 2, 2);
    JUDGE(.flops = PEAK, .single_flops = PEAK);
    NEAR(FACTOR(KERNEL_SPEED), 0.5);
}

static void the_share_of_the_peak_is_that_of_the_flops_that_are_known(void)
{
    begin(1, 2, 2);
    SP_EACH (worker, profile.workers) {
        struct sp_kernel_part part = {.worker = worker->id};
        sp_kernel_figures_add_task(&part.figures,
                                   &(struct sp_task_sample){.time = 0.6, .flops = 0.06 * PEAK});
        sp_profile_add_kernel_part(&profile, sp_profile_kernel(&profile, "rated", 0), &part);
        part.figures = (struct sp_kernel_figures){0};
        sp_kernel_figures_add_task(&part.figures, &(struct sp_task_sample){.time = 0.4});
        sp_profile_add_kernel_part(&profile, sp_profile_kernel(&profile, "unrated", 0), &part);
    }
    REQUIRE(!sp_judge_profile(&verdict, &profile));
    CU_ASSERT(is(verdict.findings.items, "healthy", "with known flops reach 10.0% of the core's peak"));

    begin(1, 2, 2);
    CU_ASSERT(is(JUDGE(.flops = 1.1 * PEAK), "healthy", "could be is not known. The largest is work"));
}

static void a_pause_between_two_starts_of_starpu_is_the_programs(void)
{
    begin(1, 2, 2);
    profile.ranks.items->wall = 4;
    sp_profile_add_threads(&profile, &(struct sp_threads){.role = SP_ROLE_SUBMITTING});
    SP_EACH (worker, profile.workers) {
        worker->time[SP_WORKER_EXECUTING] = 0.95;
        worker->idle_submission = 3;
    }
    CU_ASSERT(is(JUDGE(), "submission", "75.0% of the time"));
    NEAR(FACTOR(PARALLELISM), 0.25);
    NEAR(FACTOR(RUNTIME), 0.95);

    /* The second start has one worker. */
    begin(1, 2, 2);
    struct sp_worker *left_out = &profile.workers.items[1];
    left_out->total = left_out->time[SP_WORKER_EXECUTING] = left_out->idle_scheduling = 0.5;
    JUDGE();
    CU_ASSERT(!verdict.findings.count && verdict.caveat && isnan(FACTOR(SCHEDULING)));
}

/* StarPU could need all of that time to submit so many tasks, and the run shows that it did not. */
static void a_pause_between_small_tasks_is_the_programs(void)
{
    for (int knows = 0; knows < 2; knows++) {
        begin(1, 2, 2);
        sp_profile_add_threads(&profile, &(struct sp_threads){.role = SP_ROLE_SUBMITTING, .on_cpu = 1});
        profile.ranks.items->paused = knows ? 0.5 : NAN;
        SP_EACH (worker, profile.workers)
            worker->time[SP_WORKER_EXECUTING] = worker->idle_submission = 0.5;
        struct sp_kernel_part part = {0};
        for (int i = 0; i < 50000; i++)
            sp_kernel_figures_add_task(&part.figures, &(struct sp_task_sample){.time = 2e-5});
        sp_profile_add_kernel_part(&profile, sp_profile_kernel(&profile, "work", 0), &part);
        REQUIRE(!profile.failed && !sp_judge_profile(&verdict, &profile) && verdict.findings.count);
        CU_ASSERT_STRING_EQUAL(sp_finding_name(verdict.findings.items->kind),
                               knows ? "submission" : "runtime");
    }
}

static void a_core_is_unused_only_if_nothing_runs_on_it(void)
{
    begin(1, 1, 2);
    const struct sp_finding *finding = JUDGE();
    CU_ASSERT(is(finding, "unused_cores", "may use 2 cores, and has 1 worker") && isnan(finding->cost));
    CU_ASSERT_STRING_EQUAL(tried(finding, "STARPU_NCPU"), "2");
    NEAR(FACTOR(CORES), 0.5);

    begin(1, 1, 2);
    profile.ranks.items->reserved_cores = 1;
    CU_ASSERT(is(JUDGE(), "healthy", ""));
    begin(1, 1, 2);
    sp_profile_add_threads(&profile, &(struct sp_threads){.role = SP_ROLE_OTHER, .on_cpu = 0.95});
    CU_ASSERT(is(JUDGE(), "healthy", ""));
}

static void a_long_set_up_comes_first_and_a_start_up_is_left_out(void)
{
    begin(1, 2, 2);
    profile.ranks.items->before_runtime = 2;
    const struct sp_finding *finding = JUDGE(.asleep = 0.8);
    CU_ASSERT(is(finding, "serial", "66.7% of the run") && is(finding + 1, "blocked", ""));
    NEAR(finding->cost, 2);
    NEAR(FACTOR(SERIAL), 1.0 / 3);

    begin(1, 2, 2);
    profile.ranks.items->wall = 0.1;
    profile.ranks.items->before_tasks = 0.08;
    SP_EACH (worker, profile.workers) {
        worker->total = 0.1;
        worker->time[SP_WORKER_EXECUTING] = 0.02;
    }
    CU_ASSERT(is(JUDGE(.system = 0.5, .page_faults = 3e5), "healthy", ""));
}

static void more_workers_are_tried_only_for_sleep_that_no_lock_explains(void)
{
    begin(1, 2, 2);
    CU_ASSERT(is(JUDGE(.asleep = 0.5), "blocked", "work sleeps for 50.0%"));
    CU_ASSERT_STRING_EQUAL(verdict.findings.items->settings->name, "");
    NEAR(FACTOR(COMPUTING), 0.5);
    begin(1, 2, 2);
    CU_ASSERT_STRING_EQUAL(tried(JUDGE(.asleep = 0.75), "STARPU_NCPU"), "8");
    begin(1, 8, 2);
    CU_ASSERT_STRING_EQUAL(tried(JUDGE(.asleep = 0.99), "STARPU_NCPU"), "");

    /* A run that followed the advice is not told to undo it. */
    begin(1, 8, 2);
    SP_EACH (worker, profile.workers)
        worker->off_cpu = worker->off_cpu_executing = 0.2;
    CU_ASSERT(is(JUDGE(.asleep = 0.6, .off_cpu = 0.2), "blocked", "") && verdict.findings.count == 1);
}

static void time_in_the_system_is_a_fault_where_pages_fault(void)
{
    begin(1, 2, 2);
    const struct sp_finding *finding = JUDGE(.system = 0.85, .page_faults = 4e5);
    CU_ASSERT(is(finding, "page_faults", "85.0% of its time in the system, with 800000 faults"));
    CU_ASSERT(*tried(finding, "MALLOC_TOP_PAD_"));
    begin(1, 2, 2);
    CU_ASSERT(
        is(JUDGE(.system = 0.7, .page_faults = 10), "healthy", "70.0% of that in the operating system"));
}

static void a_kernel_is_slow_only_with_evidence(void)
{
    static const struct {
        double share, size, other_threads;
        struct sp_library blas;
        const char *kind, *words, *variable, *value;
    } cases[] = {
        {0.84, 320, 0, {.vector_bits = 256, .threads = 1}, "healthy", "84.0% of the core's peak", "", ""},
        {0.45, 320, 0, {.vector_bits = 256, .threads = 1}, "healthy", "45.0% of the core's peak", "", ""},
        {0.84, 320, 0, {.vector_bits = 256, .threads = 2}, "healthy", "", "", ""},
        {0.05,
         320,
         0,
         {.is_reference = true, .path = "/lib/blas"},
         "slow_kernels",
         "reference BLAS (/lib/blas)",
         "",
         ""},
        {0.30,
         320,
         0,
         {.vector_bits = 128, .core_type = "Prescott"},
         "slow_kernels",
         "another processor (Prescott)",
         "OPENBLAS_CORETYPE",
         "Haswell"},
        {0.20, 320, 0, {.threads = 1}, "slow_kernels", "try another BLAS", "", ""},
        {0.58, 96, 0, {.threads = 1}, "slow_kernels", "tiles are too small", "", ""},
        {0.20, 320, 0.9, {.threads = 2}, "shared_cores", "A threaded BLAS", "OPENBLAS_NUM_THREADS", "1"},
    };
    for (size_t i = 0; i < SP_LENGTH(cases); i++) {
        begin(1, 2, 2);
        struct sp_library blas = cases[i].blas;
        blas.kind = SP_LIBRARY_BLAS;
        blas.name = "OpenBLAS";
        sp_profile_add_library(&profile, 0, &blas);
        sp_profile_add_threads(&profile,
                               &(struct sp_threads){.role = SP_ROLE_OTHER, .on_cpu = cases[i].other_threads});
        double flops = cases[i].share * PEAK;
        const struct sp_finding *finding = JUDGE(.flops = flops, .level3_flops = flops, .level3_time = 1,
                                                 .level3_size = cases[i].size * flops);
        CU_ASSERT(is(finding, cases[i].kind, cases[i].words) && verdict.findings.count == 1);
        CU_ASSERT_STRING_EQUAL(tried(finding, cases[i].variable), cases[i].value);
        NEAR(sp_efficiency_of(&verdict.account).overall, cases[i].share);
    }
}

static void code_that_is_not_optimised_is_named(void)
{
    begin(1, 2, 2);
    REQUIRE(!sp_array_extend(&profile.hotspots.kernels, 1));
    profile.hotspots.kernels.items->amounts[SP_COUNTER_TIME] = 2;
    profile.hotspots.kernels.items->unoptimised = 1.9;
    CU_ASSERT(is(JUDGE(), "slow_kernels", "95.0% of the time of work is in code that was compiled without"));
}

static void messages_that_lack_a_core_are_not_told_to_be_fewer(void)
{
    for (int lacks_core = 0; lacks_core <= 1; lacks_core++) {
        begin(4, 1, 1);
        SP_EACH (worker, profile.workers) {
            worker->time[SP_WORKER_EXECUTING] = 0.3;
            worker->idle_communication = 0.7;
            sp_profile_add_threads(&profile, &(struct sp_threads){.rank = worker->rank,
                                                                  .role = SP_ROLE_MPI,
                                                                  .on_cpu = 0.2,
                                                                  .off_cpu = 0.8 * lacks_core});
        }
        const struct sp_finding *finding = JUDGE();
        CU_ASSERT(is(finding, "communication", lacks_core ? "lacked one for 80.0%" : "sends less"));
        CU_ASSERT_STRING_EQUAL(tried(finding, "OMPI_MCA_mpi_yield_when_idle"), lacks_core ? "1" : "");
        NEAR(FACTOR(COMMUNICATION), 0.3);
    }
}

static void a_rank_that_others_wait_for_is_named(void)
{
    begin(2, 1, 1);
    profile.workers.items[0].time[SP_WORKER_EXECUTING] = profile.workers.items[0].idle_communication = 0.5;
    CU_ASSERT(is(JUDGE(), "communication", "Rank 1 is late: each of its workers ran kernels for 1.00 s"));
    NEAR(FACTOR(BALANCE), 0.75);
    NEAR(FACTOR(COMMUNICATION), 1);

    begin(2, 1, 1);
    SP_EACH (worker, profile.workers)
        worker->time[SP_WORKER_EXECUTING] = 0.6;
    profile.workers.items[0].idle_communication = profile.ranks.items[1].before_tasks = 0.4;
    CU_ASSERT(is(JUDGE(), "communication", "Rank 1 is late: its workers had no task for 400 ms"));

    /* Rank 0's first task needs rank 1's data, so neither runs any for a while. */
    begin(2, 1, 1);
    SP_EACH (worker, profile.workers)
        worker->time[SP_WORKER_EXECUTING] = 0.6;
    profile.ranks.items[0].before_tasks = profile.ranks.items[1].before_tasks = 0.4;
    profile.ranks.items[0].awaiting_before_tasks = 0.4;
    CU_ASSERT(is(JUDGE(), "communication", "Rank 1 is late: its workers had no task for 400 ms"));
}

static void name_hosts(void)
{
    SP_EACH (rank, profile.ranks) {
        char host[16];
        snprintf(host, sizeof host, "n%d", rank->rank + 1);
        rank->host = sp_profile_text(&profile, host);
    }
}

/* Rank 1 runs kernels for a second, and rank 0 for half of that. Its tasks are `more` times as many. */
static const struct sp_finding *judge_late_rank(int more, struct sp_task_sample own,
                                                struct sp_task_sample other)
{
    begin(2, 1, 1);
    name_hosts();
    profile.workers.items[0].time[SP_WORKER_EXECUTING] = profile.workers.items[0].idle_communication = 0.5;
    own.time = 0.01 / more;
    other.time = 0.005;
    for (int rank = 0; rank < 2; rank++) {
        struct sp_kernel_part part = {.rank = rank};
        for (int i = rank ? 100 * more : 100; i > 0; i--)
            sp_kernel_figures_add_task(&part.figures, rank ? &own : &other);
        sp_profile_add_kernel_part(&profile, sp_profile_kernel(&profile, "work", 0), &part);
    }
    REQUIRE(!profile.failed && !sp_judge_profile(&verdict, &profile));
    CU_ASSERT(is(verdict.findings.items, "communication", "Rank 1 on n2 is late"));
    return verdict.findings.items;
}

static void a_late_rank_comes_with_the_reason_that_the_run_shows(void)
{
    const struct sp_task_sample small = {.bytes = 1000};
    const struct sp_task_sample large = {.bytes = 2000};
    const struct sp_task_sample rated = {.flops = 1e8};
    const struct sp_task_sample doubled = {.flops = 2e8};
    CU_ASSERT(is(judge_late_rank(2, small, small), "communication", "200 tasks, against 100"));
    CU_ASSERT(is(judge_late_rank(1, large, small), "communication", "more data or more flops"));
    CU_ASSERT(is(judge_late_rank(1, doubled, rated), "communication", "more data or more flops"));
    CU_ASSERT(is(judge_late_rank(1, rated, rated), "communication", "slower: work takes 2.0 times"));
    /* Without flops, nothing tells slow cores from tasks that have more to do. */
    CU_ASSERT(is(judge_late_rank(1, small, small), "communication", "to tell which"));
}

/* A ring of four hosts that waits for messages. These take 1 ms, or 50 on the links that `slow` lists as "01
 * 21". */
static void begin_ring(const char *slow)
{
    begin(4, 1, 1);
    name_hosts();
    SP_EACH (worker, profile.workers) {
        worker->time[SP_WORKER_EXECUTING] = 0.3;
        worker->idle_communication = 0.7;
        for (int side = 1; side <= 3; side += 2) {
            int source = (worker->rank + side) % 4;
            const char link[] = {(char)('0' + source), (char)('0' + worker->rank), '\0'};
            double time = strstr(slow, link) ? 0.05 : 0.001;
            sp_profile_add_arrivals(&profile,
                                    &(struct sp_arrivals){worker->rank, source, 10, 12 * time, time, 100000});
        }
    }
}

static void a_slow_link_or_host_is_named(void)
{
    begin_ring("12");
    CU_ASSERT(is(JUDGE(), "communication",
                 "The link between hosts n2 and n3 is slow: from rank 1 on n2 to rank 2 on n3, even the "
                 "quickest message of 100 kB took 50.0 ms, where another link took 1.00 ms"));
    begin_ring("12 32");
    CU_ASSERT(is(JUDGE(), "communication", "The network of host n3 is slow, on 2 links into it"));
    begin_ring("12 21 23 32");
    CU_ASSERT(is(JUDGE(), "communication", "host n3 is slow, on 4 links into and out of it"));
    begin_ring("01 23");
    CU_ASSERT(is(JUDGE(), "communication", "2 of the 8 links between hosts are slow"));
}

static void a_link_is_not_blamed_without_evidence(void)
{
    begin_ring("01 10 12 21 23 32 30 03");
    CU_ASSERT(is(JUDGE(), "communication", "sends less"));

    begin_ring("12"); /* its messages are larger */
    SP_EACH (row, profile.arrivals)
        row->quickest_bytes *= row->quickest > 0.01 ? 50 : 1;
    CU_ASSERT(is(JUDGE(), "communication", "sends less"));

    begin_ring("12"); /* the other messages go through memory */
    profile.ranks.items[0].host = profile.ranks.items[1].host = profile.ranks.items[3].host;
    SP_EACH (row, profile.arrivals)
        row->messages = (row->rank == 2 || row->source == 2) && row->quickest < 0.01 ? 0 : row->messages;
    JUDGE();
    SP_EACH (finding, verdict.findings)
        CU_ASSERT(!strstr(finding->sentence, "is slow"));

    begin_ring("12"); /* the receiver's thread lacks a core */
    sp_profile_add_threads(&profile, &(struct sp_threads){.rank = 2, .role = SP_ROLE_MPI, .off_cpu = 0.8});
    CU_ASSERT(is(JUDGE(), "communication", "sends less"));
}

/* Two ranks that are busy for that share of their time, and whose last profiles were stored 0.2 s apart. */
static void begin_stopped_job(double busy)
{
    begin(2, 1, 1);
    for (int number = 0; number < 2; number++) {
        struct sp_rank *rank = &profile.ranks.items[number];
        struct sp_worker *worker = &profile.workers.items[number];
        rank->complete = false;
        rank->signal = SIGTERM;
        rank->wall = worker->total = 1 + 0.2 * number;
        worker->time[SP_WORKER_EXECUTING] = busy * rank->wall;
        worker->idle_communication = (1 - busy) * rank->wall;
    }
}

static bool has_no_verdict(void)
{
    JUDGE();
    return !verdict.findings.count && verdict.caveat && strstr(verdict.caveat, "incomplete");
}

static void a_stopped_job_is_judged_on_what_all_ranks_stored(void)
{
    begin_stopped_job(0.4);
    CU_ASSERT(is(JUDGE(), "communication", "waited for messages for 60.0%"));
    NEAR(verdict.account.wall, 1);
    NEAR(FACTOR(BALANCE), 1);
    CU_ASSERT(verdict.caveat && strstr(verdict.caveat, "before it was stopped"));
    begin_stopped_job(1);
    CU_ASSERT(is(JUDGE(), "healthy", ""));
}

static void workers_that_wait_for_a_dead_or_stuck_rank_give_no_verdict(void)
{
    begin_stopped_job(0.4);
    profile.ranks.items[1].signal = SIGSEGV;
    CU_ASSERT(has_no_verdict());
    begin_stopped_job(0.4);
    profile.ranks.items[0].after_tasks = profile.ranks.items[1].after_tasks = 0.5;
    CU_ASSERT(has_no_verdict());
    begin_stopped_job(0.4);
    sp_profile_add_running(&profile, &(struct sp_running_task){.rank = 1, .time = 0.4});
    CU_ASSERT(has_no_verdict());
    begin_stopped_job(0.4);
    profile.ranks.items[0].wall = 0.6;
    CU_ASSERT(has_no_verdict());
}

static void a_limit_is_named_sooner_than_a_narrow_graph(void)
{
    for (int is_limit = 0; is_limit <= 1; is_limit++) {
        begin(1, 2, 2);
        SP_EACH (worker, profile.workers) {
            double idle = is_limit ? (worker->idle_throttle = 0.07) : (worker->idle_dependencies = 0.13);
            worker->time[SP_WORKER_EXECUTING] -= idle;
        }
        CU_ASSERT(is(JUDGE(), is_limit ? "throttle" : "healthy", ""));
    }
}

static void starprof_takes_the_blame_for_its_own_waits(void)
{
    begin(1, 2, 2);
    profile.ranks.items->held_up = 0.7;
    SP_EACH (worker, profile.workers) {
        worker->time[SP_WORKER_EXECUTING] = 0.3;
        worker->idle_submission = 0.4;
    }
    CU_ASSERT(is(JUDGE(), "starprof", "70.0% of the time") && verdict.findings.count == 1);
}

static void idle_time_with_no_known_cause_gets_no_finding_and_no_overall(void)
{
    begin(1, 2, 2);
    SP_EACH (worker, profile.workers) {
        worker->time[SP_WORKER_EXECUTING] = 0.5;
        worker->idle_tail = NAN;
    }
    JUDGE();
    CU_ASSERT(!verdict.findings.count && verdict.caveat);
    CU_ASSERT(isnan(FACTOR(PARALLELISM)) && isnan(sp_efficiency_of(&verdict.account).overall));
}

/* Whatever the losses are charged to, `overall` is the flops at the peak over all cores' time. */
static void the_factors_multiply_to_the_share_of_the_peak(void)
{
    int healthy = 0;
    for (uint64_t round = 0, seed = 1; round < 400; round++) {
        int workers = 1 + (int)unit_random(&seed, 4);
        int cores = workers + (unit_random(&seed, 4) == 0);
        begin(1 + (int)unit_random(&seed, 3), workers, cores);
        double most = unit_uniform(&seed) * unit_uniform(&seed) / 8;
        double serial = unit_random(&seed, 4) ? 0 : 0.5;
        double executing = 0;
        SP_EACH (rank, profile.ranks)
            rank->before_runtime = serial;
        SP_EACH (worker, profile.workers) {
#define DRAW(member, ...) worker->time[SP_WORKER_EXECUTING] -= worker->member = most * unit_uniform(&seed);
            SP_WORKER_IDLE_FIGURES(DRAW)
            executing += worker->time[SP_WORKER_EXECUTING] -= most * unit_uniform(&seed);
        }
        double share = 0.7 * unit_uniform(&seed) + 0.01;
        JUDGE(.flops = share * PEAK, .asleep = most, .system = most, .page_faults = 1e6);
        struct sp_efficiency efficiency = sp_efficiency_of(&verdict.account);
        NEAR(efficiency.overall, share * executing / (cores * profile.world_size * (1 + serial)));
        for (int factor = 0; factor < SP_FACTOR_SCALING; factor++)
            CU_ASSERT(efficiency.factors[factor] >= 0 && efficiency.factors[factor] <= 1);
        REQUIRE(verdict.findings.count);
        const struct sp_finding *findings = verdict.findings.items;
        CU_ASSERT_EQUAL(findings->kind == SP_FINDING_HEALTHY, !efficiency.low);
        healthy += !efficiency.low;
        for (size_t i = 1; i < verdict.findings.count; i++)
            CU_ASSERT(verdict.account.cost[findings[i].loss] <= verdict.account.cost[findings[i - 1].loss]);
    }
    CU_ASSERT(healthy > 40 && healthy < 360);
}

static void add_tasks(struct synthetic *run, const char *kernel, int count, int64_t after)
{
    for (int i = 0; i < count; i++)
        ADD_TASK(run, .kernel = kernel, .time = 100 * MICROSECOND, .after = (uint32_t)after);
    synthetic_wait(run, 0, SP_NONE);
}

/* The long stage keeps 100 us of each 113, and the whole run 91.6%. */
static void a_headline_follows_the_stage_that_has_most_of_the_time(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    add_tasks(&run, "fill", 4000, 0);
    add_tasks(&run, "factor", 10000, 13 * MICROSECOND);
    const struct sp_analysis *analysis = synthetic_analyse(&run);
    NEAR(sp_efficiency_of(&analysis->account).factors[SP_FACTOR_RUNTIME], 1400.0 / 1530);
    NEAR(sp_efficiency_of(&sp_stage_analysis(analysis, 1)->account).overall, 100.0 / 113);
    CU_ASSERT(is(analysis->findings.items, "runtime", "In stage 2"));
    synthetic_free(&run);
}

/* A chain gains nothing by a second worker, and loose tasks gain half. */
static void an_unused_core_is_advised_only_where_the_graph_could_use_it(void)
{
    for (int chained = 0; chained <= 1; chained++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 1);
        run.profile.ranks.items->usable_cores = 2;
        run.profile.ranks.items->cores = "0-1";
        for (uint32_t i = 0, last = SP_NONE; i < 100; i++)
            last = ADD_TASK(&run, .time = MILLISECOND, NEEDS(chained ? last : SP_NONE));
        const struct sp_finding *finding = synthetic_analyse(&run)->findings.items;
        CU_ASSERT(is(finding, "unused_cores", chained ? "none is advised" : "up to 50.0 ms"));
        CU_ASSERT_STRING_EQUAL(tried(finding, "STARPU_NCPU"), chained ? "" : "2");
        synthetic_free(&run);
    }
}

/* Each worker has three tasks that take 30 ms longer: at the same instants, or in turns. */
static void workers_that_stall_together_blame_the_machine(void)
{
    for (int together = 0; together <= 1; together++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 2);
        for (int i = 0; i < 400; i++) {
            bool stalls = i / 2 % 70 == (i % 2 && !together ? 45 : 10);
            uint32_t task =
                ADD_TASK(&run, .pinned = true, .worker = i % 2, .time = (stalls ? 31 : 1) * MILLISECOND);
            run.trace.tasks.items[task].flops = 1e6;
        }
        const struct sp_finding *finding = synthetic_analyse(&run)->findings.items;
        CU_ASSERT(is(finding, "outliers", "6 tasks") && !strstr(finding->sentence, "page faults"));
        CU_ASSERT_EQUAL(strstr(finding->sentence, "the machine stalled") != NULL, together);
        synthetic_free(&run);
    }
}

/* Two ranks trade a message in each step, and their workers take 6 ms to hand it to MPI after a kernel of 5.
 */
static void a_findings_cause_has_the_time(void)
{
    struct synthetic run;
    synthetic_begin(&run, 2, 1);
    uint32_t received[2] = {SP_NONE, SP_NONE};
    for (int step = 0; step < 15; step++) {
        uint32_t sent[2];
        for (int rank = 0; rank < 2; rank++) {
            uint32_t task = ADD_TASK(&run, .rank = rank, .time = 5 * MILLISECOND, .after = 6 * MILLISECOND,
                                     NEEDS(received[rank]));
            sent[rank] = ADD_TASK(&run, .kind = SP_TASK_SEND, .rank = rank, NEEDS(task));
        }
        for (int rank = 0; rank < 2; rank++)
            received[rank] = ADD_TASK(&run, .kind = SP_TASK_RECEIVE, .rank = rank, .time = 11 * MILLISECOND,
                                      NEEDS(sent[!rank]));
    }
    CU_ASSERT(is(synthetic_analyse(&run)->findings.items, "runtime", "mostly after its kernel"));
    SP_EACH (finding, run.analysis.findings)
        CU_ASSERT(finding->kind != SP_FINDING_CHAIN && !strstr(finding->sentence, "Split"));
    synthetic_free(&run);
}

/* Four workers have two cores between them, which compute for 97% of the time. */
static void too_many_workers_cost_only_what_the_cores_lose(void)
{
    begin(1, 4, 2);
    SP_EACH (worker, profile.workers)
        worker->off_cpu = worker->off_cpu_executing = 0.515;
    CU_ASSERT(is(JUDGE(.off_cpu = 0.515), "shared_cores", ""));
    CU_ASSERT(verdict.account.cost[SP_LOSS_OFF_CORE] <= 0.03);

    for (int cores = 2; cores <= 4; cores += 2) {
        struct synthetic run;
        synthetic_begin(&run, 1, 4);
        run.profile.ranks.items->usable_cores = cores;
        run.profile.ranks.items->cores = cores == 2 ? "0-1" : "0-3";
        for (int i = 0; i < 400; i++) {
            uint32_t task = ADD_TASK(&run, .time = 10 * MILLISECOND);
            run.trace.tasks.items[task].off_core = 6 * MILLISECOND;
        }
        SP_EACH (worker, run.profile.workers)
            worker->off_cpu = worker->off_cpu_executing = 0.6;
        const struct sp_finding *finding = synthetic_analyse(&run)->findings.items;
        CU_ASSERT(is(finding, "shared_cores", ""));
        NEAR(finding->cost, 1 - 400 * 0.004 / cores);
        synthetic_free(&run);
    }
}

/* A fifth of the kernels' second is in slow tasks, and half of it may be in page faults. */
static void slow_tasks_are_not_blamed_for_their_page_faults(void)
{
    for (int faults = 0; faults <= 1; faults++) {
        begin(1, 2, 2);
        JUDGE(.system = 0.5 * faults, .page_faults = 3e5 * faults);
        struct sp_sums sums;
        double serial;
        REQUIRE(!sp_sums_of_profile(&sums, &serial, &profile));
        sums.slow_worker = 0.4;
        NEAR(sp_account_of(&sums).cost[SP_LOSS_SLOW_WORKER], faults ? 0 : 0.2);
        sp_sums_free(&sums);
    }
}

/* Each rank's tasks run one by one. An import without messages cannot tell what they waited for. */
static void a_wait_for_a_missing_message_is_no_fault_of_the_scheduler(void)
{
    struct synthetic run;
    synthetic_begin(&run, 2, 2);
    for (int i = 0; i < 40; i++)
        ADD_TASK(&run, .rank = i % 2, .pinned = true, .time = 10 * MILLISECOND);
    run.trace.details_known = run.trace.ranks_linked = false;
    CU_ASSERT_EQUAL(synthetic_analyse(&run)->findings.count, 0);
    synthetic_free(&run);
}

/* StarPU takes a quarter of the time, 50 us for each task. */
static void small_tiles_are_one_fault(void)
{
    begin(1, 2, 2);
    profile.ranks.items->wall = 0.02;
    SP_EACH (worker, profile.workers) {
        worker->total = 0.02;
        worker->time[SP_WORKER_EXECUTING] = 0.015;
    }
    double flops = 0.6 * PEAK;
    CU_ASSERT(is(JUDGE(.flops = flops, .level3_flops = flops, .level3_time = 1, .level3_size = 96 * flops),
                 "slow_kernels", "tiles of 256"));
    CU_ASSERT_EQUAL(verdict.findings.count, 1);
}

/* All tasks are one chain, so none waits behind another. */
static void no_priority_is_advised_without_a_replay(void)
{
    struct synthetic run;
    synthetic_begin(&run, 1, 2);
    for (uint32_t i = 0, last = SP_NONE; i < 100; i++)
        last = ADD_TASK(&run, .time = MILLISECOND, .after = 10 * MICROSECOND, NEEDS(last));
    run.trace.edges_known = false;
    const struct sp_finding *finding = synthetic_analyse(&run)->findings.items;
    CU_ASSERT(is(finding, "dependencies", "too few tasks ready") && !strstr(finding->sentence, "priority"));
    synthetic_free(&run);
}

/* A killed rank has traced ten tasks in single precision, and had stored one of them or none. */
static void rebuilt_figures_keep_their_precision(void)
{
    for (int has_stored = 0; has_stored <= 1; has_stored++) {
        struct synthetic run;
        synthetic_begin(&run, 1, 1);
        for (int i = 0; i < 10; i++) {
            uint32_t task = ADD_TASK(&run, .time = MILLISECOND);
            run.trace.tasks.items[task].flops = PEAK / 1000;
        }
        synthetic_analyse(&run);
        REQUIRE(!sp_rebuild_figures(&run.profile, &run.trace, NULL));
        run.profile.ranks.items->peak_gflops = PEAK / 1e9;
        struct sp_kernel_part *part = run.profile.kernels.items->parts.items;
        part->figures = (struct sp_kernel_figures){0};
        if (has_stored)
            sp_kernel_figures_add_task(
                &part->figures,
                &(struct sp_task_sample){.time = 2e-3, .flops = PEAK / 1000, .single_flops = PEAK / 1000});
        struct sp_map stale = {0};
        REQUIRE(!sp_map_put(&stale, 0, 0) && !sp_rebuild_figures(&run.profile, &run.trace, &stale));
        double share = sp_peak_share(&run.profile, part, 1);
        CU_ASSERT(has_stored ? fabs(share - 0.5) < 1e-6 : isnan(share));
        sp_map_free(&stale);
        synthetic_free(&run);
    }
}

/* A large run's report falls back on these if none of its replayed slices has such a task. */
static void sums_alone_word_the_losses_to_slow_tasks(void)
{
    static const char *const wanted[][2] = {
        {"Warm-up", "took 1.00 s"}, {"Outliers", "took 2.00 s"}, {"Slow workers", "took 3.00 s"}};
    struct sp_sums sums = {.warm_up = 1, .outliers = 2, .slow_worker = 3};
    for (unsigned i = 0; i < SP_LENGTH(wanted); i++) {
        char *sentence = sp_explain_loss(&sums, SP_LOSS_WARM_UP + i).sentence;
        CU_ASSERT(sentence && strstr(sentence, wanted[i][0]) && strstr(sentence, wanted[i][1]));
        free(sentence);
    }
}

UNIT_MAIN(UNIT(sums_alone_word_the_losses_to_slow_tasks), UNIT(small_tiles_are_one_fault),
          UNIT(too_many_workers_cost_only_what_the_cores_lose),
          UNIT(slow_tasks_are_not_blamed_for_their_page_faults),
          UNIT(a_wait_for_a_missing_message_is_no_fault_of_the_scheduler),
          UNIT(a_healthy_run_says_what_it_knows_of_its_kernels_and_promises_nothing),
          UNIT(the_share_of_the_peak_is_that_of_the_flops_that_are_known),
          UNIT(a_pause_between_two_starts_of_starpu_is_the_programs),
          UNIT(no_priority_is_advised_without_a_replay), UNIT(rebuilt_figures_keep_their_precision),
          UNIT(a_core_is_unused_only_if_nothing_runs_on_it),
          UNIT(a_long_set_up_comes_first_and_a_start_up_is_left_out),
          UNIT(more_workers_are_tried_only_for_sleep_that_no_lock_explains),
          UNIT(time_in_the_system_is_a_fault_where_pages_fault), UNIT(a_kernel_is_slow_only_with_evidence),
          UNIT(code_that_is_not_optimised_is_named), UNIT(messages_that_lack_a_core_are_not_told_to_be_fewer),
          UNIT(a_rank_that_others_wait_for_is_named), UNIT(a_pause_between_small_tasks_is_the_programs),
          UNIT(a_late_rank_comes_with_the_reason_that_the_run_shows), UNIT(a_slow_link_or_host_is_named),
          UNIT(a_link_is_not_blamed_without_evidence), UNIT(a_stopped_job_is_judged_on_what_all_ranks_stored),
          UNIT(workers_that_wait_for_a_dead_or_stuck_rank_give_no_verdict),
          UNIT(a_limit_is_named_sooner_than_a_narrow_graph), UNIT(starprof_takes_the_blame_for_its_own_waits),
          UNIT(idle_time_with_no_known_cause_gets_no_finding_and_no_overall),
          UNIT(the_factors_multiply_to_the_share_of_the_peak),
          UNIT(a_headline_follows_the_stage_that_has_most_of_the_time),
          UNIT(an_unused_core_is_advised_only_where_the_graph_could_use_it),
          UNIT(workers_that_stall_together_blame_the_machine), UNIT(a_findings_cause_has_the_time))
