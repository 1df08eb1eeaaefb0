/*
 * The timeline as JSON, within a budget. Each mark is a record whose `gap` is the nanoseconds since the row's
 * last mark ended. page/written.d.ts says what the other fields mean.
 */
#include "core/base/text.h"
#include "core/model/devices.h"
#include "tool/report/html/awaited.h"
#include "tool/report/html/rows.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_MARKS = 120000,
    BLOCK_LABELS = 4,
    BLOCK_CONTEXTS = 6,
    MOST_ACCESSES = 12 /* of one task */
};

/* Marks name these by number, and the page gets only those that are named. */
enum list {
    LABELS,   /* names and colours */
    CONTEXTS, /* pairs of an iteration and a region */
    NAMES,    /* of tasks, and the lines that submitted them */
    DATA,     /* that tasks used, or that was transferred */
    ACCESSES, /* pairs of a datum and a mode */
    LISTS
};

/* What the marks that are written so far say of a task. */
enum mention {
    STANDS_ALONE = 1,
    IS_NAMED = 2 /* a mark leads to it */
};

struct writer {
    const struct sp_profile *profile;
    const struct sp_trace *trace;
    const struct sp_analysis *analysis;
    json_t *layouts;
    struct sp_rows rows;
    struct sp_message_index messages;
    struct sp_map outliers; /* from a task to its place among them */
    int64_t shift;          /* where the first window begins on the timeline */
    uint32_t *fed;          /* by transfer: the task that it fed */
    int64_t *label_times;   /* zero, except while a block is summed */

    int64_t grain;
    size_t marks;
    uint8_t *mentions; /* by task */
    json_t *lists[LISTS];
    struct sp_map numbers[LISTS];
};

static json_t *entry_of(const struct writer *writer, enum list list, uint64_t key)
{
    if (list == NAMES)
        return sp_html_name(writer->trace->names.items[key]);
    if (list == DATA)
        return sp_html_name(sp_data_label(&writer->trace->movement, (uint32_t)key).text);
    if (list == ACCESSES)
        return SP_HTML_RECORD(writer->layouts, "access", {"data", json_integer((json_int_t)(key >> 32))},
                              {"mode", json_string(sp_mode_name((uint32_t)key))});
    if (list == LABELS) {
        const struct sp_label *label = &writer->rows.timeline.labels.items[key];
        return SP_HTML_RECORD(writer->layouts, "label", {"name", sp_html_name(label->name)},
                              {"colour", json_integer(label->colour)});
    }
    uint32_t iteration = (uint32_t)(key >> 32), region = (uint32_t)key;
    return SP_HTML_RECORD(
        writer->layouts, "context",
        {"iteration", iteration == SP_NONE
                          ? json_null()
                          : sp_html_taken_name(sp_iteration_label(writer->profile, iteration))},
        {"region",
         region == SP_NONE ? json_null() : sp_html_taken_name(sp_region_label(writer->profile, region))});
}

/* Running out of memory leaves the list NULL. */
static json_int_t number_in(struct writer *writer, enum list list, uint64_t key)
{
    uint32_t number = sp_map_get(&writer->numbers[list], key);
    if (number == SP_NONE && writer->lists[list]) {
        number = (uint32_t)json_array_size(writer->lists[list]);
        bool failed = sp_map_put(&writer->numbers[list], key, number);
        writer->lists[list] =
            sp_json_append(writer->lists[list], failed ? NULL : entry_of(writer, list, key));
    }
    return number;
}

static uint64_t context_of(const struct sp_task *task)
{
    return sp_map_pair(task->iteration, task->region);
}

/* The number of a task that a mark leads to, or -1. */
static json_int_t number_of(const struct writer *writer, uint32_t task)
{
    if (task == SP_NONE || writer->trace->tasks.items[task].kind != SP_TASK_EXECUTED)
        return -1;
    writer->mentions[task] |= IS_NAMED;
    return sp_task_number(writer->trace, task);
}

static json_t *label_of(struct writer *writer, uint32_t label)
{
    return json_integer(number_in(writer, LABELS, label));
}

