#include "tool/import/order.h"

#include "core/base/clock.h"
#include "tool/graph/rebuild.h"

struct builder {
    struct sp_import *graph;
    struct sp_profile *profile;
    struct sp_trace *trace;
    int64_t origin,
        end; /* from the first submission of a task that ran to the last one's end; transfers widen it */
    bool only_main_memory;
};

/* Gives 0, or -ENODATA if no task ran. */
static int find_span(struct builder *builder, const struct sp_import_order *order)
{
    builder->origin = INT64_MAX;
    builder->end = SP_NO_TIME;
    builder->only_main_memory = true;
    for (size_t i = 0; i < order->jobs.count; i++) {
        const struct sp_task *task = &builder->trace->tasks.items[i];
        if (task->kind != SP_TASK_EXECUTED)
            continue;
        builder->origin = task->submit < builder->origin ? task->submit : builder->origin;
        builder->end = task->end > builder->end ? task->end : builder->end;
        builder->only_main_memory &= builder->graph->jobs.items[order->jobs.items[i]].memory_node <= 0;
    }
    if (builder->end == SP_NO_TIME)
        return -ENODATA;
    SP_EACH (transfer, builder->graph->transfers) {
        builder->origin = transfer->start < builder->origin ? transfer->start : builder->origin;
        builder->end = transfer->end > builder->end ? transfer->end : builder->end;
    }
    return 0;
}

/* On the trace's axis, and inside its window. */
static int64_t shifted(const struct builder *builder, int64_t time)
{
    return time < builder->origin ? 0 : (time < builder->end ? time : builder->end) - builder->origin;
}

static int compare_ranks(const void *left, const void *right)
{
    return SP_COMPARE(*(const int *)left, *(const int *)right);
}

/* Each rank has one thread and one window, which stand at the same index as its row. */
static int add_ranks(struct builder *builder)
{
    struct sp_profile met = {0};
    SP_EACH (job, builder->graph->jobs)
        sp_profile_rank(&met, job->rank);
    SP_EACH (worker, builder->graph->known.workers)
        sp_profile_rank(&met, worker->rank);
    SP_EACH (node, builder->graph->known.memory_nodes)
        sp_profile_rank(&met, node->rank);
    SP_EACH (message, builder->graph->deliveries) {
        sp_profile_rank(&met, message->source);
        sp_profile_rank(&met, message->destination);
    }
    /* A row starts with its rank. */
    sp_array_sort(&met.ranks, compare_ranks);
    struct sp_trace *trace = builder->trace;
    bool failed = met.failed || sp_array_extend(&trace->threads, met.ranks.count) ||
                  sp_array_extend(&trace->windows, met.ranks.count);
    for (size_t i = 0; !failed && i < met.ranks.count; i++) {
        struct sp_rank *rank = sp_profile_rank(builder->profile, met.ranks.items[i].rank);
        if ((failed = !rank))
            break;
        rank->traced = true;
        rank->complete = !builder->graph->cut_short;
        rank->wall = sp_seconds(builder->end - builder->origin);
        trace->threads.items[i] = (struct sp_trace_thread){.rank = rank->rank, .worker = SP_NONE};
        trace->windows.items[i] =
            (struct sp_window){.rank = rank->rank, .end = builder->end - builder->origin};
    }
    sp_profile_free(&met);
    return failed ? -ENOMEM : 0;
}

/* tasks.rec tells workers apart only by the memory that they work in. */
static struct sp_worker *worker_of(struct builder *builder, const struct sp_import_job *job)
{
    struct sp_worker *worker = sp_profile_worker(builder->profile, job->rank, job->worker);
    if (!worker || worker->name)
        return worker;
    char text[40];
    snprintf(text, sizeof text, "worker %d", job->worker);
    worker->name = sp_profile_text(builder->profile, text);
    snprintf(text, sizeof text, "memory node %d", job->memory_node);
    worker->kind = sp_profile_text(builder->profile, builder->only_main_memory ? "CPU" : text);
    return worker;
}

static void label_task(struct builder *builder, const struct sp_import_job *job, struct sp_task *task)
{
    struct sp_profile *profile = builder->profile;
    struct sp_worker *worker = worker_of(builder, job);
    if (!worker)
        return;
    task->worker = (uint32_t)(worker - profile->workers.items);
    task->flops = job->flops;
    task->kernel = sp_profile_kernel(profile, builder->graph->names.texts.items[job->kernel], 0);
    task->priority = job->priority;
    task->added = job->added;
    for (unsigned level = 0; level < job->iteration_depth; level++)
        task->iteration = sp_profile_iteration(profile, task->iteration, job->iteration[level]);
}

static void add_tasks(struct builder *builder, const struct sp_import_order *order)
{
    struct sp_profile *profile = builder->profile;
    for (size_t i = 0; i < order->jobs.count && !profile->failed; i++) {
        const struct sp_import_job *job = &builder->graph->jobs.items[order->jobs.items[i]];
        struct sp_task *task = &builder->trace->tasks.items[i];
        task->submit = shifted(builder, task->submit);
        task->ready = shifted(builder, task->ready);
        task->start = shifted(builder, task->start);
        task->end = shifted(builder, task->end);
        /* The derived instant of readiness is never later than the true one. */
        int64_t since_ready = task->start - task->ready;
        task->before = task->fetch = job->fetch < since_ready ? job->fetch : since_ready;
        task->bytes = job->bytes;
        task->thread = sp_map_get(&profile->rank_index, (uint32_t)job->rank);
        if (task->kind == SP_TASK_EXECUTED)
            label_task(builder, job, task);
    }
}

