/* A run of any size, ready for predictions: a small one whole, and of a large one some slices of each stage.
 */
#ifndef SP_TOOL_ANALYSIS_SLICES_REPLAYABLE_H
#define SP_TOOL_ANALYSIS_SLICES_REPLAYABLE_H

#include "tool/analysis/replay/prediction.h"
#include "tool/run/load.h"

struct sp_replayable {
    struct sp_planned_run planned; /* has no slice if the run has no task */
    struct sp_held_slice *held;    /* what the plans point into */
    size_t held_count;
    double covered; /* the share of the makespan that is replayed */
};

/*
 * `overheads` are the scenario's, or NULL. Gives 0, or a negative errno with the error set. Free it in either
 * case, before the run.
 */
int sp_replayable_build(struct sp_replayable *replayable, struct sp_run *run, const double *overheads,
                        struct sp_error *error);
void sp_replayable_free(struct sp_replayable *replayable);

#endif
