/* Turns the records of one file into the loader's lists. Nothing in a file is trusted. */
#include "tool/graph/parser.h"

/* The wall clock stays below this until 2116. */
#define WALL_LIMIT (INT64_C(1) << 62)

enum files {
    FILES_ANY,
    FILES_RECORDED, /* such a record starts with an instant */
    FILES_RESOLVED,
    FILES_SAMPLES,
};

static int take_window(struct sp_parser *parser, const struct sp_record *record)
{
    struct sp_window window = {sp_parser_rank(parser, record->window.rank), record->window.begin,
                               record->window.end};
    if (window.rank < 0 || !sp_is_instant(window.begin) || !sp_is_instant(window.end) ||
        (parser->resolved && window.end < window.begin))
        return -EINVAL;
    if (parser->resolved)
        SP_LOADER_ADD(parser->loader, &parser->trace->windows, window.rank, window.begin, window.end);
    else
        SP_LOADER_ADD(parser->loader, &parser->rank->windows, window.rank, window.begin, window.end);
    sp_parser_reach(parser, window.end > window.begin ? window.end : window.begin);
    return 0;
}

static void add_events(struct sp_parser *parser, enum sp_event_kind kind, size_t subject,
                       enum sp_object_space space, const struct sp_record *record)
{
    for (uint32_t i = 0; i < record->count; i++)
        sp_parser_add_event(parser, kind, record->instant, subject,
                            sp_parser_object(parser, space, record->keys[i]));
}

static int take_wait(struct sp_parser *parser, const struct sp_record *record)
{
    struct sp_trace *trace = parser->trace;
    if (!sp_is_interval(record->wait.end, record->wait.duration) || record->wait.kind < 0)
        return -EINVAL;
    if (record->wait.kind >= SP_WAIT_KINDS) {
        trace->waits_missed = true;
        return 0;
    }
    size_t first = trace->awaited.count;
    if (parser->resolved) {
        for (uint32_t i = 0; i < record->count; i++)
            if (record->keys[i] < trace->tasks.count)
                SP_LOADER_ADD(parser->loader, &trace->awaited, (uint32_t)record->keys[i]);
    } else if (record->wait.kind == SP_WAIT_UNREGISTER) {
        add_events(parser, SP_EVENT_UNREGISTER, trace->waits.count, SP_SPACE_HANDLE, record);
    } else {
        add_events(parser, SP_EVENT_AWAIT, trace->waits.count,
                   record->wait.kind == SP_WAIT_TAG ? SP_SPACE_TAG : SP_SPACE_IDENTITY, record);
    }
    SP_LOADER_ADD(
        parser->loader, &trace->waits, .begin = record->wait.end - record->wait.duration,
        .end = record->wait.end, .thread = sp_parser_thread(parser, record->wait.thread),
        .kind = (enum sp_wait_kind)record->wait.kind, .first_awaited = (uint32_t)first,
        .awaited_count = (uint32_t)(trace->awaited.count - first),
        .limit = (uint32_t)sp_clamp(record->wait.limit, 0, UINT32_MAX),
        .source = sp_parser_find(parser, SP_TABLE_NAMES, record->wait.source ? record->wait.source : -1) + 1);
    sp_parser_reach(parser, record->wait.end);
    return 0;
}

static int take_span(struct sp_parser *parser, const struct sp_record *record)
{
    if (!sp_is_interval(record->span.end, record->span.duration) ||
        !sp_is_below(record->span.kind, SP_TIMER_KINDS))
        return -EINVAL;
    uint32_t timer = sp_parser_find(parser, (int)record->span.kind, record->span.timer);
    if (timer != SP_NONE)
        SP_LOADER_ADD(parser->loader, &parser->trace->spans, record->span.end - record->span.duration,
                      record->span.end, sp_parser_thread(parser, record->span.thread),
                      (enum sp_timer_kind)record->span.kind, timer);
    sp_parser_reach(parser, record->span.end);
    return 0;
}

static int take_delivery(struct sp_parser *parser, const struct sp_record *record)
{
    int source = sp_parser_rank(parser, record->delivery.source);
    int destination = sp_parser_rank(parser, record->delivery.destination);
    if (source < 0 || destination < 0 || !sp_is_instant(record->delivery.sent) ||
        !sp_is_instant(record->delivery.received))
        return -EINVAL;
    SP_LOADER_ADD(parser->loader, &parser->trace->deliveries, record->delivery.sent,
                  record->delivery.received, source, destination, (uint64_t)record->delivery.bytes);
    return 0;
}

