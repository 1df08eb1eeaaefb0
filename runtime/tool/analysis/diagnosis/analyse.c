#include "core/base/clock.h"
#include "tool/analysis/diagnosis/steps.h"
#include "tool/analysis/heaviest_path.h"
#include "tool/analysis/narrow.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A share of the time of all stages. */
#define BRIEF_STAGE 0.02

const char *const sp_cause_names[SP_CAUSES] = {
    "executing", "runtime", "transfers", "scheduling", "dependencies", "communication", "submission",
};

const char *const sp_cause_meanings[SP_CAUSES] = {
    [SP_EXECUTING] = "running kernels",
    [SP_RUNTIME] = "StarPU's work around a task, and callbacks",
    [SP_TRANSFERS] = "waiting for a task's data",
    [SP_SCHEDULING] = "idle: a task was ready, and this worker did not get it",
    [SP_DEPENDENCIES] = "idle: tasks were waiting, and none was ready for this worker",
    [SP_COMMUNICATION] = "idle: waiting on another rank",
    [SP_SUBMISSION] = "idle: no submitted task was waiting",
};

double sp_split_total(const struct sp_split *split)
{
    double total = 0;
    for (int cause = 0; cause < SP_CAUSES; cause++)
        total += split->time[cause];
    return total;
}

double sp_analysis_above_bound(const struct sp_analysis *analysis)
{
    double bound = fmax(analysis->critical_path, analysis->area_bound);
    return sp_ratio(fdim(analysis->makespan, bound), bound);
}

struct sp_worker_label sp_worker_label(const struct sp_profile *profile, uint32_t worker)
{
    const struct sp_worker *row = &profile->workers.items[worker];
    struct sp_worker_label label;
    char rank[32] = "";
    if (profile->ranks.count > 1)
        snprintf(rank, sizeof rank, " of rank %d", row->rank);
    snprintf(label.text, sizeof label.text, "%s%s", sp_device_name(row).text, rank);
    return label;
}

static int make_rows(struct sp_analysis *analysis, const struct sp_profile *profile)
{
    if (sp_array_extend(&analysis->workers, profile->workers.count) ||
        sp_array_extend(&analysis->ranks, profile->ranks.count) ||
        sp_array_extend(&analysis->kernels, profile->kernels.count) ||
        sp_array_extend(&analysis->iterations, profile->iterations.count) ||
        sp_array_extend(&analysis->regions, profile->timers[SP_REGION].count))
        return -ENOMEM;
    SP_EACH (kernel, analysis->kernels)
        kernel->median = kernel->p99 = kernel->longest = NAN;
    SP_EACH (worker, analysis->workers)
        worker->slowness = NAN;
    SP_EACH (own, analysis->schedule.workers)
        if (own->rank != SP_NONE && own == &analysis->schedule.workers.items[own->device])
            analysis->ranks.items[own->rank].workers++;
    analysis->task_count = analysis->schedule.task_count;
    analysis->worker_count = analysis->schedule.worker_count;
    return 0;
}

/* Of the measuring windows, and of the makespan, what lies outside the stages. */
int sp_measure_outside(struct sp_analysis *analysis, const struct sp_trace *trace)
{
    struct sp_axis *axis = &analysis->schedule.axis;
    const struct sp_stage *stages = analysis->stages.items;
    struct sp_cover windows = {0};
    SP_EACH (window, trace->windows)
        sp_cover_add(&windows, window->begin, window->end);
    int status = sp_cover_close(&windows);
    if (!status) {
        analysis->before = sp_seconds(sp_cover_until(&windows, stages[0].start));
        analysis->after =
            sp_seconds(axis->windows - sp_cover_until(&windows, stages[analysis->stages.count - 1].end));
    }
    for (size_t i = 1; i < analysis->stages.count; i++)
        analysis->gaps[i] = sp_seconds(
            sp_later(0, sp_axis_place(axis, stages[i].start) - sp_axis_place(axis, stages[i - 1].end)));
    sp_cover_free(&windows);
    return status;
}

/* Whether the task follows the previous one of a path, and no other of their kernel, as a stencil's would. */
static bool continues_chain(const struct sp_trace *trace, uint32_t previous, uint32_t task)
{
    const struct sp_task *tasks = trace->tasks.items;
    size_t count, alike = 0;
    const uint32_t *predecessors = sp_trace_predecessors(trace, task, &count);
    for (size_t i = 0; i < count; i++)
        alike += tasks[predecessors[i]].kernel == tasks[task].kernel;
    return tasks[previous].kernel == tasks[task].kernel && alike <= 1;
}

