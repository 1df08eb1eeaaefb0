/*
 * paje.trace: workers, memory nodes, transfers and the waits for them; also the messages and the tasks, if no
 * other file has them. StarPU does not always sort the file, but the events of one container stand in their
 * order.
 */
#include "core/base/text.h"
#include "core/store/profile_json.h"
#include "tool/import/import.h"
#include "tool/import/paje_lines.h"

#include <math.h>
#include <string.h>

#define FIELD(name) event->fields[SP_PAJE_##name]

/* A transfer or a message, of which one end or both have been read. */
struct link {
    int64_t start, end;
    uint64_t bytes;
    uint64_t id, tag; /* a message's */
    int rank;
    int source, destination; /* nodes, or for a message ranks */
    uint32_t datum;
    bool is_message;
};

struct push {
    int64_t submit, ready;
};

/* What is kept for a rank, or for one of its workers or memory nodes. Instants may be SP_NO_TIME. */
struct state {
    int64_t busy_since;     /* a rank's: since then, it has had unfinished tasks */
    int64_t last_transfer;  /* a node's: the end of the latest to or from it */
    int64_t fetching_since; /* a worker's, for its next task */
    int64_t moving_since;   /* a worker's: it has driven transfers since then, and not slept before a fetch */
    int64_t running_since;  /* a worker's */
    uint32_t job;           /* that it runs, if the tasks are this file's; or SP_NONE */
    long live_threads;      /* a rank's */
    bool is_stopped;        /* a rank's program has ended the recording */
};

/* In place of a worker's number. */
#define OF_RANK (-1)
#define OF_NODE(node) (-2 - (node))

struct reader {
    struct sp_import *graph;
    bool wants_tasks, is_starpus, names_a_task;
    size_t tasks, shared_tasks; /* the latter stand in tasks.rec too, with the same start */
    SP_ARRAY(struct link) links;
    SP_ARRAY(struct push) pushes;
    SP_ARRAY(struct state) states;
    struct sp_map link_index[2], push_index, state_index, thread_nodes;
};

/* Reads "w3", or for several ranks "1_w3", if these are its letters. `id` is NULL for one with no number. */
static bool is_alias(const char *text, const char *letters, int *rank, uint64_t *id)
{
    size_t digits = strspn(text, "0123456789");
    long prefix = digits ? strtol(text, NULL, 10) : 0;
    if (digits && (text[digits] != '_' || prefix >= SP_MAX_RANKS))
        return false;
    text += digits ? digits + 1 : 0;
    if (strncmp(text, letters, strlen(letters)) != 0)
        return false;
    text += strlen(letters);
    if (id)
        text = sp_import_parse_id(text, 10, rank, id);
    *rank = (int)prefix;
    return text && !*text;
}

static bool is_small_alias(const char *text, const char *letters, int *rank, int *id, int limit)
{
    uint64_t number = 0;
    bool is_one = is_alias(text, letters, rank, &number) && number < (uint64_t)limit;
    *id = is_one ? (int)number : -1;
    return is_one;
}

static struct state *state_of(struct reader *reader, int rank, int worker)
{
    uint32_t index = sp_map_get(&reader->state_index, sp_map_pair((uint32_t)rank, (uint32_t)worker));
    if (index != SP_NONE)
        return &reader->states.items[index];
    struct state *state = sp_array_push(&reader->states);
    if (!state || sp_map_put(&reader->state_index, sp_map_pair((uint32_t)rank, (uint32_t)worker),
                             (uint32_t)reader->states.count - 1))
        return NULL;
    *state = (struct state){SP_NO_TIME, SP_NO_TIME, SP_NO_TIME, SP_NO_TIME, SP_NO_TIME, SP_NONE, 0, false};
    return state;
}

/* "CUDA0_1" is a worker of the kind "CUDA". The file does not name nodes, so each is named for its workers.
 */