static int take_gap(struct sp_parser *parser, const struct sp_record *record)
{
    enum sp_gap gap = sp_is_below(record->gap, SP_GAPS) ? (enum sp_gap)record->gap : SP_GAPS;
    sp_profile_add_note(parser->profile, "%s", sp_gap_note(gap));
    parser->trace->edges_known &= gap == SP_GAP_WAITS || gap == SP_GAP_MESSAGES;
    parser->trace->waits_missed |= gap == SP_GAP_WAITS;
    parser->loader->messages_missed |= gap == SP_GAP_MESSAGES;
    parser->trace->complete &= gap != SP_GAP_MEMORY;
    parser->trace->has_holes |= gap == SP_GAP_MEMORY;
    return 0;
}

static int take_end(struct sp_parser *parser, const struct sp_record *record)
{
    if (sp_is_instant(record->instant))
        sp_parser_reach(parser, record->instant);
    return 0;
}

static int take_reset(struct sp_parser *parser, const struct sp_record *record)
{
    if (record->instant > parser->rank->reset)
        parser->rank->reset = record->instant;
    return 0;
}

static int take_register(struct sp_parser *parser, const struct sp_record *record)
{
    add_events(parser, SP_EVENT_RENEW, 0, SP_SPACE_HANDLE, record);
    return 0;
}

static int take_tag_remove(struct sp_parser *parser, const struct sp_record *record)
{
    add_events(parser, SP_EVENT_RENEW, 0, SP_SPACE_TAG, record);
    return 0;
}

static int take_release(struct sp_parser *parser, const struct sp_record *record)
{
    for (uint32_t i = 0; i < record->count; i++)
        SP_LOADER_ADD(parser->loader, &parser->loader->holds, record->instant,
                      sp_parser_object(parser, SP_SPACE_HANDLE, record->keys[i]), SP_NONE);
    return 0;
}

static int take_depend(struct sp_parser *parser, const struct sp_record *record, enum sp_object_space space)
{
    add_events(parser, SP_EVENT_DEPEND, sp_parser_object(parser, space, (uint64_t)record->depend.subject),
               space, record);
    return 0;
}

static int take_task_depend(struct sp_parser *parser, const struct sp_record *record)
{
    return take_depend(parser, record, SP_SPACE_IDENTITY);
}

static int take_tag_depend(struct sp_parser *parser, const struct sp_record *record)
{
    return take_depend(parser, record, SP_SPACE_TAG);
}

static int take_restart(struct sp_parser *parser, const struct sp_record *record)
{
    sp_parser_add_event(parser, SP_EVENT_RESTART, record->instant, 0, 0);
    return 0;
}

static int take_message(struct sp_parser *parser, const struct sp_record *record)
{
    if (!sp_is_instant(record->message.begin) || record->message.begin > record->message.end)
        return -EINVAL;
    SP_LOADER_ADD(parser->loader, &parser->loader->messages, record->message,
                  sp_parser_object(parser, SP_SPACE_HANDLE, (uint64_t)record->message.handle),
                  sp_parser_thread(parser, record->message.thread), parser->rank->rank, SP_NONE, 0);
    return 0;
}

static int take_clock(struct sp_parser *parser, const struct sp_record *record)
{
    if (!sp_is_instant(record->clock.offset))
        return -EINVAL;
    SP_LOADER_ADD(parser->loader, &parser->rank->clock, record->clock.instant, record->clock.offset);
    return 0;
}

int sp_parser_take(struct sp_parser *parser, const struct sp_record *record)
{
#define TAKER(name, member, tail, files, function) [SP_RECORD_##name] = {function, FILES_##files},
    static const struct {
        sp_record_taker *function;
        enum files files;
    } takers[SP_RECORD_TYPES] = {SP_RECORD_TABLE(TAKER)};
#undef TAKER
    enum files files = takers[record->type].files;
    bool is_dated_by_device = record->type == SP_RECORD_DEVICE_WORK || record->type == SP_RECORD_DEVICE_COPY;
    if (files == FILES_SAMPLES || files == (parser->resolved ? FILES_RECORDED : FILES_RESOLVED) ||
        (files == FILES_RECORDED && !is_dated_by_device && !sp_is_instant(record->instant)))
        return -EINVAL;
    return takers[record->type].function(parser, record);
}

