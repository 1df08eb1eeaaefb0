/*
 * What more workers do to the time of each kernel: the account's factor `scaling`, and the finding
 * `contention`. docs/sweep.md defines them. It needs only profiles.
 */
#ifndef SP_TOOL_ANALYSIS_COMPARE_SCALING_H
#define SP_TOOL_ANALYSIS_COMPARE_SCALING_H

#include "core/account/verdict.h"

/* A kernel's tasks on cores. Sums are over the runs. */
struct sp_scaled_kernel {
    double tasks, flops, bytes;
    double time;                  /* less what it was kept off its core */
    double asleep, system;        /* parts of that */
    struct sp_moments logarithms; /* of each run's time for a task */

    /* Against the fewest workers. */
    double slowness; /* NAN unless its work is alike */
    bool is_slowed;  /* by more than noise */
};

/* The runs of one configuration. Zeroed is empty. */
struct sp_scaling_point {
    size_t runs;
    size_t workers, ranks, hosts; /* the workers are those on cores, of all ranks */
    double usable_cores;          /* or NAN */
    double time;                  /* the mean of its runs, which the caller sets */
    struct sp_account account;
    struct sp_names names;
    SP_ARRAY(struct sp_scaled_kernel) kernels; /* by the numbers of their names */
    bool knows_off_core;

    /* What sp_scale_points finds. */
    bool lacks_cores;  /* it has more workers than cores, and their kernels need those */
    bool shares_cores; /* for that or another reason, which explains its slower kernels */
    bool is_contended;
    const struct sp_scaling_point *fewest;
    double scaling;        /* NAN unless most of the work is alike */
    double computing_part; /* the part of that factor which is due to neither sleep nor page faults */
    double cost;           /* of the slower kernels, in a run's seconds of one worker */
};

/* Gives 0 or -ENOMEM. Nothing of the profile is kept. */
int sp_scaling_point_add(struct sp_scaling_point *point, const struct sp_profile *profile);
void sp_scaling_point_free(struct sp_scaling_point *point);

/* NULL if the point did not run it on a core. */
const struct sp_scaled_kernel *sp_scaled_kernel(const struct sp_scaling_point *point, const char *name);

/* Points that differ only in their workers, the fewest first. */
struct sp_scaling_line {
    struct sp_scaling_point **items;
    size_t count;
    bool alternated; /* their runs took turns, so they met the same drift */
};

/* Holds each point against the first. Gives whether any is contended. */
bool sp_scale_points(const struct sp_scaling_line *line);

/* Adds the finding, if a point is contended. Its sentence begins with `opening`. Gives 0 or -ENOMEM. */
int sp_find_contention(struct sp_findings *findings, const struct sp_scaling_line *line, const char *opening);

/* The point's factors. What `scaling` loses is taken out of `computing` and `kernel_speed`. */
struct sp_efficiency sp_scaled_efficiency(const struct sp_scaling_point *point);

#endif