static int add_worker(struct reader *reader, const struct sp_paje_event *event, int rank, int id)
{
    struct sp_profile *known = &reader->graph->known;
    struct sp_worker *worker = sp_profile_worker(known, rank, id);
    if (!worker)
        return -ENOMEM;
    char *kind = FIELD(Name) + strspn(FIELD(Name), "0123456789_"),
         *device = kind + strcspn(kind, "0123456789"), name[64];
    snprintf(name, sizeof name, "%.*s %s", (int)(device - kind), kind, device);
    *device = '\0';
    worker->name = sp_profile_text(known, name);
    worker->kind = sp_profile_text(known, kind);
    uint64_t thread;
    if (is_alias(FIELD(Container), "t", &rank, &thread))
        worker->memory_node = (int)sp_map_get(&reader->thread_nodes, sp_import_key(rank, thread));
    uint32_t node = sp_profile_find_memory_node(known, worker->rank, worker->memory_node);
    if (node == SP_NONE)
        return 0;
    if (strcmp(kind, "CPU") == 0)
        snprintf(name, sizeof name, "NUMA %d", worker->memory_node);
    name[strcspn(name, "_")] = '\0';
    known->memory_nodes.items[node].name = sp_profile_text(known, name);
    return 0;
}

static int add_node(struct reader *reader, int rank, int id)
{
    struct sp_memory_node *node = sp_profile_memory_node(&reader->graph->known, rank, id);
    if (node && !node->name)
        node->name = sp_profile_text(&reader->graph->known, id ? sp_node_name(node).text : "NUMA 0");
    return node ? 0 : -ENOMEM;
}

static int take_container(struct reader *reader, const struct sp_paje_event *event)
{
    int rank, id;
    uint64_t thread;
    if (strcmp(FIELD(Type), "T") == 0) {
        reader->is_starpus = true;
        bool begins = event->kind == SP_PAJE_CreateContainer;
        struct state *state =
            state_of(reader, (int)strtol(begins ? FIELD(Alias) : FIELD(Name), NULL, 10), OF_RANK);
        if (!state)
            return -ENOMEM;
        state->live_threads += begins ? 1 : -1;
    }
    if (event->kind == SP_PAJE_DestroyContainer)
        return 0;
    if (is_small_alias(FIELD(Alias), "mn", &rank, &id, SP_MAX_MEMORY_NODES))
        return add_node(reader, rank, id);
    if (is_small_alias(FIELD(Alias), "w", &rank, &id, SP_IMPORT_MAX_WORKERS))
        return add_worker(reader, event, rank, id);
    if (is_small_alias(FIELD(Container), "mn", &rank, &id, SP_MAX_MEMORY_NODES) &&
        is_alias(FIELD(Alias), "t", &rank, &thread))
        return sp_map_put(&reader->thread_nodes, sp_import_key(rank, thread), (uint32_t)id);
    return 0;
}

static int take_variable(struct reader *reader, const struct sp_paje_event *event, int64_t time)
{
    int rank, node;
    double value;
    bool is_use = strcmp(FIELD(Type), "use") == 0 &&
                  is_small_alias(FIELD(Container), "mm", &rank, &node, SP_MAX_MEMORY_NODES);
    if (!is_use && !(reader->wants_tasks && strcmp(FIELD(Type), "nsubmitted") == 0 &&
                     is_alias(FIELD(Container), "sched", &rank, NULL)))
        return 0;
    if (!sp_import_parse_real(FIELD(Value), &value))
        return is_use ? -EINVAL : 0; /* the count goes below zero if FxT started late */
    if (is_use) {
        struct sp_import_use *use = sp_array_push(&reader->graph->uses);
        if (use)
            *use = (struct sp_import_use){time, (uint64_t)llround(value * (1 << 20)), rank, node};
        return use ? add_node(reader, rank, node) : -ENOMEM;
    }
    struct state *state = state_of(reader, rank, OF_RANK);
    if (state)
        state->busy_since = !(value > 0)                      ? SP_NO_TIME
                            : state->busy_since == SP_NO_TIME ? time
                                                              : state->busy_since;
    return state ? 0 : -ENOMEM;
}

