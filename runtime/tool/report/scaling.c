#include "tool/report/scaling.h"

#include "tool/report/json.h"
#include "tool/report/sections/diagnosis.h"

/* A kernel with less of the time on the fewest workers is left to JSON. */
#define LEAST_SHOWN_SHARE 0.02

void sp_scaling_show(struct sp_shown_scaling *shown, const struct sp_scaling_line *line)
{
    shown->count = line->count < SP_MOST_SHOWN_POINTS ? line->count : SP_MOST_SHOWN_POINTS;
    for (size_t i = 0; i < shown->count; i++) {
        const struct sp_scaling_point *point =
            line->items[i ? i * (line->count - 1) / (shown->count - 1) : 0];
        shown->points[i] = point;
        if (point->ranks > 1)
            snprintf(shown->headings[i], sizeof *shown->headings, "%zu on %zu ranks", point->workers,
                     point->ranks);
        else
            snprintf(shown->headings[i], sizeof *shown->headings, "%zu worker%s", point->workers,
                     SP_PLURAL(point->workers));
    }
}

static void head_columns(struct sp_column *columns, const struct sp_shown_scaling *shown, const char *first,
                         enum sp_unit unit)
{
    columns[0] = (struct sp_column){first, NULL, SP_UNIT_TEXT};
    for (size_t i = 0; i < shown->count; i++)
        columns[1 + i] = (struct sp_column){shown->headings[i], NULL, unit};
}

void sp_scaling_factors_table(struct sp_tables *tables, struct sp_shown_scaling *shown)
{
    struct sp_efficiency efficiencies[SP_MOST_SHOWN_POINTS];
    bool has_ranks = false;
    for (size_t i = 0; i < shown->count; i++) {
        efficiencies[i] = sp_scaled_efficiency(shown->points[i]);
        has_ranks |= shown->points[i]->ranks > 1;
    }
    head_columns(shown->factors, shown, "factor", SP_UNIT_SHARE);
    sp_tables_begin(tables, "efficiency", "Efficiency by the number of workers", shown->factors,
                    1 + shown->count);
    for (int factor = 0; factor < SP_FACTORS; factor++) {
        bool is_known = false;
        for (size_t i = 0; i < shown->count; i++)
            is_known |= !isnan(efficiencies[i].factors[factor]);
        if (!is_known || (!has_ranks && (factor == SP_FACTOR_BALANCE || factor == SP_FACTOR_COMMUNICATION)))
            continue;
        sp_cell_text(tables, sp_factors[factor].name);
        for (size_t i = 0; i < shown->count; i++)
            sp_cell_number(tables, efficiencies[i].factors[factor]);
    }
    sp_cell_text(tables, "overall");
    for (size_t i = 0; i < shown->count; i++)
        sp_cell_number(tables, efficiencies[i].overall);
}

static void remark_on_points(struct sp_tables *tables, const struct sp_shown_scaling *shown)
{
    bool said_unlike = false;
    bool said_shared = false;
    for (size_t i = 1; i < shown->count; i++) {
        const struct sp_scaling_point *point = shown->points[i];
        if (isnan(point->scaling) && !said_unlike)
            sp_tables_remark(
                tables,
                "On %zu workers the tasks differ in number, flops or data, so their times do not "
                "tell how they scale.",
                point->workers);
        if (point->shares_cores && !said_shared)
            sp_tables_remark(
                tables,
                "The %zu workers did not have cores to themselves, so slower kernels there are not "
                "called contention.",
                point->workers);
        said_unlike |= isnan(point->scaling);
        said_shared |= point->shares_cores;
    }
    const struct sp_scaling_point *last = shown->points[shown->count - 1];
    bool is_slowed = false;
    SP_EACH (kernel, last->kernels)
        is_slowed |= kernel->is_slowed;
    if (last->scaling < sp_factors[SP_FACTOR_SCALING].low && !is_slowed && !last->shares_cores)
        sp_tables_remark(tables, "On %zu workers no kernel is slower beyond noise. More repeats would tell.",
                         last->workers);
}

void sp_scaling_kernels_table(struct sp_tables *tables, struct sp_shown_scaling *shown)
{
    const struct sp_scaling_point *fewest = shown->points[0];
    double all = 0;
    SP_EACH (kernel, fewest->kernels)
        all += kernel->time;
    head_columns(shown->kernels, shown, "kernel", SP_UNIT_NUMBER);
    sp_tables_begin(tables, "slowness", "A task's time, over that on the fewest workers", shown->kernels,
                    1 + shown->count);
    for (size_t number = 0; number < fewest->kernels.count; number++) {
        const char *name = fewest->names.texts.items[number];
        const struct sp_scaled_kernel *last = sp_scaled_kernel(shown->points[shown->count - 1], name);
        if (fewest->kernels.items[number].time < LEAST_SHOWN_SHARE * all && !(last && last->is_slowed))
            continue;
        sp_cell_text(tables, name);
        for (size_t i = 0; i < shown->count; i++) {
            const struct sp_scaled_kernel *kernel = sp_scaled_kernel(shown->points[i], name);
            sp_cell_number(tables, kernel ? kernel->slowness : NAN);
        }
    }
    remark_on_points(tables, shown);
}

json_t *sp_scaled_efficiency_json(const struct sp_scaling_point *point)
{
    return sp_factors_json(sp_scaled_efficiency(point));
}

json_t *sp_slowness_json(const struct sp_scaling_point *point)
{
    json_t *list = json_array();
    for (size_t i = 0; point->fewest && i < point->kernels.count; i++) {
        const struct sp_scaled_kernel *kernel = &point->kernels.items[i];
        list = sp_json_append(list, SP_JSON_OBJECT({"name", json_string(point->names.texts.items[i])},
                                                   {"ratio", sp_json_real(kernel->slowness)},
                                                   {"significant", json_boolean(kernel->is_slowed)}));
    }
    return list;
}
