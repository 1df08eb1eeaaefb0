/* Turns a trace into a graph that can be replayed: recorded instants become delays after their causes. */
#include "analysis/replay/prediction.h"

#include <string.h>

/* A longer delay around a task is no cost of the runtime, but a pause or a dependency that is not known. */
#define LONGEST_DELAY_NS 1000000

struct builder {
    struct sp_plan *plan;
    const struct sp_schedule *schedule;
    const struct sp_profile *profile;
    const struct sp_trace *trace;
    struct sp_axis axis; /* a copy, for its cursor */
};

static int64_t place(struct builder *builder, int64_t instant)
{
    return sp_axis_place(&builder->axis, instant);
}

static int64_t delay(int64_t from, int64_t to)
{
    return sp_earlier(sp_later(to - from, 0), LONGEST_DELAY_NS);
}

static const char *resized_kind(const struct sp_schedule *schedule, const struct sp_profile *profile)
{
    const char *kind = NULL;
    for (size_t i = 0; i < schedule->workers.count; i++) {
        const char *own = sp_worker_kind(&profile->workers.items[i]);
        if (schedule->workers.items[i].tasks && (!kind || strcmp(own, "CPU") == 0))
            kind = own;
    }
    return kind ? kind : "CPU";
}

static int make_pools(struct builder *builder)
{
    struct sp_plan *plan = builder->plan;
    struct sp_names kinds = {0};
    struct sp_map index = {0};
    plan->kind = resized_kind(builder->schedule, builder->profile);
    int status = sp_array_extend(&plan->pool_of_worker, builder->schedule->workers.count);
    for (size_t i = 0; !status && i < plan->pool_of_worker.count; i++) {
        uint32_t rank = builder->schedule->workers.items[i].rank;
        if (rank == SP_NONE)
            continue;
        const char *name = sp_worker_kind(&builder->profile->workers.items[i]);
        uint32_t kind = sp_names_intern(&kinds, name), at = sp_map_get(&index, sp_map_pair(rank, kind));
        if (at == SP_NONE) {
            at = (uint32_t)plan->pools.count;
            if (kind == SP_NONE || sp_array_extend(&plan->pools, plan->pools.count + 1) ||
                sp_map_put(&index, sp_map_pair(rank, kind), at)) {
                status = -ENOMEM;
                break;
            }
            plan->pools.items[at] =
                (struct sp_plan_pool){.rank = rank, .resized = strcmp(name, plan->kind) == 0};
        }
        struct sp_plan_pool *pool = &plan->pools.items[plan->pool_of_worker.items[i] = at];
        if (++pool->workers > plan->workers && pool->resized)
            plan->workers = pool->workers;
    }
    sp_map_free(&index);
    sp_names_free(&kinds);
    return status;
}

static void time_tasks(struct builder *builder)
{
    const struct sp_trace *trace = builder->trace;
    for (size_t i = 0; i < trace->tasks.count; i++) {
        const struct sp_task *task = &trace->tasks.items[i];
        struct sp_plan_node *node = &builder->plan->nodes.items[i];
        size_t count;
        const uint32_t *predecessors = sp_trace_predecessors(trace, i, &count);
        int64_t unblocked = task->submit;
        for (size_t j = 0; j < count; j++)
            unblocked = sp_later(unblocked, trace->tasks.items[predecessors[j]].end);
        unblocked = place(builder, unblocked);

        node->submit = place(builder, task->submit);
        if (task->submitter != SP_NONE)
            node->submit =
                sp_later(0, node->submit - place(builder, trace->tasks.items[task->submitter].start));
        node->lag = task->kind == SP_TASK_EXECUTED ? delay(unblocked, place(builder, task->ready))
                                                   : sp_later(0, place(builder, task->end) - unblocked);
    }
}

/* A task holds its worker from when both were available, so the scheduler's own time is replayed too. */
static void time_workers(struct builder *builder)
{
    const struct sp_schedule *schedule = builder->schedule;
    SP_EACH (worker, schedule->workers) {
        int64_t free_from = 0;
        for (size_t at = worker->first; at < worker->first + worker->tasks; at++) {
            sp_prefetch_task(schedule, builder->trace, at);
            const struct sp_task *task = &builder->trace->tasks.items[schedule->order.items[at]];
            int64_t available = sp_later(free_from, place(builder, task->ready));
            int64_t taken = sp_later(available, place(builder, task->start - task->before));
            int64_t hold = delay(available, taken) + sp_later(0, place(builder, task->start) - taken);
            builder->plan->nodes.items[schedule->order.items[at]].hold =
                (uint32_t)sp_earlier(hold, UINT32_MAX);
            free_from = sp_later(free_from, place(builder, task->end + task->after));
        }
    }
}

