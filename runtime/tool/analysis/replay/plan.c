/* A plan's graph: a node for each task, one for each reduction, and the edges turned forwards. */
#include "tool/analysis/replay/builder.h"

#include <string.h>
#include <sys/mman.h>

static const uint8_t node_kinds[] = {
    [SP_TASK_EXECUTED] = SP_NODE_KERNEL, [SP_TASK_CONTROL] = SP_NODE_LINK,
    [SP_TASK_ACQUIRE] = SP_NODE_HOLD,    [SP_TASK_SEND] = SP_NODE_MESSAGE,
    [SP_TASK_RECEIVE] = SP_NODE_MESSAGE,
};

/* The recorded instant from which a task lacked nothing, and the callbacks that its release may have
 * followed. */
struct release {
    int64_t instant, after;
};

static void note_cause(struct release *release, const struct sp_task *cause)
{
    if (cause && cause->end >= release->instant)
        *release = (struct release){cause->end, cause->after};
}

static void time_task(struct sp_plan_builder *builder, size_t index, struct release release)
{
    const struct sp_task *task = &builder->trace->tasks.items[index];
    size_t count;
    const uint32_t *predecessors = sp_trace_predecessors(builder->trace, index, &count);
    for (size_t i = 0; i < count; i++)
        note_cause(&release, &builder->trace->tasks.items[predecessors[i]]);
    int64_t unblocked = sp_plan_place(builder, release.instant);

    struct sp_plan_node *node = &builder->plan->nodes[index];
    *node = (struct sp_plan_node){.kernel = task->kernel,
                                  .worker = task->worker,
                                  .next = SP_NONE,
                                  .first_child = SP_NONE,
                                  .kind = node_kinds[task->kind],
                                  .pinned = task->pinned,
                                  .has_team = task->team != 0};
    if (task->kind != SP_TASK_EXECUTED) {
        node->time = sp_later(0, sp_plan_place(builder, task->end) - unblocked);
        return;
    }
    int64_t lag = sp_later(0, sp_plan_place(builder, task->ready) - unblocked);
    node->lag = (float)sp_earlier(lag, SP_LONGEST_DELAY_NS + release.after);
    node->time = sp_task_time(&builder->schedule->kinds, builder->trace, index);
}

/* A task that commutes became ready only when the one before it had let go of the handle. */
static int time_tasks(struct sp_plan_builder *builder)
{
    struct sp_plan *plan = builder->plan;
    const struct sp_trace *trace = builder->trace;
    const struct sp_task **holders = calloc((size_t)trace->group_count + 1, sizeof(void *));
    int status = holders ? 0 : -ENOMEM;
    for (size_t i = 0, at = 0; !status && i < trace->tasks.count; i++) {
        const struct sp_task *task = &trace->tasks.items[i];
        struct release release = {task->submit, 0};
        size_t first_role = at;
        bool commutes = false;
        for (; at < trace->roles.count && trace->roles.items[at].task == i; at++) {
            const struct sp_role *role = &trace->roles.items[at];
            if (role->kind != SP_ROLE_COMMUTES || task->kind != SP_TASK_EXECUTED)
                continue;
            note_cause(&release, holders[role->group]);
            holders[role->group] = task;
            commutes = true;
        }
        time_task(builder, i, release);
        plan->nodes[i].commutes = commutes;
        if (commutes && !(status = sp_array_extend(&plan->first_role, trace->tasks.count)))
            plan->first_role.items[i] = (uint32_t)first_role;
    }
    free(holders);
    return status;
}

/* The node of a merged task holds the node that stands for it in `next`. */
static void merge_combiner(struct sp_plan *plan, struct sp_plan_reduction *reduction, uint32_t group,
                           uint32_t task)
{
    struct sp_plan_node *node = &plan->nodes[task];
    uint32_t count = ++reduction->combiners;
    reduction->lag = sp_earlier(count > 1 ? reduction->lag : INT64_MAX, (int64_t)node->lag);
    reduction->begun =
        sp_earlier(count > 1 ? reduction->begun : INT64_MAX, plan->trace->tasks.items[task].ready);
    if (count <= 1) {
        reduction->node = task;
        node->kind = SP_NODE_REDUCTION;
        node->commutes = node->has_team = node->pinned = false;
        plan->first_role.items[task] = group;
        return;
    }
    struct sp_plan_node *mean = &plan->nodes[reduction->node];
    mean->time += (node->time - mean->time) / count;
    sp_plan_take_means(mean, node, count);
    node->kind = SP_NODE_MERGED;
    node->next = reduction->node;
}

/* Backwards, so that a reduction's node is its last task, which stands after all that they depend on. */
static int merge_reductions(struct sp_plan_builder *builder)
{
    struct sp_plan *plan = builder->plan;
    const struct sp_trace *trace = builder->trace;
    for (size_t at = trace->roles.count; at-- > 0;) {
        const struct sp_role *role = &trace->roles.items[at];
        if (role->kind == SP_ROLE_COMMUTES)
            continue;
        if (sp_array_extend(&plan->reductions, trace->group_count) ||
            sp_array_extend(&plan->first_role, trace->tasks.count))
            return -ENOMEM;
        struct sp_plan_reduction *reduction = &plan->reductions.items[role->group];
        if (role->kind == SP_ROLE_CONTRIBUTES) {
            reduction->contributors++;
            reduction->contributed = sp_later(reduction->contributed, trace->tasks.items[role->task].end);
        } else if (plan->nodes[role->task].kind == SP_NODE_KERNEL) {
            merge_combiner(plan, reduction, role->group, role->task);
        }
    }
    return 0;
}

