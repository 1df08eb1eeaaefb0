#include "core/report/sections.h"

#include <inttypes.h>
#include <math.h>

enum {
    LISTED_ITERATIONS = 32,
    RANGES = 16
};

static const struct sp_column columns[] = {
    {"iteration", "path", SP_UNIT_TEXT},           {"tasks", "tasks", SP_UNIT_COUNT},
    {"task time", "task_time_s", SP_UNIT_SECONDS}, {"start", "start_s", SP_UNIT_SECONDS},
    {"span", "span_s", SP_UNIT_SECONDS},           {"GFlop/s in span", "gflops", SP_UNIT_NUMBER},
};

/* An outermost iteration with all that is nested in it. */
struct outer {
    uint64_t number;
    struct sp_task_figures tasks;
};

static double span_of(const struct sp_task_figures *tasks)
{
    return tasks->last_end - tasks->first_start;
}

static void add_figures(struct sp_tables *tables, const struct sp_task_figures *tasks)
{
    sp_cell_count(tables, tasks->count);
    sp_cell_number(tables, tasks->time);
    sp_cell_number(tables, tasks->first_start);
    sp_cell_number(tables, span_of(tasks));
    sp_cell_number(tables, tasks->flops > 0 ? sp_ratio(tasks->flops / 1e9, span_of(tasks)) : NAN);
}

static void add_ranges(struct sp_tables *tables, const struct outer *outers, size_t count)
{
    size_t step = count <= LISTED_ITERATIONS ? 1 : (count + RANGES - 1) / RANGES;
    const struct outer *longest = outers;
    for (size_t first = 0; first < count; first += step) {
        size_t end = first + step < count ? first + step : count;
        struct sp_task_figures sum = {0};
        for (size_t i = first; i < end; i++) {
            sp_task_figures_merge(&sum, &outers[i].tasks);
            longest = span_of(&outers[i].tasks) > span_of(&longest->tasks) ? &outers[i] : longest;
        }
        if (end - first > 1)
            sp_cell_format(tables, "%" PRIu64 " to %" PRIu64, outers[first].number, outers[end - 1].number);
        else
            sp_cell_format(tables, "%" PRIu64, outers[first].number);
        add_figures(tables, &sum);
    }
    if (step > 1)
        sp_tables_remark(tables, "Of these %zu iterations, %" PRIu64 " has the longest span: %s.", count,
                         longest->number, sp_shown(SP_UNIT_SECONDS, span_of(&longest->tasks)).text);
}

static void describe_briefly(struct sp_tables *tables, const struct outer *outers, size_t count)
{
    const struct outer *longest = outers;
    const struct outer *shortest = outers;
    for (const struct outer *outer = outers; outer < outers + count; outer++) {
        longest = span_of(&outer->tasks) > span_of(&longest->tasks) ? outer : longest;
        shortest = span_of(&outer->tasks) < span_of(&shortest->tasks) ? outer : shortest;
    }
    struct sp_shown most = sp_shown(SP_UNIT_SECONDS, span_of(&longest->tasks));
    if (count == 1)
        sp_tables_remark(tables, "1 iteration, with a span of %s.", most.text);
    else
        sp_tables_remark(
            tables, "%zu iterations, with spans from %s (number %" PRIu64 ") to %s (number %" PRIu64 ").",
            count, sp_shown(SP_UNIT_SECONDS, span_of(&shortest->tasks)).text, shortest->number, most.text,
            longest->number);
}

static void summarise(struct sp_tables *tables, const struct sp_section_input *input)
{
    struct outer *outers = calloc(input->totals->iterations.count, sizeof *outers);
    tables->failed |= !outers;
    if (!outers)
        return;
    size_t count = 0;
    SP_EACH (index, input->totals->iterations) {
        uint64_t path[SP_MAX_ITERATION_DEPTH];
        sp_iteration_path(input->profile, *index, path);
        if (!count || outers[count - 1].number != path[0])
            outers[count++].number = path[0];
        sp_task_figures_merge(&outers[count - 1].tasks, &input->profile->iterations.items[*index].tasks);
    }
    if (input->is_brief)
        describe_briefly(tables, outers, count);
    else
        add_ranges(tables, outers, count);
    if (!input->is_brief && count < input->totals->iterations.count)
        sp_tables_remark(tables,
                         "Nested iterations are summed into the outermost. JSON and CSV list all %zu.",
                         input->totals->iterations.count);
    free(outers);
}

void sp_section_iterations(struct sp_tables *tables, const struct sp_section_input *input)
{
    SP_BEGIN_TABLE(tables, "iterations", "Iterations", columns);
    if (input->totals->iterations.count > (input->is_brief ? 0 : sp_most_rows(input, LISTED_ITERATIONS))) {
        summarise(tables, input);
        return;
    }
    SP_EACH (index, input->totals->iterations) {
        char *label = sp_iteration_label(input->profile, *index);
        tables->failed |= !label;
        sp_cell_text(tables, label);
        free(label);
        add_figures(tables, &input->profile->iterations.items[*index].tasks);
    }
}
