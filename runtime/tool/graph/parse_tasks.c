/* Takes the records of tasks. Nothing in a file is trusted. */
#include "core/model/devices.h"
#include "tool/graph/parser.h"
#include "tool/model/accesses.h"

#include <math.h>
#include <string.h>

static enum sp_mode_of_access mode_of(uint32_t access, uint64_t bits)
{
    _Static_assert((int)SP_KEY_READS == SP_READ && (int)SP_KEY_WRITES == SP_OVERWRITTEN &&
                       (SP_KEY_READS | SP_KEY_WRITES) == SP_UPDATED,
                   "the bits are modes");
    enum sp_mode_of_access mode = bits & SP_UPDATED;
    switch (access) {
    case SP_ACCESS_READ:
        return SP_READ;
    case SP_ACCESS_COMMUTE:
        return SP_COMMUTED;
    case SP_ACCESS_REDUCE:
        return SP_REDUCED;
    case SP_ACCESS_EXCLUSIVE:
        return mode == SP_ACCESSED ? SP_WRITTEN : mode;
    default:
        return bits & SP_KEY_IS_SCRATCH ? SP_SCRATCHED : mode;
    }
}

static void take_uses(struct sp_parser *parser, const struct sp_record *record, struct sp_task *task)
{
    struct sp_loader *loader = parser->loader;
    size_t first = loader->uses.count;
    task->accesses = record->count ? (uint32_t)loader->accesses.count + 1 : 0;
    uint64_t modes = (uint64_t)record->task.modes;
    for (uint32_t i = 0; i < record->count; i++, modes >>= SP_KEY_MODE_BITS) {
        uint32_t access = record->keys[i] & SP_ACCESS_MASK;
        uint32_t object = sp_parser_object(parser, SP_SPACE_HANDLE, record->keys[i]);
        bool is_ordered = access != SP_ACCESS_UNORDERED && access <= SP_ACCESS_REDUCE;
        if (is_ordered)
            SP_LOADER_ADD(loader, &loader->uses, SP_USE(object, access));
        SP_LOADER_ADD(loader, &loader->accesses, object & (SP_MAX_DATA - 1), mode_of(access, modes),
                      is_ordered, i + 1 == record->count);
    }
    /* STARPU_TAG_ONLY gives a task a tag that orders nothing. */
    if (record->task.tag || record->task.flags & SP_TASK_ENDS_TAG)
        loader->failed |= sp_trace_set_tag(parser->trace, task, (uint64_t)record->task.tag) != 0;
    if (record->task.flags & (SP_TASK_AWAITS_TAG | SP_TASK_ENDS_TAG)) {
        uint32_t tag = sp_parser_object(parser, SP_SPACE_TAG, (uint64_t)record->task.tag);
        if (record->task.flags & SP_TASK_AWAITS_TAG)
            SP_LOADER_ADD(loader, &loader->uses, SP_USE(tag, SP_USE_AWAITS));
        if (record->task.flags & SP_TASK_ENDS_TAG)
            SP_LOADER_ADD(loader, &loader->uses, SP_USE(tag, SP_USE_ENDS));
    }
    task->first_edge = loader->uses.count > first ? (uint32_t)first : SP_NONE;
    if (loader->uses.count > first)
        loader->uses.items[loader->uses.count - 1] |= SP_USE_LAST;
}

/* Call it while the worker's latest task is still the one before. */
static void take_off_core(struct sp_parser *parser, const struct sp_task *task, int64_t before)
{
    struct sp_trace *trace = parser->trace;
    uint32_t latest = parser->latest_tasks.items[task->worker];
    int64_t since = latest ? trace->tasks.items[latest - 1].end : parser->rank->origin;
    if (before > 0 && since < task->start)
        SP_LOADER_ADD(parser->loader, &trace->off_core, since, task->start,
                      sp_clamp(before, 0, task->start - since), task->worker);
    if (task->off_core)
        SP_LOADER_ADD(parser->loader, &trace->off_core, task->start, task->end, task->off_core, task->worker);
}

static enum sp_wait_kind wait_of_acquisition(int64_t flags)
{
    if (flags & SP_TASK_PARTITIONS)
        return SP_WAIT_PARTITION;
    return flags & SP_TASK_UNPARTITIONS ? SP_WAIT_UNPARTITION : SP_WAIT_ACQUIRE;
}

