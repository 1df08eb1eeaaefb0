/* Writing out a run of any size, one slice after the other. A small run is its own only slice. */
#ifndef SP_TOOL_ANALYSIS_SLICES_STREAM_H
#define SP_TOOL_ANALYSIS_SLICES_STREAM_H

#include "tool/analysis/slices/slices.h"

#include <stdio.h>

/* A slice as a writer sees it. Nothing in it outlives the writer's call. */
struct sp_piece {
    const struct sp_profile *profile; /* has the rows of the run's, in their places */
    const struct sp_trace *trace;
    struct sp_interval own; /* each instant is one piece's own */
    bool is_first, is_last;
};

static inline struct sp_piece sp_only_piece(const struct sp_profile *profile, const struct sp_trace *trace)
{
    return (struct sp_piece){profile, trace, {INT64_MIN, INT64_MAX}, true, true};
}

static inline bool sp_piece_owns(const struct sp_piece *piece, int64_t instant)
{
    return piece->own.from <= instant && instant <= piece->own.to;
}

struct sp_piece_writer {
    int (*write)(FILE *stream, void *context, const struct sp_piece *piece); /* in the C locale */
    void *context;
    /* A trace has all that meets its piece's time, uncut, and not just the tasks that ended in it. */
    bool needs_surroundings;
    bool needs_samples;
};

/* Gives 0 or a negative errno. Call it right after writing, while errno has the cause of a failure. */
static inline int sp_flush(FILE *stream)
{
    return fflush(stream) == 0 && !ferror(stream) ? 0 : errno ? -errno : -EIO;
}

/*
 * The pieces reach the stream in order of time, while the next are loaded on other threads. Gives 0 or a
 * negative errno, and sets the error only if the run could not be read.
 */
int sp_run_write(FILE *stream, const struct sp_run *run, const struct sp_piece_writer *writer,
                 struct sp_error *error);

#endif
