/*
 * What each thread of a traced run was doing at any instant.
 *
 * A thread that a kernel starts works for that task. If it outlives the task, and is OpenMP's, it works for
 * whatever its worker runs next. Any other such thread may be in a pool that all workers share, so it counts
 * only while no other kernel is running.
 */
#ifndef SP_TOOL_ANALYSIS_SAMPLES_OWNERS_H
#define SP_TOOL_ANALYSIS_SAMPLES_OWNERS_H

#include "tool/analysis/narrow.h"
#include "tool/analysis/sort.h"

/* Each lane is sorted by its keys, which are instants. */
typedef SP_ARRAY(struct sp_pair) sp_lane;
typedef SP_ARRAY(sp_lane) sp_lanes;

enum sp_lane_kind {
    SP_LANE_TASKS, /* by worker */
    SP_LANE_WAITS, /* these two by thread */
    SP_LANE_REGIONS,
    SP_LANE_WINDOWS, /* the rest by rank, as the profile has them */
    SP_LANE_WORKERS,
    SP_LANE_SUBMITS,
    SP_LANE_STARTS,
    SP_LANE_ENDS,
    SP_LANE_KINDS
};

/* A task that had not ended when its rank last stored its profile. */
struct sp_unfinished {
    struct sp_interval interval;
    uint32_t kernel; /* or SP_NONE */
};

struct sp_owners {
    struct sp_profile *profile;
    const struct sp_trace *trace;
    bool failed; /* out of memory; it stays set */
    struct sp_stages stages;
    sp_lanes lanes[SP_LANE_KINDS];
    SP_ARRAY(uint32_t) outer_spans;            /* by span: the one around it, or SP_NONE */
    SP_ARRAY(bool) is_program;                 /* by thread */
    SP_ARRAY(struct sp_unfinished) unfinished; /* by worker */
    struct sp_map threads;                     /* from a rank and the system's number */
    struct sp_map clocks;                      /* from a rank */
};

/* A thread, as the samples of its process know it. */
struct sp_sampled_thread {
    uint32_t thread; /* in the trace, or SP_NONE */
    bool is_main;
    bool is_openmp; /* it has been seen in an OpenMP library */
    /* The worker that it descends from, and the task in which that started it; either may be SP_NONE. */
    uint32_t worker, task;
};

/* Gives 0 or -ENOMEM. Free them in either case. */
int sp_owners_build(struct sp_owners *owners, struct sp_profile *profile, const struct sp_trace *trace);
void sp_owners_free(struct sp_owners *owners);

/* NULL if the trace lacks the rank. */
const struct sp_rank_clock *sp_owners_clock(const struct sp_owners *owners, int rank);

/* When the rank's last window ended, or INT64_MIN if it has none. */
int64_t sp_owners_end(const struct sp_owners *owners, int rank);

/* The thread with the system's number `id`. `parent` started it at `instant`, or is NULL if that is not
 * known. */
struct sp_sampled_thread sp_owners_thread(const struct sp_owners *owners, int rank, uint32_t id,
                                          const struct sp_sampled_thread *parent, int64_t instant);

/* Fills in whose the sample is, given its instant. False if no window of the rank was open then. */
bool sp_owners_attribute(const struct sp_owners *owners, const struct sp_rank_clock *clock,
                         const struct sp_sampled_thread *thread, struct sp_sample *sample);

/* For the samples of a slice, which cannot tell the run's stages: gives each its period among these. */
void sp_date_samples(struct sp_trace *trace, const struct sp_stages *stages);

#endif
