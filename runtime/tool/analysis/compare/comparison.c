/* Gathers the times of each run, row by row. */
#include "tool/analysis/compare/steps.h"

#include "core/model/sharing.h"
#include "core/model/totals.h"

#include <math.h>
#include <string.h>

/* A run while it is added. Its times collect in the rows' `time` and `task_time`. */
struct added_run {
    struct sp_comparison *comparison;
    enum sp_side which;
    const struct sp_profile *profile;
    const struct sp_analysis *analysis;
    struct sp_totals totals;
};

/* The row at that place of a list, made if need be. NULL without memory. */
static struct sp_change *row_at(struct sp_comparison *comparison, enum sp_change_kind kind, uint32_t index)
{
    if (index == SP_NONE || sp_array_extend(&comparison->changes[kind], (size_t)index + 1))
        return NULL;
    return &comparison->changes[kind].items[index];
}

static void add_tasks(struct sp_change *change, enum sp_side which, const struct sp_moments *tasks)
{
    sp_moments_merge(&change->tasks[which], tasks);
    change->time[which] += sp_moments_sum(tasks);
}

static int add_kernels(const struct added_run *run)
{
    struct sp_profile *names = &run->comparison->names;
    SP_EACH (total, run->totals.kernels) {
        uint32_t kernel = sp_profile_kernel(names, total->kernel->name, 0);
        struct sp_change *change = row_at(run->comparison, SP_BY_KERNEL, kernel);
        if (!change)
            return -ENOMEM;
        change->name = names->kernels.items[kernel].name;
        add_tasks(change, run->which, &total->figures.time);
    }
    add_tasks(&run->comparison->work, run->which, &run->totals.tasks.time);
    return 0;
}

static int add_sizes(const struct added_run *run)
{
    struct sp_comparison *comparison = run->comparison;
    SP_EACH (task_class, run->analysis->classes) {
        uint32_t kernel =
            sp_profile_kernel(&comparison->names, run->profile->kernels.items[task_class->kernel].name, 0);
        uint64_t key = sp_map_pair(kernel, sp_size_class(task_class->bytes));
        uint32_t at = sp_map_get(&comparison->size_index, key);
        at = at == SP_NONE ? (uint32_t)comparison->changes[SP_BY_SIZE].count : at;
        struct sp_change *change = row_at(comparison, SP_BY_SIZE, at);
        if (!change || kernel == SP_NONE || sp_map_put(&comparison->size_index, key, at))
            return -ENOMEM;
        change->name = comparison->names.kernels.items[kernel].name;
        change->bytes = task_class->bytes > change->bytes ? task_class->bytes : change->bytes;
        add_tasks(change, run->which, &task_class->time);
    }
    return 0;
}

/* Functions meet by name, since a library's file changes its name with its version. */
static int add_tally(const struct added_run *run, const char *within, const struct sp_tally *tally)
{
    struct sp_comparison *comparison = run->comparison;
    struct sp_names *texts = &comparison->names.texts;
    uint32_t outer = sp_names_intern(texts, within);
    SP_EACH (hotspot, tally->functions) {
        uint32_t name = sp_names_intern(texts, hotspot->function.name);
        uint32_t at = sp_map_get(&comparison->function_index, sp_map_pair(outer, name));
        at = at == SP_NONE ? (uint32_t)comparison->changes[SP_BY_FUNCTION].count : at;
        struct sp_change *change = row_at(comparison, SP_BY_FUNCTION, at);
        if (!change || outer == SP_NONE || name == SP_NONE ||
            sp_map_put(&comparison->function_index, sp_map_pair(outer, name), at))
            return -ENOMEM;
        change->name = texts->texts.items[name];
        change->within = texts->texts.items[outer];
        change->time[run->which] += hotspot->time;
        change->variance[run->which] += hotspot->time * hotspot->time / (double)hotspot->samples;
    }
    return 0;
}

static int add_functions(const struct added_run *run)
{
    const struct sp_hotspots *hotspots = &run->profile->hotspots;
    int status = add_tally(run, SP_WITHIN_PROGRAM, &hotspots->owners[SP_OWNER_PROGRAM]);
    status = status ? status : add_tally(run, SP_WITHIN_RUNTIME, &hotspots->owners[SP_OWNER_RUNTIME]);
    for (size_t i = 0; !status && i < hotspots->kernels.count; i++)
        status = add_tally(run, run->profile->kernels.items[i].name, sp_kernel_tally(hotspots, i));
    return status;
}

