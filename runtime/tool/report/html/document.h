/*
 * What every kind of page is made of: fixed scripts around JSON data. That JSON is not public: it only has to
 * agree with the scripts in the same file. Functions give a new value, or NULL without memory.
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
json_t *sp_html_tables(struct sp_tables *tables);

/* Appends integers to a list, as sp_json_append does a value. */
#define SP_HTML_APPEND(list, ...)                                                                            \
    sp_html_append((list), (const json_int_t[]){__VA_ARGS__}, SP_LENGTH(((json_int_t[]){__VA_ARGS__})))
json_t *sp_html_append(json_t *list, const json_int_t *numbers, size_t count);

/* The bytes that the value takes in the page. */
size_t sp_html_size(const json_t *value);

/* Releases the data. Gives 0 or a negative errno. */
int sp_html_write(FILE *stream, json_t *data);

#endif
