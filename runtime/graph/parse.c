/* Turns the records of one file into the loader's lists. Nothing in a file is trusted. */
#include "graph/parser.h"

#include <math.h>
#include <string.h>

/* Sums of a few instants must not overflow. The wall clock stays below this until 2116. */
#define INSTANT_LIMIT (INT64_C(1) << 59)
#define WALL_LIMIT (INT64_C(1) << 62)

static bool is_instant(int64_t instant)
{
    return instant > -INSTANT_LIMIT && instant < INSTANT_LIMIT;
}

static bool is_interval(int64_t end, int64_t duration)
{
    return is_instant(end) && duration >= 0 && duration < INSTANT_LIMIT;
}

static uint32_t saturated(int64_t number)
{
    return number < 0 ? 0 : number > UINT32_MAX ? UINT32_MAX : (uint32_t)number;
}

static void reach(struct sp_parser *parser, int64_t instant)
{
    if (instant > parser->rank->last)
        parser->rank->last = instant;
}

static uint32_t object_of(struct sp_parser *parser, enum sp_object_space space, uint64_t key)
{
    struct sp_loader *loader = parser->loader;
    if (space == SP_SPACE_HANDLE)
        key &= ~(uint64_t)SP_ACCESS_MASK;
    uint32_t object = sp_map_get(&parser->objects[space], key);
    if (object != SP_NONE)
        return object;
    if (loader->object_count == SP_MAX_OBJECTS ||
        sp_map_put(&parser->objects[space], key, loader->object_count))
        loader->failed = true;
    return loader->object_count++;
}

static bool take_window(struct sp_parser *parser, const struct sp_record *record)
{
    struct sp_window window = {sp_parser_rank(parser, record->window.rank), record->window.begin,
                               record->window.end};
    if (window.rank < 0 || !is_instant(window.begin) || !is_instant(window.end) ||
        (parser->resolved && window.end < window.begin))
        return false;
    if (parser->resolved)
        SP_LOADER_ADD(parser->loader, &parser->trace->windows, window.rank, window.begin, window.end);
    else
        SP_LOADER_ADD(parser->loader, &parser->rank->windows, window.rank, window.begin, window.end);
    reach(parser, window.end > window.begin ? window.end : window.begin);
    return true;
}

static void add_event(struct sp_parser *parser, enum sp_event_kind kind, int64_t instant, size_t subject,
                      uint32_t object)
{
    SP_LOADER_ADD(parser->loader, &parser->rank->events, instant, (uint32_t)subject, object, kind);
}

static void add_events(struct sp_parser *parser, enum sp_event_kind kind, size_t subject,
                       enum sp_object_space space, const struct sp_record *record)
{
    for (uint32_t i = 0; i < record->count; i++)
        add_event(parser, kind, record->instant, subject, object_of(parser, space, record->keys[i]));
}

static void take_uses(struct sp_parser *parser, const struct sp_record *record, struct sp_task *task)
{
    struct sp_loader *loader = parser->loader;
    size_t first = loader->uses.count;
    for (uint32_t i = 0; i < record->count; i++) {
        uint32_t access = record->keys[i] & SP_ACCESS_MASK;
        if (access != SP_ACCESS_UNORDERED && access <= SP_ACCESS_REDUCE)
            SP_LOADER_ADD(loader, &loader->uses,
                          SP_USE(object_of(parser, SP_SPACE_HANDLE, record->keys[i]), access));
    }
    if (record->task.flags & (SP_TASK_AWAITS_TAG | SP_TASK_ENDS_TAG)) {
        uint32_t tag = object_of(parser, SP_SPACE_TAG, (uint64_t)record->task.tag);
        if (record->task.flags & SP_TASK_AWAITS_TAG)
            SP_LOADER_ADD(loader, &loader->uses, SP_USE(tag, SP_USE_AWAITS));
        if (record->task.flags & SP_TASK_ENDS_TAG)
            SP_LOADER_ADD(loader, &loader->uses, SP_USE(tag, SP_USE_ENDS));
    }
    task->first_edge = loader->uses.count > first ? (uint32_t)first : SP_NONE;
    if (loader->uses.count > first)
        loader->uses.items[loader->uses.count - 1] |= SP_USE_LAST;
}

