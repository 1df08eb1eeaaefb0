/* The stages, iterations and regions that a reader can select: when each ran, and where its time went. */
#include "tool/analysis/narrow.h"
#include "tool/graph/rebuild.h"
#include "tool/report/html/parts.h"
#include "tool/report/sections/diagnosis.h"

enum {
    MOST_ITERATIONS = 5000,
    MOST_REGIONS = 1000,
    MOST_REGION_BYTES = 1000000,
    MOST_STAGE_TABLE_BYTES = 250000
};

/* An iteration or a region, with all that is nested in it. */
struct subject {
    uint32_t index; /* in the profile */
    int64_t begin, end;
    size_t tasks;
    double flops;
    struct sp_split split;
};

static void cover(struct subject *subject, int64_t begin, int64_t end)
{
    subject->begin = sp_earlier(subject->begin, begin);
    subject->end = sp_later(subject->end, end);
}

static void include(struct subject *parent, const struct subject *child)
{
    cover(parent, child->begin, child->end);
    parent->tasks += child->tasks;
    parent->flops += child->flops;
}

/* One for each split, with the tasks that were submitted in that very iteration or region. */
static struct subject *list_subjects(const struct sp_trace *trace, const struct sp_split *splits,
                                     size_t count, bool are_regions)
{
    struct subject *subjects = calloc(count + 1, sizeof *subjects);
    if (!subjects)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        subjects[i] = (struct subject){.index = i, .begin = INT64_MAX, .end = INT64_MIN, .split = splits[i]};
    SP_EACH (task, trace->tasks) {
        uint32_t index = are_regions ? task->region : task->iteration;
        if (task->kind == SP_TASK_EXECUTED && index != SP_NONE)
            include(
                &subjects[index],
                &(struct subject){.begin = task->start, .end = task->end, .tasks = 1, .flops = task->flops});
    }
    return subjects;
}

static json_t *subject_json(const struct sp_page *page, const struct subject *subject, char *path)
{
    bool ran = subject->begin <= subject->end;
    return SP_JSON_OBJECT(
        {"name", sp_html_taken_name(path)}, {"begin", ran ? json_integer(subject->begin) : json_null()},
        {"end", ran ? json_integer(subject->end) : json_null()}, {"tasks", sp_json_count(subject->tasks)},
        {"flops", sp_json_real(subject->flops)}, {"split", sp_html_split(page->analysis, &subject->split)});
}

static double lost_time(const struct subject *subject)
{
    double time = 0;
    for (int cause = SP_EXECUTING + 1; cause < SP_CAUSES; cause++)
        time += subject->split.time[cause];
    return time;
}

/* The largest loss first, which puts every iteration after the one that holds it. */
static int compare_losses(const void *left, const void *right)
{
    const struct subject *a = left, *b = right;
    int order = SP_COMPARE(lost_time(b), lost_time(a));
    return order ? order : SP_COMPARE(a->index, b->index);
}

json_t *sp_html_iterations(const struct sp_page *page)
{
    size_t count = page->analysis->iterations.count;
    struct subject *subjects = list_subjects(page->trace, page->analysis->iterations.items, count, false);
    if (!subjects)
        return NULL;
    for (size_t i = count; i-- > 0;) {
        uint32_t parent = page->profile->iterations.items[i].parent;
        if (parent == SP_NONE)
            continue;
        include(&subjects[parent], &subjects[i]);
        for (int cause = 0; cause < SP_CAUSES; cause++)
            subjects[parent].split.time[cause] += subjects[i].split.time[cause];
    }
    qsort(subjects, count, sizeof *subjects, compare_losses);
    json_t *list = json_array();
    for (size_t i = 0; i < count && json_array_size(list) < MOST_ITERATIONS; i++)
        if (subjects[i].tasks)
            list = sp_json_append(
                list, subject_json(page, &subjects[i], sp_iteration_label(page->profile, subjects[i].index)));
    free(subjects);
    return list;
}

