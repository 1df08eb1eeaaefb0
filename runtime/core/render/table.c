#include "core/render/table.h"

#include "core/base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static struct sp_table *current(struct sp_tables *tables)
{
    return tables->failed ? NULL : &tables->list.items[tables->list.count - 1];
}

void sp_tables_begin(struct sp_tables *tables, const char *name, const char *title,
                     const struct sp_column *columns, size_t column_count)
{
    struct sp_table *table = tables->failed ? NULL : sp_array_push(&tables->list);
    if (table)
        *table =
            (struct sp_table){.name = name, .title = title, .columns = columns, .column_count = column_count};
    tables->failed = !table;
}

static void add(struct sp_tables *tables, struct sp_cell cell)
{
    struct sp_table *table = current(tables);
    struct sp_cell *added = table ? sp_array_push(&table->cells) : NULL;
    if (added)
        *added = cell;
    tables->failed = !added;
}

/* Takes over `text`, which is NULL if there was no memory for it. */
static void add_text(struct sp_tables *tables, unsigned indent, char *text)
{
    tables->failed |= !text;
    add(tables, (struct sp_cell){.known = true, .indent = (unsigned char)indent, .text = text});
    if (tables->failed)
        free(text);
}

void sp_cell_unknown(struct sp_tables *tables)
{
    add(tables, (struct sp_cell){.known = false});
}

void sp_cell_indented(struct sp_tables *tables, unsigned indent, const char *text)
{
    if (text)
        add_text(tables, indent, strdup(text));
    else
        sp_cell_unknown(tables);
}

void sp_cell_text(struct sp_tables *tables, const char *text)
{
    sp_cell_indented(tables, 0, text);
}

void sp_cell_format(struct sp_tables *tables, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_text(tables, 0, sp_text_vformat(format, arguments));
    va_end(arguments);
}

void sp_cell_count(struct sp_tables *tables, uint64_t count)
{
    add(tables, (struct sp_cell){.known = true, .count = count});
}

void sp_cell_index(struct sp_tables *tables, int64_t count)
{
    add(tables, (struct sp_cell){.known = count >= 0, .count = (uint64_t)count});
}

void sp_cell_number(struct sp_tables *tables, double number)
{
    add(tables, (struct sp_cell){.known = isfinite(number), .number = number});
}

void sp_cell_figure(struct sp_tables *tables, double value)
{
    const struct sp_table *table = current(tables);
    if (table && table->columns[table->cells.count % table->column_count].unit == SP_UNIT_COUNT)
        sp_cell_index(tables, value >= 0 && value < 0x1p63 ? (int64_t)value : -1);
    else
        sp_cell_number(tables, value);
}

void sp_row_end(struct sp_tables *tables)
{
    for (struct sp_table *table; (table = current(tables)) && table->cells.count % table->column_count;)
        sp_cell_unknown(tables);
}

void sp_tables_remark(struct sp_tables *tables, const char *format, ...)
{
    struct sp_table *table = current(tables);
    char **remark = table ? sp_array_push(&table->remarks) : NULL;
    if (remark) {
        va_list arguments;
        va_start(arguments, format);
        *remark = sp_text_vformat(format, arguments);
        va_end(arguments);
    }
    tables->failed = !remark || !*remark;
}

void sp_tables_command(struct sp_tables *tables, const char *command)
{
    struct sp_table *table = current(tables);
    if (table && command) {
        free(table->command);
        table->command = strdup(command);
    }
    tables->failed = !table || !table->command;
}

void sp_tables_drop_empty(struct sp_tables *tables)
{
    size_t kept = 0;
    SP_EACH (table, tables->list)
        if (table->cells.count || table->remarks.count || table->command)
            tables->list.items[kept++] = *table;
    tables->list.count = kept;
}

void sp_tables_free(struct sp_tables *tables)
{
    SP_EACH (table, tables->list) {
        for (size_t i = 0; i < table->cells.count; i++)
            if (table->cells.items[i].known && table->columns[i % table->column_count].unit == SP_UNIT_TEXT)
                free(table->cells.items[i].text);
        SP_EACH (remark, table->remarks)
            free(*remark);
        free(table->command);
        sp_array_free(&table->cells);
        sp_array_free(&table->remarks);
    }
    sp_array_free(&tables->list);
    tables->failed = false;
}

bool sp_table_shows(const struct sp_table *table, size_t column)
{
    for (size_t row = 0; table->columns[column].heading && row < sp_table_rows(table); row++)
        if (sp_table_cell(table, row, column)->known)
            return true;
    return false;
}

struct sp_shown sp_cell_shown(enum sp_unit unit, const struct sp_cell *cell)
{
    if (!cell->known || unit != SP_UNIT_COUNT)
        return sp_shown(unit, cell->known ? cell->number : NAN);
    struct sp_shown figure;
    snprintf(figure.text, sizeof figure.text, "%" PRIu64, cell->count);
    return figure;
}
