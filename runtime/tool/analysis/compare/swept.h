/* The accounts of a sweep's configurations, from their stored runs, and how those scale with the workers. */
#ifndef SP_TOOL_ANALYSIS_COMPARE_SWEPT_H
#define SP_TOOL_ANALYSIS_COMPARE_SWEPT_H

#include "tool/analysis/compare/ranking.h"
#include "tool/analysis/compare/scaling.h"
#include "tool/analysis/replay/slowdown.h"

/* Zeroed is empty. */
struct sp_swept {
    SP_ARRAY(struct sp_scaling_point) points;    /* by configuration; one whose runs are gone is empty */
    SP_ARRAY(struct sp_scaling_line) lines;      /* that with the fastest configuration first */
    SP_ARRAY(struct sp_scaling_point *) members; /* of all lines */
    struct sp_findings findings;
    size_t main_line; /* that the finding is about, or else the first */
};

/* Reads the profiles under the sweep's folder, and no trace. Gives 0 or -ENOMEM. Free it in either case. */
int sp_swept_load(struct sp_swept *swept, const struct sp_sweep *sweep, const struct sp_ranking *ranking,
                  const char *folder);
void sp_swept_free(struct sp_swept *swept);

static inline size_t sp_swept_configuration(const struct sp_swept *swept,
                                            const struct sp_scaling_point *point)
{
    return (size_t)(point - swept->points.items);
}

/*
 * The point of the main line whose run a prediction replays: that with the most workers on cores of their
 * own. NULL unless the same ranks did like work on fewer workers too.
 */
const struct sp_scaling_point *sp_swept_replayed_point(const struct sp_swept *swept);

/* What the main line measured, against a run of that point. Gives 0 or -ENOMEM. Free it in either case. */
int sp_swept_slowdown(struct sp_slowdown *slowdown, const struct sp_swept *swept,
                      const struct sp_profile *run);

/* The folder of the configuration's run with the median wall time, in new memory. NULL if there is none. */
char *sp_swept_typical_run(const char *folder, size_t configuration);

#endif
