#include "tool/report/prediction.h"

#include "core/account/verdict.h"
#include "core/base/clock.h"
#include "tool/report/json.h"

#include <math.h>

enum {
    MOST_LIMITS = 24
};

static double recorded_makespan(const struct sp_prediction_report *report)
{
    return report->run->planned.makespan;
}

static bool fits(const struct sp_prediction_report *report)
{
    return fabs(report->replay.makespan - recorded_makespan(report)) <=
           SP_POOR_FIT * recorded_makespan(report);
}

static bool claims_gain(const struct sp_prediction_report *report)
{
    return fits(report) && !sp_trace_waits_for_contexts(report->plan->trace);
}

/* Whether the kernels' times on that many workers were measured, by the run itself or by a sweep. */
static bool is_measured(const struct sp_prediction_report *report, size_t workers)
{
    const struct sp_slowdown *slowdown = report->scenario.slowdown;
    return slowdown ? sp_slowdown_covers(slowdown, workers) : workers == report->plan->workers;
}

static size_t most_workers(const struct sp_prediction_report *report)
{
    return report->scaling.count ? report->scaling.rows[report->scaling.count - 1].workers
                                 : report->asked.workers;
}

static bool adds_workers(const struct sp_prediction_report *report)
{
    return most_workers(report) > report->plan->workers &&
           report->plan->worker_kind != report->plan->device_kind;
}

static bool is_contended(const struct sp_prediction_report *report)
{
    return report->scenario.slowdown && report->scenario.slowdown->is_contended;
}

/* The sentences that say what this prediction ignores. Gives their number. */
static size_t list_limits(const struct sp_prediction_report *report, const char *limits[MOST_LIMITS])
{
    const struct sp_trace *trace = report->plan->trace;
    const struct sp_slowdown *slowdown = report->scenario.slowdown;
    const struct sp_planned_slice *slice = report->run->planned.slices.items;
    size_t busy = report->run->planned.most_workers;
    bool placed = false, pinned = false;
    SP_EACH (pool, report->plan->pools) {
        placed |= pool->kind == report->plan->worker_kind && pool->placed;
        pinned |= pool->kind == report->plan->worker_kind && pool->pinned;
    }
    const struct {
        bool applies;
        const char *text;
    } rows[MOST_LIMITS] = {
        {!fits(report),
         "The replay of the run as it was misses its makespan by more than 10%, so what it ignores "
         "matters here, and no gain is claimed: see the run's diagnosis."},
        {sp_trace_waits_for_contexts(trace),
         "The program waits for single scheduling contexts. The replay does not know which tasks and workers "
         "are in which, so no gain is claimed."},
        {!slowdown,
         "The replay keeps each task's recorded time: it ignores memory bandwidth, shared caches and cores, "
         "and changed transfers."},
        {!slowdown && report->sleeps,
         "Kernels slept for much of their time. If they wait for one lock, more workers gain nothing."},
        {slowdown, "Each kernel slows down as it did in the sweep, and along a line between its numbers of "
                   "workers. The "
                   "replay ignores changed transfers."},
        {slowdown &&
             !(is_measured(report, report->asked.workers) && is_measured(report, most_workers(report))),
         "Beyond the numbers of workers that the sweep measured, kernels keep their times at the nearest."},
        {report->scenario.moves,
         "A task may move to any kind of worker that ran its like, and takes their median time and their "
         "wait for "
         "data there. A real run needs a scheduler that knows those times, such as dmdas."},
        {!report->scenario.moves && sp_prediction_keeps_kinds(report),
         "Tasks stay on their kind of worker, since the run left one kind idle beside tasks that it could "
         "have "
         "taken. With --devices they move."},
        {report->scenario.sets_devices && report->asked.devices > report->replay.devices,
         "More devices need more transfers, between them too, and each takes a core to drive it: the real "
         "gain is "
         "smaller."},
        {report->scenario.overheads,
         "Merged tasks are taken to keep their work and all of the graph's parallelism."},
        {report->scenario.overheads,
         slice->least_pause
             ? "With so few tasks, the program and the workers are taken to stop competing for cores."
             : "Time that the program and the workers spent off their cores stays, so the diagnosis of one "
               "stage may expect more."},
        {report->shares_cores && !slice->times,
         "Workers were kept off their cores in this run, and every task keeps that "
         "lost time: cure that and record again before you rely on these figures."},
        {pinned,
         "Most tasks waited for their own worker while another was idle, so they are taken to be pinned: "
         "this trace does not say."},
        {placed && !pinned,
         "Tasks waited for their own worker while another was idle. The replay repeats that only "
         "for the run's number of workers, so other numbers look better than they may be."},
        {!trace->details_known,
         "An imported trace has no waits: every task is submitted when it was in the run, so "
         "a program that waits between steps gains more than this shows."},
        {trace->workers_changed,
         "StarPU was started more than once, with different workers: the replay has them all throughout."},
        {trace->waits_missed,
         "Some waits are not in the trace and count as the program's own time, so the real run "
         "may gain more than this shows."},
        {!trace->complete, "The trace is partial: only the tasks that it holds are replayed."},
        {busy,
         "The run is large. Its slices are replayed one after the other, so the critical path is the sum of "
         "theirs, and longer than the run's."},
        {busy && report->asked.workers > busy,
         "The slices have too few tasks for so many workers, so the real run may gain more than this shows."},
        {!busy && trace->part.cuts_tasks,
         "Tasks cross the edges of this part of the run: those that end outside it are left out."},
        {!trace->edges_known || (report->plan->rank_count > 1 && !trace->ranks_linked),
         "Some dependencies are not in the trace, so the real run may be slower than this."},
    };
    size_t count = 0;
    for (size_t i = 0; i < MOST_LIMITS; i++)
        if (rows[i].applies)
            limits[count++] = rows[i].text;
    return count;
}

