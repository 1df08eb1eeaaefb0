/* What the records of tasks.rec, comms.rec and data.rec say: tasks, messages and the names of data. */
#include "core/base/text.h"
#include "core/store/profile_json.h"
#include "tool/import/import.h"
#include "tool/import/record_lines.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct reader {
    struct sp_import *graph;
    struct sp_record_lines lines;
    int default_rank;
    bool uses_default_rank;
    bool is_wrong; /* a value is, and the error says which */
};

static char *value_of(struct reader *reader, enum sp_key key)
{
    return sp_record_value(&reader->lines, key);
}

static void refuse(struct reader *reader, enum sp_key key, const char *expected)
{
    if (!reader->is_wrong)
        sp_error_set(reader->lines.error, "%s, line %zu: %s must be %s, not \"%.60s\"", reader->lines.name,
                     reader->lines.fields[key].line, sp_key_names[key], expected, value_of(reader, key));
    reader->is_wrong = true;
}

static double real_of(struct reader *reader, enum sp_key key, double absent)
{
    double number = absent;
    if (value_of(reader, key) && !sp_import_parse_real(value_of(reader, key), &number))
        refuse(reader, key, "a number from 0 to 1e12");
    return number;
}

static int64_t time_of(struct reader *reader, enum sp_key key)
{
    double milliseconds = real_of(reader, key, -1);
    return milliseconds < 0 ? SP_NO_TIME : llround(milliseconds * 1e6);
}

/* Reads the next of a list of whole numbers. False at its end, or at something else. */
static bool next_number(const char **rest, int64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoll(*rest, &end, 10);
    if (errno || end == *rest || (*end && *end != ' ' && *end != '\t'))
        return false;
    *rest = end;
    return true;
}

/* Below `limit`, or -1 if absent. */
static int index_of(struct reader *reader, enum sp_key key, int limit)
{
    const char *text = value_of(reader, key);
    int64_t number = -1;
    if (!text || (next_number(&text, &number) && !*text && number >= -1 && number < limit))
        return (int)number;
    char expected[40];
    snprintf(expected, sizeof expected, "a whole number below %d", limit);
    refuse(reader, key, expected);
    return -1;
}

static uint64_t bytes_of(struct reader *reader, enum sp_key key)
{
    const char *rest = value_of(reader, key);
    uint64_t sum = 0;
    for (int64_t size; rest && *rest; sum += (uint64_t)size) {
        if (!next_number(&rest, &size) || size < 0 || sum > (uint64_t)(INT64_MAX - size)) {
            refuse(reader, key, "numbers of bytes");
            break;
        }
    }
    return sum;
}

static void read_iteration(struct reader *reader, struct sp_import_job *job)
{
    const char *rest = value_of(reader, SP_KEY_Iteration);
    while (rest && *rest && job->iteration_depth < SP_IMPORT_ITERATION_LEVELS) {
        int64_t number;
        if (!next_number(&rest, &number)) {
            refuse(reader, SP_KEY_Iteration, "whole numbers");
            return;
        }
        job->iteration[job->iteration_depth++] = (uint64_t)number;
    }
}

/* Finds the job that the text names next, and moves past it. SP_NONE if it is wrong, or without memory. */
static uint32_t next_job(struct reader *reader, enum sp_key key, const char **rest, int *rank)
{
    uint64_t id;
    const char *end = sp_import_parse_id(*rest, 10, rank, &id);
    if (!end || (*end && (key != SP_KEY_DependsOn || !strspn(end, " \t")))) {
        refuse(reader, key, key == SP_KEY_DependsOn ? "numbers of jobs" : "the number of a job");
        return SP_NONE;
    }
    *rest = end + strspn(end, " \t");
    return sp_import_find_job(reader->graph, *rank, id);
}

static uint32_t job_of(struct reader *reader, enum sp_key key, int *rank)
{
    return next_job(reader, key, &(const char *){value_of(reader, key)}, rank);
}