/* `name` counts from 1, as in a task, and so does the result. */
static json_t *optional_name(struct writer *writer, uint32_t name)
{
    return json_integer(name ? 1 + number_in(writer, NAMES, name - 1) : 0);
}

static json_t *delivery_of(const struct writer *writer, uint32_t index)
{
    if (index == SP_NONE)
        return json_integer(0);
    const struct sp_delivery *delivery = &writer->trace->deliveries.items[index];
    uint32_t producer = sp_find_producer(&writer->messages, writer->trace, index);
    return SP_HTML_RECORD(
        writer->layouts, "delivery", {"id", json_integer(index)}, {"source", json_integer(delivery->source)},
        {"destination", json_integer(delivery->destination)},
        {"size", sp_json_count(delivery->bytes & INT64_MAX)}, {"sent", json_integer(delivery->sent)},
        {"time", json_integer(sp_later(delivery->received - delivery->sent, 0))},
        {"producer", json_integer(number_of(writer, producer))});
}

static json_t *awaited_message(const struct writer *writer, const struct sp_awaited *awaited)
{
    if (awaited->message == SP_NONE)
        return json_integer(0);
    bool is_own = writer->trace->tasks.items[awaited->message].kind == SP_TASK_SEND;
    return SP_HTML_RECORD(writer->layouts, "awaited", {"isOwn", json_integer(is_own)},
                          {"alone", json_integer(awaited->alone)},
                          {"delivery", delivery_of(writer, awaited->delivery)});
}

static json_t *accesses_of(struct writer *writer, const struct sp_data_access *accesses, size_t count)
{
    json_t *list = count ? json_array() : json_integer(0);
    for (size_t i = 0; i < count && i < MOST_ACCESSES; i++) {
        uint64_t key = sp_map_pair((uint32_t)number_in(writer, DATA, accesses[i].data), accesses[i].mode);
        list = sp_json_append(list, json_integer(number_in(writer, ACCESSES, key)));
    }
    return list;
}

/* The fields that most tasks lack stand last, where they take no room. */
static json_t *task_of(struct writer *writer, const struct sp_slice *slice, int64_t gap)
{
    uint32_t index = slice->item, outlier = sp_map_get(&writer->outliers, index);
    const struct sp_task *task = &writer->trace->tasks.items[index];
    struct sp_awaited awaited = sp_find_awaited(&writer->messages, writer->trace, index);
    json_int_t number = sp_task_number(writer->trace, index);
    const uint64_t *tag = sp_trace_tag(writer->trace, task);
    size_t count;
    const struct sp_data_access *accesses = sp_trace_accesses(writer->trace, task, &count);
    writer->mentions[index] |= STANDS_ALONE;
    double usual = outlier == SP_NONE ? 0 : writer->analysis->outliers.items[outlier].usual;
    return SP_HTML_RECORD(
        writer->layouts, "task", {"gap", json_integer(gap)},
        {"length", json_integer(slice->end - slice->begin)}, {"label", label_of(writer, slice->label)},
        {"number", json_integer(number)}, {"flags", json_integer(writer->rows.flags[index] & ~SP_FLAG_KEPT)},
        {"queued", json_integer(task->start - task->ready)},
        {"blocked", json_integer(task->ready - task->submit)}, {"fetch", json_integer(task->fetch)},
        {"before", json_integer(task->before - task->fetch)}, {"after", json_integer(task->after)},
        {"size", sp_json_count(task->bytes & INT64_MAX)},
        {"flops", json_integer(task->flops > 0 && task->flops < 1e18 ? llround(task->flops) : 0)},
        {"context", json_integer(number_in(writer, CONTEXTS, context_of(task)))},
        {"back", json_integer(awaited.task == SP_NONE ? 0 : number - number_of(writer, awaited.task))},
        {"accesses", accesses_of(writer, accesses, count)}, {"priority", json_integer(task->priority)},
        {"offCore", json_integer(task->off_core)}, {"device", json_integer(task->device)},
        {"name", optional_name(writer, task->name)}, {"source", optional_name(writer, task->source)},
        {"usual", json_integer(llround(1e9 * usual))}, {"awaited", awaited_message(writer, &awaited)},
        {"tag", tag ? json_sprintf("%" PRIu64, *tag) : json_integer(0)},
        {"moreAccesses", sp_json_count(count > MOST_ACCESSES ? count - MOST_ACCESSES : 0)});
}

