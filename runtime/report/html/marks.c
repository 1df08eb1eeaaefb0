/*
 * The timeline as JSON, within a budget. A mark is a list, which page/details.js reads: its type, the
 * nanoseconds since the row's last mark ended, its length, and then what its type has.
 */
#include "report/html/parts.h"
#include "report/html/rows.h"

#include <math.h>

enum {
    MOST_MARKS = 100000,

    BLOCK_LABELS = 4
};

enum mark_type {
    MARK_SLICE,
    MARK_TASK,
    MARK_MESSAGE,
    MARK_BLOCK
};

/* The page gets only the labels and paths that its marks name. */
enum text_kind {
    TEXT_LABEL,
    TEXT_ITERATION,
    TEXT_REGION
};

struct writer {
    const struct sp_profile *profile;
    const struct sp_trace *trace;
    struct sp_rows rows;
    int64_t shift;        /* where the first window begins on the timeline */
    int64_t *label_times; /* zero, except while a block is summed */

    int64_t grain;
    size_t marks;
    json_t *texts;
    struct sp_map text_index;
};

static json_t *text_of(const struct writer *writer, enum text_kind kind, uint32_t index)
{
    if (kind == TEXT_LABEL) {
        const struct sp_label *label = &writer->rows.timeline.labels.items[index];
        const uint32_t quiet_grey = 0xb8bfca;
        return json_pack("[oi]", sp_html_name(label->name),
                         (int)(label->kind == SP_SLICE_WAIT ? quiet_grey : label->colour));
    }
    char *path = (kind == TEXT_REGION ? sp_region_label : sp_iteration_label)(writer->profile, index);
    json_t *text = path ? json_pack("[o]", sp_html_name(path)) : NULL;
    free(path);
    return text;
}

/* Gives -1 for SP_NONE. Running out of memory leaves `texts` NULL. */
static json_int_t text_number(struct writer *writer, enum text_kind kind, uint32_t index)
{
    if (index == SP_NONE || !writer->texts)
        return -1;
    uint32_t number = sp_map_get(&writer->text_index, sp_map_pair(kind, index));
    if (number == SP_NONE) {
        number = (uint32_t)json_array_size(writer->texts);
        bool failed = sp_map_put(&writer->text_index, sp_map_pair(kind, index), number);
        writer->texts = sp_json_append(writer->texts, failed ? NULL : text_of(writer, kind, index));
    }
    return number;
}

static json_t *append_numbers(json_t *list, const json_int_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        list = sp_json_append(list, json_integer(numbers[i]));
    return list;
}

#define APPEND(list, ...)                                                                                    \
    append_numbers((list), (const json_int_t[]){__VA_ARGS__}, SP_LENGTH(((json_int_t[]){__VA_ARGS__})))

/* The executed task whose end freed this one last, through any tasks that run no kernel; or SP_NONE. */
static uint32_t last_needed(const struct sp_trace *trace, uint32_t task)
{
    const int longest_search = 16;
    for (int step = 0; step < longest_search; step++) {
        size_t count;
        const uint32_t *needed = sp_trace_predecessors(trace, task, &count);
        if (!count)
            break;
        task = needed[0];
        for (size_t i = 1; i < count; i++)
            if (trace->tasks.items[needed[i]].end > trace->tasks.items[task].end)
                task = needed[i];
        if (trace->tasks.items[task].kind == SP_TASK_EXECUTED)
            return task;
    }
    return SP_NONE;
}

static json_t *append_task(struct writer *writer, json_t *mark, uint32_t index)
{
    const struct sp_task *task = &writer->trace->tasks.items[index];
    uint32_t needed = last_needed(writer->trace, index);
    json_int_t iteration = text_number(writer, TEXT_ITERATION, task->iteration);
    json_int_t region = text_number(writer, TEXT_REGION, task->region);
    json_int_t flops = task->flops > 0 && task->flops < 1e18 ? llround(task->flops) : 0;
    return APPEND(mark, index, writer->rows.flags[index], task->start - task->ready,
                  task->ready - task->submit, task->fetch,
                  (json_int_t)task->before - task->fetch + task->after, (json_int_t)(task->bytes & INT64_MAX),
                  flops, iteration, region, needed == SP_NONE ? 0 : index - needed);
}

static json_t *append_message(const struct writer *writer, json_t *mark, uint32_t index)
{
    const struct sp_delivery *transfer = &writer->trace->deliveries.items[index];
    return APPEND(mark, transfer->source, transfer->destination, (json_int_t)(transfer->bytes & INT64_MAX),
                  sp_later(transfer->received - transfer->sent, 0));
}

