/* Merging profiles, their totals, and the text that shows them. */
#include "core/base/text.h"
#include "tool/report/json.h"
#include "unit.h"

#include <math.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void add_region(struct sp_profile *profile, int rank, const char *outer, const char *name, double time,
                       uint64_t calls)
{
    uint32_t parent = outer ? sp_profile_timer(profile, SP_REGION, SP_NONE, outer) : SP_NONE;
    struct sp_timer_part part = {
        .rank = rank, .figures = {.calls = calls, .self = time}, .tasks = sp_task_figures_of(0, time, 0)};
    sp_moments_add(&part.figures.threads, time);
    sp_profile_rank(profile, rank);
    sp_profile_add_timer_part(profile, SP_REGION, sp_profile_timer(profile, SP_REGION, parent, name), &part,
                              NULL);
}

static void regions_meet_by_path_in_any_order(void)
{
    struct sp_profile all = {0}, other = {0};
    add_region(&all, 0, NULL, "a", 1, UINT64_C(3) << 31);
    add_region(&all, 0, NULL, "b", 2, 1);
    add_region(&other, 1, NULL, "b", 6, 1);
    add_region(&other, 1, "a", "b", 5, 1);
    add_region(&other, 1, NULL, "a", 7, UINT64_C(3) << 31);
    struct sp_totals totals;
    REQUIRE(sp_profile_merge(&all, &other) == 0 && sp_totals_build(&totals, &all, SP_ALL_RANKS) == 0);
    REQUIRE(totals.timers[SP_REGION].count == 3);
    const struct sp_timer_total *a = totals.timers[SP_REGION].items, *nested = a + 1, *b = a + 2;
    CU_ASSERT(a->figures.calls == UINT64_C(3) << 32 && a->time == 4 && a->tasks.count == 3 &&
              a->tasks.time == 13);
    CU_ASSERT(nested->parent == 0 && nested->spread.ranks.min == 5 && nested->spread.min_rank == 1);
    CU_ASSERT(b->spread.min_rank == 0 && b->spread.max_rank == 1 && sp_imbalance(&b->spread.ranks) == 0.5);
    sp_totals_free(&totals);
    sp_profile_free(&all);
    sp_profile_free(&other);
}

static void random_name(uint64_t *seed, char *name)
{
    static const char *const pieces[] = {"a", "gemm", "矩", "\n", " ", "a rather long piece of a name "};
    name = stpcpy(name, "n");
    for (uint64_t count = unit_random(seed, 8); count > 0; count--)
        name = stpcpy(name, pieces[unit_random(seed, SP_LENGTH(pieces))]);
}

static double random_size(uint64_t *seed)
{
    return unit_random(seed, 8) ? pow(10, 13 * unit_uniform(seed) - 9) : 0;
}

/* Gives the number of tasks. */
static uint64_t add_random_rank(struct sp_profile *profile, int rank, uint64_t *seed)
{
    char name[256];
    uint64_t tasks = unit_random(seed, 60);
    sp_profile_rank(profile, rank)->wall = random_size(seed);
    for (int id = 0; id < 3; id++) {
        struct sp_worker *worker = sp_profile_worker(profile, rank, id);
        random_name(seed, name);
        worker->name = sp_profile_text(profile, name);
        worker->core = worker->package = worker->numa_node = (int)unit_random(seed, 200);
        worker->total = random_size(seed);
        for (int state = 0; state < SP_WORKER_STATES; state++)
            worker->time[state] = worker->total * unit_uniform(seed) / SP_WORKER_STATES;
        worker->off_cpu = worker->total * unit_uniform(seed);
    }
    uint32_t region = SP_NONE;
    for (uint64_t i = 0; i < tasks; i++) {
        double time = random_size(seed), flops = 1e9 * random_size(seed);
        struct sp_kernel_part part = {.rank = rank, .worker = (int)unit_random(seed, 3)};
        sp_kernel_figures_add_task(
            &part.figures,
            &(struct sp_task_sample){.time = time, .flops = flops, .bytes = 1e6 * random_size(seed)});
        random_name(seed, name);
        sp_profile_add_kernel_part(profile, sp_profile_kernel(profile, name, 0), &part);
        struct sp_timer_part timer = {.rank = rank,
                                      .figures.calls = unit_random(seed, UINT64_C(1) << 40),
                                      .tasks = sp_task_figures_of(1, time, flops)};
        sp_moments_add(&timer.figures.threads, time);
        sp_profile_add_iteration_tasks(profile, sp_profile_iteration(profile, SP_NONE, unit_random(seed, 50)),
                                       &timer.tasks);
        region = sp_profile_timer(profile, SP_REGION, unit_random(seed, 30) ? region : SP_NONE, name);
        sp_profile_add_timer_part(profile, SP_REGION, region, &timer, i % 2 ? name : NULL);
    }
    return tasks;
}

