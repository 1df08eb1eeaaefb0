#include "tool/report/export/timeline.h"

#include "core/base/text.h"
#include "tool/analysis/slices/stream.h"

#include <math.h>
#include <stdio.h>

const char *const sp_slice_kind_names[SP_SLICE_KINDS] = {"window", "task",     "region", "phase",
                                                         "wait",   "transfer", "send",   "receive"};

/* A lane while slices are placed. */
struct draft {
    enum sp_slice_kind kind;
    int rank;
    uint32_t owner; /* the index of a worker, a thread or a link, or a rank */
    uint32_t order; /* the worker's or the thread's number */
    uint32_t index, layer, next_layer;
    uint32_t lane;               /* its place in the timeline */
    SP_ARRAY(int64_t) open_ends; /* of the slices that are open, outermost first */
};

/* What one piece hands on to the next. Its keys hold in all pieces, as indexes into their traces do not. */
struct sp_layout {
    SP_ARRAY(struct draft) drafts;
    struct sp_names label_names;
    struct sp_map lane_index, label_index, ranks;
    int64_t origin;
    size_t deliveries; /* of the latest piece */
};

struct builder {
    struct sp_timeline *timeline;
    struct sp_layout *layout;
    const struct sp_piece *piece;
    const struct sp_profile *profile;
    const struct sp_trace *trace;
    struct sp_map labels_by_address;
    bool failed;
};

/* Each hue is a golden angle from the last, so that neighbours differ however many there are. */
static uint32_t nth_colour(size_t n, double saturation)
{
    double hue = 6 * fmod(0.58 + 0.381966 * (double)n, 1), value = n / 8 % 2 ? 0.72 : 0.92;
    uint32_t colour = 0;
    for (int shift = 5; shift > 0; shift -= 2) {
        double sector = fmod(shift + hue, 6);
        double share = fmax(0, fmin(1, fmin(sector, 4 - sector)));
        colour = colour << 8 | (uint32_t)lround(255 * value * (1 - saturation * share));
    }
    return colour;
}

static uint32_t label_named(struct builder *builder, enum sp_slice_kind kind, const char *name,
                            uint32_t colour)
{
    uint32_t number = sp_names_intern(&builder->layout->label_names, name);
    uint64_t key = sp_map_pair(kind, number);
    uint32_t index = sp_map_get(&builder->layout->label_index, key);
    if (index != SP_NONE)
        return index;
    index = (uint32_t)builder->timeline->labels.count;
    struct sp_label *label = sp_array_push(&builder->timeline->labels);
    if (number == SP_NONE || !label || sp_map_put(&builder->layout->label_index, key, index)) {
        builder->failed = true;
        return SP_NONE;
    }
    if (!colour)
        colour = nth_colour(index, kind == SP_SLICE_TASK ? 0.75 : 0.35);
    *label = (struct sp_label){kind, name, colour};
    return index;
}

/* Equal names have one address, since the profile interns its texts. */
static uint32_t label_of(struct builder *builder, enum sp_slice_kind kind, const char *name, uint32_t colour)
{
    uint64_t key = (uint64_t)(uintptr_t)name * SP_SLICE_KINDS + kind;
    uint32_t index = sp_map_get(&builder->labels_by_address, key);
    if (index == SP_NONE && (index = label_named(builder, kind, name, colour)) != SP_NONE)
        builder->failed |= sp_map_put(&builder->labels_by_address, key, index) != 0;
    return index;
}

static uint32_t add_draft(struct builder *builder, struct draft model)
{
    struct draft *draft = sp_array_push(&builder->layout->drafts);
    if (!draft) {
        builder->failed = true;
        return SP_NONE;
    }
    *draft = model;
    draft->next_layer = SP_NONE;
    draft->index = (uint32_t)builder->layout->drafts.count - 1;
    return draft->index;
}

static uint64_t lane_key(const struct sp_trace *trace, enum sp_slice_kind kind, uint32_t owner)
{
    uint32_t group = 0;
    if (kind == SP_SLICE_TRANSFER) {
        group = trace->movement.links.items[owner].source;
        owner = trace->movement.links.items[owner].destination;
    } else if (kind == SP_SLICE_REGION || kind == SP_SLICE_PHASE || kind == SP_SLICE_WAIT) {
        group = (uint32_t)trace->threads.items[owner].rank;
        owner = trace->threads.items[owner].number;
    }
    return sp_map_pair(group * SP_SLICE_KINDS + kind, owner);
}

