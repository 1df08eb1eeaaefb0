/* The findings, each with the kernel, the region and the task that it is about. */
#include "core/base/demangle.h"
#include "core/report/verdict.h"
#include "tool/report/html/parts.h"

#include <string.h>

/* The place of the finding's stage, or SP_NONE. */
static uint32_t stage_of(const struct sp_page *page, const struct sp_finding *finding)
{
    for (uint32_t place = 0; place < page->analysis->stages.count; place++)
        if (page->analysis->stages.items[place].number == finding->stage)
            return place;
    return SP_NONE;
}

static double weight_of(const struct sp_kernel_analysis *kernel, enum sp_finding_kind kind)
{
    if (kind == SP_FINDING_CHAIN || kind == SP_FINDING_TAIL)
        return kernel->critical_time;
    if (kind == SP_FINDING_GRANULARITY)
        return kernel->small ? (double)kernel->tasks : kernel->overhead;
    return kind == SP_FINDING_TRANSFERS ? kernel->fetch : kernel->time;
}

/* Of the kernels whose names stand in the sentence, the one that has most of the fault. */
static const char *kernel_of(const struct sp_page *page, const struct sp_analysis *stage,
                             const struct sp_finding *finding)
{
    const char *found = NULL;
    double heaviest = 0;
    for (size_t i = 0; i < stage->kernels.count; i++) {
        const char *name = page->profile->kernels.items[i].name;
        double weight = weight_of(&stage->kernels.items[i], finding->kind);
        const char *place = weight > heaviest && *name ? strstr(finding->sentence, name) : NULL;
        for (; place; place = strstr(place + 1, name))
            if (place > finding->sentence && strchr(" (", place[-1]) && strchr(" ,.;:)", place[strlen(name)]))
                break;
        if (place) {
            found = name;
            heaviest = weight;
        }
    }
    return found;
}

/* The sampled function that the sentence names, in one of the phrases of naming.c; or NULL. */
static const char *function_of(const struct sp_page *page, const char *sentence)
{
    static const char *const phrases[] = {" mostly in ", " functions, led by ", " functions, such as "};
    const char *found = NULL;
    size_t longest = 0;
    for (size_t i = 0; page->trace && i < SP_LENGTH(phrases); i++) {
        const char *place = strstr(sentence, phrases[i]);
        if (!place)
            continue;
        place += strlen(phrases[i]);
        SP_EACH (function, page->trace->samples.functions) {
            struct sp_brief_name brief = sp_brief_name(function->name);
            size_t length = strlen(brief.text);
            if (length > longest && strncmp(place, brief.text, length) == 0 && strchr(" ,", place[length])) {
                found = function->name;
                longest = length;
            }
        }
    }
    return found;
}

static uint32_t region_of(const struct sp_analysis *stage, const struct sp_finding *finding)
{
    return finding->kind == SP_FINDING_SUBMITTER ? stage->submission.starving_region
           : finding->kind == SP_FINDING_WAITS   ? stage->submission.blocking_region
                                                 : SP_NONE;
}

static uint32_t slow_task_of(const struct sp_analysis *stage, bool warm_up)
{
    SP_EACH (outlier, stage->outliers)
        if (outlier->warm_up == warm_up && !outlier->disturbed)
            return outlier->task;
    return SP_NONE;
}

/* How well a task shows the fault; 0 if not at all. */
static int64_t score_of(const struct sp_task *task, enum sp_finding_kind kind)
{
    switch (kind) {
    case SP_FINDING_SHARED_CORES:
        return task->off_core;
    case SP_FINDING_TRANSFERS:
    case SP_FINDING_MEMORY:
        return task->fetch;
    case SP_FINDING_TAIL:
        return task->end;
    default:
        return 0;
    }
}

static uint32_t task_of(const struct sp_page *page, uint32_t place, enum sp_finding_kind kind)
{
    if (!page->trace)
        return SP_NONE;
    if (kind == SP_FINDING_OUTLIERS || kind == SP_FINDING_WARM_UP)
        return slow_task_of(sp_stage_analysis(page->analysis, place), kind == SP_FINDING_WARM_UP);
    uint32_t found = SP_NONE;
    int64_t best = 0;
    SP_EACH (task, page->trace->tasks)
        if (task->kind == SP_TASK_EXECUTED && score_of(task, kind) > best &&
            sp_stage_of(&page->analysis->stages, task) == place) {
            best = score_of(task, kind);
            found = (uint32_t)(task - page->trace->tasks.items);
        }
    return found;
}

static json_t *finding_of(const struct sp_page *page, const struct sp_finding *finding)
{
    uint32_t place = stage_of(page, finding);
    const struct sp_analysis *stage =
        place == SP_NONE ? page->analysis : sp_stage_analysis(page->analysis, place);
    uint32_t region = place == SP_NONE ? SP_NONE : region_of(stage, finding);
    char *command = sp_finding_command(finding, page->profile);
    json_t *measure = command ? SP_JSON_OBJECT({"words", json_string(sp_finding_command_words(finding))},
                                               {"command", sp_html_sentence(command)})
                              : json_null();
    free(command);
    return SP_JSON_OBJECT(
        {"measure", measure}, {"kind", json_string(sp_finding_name(finding->kind))},
        {"sentence", sp_html_sentence(finding->sentence)},
        {"stage", place == SP_NONE ? json_null() : json_sprintf("%u", finding->stage)},
        {"kernel", sp_html_name(kernel_of(page, stage, finding))},
        {"function", sp_html_name(function_of(page, finding->sentence))},
        {"region",
         region == SP_NONE ? json_null() : sp_html_taken_name(sp_region_label(page->profile, region))},
        {"task", sp_html_task_link(page, place == SP_NONE ? SP_NONE : task_of(page, place, finding->kind))});
}

json_t *sp_html_account(const struct sp_page *page, const struct sp_account *account)
{
    if (!(account->wall > 0))
        return json_null();
    struct sp_efficiency efficiency = sp_efficiency_of(account);
    json_t *factors = json_array();
    for (int factor = 0; factor < SP_FACTORS; factor++)
        if (sp_factor_applies(page->profile, factor))
            factors = sp_json_append(factors,
                                     SP_JSON_OBJECT({"name", json_string(sp_factors[factor].name)},
                                                    {"meaning", json_string(sp_factors[factor].loses_to)},
                                                    {"keeps", sp_json_real(efficiency.factors[factor])},
                                                    {"isLow", json_boolean(efficiency.low >> factor & 1)}));
    return SP_JSON_OBJECT({"overall", sp_json_real(efficiency.overall)}, {"factors", factors});
}

__attribute__((nonnull)) json_t *sp_html_diagnosis(const struct sp_page *page,
                                                   const struct sp_analysis *analysis)
{
    json_t *findings = json_array(), *caveats = json_array();
    SP_EACH (finding, analysis->findings)
        findings = sp_json_append(findings, finding_of(page, finding));
    SP_EACH (caveat, analysis->caveats)
        caveats = sp_json_append(caveats, sp_html_sentence(*caveat));
    return SP_JSON_OBJECT(
        {"findings", findings}, {"caveats", caveats}, {"account", sp_html_account(page, &analysis->account)},
        {"split", sp_html_split(analysis, &analysis->split)}, {"makespan", sp_json_real(analysis->makespan)},
        {"criticalPath", sp_json_real(analysis->critical_path)},
        {"areaBound", sp_json_real(analysis->area_bound)});
}
