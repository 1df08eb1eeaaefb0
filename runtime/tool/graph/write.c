#include "core/trace/sink.h"
#include "tool/graph/loader.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Makes SP_NONE -1. */
static int64_t identifier(uint32_t index)
{
    return (int32_t)index;
}

static void put_tables(struct sp_sink *sink, const struct sp_profile *profile)
{
    SP_EACH (kernel, profile->kernels) {
        struct sp_record record = {.type = SP_RECORD_KERNEL,
                                   .kernel = {kernel - profile->kernels.items, kernel->colour}};
        sp_sink_put_text(sink, record, kernel->name);
    }
    for (int kind = 0; kind < SP_TIMER_KINDS; kind++) {
        SP_EACH (timer, profile->timers[kind]) {
            struct sp_record record = {
                .type = SP_RECORD_TIMER,
                .timer = {timer - profile->timers[kind].items, identifier(timer->parent), kind}};
            sp_sink_put_text(sink, record, timer->name);
        }
    }
    SP_EACH (iteration, profile->iterations)
        sp_sink_put(sink, &(struct sp_record){.type = SP_RECORD_ITERATION,
                                              .iteration = {iteration - profile->iterations.items,
                                                            identifier(iteration->parent),
                                                            (int64_t)iteration->number}});
    SP_EACH (worker, profile->workers) {
        struct sp_record record = {.type = SP_RECORD_WORKER,
                                   .worker = {worker - profile->workers.items, worker->rank, worker->id}};
        sp_sink_put_worker(sink, record, worker->name, worker->kind);
    }
}

static void put_task(struct sp_sink *sink, const struct sp_trace *trace, size_t index, uint64_t *keys)
{
    const struct sp_task *task = &trace->tasks.items[index];
    size_t count;
    const uint32_t *predecessors = sp_trace_predecessors(trace, index, &count);
    for (size_t i = 0; i < count; i++)
        keys[i] = index - predecessors[i];
    struct sp_record record = {
        .type = SP_RECORD_TASK,
        .count = (uint32_t)count,
        .keys = keys,
        .task = {.end = task->end,
                 .duration = task->end - task->start,
                 .ready = task->ready,
                 .submit = task->submit,
                 .before = task->before,
                 .fetch = task->fetch,
                 .after = task->after,
                 .worker = identifier(task->worker),
                 .kernel = identifier(task->kernel),
                 .bytes = (int64_t)task->bytes,
                 .iteration = identifier(task->iteration),
                 .region = identifier(task->region),
                 .thread = identifier(task->thread),
                 .submitter = task->submitter == SP_NONE ? 0 : (int64_t)(index - task->submitter),
                 .flags = task->kind | (task->pinned ? SP_TASK_PINNED : 0) |
                          (task->untimed ? SP_TASK_END_UNSEEN : 0) | (task->added ? SP_TASK_ADDED : 0) |
                          task->runs_on << SP_TASK_RUNS_ON_SHIFT,
                 .priority = task->priority,
                 .name = task->name,
                 .source = task->source,
                 .team = task->team,
                 .off_core = task->off_core}};
    memcpy(&record.task.flops, &task->flops, sizeof task->flops);
    sp_sink_put(sink, &record);
}

static void put_accesses(struct sp_sink *sink, const struct sp_trace *trace, const struct sp_task *task,
                         uint64_t *keys)
{
    size_t count;
    const struct sp_data_access *accesses = sp_trace_accesses(trace, task, &count);
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint64_t)accesses[i].data << 4 | (uint64_t)accesses[i].is_ordered << 3 | accesses[i].mode;
    const uint64_t *tag = sp_trace_tag(trace, task);
    if (count || tag)
        sp_sink_put(sink, &(struct sp_record){.type = SP_RECORD_ACCESSES,
                                              .count = (uint32_t)count,
                                              .keys = keys,
                                              .accesses = {tag ? (int64_t)*tag : 0, tag != NULL}});
}

static void put_wait(struct sp_sink *sink, const struct sp_trace *trace, const struct sp_wait *wait,
                     uint64_t *keys)
{
    for (uint32_t i = 0; i < wait->awaited_count; i++)
        keys[i] = trace->awaited.items[wait->first_awaited + i];
    sp_sink_put(sink,
                &(struct sp_record){.type = SP_RECORD_WAIT,
                                    .count = wait->awaited_count,
                                    .keys = keys,
                                    .wait = {wait->end, wait->end - wait->begin, identifier(wait->thread),
                                             wait->kind, wait->limit, wait->source}});
}

static void put_names_and_teams(struct sp_sink *sink, const struct sp_trace *trace, uint64_t *keys)
{
    SP_EACH (name, trace->names)
        sp_sink_put_text(
            sink, (struct sp_record){.type = SP_RECORD_NAME, .name = {name - trace->names.items + 1}}, *name);
    SP_EACH (team, trace->teams) {
        for (uint32_t i = 0; i < team->size; i++)
            keys[i] = trace->members.items[team->first_member + i];
        sp_sink_put(sink, &(struct sp_record){.type = SP_RECORD_TEAM,
                                              .count = team->size,
                                              .keys = keys,
                                              .team = {team - trace->teams.items + 1}});
    }
}