/* The wait's tasks, less any that outlasted it. */
static uint32_t awaited_task(const struct sp_trace *trace, const struct sp_wait *wait, uint32_t which)
{
    uint32_t task = trace->awaited.items[wait->first_awaited + which];
    return trace->tasks.items[task].end <= wait->end ? task : SP_NONE;
}

static int time_waits(struct builder *builder)
{
    struct sp_plan *plan = builder->plan;
    const struct sp_trace *trace = builder->trace;
    for (size_t i = 0; i < trace->waits.count; i++) {
        const struct sp_wait *wait = &trace->waits.items[i];
        int64_t unblocked = wait->begin;
        for (uint32_t j = 0; j < wait->awaited_count; j++)
            if (awaited_task(trace, wait, j) != SP_NONE)
                unblocked = sp_later(unblocked, trace->tasks.items[awaited_task(trace, wait, j)].end);
        uint32_t node = (uint32_t)(trace->tasks.count + i);
        plan->wait_ends.items[i] = place(builder, wait->end);
        plan->nodes.items[node] =
            (struct sp_plan_node){.submit = place(builder, wait->begin),
                                  .lag = sp_later(0, plan->wait_ends.items[i] - place(builder, unblocked))};

        uint32_t rank = sp_rank_place(builder->profile, trace->threads.items[wait->thread].rank);
        if (rank == SP_NONE || (wait->kind != SP_WAIT_ALL && wait->kind != SP_WAIT_THROTTLE))
            continue;
        struct sp_plan_quota *quota = sp_array_push(&plan->quotas);
        if (!quota)
            return -ENOMEM;
        *quota = (struct sp_plan_quota){.rank = rank, .node = node};
    }
    return 0;
}

static int compare_quotas(const void *left, const void *right)
{
    const struct sp_plan_quota *a = left, *b = right;
    return a->rank != b->rank ? SP_COMPARE(a->rank, b->rank) : SP_COMPARE(a->tasks, b->tasks);
}

/* A wait for all tasks, or for all but a few, needs as many to have ended as had in the run. */
static int set_quotas(struct builder *builder)
{
    struct sp_plan *plan = builder->plan;
    const struct sp_trace *trace = builder->trace;
    if (!plan->quotas.count)
        return 0;
    struct sp_cover *ends = calloc(plan->rank_count, sizeof *ends); /* used only to sort and seek */
    int status = ends ? 0 : -ENOMEM;
    for (size_t i = 0; !status && i < trace->tasks.count; i++) {
        const struct sp_task *task = &trace->tasks.items[i];
        if (task->kind != SP_TASK_EXECUTED)
            continue;
        struct sp_pair *end =
            sp_array_push(&ends[builder->schedule->workers.items[task->worker].rank].pieces);
        if (end)
            end->key = task->end;
        status = end ? 0 : -ENOMEM;
    }
    for (size_t rank = 0; !status && rank < plan->rank_count; rank++)
        status = sp_sort_pairs(ends[rank].pieces.items, ends[rank].pieces.count);
    for (size_t i = 0; !status && i < plan->quotas.count; i++) {
        struct sp_plan_quota *quota = &plan->quotas.items[i];
        struct sp_plan_node *node = &plan->nodes.items[quota->node];
        const struct sp_wait *wait = &trace->waits.items[quota->node - trace->tasks.count];
        quota->tasks = (uint32_t)sp_cover_seek(&ends[quota->rank], wait->end);
        if (quota->tasks) {
            int64_t met = place(builder, sp_cover_begin(&ends[quota->rank], quota->tasks - 1));
            node->lag = sp_earlier(node->lag, place(builder, wait->end) - met);
        }
        node->needs++;
    }
    sp_array_sort(&plan->quotas, compare_quotas);
    for (size_t rank = 0; ends && rank < plan->rank_count; rank++)
        sp_cover_free(&ends[rank]);
    free(ends);
    return status;
}

