/* Loading slices of a large run. */
#include "core/base/clock.h"
#include "tool/analysis/samples/load.h"
#include "tool/analysis/samples/owners.h"
#include "tool/analysis/slices/steps.h"
#include "tool/analysis/sort.h"
#include "tool/graph/rebuild.h"

#include <string.h>

int sp_explain_memory(int status, const struct sp_run *run, struct sp_error *error)
{
    if (status == -ENOMEM)
        sp_error_set(error, "there is not enough memory to read the trace of %s", run->folder);
    return status;
}

/* As in a whole trace, a stage of several ranks begins with the first receive that it posts. */
int sp_stages_of_files(struct sp_stages *stages, const sp_bursts *bursts, const struct sp_indexed_file *files,
                       size_t count)
{
    sp_bursts copy = {0};
    *stages = (struct sp_stages){0};
    if (!bursts->count)
        return 0;
    if (sp_array_extend(&copy, bursts->count))
        return -ENOMEM;
    memcpy(copy.items, bursts->items, copy.count * sizeof *copy.items);
    int status = sp_stages_of_bursts(stages, &copy);
    sp_array_free(&copy);
    for (size_t i = 0; !status && i < count; i++) {
        if (!files[i].index.facts.receives)
            continue;
        int64_t posted = sp_rank_instant(&files[i].clock, files[i].index.facts.first_receive);
        stages->items->start = sp_earlier(stages->items->start, posted);
        for (size_t place = 1; place < stages->count; place++)
            stages->items[place].start =
                sp_later(stages->items[place].submit, stages->items[place - 1].end + 1);
    }
    return status;
}

int sp_run_stages(struct sp_stages *stages, const struct sp_run *run)
{
    const struct sp_large_trace *large = &run->large;
    return sp_run_is_large(run)
               ? sp_stages_of_files(stages, &large->bursts, large->files.items, large->files.count)
               : sp_find_stages(stages, &run->trace);
}

static struct sp_extent measured_time(const struct sp_trace *outline)
{
    struct sp_extent time = SP_NO_EXTENT;
    SP_EACH (window, outline->windows)
        sp_extent_widen(&time, window->begin, window->end);
    return time;
}

int sp_outline_stages(struct sp_stages *stages, const struct sp_run *run)
{
    struct sp_extent time = measured_time(&run->trace);
    int status = sp_run_stages(stages, run);
    size_t kept = 0;
    for (size_t i = 0; i < stages->count; i++) {
        struct sp_stage stage = stages->items[i];
        stage.start = sp_later(stage.start, time.least);
        stage.end = sp_earlier(stage.end, time.most);
        if (stage.start <= stage.end)
            stages->items[kept++] = stage;
    }
    stages->count = kept;
    return status;
}

static struct sp_trace_cut cut_of(const struct sp_trace *loaded, const struct sp_future *future,
                                  struct sp_interval interval)
{
    struct sp_trace_cut cut = {
        .is_slice = true, .after = interval.from - 1, .until = interval.to, .next_submit = future->submit};
    SP_EACH (task, loaded->tasks) {
        if (task->kind != SP_TASK_EXECUTED)
            continue;
        if (task->end > interval.to)
            cut.next_submit = sp_earlier(cut.next_submit, task->submit);
        cut.continues |= task->end < interval.from;
    }
    return cut;
}

static int add_bystanders(struct sp_trace_cut *cut, const struct sp_trace *loaded)
{
    SP_EACH (task, loaded->tasks) {
        bool is_before = task->end <= cut->after;
        if (is_before ? task->kind != SP_TASK_EXECUTED || task->end + task->after <= cut->after
                      : task->end <= cut->until)
            continue;
        struct sp_task *copy = sp_array_push(&cut->bystanders);
        if (!copy)
            return -ENOMEM;
        *copy = *task;
        copy->submitter = SP_NONE;
    }
    return 0;
}