static uint32_t lane_of(struct builder *builder, enum sp_slice_kind kind, uint32_t owner)
{
    uint64_t key = lane_key(builder->trace, kind, owner);
    uint32_t lane = sp_map_get(&builder->layout->lane_index, key);
    if (lane != SP_NONE)
        return lane;
    struct draft draft = {.kind = kind, .rank = (int)owner, .owner = owner};
    if (kind == SP_SLICE_TASK) {
        draft.rank = builder->profile->workers.items[owner].rank;
        draft.order = (uint32_t)builder->profile->workers.items[owner].id;
    } else if (kind == SP_SLICE_TRANSFER) {
        draft.rank =
            builder->profile->memory_nodes.items[builder->trace->movement.links.items[owner].source].rank;
        draft.order = owner;
    } else if (kind != SP_SLICE_WINDOW && kind != SP_SLICE_SEND) {
        draft.rank = builder->trace->threads.items[owner].rank;
        draft.order = builder->trace->threads.items[owner].number;
    }
    lane = add_draft(builder, draft);
    if (lane != SP_NONE && sp_map_put(&builder->layout->lane_index, key, lane))
        builder->failed = true;
    return lane;
}

static void add_slice(struct builder *builder, uint32_t lane, uint32_t label, int64_t begin, int64_t end,
                      ptrdiff_t item)
{
    struct sp_slice *slice = sp_array_push(&builder->timeline->slices);
    if (slice)
        *slice = (struct sp_slice){begin, end > begin ? end : begin, lane, label, (uint32_t)item};
    else
        builder->failed = true;
}

static void add_tasks(struct builder *builder)
{
    const struct sp_profile *profile = builder->profile;
    for (uint32_t worker = 0; worker < profile->workers.count; worker++)
        lane_of(builder, SP_SLICE_TASK, worker); /* an idle worker is worth seeing */
    SP_EACH (task, builder->trace->tasks) {
        if (task->kind != SP_TASK_EXECUTED || !sp_piece_owns(builder->piece, task->start))
            continue;
        const struct sp_kernel *kernel = &profile->kernels.items[task->kernel];
        uint32_t label = label_of(builder, SP_SLICE_TASK, kernel->name, kernel->colour);
        size_t size;
        const uint32_t *team = sp_trace_team(builder->trace, task, &size);
        for (size_t member = 0; member < size; member++)
            add_slice(builder, lane_of(builder, SP_SLICE_TASK, team[member]), label, task->start, task->end,
                      task - builder->trace->tasks.items);
    }
}

static void add_threads(struct builder *builder)
{
    static const char *const wait_names[] = {
        [SP_WAIT_ALL] = "wait for all tasks",     [SP_WAIT_TASK] = "wait for a task",
        [SP_WAIT_TAG] = "wait for a tag",         [SP_WAIT_ACQUIRE] = "acquire data",
        [SP_WAIT_UNREGISTER] = "unregister data", [SP_WAIT_THROTTLE] = "wait for fewer tasks",
        [SP_WAIT_CONTEXT] = "wait for a context", [SP_WAIT_NO_READY] = "wait until no task is ready",
        [SP_WAIT_PARTITION] = "partition data",   [SP_WAIT_UNPARTITION] = "unpartition data"};
    const struct sp_trace *trace = builder->trace;
    SP_EACH (span, trace->spans) {
        if (!sp_piece_owns(builder->piece, span->begin))
            continue;
        enum sp_slice_kind kind = span->kind == SP_PHASE ? SP_SLICE_PHASE : SP_SLICE_REGION;
        const char *name = builder->profile->timers[span->kind].items[span->timer].name;
        add_slice(builder, lane_of(builder, kind, span->thread), label_of(builder, kind, name, 0),
                  span->begin, span->end, span - trace->spans.items);
    }
    SP_EACH (wait, trace->waits)
        if (sp_piece_owns(builder->piece, wait->begin))
            add_slice(builder, lane_of(builder, SP_SLICE_WAIT, wait->thread),
                      label_of(builder, SP_SLICE_WAIT, wait_names[wait->kind], 0), wait->begin, wait->end,
                      wait - trace->waits.items);
}

