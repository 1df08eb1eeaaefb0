#include "tool/report/csv.h"

#include "core/base/text.h"

#include <inttypes.h>
#include <string.h>

static bool needs_apostrophe(const char *text)
{
    /* A spreadsheet may trim the field first. */
    char first = text[strspn(text, " \t\r\n")];
    return *text == '\'' || (first && strchr("=+-@", first));
}

void sp_csv_text(FILE *stream, const char *text)
{
    if (!text)
        return;
    /* Semicolons and tabs separate fields for some readers. */
    bool quoted = !*text || strpbrk(text, ",\"\r\n;\t") || *text == ' ' || text[strlen(text) - 1] == ' ';
    if (quoted)
        fputc('"', stream);
    if (needs_apostrophe(text))
        fputc('\'', stream);
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        fwrite(text, 1, (size_t)(quote - text), stream);
        fputs("\"\"", stream);
    }
    fputs(text, stream);
    if (quoted)
        fputc('"', stream);
}

static void write_cell(FILE *stream, enum sp_unit unit, const struct sp_cell *cell)
{
    if (!cell->known)
        return;
    if (unit == SP_UNIT_TEXT)
        sp_csv_text(stream, cell->text);
    else if (unit == SP_UNIT_COUNT)
        fprintf(stream, "%" PRIu64, cell->count);
    else
        fprintf(stream, "%.15g", cell->number);
}

/* Row 0 is the keys. */
static void write_line(FILE *stream, const struct sp_table *table, size_t line)
{
    const char *separator = "";
    for (size_t i = 0; i < table->column_count; i++) {
        const struct sp_column *column = &table->columns[i];
        if (!column->key)
            continue;
        fputs(separator, stream);
        separator = ",";
        if (line)
            write_cell(stream, column->unit, sp_table_cell(table, line - 1, i));
        else
            sp_csv_text(stream, column->key);
    }
    fputc('\n', stream);
}

int sp_csv_table(FILE *stream, const struct sp_table *table)
{
    locale_t locale = sp_locale_enter();
    for (size_t line = 0; line <= sp_table_rows(table) && !ferror(stream); line++)
        write_line(stream, table, line);
    sp_locale_leave(locale);
    return fflush(stream) || ferror(stream) ? -(errno ? errno : EIO) : 0;
}

bool sp_csv_has_rows(const struct sp_table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].key)
            return sp_table_rows(table) > 0;
    return false;
}
