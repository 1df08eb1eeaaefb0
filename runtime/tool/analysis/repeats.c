#include "tool/analysis/repeats.h"

/* A version of a datum counts its writes so far. */
struct datum {
    uint32_t version;
    uint32_t changes; /* the same, without the acquisitions by which StarPU-MPI drops a copy */
    uint32_t repeated;
    int rank;
    double repeated_bytes;
};

/* The latest message of one datum to one rank. */
struct delivery {
    uint32_t version, window;
    uint32_t copy, changes; /* the datum that received it, and its changes by then */
};

struct search {
    struct sp_repeats *repeats;
    const struct sp_trace *trace;
    struct datum *data;
    uint32_t *versions; /* by send: that of its datum */
    SP_ARRAY(struct delivery) deliveries;
    struct sp_map places; /* in `deliveries`, by datum and rank */
};

static int rank_of(const struct sp_trace *trace, const struct sp_task *task)
{
    return trace->threads.items[task->thread].rank;
}

/* SP_NONE if it is not known, or if its writes are not ordered with its messages. */
static uint32_t datum_of(const struct sp_trace *trace, const struct sp_task *message)
{
    size_t count;
    const struct sp_data_access *access = sp_trace_accesses(trace, message, &count);
    return count == 1 && access->is_ordered ? access->data : SP_NONE;
}

/* SP_NONE if the trace lacks it. */
static uint32_t send_of(const struct sp_trace *trace, size_t receive)
{
    size_t count;
    const uint32_t *predecessors = sp_trace_predecessors(trace, receive, &count);
    for (size_t i = 0; i < count; i++) {
        const struct sp_task *task = &trace->tasks.items[predecessors[i]];
        if (task->kind == SP_TASK_SEND &&
            rank_of(trace, task) != rank_of(trace, &trace->tasks.items[receive]))
            return predecessors[i];
    }
    return SP_NONE;
}

/* Counts the windows up to the one that holds the task. Writes between two windows are not in the trace. */
static uint32_t window_of(const struct sp_trace *trace, const struct sp_task *task)
{
    int rank = rank_of(trace, task);
    size_t low = 0, high = trace->windows.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct sp_window *window = &trace->windows.items[middle];
        if (window->rank != rank ? window->rank < rank : window->begin <= task->end)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

static void note_writes(struct search *search, const struct sp_task *task)
{
    size_t count;
    const struct sp_data_access *accesses = sp_trace_accesses(search->trace, task, &count);
    for (size_t i = 0; i < count; i++) {
        if (!sp_mode_writes(accesses[i].mode) && accesses[i].mode != SP_ACCESSED)
            continue;
        struct datum *datum = &search->data[accesses[i].data];
        datum->version++;
        datum->changes += task->kind != SP_TASK_ACQUIRE || accesses[i].mode != SP_OVERWRITTEN;
    }
}

static int count_repeat(struct search *search, uint32_t data, uint32_t send, uint32_t receive)
{
    struct sp_repeats *repeats = search->repeats;
    const struct sp_task *task = &search->trace->tasks.items[send];
    struct datum *datum = &search->data[data];
    repeats->data += !datum->repeated++;
    datum->repeated_bytes += (double)task->bytes;
    datum->rank = rank_of(search->trace, task);
    repeats->repeated++;
    repeats->repeated_bytes += (double)task->bytes;
    if (sp_array_extend(&repeats->tasks, search->trace->tasks.count))
        return -ENOMEM;
    repeats->tasks.items[send] = repeats->tasks.items[receive] = true;
    return 0;
}

/* After the receive's own write has been noted. */
static int deliver(struct search *search, uint32_t receive)
{
    const struct sp_trace *trace = search->trace;
    uint32_t send = send_of(trace, receive);
    if (send == SP_NONE)
        return 0;
    const struct sp_task *from = &trace->tasks.items[send], *to = &trace->tasks.items[receive];
    search->repeats->messages++;
    search->repeats->bytes += (double)from->bytes;
    uint32_t data = datum_of(trace, from), copy = datum_of(trace, to);
    if (data == SP_NONE || copy == SP_NONE)
        return 0;
    search->repeats->is_known = true;
    struct delivery now = {search->versions[send], window_of(trace, from), copy, search->data[copy].changes};
    uint64_t key = sp_map_pair(data, (uint32_t)rank_of(trace, to));
    uint32_t place = sp_map_get(&search->places, key);
    if (place == SP_NONE) {
        struct delivery *first = sp_array_push(&search->deliveries);
        if (!first)
            return -ENOMEM;
        *first = now;
        return sp_map_put(&search->places, key, (uint32_t)search->deliveries.count - 1);
    }
    struct delivery last = search->deliveries.items[place];
    search->deliveries.items[place] = now;
    bool is_kept = search->data[last.copy].changes == last.changes + (last.copy == copy);
    /* A message of no bytes is a signal. */
    if (is_kept && last.version == now.version && last.window == now.window && from->bytes)
        return count_repeat(search, data, send, receive);
    return 0;
}

static void find_worst(const struct search *search)
{
    uint32_t worst = 0;
    for (uint32_t i = 0; i < search->trace->movement.data.count; i++)
        worst = search->data[i].repeated_bytes > search->data[worst].repeated_bytes ? i : worst;
    search->repeats->worst.label = sp_data_label(&search->trace->movement, worst);
    search->repeats->worst.rank = search->data[worst].rank;
    search->repeats->worst.repeated = search->data[worst].repeated;
}

/* Tasks that write a datum stand in their true order among those that use it. */
int sp_find_repeats(struct sp_repeats *repeats, const struct sp_trace *trace)
{
    *repeats = (struct sp_repeats){0};
    if (!trace->deliveries.count || !trace->edges_known)
        return 0;
    struct search search = {.repeats = repeats,
                            .trace = trace,
                            .data = calloc(trace->movement.data.count + 1, sizeof *search.data),
                            .versions = calloc(trace->tasks.count + 1, sizeof *search.versions)};
    int status = search.data && search.versions ? 0 : -ENOMEM;
    for (uint32_t i = 0; !status && i < trace->tasks.count; i++) {
        const struct sp_task *task = &trace->tasks.items[i];
        note_writes(&search, task);
        if (task->kind == SP_TASK_SEND && datum_of(trace, task) != SP_NONE)
            search.versions[i] = search.data[datum_of(trace, task)].version;
        if (task->kind == SP_TASK_RECEIVE)
            status = deliver(&search, i);
    }
    if (!status && repeats->repeated)
        find_worst(&search);
    free(search.data);
    free(search.versions);
    sp_array_free(&search.deliveries);
    sp_map_free(&search.places);
    return status;
}

void sp_repeats_free(struct sp_repeats *repeats)
{
    sp_array_free(&repeats->tasks);
}
