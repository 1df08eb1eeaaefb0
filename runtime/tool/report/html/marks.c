/*
 * The timeline as JSON, within a budget. A mark is a list, which page/marks.js reads: its type, the
 * nanoseconds since the row's last mark ended, its length, and then what its type has.
 */
#include "core/base/text.h"
#include "core/model/devices.h"
#include "tool/report/html/awaited.h"
#include "tool/report/html/rows.h"

#include <math.h>

enum {
    MOST_MARKS = 120000,
    BLOCK_LABELS = 4,
    BLOCK_CONTEXTS = 6
};

enum mark_type {
    MARK_SLICE,
    MARK_TASK,
    MARK_MESSAGE,
    MARK_BLOCK
};

/* Marks name these by number, and the page gets only those that are named. */
enum list {
    LABELS,   /* [name, colour] */
    CONTEXTS, /* [iteration, region] */
    NAMES,    /* of tasks, and the lines that submitted them */
    DATA,     /* that was transferred */
    LISTS
};

struct writer {
    const struct sp_profile *profile;
    const struct sp_trace *trace;
    const struct sp_analysis *analysis;
    struct sp_rows rows;
    struct sp_message_index messages;
    struct sp_map outliers; /* from a task to its place among them */
    int64_t shift;          /* where the first window begins on the timeline */
    int64_t *label_times;   /* zero, except while a block is summed */

    int64_t grain;
    size_t marks;
    json_t *lists[LISTS];
    struct sp_map numbers[LISTS];
};

