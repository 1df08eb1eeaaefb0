#include "tool/report/html/document.h"

#include "core/base/text.h"

#include <string.h>

enum {
    LAYOUT = JSON_COMPACT | JSON_REAL_PRECISION(12)
};

static json_t *escaped(const char *text, const char *also)
{
    if (!text)
        return json_null();
    char *line = sp_text_escaped(text, also);
    json_t *value = json_string(line);
    free(line);
    return value;
}

json_t *sp_html_name(const char *name)
{
    return escaped(name, "\\");
}

json_t *sp_html_sentence(const char *text)
{
    return escaped(text, "");
}

json_t *sp_html_taken_name(char *name)
{
    json_t *value = name ? sp_html_name(name) : NULL;
    free(name);
    return value;
}

static json_t *layout_number(json_t *layouts, const char *type, const struct sp_json_member *members)
{
    size_t place = 0;
    for (; place < json_array_size(layouts); place++)
        if (strcmp(json_string_value(json_object_get(json_array_get(layouts, place), "type")), type) == 0)
            return sp_json_count(place);
    json_t *names = json_array();
    for (; members->key; members++)
        names = sp_json_append(names, json_string(members->key));
    json_t *layout = SP_JSON_OBJECT({"type", json_string(type)}, {"fields", names});
    return json_array_append_new(layouts, layout) ? NULL : sp_json_count(place);
}

json_t *sp_html_record(json_t *layouts, const char *type, const struct sp_json_member *members)
{
    size_t count = 0;
    for (size_t i = 0; members[i].key; i++)
        if (!json_is_integer(members[i].value) || json_integer_value(members[i].value))
            count = i + 1;
    json_t *record = sp_json_append(json_array(), layout_number(layouts, type, members));
    for (size_t i = 0; members[i].key; i++)
        if (i < count)
            record = sp_json_append(record, members[i].value);
        else
            json_decref(members[i].value);
    return record;
}

static json_t *cell_of(json_t *layouts, enum sp_unit unit, const struct sp_cell *cell)
{
    if (!cell->known)
        return json_null();
    if (unit == SP_UNIT_TEXT)
        return SP_HTML_RECORD(layouts, "name", {"text", sp_html_name(cell->text)},
                              {"depth", json_integer(cell->indent)});
    return SP_HTML_RECORD(
        layouts, "figure", {"text", json_string(sp_cell_shown(unit, cell).text)},
        {"value", unit == SP_UNIT_COUNT ? sp_json_count(cell->count) : sp_json_real(cell->number)});
}

static json_t *column_of(json_t *layouts, const struct sp_table *table, size_t index)
{
    const struct sp_column *column = &table->columns[index];
    json_t *cells = json_array();
    for (size_t row = 0; row < sp_table_rows(table); row++)
        cells = sp_json_append(cells, cell_of(layouts, column->unit, sp_table_cell(table, row, index)));
    return SP_JSON_OBJECT({"heading", sp_html_sentence(column->heading)},
                          {"key", sp_html_sentence(column->key)},
                          {"isText", json_boolean(column->unit == SP_UNIT_TEXT)}, {"cells", cells});
}

static json_t *table_of(json_t *layouts, const struct sp_table *table)
{
    json_t *columns = json_array(), *remarks = json_array();
    for (size_t column = 0; column < table->column_count; column++)
        if (sp_table_shows(table, column))
            columns = sp_json_append(columns, column_of(layouts, table, column));
    SP_EACH (remark, table->remarks)
        remarks = sp_json_append(remarks, sp_html_sentence(*remark));
    return SP_JSON_OBJECT({"name", json_string(table->name)}, {"title", json_string(table->title)},
                          {"columns", columns}, {"remarks", remarks},
                          {"command", sp_html_sentence(table->command)});
}

json_t *sp_html_tables(json_t *layouts, struct sp_tables *tables)
{
    json_t *list = tables->failed ? NULL : json_array();
    SP_EACH (table, tables->list)
        if (list)
            list = sp_json_append(list, table_of(layouts, table));
    sp_tables_free(tables);
    return list;
}

/* Only "<" can end a script element, or change how its end is found. In JSON it stands only in strings. */
static const char less_than[] = "\\u003c";

static int write_script_text(const char *text, size_t length, void *stream)
{
    for (const char *end = text + length; text < end; text++)
        if (*text == '<' ? fputs(less_than, stream) < 0 : putc_unlocked(*text, stream) < 0)
            return -1;
    return 0;
}

static int count_script_text(const char *text, size_t length, void *size)
{
    for (const char *end = text + length; text < end; text++)
        *(size_t *)size += *text == '<' ? sizeof less_than - 1 : 1;
    return 0;
}

size_t sp_html_size(const json_t *value)
{
    size_t size = 0;
    json_dump_callback(value, count_script_text, &size, LAYOUT);
    return size;
}

int sp_html_write(FILE *stream, json_t *data)
{
    if (!data)
        return -ENOMEM;
    locale_t locale = sp_locale_enter();
    errno = ENOMEM;
    bool failed = fputs((const char *)sp_html_head, stream) < 0 ||
                  json_dump_callback(data, write_script_text, stream, LAYOUT) ||
                  fputs((const char *)sp_html_tail, stream) < 0 || fflush(stream);
    int status = failed ? -errno : 0;
    sp_locale_leave(locale);
    json_decref(data);
    return status;
}