void sp_parser_take_frame(struct sp_parser *parser, const struct sp_frame_fields *frame, uint32_t version)
{
    struct sp_trace *trace = parser->trace;
    parser->rank->origin = parser->rank->last = sp_is_instant(frame->origin) ? frame->origin : 0;
    parser->rank->wall = sp_is_below(frame->wall, WALL_LIMIT) ? frame->wall : 0;
    parser->resolved = frame->flags & SP_FRAME_RESOLVED;
    trace->priorities_known &= version > 1;
    trace->marks_known &= version > 1;
    if (!parser->resolved)
        return;
    parser->loader->resolved = true;
    trace->complete = frame->flags & SP_FRAME_COMPLETE;
    trace->has_holes = !trace->complete;
    trace->edges_known = frame->flags & SP_FRAME_EDGES_KNOWN;
    trace->details_known = frame->flags & SP_FRAME_DETAILS_KNOWN;
    trace->ranks_linked = frame->flags & SP_FRAME_RANKS_LINKED;
    trace->priorities_known = frame->flags & SP_FRAME_PRIORITIES_KNOWN;
    trace->marks_known = frame->flags & SP_FRAME_MARKS_KNOWN;
    trace->waits_missed = frame->flags & SP_FRAME_WAITS_MISSED;
}

static void take_all(struct sp_parser *parser, struct sp_source *source)
{
    struct sp_record record;
    for (bool first = true; !parser->loader->failed && sp_source_next(source, &record); first = false) {
        if (first)
            sp_parser_take_frame(parser, &source->frame, source->version);
        /* Resolved edges count places, so nothing after a hole can be trusted. */
        if (parser->resolved && source->damage)
            return;
        if (sp_parser_take(parser, &record))
            sp_source_reject(source);
        parser->ended = record.type == SP_RECORD_END;
        parser->loader->failed |= parser->profile->failed;
    }
}

/* Most runs refer to no task by identity, and then keep none. */
static void keep_identities(struct sp_parser *parser)
{
    struct sp_loader *loader = parser->loader;
    if (loader->failed || !parser->objects[SP_SPACE_IDENTITY].count)
        return;
    while (!loader->failed &&
           loader->identities.count + parser->identities.count < parser->trace->tasks.count)
        SP_LOADER_ADD(loader, &loader->identities, SP_NONE);
    SP_EACH (identity, parser->identities)
        SP_LOADER_ADD(loader, &loader->identities,
                      *identity ? sp_map_get(&parser->objects[SP_SPACE_IDENTITY], *identity) : SP_NONE);
}

static void judge(struct sp_parser *parser, const char *damage, const char *path)
{
    if (parser->ended && !damage)
        return;
    struct sp_rank *rank = sp_profile_rank(parser->profile, parser->rank->rank);
    if (rank)
        rank->complete = false;
    parser->trace->complete = false;
    parser->trace->has_holes |= damage || parser->resolved;
    sp_profile_add_note(parser->profile, "%s %s: the trace holds what could be saved of it.", path,
                        damage ? damage : "ends early, as when the program is killed or the disk is full");
}

struct sp_parser sp_parser_begin(struct sp_loader *loader, const char *path)
{
    struct sp_parser parser = {.loader = loader,
                               .trace = loader->trace,
                               .profile = loader->profile,
                               .calls.path = path,
                               .rank = &loader->ranks.items[loader->ranks.count - 1]};
    parser.rank->first_off_core = loader->trace->off_core.count;
    parser.rank->first_transfer = loader->trace->movement.transfers.count;
    parser.rank->first_use = loader->trace->movement.uses.count;
    return parser;
}

void sp_parser_end(struct sp_parser *parser, const char *damage, const char *path)
{
    struct sp_loader *loader = parser->loader;
    parser->rank->transfer_end = loader->trace->movement.transfers.count;
    parser->rank->use_end = loader->trace->movement.uses.count;
    parser->rank->off_core_end = loader->trace->off_core.count;
    keep_identities(parser);
    sp_parser_time_tasks(parser);
    sp_parser_name_calls(parser);
    if (!loader->failed)
        judge(parser, damage, path);
    for (int table = 0; table < SP_TABLES; table++)
        sp_map_free(&parser->tables[table]);
    for (int space = 0; space < SP_SPACES; space++)
        sp_map_free(&parser->objects[space]);
    sp_array_free(&parser->latest_tasks);
    sp_array_free(&parser->identities);
    sp_array_free(&parser->device_work);
}

void sp_loader_parse(struct sp_loader *loader, struct sp_source *source, const char *path)
{
    struct sp_parser parser = sp_parser_begin(loader, path);
    take_all(&parser, source);
    /* A failure to read is the caller's to name. */
    parser.ended |= source->status != 0;
    sp_parser_end(&parser, source->status ? NULL : source->damage, path);
}
