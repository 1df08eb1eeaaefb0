#include "tool/analysis/compare/swept.h"

#include "tool/run/load.h"
#include "tool/store/series.h"
#include "tool/store/sweep_folder.h"

#include <stdio.h>
#include <string.h>

typedef int run_visitor(void *state, const struct sp_run *run);

/* Passes over the runs that failed, or cannot be read whole. */
static int visit_runs(const char *folder, size_t configuration, run_visitor *visit, void *state)
{
    sp_series series = {0};
    char *runs = sp_sweep_runs_folder(folder, configuration);
    int status = runs ? sp_series_find(&series, runs) : -ENOMEM;
    SP_EACH (member, series) {
        struct sp_run run = {0};
        struct sp_error unused;
        if (!status && !member->failed &&
            !sp_run_load(&run, member->folder, SP_TRACE_IF_INCOMPLETE, &unused) && sp_run_is_complete(&run))
            status = visit(state, &run);
        sp_run_free(&run);
    }
    sp_series_free(&series);
    free(runs);
    return status;
}

static int add_to_point(void *point, const struct sp_run *run)
{
    return sp_scaling_point_add(point, &run->profile);
}

struct member {
    struct sp_scaling_point *point;
    uint32_t group;
};

typedef SP_ARRAY(struct member) members;

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    int order = SP_COMPARE(a->group, b->group);
    order = order ? order : SP_COMPARE(a->point->workers, b->point->workers);
    return order ? order : SP_COMPARE(a->point, b->point);
}

/* Sorts the measured configurations into groups that differ only in the ignored settings, the fastest first.
 */
static int group(members *list, const struct sp_swept *swept, const struct sp_sweep *sweep,
                 const struct sp_ranking *ranking, uint64_t ignored)
{
    struct sp_names labels = {0};
    list->count = 0;
    int status = sp_array_reserve(list, ranking->rows.count);
    SP_EACH (row, ranking->rows) {
        struct sp_scaling_point *point = &swept->points.items[row->configuration];
        if (status || !point->workers)
            continue;
        char *label = sp_sweep_label_without(sweep, row->configuration, ignored);
        uint32_t number = label ? sp_names_intern(&labels, label) : SP_NONE;
        status = number == SP_NONE ? -ENOMEM : 0;
        list->items[list->count++] = (struct member){point, number};
        free(label);
    }
    sp_array_sort(list, compare_members);
    sp_names_free(&labels);
    return status;
}

/* The place after the last member of the group that begins at `first`. */
static size_t end_of_group(const members *list, size_t first)
{
    size_t end = first;
    while (end < list->count && list->items[end].group == list->items[first].group)
        end++;
    return end;
}

static bool varies_workers(const members *list, size_t first)
{
    return list->items[end_of_group(list, first) - 1].point->workers > list->items[first].point->workers;
}

/* A setting's name does not tell whether it sets the workers, but the runs do. */
static int find_lines(struct sp_swept *swept, const struct sp_sweep *sweep, const struct sp_ranking *ranking,
                      uint64_t *of_workers)
{
    members list = {0};
    int status = 0;
    for (size_t setting = 0; !status && setting < sweep->settings.texts.count; setting++) {
        status = group(&list, swept, sweep, ranking, UINT64_C(1) << setting);
        for (size_t first = 0; first < list.count; first = end_of_group(&list, first))
            *of_workers |= (uint64_t)varies_workers(&list, first) << setting;
    }
    status = status ? status : group(&list, swept, sweep, ranking, *of_workers);
    status = status ? status : sp_array_extend(&swept->members, list.count);
    status = status ? status : sp_array_reserve(&swept->lines, list.count);
    for (size_t i = 0; !status && i < list.count; i++)
        swept->members.items[i] = list.items[i].point;
    for (size_t first = 0; !status && first < list.count; first = end_of_group(&list, first))
        if (varies_workers(&list, first))
            swept->lines.items[swept->lines.count++] =
                (struct sp_scaling_line){.items = swept->members.items + first,
                                         .count = end_of_group(&list, first) - first,
                                         .alternated = true};
    sp_array_free(&list);
    return status;
}

static int name_contention(struct sp_swept *swept, const struct sp_sweep *sweep,
                           const struct sp_scaling_line *line, uint64_t of_workers)
{
    char *label = sp_sweep_label_without(sweep, sp_swept_configuration(swept, line->items[0]), of_workers);
    char *opening = label ? sp_text_format("With %s: ", label) : NULL;
    int status = opening ? sp_find_contention(&swept->findings, line, *label ? opening : "") : -ENOMEM;
    free(opening);
    free(label);
    return status;
}