static int find_critical_path(struct sp_analysis *analysis, const struct sp_trace *trace)
{
    struct sp_machine machine = sp_machine_of(&analysis->schedule, trace);
    struct sp_path path;
    int status = sp_find_heaviest_path(&path, &machine);
    if (!status)
        status = sp_array_reserve(&analysis->critical_tasks, path.tasks.count);
    analysis->critical_path = sp_seconds(path.weight);
    for (size_t i = 0; !status && i < path.tasks.count; i++) {
        uint32_t task = path.tasks.items[i];
        struct sp_kernel_analysis *kernel = &analysis->kernels.items[trace->tasks.items[task].kernel];
        analysis->critical_tasks.items[analysis->critical_tasks.count++] = task;
        kernel->critical_tasks++;
        kernel->steps += !i || !continues_chain(trace, path.tasks.items[i - 1], task);
        kernel->critical_time += sp_seconds(sp_least_time(&machine, task));
    }
    sp_array_free(&path.tasks);
    return status ? status : sp_find_longest_chain(&analysis->longest_chain, trace);
}

/* The area bound and the parallelism. With one kind of worker, no task has another time than its own. */
static int weigh_work(struct sp_analysis *analysis, const struct sp_trace *trace)
{
    double work = analysis->split.time[SP_EXECUTING];
    struct sp_area area = {.bound = sp_ratio(work, (double)analysis->worker_count)};
    struct sp_machine machine = sp_machine_of(&analysis->schedule, trace);
    const struct sp_kinds *kinds = &analysis->schedule.kinds;
    if (kinds->count > 1 && sp_find_area_bound(&area, &machine))
        return -ENOMEM;
    for (size_t i = 0; i < kinds->classes.count; i++)
        work -= sp_seconds(sp_task_time(kinds, trace, i) - sp_least_time(&machine, i));
    analysis->area_bound = area.bound;
    memcpy(analysis->prices, area.prices, sizeof area.prices);
    analysis->parallelism = sp_ratio(work, analysis->critical_path);
    return 0;
}

static void tally_tasks(struct sp_analysis *analysis, const struct sp_profile *profile,
                        const struct sp_trace *trace)
{
    const struct sp_schedule *schedule = &analysis->schedule;
    for (size_t i = 0; i < trace->tasks.count; i++) {
        const struct sp_task *task = &trace->tasks.items[i];
        if (task->kind != SP_TASK_EXECUTED)
            continue;
        struct sp_worker_analysis *worker = &analysis->workers.items[task->worker];
        double time = sp_seconds(sp_task_time(&schedule->kinds, trace, i));
        worker->off_core += sp_seconds(task->off_core);
        if (task->device > 0 && !isnan(profile->workers.items[task->worker].launch))
            worker->launch += time - sp_seconds(task->device);
        if (task->flops > 0 &&
            schedule->kinds.items[schedule->workers.items[task->worker].kind].bit == SP_RUNS_ON_CPU) {
            analysis->kernels.items[task->kernel].flops += task->flops;
            analysis->kernels.items[task->kernel].flops_time += time;
        }
    }
    SP_EACH (outlier, analysis->outliers) {
        struct sp_worker_analysis *worker = &analysis->workers.items[outlier->worker];
        if (!outlier->disturbed)
            *(outlier->warm_up ? &worker->warm_up : &worker->outliers) += outlier->time - outlier->usual;
    }
}

int sp_analysis_begin(struct sp_analysis *analysis, const struct sp_profile *profile,
                      const struct sp_trace *trace)
{
    bool unlinked = profile->ranks.count > 1 && !trace->ranks_linked;
    *analysis = (struct sp_analysis){.makespan = NAN,
                                     .critical_path = NAN,
                                     .area_bound = NAN,
                                     .parallelism = NAN,
                                     .details_known = trace->details_known,
                                     .fetches_known = trace->details_known,
                                     .lacks_messages = unlinked && !trace->details_known,
                                     .path_partial = !trace->complete || !trace->edges_known || unlinked};
    return sp_schedule_build(&analysis->schedule, profile, trace) ? -ENOMEM : make_rows(analysis, profile);
}

int sp_measure(struct sp_analysis *analysis, const struct sp_profile *profile, const struct sp_trace *trace)
{
    if (sp_analysis_begin(analysis, profile, trace) ||
        sp_measure_movement(&analysis->movement, profile, trace, &analysis->schedule.axis))
        return -ENOMEM;
    if (!analysis->task_count)
        return (trace->part.cut.adds_up ? sp_split_time : sp_add_caveats)(analysis, profile, trace);
    if (sp_find_stages(&analysis->stages, trace) || sp_measure_outside(analysis, trace) ||
        find_critical_path(analysis, trace) || sp_find_outliers(analysis, profile, trace) ||
        sp_split_time(analysis, profile, trace) || sp_measure_submission(analysis, profile, trace))
        return -ENOMEM;

    tally_tasks(analysis, profile, trace);
    analysis->makespan = sp_seconds(analysis->schedule.axis.length);
    analysis->fetches_known |= analysis->split.time[SP_TRANSFERS] > 0;
    return weigh_work(analysis, trace) ? -ENOMEM : sp_add_caveats(analysis, profile, trace);
}

