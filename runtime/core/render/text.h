/* Tables as aligned text. */
#ifndef SP_CORE_RENDER_TEXT_H
#define SP_CORE_RENDER_TEXT_H

#include "core/render/table.h"

#include <stdio.h>

/* Prints tables, aligned in 100 columns, which only a command or a path passes. Gives 0 or a negative errno.
 */
int sp_tables_print(FILE *stream, const struct sp_tables *tables);

/* How many lines that would print; 0 without memory. */
size_t sp_tables_lines(const struct sp_tables *tables);

#endif