int sp_load_rank_slice(struct sp_trace *slice, struct sp_profile *profile, const struct sp_indexed_file *file,
                       const struct sp_slice_key *key, struct sp_error *error)
{
    static const struct sp_stages one_stage = {.items[0].end = INT64_MAX, .count = 1};
    struct sp_interval interval = {key->after + 1, key->until};
    struct sp_trace loaded;
    struct sp_future future;
    *slice = (struct sp_trace){0};
    int status = sp_load_part(&loaded, &future, profile, file, 1,
                              (struct sp_extent){interval.from, interval.to}, false, error);
    status = status ? status : sp_narrow_trace(slice, &loaded, &one_stage, interval);
    struct sp_trace_cut *cut = &slice->part.cut;
    *cut = cut_of(&loaded, &future, interval);
    cut->adds_up = true;
    cut->continues = key->continues;
    cut->last_submit = key->last_submit;
    cut->last_end = key->last_end;
    cut->future = future;
    status = status ? status : add_bystanders(cut, &loaded);
    /* The nanosecond before its first instant is this slice's to account for. */
    SP_EACH (window, slice->windows)
        window->begin -= window->begin == interval.from;
    sp_trace_free(&loaded);
    return status;
}

/* A span goes whole to the slice in which it ends, as far as it lies in the run's measured time. */
static void take_whole_spans(struct sp_trace *slice, const struct sp_trace *loaded, struct sp_extent time,
                             struct sp_interval interval)
{
    slice->spans.count = 0;
    SP_EACH (span, loaded->spans) {
        struct sp_span whole = *span;
        whole.begin = sp_later(whole.begin, time.least);
        whole.end = sp_earlier(whole.end, time.most);
        if (whole.begin <= whole.end && interval.from <= whole.end && whole.end <= interval.to)
            slice->spans.items[slice->spans.count++] = whole;
    }
}

int sp_load_slice(struct sp_trace *slice, struct sp_profile *profile, const struct sp_run *run,
                  struct sp_interval interval, enum sp_slice_extra extra, struct sp_error *error)
{
    struct sp_stages stages;
    struct sp_trace loaded = {0};
    struct sp_future future;
    *slice = (struct sp_trace){0};
    interval = (struct sp_interval){sp_later(interval.from, -SP_INSTANT_LIMIT),
                                    sp_earlier(interval.to, SP_INSTANT_LIMIT)};
    int status = sp_run_stages(&stages, run);
    if (!status)
        status = sp_load_part(&loaded, &future, profile, run->large.files.items, run->large.files.count,
                              (struct sp_extent){interval.from, interval.to}, true, error);
    if (!status)
        status = sp_array_extend(&loaded.part.stage_ends, stages.count);
    for (size_t i = 0; !status && i < stages.count; i++)
        loaded.part.stage_ends.items[i] = stages.items[i].end;
    loaded.complete = run->trace.complete;
    if (!status && extra == SP_WITH_SAMPLES) {
        sp_add_samples(&loaded, profile, run->folder);
        sp_date_samples(&loaded, &stages);
    }
    struct sp_extent time = measured_time(&run->trace);
    struct sp_interval kept =
        extra == SP_WITH_SURROUNDINGS ? (struct sp_interval){time.least, time.most} : interval;
    status = status ? status : sp_narrow_trace(slice, &loaded, &stages, kept);
    if (!status) {
        slice->part.cut = cut_of(&loaded, &future, interval);
        slice->part.cuts_tasks |= future.submit < interval.to;
    }
    if (!status && extra == SP_WITH_WHOLE_SPANS)
        take_whole_spans(slice, &loaded, time, interval);
    sp_trace_free(&loaded);
    return sp_explain_memory(status, run, error);
}