static int compare_routes(const void *left, const void *right)
{
    const struct sp_delivery *a = left, *b = right;
    return a->source != b->source             ? SP_COMPARE(a->source, b->source)
           : a->destination != b->destination ? SP_COMPARE(a->destination, b->destination)
                                              : SP_COMPARE(a->sent, b->sent);
}

static int add_deliveries(struct builder *builder)
{
    struct sp_import *graph = builder->graph;
    struct sp_trace *trace = builder->trace;
    if (sp_array_reserve(&trace->deliveries, graph->deliveries.count))
        return -ENOMEM;
    sp_array_sort(&graph->deliveries, compare_routes);
    struct sp_traffic route = {0};
    SP_EACH (message, graph->deliveries) {
        struct sp_delivery *copy = &trace->deliveries.items[trace->deliveries.count++];
        *copy = *message;
        copy->sent = shifted(builder, message->sent);
        copy->received = shifted(builder, message->received);
        route.messages++;
        if (__builtin_add_overflow(route.bytes, message->bytes, &route.bytes))
            route.bytes = INT64_MAX;
        if (trace->deliveries.count == graph->deliveries.count || message[1].source != message->source ||
            message[1].destination != message->destination) {
            route.rank = message->source;
            route.destination = message->destination;
            sp_profile_add_traffic(builder->profile, &route);
            route = (struct sp_traffic){0};
        }
    }
    return 0;
}

static void say_what_is_known(struct builder *builder, const struct sp_import_order *order)
{
    const struct sp_import *graph = builder->graph;
    struct sp_profile *profile = builder->profile;
    struct sp_trace *trace = builder->trace;
    bool lacks_tags = graph->has_tags && !graph->tags_read;
    trace->complete = !graph->cut_short;
    trace->priorities_known = graph->has_priorities;
    trace->ranks_linked = graph->deliveries.count > 0 && !graph->has_loose_messages;
    /* Tasks that have tags and also declared dependencies mostly use the tags as labels. */
    trace->edges_known = !graph->lacks_dependencies && !order->cycles && !order->undescribed &&
                         !graph->loses_tag_edges && !(lacks_tags && !graph->has_tagged_dependencies);

    if (graph->lacks_dependencies)
        sp_profile_add_note(profile,
                            "Imported from a Paje trace, which has no dependencies and no times of "
                            "submission: a task counts as submitted when its rank last began to have "
                            "unfinished tasks. For a diagnosis, import tasks.rec along with it.");
    else
        sp_profile_add_note(
            profile, "Imported from FxT, which has no ready times: a task counts as ready at the later "
                     "of its submission and its last predecessor's end.");
    if (!graph->known.workers.count)
        sp_profile_add_note(profile, "tasks.rec names only the workers that ran a task.");
    if (lacks_tags)
        sp_profile_add_note(profile,
                            "Tasks have tags, but tasks.rec leaves out the dependencies between tags: "
                            "if there are any, import the raw FxT files instead.");
    if (graph->loses_tag_edges)
        sp_profile_add_note(profile, "The dependencies between tags are left out: this StarPU gave FxT other "
                                     "tags than its tasks have. `starprof run --trace` records them.");
    if (order->undescribed)
        sp_profile_add_note(profile,
                            "%zu jobs that others depend on have no record, so dependencies are missing.",
                            order->undescribed);
    if (order->cycles)
        sp_profile_add_note(profile,
                            "%zu dependencies close a cycle, as reused tasks and tags do, and are left out.",
                            order->cycles);
    if (graph->half_timed)
        sp_profile_add_note(profile, "%zu tasks lack a start, an end or a worker, and are not counted.",
                            graph->half_timed);
    if (graph->unranked_files > 1)
        sp_profile_add_note(profile,
                            "Each file stands for a rank, in the order given, on a clock of its own. To "
                            "align them, import the raw FxT files together.");
    else if (graph->has_loose_messages)
        sp_profile_add_note(profile,
                            "The tasks that wait for some messages are not known: import the whole folder in "
                            "which starpu_fxt_tool ran, or the raw FxT files.");
    else if (profile->ranks.count > 1 && !trace->ranks_linked)
        sp_profile_add_note(profile, "No messages between ranks are known: import the whole folder in which "
                                     "starpu_fxt_tool ran, or the raw FxT files.");
}

int sp_import_build(struct sp_import *graph, struct sp_profile *profile, struct sp_trace *trace)
{
    struct builder builder = {.graph = graph, .profile = profile, .trace = trace};
    struct sp_import_order order = {0};
    int status = sp_import_order(graph, trace, &order);
    if (!status && graph->has_commutes)
        status = sp_import_find_groups(graph, &order, trace);
    if (!status)
        status = find_span(&builder, &order);
    if (!status)
        status = add_ranks(&builder);
    if (!status) {
        sp_import_order_nodes(graph, profile);
        status = sp_profile_merge(profile, &graph->known);
    }
    if (!status) {
        add_tasks(&builder, &order);
        say_what_is_known(&builder, &order);
        status = profile->failed ? -ENOMEM : add_deliveries(&builder);
    }
    if (!status)
        status = sp_import_name_tasks(graph, &order, profile, trace);
    if (!status)
        status = sp_import_data(graph, &order, profile, trace);
    if (!status)
        status = sp_import_movement(graph, &order, profile, &trace->movement, builder.origin, builder.end);
    if (!status)
        status = sp_rebuild_figures(profile, trace, NULL);
    sp_array_free(&order.jobs);
    return status;
}
