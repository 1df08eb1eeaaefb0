#include "record_files.h"

#include "core/trace/sink.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

static void add_file(struct files *files, const void *bytes, size_t size)
{
    int rank = files->count++, descriptor = files->descriptors[rank] = memfd_create("trace", 0);
    CHECK(write(descriptor, bytes, size) == (ssize_t)size);
    snprintf(files->paths[rank], sizeof files->paths[rank], "/proc/self/fd/%d", descriptor);
    files->list[rank] = (struct sp_trace_file){rank, files->paths[rank]};
}

static void add_frame(const struct files *files, const uint8_t *bytes, size_t size)
{
    static ZSTD_CCtx *compressor;
    compressor = compressor ? compressor : ZSTD_createCCtx();
    void *packed = malloc(ZSTD_compressBound(size));
    size = ZSTD_compressCCtx(compressor, packed, ZSTD_compressBound(size), bytes, size, -10);
    CHECK(write(files->descriptors[files->count - 1], packed, size) == (ssize_t)size);
    free(packed);
}

static void add_header(struct files *files, uint8_t version)
{
    struct sp_trace_label label = sp_trace_label_of(NULL);
    uint8_t header[SP_TRACE_HEADER_SIZE + sizeof label] = SP_TRACE_MAGIC;
    header[SP_TRACE_MAGIC_SIZE] = version;
    memcpy(header + SP_TRACE_HEADER_SIZE, &label, sizeof label);
    add_file(files, header, version > 1 ? sizeof header : SP_TRACE_HEADER_SIZE);
}

static void pack_records(struct files *files, const uint8_t *data, size_t size, uint8_t version)
{
    uint8_t *bytes = calloc(1, size + SP_RECORD_PADDING);
    uint64_t *keys = calloc(size + 1, sizeof *keys);
    CHECK(bytes && keys);
    const uint8_t *frame = bytes, *end = mempcpy(bytes, data, size);
    static struct sp_record_history history;
    add_header(files, version);
    for (const uint8_t *at = bytes, *next; at && at < end; at = next) {
        struct sp_record record;
        if (at == bytes || *at == SP_RECORD_FRAME)
            memset(&history, 0, sizeof history);
        next = sp_record_decode(at, end, version, &record, keys, &history);
        if (!next || record.type != SP_RECORD_FRAME || at == frame)
            continue;
        add_frame(files, frame, (size_t)(at - frame));
        frame = at;
        if (!record.frame.number && files->count < MOST_RANKS)
            add_header(files, version);
    }
    add_frame(files, frame, (size_t)(end - frame));
    free(keys);
    free(bytes);
}

void open_files(struct files *files, const uint8_t *data, size_t size, uint8_t version)
{
    *files = (struct files){0};
    if (size && data[0] == (uint8_t)SP_TRACE_MAGIC[0])
        add_file(files, data, size);
    else
        pack_records(files, data, size, version);
}

void close_files(struct files *files)
{
    while (files->count)
        close(files->descriptors[--files->count]);
}