int sp_run_load_slice(struct sp_trace *slice, struct sp_profile *profile, const struct sp_run *run,
                      struct sp_interval interval, bool with_samples, struct sp_error *error)
{
    return sp_load_slice(slice, profile, run, interval, with_samples ? SP_WITH_SAMPLES : SP_WITH_NOTHING,
                         error);
}

double sp_run_weigh(const struct sp_run *run, struct sp_interval interval)
{
    return sp_weigh_part(run->large.files.items, run->large.files.count,
                         (struct sp_extent){interval.from, interval.to});
}

uint64_t sp_records_of_replay(const struct sp_run *run)
{
    const int64_t of_rank = 512; /* a replay needs some hundreds of tasks of each */
    return (uint64_t)sp_clamp((int64_t)run->large.files.count * of_rank, (int64_t)sp_slice_records(),
                              (int64_t)sp_most_records());
}

static struct sp_interval reaching(struct sp_interval within, int64_t instant, int64_t reach)
{
    return (struct sp_interval){sp_later(within.from, instant - reach),
                                sp_earlier(within.to, instant + reach)};
}

struct sp_interval sp_run_around(const struct sp_run *run, struct sp_interval within, int64_t instant,
                                 uint64_t records)
{
    int64_t low = 0;
    int64_t high = within.to - within.from;
    if (sp_run_weigh(run, within) <= (double)records)
        return within;
    while (high - low > high / 16 + 1) {
        int64_t reach = low + (high - low) / 2;
        *(sp_run_weigh(run, reaching(within, instant, reach)) > (double)records ? &high : &low) = reach;
    }
    return reaching(within, instant, high);
}

int sp_run_typical_part(struct sp_interval *interval, const struct sp_run *run, uint64_t records,
                        struct sp_error *error)
{
    struct sp_stages stages;
    int status = sp_outline_stages(&stages, run);
    struct sp_interval longest = {0};
    for (size_t i = 0; !status && i < stages.count; i++)
        if (stages.items[i].end - stages.items[i].start >= longest.to - longest.from)
            longest = (struct sp_interval){stages.items[i].start, stages.items[i].end};
    int64_t end = sp_nearest_task_end(run->large.files.items, run->large.files.count,
                                      (struct sp_extent){longest.from, longest.to},
                                      longest.from + (longest.to - longest.from) / 2);
    *interval = sp_run_around(run, longest, end, records);
    return sp_explain_memory(status, run, error);
}

int sp_slicing_find(struct sp_slicing *slicing, const struct sp_run *run, uint64_t least_records)
{
    const struct sp_large_trace *large = &run->large;
    /* Each slice unpacks a few frames of every rank in vain. */
    uint64_t records = (uint64_t)sp_clamp((int64_t)large->files.count * 4096,
                                          sp_later((int64_t)sp_slice_records(), (int64_t)least_records),
                                          (int64_t)sp_most_records() / 2 + 1);
    *slicing = (struct sp_slicing){.time = measured_time(&run->trace), .records = records};
    int status = sp_find_cuts(&slicing->cuts, large->files.items, large->files.count, slicing->time, records);
    slicing->count = slicing->time.least <= slicing->time.most ? slicing->cuts.count + 1 : 0;
    return status;
}

struct sp_interval sp_slice_interval(const struct sp_slicing *slicing, size_t place)
{
    return (struct sp_interval){place ? slicing->cuts.items[place - 1] + 1 : slicing->time.least,
                                place < slicing->cuts.count ? slicing->cuts.items[place]
                                                            : slicing->time.most};
}

int sp_run_each_slice(struct sp_run *run, sp_slice_visitor *visit, void *context, struct sp_error *error)
{
    if (!sp_run_is_large(run))
        return visit(context, &run->trace, error);
    struct sp_slicing slicing;
    int status = sp_explain_memory(sp_slicing_find(&slicing, run, 0), run, error);
    for (size_t i = 0; !status && i < slicing.count; i++) {
        struct sp_trace slice;
        status = sp_load_slice(&slice, &run->profile, run, sp_slice_interval(&slicing, i),
                               SP_WITH_WHOLE_SPANS, error);
        status = status ? status : visit(context, &slice, error);
        sp_trace_free(&slice);
    }
    sp_array_free(&slicing.cuts);
    return status;
}

