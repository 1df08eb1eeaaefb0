#include "core/store/digits.h"

#include "core/base/text.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    SIGNIFICANT = 17,
    EXACT_POWERS = 28 /* 10^27 is the last that a mantissa of 64 bits holds */
};

char *sp_digits_whole(char *out, uint64_t number)
{
    char digits[20], *end = digits + sizeof digits, *first = end;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return mempcpy(out, first, (size_t)(end - first));
}

/* The number times 10^power, rounded. The error before rounding is a few hundredths of the last digit. */
static uint64_t scaled(double number, int power)
{
    static const long double powers[EXACT_POWERS] = {
        1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
        1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    long double product = number;
    for (; power >= EXACT_POWERS; power -= EXACT_POWERS - 1)
        product *= powers[EXACT_POWERS - 1];
    return (uint64_t)(product * powers[power] + 0.5L);
}

static char *by_printf(char *out, double number)
{
    locale_t locale = sp_locale_enter();
    int length = snprintf(out, SP_MOST_DIGITS, "%.16e", number);
    sp_locale_leave(locale);
    return out + length;
}

char *sp_digits_real(char *out, double number)
{
    bool is_usual = !signbit(number) && number < 0x1p53;
    if (is_usual && number == (double)(int64_t)number)
        return sp_digits_whole(out, (uint64_t)number);
    if (!is_usual || number < 1e-36 || LDBL_MANT_DIG < 64)
        return by_printf(out, number);

    /* This exponent is right or one too low, which gives an 18th digit. */
    int exponent = (int)floor(ilogb(number) * (M_LN2 / M_LN10));
    char *end = sp_digits_whole(out + 1, scaled(number, SIGNIFICANT - 1 - exponent));
    exponent += (int)(end - (out + 1)) - SIGNIFICANT;
    out[0] = out[1];
    out[1] = '.';
    while (end[-1] == '0')
        end--;
    end -= end[-1] == '.';
    *end++ = 'e';
    if (exponent < 0)
        *end++ = '-';
    return sp_digits_whole(end, (uint64_t)(exponent < 0 ? -exponent : exponent));
}
