/* tasks.rec, comms.rec and data.rec: records of "Key: value" lines between blank ones, as GNU recutils has
 * them. */
#include "core/base/text.h"
#include "core/store/profile_json.h"
#include "tool/import/import.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum key {
    NAME,
    MODEL,
    CONTROL,
    JOB_ID,
    HANDLE,
    SOURCE,
    /* Those above may start a record. */
    SUBMIT_ORDER,
    DEPENDS_ON,
    TAG,
    WORKER_ID,
    MEMORY_NODE,
    SUBMIT_TIME,
    START_TIME,
    END_TIME,
    GFLOP,
    ITERATION,
    SIZES,
    MPI_RANK,
    DESTINATION,
    SEND_TIME,
    RECEIVE_TIME,
    SEND_JOB,
    RECEIVE_JOB,
    SIZE,
    PRIORITY,
    HANDLES,
    MODES,
    COORDINATES,
    FILE_NAME,
    LINE,
    KEYS
};

static const char *const key_names[KEYS] = {
    "Name",     "Model",    "Control",    "JobId",       "Handle",    "Src",       "SubmitOrder", "DependsOn",
    "Tag",      "WorkerId", "MemoryNode", "SubmitTime",  "StartTime", "EndTime",   "GFlop",       "Iteration",
    "Sizes",    "MPIRank",  "Dst",        "SendTime",    "RecvTime",  "SendJobId", "RecvJobId",   "Size",
    "Priority", "Handles",  "Modes",      "Coordinates", "File",      "Line"};

struct reader {
    struct sp_import *graph;
    const char *name;
    struct sp_error *error;
    size_t line, records;
    int default_rank;
    bool uses_default_rank;
    bool ranks_end_records; /* as they do from StarPU 1.3 on */

    /* The record under way. */
    struct {
        size_t at, line; /* where its value is in `text`; line 0 if the record lacks it */
    } fields[KEYS];
    SP_ARRAY(char) text;
    size_t first_line;
    enum key last_key; /* KEYS for one that is passed over */
    bool is_wrong;     /* a value is, and the error says which */
};

static char *value_of(struct reader *reader, enum key key)
{
    return reader->fields[key].line ? reader->text.items + reader->fields[key].at : NULL;
}

static void refuse(struct reader *reader, enum key key, const char *expected)
{
    if (!reader->is_wrong)
        sp_error_set(reader->error, "%s, line %zu: %s must be %s, not \"%.60s\"", reader->name,
                     reader->fields[key].line, key_names[key], expected, value_of(reader, key));
    reader->is_wrong = true;
}

static double real_of(struct reader *reader, enum key key, double absent)
{
    double number = absent;
    if (value_of(reader, key) && !sp_import_parse_real(value_of(reader, key), &number))
        refuse(reader, key, "a number from 0 to 1e12");
    return number;
}

static int64_t time_of(struct reader *reader, enum key key)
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
static int index_of(struct reader *reader, enum key key, int limit)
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

static uint64_t bytes_of(struct reader *reader, enum key key)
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
    const char *rest = value_of(reader, ITERATION);
    while (rest && *rest && job->iteration_depth < SP_IMPORT_ITERATION_LEVELS) {
        int64_t number;
        if (!next_number(&rest, &number)) {
            refuse(reader, ITERATION, "whole numbers");
            return;
        }
        job->iteration[job->iteration_depth++] = (uint64_t)number;
    }
}

/* Finds the job that the text names next, and moves past it. SP_NONE if it is wrong, or without memory. */
static uint32_t next_job(struct reader *reader, enum key key, const char **rest, int *rank)
{
    uint64_t id;
    const char *end = sp_import_parse_id(*rest, 10, rank, &id);
    if (!end || (*end && (key != DEPENDS_ON || !strspn(end, " \t")))) {
        refuse(reader, key, key == DEPENDS_ON ? "numbers of jobs" : "the number of a job");
        return SP_NONE;
    }
    *rest = end + strspn(end, " \t");
    return sp_import_find_job(reader->graph, *rank, id);
}

static uint32_t job_of(struct reader *reader, enum key key, int *rank)
{
    return next_job(reader, key, &(const char *){value_of(reader, key)}, rank);
}

