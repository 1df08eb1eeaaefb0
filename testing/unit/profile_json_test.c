#include "core/store/profile_json.h"
#include "unit.h"

#include <math.h>
#include <string.h>

static const char *const names[] = {"gemm", "é漢",        "a\"b,c;", "<script>", "%s%n",
                                    "=1+1", "two\nlines", "\xff",    ""};

static const char *any_name(uint64_t *seed)
{
    return names[unit_random(seed, SP_LENGTH(names))];
}

/* Of any size, with every bit of the mantissa in use. */
static double any_real(uint64_t *seed)
{
    return ldexp(unit_uniform(seed) / 3, (int)unit_random(seed, 120) - 60);
}

static uint64_t any_count(uint64_t *seed)
{
    return unit_random(seed, 4) ? 1 + unit_random(seed, (uint64_t)1 << 40)
                                : UINT64_MAX - unit_random(seed, 9);
}

static struct sp_moments any_moments(uint64_t *seed)
{
    return (struct sp_moments){any_count(seed), any_real(seed), any_real(seed), any_real(seed),
                               any_real(seed)};
}

static struct sp_task_figures any_tasks(uint64_t *seed)
{
    return (struct sp_task_figures){any_count(seed), any_real(seed), any_real(seed),
                                    any_real(seed),  any_real(seed), any_real(seed)};
}

static uint32_t any_parent(uint64_t *seed, size_t count)
{
    return count && unit_random(seed, 2) ? (uint32_t)unit_random(seed, count) : SP_NONE;
}

static void add_rank(struct sp_profile *profile, int rank, uint64_t *seed)
{
    struct sp_rank *row = sp_profile_rank(profile, rank);
    struct sp_worker *worker = sp_profile_worker(profile, rank, 1);
    REQUIRE(row && worker);
    row->complete = unit_random(seed, 2);
    row->wall = any_real(seed);
    row->host = sp_profile_text(profile, any_name(seed));
    row->pruning.exec = (int64_t)1 << 40;
    worker->name = sp_profile_text(profile, any_name(seed));
    worker->core = rank;
    worker->time[SP_WORKER_SLEEPING] = any_real(seed);
    worker->off_cpu = any_real(seed);
    worker->cpus = sp_profile_text(profile, "0-3,8");
    row->waiting_tasks = 30;
    sp_profile_add_running(profile, &(struct sp_running_task){rank, 1, any_name(seed), NULL, any_real(seed)});
    sp_profile_add_threads(profile, &(struct sp_threads){rank, SP_ROLE_MPI, NULL, any_real(seed), NAN});
    sp_profile_add_setting(profile, rank, "STARPU_SCHED", any_name(seed));
    sp_profile_add_library(
        profile, rank,
        &(struct sp_library){
            .kind = SP_LIBRARY_BLAS, .name = any_name(seed), .threads = 2, .vector_bits = -1});
    sp_profile_add_bus(profile,
                       &(struct sp_bus){rank, any_name(seed), "RAM", any_count(seed), any_count(seed)});
    sp_profile_add_traffic(profile, &(struct sp_traffic){rank, 0, -1, (int64_t)1 << 50});
    sp_profile_add_note(profile, "%s", any_name(seed));

    for (int i = 0; i < 3; i++) {
        struct sp_kernel_part part = {rank, i, {.time = any_moments(seed), .gflops = any_moments(seed)}};
        for (const struct sp_figure *figure = sp_kernel_figure_list; figure->key; figure++)
            *(double *)((char *)&part.figures + figure->offset) = any_real(seed);
        uint32_t kernel = sp_profile_kernel(profile, any_name(seed), 0xff8000);
        sp_profile_add_kernel_part(profile, kernel, &part);
        sp_profile_add_named_part(profile, kernel,
                                  &(struct sp_named_part){rank, any_name(seed), part.figures});
        struct sp_task_figures tasks = any_tasks(seed);
        uint32_t parent = any_parent(seed, profile->iterations.count);
        sp_profile_add_iteration_tasks(profile, sp_profile_iteration(profile, parent, any_count(seed)),
                                       &tasks);
        struct sp_timer_part timer = {rank,
                                      {any_count(seed), any_moments(seed), any_real(seed), any_real(seed),
                                       any_real(seed), any_real(seed)},
                                      any_tasks(seed)};
        enum sp_timer_kind kind = (enum sp_timer_kind)i;
        parent = kind == SP_REGION ? any_parent(seed, profile->timers[kind].count) : SP_NONE;
        sp_profile_add_timer_part(profile, kind, sp_profile_timer(profile, kind, parent, any_name(seed)),
                                  &timer, any_name(seed));
    }
}