static uint32_t node_of(const struct sp_plan *plan, uint32_t task)
{
    return plan->reductions.count && plan->nodes[task].kind == SP_NODE_MERGED ? plan->nodes[task].next : task;
}

static inline void add_edge(struct sp_plan *plan, uint32_t from, uint32_t to)
{
    from = node_of(plan, from);
    plan->successors.items[--plan->first_successor.items[from]] = to;
    plan->needs.items[to] += from != to;
}

static inline void count_edge(struct sp_plan *plan, uint32_t from, uint32_t to)
{
    (void)to;
    plan->first_successor.items[node_of(plan, from)]++;
}

static void visit_waits(struct sp_plan *plan, void (*visit)(struct sp_plan *, uint32_t from, uint32_t to))
{
    const struct sp_trace *trace = plan->trace;
    for (size_t i = trace->waits.count; i-- > 0;) {
        for (uint32_t j = 0; j < trace->waits.items[i].awaited_count; j++) {
            uint32_t task = sp_plan_awaited(trace, &trace->waits.items[i], j);
            if (task != SP_NONE)
                visit(plan, task, (uint32_t)(trace->tasks.count + i));
        }
    }
}

static int link_successors(struct sp_plan_builder *builder)
{
    struct sp_plan *plan = builder->plan;
    const struct sp_trace *trace = builder->trace;
    if (sp_array_extend(&plan->first_successor, plan->node_count + 1))
        return -ENOMEM;
    visit_waits(plan, count_edge);
    SP_EACH (edge, trace->edges)
        count_edge(plan, *edge, SP_NONE);
    uint32_t edges = 0;
    SP_EACH (first, plan->first_successor)
        *first = edges += *first;
    if (sp_array_extend(&plan->successors, edges))
        return -ENOMEM;
    /* Backwards, so that each node's successors ascend. */
    visit_waits(plan, add_edge);
    for (size_t i = trace->tasks.count, edge = trace->edges.count; i-- > 0;)
        for (uint32_t to = node_of(plan, (uint32_t)i); edge > trace->tasks.items[i].first_edge;)
            add_edge(plan, trace->edges.items[--edge], to);
    return 0;
}

/* A replay jumps about in these arrays, and huge pages spare it most misses of the address cache. */
static void *allocate(size_t count, size_t item_size)
{
    const size_t huge_page = 2 << 20, size = count * item_size,
                 alignment = size >= huge_page ? huge_page : 64;
    void *memory;
    if (posix_memalign(&memory, alignment, size))
        return NULL;
    if (alignment == huge_page)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

int sp_plan_build(struct sp_plan *plan, const struct sp_schedule *schedule, const struct sp_profile *profile,
                  const struct sp_trace *trace)
{
    static int (*const steps[])(struct sp_plan_builder *) = {time_tasks, sp_plan_workers, merge_reductions,
                                                             link_successors, sp_plan_programs};
    size_t count = trace->tasks.count + trace->waits.count;
    *plan = (struct sp_plan){
        .trace = trace, .schedule = schedule, .rank_count = schedule->rank_count, .node_count = count};
    if (count >= SP_NONE || trace->edges.count + trace->awaited.count >= SP_NONE)
        return -ENOMEM;
    _Static_assert(sizeof *plan->nodes == 64 && sizeof *plan->states == sizeof(struct sp_pair),
                   "as documented");
    plan->nodes = allocate(count, sizeof *plan->nodes);
    plan->states = allocate(count, sizeof *plan->states);
    if (!plan->nodes || !plan->states || sp_array_extend(&plan->needs, count))
        return -ENOMEM;
    memset(plan->nodes + trace->tasks.count, 0, trace->waits.count * sizeof *plan->nodes);
    /* No replay needs the states yet, so their memory serves for sorting. */
    struct sp_plan_builder builder = {plan, schedule, profile, trace, schedule->axis, (void *)plan->states};
    int status = 0;
    for (size_t i = 0; !status && i < SP_LENGTH(steps); i++)
        status = steps[i](&builder);
    return status;
}

void sp_plan_free(struct sp_plan *plan)
{
    free(plan->nodes);
    free(plan->states);
    sp_array_free(&plan->needs);
    sp_array_free(&plan->first_successor);
    sp_array_free(&plan->successors);
    sp_array_free(&plan->first_role);
    sp_array_free(&plan->threads);
    sp_array_free(&plan->quotas);
    sp_array_free(&plan->limits);
    sp_array_free(&plan->reductions);
    sp_array_free(&plan->pools);
    sp_array_free(&plan->pool_index);
    sp_array_free(&plan->typical);
    sp_array_free(&plan->pool_members);
    *plan = (struct sp_plan){0};
}
