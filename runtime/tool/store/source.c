#include "tool/store/source.h"

#include <string.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#define READ_SIZE (1U << 20)
#define FRAME_MAGIC "\x28\xb5\x2f\xfd"
#define FRAME_MAGIC_SIZE 4

static int check_header(struct sp_source *source, const uint8_t *header, size_t size, const char *path,
                        struct sp_error *error)
{
    if (!size)
        return sp_fail(error, -EINVAL, "%s is empty: was the disk full? Record the run again", path);
    if (memcmp(header, SP_TRACE_MAGIC, size < SP_TRACE_MAGIC_SIZE ? size : SP_TRACE_MAGIC_SIZE) != 0)
        return sp_fail(error, -EINVAL, "%s is not a starprof trace: record one with starprof run --trace",
                       path);
    if (size < SP_TRACE_HEADER_SIZE)
        return sp_fail(error, -EINVAL, "%s is cut short within its header: copy or record it again", path);
    uint32_t version = 0;
    for (size_t i = SP_TRACE_HEADER_SIZE; i-- > SP_TRACE_MAGIC_SIZE;)
        version = version << 8 | header[i];
    if (version > SP_TRACE_VERSION)
        return sp_fail(
            error, -ENOTSUP,
            "%s is a trace of version %u, and this starprof reads up to version %d: use a newer one", path,
            version, SP_TRACE_VERSION);
    source->version = version;
    return version ? 0 : sp_fail(error, -EINVAL, "%s has a corrupt header: copy or record it again", path);
}

static void note_damage(struct sp_source *source, const char *damage)
{
    if (!source->damage)
        source->damage = damage;
}

/* The records are of use without the label, so damage to it only makes the run unknown. */
static void read_label(struct sp_source *source)
{
    struct sp_trace_label label = {0};
    if (fread(&label, sizeof label, 1, source->file) != 1) {
        note_damage(source, "is cut short");
        return;
    }
    struct sp_trace_label sound = sp_trace_label_of(label.run);
    if (memcmp(&label, &sound, sizeof label) == 0)
        memcpy(source->run, label.run, sizeof source->run);
}

int sp_source_open(struct sp_source *source, const char *path, struct sp_error *error)
{
    *source = (struct sp_source){.decompressor = ZSTD_createDCtx()};
    if (!source->decompressor)
        return sp_fail(error, -ENOMEM, "no memory to read %s", path);
    source->file = fopen(path, "rbe");
    uint8_t header[SP_TRACE_HEADER_SIZE];
    size_t size = source->file ? fread(header, 1, sizeof header, source->file) : 0;
    if (!source->file || ferror(source->file)) {
        int code = errno;
        return sp_fail(error, code > 0 ? -code : -EIO, "cannot read %s: %s", path, strerror(code));
    }
    int status = check_header(source, header, size, path, error);
    if (!status && source->version > 1)
        read_label(source);
    return status;
}

/* Appends to the bytes that are still to be unpacked. False at the end of the file. */
static bool read_more(struct sp_source *source)
{
    if (source->status || feof(source->file))
        return false;
    size_t kept = source->packed.count - source->packed_at;
    if (kept)
        memmove(source->packed.items, source->packed.items + source->packed_at, kept);
    source->packed_at = 0;
    source->packed.count = kept;
    source->status = sp_array_reserve(&source->packed, kept + READ_SIZE);
    if (source->status)
        return false;
    source->packed.count += fread(source->packed.items + kept, 1, READ_SIZE, source->file);
    if (ferror(source->file))
        source->status = -errno;
    source->packed_end = (uint64_t)ftello(source->file);
    return source->packed.count > kept;
}

/* Moves to the next bytes that look like the start of a frame. */
static void skip_damage(struct sp_source *source)
{
    const uint8_t *after = source->packed.items + source->packed_at + 1;
    size_t left = source->packed.count - source->packed_at - 1;
    const uint8_t *next = memmem(after, left, FRAME_MAGIC, FRAME_MAGIC_SIZE);
    /* The last bytes may be the first of a frame. */
    size_t skipped = next ? (size_t)(next - after) : left < FRAME_MAGIC_SIZE ? 0 : left - FRAME_MAGIC_SIZE;
    source->packed_at += 1 + skipped;
}

