#include "core/trace/stream.h"

#include <string.h>

/* Below the size from which malloc maps fresh pages each time. */
#define CHUNK_SIZE (112U << 10)

static struct sp_stream *_Atomic streams;
static atomic_size_t waiting_bytes;

static struct sp_chunk *new_chunk(struct sp_stream *stream, size_t needed)
{
    size_t capacity = needed > CHUNK_SIZE ? needed : CHUNK_SIZE;
    struct sp_chunk *chunk = capacity == CHUNK_SIZE ? atomic_exchange(&stream->spare, NULL) : NULL;
    if (!chunk && !(chunk = malloc(sizeof *chunk + capacity)))
        return NULL;
    atomic_init(&chunk->used, 0);
    atomic_init(&chunk->next, NULL);
    chunk->capacity = capacity;
    return chunk;
}

struct sp_stream *sp_stream_create(void)
{
    struct sp_stream *stream = sp_lines_allocate(sizeof *stream);
    if (!stream)
        return NULL;
    memset(stream, 0, sizeof *stream);
    stream->oldest = stream->newest = new_chunk(stream, 0);
    if (!stream->newest) {
        sp_lines_free(stream);
        return NULL;
    }
    stream->next = streams;
    while (!atomic_compare_exchange_weak(&streams, &stream->next, stream))
        continue;
    return stream;
}

int sp_stream_extend(struct sp_stream *stream, const struct sp_record *record)
{
    struct sp_chunk *chunk = new_chunk(stream, sp_record_bound(record));
    if (!chunk)
        return -ENOMEM;
    waiting_bytes += stream->newest->capacity;
    stream->newest->next = chunk;
    stream->newest = chunk;
    memset(&stream->written, 0, sizeof stream->written);
    return 0;
}

void sp_stream_abandon(struct sp_stream *stream)
{
    stream->is_abandoned = true;
}

size_t sp_streams_waiting_bytes(void)
{
    return waiting_bytes;
}

bool sp_streams_mark(void)
{
    bool any = false;
    for (struct sp_stream *stream = streams; stream; stream = stream->next) {
        stream->marked = stream->oldest;
        while (stream->marked->next)
            stream->marked = stream->marked->next;
        stream->marked_bytes = stream->marked->used;
        any |= stream->marked != stream->oldest || stream->marked_bytes > stream->drained;
    }
    return any;
}

/* Puts the records of the oldest chunk up to `end` one by one. */
static void put_singly(struct sp_stream *stream, size_t end, struct sp_sink *sink)
{
    if (stream->drained == end)
        return;
    size_t most_keys =
        end - stream->drained < SP_RECORD_MAX_KEYS ? end - stream->drained : SP_RECORD_MAX_KEYS;
    uint64_t *keys = malloc(most_keys * sizeof *keys);
    const uint8_t *last = stream->oldest->bytes + end;
    const uint8_t *at = keys ? stream->oldest->bytes + stream->drained : NULL;
    struct sp_record record;
    while (at && at < last &&
           (at = sp_record_decode(at, last, SP_TRACE_VERSION, &record, keys, &stream->read)))
        sp_sink_put(sink, &record);
    if (!at && !sink->status)
        sink->status = -ENOMEM;
    stream->drained = end;
    free(keys);
}

static void drain(struct sp_stream *stream, struct sp_sink *sink, bool also_partly_full)
{
    while (stream->oldest != stream->marked) {
        struct sp_chunk *full = stream->oldest;
        if (stream->drained)
            put_singly(stream, full->used, sink);
        else if (full->used)
            sp_sink_put_frame(sink, full->bytes, full->used);
        stream->oldest = full->next;
        stream->drained = 0;
        memset(&stream->read, 0, sizeof stream->read);
        waiting_bytes -= full->capacity;
        free(full->capacity == CHUNK_SIZE ? atomic_exchange(&stream->spare, full) : full);
    }
    if (also_partly_full || stream->is_abandoned)
        put_singly(stream, stream->marked_bytes, sink);
}

static bool is_spent(const struct sp_stream *stream)
{
    return stream->is_abandoned && !stream->oldest->next && stream->drained == stream->oldest->used;
}

void sp_streams_drain(struct sp_sink *sink, bool also_partly_full)
{
    /* New streams go to the front of the list at any time, so the first one stays. */
    struct sp_stream *before = NULL;
    for (struct sp_stream *stream = streams; stream; stream = before->next) {
        if (stream->marked)
            drain(stream, sink, also_partly_full);
        if (before && is_spent(stream)) {
            before->next = stream->next;
            free(stream->oldest);
            free(stream->spare);
            sp_lines_free(stream);
        } else {
            before = stream;
        }
    }
}