static void add_transfers(struct builder *builder)
{
    const uint32_t cyan = 0x3fb6d3, crimson = 0xa3244b;
    const struct sp_movement *movement = &builder->trace->movement;
    SP_EACH (transfer, movement->transfers) {
        if (!sp_piece_owns(builder->piece, transfer->start))
            continue;
        bool again = transfer->flags & SP_TRANSFER_REFETCHED;
        add_slice(
            builder, lane_of(builder, SP_SLICE_TRANSFER, transfer->link),
            label_of(builder, SP_SLICE_TRANSFER, again ? "fetched again" : "copy", again ? crimson : cyan),
            transfer->start, transfer->end, transfer - movement->transfers.items);
    }
}

static int compare_uses(const void *first, const void *second)
{
    const struct sp_memory_use *a = first, *b = second;
    return a->instant != b->instant ? SP_COMPARE(a->instant, b->instant) : SP_COMPARE(a->node, b->node);
}

/* Once the slices are placed. A reading that repeats the last adds nothing to a curve. */
static void add_uses(struct builder *builder)
{
    struct sp_timeline *timeline = builder->timeline;
    const struct sp_piece *piece = builder->piece;
    if (piece->is_first && !timeline->slices.count)
        return;
    int64_t begin = piece->is_first ? timeline->slices.items[0].begin : 0;
    int64_t end = piece->is_last ? timeline->end : INT64_MAX;
    SP_EACH (use, builder->trace->movement.uses) {
        const struct sp_memory_use *last =
            timeline->uses.count ? &timeline->uses.items[timeline->uses.count - 1] : NULL;
        if (!sp_piece_owns(piece, use->instant) ||
            builder->profile->memory_nodes.items[use->node].peak <= 0 ||
            (last && last->node == use->node && last->bytes == use->bytes))
            continue;
        struct sp_memory_use *copy = sp_array_push(&timeline->uses);
        if ((builder->failed |= !copy))
            return;
        *copy = *use;
        copy->instant = sp_clamp(use->instant, begin, end);
    }
    sp_array_sort(&timeline->uses, compare_uses);
}

static void add_ranks(struct builder *builder)
{
    const struct sp_trace *trace = builder->trace;
    const uint32_t grey = 0xb0b0b0;
    SP_EACH (window, trace->windows)
        if (sp_piece_owns(builder->piece, window->begin))
            add_slice(builder, lane_of(builder, SP_SLICE_WINDOW, (uint32_t)window->rank),
                      label_of(builder, SP_SLICE_WINDOW, sp_slice_kind_names[SP_SLICE_WINDOW], grey),
                      window->begin, window->end, window - trace->windows.items);
    SP_EACH (delivery, trace->deliveries) {
        /* The ranks' clocks agree only so far, and no viewer takes a message that goes back in time. */
        int64_t received = delivery->received > delivery->sent ? delivery->received : delivery->sent;
        if (!sp_piece_owns(builder->piece, received))
            continue;
        add_slice(builder, lane_of(builder, SP_SLICE_SEND, (uint32_t)delivery->source),
                  label_of(builder, SP_SLICE_SEND, sp_slice_kind_names[SP_SLICE_SEND], grey), delivery->sent,
                  delivery->sent, delivery - trace->deliveries.items);
        add_slice(builder, lane_of(builder, SP_SLICE_SEND, (uint32_t)delivery->destination),
                  label_of(builder, SP_SLICE_RECEIVE, sp_slice_kind_names[SP_SLICE_RECEIVE], grey), received,
                  received, delivery - trace->deliveries.items);
    }
}

static int compare_slices(const void *first, const void *second, void *context)
{
    const struct builder *builder = context;
    const struct sp_slice *a = first, *b = second;
    if (a->begin != b->begin)
        return SP_COMPARE(a->begin, b->begin);
    enum sp_slice_kind kind = builder->timeline->labels.items[a->label].kind;
    enum sp_slice_kind other_kind = builder->timeline->labels.items[b->label].kind;
    if (kind != other_kind)
        return SP_COMPARE(kind, other_kind);
    if (a->end != b->end)
        return kind == SP_SLICE_REGION ? SP_COMPARE(b->end, a->end) : SP_COMPARE(a->end, b->end);
    const struct sp_span *spans = builder->trace->spans.items;
    if (kind == SP_SLICE_REGION && spans[a->item].timer != spans[b->item].timer)
        return SP_COMPARE(spans[a->item].timer, spans[b->item].timer); /* a parent has the lower index */
    return SP_COMPARE(a->item, b->item);
}

