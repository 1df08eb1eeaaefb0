#include "tool/graph/parser.h"

#include "core/store/profile_json.h"

#include <string.h>

#define WORKER_LIMIT (1 << 16)

uint32_t sp_parser_define(struct sp_parser *parser, int table, int64_t id, uint32_t index)
{
    if (index == SP_NONE || sp_map_put(&parser->tables[table], (uint64_t)id, index))
        parser->loader->failed = true;
    return index;
}

uint32_t sp_parser_object(struct sp_parser *parser, enum sp_object_space space, uint64_t key)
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

static uint32_t define_worker(struct sp_parser *parser, int64_t id, int rank, int number)
{
    const struct sp_worker *worker = sp_profile_worker(parser->profile, rank, number);
    return sp_parser_define(parser, SP_TABLE_WORKERS, id,
                            worker ? (uint32_t)(worker - parser->profile->workers.items) : SP_NONE);
}

uint32_t sp_parser_worker(struct sp_parser *parser, int64_t id)
{
    uint32_t worker = sp_parser_find(parser, SP_TABLE_WORKERS, id);
    if (worker != SP_NONE || !sp_is_below(id, WORKER_LIMIT))
        return worker;
    return define_worker(parser, id, parser->rank->rank, (int)id);
}

uint32_t sp_parser_thread(struct sp_parser *parser, int64_t id)
{
    struct sp_loader *loader = parser->loader;
    uint32_t thread = sp_map_get(&parser->tables[SP_TABLE_THREADS], (uint64_t)id);
    if (thread != SP_NONE)
        return thread;
    thread = (uint32_t)parser->trace->threads.count;
    SP_LOADER_ADD(loader, &parser->trace->threads, parser->rank->rank, (uint32_t)id, SP_NONE);
    SP_LOADER_ADD(loader, &loader->thread_ranks, (uint32_t)(parser->rank - loader->ranks.items));
    return loader->failed ? SP_NONE : sp_parser_define(parser, SP_TABLE_THREADS, id, thread);
}

uint32_t sp_parser_kernel(struct sp_parser *parser, int64_t id)
{
    uint32_t kernel = sp_parser_find(parser, SP_TABLE_KERNELS, id);
    return kernel != SP_NONE ? kernel : sp_profile_kernel(parser->profile, "(name lost)", 0);
}

int sp_parser_rank(struct sp_parser *parser, int64_t field)
{
    if (!parser->resolved)
        return parser->rank->rank;
    return sp_is_below(field, SP_MAX_RANKS) && sp_profile_rank(parser->profile, (int)field) ? (int)field : -1;
}

int sp_take_timer(struct sp_parser *parser, const struct sp_record *record)
{
    if (!sp_is_below(record->timer.kind, SP_TIMER_KINDS))
        return -EINVAL;
    enum sp_timer_kind kind = (enum sp_timer_kind)record->timer.kind;
    uint32_t parent = kind == SP_REGION ? sp_parser_find(parser, SP_REGION, record->timer.parent) : SP_NONE;
    unsigned depth = 1;
    for (uint32_t at = parent; at != SP_NONE; at = parser->profile->timers[kind].items[at].parent)
        depth++;
    if (depth > SP_MAX_REGION_DEPTH)
        return -EINVAL;
    if (parent != SP_NONE || record->timer.parent < 0)
        sp_parser_define(parser, (int)kind, record->timer.id,
                         sp_profile_timer(parser->profile, kind, parent, record->text));
    return 0;
}

int sp_take_iteration(struct sp_parser *parser, const struct sp_record *record)
{
    uint32_t parent = sp_parser_find(parser, SP_TABLE_ITERATIONS, record->iteration.parent);
    unsigned depth = 1;
    for (uint32_t at = parent; at != SP_NONE; at = parser->profile->iterations.items[at].parent)
        depth++;
    if (depth > SP_MAX_ITERATION_DEPTH)
        return -EINVAL;
    if (parent != SP_NONE || record->iteration.parent < 0)
        sp_parser_define(parser, SP_TABLE_ITERATIONS, record->iteration.id,
                         sp_profile_iteration(parser->profile, parent, (uint64_t)record->iteration.number));
    return 0;
}

