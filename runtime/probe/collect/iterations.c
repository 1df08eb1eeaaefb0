#include "probe/collect/iterations.h"

#include "probe/bridges/bridge.h"
#include "probe/collect/dropped.h"
#include "probe/collect/runtime.h"
#include "probe/collect/switch.h"

#include <starprof.h>

int sp_iteration_push(unsigned long number)
{
    struct sp_thread *thread = sp_thread();
    if (!thread)
        return sp_status_without_thread();
    uint64_t depth = thread->iteration_depth;
    if (!depth) {
        struct sp_labels labels = {SP_NONE, SP_NONE};
        thread->iterating_task = sp_runtime_current_task(&labels);
        thread->inherited_iteration = labels.iteration;
    }
    uint32_t outer = depth ? sp_iteration_innermost(thread) : thread->inherited_iteration;

    /* A dropped iteration stands for the one around it, and takes those inside it along. */
    bool inside_dropped =
        depth && outer == (depth > 1 ? thread->iterations[(depth - 2) % SP_MAX_ITERATION_DEPTH]
                                     : thread->inherited_iteration);
    uint32_t iteration =
        depth >= SP_MAX_ITERATION_DEPTH || inside_dropped ? SP_NONE : sp_registry_iteration(outer, number);
    if (depth < SP_MAX_ITERATION_DEPTH)
        thread->iterations[depth] = iteration == SP_NONE ? outer : iteration;
    if (depth < SP_MAX_ITERATION_DEPTH &&
        atomic_load_explicit(&sp_switch.regions_are_announced, memory_order_relaxed)) {
        thread->bridged_iterations |= 1U << depth;
        sp_bridges_begin_iteration(number);
    }
    thread->iteration_depth++;
    if (iteration != SP_NONE)
        return 0;
    sp_dropped_add(SP_DROPPED_ITERATION, 1);
    return -EOVERFLOW;
}

bool sp_iteration_pop(void)
{
    struct sp_thread *thread = sp_this_thread;
    if (!thread || !thread->iteration_depth)
        return false;
    uint64_t depth = --thread->iteration_depth;
    if (depth < SP_MAX_ITERATION_DEPTH && thread->bridged_iterations & 1U << depth) {
        thread->bridged_iterations &= ~(1U << depth);
        sp_bridges_end_iteration();
    }
    return true;
}

int starprof_iteration_push(unsigned long iteration)
{
    sp_runtime_iteration_push(iteration);
    return sp_iteration_push(iteration);
}

int starprof_iteration_pop(void)
{
    if (!sp_iteration_pop() && sp_is_on()) {
        sp_warn_once("starprof_iteration_pop has no push before it on this thread, and is ignored");
        return -EINVAL;
    }
    sp_runtime_iteration_pop();
    return 0;
}
