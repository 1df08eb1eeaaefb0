#include "core/model/moments.h"
#include "unit.h"

#include <math.h>

static void equal_samples_have_no_deviation(void)
{
    struct sp_moments moments = {0};
    for (int i = 0; i < 10; i++)
        sp_moments_add(&moments, 33.3);
    CU_ASSERT_EQUAL(sp_moments_mean(&moments), 33.3);
    CU_ASSERT_EQUAL(sp_moments_deviation(&moments), 0);
}

static void a_large_offset_does_not_cancel(void)
{
    struct sp_moments moments = {0};
    for (int i = 0; i < 1000; i++)
        sp_moments_add(&moments, 1e9 + (i % 2 ? 1 : -1));
    CU_ASSERT_DOUBLE_EQUAL(sp_moments_deviation(&moments), 1, 1e-6);
}

static void merged_pieces_equal_the_two_pass_formula(void)
{
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        double samples[100], mean = 0, squares = 0, min = INFINITY, max = -INFINITY;
        size_t count = 1 + unit_random(&seed, 100);
        struct sp_moments pieces[4] = {{0}}, all = {0};
        for (size_t i = 0; i < count; i++) {
            samples[i] = 100 * unit_uniform(&seed) - 20;
            sp_moments_add(&pieces[unit_random(&seed, 4)], samples[i]);
            mean += samples[i] / (double)count;
            min = fmin(min, samples[i]);
            max = fmax(max, samples[i]);
        }
        for (size_t i = 0; i < count; i++)
            squares += (samples[i] - mean) * (samples[i] - mean);
        for (int i = 0; i < 4; i++)
            sp_moments_merge(&all, &pieces[i]);
        CU_ASSERT(all.count == count && all.min == min && all.max == max);
        CU_ASSERT_DOUBLE_EQUAL(sp_moments_mean(&all), mean, 1e-10);
        CU_ASSERT_DOUBLE_EQUAL(sp_moments_deviation(&all), sqrt(squares / (double)count), 1e-10);
    }
}

static void what_is_not_known_is_nan(void)
{
    struct sp_moments empty = {0};
    CU_ASSERT(isnan(sp_moments_mean(&empty)) && isnan(sp_moments_deviation(&empty)));
    CU_ASSERT(isnan(sp_ratio(1, 0)) && isnan(sp_ratio(NAN, 1)) && isnan(sp_ratio(1e300, 1e-300)));
    CU_ASSERT_EQUAL(sp_ratio(1, 4), 0.25);
}

UNIT_MAIN(UNIT(equal_samples_have_no_deviation), UNIT(a_large_offset_does_not_cancel),
          UNIT(merged_pieces_equal_the_two_pass_formula), UNIT(what_is_not_known_is_nan))
