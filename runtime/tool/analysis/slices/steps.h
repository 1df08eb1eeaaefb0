/* What the files of this folder share. Those that give an int give 0 or a negative errno. */
#ifndef SP_TOOL_ANALYSIS_SLICES_STEPS_H
#define SP_TOOL_ANALYSIS_SLICES_STEPS_H

#include "tool/analysis/slices/slices.h"
#include "tool/store/cache.h"

/* Sets the error if memory ran out, and gives the status back. */
int sp_explain_memory(int status, const struct sp_run *run, struct sp_error *error);

/* The stages of these files, whose windows are the outline's. `bursts` are theirs, and stay as they are. */
int sp_stages_of_files(struct sp_stages *stages, const sp_bursts *bursts, const struct sp_indexed_file *files,
                       size_t count);

/* The stages that a large run has after narrowing, cut to its windows. */
int sp_outline_stages(struct sp_stages *stages, const struct sp_run *run);

/* The outline has no task, so its axis is its windows from the first stage to the last. There is one. */
int sp_outline_axis(struct sp_axis *axis, const struct sp_stages *stages, const struct sp_trace *outline);

/* About how many records a large run has in the interval, and how many a slice to be replayed should have. */
double sp_run_weigh(const struct sp_run *run, struct sp_interval interval);
uint64_t sp_records_of_replay(const struct sp_run *run);

enum sp_slice_extra {
    SP_WITH_NOTHING,
    SP_WITH_SAMPLES,
    SP_WITH_WHOLE_SPANS,
    SP_WITH_SURROUNDINGS /* all that meets the interval, cut only to the run's measured time */
};

/* As sp_run_load_slice. */
int sp_load_slice(struct sp_trace *slice, struct sp_profile *profile, const struct sp_run *run,
                  struct sp_interval interval, enum sp_slice_extra extra, struct sp_error *error);

/* The measured time of a large run, cut into slices of all its ranks. */
struct sp_slicing {
    struct sp_extent time;
    sp_instants cuts; /* free them in either case */
    size_t count;
    uint64_t records; /* in a slice, roughly */
};

int sp_slicing_find(struct sp_slicing *slicing, const struct sp_run *run, uint64_t least_records);
struct sp_interval sp_slice_interval(const struct sp_slicing *slicing, size_t place);

/* What decides a slice's sums, on its rank's own axis: the members of struct sp_trace_cut. */
struct sp_slice_key {
    int64_t after, until, last_submit, last_end;
    int64_t continues;
};

/* A slice of one rank, whose sums add up with its neighbours'. */
int sp_load_rank_slice(struct sp_trace *slice, struct sp_profile *profile, const struct sp_indexed_file *file,
                       const struct sp_slice_key *key, struct sp_error *error);

/* The longest paths that end in a slice: by time and by tasks, since its stage began and since the run did.
 */
enum {
    SP_STAGE_TIME,
    SP_STAGE_TASKS,
    SP_RUN_TIME,
    SP_RUN_TASKS,
    SP_PATH_MEASURES
};
struct sp_path_lengths {
    int64_t of[SP_PATH_MEASURES];
};

/* What a rank's slices so far hand on to the next: the longest paths that end at each datum. Zeroed is empty.
 */
struct sp_path_ends {
    struct sp_map places;
    SP_ARRAY(struct sp_datum_paths) data;
};

int sp_continue_paths(struct sp_path_lengths *longest, struct sp_path_ends *ends,
                      const struct sp_analysis *analysis, const struct sp_trace *slice);
void sp_path_ends_free(struct sp_path_ends *ends);

/* One slice of one rank, measured. Its rows are those of the rank's own profile. */
struct sp_slice_summary {
    struct sp_slice_key key;
    uint32_t stage; /* a place among the run's stages, or SP_NONE between two */
    bool is_measured;
    struct sp_path_lengths paths;
    struct sp_bytes sums;
};

struct sp_rank_summary {
    const struct sp_indexed_file *file;
    struct sp_profile profile; /* of that rank alone, unless the run has no other */
    SP_ARRAY(struct sp_slice_summary) slices;
};

/* Takes what it can from the rank's cache, measures the rest on so many threads, and stores the cache. */
int sp_summarise(struct sp_rank_summary *summary, const struct sp_run *run, const struct sp_stages *stages,
                 size_t threads, struct sp_error *error);
void sp_rank_summary_free(struct sp_rank_summary *summary);

static inline const struct sp_profile *sp_summary_profile(const struct sp_rank_summary *summary,
                                                          const struct sp_run *run)
{
    return summary->profile.ranks.count ? &summary->profile : &run->profile;
}

/* In sums.c: a slice's analysis as bytes, and their sum over slices and ranks. */

void sp_put_slice_sums(struct sp_bytes *bytes, struct sp_analysis *analysis, const struct sp_profile *profile,
                       const struct sp_trace *slice);

/* Of the workers' time. Replays also go where kernels run without a pause, since those can be slow too. */
#define SP_LEAST_LOSS 0.05

/* The time that a slice's workers did not spend in kernels. Replays are made where that is. */
struct sp_slice_loss {
    struct sp_interval interval;
    uint32_t stage;
    double weight;
};

struct sp_total {
    struct sp_analysis *analysis; /* with `parts`, if it has several stages */
    struct sp_run *run;
    struct sp_map class_places, bin_places;
    SP_ARRAY(struct sp_time_bin) bins;
    SP_ARRAY(struct sp_slice_loss) losses;
    double lengths[SP_MAX_STAGES + 1]; /* the longest that a rank has of each stage; the last is of the run */
};

int sp_total_add_rank(struct sp_total *total, const struct sp_rank_summary *summary);
void sp_total_close(struct sp_total *total);
void sp_total_free(struct sp_total *total);

/* In judge.c: the accounts and the findings of a closed total. */
int sp_judge_total(const struct sp_total *total, struct sp_error *error);

#endif