static json_t *entry_of(const struct writer *writer, enum list list, uint64_t key)
{
    if (list == NAMES)
        return sp_html_name(writer->trace->names.items[key]);
    if (list == DATA)
        return sp_html_name(sp_data_label(&writer->trace->movement, (uint32_t)key).text);
    if (list == LABELS) {
        const struct sp_label *label = &writer->rows.timeline.labels.items[key];
        return json_pack("[oi]", sp_html_name(label->name), (int)label->colour);
    }
    uint32_t iteration = (uint32_t)(key >> 32), region = (uint32_t)key;
    return json_pack(
        "[oo]",
        iteration == SP_NONE ? json_null()
                             : sp_html_taken_name(sp_iteration_label(writer->profile, iteration)),
        region == SP_NONE ? json_null() : sp_html_taken_name(sp_region_label(writer->profile, region)));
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

static json_int_t number_of(const struct writer *writer, uint32_t task)
{
    return task == SP_NONE ? -1 : (json_int_t)sp_task_number(writer->trace, task);
}

static json_t *append_delivery(const struct writer *writer, json_t *list, uint32_t index)
{
    const struct sp_delivery *delivery = &writer->trace->deliveries.items[index];
    return SP_HTML_APPEND(list, index, delivery->source, delivery->destination,
                          (json_int_t)(delivery->bytes & INT64_MAX), delivery->sent,
                          sp_later(delivery->received - delivery->sent, 0),
                          number_of(writer, sp_find_producer(&writer->messages, writer->trace, index)));
}

/* [whether the task's own rank sent it, how long the task lacked only messages], and any delivery. */
static json_t *awaited_message(const struct writer *writer, const struct sp_awaited *awaited)
{
    json_t *list = SP_HTML_APPEND(
        json_array(), writer->trace->tasks.items[awaited->message].kind == SP_TASK_SEND, awaited->alone);
    return awaited->delivery == SP_NONE ? list : append_delivery(writer, list, awaited->delivery);
}

static json_t *append_task(struct writer *writer, json_t *mark, uint32_t index)
{
    const struct sp_task *task = &writer->trace->tasks.items[index];
    struct sp_awaited awaited = sp_find_awaited(&writer->messages, writer->trace, index);
    uint32_t outlier = sp_map_get(&writer->outliers, index);
    json_int_t number = number_of(writer, index);
    const json_int_t fields[] = {
        number,
        writer->rows.flags[index] & ~SP_FLAG_KEPT,
        task->start - task->ready,
        task->ready - task->submit,
        task->fetch,
        task->before - task->fetch,
        task->after,
        (json_int_t)(task->bytes & INT64_MAX),
        task->flops > 0 && task->flops < 1e18 ? llround(task->flops) : 0,
        number_in(writer, CONTEXTS, context_of(task)),
        awaited.task == SP_NONE ? 0 : number - number_of(writer, awaited.task),
        task->priority,
        task->off_core,
        task->device,
        task->name ? 1 + number_in(writer, NAMES, task->name - 1) : 0,
        task->source ? 1 + number_in(writer, NAMES, task->source - 1) : 0,
        outlier == SP_NONE ? 0 : llround(1e9 * writer->analysis->outliers.items[outlier].usual)};
    /* Most tasks have none of the last fields. */
    size_t count = SP_LENGTH(fields);
    while (count && !fields[count - 1])
        count--;
    mark = sp_html_append(mark, fields, count);
    return awaited.message == SP_NONE ? mark : sp_json_append(mark, awaited_message(writer, &awaited));
}

/* The mark may begin after the transfer, and even end after it, if another was under way. */
static json_t *append_transfer(struct writer *writer, json_t *mark, const struct sp_slice *slice)
{
    const struct sp_transfer *transfer = &writer->trace->movement.transfers.items[slice->item];
    return SP_HTML_APPEND(mark, number_in(writer, DATA, transfer->data),
                          (json_int_t)(transfer->bytes & INT64_MAX), transfer->flags,
                          slice->begin - writer->shift - transfer->start, transfer->end - transfer->start);
}

static json_t *single_of(struct writer *writer, const struct sp_row *row, const struct sp_slice *slice,
                         int64_t gap)
{
    enum sp_slice_kind kind = row->lane->kind;
    enum mark_type type = kind == SP_SLICE_TASK   ? MARK_TASK
                          : kind == SP_SLICE_SEND ? MARK_MESSAGE
                                                  : MARK_SLICE;
    json_t *mark = SP_HTML_APPEND(json_array(), type, gap, slice->end - slice->begin,
                                  number_in(writer, LABELS, slice->label));
    if (kind == SP_SLICE_TRANSFER)
        return append_transfer(writer, mark, slice);
    if (kind == SP_SLICE_REGION) {
        uint64_t context = sp_map_pair(SP_NONE, writer->trace->spans.items[slice->item].timer);
        return SP_HTML_APPEND(mark, number_in(writer, CONTEXTS, context));
    }
    return type == MARK_TASK      ? append_task(writer, mark, slice->item)
           : type == MARK_MESSAGE ? append_delivery(writer, mark, slice->item)
                                  : mark;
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
        list = SP_HTML_APPEND(list, number_in(writer, CONTEXTS, contexts[i]));
    return list;
}

/* Appends the labels that have the most time, each with its time, and clears the times. */
static json_t *append_labels(struct writer *writer, json_t *mark, const struct sp_slice *const *slices,
                             size_t count)
{
    int64_t *times = writer->label_times;
    for (int place = 0; place < BLOCK_LABELS; place++) {
        uint32_t largest = slices[0]->label;
        for (size_t i = 1; i < count; i++)
            if (times[slices[i]->label] > times[largest])
                largest = slices[i]->label;
        if (place && !times[largest])
            break;
        mark = SP_HTML_APPEND(mark, number_in(writer, LABELS, largest), times[largest]);
        times[largest] = 0;
    }
    for (size_t i = 0; i < count; i++)
        times[slices[i]->label] = 0;
    return mark;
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
    json_t *mark = SP_HTML_APPEND(json_array(), MARK_BLOCK, gap, slices[count - 1]->end - slices[0]->begin,
                                  (json_int_t)count, busy, critical, stage_critical);
    mark = sp_json_append(mark, row->lane->kind == SP_SLICE_TASK ? contexts_of(writer, slices, count)
                                                                 : json_null());
    return append_labels(writer, mark, slices, count);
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

static json_t *timeline_of(struct writer *writer)
{
    writer->marks = 0;
    for (int list = 0; list < LISTS; list++)
        writer->lists[list] = json_array();
    json_t *rows = json_array();
    SP_EACH (row, writer->rows.list)
        rows = sp_json_append(rows, row_of(writer, row));
    for (int list = 0; list < LISTS; list++)
        sp_map_free(&writer->numbers[list]);
    return SP_JSON_OBJECT({"grain", json_integer(writer->grain)},
                          {"tooDeep", sp_json_count(writer->rows.too_deep)},
                          {"hasDetails", json_boolean(writer->trace->details_known)},
                          {"pathTasks", sp_json_count(writer->analysis->critical_tasks.count)},
                          {"slowTasks", sp_json_count(writer->analysis->outliers.count)},
                          {"labels", writer->lists[LABELS]}, {"contexts", writer->lists[CONTEXTS]},
                          {"names", writer->lists[NAMES]}, {"data", writer->lists[DATA]}, {"rows", rows});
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
    return writer->label_times ? 0 : -ENOMEM;
}

json_t *sp_html_timeline(const struct sp_page *page, size_t most_bytes)
{
    struct writer writer = {.profile = page->profile, .trace = page->trace, .analysis = page->analysis};
    json_t *timeline = prepare(&writer, page) ? NULL : fit_timeline(&writer, most_bytes);
    free(writer.label_times);
    sp_map_free(&writer.outliers);
    sp_message_index_free(&writer.messages);
    sp_rows_free(&writer.rows);
    return timeline;
}