static void take_relations(struct sp_parser *parser, const struct sp_record *record, struct sp_task *task)
{
    struct sp_loader *loader = parser->loader;
    uint32_t index = (uint32_t)(task - parser->trace->tasks.items);
    take_uses(parser, record, task);
    SP_LOADER_ADD(loader, &parser->names, (uint64_t)record->task.identity);
    if (record->task.submitter)
        add_event(parser, SP_EVENT_SUBMIT, task->submit, index,
                  object_of(parser, SP_SPACE_NAME, (uint64_t)record->task.submitter));
    if (task->kind == SP_TASK_EXECUTED) {
        loader->failed |= sp_array_extend(&parser->latest_tasks, (size_t)task->worker + 1) != 0;
        if (!loader->failed)
            parser->latest_tasks.items[task->worker] = index + 1;
    }
    if (task->kind != SP_TASK_ACQUIRE || !record->count)
        return;
    SP_LOADER_ADD(loader, &loader->holds, task->start, object_of(parser, SP_SPACE_HANDLE, record->keys[0]),
                  index);
    if (record->task.flags & SP_TASK_BLOCKING) {
        loader->failed |=
            sp_map_put(&loader->blocking_holds, index, (uint32_t)parser->trace->waits.count) != 0;
        SP_LOADER_ADD(loader, &parser->trace->waits, .begin = task->submit, .end = task->start,
                      .thread = task->thread, .kind = SP_WAIT_ACQUIRE);
    }
}

static void take_edges(struct sp_parser *parser, const struct sp_record *record, struct sp_task *task)
{
    struct sp_trace *trace = parser->trace;
    uint64_t index = (uint64_t)(task - trace->tasks.items);
    task->first_edge = (uint32_t)trace->edges.count;
    for (uint32_t i = 0; i < record->count; i++) {
        if (record->keys[i] && record->keys[i] <= index)
            SP_LOADER_ADD(parser->loader, &trace->edges, (uint32_t)(index - record->keys[i]));
        else
            trace->edges_known = false;
    }
    if (record->task.submitter > 0 && (uint64_t)record->task.submitter <= index)
        task->submitter = (uint32_t)(index - (uint64_t)record->task.submitter);
}

static bool take_task(struct sp_parser *parser, const struct sp_record *record)
{
    const struct sp_task_fields *fields = &record->task;
    int64_t kind = fields->flags & SP_TASK_KIND_MASK;
    bool executed = kind == SP_TASK_EXECUTED;
    uint32_t worker = executed ? sp_parser_worker(parser, fields->worker) : SP_NONE;
    if (!is_interval(fields->end, fields->duration) || !is_instant(fields->ready) ||
        !is_instant(fields->submit) || kind > (parser->resolved ? SP_TASK_RECEIVE : SP_TASK_ACQUIRE) ||
        (executed && worker == SP_NONE))
        return false;
    double flops;
    memcpy(&flops, &fields->flops, sizeof flops);
    int64_t start = fields->end - fields->duration;
    int64_t ready = fields->ready < start ? fields->ready : start;
    SP_LOADER_ADD(
        parser->loader, &parser->trace->tasks, .submit = fields->submit < ready ? fields->submit : ready,
        .ready = ready, .start = start, .end = fields->end, .flops = isfinite(flops) && flops > 0 ? flops : 0,
        .bytes = (uint64_t)fields->bytes, .before = saturated(fields->before),
        .fetch = saturated(fields->fetch < fields->before ? fields->fetch : fields->before),
        .after = saturated(fields->after),
        .kernel = executed ? sp_parser_kernel(parser, fields->kernel) : SP_NONE, .worker = worker,
        .region = sp_parser_find(parser, SP_REGION, fields->region),
        .iteration = sp_parser_find(parser, SP_TABLE_ITERATIONS, fields->iteration),
        .thread = sp_parser_thread(parser, fields->thread), .submitter = SP_NONE, .kind = (uint8_t)kind);
    if (parser->loader->failed)
        return true;
    struct sp_task *task = &parser->trace->tasks.items[parser->trace->tasks.count - 1];
    (parser->resolved ? take_edges : take_relations)(parser, record, task);
    reach(parser, task->end);
    return true;
}

static void take_callback(struct sp_parser *parser, const struct sp_record *record)
{
    uint32_t worker = sp_parser_find(parser, SP_TABLE_WORKERS, record->callback.worker);
    if (worker >= parser->latest_tasks.count || !parser->latest_tasks.items[worker])
        return;
    struct sp_task *task = &parser->trace->tasks.items[parser->latest_tasks.items[worker] - 1];
    task->after = saturated(record->callback.end - task->end);
}

