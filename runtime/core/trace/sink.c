#include "core/trace/sink.h"

#include "core/base/descriptor.h"
#include "core/base/names.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zstd.h>

/* Larger frames hardly pack better, and damage would cost more. */
#define FRAME_SIZE (128U << 10)
#define USUAL_CAPACITY ((size_t)FRAME_SIZE + (16U << 10))

#define MOST_PACKED_BYTES (4U << 20)

static int write_all(struct sp_sink *sink, const uint8_t *bytes, size_t size)
{
    if (!sp_descriptor_is_of(sink->descriptor, &sink->file))
        return -EBADF;
    /* Writing past this limit would raise a signal that ends the program. */
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && sink->written + size > limit.rlim_cur)
        return -EFBIG;
    sink->written += size;
    while (size) {
        ssize_t written = write(sink->descriptor, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return written ? -errno : -ENOSPC;
        bytes += written;
        size -= (size_t)written;
    }
    return 0;
}

struct sp_trace_label sp_trace_label_of(const char *run)
{
    struct sp_trace_label label = {0};
    memcpy(label.magic, SP_TRACE_LABEL_MAGIC, sizeof label.magic);
    if (run)
        memcpy(label.run, run, strnlen(run, sizeof label.run - 1));
    uint64_t hash = sp_names_hash(label.run);
    for (size_t i = 0; i < sizeof label.hash; i++)
        label.hash[i] = (uint8_t)(hash >> 8 * i);
    return label;
}

int sp_sink_set_run(struct sp_sink *sink, const char *run)
{
    struct sp_trace_label label = sp_trace_label_of(run);
    if (!sink->status && !sp_descriptor_is_of(sink->descriptor, &sink->file))
        sink->status = -EBADF;
    if (!sink->status && pwrite(sink->descriptor, &label, sizeof label, SP_TRACE_HEADER_SIZE) < 0)
        sink->status = -errno;
    return sink->status;
}

int sp_sink_open(struct sp_sink *sink, int descriptor, struct sp_frame_fields frame, const char *run)
{
    *sink = (struct sp_sink){.descriptor = descriptor, .frame = frame};
    /* So that the writer thread seldom resizes memory of the program's thread: see sp_leaves_old_memory. */
    if (sp_array_reserve(&sink->plain, USUAL_CAPACITY) || sp_array_reserve(&sink->packed, 2 * USUAL_CAPACITY))
        return sink->status = -ENOMEM;
    if (fstat(descriptor, &sink->file))
        return sink->status = -errno;
    struct sp_trace_label label = sp_trace_label_of(run);
    uint8_t header[SP_TRACE_HEADER_SIZE + sizeof label] = SP_TRACE_MAGIC;
    header[SP_TRACE_MAGIC_SIZE] = SP_TRACE_VERSION;
    memcpy(header + SP_TRACE_HEADER_SIZE, &label, sizeof label);
    return sink->status = write_all(sink, header, sizeof header);
}

static void encode(struct sp_sink *sink, const struct sp_record *record)
{
    if (!sink->status)
        sink->status = sp_array_reserve(&sink->plain, sink->plain.count + sp_record_bound(record));
    if (sink->status)
        return;
    uint8_t *end = sp_record_encode(sink->plain.items + sink->plain.count, record, &sink->history);
    sink->plain.count = (size_t)(end - sink->plain.items);
}

/* Ends the frame. A slow disk takes long for each write, whatever its size, so frames are written together.
 */
static void pack(struct sp_sink *sink)
{
    size_t size = sink->plain.count;
    sink->plain.count = 0;
    if (!sink->status && size)
        sink->status = sp_array_reserve(&sink->packed, sink->packed.count + ZSTD_compressBound(size));
    if (sink->status || !size)
        return;
    /* A compressor that was kept would resize its memory on whichever thread came next. */
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    if (!compressor) {
        sink->status = -ENOMEM;
        return;
    }
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    /* A frame fills only when tasks are short, and then time is dearer than a few bytes a task. */
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, size > (64U << 10) ? -7 : 1);
    size = ZSTD_compress2(compressor, sink->packed.items + sink->packed.count,
                          sink->packed.capacity - sink->packed.count, sink->plain.items, size);
    ZSTD_freeCCtx(compressor);
    if (ZSTD_isError(size))
        sink->status = -ENOMEM;
    else if ((sink->packed.count += size) > MOST_PACKED_BYTES)
        sp_sink_write_frames(sink);
}

static void begin_frame(struct sp_sink *sink)
{
    memset(&sink->history, 0, sizeof sink->history);
    encode(sink, &(struct sp_record){.type = SP_RECORD_FRAME, .frame = sink->frame});
    sink->frame.number++;
}

void sp_sink_put(struct sp_sink *sink, const struct sp_record *record)
{
    if (sink->plain.count >= FRAME_SIZE)
        pack(sink);
    if (!sink->plain.count)
        begin_frame(sink);
    encode(sink, record);
}

void sp_sink_put_frame(struct sp_sink *sink, const uint8_t *records, size_t size)
{
    pack(sink);
    begin_frame(sink);
    if (!sink->status)
        sink->status = sp_array_reserve(&sink->plain, sink->plain.count + size);
    if (!sink->status) {
        memcpy(sink->plain.items + sink->plain.count, records, size);
        sink->plain.count += size;
    }
    pack(sink);
}

void sp_sink_put_text(struct sp_sink *sink, struct sp_record record, const char *text)
{
    record.text = text;
    record.count = (uint32_t)strnlen(text, SP_RECORD_MAX_TEXT);
    sp_sink_put(sink, &record);
}

void sp_sink_put_worker(struct sp_sink *sink, struct sp_record record, const char *name, const char *kind)
{
    char text[1024];
    size_t name_size = name ? strnlen(name, sizeof text / 2 - 1) : 0;
    size_t kind_size = kind ? strnlen(kind, sizeof text / 2) : 0;
    char *end = mempcpy(text, name ? name : "", name_size);
    *end++ = '\0';
    memcpy(end, kind ? kind : "", kind_size);
    record.text = text;
    record.count = (uint32_t)(name_size + 1 + kind_size);
    sp_sink_put(sink, &record);
}

int sp_sink_write_frames(struct sp_sink *sink)
{
    if (!sink->status && sink->packed.count)
        sink->status = write_all(sink, sink->packed.items, sink->packed.count);
    sink->packed.count = 0;
    return sink->status;
}

int sp_sink_flush(struct sp_sink *sink)
{
    pack(sink);
    return sp_sink_write_frames(sink);
}

void sp_sink_free(struct sp_sink *sink)
{
    sp_array_free(&sink->plain);
    sp_array_free(&sink->packed);
}
