/* A timeline as a Paje file: a container for each rank and lane, a state for each slice, a variable for each
 * memory node. */
#include "core/base/text.h"
#include "tool/analysis/sort.h"
#include "tool/model/accesses.h"
#include "tool/report/export/export.h"
#include "tool/report/export/timeline.h"

#include <inttypes.h>
#include <string.h>

enum event {
    CONTAINER_TYPE,
    STATE_TYPE,
    LINK_TYPE,
    VALUE,
    CREATE,
    DESTROY,
    PUSH,
    POP,
    START_LINK,
    END_LINK,
    VARIABLE_TYPE,
    SET_VARIABLE,
    PUSH_TASK,
    PUSH_TRANSFER,
    EVENTS
};

static const struct {
    const char *name;
    const char *fields[8];
} definitions[EVENTS] = {
    [CONTAINER_TYPE] = {"DefineContainerType", {"Alias", "Type", "Name"}},
    [STATE_TYPE] = {"DefineStateType", {"Alias", "Type", "Name"}},
    [LINK_TYPE] = {"DefineLinkType", {"Alias", "Type", "StartContainerType", "EndContainerType", "Name"}},
    [VALUE] = {"DefineEntityValue", {"Alias", "Type", "Name", "Color"}},
    [CREATE] = {"CreateContainer", {"Time", "Alias", "Type", "Container", "Name"}},
    [DESTROY] = {"DestroyContainer", {"Time", "Type", "Name"}},
    [PUSH] = {"PushState", {"Time", "Type", "Container", "Value"}},
    [POP] = {"PopState", {"Time", "Type", "Container"}},
    [START_LINK] = {"StartLink", {"Time", "Type", "Container", "Value", "StartContainer", "Key", "Size"}},
    [END_LINK] = {"EndLink", {"Time", "Type", "Container", "Value", "EndContainer", "Key"}},
    [VARIABLE_TYPE] = {"DefineVariableType", {"Alias", "Type", "Name", "Color"}},
    [SET_VARIABLE] = {"SetVariable", {"Time", "Type", "Container", "Value"}},
    [PUSH_TASK] = {"PushState", {"Time", "Type", "Container", "Value", "Task", "Data"}},
    [PUSH_TRANSFER] = {"PushState", {"Time", "Type", "Container", "Value", "Data"}},
};

/*
 * Readers look a word up among both aliases and names. Those of values and containers start with a backslash
 * and a letter that no escape uses, so no user's name can be taken for one.
 */
#define VALUE_ALIAS "\\v%" PRIu32
#define LANE_ALIAS "\\l%" PRIu32
#define RANK_ALIAS "\\r%d"
#define NODE_ALIAS "\\m%" PRIu32

enum {
    MAX_NAME = 2000
};

struct ending {
    int64_t time;
    uint32_t lane;
};

struct writer {
    struct sp_timeline timeline;
    SP_ARRAY(struct ending) endings; /* of the states that are open */
    int64_t origin;
    bool names_ranks;
};

static double milliseconds(int64_t ns)
{
    return (double)ns / 1e6;
}

/*
 * Paje's strings have no escapes, so ours stand in for what would end one. ViTE overruns its buffer on lines
 * of 4096 bytes, so a long name is cut; like an empty one, it then gets its index to stay distinct.
 */
static void write_name(FILE *stream, const char *name, uint32_t index)
{
    char escaped[MAX_NAME + SP_ESCAPE_GROWTH + 1];
    sp_text_escape(escaped, sizeof escaped, name, "\\\"");
    fputs(escaped, stream);
    if (!*escaped || strlen(escaped) > MAX_NAME)
        fprintf(stream, "\\#%" PRIu32, index);
}

static void write_types(FILE *stream)
{
    for (int event = 0; event < EVENTS; event++) {
        fprintf(stream, "%%EventDef Paje%s %d\n", definitions[event].name, event);
        for (const char *const *field = definitions[event].fields; *field; field++)
            fprintf(stream, "%% %s %s\n", *field,
                    strcmp(*field, "Time") == 0                             ? "date"
                    : strcmp(*field, "Color") == 0                          ? "color"
                    : event == SET_VARIABLE && strcmp(*field, "Value") == 0 ? "double"
                                                                            : "string");
        fputs("%EndEventDef\n", stream);
    }
    fprintf(stream, "%d Run 0 Run\n%d Rank Run Rank\n%d Lane Rank Lane\n", CONTAINER_TYPE, CONTAINER_TYPE,
            CONTAINER_TYPE);
    for (int kind = 0; kind < SP_SLICE_SEND; kind++)
        fprintf(stream, "%d %s Lane %s\n", STATE_TYPE, sp_slice_kind_names[kind], sp_slice_kind_names[kind]);
    fprintf(stream, "%d message Run Lane Lane message\n", LINK_TYPE);
    fprintf(stream, "%d Memory Run Memory\n%d used Memory \"used (MB)\" \"0.36 0.56 0.78\"\n", CONTAINER_TYPE,
            VARIABLE_TYPE);
}

