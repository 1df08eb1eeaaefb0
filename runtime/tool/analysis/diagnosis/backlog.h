/* What a rank had waiting at each place of the axis, which tells why a worker was idle there. */
#ifndef SP_TOOL_ANALYSIS_DIAGNOSIS_BACKLOG_H
#define SP_TOOL_ANALYSIS_DIAGNOSIS_BACKLOG_H

#include "tool/analysis/diagnosis/analysis.h"

/* Each includes those before it. An idle instant takes its cause from the first one that covers it. */
enum sp_backlog_level {
    SP_BACKLOG_READY,     /* a task was ready */
    SP_BACKLOG_REMOTE,    /* a task lacked only another rank */
    SP_BACKLOG_SUBMITTED, /* a task had been submitted */
    SP_BACKLOG_MESSAGE,   /* a send or a receive was under way */
    SP_BACKLOG_WAIT,      /* the program was inside one of StarPU's waits */
    SP_BACKLOG_LEVELS
};

/* What else held at an instant, which tells whose fault the idleness was. */
enum sp_circumstance {
    SP_WAITING,    /* the program was inside one of StarPU's waits */
    SP_SPAWNING,   /* a running task, or its callback, had yet to submit one */
    SP_SUBMITTING, /* tasks of this measuring window had yet to be submitted */
    SP_WORKING,    /* or had yet to end */
    SP_CIRCUMSTANCES
};

/* Up to `end`, the rank's first unfinished task in the trace was of this iteration and region. */
struct sp_era {
    int64_t end;
    uint32_t iteration, region;
};

struct sp_backlog {
    struct sp_cover levels[SP_BACKLOG_LEVELS]; /* one that would add nothing is empty */
    struct sp_cover circumstances[SP_CIRCUMSTANCES];
    SP_ARRAY(struct sp_cover) ready_for; /* by kind, if there are several: a task was ready that it can run */
    SP_ARRAY(struct sp_era) eras;        /* the last one has no end, iteration or region */
    SP_ARRAY(struct sp_era) stays;       /* the same for the innermost region that the program was in */
    double queued;                       /* seconds from ready to taken, summed over the tasks */
};

/* One for each of the profile's ranks, or NULL without memory. */
struct sp_backlog *sp_backlogs_build(struct sp_analysis *analysis, const struct sp_profile *profile,
                                     const struct sp_trace *trace);
void sp_backlogs_free(struct sp_backlog *backlogs, size_t count);

/*
 * Shares an interval out among the levels, for a worker of that kind. To it, a ready task that it cannot run
 * is merely submitted. The last share is what none of the levels covers.
 */
void sp_backlog_share(struct sp_backlog *backlog, uint32_t kind, int64_t begin, int64_t end,
                      int64_t shares[SP_BACKLOG_LEVELS + 1]);

#endif
