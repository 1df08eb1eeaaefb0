/*
 * A part of a run, as if a measuring window had been open only then: it has the tasks that ended inside it.
 * Instants, task numbers and stage numbers stay those of the whole run.
 */
#ifndef SP_TOOL_ANALYSIS_NARROW_H
#define SP_TOOL_ANALYSIS_NARROW_H

#include "tool/analysis/stages.h"

/* Both instants are inside it. */
struct sp_interval {
    int64_t from, to;
};

/* The interval that holds the tasks of one stage, and no other. */
struct sp_interval sp_stage_interval(const struct sp_stages *stages, size_t place);

/* `stages` are the whole trace's. The part shares its profile. Gives 0 or -ENOMEM; free it in either case. */
int sp_narrow_trace(struct sp_trace *part, const struct sp_trace *whole, const struct sp_stages *stages,
                    struct sp_interval interval);

struct sp_task_links {
    uint32_t submitter, first_edge;
};

/* A stage that spares the copy of its tasks, if they stand side by side in the whole trace. */
struct sp_stage_view {
    struct sp_trace part;
    SP_ARRAY(uint32_t) origins;           /* by task: its index in the whole trace */
    SP_ARRAY(struct sp_task_links) links; /* of the tasks that it shares, as the whole has them */
};

/* Gives 0 or -ENOMEM; close it in either case. Until then nobody may read the whole trace's tasks. */
int sp_stage_view_open(struct sp_stage_view *view, const struct sp_trace *whole,
                       const struct sp_stages *stages, size_t place);
void sp_stage_view_close(struct sp_stage_view *view);

/*
 * Gives the profile the part's wall time, and drops the figures that a trace lacks. Rebuild the others next.
 * Gives 0 or -ENOMEM.
 */
int sp_narrow_profile(struct sp_profile *profile, const struct sp_trace *part);

#endif