static int add_figures(void *rebuild, const struct sp_trace *slice, struct sp_error *error)
{
    (void)error;
    sp_rebuild_add(rebuild, slice);
    return 0;
}

static int rebuild_figures(struct sp_run *run, const struct sp_map *stale, struct sp_error *error)
{
    struct sp_rebuild *rebuild = sp_rebuild_begin(&run->profile, stale);
    if (!rebuild)
        return sp_explain_memory(-ENOMEM, run, error);
    int status = sp_run_each_slice(run, add_figures, rebuild, error);
    int ending = sp_rebuild_end(rebuild);
    return sp_explain_memory(status ? status : ending, run, error);
}

/* Samples are joined to their tasks, so a large run has the functions of one part. */
static int add_samples_of_part(struct sp_run *run, struct sp_error *error)
{
    struct sp_interval interval;
    struct sp_trace part = {0};
    int status = sp_run_typical_part(&interval, run, sp_most_records() / 2, error);
    status = status ? status : sp_run_load_slice(&part, &run->profile, run, interval, true, error);
    status = status ? status : sp_explain_memory(sp_hotspots_find(&run->profile, &part), run, error);
    if (!status && part.samples.counters)
        sp_profile_add_note(&run->profile,
                            "The run is large, so its functions are those from %s to %s; choose another part "
                            "with --from and --to.",
                            SP_SECONDS(sp_seconds(interval.from)), SP_SECONDS(sp_seconds(interval.to)));
    sp_trace_free(&part);
    return status;
}

int sp_run_complete(struct sp_run *run, struct sp_error *error)
{
    if (!sp_run_is_large(run)) {
        if (run->traced)
            sp_add_samples(&run->trace, &run->profile, run->folder);
        return 0;
    }
    int status = run->large.stale.count ? rebuild_figures(run, &run->large.stale, error) : 0;
    return status || !sp_run_size(run->folder, "samples") ? status : add_samples_of_part(run, error);
}

int sp_run_narrow_trace(struct sp_run *run, struct sp_interval interval, struct sp_error *error)
{
    struct sp_stages stages;
    struct sp_trace part = {0};
    bool stays_large = sp_run_is_large(run) && sp_run_weigh(run, interval) > (double)sp_most_records();
    int status = sp_run_stages(&stages, run);
    if (!status && sp_run_is_large(run) && !stays_large) {
        status = sp_run_load_slice(&part, &run->profile, run, interval, true, error);
    } else if (!status) {
        if (!stays_large)
            sp_add_samples(&run->trace, &run->profile, run->folder);
        status = sp_narrow_trace(&part, &run->trace, &stages, interval);
    }
    for (size_t i = 0; stays_large && i < stages.count; i++)
        part.part.cuts_tasks |=
            (stages.items[i].start < interval.from && interval.from < stages.items[i].end) ||
            (stages.items[i].start < interval.to && interval.to < stages.items[i].end);
    sp_trace_free(&run->trace);
    run->trace = part;
    run->large.is_narrowed = true;
    if (!stays_large)
        sp_large_trace_free(&run->large);
    return sp_explain_memory(status, run, error);
}

int sp_run_narrow(struct sp_run *run, struct sp_interval interval, struct sp_error *error)
{
    int status = sp_run_narrow_trace(run, interval, error);
    status = status ? status : sp_narrow_profile(&run->profile, &run->trace);
    status = status ? status : rebuild_figures(run, NULL, error);
    if (!status && sp_run_is_large(run) && sp_run_size(run->folder, "samples"))
        status = add_samples_of_part(run, error);
    return sp_explain_memory(status, run, error);
}