static void write_values(FILE *stream, const struct sp_timeline *timeline)
{
    for (uint32_t i = (uint32_t)timeline->first_new_label; i < timeline->labels.count; i++) {
        const struct sp_label *label = &timeline->labels.items[i];
        if (label->kind >= SP_SLICE_SEND)
            continue;
        fprintf(stream, "%d " VALUE_ALIAS " %s \"", VALUE, i, sp_slice_kind_names[label->kind]);
        write_name(stream, label->name, i);
        fprintf(stream, "\" \"%.3f %.3f %.3f\"\n", (label->colour >> 16 & 255) / 255.0,
                (label->colour >> 8 & 255) / 255.0, (label->colour & 255) / 255.0);
    }
}

/* ViTE always draws from time 0, so a late window would be a sliver. */
static void cut_empty_start(struct sp_timeline *timeline, int64_t origin)
{
    SP_EACH (slice, timeline->slices) {
        slice->begin = sp_later(0, slice->begin - origin);
        slice->end = sp_later(0, slice->end - origin);
    }
    SP_EACH (use, timeline->uses)
        use->instant -= origin;
}

static void create_run(FILE *stream, bool complete, int64_t origin)
{
    fprintf(stream, "%d 0 \\a Run 0 \"%s", CREATE, complete ? "run" : "incomplete run");
    if (origin)
        fprintf(stream, " from %.6f ms", milliseconds(origin));
    fputs("\"\n", stream);
}

static void create_lanes(FILE *stream, const struct writer *writer)
{
    const struct sp_timeline *timeline = &writer->timeline;
    const struct sp_lane *lanes = timeline->lanes.items;
    for (uint32_t i = (uint32_t)timeline->first_new_lane; i < timeline->lanes.count; i++) {
        int rank = lanes[i].rank;
        if (lanes[i].starts_rank)
            fprintf(stream, "%d 0 " RANK_ALIAS " Rank \\a \"rank %d\"\n", CREATE, rank, rank);
        fprintf(stream, "%d 0 " LANE_ALIAS " Lane " RANK_ALIAS " \"", CREATE, i, rank);
        write_name(stream, lanes[i].name, i);
        /* pj_dump shows a state's container by its name alone. */
        if (writer->names_ranks)
            fprintf(stream, " on rank %d", rank);
        fputs("\"\n", stream);
    }
}

static void write_nodes(FILE *stream, const struct sp_profile *profile, enum event event, int64_t time)
{
    for (uint32_t i = 0; i < profile->memory_nodes.count; i++) {
        if (profile->memory_nodes.items[i].peak <= 0)
            continue;
        if (event == DESTROY) {
            fprintf(stream, "%d %.6f Memory " NODE_ALIAS "\n", DESTROY, milliseconds(time), i);
            continue;
        }
        fprintf(stream, "%d 0 " NODE_ALIAS " Memory \\a \"memory of ", CREATE, i);
        write_name(stream, sp_node_label(profile, i).text, i);
        fputs("\"\n", stream);
    }
}

static void destroy_containers(FILE *stream, const struct sp_timeline *timeline, int64_t time)
{
    double end = milliseconds(time);
    for (uint32_t i = 0; i < timeline->lanes.count; i++)
        fprintf(stream, "%d %.6f Lane " LANE_ALIAS "\n", DESTROY, end, i);
    SP_EACH (lane, timeline->lanes)
        if (lane->starts_rank)
            fprintf(stream, "%d %.6f Rank " RANK_ALIAS "\n", DESTROY, end, lane->rank);
    fprintf(stream, "%d %.6f Run \\a\n", DESTROY, end);
}

static void pop(FILE *stream, const struct sp_timeline *timeline, struct ending ending)
{
    fprintf(stream, "%d %.6f %s " LANE_ALIAS "\n", POP, milliseconds(ending.time),
            sp_slice_kind_names[timeline->lanes.items[ending.lane].kind], ending.lane);
}

static void push(FILE *stream, const struct sp_trace *trace, const struct sp_slice *slice,
                 enum sp_slice_kind kind)
{
    enum event event = PUSH;
    if (kind == SP_SLICE_TASK || kind == SP_SLICE_TRANSFER)
        event = kind == SP_SLICE_TASK ? PUSH_TASK : PUSH_TRANSFER;
    fprintf(stream, "%d %.6f %s " LANE_ALIAS " " VALUE_ALIAS, event, milliseconds(slice->begin),
            sp_slice_kind_names[kind], slice->lane, slice->label);
    if (event == PUSH_TASK) {
        struct sp_task_data_text data = sp_task_data_text(trace, &trace->tasks.items[slice->item]);
        fprintf(stream, " %" PRIu32 " \"", sp_task_number(trace, slice->item));
        write_name(stream, *data.text ? data.text : "-", slice->item);
    } else if (event == PUSH_TRANSFER) {
        const struct sp_movement *movement = &trace->movement;
        fputs(" \"", stream);
        write_name(stream, sp_data_label(movement, movement->transfers.items[slice->item].data).text,
                   slice->item);
    }
    fputs(event == PUSH ? "\n" : "\"\n", stream);
}

