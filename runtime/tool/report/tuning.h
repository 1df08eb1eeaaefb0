/* The result of a search for settings, as text and JSON. */
#ifndef SP_TOOL_REPORT_TUNING_H
#define SP_TOOL_REPORT_TUNING_H

#include "tool/report/sweep.h"

/* Adds the sentences of the result to the last table. */
void sp_tuning_remarks(struct sp_tables *tables, const struct sp_sweep *sweep);

/* The lines to paste, or NULL if the search gives the user nothing to set. */
const char *sp_tuning_script(const struct sp_sweep *sweep);

/* Gives 0 or a negative errno. */
int sp_tuning_print(FILE *stream, const struct sp_ranked_sweep *shown, bool as_json);

#endif