static json_t *single_of(struct writer *writer, const struct sp_row *row, const struct sp_slice *slice,
                         int64_t gap)
{
    enum mark_type type = row->lane->kind == SP_SLICE_TASK   ? MARK_TASK
                          : row->lane->kind == SP_SLICE_SEND ? MARK_MESSAGE
                                                             : MARK_SLICE;
    json_int_t label = text_number(writer, TEXT_LABEL, slice->label);
    json_t *mark = APPEND(json_array(), type, gap, slice->end - slice->begin, label);
    return type == MARK_TASK      ? append_task(writer, mark, slice->item)
           : type == MARK_MESSAGE ? append_message(writer, mark, slice->item)
                                  : mark;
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
        json_int_t label = text_number(writer, TEXT_LABEL, largest);
        mark = APPEND(mark, label, times[largest]);
        times[largest] = 0;
    }
    for (size_t i = 0; i < count; i++)
        times[slices[i]->label] = 0;
    return mark;
}

static json_t *block_of(struct writer *writer, const struct sp_row *row, const struct sp_slice *const *slices,
                        size_t count, int64_t gap)
{
    int64_t busy = 0, critical = 0;
    for (size_t i = 0; i < count; i++) {
        busy += slices[i]->end - slices[i]->begin;
        writer->label_times[slices[i]->label] += slices[i]->end - slices[i]->begin;
        critical +=
            row->lane->kind == SP_SLICE_TASK && writer->rows.flags[slices[i]->item] & SP_FLAG_CRITICAL;
    }
    json_t *mark = APPEND(json_array(), MARK_BLOCK, gap, slices[count - 1]->end - slices[0]->begin,
                          (json_int_t)count, busy, critical);
    return append_labels(writer, mark, slices, count);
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
    return SP_JSON_OBJECT({"name", sp_html_name(row->lane->name)}, {"rank", json_integer(row->lane->rank)},
                          {"kind", json_string(sp_slice_kind_names[row->lane->kind])},
                          {"depth", json_integer(row->depth)}, {"marks", marks});
}

static json_t *timeline_of(struct writer *writer)
{
    writer->marks = 0;
    writer->texts = json_array();
    json_t *rows = json_array();
    SP_EACH (row, writer->rows.list)
        rows = sp_json_append(rows, row_of(writer, row));
    sp_map_free(&writer->text_index);
    writer->text_index = (struct sp_map){0};
    return SP_JSON_OBJECT(
        {"grain", json_integer(writer->grain)}, {"tooDeep", sp_json_count(writer->rows.too_deep)},
        {"hasDetails", json_boolean(writer->trace->details_known)}, {"texts", writer->texts}, {"rows", rows});
}

/* A mark's size depends on its numbers and names, so the bytes are known only once it is written. */
static json_t *fit_timeline(struct writer *writer, size_t most_bytes)
{
    for (size_t most_marks = MOST_MARKS;;) {
        writer->grain = sp_rows_grain(&writer->rows, writer->grain, most_marks);
        json_t *timeline = timeline_of(writer);
        size_t bytes = timeline ? sp_html_size(timeline) : 0;
        if (bytes <= most_bytes || writer->grain > writer->rows.timeline.end)
            return timeline;
        json_decref(timeline);
        most_marks = (size_t)(0.9 * (double)writer->marks * (double)most_bytes / (double)bytes);
    }
}

static int64_t shift_of(const struct sp_timeline *timeline, const struct sp_trace *trace)
{
    SP_EACH (slice, timeline->slices)
        if (timeline->lanes.items[slice->lane].kind == SP_SLICE_TASK)
            return slice->begin - trace->tasks.items[slice->item].start;
    return 0;
}

json_t *sp_html_timeline(const struct sp_report *report, const struct sp_trace *trace, size_t most_bytes)
{
    struct writer writer = {.profile = report->profile, .trace = trace};
    if (!sp_rows_build(&writer.rows, report->profile, trace, report->analysis))
        writer.label_times = calloc(writer.rows.timeline.labels.count, sizeof *writer.label_times);
    json_t *timeline = NULL;
    if (writer.label_times) {
        writer.shift = shift_of(&writer.rows.timeline, trace);
        timeline = fit_timeline(&writer, most_bytes);
    }
    free(writer.label_times);
    sp_rows_free(&writer.rows);
    return timeline;
}
