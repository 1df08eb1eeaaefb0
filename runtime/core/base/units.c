#include "core/base/units.h"

#include "core/base/text.h"

#include <math.h>
#include <stdio.h>

/* Three significant digits, and more only before the point. */
static void print_number(struct sp_shown *shown, double number, const char *suffix)
{
    double size = fabs(number);
    if (size >= 1e7 || (size < 0.001 && size > 0))
        snprintf(shown->text, sizeof shown->text, "%.*e%s", size < 1 ? 0 : 2, number, suffix);
    else
        snprintf(shown->text, sizeof shown->text, "%.*f%s",
                 size >= 99.95 || size == 0 ? 0
                 : size >= 9.995            ? 1
                 : size >= 0.09995          ? 2
                                            : 3,
                 number, suffix);
}

/* `number` is in the first of the units, and each next one is a thousand times larger. */
static void print_scaled(struct sp_shown *shown, double number, const char *const *units)
{
    for (; units[1] && fabs(number) >= 999.5; units++)
        number /= 1000;
    print_number(shown, number, *units);
}

struct sp_shown sp_shown(enum sp_unit unit, double number)
{
    struct sp_shown shown = {"-"};
    if (!isfinite(number))
        return shown;
    locale_t locale = sp_locale_enter();
    if (unit == SP_UNIT_SECONDS && fabs(number) < 1e-6)
        snprintf(shown.text, sizeof shown.text, fabs(number) < 5e-10 ? "0" : "%.0f ns", 1e9 * number);
    else if (unit == SP_UNIT_SECONDS)
        print_scaled(&shown, 1e6 * number, (const char *[]){" us", " ms", " s", NULL});
    else if (unit == SP_UNIT_BYTES && fabs(number) >= 1000)
        print_scaled(&shown, number / 1000, (const char *[]){" kB", " MB", " GB", " TB", NULL});
    else if (unit == SP_UNIT_BYTES || unit == SP_UNIT_COUNT)
        snprintf(shown.text, sizeof shown.text, "%.0f%s", number, unit == SP_UNIT_BYTES ? " B" : "");
    else if (unit == SP_UNIT_SHARE)
        snprintf(shown.text, sizeof shown.text, "%.1f%%", 100 * number);
    else
        print_number(&shown, number, "");
    sp_locale_leave(locale);
    return shown;
}