static bool has_cores_and_devices(const struct sp_plan *plan)
{
    return plan->device_kind != SP_NONE && plan->device_kind != plan->worker_kind;
}

static void remark_on_gain(struct sp_tables *tables, const struct sp_prediction_report *report)
{
    const struct sp_plan *plan = report->plan;
    const struct sp_kind *kinds = plan->schedule->kinds.items;
    /* Against the run itself, what the replay ignores would pass for a gain. */
    double speedup = sp_ratio(report->replay.makespan, report->asked.makespan);
    char devices[128] = "", recorded[32] = "";
    if (has_cores_and_devices(plan)) {
        snprintf(devices, sizeof devices, " and %zu device%s", report->asked.devices,
                 report->asked.devices == 1 ? "" : "s");
        snprintf(recorded, sizeof recorded, " and %zu", plan->devices);
    }
    sp_tables_remark(
        tables,
        "Predicted makespan with %zu %s worker%s%s%s: %s, %s times as %s as the replay's %s on %zu%s.",
        report->asked.workers, kinds[plan->worker_kind].name, report->asked.workers == 1 ? "" : "s", devices,
        plan->rank_count > 1 ? " a rank" : "", sp_shown(SP_UNIT_SECONDS, report->asked.makespan).text,
        sp_shown(SP_UNIT_NUMBER, speedup < 0.995 ? 1 / speedup : speedup).text,
        speedup < 0.995 ? "long" : "fast", sp_shown(SP_UNIT_SECONDS, report->replay.makespan).text,
        plan->workers, recorded);
    if (report->scenario.moves && sp_prediction_keeps_kinds(report))
        sp_tables_remark(tables, "Moving tasks between the run's own workers already gives %s.",
                         sp_shown(SP_UNIT_SECONDS, report->moved.makespan).text);
    if (report->scenario.sets_devices &&
        plan->schedule->kinds.count > 1 + (size_t)has_cores_and_devices(plan))
        sp_tables_remark(tables, "The devices are those of the kind \"%s\"; other kinds stay as they were.",
                         kinds[plan->device_kind].name);
}

static void remark_on_kernels(struct sp_tables *tables, const struct sp_prediction_report *report)
{
    const struct sp_scenario *scenario = &report->scenario;
    for (size_t i = 0; i < report->profile->kernels.count; i++) {
        const char *name = report->profile->kernels.items[i].name;
        if (scenario->speedups && scenario->speedups[i] != 1)
            sp_tables_remark(tables, "It assumes that kernel %s is %g times as fast.", name,
                             scenario->speedups[i]);
        if (scenario->overheads && scenario->overheads[i] != 1)
            sp_tables_remark(tables, "It assumes that every %g tasks of %s are merged into one.",
                             scenario->overheads[i], name);
    }
}

