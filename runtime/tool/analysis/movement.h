/* What a trace's transfers and messages add up to. Times are seconds, shares run from 0 to 1, and NAN is not
 * known. */
#ifndef SP_TOOL_ANALYSIS_MOVEMENT_H
#define SP_TOOL_ANALYSIS_MOVEMENT_H

#include "tool/analysis/axis.h"
#include "tool/analysis/repeats.h"

struct sp_link_analysis {
    uint32_t source, destination; /* in the profile's memory nodes */
    uint64_t transfers;
    double bytes, refetched, largest;
    double busy;      /* some transfer was queued or under way */
    double rate;      /* bytes in a second of that */
    double share;     /* of the makespan, for which it was busy */
    double both_ways; /* the same, for it or the link back */
    double hidden; /* share of `busy` with a kernel running on the node that it serves, and no wait there */
    double least;  /* that `busy` would be, had each transfer been as quick as the quickest of its size */
    double waited; /* of `busy`, in which a worker waited for data where it arrived, or else where it left */
    double blocking; /* bytes whose queueing held up its thread, as from memory that is not pinned */
    bool exact;      /* the device timed every transfer */
};

#define SP_MOST_MOVED 10

struct sp_moved_data {
    struct sp_data_label label;
    int rank;
    uint64_t transfers;
    int64_t round_trips; /* with a change on both ends of a link; -1 if `refetched` is not known */
    double size, bytes, refetched;
};

/* Zeroed is empty. */
struct sp_movement_analysis {
    SP_ARRAY(struct sp_link_analysis) links; /* in the order of the trace's */
    SP_ARRAY(struct sp_moved_data) most;     /* the data that moved the most bytes, that first */
    size_t data;                             /* that moved at all */
    double bytes, hidden;
    double bounced;                 /* bytes of data that made at least two round trips */
    struct sp_moved_data bounciest; /* that has the most of them */
    double waited;                  /* by workers, while a transfer to or from their node was under way */
    size_t transfers, refetches;    /* of known data; the second repeat unchanged data */
    double refetched;               /* their bytes */
    struct sp_moved_data most_refetched; /* by bytes, if there are any */
    struct sp_repeats messages;
};

/* Gives 0 or -ENOMEM. Free the analysis in either case. */
int sp_measure_movement(struct sp_movement_analysis *analysis, const struct sp_profile *profile,
                        const struct sp_trace *trace, struct sp_axis *axis);
void sp_movement_analysis_free(struct sp_movement_analysis *analysis);

#endif
