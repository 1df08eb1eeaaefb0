/* The report as JSON. Its keys are public: see docs/format.md. */
#ifndef SP_REPORT_JSON_H
#define SP_REPORT_JSON_H

#include "report/report.h"
#include "store/fields.h"

/* The value of the key "format". It goes up only if a key changes its meaning. */
#define SP_REPORT_FORMAT 1

/* Always has every section, summed over the ranks. Gives 0 or a negative errno. */
int sp_report_json(FILE *stream, const struct sp_report *report);

/* Prints the value, indented, and releases it. NULL stands for lack of memory. 0 or a negative errno. */
int sp_json_print(FILE *stream, json_t *value);

/* Appends the item and gives back the list. If either is NULL, releases the other and gives NULL. */
json_t *sp_json_append(json_t *list, json_t *item);

#endif
