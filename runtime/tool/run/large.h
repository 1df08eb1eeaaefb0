/* A trace that is too large to load at once. Its ranks' indexes stand in for it. */
#ifndef SP_TOOL_RUN_LARGE_H
#define SP_TOOL_RUN_LARGE_H

#include "tool/index/part.h"

/* Zeroed is none. */
struct sp_large_trace {
    SP_ARRAY(struct sp_indexed_file) files;
    sp_bursts bursts;    /* of all ranks, inside the windows */
    struct sp_map stale; /* the ranks whose figures are yet to be rebuilt from it */
    bool is_narrowed;    /* the outline is of a part */
};

/*
 * If the files hold more than is loaded at once, indexes them, or reads their cached indexes, and loads the
 * outline. Else it leaves `large` empty and loads nothing. Gives what sp_trace_load does.
 */
int sp_large_trace_open(struct sp_large_trace *large, struct sp_trace *outline, struct sp_profile *profile,
                        const struct sp_trace_file *files, size_t count, struct sp_error *error);
void sp_large_trace_free(struct sp_large_trace *large);

/* The file's path with another extension, or NULL without memory. */
char *sp_path_beside(const struct sp_indexed_file *file, const char *extension);

/* Drops the bursts outside the windows, which a reset has made the run forget. */
void sp_clip_bursts(sp_bursts *bursts, const struct sp_trace *outline);

#endif
