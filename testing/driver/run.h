/* One run of one problem. */
#ifndef SP_DRIVER_RUN_H
#define SP_DRIVER_RUN_H

#include "operations.h"

enum run_kind {
    RUN_WARM_UP, /* outside any measuring window */
    RUN_TIMED,
    RUN_CHECKED
};

struct outcome {
    int result; /* of the kernels */
    double seconds;
    double residual; /* in unit roundoffs; 0 without a check, and on ranks but 0 */
};

/* Collective. */
struct outcome run_problem(struct problem *problem, struct starprof_grid *grid, enum run_kind kind);

/* Gives 0 if the run fits this job's memory and the kernels' limits, else -ENOMEM. */
int run_check_size(const struct problem *problem, enum run_kind kind, struct sp_error *error);

#endif
