#include "core/base/flagless.h"
#include "core/base/guard.h"
#include "unit.h"

#include <errno.h>

static void whole_numbers_add_up_exactly(void)
{
    uint64_t seed = 5;
    struct sp_flagless_sum sum = {0};
    int64_t expected = 0;
    for (int i = 0; i < 10000; i++) {
        int64_t term = (int64_t)unit_random(&seed, UINT64_C(1) << unit_random(&seed, 38));
        term *= unit_random(&seed, 3) ? 1 : -1;
        sp_flagless_add(&sum, (double)term);
        expected += term;
        REQUIRE(sp_sum_value(sum) == (double)expected);
    }
}

static void fractions_of_any_size_add_up_closely_and_raise_no_flag(void)
{
    uint64_t seed = 6;
    for (int round = 0; round < 200; round++) {
        int scale = (int)unit_random(&seed, 1800) - 900;
        struct sp_flagless_sum sum = {0};
        long double expected = 0;
        for (int i = 0; i < 100; i++) {
            volatile double term = ldexp(unit_uniform(&seed), scale + (int)unit_random(&seed, 80));
            feclearexcept(FE_ALL_EXCEPT);
            sp_flagless_add(&sum, term);
            REQUIRE(!fetestexcept(FE_ALL_EXCEPT));
            expected += term;
        }
        CU_ASSERT(fabsl(sp_sum_value(sum) - expected) <= 1e-15L * expected);
    }
}

static void seconds_are_close_and_raise_no_flag(void)
{
    uint64_t seed = 7;
    for (int i = 0; i < 10000; i++) {
        volatile time_t whole = (time_t)unit_random(&seed, UINT64_C(1) << unit_random(&seed, 32));
        long fraction = (long)unit_random(&seed, 1000000000);
        feclearexcept(FE_ALL_EXCEPT);
        volatile double seconds = sp_flagless_seconds((struct timespec){whole, fraction});
        REQUIRE(!fetestexcept(FE_ALL_EXCEPT));
        CU_ASSERT(fabsl(seconds - (whole + fraction / 1e9L)) <= 3e-10L + 3e-16L * whole);
    }
}

static void a_guard_lends_the_default_state_and_gives_the_old_one_back(void)
{
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_DIVBYZERO);
    fesetround(FE_DOWNWARD);
    errno = EDOM;
    {
        SP_GUARD_BLOCK;
        CU_ASSERT_EQUAL(fegetround(), FE_TONEAREST);
        feraiseexcept(FE_INVALID);
        errno = ENOENT;
    }
    CU_ASSERT(errno == EDOM && fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO && fegetround() == FE_DOWNWARD);
    fesetenv(FE_DFL_ENV);
}

UNIT_MAIN(UNIT(whole_numbers_add_up_exactly), UNIT(fractions_of_any_size_add_up_closely_and_raise_no_flag),
          UNIT(seconds_are_close_and_raise_no_flag),
          UNIT(a_guard_lends_the_default_state_and_gives_the_old_one_back))
