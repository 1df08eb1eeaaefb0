/* Writes records to a trace file, as zstd frames that can each be checked and read alone. */
#ifndef SP_CORE_TRACE_SINK_H
#define SP_CORE_TRACE_SINK_H

#include "core/base/array.h"
#include "core/trace/record.h"

#include <sys/stat.h>

/* A file starts with these bytes and a 32-bit version: together a frame that the zstd tool passes over. */
#define SP_TRACE_MAGIC "\x50\x2a\x4d\x18\x0c\0\0\0starprof"
#define SP_TRACE_MAGIC_SIZE (sizeof SP_TRACE_MAGIC - 1)
#define SP_TRACE_HEADER_SIZE (SP_TRACE_MAGIC_SIZE + 4)
#define SP_TRACE_VERSION 2

/* From version 2 on a second such frame follows: the run's identity, padded with zeros, and its hash. */
#define SP_TRACE_LABEL_MAGIC "\x51\x2a\x4d\x18\x30\0\0\0"
#define SP_TRACE_RUN_SIZE 40
struct sp_trace_label {
    char magic[sizeof SP_TRACE_LABEL_MAGIC - 1];
    char run[SP_TRACE_RUN_SIZE];
    uint8_t hash[8];
};

/* The label of that run, or of none for NULL. */
struct sp_trace_label sp_trace_label_of(const char *run);

/* The most that a frame holds. */
#define SP_TRACE_FRAME_LIMIT (16U << 20)

struct sp_sink {
    int descriptor;
    struct stat file; /* that the descriptor stood for at first */
    uint64_t written; /* bytes */
    int status;       /* the first failure, a negative errno; nothing is written after it */
    struct sp_frame_fields frame;
    SP_ARRAY(uint8_t) plain, packed;
    struct sp_record_history history;
};

/*
 * Writes the header, which names the run (NULL for none). The descriptor stays the caller's. Gives the
 * status; free the sink in either case.
 */
int sp_sink_open(struct sp_sink *sink, int descriptor, struct sp_frame_fields frame, const char *run);

/* Names another run in the header, for a process that has moved. Gives the status. */
int sp_sink_set_run(struct sp_sink *sink, const char *run);

void sp_sink_put(struct sp_sink *sink, const struct sp_record *record);

/* Puts records that were encoded from an empty history, as a frame of their own. */
void sp_sink_put_frame(struct sp_sink *sink, const uint8_t *records, size_t size);

/* Puts the record with this text, cut to SP_RECORD_MAX_TEXT. */
void sp_sink_put_text(struct sp_sink *sink, struct sp_record record, const char *text);

/* Puts a worker's record. Its name and kind may be NULL. */
void sp_sink_put_worker(struct sp_sink *sink, struct sp_record record, const char *name, const char *kind);

/* Write the frames that are complete, or all that was put so far. Each gives the status. */
int sp_sink_write_frames(struct sp_sink *sink);
int sp_sink_flush(struct sp_sink *sink);

void sp_sink_free(struct sp_sink *sink);

#endif