static int add_regions(const struct added_run *run)
{
    struct sp_profile *names = &run->comparison->names;
    size_t count = run->totals.timers[SP_REGION].count;
    uint32_t *regions = calloc(count + 1, sizeof *regions);
    int status = regions ? 0 : -ENOMEM;
    for (size_t i = 0; !status && i < count; i++) {
        const struct sp_timer_total *total = &run->totals.timers[SP_REGION].items[i];
        uint32_t parent = total->parent == SP_NONE ? SP_NONE : regions[total->parent];
        regions[i] = sp_profile_timer(names, SP_REGION, parent, total->timer->name);
        struct sp_change *change = row_at(run->comparison, SP_BY_REGION, regions[i]);
        if (change) {
            change->region = regions[i];
            change->name = names->timers[SP_REGION].items[regions[i]].name;
            change->time[run->which] = total->time;
            change->task_time[run->which] = total->tasks.time;
        }
        status = change ? 0 : -ENOMEM;
    }
    free(regions);
    return status;
}

/* Without a trace, the workers' time is split as in a report's table of workers. */
static void add_uses(const struct added_run *run)
{
#define WORD(part, word, key) word,
    static const char *const names[SP_WORKER_PARTS] = {"executing", SP_WORKER_LOSS_ROWS(WORD)};
    struct sp_change *uses = run->comparison->uses;
    for (int part = 0; part < SP_WORKER_PARTS; part++)
        uses[part].name = names[part];
    SP_EACH (worker, run->profile->workers) {
        struct sp_worker_time time =
            sp_worker_time_of(&(struct sp_report){.profile = run->profile}, worker, NULL);
        for (int part = 0; part < SP_WORKER_PARTS; part++)
            uses[part].time[run->which] += time.of[part];
    }
}

/* An import counts these as scheduling, so the runs beside it must too. */
static bool passes_for_scheduling(int cause)
{
    return cause == SP_RUNTIME || cause == SP_TRANSFERS || cause == SP_SCHEDULING;
}

static void add_causes(const struct added_run *run)
{
    struct sp_comparison *comparison = run->comparison;
    comparison->undetailed_scheduling.name = sp_cause_names[SP_SCHEDULING];
    for (int cause = 0; cause < SP_CAUSES; cause++) {
        double time = run->analysis->split.time[cause];
        comparison->causes[cause].name = sp_cause_names[cause];
        comparison->causes[cause].time[run->which] = time;
        comparison->undetailed_scheduling.time[run->which] += passes_for_scheduling(cause) ? time : 0;
    }
}

typedef void row_visitor(struct sp_change *change, enum sp_side which, size_t runs);

static void visit_rows(struct sp_comparison *comparison, enum sp_side which, row_visitor *visit)
{
    size_t runs = comparison->sides[which].runs;
    struct sp_change *lone[] = {&comparison->run, &comparison->wall, &comparison->work,
                                &comparison->undetailed_scheduling};
    for (size_t i = 0; i < SP_LENGTH(lone); i++)
        visit(lone[i], which, runs);
    for (size_t i = 0; i < SP_LENGTH(comparison->uses); i++)
        visit(&comparison->uses[i], which, runs);
    for (size_t i = 0; i < SP_LENGTH(comparison->causes); i++)
        visit(&comparison->causes[i], which, runs);
    for (int kind = 0; kind < SP_CHANGE_KINDS; kind++)
        SP_EACH (change, comparison->changes[kind])
            visit(change, which, runs);
}

static void take_samples(struct sp_change *change, enum sp_side which, size_t runs)
{
    (void)runs;
    sp_moments_add(&change->samples[which], change->time[which]);
    sp_moments_add(&change->task_samples[which], change->task_time[which]);
    change->time[which] = change->task_time[which] = 0;
}

