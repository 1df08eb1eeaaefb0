/* The program's side of a plan: who submits each task and when, and what each wait needs. */
#include "tool/analysis/replay/builder.h"

/* Tasks stand in the order of their starts, and a processor cannot foresee that of their submissions. */
#define PREFETCHED_TURNS 12

static void prefetch(const struct sp_plan_builder *builder, uint32_t node)
{
    if (node >= builder->trace->tasks.count)
        return;
    const struct sp_task *task = &builder->trace->tasks.items[node];
    __builtin_prefetch(&task->submit);
    __builtin_prefetch(&task->thread);
    __builtin_prefetch(&task->added);
    __builtin_prefetch(&builder->plan->nodes[node]);
    __builtin_prefetch(&builder->plan->needs.items[node]);
}

/* The task that the worker had begun last by that instant, or SP_NONE. */
static uint32_t task_on(const struct sp_plan_builder *builder, uint32_t worker, int64_t instant)
{
    const struct sp_worker_schedule *own = &builder->schedule->workers.items[worker];
    const uint32_t *order = builder->schedule->order.items + own->first;
    size_t low = 0, high = own->tasks;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (builder->trace->tasks.items[order[middle]].start < instant)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? order[low - 1] : SP_NONE;
}

/* A call of the program, or of a task's kernel or callback. */
struct call {
    int64_t instant;
    uint32_t thread, submitter;
};

static struct call call_of(const struct sp_plan_builder *builder, uint32_t node)
{
    const struct sp_trace *trace = builder->trace;
    if (node >= trace->tasks.count) {
        const struct sp_wait *wait = &trace->waits.items[node - trace->tasks.count];
        return (struct call){wait->begin, wait->thread, SP_NONE};
    }
    const struct sp_task *task = &trace->tasks.items[node];
    struct call call = {task->submit, task->thread, task->submitter};
    /* What caused this task of StarPU's is not known, as in an import, so it may fill any gap. */
    if (task->added && builder->plan->nodes[node].kind == SP_NODE_KERNEL && call.submitter == SP_NONE)
        return (struct call){builder->axis.begin, task->thread, SP_NONE};
    uint32_t worker = trace->threads.items[task->thread].worker;
    if (call.submitter == SP_NONE && worker != SP_NONE)
        call.submitter = task_on(builder, worker, task->submit);
    if (call.submitter != SP_NONE && builder->plan->nodes[call.submitter].kind == SP_NODE_MERGED)
        call.submitter = builder->plan->nodes[call.submitter].next;
    return call;
}

/*
 * StarPU finishes a reduction when something else wants the handle, so that call counts as the submission.
 * With no such call in the trace, the thread is SP_NONE unless it is the program's own.
 */
static struct call cause_of(const struct sp_plan_builder *builder, uint32_t index)
{
    const struct sp_plan *plan = builder->plan;
    const struct sp_plan_node *node = &plan->nodes[index];
    if (node->kind != SP_NODE_REDUCTION)
        return call_of(builder, index);
    const struct call none = {INT64_MAX, SP_NONE, SP_NONE};
    struct call first = none, own = call_of(builder, index);
    for (uint32_t at = plan->first_successor.items[index]; at < plan->first_successor.items[index + 1];
         at++) {
        struct call call =
            plan->successors.items[at] == index ? none : call_of(builder, plan->successors.items[at]);
        first = call.instant < first.instant ? call : first;
    }
    return first.thread == SP_NONE && own.submitter == SP_NONE ? own : first;
}

/* StarPU takes a while to make and submit a reduction's tasks. */
static void time_reduction(struct sp_plan *plan, uint32_t index, int64_t caused)
{
    const struct sp_plan_reduction *reduction = &plan->reductions.items[plan->first_role.items[index]];
    int64_t lag = reduction->begun - sp_later(reduction->contributed, caused);
    plan->nodes[index].lag = (float)sp_earlier(sp_later(lag, 0), SP_LONGEST_DELAY_NS);
}

static void time_wait(struct sp_plan_builder *builder, size_t index)
{
    const struct sp_trace *trace = builder->trace;
    const struct sp_wait *wait = &trace->waits.items[index];
    int64_t unblocked = wait->begin;
    for (uint32_t i = 0; i < wait->awaited_count; i++)
        if (sp_plan_awaited(trace, wait, i) != SP_NONE)
            unblocked = sp_later(unblocked, trace->tasks.items[sp_plan_awaited(trace, wait, i)].end);
    struct sp_plan_node *node = &builder->plan->nodes[trace->tasks.count + index];
    node->kind = sp_wait_is_throttle(wait) ? SP_NODE_THROTTLE : SP_NODE_WAIT;
    node->time = sp_later(0, sp_plan_place(builder, wait->end) - sp_plan_place(builder, unblocked));
    node->kernel = node->worker = node->next = node->first_child = SP_NONE;
}

