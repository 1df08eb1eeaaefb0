/* Merging profiles, their totals, and the text that shows them. */
#include "base/text.h"
#include "report/report.h"
#include "unit.h"

#include <math.h>
#include <string.h>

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
            worker->time[state] = random_size(seed);
        sp_worker_limit(worker, worker->total);
    }
    uint32_t region = SP_NONE;
    for (uint64_t i = 0; i < tasks; i++) {
        double time = random_size(seed), flops = 1e9 * random_size(seed);
        struct sp_kernel_part part = {.rank = rank, .worker = (int)unit_random(seed, 3)};
        sp_kernel_figures_add(&part.figures, time, flops, 1e6 * random_size(seed));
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

static char *text_of(const struct sp_profile *profile, bool per_rank)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    REQUIRE(out);
    CU_ASSERT_EQUAL(
        sp_report_print(
            out, &(struct sp_report){.profile = profile, .sections = SP_SECTIONS_ALL, .per_rank = per_rank}),
        0);
    fclose(out);
    return text;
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

        char *text = text_of(&all, round % 2);
        CU_ASSERT(!strstr(text, " nan") && !strstr(text, "-nan") && !strstr(text, "inf"));
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
            CU_ASSERT(sp_text_width(line) <= 100);
        free(text);
        sp_profile_free(&all);
    }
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
          UNIT(any_report_fits_100_columns_and_has_only_finite_figures), UNIT(figures_keep_three_digits))