static char *sections_of(const struct sp_profile *profile, unsigned sections, bool per_rank)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    REQUIRE(out);
    CU_ASSERT_EQUAL(
        sp_report_print(out,
                        &(struct sp_report){.profile = profile, .sections = sections, .per_rank = per_rank}),
        0);
    fclose(out);
    return text;
}

static char *text_of(const struct sp_profile *profile, bool per_rank)
{
    return sections_of(profile, SP_SECTIONS_ALL, per_rank);
}

static void any_report_fits_100_columns_and_has_only_finite_figures(void)
{
    uint64_t seed = 5;
    for (int round = 0; round < 40; round++) {
        struct sp_profile all = {0};
        uint64_t tasks = 0;
        for (int rank = 0; rank <= round % 3; rank++) {
            struct sp_profile one = {0};
            tasks += add_random_rank(&one, rank, &seed);
            CU_ASSERT_EQUAL(sp_profile_merge(&all, &one), 0);
            sp_profile_free(&one);
        }
        struct sp_totals totals;
        CU_ASSERT(sp_totals_build(&totals, &all, SP_ALL_RANKS) == 0 && totals.tasks.time.count == tasks);
        sp_totals_free(&totals);

        char *text = sections_of(&all, round % 4 < 2 ? SP_SECTIONS_ALL : SP_SECTIONS_DEFAULT, round % 2);
        CU_ASSERT(!strstr(text, " nan") && !strstr(text, "-nan") && !strstr(text, "inf"));
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
            CU_ASSERT(sp_text_width(line) <= 100);
        free(text);
        sp_profile_free(&all);
    }
}

static void a_sentence_breaks_a_long_name_and_keeps_a_path_whole(void)
{
    for (int length = 90; length <= 300; length++) {
        for (int is_path = 0; is_path <= 1; is_path++) {
            char word[301];
            snprintf(word, sizeof word, "%c%0*d", is_path ? '/' : '0', length - 1, 0);
            struct sp_profile profile = {0};
            sp_profile_add_note(&profile, "The kernel %s is slow.", word);
            char *text = text_of(&profile, false), *note = strstr(text, "The kernel");
            REQUIRE(note);
            CU_ASSERT(!is_path || strstr(note, word));
            int zeros = 0;
            for (const char *c = note; *c; c++)
                zeros += *c == '0';
            CU_ASSERT_EQUAL(zeros, length - is_path);
            for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
                CU_ASSERT(sp_text_width(line) <= 100 || (is_path && strcmp(line + 2, word) == 0));
            free(text);
            sp_profile_free(&profile);
        }
    }
}

/* Runs of spaces and line breaks count as one space. */
static bool says_in(const struct sp_profile *profile, unsigned sections, const char *words)
{
    char *text = sections_of(profile, sections, false), *end = text;
    for (const char *c = text; *c; c++)
        if (!strchr(" \n", *c) || (end > text && end[-1] != ' '))
            *end++ = *c == '\n' ? ' ' : *c;
    *end = 0;
    bool found = strstr(text, words);
    free(text);
    return found;
}

static bool says(const struct sp_profile *profile, const char *words)
{
    return says_in(profile, SP_SECTIONS_ALL, words);
}

static json_t *json_of(const struct sp_profile *profile)
{
    FILE *file = tmpfile();
    REQUIRE(file && sp_report_json(file, &(struct sp_report){.profile = profile}) == 0);
    rewind(file);
    json_t *report = json_loadf(file, 0, NULL);
    fclose(file);
    return report;
}