/* `row` is NULL if the run has none. `next` counts through the comparison's figures. */
static int add_figures(struct added_run *run, const struct sp_figure *list, const void *row, size_t *next)
{
    struct sp_comparison *comparison = run->comparison;
    for (const struct sp_figure *figure = list; figure->key; figure++) {
        if (figure->audience != SP_FOR_TABLES)
            continue;
        if (sp_array_extend(&comparison->figures, *next + 1))
            return -ENOMEM;
        struct sp_compared_figure *compared = &comparison->figures.items[(*next)++];
        double *mean = &compared->value[run->which], value = row ? sp_figure_value(figure, row) : NAN;
        compared->figure = figure;
        *mean += (value - *mean) / (double)(comparison->sides[run->which].runs + 1);
    }
    return 0;
}

static int add_declared_figures(struct added_run *run)
{
    struct sp_worker workers = {0};
    SP_EACH (worker, run->profile->workers)
        sp_worker_merge(&workers, worker);
    size_t next = 0;
    int status = add_figures(run, sp_kernel_figure_list, &run->totals.tasks, &next);
    return status ? status
                  : add_figures(run, sp_worker_figure_list, run->profile->workers.count ? &workers : NULL,
                                &next);
}

int sp_comparison_add(struct sp_comparison *comparison, enum sp_side which, const struct sp_profile *profile,
                      const struct sp_analysis *analysis)
{
    struct added_run run = {
        .comparison = comparison, .which = which, .profile = profile, .analysis = analysis};
    struct sp_compared_side *side = &comparison->sides[which];
    bool traced = analysis && analysis->task_count;
    int status = sp_totals_build(&run.totals, profile, SP_ALL_RANKS);
    struct sp_sharing sharing = {0};
    status = status ? status : sp_sharing_find(&sharing, profile);
    status = status ? status : add_kernels(&run);
    status = status ? status : add_functions(&run);
    status = status ? status : add_regions(&run);
    status = status ? status : add_declared_figures(&run);
    if (!status && run.totals.tasks.time.count)
        status = sp_scaling_point_add(&side->point, profile);
    if (!status && traced) {
        comparison->run.time[which] = analysis->makespan;
        side->undetailed += !analysis->details_known;
        add_causes(&run);
        status = add_sizes(&run);
    }
    if (!side->runs++)
        sp_settings_gather(comparison, which, profile);
    side->workers = (double)profile->workers.count;
    side->untraced += !traced;
    side->unsampled += !profile->hotspots.counters;
    side->lacking_samples +=
        profile->hotspots.counters && (profile->hotspots.has_gaps || run.totals.missed_tasks > 0);
    side->incomplete += !run.totals.complete;
    side->missing_tasks += run.totals.missed_tasks > 0;
    side->sharing_cores += sharing.harms;
    double by_others = fmax(sp_ratio(sharing.rivals[SP_RIVAL_PROCESS], sharing.off_cpu), 0);
    sp_moments_add(&side->taken, by_others * sharing.off_cpu_executing);
    side->taskless += !run.totals.tasks.time.count;
    comparison->wall.time[which] = run.totals.wall;
    add_uses(&run);
    visit_rows(comparison, which, take_samples);
    sp_totals_free(&run.totals);
    return comparison->names.failed ? -ENOMEM : status;
}

static void take_means(struct sp_change *change, enum sp_side which, size_t runs)
{
    /* The runs that were added before the row was made spent no time there. */
    struct sp_moments zeros = {.count = runs - change->samples[which].count};
    sp_moments_merge(&change->samples[which], &zeros);
    sp_moments_merge(&change->task_samples[which], &zeros);
    change->time[which] = change->samples[which].mean;
    change->task_time[which] = change->task_samples[which].mean;
    change->tasks[which].count = (change->tasks[which].count + runs / 2) / runs;
    change->tasks[which].squares /= (double)runs;
}

