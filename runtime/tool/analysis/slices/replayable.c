#include "tool/analysis/slices/replayable.h"

#include "core/base/clock.h"
#include "tool/analysis/diagnosis/faults.h"
#include "tool/analysis/diagnosis/steps.h"
#include "tool/analysis/slices/steps.h"

#include <math.h>

/* All are in memory at once. Stages share them by their time, and have one at least. */
#define USUAL_SLICES 16

/* With fewer tasks for each worker, a slice's ends would decide its replay. */
#define TASKS_OF_WORKER 16

struct sp_held_slice {
    struct sp_trace trace; /* empty for a small run */
    struct sp_schedule schedule;
    struct sp_merging merging;
};

static int add_plan(struct sp_replayable *replayable, struct sp_held_slice *held,
                    const struct sp_profile *profile, const struct sp_trace *trace, const double *overheads)
{
    int status = sp_schedule_build(&held->schedule, profile, trace);
    if (status || !held->schedule.task_count)
        return status;
    struct sp_scenario merged = {.overheads = overheads};
    struct sp_planned_slice *slice = sp_array_push(&replayable->planned.slices);
    if (!slice || sp_plan_build(&slice->plan, &held->schedule, profile, trace) ||
        (overheads && sp_foresee_merging(&held->merging, &merged, profile, trace)))
        return -ENOMEM;
    slice->weight = 1;
    slice->times = merged.times;
    slice->regained = merged.regained;
    slice->least_pause = merged.least_pause;
    return 0;
}

/*
 * A slice's tasks may all have been submitted before it, so that its replay never waits for the program. The
 * program's pace still bounds what more workers can gain, as far as it submitted while the stage ran.
 */
static int time_submissions(struct sp_planned_slice *slice, int64_t stage_start)
{
    struct sp_pace pace;
    int status = sp_find_pace(&pace, slice->plan.trace, stage_start);
    slice->submitting =
        (int64_t)fmin((double)pace.median * (double)pace.steps, (double)slice->plan.schedule->axis.length);
    return status;
}

struct sampling {
    struct sp_replayable *replayable;
    struct sp_run *run;
    const double *overheads;
    struct sp_axis axis;
    uint64_t records; /* of a slice */
    struct sp_error *error;
};

static double time_in(struct sampling *sampling, struct sp_interval interval)
{
    return sp_seconds(sp_axis_place(&sampling->axis, interval.to) -
                      sp_axis_place(&sampling->axis, interval.from));
}

static double time_stood_for(const struct sp_planned_slice *slice)
{
    return slice->weight * sp_seconds(slice->plan.schedule->axis.length);
}

/* Adds the slice, to stand for all of the interval around it. */
static int add_slice(struct sampling *sampling, struct sp_interval own, struct sp_interval all,
                     int64_t stage_start)
{
    struct sp_replayable *replayable = sampling->replayable;
    struct sp_planned_run *planned = &replayable->planned;
    struct sp_run *run = sampling->run;
    struct sp_held_slice *held = &replayable->held[replayable->held_count++];
    size_t place = planned->slices.count;
    int status = sp_run_load_slice(&held->trace, &run->profile, run, own, false, sampling->error);
    status = status ? status : add_plan(replayable, held, &run->profile, &held->trace, sampling->overheads);
    if (status || planned->slices.count == place)
        return status;
    struct sp_planned_slice *slice = &planned->slices.items[place];
    double length = fmax(time_in(sampling, own), sp_seconds(held->schedule.axis.length));
    slice->weight = length > 0 ? time_in(sampling, all) / length : 0;
    planned->rest = fmax(planned->rest - time_stood_for(slice), 0);
    replayable->covered += planned->makespan > 0 ? time_in(sampling, own) / planned->makespan : 0;
    return time_submissions(slice, stage_start);
}

static int compare_slices(const void *left, const void *right)
{
    return SP_COMPARE(time_stood_for(right), time_stood_for(left));
}