static void add_tasks(struct sp_profile *profile, int rank, const char *name, int count, double time,
                      double flops)
{
    sp_profile_rank(profile, rank);
    struct sp_task_place place = {.rank = rank,
                                  .kernel = sp_profile_kernel(profile, "generic", 0),
                                  .region = sp_profile_timer(profile, SP_REGION, SP_NONE, "step"),
                                  .iteration = SP_NONE,
                                  .name = name};
    while (count-- > 0)
        sp_profile_add_task(profile, &place, &(struct sp_task_sample){.time = time, .flops = flops});
}

static void names_split_a_kernel_over_the_ranks(void)
{
    struct sp_profile profile = {0};
    add_tasks(&profile, 0, "assemble", 20, 1, 0);
    add_tasks(&profile, 1, "solve", 6, 10, 0);
    add_tasks(&profile, 1, "assemble", 10, 1, 0);
    add_tasks(&profile, 1, NULL, 5, 2, 0);
    CU_ASSERT(says(&profile, "generic 41 100 s 100.0%"));
    CU_ASSERT(says(&profile, "\"solve\" 6 60.0 s 60.0% 10.0 s 0 10.0 s 10.0 s \"assemble\" 30 30.0 s 30.0%"));
    CU_ASSERT(says(&profile, "(other tasks) 5 10.0 s 10.0% 2.00 s - - -"));

    json_t *report = json_of(&profile);
    const char *name = "";
    int all = 0, solves = 0;
    CU_ASSERT(json_unpack(report, "{s[{si s[{ss si} {} !]} !]}", "kernels", "count", &all, "names", "name",
                          &name, "count", &solves) == 0);
    CU_ASSERT(all == 41 && solves == 6 && strcmp(name, "solve") == 0);
    json_decref(report);
    sp_profile_free(&profile);
}

static void a_name_for_each_task_splits_nothing(void)
{
    struct sp_profile profile = {0};
    for (char name[] = "a"; *name <= 'z'; ++*name)
        add_tasks(&profile, 0, name, 1, 1, 0);
    CU_ASSERT(says(&profile, "generic 26 ") && !says(&profile, "\"a\""));
    sp_profile_free(&profile);
}

/* The mean of these tasks' rates is 4.75 GFlop/s; their flops over their time are 11 / 5. */
static void a_kernel_and_a_region_of_the_same_tasks_have_one_rate(void)
{
    struct sp_profile profile = {0};
    add_tasks(&profile, 0, NULL, 1, 1, 9e9);
    add_tasks(&profile, 0, NULL, 1, 4, 2e9);
    add_tasks(&profile, 0, NULL, 1, 3, 0);
    CU_ASSERT(says(&profile, "1.00 s 4.00 s 2.20 4.25") && says(&profile, "step 3 8.00 s 2.20 "));
    sp_profile_free(&profile);
}

/* The worker has a total of 100 s, in which it runs one task. */
static struct sp_worker *add_busy_worker(struct sp_profile *profile, int rank, int id, const char *kernel,
                                         double time, double flops)
{
    sp_profile_rank(profile, rank)->wall = 100;
    struct sp_worker *worker = sp_profile_worker(profile, rank, id);
    REQUIRE(worker);
    worker->total = 100;
    worker->time[SP_WORKER_EXECUTING] = time;
    struct sp_task_place place = {.rank = rank,
                                  .worker = id,
                                  .kernel = sp_profile_kernel(profile, kernel, 0),
                                  .region = sp_profile_timer(profile, SP_REGION, SP_NONE, kernel),
                                  .iteration = sp_profile_iteration(profile, SP_NONE, (uint64_t)id)};
    sp_profile_add_task(profile, &place, &(struct sp_task_sample){.time = time, .flops = flops});
    return worker;
}

