/* The order in which tasks and events are replayed. */
#include "tool/graph/loader.h"

#include <string.h>

struct __attribute__((packed, aligned(4))) entry {
    int64_t instant;
    uint32_t index;
};

/* The entries from `left` to `right` are two sorted runs that meet at `middle`. Only their overlap moves. */
static void merge(struct entry *left, struct entry *middle, const struct entry *right, struct entry *spare)
{
    for (const struct entry *high = middle; left < high;) {
        struct entry *probe = left + (high - left) / 2;
        if (probe->instant <= middle->instant)
            left = probe + 1;
        else
            high = probe;
    }
    const struct entry *spare_end = mempcpy(spare, left, (size_t)(middle - left) * sizeof *left);
    while (spare < spare_end && middle < right) {
        bool second = middle->instant < spare->instant;
        *left++ = *(second ? middle : spare);
        middle += second;
        spare += !second;
    }
    memcpy(left, spare, (size_t)(spare_end - spare) * sizeof *left);
}

/* A stable merge sort that takes linear time on a trace, where long sorted runs overlap only their
 * neighbours. */
static void sort(struct entry *entries, size_t count, struct entry *spare)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    sort(entries, half, spare);
    sort(entries + half, count - half, spare);
    if (entries[half].instant < entries[half - 1].instant)
        merge(entries, entries + half, entries + count, spare);
}

/* Room for the entries, and behind them for sorting. NULL without memory. */
static struct entry *allocate_entries(struct sp_loader *loader, size_t count)
{
    struct entry *entries = reallocarray(NULL, count + count / 2 + 1, sizeof *entries);
    loader->failed |= !entries;
    return entries;
}

static void sort_events(struct sp_loader *loader, struct sp_loaded_rank *rank)
{
    size_t count = rank->events.count;
    struct sp_event *events = rank->events.items;
    struct entry *entries = allocate_entries(loader, count);
    if (!entries)
        return;
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct entry){events[i].instant, (uint32_t)i};
    sort(entries, count, entries + count);
    for (uint32_t first = 0; first < count; first++) {
        struct sp_event displaced = events[first];
        for (uint32_t at = first, from; (from = entries[at].index) != at; at = from) {
            events[at] = from == first ? displaced : events[from];
            entries[at].index = at;
        }
    }
    free(entries);
}

/* The program holds data for as long as it likes, so an acquisition counts if any of it is measured. */
static bool is_measured(const struct sp_loader *loader, const struct sp_task *task)
{
    int64_t begin = task->kind == SP_TASK_ACQUIRE || task->kind == SP_TASK_SEND ? task->start : task->end;
    int64_t end = task->end;
    return sp_loader_in_windows(sp_loader_rank_of(loader, task->thread), &begin, &end);
}

static void sort_tasks(struct sp_loader *loader)
{
    const struct sp_trace *trace = loader->trace;
    struct entry *entries = allocate_entries(loader, trace->tasks.count);
    if (!entries)
        return;
    size_t count = 0;
    SP_EACH (task, trace->tasks)
        if (is_measured(loader, task))
            entries[count++] = (struct entry){sp_loader_instant(task), (uint32_t)(task - trace->tasks.items)};
    sort(entries, count, entries + count);
    loader->failed |= sp_array_reserve(&loader->order, count) != 0;
    for (size_t i = 0; i < count && !loader->failed; i++)
        loader->order.items[loader->order.count++] = entries[i].index;
    free(entries);
}

/*
 * The clocks of two ranks never agree exactly, so a receive may stand before its send. It is then held back,
 * and the later tasks of its rank queue up behind it.
 */
struct queue {
    uint32_t first, last;
};

struct causal_order {
    struct sp_loader *loader;
    struct queue *queues; /* by rank */
    uint32_t *next;       /* by task */
    bool *due;            /* by task: it is still to be placed */
    SP_ARRAY(struct queue *) woken;
    size_t placed;
};

static struct queue *queue_of(const struct causal_order *order, uint32_t task)
{
    return &order->queues[order->loader->thread_ranks.items[order->loader->trace->tasks.items[task].thread]];
}

static void drain(struct causal_order *order, struct queue *queue)
{
    struct sp_loader *loader = order->loader;
    for (;;) {
        uint32_t task = queue->first;
        uint8_t kind = task == SP_NONE ? SP_TASK_CONTROL : loader->trace->tasks.items[task].kind;
        uint32_t partner = kind >= SP_TASK_SEND ? sp_map_get(&loader->partners, task) : SP_NONE;
        if (task == SP_NONE || (kind == SP_TASK_RECEIVE && partner != SP_NONE && order->due[partner])) {
            if (!order->woken.count)
                return;
            queue = order->woken.items[--order->woken.count];
            continue;
        }
        queue->first = order->next[task];
        order->due[task] = false;
        loader->order.items[order->placed++] = task;
        if (kind == SP_TASK_SEND && partner != SP_NONE && queue_of(order, partner)->first == partner)
            SP_LOADER_ADD(loader, &order->woken, queue_of(order, partner));
    }
}

static void place_all(struct causal_order *order)
{
    struct sp_loader *loader = order->loader;
    for (size_t i = 0; i < loader->ranks.count; i++)
        order->queues[i].first = SP_NONE;
    SP_EACH (task, loader->order)
        order->due[*task] = true;
    for (size_t i = 0; i < loader->order.count; i++) {
        uint32_t task = loader->order.items[i];
        struct queue *queue = queue_of(order, task);
        order->next[task] = SP_NONE;
        *(queue->first == SP_NONE ? &queue->first : &order->next[queue->last]) = task;
        queue->last = task;
        drain(order, queue);
    }
    /*
     * Messages wait for each other only if they were paired wrongly, or in the margin of a part, which lacks
     * their ends. Such a receive loses its edge.
     */
    for (struct queue *queue = order->queues; queue < order->queues + loader->ranks.count; queue++) {
        while (queue->first != SP_NONE) {
            uint32_t send = sp_map_get(&loader->partners, queue->first);
            if (send != SP_NONE)
                order->due[send] = false;
            loader->trace->ranks_linked &= loader->is_part;
            drain(order, queue);
        }
    }
}

static void respect_messages(struct sp_loader *loader)
{
    size_t count = loader->trace->tasks.count;
    struct causal_order order = {.loader = loader,
                                 .queues = calloc(loader->ranks.count, sizeof *order.queues),
                                 .next = calloc(count, sizeof *order.next),
                                 .due = calloc(count, sizeof *order.due)};
    if (order.queues && order.next && order.due)
        place_all(&order);
    else
        loader->failed = true;
    free(order.queues);
    free(order.next);
    free(order.due);
    sp_array_free(&order.woken);
}

void sp_loader_order(struct sp_loader *loader)
{
    SP_EACH (rank, loader->ranks)
        sort_events(loader, rank);
    sort_tasks(loader);
    if (!loader->failed && loader->partners.count)
        respect_messages(loader);
}