/* The mark may begin after the transfer, and even end after it, if another was under way. */
static json_t *transfer_of(struct writer *writer, const struct sp_slice *slice, int64_t gap)
{
    const struct sp_transfer *transfer = &writer->trace->movement.transfers.items[slice->item];
    return SP_HTML_RECORD(
        writer->layouts, "transfer", {"gap", json_integer(gap)},
        {"length", json_integer(slice->end - slice->begin)}, {"label", label_of(writer, slice->label)},
        {"data", json_integer(number_in(writer, DATA, transfer->data))},
        {"size", sp_json_count(transfer->bytes & INT64_MAX)},
        {"time", json_integer(transfer->flags & SP_TRANSFER_UNENDED ? 0 : transfer->end - transfer->start)},
        {"queued", json_integer(slice->begin - writer->shift - transfer->start)},
        {"fed", json_integer(number_of(writer, writer->fed[slice->item]))},
        {"isExact", json_integer((transfer->flags & SP_TRANSFER_EXACT) != 0)});
}

static json_t *single_of(struct writer *writer, const struct sp_row *row, const struct sp_slice *slice,
                         int64_t gap)
{
    enum sp_slice_kind kind = row->lane->kind;
    if (kind == SP_SLICE_TASK)
        return task_of(writer, slice, gap);
    if (kind == SP_SLICE_TRANSFER)
        return transfer_of(writer, slice, gap);
    if (kind == SP_SLICE_SEND)
        return SP_HTML_RECORD(writer->layouts, "message", {"gap", json_integer(gap)},
                              {"length", json_integer(slice->end - slice->begin)},
                              {"label", label_of(writer, slice->label)},
                              {"delivery", delivery_of(writer, slice->item)});
    json_int_t context =
        kind == SP_SLICE_REGION
            ? number_in(writer, CONTEXTS, sp_map_pair(SP_NONE, writer->trace->spans.items[slice->item].timer))
            : 0;
    return SP_HTML_RECORD(writer->layouts, "slice", {"gap", json_integer(gap)},
                          {"length", json_integer(slice->end - slice->begin)},
                          {"label", label_of(writer, slice->label)}, {"context", json_integer(context)});
}

/* The contexts of a block's tasks, or null if they are too many. */
static json_t *contexts_of(struct writer *writer, const struct sp_slice *const *slices, size_t count)
{
    uint64_t contexts[BLOCK_CONTEXTS];
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t context = context_of(&writer->trace->tasks.items[slices[i]->item]);
        size_t place = 0;
        while (place < found && contexts[place] != context)
            place++;
        if (place == BLOCK_CONTEXTS)
            return json_null();
        contexts[place] = context;
        found += place == found;
    }
    json_t *list = json_array();
    for (size_t i = 0; i < found; i++)
        list = sp_json_append(list, json_integer(number_in(writer, CONTEXTS, contexts[i])));
    return list;
}

/* The labels that have the most time, each with its time. Clears the times. */
static json_t *parts_of(struct writer *writer, const struct sp_slice *const *slices, size_t count)
{
    json_t *parts = json_array();
    int64_t *times = writer->label_times;
    for (int place = 0; place < BLOCK_LABELS; place++) {
        uint32_t largest = slices[0]->label;
        for (size_t i = 1; i < count; i++)
            if (times[slices[i]->label] > times[largest])
                largest = slices[i]->label;
        if (place && !times[largest])
            break;
        parts = sp_json_append(parts,
                               SP_HTML_RECORD(writer->layouts, "part", {"label", label_of(writer, largest)},
                                              {"time", json_integer(times[largest])}));
        times[largest] = 0;
    }
    for (size_t i = 0; i < count; i++)
        times[slices[i]->label] = 0;
    return parts;
}