static void many_workers_kernels_and_ranks_fit_a_screen(void)
{
    for (int ranks = 1; ranks <= 100; ranks *= 10) {
        struct sp_profile profile = {.world_size = ranks};
        for (int i = 0; i < ranks * 48; i++) {
            char kernel[16];
            snprintf(kernel, sizeof kernel, "k%d", i % 300);
            add_busy_worker(&profile, i / 48, i % 48, kernel, i == 7 ? 2 : 50, 0);
        }
        char *text = sections_of(&profile, SP_SECTIONS_DEFAULT, false);
        size_t lines = 0;
        for (const char *c = text; *c; c++)
            lines += *c == '\n';
        CU_ASSERT(lines > 20 && lines <= 60);
        free(text);
        const char *least = ranks == 1 ? " 100 s 2.0% " : " 0 all 48 4800 s 49.0% ";
        CU_ASSERT(says_in(&profile, SP_SECTIONS_DEFAULT, least));
        sp_profile_free(&profile);
    }
}

static void the_rate_says_what_it_covers_and_an_absent_rank_counts_as_0(void)
{
    struct sp_profile profile = {.world_size = 2};
    add_busy_worker(&profile, 0, 0, "rated", 20, 500e9);
    add_busy_worker(&profile, 1, 0, "other", 60, 0);
    CU_ASSERT(says(&profile,
                   "5.00 GFlop/s over the wall time, counting only the tasks with known flops: 25.0% "
                   "of the busy time, in 1 of 2 kernels"));
    CU_ASSERT(says(&profile, "other 2 30.0 s 0 0 60.0 s 1 100.0% rated 2 10.0 s 0 1 20.0 s 0 100.0%"));
    CU_ASSERT(says_in(&profile, SP_SECTIONS_DEFAULT, "other 1 60.0 s 75.0% 60.0 s 0 - 100.0%"));
    sp_profile_free(&profile);
}

static void a_workers_time_has_the_words_of_the_account(void)
{
    struct sp_profile profile = {0};
    struct sp_worker *worker = add_busy_worker(&profile, 0, 0, "gemm", 50, 50 * 10e9);
    CU_ASSERT(says(&profile, "efficiency not known worker 0 100 s 50.0% 50.0%"));
    worker->idle_scheduling = 4;
    worker->idle_dependencies = 8;
    worker->idle_submission = 7;
    worker->idle_communication = worker->idle_tail = worker->idle_throttle = worker->idle_waits = 0;
    struct sp_rank *rank = profile.ranks.items;
    rank->before_tasks = 20;
    rank->after_tasks = 5;
    rank->peak_gflops = 40;
    rank->peak_resident = 388e6;
    CU_ASSERT(
        says(&profile,
             "efficiency serial parallelism scheduling runtime worker 0 100 s 50.0% 25.0% 15.0% 4.0% 6.0%"));
    CU_ASSERT(
        says_in(&profile, SP_SECTIONS_DEFAULT, "GFlop/s of peak gemm 1 50.0 s 100.0% 50.0 s 0 10.0 25.0%"));
    CU_ASSERT(says_in(&profile, SP_SECTIONS_DEFAULT, "Peak memory 388 MB"));
    sp_profile_free(&profile);
}

static struct sp_rank *add_unended_rank(struct sp_profile *profile, int number, double age)
{
    struct sp_rank *rank = sp_profile_rank(profile, number);
    REQUIRE(rank);
    rank->complete = false;
    rank->waiting_tasks = 30;
    rank->host = sp_profile_text(profile, "elsewhere");
    rank->pid = getpid();
    rank->stored_at = (double)time(NULL) - age;
    return rank;
}

static void a_hung_job_of_many_ranks_is_told_briefly(void)
{
    struct sp_profile profile = {0};
    for (int rank = 0; rank < 4000; rank++) {
        add_unended_rank(&profile, rank, 1)->missed_tasks = rank < 3 ? 2 : -1;
        if (rank != 7)
            sp_profile_add_running(&profile, &(struct sp_running_task){rank, 1, rank == 99 ? "stuck" : "gemm",
                                                                       NULL, rank == 99 ? 50 : 2});
    }
    profile.ranks.items[5].stored_at = 86400;
    CU_ASSERT(says(&profile, "3999 tasks were running (the longest: stuck for 50.0 s), and 120000 were "
                             "waiting. Warning: starprof missed 6 of"));
    CU_ASSERT(says(&profile, "Rank 7 had tasks waiting and none running."));
    CU_ASSERT(says(&profile, "at 1970-01-02 00:00:00 UTC, and has since been killed"));
    char *text = text_of(&profile, false);
    CU_ASSERT(strlen(text) < 2000);
    free(text);

    json_t *report = json_of(&profile);
    int waiting = 0, rank = 0, worker = 0;
    double time = 0;
    CU_ASSERT(json_unpack(report, "{si s[{si si sf}]}", "waiting_tasks", &waiting, "running", "rank", &rank,
                          "worker", &worker, "time_s", &time) == 0);
    CU_ASSERT(waiting == 120000 && rank == 99 && worker == 1 && time == 50);
    CU_ASSERT_EQUAL(json_array_size(json_object_get(report, "running")), 3999);
    json_decref(report);
    sp_profile_free(&profile);
}