static int list_causes(struct sp_comparison *comparison)
{
    bool detailed = !comparison->sides[SP_BEFORE].undetailed && !comparison->sides[SP_AFTER].undetailed;
    sp_changes *list = &comparison->changes[SP_BY_CAUSE];
    size_t count = comparison->traced ? SP_LENGTH(comparison->causes) : SP_LENGTH(comparison->uses);
    /* Beside a run that does not tell why its workers were idle, each reason would look new. */
    const double *unknown = comparison->uses[SP_PART_UNKNOWN].time;
    if (!comparison->traced && unknown[SP_BEFORE] + unknown[SP_AFTER] > 0)
        count = SP_PART_EXECUTING + 1;
    if (sp_array_reserve(list, count))
        return -ENOMEM;
    for (int i = 0; i < (int)count; i++) {
        const struct sp_change *row = comparison->traced ? &comparison->causes[i] : &comparison->uses[i];
        if (comparison->traced && !detailed && passes_for_scheduling(i))
            row = i == SP_SCHEDULING ? &comparison->undetailed_scheduling : NULL;
        if (row && row->time[SP_BEFORE] + row->time[SP_AFTER] > 0)
            list->items[list->count++] = *row;
    }
    return 0;
}

static int compare_changes(const void *left, const void *right)
{
    const struct sp_change *a = left, *b = right;
    int order = SP_COMPARE(sp_change_delta(b), sp_change_delta(a));
    order = order ? order : strcmp(a->name, b->name);
    order = order || !a->within ? order : strcmp(a->within, b->within);
    return order                  ? order
           : a->bytes != b->bytes ? SP_COMPARE(a->bytes, b->bytes)
                                  : SP_COMPARE(a->region, b->region);
}

static int judge_scaling(struct sp_comparison *comparison)
{
    struct sp_scaling_point *before = &comparison->sides[SP_BEFORE].point;
    struct sp_scaling_point *after = &comparison->sides[SP_AFTER].point;
    if (!before->workers || !after->workers || before->workers == after->workers ||
        sp_settings_change_kernels(comparison))
        return 0;
    before->time = comparison->run.time[SP_BEFORE];
    after->time = comparison->run.time[SP_AFTER];
    bool has_more = after->workers > before->workers;
    comparison->points[!has_more] = before;
    comparison->points[has_more] = after;
    comparison->line = (struct sp_scaling_line){comparison->points, SP_SIDES, comparison->alternated};
    sp_scale_points(&comparison->line);
    return sp_find_contention(&comparison->findings, &comparison->line, "");
}

int sp_comparison_judge(struct sp_comparison *comparison)
{
    const struct sp_compared_side *sides = comparison->sides;
    for (enum sp_side which = 0; which < SP_SIDES; which++)
        visit_rows(comparison, which, take_means);
    comparison->repeated = sides[SP_BEFORE].runs > 1 || sides[SP_AFTER].runs > 1;
    comparison->traced = !sides[SP_BEFORE].untraced && !sides[SP_AFTER].untraced;
    if (!comparison->traced) {
        comparison->run = comparison->wall;
        sp_array_free(&comparison->changes[SP_BY_SIZE]);
    }
    if (sides[SP_BEFORE].unsampled || sides[SP_AFTER].unsampled || sides[SP_BEFORE].lacking_samples ||
        sides[SP_AFTER].lacking_samples)
        sp_array_free(&comparison->changes[SP_BY_FUNCTION]);
    if (list_causes(comparison))
        return -ENOMEM;
    sp_settings_keep_differing(comparison);
    sp_judge_noise(comparison);
    for (int kind = 0; kind < SP_CHANGE_KINDS; kind++)
        sp_array_sort(&comparison->changes[kind], compare_changes);
    sp_find_factors(comparison);
    return judge_scaling(comparison);
}

bool sp_comparison_regressed(const struct sp_comparison *comparison, double share)
{
    return comparison->run.significant &&
           sp_change_delta(&comparison->run) > share * comparison->run.time[SP_BEFORE];
}

void sp_comparison_free(struct sp_comparison *comparison)
{
    for (int kind = 0; kind < SP_CHANGE_KINDS; kind++)
        sp_array_free(&comparison->changes[kind]);
    for (int which = 0; which < SP_SIDES; which++)
        sp_scaling_point_free(&comparison->sides[which].point);
    sp_findings_free(&comparison->findings);
    sp_array_free(&comparison->figures);
    sp_array_free(&comparison->settings);
    sp_map_free(&comparison->size_index);
    sp_map_free(&comparison->function_index);
    sp_profile_free(&comparison->names);
}