/* The file has no task's submission, but that cannot be before the rank last had no unfinished task. */
static int take_push(struct reader *reader, int rank, uint64_t job, int64_t time)
{
    const struct state *state = state_of(reader, rank, OF_RANK);
    struct push *push = state ? sp_array_push(&reader->pushes) : NULL;
    if (!push)
        return -ENOMEM;
    *push = (struct push){state->busy_since == SP_NO_TIME ? time : state->busy_since, time};
    return sp_map_put(&reader->push_index, sp_import_key(rank, job), (uint32_t)reader->pushes.count - 1);
}

static int take_event(struct reader *reader, const struct sp_paje_event *event, int64_t time)
{
    int rank;
    uint64_t id;
    if (!is_alias(FIELD(Container), "p", &rank, NULL))
        return 0;
    if (reader->wants_tasks && strcmp(FIELD(Type), "pu") == 0)
        return sp_import_parse_id(FIELD(Value), 10, &rank, &id) ? take_push(reader, rank, id, time) : -EINVAL;
    bool stops = strcmp(FIELD(Value), "stop_profiling") == 0;
    if (stops || strcmp(FIELD(Value), "start_profiling") == 0) {
        struct state *state = state_of(reader, rank, OF_RANK);
        if (state)
            state->is_stopped = stops;
        return state ? 0 : -ENOMEM;
    }
    if (strcmp(FIELD(Type), "register") != 0)
        return 0;
    uint32_t handle = sp_import_find_handle(reader->graph, rank, strtoull(FIELD(Value), NULL, 16));
    return sp_import_add_datum(reader->graph, handle, time) == SP_NONE ? -ENOMEM : 0;
}

static int start_task(struct reader *reader, const struct sp_paje_event *event, struct state *state, int rank,
                      int worker, uint64_t id, int64_t time)
{
    struct sp_import *graph = reader->graph;
    uint32_t name = sp_names_intern(&graph->names, *FIELD(Value) ? FIELD(Value) : "unknown"),
             push = sp_map_get(&reader->push_index, sp_import_key(rank, id));
    graph->half_timed += state->job != SP_NONE;
    if (name == SP_NONE || (state->job = sp_import_add_job(graph, rank, SP_TASK_CONTROL)) == SP_NONE)
        return -ENOMEM;
    struct sp_import_job *job = &graph->jobs.items[state->job];
    job->start = time;
    job->kernel = job->name = name;
    job->worker = worker;
    job->by_program = true;
    job->bytes = strtoull(FIELD(Size), NULL, 10) & INT64_MAX;
    if (sp_import_parse_real(FIELD(GFlop), &job->flops))
        job->flops *= 1e9;
    if (push != SP_NONE) {
        job->submit = reader->pushes.items[push].submit;
        job->ready = reader->pushes.items[push].ready;
    }
    const char *levels[SP_IMPORT_ITERATION_LEVELS] = {FIELD(Iteration), FIELD(Subiteration)};
    for (unsigned level = 0; level < SP_LENGTH(levels) && *levels[level] && strcmp(levels[level], "-1") != 0;
         level++)
        job->iteration[job->iteration_depth++] = (uint64_t)strtoll(levels[level], NULL, 10);
    return 0;
}

/* The job of tasks.rec that started then, or SP_NONE. Of a task that ran again, that file has the last run.
 */
static uint32_t recorded_job(struct reader *reader, int rank, uint64_t id, int64_t start)
{
    const int64_t rounding = 1000;
    uint32_t job = sp_map_get(&reader->graph->by_id, sp_import_key(rank, id));
    if (job == SP_NONE || reader->graph->jobs.items[job].start < start - rounding ||
        reader->graph->jobs.items[job].start > start + rounding)
        return SP_NONE;
    reader->shared_tasks++;
    return job;
}

/* A worker fetches the inputs of every task. That is a wait only if a transfer of its node ended meanwhile.
 */
