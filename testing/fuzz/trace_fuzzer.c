/*
 * Loads any bytes as a trace, checks all that tool/model/trace.h promises, and analyses the result.
 *
 * An input that starts like a trace file is one. Checksums stop nearly every change to those, so any other
 * input is taken as bare records and packed into valid frames of each version; a frame numbered 0 starts the
 * next rank's file.
 */
#include "core/trace/sink.h"
#include "tool/analysis/diagnosis/analysis.h"
#include "tool/graph/trace_file.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#define MOST_RANKS 3
#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "not true: %s\n", #condition), abort()))

struct files {
    int descriptors[MOST_RANKS];
    char paths[MOST_RANKS][32];
    struct sp_trace_file list[MOST_RANKS];
    int count;
};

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

static bool is_index(uint32_t index, size_t count)
{
    return index == SP_NONE || index < count;
}

static void check_task(const struct sp_trace *trace, const struct sp_profile *profile, size_t index)
{
    const struct sp_task *task = &trace->tasks.items[index];
    CHECK(task->submit <= task->ready && task->ready <= task->start && task->start <= task->end);
    CHECK(task->thread < trace->threads.count && is_index(task->submitter, index) &&
          task->fetch <= task->before);
    CHECK(is_index(task->region, profile->timers[SP_REGION].count));
    CHECK(is_index(task->iteration, profile->iterations.count));
    if (task->kind == SP_TASK_EXECUTED)
        CHECK(task->kernel < profile->kernels.count && task->worker < profile->workers.count);
    else
        CHECK(task->kernel == SP_NONE && task->worker == SP_NONE);
    CHECK(task->name <= trace->names.count && task->team <= trace->teams.count);
    CHECK(task->source <= trace->names.count);
    size_t count;
    const uint32_t *predecessors = sp_trace_predecessors(trace, index, &count);
    CHECK(count <= trace->edges.count);
    while (count--)
        CHECK(predecessors[count] < index);
    CHECK(task->accesses <= trace->accesses.count && task->tag <= trace->tags.count);
    const struct sp_data_access *accesses = sp_trace_accesses(trace, task, &count);
    while (count--)
        CHECK(accesses[count].data < trace->movement.data.count);
}

static void check(const struct sp_trace *trace, const struct sp_profile *profile)
{
    for (size_t i = 0; i < trace->tasks.count; i++)
        check_task(trace, profile, i);
    SP_EACH (thread, trace->threads)
        CHECK(sp_profile_find_rank(profile, thread->rank) &&
              is_index(thread->worker, profile->workers.count));
    SP_EACH (wait, trace->waits) {
        CHECK(wait->begin <= wait->end && wait->thread < trace->threads.count);
        CHECK(wait->source <= trace->names.count);
        for (uint32_t i = 0; i < wait->awaited_count; i++)
            CHECK(trace->awaited.items[wait->first_awaited + i] < trace->tasks.count);
    }
    SP_EACH (span, trace->spans)
        CHECK(span->begin <= span->end && span->thread < trace->threads.count &&
              span->timer < profile->timers[span->kind].count);
    SP_EACH (member, trace->members)
        CHECK(*member < profile->workers.count);
    SP_EACH (role, trace->roles)
        CHECK(role->task < trace->tasks.count && role->group < trace->group_count);
    SP_EACH (off, trace->off_core)
        CHECK(off->begin <= off->end && off->worker < profile->workers.count);
    SP_EACH (window, trace->windows)
        CHECK(window->begin <= window->end && sp_profile_find_rank(profile, window->rank));
}

static void load(const uint8_t *data, size_t size, uint8_t version)
{
    struct files files = {0};
    if (size && data[0] == (uint8_t)SP_TRACE_MAGIC[0])
        add_file(&files, data, size);
    else
        pack_records(&files, data, size, version);

    struct sp_profile profile = {0};
    struct sp_trace trace = {0};
    struct sp_error error = {0};
    struct sp_analysis analysis = {0};
    if (sp_trace_load(&trace, &profile, files.list, (size_t)files.count, &error)) {
        CHECK(strstr(error.text, "/proc/self/fd/"));
    } else {
        check(&trace, &profile);
        sp_analyse(&analysis, &profile, &trace);
    }
    sp_analysis_free(&analysis);
    sp_trace_free(&trace);
    sp_profile_free(&profile);
    while (files.count)
        close(files.descriptors[--files.count]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (uint8_t version = 1; version <= SP_TRACE_VERSION; version++)
        load(data, size, version);
    return 0;
}
