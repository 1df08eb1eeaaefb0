#include "tool/report/html/awaited.h"

#include "tool/analysis/sort.h"

enum {
    LONGEST_SEARCH = 16,
    FEW_PREDECESSORS = 16
};

static bool is_message(const struct sp_task *task)
{
    return task->kind == SP_TASK_SEND || task->kind == SP_TASK_RECEIVE;
}

static int rank_of(const struct sp_trace *trace, uint32_t task)
{
    return trace->threads.items[trace->tasks.items[task].thread].rank;
}

/* The other rank's send among a receive's predecessors, or SP_NONE. */
static uint32_t send_of(const struct sp_trace *trace, uint32_t receive)
{
    size_t count;
    const uint32_t *needed = sp_trace_predecessors(trace, receive, &count);
    for (size_t i = 0; i < count; i++)
        if (trace->tasks.items[needed[i]].kind == SP_TASK_SEND &&
            rank_of(trace, needed[i]) != rank_of(trace, receive))
            return needed[i];
    return SP_NONE;
}

static struct sp_join read_join(const struct sp_trace *trace, uint32_t task)
{
    const struct sp_task *tasks = trace->tasks.items;
    uint32_t send = tasks[task].kind == SP_TASK_RECEIVE ? send_of(trace, task) : SP_NONE;
    struct sp_join join = {send, send != SP_NONE, INT64_MIN};
    if (join.is_send)
        return join;
    size_t count;
    const uint32_t *needed = sp_trace_predecessors(trace, task, &count);
    for (size_t i = 0; i < count; i++)
        if (!i || tasks[needed[i]].end > tasks[join.last].end)
            join.last = needed[i];
    for (size_t i = 0; i < count; i++)
        if (needed[i] != join.last && !is_message(&tasks[needed[i]]))
            join.others = sp_later(join.others, tasks[needed[i]].end);
    return join;
}

static int index_joins(struct sp_message_index *index, const struct sp_trace *trace)
{
    for (uint32_t i = 0; i < trace->tasks.count; i++) {
        size_t count, place = index->joins.count;
        sp_trace_predecessors(trace, i, &count);
        if (count <= FEW_PREDECESSORS)
            continue;
        if (sp_array_extend(&index->joins, place + 1) || sp_map_put(&index->join_of_task, i, (uint32_t)place))
            return -ENOMEM;
        index->joins.items[place] = read_join(trace, i);
    }
    return 0;
}

static uint64_t arrival_key(int64_t instant, int destination)
{
    return (uint64_t)instant * 1048583 + (uint64_t)destination;
}

/* A delivery names no task, but it ends where and when its receive does. */
int sp_message_index_build(struct sp_message_index *index, const struct sp_trace *trace)
{
    *index = (struct sp_message_index){0};
    const struct sp_delivery *deliveries = trace->deliveries.items;
    struct sp_map arrivals = {0};
    bool failed = false;
    for (uint32_t i = 0; !failed && i < trace->deliveries.count; i++)
        failed = sp_map_put(&arrivals, arrival_key(deliveries[i].received, deliveries[i].destination), i);
    for (uint32_t i = 0; !failed && trace->deliveries.count && i < trace->tasks.count; i++) {
        if (trace->tasks.items[i].kind != SP_TASK_RECEIVE)
            continue;
        uint32_t delivery = sp_map_get(&arrivals, arrival_key(trace->tasks.items[i].end, rank_of(trace, i)));
        uint32_t send = send_of(trace, i);
        if (delivery == SP_NONE || (send != SP_NONE && rank_of(trace, send) != deliveries[delivery].source))
            continue;
        failed = sp_map_put(&index->delivery_of_task, i, delivery) ||
                 (send != SP_NONE && (sp_map_put(&index->delivery_of_task, send, delivery) ||
                                      sp_map_put(&index->send_of_delivery, delivery, send)));
    }
    sp_map_free(&arrivals);
    return failed ? -ENOMEM : index_joins(index, trace);
}

void sp_message_index_free(struct sp_message_index *index)
{
    sp_map_free(&index->delivery_of_task);
    sp_map_free(&index->send_of_delivery);
    sp_map_free(&index->join_of_task);
    sp_array_free(&index->joins);
}

struct sp_awaited sp_find_awaited(const struct sp_message_index *index, const struct sp_trace *trace,
                                  uint32_t task)
{
    const struct sp_task *tasks = trace->tasks.items;
    struct sp_awaited awaited = {SP_NONE, SP_NONE, SP_NONE, 0};
    int64_t submit = tasks[task].submit, others = submit;
    for (int step = 0; step < LONGEST_SEARCH; step++) {
        uint32_t place = sp_map_get(&index->join_of_task, task);
        struct sp_join join = place == SP_NONE ? read_join(trace, task) : index->joins.items[place];
        task = join.last;
        others = sp_later(others, join.others);
        if (task == SP_NONE || tasks[task].kind == SP_TASK_EXECUTED) {
            awaited.task = task;
            break;
        }
        if (is_message(&tasks[task]) && !join.is_send && awaited.message == SP_NONE &&
            tasks[task].end > submit) {
            awaited.message = task;
            awaited.delivery = sp_map_get(&index->delivery_of_task, task);
            awaited.alone = sp_later(tasks[task].end - others, 0);
        }
    }
    return awaited;
}

uint32_t sp_find_producer(const struct sp_message_index *index, const struct sp_trace *trace,
                          uint32_t delivery)
{
    uint32_t send = sp_map_get(&index->send_of_delivery, delivery);
    return send == SP_NONE ? SP_NONE : sp_find_awaited(index, trace, send).task;
}
