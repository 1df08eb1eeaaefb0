/* CSV as RFC 4180 has it, in UTF-8, with lines that end in a line feed. */
#ifndef SP_TOOL_REPORT_CSV_H
#define SP_TOOL_REPORT_CSV_H

#include "core/render/table.h"

#include <stdio.h>

/*
 * Writes one text field, quoted if it must be; NULL is an empty field. A text that a spreadsheet would run as
 * a formula gets an apostrophe in front, and so does one that starts with an apostrophe, to stay distinct.
 */
void sp_csv_text(FILE *stream, const char *text);

/* Writes the columns that have a key, under a line of the keys. Gives 0 or a negative errno. */
int sp_csv_table(FILE *stream, const struct sp_table *table);

/* Whether the table has such a column, and a row. */
bool sp_csv_has_rows(const struct sp_table *table);

#endif
