/* Records that threads add to their streams reach the file whole and in order, whenever they are drained. */
#include "core/trace/stream.h"
#include "tool/store/source.h"
#include "unit.h"

#include <string.h>
#include <unistd.h>

enum {
    STREAMS = 3,
    RECORDS = 40000,
    MOST_KEYS = 30000
};

static uint64_t keys[MOST_KEYS];

/* A stream's records follow from its seed. Each names its stream. */
static struct sp_record next_record(uint64_t *seed, int stream)
{
    struct sp_record record = {.type = unit_random(seed, 4) ? SP_RECORD_TASK : SP_RECORD_WAIT, .keys = keys};
    record.count = (uint32_t)unit_random(seed, unit_random(seed, 3000) ? 4 : MOST_KEYS);
    for (uint32_t i = 0; i < record.count; i++)
        keys[i] = unit_random(seed, UINT64_MAX);
    for (unsigned i = 1; i < sp_record_layouts[record.type].fields; i++)
        record.fields[i] =
            unit_random(seed, 2) ? 0 : (int64_t)unit_random(seed, UINT64_MAX >> unit_random(seed, 63));
    record.fields[0] = stream;
    return record;
}

static void write_records(int descriptor, uint64_t seed)
{
    struct sp_sink sink;
    struct sp_stream *streams[STREAMS];
    uint64_t seeds[STREAMS] = {1, 2, 3};
    REQUIRE(!sp_sink_open(&sink, descriptor, (struct sp_frame_fields){0}, NULL));
    for (int i = 0; i < STREAMS; i++)
        REQUIRE(streams[i] = sp_stream_create());
    uint64_t drain_period = 10 << unit_random(&seed, 11);
    for (int i = 0; i < RECORDS; i++) {
        int stream = (int)unit_random(&seed, STREAMS);
        struct sp_record record = next_record(&seeds[stream], stream);
        if (!sp_stream_add(streams[stream], &record))
            REQUIRE(!sp_stream_extend(streams[stream], &record) && sp_stream_add(streams[stream], &record));
        if (!unit_random(&seed, drain_period))
            sp_streams_mark();
        if (!unit_random(&seed, drain_period) && sp_streams_mark())
            sp_streams_drain(&sink, !unit_random(&seed, 3));
    }
    for (int i = 0; i < STREAMS; i++)
        sp_stream_abandon(streams[i]);
    sp_streams_mark();
    sp_streams_drain(&sink, false);
    CU_ASSERT(!sp_streams_mark() && sp_streams_waiting_bytes() == 0);
    REQUIRE(!sp_sink_flush(&sink));
    sp_sink_free(&sink);
}

static int count_equal_records(const char *path)
{
    struct sp_source source;
    struct sp_error error;
    struct sp_record found;
    uint64_t seeds[STREAMS] = {1, 2, 3};
    int equal = 0;
    REQUIRE(!sp_source_open(&source, path, &error));
    while (sp_source_next(&source, &found)) {
        if (found.type == SP_RECORD_FRAME)
            continue;
        REQUIRE(found.fields[0] >= 0 && found.fields[0] < STREAMS);
        struct sp_record wanted = next_record(&seeds[found.fields[0]], (int)found.fields[0]);
        equal += found.type == wanted.type && found.count == wanted.count &&
                 !memcmp(found.fields, wanted.fields,
                         sp_record_layouts[wanted.type].fields * sizeof *found.fields) &&
                 (!found.count || !memcmp(found.keys, keys, found.count * sizeof *keys));
    }
    sp_source_close(&source);
    return equal;
}

static void every_record_comes_back_in_its_streams_order(void)
{
    for (uint64_t seed = 1; seed <= 8; seed++) {
        char path[] = "stream-XXXXXX";
        int descriptor = mkstemp(path);
        REQUIRE(descriptor >= 0);
        write_records(descriptor, seed);
        CU_ASSERT_EQUAL(count_equal_records(path), RECORDS);
        close(descriptor);
        unlink(path);
    }
}

UNIT_MAIN(UNIT(every_record_comes_back_in_its_streams_order))
