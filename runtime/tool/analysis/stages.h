/*
 * The stages of a run: a few parts, cut where the graph drains, with like repetitions kept together. A task
 * belongs to the stage in which it ends. stages.c has the rules.
 */
#ifndef SP_TOOL_ANALYSIS_STAGES_H
#define SP_TOOL_ANALYSIS_STAGES_H

#include "tool/model/bursts.h"
#include "tool/model/trace.h"

#define SP_MAX_STAGES 8

/* Instants are the trace's. */
struct sp_stage {
    unsigned number;    /* from 1. A narrowed trace keeps the numbers of the whole one. */
    int64_t submit;     /* of its first task */
    int64_t start, end; /* of its makespan */
    size_t tasks;       /* executed ones; at least one */
};

struct sp_stages {
    struct sp_stage items[SP_MAX_STAGES];
    size_t count;
};

/* Gives 0 or -ENOMEM. Takes time in proportion to the trace. */
int sp_find_stages(struct sp_stages *stages, const struct sp_trace *trace);

/* The same from settled bursts, which it overwrites. */
int sp_stages_of_bursts(struct sp_stages *stages, sp_bursts *bursts);

/* The place in `stages`, which has at least one, of the task's stage. */
static inline size_t sp_stage_of(const struct sp_stages *stages, const struct sp_task *task)
{
    size_t place = 0;
    while (place + 1 < stages->count && task->end > stages->items[place].end)
        place++;
    return place;
}

#endif
