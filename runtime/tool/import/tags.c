/* dag.dot, for the dependencies between tags and the ends of messages. It is read as the tool has just
 * written it, and holds much else. */
#include "tool/import/import.h"

#include <inttypes.h>
#include <string.h>

/* What the file has shown so far. A task's tag there agrees with tasks.rec, or differs. */
struct seen {
    bool dependency, agreeing_tag, differing_tag;
};

/* A tag is two jobs. The one given here is met when the tags before it are done; the next, when it is. */
static uint32_t find_tag(struct sp_import *graph, int rank, uint64_t tag)
{
    char key[40];
    snprintf(key, sizeof key, "%d %" PRIx64, rank, tag);
    uint32_t number = sp_names_intern(&graph->tags, key);
    if (number == SP_NONE)
        return SP_NONE;
    uint32_t met = sp_map_get(&graph->by_tag, number);
    if (met != SP_NONE)
        return met;
    met = sp_import_add_job(graph, rank, SP_TASK_CONTROL);
    uint32_t done = sp_import_add_job(graph, rank, SP_TASK_CONTROL);
    return sp_import_add_edge(graph, met, done) || sp_map_put(&graph->by_tag, number, met) ? SP_NONE : met;
}

static const char *after(const char *text, const char *start)
{
    return text && strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

/* "tag_A"->"tag_B" is a dependency, and "tag_A"->"task_12"->"tag_A" gives a task its tag. */
static int read_tag_line(struct sp_import *graph, const char *line, struct seen *seen)
{
    int rank = 0;
    uint64_t tag, other;
    const char *rest = after(line, "\"tag_");
    rest = after(rest ? sp_import_parse_id(rest, 16, &rank, &tag) : NULL, "\"->\"");
    const char *successor = after(rest, "tag_"), *task = after(rest, "task_");
    if (!(successor || task) || !sp_import_parse_id(task ? task : successor, task ? 10 : 16, &rank, &other))
        return 0;
    uint32_t met = find_tag(graph, rank, tag);
    if (met == SP_NONE)
        return -ENOMEM;
    seen->dependency |= successor != NULL;
    if (successor)
        return sp_import_add_edge(graph, met + 1, find_tag(graph, rank, other));
    uint32_t job = sp_import_find_job(graph, rank, other);
    if (job != SP_NONE && graph->jobs.items[job].tag)
        *(graph->jobs.items[job].tag == tag ? &seen->agreeing_tag : &seen->differing_tag) = true;
    return sp_import_add_edge(graph, met, job) || sp_import_add_edge(graph, job, met + 1) ? -ENOMEM : 0;
}

/* Message 7, with the MPI tag 40, has "task_0_4"->"mpi_40_7" and "mpi_40_7"->"task_1_9". */
static int read_message_line(struct sp_import *graph, const char *line)
{
    const char *message = strstr(line, "\"mpi_"), *task = after(strstr(line, "\"task_"), "\"task_");
    const char *number = message ? strchr(message + strlen("\"mpi_"), '_') : NULL;
    int rank = 0;
    uint64_t id, job_id;
    if (!number || !task || !strstr(line, "\"->\"") || !sp_import_parse_id(number + 1, 10, &(int){0}, &id) ||
        !sp_import_parse_id(task, 10, &rank, &job_id))
        return 0;
    uint32_t job = sp_map_get(&graph->by_id, sp_import_key(rank, job_id));
    return job == SP_NONE ? 0 : sp_map_put(&graph->message_ends, 2 * id + (message < task), job);
}

int sp_import_tags(struct sp_import *graph, FILE *file, const char *name, struct sp_error *error)
{
    graph->tags_read = true;
    size_t other_edges = graph->edges.count;
    struct seen seen = {0};
    char *line = NULL;
    int status = 0;
    for (size_t capacity = 0; !status && getline(&line, &capacity, file) > 0;) {
        status = read_tag_line(graph, line + strspn(line, " \t"), &seen);
        if (!status && !graph->deliveries.count)
            status = read_message_line(graph, line);
    }
    if (!status && !feof(file))
        status = errno ? -errno : -EIO;
    free(line);
    /* StarPU's master records the address of a variable in place of each tag. */
    if (seen.differing_tag && !seen.agreeing_tag) {
        graph->edges.count = other_edges;
        graph->loses_tag_edges = seen.dependency;
    }
    return status ? sp_fail(error, status, "cannot read %s: %s", name, strerror(-status)) : 0;
}