static void put_graph(struct sp_sink *sink, const struct sp_trace *trace, uint64_t *keys)
{
    SP_EACH (thread, trace->threads)
        sp_sink_put(sink, &(struct sp_record){.type = SP_RECORD_THREAD,
                                              .thread = {thread - trace->threads.items, thread->rank,
                                                         thread->number, identifier(thread->worker)}});
    SP_EACH (window, trace->windows)
        sp_sink_put(sink, &(struct sp_record){.type = SP_RECORD_WINDOW,
                                              .window = {window->begin, window->end, window->rank}});
    put_names_and_teams(sink, trace, keys);
    for (size_t i = 0, at = 0; i < trace->tasks.count; i++) {
        put_task(sink, trace, i, keys);
        put_accesses(sink, trace, &trace->tasks.items[i], keys);
        for (; at < trace->roles.count && trace->roles.items[at].task == i; at++)
            sp_sink_put(sink, &(struct sp_record){
                                  .type = SP_RECORD_ROLE,
                                  .role = {trace->roles.items[at].group, trace->roles.items[at].kind}});
    }
    SP_EACH (wait, trace->waits)
        put_wait(sink, trace, wait, keys);
    SP_EACH (span, trace->spans)
        sp_sink_put(sink, &(struct sp_record){.type = SP_RECORD_SPAN,
                                              .span = {span->end, span->end - span->begin,
                                                       identifier(span->thread), span->kind, span->timer}});
    SP_EACH (delivery, trace->deliveries)
        sp_sink_put(sink,
                    &(struct sp_record){.type = SP_RECORD_DELIVERY,
                                        .delivery = {delivery->sent, delivery->received, delivery->source,
                                                     delivery->destination, (int64_t)delivery->bytes}});
    sp_sink_put(sink, &(struct sp_record){.type = SP_RECORD_END});
}

static size_t most_keys(const struct sp_trace *trace)
{
    size_t most = 1, count;
    for (size_t i = 0; i < trace->tasks.count; i++) {
        sp_trace_predecessors(trace, i, &count);
        most = count > most ? count : most;
        sp_trace_accesses(trace, &trace->tasks.items[i], &count);
        most = count > most ? count : most;
    }
    SP_EACH (wait, trace->waits)
        most = wait->awaited_count > most ? wait->awaited_count : most;
    SP_EACH (team, trace->teams)
        most = team->size > most ? team->size : most;
    return most;
}

static int write_file(int descriptor, const struct sp_trace *trace, const struct sp_profile *profile,
                      size_t key_count)
{
    int64_t flags = SP_FRAME_RESOLVED | (trace->complete ? SP_FRAME_COMPLETE : 0) |
                    (trace->edges_known ? SP_FRAME_EDGES_KNOWN : 0) |
                    (trace->details_known ? SP_FRAME_DETAILS_KNOWN : 0) |
                    (trace->ranks_linked ? SP_FRAME_RANKS_LINKED : 0) |
                    (trace->priorities_known ? SP_FRAME_PRIORITIES_KNOWN : 0) |
                    (trace->marks_known ? SP_FRAME_MARKS_KNOWN : 0) |
                    (trace->waits_missed ? SP_FRAME_WAITS_MISSED : 0);
    uint64_t *keys = calloc(key_count, sizeof *keys);
    if (!keys)
        return -ENOMEM;
    struct sp_sink sink;
    if (!sp_sink_open(&sink, descriptor, (struct sp_frame_fields){.flags = flags}, profile->run)) {
        put_tables(&sink, profile);
        sp_put_movement(&sink, &trace->movement, profile);
        put_graph(&sink, trace, keys);
    }
    int status = sp_sink_flush(&sink);
    sp_sink_free(&sink);
    free(keys);
    return status;
}

int sp_trace_write(const struct sp_trace *trace, const struct sp_profile *profile, const char *path,
                   struct sp_error *error)
{
    size_t key_count = most_keys(trace);
    if (key_count > SP_RECORD_MAX_KEYS)
        return sp_fail(error, -E2BIG,
                       "cannot write %s: a task has %zu predecessors or buffers, and a trace holds %u", path,
                       key_count, SP_RECORD_MAX_KEYS);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int status = descriptor < 0 ? -errno : write_file(descriptor, trace, profile, key_count);
    if (descriptor >= 0 && close(descriptor) && !status)
        status = -errno;
    if (!status)
        return 0;
    if (descriptor >= 0)
        unlink(path);
    return sp_fail(error, status, "cannot write %s: %s", path, strerror(-status));
}