static void add_times(struct sp_tables *tables, const struct sp_plan *plan,
                      const struct sp_prediction *prediction)
{
    sp_cell_count(tables, prediction->workers);
    sp_cell_index(tables, has_cores_and_devices(plan) ? (int64_t)prediction->devices : -1);
    sp_cell_number(tables, prediction->makespan);
    sp_cell_number(tables, prediction->critical_path);
    sp_cell_number(tables, prediction->area_bound);
}

static void add_scaling(struct sp_tables *tables, const struct sp_prediction_report *report)
{
    static const struct sp_column columns[] = {
        {"workers", NULL, SP_UNIT_COUNT},      {"devices", NULL, SP_UNIT_COUNT},
        {"makespan", NULL, SP_UNIT_SECONDS},   {"critical path", NULL, SP_UNIT_SECONDS},
        {"area bound", NULL, SP_UNIT_SECONDS}, {"speed-up over 1", NULL, SP_UNIT_NUMBER},
        {"executing", NULL, SP_UNIT_SHARE}};
    const struct sp_scaling *scaling = &report->scaling;
    sp_tables_begin(tables, "scaling", "Scaling", columns, SP_LENGTH(columns));
    for (const struct sp_prediction *row = scaling->rows; row < scaling->rows + scaling->count; row++) {
        add_times(tables, report->plan, row);
        sp_cell_number(tables, sp_ratio(scaling->rows[0].makespan, row->makespan));
        sp_cell_number(tables, sp_ratio(row->work / (double)row->all_workers, row->makespan));
    }
    const struct sp_prediction *last = &scaling->rows[scaling->count - 1];
    if (!claims_gain(report) || scaling->count < 2 || last[-1].makespan >= SP_LEAST_GAIN * last->makespan)
        return;
    if (is_contended(report) && last->work >= SP_LEAST_GAIN * last[-1].work) {
        sp_tables_remark(tables, "More workers stop helping: the kernels slow each other.");
        return;
    }
    static const char *const limits[SP_LIMITS] = {
        [SP_LIMIT_THROTTLE] = "the limit on submitted tasks holds them back",
        [SP_LIMIT_PROGRAM] = "the program's time between submissions is the limit",
        [SP_LIMIT_WAITS] = "the program's waits are the limit",
        [SP_LIMIT_PINNING] = "tasks wait for their own worker, pinned or not taken in time",
        [SP_LIMIT_MESSAGES] = "the time of messages is the limit"};
    sp_tables_remark(
        tables, "More workers stop helping: %s.",
        last->critical_path >= SP_MOST_OF_IT * last->makespan ? "the critical path is the limit"
        : scaling->limit                                      ? limits[scaling->limit]
        : report->plan->pools.count > 1
            ? "the program's pace and waits, other ranks or other kinds of worker are the limit"
            : "the program's pace and waits, and the runtime's cost a task, together are the limit");
}

/* Under the table that has the most workers: how far the kernels' times were measured. */
static void remark_on_reach(struct sp_tables *tables, const struct sp_prediction_report *report)
{
    size_t workers = report->plan->workers;
    if (is_contended(report) && (report->scaling.count || adds_workers(report))) {
        sp_tables_remark(
            tables,
            "The sweep ends at %zu workers, where kernels already slow each other. It cannot tell "
            "how much more they would, so no gain is claimed beyond that.",
            workers);
    } else if (adds_workers(report) && report->scenario.slowdown) {
        sp_tables_remark(tables, "The sweep ends at %zu workers. On more, kernels may slow each other.",
                         workers);
    } else if (adds_workers(report) && claims_gain(report)) {
        char *command = sp_workers_command(report->profile, workers,
                                           report->scaling.count ? 2 * workers : report->asked.workers);
        tables->failed |= !command;
        sp_tables_remark(tables, "Figures for more workers are a best case: one run cannot show whether "
                                 "kernels slow each other. To measure that, and predict from the sweep:");
        if (command)
            sp_tables_command(tables, command);
        free(command);
    }
}