json_t *sp_html_regions(const struct sp_page *page)
{
    size_t count = page->analysis->regions.count, bytes = 0;
    struct subject *subjects = list_subjects(page->trace, page->analysis->regions.items, count, true);
    if (!subjects)
        return NULL;
    SP_EACH (span, page->trace->spans)
        if (span->kind == SP_REGION)
            cover(&subjects[span->timer], span->begin, span->end);
    for (size_t i = count; i-- > 0;) {
        uint32_t parent = page->profile->timers[SP_REGION].items[i].parent;
        if (parent != SP_NONE)
            include(&subjects[parent], &subjects[i]);
    }
    json_t *list = json_array();
    SP_EACH (total, page->totals->timers[SP_REGION]) {
        if (json_array_size(list) == MOST_REGIONS || bytes > MOST_REGION_BYTES)
            break;
        json_t *region =
            subject_json(page, &subjects[total->index], sp_region_label(page->profile, total->index));
        bytes += region ? sp_html_size(region) : 0;
        list = sp_json_append(list, region);
    }
    free(subjects);
    return list;
}

/* The stage's tables of kernels and workers, as --stage gives them; none if they would crowd the page. */
static json_t *stage_tables(const struct sp_page *page, size_t place)
{
    struct sp_stage_view view;
    struct sp_profile profile = {0};
    struct sp_analysis analysis = {0};
    struct sp_totals totals = {0};
    struct sp_tables tables = {0};
    struct sp_report report = *page->report;
    report.profile = &profile;
    report.analysis = &analysis;
    report.sections &= SP_SECTION_KERNELS | SP_SECTION_WORKERS;
    tables.failed = sp_stage_view_open(&view, page->trace, &page->analysis->stages, place) ||
                    sp_profile_merge(&profile, page->profile) || sp_narrow_profile(&profile, &view.part) ||
                    sp_rebuild_figures(&profile, &view.part, NULL) ||
                    sp_measure(&analysis, &profile, &view.part) ||
                    sp_totals_build(&totals, &profile, SP_ALL_RANKS) || sp_report_tables(&tables, &report);
    sp_stage_view_close(&view);
    if (!tables.failed && analysis.task_count) {
        sp_task_time_tables(&tables, &report, &totals);
        sp_cause_tables(&tables, &report, &totals);
        sp_tables_drop_empty(&tables);
    }
    json_t *list = sp_html_tables(page->layouts, &tables);
    if (list && sp_html_size(list) > MOST_STAGE_TABLE_BYTES)
        json_array_clear(list);
    sp_totals_free(&totals);
    sp_analysis_free(&analysis);
    sp_profile_free(&profile);
    return list;
}

/* The only stage of a run has the run's own figures, so those are not written twice. */
json_t *sp_html_stages(const struct sp_page *page)
{
    const struct sp_stages *stages = &page->analysis->stages;
    bool has_diagnosis = stages->count > 1 && page->report->sections & SP_SECTION_DIAGNOSIS;
    bool has_bars = stages->count > 1 && page->report->sections & SP_SECTION_WORKERS;
    json_t *list = json_array();
    for (size_t place = 0; place < stages->count; place++) {
        const struct sp_stage *stage = &stages->items[place];
        const struct sp_analysis *part = sp_stage_analysis(page->analysis, place);
        list = sp_json_append(
            list, SP_JSON_OBJECT(
                      {"name", json_sprintf("%u", stage->number)}, {"begin", json_integer(stage->start)},
                      {"end", json_integer(stage->end)}, {"tasks", sp_json_count(stage->tasks)},
                      {"pathTasks", sp_json_count(part->critical_tasks.count)},
                      {"tables", stages->count > 1 && page->trace ? stage_tables(page, place) : json_array()},
                      {"diagnosis", has_diagnosis ? sp_html_diagnosis(page, part) : json_null()},
                      {"bars", has_bars ? sp_html_worker_bars(page, part) : json_null()}));
    }
    return list;
}