static json_t *block_of(struct writer *writer, const struct sp_row *row, const struct sp_slice *const *slices,
                        size_t count, int64_t gap)
{
    int64_t busy = 0, critical = 0, stage_critical = 0;
    for (size_t i = 0; i < count; i++) {
        busy += slices[i]->end - slices[i]->begin;
        writer->label_times[slices[i]->label] += slices[i]->end - slices[i]->begin;
        unsigned flags = row->lane->kind == SP_SLICE_TASK ? writer->rows.flags[slices[i]->item] : 0;
        critical += (flags & SP_FLAG_CRITICAL) != 0;
        stage_critical += (flags & SP_FLAG_STAGE_CRITICAL) != 0;
    }
    return SP_HTML_RECORD(
        writer->layouts, "block", {"gap", json_integer(gap)},
        {"length", json_integer(slices[count - 1]->end - slices[0]->begin)}, {"count", sp_json_count(count)},
        {"busy", json_integer(busy)}, {"parts", parts_of(writer, slices, count)},
        {"contexts", row->lane->kind == SP_SLICE_TASK ? contexts_of(writer, slices, count) : json_null()},
        {"critical", json_integer(critical)}, {"stageCritical", json_integer(stage_critical)});
}

/* A device goes by its short name, as in the tables. */
static json_t *name_of(const struct writer *writer, const struct sp_lane *lane)
{
    const struct sp_worker *worker =
        lane->worker == SP_NONE ? NULL : &writer->profile->workers.items[lane->worker];
    if (!worker || !sp_worker_is_device(worker))
        return sp_html_name(lane->name);
    struct sp_short_name name = sp_worker_name(writer->profile, worker);
    return lane->layer ? sp_html_taken_name(sp_text_format("%s +%u", name.text, lane->layer))
                       : sp_html_name(name.text);
}

static json_t *row_of(struct writer *writer, const struct sp_row *row)
{
    json_t *marks = json_array();
    int64_t last_end = writer->shift;
    for (size_t first = 0, end; first < row->slices.count; first = end) {
        end = sp_mark_end(&writer->rows, row, first, writer->grain);
        const struct sp_slice *const *slices = row->slices.items + first;
        int64_t gap = slices[0]->begin - last_end;
        marks = sp_json_append(marks, end - first > 1 ? block_of(writer, row, slices, end - first, gap)
                                                      : single_of(writer, row, slices[0], gap));
        last_end = slices[end - first - 1]->end;
        writer->marks++;
    }
    const char *worker_kind = row->lane->kind == SP_SLICE_TASK
                                  ? sp_worker_kind(&writer->profile->workers.items[row->lane->worker])
                                  : NULL;
    return SP_JSON_OBJECT({"name", name_of(writer, row->lane)}, {"workerKind", sp_html_name(worker_kind)},
                          {"layer", json_integer(row->lane->layer)}, {"rank", json_integer(row->lane->rank)},
                          {"kind", json_string(sp_slice_kind_names[row->lane->kind])},
                          {"depth", json_integer(row->depth)}, {"marks", marks});
}

/* Appends a record of a slice in a block, if a single mark leads to it. */
static json_t *append_merged(struct writer *writer, json_t *list, const struct sp_row *row, size_t mark,
                             const struct sp_slice *slice)
{
    bool is_task = row->lane->kind == SP_SLICE_TASK;
    uint32_t task = is_task ? slice->item : writer->fed[slice->item];
    if (task == SP_NONE || !(writer->mentions[task] & (is_task ? IS_NAMED : STANDS_ALONE)))
        return list;
    json_int_t subject =
        is_task ? number_in(writer, LABELS, slice->label)
                : number_in(writer, DATA, writer->trace->movement.transfers.items[slice->item].data);
    return sp_json_append(list, SP_HTML_RECORD(writer->layouts, "merged",
                                               {"row", json_integer(row - writer->rows.list.items)},
                                               {"mark", sp_json_count(mark)},
                                               {"task", json_integer(sp_task_number(writer->trace, task))},
                                               {"subject", json_integer(subject)}));
}

