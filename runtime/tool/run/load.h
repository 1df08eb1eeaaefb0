/* Opening a stored run. */
#ifndef SP_TOOL_RUN_LOAD_H
#define SP_TOOL_RUN_LOAD_H

#include "tool/run/large.h"

/* A stored run in memory, its ranks merged. Zeroed is empty. */
struct sp_run {
    char *folder;
    size_t run_count; /* the runs that there were to choose from */
    struct sp_profile profile;
    struct sp_trace trace; /* of a large run, only the outline: see analysis/slices */
    bool traced;           /* the trace is loaded */
    struct sp_large_trace large;
};

static inline bool sp_run_is_large(const struct sp_run *run)
{
    return run->large.files.count;
}

/* Ranges of ranks. None stands for all. */
typedef SP_ARRAY(struct sp_extent) sp_rank_choice;

enum sp_trace_need {
    SP_TRACE_IF_INCOMPLETE, /* only for the figures of ranks that were killed */
    SP_TRACE_IF_LARGE,      /* only its outline */
    SP_TRACE_IF_STORED,
    SP_TRACE_REQUIRED
};

/*
 * Loads what the path stands for: a folder's newest run, a run folder, or the run that a rank's file is part
 * of. What is missing or damaged is named in a note, and leaves the run incomplete. Fails if nothing can be
 * read, or if a file has a newer format or is from another run. Gives 0 or a negative errno. Free the run in
 * either case.
 */
int sp_run_load(struct sp_run *run, const char *path, enum sp_trace_need need, struct sp_error *error);
int sp_run_load_ranks(struct sp_run *run, const char *path, enum sp_trace_need need,
                      const sp_rank_choice *choice, struct sp_error *error);
void sp_run_free(struct sp_run *run);

/* Adds one rank's stored figures. Gives 0 or a negative errno. */
int sp_run_add_rank(const char *folder, int rank, struct sp_profile *profile, struct sp_error *error);

/* Whether every rank is there, and ended. */
bool sp_run_is_complete(const struct sp_run *run);

/* Only sets `folder` and `run_count`. */
int sp_run_find(struct sp_run *run, const char *path, struct sp_error *error);

/* The ranks' files with this extension, such as "trace". Gives 0 or a negative errno; free them in either
 * case. */
typedef SP_ARRAY(struct sp_trace_file) sp_trace_files;
int sp_run_list_files(const char *folder, const char *extension, sp_trace_files *files);
void sp_run_free_files(sp_trace_files *files);

/* The bytes that those files take on disk. */
uint64_t sp_run_size(const char *folder, const char *extension);

#endif
