/*
 * What every kind of page is made of: fixed scripts around JSON data. That JSON is not public: it only has to
 * agree with page/written.d.ts. Functions give a new value, or NULL without memory.
 */
#ifndef SP_TOOL_REPORT_HTML_DOCUMENT_H
#define SP_TOOL_REPORT_HTML_DOCUMENT_H

#include "tool/report/json.h"

/* The page before and after its data, as strings. */
extern const unsigned char sp_html_head[], sp_html_tail[];

/* A user's name on one line, and distinct from every other. Both give null for NULL. */
json_t *sp_html_name(const char *name);
json_t *sp_html_sentence(const char *text);

/* The same as sp_html_name for a text in new memory, which it frees. NULL stands for lack of memory. */
json_t *sp_html_taken_name(char *name);

/* Frees the tables. */
json_t *sp_html_tables(json_t *layouts, struct sp_tables *tables);

/*
 * A record is an object of {"name", new value} pairs, for what a page has thousands of. It is written as a
 * list of its values, less any zeros at the end, after the place of its type and names in `layouts`, a JSON
 * list. page/data.js makes it an object again. All records of one type must have the same names.
 */
#define SP_HTML_RECORD(layouts, type, ...)                                                                   \
    sp_html_record((layouts), (type), (struct sp_json_member[]){__VA_ARGS__, {NULL, NULL}})
json_t *sp_html_record(json_t *layouts, const char *type, const struct sp_json_member *members);

/* The bytes that the value takes in the page. */
size_t sp_html_size(const json_t *value);

/* Releases the data. Gives 0 or a negative errno. */
int sp_html_write(FILE *stream, json_t *data);

#endif