static bool takes(struct draft *draft, struct sp_slice *slice)
{
    while (draft->open_ends.count && draft->open_ends.items[draft->open_ends.count - 1] <= slice->begin)
        draft->open_ends.count--;
    if (!draft->open_ends.count)
        return true;
    int64_t limit = draft->open_ends.items[draft->open_ends.count - 1];
    if (draft->layer + 1 < SP_MAX_LANE_LAYERS)
        return draft->kind == SP_SLICE_REGION && slice->end <= limit;
    if (slice->end > limit)
        slice->end = limit;
    return true;
}

static void place(struct builder *builder, struct sp_slice *slice)
{
    while (!takes(&builder->layout->drafts.items[slice->lane], slice)) {
        struct draft above = builder->layout->drafts.items[slice->lane];
        uint32_t next = above.next_layer;
        if (next == SP_NONE)
            next = add_draft(builder, (struct draft){.kind = above.kind,
                                                     .rank = above.rank,
                                                     .owner = above.owner,
                                                     .order = above.order,
                                                     .layer = above.layer + 1});
        if (next == SP_NONE)
            return;
        builder->layout->drafts.items[slice->lane].next_layer = next;
        slice->lane = next;
    }
    int64_t *end = sp_array_push(&builder->layout->drafts.items[slice->lane].open_ends);
    if (end)
        *end = slice->end;
    else
        builder->failed = true;
}

static void place_slices(struct builder *builder)
{
    struct sp_timeline *timeline = builder->timeline;
    if (!timeline->slices.count)
        return;
    qsort_r(timeline->slices.items, timeline->slices.count, sizeof(struct sp_slice), compare_slices, builder);
    if (builder->piece->is_first && timeline->slices.items[0].begin < 0)
        builder->layout->origin = timeline->slices.items[0].begin;
    SP_EACH (slice, timeline->slices) {
        slice->begin = sp_clamp(slice->begin - builder->layout->origin, 0, INT64_MAX);
        slice->end = sp_clamp(slice->end - builder->layout->origin, 0, INT64_MAX);
        if (builder->layout->drafts.items[slice->lane].kind != SP_SLICE_SEND)
            place(builder, slice);
        if (slice->end > timeline->end)
            timeline->end = slice->end;
    }
}

/* A rank shows its windows, its threads, its workers, its links, and its messages. */
static int compare_drafts(const void *first, const void *second)
{
    static const int groups[SP_SLICE_KINDS] = {
        [SP_SLICE_REGION] = 1, [SP_SLICE_PHASE] = 1,    [SP_SLICE_WAIT] = 1,
        [SP_SLICE_TASK] = 2,   [SP_SLICE_TRANSFER] = 3, [SP_SLICE_SEND] = 4};
    const struct draft *a = first, *b = second;
    if (a->rank != b->rank)
        return SP_COMPARE(a->rank, b->rank);
    if (groups[a->kind] != groups[b->kind])
        return SP_COMPARE(groups[a->kind], groups[b->kind]);
    if (a->order != b->order)
        return SP_COMPARE(a->order, b->order);
    return a->kind != b->kind ? SP_COMPARE(a->kind, b->kind) : SP_COMPARE(a->index, b->index);
}

static char *name_lane(const struct builder *builder, const struct draft *draft)
{
    if (draft->kind == SP_SLICE_SEND)
        return sp_text_format("messages");
    char layer[16] = "", what[16] = "";
    if (draft->layer)
        snprintf(layer, sizeof layer, " +%u", draft->layer);
    if (draft->kind == SP_SLICE_WINDOW)
        return sp_text_format("windows%s", layer);
    if (draft->kind == SP_SLICE_TRANSFER) {
        const struct sp_memory_link *link = &builder->trace->movement.links.items[draft->owner];
        const struct sp_memory_node *nodes = builder->profile->memory_nodes.items;
        return sp_text_format("%s to %s%s", sp_node_name(&nodes[link->source]).text,
                              sp_node_name(&nodes[link->destination]).text, layer);
    }

    uint32_t index = draft->owner;
    if (draft->kind != SP_SLICE_TASK) {
        snprintf(what, sizeof what, " %ss", sp_slice_kind_names[draft->kind]);
        index = builder->trace->threads.items[draft->owner].worker;
    }
    if (index == SP_NONE)
        return sp_text_format("%s %u%s", what + 1, draft->order, layer);
    const struct sp_worker *worker = &builder->profile->workers.items[index];
    return worker->name ? sp_text_format("%s%s%s", worker->name, what, layer)
                        : sp_text_format("worker %d%s%s", worker->id, what, layer);
}