static bool take_wait(struct sp_parser *parser, const struct sp_record *record)
{
    struct sp_trace *trace = parser->trace;
    if (!is_interval(record->wait.end, record->wait.duration) ||
        !sp_is_below(record->wait.kind, SP_WAIT_THROTTLE + 1))
        return false;
    size_t first = trace->awaited.count;
    if (parser->resolved) {
        for (uint32_t i = 0; i < record->count; i++)
            if (record->keys[i] < trace->tasks.count)
                SP_LOADER_ADD(parser->loader, &trace->awaited, (uint32_t)record->keys[i]);
    } else if (record->wait.kind == SP_WAIT_UNREGISTER) {
        add_events(parser, SP_EVENT_UNREGISTER, trace->waits.count, SP_SPACE_HANDLE, record);
    } else {
        add_events(parser, SP_EVENT_AWAIT, trace->waits.count,
                   record->wait.kind == SP_WAIT_TAG ? SP_SPACE_TAG : SP_SPACE_NAME, record);
    }
    SP_LOADER_ADD(parser->loader, &trace->waits, .begin = record->wait.end - record->wait.duration,
                  .end = record->wait.end, .thread = sp_parser_thread(parser, record->wait.thread),
                  .kind = (enum sp_wait_kind)record->wait.kind, .first_awaited = (uint32_t)first,
                  .awaited_count = (uint32_t)(trace->awaited.count - first),
                  .limit = saturated(record->wait.limit));
    reach(parser, record->wait.end);
    return true;
}

static bool take_span(struct sp_parser *parser, const struct sp_record *record)
{
    if (!is_interval(record->span.end, record->span.duration) ||
        !sp_is_below(record->span.kind, SP_TIMER_KINDS))
        return false;
    uint32_t timer = sp_parser_find(parser, (int)record->span.kind, record->span.timer);
    if (timer != SP_NONE)
        SP_LOADER_ADD(parser->loader, &parser->trace->spans, record->span.end - record->span.duration,
                      record->span.end, sp_parser_thread(parser, record->span.thread),
                      (enum sp_timer_kind)record->span.kind, timer);
    reach(parser, record->span.end);
    return true;
}

static bool take_delivery(struct sp_parser *parser, const struct sp_record *record)
{
    int source = sp_parser_rank(parser, record->delivery.source);
    int destination = sp_parser_rank(parser, record->delivery.destination);
    if (!parser->resolved || source < 0 || destination < 0 || !is_instant(record->delivery.sent) ||
        !is_instant(record->delivery.received))
        return false;
    SP_LOADER_ADD(parser->loader, &parser->trace->deliveries, record->delivery.sent,
                  record->delivery.received, source, destination, (uint64_t)record->delivery.bytes);
    return true;
}

static bool take_gap(struct sp_parser *parser, int64_t gap)
{
    static const char *const notes[SP_GAPS] = {
        [SP_GAP_MEMORY] = "Memory ran out while tracing: tasks or dependencies are missing from the trace.",
        [SP_GAP_END_DEPENDENCIES] = ("The program delays the end of tasks (starpu_task_end_dep_add): "
                                     "those dependencies are not in the trace."),
        [SP_GAP_KEYS] =
            "A call had more than 1048576 buffers or dependencies: the rest are not in the trace.",
    };
    if (!sp_is_below(gap, SP_GAPS))
        return false;
    sp_profile_add_note(parser->profile, "%s", notes[gap]);
    parser->trace->edges_known = false;
    parser->trace->complete &= gap != SP_GAP_MEMORY;
    return true;
}

/* The records that only a recorded file has. Each starts with an instant. */
static bool take_event(struct sp_parser *parser, const struct sp_record *record)
{
    struct sp_loader *loader = parser->loader;
    if (parser->resolved || !is_instant(record->instant))
        return false;
    switch (record->type) {
    case SP_RECORD_RESET:
        if (record->instant > parser->rank->reset)
            parser->rank->reset = record->instant;
        return true;
    case SP_RECORD_CALLBACK:
        take_callback(parser, record);
        return true;
    case SP_RECORD_REGISTER:
    case SP_RECORD_TAG_REMOVE:
        add_events(parser, SP_EVENT_RENEW, 0,
                   record->type == SP_RECORD_REGISTER ? SP_SPACE_HANDLE : SP_SPACE_TAG, record);
        return true;
    case SP_RECORD_RELEASE:
        for (uint32_t i = 0; i < record->count; i++)
            SP_LOADER_ADD(loader, &loader->holds, record->instant,
                          object_of(parser, SP_SPACE_HANDLE, record->keys[i]), SP_NONE);
        return true;
    case SP_RECORD_TASK_DEPEND:
    case SP_RECORD_TAG_DEPEND: {
        enum sp_object_space space = record->type == SP_RECORD_TAG_DEPEND ? SP_SPACE_TAG : SP_SPACE_NAME;
        add_events(parser, SP_EVENT_DEPEND, object_of(parser, space, (uint64_t)record->depend.subject), space,
                   record);
        return true;
    }
    case SP_RECORD_RESTART:
        add_event(parser, SP_EVENT_RESTART, record->instant, 0, 0);
        return true;
    case SP_RECORD_MESSAGE:
        if (!is_instant(record->message.begin) || record->message.begin > record->message.end)
            return false;
        SP_LOADER_ADD(loader, &loader->messages, record->message,
                      object_of(parser, SP_SPACE_HANDLE, (uint64_t)record->message.handle),
                      sp_parser_thread(parser, record->message.thread), parser->rank->rank, SP_NONE);
        return true;
    default:
        if (!is_instant(record->clock.offset))
            return false;
        SP_LOADER_ADD(loader, &parser->rank->clock, record->clock.instant, record->clock.offset);
        return true;
    }
}