/* Sorts the calls into `pairs`, and gives their number. A wait takes its turn when it ends. */
static int sort_turns(struct sp_plan_builder *builder, size_t *count)
{
    const struct sp_trace *trace = builder->trace;
    *count = 0;
    for (size_t i = 0; i < trace->waits.count; i++)
        builder->pairs[(*count)++] =
            (struct sp_pair){trace->waits.items[i].end, (int64_t)(trace->tasks.count + i)};
    for (uint32_t i = 0; i < trace->tasks.count; i++) {
        uint8_t kind = builder->plan->nodes[i].kind;
        const struct sp_task *task = &trace->tasks.items[i];
        /* A reduction comes just before its cause, which may be a wait for it. */
        int64_t instant =
            task->added || kind == SP_NODE_REDUCTION ? cause_of(builder, i).instant - 1 : task->submit;
        if (kind != SP_NODE_MERGED && instant < INT64_MAX - 1)
            builder->pairs[(*count)++] = (struct sp_pair){instant, i};
    }
    return sp_sort_pairs(builder->pairs, *count);
}

/* Backwards in time. Until its turn's predecessor is known, a thread's first node has its instant in `gap`.
 */
static void chain(struct sp_plan_builder *builder, uint32_t index)
{
    struct sp_plan *plan = builder->plan;
    const struct sp_trace *trace = builder->trace;
    struct sp_plan_node *node = &plan->nodes[index];
    struct call call = cause_of(builder, index);
    if (node->kind == SP_NODE_REDUCTION)
        time_reduction(plan, index, call.instant);
    plan->needs.items[index]++;
    node->gap = sp_plan_place(builder, call.instant);
    if (call.submitter != SP_NONE) {
        node->gap = sp_later(0, node->gap - sp_plan_place(builder, trace->tasks.items[call.submitter].start));
        node->next = plan->nodes[call.submitter].first_child;
        plan->nodes[call.submitter].first_child = index;
        return;
    }
    node->next = plan->threads.items[call.thread].first;
    plan->threads.items[call.thread].first = index;
    if (node->next == SP_NONE)
        return;
    /* What StarPU submits from inside a wait takes none of the program's time. */
    struct sp_plan_node *next = &plan->nodes[node->next];
    int64_t left = node->gap = sp_earlier(node->gap, next->gap);
    next->follows_wait = index >= trace->tasks.count;
    if (next->follows_wait)
        left = sp_plan_place(builder, trace->waits.items[index - trace->tasks.count].end);
    next->gap = sp_later(0, next->gap - left);
}

/* The rank whose tasks a wait counts, or SP_NONE if it names its tasks. */
static uint32_t counted_rank(const struct sp_plan *plan, const struct sp_wait *wait)
{
    return sp_wait_counts_tasks(wait->kind) ? plan->threads.items[wait->thread].rank : SP_NONE;
}

static uint32_t rank_of_kernel(const struct sp_plan *plan, const struct sp_plan_node *node)
{
    return plan->pools.items[node->pool].rank;
}

/* A wait needs no more tasks to end than were submitted by then, less those that it lets run on. */
static int list_quotas(struct sp_plan_builder *builder, size_t turns, uint32_t *submitted)
{
    struct sp_plan *plan = builder->plan;
    for (const struct sp_pair *turn = builder->pairs; turn < builder->pairs + turns; turn++) {
        uint32_t node = (uint32_t)turn->value;
        if (turn + PREFETCHED_TURNS < builder->pairs + turns)
            __builtin_prefetch(&plan->nodes[turn[PREFETCHED_TURNS].value]);
        if (plan->nodes[node].kind == SP_NODE_KERNEL)
            submitted[rank_of_kernel(plan, &plan->nodes[node])]++;
        if (node < builder->trace->tasks.count)
            continue;
        const struct sp_wait *wait = &builder->trace->waits.items[node - builder->trace->tasks.count];
        uint32_t rank = counted_rank(plan, wait);
        uint32_t spared = sp_wait_is_throttle(wait) ? wait->limit : 0;
        if (rank == SP_NONE)
            continue;
        struct sp_plan_quota *quota = sp_array_push(&plan->quotas);
        if (!quota)
            return -ENOMEM;
        *quota = (struct sp_plan_quota){rank, submitted[rank] > spared ? submitted[rank] - spared : 0, node};
        if (wait->kind == SP_WAIT_THROTTLE && wait->limit == plan->limits.items[rank].least)
            plan->limits.items[rank].is_set = false;
    }
    return 0;
}