static void add_lane(struct builder *builder, struct draft *draft)
{
    struct sp_timeline *timeline = builder->timeline;
    draft->lane = (uint32_t)timeline->lanes.count;
    struct sp_lane *lane = sp_array_push(&timeline->lanes);
    if ((builder->failed |= !lane))
        return;
    *lane = (struct sp_lane){draft->kind,
                             draft->rank,
                             name_lane(builder, draft),
                             draft->kind == SP_SLICE_TASK ? draft->owner : SP_NONE,
                             draft->layer,
                             sp_map_get(&builder->layout->ranks, (uint32_t)draft->rank) == SP_NONE};
    builder->failed |= !lane->name || sp_map_put(&builder->layout->ranks, (uint32_t)draft->rank, 0);
}

static void order_lanes(struct builder *builder)
{
    struct draft *drafts = builder->layout->drafts.items;
    size_t first = builder->timeline->first_new_lane, count = builder->layout->drafts.count - first;
    struct draft *sorted = calloc(count + 1, sizeof *sorted);
    builder->failed |= !sorted;
    if (!sorted)
        return;
    for (size_t i = 0; i < count; i++)
        sorted[i] = drafts[first + i];
    qsort(sorted, count, sizeof *sorted, compare_drafts);
    for (size_t i = 0; i < count && !builder->failed; i++)
        add_lane(builder, &drafts[sorted[i].index]);
    SP_EACH (slice, builder->timeline->slices)
        slice->lane = drafts[slice->lane].lane;
    free(sorted);
}

int sp_timeline_advance(struct sp_timeline *timeline, const struct sp_piece *piece)
{
    static void (*const steps[])(struct builder *) = {add_tasks,    add_threads, add_transfers, add_ranks,
                                                      place_slices, add_uses,    order_lanes};
    if (!timeline->layout && !(timeline->layout = calloc(1, sizeof *timeline->layout)))
        return -ENOMEM;
    timeline->slices.count = timeline->uses.count = 0;
    timeline->first_new_label = timeline->labels.count;
    timeline->first_new_lane = timeline->lanes.count;
    timeline->first_delivery += timeline->layout->deliveries;
    timeline->layout->deliveries = piece->trace->deliveries.count;
    struct builder builder = {.timeline = timeline,
                              .layout = timeline->layout,
                              .piece = piece,
                              .profile = piece->profile,
                              .trace = piece->trace};
    for (size_t i = 0; i < SP_LENGTH(steps) && !builder.failed; i++)
        steps[i](&builder);
    sp_map_free(&builder.labels_by_address);
    return builder.failed ? -ENOMEM : 0;
}

int sp_timeline_build(struct sp_timeline *timeline, const struct sp_profile *profile,
                      const struct sp_trace *trace)
{
    struct sp_piece piece = sp_only_piece(profile, trace);
    *timeline = (struct sp_timeline){0};
    return sp_timeline_advance(timeline, &piece);
}

static void free_layout(struct sp_layout *layout)
{
    SP_EACH (draft, layout->drafts)
        sp_array_free(&draft->open_ends);
    sp_array_free(&layout->drafts);
    sp_names_free(&layout->label_names);
    sp_map_free(&layout->lane_index);
    sp_map_free(&layout->label_index);
    sp_map_free(&layout->ranks);
    free(layout);
}

void sp_timeline_free(struct sp_timeline *timeline)
{
    if (timeline->layout)
        free_layout(timeline->layout);
    timeline->layout = NULL;
    SP_EACH (lane, timeline->lanes)
        free(lane->name);
    sp_array_free(&timeline->lanes);
    sp_array_free(&timeline->labels);
    sp_array_free(&timeline->slices);
    sp_array_free(&timeline->uses);
}