static void a_process_runs_only_if_it_exists_here_and_stores(void)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    struct sp_profile profile = {0};
    struct sp_rank *rank = add_unended_rank(&profile, 0, -30);
    CU_ASSERT(says(&profile, "No task was running, and 30 were waiting") && !says(&profile, "still runs"));
    rank->host = sp_profile_text(&profile, host);
    CU_ASSERT(says(&profile, "still runs"));
    rank->stored_at -= 3600;
    CU_ASSERT(says(&profile, "killed or suspended"));
    rank->pid = INT32_MAX - 1; /* above any that Linux gives */
    CU_ASSERT(says(&profile, "is gone"));

    pid_t zombie = fork();
    if (!zombie)
        _exit(0);
    REQUIRE(zombie > 0 && waitid(P_PID, (id_t)zombie, &(siginfo_t){0}, WEXITED | WNOWAIT) == 0);
    rank->pid = zombie;
    rank->stored_at += 3600;
    CU_ASSERT(says(&profile, "is gone"));
    waitpid(zombie, NULL, 0);
    sp_profile_free(&profile);
}

static void figures_keep_three_digits(void)
{
    static const struct {
        enum sp_unit unit;
        double number;
        const char *text;
    } cases[] = {{SP_UNIT_SECONDS, 0, "0"},
                 {SP_UNIT_SECONDS, 4.2e-8, "42 ns"},
                 {SP_UNIT_SECONDS, 1.234e-3, "1.23 ms"},
                 {SP_UNIT_SECONDS, 0.9996, "1.00 s"},
                 {SP_UNIT_SECONDS, 86400, "86400 s"},
                 {SP_UNIT_BYTES, 999, "999 B"},
                 {SP_UNIT_BYTES, 4194304, "4.19 MB"},
                 {SP_UNIT_SHARE, 0.931, "93.1%"},
                 {SP_UNIT_NUMBER, 41.43, "41.4"},
                 {SP_UNIT_NUMBER, 9.996, "10.0"},
                 {SP_UNIT_NUMBER, INFINITY, "-"}};
    for (size_t i = 0; i < SP_LENGTH(cases); i++)
        CU_ASSERT_STRING_EQUAL(sp_shown(cases[i].unit, cases[i].number).text, cases[i].text);
    struct sp_cell largest = {.known = true, .count = UINT64_MAX};
    CU_ASSERT_STRING_EQUAL(sp_cell_shown(SP_UNIT_COUNT, &largest).text, "18446744073709551615");
}

UNIT_MAIN(UNIT(regions_meet_by_path_in_any_order),
          UNIT(any_report_fits_100_columns_and_has_only_finite_figures),
          UNIT(a_sentence_breaks_a_long_name_and_keeps_a_path_whole),
          UNIT(names_split_a_kernel_over_the_ranks), UNIT(a_name_for_each_task_splits_nothing),
          UNIT(a_kernel_and_a_region_of_the_same_tasks_have_one_rate),
          UNIT(many_workers_kernels_and_ranks_fit_a_screen),
          UNIT(the_rate_says_what_it_covers_and_an_absent_rank_counts_as_0),
          UNIT(a_workers_time_has_the_words_of_the_account), UNIT(a_hung_job_of_many_ranks_is_told_briefly),
          UNIT(a_process_runs_only_if_it_exists_here_and_stores), UNIT(figures_keep_three_digits))
