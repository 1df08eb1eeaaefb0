/*
 * Arithmetic on doubles that raises no floating-point flag, not even FE_INEXACT, and so cannot trap. It is
 * for paths that are too hot for core/base/guard.h.
 */
#ifndef SP_CORE_BASE_FLAGLESS_H
#define SP_CORE_BASE_FLAGLESS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

enum {
    SP_FRACTION_BITS = 52,
    SP_EXPONENT_MASK = 0x7ff,
    SP_EXPONENT_BIAS = 1023,
    SP_SUM_EXTRA_BITS = 9 /* a sum has so many more digits than a double */
};

static inline uint64_t sp_bits_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static inline bool sp_flagless_is_finite(double number)
{
    return (sp_bits_of(number) >> SP_FRACTION_BITS & SP_EXPONENT_MASK) != SP_EXPONENT_MASK;
}

/* A sum of finite doubles, which starts as all zeros. Subnormal terms count as 0. */
struct sp_flagless_sum {
    int64_t digits;
    int exponent; /* with a double's bias */
};

static inline int64_t sp_shifted_down(int64_t digits, int places)
{
    return places < 63 ? digits >> places : 0;
}

static inline void sp_flagless_add(struct sp_flagless_sum *sum, double term)
{
    const uint64_t leading_one = UINT64_C(1) << SP_FRACTION_BITS;
    const int64_t limit = INT64_C(1) << 62;
    uint64_t bits = sp_bits_of(term);
    int exponent = (int)(bits >> SP_FRACTION_BITS & SP_EXPONENT_MASK);
    if (!exponent)
        return;
    int64_t digits = (int64_t)((leading_one | (bits & (leading_one - 1))) << SP_SUM_EXTRA_BITS);
    if (exponent > sum->exponent || !sum->digits) {
        sum->digits = sum->digits ? sp_shifted_down(sum->digits, exponent - sum->exponent) : 0;
        sum->exponent = exponent;
    }
    digits = sp_shifted_down(digits, sum->exponent - exponent);
    sum->digits += bits >> 63 ? -digits : digits;
    if (sum->digits >= limit || sum->digits <= -limit) {
        sum->digits /= 2;
        sum->exponent++;
    }
}

/* This one rounds: call it inside a guard. */
static inline double sp_sum_value(struct sp_flagless_sum sum)
{
    return ldexp((double)sum.digits, sum.exponent - SP_EXPONENT_BIAS - SP_FRACTION_BITS - SP_SUM_EXTRA_BITS);
}

/* Rounded down, to a quarter of a nanosecond or to what a double holds. For less than 68 years. */
static inline double sp_flagless_seconds(struct timespec time)
{
    uint64_t fixed_point = (uint64_t)time.tv_sec << 32 | ((uint64_t)time.tv_nsec << 32) / 1000000000;
    int excess_bits = 63 - SP_FRACTION_BITS - __builtin_clzll(fixed_point | 1);
    if (excess_bits > 0)
        fixed_point = fixed_point >> excess_bits << excess_bits;
    return (double)(int64_t)fixed_point * 0x1p-32;
}

#endif