static void note_wait(struct reader *reader, int rank, int worker, uint32_t job, int64_t since, int64_t start)
{
    struct sp_import *graph = reader->graph;
    const struct sp_worker *row = sp_profile_find_worker(&graph->known, rank, worker);
    if (!row || row->memory_node < 0 || job == SP_NONE || since == SP_NO_TIME || since > start)
        return;
    uint32_t node =
        sp_map_get(&reader->state_index, sp_map_pair((uint32_t)rank, (uint32_t)OF_NODE(row->memory_node)));
    if (node != SP_NONE && reader->states.items[node].last_transfer >= since)
        graph->jobs.items[job].fetch = start - since;
}

/*
 * A task is a worker's state that has a job's number and a size. It lasts until "I" (idle) or "B" (overhead).
 * Its inputs were fetched from the first "Fi" after the task before it, or from a "P" that led straight
 * there: a worker may carry out a prefetch itself, before it takes the task.
 */
static int take_state(struct reader *reader, const struct sp_paje_event *event, int64_t time)
{
    int rank, worker;
    if (strcmp(FIELD(Type), "WS") != 0 ||
        !is_small_alias(FIELD(Container), "w", &rank, &worker, SP_IMPORT_MAX_WORKERS))
        return 0;
    struct state *state = state_of(reader, rank, worker);
    if (!state)
        return -ENOMEM;
    if (*FIELD(JobId) && *FIELD(Size)) {
        uint64_t id;
        if (!sp_import_parse_id(FIELD(JobId), 10, &(int){rank}, &id))
            return -EINVAL;
        reader->tasks++;
        reader->names_a_task |= *FIELD(Value) != '\0';
        int status = reader->wants_tasks ? start_task(reader, event, state, rank, worker, id, time) : 0;
        note_wait(reader, rank, worker,
                  reader->wants_tasks ? state->job : recorded_job(reader, rank, id, time),
                  state->moving_since != SP_NO_TIME ? state->moving_since : state->fetching_since, time);
        state->running_since = time;
        state->fetching_since = state->moving_since = SP_NO_TIME;
        return status;
    }
    bool is_free = state->running_since == SP_NO_TIME && state->fetching_since == SP_NO_TIME;
    if (is_free && strcmp(FIELD(Value), "Sl") == 0)
        state->moving_since = SP_NO_TIME;
    if (is_free && strcmp(FIELD(Value), "P") == 0 && state->moving_since == SP_NO_TIME)
        state->moving_since = time;
    if (strcmp(FIELD(Value), "Fi") == 0 && state->fetching_since == SP_NO_TIME)
        state->fetching_since = time;
    if (state->running_since == SP_NO_TIME || time <= state->running_since ||
        (strcmp(FIELD(Value), "I") != 0 && strcmp(FIELD(Value), "B") != 0))
        return 0;
    if (state->job != SP_NONE) {
        reader->graph->jobs.items[state->job].end = time;
        reader->graph->jobs.items[state->job].kind = SP_TASK_EXECUTED;
    }
    /* A device fetches for one task while it runs another, which is no wait. */
    if (state->fetching_since != SP_NO_TIME)
        state->fetching_since = time;
    state->running_since = SP_NO_TIME;
    state->job = SP_NONE;
    return 0;
}

static int note_end_of_transfer(struct reader *reader, int rank, int node, int64_t time)
{
    struct state *state = state_of(reader, rank, OF_NODE(node));
    if (state)
        state->last_transfer = time;
    return state ? 0 : -ENOMEM;
}

/* The data that the link's start names, in the graph's list. SP_NONE without memory. */
static uint32_t datum_of(struct sp_import *graph, const struct sp_paje_event *event, int rank)
{
    uint32_t handle = sp_import_find_handle(graph, rank, strtoull(FIELD(Handle), NULL, 16));
    uint32_t index = handle == SP_NONE ? SP_NONE : graph->handles.items[handle].datum;
    if (index == SP_NONE && (index = sp_import_add_datum(graph, handle, SP_NO_TIME)) == SP_NONE)
        return SP_NONE;
    struct sp_import_datum *datum = &graph->data.items[index];
    if (!datum->name) {
        datum->name = sp_profile_text(&graph->known, FIELD(HName));
        datum->coordinates[0] = (int)strtoul(FIELD(X), NULL, 10);
        datum->coordinates[1] = (int)strtoul(FIELD(Y), NULL, 10);
    }
    return index;
}