/* "Model" is the performance model's name, else the codelet's; "Name" is the task's own if it has one. */
static int name_job(struct reader *reader, struct sp_import_job *job)
{
    const char *model = value_of(reader, SP_KEY_Model), *name = value_of(reader, SP_KEY_Name);
    /* The models of libstarprof_kernels have a prefix, and its tasks repeat their codelets' names. */
    static const char prefix[] = "starprof_";
    if (model && name && !strncmp(model, prefix, sizeof prefix - 1) &&
        !strcmp(model + sizeof prefix - 1, name))
        model = name;
    const char *kernel = model && *model ? model : name ? name : "unknown";
    job->added = name && strncmp(name, "redux_task_", strlen("redux_task_")) == 0;
    job->kernel = sp_names_intern(&reader->graph->names, kernel);
    job->name = name && *name && !job->added ? sp_names_intern(&reader->graph->names, name) : job->kernel;
    return job->kernel == SP_NONE || job->name == SP_NONE ? -ENOMEM : 0;
}

/* StarPU-MPI and StarPU's OpenMP layer put in a line of their own. Gives 0 or -ENOMEM. */
static int read_source(struct reader *reader, struct sp_import_job *job)
{
    const char *file = value_of(reader, SP_KEY_File), *text = value_of(reader, SP_KEY_Line);
    int64_t line;
    if (!file || !*file || !text || !next_number(&text, &line) || line <= 0 || !job->by_program ||
        strstr(file, "starpu_mpi_task_insert") || strstr(file, "openmp_runtime_support.c"))
        return 0;
    char *source = sp_text_format("%s:%" PRId64, file, line);
    job->source = source ? sp_names_intern(&reader->graph->names, source) : SP_NONE;
    free(source);
    return job->source == SP_NONE ? -ENOMEM : 0;
}

/* Earlier releases passed over this key, so a value that is no number leaves the priority unknown. */
static void read_priority(struct reader *reader, struct sp_import_job *job)
{
    const char *text = value_of(reader, SP_KEY_Priority);
    int64_t priority;
    if (!text || !next_number(&text, &priority))
        return;
    /* The tool prints a negative priority as the unsigned word that FxT stored. */
    job->priority = (int32_t)(uint32_t)priority;
    reader->graph->has_priorities = true;
}

/* The letters are R, W, S for scratch, X for a reduction, C if it commutes, and others for hints. */
static enum sp_mode_of_access mode_of(const char *letters, size_t length)
{
    bool reads = memchr(letters, 'R', length);
    if (memchr(letters, 'X', length))
        return SP_REDUCED;
    if (memchr(letters, 'S', length))
        return SP_SCRATCHED;
    if (!memchr(letters, 'W', length))
        return reads ? SP_READ : SP_ACCESSED;
    if (memchr(letters, 'C', length))
        return SP_COMMUTED;
    return reads ? SP_UPDATED : SP_OVERWRITTEN;
}

/* "Handles" has addresses, and "Modes" a word for each. */
static int read_accesses(struct reader *reader, struct sp_import_job *job)
{
    struct sp_import *graph = reader->graph;
    const char *handles = value_of(reader, SP_KEY_Handles), *modes = value_of(reader, SP_KEY_Modes);
    job->first_access = (uint32_t)graph->accesses.count;
    for (char *end; handles && modes && *modes; handles = end, job->access_count++) {
        uint64_t address = strtoull(handles, &end, 16);
        size_t length = strcspn(modes, " \t");
        if (end == handles)
            break;
        uint32_t handle = sp_import_find_handle(graph, job->rank, address);
        if (handle == SP_NONE)
            return -ENOMEM;
        struct sp_import_access *access =
            graph->accesses.count < SP_NONE ? sp_array_push(&graph->accesses) : NULL;
        if (!access)
            return -ENOMEM;
        *access = (struct sp_import_access){handle, (uint8_t)mode_of(modes, length)};
        graph->has_commutes |= access->mode == SP_COMMUTED;
        modes += length + strspn(modes + length, " \t");
    }
    return 0;
}

/*
 * The job that releases acquired data, as after a message, has no kernel and one "ghost" dependency.
 * StarPU 1.3 counts it among the program's submissions, and its name may be garbage.
 */
