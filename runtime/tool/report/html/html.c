/* The page of one run. */
#include "tool/report/html/html.h"

#include "tool/report/html/parts.h"

enum {
    MOST_DATA_BYTES = 9500000, /* with the scripts and the style, under 10 MB */
    LEAST_TIMELINE_BYTES = 2000000
};

static json_t *tables_of(const struct sp_page *page)
{
    struct sp_tables tables = {0};
    tables.failed = sp_report_tables(&tables, page->report) != 0;
    return sp_html_tables(page->layouts, &tables);
}

static json_t *causes(void)
{
    json_t *list = json_array();
    for (int cause = 0; cause < SP_CAUSES; cause++)
        list = sp_json_append(
            list, json_pack("{ssss}", "name", sp_cause_names[cause], "meaning", sp_cause_meanings[cause]));
    return list;
}

static json_t *run_of(const struct sp_page *page)
{
    const struct sp_profile *profile = page->profile;
    const struct sp_totals *totals = page->totals;
    bool lacks_memory = page->report->sections & SP_SECTION_TRANSFERS && totals->tasks.time.count &&
                        !profile->memory_nodes.count;
    const char *command = profile->ranks.count ? profile->ranks.items[0].command : NULL;
    return SP_JSON_OBJECT(
        {"command", sp_html_sentence(command)}, {"wall", sp_json_real(totals->wall)},
        {"tasks", sp_json_count(totals->tasks.time.count)}, {"flops", sp_json_real(totals->tasks.flops)},
        {"flopsCover", sp_json_real(sp_ratio(totals->tasks.flops_time, sp_moments_sum(&totals->tasks.time)))},
        {"lacksMemory", json_boolean(lacks_memory)}, {"workers", sp_json_count(totals->workers.count)},
        {"ranks", sp_json_count(profile->ranks.count)});
}

/* Takes over `data`. The timeline gets the room that the other parts leave. */
static json_t *add_timeline(json_t *data, const struct sp_page *page)
{
    if (!json_object_set_new(data, "curves", sp_html_curves(page))) {
        size_t room = (size_t)sp_later(MOST_DATA_BYTES - (int64_t)sp_html_size(data), LEAST_TIMELINE_BYTES);
        if (!json_object_set_new(data, "timeline", sp_html_timeline(page, room)))
            return data;
    }
    json_decref(data);
    return NULL;
}

static json_t *if_traced(const struct sp_page *page, json_t *(*part)(const struct sp_page *page))
{
    return page->trace ? part(page) : json_array();
}

/* That of a traced run is in its diagnosis. */
static json_t *account_without_trace(const struct sp_page *page)
{
    if (page->report->analysis || !(page->report->sections & SP_SECTION_DIAGNOSIS))
        return json_null();
    struct sp_verdict verdict;
    json_t *account =
        sp_judge_profile(&verdict, page->profile) ? NULL : sp_html_account(page, &verdict.account);
    sp_findings_free(&verdict.findings);
    return account;
}

/* `shown` has the tasks that the page draws. It is the page itself, unless the run is large. */
static json_t *data_of(const struct sp_page *page, const struct sp_page *shown)
{
    const struct sp_report *report = page->report;
    bool diagnosis = report->analysis && report->sections & SP_SECTION_DIAGNOSIS;
    bool workers = report->sections & SP_SECTION_WORKERS;
    bool flames = shown->trace && report->sections & SP_SECTION_FUNCTIONS;
    json_t *data = SP_JSON_OBJECT(
        {"kind", json_string("run")}, {"layouts", json_incref(page->layouts)}, {"run", run_of(page)},
        {"isTraced", json_boolean(report->analysis)}, {"causes", causes()}, {"tables", tables_of(page)},
        {"account", account_without_trace(page)},
        {"diagnosis", diagnosis ? sp_html_diagnosis(page, report->analysis) : json_null()},
        {"bars",
         workers && page->totals->tasks.time.count ? sp_html_worker_bars(page, page->analysis) : json_null()},
        {"stages", page->analysis ? sp_html_stages(page) : json_array()},
        {"iterations", if_traced(page, sp_html_iterations)}, {"regions", if_traced(page, sp_html_regions)},
        {"kernels", if_traced(page, sp_html_kernels)},
        {"flames", flames ? sp_html_flames(shown) : json_null()}, {"traffic", sp_html_traffic(page)},
        {"timeline", json_null()});
    return data && workers && shown->trace ? add_timeline(data, shown) : data;
}

static int write_page(FILE *stream, const struct sp_report *report, const struct sp_trace *trace,
                      const struct sp_analysis *analysis)
{
    struct sp_totals totals;
    struct sp_page page = {
        .report = report, .profile = report->profile, .totals = &totals, .layouts = json_array()};
    struct sp_page shown = page;
    if (analysis && analysis->task_count) {
        page.analysis = report->analysis;
        shown.analysis = analysis;
        shown.trace = trace;
        shown.linked = calloc(trace ? trace->tasks.count : 1, sizeof *shown.linked);
    }
    bool failed = sp_totals_build(&totals, report->profile, SP_ALL_RANKS) || (shown.trace && !shown.linked);
    int status =
        sp_html_write(stream, failed ? NULL : data_of(analysis == report->analysis ? &shown : &page, &shown));
    free(shown.linked);
    json_decref(page.layouts);
    sp_totals_free(&totals);
    return status;
}

int sp_report_html(FILE *stream, const struct sp_report *report, const struct sp_trace *trace)
{
    return write_page(stream, report, report->analysis && report->analysis->is_summed ? NULL : trace,
                      report->analysis);
}

int sp_report_html_of_large(FILE *stream, const struct sp_report *report, const struct sp_trace *part,
                            const struct sp_analysis *analysis_of_part)
{
    return write_page(stream, report, part, analysis_of_part);
}
