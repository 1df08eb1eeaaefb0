/* A timeline as Trace Event JSON: a process for each rank, a thread for each lane, an event a line. */
#include "core/model/totals.h"
#include "tool/model/accesses.h"
#include "tool/report/export/export.h"
#include "tool/report/export/timeline.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

/* JSON strings, each made once. */
typedef SP_ARRAY(char *) quoted_texts;

struct writer {
    FILE *stream;
    const struct sp_profile *profile;
    const struct sp_trace *trace;
    struct sp_timeline timeline;
    quoted_texts labels;
    quoted_texts regions, data; /* of the piece */
    uint32_t *fed_tasks;        /* by its transfers */
    int64_t first_thread;
};

static double microseconds(int64_t ns)
{
    return (double)ns / 1e3;
}

static char *quoted(const char *text)
{
    json_t *string = text ? json_string(text) : NULL;
    char *result = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    return result;
}

static int quote_names(struct writer *writer)
{
    if (sp_array_extend(&writer->labels, writer->timeline.labels.count) ||
        sp_array_extend(&writer->data, writer->trace->movement.data.count) ||
        sp_array_extend(&writer->regions, writer->profile->timers[SP_REGION].count))
        return -ENOMEM;
    for (size_t i = writer->timeline.first_new_label; i < writer->labels.count; i++) {
        writer->labels.items[i] = quoted(writer->timeline.labels.items[i].name);
        if (!writer->labels.items[i])
            return -ENOMEM;
    }
    for (uint32_t i = 0; i < writer->regions.count; i++) {
        char *path = sp_region_label(writer->profile, i);
        writer->regions.items[i] = quoted(path);
        free(path);
        if (!writer->regions.items[i])
            return -ENOMEM;
    }
    return 0;
}

/* Perfetto takes number 0 for the idle task, and a thread with its process's number for the main one. */
static void open_event(const struct writer *writer, char phase, uint32_t lane)
{
    fprintf(writer->stream, "{\"ph\":\"%c\",\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",", phase,
            (int64_t)writer->timeline.lanes.items[lane].rank + 1, writer->first_thread + lane);
}

static int64_t first_free_number(const struct writer *writer)
{
    int highest = 0;
    SP_EACH (lane, writer->timeline.lanes)
        highest = lane->rank > highest ? lane->rank : highest;
    SP_EACH (rank, writer->profile->ranks)
        highest = rank->rank > highest ? rank->rank : highest;
    return (int64_t)highest + 2;
}

static int write_lanes(const struct writer *writer)
{
    const struct sp_timeline *timeline = &writer->timeline;
    for (uint32_t i = (uint32_t)timeline->first_new_lane; i < timeline->lanes.count; i++) {
        const struct sp_lane *lane = &timeline->lanes.items[i];
        fputs(i ? ",\n" : "\n", writer->stream);
        if (lane->starts_rank) {
            open_event(writer, 'M', i);
            fprintf(writer->stream, "\"name\":\"process_name\",\"args\":{\"name\":\"rank %d\"}},\n",
                    lane->rank);
        }
        char *name = quoted(lane->name);
        if (!name)
            return -ENOMEM;
        open_event(writer, 'M', i);
        fprintf(writer->stream, "\"name\":\"thread_name\",\"args\":{\"name\":%s}},\n", name);
        free(name);
        open_event(writer, 'M', i);
        fprintf(writer->stream, "\"name\":\"thread_sort_index\",\"args\":{\"sort_index\":%" PRIu32 "}}", i);
    }
    return 0;
}

/* NULL without memory. */
static const char *quoted_data(const struct writer *writer, uint32_t data)
{
    char **text = &writer->data.items[data];
    return *text ? *text : (*text = quoted(sp_data_label(&writer->trace->movement, data).text));
}

static int write_data(const struct writer *writer, const struct sp_task *task)
{
    size_t count;
    const struct sp_data_access *accesses = sp_trace_accesses(writer->trace, task, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = quoted_data(writer, accesses[i].data);
        if (!name)
            return -ENOMEM;
        fprintf(writer->stream, "%s{\"name\":%s,\"mode\":\"%s\"}%s", i ? "," : ",\"data\":[", name,
                sp_mode_name(accesses[i].mode), accesses[i].is_last ? "]" : "");
    }
    const uint64_t *tag = sp_trace_tag(writer->trace, task);
    if (tag)
        fprintf(writer->stream, *tag < SP_EXACT_IN_JSON ? ",\"tag\":%" PRIu64 : ",\"tag\":\"%" PRIu64 "\"",
                *tag);
    return 0;
}

static int write_task(const struct writer *writer, uint32_t index)
{
    const struct sp_task *task = &writer->trace->tasks.items[index];
    FILE *stream = writer->stream;
    fprintf(stream, ",\"args\":{\"task\":%" PRIu32 ",\"since_submit_us\":%.3f,\"since_ready_us\":%.3f",
            sp_task_number(writer->trace, index), microseconds(task->start - task->submit),
            microseconds(task->start - task->ready));
    if (task->flops > 0 && isfinite(task->flops))
        fprintf(stream, ",\"flops\":%.17g", task->flops);
    if (task->bytes)
        fprintf(stream, ",\"bytes\":%" PRIu64, task->bytes);
    if (task->region != SP_NONE)
        fprintf(stream, ",\"region\":%s", writer->regions.items[task->region]);
    if (task->iteration != SP_NONE) {
        char *path = sp_iteration_label(writer->profile, task->iteration);
        if (!path)
            return -ENOMEM;
        fprintf(stream, ",\"iteration\":\"%s\"", path);
        free(path);
    }
    int status = write_data(writer, task);
    fputc('}', stream);
    return status;
}