static char *any_profile(struct sp_profile *profile, uint64_t *seed, size_t *length)
{
    profile->run = sp_profile_text(profile, "identity");
    for (int rank = 0, count = 1 + (int)unit_random(seed, 4); rank < count; rank++)
        add_rank(profile, 2 * rank, seed);
    char *text = sp_profile_to_text(profile, length);
    REQUIRE(text);
    return text;
}

/* These structs have no padding and no pointers. */
#define SAME_BITS(a, b) CU_ASSERT(memcmp((const char *)&(a), (const char *)&(b), sizeof(a)) == 0)

static void compare_figures(const struct sp_profile *a, const struct sp_profile *b)
{
    REQUIRE(a->kernels.count == b->kernels.count && a->iterations.count == b->iterations.count);
    for (size_t i = 0; i < a->kernels.count; i++) {
        const struct sp_kernel *left = &a->kernels.items[i], *right = &b->kernels.items[i];
        REQUIRE(left->parts.count == right->parts.count && strcmp(left->name, right->name) == 0);
        for (size_t j = 0; j < left->parts.count; j++)
            SAME_BITS(left->parts.items[j], right->parts.items[j]);
        REQUIRE(left->named.count == right->named.count);
        for (size_t j = 0; j < left->named.count; j++)
            SAME_BITS(left->named.items[j].figures, right->named.items[j].figures);
    }
    for (size_t i = 0; i < a->iterations.count; i++) {
        CU_ASSERT_EQUAL(a->iterations.items[i].number, b->iterations.items[i].number);
        SAME_BITS(a->iterations.items[i].tasks, b->iterations.items[i].tasks);
    }
    for (int kind = 0; kind < SP_TIMER_KINDS; kind++) {
        REQUIRE(a->timers[kind].count == b->timers[kind].count);
        for (size_t i = 0; i < a->timers[kind].count; i++) {
            const struct sp_timer *left = &a->timers[kind].items[i], *right = &b->timers[kind].items[i];
            REQUIRE(left->parts.count == right->parts.count && strcmp(left->unit, right->unit) == 0);
            SAME_BITS(left->parts.items[0].figures, right->parts.items[0].figures);
            SAME_BITS(left->parts.items[0].tasks, right->parts.items[0].tasks);
        }
    }
}

static void a_round_trip_keeps_every_bit(void)
{
    uint64_t seed = 3;
    for (int round = 0; round < 100; round++) {
        struct sp_profile written = {0}, read = {0};
        struct sp_error error;
        size_t length;
        char *text = any_profile(&written, &seed, &length);
        REQUIRE(sp_profile_from_text(text, length, "text", &read, &error) == 0);
        compare_figures(&written, &read);
        CU_ASSERT(isnan(read.workers.items[0].total) && !read.ranks.items[0].scheduler);
        char *again = sp_profile_to_text(&read, &length);
        CU_ASSERT(again && strcmp(text, again) == 0);
        free(again);
        free(text);
        sp_profile_free(&written);
        sp_profile_free(&read);
    }
}

static void digits_are_read_back_to_the_bit(void)
{
    uint64_t seed = 11;
    for (int round = 0; round < 4000; round++) {
        /* The gaps between doubles are narrowest, for their digits, around powers of two and of ten. */
        double kinds[] = {ldexp(1 + unit_uniform(&seed), (int)unit_random(&seed, 200) - 140),
                          ldexp(1, (int)unit_random(&seed, 2098) - 1074),
                          pow(10, (double)unit_random(&seed, 60) - 40),
                          (double)unit_random(&seed, 1000) / 1e9};
        double number = kinds[round % 4];
        for (uint64_t steps = unit_random(&seed, 4), up = unit_random(&seed, 2); steps > 0; steps--)
            number = nextafter(number, up ? INFINITY : -INFINITY);
        struct sp_profile written = {.run = "digits", .world_size = 1};
        struct sp_profile read = {0};
        sp_profile_rank(&written, 0)->wall = number;
        size_t length;
        char *text = sp_profile_to_text(&written, &length);
        REQUIRE(sp_profile_from_text(text, length, "text", &read, &(struct sp_error){""}) == 0);
        REQUIRE(read.ranks.items[0].wall == number);
        free(text);
        sp_profile_free(&written);
        sp_profile_free(&read);
    }
}