/* "Model" is the performance model's name, else the codelet's; "Name" is the task's own if it has one. */
static int name_job(struct reader *reader, struct sp_import_job *job)
{
    const char *model = value_of(reader, MODEL), *name = value_of(reader, NAME);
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
    const char *file = value_of(reader, FILE_NAME), *text = value_of(reader, LINE);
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
    const char *text = value_of(reader, PRIORITY);
    int64_t priority;
    if (!text || !next_number(&text, &priority))
        return;
    /* The tool prints a negative priority as the unsigned word that FxT stored. */
    job->priority = (int32_t)(uint32_t)priority;
    reader->graph->has_priorities = true;
}

/* "Handles" has addresses, and "Modes" a word for each, in which C means that it commutes. */
static int read_accesses(struct reader *reader, struct sp_import_job *job)
{
    struct sp_import *graph = reader->graph;
    const char *handles = value_of(reader, HANDLES), *modes = value_of(reader, MODES);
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
        bool writes = memchr(modes, 'W', length);
        *access = (struct sp_import_access){handle, writes, writes && memchr(modes, 'C', length)};
        graph->has_commutes |= access->commutes;
        modes += length + strspn(modes + length, " \t");
    }
    return 0;
}

static int describe_job(struct reader *reader, struct sp_import_job *job)
{
    job->described = true;
    job->by_program = value_of(reader, SUBMIT_ORDER);
    job->submit = time_of(reader, SUBMIT_TIME);
    job->start = time_of(reader, START_TIME);
    job->end = time_of(reader, END_TIME);
    job->worker = index_of(reader, WORKER_ID, SP_IMPORT_MAX_WORKERS);
    job->memory_node = index_of(reader, MEMORY_NODE, SP_IMPORT_MAX_WORKERS);
    job->flops = 1e9 * real_of(reader, GFLOP, 0);
    job->bytes = bytes_of(reader, SIZES);
    read_iteration(reader, job);
    if (job->start == SP_NO_TIME || job->end == SP_NO_TIME || job->worker < 0) {
        reader->graph->half_timed += job->start != SP_NO_TIME || job->end != SP_NO_TIME;
        return 0;
    }
    if (job->end < job->start)
        refuse(reader, END_TIME, "no earlier than StartTime");
    job->kind = SP_TASK_EXECUTED;
    const char *tag = value_of(reader, TAG);
    if (tag && strcmp(tag, "0") != 0) {
        job->tag = strtoull(tag, NULL, 16);
        reader->graph->has_tags = true;
        reader->graph->has_tagged_dependencies |= value_of(reader, DEPENDS_ON) != NULL;
    }
    read_priority(reader, job);
    int status = read_accesses(reader, job);
    status = status ? status : read_source(reader, job);
    return status ? status : name_job(reader, job);
}

static int add_task(struct reader *reader)
{
    int rank = index_of(reader, MPI_RANK, SP_MAX_RANKS);
    if (rank < 0) {
        rank = reader->default_rank;
        reader->uses_default_rank |= !strchr(value_of(reader, JOB_ID), '_');
    }
    uint32_t job = job_of(reader, JOB_ID, &rank);
    if (job == SP_NONE)
        return -ENOMEM;
    if (reader->graph->jobs.items[job].described)
        return sp_fail(
            reader->error, -EINVAL,
            "%s, line %zu: job %s was described before; import each run on its own, and each file once",
            reader->name, reader->fields[JOB_ID].line, value_of(reader, JOB_ID));
    int status = describe_job(reader, &reader->graph->jobs.items[job]);
    for (const char *rest = value_of(reader, DEPENDS_ON); !status && rest && *rest;)
        status = sp_import_add_edge(reader->graph, next_job(reader, DEPENDS_ON, &rest, &(int){rank}), job);
    return status;
}

static uint32_t add_message_end(struct sp_import *graph, enum sp_task_kind kind, int rank, int64_t time,
                                uint64_t bytes)
{
    uint32_t job = sp_import_add_job(graph, rank, kind);
    if (job != SP_NONE) {
        graph->jobs.items[job].end = time;
        graph->jobs.items[job].bytes = bytes;
    }
    return job;
}