int sp_swept_load(struct sp_swept *swept, const struct sp_sweep *sweep, const struct sp_ranking *ranking,
                  const char *folder)
{
    *swept = (struct sp_swept){0};
    int status = sp_array_extend(&swept->points, sp_sweep_configurations(sweep));
    /* A search's configurations form no grid, and so no lines over workers. */
    if (sweep->is_search)
        return status;
    SP_EACH (row, ranking->rows) {
        if (status || !row->time.count)
            continue;
        swept->points.items[row->configuration].time = row->time.mean;
        status =
            visit_runs(folder, row->configuration, add_to_point, &swept->points.items[row->configuration]);
    }
    uint64_t of_workers = 0;
    status = status ? status : find_lines(swept, sweep, ranking, &of_workers);
    SP_EACH (line, swept->lines) {
        if (sp_scale_points(line) && !status && !swept->findings.count) {
            swept->main_line = (size_t)(line - swept->lines.items);
            status = name_contention(swept, sweep, line, of_workers);
        }
    }
    return status;
}

void sp_swept_free(struct sp_swept *swept)
{
    SP_EACH (point, swept->points)
        sp_scaling_point_free(point);
    sp_array_free(&swept->points);
    sp_array_free(&swept->lines);
    sp_array_free(&swept->members);
    sp_findings_free(&swept->findings);
}

/* A prediction is for workers that each have a core. */
static bool tells_slowdown(const struct sp_scaling_point *point, size_t ranks)
{
    return point->ranks == ranks && !isnan(point->scaling) && !point->lacks_cores;
}

const struct sp_scaling_point *sp_swept_replayed_point(const struct sp_swept *swept)
{
    if (!swept->lines.count)
        return NULL;
    const struct sp_scaling_line *line = &swept->lines.items[swept->main_line];
    for (size_t most = line->count; most-- > 0;) {
        const struct sp_scaling_point *point = line->items[most];
        for (size_t i = 0; i < most && tells_slowdown(point, point->ranks); i++)
            if (tells_slowdown(line->items[i], point->ranks) && line->items[i]->workers < point->workers)
                return point;
    }
    return NULL;
}

static double slowness_at(const struct sp_scaling_point *point, const char *name)
{
    const struct sp_scaled_kernel *kernel = sp_scaled_kernel(point, name);
    return kernel ? kernel->slowness : NAN;
}

int sp_swept_slowdown(struct sp_slowdown *slowdown, const struct sp_swept *swept,
                      const struct sp_profile *run)
{
    const struct sp_scaling_line *line = &swept->lines.items[swept->main_line];
    const struct sp_scaling_point *replayed = sp_swept_replayed_point(swept);
    size_t kernels = run->kernels.count;
    *slowdown =
        (struct sp_slowdown){.kernel_count = kernels, .speedups = calloc(kernels + 1, sizeof(double))};
    if (!slowdown->speedups || sp_array_reserve(&slowdown->workers, line->count) ||
        sp_array_reserve(&slowdown->factors, line->count * kernels + 1))
        return -ENOMEM;
    for (size_t i = 0; i < line->count; i++) {
        const struct sp_scaling_point *point = line->items[i];
        if (!tells_slowdown(point, replayed->ranks))
            continue;
        slowdown->is_contended |= point->is_contended;
        slowdown->workers.items[slowdown->workers.count++] = point->workers / point->ranks;
        SP_EACH (kernel, run->kernels) {
            double factor = sp_ratio(slowness_at(point, kernel->name), slowness_at(replayed, kernel->name));
            slowdown->factors.items[slowdown->factors.count++] = factor > 0 ? factor : 1;
        }
    }
    return 0;
}

struct timed_run {
    char *folder;
    double wall;
};

typedef SP_ARRAY(struct timed_run) timed_runs;

static int note_run(void *state, const struct sp_run *run)
{
    struct timed_run *timed = sp_array_push((timed_runs *)state);
    if (timed)
        *timed = (struct timed_run){strdup(run->folder), run->profile.ranks.items->wall};
    return timed && timed->folder ? 0 : -ENOMEM;
}

static int compare_walls(const void *left, const void *right)
{
    return SP_COMPARE(((const struct timed_run *)left)->wall, ((const struct timed_run *)right)->wall);
}

char *sp_swept_typical_run(const char *folder, size_t configuration)
{
    timed_runs runs = {0};
    int status = visit_runs(folder, configuration, note_run, &runs);
    sp_array_sort(&runs, compare_walls);
    char *typical = !status && runs.count ? strdup(runs.items[(runs.count - 1) / 2].folder) : NULL;
    SP_EACH (run, runs)
        free(run->folder);
    sp_array_free(&runs);
    return typical;
}