static bool is_release(struct reader *reader)
{
    const char *labels = value_of(reader, SP_KEY_DepLabels);
    return labels && strcmp(labels, "ghost") == 0 && !value_of(reader, SP_KEY_StartTime);
}

static int describe_job(struct reader *reader, struct sp_import_job *job)
{
    job->described = true;
    job->releases = is_release(reader);
    job->by_program = value_of(reader, SP_KEY_SubmitOrder) && !job->releases;
    job->first_edge = (uint32_t)reader->graph->edges.count;
    job->submit = time_of(reader, SP_KEY_SubmitTime);
    job->start = time_of(reader, SP_KEY_StartTime);
    job->end = time_of(reader, SP_KEY_EndTime);
    job->worker = index_of(reader, SP_KEY_WorkerId, SP_IMPORT_MAX_WORKERS);
    job->memory_node = index_of(reader, SP_KEY_MemoryNode, SP_IMPORT_MAX_WORKERS);
    job->flops = 1e9 * real_of(reader, SP_KEY_GFlop, 0);
    job->bytes = bytes_of(reader, SP_KEY_Sizes);
    read_iteration(reader, job);
    if (job->start == SP_NO_TIME || job->end == SP_NO_TIME || job->worker < 0) {
        reader->graph->half_timed += job->start != SP_NO_TIME || job->end != SP_NO_TIME;
        return 0;
    }
    if (job->end < job->start)
        refuse(reader, SP_KEY_EndTime, "no earlier than StartTime");
    job->kind = SP_TASK_EXECUTED;
    const char *tag = value_of(reader, SP_KEY_Tag);
    if (tag && strcmp(tag, "0") != 0) {
        job->tag = strtoull(tag, NULL, 16);
        reader->graph->has_tags = true;
        reader->graph->has_tagged_dependencies |= value_of(reader, SP_KEY_DependsOn) != NULL;
    }
    read_priority(reader, job);
    int status = read_accesses(reader, job);
    status = status ? status : read_source(reader, job);
    return status ? status : name_job(reader, job);
}

static int add_task(struct reader *reader)
{
    int rank = index_of(reader, SP_KEY_MPIRank, SP_MAX_RANKS);
    if (rank < 0) {
        rank = reader->default_rank;
        reader->uses_default_rank |= !strchr(value_of(reader, SP_KEY_JobId), '_');
    }
    uint32_t job = job_of(reader, SP_KEY_JobId, &rank);
    if (job == SP_NONE)
        return -ENOMEM;
    if (reader->graph->jobs.items[job].described)
        return sp_fail(
            reader->lines.error, -EINVAL,
            "%s, line %zu: job %s was described before; import each run on its own, and each file once",
            reader->lines.name, reader->lines.fields[SP_KEY_JobId].line, value_of(reader, SP_KEY_JobId));
    int status = describe_job(reader, &reader->graph->jobs.items[job]);
    for (const char *rest = value_of(reader, SP_KEY_DependsOn); !status && rest && *rest;)
        status =
            sp_import_add_edge(reader->graph, next_job(reader, SP_KEY_DependsOn, &rest, &(int){rank}), job);
    return status;
}

static int add_message(struct reader *reader)
{
    struct sp_import *graph = reader->graph;
    struct sp_delivery message = {.sent = time_of(reader, SP_KEY_SendTime),
                                  .received = time_of(reader, SP_KEY_RecvTime),
                                  .source = index_of(reader, SP_KEY_Src, SP_MAX_RANKS),
                                  .destination = index_of(reader, SP_KEY_Dst, SP_MAX_RANKS),
                                  .bytes = bytes_of(reader, SP_KEY_Size)};
    if (reader->is_wrong)
        return -EINVAL;
    if (message.sent < 0 || message.received < 0 || message.source < 0 || message.destination < 0)
        return sp_fail(reader->lines.error, -EINVAL,
                       "%s, line %zu: a message needs Src, Dst, SendTime and RecvTime", reader->lines.name,
                       reader->lines.first_line);
    uint32_t send = sp_import_add_message(graph, message), receive = send + 1;
    int status = send == SP_NONE ? -ENOMEM : 0;
    if (!status && value_of(reader, SP_KEY_SendJobId))
        status = sp_import_add_edge(graph, job_of(reader, SP_KEY_SendJobId, &message.source), send);
    if (!status && value_of(reader, SP_KEY_RecvJobId))
        status = sp_import_add_edge(graph, receive, job_of(reader, SP_KEY_RecvJobId, &message.destination));
    return status;
}

