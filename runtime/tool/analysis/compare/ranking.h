/* The configurations of a sweep, the fastest first, and which of them are really slower than that one. */
#ifndef SP_TOOL_ANALYSIS_COMPARE_RANKING_H
#define SP_TOOL_ANALYSIS_COMPARE_RANKING_H

#include "core/model/moments.h"
#include "tool/model/sweep.h"

#include <stdbool.h>

enum sp_standing {
    SP_STANDING_NONE, /* no run of it succeeded */
    SP_STANDING_FASTEST,
    SP_STANDING_UNTESTED, /* no configuration ran twice */
    SP_STANDING_NOISE,
    SP_STANDING_SLOWER
};

struct sp_ranked {
    size_t configuration;
    struct sp_moments time, wall;         /* of the runs that succeeded */
    struct sp_moments log_time, log_wall; /* their logarithms, as noise grows with a time */
    enum sp_standing standing;
    size_t failures, failed_round; /* the last round, from 0, in which it failed */
    const char *failure;           /* of that round */
    const char *loss;              /* the first finding of most of its runs, or NULL */
    double loss_cost;              /* the mean over those runs */
};

struct sp_ranking {
    bool traced; /* every run that succeeded is: `time` is the makespan, not the wall time */
    size_t measured, slower;
    SP_ARRAY(struct sp_ranked) rows;
    const struct sp_ranked *shorter_wall; /* whose wall time is really below the fastest's, or NULL */
};

/* The ranking points into the sweep. Gives 0 or -ENOMEM. Free its rows in either case. */
int sp_rank_sweep(struct sp_ranking *ranking, const struct sp_sweep *sweep);

#endif
