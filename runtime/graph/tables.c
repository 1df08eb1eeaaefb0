#include "graph/parser.h"

#include <string.h>

#define WORKER_LIMIT (1 << 16)
#define RANK_LIMIT (1 << 20)

static uint32_t define(struct sp_parser *parser, int table, int64_t id, uint32_t index)
{
    if (index == SP_NONE || sp_map_put(&parser->tables[table], (uint64_t)id, index))
        parser->loader->failed = true;
    return index;
}

static uint32_t define_worker(struct sp_parser *parser, int64_t id, int rank, int number)
{
    const struct sp_worker *worker = sp_profile_worker(parser->profile, rank, number);
    return define(parser, SP_TABLE_WORKERS, id,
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
    return loader->failed ? SP_NONE : define(parser, SP_TABLE_THREADS, id, thread);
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
    return sp_is_below(field, RANK_LIMIT) && sp_profile_rank(parser->profile, (int)field) ? (int)field : -1;
}

static bool take_timer(struct sp_parser *parser, const struct sp_record *record)
{
    if (!sp_is_below(record->timer.kind, SP_TIMER_KINDS))
        return false;
    enum sp_timer_kind kind = (enum sp_timer_kind)record->timer.kind;
    uint32_t parent = kind == SP_REGION ? sp_parser_find(parser, SP_REGION, record->timer.parent) : SP_NONE;
    unsigned depth = 1;
    for (uint32_t at = parent; at != SP_NONE; at = parser->profile->timers[kind].items[at].parent)
        depth++;
    if (depth > SP_MAX_REGION_DEPTH)
        return false;
    if (parent != SP_NONE || record->timer.parent < 0)
        define(parser, (int)kind, record->timer.id,
               sp_profile_timer(parser->profile, kind, parent, record->text));
    return true;
}

static bool take_iteration(struct sp_parser *parser, const struct sp_record *record)
{
    uint32_t parent = sp_parser_find(parser, SP_TABLE_ITERATIONS, record->iteration.parent);
    unsigned depth = 1;
    for (uint32_t at = parent; at != SP_NONE; at = parser->profile->iterations.items[at].parent)
        depth++;
    if (depth > SP_MAX_ITERATION_DEPTH)
        return false;
    if (parent != SP_NONE || record->iteration.parent < 0)
        define(parser, SP_TABLE_ITERATIONS, record->iteration.id,
               sp_profile_iteration(parser->profile, parent, (uint64_t)record->iteration.number));
    return true;
}

static bool take_worker(struct sp_parser *parser, const struct sp_record *record)
{
    int rank = sp_parser_rank(parser, record->worker.rank);
    if (rank < 0 || !sp_is_below(record->worker.number, WORKER_LIMIT))
        return false;
    uint32_t index = define_worker(parser, record->worker.id, rank, (int)record->worker.number);
    if (index == SP_NONE)
        return true;
    struct sp_worker *worker = &parser->profile->workers.items[index];
    size_t name_size = strlen(record->text);
    if (!worker->name && name_size)
        worker->name = sp_profile_text(parser->profile, record->text);
    if (!worker->kind && name_size + 1 < record->count)
        worker->kind = sp_profile_text(parser->profile, record->text + name_size + 1);
    return true;
}

static bool take_thread(struct sp_parser *parser, const struct sp_record *record)
{
    int rank = sp_parser_rank(parser, record->thread.rank);
    if (rank < 0)
        return false;
    uint32_t thread = sp_parser_thread(parser, record->thread.id);
    if (thread != SP_NONE)
        parser->trace->threads.items[thread] = (struct sp_trace_thread){
            rank, (uint32_t)record->thread.number, sp_parser_worker(parser, record->thread.worker)};
    return true;
}

bool sp_parser_define(struct sp_parser *parser, const struct sp_record *record)
{
    switch (record->type) {
    case SP_RECORD_KERNEL:
        define(parser, SP_TABLE_KERNELS, record->kernel.id,
               sp_profile_kernel(parser->profile, record->text, (uint32_t)record->kernel.colour & 0xffffff));
        return true;
    case SP_RECORD_TIMER:
        return take_timer(parser, record);
    case SP_RECORD_ITERATION:
        return take_iteration(parser, record);
    case SP_RECORD_WORKER:
        return take_worker(parser, record);
    default:
        return take_thread(parser, record);
    }
}