static int add_slices(struct sampling *sampling, const struct sp_stages *stages)
{
    struct sp_planned_run *planned = &sampling->replayable->planned;
    double budget = USUAL_SLICES * fmin(1, (double)sp_slice_records() / (double)sampling->records);
    /* Rounding gives each stage up to one more than its share. */
    if (!(sampling->replayable->held =
              calloc(USUAL_SLICES + stages->count + 1, sizeof(struct sp_held_slice))))
        return -ENOMEM;
    planned->makespan = planned->rest = sp_seconds(sampling->axis.length);
    int status = 0;
    for (size_t i = 0; !status && i < stages->count; i++) {
        struct sp_interval stage = {stages->items[i].start, stages->items[i].end};
        double share = planned->makespan > 0 ? time_in(sampling, stage) / planned->makespan : 0;
        double needed = ceil(sp_run_weigh(sampling->run, stage) / (double)sampling->records);
        int64_t count = (int64_t)fmax(1, fmin(round(share * budget), needed));
        int64_t step = (stage.to - stage.from) / count;
        for (int64_t j = 0; !status && j < count; j++) {
            struct sp_interval all = {stage.from + j * step,
                                      j + 1 < count ? stage.from + (j + 1) * step - 1 : stage.to};
            struct sp_interval own =
                sp_run_around(sampling->run, all, all.from + (all.to - all.from) / 2, sampling->records);
            status = add_slice(sampling, own, all, stage.from);
        }
    }
    /* No task ends in most of the run's time, which then stays as it is. */
    if (!status && !planned->slices.count) {
        struct sp_interval own;
        status = sp_run_typical_part(&own, sampling->run, sampling->records, sampling->error);
        status = status ? status : add_slice(sampling, own, own, own.from);
    }
    if (status || !planned->slices.count)
        return status;
    sp_array_sort(&planned->slices, compare_slices);
    const struct sp_plan *plan = &planned->slices.items->plan;
    size_t busy = plan->schedule->task_count / (sampling->run->large.files.count * TASKS_OF_WORKER);
    planned->most_workers = busy > plan->workers ? busy : plan->workers;
    return 0;
}

static int build_from_slices(struct sampling *sampling)
{
    struct sp_stages stages;
    int status = sp_outline_stages(&stages, sampling->run);
    if (status || !stages.count)
        return status;
    /* Many stages have smaller slices, to stay within the same memory. */
    sampling->records =
        (uint64_t)sp_earlier((int64_t)sp_records_of_replay(sampling->run),
                             (int64_t)(USUAL_SLICES / 2 * sp_slice_records() / stages.count + 1));
    status = sp_outline_axis(&sampling->axis, &stages, &sampling->run->trace);
    status = status ? status : add_slices(sampling, &stages);
    sp_cover_free(&sampling->axis.stretches);
    return status;
}

static int build_from_whole(struct sp_replayable *replayable, const struct sp_run *run,
                            const double *overheads)
{
    if (!(replayable->held = calloc(1, sizeof *replayable->held)))
        return -ENOMEM;
    replayable->held_count = 1;
    replayable->covered = 1;
    int status = add_plan(replayable, replayable->held, &run->profile, &run->trace, overheads);
    replayable->planned.makespan = sp_seconds(replayable->held->schedule.axis.length);
    return status;
}

int sp_replayable_build(struct sp_replayable *replayable, struct sp_run *run, const double *overheads,
                        struct sp_error *error)
{
    *replayable = (struct sp_replayable){0};
    struct sampling sampling = {.replayable = replayable, .run = run, .overheads = overheads, .error = error};
    int status =
        sp_run_is_large(run) ? build_from_slices(&sampling) : build_from_whole(replayable, run, overheads);
    return sp_explain_memory(status, run, error);
}

void sp_replayable_free(struct sp_replayable *replayable)
{
    SP_EACH (slice, replayable->planned.slices)
        sp_plan_free(&slice->plan);
    sp_array_free(&replayable->planned.slices);
    for (size_t i = 0; i < replayable->held_count; i++) {
        struct sp_held_slice *held = &replayable->held[i];
        free(held->merging.lost);
        free(held->merging.times);
        sp_schedule_free(&held->schedule);
        sp_trace_free(&held->trace);
    }
    free(replayable->held);
}
