/* A report's tables as rows and columns, built once. Text, CSV and HTML render them. */
#ifndef SP_CORE_RENDER_TABLE_H
#define SP_CORE_RENDER_TABLE_H

#include "core/base/array.h"
#include "core/base/message.h"
#include "core/base/units.h"

#include <stdbool.h>

struct sp_column {
    const char *heading; /* for a reader; NULL leaves the column to CSV */
    const char *key;     /* for CSV, as in "time_mean_s"; NULL leaves the column to readers */
    enum sp_unit unit;
};

struct sp_cell {
    bool known;
    unsigned char indent; /* levels of a tree */
    union {
        char *text; /* raw: the renderer escapes it */
        uint64_t count;
        double number;
    };
};

struct sp_table {
    const char *name;  /* "kernels": its CSV file, its HTML anchor */
    const char *title; /* "Kernels"; NULL for remarks that only text shows */
    const struct sp_column *columns;
    size_t column_count;
    SP_ARRAY(struct sp_cell) cells; /* row by row */
    SP_ARRAY(char *) remarks;       /* sentences that stand under the table; it may have these and no row */
    char *command;
};

/*
 * A list of tables, written cell by cell. Running out of memory sets `failed` and makes further calls do
 * nothing, so check it once at the end. Zeroed is empty.
 */
struct sp_tables {
    bool failed;
    SP_ARRAY(struct sp_table) list;
};

/* Starts the next table. The name, the title and the columns are not copied. */
void sp_tables_begin(struct sp_tables *tables, const char *name, const char *title,
                     const struct sp_column *columns, size_t column_count);

/* Each adds the next cell, to suit its column's unit. NULL and what is not finite are unknown. */
void sp_cell_text(struct sp_tables *tables, const char *text);
void sp_cell_indented(struct sp_tables *tables, unsigned indent, const char *text);
void sp_cell_format(struct sp_tables *tables, const char *format, ...) SP_PRINTF(2);
void sp_cell_count(struct sp_tables *tables, uint64_t count);
void sp_cell_index(struct sp_tables *tables, int64_t count);  /* a count that is unknown if negative */
void sp_cell_number(struct sp_tables *tables, double number); /* seconds, a share, a number or bytes */
void sp_cell_figure(struct sp_tables *tables, double value);  /* a number or a count, as the column has it */
void sp_cell_unknown(struct sp_tables *tables);

/* Fills the rest of the row with unknown cells. */
void sp_row_end(struct sp_tables *tables);

void sp_tables_remark(struct sp_tables *tables, const char *format, ...) SP_PRINTF(2);

/* Adds a shell command under the remarks. It is shown on one line, to be copied. */
void sp_tables_command(struct sp_tables *tables, const char *command);

/* Removes the tables that have neither a row nor a remark. */
void sp_tables_drop_empty(struct sp_tables *tables);

void sp_tables_free(struct sp_tables *tables);

static inline size_t sp_table_rows(const struct sp_table *table)
{
    return table->column_count ? table->cells.count / table->column_count : 0;
}

static inline const struct sp_cell *sp_table_cell(const struct sp_table *table, size_t row, size_t column)
{
    return &table->cells.items[row * table->column_count + column];
}

/* Whether a reader is shown the column: it has a heading, and a cell that is known. */
bool sp_table_shows(const struct sp_table *table, size_t column);

struct sp_shown sp_cell_shown(enum sp_unit unit, const struct sp_cell *cell);

#endif