static int add_message(struct reader *reader)
{
    struct sp_import *graph = reader->graph;
    struct sp_delivery message = {.sent = time_of(reader, SEND_TIME),
                                  .received = time_of(reader, RECEIVE_TIME),
                                  .source = index_of(reader, SOURCE, SP_MAX_RANKS),
                                  .destination = index_of(reader, DESTINATION, SP_MAX_RANKS),
                                  .bytes = bytes_of(reader, SIZE)};
    if (reader->is_wrong)
        return -EINVAL;
    if (message.sent < 0 || message.received < 0 || message.source < 0 || message.destination < 0)
        return sp_fail(reader->error, -EINVAL,
                       "%s, line %zu: a message needs Src, Dst, SendTime and RecvTime", reader->name,
                       reader->first_line);
    /* The ranks' clocks agree only so far. */
    if (message.received < message.sent)
        message.sent = message.received;
    if (sp_array_reserve(&graph->deliveries, graph->deliveries.count + 1))
        return -ENOMEM;
    graph->deliveries.items[graph->deliveries.count++] = message;

    uint32_t send = add_message_end(graph, SP_TASK_SEND, message.source, message.sent, message.bytes);
    uint32_t receive =
        add_message_end(graph, SP_TASK_RECEIVE, message.destination, message.received, message.bytes);
    int status = sp_import_add_edge(graph, send, receive);
    if (!status && value_of(reader, SEND_JOB))
        status = sp_import_add_edge(graph, job_of(reader, SEND_JOB, &message.source), send);
    if (!status && value_of(reader, RECEIVE_JOB))
        status = sp_import_add_edge(graph, receive, job_of(reader, RECEIVE_JOB, &message.destination));
    return status;
}

static int add_datum(struct reader *reader)
{
    struct sp_import *graph = reader->graph;
    int rank = index_of(reader, MPI_RANK, SP_MAX_RANKS), coordinates[8];
    unsigned dimensions = 0;
    const char *rest = value_of(reader, COORDINATES);
    /* The tool prints a negative coordinate as an unsigned word. */
    for (char *end; rest && dimensions < SP_LENGTH(coordinates); rest = end, dimensions++) {
        coordinates[dimensions] = (int)strtoull(rest, &end, 10);
        if (end == rest)
            break;
    }
    uint32_t handle = sp_import_find_handle(graph, rank < 0 ? 0 : rank,
                                            strtoull(value_of(reader, HANDLE), NULL, 16)),
             label = sp_names_intern(&graph->names,
                                     sp_data_label_of(value_of(reader, NAME), coordinates, dimensions).text);
    if (handle == SP_NONE || label == SP_NONE)
        return -ENOMEM;
    return sp_map_put(&graph->labels, sp_map_pair(handle, graph->handles.items[handle].records++), label);
}

/* Whether the record under way has its last field. In data.rec, the rank stands in the middle. */
static bool has_last_field(struct reader *reader)
{
    return value_of(reader, MPI_RANK) && !value_of(reader, HANDLE);
}

static int refuse_file(struct reader *reader, const char *cause)
{
    return sp_fail(reader->error, -EINVAL, "%s is %s: line %zu %s", reader->name,
                   reader->records ? "damaged" : "not StarPU's tasks.rec", reader->line, cause);
}

static int end_record(struct reader *reader)
{
    if (!reader->first_line)
        return 0;
    int status = 0;
    if (value_of(reader, SOURCE))
        status = add_message(reader);
    else if (value_of(reader, HANDLE) && !value_of(reader, JOB_ID) && !value_of(reader, CONTROL))
        status = add_datum(reader);
    else if (!value_of(reader, JOB_ID) && !value_of(reader, CONTROL))
        status = refuse_file(reader, "ends a record that has no JobId");
    else if (!value_of(reader, CONTROL))
        status = add_task(reader);
    reader->records++;
    reader->ranks_end_records |= has_last_field(reader);
    memset(reader->fields, 0, sizeof reader->fields);
    reader->text.count = reader->first_line = 0;
    reader->last_key = KEYS;
    return reader->is_wrong ? -EINVAL : status;
}

static int append(struct reader *reader, const char *text)
{
    size_t size = strlen(text) + 1;
    if (sp_array_reserve(&reader->text, reader->text.count + size) || !reader->text.items)
        return -ENOMEM;
    memcpy(reader->text.items + reader->text.count, text, size);
    reader->text.count += size;
    return 0;
}