static void figures_that_an_older_release_lacks_are_unknown(void)
{
    struct sp_profile profile = {0};
    FILE *file = fopen(FIXTURES "/version-1/run-1/rank-0.json", "r");
    REQUIRE(file && sp_profile_read(file, "fixture", &profile, &(struct sp_error){""}) == 0);
    fclose(file);
    const struct sp_worker *worker = profile.workers.items;
    const struct sp_rank *rank = profile.ranks.items;
    CU_ASSERT(worker->total == 0.008076115 && isnan(worker->off_cpu) && !worker->cpus);
    CU_ASSERT(rank->missed_tasks == -1 && rank->waiting_tasks == -1 && isnan(rank->stored_at));
    sp_profile_free(&profile);
}

static void expect_refusal(const char *text, size_t length, int status, const char *cause)
{
    struct sp_profile profile = {0};
    struct sp_error error = {""};
    CU_ASSERT_EQUAL(sp_profile_from_text(text, length, "a.json", &profile, &error), status);
    if (!strstr(error.text, cause))
        printf("\"%s\" lacks \"%s\"\n", error.text, cause);
    CU_ASSERT(strstr(error.text, "a.json") && strstr(error.text, cause));
    sp_profile_free(&profile);
}

static void every_truncation_is_refused(void)
{
    struct sp_profile profile = {0};
    size_t length;
    char *text = any_profile(&profile, &(uint64_t){5}, &length);
    expect_refusal(text, 0, -EINVAL, "is empty");
    for (size_t cut = 1; cut + 1 < length; cut += 7)
        expect_refusal(text, cut, -EINVAL, "cut short");
    free(text);
    sp_profile_free(&profile);
}

static void wrong_values_are_named(void)
{
    static const struct {
        const char *from, *to, *cause;
    } edits[] = {
        {"\"format\":1", "\"format\":2", "newer starprof"},
        {"\"starprof\"", "\"other\"", "not a stored profile"},
        {"\"world_size\":", "\"world_size\":99999999", "world_size"},
        {"\"complete\":", "\"complete\":0,\"x\":", "in ranks[0], \"complete\" must be true or false"},
        {"\"parent\":null", "\"parent\":0", "in iterations[0], \"parent\" must be an earlier row"},
        {"\"count\":", "\"count\":-1,\"x\":", "\"count\" must be a count"},
        {"\"count\":", "\"count\":\"18446744073709551616\",\"x\":", "\"count\" must be a count"},
        {"{\"rank\":0,\"id\"", "{\"rank\":1,\"id\"", "rank 1 is not in"},
        {"\"off_cpu_s\":", "\"off_cpu_s\":true,\"x\":", "in workers[0], \"off_cpu_s\" must be a number"},
        {"\"running\":", "\"running\":3,\"x\":", "\"running\" must be a list"},
        {"\"buses\"", "\"other\"", "\"buses\" must be a list"},
    };
    struct sp_profile profile = {0};
    size_t length;
    char *text = any_profile(&profile, &(uint64_t){7}, &length);
    for (size_t i = 0; i < SP_LENGTH(edits); i++) {
        char *at = strstr(text, edits[i].from), *edited;
        REQUIRE(at && asprintf(&edited, "%.*s%s%s", (int)(at - text), text, edits[i].to,
                               at + strlen(edits[i].from)) > 0);
        expect_refusal(edited, strlen(edited), i ? -EINVAL : -ENOTSUP, edits[i].cause);
        free(edited);
    }
    free(text);
    sp_profile_free(&profile);
}

static void nesting_is_limited(void)
{
    for (int extra = 0; extra <= 2; extra++) {
        struct sp_profile profile = {0}, read = {0};
        uint32_t region = SP_NONE, iteration = SP_NONE;
        for (int i = 0; i < SP_MAX_REGION_DEPTH + (extra == 1); i++)
            region = sp_profile_timer(&profile, SP_REGION, region, "deep");
        for (int i = 0; i < SP_MAX_ITERATION_DEPTH + (extra == 2); i++)
            iteration = sp_profile_iteration(&profile, iteration, 0);
        size_t length;
        char *text = sp_profile_to_text(&profile, &length);
        if (extra)
            expect_refusal(text, length, -EINVAL, extra == 1 ? "regions nest" : "iterations nest");
        else
            CU_ASSERT_EQUAL(sp_profile_from_text(text, length, "a", &read, &(struct sp_error){""}), 0);
        free(text);
        sp_profile_free(&profile);
        sp_profile_free(&read);
    }
}

UNIT_MAIN(UNIT(a_round_trip_keeps_every_bit), UNIT(every_truncation_is_refused), UNIT(wrong_values_are_named),
          UNIT(digits_are_read_back_to_the_bit), UNIT(figures_that_an_older_release_lacks_are_unknown),
          UNIT(nesting_is_limited))
