/* The report as JSON. Its keys are public: see docs/format.md. */
#ifndef SP_TOOL_REPORT_JSON_H
#define SP_TOOL_REPORT_JSON_H

#include "tool/report/report.h"

#include <jansson.h>

/* The value of the key "format". It goes up only if a key changes its meaning. */
#define SP_REPORT_FORMAT 1

/* Always has every section, summed over the ranks. Gives 0 or a negative errno. */
int sp_report_json(FILE *stream, const struct sp_report *report);

/* In movement_json.c: the values of "memory_nodes", and of the analysis's "transfers". NULL without memory.
 */
struct sp_movement_analysis;
json_t *sp_memory_nodes_json(const struct sp_profile *profile);
json_t *sp_movement_json(const struct sp_movement_analysis *movement, const struct sp_profile *profile);

/* Prints the value, indented, and releases it. NULL stands for lack of memory. 0 or a negative errno. */
int sp_json_print(FILE *stream, json_t *value);

/* Appends the item and gives back the list. If either is NULL, releases the other and gives NULL. */
json_t *sp_json_append(json_t *list, json_t *item);

/* An object of {"key", new value} pairs, whose values it takes over. NULL without memory. */
#define SP_JSON_OBJECT(...) sp_json_object((struct sp_json_member[]){__VA_ARGS__, {NULL, NULL}})

struct sp_json_member {
    const char *key;
    json_t *value;
};
json_t *sp_json_object(const struct sp_json_member *members);

/* New values that are null for what is not known. NULL without memory. */
json_t *sp_json_real(double number);
json_t *sp_json_tally(int64_t count);
json_t *sp_json_text(const char *text);

/* Exact below 2^63, where Jansson's integers end. */
json_t *sp_json_count(uint64_t count);

/* Takes over the kernel's object, and adds what its samples and its tasks' lines say. */
json_t *sp_json_with_hotspots(json_t *object, const struct sp_profile *profile,
                              const struct sp_kernel *kernel);

/* The value of the key "sampling". */
json_t *sp_json_sampling(const struct sp_profile *profile);

/* Where the program made its blocking calls; empty without a trace. */
json_t *sp_json_waiting_lines(const struct sp_profile *profile);

/* Paths as lists, outermost first; empty for SP_NONE. */
json_t *sp_json_region_path(const struct sp_profile *profile, uint32_t region);
json_t *sp_json_iteration_path(const struct sp_profile *profile, uint32_t iteration);

#endif
