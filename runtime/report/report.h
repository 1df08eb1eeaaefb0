/* A report: the sections that a user asks for, built as tables from a snapshot or a stored profile. */
#ifndef SP_REPORT_REPORT_H
#define SP_REPORT_REPORT_H

#include "report/render/text.h"
#include "report/sections/request.h"

#include <stdio.h>

/* Appends the report's tables, leaving out those with nothing to show. Gives 0 or -ENOMEM. */
int sp_report_tables(struct sp_tables *tables, const struct sp_report *report);

/* Prints the report as text, in one write. Gives 0 or a negative errno. */
int sp_report_print(FILE *stream, const struct sp_report *report);

#endif
