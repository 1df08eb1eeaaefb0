/* The replay's queue of events or of ready tasks, which gives the least entry first. A zeroed one is empty.
 */
#ifndef SP_TOOL_ANALYSIS_REPLAY_QUEUE_H
#define SP_TOOL_ANALYSIS_REPLAY_QUEUE_H

#include "core/base/array.h"

#include <stdbool.h>

/* A key in the high half and a value in the low one: one comparison orders both, without a branch. */
__extension__ typedef unsigned __int128 sp_entry;

static inline sp_entry sp_entry_of(uint64_t key, uint64_t value)
{
    return (sp_entry)key << 64 | value;
}

static inline uint64_t sp_entry_key(sp_entry entry)
{
    return (uint64_t)(entry >> 64);
}

typedef SP_ARRAY(sp_entry) sp_heap;

/* Gives 0 or -ENOMEM. */
static inline int sp_heap_push(sp_heap *heap, sp_entry entry)
{
    if (sp_array_reserve(heap, heap->count + 1))
        return -ENOMEM;
    size_t at = heap->count++;
    for (; at && entry < heap->items[(at - 1) / 2]; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = entry;
    return 0;
}

/* The hole sinks to the bottom first, where the last entry most likely belongs. */
static inline sp_entry sp_heap_pop(sp_heap *heap)
{
    size_t count = --heap->count, at = 0;
    sp_entry *items = heap->items, first = items[0], last = items[count];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += items[child + 1] < items[child];
        items[at] = items[child];
    }
    for (; at && last < items[(at - 1) / 2]; at = (at - 1) / 2)
        items[at] = items[(at - 1) / 2];
    items[at] = last;
    return first;
}

/* Tasks mostly become ready in the order in which they are wanted. Those wait in a line, and skip the heap.
 */
struct sp_queue {
    sp_heap heap;
    SP_ARRAY(sp_entry) line;
    size_t head;
};

#define SP_NO_ENTRY (~(sp_entry)0)

static inline int sp_queue_push(struct sp_queue *queue, sp_entry entry)
{
    if (queue->line.count && entry < queue->line.items[queue->line.count - 1])
        return sp_heap_push(&queue->heap, entry);
    if (sp_array_reserve(&queue->line, queue->line.count + 1))
        return -ENOMEM;
    queue->line.items[queue->line.count++] = entry;
    return 0;
}

/* The least entry, or SP_NO_ENTRY. */
static inline sp_entry sp_queue_first(const struct sp_queue *queue)
{
    sp_entry lined = queue->line.count ? queue->line.items[queue->head] : SP_NO_ENTRY;
    return queue->heap.count && queue->heap.items[0] < lined ? queue->heap.items[0] : lined;
}

/* Takes out what sp_queue_first gave. */
static inline void sp_queue_drop(struct sp_queue *queue, sp_entry first)
{
    if (!queue->line.count || queue->line.items[queue->head] != first)
        sp_heap_pop(&queue->heap);
    else if (++queue->head == queue->line.count)
        queue->head = queue->line.count = 0;
}

static inline void sp_queue_free(struct sp_queue *queue)
{
    sp_array_free(&queue->heap);
    sp_array_free(&queue->line);
}

#endif