void sp_prediction_tables(struct sp_tables *tables, const struct sp_prediction_report *report)
{
    static const struct sp_column columns[] = {{"run", NULL, SP_UNIT_TEXT},
                                               {"workers", NULL, SP_UNIT_COUNT},
                                               {"devices", NULL, SP_UNIT_COUNT},
                                               {"makespan", NULL, SP_UNIT_SECONDS},
                                               {"critical path", NULL, SP_UNIT_SECONDS},
                                               {"area bound", NULL, SP_UNIT_SECONDS}};
    struct sp_prediction recorded = report->replay;
    recorded.makespan = recorded_makespan(report);
    sp_tables_begin(tables, "prediction", "Prediction", columns, SP_LENGTH(columns));
    sp_cell_text(tables, "recorded");
    add_times(tables, report->plan, &recorded);
    sp_cell_text(tables, "replayed unchanged");
    add_times(tables, report->plan, &report->replay);
    if (report->scenario.moves || sp_prediction_keeps_kinds(report)) {
        sp_cell_text(tables, "replayed with moves");
        add_times(tables, report->plan, &report->moved);
    }
    if (sp_prediction_is_changed(report)) {
        sp_cell_text(tables, "predicted");
        add_times(tables, report->plan, &report->asked);
        if (claims_gain(report) && !(is_contended(report) && adds_workers(report)))
            remark_on_gain(tables, report);
        remark_on_kernels(tables, report);
    }
    size_t slices = report->run->planned.slices.count;
    if (report->run->planned.most_workers)
        sp_tables_remark(tables, "These figures are scaled from %zu slice%s, with %s of the run's time.",
                         slices, SP_PLURAL(slices),
                         sp_shown(SP_UNIT_SHARE, fmin(report->run->covered, 1)).text);
    if (!fits(report))
        sp_tables_remark(
            tables, "Do not rely on these figures: the unchanged replay is %s off the recorded run.",
            sp_shown(SP_UNIT_SHARE, fabs(sp_ratio(report->replay.makespan, recorded.makespan) - 1)).text);
    else if (!claims_gain(report))
        sp_tables_remark(tables,
                         "Do not rely on these figures: the replay does not know scheduling contexts.");
    if (report->scaling.count)
        add_scaling(tables, report);
    remark_on_reach(tables, report);

    const char *limits[MOST_LIMITS];
    sp_tables_begin(tables, "limits", "Limits", NULL, 0);
    for (size_t i = 0, count = list_limits(report, limits); i < count; i++)
        sp_tables_remark(tables, "%s", limits[i]);
}

json_t *sp_prediction_json(const struct sp_prediction_report *report)
{
    json_t *scaling = json_array(), *caveats = json_array();
    for (size_t i = 0; i < report->scaling.count; i++) {
        const struct sp_prediction *row = &report->scaling.rows[i];
        scaling = sp_json_append(
            scaling, SP_JSON_OBJECT({"workers", sp_json_count(row->workers)},
                                    {"makespan_s", sp_json_real(row->makespan)},
                                    {"area_bound_s", sp_json_real(row->area_bound)},
                                    {"measured", json_boolean(is_measured(report, row->workers))}));
    }
    const char *limits[MOST_LIMITS];
    for (size_t i = 0, count = list_limits(report, limits); i < count; i++)
        caveats = sp_json_append(caveats, json_string(limits[i]));
    return SP_JSON_OBJECT({"format", json_integer(SP_REPORT_FORMAT)},
                          {"workers", sp_json_count(report->asked.workers)},
                          {"devices", sp_json_count(report->asked.devices)},
                          {"makespan_s", sp_json_real(report->asked.makespan)},
                          {"critical_path_s", sp_json_real(report->asked.critical_path)},
                          {"area_bound_s", sp_json_real(report->asked.area_bound)},
                          {"recorded_s", sp_json_real(recorded_makespan(report))},
                          {"replayed_s", sp_json_real(report->replay.makespan)},
                          {"replayed_share", sp_json_real(fmin(report->run->covered, 1))},
                          {"measured", json_boolean(is_measured(report, report->asked.workers))},
                          {"scaling", scaling}, {"caveats", caveats});
}
