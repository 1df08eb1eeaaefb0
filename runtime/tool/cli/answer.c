#include "tool/cli/answer.h"

#include "core/base/text.h"
#include "tool/report/json.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

double sp_cli_number(const char *text, char unit)
{
    char *end;
    locale_t locale = sp_locale_enter();
    double number = strtod(text, &end);
    sp_locale_leave(locale);
    if (end == text || !isfinite(number))
        return NAN;
    end += strspn(end, " \t");
    end += unit && tolower((unsigned char)*end) == unit;
    return end[strspn(end, " \t\r\n")] ? NAN : number;
}

int sp_cli_wants_json(const struct sp_arguments *arguments, bool *json)
{
    static const struct sp_choice formats[] = {{"text", false}, {"json", true}, {NULL, 0}};
    unsigned format = false;
    int status = sp_cli_choice(arguments, "format", formats, false, &format);
    *json = format;
    return status;
}

static int write_tables(FILE *stream, const void *what)
{
    const struct sp_tables *tables = what;
    return tables->failed ? -ENOMEM : sp_tables_print(stream, tables);
}

int sp_cli_print_tables(struct sp_tables *tables)
{
    int status = sp_cli_write(NULL, write_tables, tables);
    sp_tables_free(tables);
    return status;
}

static int write_json(FILE *stream, const void *value)
{
    return sp_json_print(stream, (json_t *)value);
}

int sp_cli_print_json(json_t *value)
{
    return sp_cli_write(NULL, write_json, value);
}
