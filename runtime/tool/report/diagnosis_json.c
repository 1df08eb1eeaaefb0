#include "core/base/clock.h"
#include "tool/report/json.h"
#include "tool/report/sections/diagnosis.h"

#include <math.h>

/* The kernels' rows count them all. */
#define MOST_OUTLIERS 1000

static json_t *split_of(const struct sp_analysis *analysis, const struct sp_split *split)
{
    json_t *object = json_object();
    for (int cause = 0; cause < SP_CAUSES; cause++) {
        double time = analysis->task_count ? sp_known_time(analysis, split, cause) : NAN;
        if (json_object_set_new(object, sp_cause_names[cause], sp_json_real(time))) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

/* Takes over both. */
static json_t *with_member(json_t *object, const char *key, json_t *value)
{
    if (!json_object_set_new(object, key, value))
        return object;
    json_decref(object);
    return NULL;
}

json_t *sp_findings_json(const struct sp_findings *findings, const struct sp_profile *profile)
{
    json_t *list = json_array();
    SP_EACH (finding, *findings) {
        json_t *settings = json_object();
        for (size_t i = 0; *finding->settings[i].name; i++)
            settings =
                with_member(settings, finding->settings[i].name, json_string(finding->settings[i].value));
        char *command = profile ? sp_finding_command(finding, profile) : NULL;
        list = sp_json_append(
            list,
            SP_JSON_OBJECT({"kind", json_string(sp_finding_name(finding->kind))},
                           {"cost_s", sp_json_real(finding->cost)}, {"text", json_string(finding->sentence)},
                           {"stage", finding->stage ? json_integer(finding->stage) : json_null()},
                           {"try", settings}, {"command", sp_json_text(command)}));
        free(command);
    }
    return list;
}

json_t *sp_factors_json(struct sp_efficiency efficiency)
{
    json_t *factors = json_object();
    for (int factor = 0; factor < SP_FACTORS; factor++)
        factors = with_member(factors, sp_factors[factor].name, sp_json_real(efficiency.factors[factor]));
    return SP_JSON_OBJECT({"overall", sp_json_real(efficiency.overall)}, {"factors", factors});
}

static json_t *caveats_of(const struct sp_analysis *analysis)
{
    json_t *list = json_array();
    SP_EACH (caveat, analysis->caveats)
        list = sp_json_append(list, json_string(*caveat));
    return list;
}

static json_t *data_of(const struct sp_task_data *data)
{
    json_t *list = json_array();
    for (size_t i = 0; i < data->count && i < SP_SHOWN_ACCESSES; i++)
        list = sp_json_append(list, SP_JSON_OBJECT({"name", json_string(sp_datum_label(data->data[i]).text)},
                                                   {"mode", json_string(sp_mode_name(data->modes[i]))}));
    return list;
}

static json_t *tag_of(const struct sp_task_data *data)
{
    if (!data->has_tag)
        return json_null();
    return data->tag < SP_EXACT_IN_JSON ? json_integer((json_int_t)data->tag)
                                        : json_sprintf("%llu", (unsigned long long)data->tag);
}

static json_t *outliers_of(const struct sp_analysis *analysis, const struct sp_profile *profile,
                           bool warm_ups)
{
    json_t *list = json_array();
    SP_EACH (outlier, analysis->outliers) {
        if (outlier->warm_up != warm_ups || json_array_size(list) == MOST_OUTLIERS)
            continue;
        const struct sp_worker *worker = &profile->workers.items[outlier->worker];
        list = sp_json_append(
            list,
            SP_JSON_OBJECT({"kernel", json_string(profile->kernels.items[outlier->kernel].name)},
                           {"time_s", sp_json_real(outlier->time)}, {"usual_s", sp_json_real(outlier->usual)},
                           {"start_s", sp_json_real(outlier->start)}, {"rank", json_integer(worker->rank)},
                           {"worker", json_integer(worker->id)}, {"task", json_integer(outlier->number)},
                           {"data", data_of(&outlier->data)}, {"buffers", json_integer(outlier->data.count)},
                           {"tag", tag_of(&outlier->data)}));
    }
    return list;
}

static json_t *kernels_of(const struct sp_analysis *analysis, const struct sp_profile *profile,
                          const struct sp_totals *totals)
{
    json_t *list = json_array();
    SP_EACH (total, totals->kernels) {
        const struct sp_kernel_analysis *row =
            &analysis->kernels.items[total->kernel - profile->kernels.items];
        list = sp_json_append(
            list,
            SP_JSON_OBJECT(
                {"name", json_string(total->kernel->name)}, {"median_s", sp_json_real(row->median)},
                {"p99_s", sp_json_real(row->p99)}, {"outliers", sp_json_count(row->outliers)},
                {"warm_ups", sp_json_count(row->warm_ups)},
                {"critical_tasks", analysis->is_summed ? json_null() : sp_json_count(row->critical_tasks)},
                {"critical_time_s", sp_json_real(row->critical_time)}));
    }
    return list;
}

static json_t *workers_of(const struct sp_analysis *analysis, const struct sp_profile *profile,
                          const struct sp_totals *totals)
{
    json_t *list = json_array();
    SP_EACH (worker, totals->workers) {
        const struct sp_worker_analysis *row = &analysis->workers.items[*worker - profile->workers.items];
        if (analysis->schedule.workers.items[*worker - profile->workers.items].rank != SP_NONE)
            list = sp_json_append(list, SP_JSON_OBJECT({"rank", json_integer((*worker)->rank)},
                                                       {"id", json_integer((*worker)->id)},
                                                       {"slowness", sp_json_real(row->slowness)},
                                                       {"time_s", split_of(analysis, &row->split)}));
    }
    return list;
}

static json_t *iterations_of(const struct sp_analysis *analysis, const struct sp_profile *profile,
                             const struct sp_totals *totals)
{
    json_t *list = json_array();
    SP_EACH (index, totals->iterations)
        list = sp_json_append(
            list, SP_JSON_OBJECT({"path", sp_json_iteration_path(profile, *index)},
                                 {"time_s", split_of(analysis, &analysis->iterations.items[*index])}));
    return list;
}

static json_t *regions_of(const struct sp_analysis *analysis, const struct sp_profile *profile,
                          const struct sp_totals *totals)
{
    json_t *list = json_array();
    SP_EACH (total, totals->timers[SP_REGION])
        if (total->tasks.count || sp_split_total(&analysis->regions.items[total->index]) > 0)
            list = sp_json_append(
                list, SP_JSON_OBJECT({"path", sp_json_region_path(profile, total->index)},
                                     {"time_s", split_of(analysis, &analysis->regions.items[total->index])}));
    return list;
}

/* The keys that a run and each of its stages have alike. */
#define VERDICT_MEMBERS(analysis)                                                                            \
    {"findings", sp_findings_json(&(analysis)->findings, profile)},                                          \
        {"efficiency", sp_factors_json(sp_efficiency_of(&(analysis)->account))},                             \
        {"makespan_s", sp_json_real((analysis)->makespan)},                                                  \
        {"critical_path_s", sp_json_real((analysis)->critical_path)},                                        \
        {"longest_chain", sp_json_count((analysis)->longest_chain)},                                         \
        {"area_bound_s", sp_json_real((analysis)->area_bound)},                                              \
        {"parallelism", sp_json_real((analysis)->parallelism)},                                              \
        {"above_bound", sp_json_real(sp_analysis_above_bound(analysis))},                                    \
    {                                                                                                        \
        "time_s", split_of((analysis), &(analysis)->split)                                                   \
    }

static json_t *stages_of(const struct sp_analysis *analysis, const struct sp_profile *profile)
{
    json_t *list = json_array();
    for (size_t i = 0; i < analysis->stages.count; i++) {
        const struct sp_stage *stage = &analysis->stages.items[i];
        list = sp_json_append(list, SP_JSON_OBJECT({"start_s", sp_json_real(sp_seconds(stage->start))},
                                                   {"end_s", sp_json_real(sp_seconds(stage->end))},
                                                   {"tasks", sp_json_count(stage->tasks)},
                                                   VERDICT_MEMBERS(sp_stage_analysis(analysis, i))));
    }
    return list;
}

static json_t *causes_of(const struct sp_verdict *verdict)
{
    static const unsigned uses[SP_CAUSES] = {[SP_EXECUTING] = SP_USE_BIT(EXECUTING),
                                             [SP_RUNTIME] = SP_USE_BIT(RUNTIME),
                                             [SP_TRANSFERS] = SP_USE_BIT(TRANSFERS),
                                             [SP_SCHEDULING] = SP_USE_BIT(SCHEDULING),
                                             [SP_DEPENDENCIES] = SP_USE_BIT(DEPENDENCIES),
                                             [SP_COMMUNICATION] = SP_USE_BIT(COMMUNICATION),
                                             [SP_SUBMISSION] = SP_USE_BIT(TAIL) | SP_USE_BIT(THROTTLE) |
                                                               SP_USE_BIT(WAITS) | SP_USE_BIT(SUBMISSION)};
    json_t *object = json_object();
    for (int cause = 0; cause < SP_CAUSES; cause++) {
        bool known = verdict->account.wall > 0 && !(verdict->unknown & uses[cause]);
        object = with_member(object, sp_cause_names[cause],
                             sp_json_real(known ? sp_time_of(&verdict->workers, uses[cause]) : NAN));
    }
    return object;
}

static json_t *verdict_of(const struct sp_profile *profile)
{
    static const char *const of_trace[] = {
        "makespan_s",  "critical_path_s", "longest_chain", "area_bound_s", "parallelism",
        "above_bound", "transfers",       "stages",        "outliers",     "warm_ups",
        "kernels",     "workers",         "iterations",    "regions",      "repeated_messages"};
    struct sp_verdict verdict;
    json_t *object = NULL;
    if (!sp_judge_profile(&verdict, profile))
        object =
            SP_JSON_OBJECT({"findings", sp_findings_json(&verdict.findings, profile)},
                           {"efficiency", sp_factors_json(sp_efficiency_of(&verdict.account))},
                           {"time_s", causes_of(&verdict)},
                           {"caveats", verdict.caveat ? json_pack("[s]", verdict.caveat) : json_array()});
    for (size_t i = 0; i < SP_LENGTH(of_trace); i++)
        object = with_member(object, of_trace[i], json_null());
    sp_findings_free(&verdict.findings);
    return object;
}

json_t *sp_diagnosis_json(const struct sp_analysis *analysis, const struct sp_profile *profile)
{
    if (!analysis)
        return verdict_of(profile);
    struct sp_totals totals;
    json_t *object = NULL;
    if (!sp_totals_build(&totals, profile, SP_ALL_RANKS))
        object = SP_JSON_OBJECT(
            VERDICT_MEMBERS(analysis), {"caveats", caveats_of(analysis)},
            {"transfers", analysis->is_summed ? json_null() : sp_movement_json(&analysis->movement, profile)},
            {"repeated_messages", sp_repeats_json(&analysis->movement.messages)},
            {"stages", stages_of(analysis, profile)}, {"outliers", outliers_of(analysis, profile, false)},
            {"warm_ups", outliers_of(analysis, profile, true)},
            {"kernels", kernels_of(analysis, profile, &totals)},
            {"workers", workers_of(analysis, profile, &totals)},
            {"iterations", iterations_of(analysis, profile, &totals)},
            {"regions", regions_of(analysis, profile, &totals)});
    sp_totals_free(&totals);
    return object;
}