/* False if the record is invalid. */
static bool take(struct sp_parser *parser, const struct sp_record *record)
{
    switch (record->type) {
    case SP_RECORD_TASK:
        return take_task(parser, record);
    case SP_RECORD_END:
        if (is_instant(record->instant))
            reach(parser, record->instant);
        return true;
    case SP_RECORD_KERNEL:
    case SP_RECORD_TIMER:
    case SP_RECORD_ITERATION:
    case SP_RECORD_WORKER:
    case SP_RECORD_THREAD:
        return sp_parser_define(parser, record);
    case SP_RECORD_WINDOW:
        return take_window(parser, record);
    case SP_RECORD_WAIT:
        return take_wait(parser, record);
    case SP_RECORD_SPAN:
        return take_span(parser, record);
    case SP_RECORD_DELIVERY:
        return take_delivery(parser, record);
    case SP_RECORD_GAP:
        return take_gap(parser, record->gap);
    default:
        return take_event(parser, record);
    }
}

/* Takes what the first frame says about the whole file. */
static void begin(struct sp_parser *parser, const struct sp_frame_fields *frame)
{
    struct sp_trace *trace = parser->trace;
    parser->rank->origin = parser->rank->last = is_instant(frame->origin) ? frame->origin : 0;
    parser->rank->wall = sp_is_below(frame->wall, WALL_LIMIT) ? frame->wall : 0;
    parser->resolved = frame->flags & SP_FRAME_RESOLVED;
    if (!parser->resolved)
        return;
    parser->loader->resolved = true;
    trace->complete = frame->flags & SP_FRAME_COMPLETE;
    trace->edges_known = frame->flags & SP_FRAME_EDGES_KNOWN;
    trace->details_known = frame->flags & SP_FRAME_DETAILS_KNOWN;
    trace->ranks_linked = frame->flags & SP_FRAME_RANKS_LINKED;
}

static void take_all(struct sp_parser *parser, struct sp_source *source)
{
    struct sp_record record;
    for (bool first = true; !parser->loader->failed && sp_source_next(source, &record); first = false) {
        if (first)
            begin(parser, &source->frame);
        /* Resolved edges count places, so nothing after a hole can be trusted. */
        if (parser->resolved && source->damage)
            return;
        if (!take(parser, &record))
            sp_source_reject(source);
        parser->ended = record.type == SP_RECORD_END;
        parser->loader->failed |= parser->profile->failed;
    }
}

/* Most runs refer to no task by name, and then keep none. */
static void keep_names(struct sp_parser *parser)
{
    struct sp_loader *loader = parser->loader;
    if (loader->failed || !parser->objects[SP_SPACE_NAME].count)
        return;
    while (!loader->failed && loader->names.count + parser->names.count < parser->trace->tasks.count)
        SP_LOADER_ADD(loader, &loader->names, SP_NONE);
    SP_EACH (name, parser->names)
        SP_LOADER_ADD(loader, &loader->names,
                      *name ? sp_map_get(&parser->objects[SP_SPACE_NAME], *name) : SP_NONE);
}

static void judge(struct sp_parser *parser, const char *damage, const char *path)
{
    if (parser->ended && !damage)
        return;
    struct sp_rank *rank = sp_profile_rank(parser->profile, parser->rank->rank);
    if (rank)
        rank->complete = false;
    parser->trace->complete = false;
    sp_profile_add_note(parser->profile, "%s %s: the trace holds what could be saved of it.", path,
                        damage ? damage : "ends early, as when the program is killed or the disk is full");
}

void sp_loader_parse(struct sp_loader *loader, struct sp_source *source, const char *path)
{
    struct sp_parser parser = {.loader = loader,
                               .trace = loader->trace,
                               .profile = loader->profile,
                               .rank = &loader->ranks.items[loader->ranks.count - 1]};
    take_all(&parser, source);
    keep_names(&parser);
    judge(&parser, source->damage, path);
    for (int table = 0; table < SP_TABLES; table++)
        sp_map_free(&parser.tables[table]);
    for (int space = 0; space < SP_SPACES; space++)
        sp_map_free(&parser.objects[space]);
    sp_array_free(&parser.latest_tasks);
    sp_array_free(&parser.names);
}