static bool unpack(struct sp_source *source, const uint8_t *frame, size_t size)
{
    unsigned long long wanted = ZSTD_getFrameContentSize(frame, size);
    if (!wanted || wanted > SP_TRACE_FRAME_LIMIT)
        return false;
    if (sp_array_reserve(&source->plain, wanted + SP_RECORD_PADDING) ||
        sp_array_reserve(&source->keys, wanted)) {
        source->status = -ENOMEM;
        return false;
    }
    if (ZSTD_decompressDCtx(source->decompressor, source->plain.items, wanted, frame, size) != wanted)
        return false;
    memset(source->plain.items + wanted, 0, SP_RECORD_PADDING);
    memset(&source->history, 0, sizeof source->history);
    source->plain.count = wanted;
    source->plain_at = 0;
    return true;
}

static bool unpack_next(struct sp_source *source)
{
    while (!source->status && (source->packed_at < source->packed.count || read_more(source))) {
        const uint8_t *frame = source->packed.items + source->packed_at;
        size_t left = source->packed.count - source->packed_at;
        size_t size = ZSTD_findFrameCompressedSize(frame, left);
        bool partial = ZSTD_getErrorCode(size) == ZSTD_error_srcSize_wrong;
        if (partial && left < ZSTD_COMPRESSBOUND(SP_TRACE_FRAME_LIMIT) && read_more(source))
            continue;
        /* Asking for more may have moved the bytes. */
        frame = source->packed.items + source->packed_at;
        if (!ZSTD_isError(size) && unpack(source, frame, size)) {
            source->frame_offset = source->packed_end - left;
            source->frame_size = size;
            source->packed_at += size;
            return true;
        }
        note_damage(source, partial ? "is cut short" : "is corrupt in places");
        skip_damage(source);
    }
    return false;
}

bool sp_source_choose_frame(struct sp_source *source, uint64_t offset, size_t size)
{
    source->stops_at_frame = true;
    source->plain_at = source->plain.count;
    if (!source->status)
        source->status = sp_array_reserve(&source->packed, size);
    return !source->status &&
           pread(fileno(source->file), source->packed.items, size, (off_t)offset) == (ssize_t)size &&
           unpack(source, source->packed.items, size);
}

void sp_source_reject(struct sp_source *source)
{
    note_damage(source, "holds invalid records");
    source->plain_at = source->plain.count;
}

static void enter_frame(struct sp_source *source, const struct sp_frame_fields *frame)
{
    if (frame->number != source->next_frame)
        note_damage(source, "has parts missing or out of order");
    if (frame->number < source->next_frame || frame->number == INT64_MAX) {
        source->plain_at = source->plain.count;
        return;
    }
    source->frame = *frame;
    source->next_frame = frame->number + 1;
}

bool sp_source_next(struct sp_source *source, struct sp_record *record)
{
    while (source->plain_at < source->plain.count || (!source->stops_at_frame && unpack_next(source))) {
        const uint8_t *bytes = source->plain.items;
        bool first = !source->plain_at;
        const uint8_t *end = sp_record_decode(bytes + source->plain_at, bytes + source->plain.count,
                                              source->version, record, source->keys.items, &source->history);
        if (!end || first != (record->type == SP_RECORD_FRAME)) {
            sp_source_reject(source);
            continue;
        }
        source->plain_at = (size_t)(end - bytes);
        if (first && !source->stops_at_frame)
            enter_frame(source, &record->frame);
        else if (!first && record->type != SP_RECORD_TYPES)
            return true;
    }
    return false;
}

void sp_source_close(struct sp_source *source)
{
    if (source->file)
        fclose(source->file);
    ZSTD_freeDCtx(source->decompressor);
    sp_array_free(&source->packed);
    sp_array_free(&source->plain);
    sp_array_free(&source->keys);
}