static void begin(FILE *stream, const struct sp_timeline *timeline, const struct sp_trace *trace,
                  const struct sp_slice *slice)
{
    enum sp_slice_kind kind = timeline->labels.items[slice->label].kind;
    double time = milliseconds(slice->begin);
    if (kind == SP_SLICE_SEND) {
        fprintf(stream, "%d %.6f message \\a data " LANE_ALIAS " %" PRIu64 " %" PRIu64 "\n", START_LINK, time,
                slice->lane, timeline->first_delivery + slice->item,
                trace->deliveries.items[slice->item].bytes);
    } else if (kind == SP_SLICE_RECEIVE) {
        fprintf(stream, "%d %.6f message \\a data " LANE_ALIAS " %" PRIu64 "\n", END_LINK, time, slice->lane,
                timeline->first_delivery + slice->item);
    } else {
        push(stream, trace, slice, kind);
        if (slice->end == slice->begin)
            pop(stream, timeline, (struct ending){slice->end, slice->lane});
    }
}

static int compare_endings(const void *first, const void *second)
{
    const struct ending *a = first, *b = second;
    return a->time != b->time ? SP_COMPARE(a->time, b->time) : SP_COMPARE(a->lane, b->lane);
}

/*
 * Paje's events stand in order of time, so the slices' ends are sorted and merged with their beginnings.
 * Those past the piece's own time wait for a later one.
 */
static int write_slices(FILE *stream, struct writer *writer, const struct sp_piece *piece)
{
    const struct sp_timeline *timeline = &writer->timeline;
    if (sp_array_reserve(&writer->endings, writer->endings.count + timeline->slices.count + 1))
        return -ENOMEM;
    struct ending *endings = writer->endings.items;
    SP_EACH (slice, timeline->slices)
        if (slice->end > slice->begin)
            endings[writer->endings.count++] = (struct ending){slice->end, slice->lane};
    sp_array_sort(&writer->endings, compare_endings);

    size_t ending = 0, count = writer->endings.count;
    for (size_t slice = 0, use = 0; !ferror(stream);) {
        bool has_slice = slice < timeline->slices.count;
        int64_t ends = ending < count ? endings[ending].time : INT64_MAX,
                begins = has_slice ? timeline->slices.items[slice].begin : INT64_MAX;
        const struct sp_memory_use *reading = use < timeline->uses.count ? &timeline->uses.items[use] : NULL;
        if (reading && reading->instant <= ends && reading->instant <= begins) {
            fprintf(stream, "%d %.6f used " NODE_ALIAS " %.6f\n", SET_VARIABLE,
                    milliseconds(reading->instant), reading->node, (double)reading->bytes / 1e6);
            use++;
        } else if (ending < count && ends <= begins && (has_slice || reading || piece->is_last)) {
            pop(stream, timeline, endings[ending++]);
        } else if (has_slice) {
            begin(stream, timeline, piece->trace, &timeline->slices.items[slice++]);
        } else {
            break;
        }
    }
    writer->endings.count -= ending;
    memmove(endings, endings + ending, writer->endings.count * sizeof *endings);
    return 0;
}

static void write_definitions(FILE *stream, struct writer *writer, const struct sp_piece *piece)
{
    const struct sp_timeline *timeline = &writer->timeline;
    if (piece->is_first)
        write_types(stream);
    write_values(stream, timeline);
    if (piece->is_first) {
        writer->origin = timeline->slices.count ? timeline->slices.items[0].begin : 0;
        SP_EACH (lane, timeline->lanes)
            writer->names_ranks |= lane->rank != timeline->lanes.items->rank;
        create_run(stream, piece->trace->complete, writer->origin);
    }
    create_lanes(stream, writer);
    if (piece->is_first)
        write_nodes(stream, piece->profile, CREATE, 0);
}

static int write_piece(FILE *stream, void *context, const struct sp_piece *piece)
{
    struct writer *writer = context;
    struct sp_timeline *timeline = &writer->timeline;
    if (sp_timeline_advance(timeline, piece))
        return -ENOMEM;
    write_definitions(stream, writer, piece);
    cut_empty_start(timeline, writer->origin);
    int status = write_slices(stream, writer, piece);
    if (!status && piece->is_last) {
        write_nodes(stream, piece->profile, DESTROY, timeline->end - writer->origin);
        destroy_containers(stream, timeline, timeline->end - writer->origin);
    }
    return status;
}

int sp_export_paje(FILE *stream, const struct sp_run *run, struct sp_error *error)
{
    struct writer writer = {0};
    int status = sp_run_write(
        stream, run,
        &(struct sp_piece_writer){.write = write_piece, .context = &writer, .needs_surroundings = true},
        error);
    sp_array_free(&writer.endings);
    sp_timeline_free(&writer.timeline);
    return status;
}
