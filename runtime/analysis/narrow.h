/*
 * A part of a run, as if a measuring window had been open only then: it has the tasks that ended inside it.
 * Instants, task numbers and stage numbers stay those of the whole run.
 */
#ifndef SP_ANALYSIS_NARROW_H
#define SP_ANALYSIS_NARROW_H

#include "analysis/stages.h"

/* Both instants are inside it. */
struct sp_interval {
    int64_t from, to;
};

/* The interval that holds the tasks of one stage, and no other. */
struct sp_interval sp_stage_interval(const struct sp_stages *stages, size_t place);

/* `stages` are the whole trace's. The part shares its profile. Gives 0 or -ENOMEM; free it in either case. */
int sp_narrow_trace(struct sp_trace *part, const struct sp_trace *whole, const struct sp_stages *stages,
                    struct sp_interval interval);

/* Replaces the profile's figures by the part's, and drops those that a trace lacks. Gives 0 or -ENOMEM. */
int sp_narrow_profile(struct sp_profile *profile, const struct sp_trace *part);

#endif
