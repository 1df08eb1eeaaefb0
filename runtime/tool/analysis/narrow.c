#include "tool/analysis/narrow.h"

#include "core/base/clock.h"
#include "core/model/sharing.h"
#include "tool/analysis/sort.h"
#include "tool/model/accesses.h"

struct narrowing {
    struct sp_trace *part;
    const struct sp_trace *whole;
    struct sp_interval interval;
    uint32_t *places;           /* of each of the whole's tasks in the part, or SP_NONE */
    struct sp_stage_view *view; /* or NULL, for a copy */
    bool failed;
};

#define APPEND(narrowing, list, item)                                                                        \
    (sp_array_reserve(&(narrowing)->part->list, (narrowing)->part->list.count + 1)                           \
         ? (void)((narrowing)->failed = true)                                                                \
         : (void)((narrowing)->part->list.items[(narrowing)->part->list.count++] = (item)))

struct sp_interval sp_stage_interval(const struct sp_stages *stages, size_t place)
{
    const struct sp_stage *stage = &stages->items[place];
    int64_t from = sp_earlier(stage->submit, stage->start);
    return (struct sp_interval){place ? sp_later(from, stage[-1].end + 1) : from, stage->end};
}

static bool holds(struct sp_interval interval, int64_t instant)
{
    return interval.from <= instant && instant <= interval.to;
}

/* Cuts a stretch of time to the interval, and tells whether any of it is left. */
static bool clip(struct sp_interval interval, int64_t *begin, int64_t *end)
{
    *begin = sp_later(*begin, interval.from);
    *end = sp_earlier(*end, interval.to);
    return *begin <= *end;
}

static void place_tasks(struct narrowing *narrowing)
{
    const struct sp_interval interval = narrowing->interval;
    struct sp_trace *part = narrowing->part;
    uint32_t count = 0;
    size_t last = 0;
    for (size_t i = 0; i < narrowing->whole->tasks.count; i++) {
        const struct sp_task *task = &narrowing->whole->tasks.items[i];
        narrowing->places[i] = holds(interval, task->end) ? count++ : SP_NONE;
        last = narrowing->places[i] == SP_NONE ? last : i;
        if (task->kind == SP_TASK_EXECUTED)
            part->part.cuts_tasks |= (task->submit + 1 < interval.from && task->end >= interval.from) ||
                                     (task->submit < interval.to && task->end > interval.to);
    }
    narrowing->failed |= sp_array_reserve(&part->part.numbers, count) != 0;
    bool are_neighbours = count && narrowing->places[last + 1 - count] == 0;
    if (narrowing->view && are_neighbours && !sp_array_reserve(&narrowing->view->links, count)) {
        part->tasks.items = narrowing->whole->tasks.items + last + 1 - count;
        part->tasks.capacity = count;
        part->accesses = narrowing->whole->accesses;
        part->tags = narrowing->whole->tags;
    } else {
        narrowing->view = NULL;
        narrowing->failed |= sp_array_reserve(&part->tasks, count) != 0;
    }
}

static void copy_data(struct narrowing *narrowing, struct sp_task *task)
{
    size_t count;
    const struct sp_data_access *accesses = sp_trace_accesses(narrowing->whole, task, &count);
    const uint64_t *tag = sp_trace_tag(narrowing->whole, task);
    task->accesses = 0;
    for (size_t i = 0; i < count && !narrowing->failed; i++)
        narrowing->failed = sp_trace_add_access(narrowing->part, task, accesses[i]) != 0;
    narrowing->failed |= tag && sp_trace_set_tag(narrowing->part, task, *tag);
}

static void copy_tasks(struct narrowing *narrowing)
{
    const struct sp_trace *whole = narrowing->whole;
    const uint32_t *places = narrowing->places;
    for (size_t i = 0; i < whole->tasks.count && !narrowing->failed; i++) {
        if (places[i] == SP_NONE)
            continue;
        struct sp_task task = whole->tasks.items[i];
        size_t count;
        const uint32_t *predecessors = sp_trace_predecessors(whole, i, &count);
        if (narrowing->view)
            narrowing->view->links.items[narrowing->view->links.count++] =
                (struct sp_task_links){task.submitter, task.first_edge};
        else
            copy_data(narrowing, &task);
        task.submitter = task.submitter == SP_NONE ? SP_NONE : places[task.submitter];
        task.first_edge = (uint32_t)narrowing->part->edges.count;
        APPEND(narrowing, tasks, task);
        APPEND(narrowing, part.numbers, sp_task_number(whole, i));
        for (size_t j = 0; j < count; j++)
            if (places[predecessors[j]] != SP_NONE)
                APPEND(narrowing, edges, places[predecessors[j]]);
    }
}

