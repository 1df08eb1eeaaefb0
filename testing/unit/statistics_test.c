/* Student's t against closed forms, and the false alarms of tests and rankings on seeded noise. */
#include "tool/analysis/compare/ranking.h"
#include "tool/analysis/compare/statistics.h"
#include "unit.h"

#include <math.h>

static void limits_equal_the_closed_forms(void)
{
    static const double chances[] = {0.5, 0.05, 1e-3, 1e-6, 1e-9};
    for (size_t i = 0; i < SP_LENGTH(chances); i++) {
        double chance = chances[i], product = chance * (2 - chance);
        double one = 1 / tan(M_PI * chance / 2), two = (1 - chance) * sqrt(2 / product);
        double four = 2 * sqrt(cos(acos(sqrt(product)) / 3) / sqrt(product) - 1);
        CU_ASSERT_DOUBLE_EQUAL(sp_student_limit(chance, 1) / one, 1, 1e-6);
        CU_ASSERT_DOUBLE_EQUAL(sp_student_limit(chance, 2) / two, 1, 1e-6);
        CU_ASSERT_DOUBLE_EQUAL(sp_student_limit(chance, 4) / four, 1, 1e-6);
    }
    /* Many degrees of freedom give the normal distribution, from the safe side. */
    double chance = erfc(sp_student_limit(0.05, 1e4) / M_SQRT2);
    CU_ASSERT(chance > 0.049 && chance < 0.05);
}

static struct sp_moments moments_of(const double *samples, size_t count)
{
    struct sp_moments moments = {0};
    while (count--)
        sp_moments_add(&moments, *samples++);
    return moments;
}