static int take_link(struct reader *reader, const struct sp_paje_event *event, int64_t time)
{
    bool starts = event->kind == SP_PAJE_StartLink;
    const char *end = starts ? FIELD(StartContainer) : FIELD(EndContainer);
    int rank = 0, place, unused;
    uint64_t id;
    bool is_message = is_alias(FIELD(Key), "mpicom_", &unused, &id);
    if (!is_message && !is_alias(FIELD(Key), "com_", &unused, &id))
        return *FIELD(Key) ? 0 : -EINVAL;
    if (is_message ? !is_alias(end, "mpict", &place, NULL)
                   : !is_small_alias(end, "mm", &rank, &place, SP_MAX_MEMORY_NODES))
        return -EINVAL;
    uint32_t index = sp_map_get(&reader->link_index[is_message], sp_import_key(rank, id));
    if (index == SP_NONE) {
        index = (uint32_t)reader->links.count;
        if (sp_array_extend(&reader->links, reader->links.count + 1) ||
            sp_map_put(&reader->link_index[is_message], sp_import_key(rank, id), index))
            return -ENOMEM;
        reader->links.items[index] =
            (struct link){SP_NO_TIME, SP_NO_TIME, 0, id, SP_NO_MPI_TAG, rank, -1, -1, SP_NONE, is_message};
    }
    struct link *link = &reader->links.items[index];
    *(starts ? &link->start : &link->end) = time;
    *(starts ? &link->source : &link->destination) = place;
    /* The start has only the lowest 32 bits. */
    uint64_t bytes = strtoull(FIELD(Value), NULL, 10) & INT64_MAX;
    link->bytes = bytes > link->bytes ? bytes : link->bytes;
    if (*FIELD(MPITAG))
        link->tag = strtoull(FIELD(MPITAG), NULL, 10);
    if (is_message)
        return 0;
    if (starts && *FIELD(Handle) && (link->datum = datum_of(reader->graph, event, rank)) == SP_NONE)
        return -ENOMEM;
    if (!starts && link->source >= 0 &&
        (note_end_of_transfer(reader, rank, link->source, time) ||
         note_end_of_transfer(reader, rank, place, time)))
        return -ENOMEM;
    return add_node(reader, rank, place);
}

static int take(void *context, const struct sp_paje_event *event)
{
    struct reader *reader = context;
    double milliseconds;
    /* Ranks whose clocks were aligned may begin before zero. */
    bool is_negative = *FIELD(Time) == '-';
    if (!sp_import_parse_real(FIELD(Time) + is_negative, &milliseconds))
        return -EINVAL;
    int64_t time = is_negative ? 0 : llround(milliseconds * 1e6);
    switch (event->kind) {
    case SP_PAJE_SetState:
        return take_state(reader, event, time);
    case SP_PAJE_SetVariable:
        return take_variable(reader, event, time);
    case SP_PAJE_NewEvent:
        return take_event(reader, event, time);
    case SP_PAJE_StartLink:
    case SP_PAJE_EndLink:
        return take_link(reader, event, time);
    default:
        return take_container(reader, event);
    }
}

/* The tool gives the start 0 to a link that began before FxT did. */
static int keep_links(struct reader *reader)
{
    struct sp_import *graph = reader->graph;
    SP_ARRAY(struct sp_import_message) messages = {0};
    int status = 0;
    SP_EACH (link, reader->links) {
        if (link->start <= 0 || link->end == SP_NO_TIME || (link->is_message && graph->deliveries.count))
            continue;
        int64_t start = link->start < link->end ? link->start : link->end;
        struct sp_import_message *message = link->is_message ? sp_array_push(&messages) : NULL;
        struct sp_import_transfer *transfer = link->is_message ? NULL : sp_array_push(&graph->transfers);
        if (message)
            *message = (struct sp_import_message){
                {link->start, link->end, link->source, link->destination, link->bytes}, link->id, link->tag};
        else if (transfer)
            *transfer = (struct sp_import_transfer){start,        link->end,         link->bytes, link->rank,
                                                    link->source, link->destination, link->datum};
        else
            status = -ENOMEM;
    }
    if (!status && messages.count) {
        graph->has_loose_messages = reader->wants_tasks;
        status = sp_import_link_messages(graph, messages.items, messages.count);
    }
    sp_array_free(&messages);
    return status;
}