static void copy_roles(struct narrowing *narrowing)
{
    SP_EACH (original, narrowing->whole->roles) {
        __typeof__(*original) role = *original;
        role.task = narrowing->places[role.task];
        if (role.task != SP_NONE)
            APPEND(narrowing, roles, role);
    }
}

static void copy_waits(struct narrowing *narrowing)
{
    SP_EACH (original, narrowing->whole->waits) {
        struct sp_wait wait = *original;
        if (!clip(narrowing->interval, &wait.begin, &wait.end))
            continue;
        wait.first_awaited = (uint32_t)narrowing->part->awaited.count;
        for (uint32_t i = 0; i < original->awaited_count; i++) {
            uint32_t task = narrowing->places[narrowing->whole->awaited.items[original->first_awaited + i]];
            if (task != SP_NONE)
                APPEND(narrowing, awaited, task);
        }
        wait.awaited_count = (uint32_t)narrowing->part->awaited.count - wait.first_awaited;
        APPEND(narrowing, waits, wait);
    }
}

static void copy_timed_lists(struct narrowing *narrowing)
{
    const struct sp_trace *whole = narrowing->whole;
    SP_EACH (original, whole->spans) {
        struct sp_span span = *original;
        if (clip(narrowing->interval, &span.begin, &span.end))
            APPEND(narrowing, spans, span);
    }
    SP_EACH (original, whole->windows) {
        struct sp_window window = *original;
        if (clip(narrowing->interval, &window.begin, &window.end))
            APPEND(narrowing, windows, window);
    }
    SP_EACH (delivery, whole->deliveries)
        if (holds(narrowing->interval, delivery->received))
            APPEND(narrowing, deliveries, *delivery);
    SP_EACH (original, whole->off_core) {
        struct sp_off_core reading = *original;
        if (!clip(narrowing->interval, &reading.begin, &reading.end))
            continue;
        if (original->end > original->begin)
            reading.time = (int64_t)((double)reading.time * (double)(reading.end - reading.begin) /
                                     (double)(original->end - original->begin));
        APPEND(narrowing, off_core, reading);
    }
}

/* A sample of a task goes with its task. */
static void copy_samples(struct narrowing *narrowing)
{
    narrowing->failed |= sp_samples_copy_tables(&narrowing->part->samples, &narrowing->whole->samples) != 0;
    SP_EACH (original, narrowing->whole->samples.list) {
        struct sp_sample sample = *original;
        if (sample.task == SP_NONE ? holds(narrowing->interval, sample.instant)
                                   : (sample.task = narrowing->places[sample.task]) != SP_NONE)
            APPEND(narrowing, samples.list, sample);
    }
}

static void copy_tables(struct narrowing *narrowing, const struct sp_stages *stages)
{
    const struct sp_trace *whole = narrowing->whole;
    SP_EACH (thread, whole->threads)
        APPEND(narrowing, threads, *thread);
    SP_EACH (name, whole->names)
        APPEND(narrowing, names, *name);
    SP_EACH (team, whole->teams)
        APPEND(narrowing, teams, *team);
    SP_EACH (member, whole->members)
        APPEND(narrowing, members, *member);
    SP_EACH (end, whole->part.stage_ends)
        APPEND(narrowing, part.stage_ends, *end);
    for (size_t i = 0; !whole->part.stage_ends.count && i < stages->count; i++)
        APPEND(narrowing, part.stage_ends, stages->items[i].end);
}

static void list_origins(struct narrowing *narrowing, struct sp_stage_view *view)
{
    narrowing->failed |= sp_array_extend(&view->origins, narrowing->part->tasks.count) != 0;
    for (uint32_t i = 0; !narrowing->failed && i < narrowing->whole->tasks.count; i++)
        if (narrowing->places[i] != SP_NONE)
            view->origins.items[narrowing->places[i]] = i;
}