static int compare_quotas(const void *left, const void *right)
{
    const struct sp_plan_quota *a = left, *b = right;
    return a->rank != b->rank ? SP_COMPARE(a->rank, b->rank) : SP_COMPARE(a->tasks, b->tasks);
}

/*
 * Nor does it need more than had ended in the run. That makes a wait for no ready task need just those that
 * could run without the program. `ends` has the rank's tasks by their ends.
 */
static void time_quota(struct sp_plan_builder *builder, struct sp_plan_quota *quota,
                       const struct sp_pair *ends)
{
    const struct sp_trace *trace = builder->trace;
    const struct sp_wait *wait = &trace->waits.items[quota->node - trace->tasks.count];
    uint32_t low = 0;
    while (low < quota->tasks) {
        uint32_t middle = low + (quota->tasks - low) / 2;
        if (ends[middle].key <= wait->end)
            low = middle + 1;
        else
            quota->tasks = middle;
    }
    builder->plan->needs.items[quota->node]++;
    if (!quota->tasks)
        return;
    const struct sp_pair *last = &ends[quota->tasks - 1];
    int64_t met = sp_plan_place(builder, last->key + (int64_t)builder->plan->nodes[last->value].after);
    struct sp_plan_node *node = &builder->plan->nodes[quota->node];
    node->time = sp_earlier(node->time, sp_later(0, sp_plan_place(builder, wait->end) - met));
}

/* `first` has the number of each rank's tasks, and gets where they begin in `pairs`. */
static int sort_ends(struct sp_plan_builder *builder, uint32_t *first)
{
    const struct sp_plan *plan = builder->plan;
    for (size_t rank = 1; rank <= plan->rank_count; rank++)
        first[rank] += first[rank - 1];
    for (size_t i = builder->trace->tasks.count; i-- > 0;)
        if (plan->nodes[i].kind == SP_NODE_KERNEL)
            builder->pairs[--first[rank_of_kernel(plan, &plan->nodes[i])]] =
                (struct sp_pair){builder->trace->tasks.items[i].end, (int64_t)i};
    int status = 0;
    for (size_t rank = 0; !status && rank < plan->rank_count; rank++)
        status = sp_sort_pairs(builder->pairs + first[rank], first[rank + 1] - first[rank]);
    return status;
}

static int set_quotas(struct sp_plan_builder *builder, size_t turns)
{
    struct sp_plan *plan = builder->plan;
    uint32_t *counts = calloc(plan->rank_count + 1, sizeof *counts);
    int status = counts ? list_quotas(builder, turns, counts) : -ENOMEM;
    if (!status && plan->quotas.count)
        status = sort_ends(builder, counts);
    for (size_t i = 0; !status && i < plan->quotas.count; i++)
        time_quota(builder, &plan->quotas.items[i], builder->pairs + counts[plan->quotas.items[i].rank]);
    sp_array_sort(&plan->quotas, compare_quotas);
    free(counts);
    return status;
}

int sp_plan_programs(struct sp_plan_builder *builder)
{
    struct sp_plan *plan = builder->plan;
    const struct sp_trace *trace = builder->trace;
    if (sp_array_extend(&plan->threads, trace->threads.count) ||
        sp_array_extend(&plan->limits, plan->rank_count))
        return -ENOMEM;
    for (size_t i = 0; i < trace->threads.count; i++)
        plan->threads.items[i] =
            (struct sp_plan_thread){sp_rank_place(builder->profile, trace->threads.items[i].rank), SP_NONE};
    for (size_t i = 0; i < plan->rank_count; i++)
        plan->limits.items[i] = sp_submission_limit_of(&builder->profile->ranks.items[i]);
    for (size_t i = 0; i < trace->waits.count; i++)
        time_wait(builder, i);
    size_t turns;
    if (sort_turns(builder, &turns))
        return -ENOMEM;
    for (size_t i = turns; i-- > 0;) {
        if (i >= PREFETCHED_TURNS)
            prefetch(builder, (uint32_t)builder->pairs[i - PREFETCHED_TURNS].value);
        chain(builder, (uint32_t)builder->pairs[i].value);
    }
    return trace->waits.count ? set_quotas(builder, turns) : 0;
}