static json_t *merged_of(struct writer *writer)
{
    json_t *list = json_array();
    SP_EACH (row, writer->rows.list) {
        if (row->lane->kind != SP_SLICE_TASK && row->lane->kind != SP_SLICE_TRANSFER)
            continue;
        for (size_t mark = 0, first = 0, end; first < row->slices.count; mark++, first = end) {
            end = sp_mark_end(&writer->rows, row, first, writer->grain);
            for (size_t i = first; end - first > 1 && i < end; i++)
                list = append_merged(writer, list, row, mark, row->slices.items[i]);
        }
    }
    return list;
}

static json_t *timeline_of(struct writer *writer)
{
    writer->marks = 0;
    memset(writer->mentions, 0, writer->trace->tasks.count);
    for (int list = 0; list < LISTS; list++)
        writer->lists[list] = json_array();
    json_t *rows = json_array();
    SP_EACH (row, writer->rows.list)
        rows = sp_json_append(rows, row_of(writer, row));
    json_t *merged = merged_of(writer);
    for (int list = 0; list < LISTS; list++)
        sp_map_free(&writer->numbers[list]);
    return SP_JSON_OBJECT(
        {"grain", json_integer(writer->grain)}, {"tooDeep", sp_json_count(writer->rows.too_deep)},
        {"hasDetails", json_boolean(writer->trace->details_known)},
        {"pathTasks", sp_json_count(writer->analysis->critical_tasks.count)},
        {"slowTasks", sp_json_count(writer->analysis->outliers.count)}, {"labels", writer->lists[LABELS]},
        {"contexts", writer->lists[CONTEXTS]}, {"names", writer->lists[NAMES]}, {"data", writer->lists[DATA]},
        {"accesses", writer->lists[ACCESSES]}, {"rows", rows}, {"merged", merged});
}

/* A mark's size depends on its numbers and names, so the bytes are known only once it is written. */
static json_t *fit_timeline(struct writer *writer, size_t most_bytes)
{
    for (size_t most_marks = MOST_MARKS;;) {
        writer->grain = sp_rows_grain(&writer->rows, writer->grain, most_marks);
        json_t *timeline = timeline_of(writer);
        size_t bytes = timeline ? sp_html_size(timeline) : 0;
        bool is_coarsest = writer->grain > writer->rows.timeline.end;
        if (bytes <= most_bytes || (is_coarsest && writer->rows.merges_kept))
            return timeline;
        json_decref(timeline);
        most_marks = (size_t)(0.9 * (double)writer->marks * (double)most_bytes / (double)bytes);
        if (is_coarsest) {
            writer->rows.merges_kept = true;
            writer->grain = 0;
        }
    }
}

static int64_t shift_of(const struct sp_timeline *timeline, const struct sp_trace *trace)
{
    SP_EACH (slice, timeline->slices)
        if (timeline->lanes.items[slice->lane].kind == SP_SLICE_TASK)
            return slice->begin - trace->tasks.items[slice->item].start;
    return 0;
}

static int prepare(struct writer *writer, const struct sp_page *page)
{
    if (sp_rows_build(&writer->rows, page) || sp_message_index_build(&writer->messages, page->trace))
        return -ENOMEM;
    for (uint32_t i = 0; i < page->analysis->outliers.count; i++)
        if (sp_map_put(&writer->outliers, page->analysis->outliers.items[i].task, i))
            return -ENOMEM;
    writer->shift = shift_of(&writer->rows.timeline, page->trace);
    writer->label_times = calloc(writer->rows.timeline.labels.count, sizeof *writer->label_times);
    writer->mentions = malloc(page->trace->tasks.count);
    writer->fed = sp_find_fed_tasks(page->trace, page->profile);
    return writer->label_times && writer->mentions && writer->fed ? 0 : -ENOMEM;
}

json_t *sp_html_timeline(const struct sp_page *page, size_t most_bytes)
{
    struct writer writer = {
        .profile = page->profile, .trace = page->trace, .analysis = page->analysis, .layouts = page->layouts};
    json_t *timeline = prepare(&writer, page) ? NULL : fit_timeline(&writer, most_bytes);
    free(writer.label_times);
    free(writer.mentions);
    free(writer.fed);
    sp_map_free(&writer.outliers);
    sp_message_index_free(&writer.messages);
    sp_rows_free(&writer.rows);
    return timeline;
}