static void margins_equal_the_formulas(void)
{
    struct sp_moments low = moments_of((double[]){9, 10, 11}, 3),
                      high = moments_of((double[]){19, 20, 21}, 3);
    struct sp_moments steady = moments_of((double[]){5, 5}, 2), lone = moments_of((double[]){7}, 1);
    double two = sp_student_limit(0.05, 2);
    CU_ASSERT_DOUBLE_EQUAL(sp_mean_margin(&low), two / sqrt(3), 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(sp_difference_margin(&low, &high, 1), sp_student_limit(0.05, 4) * sqrt(2.0 / 3),
                           1e-5);
    CU_ASSERT_DOUBLE_EQUAL(sp_difference_margin(&low, &high, 10), sp_student_limit(0.005, 4) * sqrt(2.0 / 3),
                           1e-5);
    CU_ASSERT_DOUBLE_EQUAL(sp_difference_margin(&steady, &low, 1), two / sqrt(3), 1e-5);
    CU_ASSERT_DOUBLE_EQUAL(sp_difference_margin(&lone, &low, 1), two * sqrt(1 + 1.0 / 3), 1e-5);
    struct sp_pool pool = {0};
    sp_pool_add(&pool, &low);
    sp_pool_add(&pool, &high);
    CU_ASSERT_DOUBLE_EQUAL(sp_pooled_margin(&low, &high, &pool, 1), sp_difference_margin(&low, &high, 1),
                           1e-5);
    CU_ASSERT_DOUBLE_EQUAL(sp_pooled_margin(&lone, &lone, &pool, 1), sp_student_limit(0.05, 4) * M_SQRT2,
                           1e-5);
    CU_ASSERT_EQUAL(sp_difference_margin(&steady, &steady, 1), 0);
    CU_ASSERT(isnan(sp_mean_margin(&lone)) && isnan(sp_difference_margin(&lone, &lone, 1)));
}

/* A time around `usual`. Skewed noise has a long tail upwards, as a disturbed machine gives. */
static double noisy(double usual, double spread, bool skewed, uint64_t *seed)
{
    double exponential = -log(1 - unit_uniform(seed));
    double noise = skewed ? exponential - 1 : sqrt(2 * exponential) * cos(2 * M_PI * unit_uniform(seed));
    return usual * (1 + spread * noise);
}

static void one_equal_pair_in_twenty_is_a_false_alarm(void)
{
    static const struct {
        int runs[2];
        double spreads[2];
    } cases[] = {{{3, 3}, {0.1, 0.1}}, {{5, 5}, {0.1, 0.1}}, {{5, 10}, {0.1, 0.02}}, {{1, 8}, {0.1, 0.1}}};
    uint64_t seed = 1;
    for (size_t i = 0; i < SP_LENGTH(cases); i++) {
        int alarms = 0, covered = 0;
        for (int pair = 0; pair < 4000; pair++) {
            struct sp_moments sides[2] = {0};
            for (int side = 0; side < 2; side++)
                for (int run = 0; run < cases[i].runs[side]; run++)
                    sp_moments_add(&sides[side], noisy(1, cases[i].spreads[side], false, &seed));
            alarms += fabs(sides[0].mean - sides[1].mean) > sp_difference_margin(&sides[0], &sides[1], 1);
            covered += fabs(sides[1].mean - 1) <= sp_mean_margin(&sides[1]);
        }
        CU_ASSERT(alarms > 100 && alarms < 250);
        CU_ASSERT(covered > 3750 && covered < 3850);
    }
}

static struct sp_sweep sweep_of(size_t configurations)
{
    struct sp_sweep sweep = {.repeats = 5};
    for (size_t i = 0; i < configurations; i++)
        REQUIRE(sp_sweep_add_value(&sweep, "N", (char[]){(char)('a' + i), 0}) == 0);
    return sweep;
}

#define ADD_TRIAL(sweep, ...) REQUIRE(sp_sweep_add_trial((sweep), &(struct sp_trial){__VA_ARGS__}) == 0)

/* Sweeps of five rounds, in which the last configurations take a third longer and the first may be noisier.
 */
struct noise {
    size_t configurations, slow;
    double spread, first_spread;
    bool skewed;
};

enum {
    SWEEPS = 1000
};

/* Gives the share of sweeps that call an equal configuration slower, and that of the slow ones found. */
static double false_alarms(struct noise noise, double *found)
{
    uint64_t seed = 2;
    size_t alarms = 0, rightly = 0, first_slow = noise.configurations - noise.slow;
    for (int i = 0; i < SWEEPS; i++) {
        struct sp_sweep sweep = sweep_of(noise.configurations);
        for (size_t run = 0; run < noise.configurations * sweep.repeats; run++) {
            size_t which = run % noise.configurations;
            double time = noisy(which < first_slow ? 1 : 4.0 / 3, which ? noise.spread : noise.first_spread,
                                noise.skewed, &seed);
            ADD_TRIAL(&sweep, .configuration = which, .wall = time, .makespan = time);
        }
        struct sp_ranking ranking;
        REQUIRE(sp_rank_sweep(&ranking, &sweep) == 0);
        size_t wrongly = 0;
        SP_EACH (row, ranking.rows)
            *(row->configuration < first_slow ? &wrongly : &rightly) += row->standing == SP_STANDING_SLOWER;
        alarms += wrongly > 0;
        sp_array_free(&ranking.rows);
        sp_sweep_free(&sweep);
    }
    *found = sp_ratio((double)rightly, (double)(noise.slow * SWEEPS));
    return (double)alarms / SWEEPS;
}

static void a_sweep_rarely_invents_a_difference_and_finds_a_large_one(void)
{
    double found;
    /* 1,000 sweeps tell a rate of 5% to within 1.5%. */
    for (int skewed = 0; skewed <= 1; skewed++) {
        CU_ASSERT(false_alarms((struct noise){2, 0, 0.05, 0.05, skewed}, &found) < 0.065);
        CU_ASSERT(false_alarms((struct noise){12, 0, 0.05, 0.05, skewed}, &found) < 0.065);
        /* Five runs often miss the long tail of one configuration that is far noisier than the rest. */
        CU_ASSERT(false_alarms((struct noise){6, 0, 0.01, 0.1, skewed}, &found) < (skewed ? 0.15 : 0.065));
        CU_ASSERT(false_alarms((struct noise){12, 3, 0.05, 0.05, skewed}, &found) < 0.065 && found > 0.95);
    }
}

static void failures_come_last_and_the_usual_loss_is_named(void)
{
    struct sp_sweep sweep = sweep_of(4);
    ADD_TRIAL(&sweep, .configuration = 0, .failure = "Aborted");
    ADD_TRIAL(&sweep, .configuration = 1, .wall = 3, .makespan = 2, .loss = "waits", .loss_cost = 1);
    ADD_TRIAL(&sweep, .configuration = 1, .wall = 3, .makespan = 2, .loss = "waits", .loss_cost = 0.5);
    ADD_TRIAL(&sweep, .configuration = 1, .failure = "Killed");
    ADD_TRIAL(&sweep, .configuration = 1, .wall = 3, .makespan = 2, .loss = "tail", .loss_cost = 2);
    ADD_TRIAL(&sweep, .configuration = 3, .wall = 9, .makespan = 1);
    struct sp_ranking ranking;
    REQUIRE(sp_rank_sweep(&ranking, &sweep) == 0);
    const struct sp_ranked *rows = ranking.rows.items;
    CU_ASSERT(rows[0].configuration == 3 && rows[1].configuration == 1 && rows[2].configuration == 0);
    CU_ASSERT(rows[1].standing == SP_STANDING_SLOWER && rows[2].standing == SP_STANDING_NONE);
    CU_ASSERT(rows[1].failures == 1 && rows[1].failed_round == 2 && rows[1].time.count == 3);
    CU_ASSERT_STRING_EQUAL(rows[1].loss, "waits");
    CU_ASSERT_DOUBLE_EQUAL(rows[1].loss_cost, 0.75, 1e-12);
    CU_ASSERT_PTR_EQUAL(ranking.shorter_wall, &rows[1]);
    sp_array_free(&ranking.rows);

    /* One run without a trace leaves only the wall time to rank by. */
    ADD_TRIAL(&sweep, .configuration = 2, .wall = 4, .makespan = NAN);
    REQUIRE(sp_rank_sweep(&ranking, &sweep) == 0);
    CU_ASSERT(!ranking.traced && ranking.rows.items->configuration == 1);
    sp_array_free(&ranking.rows);
    sp_sweep_free(&sweep);
}

UNIT_MAIN(UNIT(limits_equal_the_closed_forms), UNIT(margins_equal_the_formulas),
          UNIT(one_equal_pair_in_twenty_is_a_false_alarm),
          UNIT(a_sweep_rarely_invents_a_difference_and_finds_a_large_one),
          UNIT(failures_come_last_and_the_usual_loss_is_named))