/* The lists that grow with the tasks, or with the program's regions and iterations, and that no stage keeps.
 */
static void free_long_lists(struct sp_analysis *analysis)
{
    sp_schedule_free(&analysis->schedule);
    sp_array_free(&analysis->iterations);
    sp_array_free(&analysis->regions);
    sp_array_free(&analysis->classes);
    sp_movement_analysis_free(&analysis->movement);
}

bool sp_stage_is_brief(const struct sp_analysis *analysis, size_t place)
{
    double lengths[SP_MAX_STAGES] = {0}, all = 0;
    for (size_t i = 0; i < analysis->stages.count; i++)
        all += lengths[i] = sp_seconds(analysis->stages.items[i].end - analysis->stages.items[i].start);
    return lengths[place] < BRIEF_STAGE * all;
}

/* A stage is analysed just as --stage would have it, so the two agree. */
static int analyse_stage(struct sp_analysis *analysis, size_t place, const struct sp_profile *profile,
                         const struct sp_trace *trace)
{
    struct sp_analysis *part = &analysis->parts[place];
    struct sp_stage_view view;
    int status = sp_stage_view_open(&view, trace, &analysis->stages, place);
    status = status ? status : sp_measure(part, profile, &view.part);
    struct sp_whole whole = {sp_stage_is_brief(analysis, place) ? NULL : "stage", part->makespan};
    status = status ? status : sp_judge_stage(part, profile, &view.part, whole);
    free_long_lists(part);
    SP_EACH (task, part->critical_tasks)
        *task = view.origins.items[*task];
    SP_EACH (outlier, part->outliers)
        outlier->task = view.origins.items[outlier->task];
    sp_stage_view_close(&view);
    return status;
}

/* Its account and findings leave out the time before and after it. */
double sp_share_only_stage(struct sp_analysis *analysis, const struct sp_profile *profile,
                           const struct sp_trace *trace)
{
    struct sp_analysis *part = analysis->parts;
    *part = *analysis;
    part->parts = NULL;
    memset(&part->caveats, 0, sizeof part->caveats);
    struct sp_account run = {.wall = analysis->makespan};
    sp_account_add_serial(&run, sp_serial_time(analysis, profile, trace));
    return run.wall;
}

const char *sp_name_of_whole(const struct sp_trace *trace, size_t stages)
{
    if (trace->part.cuts_tasks)
        return "interval";
    return stages == 1 && trace->part.stage_ends.count > 1 ? "stage" : "run";
}

int sp_analyse(struct sp_analysis *analysis, const struct sp_profile *profile, const struct sp_trace *trace)
{
    int status = sp_measure(analysis, profile, trace);
    if (status || !analysis->task_count)
        return status;
    size_t count = analysis->stages.count;
    const char *name = sp_name_of_whole(trace, count);
    if (!(analysis->parts = calloc(count, sizeof *analysis->parts)))
        return -ENOMEM;
    if (count == 1) {
        struct sp_whole whole = {name, sp_share_only_stage(analysis, profile, trace)};
        status = sp_judge_stage(analysis->parts, profile, trace, whole);
    }
    for (size_t i = 0; !status && count > 1 && i < count; i++)
        status = analyse_stage(analysis, i, profile, trace);
    return status ? status : sp_judge_run(analysis, profile, trace, name);
}

static void free_own(struct sp_analysis *analysis)
{
    free_long_lists(analysis);
    sp_array_free(&analysis->critical_tasks);
    sp_array_free(&analysis->outliers);
    sp_array_free(&analysis->workers);
    sp_array_free(&analysis->ranks);
    sp_array_free(&analysis->kernels);
    sp_findings_free(&analysis->findings);
    SP_EACH (caveat, analysis->caveats)
        free(*caveat);
    sp_array_free(&analysis->caveats);
}

void sp_analysis_free(struct sp_analysis *analysis)
{
    for (size_t i = 0; analysis->parts && i < analysis->stages.count; i++) {
        if (analysis->stages.count == 1)
            sp_findings_free(&analysis->parts->findings);
        else
            free_own(&analysis->parts[i]);
    }
    free(analysis->parts);
    analysis->parts = NULL;
    free_own(analysis);
}
