/* Reads the records of a trace file, and passes over frames that are damaged. */
#ifndef SP_TOOL_STORE_SOURCE_H
#define SP_TOOL_STORE_SOURCE_H

#include "core/base/message.h"
#include "core/trace/sink.h"

#include <stdio.h>

struct sp_source {
    FILE *file;
    int status;         /* why reading stopped early, a negative errno */
    const char *damage; /* the first fault, as the predicate of a sentence about the file, or NULL */
    uint32_t version;
    char run[SP_TRACE_RUN_SIZE]; /* empty if the file does not say */
    struct sp_frame_fields frame;
    int64_t next_frame;
    uint64_t frame_offset, frame_size; /* of that frame, in the file */

    struct ZSTD_DCtx_s *decompressor;
    SP_ARRAY(uint8_t) packed, plain;
    size_t packed_at, plain_at;
    uint64_t packed_end; /* in the file */
    bool stops_at_frame;
    SP_ARRAY(uint64_t) keys;
    struct sp_record_history history;
};

/* Checks the header. Gives 0, or a negative errno with the error set. Close the source in either case. */
int sp_source_open(struct sp_source *source, const char *path, struct sp_error *error);

/* False at the end. Passes over types that it does not know. The record's keys or text last until the next
 * call. */
bool sp_source_next(struct sp_source *source, struct sp_record *record);

/* From now on gives the records of the frame at that place, and no others. False if no frame is there. */
bool sp_source_choose_frame(struct sp_source *source, uint64_t offset, size_t size);

/* Calls the latest record invalid, and passes over the rest of its frame. */
void sp_source_reject(struct sp_source *source);

void sp_source_close(struct sp_source *source);

#endif
