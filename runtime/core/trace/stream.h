/*
 * A thread's records on their way to a sink, with no lock. The thread encodes them into chunks, each from an
 * empty history, so a full chunk becomes a frame as it is. That is about 30 bytes a task for another core to
 * fetch. Only what is drained from a chunk that is not full yet has to be encoded again.
 */
#ifndef SP_CORE_TRACE_STREAM_H
#define SP_CORE_TRACE_STREAM_H

#include "core/base/machine.h"
#include "core/trace/sink.h"

#include <stdatomic.h>

struct sp_chunk {
    _Atomic size_t used;
    size_t capacity;
    struct sp_chunk *_Atomic next; /* set once it is full */
    uint8_t bytes[];
};

struct sp_stream {
    /* The owner's. */
    alignas(SP_CACHE_LINE) struct sp_chunk *newest;
    struct sp_record_history written;

    /* The drainer's. */
    alignas(SP_CACHE_LINE) struct sp_chunk *oldest;
    size_t drained; /* of the oldest */
    const struct sp_chunk *marked;
    size_t marked_bytes;
    struct sp_record_history read;

    struct sp_chunk *_Atomic spare;
    atomic_bool is_abandoned;
    struct sp_stream *next;
};

/* For the owner. NULL without memory. */
struct sp_stream *sp_stream_create(void);

/* False if the stream must be extended first. */
static inline bool sp_stream_add(struct sp_stream *stream, const struct sp_record *record)
{
    struct sp_chunk *chunk = stream->newest;
    size_t used = atomic_load_explicit(&chunk->used, memory_order_relaxed);
    if (used + sp_record_bound(record) > chunk->capacity)
        return false;
    const uint8_t *end = sp_record_encode(chunk->bytes + used, record, &stream->written);
    atomic_store_explicit(&chunk->used, (size_t)(end - chunk->bytes), memory_order_release);
    return true;
}

/* Begins a chunk that has room for the record. Gives 0 or -ENOMEM. */
int sp_stream_extend(struct sp_stream *stream, const struct sp_record *record);

/* The stream is freed once it is drained. */
void sp_stream_abandon(struct sp_stream *stream);

/* Those in the full chunks of all streams. */
size_t sp_streams_waiting_bytes(void);

/* One thread at a time. The first notes how far each stream has come, and tells whether any has new records.
 */
bool sp_streams_mark(void);
void sp_streams_drain(struct sp_sink *sink, bool also_partly_full);

#endif
