#include "tool/import/order.h"

struct node {
    uint32_t first_edge, next_edge; /* into `predecessors`; the second is where the search goes on */
    uint32_t finished;              /* its place in the search's order, or SP_NONE */
    uint32_t task;                  /* in the trace, or SP_NONE */
    uint32_t last_successor;        /* the task that has it as a predecessor already */
    bool visited;
    int64_t submit, ready, end;
    int64_t sort_time; /* its start, or a predecessor's if later */
};

struct sorter {
    const struct sp_import *graph;
    struct sp_import_order *order;
    struct node *nodes; /* one more than there are jobs */
    uint32_t *predecessors, *stack;
    uint32_t finished;
};

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void group_edges(struct sorter *sorter)
{
    struct node *nodes = sorter->nodes;
    SP_EACH (edge, sorter->graph->edges)
        nodes[edge->to + 1].first_edge++;
    for (size_t i = 0; i < sorter->graph->jobs.count; i++) {
        nodes[i + 1].first_edge += nodes[i].first_edge;
        nodes[i].next_edge = nodes[i].first_edge;
        nodes[i].finished = nodes[i].task = nodes[i].last_successor = SP_NONE;
    }
    SP_EACH (edge, sorter->graph->edges)
        sorter->predecessors[nodes[edge->to].next_edge++] = edge->from;
    for (size_t i = 0; i < sorter->graph->jobs.count; i++)
        nodes[i].next_edge = nodes[i].first_edge;
}

/* Whether the edge is kept: the predecessor has a time, and does not close a cycle. */
static bool precedes(const struct node *predecessor, const struct node *node)
{
    return predecessor->finished < node->finished && predecessor->end != SP_NO_TIME;
}

/* A task is ready at the later of its submission and its last predecessor's end. */
static void settle_times(struct sorter *sorter, uint32_t index)
{
    const struct sp_import_job *job = &sorter->graph->jobs.items[index];
    struct node *node = &sorter->nodes[index];
    node->finished = sorter->finished++;
    int64_t released = job->ready, last_submit = SP_NO_TIME, last_start = SP_NO_TIME;
    for (uint32_t edge = node->first_edge; edge < node[1].first_edge; edge++) {
        const struct node *predecessor = &sorter->nodes[sorter->predecessors[edge]];
        sorter->order->cycles += predecessor->finished == SP_NONE;
        if (!precedes(predecessor, node))
            continue;
        released = later(released, predecessor->end);
        last_submit = later(last_submit, predecessor->submit);
        last_start = later(last_start, predecessor->sort_time);
    }

    node->ready = later(job->submit, released);
    node->end = job->kind == SP_TASK_CONTROL ? node->ready : job->end;
    int64_t start = job->kind == SP_TASK_EXECUTED ? job->start : node->end;
    node->ready = node->ready == SP_NO_TIME ? start : earlier(node->ready, start);
    /* StarPU submits its own tasks from callbacks, whenever those run: that is no delay of the program's. */
    bool is_own = job->kind != SP_TASK_EXECUTED && !job->by_program && last_submit != SP_NO_TIME;
    /* A message's end is rounded, and may seem later than the release that it caused. */
    bool is_caused = job->submit == SP_NO_TIME || job->submit > released || job->releases;
    node->submit = is_own && is_caused ? last_submit : job->submit;
    node->submit = node->submit == SP_NO_TIME ? node->ready : earlier(node->submit, node->ready);
    node->sort_time = later(start, last_start);
}

/* Depth first, with a stack of its own: a chain may be millions of tasks long. */
static void search_from(struct sorter *sorter, uint32_t root)
{
    size_t depth = 0;
    sorter->nodes[root].visited = true;
    sorter->stack[depth++] = root;
    while (depth) {
        struct node *node = &sorter->nodes[sorter->stack[depth - 1]];
        if (node->next_edge == node[1].first_edge) {
            settle_times(sorter, sorter->stack[--depth]);
            continue;
        }
        uint32_t predecessor = sorter->predecessors[node->next_edge++];
        if (!sorter->nodes[predecessor].visited) {
            sorter->nodes[predecessor].visited = true;
            sorter->stack[depth++] = predecessor;
        }
    }
}

static int compare_jobs(const void *left, const void *right, void *nodes)
{
    const struct node *a = (const struct node *)nodes + *(const uint32_t *)left;
    const struct node *b = (const struct node *)nodes + *(const uint32_t *)right;
    return a->sort_time != b->sort_time ? SP_COMPARE(a->sort_time, b->sort_time)
                                        : SP_COMPARE(a->finished, b->finished);
}

static void add_task(struct sorter *sorter, struct sp_trace *trace, uint32_t index)
{
    const struct sp_import_job *job = &sorter->graph->jobs.items[index];
    struct node *node = &sorter->nodes[index];
    node->task = (uint32_t)trace->tasks.count++;
    trace->tasks.items[node->task] =
        (struct sp_task){.submit = node->submit,
                         .ready = node->ready,
                         .start = job->kind == SP_TASK_EXECUTED ? job->start : node->ready,
                         .end = node->end,
                         .kernel = SP_NONE,
                         .worker = SP_NONE,
                         .region = SP_NONE,
                         .iteration = SP_NONE,
                         .submitter = SP_NONE,
                         .first_edge = (uint32_t)trace->edges.count,
                         .kind = job->kind};
    for (uint32_t edge = node->first_edge; edge < node[1].first_edge; edge++) {
        struct node *predecessor = &sorter->nodes[sorter->predecessors[edge]];
        if (precedes(predecessor, node) && predecessor->last_successor != node->task) {
            predecessor->last_successor = node->task;
            trace->edges.items[trace->edges.count++] = predecessor->task;
        }
    }
}

static void sort(struct sorter *sorter, struct sp_trace *trace)
{
    struct sp_import_order *order = sorter->order;
    group_edges(sorter);
    for (uint32_t i = 0; i < sorter->graph->jobs.count; i++) {
        if (!sorter->nodes[i].visited)
            search_from(sorter, i);
        if (sorter->nodes[i].end != SP_NO_TIME)
            order->jobs.items[order->jobs.count++] = i;
        order->undescribed += !sorter->graph->jobs.items[i].described;
    }
    qsort_r(order->jobs.items, order->jobs.count, sizeof *order->jobs.items, compare_jobs, sorter->nodes);
    SP_EACH (job, order->jobs)
        add_task(sorter, trace, *job);
}

int sp_import_order(const struct sp_import *graph, struct sp_trace *trace, struct sp_import_order *order)
{
    size_t jobs = graph->jobs.count + 1, edges = graph->edges.count + 1;
    struct sorter sorter = {.graph = graph,
                            .order = order,
                            .nodes = calloc(jobs, sizeof *sorter.nodes),
                            .predecessors = calloc(edges, sizeof *sorter.predecessors),
                            .stack = calloc(jobs, sizeof *sorter.stack)};
    bool has_memory = sorter.nodes && sorter.predecessors && sorter.stack &&
                      !sp_array_reserve(&order->jobs, jobs) && !sp_array_reserve(&trace->tasks, jobs) &&
                      !sp_array_reserve(&trace->edges, edges);
    if (has_memory)
        sort(&sorter, trace);
    free(sorter.nodes);
    free(sorter.predecessors);
    free(sorter.stack);
    return has_memory ? 0 : -ENOMEM;
}
