/*
 * Messages in the graph of jobs. comms.rec names the jobs at both ends of each, but StarPU 1.3 does not write
 * that file. dag.dot names them too. Failing that, a message's MPI tag leads through data.rec to the data at
 * either end: the send follows that data's last writer, and the tasks that use it next follow the receive.
 */
#include "tool/import/import.h"

#include <float.h>

static uint32_t add_end(struct sp_import *graph, enum sp_task_kind kind, int rank, int64_t time,
                        uint64_t bytes)
{
    uint32_t job = sp_import_add_job(graph, rank, kind);
    if (job != SP_NONE) {
        graph->jobs.items[job].end = time;
        graph->jobs.items[job].bytes = bytes;
    }
    return job;
}

uint32_t sp_import_add_message(struct sp_import *graph, struct sp_delivery message)
{
    /* The ranks' clocks agree only so far. */
    if (message.received < message.sent)
        message.sent = message.received;
    if (sp_array_reserve(&graph->deliveries, graph->deliveries.count + 1))
        return SP_NONE;
    graph->deliveries.items[graph->deliveries.count++] = message;
    uint32_t send = add_end(graph, SP_TASK_SEND, message.source, message.sent, message.bytes);
    uint32_t receive = add_end(graph, SP_TASK_RECEIVE, message.destination, message.received, message.bytes);
    return sp_import_add_edge(graph, send, receive) ? SP_NONE : send;
}

/* At one instant, they happen in this order. */
enum step_kind {
    REGISTRATION,
    RECEIVE,
    SEND,
    TASK
};

struct step {
    int64_t instant;
    enum step_kind kind;
    uint32_t subject; /* a job; for a registration, a handle */
    uint32_t tag;     /* its number in `by_mpi_tag`, or SP_NONE */
    bool is_tied;     /* by dag.dot */
};

struct content {
    uint32_t writer;            /* a job plus one, or 0 */
    const struct step *receive; /* that its users are yet to be tied to, or NULL */
};

struct linker {
    struct sp_import *graph;
    SP_ARRAY(struct step) steps;
    uint32_t *handles;        /* by tag, plus one */
    struct content *contents; /* by handle */
};

static int add_step(struct linker *linker, struct step step)
{
    struct step *added = sp_array_push(&linker->steps);
    if (added)
        *added = step;
    return added ? 0 : -ENOMEM;
}

static int add_ends(struct linker *linker, const struct sp_import_message *message)
{
    struct sp_import *graph = linker->graph;
    const struct sp_delivery *delivery = &message->delivery;
    uint32_t send = sp_import_add_message(graph, *delivery);
    int status = send == SP_NONE ? -ENOMEM : 0;
    for (uint32_t receives = 0; !status && receives <= 1; receives++) {
        uint32_t end = send + receives, job = sp_map_get(&graph->message_ends, 2 * message->id + receives);
        uint64_t key = sp_import_key(receives ? delivery->destination : delivery->source, message->tag);
        /* The tool rounds a message's times to single precision, so maybe past the next task's start. */
        int64_t instant =
            receives ? (int64_t)((double)delivery->received * (1 - FLT_EPSILON)) : delivery->sent;
        status = add_step(linker, (struct step){instant, receives ? RECEIVE : SEND, end,
                                                sp_map_get(&graph->by_mpi_tag, key), job != SP_NONE});
        if (!status && job != SP_NONE)
            status = sp_import_add_edge(graph, receives ? end : job, receives ? job : end);
    }
    return status;
}

static int add_registrations_and_tasks(struct linker *linker)
{
    const struct sp_import *graph = linker->graph;
    int status = 0;
    SP_EACH (datum, graph->data)
        if (!status)
            status =
                add_step(linker, (struct step){datum->since, REGISTRATION, datum->handle,
                                               sp_import_look_up(graph, &graph->mpi_tags, datum), false});
    for (uint32_t job = 0; !status && job < graph->jobs.count; job++)
        if (graph->jobs.items[job].access_count)
            status = add_step(linker, (struct step){graph->jobs.items[job].start, TASK, job, SP_NONE, false});
    return status;
}

static int compare_steps(const void *left, const void *right)
{
    const struct step *a = left, *b = right;
    return a->instant != b->instant ? SP_COMPARE(a->instant, b->instant)
           : a->kind != b->kind     ? SP_COMPARE(a->kind, b->kind)
                                    : SP_COMPARE(a->subject, b->subject);
}

/*
 * StarPU hands received data on through a job of its own, which it submits as soon as the message is there.
 * Gives that one of the task's predecessors, or else the task.
 */
static uint32_t find_release(const struct sp_import *graph, uint32_t task, int64_t received)
{
    const struct sp_import_job *jobs = graph->jobs.items;
    uint32_t first = task;
    int64_t earliest = jobs[task].start;
    for (size_t at = jobs[task].first_edge; at < graph->edges.count && graph->edges.items[at].to == task;
         at++) {
        const struct sp_import_job *job = &jobs[graph->edges.items[at].from];
        if (job->kind == SP_TASK_CONTROL && job->submit >= received && job->submit <= earliest) {
            first = graph->edges.items[at].from;
            earliest = job->submit;
        }
    }
    return first;
}

static int take_task(struct linker *linker, uint32_t index)
{
    struct sp_import *graph = linker->graph;
    const struct sp_import_job *job = &graph->jobs.items[index];
    for (uint32_t i = 0; i < job->access_count; i++) {
        struct sp_import_access access = graph->accesses.items[job->first_access + i];
        struct content *content = &linker->contents[access.handle];
        const struct step *receive = content->receive;
        if (receive &&
            sp_import_add_edge(graph, receive->subject, find_release(graph, index, receive->instant)))
            return -ENOMEM;
        /* Tasks that commute or reduce have no edges among them, so each needs its own. */
        if (sp_mode_writes(access.mode))
            *content = (struct content){index + 1, access.mode >= SP_COMMUTED ? receive : NULL};
    }
    return 0;
}

static int take_step(struct linker *linker, const struct step *step)
{
    if (step->kind == TASK)
        return take_task(linker, step->subject);
    if (step->kind == REGISTRATION) {
        linker->contents[step->subject] = (struct content){0};
        if (step->tag != SP_NONE)
            linker->handles[step->tag] = step->subject + 1;
        return 0;
    }
    if (step->tag == SP_NONE || !linker->handles[step->tag]) {
        linker->graph->has_loose_messages |= !step->is_tied;
        return 0;
    }
    struct content *content = &linker->contents[linker->handles[step->tag] - 1];
    if (step->kind == RECEIVE)
        *content = (struct content){step->subject + 1, step->is_tied ? NULL : step};
    else if (content->writer && !step->is_tied)
        return sp_import_add_edge(linker->graph, content->writer - 1, step->subject);
    return 0;
}

int sp_import_link_messages(struct sp_import *graph, const struct sp_import_message *messages, size_t count)
{
    struct linker linker = {.graph = graph,
                            .handles = calloc(graph->by_mpi_tag.count + 1, sizeof *linker.handles),
                            .contents = calloc(graph->handles.count + 1, sizeof *linker.contents)};
    int status = linker.handles && linker.contents ? add_registrations_and_tasks(&linker) : -ENOMEM;
    for (size_t i = 0; !status && i < count; i++)
        status = add_ends(&linker, &messages[i]);
    sp_array_sort(&linker.steps, compare_steps);
    for (size_t i = 0; !status && i < linker.steps.count; i++)
        status = take_step(&linker, &linker.steps.items[i]);
    sp_array_free(&linker.steps);
    free(linker.handles);
    free(linker.contents);
    return status;
}
