#include "report/html/html.h"

#include "base/clock.h"
#include "base/text.h"
#include "report/html/parts.h"

#include <math.h>

enum {
    MOST_DATA_BYTES = 9500000, /* with the scripts and the style, under 10 MB */
    LEAST_TIMELINE_BYTES = 2000000,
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

static json_t *sentence(const char *text)
{
    return escaped(text, "");
}

/* What a reader sees, and then the depth of a name or the value of a figure. */
static json_t *cell_of(enum sp_unit unit, const struct sp_cell *cell)
{
    if (!cell->known)
        return json_null();
    if (unit == SP_UNIT_TEXT)
        return json_pack("[oi]", sp_html_name(cell->text), cell->indent);
    return json_pack("[so]", sp_cell_shown(unit, cell).text,
                     unit == SP_UNIT_COUNT ? sp_json_count(cell->count) : sp_json_real(cell->number));
}

static json_t *column_of(const struct sp_table *table, size_t index)
{
    const struct sp_column *column = &table->columns[index];
    json_t *cells = json_array();
    for (size_t row = 0; row < sp_table_rows(table); row++)
        cells = sp_json_append(cells, cell_of(column->unit, sp_table_cell(table, row, index)));
    return SP_JSON_OBJECT({"heading", json_string(column->heading)}, {"key", sp_json_text(column->key)},
                          {"isText", json_boolean(column->unit == SP_UNIT_TEXT)}, {"cells", cells});
}

static json_t *table_of(const struct sp_table *table)
{
    json_t *columns = json_array(), *remarks = json_array();
    for (size_t column = 0; column < table->column_count; column++)
        if (sp_table_shows(table, column))
            columns = sp_json_append(columns, column_of(table, column));
    SP_EACH (remark, table->remarks)
        remarks = sp_json_append(remarks, sentence(*remark));
    return SP_JSON_OBJECT({"name", json_string(table->name)}, {"title", json_string(table->title)},
                          {"columns", columns}, {"remarks", remarks}, {"command", sentence(table->command)});
}

static json_t *tables_of(const struct sp_report *report)
{
    struct sp_tables tables = {0};
    json_t *list = sp_report_tables(&tables, report) ? NULL : json_array();
    SP_EACH (table, tables.list)
        if (list)
            list = sp_json_append(list, table_of(table));
    sp_tables_free(&tables);
    return list;
}

static json_t *diagnosis_of(const struct sp_analysis *analysis)
{
    json_t *findings = json_array(), *caveats = json_array();
    SP_EACH (finding, analysis->findings)
        findings = sp_json_append(
            findings, SP_JSON_OBJECT({"sentence", sentence(finding->sentence)},
                                     {"isHealthy", json_boolean(finding->kind == SP_FINDING_HEALTHY)}));
    SP_EACH (caveat, analysis->caveats)
        caveats = sp_json_append(caveats, sentence(*caveat));
    return SP_JSON_OBJECT(
        {"findings", findings}, {"caveats", caveats}, {"split", sp_html_split(analysis, &analysis->split)},
        {"makespan", sp_json_real(analysis->makespan)},
        {"criticalPath", sp_json_real(analysis->critical_path)},
        {"areaBound", sp_json_real(analysis->area_bound)}, {"tasks", sp_json_count(analysis->task_count)});
}

static json_t *causes(void)
{
    json_t *list = json_array();
    for (int cause = 0; cause < SP_CAUSES; cause++)
        list = sp_json_append(
            list, json_pack("{ssss}", "name", sp_cause_names[cause], "meaning", sp_cause_meanings[cause]));
    return list;
}

static json_t *run_of(const struct sp_profile *profile, const struct sp_totals *totals)
{
    const char *command = profile->ranks.count ? profile->ranks.items[0].command : NULL;
    return SP_JSON_OBJECT(
        {"command", sentence(command)}, {"wall", sp_json_real(totals->wall)},
        {"tasks", sp_json_count(totals->tasks.time.count)}, {"flops", sp_json_real(totals->tasks.flops)},
        {"workers", sp_json_count(totals->workers.count)}, {"ranks", sp_json_count(profile->ranks.count)});
}

/* What to add to an iteration's start to find it on the timeline, whose clock is the trace's. */
static double iteration_origin(const struct sp_report *report, const struct sp_trace *trace)
{
    double in_profile = INFINITY, in_trace = INFINITY;
    SP_EACH (iteration, report->profile->iterations)
        if (iteration->tasks.count)
            in_profile = fmin(in_profile, iteration->tasks.first_start);
    SP_EACH (task, trace->tasks)
        if (task->kind == SP_TASK_EXECUTED && task->iteration != SP_NONE)
            in_trace = fmin(in_trace, sp_seconds(task->start));
    return in_trace - in_profile;
}

/* Takes over `data`. The timeline gets the room that the other parts leave. */
static json_t *add_timeline(json_t *data, const struct sp_report *report, const struct sp_trace *trace)
{
    if (!json_object_set_new(data, "ready", sp_html_ready_tasks(report, trace)) &&
        !json_object_set_new(data, "iterationOrigin", sp_json_real(iteration_origin(report, trace)))) {
        size_t room = (size_t)sp_later(MOST_DATA_BYTES - (int64_t)sp_html_size(data), LEAST_TIMELINE_BYTES);
        if (!json_object_set_new(data, "timeline", sp_html_timeline(report, trace, room)))
            return data;
    }
    json_decref(data);
    return NULL;
}

static json_t *data_of(const struct sp_report *report, const struct sp_totals *totals,
                       const struct sp_trace *trace)
{
    const struct sp_analysis *analysis = report->analysis;
    bool has_tasks = analysis && analysis->task_count;
    bool diagnosis = analysis && report->sections & SP_SECTION_DIAGNOSIS;
    bool workers = report->sections & SP_SECTION_WORKERS;
    bool histograms = has_tasks && report->sections & SP_SECTION_KERNELS;
    json_t *data = SP_JSON_OBJECT(
        {"run", run_of(report->profile, totals)}, {"isTraced", json_boolean(analysis)}, {"causes", causes()},
        {"tables", tables_of(report)}, {"diagnosis", diagnosis ? diagnosis_of(analysis) : json_null()},
        {"bars", workers && totals->tasks.time.count ? sp_html_worker_bars(report, totals) : json_null()},
        {"histograms", histograms ? sp_html_histograms(report, totals, trace) : json_null()},
        {"timeline", json_null()});
    return data && workers && has_tasks ? add_timeline(data, report, trace) : data;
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

static int write_page(FILE *stream, const json_t *data)
{
    locale_t locale = sp_locale_enter();
    errno = ENOMEM;
    bool failed = fputs((const char *)sp_html_head, stream) < 0 ||
                  json_dump_callback(data, write_script_text, stream, LAYOUT) ||
                  fputs((const char *)sp_html_tail, stream) < 0 || fflush(stream);
    int status = failed ? -errno : 0;
    sp_locale_leave(locale);
    return status;
}

int sp_report_html(FILE *stream, const struct sp_report *report, const struct sp_trace *trace)
{
    struct sp_totals totals;
    json_t *data =
        sp_totals_build(&totals, report->profile, SP_ALL_RANKS) ? NULL : data_of(report, &totals, trace);
    int status = data ? write_page(stream, data) : -ENOMEM;
    json_decref(data);
    sp_totals_free(&totals);
    return status;
}