/* Called twice for each edge: first to count, then to fill in. */
static void add_edge(struct sp_plan *plan, uint32_t from, size_t to)
{
    if (plan->successors.count) {
        plan->successors.items[--plan->first_successor.items[from]] = (uint32_t)to;
    } else {
        plan->first_successor.items[from]++;
        plan->nodes.items[to].needs++;
    }
}

static void add_edges(struct sp_plan *plan, const struct sp_trace *trace)
{
    for (size_t i = 0; i < trace->tasks.count; i++) {
        size_t count;
        const uint32_t *predecessors = sp_trace_predecessors(trace, i, &count);
        for (size_t j = 0; j < count; j++)
            add_edge(plan, predecessors[j], i);
    }
    for (size_t i = 0; i < trace->waits.count; i++)
        for (uint32_t j = 0; j < trace->waits.items[i].awaited_count; j++)
            if (awaited_task(trace, &trace->waits.items[i], j) != SP_NONE)
                add_edge(plan, awaited_task(trace, &trace->waits.items[i], j), trace->tasks.count + i);
}

static int link_successors(struct sp_plan *plan, const struct sp_trace *trace)
{
    add_edges(plan, trace);
    size_t edges = 0;
    SP_EACH (first, plan->first_successor)
        *first = edges += *first;
    if (sp_array_extend(&plan->successors, edges))
        return -ENOMEM;
    add_edges(plan, trace);
    return 0;
}

/* Chains what each thread, and each task, submits and waits for. A wait takes its turn when it ends. */
static int link_programs(struct sp_plan *plan, const struct sp_trace *trace)
{
    size_t tasks = trace->tasks.count, waits = trace->waits.count;
    struct sp_pair *turns = calloc(tasks + waits + 1, sizeof *turns);
    if (!turns)
        return -ENOMEM;
    for (size_t i = 0; i < waits; i++)
        turns[i] = (struct sp_pair){trace->waits.items[i].end, (int64_t)(tasks + i)};
    for (size_t i = 0; i < tasks; i++)
        turns[waits + i] = (struct sp_pair){trace->tasks.items[i].submit, (int64_t)i};
    int status = sp_sort_pairs(turns, tasks + waits);
    SP_EACH (first, plan->first_of_thread)
        *first = SP_NONE;
    SP_EACH (node, plan->nodes)
        node->first_child = SP_NONE;
    for (size_t i = tasks + waits; i-- > 0;) {
        uint32_t node = (uint32_t)turns[i].value, *first;
        if (node >= tasks)
            first = &plan->first_of_thread.items[trace->waits.items[node - tasks].thread];
        else if (trace->tasks.items[node].submitter == SP_NONE)
            first = &plan->first_of_thread.items[trace->tasks.items[node].thread];
        else
            first = &plan->nodes.items[trace->tasks.items[node].submitter].first_child;
        plan->nodes.items[node].next = *first;
        plan->nodes.items[node].needs++;
        *first = node;
    }
    free(turns);
    return status;
}

int sp_plan_build(struct sp_plan *plan, const struct sp_schedule *schedule, const struct sp_profile *profile,
                  const struct sp_trace *trace)
{
    *plan = (struct sp_plan){.trace = trace, .rank_count = schedule->rank_count};
    struct builder builder = {plan, schedule, profile, trace, schedule->axis};
    size_t nodes = trace->tasks.count + trace->waits.count;
    if (sp_array_extend(&plan->nodes, nodes) || sp_array_extend(&plan->first_successor, nodes + 1) ||
        sp_array_extend(&plan->first_of_thread, trace->threads.count) ||
        sp_array_extend(&plan->wait_ends, trace->waits.count) || make_pools(&builder))
        return -ENOMEM;
    time_tasks(&builder);
    time_workers(&builder);
    if (time_waits(&builder) || set_quotas(&builder) || link_programs(plan, trace))
        return -ENOMEM;
    return link_successors(plan, trace);
}

void sp_plan_free(struct sp_plan *plan)
{
    sp_array_free(&plan->nodes);
    sp_array_free(&plan->first_successor);
    sp_array_free(&plan->successors);
    sp_array_free(&plan->first_of_thread);
    sp_array_free(&plan->wait_ends);
    sp_array_free(&plan->quotas);
    sp_array_free(&plan->pools);
    sp_array_free(&plan->pool_of_worker);
}
