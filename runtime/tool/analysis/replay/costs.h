/* What each node of a plan costs in a scenario, in nanoseconds. */
#ifndef SP_TOOL_ANALYSIS_REPLAY_COSTS_H
#define SP_TOOL_ANALYSIS_REPLAY_COSTS_H

#include "tool/analysis/replay/prediction.h"

/* What a sound run takes to submit a task, to hand it to a worker, or to end it. */
#define SP_USUAL_COST_NS 10000
/* Of the time between two submissions, at most this much is StarPU's, and shrinks with the number of tasks.
 */
#define SP_DEAREST_SUBMISSION_NS 100000

static inline int64_t sp_cost_capped(bool capped, int64_t time)
{
    return capped ? sp_earlier(time, SP_USUAL_COST_NS) : time;
}

static inline int64_t sp_cost_without(int64_t time, float lost)
{
    return sp_later(time - (int64_t)lost, sp_cost_capped(true, time));
}

/* Divides up to `most` of the time by the overhead's divisor. */
static inline int64_t sp_cost_shared(const struct sp_scenario *scenario, const struct sp_plan_node *node,
                                     int64_t time, int64_t most)
{
    if (!scenario->overheads || node->kind != SP_NODE_KERNEL)
        return time;
    int64_t part = sp_earlier(time, most);
    return time - part + (int64_t)((double)part / scenario->overheads[node->kernel]);
}

static inline int64_t sp_cost_of_call(const struct sp_scenario *scenario, const struct sp_plan_node *node,
                                      bool no_pauses)
{
    no_pauses |= node->gap < scenario->least_pause && !node->follows_wait;
    return sp_cost_shared(scenario, node, sp_cost_capped(no_pauses, node->gap), SP_DEAREST_SUBMISSION_NS);
}

static inline bool sp_has_no_pauses(const struct sp_scenario *scenario, uint32_t rank)
{
    return scenario->no_pauses && (!scenario->only_rank || scenario->only_rank - 1 == rank);
}

static inline int64_t sp_cost_of_lag(const struct sp_scenario *scenario, const struct sp_plan_node *node)
{
    return sp_cost_shared(scenario, node,
                          sp_cost_capped(scenario->no_after || scenario->regained, (int64_t)node->lag),
                          SP_LONGEST_DELAY_NS);
}

static inline int64_t sp_cost_before(const struct sp_scenario *scenario, const struct sp_plan_node *node,
                                     uint32_t task)
{
    int64_t neglect = sp_cost_capped(scenario->unpinned, (int64_t)node->neglect);
    int64_t hold = sp_cost_capped(scenario->no_after, (int64_t)node->hold);
    int64_t time = sp_cost_without(neglect + hold, scenario->regained ? scenario->regained[task].before : 0);
    return sp_cost_shared(scenario, node, time, SP_LONGEST_DELAY_NS) +
           (scenario->no_fetch ? 0 : (int64_t)node->fetch);
}

/* `task` is SP_NONE for a node that is no task's own. */
static inline int64_t sp_cost_of_kernel(const struct sp_scenario *scenario, const struct sp_plan_node *node,
                                        uint32_t task)
{
    int64_t time = scenario->times && task != SP_NONE && node->kind == SP_NODE_KERNEL ? scenario->times[task]
                                                                                      : node->time;
    return scenario->speedups ? (int64_t)((double)time / scenario->speedups[node->kernel]) : time;
}

static inline int64_t sp_cost_after(const struct sp_scenario *scenario, const struct sp_plan_node *node,
                                    uint32_t task)
{
    int64_t time =
        sp_cost_without((int64_t)node->after, scenario->regained ? scenario->regained[task].after : 0);
    return sp_cost_shared(scenario, node, sp_cost_capped(scenario->no_after, time), SP_LONGEST_DELAY_NS);
}

/* From when the node lacks nothing until its kernel is ready, or until it ends if it has none. */
static inline int64_t sp_cost_of_delay(const struct sp_plan *plan, const struct sp_scenario *scenario,
                                       uint32_t index)
{
    const struct sp_plan_node *node = &plan->nodes[index];
    if (node->kind <= SP_NODE_REDUCTION)
        return sp_cost_of_lag(scenario, node);
    if (node->kind == SP_NODE_MESSAGE &&
        (scenario->free_messages || (scenario->spared && scenario->spared[index])))
        return 0;
    if (node->kind != SP_NODE_HOLD)
        return node->time;
    uint32_t rank = plan->threads.items[plan->trace->tasks.items[index].thread].rank;
    return sp_cost_capped(sp_has_no_pauses(scenario, rank), node->time);
}

#endif