static int read_mpi_tag(struct reader *reader, int rank, uint64_t record)
{
    struct sp_import *graph = reader->graph;
    const char *text = value_of(reader, SP_KEY_MPITag);
    int64_t tag;
    if (rank < 0 || !text || !next_number(&text, &tag) || tag < 0)
        return 0;
    uint64_t key = sp_import_key(rank, (uint64_t)tag);
    uint32_t number = sp_map_get(&graph->by_mpi_tag, key);
    if (number == SP_NONE) {
        number = (uint32_t)graph->by_mpi_tag.count;
        if (sp_map_put(&graph->by_mpi_tag, key, number))
            return -ENOMEM;
    }
    return sp_map_put(&graph->mpi_tags, record, number);
}

static int add_datum(struct reader *reader)
{
    struct sp_import *graph = reader->graph;
    int rank = index_of(reader, SP_KEY_MPIRank, SP_MAX_RANKS), coordinates[8];
    unsigned dimensions = 0;
    const char *rest = value_of(reader, SP_KEY_Coordinates);
    /* The tool prints a negative coordinate as an unsigned word. */
    for (char *end; rest && dimensions < SP_LENGTH(coordinates); rest = end, dimensions++) {
        coordinates[dimensions] = (int)strtoull(rest, &end, 10);
        if (end == rest)
            break;
    }
    uint32_t handle = sp_import_find_handle(graph, rank < 0 ? 0 : rank,
                                            strtoull(value_of(reader, SP_KEY_Handle), NULL, 16)),
             label = sp_names_intern(
                 &graph->names,
                 sp_data_label_of(value_of(reader, SP_KEY_Name), coordinates, dimensions).text);
    if (handle == SP_NONE || label == SP_NONE)
        return -ENOMEM;
    uint64_t record = sp_map_pair(handle, graph->handles.items[handle].records++);
    int status = sp_map_put(&graph->labels, record, label);
    return status ? status : read_mpi_tag(reader, rank, record);
}

static int take_record(void *context)
{
    struct reader *reader = context;
    int status = 0;
    if (value_of(reader, SP_KEY_Src))
        status = add_message(reader);
    else if (value_of(reader, SP_KEY_Handle) && !value_of(reader, SP_KEY_JobId) &&
             !value_of(reader, SP_KEY_Control))
        status = add_datum(reader);
    else if (!value_of(reader, SP_KEY_JobId) && !value_of(reader, SP_KEY_Control))
        status = sp_record_lines_refuse(&reader->lines, "ends a record that has no JobId");
    else if (!value_of(reader, SP_KEY_Control))
        status = add_task(reader);
    return reader->is_wrong ? -EINVAL : status;
}

int sp_import_records(struct sp_import *graph, FILE *file, const char *name, struct sp_error *error)
{
    struct reader reader = {.graph = graph,
                            .lines = {.take = take_record, .context = &reader, .name = name, .error = error},
                            .default_rank = (int)graph->unranked_files};
    locale_t locale = sp_locale_enter();
    int status = sp_record_lines_read(&reader.lines, file);
    sp_locale_leave(locale);
    graph->unranked_files += reader.uses_default_rank;
    if (reader.lines.is_cut_short) {
        graph->cut_short = true;
        sp_profile_add_note(&graph->known, "%s is cut short at line %zu: the %zu records before it are kept.",
                            name, reader.lines.line, reader.lines.records);
    }
    if (status == -ENOMEM)
        return sp_fail(error, status, "there is not enough memory to read %s", name);
    if (!status && !reader.lines.records)
        return sp_fail(error, -ENODATA, "%s is empty: it has no task", name);
    return status;
}