static void take_relations(struct sp_parser *parser, const struct sp_record *record, struct sp_task *task)
{
    struct sp_loader *loader = parser->loader;
    uint32_t index = (uint32_t)(task - parser->trace->tasks.items);
    take_uses(parser, record, task);
    SP_LOADER_ADD(loader, &parser->identities, (uint64_t)record->task.identity);
    if (record->task.submitter)
        sp_parser_add_event(parser, SP_EVENT_SUBMIT, task->submit, index,
                            sp_parser_object(parser, SP_SPACE_IDENTITY, (uint64_t)record->task.submitter));
    if (task->kind == SP_TASK_EXECUTED) {
        loader->failed |= sp_array_extend(&parser->latest_tasks, (size_t)task->worker + 1) != 0;
        if (loader->failed)
            return;
        take_off_core(parser, task, record->task.off_core_before);
        parser->latest_tasks.items[task->worker] = index + 1;
    }
    if (task->kind == SP_TASK_CONTROL && record->task.flags & SP_TASK_UNTIMED)
        loader->failed |= sp_map_put(&loader->untimed, index, 0) != 0;
    if (task->kind != SP_TASK_ACQUIRE || !record->count)
        return;
    SP_LOADER_ADD(loader, &loader->holds, task->start,
                  sp_parser_object(parser, SP_SPACE_HANDLE, record->keys[0]), index);
    if (record->task.flags & SP_TASK_BLOCKING) {
        loader->failed |=
            sp_map_put(&loader->blocking_holds, index, (uint32_t)parser->trace->waits.count) != 0;
        SP_LOADER_ADD(loader, &parser->trace->waits, .begin = task->submit, .end = task->start,
                      .thread = task->thread, .kind = wait_of_acquisition(record->task.flags),
                      .source = task->source);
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

static int64_t length_of(int64_t field)
{
    return sp_clamp(field, 0, SP_INSTANT_LIMIT);
}

/* Counted from 1, or 0 for none. */
static uint32_t optional(const struct sp_parser *parser, int table, int64_t id)
{
    return id ? sp_parser_find(parser, table, id) + 1 : 0;
}

int sp_take_task(struct sp_parser *parser, const struct sp_record *record)
{
    const struct sp_task_fields *fields = &record->task;
    int64_t kind = fields->flags & SP_TASK_KIND_MASK;
    bool executed = kind == SP_TASK_EXECUTED;
    uint32_t worker = executed ? sp_parser_worker(parser, fields->worker) : SP_NONE;
    if (!sp_is_interval(fields->end, fields->duration) || !sp_is_instant(fields->ready) ||
        !sp_is_instant(fields->submit) || kind > (parser->resolved ? SP_TASK_RECEIVE : SP_TASK_ACQUIRE) ||
        (executed && worker == SP_NONE))
        return -EINVAL;
    double flops;
    memcpy(&flops, &fields->flops, sizeof flops);
    int64_t start = fields->end - fields->duration;
    int64_t ready = fields->ready < start ? fields->ready : start;
    SP_LOADER_ADD(parser->loader, &parser->trace->tasks,
                  .submit = fields->submit < ready ? fields->submit : ready, .ready = ready, .start = start,
                  .end = fields->end, .flops = isfinite(flops) && flops > 0 ? flops : 0,
                  .bytes = (uint64_t)fields->bytes, .before = length_of(fields->before),
                  .fetch = length_of(fields->fetch < fields->before ? fields->fetch : fields->before),
                  .after = length_of(fields->after),
                  .kernel = executed ? sp_parser_kernel(parser, fields->kernel) : SP_NONE, .worker = worker,
                  .region = sp_parser_find(parser, SP_REGION, fields->region),
                  .iteration = sp_parser_find(parser, SP_TABLE_ITERATIONS, fields->iteration),
                  .thread = sp_parser_thread(parser, fields->thread), .submitter = SP_NONE,
                  .kind = (uint8_t)kind, .off_core = sp_clamp(fields->off_core, 0, fields->duration),
                  .name = optional(parser, SP_TABLE_NAMES, fields->name),
                  .source = optional(parser, SP_TABLE_NAMES, fields->source),
                  .team = executed ? optional(parser, SP_TABLE_TEAMS, fields->team) : 0,
                  .priority = (int32_t)sp_clamp(fields->priority, INT32_MIN, INT32_MAX),
                  .runs_on = (uint64_t)fields->flags >> SP_TASK_RUNS_ON_SHIFT & SP_RUNS_ON_ANY,
                  .pinned = fields->flags & SP_TASK_PINNED, .added = fields->flags & SP_TASK_ADDED,
                  .untimed = executed && fields->flags & SP_TASK_END_UNSEEN);
    if (parser->loader->failed)
        return 0;
    struct sp_task *task = &parser->trace->tasks.items[parser->trace->tasks.count - 1];
    (parser->resolved ? take_edges : take_relations)(parser, record, task);
    sp_parser_reach(parser, task->end);
    return 0;
}

int sp_take_callback(struct sp_parser *parser, const struct sp_record *record)
{
    uint32_t worker = sp_parser_find(parser, SP_TABLE_WORKERS, record->callback.worker);
    if (worker >= parser->latest_tasks.count || !parser->latest_tasks.items[worker])
        return 0;
    struct sp_task *task = &parser->trace->tasks.items[parser->latest_tasks.items[worker] - 1];
    task->after = length_of(record->callback.end - task->end);
    return 0;
}

int sp_take_accesses(struct sp_parser *parser, const struct sp_record *record)
{
    struct sp_trace *trace = parser->trace;
    struct sp_task *task = trace->tasks.count ? &trace->tasks.items[trace->tasks.count - 1] : NULL;
    if (!task || task->accesses || task->tag)
        return -EINVAL;
    for (uint32_t i = 0; i < record->count && !parser->loader->failed; i++) {
        uint64_t key = record->keys[i];
        uint32_t data = sp_parser_datum(parser, (int64_t)(key >> 4));
        struct sp_data_access access = {
            .data = data & (SP_MAX_DATA - 1), .mode = key & 7, .is_ordered = key >> 3 & 1};
        parser->loader->failed |= sp_trace_add_access(trace, task, access) != 0;
    }
    if (record->accesses.has_tag)
        parser->loader->failed |= sp_trace_set_tag(trace, task, (uint64_t)record->accesses.tag) != 0;
    return 0;
}

int sp_take_role(struct sp_parser *parser, const struct sp_record *record)
{
    struct sp_trace *trace = parser->trace;
    /* A number far beyond those so far would only make readers take memory. */
    if (!trace->tasks.count ||
        !sp_is_below(record->role.group, (int64_t)trace->roles.count + SP_RECORD_MAX_KEYS))
        return -EINVAL;
    if (record->role.group >= trace->group_count)
        trace->group_count = (uint32_t)record->role.group + 1;
    if (sp_is_below(record->role.kind, SP_ROLE_COMBINES + 1))
        SP_LOADER_ADD(parser->loader, &trace->roles, (uint32_t)trace->tasks.count - 1,
                      (uint32_t)record->role.group, (enum sp_role_kind)record->role.kind);
    return 0;
}
