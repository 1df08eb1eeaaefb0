/* What the steps of building a plan share. Each step gives 0 or -ENOMEM. */
#ifndef SP_TOOL_ANALYSIS_REPLAY_BUILDER_H
#define SP_TOOL_ANALYSIS_REPLAY_BUILDER_H

#include "tool/analysis/replay/plan.h"

struct sp_plan_builder {
    struct sp_plan *plan;
    const struct sp_schedule *schedule;
    const struct sp_profile *profile;
    const struct sp_trace *trace;
    struct sp_axis axis;   /* a copy, for its cursor */
    struct sp_pair *pairs; /* room to sort the nodes */
};

static inline int64_t sp_plan_place(struct sp_plan_builder *builder, int64_t instant)
{
    return sp_axis_place(&builder->axis, instant);
}

/* The task that a wait needs, or SP_NONE for one that outlasted it. */
static inline uint32_t sp_plan_awaited(const struct sp_trace *trace, const struct sp_wait *wait,
                                       uint32_t which)
{
    uint32_t task = trace->awaited.items[wait->first_awaited + which];
    return trace->tasks.items[task].end <= wait->end ? task : SP_NONE;
}

/* Brings the worker's times around the kernel, as the `count`th sample, into their means. */
static inline void sp_plan_take_means(struct sp_plan_node *mean, const struct sp_plan_node *node,
                                      uint32_t count)
{
    mean->neglect += (node->neglect - mean->neglect) / (float)count;
    mean->hold += (node->hold - mean->hold) / (float)count;
    mean->fetch += (node->fetch - mean->fetch) / (float)count;
    mean->after += (node->after - mean->after) / (float)count;
}

/* Forms the pools, and gives each kernel its worker's time around it. */
int sp_plan_workers(struct sp_plan_builder *builder);

/* Chains what each thread and each task submits, and times the waits. It needs the successors. */
int sp_plan_programs(struct sp_plan_builder *builder);

#endif
