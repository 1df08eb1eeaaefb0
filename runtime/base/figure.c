#include "base/figure.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>

/* Three significant digits, and more only before the point. */
static void print_number(struct sp_figure *figure, double number, const char *suffix)
{
    double size = fabs(number);
    if (size >= 1e7 || (size < 0.001 && size > 0))
        snprintf(figure->text, sizeof figure->text, "%.*e%s", size < 1 ? 0 : 2, number, suffix);
    else
        snprintf(figure->text, sizeof figure->text, "%.*f%s",
                 size >= 99.95 || size == 0 ? 0
                 : size >= 9.995            ? 1
                 : size >= 0.09995          ? 2
                                            : 3,
                 number, suffix);
}

/* `number` is in the first of the units, and each next one is a thousand times larger. */
static void print_scaled(struct sp_figure *figure, double number, const char *const *units)
{
    for (; units[1] && fabs(number) >= 999.5; units++)
        number /= 1000;
    print_number(figure, number, *units);
}

struct sp_figure sp_figure(enum sp_unit unit, double number)
{
    struct sp_figure figure = {"-"};
    if (!isfinite(number))
        return figure;
    locale_t locale = sp_locale_enter();
    if (unit == SP_UNIT_SECONDS && fabs(number) < 1e-6)
        snprintf(figure.text, sizeof figure.text, fabs(number) < 5e-10 ? "0" : "%.0f ns", 1e9 * number);
    else if (unit == SP_UNIT_SECONDS)
        print_scaled(&figure, 1e6 * number, (const char *[]){" us", " ms", " s", NULL});
    else if (unit == SP_UNIT_BYTES && fabs(number) >= 1000)
        print_scaled(&figure, number / 1000, (const char *[]){" kB", " MB", " GB", " TB", NULL});
    else if (unit == SP_UNIT_BYTES || unit == SP_UNIT_COUNT)
        snprintf(figure.text, sizeof figure.text, "%.0f%s", number, unit == SP_UNIT_BYTES ? " B" : "");
    else if (unit == SP_UNIT_SHARE)
        snprintf(figure.text, sizeof figure.text, "%.1f%%", 100 * number);
    else
        print_number(&figure, number, "");
    sp_locale_leave(locale);
    return figure;
}