static void add_notes(const struct reader *reader, const struct sp_paje_reading *reading, const char *name)
{
    struct sp_import *graph = reader->graph;
    bool is_cut = false;
    SP_EACH (state, reader->states) {
        graph->half_timed += state->job != SP_NONE;
        is_cut |= state->live_threads > 0 && !state->is_stopped;
    }
    if (reading->unreadable)
        sp_profile_add_note(&graph->known, "In %s, line %zu and %zu more cannot be read, and are left out.",
                            name, reading->first_unreadable, reading->unreadable - 1);
    /* The tool takes a cut file without a word. A whole one has its workers' end, or before 1.4 may end where
     * the program stopped FxT. */
    if (is_cut) {
        graph->cut_short = true;
        sp_profile_add_note(
            &graph->known,
            "In %s, StarPU does not shut down: FxT's file is cut short, or the program was killed.", name);
    }
}

/*
 * StarPU 1.4 numbers the kinds of workers one lower than 1.3, and records tasks' names elsewhere. Each one's
 * tool converts the other's files without a word: the workers of the main memory become "CUDA" or "APPS",
 * GPUs become "CPU" or "OPENCL", and all names are lost.
 */
static bool is_of_wrong_tool(const struct reader *reader)
{
    bool has_main_worker = false, has_cpu = false, has_device = false;
    SP_EACH (worker, reader->graph->known.workers) {
        if (worker->memory_node == 0 &&
            (strcmp(worker->kind, "CUDA") == 0 || strcmp(worker->kind, "APPS") == 0))
            return true;
        has_main_worker |= worker->memory_node <= 0;
        *(strcmp(worker->kind, "CPU") == 0 ? &has_cpu : &has_device) = true;
    }
    return !has_main_worker && (has_cpu || (has_device && reader->tasks && !reader->names_a_task));
}

int sp_import_paje(struct sp_import *graph, FILE *file, const char *name, struct sp_error *error)
{
    if (graph->paje_read)
        return sp_fail(error, -EINVAL, "%s is a second Paje trace; import each run on its own", name);
    struct reader reader = {.graph = graph, .wants_tasks = !graph->jobs.count};
    struct sp_paje_reading reading = {.take = take, .context = &reader};
    locale_t locale = sp_locale_enter();
    int status = sp_paje_read(&reading, file);
    sp_locale_leave(locale);
    status = status ? status : keep_links(&reader);
    add_notes(&reader, &reading, name);
    graph->paje_read = true;
    graph->lacks_dependencies = reader.wants_tasks;

    sp_array_free(&reader.links);
    sp_array_free(&reader.pushes);
    sp_array_free(&reader.states);
    sp_map_free(&reader.link_index[0]);
    sp_map_free(&reader.link_index[1]);
    sp_map_free(&reader.push_index);
    sp_map_free(&reader.state_index);
    sp_map_free(&reader.thread_nodes);
    if (status)
        return sp_fail(error, status, "cannot read %s: %s", name, strerror(-status));
    if (!graph->known.failed && is_of_wrong_tool(&reader))
        return sp_fail(
            error, -EPROTO,
            "%s has wrong workers and no names of tasks, since one version of StarPU recorded it and "
            "the tool of another converted it; import the raw files with --fxt-tool, and the "
            "starpu_fxt_tool of the StarPU that recorded them",
            name);
    if (!reader.wants_tasks && reader.tasks && !reader.shared_tasks)
        return sp_fail(error, -EINVAL,
                       "%s has none of the tasks of tasks.rec; give the files of one conversion of one run",
                       name);
    return reader.is_starpus || !reader.wants_tasks
               ? 0
               : sp_fail(error, -EINVAL,
                         "%s has none of StarPU's workers; give the paje.trace that starpu_fxt_tool wrote",
                         name);
}
