#include "tool/report/comparison.h"
#include "tool/report/json.h"
#include "tool/report/sections/diagnosis.h"

/* Takes over `names`, an object that says what changed, and adds the figures to it. */
static json_t *change_of(json_t *names, const struct sp_change *change)
{
    json_t *figures = SP_JSON_OBJECT(
        {"before_s", sp_json_real(change->time[SP_BEFORE])},
        {"after_s", sp_json_real(change->time[SP_AFTER])}, {"delta_s", sp_json_real(sp_change_delta(change))},
        {"noise_s", sp_json_real(change->noise)}, {"significant", json_boolean(change->significant)});
    if (json_object_update_new(names, figures) == 0)
        return names;
    json_decref(names);
    return NULL;
}

static json_t *names_of(const struct sp_comparison *comparison, enum sp_change_kind kind,
                        const struct sp_change *change)
{
    if (kind == SP_BY_REGION)
        return SP_JSON_OBJECT(
            {"path", sp_json_region_path(&comparison->names, change->region)},
            {"task_delta_s", sp_json_real(change->task_time[SP_AFTER] - change->task_time[SP_BEFORE])});
    if (kind == SP_BY_FUNCTION)
        return SP_JSON_OBJECT({"name", json_string(change->name)}, {"kernel", json_string(change->within)});
    if (kind == SP_BY_SIZE)
        return SP_JSON_OBJECT({"name", json_string(change->name)}, {"bytes", sp_json_count(change->bytes)});
    return SP_JSON_OBJECT({"name", json_string(change->name)});
}

static json_t *changes_of(const struct sp_comparison *comparison, enum sp_change_kind kind)
{
    json_t *list = json_array();
    SP_EACH (change, comparison->changes[kind])
        list = sp_json_append(list, change_of(names_of(comparison, kind, change), change));
    return list;
}

static json_t *figures_of(const struct sp_comparison *comparison)
{
    json_t *list = json_array();
    SP_EACH (row, comparison->figures)
        list = sp_json_append(list, SP_JSON_OBJECT({"name", json_string(row->figure->key)},
                                                   {"before", sp_json_real(row->value[SP_BEFORE])},
                                                   {"after", sp_json_real(row->value[SP_AFTER])}));
    return list;
}

json_t *sp_comparison_json(const struct sp_comparison *comparison)
{
    const struct sp_compared_side *sides = comparison->sides;
    const struct sp_scaling_point *more =
        &sides[sides[SP_AFTER].point.workers > sides[SP_BEFORE].point.workers].point;
    json_t *settings = json_array();
    SP_EACH (setting, comparison->settings)
        settings =
            sp_json_append(settings, SP_JSON_OBJECT({"name", json_string(setting->name)},
                                                    {"before", sp_json_text(setting->value[SP_BEFORE])},
                                                    {"after", sp_json_text(setting->value[SP_AFTER])}));
    const char *factor =
        sp_comparison_names_factor(comparison) ? sp_change_source_names[comparison->main_factor] : NULL;
    json_t *run = SP_JSON_OBJECT({"measure", json_string(comparison->traced ? "makespan" : "wall")},
                                 {"due_to", sp_json_text(factor)},
                                 {"before_runs", sp_json_count(sides[SP_BEFORE].runs)},
                                 {"after_runs", sp_json_count(sides[SP_AFTER].runs)});
    return SP_JSON_OBJECT(
        {"format", json_integer(SP_REPORT_FORMAT)},
        {"complete",
         json_boolean(sp_side_is_complete(&sides[SP_BEFORE]) && sp_side_is_complete(&sides[SP_AFTER]))},
        {"run", change_of(run, &comparison->run)}, {"kernels", changes_of(comparison, SP_BY_KERNEL)},
        {"sizes", changes_of(comparison, SP_BY_SIZE)}, {"functions", changes_of(comparison, SP_BY_FUNCTION)},
        {"regions", changes_of(comparison, SP_BY_REGION)}, {"causes", changes_of(comparison, SP_BY_CAUSE)},
        {"figures", figures_of(comparison)}, {"settings", settings},
        {"findings", sp_findings_json(&comparison->findings, NULL)},
        {"scaling", sp_json_real(more->fewest ? more->scaling : NAN)}, {"slowness", sp_slowness_json(more)});
}