int sp_take_worker(struct sp_parser *parser, const struct sp_record *record)
{
    int rank = sp_parser_rank(parser, record->worker.rank);
    if (rank < 0 || !sp_is_below(record->worker.number, WORKER_LIMIT))
        return -EINVAL;
    uint32_t index = define_worker(parser, record->worker.id, rank, (int)record->worker.number);
    if (index == SP_NONE)
        return 0;
    struct sp_worker *worker = &parser->profile->workers.items[index];
    size_t name_size = strlen(record->text);
    if (!worker->name && name_size)
        worker->name = sp_profile_text(parser->profile, record->text);
    if (!worker->kind && name_size + 1 < record->count)
        worker->kind = sp_profile_text(parser->profile, record->text + name_size + 1);
    return 0;
}

int sp_take_thread(struct sp_parser *parser, const struct sp_record *record)
{
    int rank = sp_parser_rank(parser, record->thread.rank);
    if (rank < 0)
        return -EINVAL;
    uint32_t thread = sp_parser_thread(parser, record->thread.id);
    if (thread != SP_NONE)
        parser->trace->threads.items[thread] = (struct sp_trace_thread){
            rank, (uint32_t)record->thread.number, sp_parser_worker(parser, record->thread.worker)};
    return 0;
}

int sp_take_system_id(struct sp_parser *parser, const struct sp_record *record)
{
    SP_LOADER_ADD(parser->loader, &parser->trace->system_threads, parser->rank->rank,
                  (uint32_t)record->system_id.thread, (uint32_t)record->system_id.id);
    return 0;
}

int sp_take_kernel(struct sp_parser *parser, const struct sp_record *record)
{
    sp_parser_define(
        parser, SP_TABLE_KERNELS, record->kernel.id,
        sp_profile_kernel(parser->profile, record->text, (uint32_t)record->kernel.colour & 0xffffff));
    return 0;
}

/* Ranks that use one text share its number. */
int sp_take_name(struct sp_parser *parser, const struct sp_record *record)
{
    struct sp_loader *loader = parser->loader;
    const char *text = sp_profile_text(parser->profile, record->text);
    uint32_t index = sp_map_get(&loader->name_index, (uintptr_t)text);
    if (text && index == SP_NONE) {
        index = (uint32_t)parser->trace->names.count;
        SP_LOADER_ADD(loader, &parser->trace->names, text);
        loader->failed |= sp_map_put(&loader->name_index, (uintptr_t)text, index) != 0;
    }
    sp_parser_define(parser, SP_TABLE_NAMES, record->name.id, index);
    return 0;
}

int sp_take_binary(struct sp_parser *parser, const struct sp_record *record)
{
    parser->loader->failed |= sp_calls_add_binary(&parser->calls, parser->profile, record) != 0;
    return 0;
}

/* Each call has a name of its own, since its text may yet change. */
int sp_take_call(struct sp_parser *parser, const struct sp_record *record)
{
    struct sp_calls *calls = &parser->calls;
    uint32_t line = record->call.line ? sp_parser_find(parser, SP_TABLE_NAMES, record->call.line) : SP_NONE;
    uint32_t index = (uint32_t)parser->trace->names.count;
    parser->loader->failed |=
        sp_calls_add(calls, parser->profile, record,
                     line == SP_NONE ? NULL : parser->trace->names.items[line], index) != 0;
    if (parser->loader->failed)
        return 0;
    SP_LOADER_ADD(parser->loader, &parser->trace->names, calls->list.items[calls->list.count - 1].site);
    sp_parser_define(parser, SP_TABLE_NAMES, record->call.id, index);
    return 0;
}

void sp_parser_name_calls(struct sp_parser *parser)
{
    parser->loader->failed |= sp_calls_leave_wrappers(&parser->calls, parser->profile) != 0;
    SP_EACH (call, parser->calls.list)
        if (!parser->loader->failed)
            parser->trace->names.items[call->name] = call->site;
    sp_calls_free(&parser->calls);
    sp_parser_name_origins(parser);
}

int sp_take_team(struct sp_parser *parser, const struct sp_record *record)
{
    struct sp_trace *trace = parser->trace;
    if (!record->count || record->count > WORKER_LIMIT)
        return -EINVAL;
    uint32_t first = (uint32_t)trace->members.count, index = (uint32_t)trace->teams.count;
    for (uint32_t i = 0; i < record->count; i++) {
        uint32_t worker = sp_parser_worker(parser, (int64_t)record->keys[i]);
        if (worker == SP_NONE)
            return -EINVAL;
        SP_LOADER_ADD(parser->loader, &trace->members, worker);
    }
    SP_LOADER_ADD(parser->loader, &trace->teams, first, record->count);
    sp_parser_define(parser, SP_TABLE_TEAMS, record->team.id, index);
    return 0;
}