/* Slices with the same bind_id are joined by an arrow. */
static void write_message(const struct writer *writer, uint32_t index, bool is_send)
{
    const struct sp_delivery *delivery = &writer->trace->deliveries.items[index];
    fprintf(writer->stream,
            ",\"bind_id\":\"0x%" PRIx64 "\",\"flow_%s\":true,"
            "\"args\":{\"source\":%d,\"destination\":%d,\"bytes\":%" PRIu64 "}",
            writer->timeline.first_delivery + index + 1, is_send ? "out" : "in", delivery->source,
            delivery->destination, delivery->bytes);
}

static int write_transfer(const struct writer *writer, uint32_t index)
{
    const struct sp_movement *movement = &writer->trace->movement;
    const struct sp_transfer *transfer = &movement->transfers.items[index];
    const struct sp_memory_link *link = &movement->links.items[transfer->link];
    const struct sp_memory_node *nodes = writer->profile->memory_nodes.items;
    const char *data = quoted_data(writer, transfer->data);
    if (!data)
        return -ENOMEM;
    fprintf(writer->stream, ",\"args\":{\"data\":%s,\"source\":%d,\"destination\":%d,\"bytes\":%" PRIu64 "%s",
            data, nodes[link->source].id, nodes[link->destination].id, transfer->bytes,
            transfer->flags & SP_TRANSFER_UNENDED ? ",\"end_known\":false" : "");
    if (writer->fed_tasks[index] != SP_NONE)
        fprintf(writer->stream, ",\"task\":%" PRIu32,
                sp_task_number(writer->trace, writer->fed_tasks[index]));
    fputc('}', writer->stream);
    return 0;
}

/* A counter's track is named by its event and its one argument. */
static int write_use(const struct writer *writer, const struct sp_memory_use *use)
{
    const struct sp_memory_node *node = &writer->profile->memory_nodes.items[use->node];
    char *name = quoted(sp_node_name(node).text);
    if (!name)
        return -ENOMEM;
    fprintf(writer->stream,
            ",\n{\"ph\":\"C\",\"pid\":%" PRId64
            ",\"ts\":%.3f,\"cat\":\"memory\",\"name\":%s,\"args\":{\"bytes\":%" PRIu64 "}}",
            (int64_t)node->rank + 1, microseconds(use->instant), name, use->bytes);
    free(name);
    return 0;
}

static int write_slice(const struct writer *writer, const struct sp_slice *slice)
{
    enum sp_slice_kind kind = writer->timeline.labels.items[slice->label].kind;
    fputs(",\n", writer->stream);
    open_event(writer, 'X', slice->lane);
    fprintf(writer->stream, "\"ts\":%.3f,\"dur\":%.3f,\"cat\":\"%s\",\"name\":%s", microseconds(slice->begin),
            microseconds(slice->end - slice->begin), sp_slice_kind_names[kind],
            writer->labels.items[slice->label]);
    int status = 0;
    if (kind == SP_SLICE_TASK)
        status = write_task(writer, slice->item);
    else if (kind == SP_SLICE_TRANSFER)
        status = write_transfer(writer, slice->item);
    else if (kind == SP_SLICE_SEND || kind == SP_SLICE_RECEIVE)
        write_message(writer, slice->item, kind == SP_SLICE_SEND);
    fputc('}', writer->stream);
    return status;
}

static int write_events(struct writer *writer, const struct sp_piece *piece)
{
    if (piece->is_first) {
        writer->first_thread = first_free_number(writer);
        fputs("{\"traceEvents\":[", writer->stream);
    }
    int status = write_lanes(writer);
    for (size_t i = 0; !status && i < writer->timeline.slices.count && !ferror(writer->stream); i++)
        status = write_slice(writer, &writer->timeline.slices.items[i]);
    for (size_t i = 0; !status && i < writer->timeline.uses.count && !ferror(writer->stream); i++)
        status = write_use(writer, &writer->timeline.uses.items[i]);
    if (!status && piece->is_last)
        fprintf(writer->stream, "\n],\"otherData\":{\"complete\":%s}}\n",
                writer->trace->complete ? "true" : "false");
    return status;
}

static void free_texts(quoted_texts *texts)
{
    SP_EACH (text, *texts)
        free(*text);
    sp_array_free(texts);
}

static int write_piece(FILE *stream, void *context, const struct sp_piece *piece)
{
    struct writer *writer = context;
    writer->stream = stream;
    writer->profile = piece->profile;
    writer->trace = piece->trace;
    int status = sp_timeline_advance(&writer->timeline, piece);
    if (!status)
        status = quote_names(writer);
    writer->fed_tasks = sp_find_fed_tasks(piece->trace, piece->profile);
    if (!status)
        status = writer->fed_tasks ? write_events(writer, piece) : -ENOMEM;
    free_texts(&writer->regions);
    free_texts(&writer->data);
    free(writer->fed_tasks);
    return status;
}

int sp_export_perfetto(FILE *stream, const struct sp_run *run, struct sp_error *error)
{
    struct writer writer = {0};
    int status = sp_run_write(
        stream, run,
        &(struct sp_piece_writer){.write = write_piece, .context = &writer, .needs_surroundings = true},
        error);
    free_texts(&writer.labels);
    sp_timeline_free(&writer.timeline);
    return status;
}