static int add_field(struct reader *reader, const char *name, const char *value)
{
    enum key key = 0;
    while (key < KEYS && ((*name ^ *key_names[key]) & ~0x20 || strcasecmp(name, key_names[key]) != 0))
        key++;
    /* StarPU leaves out the blank line after a task with end dependencies. */
    if (key <= SOURCE && (value_of(reader, key) || has_last_field(reader))) {
        int status = end_record(reader);
        if (status)
            return status;
    }
    if (!reader->first_line)
        reader->first_line = reader->line;
    reader->last_key = key;
    if (key == KEYS)
        return 0;
    if (value_of(reader, key))
        return refuse_file(reader, "repeats a key of its record");
    reader->fields[key].at = reader->text.count;
    reader->fields[key].line = reader->line;
    return append(reader, value);
}

static int read_line(struct reader *reader, char *line, size_t length)
{
    if (strlen(line) != length)
        return refuse_file(reader, "is not plain text; unpack the file, or save it as UTF-8");
    while (length && strchr(" \t\r\n", line[length - 1]))
        line[--length] = '\0';
    if (reader->line == 1 && strncmp(line, "\xef\xbb\xbf", 3) == 0)
        line += 3;
    line += strspn(line, " \t");
    if (!*line)
        return end_record(reader);

    size_t key_length = strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    if (key_length && line[key_length] == ':') {
        line[key_length] = '\0';
        return add_field(reader, line, line + key_length + 1 + strspn(line + key_length + 1, " \t"));
    }
    if (*line == '#' || *line == '%')
        return 0;
    /* StarPU prints a name as it is, newlines and all. */
    if (reader->last_key == NAME || reader->last_key == MODEL) {
        reader->text.items[reader->text.count - 1] = '\n';
        return append(reader, line);
    }
    return refuse_file(reader, "is not \"Key: value\"");
}

/* A last record with no blank line after it may lack fields, or digits. */
static int end_file(struct reader *reader, bool line_is_whole)
{
    if (line_is_whole && (!reader->first_line || value_of(reader, MPI_RANK) || !reader->ranks_end_records))
        return end_record(reader);
    /* Names are all that is lost with the end of data.rec. */
    if (value_of(reader, HANDLE))
        return end_record(reader);
    if (reader->line == 1)
        return sp_fail(reader->error, -EINVAL,
                       "%s is not StarPU's tasks.rec, or its lines do not end in line feeds", reader->name);
    if (!reader->records)
        return sp_fail(reader->error, -EINVAL,
                       "%s is cut short in its first record, or is not StarPU's tasks.rec", reader->name);
    reader->graph->cut_short = true;
    sp_profile_add_note(&reader->graph->known,
                        "%s is cut short at line %zu: the %zu records before it are kept.", reader->name,
                        reader->line, reader->records);
    return 0;
}

/* Whether a last line that lacks its newline is none the less all there. */
static bool ends_a_task(const char *line)
{
    size_t length = strlen(line);
    return strncmp(line, "MPIRank:", 8) == 0 && strchr("0123456789\r", line[length - 1]);
}

static int read_lines(struct reader *reader, FILE *file)
{
    char *line = NULL;
    size_t capacity = 0;
    int status = 0;
    bool is_whole = true;
    for (ssize_t length; !status && is_whole && (length = getline(&line, &capacity, file)) > 0;) {
        reader->line++;
        is_whole = line[length - 1] == '\n' || ends_a_task(line) || strspn(line, " \t\r") == (size_t)length;
        if (is_whole)
            status = read_line(reader, line, (size_t)length);
    }
    free(line);
    if (!status && !feof(file))
        return sp_fail(reader->error, -EIO, "cannot read %s: %s", reader->name, strerror(errno));
    if (!status && !is_whole && value_of(reader, MPI_RANK))
        status = end_record(reader);
    return status ? status : end_file(reader, is_whole);
}

int sp_import_records(struct sp_import *graph, FILE *file, const char *name, struct sp_error *error)
{
    struct reader reader = {.graph = graph,
                            .name = name,
                            .error = error,
                            .default_rank = (int)graph->unranked_files,
                            .last_key = KEYS};
    locale_t locale = sp_locale_enter();
    int status = read_lines(&reader, file);
    sp_locale_leave(locale);
    sp_array_free(&reader.text);
    graph->unranked_files += reader.uses_default_rank;
    if (status == -ENOMEM)
        return sp_fail(error, status, "there is not enough memory to read %s", name);
    return !status && !reader.records ? sp_fail(error, -ENODATA, "%s is empty: it has no task", name)
                                      : status;
}