static int narrow(struct sp_trace *part, struct sp_stage_view *view, const struct sp_trace *whole,
                  const struct sp_stages *stages, struct sp_interval interval)
{
    *part = (struct sp_trace){.part.cuts_tasks = whole->part.cuts_tasks,
                              .part.cut = {.is_slice = whole->part.cut.is_slice,
                                           .after = whole->part.cut.after,
                                           .until = whole->part.cut.until,
                                           .next_submit = whole->part.cut.next_submit},
                              .complete = whole->complete,
                              .edges_known = whole->edges_known,
                              .details_known = whole->details_known,
                              .ranks_linked = whole->ranks_linked,
                              .priorities_known = whole->priorities_known,
                              .marks_known = whole->marks_known,
                              .waits_missed = whole->waits_missed,
                              .workers_changed = whole->workers_changed,
                              .group_count = whole->group_count};
    struct narrowing narrowing = {part, whole, interval, malloc((whole->tasks.count + 1) * sizeof(uint32_t)),
                                  view, false};
    if (!narrowing.places)
        return -ENOMEM;
    place_tasks(&narrowing);
    copy_tasks(&narrowing);
    if (view)
        list_origins(&narrowing, view);
    copy_roles(&narrowing);
    copy_waits(&narrowing);
    copy_timed_lists(&narrowing);
    copy_samples(&narrowing);
    copy_tables(&narrowing, stages);
    narrowing.failed |=
        sp_movement_narrow(&part->movement, &whole->movement, interval.from, interval.to) != 0;
    free(narrowing.places);
    return narrowing.failed ? -ENOMEM : 0;
}

int sp_narrow_trace(struct sp_trace *part, const struct sp_trace *whole, const struct sp_stages *stages,
                    struct sp_interval interval)
{
    return narrow(part, NULL, whole, stages, interval);
}

int sp_stage_view_open(struct sp_stage_view *view, const struct sp_trace *whole,
                       const struct sp_stages *stages, size_t place)
{
    *view = (struct sp_stage_view){0};
    return narrow(&view->part, view, whole, stages, sp_stage_interval(stages, place));
}

void sp_stage_view_close(struct sp_stage_view *view)
{
    for (size_t i = 0; i < view->links.count; i++) {
        view->part.tasks.items[i].submitter = view->links.items[i].submitter;
        view->part.tasks.items[i].first_edge = view->links.items[i].first_edge;
    }
    if (view->links.capacity) {
        view->part.tasks.items = NULL;
        view->part.accesses.items = NULL;
        view->part.tags.items = NULL;
    }
    sp_array_free(&view->links);
    sp_array_free(&view->origins);
    sp_trace_free(&view->part);
}

int sp_narrow_profile(struct sp_profile *profile, const struct sp_trace *part)
{
    if (sp_sharing_keep_rivals(profile) || sp_hotspots_find(profile, part))
        return -ENOMEM;
    bool drops = profile->traffic.count || profile->timers[SP_GROUP].count;
    SP_EACH (rank, profile->ranks) {
        drops |= rank->pruning.total > 0;
        rank->pruning = (struct sp_pruning){-1, -1, -1, -1, -1};
        rank->wall = 0;
    }
    SP_EACH (window, part->windows) {
        const struct sp_rank *rank = sp_profile_find_rank(profile, window->rank);
        if (rank)
            profile->ranks.items[rank - profile->ranks.items].wall += sp_seconds(window->end - window->begin);
    }
    profile->traffic.count = profile->arrivals.count = 0;
    if (profile->device_routes.count)
        sp_profile_add_note(profile, "Device functions and the GPUs' busy times are summed for the whole run "
                                     "only, and are left out of a part of it.");
    profile->device_routes.count = profile->device_functions.count = 0;
    SP_EACH (group, profile->timers[SP_GROUP])
        SP_EACH (row, group->parts)
            *row = (struct sp_timer_part){.rank = row->rank};
    SP_EACH (iteration, profile->iterations)
        iteration->tasks = (struct sp_task_figures){0};
    if (profile->buses.count && !profile->memory_nodes.count)
        sp_profile_add_note(profile,
                            "Transfers are counted for the whole run only, since its trace has none.");
    if (drops)
        sp_profile_add_note(profile, "Messages between ranks, pruning and groups are counted for "
                                     "the whole run only, and are left out of a part of it.");
    return profile->failed ? -ENOMEM : 0;
}
