/* Loading a part of a large trace, through its ranks' indexes. */
#ifndef SP_TOOL_INDEX_PART_H
#define SP_TOOL_INDEX_PART_H

#include "tool/index/index.h"

struct sp_indexed_file {
    int rank;
    char *path;
    uint64_t stamp; /* of the file when it was indexed */
    struct sp_index index;
    struct sp_rank_clock clock; /* once the outline is loaded */
    uint32_t first_number;      /* users know a task by this, plus the place of its record in the file */
};

/* The most records that are loaded at once, and the usual number in a slice. STARPROF_SLICE sets both. */
uint64_t sp_most_records(void);
uint64_t sp_slice_records(void);

/*
 * Loads what holds for the whole run, and no task: the windows, the threads and the flags, and the profile's
 * rows and notes. It sets the files' clocks and numbers, and `stale` (if not NULL) gains the ranks whose
 * figures are to be rebuilt. Gives what sp_trace_load does.
 */
int sp_load_outline(struct sp_trace *trace, struct sp_map *stale, struct sp_profile *profile,
                    struct sp_indexed_file *files, size_t count, struct sp_error *error);

/*
 * Loads all that meets an interval of the files' axis, or its margin, with the whole run's windows. `future`
 * is of the tasks after those. Without `names_sites`, no binary is opened and no task has its call's site.
 */
int sp_load_part(struct sp_trace *trace, struct sp_future *future, struct sp_profile *profile,
                 const struct sp_indexed_file *files, size_t count, struct sp_extent interval,
                 bool names_sites, struct sp_error *error);

typedef SP_ARRAY(int64_t) sp_instants;

/*
 * Appends instants inside the interval, in order, with about `weight` records between neighbours. Gives 0 or
 * -ENOMEM.
 */
int sp_find_cuts(sp_instants *cuts, const struct sp_indexed_file *files, size_t count,
                 struct sp_extent interval, uint64_t weight);

/* About how many records end in the interval. */
double sp_weigh_part(const struct sp_indexed_file *files, size_t count, struct sp_extent interval);

/*
 * Of the ends of tasks that the indexes know in the interval, the nearest to the instant; or else the
 * interval's end. Weights cannot tell: they spread a frame's records over any pause in it.
 */
int64_t sp_nearest_task_end(const struct sp_indexed_file *files, size_t count, struct sp_extent interval,
                            int64_t instant);

/* The settled bursts of these files together, on their axis. Gives 0 or -ENOMEM. */
int sp_gather_bursts(sp_bursts *bursts, const struct sp_indexed_file *files, size_t count);

#endif
